"""Folds and scans along axes."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from codegen import ir
from codegen._ops import dtypes, elementwise, formulas, shapes, views
from codegen._ops.shapes import Dim, Shape, replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr


def fold(kind: str, extents: Shape, term: Callable[..., Expr]) -> Expr:
    """`ir.reduce`, over any number of axes, none included."""
    return ir.reduce(kind, extents, term) if extents else term()


def count(x: Value, axes: Iterable[int]) -> Dim:
    return shapes.product(x.shape[axis] for axis in shapes.normalize_axes(axes, x.rank))


def reduce_wide(g: Graph, kind: str, x: Value, axes: Iterable[int], keepdims: bool = True) -> Value:
    """Like `reduce`, but leaves the result in the type that it was accumulated in."""
    folded = sorted(shapes.normalize_axes(axes, x.rank))
    kept = [axis for axis in range(x.rank) if axis not in folded]
    if x.type == "bool":
        kind = {"max": "or", "min": "and"}.get(kind, kind)

    def element(*i: Expr) -> Expr:
        def term(*k: Expr) -> Expr:
            index = dict(zip(kept, [i[axis] for axis in kept] if keepdims else i, strict=True))
            index.update(zip(folded, k, strict=True))
            return dtypes.widen(x[tuple(index[axis] for axis in range(x.rank))])

        return fold(kind, [x.shape[axis] for axis in folded], term)

    if keepdims:
        return g.map([1 if axis in folded else dim for axis, dim in enumerate(x.shape)], element)
    return g.map([x.shape[axis] for axis in kept], element)


def reduce(g: Graph, kind: str, x: Value, axes: Iterable[int], keepdims: bool = True) -> Value:
    """`kind` is add, mul, min, max, and, or or xor. No axes means no fold."""
    return elementwise.cast(g, reduce_wide(g, kind, x, axes, keepdims), x.type)


def mean(g: Graph, x: Value, axes: Iterable[int], keepdims: bool = True) -> Value:
    """Integers truncate."""
    axes = list(axes)
    total = reduce_wide(g, "add", x, axes, keepdims)
    n = ir.cast(total.type, shapes.as_expr(count(x, axes)))
    if dtypes.is_float(x.type):
        return elementwise.compute(g, lambda s: s / n, total, type=x.type)
    return elementwise.apply(g, lambda s: formulas.divide(s, n), total)


def moments(g: Graph, x: Value, axes: Iterable[int]) -> tuple[Value, Value, Value]:
    """The mean, `x` less the mean, and the biased variance: all wide, with the axes kept."""
    axes = list(axes)
    x = elementwise.widen(g, x)
    center = mean(g, x, axes)
    deviation = elementwise.apply(g, lambda e, m: e - m, x, center)
    return center, deviation, mean(g, elementwise.apply(g, lambda d: d * d, deviation), axes)


def norm(g: Graph, x: Value, p: float, axes: Iterable[int], keepdims: bool = True) -> Value:
    """The p-norm of floats, left wide."""
    terms = elementwise.apply(g, lambda e: formulas.norm_term(dtypes.widen(e), p), x)
    total = reduce_wide(g, "add", terms, axes, keepdims)
    return elementwise.apply(g, lambda s: formulas.norm_root(s, p), total)


def log_sum_exp(g: Graph, x: Value, axes: Iterable[int], keepdims: bool = True) -> Value:
    axes = list(axes)
    peak = reduce_wide(g, "max", x, axes)
    # Subtracting an infinite maximum would give NaN.
    shift = elementwise.apply(g, lambda m: ir.select(ir.isinf(m), ir.const(0.0, m.type), m), peak)
    terms = elementwise.compute(g, lambda e, m: ir.exp(e - m), x, shift, type=shift.type)
    total = reduce_wide(g, "add", terms, axes)
    result = elementwise.compute(g, lambda s, m: ir.log(s) + m, total, shift, type=x.type)
    return result if keepdims else views.squeeze(g, result, axes)


def arg_reduce(
    g: Graph, kind: str, x: Value, axis: int, keepdims: bool = True, last: bool = False
) -> Value:
    """`kind` is argmin or argmax. Gives the first position of the extreme, or the last, as i64."""
    axis = shapes.normalize_axis(axis, x.rank)
    extent = x.shape[axis]
    shapes.require(g, extent > 0, f"axis {axis} is empty, so it has no {kind}")

    def element(*i: Expr) -> Expr:
        if last:
            return (
                extent
                - 1
                - ir.reduce(kind, [extent], lambda k: x[replaced(i, axis, extent - 1 - k)])
            )
        return ir.reduce(kind, [extent], lambda k: x[replaced(i, axis, k)])

    result = g.map(replaced(x.shape, axis, 1), element)
    return result if keepdims else views.squeeze(g, result, [axis])


def cumulative(
    g: Graph, kind: str, x: Value, axis: int, exclusive: bool = False, reverse: bool = False
) -> Value:
    """The running sum or product: `kind` is add or mul."""
    axis = shapes.normalize_axis(axis, x.rank)
    terms = views.flip(g, x, axis) if reverse else x
    if exclusive:
        terms = views.pad(g, terms, {axis: (1, -1)}, 1 if kind == "mul" else 0)
    totals = g.scan(kind, terms, axis)
    return views.flip(g, totals, axis) if reverse else totals
