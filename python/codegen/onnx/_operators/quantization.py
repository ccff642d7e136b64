"""Linear quantization to 8, 16 and 32 bits."""

from __future__ import annotations

from codegen import ir
from codegen._ops import dtypes, elementwise, formulas, linalg, shapes, views
from codegen._ops.shapes import replaced
from codegen.graph import Graph, Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator
from codegen.onnx._operators.windows import convolve


def _is_single(parameter: Value) -> bool:
    return all(shapes.equals(dim, 1) for dim in parameter.shape)


def _per_axis(g: Graph, parameter: Value, axis: int, x: Value) -> Value:
    """A scale or zero point of one element, or of one per position on an axis of `x`."""
    if _is_single(parameter):
        return g.reshape(parameter, [])
    extent = x.shape[shapes.normalize_axis(axis, x.rank)]
    shapes.require_shape(g, parameter, [extent], "a scale or zero point")
    return views.along(g, parameter, axis, x.rank)


def _parameter(n: Node, position: int) -> Value:
    x, parameter, block = n[0], n[position], n.attr("block_size")
    if not block:
        return _per_axis(n.g, parameter, n.attr("axis", 1), x)
    axis = shapes.normalize_axis(n.attr("axis"), x.rank)
    blocks = replaced(x.shape, axis, shapes.ceil_div(x.shape[axis], block))
    shapes.require_shape(n.g, parameter, blocks, "a scale or zero point")
    return n.g.map(x.shape, lambda *i: parameter[replaced(i, axis, i[axis] // block)])


def _quantize(g: Graph, real: Value, zero: Value) -> Value:
    def formula(x: Expr, z: Expr) -> Expr:
        # The cast saturates.
        return ir.cast(zero.type, ir.round(dtypes.widen(x)) + ir.cast("f32", z))

    return elementwise.apply(g, formula, real, zero)


@operator("QuantizeLinear")
def quantize_linear(n: Node) -> Value:
    g, scale = n.g, _parameter(n, 1)
    precision = n.type_attr("precision", scale.type if dtypes.is_float(scale.type) else "f32")
    x, scale = (elementwise.cast(g, value, precision) for value in (n[0], scale))
    ratio = elementwise.compute(g, formulas.divide, x, scale)
    if precision == "f64":
        ratio = elementwise.compute(g, ir.round, ratio, type="f32")
    if n.optional(2) is not None:
        return _quantize(g, ratio, _parameter(n, 2))
    return _quantize(g, ratio, elementwise.full(g, [], 0, n.type_attr("output_dtype", "u8")))


def _centered(g: Graph, x: Value, zero: Value | None) -> Value:
    if zero is None:
        return elementwise.cast(g, x, "i32")
    views.require_broadcasts_to(g, zero, x.shape, "a zero point")
    return elementwise.apply(
        g, lambda e, z: dtypes.convert("i32", e) - dtypes.convert("i32", z), x, zero
    )


@operator("DequantizeLinear")
def dequantize_linear(n: Node) -> Value:
    x = _centered(n.g, n[0], None if n.optional(2) is None else _parameter(n, 2))
    type = n.type_attr("output_dtype", n[1].type)
    return elementwise.compute(
        n.g, lambda e, s: ir.cast("f32", e) * s, x, _parameter(n, 1), type=type
    )


def _per_row(n: Node, position: int) -> Value | None:
    parameter = n.optional(position)
    if parameter is None or parameter.rank > 1:
        return parameter
    return _per_axis(n.g, parameter, -2, n[0])


@operator("MatMulInteger")
def matmul_integer(n: Node) -> Value:
    a, b = _centered(n.g, n[0], _per_row(n, 2)), _centered(n.g, n[1], n.optional(3))
    return linalg.matmul(n.g, a, b)


def _requantize(n: Node, totals: Value, first_scale: Value | None, second_scale: Value) -> Value:
    g = n.g
    scales = [
        elementwise.widen(g, s) for s in (first_scale or n[1], second_scale, n.scalar(6) or n[6])
    ]
    factor = elementwise.apply(g, lambda a, b, y: formulas.divide(a * b, y), *scales)
    real = elementwise.apply(g, lambda total, f: ir.cast("f32", total) * f, totals, factor)
    return _quantize(g, real, n.scalar(7) or n[7])


@operator("QLinearMatMul")
def qlinear_matmul(n: Node) -> Value:
    a, b = _centered(n.g, n[0], _per_row(n, 2)), _centered(n.g, n[3], n[5])
    b_scale = n.g.reshape(n[4], []) if _is_single(n[4]) else n[4]
    return _requantize(n, linalg.matmul(n.g, a, b), _per_row(n, 1), b_scale)


def _centered_weights(n: Node, w: Value, zero: Value | None) -> Value:
    return _centered(n.g, w, None if zero is None else _per_axis(n.g, zero, 0, w))


@operator("ConvInteger")
def conv_integer(n: Node) -> Value:
    x, w = _centered(n.g, n[0], n.scalar(2)), _centered_weights(n, n[1], n.optional(3))
    return convolve(n, x, w, None)


@operator("QLinearConv")
def qlinear_conv(n: Node) -> Value:
    x, w = _centered(n.g, n[0], n.scalar(2)), _centered_weights(n, n[3], n[5])
    totals = convolve(n, x, w, n.optional(8))
    return _requantize(n, totals, n.scalar(1), _per_axis(n.g, n[4], 1, totals))
