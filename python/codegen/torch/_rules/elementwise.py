"""Operators on single elements, and tensors made from nothing."""

import math
import operator
from collections.abc import Callable

import torch

from codegen import ir
from codegen._ops import dtypes, formulas
from codegen.graph import Value
from codegen.ir import Expr
from codegen.torch import _tensors
from codegen.torch._rules.call import Call, Operand, Scalar, is_number, rule


def _register(names: str, formula: Callable[..., Expr]) -> None:
    rule(names)(lambda c, *operands: c.pointwise(formula, *operands))


def _whole(rounding: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    return lambda x: rounding(x) if dtypes.is_float(x.type) else x


def _sign(x: Expr) -> Expr:
    return ir.cast(x.type, x > 0) - ir.cast(x.type, x < 0)


def _floor_divide(a: Expr, b: Expr) -> Expr:
    if not dtypes.is_float(a.type):
        return a // b
    # Flooring the rounded quotient would give 1 // 0.1 = 10.
    rest = ir.fmod(a, b)
    whole = ir.round(formulas.divide(a - rest, b))
    floored = ir.select((rest != 0) & ((rest < 0) != (b < 0)), whole - 1, whole)
    return ir.select(b == 0, a / b, floored)


for _name in "abs acos acosh asin asinh atan atan2 atanh cos cosh erf erfc exp exp2 expm1".split():  # noqa: SIM905
    _register(_name, getattr(ir, _name))
for _name in "fmax fmin log log1p log2 rsqrt sin sinh sqrt tan tanh".split():  # noqa: SIM905
    _register(_name, getattr(ir, _name))
for _name in ("ceil", "floor", "round", "trunc"):
    _register(_name, _whole(getattr(ir, _name)))
_register("neg", operator.neg)
_register("sign", _sign)
_register("reciprocal", lambda x: formulas.divide(ir.const(1, x.type), x))
_register("log10", lambda x: ir.log2(x) * math.log10(2))
_register("relu", formulas.relu)
_register("sigmoid", formulas.sigmoid)
_register("leaky_relu", formulas.leaky_relu)
_register("elu", lambda x, a, scale, k: ir.select(x > 0, x, ir.expm1(x * k) * a) * scale)
_register("hardtanh", lambda x, low, high: ir.min(ir.max(x, low), high))
_register("maximum", ir.max)
_register("minimum", ir.min)
_register("mul.Tensor mul.Scalar", operator.mul)
_register("div.Tensor div.Scalar true_divide.Tensor true_divide.Scalar", formulas.divide)
_register("floor_divide", _floor_divide)
_register("remainder.Tensor remainder.Scalar remainder.Scalar_Tensor", operator.mod)
_register("fmod.Tensor fmod.Scalar", formulas.truncated_remainder)
_register("copysign.Tensor copysign.Scalar", ir.copysign)
_register("pow.Tensor_Tensor pow.Scalar", formulas.power)
_register("bitwise_and.Tensor bitwise_and.Scalar", operator.and_)
_register("bitwise_or.Tensor bitwise_or.Scalar", operator.or_)
_register("bitwise_xor.Tensor bitwise_xor.Scalar", operator.xor)
_register("bitwise_left_shift.Tensor __lshift__.Tensor __lshift__.Scalar", operator.lshift)
_register("bitwise_right_shift.Tensor __rshift__.Tensor __rshift__.Scalar", operator.rshift)
_register("logical_and", operator.and_)
_register("logical_or", operator.or_)
_register("logical_xor", operator.xor)
_register("logical_not", lambda x: x == 0)


@rule("bitwise_not")
def _bitwise_not(c: Call, x: Value) -> Value:
    return c.g.map(c.shape, lambda *i: ~x[i])


def _register_sum(name: str, join: Callable[[Expr, Expr], Expr]) -> None:
    def lower(c: Call, a: Operand, b: Operand, alpha: Scalar) -> Value:
        if is_number(alpha, 1):
            return c.pointwise(join, a, b)
        return c.pointwise(lambda p, q, k: join(p, q * k), a, b, alpha)

    rule(f"{name}.Tensor {name}.Scalar")(lower)


_register_sum("add", operator.add)
_register_sum("sub", operator.sub)


@rule("div.Tensor_mode div.Scalar_mode")
def _divide(c: Call, a: Operand, b: Operand, rounding_mode: str | None) -> Value:
    if rounding_mode == "trunc":
        return c.pointwise(lambda p, q: _whole(ir.trunc)(formulas.divide(p, q)), a, b)
    return c.pointwise(_floor_divide if rounding_mode == "floor" else formulas.divide, a, b)


_POWERS: dict[float, Callable[[Expr], Expr]] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: ir.sqrt,
    -0.5: ir.rsqrt,
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
}


@rule("pow.Tensor_Scalar")
def _power(c: Call, x: Value, exponent: Scalar) -> Value:
    if isinstance(exponent, (int, float)) and exponent in _POWERS:
        return c.pointwise(_POWERS[exponent], x)
    return c.pointwise(formulas.power, x, exponent)


@rule("gelu")
def _gelu(c: Call, x: Value, approximate: str) -> Value:
    return c.pointwise(formulas.gelu_tanh if approximate == "tanh" else formulas.gelu, x)


@rule("clamp clamp.Tensor")
def _clamp(c: Call, x: Value, low: Operand | None, high: Operand | None) -> Value:
    if low is None:
        return x if high is None else c.pointwise(ir.min, x, high)
    if high is None:
        return c.pointwise(ir.max, x, low)
    return c.pointwise(lambda e, a, b: ir.min(ir.max(e, a), b), x, low, high)


@rule("where.self")
def _where(c: Call, condition: Value, a: Value, b: Value) -> Value:
    readers = c.reader(condition, "bool"), c.reader(a, c.type), c.reader(b, c.type)
    return c.g.map(c.shape, lambda *i: ir.select(*(read(i) for read in readers)))


def _register_comparison(name: str) -> None:
    def lower(c: Call, a: Value, b: Operand) -> Value:
        # Only the kind of a number matters to promotion, and a symbolic one has no value.
        kinds = {torch.SymInt: 1, torch.SymFloat: 1.0, torch.SymBool: True}
        fakes = torch.fx.node.map_arg(c.node.args, _tensors.fake)
        common = _tensors.type_of(torch.result_type(*(kinds.get(type(x), x) for x in fakes)))
        readers = c.reader(a, common), c.reader(b, common)
        ordered = "i32" if common == "bool" else common
        return c.g.map(c.shape, lambda *i: ir.op(name, *(ir.cast(ordered, r(i)) for r in readers)))

    rule(f"{name}.Tensor {name}.Scalar")(lower)


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    _register_comparison(_name)


def _register_test(name: str) -> None:
    def lower(c: Call, x: Value) -> Value:
        return c.g.map(c.shape, lambda *i: dtypes.is_float(x.type) and ir.op(name, x[i]))

    rule(name)(lower)


_register_test("isnan")
_register_test("isinf")


@rule("_to_copy clone lift_fresh_copy prims.convert_element_type")
def _same_elements(c: Call, x: Value, *_: object, **__: object) -> Value:
    return x


@rule("copy")
def _copy(c: Call, _destination: Value, source: Value, _non_blocking: bool) -> Value:
    return c.broadcast(source)


@rule("full full_like fill.Scalar fill.Tensor")
def _full(c: Call, _like: object, value: Operand, **_: object) -> Value:
    return c.broadcast(value)


@rule("scalar_tensor")
def _scalar_tensor(c: Call, value: Scalar, **_: object) -> Value:
    return c.broadcast(value)


@rule("empty.memory_format empty_strided empty_permuted empty_like new_empty_strided")
def _empty(c: Call, *_: object, **__: object) -> Value:
    return c.broadcast(0)


@rule("arange.start_step")
def _arange(c: Call, start: Scalar, _end: Scalar, step: Scalar, **_: object) -> Value:
    if isinstance(start, (int, Expr)) and isinstance(step, (int, Expr)):
        return c.g.map(c.shape, lambda i: ir.cast(c.type, i * step + start))
    real = "f64" if c.type == "f64" else "f32"
    first, stride = c.scalar(start, real), c.scalar(step, real)
    return c.g.map(c.shape, lambda i: ir.cast(real, i) * stride + first)


@rule("prims.iota")
def _iota(c: Call, length: Scalar, start: Scalar, step: Scalar, **_: object) -> Value:
    return _arange(c, start, length, step)
