"""Arithmetic, logic, casts and activations."""

from __future__ import annotations

import functools
import operator as py
from collections.abc import Callable
from typing import TypeAlias

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, formulas, views
from codegen.graph import Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator

_Formula: TypeAlias = Callable[..., Expr]


def _floats_only(formula: _Formula) -> _Formula:
    """For operators that early opsets allow on integers too."""
    return lambda x: formula(x if dtypes.is_float(x.type) else ir.cast("f32", x))


# These keep the type of their operands.
_ARITHMETIC: dict[str, _Formula] = {
    "Abs": ir.abs,
    "Acos": ir.acos,
    "Acosh": ir.acosh,
    "Add": py.add,
    "And": py.and_,
    "Asin": ir.asin,
    "Asinh": ir.asinh,
    "Atan": ir.atan,
    "Atanh": ir.atanh,
    "BitwiseAnd": py.and_,
    "BitwiseNot": py.invert,
    "BitwiseOr": py.or_,
    "BitwiseXor": py.xor,
    "Ceil": ir.ceil,
    "Cos": ir.cos,
    "Cosh": ir.cosh,
    "Erf": _floats_only(ir.erf),
    "Exp": ir.exp,
    "Expm1": ir.expm1,
    "Floor": ir.floor,
    "HardSwish": lambda x: x * formulas.hard_sigmoid(x),
    "Log": ir.log,
    "Log1p": ir.log1p,
    "Mish": lambda x: x * ir.tanh(formulas.softplus(x)),
    "Mul": py.mul,
    "Neg": py.neg,
    "Not": py.invert,
    "Or": py.or_,
    "Relu": formulas.relu,
    "Round": ir.round,
    "Sigmoid": formulas.sigmoid,
    "Sign": formulas.sign,
    "Sin": ir.sin,
    "Sinh": ir.sinh,
    "Softplus": formulas.softplus,
    "Softsign": formulas.softsign,
    "Sub": py.sub,
    "Tan": ir.tan,
    "Tanh": ir.tanh,
    "Xor": py.xor,
}

_PREDICATES: dict[str, _Formula] = {
    "Equal": py.eq,
    "Greater": py.gt,
    "GreaterOrEqual": py.ge,
    "IsNaN": ir.isnan,
    "Less": py.lt,
    "LessOrEqual": py.le,
}

# Formulas of an element and of the node's attributes.
_ACTIVATIONS: dict[str, Callable[[Expr, Node], Expr]] = {
    "Celu": lambda x, n: ir.select(x < 0, ir.expm1(x / n.attr("alpha")) * n.attr("alpha"), x),
    "Elu": lambda x, n: formulas.elu(x, n.attr("alpha")),
    "HardSigmoid": lambda x, n: formulas.hard_sigmoid(x, n.attr("alpha"), n.attr("beta")),
    "LeakyRelu": lambda x, n: formulas.leaky_relu(x, n.attr("alpha")),
    "Selu": lambda x, n: formulas.elu(x, n.attr("alpha")) * n.attr("gamma"),
    "Swish": lambda x, n: x * formulas.sigmoid(x * n.attr("alpha")),
    "ThresholdedRelu": lambda x, n: ir.select(x > n.attr("alpha"), x, 0),
}


def _compute(n: Node, formula: _Formula, type: str | None = None) -> Value:
    return elementwise.compute(n.g, formula, *n.operands, type=type)


def _activate(n: Node, formula: Callable[[Expr, Node], Expr]) -> Value:
    return _compute(n, lambda x: formula(x, n))


for _name, _formula in _ARITHMETIC.items():
    operator(_name)(functools.partial(_compute, formula=_formula))
for _name, _formula in _PREDICATES.items():
    operator(_name)(functools.partial(_compute, formula=_formula, type="bool"))
for _name, _activation in _ACTIVATIONS.items():
    operator(_name)(functools.partial(_activate, formula=_activation))


@operator("Div")
def div(n: Node) -> Value:
    # Correct rounding is slow on GPUs, so it is kept for where it can be noticed.
    exact = n.is_rounded or not dtypes.is_float(n[0].type)
    return _compute(n, formulas.divide if exact else py.truediv)


@operator("Reciprocal")
def reciprocal(n: Node) -> Value:
    return _compute(n, lambda x: ir.op("div", 1, x, exact=n.is_rounded))


@operator("Sqrt")
def sqrt(n: Node) -> Value:
    return _compute(n, lambda x: ir.op("sqrt", x, exact=n.is_rounded))


@operator("Pow")
def power(n: Node) -> Value:
    return elementwise.power(n.g, n[0], n[1])


@operator("Mod")
def mod(n: Node) -> Value:
    return _compute(n, formulas.truncated_remainder if n.attr("fmod") else py.mod)


@operator("BitShift")
def bit_shift(n: Node) -> Value:
    return _compute(n, py.lshift if n.choice("direction", "LEFT", "RIGHT") == "LEFT" else py.rshift)


def _fold_operands(n: Node, combine: _Formula) -> Value:
    first, *rest = (elementwise.widen(n.g, x) for x in n.operands)
    return functools.reduce(lambda a, b: elementwise.apply(n.g, combine, a, b), rest, first)


@operator("Max")
def maximum(n: Node) -> Value:
    return elementwise.cast(n.g, _fold_operands(n, ir.max), n[0].type)


@operator("Min")
def minimum(n: Node) -> Value:
    return elementwise.cast(n.g, _fold_operands(n, ir.min), n[0].type)


@operator("Sum")
def total(n: Node) -> Value:
    return elementwise.cast(n.g, _fold_operands(n, py.add), n[0].type)


@operator("Mean")
def mean(n: Node) -> Value:
    sums = _fold_operands(n, py.add)
    return elementwise.compute(n.g, lambda s: s / len(n.inputs), sums, type=n[0].type)


@operator("Where")
def where(n: Node) -> Value:
    return elementwise.apply(n.g, ir.select, *n.operands)


@operator("Clip")
def clip(n: Node) -> Value:
    if n.version < 11:
        return _compute(n, lambda x: ir.min(ir.max(x, n.attr("min")), n.attr("max")))
    result = n[0]
    for bound, limit in ((n.scalar(1), ir.max), (n.scalar(2), ir.min)):
        if bound is not None:
            result = elementwise.compute(n.g, limit, result, bound)
    return result


@operator("IsInf")
def is_inf(n: Node) -> Value:
    positive, negative = (
        ir.const(bool(n.attr(f"detect_{s}")), "bool") for s in ("positive", "negative")
    )
    return _compute(n, lambda x: ir.isinf(x) & ir.select(x > 0, positive, negative), "bool")


@operator("PRelu")
def parametric_relu(n: Node) -> Value:
    views.require_broadcasts_to(n.g, n[1], n[0].shape, "the slope")
    return _compute(n, formulas.leaky_relu)


@operator("Gelu")
def gelu(n: Node) -> Value:
    exact = n.choice("approximate", "none", "tanh") == "none"
    return _compute(n, formulas.gelu if exact else formulas.gelu_tanh)


@operator("Shrink")
def shrink(n: Node) -> Value:
    bias, limit = n.attr("bias"), n.attr("lambd")

    def formula(x: Expr) -> Expr:
        if not dtypes.is_float(x.type):
            x = ir.cast("f32" if dtypes.bits(x.type) < 32 else "f64", x)
        return ir.select(x < -limit, x + bias, ir.select(x > limit, x - bias, 0))

    return _compute(n, formula)


@operator("Cast")
def cast(n: Node) -> Value:
    return elementwise.cast(n.g, n[0], n.type_attr("to", "undefined"))


@operator("CastLike")
def cast_like(n: Node) -> Value:
    return elementwise.cast(n.g, n[0], n[1].type)


@operator("BitCast")
def bit_cast(n: Node) -> Value:
    source, target = n[0].type, n.type_attr("to", "undefined")
    if dtypes.bits(source) != dtypes.bits(target):
        raise Error(f"{source} and {target} differ in width")
    if source == target or "bool" in (source, target):
        return elementwise.cast(n.g, n[0], target)
    return elementwise.apply(n.g, lambda x: ir.bitcast(target, x), n[0])


@operator("Identity", "OptionalGetElement")
def identity(n: Node) -> Value:
    return n[0]


@operator("OptionalHasElement")
def has_element(n: Node) -> Value:
    return elementwise.full(n.g, [], n.optional(0) is not None, "bool")


@operator("Dropout")
def dropout(n: Node) -> list[Value]:
    if n.optional(2) is not None and n.number(2) and (n.optional(1) is None or n.number(1) != 0):
        raise Error("random dropping in training mode is not supported")
    return [n[0], elementwise.full(n.g, n[0].shape, 1, "bool" if n.version >= 10 else n[0].type)]
