"""Pools and their gradients. The axes before the spatial ones may be one or two."""

import functools
from collections.abc import Callable
from typing import Any

from codegen import ir
from codegen._ops import dtypes, shapes, views, windows
from codegen._ops.shapes import Dim, Shape
from codegen._ops.windows import Window
from codegen.graph import Value
from codegen.ir import Expr
from codegen.torch._rules.call import Call, per_axis, rule


def _window(
    rank: int, kernel: Shape, strides: Shape, padding: Shape, dilations: Shape, ceil_mode: bool
) -> Window:
    sizes, steps, pads, gaps = (per_axis(v, rank) for v in (kernel, strides, padding, dilations))
    return Window(sizes, steps or sizes, gaps, pads, pads, ceil_mode)


def _batched(c: Call, x: Value, rank: int) -> Value:
    return x if x.rank == rank + 2 else views.unsqueeze(c.g, x, [0])


def _sum_over_windows(
    c: Call, window: Window, counts: Shape, term: Callable[[Shape, Shape], Expr]
) -> Value:
    """For each pixel, sums `term(its index, a window's)` over the windows that hold it."""
    axes = range(window.rank)

    def element(*i: Expr) -> Expr:
        outer, pixel = i[: -window.rank], i[-window.rank :]

        def from_window(*back: Expr) -> Expr:
            o = [(pixel[a] + window.before[a]) // window.strides[a] - back[a] for a in axes]
            offsets = [pixel[a] + window.before[a] - o[a] * window.strides[a] for a in axes]
            holds = shapes.all_of(offsets[a] < window.span(a) for a in axes)
            return ir.if_(holds & shapes.inside(o, counts), term(i, (*outer, *o)), 0)

        overlaps = [shapes.ceil_div(window.span(a), window.strides[a]) for a in axes]
        return ir.reduce("add", overlaps, from_window)

    return c.g.map(c.shape, element)


def _max_pool(rank: int, c: Call, x: Value, *settings: Any) -> list[Value]:
    x, window = _batched(c, x, rank), _window(rank, *settings)
    pooled = windows.max_pool(c.g, x, window)
    positions = windows.max_pool_positions(c.g, x, pooled, window)
    return [c.g.reshape(value, c.shape) for value in (pooled, positions)]


def _max_pool_backward(rank: int, c: Call, dy: Value, x: Value, *rest: Any) -> Value:
    *settings, positions = rest

    def term(i: Shape, o: Shape) -> Expr:
        here = ir.cast("i64", shapes.ravel(i[-rank:], x.shape[-rank:]))
        return ir.select(positions[o] == here, dtypes.widen(dy[o]), 0)

    return _sum_over_windows(c, _window(rank, *settings), dy.shape[-rank:], term)


def _divisor(window: Window, spatial: Shape, o: Shape, with_pads: bool, given: int | None) -> Dim:
    counts = []
    for a, extent in enumerate(spatial):
        start, pad = (
            o[a] * window.strides[a] - window.before[a],
            window.before[a] if with_pads else 0,
        )
        end = shapes.minimum(start + window.kernel[a], extent + pad)
        counts.append(end - shapes.maximum(start, -pad))
    return given or shapes.product(counts)


def _average_pool(
    rank: int, c: Call, x: Value, kernel: Shape, strides: Shape, padding: Shape, *rest: Any
) -> Value:
    ceil_mode, *division = rest
    window, spatial = _window(rank, kernel, strides, padding, [1], ceil_mode), x.shape[-rank:]

    def element(*i: Expr) -> Expr:
        def term(*tap: Expr) -> Expr:
            at = window.input_index(i[-rank:], tap)
            return ir.if_(shapes.inside(at, spatial), dtypes.widen(x[(*i[:-rank], *at)]), 0)

        total = ir.reduce("add", window.kernel, term)
        count = ir.cast(total.type, _divisor(window, spatial, i[-rank:], *division))
        return total / count if dtypes.is_float(total.type) else ir.trunc_div(total, count)

    return c.g.map(c.shape, element)


def _average_pool_backward(
    rank: int,
    c: Call,
    dy: Value,
    x: Value,
    kernel: Shape,
    strides: Shape,
    padding: Shape,
    *rest: Any,
) -> Value:
    ceil_mode, *division = rest
    window = _window(rank, kernel, strides, padding, [1], ceil_mode)

    def term(_: Shape, o: Shape) -> Expr:
        share = dtypes.widen(dy[o])
        return share / ir.cast(share.type, _divisor(window, x.shape[-rank:], o[-rank:], *division))

    return _sum_over_windows(c, window, dy.shape[-rank:], term)


def _cell(i: Dim, count: Dim, extent: Dim) -> tuple[Dim, Dim]:
    """The start and the length of cell `i`, when `count` cells cover `extent`."""
    start = i * extent // count
    return start, ((i + 1) * extent + count - 1) // count - start


def _sum_over_cell(
    i: Shape, counts: Shape, extents: Shape, term: Callable[[Shape], Expr]
) -> tuple[Expr, Dim]:
    """The sum of `term` over a cell, and the cell's size."""
    cells = [_cell(*each) for each in zip(i, counts, extents, strict=True)]

    def at(*k: Expr) -> Expr:
        held = shapes.all_of(step < length for step, (_, length) in zip(k, cells, strict=True))
        return ir.if_(
            held, term([start + step for step, (start, _) in zip(k, cells, strict=True)]), 0
        )

    longest = [extent // count + 2 for count, extent in zip(counts, extents, strict=True)]
    return ir.reduce("add", longest, at), shapes.product(length for _, length in cells)


def _adaptive_pool(rank: int, c: Call, x: Value, _size: Shape) -> Value:
    def element(*i: Expr) -> Expr:
        total, size = _sum_over_cell(
            i[-rank:], c.shape[-rank:], x.shape[-rank:], lambda p: dtypes.widen(x[(*i[:-rank], *p)])
        )
        return total / ir.cast(total.type, size)

    return c.g.map(c.shape, element)


def _adaptive_pool_backward(rank: int, c: Call, dy: Value, x: Value) -> Value:
    counts, extents = dy.shape[-rank:], x.shape[-rank:]

    def element(*i: Expr) -> Expr:
        def share(o: Shape) -> Expr:
            size = shapes.product(_cell(*each)[1] for each in zip(o, counts, extents, strict=True))
            value = dtypes.widen(dy[(*i[:-rank], *o)])
            return value / ir.cast(value.type, size)

        # The cells that hold a pixel are a cell of the opposite division.
        return _sum_over_cell(i[-rank:], extents, counts, share)[0]

    return c.g.map(c.shape, element)


_POOLS: dict[str, Callable[..., object]] = {
    "max_pool{}d_with_indices": _max_pool,
    "max_pool{}d_with_indices_backward": _max_pool_backward,
    "avg_pool{}d": _average_pool,
    "avg_pool{}d_backward": _average_pool_backward,
    "_adaptive_avg_pool{}d": _adaptive_pool,
    "_adaptive_avg_pool{}d_backward": _adaptive_pool_backward,
}
for _rank in (2, 3):
    for _name, _lower in _POOLS.items():
        rule(_name.format(_rank))(functools.partial(_lower, _rank))
