"""Lowers some of a graph's nodes into one Graph."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy
import torch
from torch.fx import Node

from codegen import Error
from codegen._ops import elementwise, shapes, views
from codegen._ops.shapes import Dim
from codegen.graph import Graph, Value
from codegen.torch import _rules, _symbols, _tensors
from codegen.torch._rules.call import Call, HostScalar
from codegen.torch._tensors import fake


@dataclasses.dataclass(frozen=True)
class Feed:
    """An input of the Graph, and how a run makes it from the value of a node."""

    name: str
    node: Node
    convert: Callable[[Any], torch.Tensor]


def _dense(order: list[int] | None, tensor: torch.Tensor) -> torch.Tensor:
    tensor = tensor.detach() if order is None else tensor.detach().permute(order)
    return tensor.resolve_neg().contiguous()


def _carrier(axis: int | None, value: Any) -> torch.Tensor:
    """An empty tensor whose first extent less its second is a number."""
    number = value if axis is None else value.shape[axis]
    return torch.empty((max(number, 0), max(-number, 0), 0), dtype=torch.uint8, device="cpu")


def _bind_arguments(node: Node) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the keyword-only arguments, with their defaults filled in."""
    args, kwargs = [], {}
    for position, parameter in enumerate(node.target._schema.arguments):
        default = node.kwargs.get(parameter.name, parameter.default_value)
        if parameter.kwarg_only:
            kwargs[parameter.name] = default
        else:
            args.append(node.args[position] if position < len(node.args) else default)
    return args, kwargs


class Lowering:
    """A Graph in the making. What its nodes use from elsewhere becomes an input."""

    def __init__(
        self, sources: Mapping[sympy.Symbol, _symbols.Source], is_inlined: Callable[[Node], bool]
    ) -> None:
        self.g = Graph()
        self.feeds: list[Feed] = []
        self.checks_indices = False
        self._sources = sources
        self._is_inlined = is_inlined
        self._values: dict[Node, Any] = {}
        self._dims: dict[sympy.Symbol, Dim] = {}
        # The symbols that no input's shape gives yet.
        self._unbound: dict[sympy.Symbol, list[Dim]] = {}

    def add(self, node: Node) -> None:
        """Raises Error if the node cannot be lowered."""
        if node.target is operator.getitem:
            self._values[node] = self.value(node.args[0])[node.args[1]]
            return
        fakes, fake_kwargs = _bind_arguments(node)
        args, kwargs = torch.fx.node.map_arg((fakes, fake_kwargs), self.value)
        expected = fake(node)
        is_tuple = isinstance(expected, (tuple, list))
        first = next(iter(_tensors.tensors_of(node)), None)
        if first is None:
            raise Error("it gives no tensor")
        self.g.label = node.name
        call = Call(self.g, _tensors.type_of(first.dtype), self._shape(first), node)
        result = _rules.RULES[str(node.target)](call, *args, **kwargs)
        self.checks_indices |= call.checks_indices
        if is_tuple:
            self._values[node] = [
                self._conform(*pair) for pair in zip(result, expected, strict=True)
            ]
        else:
            self._values[node] = self._conform(result, expected)

    def value(self, node: Node) -> Any:
        if node not in self._values:
            value = fake(node)
            if isinstance(value, (torch.SymFloat, torch.SymBool)):
                self._values[node] = HostScalar(functools.partial(self._scalar_input, node))
            elif isinstance(value, (int, float, torch.SymInt)):
                self._values[node] = self._dim(value)
            elif self._is_inlined(node):
                self.add(node)
            elif isinstance(value, torch.Tensor):
                self._values[node] = self._tensor_input(node)
            else:
                raise Error(f"its argument {node.name} is neither a tensor nor a number")
        return self._values[node]

    def export(self, node: Node) -> list[int]:
        """Makes the node an output with PyTorch's layout, and gives the order of its axes."""
        order = _tensors.memory_order(fake(node))
        self.g.label = node.name
        self.g.output(node.name, views.transpose(self.g, self.value(node), order))
        return order

    def finish(self) -> Graph:
        for symbol, extents in self._unbound.items():
            source = self._sources[symbol]
            self.g.input(str(symbol), "u8", [*extents, 0])
            convert = functools.partial(_carrier, source.axis)
            self.feeds.append(Feed(str(symbol), source.node, convert))
        return self.g

    def _conform(self, value: Value | None, expected: torch.Tensor | None) -> Value | None:
        """Gives the result PyTorch's type, and its spelling of the shape."""
        if value is None or expected is None:
            return None
        shape = self._shape(expected)
        shapes.require_shape(self.g, value, shape, "the result")
        if [str(dim) for dim in value.shape] != [str(self.g.simplify(dim)) for dim in shape]:
            value = self.g.map(shape, lambda *i, source=value: source[i])
        return elementwise.cast(self.g, value, _tensors.type_of(expected.dtype))

    def _tensor_input(self, node: Node) -> Value:
        tensor = fake(node)
        shape, order = self._shape(tensor), _tensors.memory_order(tensor)
        for symbol in map(_symbols.bare_symbol, tensor.shape):
            if symbol in self._unbound and shapes.equals(self._unbound[symbol][1], 0):
                del self._unbound[symbol]
        stored = self.g.input(node.name, _tensors.type_of(tensor.dtype), [shape[a] for a in order])
        convert = functools.partial(_dense, None if order == sorted(order) else order)
        self.feeds.append(Feed(node.name, node, convert))
        return views.transpose(self.g, stored, _tensors.inverse(order))

    def _scalar_input(self, node: Node, type: str) -> Value:
        name = f"{node.name}.{len(self.feeds)}"
        convert = functools.partial(torch.tensor, dtype=_tensors.dtype_of(type), device="cpu")
        self.feeds.append(Feed(name, node, convert))
        return self.g.input(name, type, [])

    def _shape(self, tensor: torch.Tensor) -> list[Dim]:
        return [self._dim(size) for size in tensor.shape]

    def _dim(self, size: Any) -> Any:
        return (
            _symbols.to_dim(size.node.expr, self._symbol)
            if isinstance(size, torch.SymInt)
            else size
        )

    def _symbol(self, symbol: sympy.Symbol) -> Dim:
        if symbol not in self._dims:
            if symbol not in self._sources:
                raise Error(f"the size {symbol} is not known before it runs")
            least = self._sources[symbol].least
            positive = self.g.symbol(str(symbol))
            if least is not None and least >= 0:
                self.g.require(positive >= least, f"{symbol} is less than {least}")
                self._dims[symbol], self._unbound[symbol] = positive, [positive, 0]
            else:
                negative = self.g.symbol(f"{symbol}_negated")
                self._dims[symbol], self._unbound[symbol] = (
                    positive - negative,
                    [positive, negative],
                )
        return self._dims[symbol]
