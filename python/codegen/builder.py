"""Writes a function of the IR statement by statement."""

import inspect
from collections.abc import Callable, Sequence
from typing import TypeAlias

from codegen import _core
from codegen._core import Expr, LoweredFunc, Value
from codegen._errors import Error
from codegen.ir import Operand

Index: TypeAlias = Expr | int
Position: TypeAlias = Index | Sequence[Index]
# An extent, or a beginning and an end.
Range: TypeAlias = Index | tuple[Index, Index]
Body: TypeAlias = Callable[..., object]
Terms: TypeAlias = Callable[..., Operand | Sequence[Operand]]


class Buffer:
    """A buffer of a function being built. `b[i, j]` loads, and `b[i, j] = v` adds a store."""

    # Python would otherwise iterate by subscripts, which never run out.
    __iter__ = None

    def __init__(self, builder: _core.Builder, value: Value) -> None:
        self._builder = builder
        self._value = value

    @property
    def type(self) -> str:
        return self._value.type

    @property
    def shape(self) -> tuple[Index, ...]:
        return self._value.shape

    def __getitem__(self, position: Position) -> Expr:
        return self._value[position]

    def __setitem__(self, position: Position, value: Operand) -> None:
        self._builder.store(self[position], value)

    def atomic_add(self, position: Position, value: Operand) -> None:
        """Adds to an element, which other iterations of a parallel loop may do too."""
        self._builder.atomic_add(self[position], value)


def _axes(ranges: Sequence[Range], callback: Body) -> list[tuple[str, Index, Index]]:
    """Names each range after the callback's parameter, so that the generated code does too."""
    parameters = inspect.signature(callback).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names += ["i"] * len(ranges)
    bounds = [each if isinstance(each, tuple) else (0, each) for each in ranges]
    return [(name, *bound) for name, bound in zip(names, bounds, strict=False)]


class FunctionBuilder:
    """Writes a function. Parameters keep the order of their calls, and callbacks run at once.

        f = FunctionBuilder("row_sums")
        n, c = f.symbol("n"), f.symbol("c")
        x, y = f.input("x", "f32", [n, c]), f.output("y", "f32", [n])

        @f.parallel(n)
        def _(i):
            y[i] = f.reduce("add", [c], lambda j: x[i, j])

        func = f.finish()

    An Expr is a formula, and reads memory in each statement that uses it; `let` fixes its value.
    A range is an extent, or a tuple of a beginning and an end.
    """

    def __init__(self, name: str) -> None:
        self._builder = _core.Builder(name)

    def symbol(self, name: str) -> Expr:
        """An extent that each call takes from a parameter in whose shape it stands bare."""
        return self._builder.symbol(name)

    def scalar(self, name: str, type: str) -> Expr:
        """A scalar parameter."""
        return self._builder.scalar(name, type)

    def input(self, name: str, type: str, shape: Sequence[Index]) -> Buffer:
        """A parameter that is read."""
        return Buffer(self._builder, self._builder.buffer(name, type, shape, True, False))

    def output(self, name: str, type: str, shape: Sequence[Index]) -> Buffer:
        """A parameter that is written."""
        return Buffer(self._builder, self._builder.buffer(name, type, shape, False, True))

    def inout(self, name: str, type: str, shape: Sequence[Index]) -> Buffer:
        """A parameter that is read and written."""
        return Buffer(self._builder, self._builder.buffer(name, type, shape, True, True))

    def require(self, condition: Expr) -> None:
        """A condition on symbols and scalars, checked at each call."""
        self._builder.require(condition)

    def let(self, name: str, value: Operand) -> Expr:
        """Computes a value here, once."""
        return self._builder.let(name, value)

    def var(self, name: str, init: Operand) -> Buffer:
        """One changeable value, read as `v[()]` and written as `v[()] = ...`."""
        return Buffer(self._builder, self._builder.var(name, init))

    def alloc(self, name: str, type: str, shape: Sequence[Index]) -> Buffer:
        """A buffer with no contents yet. Inside a loop it belongs to that iteration."""
        return Buffer(self._builder, self._builder.alloc(name, type, shape))

    def parallel(self, *ranges: Range) -> Callable[[Body], None]:
        """Decorates the body of loops whose iterations are independent."""
        return lambda body: self._builder.loop(_axes(ranges, body), True, body)

    def for_(self, *ranges: Range) -> Callable[[Body], None]:
        """Decorates the body of loops that run in order."""
        return lambda body: self._builder.loop(_axes(ranges, body), False, body)

    def while_(self, condition: Expr) -> Callable[[Body], None]:
        """Decorates the body of a loop that runs while `condition` holds."""
        return lambda body: self._builder.while_(condition, body)

    def if_(self, condition: Expr, otherwise: Body = lambda: None) -> Callable[[Body], None]:
        """Decorates what runs if `condition` holds. `otherwise` adds what runs if not."""
        return lambda body: self._builder.if_(condition, body, otherwise)

    def reduce(self, kind: str, ranges: Sequence[Range], term: Callable[..., Operand]) -> Expr:
        """Adds a fold here, with the kinds of `ir.reduce`, and gives its result."""
        gives_index = kind in ("argmin", "argmax")
        if gives_index and len(ranges) != 1:
            raise Error(f"{kind} takes one range, not {len(ranges)}")
        terms = (lambda i: (term(i), i)) if gives_index else term
        return self._builder.reduce(kind, [], _axes(ranges, term), terms)[-1]

    def fold(
        self, combine: Terms, identity: Sequence[Expr], ranges: Sequence[Range], terms: Terms
    ) -> list[Expr]:
        """Adds a fold of tuples in any order, and gives its results.

        `combine` takes the items of two tuples, and must be associative and commutative.
        """
        return self._builder.reduce(combine, identity, _axes(ranges, terms), terms)

    def scan(
        self, kind: str | Terms, over: Range, terms: Terms, identity: Sequence[Expr] = ()
    ) -> Callable[[Body], None]:
        """Decorates what takes each index and the inclusive fold up to it.

        `kind` is a name as in `reduce`, or an associative `combine` as in `fold`.
        """
        return lambda body: self._builder.scan(kind, identity, _axes([over], body)[0], terms, body)

    def finish(self) -> LoweredFunc:
        """The function. Raises SourceError if it breaks a rule of the IR."""
        return self._builder.finish()
