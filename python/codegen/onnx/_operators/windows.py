"""Convolutions and pools."""

from __future__ import annotations

import dataclasses

from codegen import Error, ir
from codegen._ops import elementwise, indexing, reductions, shapes, views, windows
from codegen._ops.shapes import Dim, Shape
from codegen._ops.windows import Window
from codegen.graph import Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator


def _auto_pad(n: Node) -> str:
    return n.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def explicit_window(n: Node, kernel: Shape) -> Window:
    rank = len(kernel)
    pads = (n.attr("pads") if _auto_pad(n) == "NOTSET" else None) or [0] * 2 * rank
    if any(amount < 0 for amount in pads):
        raise Error(f"the pads {pads} are negative")
    strides, dilations = (n.attr(name) or [1] * rank for name in ("strides", "dilations"))
    return Window(kernel, strides, dilations, pads[:rank], pads[rank:], bool(n.attr("ceil_mode")))


def _with_total_pads(n: Node, window: Window, totals: list[Dim]) -> Window:
    smaller = [total // 2 for total in totals]
    larger = [total - half for total, half in zip(totals, smaller, strict=True)]
    before, after = (smaller, larger) if _auto_pad(n) == "SAME_UPPER" else (larger, smaller)
    return dataclasses.replace(window, before=before, after=after, ceil_mode=False)


def _window(n: Node, x: Value, kernel: Shape) -> Window:
    shapes.require_rank(x, len(kernel) + 2, "the input", len(kernel) + 2)
    window = explicit_window(n, kernel)
    if not _auto_pad(n).startswith("SAME"):
        return window
    totals = []
    for axis, (extent, stride) in enumerate(zip(x.shape[2:], window.strides, strict=True)):
        reach = (shapes.ceil_div(extent, stride) - 1) * stride + window.span(axis)
        totals.append(shapes.simplified(n.g, shapes.maximum(reach - extent, 0)))
    return _with_total_pads(n, window, totals)


def kernel_of(n: Node, w: Value) -> Shape:
    shapes.require_rank(w, 3, "the weights")
    if n.attr("kernel_shape"):
        shapes.require_shape(n.g, w, [*w.shape[:2], *n.attr("kernel_shape")], "the weights")
    return w.shape[2:]


def convolve(n: Node, x: Value, w: Value, bias: Value | None) -> Value:
    return windows.conv(n.g, x, w, bias, _window(n, x, kernel_of(n, w)), n.attr("group"))


@operator("Conv")
def conv(n: Node) -> Value:
    return convolve(n, n[0], n[1], n.optional(2))


@operator("ConvTranspose")
def conv_transpose(n: Node) -> Value:
    x, window = n[0], explicit_window(n, kernel_of(n, n[1]))
    shapes.require_rank(x, window.rank + 2, "the input", window.rank + 2)
    axes = range(window.rank)
    extra = n.attr("output_padding") or [0] * window.rank
    wanted = n.attr("output_shape", [])[-window.rank :]
    if len(extra) != window.rank or len(wanted) not in (0, window.rank):
        raise Error(f"output_padding or output_shape does not fit {window.rank} spatial axes")
    full = [(x.shape[a + 2] - 1) * window.strides[a] + window.span(a) + extra[a] for a in axes]
    if not wanted and _auto_pad(n).startswith("SAME"):
        wanted = [x.shape[a + 2] * window.strides[a] for a in axes]
    if wanted:
        excess = [shapes.simplified(n.g, full[a] - wanted[a]) for a in axes]
        window = _with_total_pads(n, window, [shapes.maximum(e, 0) for e in excess])
        # What the full result lacks is added at the end.
        extra = [extra[a] - shapes.minimum(excess[a], 0) for a in axes]
    window = dataclasses.replace(window, after=[window.after[a] - extra[a] for a in axes])
    return windows.conv_transpose(n.g, x, n[1], n.optional(2), window, n.attr("group"))


def _pool_window(n: Node) -> Window:
    return _window(n, n[0], n.attr("kernel_shape"))


@operator("MaxPool")
def max_pool(n: Node) -> list[Value]:
    x, window = n[0], _pool_window(n)
    pooled = windows.max_pool(n.g, x, window)
    if n.output_count == 1:
        return [pooled]
    positions, spatial = windows.max_pool_positions(n.g, x, pooled, window), x.shape[2:]

    def in_tensor(*i: Expr) -> Expr:
        within: Dim = ir.cast("index", positions[i])
        if n.attr("storage_order"):
            within = shapes.ravel(shapes.unravel(within, spatial)[::-1], spatial[::-1])
        return (i[0] * x.shape[1] + i[1]) * shapes.product(spatial) + within

    return [pooled, n.g.map(pooled.shape, in_tensor)]


@operator("AveragePool")
def average_pool(n: Node) -> Value:
    window, count_padding = _pool_window(n), bool(n.attr("count_include_pad"))
    if count_padding and window.ceil_mode and max(window.dilations) > 1:
        # onnx's reference counts the cells that ceil_mode adds, and onnxruntime does not. Without
        # dilations, PyTorch settles it in favor of onnxruntime.
        floored = dataclasses.replace(window, ceil_mode=False)
        extents = (w.output_shape(n.g, n[0].shape[2:]) for w in (window, floored))
        for ceiling, floor in zip(*extents, strict=True):
            message = "runtimes disagree on count_include_pad where ceil_mode adds a dilated window"
            shapes.require(n.g, ceiling <= floor, message)
    return windows.average_pool(n.g, n[0], window, count_padding)


@operator("LpPool")
def lp_pool(n: Node) -> Value:
    return windows.lp_pool(n.g, n[0], _pool_window(n), n.attr("p"))


@operator("GlobalAveragePool")
def global_average_pool(n: Node) -> Value:
    return reductions.mean(n.g, n[0], range(2, n[0].rank))


@operator("GlobalMaxPool")
def global_max_pool(n: Node) -> Value:
    return reductions.reduce(n.g, "max", n[0], range(2, n[0].rank))


@operator("GlobalLpPool")
def global_lp_pool(n: Node) -> Value:
    norms = reductions.norm(n.g, n[0], n.attr("p"), range(2, n[0].rank))
    return elementwise.cast(n.g, norms, n[0].type)


@operator("MaxUnpool")
def max_unpool(n: Node) -> Value:
    g, x, window = n.g, n[0], explicit_window(n, n.attr("kernel_shape"))
    shapes.require_rank(x, window.rank + 2, "the input", window.rank + 2)
    shapes.require_shape(g, n[1], x.shape, "the indices")
    spatial = [
        (x.shape[a + 2] - 1) * window.strides[a]
        + window.span(a)
        - window.before[a]
        - window.after[a]
        for a in range(window.rank)
    ]
    shape = [*x.shape[:2], *spatial]
    if n.optional(2) is not None:
        given = n.extents(2)
        message = "releases of ONNX disagree on the indices where output_shape is not the default"
        shapes.require(g, len(given) == len(shape), "output_shape has the wrong rank")
        for wanted, default in zip(given, shape, strict=True):
            shapes.require(g, wanted == default, message)
    zeros = elementwise.full(g, [shapes.product(shape)], 0, x.type)
    flat = indexing.scatter_elements(g, zeros, views.flatten(g, n[1]), views.flatten(g, x), 0)
    return g.reshape(flat, shape)


@operator("Col2Im")
def col2im(n: Node) -> Value:
    return windows.fold_columns(n.g, n[0], n.extents(1), explicit_window(n, n.numbers(2)))
