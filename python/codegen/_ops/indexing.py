"""Operators whose positions are data. A negative position counts from the end."""

from __future__ import annotations

from collections.abc import Callable

from codegen import ir
from codegen._ops import dtypes, elementwise, reductions, shapes, views
from codegen._ops.shapes import Dim, describe, replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr


def position(stored: Expr, extent: Dim) -> Expr:
    i = ir.cast("index", stored)
    return i if dtypes.is_unsigned(stored.type) else ir.select(i < 0, i + extent, i)


def gather(g: Graph, x: Value, indices: Value, axis: int) -> Value:
    """NumPy's `take`."""
    axis = shapes.normalize_axis(axis, x.rank)
    end, extent = axis + indices.rank, x.shape[axis]
    known = g.evaluate_indices(indices) if indices.rank == 0 else None
    if known and isinstance(at := known[0], int):
        in_range = extent > at if at >= 0 else extent >= -at
        shapes.require(g, in_range, f"the index {at} is out of range for the extent {extent}")
        return views.pick(g, x, axis, at if at >= 0 else extent + at)
    return g.map(
        [*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]],
        lambda *i: x[(*i[:axis], position(indices[i[axis:end]], extent), *i[end:])],
    )


def _require_within(g: Graph, x: Value, indices: Value, axis: int) -> None:
    message = f"indices of shape {describe(indices.shape)} do not fit data of {describe(x.shape)}"
    shapes.require(g, indices.rank == x.rank, message)
    for k in range(x.rank):
        shapes.require(g, k == axis or indices.shape[k] <= x.shape[k], message)


def gather_elements(g: Graph, x: Value, indices: Value, axis: int) -> Value:
    """NumPy's `take_along_axis`."""
    axis = shapes.normalize_axis(axis, x.rank)
    _require_within(g, x, indices, axis)
    return g.map(
        indices.shape, lambda *i: x[replaced(i, axis, position(indices[i], x.shape[axis]))]
    )


def gather_nd(g: Graph, x: Value, indices: Value, batch_rank: int = 0) -> Value:
    """The last axis of `indices` holds coordinates on the axes of `x` after the batch axes."""
    message = f"indices of shape {describe(indices.shape)} do not fit data of {describe(x.shape)}"
    shapes.require(g, 0 <= batch_rank < indices.rank, message)
    outer, depth = indices.rank - 1, shapes.concrete(indices.shape[-1])
    shapes.require(g, batch_rank + depth <= x.rank, message)
    for k in range(batch_rank):
        shapes.require(g, x.shape[k] == indices.shape[k], message)

    def element(*i: Expr) -> Expr:
        at = [position(indices[(*i[:outer], k)], x.shape[batch_rank + k]) for k in range(depth)]
        return x[(*i[:batch_rank], *at, *i[outer:])]

    return g.map([*indices.shape[:-1], *x.shape[batch_rank + depth :]], element)


def _scatter(
    g: Graph, x: Value, updates: Value, where: Callable[..., list[Expr]], combine: str | None
) -> Value:
    if x.type == "bool" and combine:
        combine = {"add": "or", "max": "or", "mul": "and", "min": "and"}[combine]
    if combine != "mean":
        return g.scatter(x, updates, where, combine)
    wide = dtypes.wide(x.type) if dtypes.is_float(x.type) else x.type[0] + "64"
    totals = g.scatter(
        elementwise.cast(g, x, wide), elementwise.cast(g, updates, wide), where, "add"
    )
    ones = [elementwise.full(g, value.shape, 1, "i32") for value in (x, updates)]
    counts = g.scatter(ones[0], ones[1], where, "add")
    return elementwise.compute(
        g, lambda s, n: ir.op("div", s, ir.cast(wide, n)), totals, counts, type=x.type
    )


def scatter_elements(
    g: Graph, x: Value, indices: Value, updates: Value, axis: int, combine: str | None = None
) -> Value:
    """The inverse of `gather_elements`. `combine` is add, mul, min, max or mean."""
    axis = shapes.normalize_axis(axis, x.rank)
    _require_within(g, x, indices, axis)
    shapes.require_shape(g, updates, indices.shape, "the updates")

    def where(*i: Expr) -> list[Expr]:
        return list(replaced(i, axis, position(indices[i], x.shape[axis])))

    return _scatter(g, x, updates, where, combine)


def scatter_nd(
    g: Graph, x: Value, indices: Value, updates: Value, combine: str | None = None
) -> Value:
    """The inverse of `gather_nd`. `combine` is add, mul, min, max or mean."""
    shapes.require_rank(indices, 1, "the indices")
    outer, depth = indices.rank - 1, shapes.concrete(indices.shape[-1])
    shapes.require(g, depth <= x.rank, f"{depth} coordinates are too many for rank {x.rank}")
    shapes.require_shape(g, updates, [*indices.shape[:-1], *x.shape[depth:]], "the updates")

    def where(*i: Expr) -> list[Expr]:
        return [*(position(indices[(*i[:outer], k)], x.shape[k]) for k in range(depth)), *i[outer:]]

    return _scatter(g, x, updates, where, combine)


def count_true(g: Graph, mask: Value) -> Value:
    ones = elementwise.cast(g, mask, "i32")
    return reductions.reduce(g, "add", ones, range(mask.rank), keepdims=False)


def true_positions(g: Graph, mask: Value, count: int) -> Value:
    """Where a bool vector is true, in order, as i64. `count` is the value of `count_true`."""
    if count == 0:
        return elementwise.full(g, [0], 0, "i64")
    totals = g.scan("add", elementwise.cast(g, mask, "i32"), 0)

    def where(i: Expr) -> list[Expr]:
        # The false ones all land in a spare slot.
        return [ir.select(mask[i], ir.cast("index", totals[i]) - 1, shapes.as_expr(count))]

    slots = elementwise.full(g, [count + 1], 0, "i64")
    return views.narrow(g, g.scatter(slots, g.map(mask.shape, lambda i: i), where), 0, 0, count)


def precedes(a: Expr, b: Expr) -> Expr:
    """The order of sorting, in which NaN is the largest value."""
    if a.type == "bool":
        return ~a & b
    return (a < b) | (ir.isnan(b) & ~ir.isnan(a)) if dtypes.is_float(a.type) else a < b


def top_positions(g: Graph, x: Value, k: Dim, axis: int, largest: bool = True) -> Value:
    """The positions of the first `k` elements of a stable sort, as i64.

    Each element counts those before it, which is parallel, and quadratic in the extent.
    """
    axis = shapes.normalize_axis(axis, x.rank)
    extent = x.shape[axis]
    for condition in (k >= 0, k <= extent):
        shapes.require(g, condition, f"cannot take {k} of {extent} elements")

    def rank(*i: Expr) -> Expr:
        def is_before(j: Expr) -> Expr:
            a, b = (x[i], x[replaced(i, axis, j)])[:: 1 if largest else -1]
            return ir.cast("i32", ir.select(j < i[axis], ~precedes(b, a), precedes(a, b)))

        return ir.reduce("add", [extent], is_before)

    ranks = g.map(x.shape, rank)

    def holder(*i: Expr) -> Expr:
        def term(j: Expr) -> Expr:
            holds = ranks[replaced(i, axis, j)] == ir.cast("i32", i[axis])
            return ir.select(holds, ir.cast("i32", j), ir.const(0, "i32"))

        return ir.cast("i64", ir.reduce("add", [extent], term))

    return g.map(replaced(x.shape, axis, k), holder)
