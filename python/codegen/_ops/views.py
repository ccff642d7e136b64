"""Operators that only move elements."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

from codegen import Error, ir
from codegen._ops import dtypes, shapes
from codegen._ops.shapes import Dim, Shape, as_expr, describe, equals, replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr

# More operands than this in one formula would exceed some targets' limits on buffers.
_CONCAT_WIDTH = 8
# No extent reaches this, so a larger bound of a slice means "to the end".
_UNBOUNDED = 2**31 - 1


def transpose(g: Graph, x: Value, order: Sequence[int]) -> Value:
    """Axis `i` of the result is axis `order[i]` of `x`."""
    axes = shapes.normalize_axes(order, x.rank)
    if len(axes) != x.rank:
        raise Error(f"{list(order)} is not a permutation of {x.rank} axes")
    if axes == sorted(axes):
        return x
    inverse = [axes.index(axis) for axis in range(x.rank)]
    return g.map([x.shape[axis] for axis in axes], lambda *i: x[tuple(i[k] for k in inverse)])


def move_axis(g: Graph, x: Value, source: int, destination: int) -> Value:
    order = list(range(x.rank))
    moved = order.pop(shapes.normalize_axis(source, x.rank))
    order.insert(shapes.normalize_axis(destination, x.rank), moved)
    return transpose(g, x, order)


def flatten(g: Graph, x: Value) -> Value:
    return g.reshape(x, [shapes.product(x.shape)])


def squeeze(g: Graph, x: Value, axes: Sequence[int]) -> Value:
    dropped = shapes.normalize_axes(axes, x.rank)
    for axis in dropped:
        shapes.require(g, x.shape[axis] == 1, f"axis {axis} of {describe(x.shape)} is not 1")
    return g.reshape(x, [dim for axis, dim in enumerate(x.shape) if axis not in dropped])


def unsqueeze(g: Graph, x: Value, axes: Sequence[int]) -> Value:
    """`axes` count in the result."""
    shape = list(x.shape)
    for axis in sorted(shapes.normalize_axes(axes, x.rank + len(axes))):
        shape.insert(axis, 1)
    return g.reshape(x, shape)


def along(g: Graph, vector: Value, axis: int, rank: int) -> Value:
    """`vector`, shaped to broadcast along one axis of a tensor of that rank."""
    trailing = rank - 1 - shapes.normalize_axis(axis, rank)
    return g.reshape(vector, [shapes.product(vector.shape), *[1] * trailing])


def expand(g: Graph, x: Value, shape: Shape) -> Value:
    """Broadcasts `x` and `shape` against each other."""
    return g.map(
        shapes.broadcast(g, x.shape, shape), lambda *i: x[shapes.broadcast_index(x.shape, i)]
    )


def require_broadcasts_to(g: Graph, x: Value, shape: Shape, name: str) -> None:
    message = f"{name} has shape {describe(x.shape)}, which does not broadcast to {describe(shape)}"
    shapes.require(g, x.rank <= len(shape), message)
    for dim, target in zip(reversed(x.shape), reversed(shape), strict=False):
        shapes.require(g, equals(dim, 1) or dim == target, message)


def tile(g: Graph, x: Value, repeats: Shape) -> Value:
    shapes.require(g, len(repeats) == x.rank, f"{len(repeats)} repeats for rank {x.rank}")
    for count in repeats:
        shapes.require(g, count >= 0, f"the repeats {describe(repeats)} are negative")
    pairs = list(zip(repeats, x.shape, strict=True))
    copies = g.map([dim for pair in pairs for dim in pair], lambda *i: x[i[1::2]])
    return g.reshape(copies, [count * dim for count, dim in pairs])


def narrow(g: Graph, x: Value, axis: int, start: Dim, length: Dim, step: int = 1) -> Value:
    """`length` elements along an axis, which the caller knows to be in range."""
    axis = shapes.normalize_axis(axis, x.rank)
    shape = replaced(x.shape, axis, length)
    return g.map(shape, lambda *i: x[replaced(i, axis, i[axis] * step + start)])


def pick(g: Graph, x: Value, axis: int, position: Dim) -> Value:
    """The slice at one position, without that axis."""
    axis = shapes.normalize_axis(axis, x.rank)
    shape = (*x.shape[:axis], *x.shape[axis + 1 :])
    return g.map(shape, lambda *i: x[(*i[:axis], position, *i[axis:])])


def flip(g: Graph, x: Value, axis: int) -> Value:
    extent = x.shape[shapes.normalize_axis(axis, x.rank)]
    return narrow(g, x, axis, extent - 1, extent, -1)


def _slice_bound(g: Graph, bound: Dim, extent: Dim, low: Dim, high: Dim) -> Dim:
    if isinstance(bound, int) and not isinstance(extent, int) and abs(bound) >= _UNBOUNDED:
        return high if bound > 0 else low
    message = f"the slice bound {bound} is outside the extent {extent}"
    negative = bound < 0 if isinstance(bound, int) else g.can_prove(bound <= 0)
    shapes.require(g, bound < 0 if negative else bound >= 0, message)
    position = bound + extent if negative else bound
    if isinstance(bound, int) and (isinstance(extent, int) or abs(bound) > 1):
        return shapes.minimum(shapes.maximum(position, low), high)
    # Such bounds are nearly always in range, and an unclamped extent can be proved equal to others.
    shapes.require(g, position >= low, message)
    shapes.require(g, position <= high, message)
    return position


def slice_axis(g: Graph, x: Value, axis: int, start: Dim, stop: Dim, step: int = 1) -> Value:
    """`x[start:stop:step]` along one axis. Negative bounds count from the end; all are clamped."""
    if step == 0:
        raise Error("a slice's step is 0")
    extent = x.shape[shapes.normalize_axis(axis, x.rank)]
    last = extent if step > 0 else extent - 1
    first = _slice_bound(g, start, extent, 0, last)
    end = _slice_bound(g, stop, extent, 0 if step > 0 else -1, last)
    step = max(min(step, _UNBOUNDED), -_UNBOUNDED)
    span = shapes.maximum(end - first if step > 0 else first - end, 0)
    length = shapes.simplified(g, shapes.ceil_div(span, abs(step)))
    return narrow(g, x, axis, first, length, 1 if equals(length, 1) else step)


def split(g: Graph, x: Value, axis: int, lengths: Shape) -> list[Value]:
    extent = x.shape[shapes.normalize_axis(axis, x.rank)]
    starts: list[Dim] = [0, *itertools.accumulate(lengths)]
    message = f"parts of {describe(lengths)} do not make up the extent {extent}"
    for condition in (starts[-1] == extent, *(length >= 0 for length in lengths)):
        shapes.require(g, condition, message)
    return [narrow(g, x, axis, start, n) for start, n in zip(starts, lengths, strict=False)]


def concat(g: Graph, parts: Sequence[Value], axis: int) -> Value:
    axis = shapes.normalize_axis(axis, parts[0].rank)
    shape = list(parts[0].shape)
    for part in parts[1:]:
        message = (
            f"cannot join {describe(parts[0].shape)} and {describe(part.shape)} on axis {axis}"
        )
        shapes.require(g, part.rank == len(shape), message)
        for k, dim in enumerate(part.shape):
            shape[k] = shape[k] + dim if k == axis else shapes.same(g, shape[k], dim, message)
    parts = [part for part in parts if not equals(part.shape[axis], 0)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    if len(parts) > _CONCAT_WIDTH:
        starts = range(0, len(parts), _CONCAT_WIDTH)
        return concat(g, [concat(g, parts[k : k + _CONCAT_WIDTH], axis) for k in starts], axis)
    offsets: list[Dim] = [0, *itertools.accumulate(part.shape[axis] for part in parts)]

    def element(*i: Expr) -> Expr:
        loads = [x[replaced(i, axis, i[axis] - at)] for x, at in zip(parts, offsets, strict=False)]
        result = loads[-1]
        for k in reversed(range(len(parts) - 1)):
            result = ir.if_(i[axis] < offsets[k + 1], loads[k], result)
        return result

    return g.map(shape, element)


def stack(g: Graph, parts: Sequence[Value], axis: int) -> Value:
    return concat(g, [unsqueeze(g, part, [axis]) for part in parts], axis)


def _padded_shape(g: Graph, x: Value, pads: Mapping[int, tuple[Dim, Dim]]) -> list[Dim]:
    shape = list(x.shape)
    for axis, (before, after) in pads.items():
        shape[axis] = shape[axis] + before + after
        shapes.require(g, shape[axis] >= 0, f"the pads remove more than all of axis {axis}")
    return shape


def pad(g: Graph, x: Value, pads: Mapping[int, tuple[Dim, Dim]], fill: float | Value = 0) -> Value:
    """`pads` maps axes, counted from 0, to the amounts before and after. Negative ones crop."""
    pads = {axis: pair for axis, pair in pads.items() if not all(equals(n, 0) for n in pair)}
    if not pads:
        return x

    def element(*i: Expr) -> Expr:
        source = list(i)
        conditions = []
        for axis, (before, after) in pads.items():
            source[axis] = i[axis] - before
            if not shapes.proves(g, before <= 0):
                conditions.append(source[axis] >= 0)
            if not shapes.proves(g, after <= 0):
                conditions.append(source[axis] < x.shape[axis])
        outside = fill[()] if isinstance(fill, Value) else dtypes.literal(fill, x.type)
        return ir.if_(shapes.all_of(conditions), x[tuple(source)], outside)

    return g.map(_padded_shape(g, x, pads), element)


def pad_from_edges(g: Graph, x: Value, pads: Mapping[int, tuple[Dim, Dim]], mode: str) -> Value:
    """`mode` is "edge", "reflect" or "wrap". Negative amounts crop first."""
    crops = {axis: (shapes.minimum(b, 0), shapes.minimum(a, 0)) for axis, (b, a) in pads.items()}
    x = pad(g, x, crops)
    pads = {axis: (shapes.maximum(b, 0), shapes.maximum(a, 0)) for axis, (b, a) in pads.items()}
    pads = {axis: pair for axis, pair in pads.items() if not all(equals(n, 0) for n in pair)}
    for axis in pads:
        shapes.require(g, x.shape[axis] > 0, f"axis {axis} is empty, so it has no edge to pad from")

    def source(axis: int, i: Expr) -> Dim:
        if axis not in pads:
            return i
        extent, position = x.shape[axis], i - pads[axis][0]
        if mode == "edge":
            return shapes.clamped(position, extent)
        if mode == "wrap":
            return position % extent
        period = shapes.maximum(2 * extent - 2, 1)
        return shapes.clamped(ir.min(position % period, period - position % period), extent)

    return g.map(_padded_shape(g, x, pads), lambda *i: x[tuple(map(source, range(x.rank), i))])


def triangle(g: Graph, x: Value, diagonal: Dim, upper: bool) -> Value:
    """Zeroes what lies on the other side of a diagonal of the last two axes."""
    shapes.require_rank(x, 2, "the input")

    def element(*i: Expr) -> Expr:
        offset = i[-1] - i[-2]
        keep = offset >= as_expr(diagonal) if upper else offset <= as_expr(diagonal)
        return ir.select(keep, x[i], dtypes.literal(0, x.type))

    return g.map(x.shape, element)
