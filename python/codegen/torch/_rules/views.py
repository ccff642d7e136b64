"""Operators that only move elements. PyTorch has worked out their results' shapes."""

from collections.abc import Sequence

from codegen import ir
from codegen._ops import elementwise, shapes, views
from codegen._ops.shapes import Dim, Shape, replaced
from codegen.graph import Value
from codegen.ir import Expr
from codegen.torch._rules.call import Call, Scalar, axes_of, rule


def _from_start(c: Call, position: Dim, extent: Dim) -> Dim:
    """A negative position counts from the end."""
    if isinstance(position, int):
        return position if position >= 0 else extent + position
    return c.g.simplify(ir.select(position < 0, position + extent, position))


def _bound(c: Call, position: Dim | None, extent: Dim, default: Dim) -> Dim:
    if position is None:
        return default
    return shapes.simplified(c.g, shapes.maximum(_from_start(c, position, extent), 0))


@rule("alias detach")
def _alias(c: Call, x: Value) -> Value:
    return x


@rule("view _unsafe_view squeeze.dims squeeze.dim unsqueeze")
def _reshape(c: Call, x: Value, _: object) -> Value:
    return c.g.reshape(x, c.shape)


@rule("permute")
def _permute(c: Call, x: Value, order: Sequence[int]) -> Value:
    return views.transpose(c.g, x, order)


@rule("expand")
def _expand(c: Call, x: Value, _size: Shape, **_: object) -> Value:
    return c.broadcast(x)


@rule("prims.broadcast_in_dim")
def _broadcast_in_dim(c: Call, x: Value, _size: Shape, axes: Sequence[int]) -> Value:
    return c.g.map(c.shape, lambda *i: x[shapes.broadcast_index(x.shape, [i[a] for a in axes])])


@rule("select.int")
def _select(c: Call, x: Value, axis: int, position: Dim) -> Value:
    return views.pick(c.g, x, axis, _from_start(c, position, x.shape[axis]))


@rule("slice.Tensor")
def _slice(c: Call, x: Value, axis: int, start: Dim | None, _end: Dim | None, step: Dim) -> Value:
    first = _bound(c, start, x.shape[axis], 0)
    return views.narrow(c.g, x, axis, first, c.shape[axis], shapes.concrete(step))


@rule("slice_scatter")
def _slice_scatter(
    c: Call, x: Value, part: Value, axis: int, start: Dim | None, _end: Dim | None, step: Dim
) -> Value:
    axis %= x.rank
    first = _bound(c, start, x.shape[axis], 0)

    def element(*i: Expr) -> Expr:
        offset = i[axis] - first
        hit = (offset >= 0) & (offset % step == 0) & (offset // step < part.shape[axis])
        return ir.if_(hit, ir.cast(x.type, part[replaced(i, axis, offset // step)]), x[i])

    return c.g.map(c.shape, element)


@rule("split_with_sizes")
def _split(c: Call, x: Value, lengths: Shape, axis: int) -> list[Value]:
    return views.split(c.g, x, axis, lengths)


@rule("cat")
def _cat(c: Call, parts: Sequence[Value], axis: int) -> Value:
    # A tensor of shape [0] may join tensors of any rank.
    kept = [elementwise.cast(c.g, part, c.type) for part in parts if part.rank == len(c.shape)]
    return views.concat(c.g, kept, axis)


@rule("flip prims.rev")
def _flip(c: Call, x: Value, axes: Sequence[int]) -> Value:
    for axis in axes_of(x, axes) if axes else []:
        x = views.flip(c.g, x, axis)
    return x


@rule("repeat")
def _repeat(c: Call, x: Value, repeats: Shape) -> Value:
    return views.tile(c.g, c.g.reshape(x, [*[1] * (len(repeats) - x.rank), *x.shape]), repeats)


@rule("constant_pad_nd")
def _pad(c: Call, x: Value, amounts: Shape, fill: Scalar) -> Value:
    pads = {x.rank - 1 - k: (amounts[2 * k], amounts[2 * k + 1]) for k in range(len(amounts) // 2)}
    return views.pad(c.g, x, pads, c.broadcast(fill, []))


@rule("diagonal")
def _diagonal(c: Call, x: Value, offset: int, rows: int, columns: int) -> Value:
    def element(*i: Expr) -> Expr:
        at = {rows % x.rank: i[-1] + max(-offset, 0), columns % x.rank: i[-1] + max(offset, 0)}
        rest = iter(i)
        return x[[at[axis] if axis in at else next(rest) for axis in range(x.rank)]]

    return c.g.map(c.shape, element)


@rule("unfold")
def _unfold(c: Call, x: Value, axis: int, _size: int, step: int) -> Value:
    axis = shapes.normalize_axis(axis, x.rank)
    return c.g.map(c.shape, lambda *i: x[replaced(i[:-1], axis, i[axis] * step + i[-1])])
