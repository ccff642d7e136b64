"""Softmax, and normalizations by moments."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from codegen import ir
from codegen._ops import dtypes, elementwise, reductions, shapes, views
from codegen.graph import Graph, Value
from codegen.ir import Expr


def _below_peak(g: Graph, x: Value, axes: list[int]) -> Value:
    peak = reductions.reduce_wide(g, "max", x, axes)
    return elementwise.compute(g, lambda e, m: e - m, x, peak, type=peak.type)


def softmax(g: Graph, x: Value, axes: Iterable[int]) -> Value:
    axes = list(axes)
    terms = elementwise.apply(g, ir.exp, _below_peak(g, x, axes))
    total = reductions.reduce_wide(g, "add", terms, axes)
    return elementwise.compute(g, lambda e, s: e / s, terms, total, type=x.type)


def log_softmax(g: Graph, x: Value, axes: Iterable[int]) -> Value:
    axes = list(axes)
    shifted = _below_peak(g, x, axes)

    def total(term: Callable[[Expr], Expr]) -> Value:
        return reductions.reduce_wide(g, "add", elementwise.apply(g, term, shifted), axes)

    # The peak's term is 1. Keeping it apart keeps log-probabilities near 0 from rounding to 0.
    peaks = total(lambda e: ir.cast(e.type, e == 0))
    others = total(lambda e: ir.select(e == 0, 0, ir.exp(e)))
    logarithm = elementwise.apply(g, lambda n, s: ir.log1p(n - 1 + s), peaks, others)
    return elementwise.compute(g, lambda e, s: e - s, shifted, logarithm, type=x.type)


def standardize(
    g: Graph, x: Value, axes: Iterable[int], epsilon: float
) -> tuple[Value, Value, Value]:
    """`x` with mean 0 and variance 1, the mean, and 1 / the standard deviation. All are wide."""
    center, deviation, variance = reductions.moments(g, x, axes)
    inverse = elementwise.apply(g, lambda v: ir.rsqrt(v + epsilon), variance)
    return elementwise.apply(g, lambda d, r: d * r, deviation, inverse), center, inverse


def rms_normalize(g: Graph, x: Value, axes: Iterable[int], epsilon: float) -> Value:
    """The result is wide."""
    x = elementwise.widen(g, x)
    power = reductions.mean(g, elementwise.apply(g, lambda e: e * e, x), axes)
    inverse = elementwise.apply(g, lambda p: ir.rsqrt(p + epsilon), power)
    return elementwise.apply(g, lambda e, r: e * r, x, inverse)


def affine(g: Graph, x: Value, scale: Value | None, shift: Value | None, type: str) -> Value:
    """`x * scale + shift`, rounded once to `type`. Each must broadcast to `x`."""
    x = elementwise.widen(g, x)
    if scale is not None:
        views.require_broadcasts_to(g, scale, x.shape, "the scale")
        x = elementwise.apply(g, lambda e, s: e * dtypes.convert(e.type, s), x, scale)
    if shift is not None:
        views.require_broadcasts_to(g, shift, x.shape, "the bias")
        x = elementwise.apply(g, lambda e, b: e + dtypes.convert(e.type, b), x, shift)
    return elementwise.cast(g, x, type)


def batch_norm(
    g: Graph, x: Value, scale: Value, shift: Value, mean: Value, variance: Value, epsilon: float
) -> Value:
    """The four parameters are already shaped to broadcast to `x`. If constant, they fold to two."""
    wide = dtypes.wide(x.type)
    scale, shift, mean, variance = (
        elementwise.cast(g, value, wide) for value in (scale, shift, mean, variance)
    )
    factor = elementwise.apply(g, lambda s, v: s / ir.sqrt(v + epsilon), scale, variance)
    offset = elementwise.apply(g, lambda b, m, f: b - m * f, shift, mean, factor)
    return affine(g, x, factor, offset, x.type)


def standardize_groups(
    g: Graph, x: Value, groups: int, epsilon: float
) -> tuple[Value, Value, Value]:
    """`standardize` over each group of the channels of [batch, channel, ...]."""
    shapes.require_rank(x, 2, "the input")
    batch, channels, *spatial = x.shape
    divides = groups > 0 and channels % groups == 0
    shapes.require(g, divides, f"{channels} channels do not make {groups} groups")
    grouped = g.reshape(x, [batch, groups, channels // groups, *spatial])
    result, center, inverse = standardize(g, grouped, range(2, grouped.rank), epsilon)
    return g.reshape(result, x.shape), center, inverse


def local_response_norm(
    g: Graph, x: Value, size: int, alpha: float, beta: float, bias: float
) -> Value:
    shapes.require_rank(x, 2, "the input")
    shapes.require(g, size > 0, f"the size {size} is not positive")
    squares = elementwise.compute(g, lambda e: e * e, x, type=dtypes.wide(x.type))
    padded = views.pad(g, squares, {1: ((size - 1) // 2, size // 2)})

    def total(n: Expr, c: Expr, *rest: Expr) -> Expr:
        return ir.reduce("add", [size], lambda k: padded[(n, c + k, *rest)])

    totals = g.map(x.shape, total)
    return elementwise.compute(
        g, lambda e, s: e / ir.pow(s * (alpha / size) + bias, beta), x, totals
    )
