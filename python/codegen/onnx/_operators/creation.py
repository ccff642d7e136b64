"""Tensors made from attributes and shapes."""

from __future__ import annotations

import math

import numpy as np

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, shapes
from codegen.graph import Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator


@operator("Constant")
def constant(n: Node) -> Value:
    if len(n.attributes) != 1:
        raise Error("it must have exactly one attribute")
    [name] = n.attributes
    if name in ("value", "sparse_value"):
        return n.g.constant(n.context.tensor(n.attr(name)))
    if name.startswith("value_string"):
        raise Error("the element type string is not supported")
    return n.g.constant(np.array(n.attr(name), np.int64 if "int" in name else np.float32))


@operator("ConstantOfShape")
def constant_of_shape(n: Node) -> Value:
    shape = n.extents(0)
    for extent in shape:
        shapes.require(n.g, extent >= 0, f"the shape {shapes.describe(shape)} is negative")
    array = (
        n.context.tensor(n.attr("value")) if "value" in n.attributes else np.zeros(1, np.float32)
    )
    if array.size != 1:
        raise Error(f"its value has {array.size} elements, not one")
    return elementwise.full(n.g, shape, array.item(), n.g.constant(array).type)


@operator("Shape")
def shape(n: Node) -> Value:
    return elementwise.from_extents(n.g, n[0].shape[n.attr("start") : n.attr("end")])


@operator("Size")
def size(n: Node) -> Value:
    return n.g.map([], lambda: shapes.as_expr(shapes.product(n[0].shape)))


@operator("EyeLike")
def eye_like(n: Node) -> Value:
    shapes.require_rank(n[0], 2, "the input", 2)
    type = n.type_attr("dtype", n[0].type)
    return n.g.map(n[0].shape, lambda i, j: dtypes.convert(type, j - i == n.attr("k")))


@operator("Range")
def arange(n: Node) -> Value:
    type, delta = n[0].type, n.number(2)
    if delta == 0:
        raise Error("its delta is 0")
    if dtypes.is_float(type):
        first = n.number(0)
        length = max(math.ceil((n.number(1) - first) / delta), 0)
        wide = dtypes.wide(type)
        return n.g.map([length], lambda i: dtypes.convert(type, ir.cast(wide, i) * delta + first))
    start, limit = n.extent(0), n.extent(1)
    count = shapes.ceil_div(limit - start if delta > 0 else start - limit, abs(delta))
    if isinstance(count, int):
        count = max(count, 0)
    shapes.require(n.g, count >= 0, "the range ends before it starts")
    return n.g.map([count], lambda i: ir.cast(type, ir.cast("i64", i) * delta + _i64(start)))


def _i64(dim: shapes.Dim) -> Expr:
    return ir.const(dim, "i64") if isinstance(dim, int) else ir.cast("i64", dim)


@operator("OneHot")
def one_hot(n: Node) -> Value:
    indices, depth, values = n[0], n.extent(1), n[2]
    shapes.require_shape(n.g, values, [2], "values")
    shapes.require(n.g, depth >= 0, f"the depth {depth} is negative")
    axis = shapes.normalize_axis(n.attr("axis"), indices.rank + 1)

    def element(*i: Expr) -> Expr:
        hot = dtypes.convert("i64", indices[(*i[:axis], *i[axis + 1 :])])
        if n.version >= 11:
            hot = ir.select(hot < 0, hot + _i64(depth), hot)
        return ir.select(hot == _i64(i[axis]), values[1], values[0])

    return n.g.map([*indices.shape[:axis], depth, *indices.shape[axis:]], element)
