"""Convolutions and their gradients."""

import dataclasses
from collections.abc import Sequence

from codegen import ir
from codegen._ops import dtypes, reductions, shapes, views, windows
from codegen._ops.shapes import Dim, Shape
from codegen._ops.windows import Window
from codegen.graph import Graph, Value
from codegen.ir import Expr
from codegen.torch._rules.call import Call, per_axis, rule


def _window(w: Value, strides: Shape, padding: Shape, dilations: Shape) -> Window:
    rank = w.rank - 2
    pads = per_axis(padding, rank)
    return Window(w.shape[2:], per_axis(strides, rank), per_axis(dilations, rank), pads, pads)


def _fitted(g: Graph, window: Window, fine: Shape, coarse: Shape) -> Window:
    """The window whose last position over `fine` is the last element of `coarse`."""
    after = [
        shapes.simplified(g, (n - 1) * window.strides[a] + window.span(a) - window.before[a] - m)
        for a, (m, n) in enumerate(zip(fine[2:], coarse[2:], strict=True))
    ]
    return dataclasses.replace(window, after=after)


@rule("convolution")
def _convolution(
    c: Call,
    x: Value,
    w: Value,
    bias: Value | None,
    strides: Shape,
    padding: Shape,
    dilations: Shape,
    transposed: bool,
    _output_padding: Shape,
    groups: Dim,
) -> Value:
    window, groups = _window(w, strides, padding, dilations), shapes.concrete(groups)
    if not transposed:
        return windows.conv(c.g, x, w, bias, window, groups)
    return windows.conv_transpose(c.g, x, w, bias, _fitted(c.g, window, c.shape, x.shape), groups)


def _weight_gradient(
    g: Graph, fine: Value, coarse: Value, shape: Shape, window: Window, groups: int
) -> Value:
    """The correlation of what the window slides over with what its positions give."""
    pairs = zip(window.before, window.after, strict=True)
    pads = {2 + a: (before, shapes.maximum(after, 0)) for a, (before, after) in enumerate(pairs)}
    padded = views.pad(g, fine, pads)
    per_group, depth = shape[0] // groups, shape[1]

    def element(group: Expr, m: Expr, channel: Expr, *tap: Expr) -> Expr:
        def term(n: Expr, *o: Expr) -> Expr:
            pixel = padded[(n, group * depth + channel, *window.padded_index(o, tap))]
            return dtypes.widen(pixel) * dtypes.widen(coarse[(n, group * per_group + m, *o)])

        return ir.reduce("add", [coarse.shape[0], *coarse.shape[2:]], term)

    return g.reshape(g.map([groups, per_group, *shape[1:]], element), shape)


@rule("convolution_backward")
def _convolution_backward(
    c: Call,
    dy: Value,
    x: Value,
    w: Value,
    _bias_shape: Shape | None,
    strides: Shape,
    padding: Shape,
    dilations: Shape,
    transposed: bool,
    _output_padding: Shape,
    groups: Dim,
    wanted: Sequence[bool],
) -> list[Value | None]:
    g, groups = c.g, shapes.concrete(groups)
    fine, coarse = (dy, x) if transposed else (x, dy)
    window = _fitted(g, _window(w, strides, padding, dilations), fine.shape, coarse.shape)
    opposite = windows.conv if transposed else windows.conv_transpose
    return [
        opposite(g, dy, w, None, window, groups) if wanted[0] else None,
        _weight_gradient(g, fine, coarse, w.shape, window, groups) if wanted[1] else None,
        reductions.reduce(g, "add", dy, [0, *range(2, dy.rank)], False) if wanted[2] else None,
    ]
