"""Operators that broadcast their operands, and tensors made from nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from codegen import ir
from codegen._ops import dtypes, formulas, shapes
from codegen._ops.shapes import Dim, Shape
from codegen.graph import Graph, Value
from codegen.ir import Expr


def apply(g: Graph, formula: Callable[..., Expr], *operands: Value) -> Value:
    """`formula` of the operands' elements, which it gets in their own types."""
    operand_shapes = [x.shape for x in operands]

    def element(*i: Expr) -> Expr:
        pairs = zip(operands, operand_shapes, strict=True)
        return formula(*(x[shapes.broadcast_index(shape, i)] for x, shape in pairs))

    return g.map(shapes.broadcast(g, *operand_shapes), element)


def compute(
    g: Graph, formula: Callable[..., Expr], *operands: Value, type: str | None = None
) -> Value:
    """`formula` of the widened elements, rounded to `type`: by default the first operand's."""
    result = type or operands[0].type
    return apply(g, lambda *x: dtypes.convert(result, formula(*map(dtypes.widen, x))), *operands)


def cast(g: Graph, x: Value, type: str) -> Value:
    return x if x.type == type else apply(g, lambda e: ir.cast(type, e), x)


def widen(g: Graph, x: Value) -> Value:
    return cast(g, x, dtypes.wide(x.type))


def full(g: Graph, shape: Shape, value: float, type: str) -> Value:
    return g.map(shape, lambda *_: dtypes.literal(value, type))


def from_extents(g: Graph, extents: Sequence[Dim]) -> Value:
    """An i64 vector of numbers that may be symbolic."""

    def element(i: Expr) -> Expr:
        result = shapes.as_expr(extents[-1] if extents else 0)
        for position in reversed(range(len(extents) - 1)):
            result = ir.select(i == position, shapes.as_expr(extents[position]), result)
        return result

    return g.map([len(extents)], element)


def power(g: Graph, base: Value, exponent: Value) -> Value:
    """The result has the type of `base`."""
    known = g.evaluate(exponent) if all(shapes.equals(d, 1) for d in exponent.shape) else None
    number = None if known is None else known.item()
    if number == 2:
        return compute(g, lambda x, _: x * x, base, exponent)
    if number == 3:
        return compute(g, lambda x, _: x * x * x, base, exponent)
    return compute(g, formulas.power, base, exponent)
