"""Matrix products and normalizations."""

from __future__ import annotations

from codegen import Error, ir
from codegen._ops import elementwise, linalg, normalization, reductions, shapes, views
from codegen.graph import Value
from codegen.onnx._node import Node, operator


@operator("MatMul")
def matmul(n: Node) -> Value:
    return linalg.matmul(n.g, n[0], n[1])


@operator("Gemm")
def gemm(n: Node) -> Value:
    a, b = n[0], n[1]
    shapes.require_rank(a, *((1, "A") if n.version >= 29 else (2, "A", 2)))
    shapes.require_rank(b, 2, "B", 2)
    if n.attr("transA") and a.rank > 1:
        a = views.move_axis(n.g, a, -1, -2)
    if n.attr("transB"):
        b = views.transpose(n.g, b, [1, 0])
    return linalg.gemm(n.g, a, b, n.optional(2), n.attr("alpha"), n.attr("beta"))


@operator("Einsum")
def einsum(n: Node) -> Value:
    return linalg.einsum(n.g, n.attr("equation"), n.operands)


@operator("Det")
def det(n: Node) -> Value:
    return linalg.determinant(n.g, n[0])


def _per_channel(n: Node, position: int) -> Value:
    x = n[0]
    shapes.require_shape(n.g, n[position], x.shape[1:2] or [1], f"input {position}")
    return views.along(n.g, n[position], min(1, x.rank - 1), x.rank)


@operator("BatchNormalization")
def batch_normalization(n: Node) -> list[Value]:
    g, x, epsilon = n.g, n[0], n.attr("epsilon")
    spatial = n.attr("spatial", 1)
    scale, shift, mean, variance = (_per_channel(n, k) if spatial else n[k] for k in range(1, 5))
    if not n.attr("training_mode"):
        if n.output_count > 1:
            raise Error(
                "the outputs of training are supported only with training_mode, of opset 14"
            )
        return [normalization.batch_norm(g, x, scale, shift, mean, variance, epsilon)]
    momentum = n.attr("momentum")
    center, _, spread = reductions.moments(g, x, [axis for axis in range(x.rank) if axis != 1])

    def running(old: Value, new: Value) -> Value:
        new = elementwise.cast(g, g.reshape(new, old.shape), elementwise.widen(g, old).type)
        return elementwise.compute(g, lambda a, b: a * momentum + b * (1 - momentum), old, new)

    y = normalization.batch_norm(g, x, scale, shift, center, spread, epsilon)
    return [y, running(n[3], center), running(n[4], spread)]


@operator("InstanceNormalization")
def instance_normalization(n: Node) -> Value:
    shapes.require_rank(n[0], 2, "the input")
    y, _, _ = normalization.standardize(n.g, n[0], range(2, n[0].rank), n.attr("epsilon"))
    return normalization.affine(n.g, y, _per_channel(n, 1), _per_channel(n, 2), n[0].type)


def _stashed(n: Node) -> Value:
    """The input, at least as precise as `stash_type` asks."""
    return elementwise.cast(n.g, n[0], "f64") if n.type_attr("stash_type", "f32") == "f64" else n[0]


@operator("GroupNormalization")
def group_normalization(n: Node) -> Value:
    g, x, groups = n.g, n[0], n.attr("num_groups")
    y, _, _ = normalization.standardize_groups(g, _stashed(n), groups, n.attr("epsilon"))
    if n.version >= 21:
        return normalization.affine(g, y, _per_channel(n, 1), _per_channel(n, 2), x.type)

    def per_group(position: int) -> Value:
        shapes.require_shape(g, n[position], [groups], f"input {position}")
        repeated = g.map([groups, x.shape[1] // groups], lambda group, _: n[position][group])
        return views.along(g, repeated, 1, x.rank)

    return normalization.affine(g, y, per_group(1), per_group(2), x.type)


def _trailing_axes(n: Node) -> range:
    return range(shapes.normalize_axis(n.attr("axis"), n[0].rank), n[0].rank)


@operator("LayerNormalization")
def layer_normalization(n: Node) -> list[Value]:
    y, *statistics = normalization.standardize(
        n.g, _stashed(n), _trailing_axes(n), n.attr("epsilon")
    )
    stash = n.type_attr("stash_type", "f32")
    y = normalization.affine(n.g, y, n[1], n.optional(2), n[0].type)
    return [y, *(elementwise.cast(n.g, value, stash) for value in statistics)]


@operator("RMSNormalization")
def rms_normalization(n: Node) -> Value:
    y = normalization.rms_normalize(n.g, _stashed(n), _trailing_axes(n), n.attr("epsilon"))
    return normalization.affine(n.g, y, n[1], None, n[1].type)


@operator("LpNormalization")
def lp_normalization(n: Node) -> Value:
    shapes.require(n.g, n.attr("p") in (1, 2), "p is neither 1 nor 2")
    norms = reductions.norm(n.g, n[0], n.attr("p"), [n.attr("axis")])
    return elementwise.compute(n.g, lambda x, norm: ir.select(norm == 0, 0, x / norm), n[0], norms)


@operator("LRN")
def lrn(n: Node) -> Value:
    size, alpha, beta, bias = map(n.attr, ("size", "alpha", "beta", "bias"))
    return normalization.local_response_norm(n.g, n[0], size, alpha, beta, bias)
