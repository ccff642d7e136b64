"""Convolutions and pools over the spatial axes of [batch, channel, ...]."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, formulas, shapes, views
from codegen._ops.shapes import Dim, Shape, as_expr, describe
from codegen.graph import Graph, Value
from codegen.ir import Expr


@dataclasses.dataclass(frozen=True)
class Window:
    """How a kernel slides. Each sequence has one entry per spatial axis."""

    kernel: Shape
    strides: Sequence[int]
    dilations: Sequence[int]
    before: Shape
    after: Shape
    # Adds a last window that hangs over the padding, unless it would start there.
    ceil_mode: bool = False

    def __post_init__(self) -> None:
        for name in ("strides", "dilations", "before", "after"):
            if len(getattr(self, name)) != self.rank:
                what = "pads" if name in ("before", "after") else name
                raise Error(f"the {what} do not fit a kernel of {self.rank} axes")
        for name in ("kernel", "strides", "dilations"):
            if any(isinstance(n, int) and n < 1 for n in getattr(self, name)):
                raise Error(f"{name} {describe(getattr(self, name))} must be positive")

    @property
    def rank(self) -> int:
        return len(self.kernel)

    def span(self, axis: int) -> Dim:
        return (self.kernel[axis] - 1) * self.dilations[axis] + 1

    def output_shape(self, g: Graph, spatial: Shape) -> list[Dim]:
        if len(spatial) != self.rank:
            raise Error(f"a kernel of {self.rank} axes does not fit {len(spatial)} spatial axes")
        result = []
        for axis, (extent, stride) in enumerate(zip(spatial, self.strides, strict=True)):
            room = extent + self.before[axis] + self.after[axis] - self.span(axis)
            count = room // stride + 1
            if self.ceil_mode:
                starts = shapes.ceil_div(extent + self.before[axis], stride)
                count = shapes.minimum(shapes.ceil_div(room, stride) + 1, starts)
            message = f"the kernel {describe(self.kernel)} is larger than the padded input"
            shapes.require(g, count >= 0, f"{message} {describe(spatial)}")
            result.append(shapes.simplified(g, count))
        return result

    def padded_index(self, output: Shape, tap: Shape) -> list[Dim]:
        steps = zip(output, self.strides, tap, self.dilations, strict=True)
        return [o * stride + k * dilation for o, stride, k, dilation in steps]

    def input_index(self, output: Shape, tap: Shape) -> list[Dim]:
        return [i - b for i, b in zip(self.padded_index(output, tap), self.before, strict=True)]


def _pad(g: Graph, x: Value, window: Window, fill: float) -> tuple[Value, list[Dim]]:
    """`x`, padded as far as the windows reach, and the output's spatial extents."""
    shapes.require_rank(x, 3, "the input")
    output = window.output_shape(g, x.shape[2:])
    pads = {}
    for axis, (before, after) in enumerate(zip(window.before, window.after, strict=True)):
        if window.ceil_mode:
            reach = (output[axis] - 1) * window.strides[axis] + window.span(axis)
            after = shapes.simplified(g, shapes.maximum(reach - before - x.shape[axis + 2], 0))
        pads[axis + 2] = (before, after)
    return views.pad(g, x, pads, fill), output


def add_bias(g: Graph, x: Value, bias: Value | None, type: str) -> Value:
    if bias is None:
        return elementwise.cast(g, x, type)
    shapes.require_shape(g, bias, [x.shape[1]], "the bias")
    return elementwise.compute(g, lambda e, b: e + b, x, views.along(g, bias, 1, x.rank), type=type)


def require_groups(g: Graph, x: Value, w: Value, groups: int) -> None:
    message = f"weights {describe(w.shape)} in {groups} groups do not fit input {describe(x.shape)}"
    shapes.require(g, w.rank == x.rank and x.rank >= 3 and groups > 0, message)
    shapes.require(g, w.shape[1] * groups == x.shape[1], message)
    shapes.require(g, w.shape[0] % groups == 0, message)


def conv(
    g: Graph, x: Value, w: Value, bias: Value | None, window: Window, groups: int = 1
) -> Value:
    """`w` is [output channel, input channel of the group, ...]."""
    require_groups(g, x, w, groups)
    padded, output = _pad(g, x, window, 0)
    batch, (filters, depth) = x.shape[0], w.shape[:2]
    per_group = filters // groups

    def total(n: Expr, first_channel: Dim, m: Expr, o: Shape) -> Expr:
        def term(c: Expr, *k: Expr) -> Expr:
            pixel = padded[(n, first_channel + c, *window.padded_index(o, k))]
            return dtypes.widen(pixel) * dtypes.widen(w[(m, c, *k)])

        return ir.reduce("add", [depth, *window.kernel], term)

    shape = [batch, filters, *output]
    if groups == 1:
        result = g.map(shape, lambda n, m, *o: total(n, 0, m, o))
    elif shapes.equals(per_group, 1):
        result = g.map(shape, lambda n, m, *o: total(n, m * depth, m, o))
    else:
        grouped = g.map(
            [batch, groups, per_group, *output],
            lambda n, group, m, *o: total(n, group * depth, group * per_group + m, o),
        )
        result = g.reshape(grouped, shape)
    return add_bias(g, result, bias, x.type)


def conv_transpose(
    g: Graph, x: Value, w: Value, bias: Value | None, window: Window, groups: int = 1
) -> Value:
    """`w` is [input channel, output channel of the group, ...].

    The window's pads crop the full result, and a negative one extends it.
    """
    message = f"weights {describe(w.shape)} in {groups} groups do not fit input {describe(x.shape)}"
    shapes.require(g, w.rank == x.rank == window.rank + 2 and groups > 0, message)
    shapes.require(g, w.shape[0] == x.shape[1], message)
    shapes.require(g, w.shape[0] % groups == 0, message)
    depth, per_group = w.shape[0] // groups, w.shape[1]
    axes = range(window.rank)

    # It is a convolution with the mirrored kernel, over the input with zeros between its elements.
    def spread_element(n: Expr, c: Expr, *i: Expr) -> Expr:
        steps = list(zip(i, window.strides, strict=True))
        hit = shapes.all_of(p % stride == 0 for p, stride in steps if stride > 1)
        return ir.if_(
            hit, x[(n, c, *(p // stride for p, stride in steps))], dtypes.literal(0, x.type)
        )

    def mirrored_element(group: Expr, m: Expr, c: Expr, *k: Expr) -> Expr:
        return w[(group * depth + c, m, *(window.kernel[a] - 1 - k[a] for a in axes))]

    spatial = [(x.shape[a + 2] - 1) * window.strides[a] + 1 for a in axes]
    spread = g.map([*x.shape[:2], *spatial], spread_element)
    mirrored = g.map([groups, per_group, depth, *window.kernel], mirrored_element)
    mirrored = g.reshape(mirrored, [groups * per_group, depth, *window.kernel])
    before = [window.span(a) - 1 - window.before[a] for a in axes]
    after = [window.span(a) - 1 - window.after[a] for a in axes]
    dense = Window(window.kernel, [1] * window.rank, window.dilations, before, after)
    return conv(g, spread, mirrored, bias, dense, groups)


def _pool(g: Graph, kind: str, x: Value, window: Window, fill: float) -> Value:
    padded, output = _pad(g, x, window, fill)

    def element(n: Expr, c: Expr, *o: Expr) -> Expr:
        return ir.reduce(
            kind, window.kernel, lambda *k: dtypes.widen(padded[(n, c, *window.padded_index(o, k))])
        )

    return g.map([*x.shape[:2], *output], element)


def max_pool(g: Graph, x: Value, window: Window) -> Value:
    return elementwise.cast(g, _pool(g, "max", x, window, dtypes.lowest(x.type)), x.type)


def max_pool_positions(g: Graph, x: Value, pooled: Value, window: Window) -> Value:
    """The row-major position, within its channel, of the first element that gave each maximum."""
    spatial = x.shape[2:]
    nowhere = as_expr(shapes.product(spatial))

    def element(n: Expr, c: Expr, *o: Expr) -> Expr:
        def term(*k: Expr) -> Expr:
            i = window.input_index(o, k)
            value = x[(n, c, *i)]
            found = value == pooled[(n, c, *o)]
            if dtypes.is_float(x.type):
                found = found | ir.isnan(value)
            hit = ir.and_(shapes.inside(i, spatial), found)
            return ir.cast("i64", ir.select(hit, as_expr(shapes.ravel(i, spatial)), nowhere))

        return ir.reduce("min", window.kernel, term)

    return g.map(pooled.shape, element)


def _taps_in_range(window: Window, axis: int, o: Expr, low: Dim, high: Dim) -> Dim:
    """How many taps of window `o` lie in `low..high` along one axis."""
    start, dilation = o * window.strides[axis] - window.before[axis], window.dilations[axis]
    first = shapes.maximum(shapes.ceil_div(low - start, dilation), 0)
    end = shapes.minimum(shapes.ceil_div(high - start, dilation), window.kernel[axis])
    return shapes.maximum(end - first, 0)


def average_pool(g: Graph, x: Value, window: Window, count_padding: bool) -> Value:
    totals = _pool(g, "add", x, window, 0)

    def count(*o: Expr) -> Expr:
        taps = []
        for axis, extent in enumerate(x.shape[2:]):
            before, after = window.before[axis], window.after[axis]
            low, high = (-before, extent + after) if count_padding else (0, extent)
            taps.append(_taps_in_range(window, axis, o[axis], low, high))
        return ir.cast(totals.type, as_expr(shapes.product(taps)))

    counts = g.map(totals.shape[2:], count)
    return elementwise.compute(g, lambda s, n: s / n, totals, counts, type=x.type)


def lp_pool(g: Graph, x: Value, window: Window, p: float) -> Value:
    terms = elementwise.apply(g, lambda e: formulas.norm_term(dtypes.widen(e), p), x)
    totals = _pool(g, "add", terms, window, 0)
    return elementwise.compute(g, lambda s: formulas.norm_root(s, p), totals, type=x.type)


def fold_columns(g: Graph, columns: Value, image: Shape, window: Window) -> Value:
    """Sums [batch, channel * taps, windows] back into the images that the windows were cut from."""
    shapes.require_rank(columns, 3, "the input", 3)
    blocks = window.output_shape(g, image)
    batch, rows, count = columns.shape
    taps = shapes.product(window.kernel)
    message = f"{describe(columns.shape)} is not {describe(blocks)} windows of {taps} elements"
    shapes.require(g, count == shapes.product(blocks), message)
    shapes.require(g, rows % taps == 0, message)
    cut = g.reshape(columns, [batch, rows // taps, *window.kernel, *blocks])

    def element(n: Expr, c: Expr, *i: Expr) -> Expr:
        def term(*k: Expr) -> Expr:
            axes = range(window.rank)
            starts = [i[a] + window.before[a] - k[a] * window.dilations[a] for a in axes]
            o = [starts[a] // window.strides[a] for a in axes]
            aligned = shapes.all_of(starts[a] % window.strides[a] == 0 for a in axes)
            value = dtypes.widen(cut[(n, c, *k, *o)])
            return ir.if_(aligned & shapes.inside(o, blocks), value, dtypes.literal(0, value.type))

        return ir.reduce("add", window.kernel, term)

    return elementwise.cast(g, g.map([batch, rows // taps, *image], element), columns.type)
