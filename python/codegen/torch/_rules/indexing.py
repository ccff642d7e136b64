"""Operators whose positions are data. Only `index` and `index_put` take negative ones."""

from collections.abc import Callable, Sequence

from codegen import Error, ir
from codegen._ops import dtypes, elementwise, indexing, shapes
from codegen._ops.shapes import Dim, Shape, replaced
from codegen.graph import Value
from codegen.ir import Expr
from codegen.torch._rules.call import Call, Operand, rule

# Our sort is quadratic, so PyTorch's wins beyond this.
_LONGEST_SORT = 1024


def _take(c: Call, x: Value, axis: int, positions: Value) -> Value:
    c.checks_indices = True
    axis = shapes.normalize_axis(axis, x.rank)
    end = axis + positions.rank
    return c.g.map(
        c.shape, lambda *i: x[(*i[:axis], ir.cast("index", positions[i[axis:end]]), *i[end:])]
    )


@rule("embedding")
def _embedding(c: Call, table: Value, positions: Value, *_: object) -> Value:
    return _take(c, table, 0, positions)


@rule("index_select")
def _index_select(c: Call, x: Value, axis: int, positions: Value) -> Value:
    return _take(c, x, axis, c.g.reshape(positions, [shapes.product(positions.shape)]))


def _along(c: Call, x: Value, axis: int, positions: Value) -> Callable[..., Shape]:
    c.checks_indices = True
    shapes.require(c.g, positions.rank == x.rank, "the index has another rank than the input")
    axis = shapes.normalize_axis(axis, x.rank)
    return lambda *i: replaced(i, axis, ir.cast("index", positions[i]))


@rule("gather")
def _gather(c: Call, x: Value, axis: int, positions: Value, **_: object) -> Value:
    place = _along(c, x, axis, positions)
    return c.g.map(c.shape, lambda *i: x[place(*i)])


def _accumulate(
    c: Call, x: Value, updates: Value, place: Callable[..., Shape], combine: str | None
) -> Value:
    if combine and x.type == "bool":
        combine = "or" if combine in ("add", "max") else "and"
    elif combine:
        x, updates = elementwise.widen(c.g, x), elementwise.widen(c.g, updates)
    return c.g.scatter(x, updates, place, combine)


@rule("scatter.src scatter.value")
def _scatter(
    c: Call, x: Value, axis: int, positions: Value, source: Operand, combine: str | None = None
) -> Value:
    place = _along(c, x, axis, positions)
    # The source may be larger than the index.
    if isinstance(source, Value) and source.rank > 0:
        updates = c.g.map(positions.shape, lambda *i: source[i])
    else:
        updates = c.broadcast(source, positions.shape)
    return _accumulate(c, x, updates, place, combine)


@rule("scatter_add")
def _scatter_add(c: Call, x: Value, axis: int, positions: Value, source: Value) -> Value:
    return _scatter(c, x, axis, positions, source, "add")


@rule("scatter_reduce.two")
def _scatter_reduce(
    c: Call, x: Value, axis: int, positions: Value, source: Value, how: str, include_self: bool
) -> Value:
    combine, identity = {
        "sum": ("add", 0),
        "mean": ("add", 0),
        "prod": ("mul", 1),
        "amax": ("max", dtypes.lowest(x.type)),
        "amin": ("min", dtypes.highest(x.type)),
    }[how]
    if not include_self:
        x = _scatter(c, x, axis, positions, identity)
    totals = _scatter(c, x, axis, positions, source, combine)
    if how != "mean":
        return totals
    start = elementwise.full(c.g, x.shape, include_self, "i32")
    ones = elementwise.full(c.g, positions.shape, 1, "i32")
    counts = c.g.scatter(start, ones, _along(c, x, axis, positions), "add")
    return elementwise.apply(c.g, lambda s, n: s / ir.cast(s.type, ir.max(n, 1)), totals, counts)


def _advanced(
    c: Call, x: Value, indices: Sequence[Value | None]
) -> tuple[list[Dim], Callable[..., Shape]]:
    """NumPy's advanced indexing: the shape that it selects, and where each element of that is."""
    c.checks_indices = True
    given = {axis: index for axis, index in enumerate(indices) if index is not None}
    if any(index.type in ("bool", "u8") for index in given.values()):
        raise Error("a mask selects a number of elements that depends on data")
    joint = shapes.broadcast(c.g, *(index.shape for index in given.values()))
    others = [axis for axis in range(x.rank) if axis not in given]
    are_adjacent = max(given) - min(given) + 1 == len(given)
    start = min(given) if are_adjacent else 0
    end = start + len(joint)

    def place(*i: Expr) -> Shape:
        at = dict(zip(others, (*i[:start], *i[end:]), strict=True))
        for axis, index in given.items():
            stored = index[shapes.broadcast_index(index.shape, i[start:end])]
            at[axis] = indexing.position(stored, x.shape[axis])
        return [at[axis] for axis in range(x.rank)]

    extents = [x.shape[axis] for axis in others]
    return [*extents[:start], *joint, *extents[start:]], place


@rule("index.Tensor _unsafe_index.Tensor")
def _index(c: Call, x: Value, indices: Sequence[Value | None]) -> Value:
    _, place = _advanced(c, x, indices)
    return c.g.map(c.shape, lambda *i: x[place(*i)])


@rule("index_put _unsafe_index_put")
def _index_put(
    c: Call, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool
) -> Value:
    mask = indices[0]
    if len(indices) == 1 and mask and mask.type == "bool" and values.rank == 0 and not accumulate:
        fill = ir.cast(x.type, values[()])
        return c.g.map(c.shape, lambda *i: ir.select(mask[i[: mask.rank]], fill, x[i]))
    shape, place = _advanced(c, x, indices)
    # Leading extents of 1 may go beyond the selection's rank.
    values = c.g.reshape(values, values.shape[max(values.rank - len(shape), 0) :])
    return _accumulate(c, x, c.broadcast(values, shape), place, "add" if accumulate else None)


@rule("topk")
def _top(c: Call, x: Value, k: Dim, axis: int, largest: bool, *_: object) -> tuple[Value, Value]:
    axis = shapes.normalize_axis(axis, x.rank)
    extent = x.shape[axis]
    if not isinstance(extent, int) or extent > _LONGEST_SORT:
        raise Error(f"the axis to sort may be longer than {_LONGEST_SORT}")
    positions = indexing.top_positions(c.g, x, k, axis, largest)
    return indexing.gather_elements(c.g, x, positions, axis), positions


@rule("sort sort.stable")
def _sort(
    c: Call, x: Value, dim: int, descending: bool, stable: bool | None = None
) -> tuple[Value, Value]:
    return _top(c, x, x.shape[shapes.normalize_axis(dim, x.rank)], dim, descending)
