"""Folds, scans, normalizations and matrix products."""

from collections.abc import Sequence
from typing import TypeAlias

from codegen import ir
from codegen._ops import elementwise, linalg, normalization, reductions, shapes, views
from codegen._ops.shapes import Dim, Shape
from codegen.graph import Value
from codegen.torch._rules.call import Call, Scalar, axes_of, plain, rule

Axes: TypeAlias = int | Sequence[int] | None


def _register_fold(names: str, kind: str) -> None:
    def lower(c: Call, x: Value, dims: Axes = None, keep: bool = False, **_: object) -> Value:
        return reductions.reduce(
            c.g, kind, elementwise.cast(c.g, x, c.type), axes_of(x, dims), keep
        )

    rule(names)(lower)


_register_fold("sum sum.dim_IntList prims.sum", "add")
_register_fold("prod prod.dim_int", "mul")
_register_fold("amax max", "max")
_register_fold("amin min", "min")


@rule("any any.dim any.dims")
def _any(c: Call, x: Value, dims: Axes = None, keep: bool = False) -> Value:
    # Here alone, an empty list means no axes.
    axes = [] if dims == [] else axes_of(x, dims)
    return reductions.reduce(c.g, "or", elementwise.cast(c.g, x, "bool"), axes, keep)


@rule("mean mean.dim")
def _mean(c: Call, x: Value, dims: Axes = None, keep: bool = False, **_: object) -> Value:
    return reductions.mean(c.g, elementwise.cast(c.g, x, c.type), axes_of(x, dims), keep)


@rule("var_mean.correction")
def _var_mean(
    c: Call, x: Value, dims: Axes, correction: Scalar | None, keepdim: bool = False
) -> tuple[Value, Value]:
    axes = axes_of(x, dims)
    mean, _, variance = reductions.moments(c.g, x, axes)
    if correction is None or plain(correction) != 0:
        n = ir.cast(variance.type, reductions.count(x, axes))
        factor = n / ir.max(n - (1 if correction is None else plain(correction)), 0)
        variance = elementwise.apply(c.g, lambda v: v * factor, variance)
    return c.g.reshape(variance, c.shape), c.g.reshape(mean, c.shape)


@rule("var.correction prims.var")
def _var(c: Call, x: Value, dims: Axes, correction: Scalar | None, **_: object) -> Value:
    return _var_mean(c, x, dims, correction)[0]


@rule("linalg_vector_norm")
def _norm(c: Call, x: Value, order: Scalar, dims: Axes, keep: bool, **_: object) -> Value:
    p, axes = plain(order), axes_of(x, dims)
    x = elementwise.cast(c.g, x, c.type)
    if p == 0:
        counted = elementwise.apply(c.g, lambda e: ir.cast("i32", e != 0), x)
        return reductions.reduce(c.g, "add", counted, axes, keep)
    if abs(p) == float("inf"):
        sizes = elementwise.apply(c.g, ir.abs, x)
        return reductions.reduce(c.g, "max" if p > 0 else "min", sizes, axes, keep)
    return reductions.norm(c.g, x, p, axes, keep)


def _register_extreme(kind: str) -> None:
    def position(c: Call, x: Value, axis: int | None, _keep: bool) -> Value:
        if x.type == "bool":
            x = elementwise.cast(c.g, x, "i32")
        if axis is None or x.rank == 0:
            x, axis = views.flatten(c.g, x), 0
        return c.g.reshape(reductions.arg_reduce(c.g, f"arg{kind}", x, axis), c.shape)

    def both(c: Call, x: Value, axis: int, keep: bool) -> tuple[Value, Value]:
        return reductions.reduce(c.g, kind, x, axes_of(x, axis), keep), position(c, x, axis, keep)

    rule(f"arg{kind}")(position)
    rule(f"{kind}.dim")(both)


_register_extreme("max")
_register_extreme("min")


def _register_scan(name: str, kind: str) -> None:
    def lower(c: Call, x: Value, axis: int, **_: object) -> Value:
        x = elementwise.cast(c.g, x, c.type)
        return reductions.cumulative(c.g, kind, x, axis) if x.rank else x

    rule(name)(lower)


_register_scan("cumsum", "add")
_register_scan("cumprod", "mul")


@rule("_softmax")
def _softmax(c: Call, x: Value, axis: int, _to_float: bool) -> Value:
    return normalization.softmax(c.g, elementwise.widen(c.g, x), axes_of(x, axis))


@rule("_log_softmax")
def _log_softmax(c: Call, x: Value, axis: int, _to_float: bool) -> Value:
    return normalization.log_softmax(c.g, elementwise.widen(c.g, x), axes_of(x, axis))


@rule("native_layer_norm")
def _layer_norm(
    c: Call, x: Value, shape: Shape, scale: Value | None, shift: Value | None, epsilon: Scalar
) -> tuple[Value, Value, Value]:
    axes = range(x.rank - len(shape), x.rank)
    standard, mean, inverse = normalization.standardize(c.g, x, axes, plain(epsilon))
    return normalization.affine(c.g, standard, scale, shift, c.type), mean, inverse


@rule("native_group_norm")
def _group_norm(
    c: Call,
    x: Value,
    scale: Value | None,
    shift: Value | None,
    batch: Dim,
    _channels: Dim,
    _pixels: Dim,
    groups: int,
    epsilon: Scalar,
) -> tuple[Value, Value, Value]:
    groups = shapes.concrete(groups)
    standard, mean, inverse = normalization.standardize_groups(c.g, x, groups, plain(epsilon))
    scale, shift = (v if v is None else views.along(c.g, v, 1, x.rank) for v in (scale, shift))
    result = normalization.affine(c.g, standard, scale, shift, c.type)
    return result, c.g.reshape(mean, [batch, groups]), c.g.reshape(inverse, [batch, groups])


@rule("mm bmm")
def _matmul(c: Call, a: Value, b: Value) -> Value:
    return linalg.matmul(c.g, a, b)


@rule("addmm")
def _addmm(c: Call, addend: Value, a: Value, b: Value, beta: Scalar, alpha: Scalar) -> Value:
    return linalg.gemm(c.g, a, b, addend, plain(alpha), plain(beta))
