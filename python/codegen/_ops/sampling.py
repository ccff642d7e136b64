"""Interpolation between the elements of a tensor."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from codegen import ir
from codegen._ops import dtypes, elementwise, shapes
from codegen._ops.shapes import Dim, replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr

# Along one axis: the positions to read, each with its weight.
Taps: TypeAlias = Sequence[tuple[Expr, Expr]]

# Longer filters are loops, and shorter ones are written out.
_UNROLLED_TAPS = 4


def take(g: Graph, x: Value, axis: int, positions: npt.NDArray[np.int64]) -> Value:
    """The elements at fixed positions along an axis, which are clamped to it."""
    extent = shapes.concrete(x.shape[axis])
    positions = np.clip(positions, 0, extent - 1)
    shape, repeats = replaced(x.shape, axis, len(positions)), len(positions) // max(extent, 1)
    if np.array_equal(positions, np.repeat(np.arange(extent), repeats)):
        copies = g.map(
            [*x.shape[: axis + 1], repeats, *x.shape[axis + 1 :]],
            lambda *i: x[(*i[: axis + 1], *i[axis + 2 :])],
        )
        return g.reshape(copies, shape)
    table = g.constant(positions.astype(np.int32))
    return g.map(
        shape,
        lambda *i: x[replaced(i, axis, shapes.clamped(ir.cast("index", table[i[axis]]), extent))],
    )


def filter_axis(
    g: Graph, x: Value, axis: int, starts: npt.NDArray[np.int64], weights: npt.NDArray[Any]
) -> Value:
    """Element `i` of the axis becomes the sum over `k` of `weights[i, k] * x[starts[i] + k]`.

    `x` is f32 or f64. Positions beyond an end read the element at that end.
    """
    first = g.constant(starts.astype(np.int32))
    factors = g.constant(weights.astype(np.float64 if x.type == "f64" else np.float32))
    length, taps = weights.shape

    def element(*i: Expr) -> Expr:
        def term(k: Dim) -> Expr:
            position = shapes.clamped(ir.cast("index", first[i[axis]]) + k, x.shape[axis])
            return factors[i[axis], k] * x[replaced(i, axis, position)]

        if taps > _UNROLLED_TAPS:
            return ir.reduce("add", [taps], term)
        return functools.reduce(operator.add, map(term, range(taps)))

    return g.map(replaced(x.shape, axis, length), element)


def _whole(coordinate: Expr) -> Expr:
    """A whole float as an index, kept small enough for arithmetic in 32 bits."""
    return ir.cast("index", ir.max(ir.min(ir.cast("i32", coordinate), 1 << 28), -(1 << 28)))


def nearest_taps(coordinate: Expr) -> Taps:
    return [(_whole(ir.round(coordinate)), dtypes.literal(1, coordinate.type))]


def linear_taps(coordinate: Expr) -> Taps:
    low, fraction = _whole(ir.floor(coordinate)), coordinate - ir.floor(coordinate)
    return [(low, 1 - fraction), (low + 1, fraction)]


def cubic_near(distance: Any, a: float) -> Any:
    """Keys's cubic convolution kernel, for distances up to 1."""
    return (distance * (a + 2) - (a + 3)) * distance * distance + 1


def cubic_far(distance: Any, a: float) -> Any:
    """The same, for distances from 1 to 2."""
    return (((distance - 5) * distance + 8) * distance - 4) * a


def cubic_taps(coordinate: Expr, a: float = -0.75) -> Taps:
    low, t = _whole(ir.floor(coordinate)), coordinate - ir.floor(coordinate)
    weights = [cubic_far(t + 1, a), cubic_near(t, a), cubic_near(1 - t, a), cubic_far(2 - t, a)]
    return [(low + offset, weight) for offset, weight in enumerate(weights, -1)]


def weighted_terms(taps: Sequence[Taps], read: Callable[[list[Expr]], Expr]) -> list[Expr]:
    """One term for each way of choosing a tap on every axis."""
    return [
        math.prod(
            (weight for _, weight in choice), start=read([position for position, _ in choice])
        )
        for choice in itertools.product(*taps)
    ]


def interpolate(taps: Sequence[Taps], read: Callable[[list[Expr]], Expr]) -> Expr:
    total: Expr = functools.reduce(operator.add, weighted_terms(taps, read))
    return total


def read_or_zero(x: Value, leading: Sequence[Dim], position: Sequence[Expr]) -> Expr:
    inside = shapes.inside(position, x.shape[len(leading) :])
    return ir.if_(inside, x[(*leading, *position)], dtypes.literal(0, x.type))


def _reflect(coordinate: Expr, low: float, span: Expr) -> Expr:
    folded = ir.fmod(ir.abs(coordinate - low), span * 2)
    return ir.select(span > 0, span - ir.abs(folded - span) + low, 0)


def grid_sample(
    g: Graph, x: Value, grid: Value, mode: str, padding: str, align_corners: bool
) -> Value:
    """Samples [batch, channel, ...] at coordinates in -1..1, which `grid` lists last axis first.

    `mode` is nearest, linear or cubic; `padding` is zeros, border or reflection.
    """
    shapes.require_rank(x, 3, "the input")
    shapes.require_rank(grid, x.rank, "the grid", x.rank)
    spatial = x.shape[2:]
    shapes.require_shape(g, grid, [x.shape[0], *grid.shape[1:-1], len(spatial)], "the grid")
    real = "f64" if x.type == "f64" else "f32"
    source = elementwise.cast(g, x, real)
    find_taps = {"nearest": nearest_taps, "linear": linear_taps}.get(mode, cubic_taps)

    def axis_taps(stored: Expr, extent: Dim) -> Taps:
        size = ir.cast(real, shapes.as_expr(extent))
        span, low = (size - 1, 0.0) if align_corners else (size, -0.5)
        coordinate = (dtypes.convert(real, stored) + 1) * 0.5 * span + low
        if padding == "reflection" and mode != "cubic":
            coordinate = _reflect(coordinate, low, span)
        if padding != "zeros" and mode != "cubic":
            coordinate = ir.max(ir.min(coordinate, size - 1), 0)
        taps = find_taps(coordinate)
        if padding == "reflection" and mode == "cubic":
            taps = [(_whole(_reflect(ir.cast(real, p), low, span)), w) for p, w in taps]
        if padding != "zeros":
            taps = [(shapes.as_expr(shapes.clamped(p, extent)), w) for p, w in taps]
        return taps

    def element(n: Expr, c: Expr, *o: Expr) -> Expr:
        taps = [
            axis_taps(grid[(n, *o, len(spatial) - 1 - a)], dim) for a, dim in enumerate(spatial)
        ]
        return dtypes.convert(
            x.type, interpolate(taps, lambda at: read_or_zero(source, (n, c), at))
        )

    return g.map([*x.shape[:2], *grid.shape[1:-1]], element)
