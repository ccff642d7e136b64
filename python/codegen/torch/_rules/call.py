"""What rules share.

A rule takes a Call and then the operator's arguments, as its schema orders them. It raises
`codegen.Error` to leave the operator in PyTorch. Its results are rounded to their types afterwards.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import torch

from codegen import Error, ir
from codegen._ops import dtypes, shapes
from codegen._ops.shapes import Dim, Shape
from codegen.graph import Graph, Value
from codegen.ir import Expr

RULES: dict[str, Callable[..., Any]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def rule(names: str) -> Callable[[_Rule], _Rule]:
    """Registers for each of the names, such as "add.Tensor relu prims.iota"."""

    def register(function: _Rule) -> _Rule:
        for name in names.split():
            full = name if name.startswith("prims.") else f"aten.{name}"
            RULES[full if full.count(".") == 2 else f"{full}.default"] = function
        return function

    return register


@dataclasses.dataclass(frozen=True)
class HostScalar:
    """A number that Python computes at each run."""

    as_input: Callable[[str], Value]


Scalar: TypeAlias = float | Expr | HostScalar
Operand: TypeAlias = Value | Scalar


@dataclasses.dataclass
class Call:
    g: Graph
    # Of the first result.
    type: str
    shape: list[Dim]
    node: torch.fx.Node
    # Whether data serves as positions, which a run may find to be out of range.
    checks_indices: bool = False

    def scalar(self, number: Scalar, type: str) -> Expr:
        if isinstance(number, HostScalar):
            return number.as_input(type)[()]
        if isinstance(number, complex):
            raise Error("it takes a complex number")
        return ir.cast(
            type, bool(number) if type == "bool" and not isinstance(number, Expr) else number
        )

    def reader(self, operand: Operand, type: str) -> Callable[[Shape], Expr]:
        """The operand's element as `type`, at an index of what it broadcasts to."""
        if not isinstance(operand, Value):
            constant = self.scalar(operand, type)
            return lambda _: constant
        shape = operand.shape
        return lambda i: ir.cast(type, operand[shapes.broadcast_index(shape, i)])

    def pointwise(self, formula: Callable[..., Expr], *operands: Operand) -> Value:
        """`formula` of the operands, promoted to the result's type and then widened."""
        wide = "i32" if self.type == "bool" else dtypes.wide(self.type)
        # PyTorch does not round a number to a narrow float, but does so with a tensor.
        readers = [
            self.reader(
                x, self.type if self.type == "bool" or (isinstance(x, Value) and x.rank) else wide
            )
            for x in operands
        ]
        return self.g.map(self.shape, lambda *i: formula(*(ir.cast(wide, r(i)) for r in readers)))

    def broadcast(self, operand: Operand, shape: Shape | None = None) -> Value:
        """The operand with the result's type, and its shape unless one is given."""
        read = self.reader(operand, self.type)
        return self.g.map(self.shape if shape is None else shape, lambda *i: read(i))


def is_number(operand: object, number: float) -> bool:
    return isinstance(operand, (int, float)) and operand == number


def plain(number: Scalar) -> float:
    if not isinstance(number, (int, float)):
        raise Error("an argument that must be a constant changes from run to run")
    return number


def axes_of(x: Value, dims: int | Sequence[int] | None) -> list[int]:
    """None and [] mean all. A tensor of rank 0 takes the axes 0 and -1, and has none."""
    if dims is None or dims == [] or x.rank == 0:
        return list(range(x.rank))
    return shapes.normalize_axes([dims] if isinstance(dims, int) else dims, x.rank)


def per_axis(values: Shape, rank: int) -> list[int]:
    """A window's setting, of which one may stand for all axes."""
    numbers = [shapes.concrete(value) for value in values]
    return numbers * rank if len(numbers) == 1 else numbers
