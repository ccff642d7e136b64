"""Fourier transforms, as products with their matrices, and mel filter banks."""

from __future__ import annotations

import math

import numpy as np

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, shapes, views
from codegen._ops.shapes import Dim, replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator


def _transform(g: Graph, x: Value, axis: int, length: int, bins: Dim, inverse: bool) -> Value:
    """The last axis of `x` is a real part and perhaps an imaginary one. The result has both."""
    x = elementwise.widen(g, x)
    parts = shapes.concrete(x.shape[-1])
    shapes.require(g, parts in (1, 2), f"the signal's last extent is {parts}, not 1 or 2")
    shapes.require(g, length > 0, f"the transform's length is {length}")
    step = (2 if inverse else -2) * math.pi / length

    def coefficient(k: Expr, part: Expr, t: Expr, source: Expr) -> Expr:
        angle = ir.cast(x.type, k * t % length) * step
        sine = ir.select(part == 1, ir.sin(angle), -ir.sin(angle))
        return ir.select(part == source, ir.cos(angle), sine) * (1 / length if inverse else 1.0)

    taps = shapes.minimum(x.shape[axis], length)
    matrix = g.map([bins, 2, taps, parts], coefficient)

    def element(*i: Expr) -> Expr:
        def term(t: Expr, source: Expr) -> Expr:
            return x[(*replaced(i[:-1], axis, t), source)] * matrix[i[axis], i[-1], t, source]

        return ir.reduce("add", [taps, parts], term)

    return g.map([*replaced(x.shape[:-1], axis, bins), 2], element)


@operator("DFT")
def dft(n: Node) -> Value:
    g, x, inverse, onesided = n.g, n[0], bool(n.attr("inverse")), n.attr("onesided")
    axis = shapes.normalize_axis(
        n.attr("axis", -2) if n.optional(2) is None else n.number(2), x.rank
    )
    shapes.require(g, axis < x.rank - 1, "its axis is the one that holds the complex parts")
    extent = shapes.concrete(x.shape[axis])
    to_real = inverse and onesided
    length = n.number(1) if n.optional(1) is not None else 2 * (extent - 1) if to_real else extent
    if not to_real:
        bins = length // 2 + 1 if onesided else length
        return elementwise.cast(g, _transform(g, x, axis, length, bins, inverse), x.type)
    # Every bin but the first and the middle one stands for its mirror image too.
    half = g.map(
        replaced(x.shape, axis, min(extent, length // 2 + 1)),
        lambda *i: ir.select(2 * i[axis] % length == 0, dtypes.widen(x[i]), dtypes.widen(x[i]) * 2),
    )
    real = views.narrow(g, _transform(g, half, axis, length, length, True), -1, 0, 1)
    return elementwise.cast(g, real, x.type)


@operator("STFT")
def stft(n: Node) -> Value:
    g, x, hop, window = n.g, n[0], n.number(1), n.optional(2)
    shapes.require_rank(x, 3, "the signal", 3)
    length = (
        n.number(3)
        if n.optional(3) is not None
        else shapes.concrete(window.shape[0] if window else x.shape[1])
    )
    if hop < 1:
        raise Error(f"its frame_step is {hop}")
    window = window or elementwise.full(g, [length], 1, x.type)
    shapes.require_shape(g, window, [length], "the window")
    shapes.require(g, x.shape[1] >= length, "the signal is shorter than a frame")
    frames = g.map(
        [x.shape[0], (x.shape[1] - length) // hop + 1, length, x.shape[2]],
        lambda b, f, t, part: dtypes.widen(x[b, f * hop + t, part]) * dtypes.widen(window[t]),
    )
    bins = length // 2 + 1 if n.attr("onesided") else length
    return elementwise.cast(g, _transform(g, frames, 2, length, bins, False), x.type)


@operator("MelWeightMatrix")
def mel_weight_matrix(n: Node) -> Value:
    bands, length, rate, lowest, highest = map(n.number, range(5))
    low, high = (math.log1p(hertz / 700) for hertz in (lowest, highest))
    # The bands' corners, evenly spaced in mels, as bins of the spectrum.
    frequencies = [700 * math.expm1(low + (high - low) * k / (bands + 2)) for k in range(bands + 2)]
    corners = n.g.constant(np.array([(length + 1) * f // rate for f in frequencies], np.float32))
    type = n.type_attr("output_datatype", "f32")

    def element(row: Expr, band: Expr) -> Expr:
        at, left, peak, right = (
            ir.cast("f32", row),
            corners[band],
            corners[band + 1],
            corners[band + 2],
        )
        slope = ir.select(at < peak, (at - left) / (peak - left), (right - at) / (right - peak))
        return dtypes.convert(type, ir.select(at == peak, 1, ir.max(slope, 0)))

    return n.g.map([length // 2 + 1, bands], element)
