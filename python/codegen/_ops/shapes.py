"""Arithmetic and checks on extents, which are ints or expressions over the graph's symbols."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import TypeAlias, TypeVar

from codegen import Error, ir
from codegen.graph import Graph, Value
from codegen.ir import Expr

Dim: TypeAlias = int | Expr
Shape: TypeAlias = Sequence[Dim]
_T = TypeVar("_T")


class Undecided(Error):
    """An operator needs a number that is known only when the model runs."""


def concrete(dim: Dim) -> int:
    if isinstance(dim, int):
        return dim
    raise Undecided(f"the extent {dim} must be a number")


def as_expr(dim: Dim) -> Expr:
    return ir.const(dim, "index") if isinstance(dim, int) else dim


def equals(dim: Dim, number: int) -> bool:
    """Whether `dim` is that very number. `==` on a symbolic extent would give an expression."""
    return isinstance(dim, int) and dim == number


def simplified(g: Graph, dim: Dim) -> Dim:
    return dim if isinstance(dim, int) else g.simplify(dim)


def minimum(a: Dim, b: Dim) -> Dim:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else ir.min(a, b)


def maximum(a: Dim, b: Dim) -> Dim:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else ir.max(a, b)


def ceil_div(a: Dim, b: int) -> Dim:
    return (a + (b - 1)) // b


def product(dims: Iterable[Dim]) -> Dim:
    result: Dim = 1
    for dim in dims:
        result = result * dim
    return result


def describe(shape: Shape) -> str:
    return "[" + ", ".join(str(dim) for dim in shape) + "]"


def proves(g: Graph, condition: bool | Expr) -> bool:
    return condition if isinstance(condition, bool) else g.can_prove(condition)


def require(g: Graph, condition: bool | Expr, message: str) -> None:
    """Checks `condition` now, or at each run if it depends on symbols."""
    if isinstance(condition, bool):
        if not condition:
            raise Error(message)
    elif g.can_prove(~condition):
        # It may only contradict an earlier guess, such as that a symbolic extent is not 1.
        raise Undecided(message)
    elif not g.can_prove(condition):
        g.require(condition, message)


def same(g: Graph, a: Dim, b: Dim, message: str) -> Dim:
    """Requires two extents to be equal, and gives the simpler."""
    require(g, a == b, message)
    return min(a, b, key=lambda dim: 0 if isinstance(dim, int) else len(str(dim)))


def require_shape(g: Graph, x: Value, shape: Shape, name: str) -> None:
    message = f"{name} has shape {describe(x.shape)}, and must have {describe(shape)}"
    require(g, x.rank == len(shape), message)
    for actual, expected in zip(x.shape, shape, strict=True):
        require(g, actual == expected, message)


def require_rank(x: Value, least: int, name: str, most: int | None = None) -> None:
    if x.rank < least or (most is not None and x.rank > most):
        wanted = f"at least {least}" if most is None else f"{least} to {most}"
        raise Error(f"{name} has rank {x.rank}, and must have {least if least == most else wanted}")


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Error(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def normalize_axes(axes: Iterable[int], rank: int) -> list[int]:
    given = list(axes)
    result = [normalize_axis(axis, rank) for axis in given]
    if len(set(result)) != len(result):
        raise Error(f"the axes {given} name one axis twice")
    return result


def broadcast(g: Graph, *shapes: Shape) -> list[Dim]:
    """NumPy's rule. A symbolic extent is taken not to be a 1 that stretches."""
    rank = max(len(shape) for shape in shapes)
    result: list[Dim] = [1] * rank
    message = "the shapes " + " and ".join(map(describe, shapes)) + " do not broadcast"
    for shape in shapes:
        for axis, dim in enumerate(shape, rank - len(shape)):
            if equals(result[axis], 1):
                result[axis] = dim
            elif not equals(dim, 1):
                result[axis] = same(g, result[axis], dim, message)
    return result


def broadcast_index(shape: Shape, index: Shape) -> tuple[Dim, ...]:
    """Where an operand of `shape` holds the element that broadcasts to `index`."""
    trailing = index[len(index) - len(shape) :]
    return tuple(0 if equals(dim, 1) else i for dim, i in zip(shape, trailing, strict=True))


def replaced(items: Sequence[_T], position: int, item: _T) -> tuple[_T, ...]:
    return (*items[:position], item, *items[position + 1 :])


def ravel(index: Shape, shape: Shape) -> Dim:
    flat: Dim = 0
    for i, dim in zip(index, shape, strict=True):
        flat = flat * dim + i
    return flat


def unravel(flat: Dim, shape: Shape) -> list[Dim]:
    index = []
    for dim in reversed(shape[1:]):
        index.append(flat % dim)
        flat = flat // dim
    return [flat, *reversed(index)] if shape else []


def all_of(conditions: Iterable[Expr]) -> Expr:
    terms = list(conditions)
    return functools.reduce(operator.and_, terms) if terms else ir.const(True, "bool")


def inside(index: Shape, shape: Shape) -> Expr:
    pairs = zip(map(as_expr, index), shape, strict=True)
    return all_of((i >= 0) & (i < dim) for i, dim in pairs)


def clamped(i: Dim, extent: Dim) -> Dim:
    return maximum(minimum(i, extent - 1), 0)
