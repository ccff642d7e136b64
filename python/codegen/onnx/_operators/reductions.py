"""Folds, scans and the softmax family."""

from __future__ import annotations

import functools
from collections.abc import Callable

from codegen import ir
from codegen._ops import dtypes, elementwise, normalization, reductions, shapes
from codegen.graph import Graph, Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator


def _axes(n: Node) -> list[int]:
    return n.ints("axes", 1) or ([] if n.attr("noop_with_empty_axes") else list(range(n[0].rank)))


def _real(x: Expr) -> Expr:
    return dtypes.widen(x) if dtypes.is_float(x.type) else ir.cast("f64", x)


def _reduce(
    n: Node,
    kind: str,
    term: Callable[[Expr], Expr] | None = None,
    finish: Callable[[Expr], Expr] | None = None,
) -> Value:
    x = n[0] if term is None else elementwise.apply(n.g, term, elementwise.widen(n.g, n[0]))
    result = reductions.reduce_wide(n.g, kind, x, _axes(n), bool(n.attr("keepdims")))
    if finish is not None:
        result = elementwise.apply(n.g, lambda s: finish(_real(s)), result)
    return elementwise.cast(n.g, result, n[0].type)


operator("ReduceSum")(lambda n: _reduce(n, "add"))
operator("ReduceProd")(lambda n: _reduce(n, "mul"))
operator("ReduceMax")(lambda n: _reduce(n, "max"))
operator("ReduceMin")(lambda n: _reduce(n, "min"))
operator("ReduceL1")(lambda n: _reduce(n, "add", ir.abs))
operator("ReduceSumSquare")(lambda n: _reduce(n, "add", lambda x: x * x))
operator("ReduceLogSum")(lambda n: _reduce(n, "add", finish=ir.log))


@operator("ReduceL2")
def reduce_l2(n: Node) -> Value:
    # An integer result truncates, so its root must be exact.
    root = functools.partial(ir.op, "sqrt", exact=not dtypes.is_float(n[0].type))
    return _reduce(n, "add", lambda x: _real(x) * _real(x), root)


@operator("ReduceMean")
def reduce_mean(n: Node) -> Value:
    return reductions.mean(n.g, n[0], _axes(n), bool(n.attr("keepdims")))


@operator("ReduceLogSumExp")
def reduce_log_sum_exp(n: Node) -> Value:
    x = elementwise.apply(n.g, _real, n[0])
    result = reductions.log_sum_exp(n.g, x, _axes(n), bool(n.attr("keepdims")))
    return elementwise.cast(n.g, result, n[0].type)


def _arg_reduce(n: Node, kind: str) -> Value:
    keepdims, last = bool(n.attr("keepdims")), bool(n.attr("select_last_index"))
    return reductions.arg_reduce(n.g, kind, n[0], n.attr("axis"), keepdims, last)


operator("ArgMax")(lambda n: _arg_reduce(n, "argmax"))
operator("ArgMin")(lambda n: _arg_reduce(n, "argmin"))


def _cumulative(n: Node, kind: str) -> Value:
    exclusive, reverse = bool(n.attr("exclusive")), bool(n.attr("reverse"))
    return reductions.cumulative(n.g, kind, n[0], n.number(1), exclusive, reverse)


operator("CumSum")(lambda n: _cumulative(n, "add"))
operator("CumProd")(lambda n: _cumulative(n, "mul"))


def _over_rows(n: Node, function: Callable[[Graph, Value, list[int]], Value]) -> Value:
    """Before opset 13, a row is everything from the axis on."""
    x = n[0]
    axis = shapes.normalize_axis(n.attr("axis"), x.rank)
    if n.version >= 13 or axis == x.rank - 1:
        return function(n.g, x, [axis])
    rows = n.g.reshape(x, [*x.shape[:axis], shapes.product(x.shape[axis:])])
    return n.g.reshape(function(n.g, rows, [axis]), x.shape)


def _hardmax(g: Graph, x: Value, axes: list[int]) -> Value:
    [axis] = axes
    if shapes.equals(x.shape[axis], 0):
        return x
    first = reductions.arg_reduce(g, "argmax", x, axis)
    return g.map(
        x.shape,
        lambda *i: ir.cast(x.type, first[shapes.replaced(i, axis, 0)] == ir.cast("i64", i[axis])),
    )


operator("Softmax")(lambda n: _over_rows(n, normalization.softmax))
operator("LogSoftmax")(lambda n: _over_rows(n, normalization.log_softmax))
operator("Hardmax")(lambda n: _over_rows(n, _hardmax))
