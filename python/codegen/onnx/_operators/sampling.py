"""Resizing and sampling. A resize's geometry is worked out here, and kernels read it as tables."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, sampling, shapes, windows
from codegen._ops.windows import Window
from codegen.graph import Value
from codegen.ir import Expr
from codegen.onnx._arrays import Array
from codegen.onnx._node import Node, operator
from codegen.onnx._operators.windows import explicit_window, kernel_of

_TRANSFORMATIONS = (
    "asymmetric",
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
    "align_corners",
    "tf_crop_and_resize",
)


@dataclasses.dataclass(frozen=True)
class _Stretch:
    axis: int
    old: int
    new: int
    scale: float
    region: tuple[float, float]

    def sources(self, transformation: str) -> Array:
        """The coordinate in the input of each element of the output."""
        i = np.arange(self.new, dtype=np.float64)
        if transformation in ("align_corners", "tf_crop_and_resize"):
            start, end = (bound * (self.old - 1) for bound in self.region)
            if self.new > 1:
                return start + i * (end - start) / (self.new - 1)
            return i if transformation == "align_corners" else i + (start + end) / 2
        if transformation == "asymmetric" or (
            transformation == "pytorch_half_pixel" and self.new == 1
        ):
            return i / self.scale
        if transformation == "tf_half_pixel_for_nn":
            return (i + 0.5) / self.scale
        offset = (self.old - self.new / self.scale) / 2 if "symmetric" in transformation else 0
        return offset + (i + 0.5) / self.scale - 0.5


def _is_given(n: Node, position: int) -> bool:
    value = n.optional(position)
    return value is not None and not any(shapes.equals(dim, 0) for dim in value.shape)


def _from_sizes(n: Node, axes: list[int]) -> dict[int, tuple[int, float]]:
    x, sizes = n[0], n.extents(3)
    shapes.require(n.g, len(sizes) == len(axes), f"it has {len(sizes)} sizes for {len(axes)} axes")
    policy = n.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    pairs = {
        axis: (shapes.concrete(x.shape[axis]), shapes.concrete(size))
        for axis, size in zip(axes, sizes, strict=True)
        if policy != "stretch" or not shapes.proves(n.g, size == x.shape[axis])
    }
    if any(old == 0 or new < 0 for old, new in pairs.values()):
        raise Error(f"cannot resize {shapes.describe(x.shape)} to {shapes.describe(sizes)}")
    if policy == "stretch":
        return {axis: (new, new / old) for axis, (old, new) in pairs.items()}
    scale = (min if policy == "not_larger" else max)(new / old for old, new in pairs.values())
    return {axis: (int(scale * old + 0.5), scale) for axis, (old, _) in pairs.items()}


def _from_scales(n: Node, axes: list[int], scales: list[float]) -> dict[int, tuple[int, float]]:
    if len(scales) != len(axes) or not all(0 < scale < math.inf for scale in scales):
        raise Error(f"the scales {scales} are not {len(axes)} positive numbers")
    # The product is rounded to f32, so that 0.7 of 10 is 7.
    return {
        axis: (int(np.float32(scale * shapes.concrete(n[0].shape[axis]))), scale)
        for axis, scale in zip(axes, scales, strict=True)
        if scale != 1
    }


def _stretches(n: Node, crops: bool) -> list[_Stretch]:
    x = n[0]
    axes = shapes.normalize_axes(n.attr("axes", range(x.rank)), x.rank)
    if n.version < 11:
        changes = _from_scales(n, axes, n.attr("scales") or n.numbers(1))
    elif _is_given(n, 2) == _is_given(n, 3):
        raise Error("it must have either scales or sizes")
    else:
        changes = _from_scales(n, axes, n.numbers(2)) if _is_given(n, 2) else _from_sizes(n, axes)
    roi = n.numbers(1) if crops and _is_given(n, 1) else [0] * len(axes) + [1] * len(axes)
    shapes.require(n.g, len(roi) == 2 * len(axes), f"its roi does not fit {len(axes)} axes")
    result = []
    for k, axis in enumerate(axes):
        region = (roi[k], roi[k + len(axes)])
        if axis in changes or region != (0, 1):
            old = shapes.concrete(x.shape[axis])
            new, scale = changes.get(axis, (old, 1.0))
            result.append(_Stretch(axis, old, new, scale, region))
    return result


def _nearest(n: Node, stretch: _Stretch, sources: Array) -> Array:
    if n.version < 11:
        mode = "ceil" if stretch.scale < 1 else "floor"
    else:
        mode = n.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    # Undoes the error of the division, which would break ties at random.
    sources = np.round(sources, 9)
    shift = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(mode, 0)
    rounding = np.ceil if mode in ("ceil", "round_prefer_floor") else np.floor
    positions: Array = rounding(sources + shift).astype(np.int64)
    return positions


def _filter(n: Node, stretch: _Stretch, sources: Array, cubic: bool) -> tuple[Array, Array]:
    squeeze = min(stretch.scale, 1) if n.attr("antialias") and stretch.new else 1
    radius = math.ceil((2 if cubic else 1) / squeeze)
    starts = np.floor(sources).astype(np.int64) - (radius - 1)
    positions = starts[:, None] + np.arange(2 * radius)
    distance = np.abs(positions - sources[:, None]) * squeeze
    if cubic:
        a = n.attr("cubic_coeff_a")
        far = np.where(distance < 2, sampling.cubic_far(distance, a), 0)
        weights = np.where(distance <= 1, sampling.cubic_near(distance, a), far)
    else:
        weights = np.maximum(1 - distance, 0)
    if n.attr("exclude_outside"):
        weights *= (positions >= 0) & (positions < stretch.old)
    totals = weights.sum(axis=1, keepdims=True)
    return starts, weights / np.where(totals == 0, 1, totals)


@operator("Resize", "Upsample")
def resize(n: Node) -> Value:
    g, x = n.g, n[0]
    mode = n.choice("mode", "nearest", "linear", "bilinear", "cubic")
    transformation = n.choice("coordinate_transformation_mode", *_TRANSFORMATIONS)
    crops = transformation == "tf_crop_and_resize"
    stretches = _stretches(n, crops)
    if transformation == "align_corners" and _is_given(n, 2):
        for stretch in stretches:
            if stretch.new > 1 and not math.isclose(
                stretch.scale * stretch.old, stretch.new, rel_tol=1e-6
            ):
                raise Error(
                    f"releases of ONNX disagree on align_corners where a scale ({stretch.scale:g} "
                    f"of {stretch.old}) gives a fractional length; give sizes instead of scales"
                )
    if mode != "nearest":
        x = elementwise.cast(
            g, x, "f64" if x.type in ("f64", "i32", "u32", "i64", "u64") else "f32"
        )
    for stretch in stretches:
        sources = stretch.sources(transformation)
        if mode == "nearest":
            x = sampling.take(g, x, stretch.axis, _nearest(n, stretch, sources))
        else:
            x = sampling.filter_axis(
                g, x, stretch.axis, *_filter(n, stretch, sources, mode == "cubic")
            )
    for stretch in stretches if crops else ():
        sources = stretch.sources(transformation)
        inside = ((sources >= 0) & (sources <= stretch.old - 1)).reshape(
            -1, *[1] * (x.rank - 1 - stretch.axis)
        )
        fill = elementwise.full(g, [], n.attr("extrapolation_value"), x.type)
        x = elementwise.apply(g, ir.select, g.constant(inside), x, fill)
    if mode != "nearest" and not dtypes.is_float(n[0].type):
        x = elementwise.apply(g, ir.round, x)
    return elementwise.cast(g, x, n[0].type)


@operator("GridSample")
def grid_sample(n: Node) -> Value:
    mode = n.choice("mode", "linear", "nearest", "cubic", "bilinear", "bicubic").removeprefix("bi")
    padding = n.choice("padding_mode", "zeros", "border", "reflection")
    return sampling.grid_sample(n.g, n[0], n[1], mode, padding, bool(n.attr("align_corners")))


@operator("DeformConv")
def deform_conv(n: Node) -> Value:
    g, w = n.g, n[1]
    x, offsets = elementwise.widen(g, n[0]), elementwise.widen(g, n[2])
    window, groups = explicit_window(n, kernel_of(n, w)), n.attr("offset_group")
    batch, channels, *spatial = x.shape
    output, taps = window.output_shape(g, spatial), shapes.product(window.kernel)
    shapes.require(
        g, groups > 0 and channels % groups == 0, "offset_group does not divide the channels"
    )
    mask = n.optional(4) or elementwise.full(g, [batch, groups * taps, *output], 1, x.type)
    shapes.require_shape(g, offsets, [batch, groups * taps * window.rank, *output], "offset")
    shapes.require_shape(g, mask, [batch, groups * taps, *output], "mask")

    def column(b: Expr, group: Expr, c: Expr, *rest: Expr) -> Expr:
        k, o = rest[: window.rank], rest[window.rank :]
        tap = group * taps + shapes.ravel(k, window.kernel)
        places = [
            ir.cast(x.type, shapes.as_expr(i)) + offsets[(b, tap * window.rank + axis, *o)]
            for axis, i in enumerate(window.input_index(o, k))
        ]
        plane = (b, group * (channels // groups) + c)
        sample = sampling.interpolate(
            list(map(sampling.linear_taps, places)), lambda at: sampling.read_or_zero(x, plane, at)
        )
        return sample * dtypes.widen(mask[(b, tap, *o)])

    # With the samples laid out as channels, what remains is a convolution of size 1.
    columns = g.map([batch, groups, channels // groups, *window.kernel, *output], column)
    columns = g.reshape(columns, [batch, channels * taps, *output])
    ones, zeros = [1] * window.rank, [0] * window.rank
    flat = g.reshape(w, [w.shape[0], w.shape[1] * taps, *ones])
    point = Window(ones, ones, ones, zeros, zeros)
    return elementwise.cast(
        g, windows.conv(g, columns, flat, n.optional(3), point, n.attr("group")), w.type
    )
