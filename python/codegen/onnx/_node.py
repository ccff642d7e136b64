"""What an operator's implementation sees of its node, and the table of implementations."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import onnx

from codegen import Error
from codegen._ops import dtypes, shapes
from codegen._ops.shapes import Dim
from codegen.graph import Graph, Value
from codegen.onnx import _tensors
from codegen.onnx._arrays import Array


class Context(Protocol):
    """The importer's services."""

    def numbers(self, value: Value) -> Array: ...
    def tensor(self, tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array: ...
    def inline(self, graph: onnx.GraphProto, arguments: Sequence[Value]) -> list[Value]: ...


@dataclasses.dataclass(frozen=True)
class Node:
    g: Graph
    context: Context
    # The opset in which this meaning of the operator began.
    version: int
    inputs: Sequence[Value | None]
    # With the defaults of that opset.
    attributes: Mapping[str, onnx.AttributeProto]
    output_count: int
    # Whether a rounding or a comparison uses the result, so that its last bit can matter.
    is_rounded: bool

    def __getitem__(self, position: int) -> Value:
        value = self.optional(position)
        if value is None:
            raise Error(f"it lacks input {position}")
        return value

    def optional(self, position: int) -> Value | None:
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def operands(self) -> list[Value]:
        return [self[position] for position in range(len(self.inputs))]

    def scalar(self, position: int) -> Value | None:
        """An optional input of one element, with rank 0."""
        value = self.optional(position)
        if value is None:
            return None
        message = f"input {position} has shape {shapes.describe(value.shape)}, not one element"
        shapes.require(self.g, shapes.product(value.shape) == 1, message)
        return self.g.reshape(value, [])

    def attr(self, name: str, default: Any = None) -> Any:
        if name not in self.attributes:
            return default
        value = onnx.helper.get_attribute_value(self.attributes[name])
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def choice(self, name: str, *allowed: str) -> str:
        """A string attribute. Where the opset lacks it, the first of `allowed`."""
        value: str = self.attr(name, allowed[0])
        if value not in allowed:
            raise Error(f"its {name} is {value!r}, not one of {', '.join(allowed)}")
        return value

    def type_attr(self, name: str, default: str) -> str:
        code = self.attr(name)
        return _tensors.type_of(code) if code else default

    def numbers(self, position: int) -> list[Any]:
        """An input's elements. If they are not constant, the model is specialized on them."""
        result: list[Any] = self.context.numbers(self[position]).reshape(-1).tolist()
        return result

    def number(self, position: int) -> Any:
        self.scalar(position)
        return self.numbers(position)[0]

    def extents(self, position: int) -> list[Dim]:
        """Like `numbers`, but what was computed from shapes stays symbolic."""
        value = self[position]
        known = None if dtypes.is_float(value.type) else self.g.evaluate_indices(value)
        return [int(n) for n in self.numbers(position)] if known is None else list(known)

    def extent(self, position: int) -> Dim:
        self.scalar(position)
        return self.extents(position)[0]

    def ints(self, name: str, position: int) -> list[int] | None:
        """A list that is an attribute in early opsets and an optional input in later ones."""
        if self.optional(position) is not None:
            return self.numbers(position)
        result: list[int] | None = self.attr(name)
        return result


Implementation: TypeAlias = Callable[[Node], Value | Sequence[Value]]
_Implementation = TypeVar("_Implementation", bound=Implementation)

# Filled as the modules of `_operators` are imported.
OPERATORS: dict[str, Implementation] = {}


def operator(*names: str) -> Callable[[_Implementation], _Implementation]:
    def register(implementation: _Implementation) -> _Implementation:
        OPERATORS.update(dict.fromkeys(names, implementation))
        return implementation

    return register
