"""Operators that only move elements."""

from __future__ import annotations

from codegen import Error, ir
from codegen._ops import shapes, views
from codegen._ops.shapes import Dim, describe, equals
from codegen.graph import Value
from codegen.onnx._node import Node, operator


@operator("Reshape")
def reshape(n: Node) -> Value:
    x, asked = n[0], n.extents(1)
    message = f"cannot reshape {describe(x.shape)} to {describe(asked)}"
    zero_copies = not n.attr("allowzero")
    shape: list[Dim] = []
    for axis, dim in enumerate(asked):
        if zero_copies and equals(dim, 0):
            shapes.require(n.g, axis < x.rank, message)
            dim = x.shape[axis]
        elif isinstance(dim, int):
            shapes.require(n.g, dim >= -1, message)
        elif not (axis < x.rank and n.g.can_prove(dim == x.shape[axis])):
            # A symbolic extent must not turn out to be one of the special numbers.
            shapes.require(n.g, dim >= int(zero_copies), message)
        shape.append(dim)
    return n.g.reshape(x, shape)


@operator("Flatten")
def flatten(n: Node) -> Value:
    x, axis = n[0], n.attr("axis")
    axis = axis if axis == x.rank else shapes.normalize_axis(axis, x.rank)
    return n.g.reshape(x, [shapes.product(x.shape[:axis]), shapes.product(x.shape[axis:])])


@operator("Squeeze")
def squeeze(n: Node) -> Value:
    axes = n.ints("axes", 1)
    if axes is None:
        axes = [axis for axis, dim in enumerate(n[0].shape) if shapes.concrete(dim) == 1]
    return views.squeeze(n.g, n[0], axes)


@operator("Unsqueeze")
def unsqueeze(n: Node) -> Value:
    return views.unsqueeze(n.g, n[0], n.ints("axes", 1) or [])


@operator("Transpose")
def transpose(n: Node) -> Value:
    return views.transpose(n.g, n[0], n.attr("perm", range(n[0].rank)[::-1]))


@operator("Expand")
def expand(n: Node) -> Value:
    shape = n.extents(1)
    for dim in shape:
        shapes.require(n.g, dim >= 0, f"the shape {describe(shape)} is negative")
    return views.expand(n.g, n[0], shape)


@operator("Tile")
def tile(n: Node) -> Value:
    return views.tile(n.g, n[0], n.extents(1))


@operator("Concat")
def concat(n: Node) -> Value:
    return views.concat(n.g, n.operands, n.attr("axis"))


@operator("Split")
def split(n: Node) -> list[Value]:
    x, axis, count = n[0], n.attr("axis"), n.output_count
    lengths: list[Dim] = n.attr("split") if n.optional(1) is None else n.extents(1)
    if not lengths:
        shapes.require(n.g, n.attr("num_outputs", count) == count, f"num_outputs is not {count}")
        extent = x.shape[shapes.normalize_axis(axis, x.rank)]
        lengths = [shapes.ceil_div(extent, count)] * count
        if n.version >= 18:
            lengths[-1] = extent - lengths[0] * (count - 1)
    if len(lengths) != count:
        raise Error(f"it has {count} outputs for the parts {describe(lengths)}")
    return views.split(n.g, x, axis, lengths)


@operator("Slice")
def slice_(n: Node) -> Value:
    x = n[0]
    starts, ends = (n.attr("starts"), n.attr("ends")) if n.version < 10 else map(n.extents, (1, 2))
    axes = n.ints("axes", 3)
    axes = shapes.normalize_axes(range(len(starts)) if axes is None else axes, x.rank)
    steps = n.ints("steps", 4) or [1] * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps):
        raise Error("its starts, ends, axes and steps differ in length")
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        x = views.slice_axis(n.g, x, axis, start, end, step)
    return x


@operator("Pad")
def pad(n: Node) -> Value:
    x = n[0]
    amounts = n.attr("pads") if n.version < 11 else n.extents(1)
    axes = shapes.normalize_axes(range(x.rank) if n.optional(3) is None else n.numbers(3), x.rank)
    if len(amounts) != 2 * len(axes):
        raise Error(f"it has {len(amounts)} pads for {len(axes)} axes")
    pads = {axis: (amounts[k], amounts[k + len(axes)]) for k, axis in enumerate(axes)}
    mode = n.choice("mode", "constant", "edge", "reflect", "wrap")
    if mode != "constant":
        return views.pad_from_edges(n.g, x, pads, mode)
    fill = n.scalar(2)
    return views.pad(n.g, x, pads, n.attr("value", 0) if fill is None else fill)


@operator("Trilu")
def trilu(n: Node) -> Value:
    k = n.scalar(1)
    diagonal = 0 if k is None else ir.cast("index", ir.max(ir.min(k[()], 2**30), -(2**30)))
    return views.triangle(n.g, n[0], diagonal, bool(n.attr("upper")))


def _blocks(n: Node) -> tuple[int, bool]:
    shapes.require_rank(n[0], 4, "the input", 4)
    shapes.require(n.g, n.attr("blocksize") > 0, "the blocksize is not positive")
    return n.attr("blocksize"), n.choice("mode", "DCR", "CRD") == "DCR"


@operator("DepthToSpace")
def depth_to_space(n: Node) -> Value:
    b, depth_last = _blocks(n)
    batch, channels, height, width = n[0].shape
    shapes.require(n.g, channels % (b * b) == 0, f"{b * b} does not divide {channels} channels")
    depth = channels // (b * b)
    x = n.g.reshape(n[0], [batch, *((b, b, depth) if depth_last else (depth, b, b)), height, width])
    x = views.transpose(n.g, x, [0, 3, 4, 1, 5, 2] if depth_last else [0, 1, 4, 2, 5, 3])
    return n.g.reshape(x, [batch, depth, height * b, width * b])


@operator("SpaceToDepth")
def space_to_depth(n: Node) -> Value:
    b, depth_last = _blocks(n)
    batch, depth, height, width = n[0].shape
    for extent in (height, width):
        shapes.require(n.g, extent % b == 0, f"{b} does not divide the extent {extent}")
    x = n.g.reshape(n[0], [batch, depth, height // b, b, width // b, b])
    x = views.transpose(n.g, x, [0, 3, 5, 1, 2, 4] if depth_last else [0, 1, 3, 5, 2, 4])
    return n.g.reshape(x, [batch, depth * b * b, height // b, width // b])
