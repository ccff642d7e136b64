"""Turns ONNX nodes into values of a Graph."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import onnx
from onnx.defs import OpSchema

from codegen import Error, InternalError
from codegen._ops import elementwise, shapes
from codegen._ops.shapes import Undecided, describe
from codegen.graph import Graph, Value
from codegen.onnx import _schemas, _support, _tensors
from codegen.onnx._arrays import DTYPES, Array
from codegen.onnx._node import Node
from codegen.onnx._operators import OPERATORS
from codegen.onnx._source import Source

# A last-place error in the input of these can change their result by a whole step...
_ROUNDING = frozenset(
    {"Cast", "CastLike", "Ceil", "Floor", "Mod", "Range", "Resize", "Round", "Upsample"}
    | {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "QuantizeLinear"}
)
# ...and nobody can rely on the last place of the result of these.
_BLURRING = frozenset(
    ["Conv", "Erf", "Exp", "Gemm", "MatMul", "ReduceMean", "Shape", "Sigmoid", "Softmax", "Tanh"]
)


# What Python and onnx raise for the faults in a node that no check names.
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, MemoryError, RuntimeError)


def _rounded_names(nodes: Sequence[onnx.NodeProto], results: Sequence[str]) -> set[str]:
    """The tensors whose last place matters, given that it does for `results`."""
    names = set(results)
    for node in reversed(nodes):
        if node.op_type not in _BLURRING and (
            node.op_type in _ROUNDING or names & set(node.output)
        ):
            names.update(node.input)
    return names


def in_order(nodes: Sequence[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Producers before their users. The standard demands that order, but graph editors lose it."""
    unmade = collections.Counter(name for node in nodes for name in node.output if name)
    for name, count in unmade.most_common(1):
        if count > 1:
            raise Error(f"the tensor {name!r} is defined twice")
    waiting: dict[str, list[onnx.NodeProto]] = collections.defaultdict(list)
    ready, ordered = list(reversed(nodes)), []
    while ready:
        node = ready.pop()
        missing = next((name for name in node.input if name in unmade), None)
        if missing is not None:
            waiting[missing].append(node)
            continue
        ordered.append(node)
        for name in node.output:
            del unmade[name]
            ready.extend(waiting.pop(name, []))
    if waiting:
        raise Error(f"the graph has a cycle, on which {next(iter(waiting))!r} depends")
    return ordered


@dataclasses.dataclass(frozen=True)
class _Scope:
    values: collections.ChainMap[str, Value]
    opsets: Mapping[str, int]
    # Those of the function call being expanded.
    attributes: Mapping[str, onnx.AttributeProto]
    # The optional inputs that the call left out.
    absent: frozenset[str] = frozenset()

    def lookup(self, name: str) -> Value:
        if name not in self.values:
            raise Error(f"nothing defines the tensor {name!r}")
        return self.values[name]


class Importer:
    """`oracle` gives the run-time elements of a value. Without one, needing them is `Undecided`."""

    def __init__(self, source: Source, g: Graph, oracle: Callable[[Value], Array] | None) -> None:
        self._source = source
        self._g = g
        self._oracle = oracle
        self._answers: dict[int, tuple[Value, Array]] = {}
        self._scope = _Scope(collections.ChainMap(), source.opsets, {})

    def import_model(self, inputs: Mapping[str, Value]) -> list[Value]:
        weights = {name: w for name, w in self._source.weights.items() if name not in inputs}
        self._scope.values.update({name: self._g.constant(w) for name, w in weights.items()})
        self._scope.values.update(inputs)
        names = [output.name for output in self._source.signature.outputs]
        return self._body(self._scope, self._source.nodes, names, is_rounded=False)

    def numbers(self, value: Value) -> Array:
        known = self._g.evaluate(value)
        if known is not None:
            return known
        if value.type in ("bool", "i32", "i64"):
            # It may be the constant part of a shape that has symbols too.
            indices = self._g.evaluate_indices(elementwise.cast(self._g, value, "i64"))
            if indices is not None and all(isinstance(i, int) for i in (*indices, *value.shape)):
                shape = [shapes.concrete(dim) for dim in value.shape]
                return np.array(indices, DTYPES[value.type]).reshape(shape)
        if self._oracle is None:
            raise Undecided("a shape depends on the inputs")
        if id(value) not in self._answers:
            self._answers[id(value)] = value, self._oracle(value)
        return self._answers[id(value)][1]

    def tensor(self, tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
        return _tensors.to_array(tensor, self._source.path)

    def inline(self, graph: onnx.GraphProto, arguments: Sequence[Value]) -> list[Value]:
        weights = _tensors.initializers(graph, self._source.path)
        names = [value.name for value in graph.input if value.name not in weights]
        if len(names) != len(arguments):
            raise Error(f"its subgraph takes {len(names)} inputs, not {len(arguments)}")
        values = {name: self._g.constant(w) for name, w in weights.items()}
        values.update(zip(names, arguments, strict=True))
        scope = dataclasses.replace(self._scope, values=self._scope.values.new_child(values))
        return self._body(
            scope, graph.node, [value.name for value in graph.output], is_rounded=True
        )

    def _body(
        self,
        scope: _Scope,
        nodes: Sequence[onnx.NodeProto],
        results: Sequence[str],
        is_rounded: bool,
    ) -> list[Value]:
        outer, self._scope = self._scope, scope
        nodes = in_order(nodes)
        rounded = _rounded_names(nodes, results if is_rounded else ())
        for node in nodes:
            if scope is outer:
                self._g.label = str(node.name or node.op_type)
            self._define(node, not rounded.isdisjoint(node.output))
        self._scope = outer
        return [scope.lookup(name) for name in results]

    def _define(self, node: onnx.NodeProto, is_rounded: bool) -> None:
        inputs: list[Value | None] = []
        try:
            inputs = [self._argument(name) for name in node.input]
            results = self._results(node, inputs, is_rounded)
            names = [name for name in node.output if name]
            if len(results) < len(names):
                raise Error(f"it gives {len(results)} outputs, not {len(names)}")
            self._scope.values.update(zip(names, results, strict=True))
        except (Undecided, InternalError):
            raise
        except Error as error:
            raise Error(f"{_schemas.describe(node)}: {error}") from None
        except _MALFORMED as error:
            given = ", ".join(f"{x.type}{describe(x.shape)}" for x in inputs if x is not None)
            message = f"its attributes or its inputs ({given}) are malformed: {error}"
            raise Error(f"{_schemas.describe(node)}: {message}") from error

    def _argument(self, name: str) -> Value | None:
        return self._scope.lookup(name) if name and name not in self._scope.absent else None

    def _attributes(self, node: onnx.NodeProto) -> dict[str, onnx.AttributeProto]:
        resolved = {}
        for attribute in node.attribute:
            if not attribute.ref_attr_name:
                resolved[attribute.name] = attribute
            elif attribute.ref_attr_name in self._scope.attributes:
                resolved[attribute.name] = onnx.AttributeProto()
                resolved[attribute.name].CopyFrom(self._scope.attributes[attribute.ref_attr_name])
                resolved[attribute.name].name = attribute.name
        return resolved

    def _results(
        self, node: onnx.NodeProto, inputs: list[Value | None], is_rounded: bool
    ) -> Sequence[Value]:
        """One value for each output that the node names."""
        given = self._attributes(node)
        function = self._source.functions.get(_schemas.function_key(node))
        if function is not None:
            defaults = {attribute.name: attribute for attribute in function.attribute_proto}
            return self._call(function, node, inputs, defaults | given, is_rounded)
        opset = self._scope.opsets[""]
        schema = _schemas.find(node.op_type, opset)
        if schema is None or _support.why_unsupported(node.op_type, opset):
            raise Error(_support.why_unsupported(node.op_type, opset))
        _schemas.check_attributes(schema, given)
        _schemas.check_inputs(schema, inputs)
        defaults = {name: formal.default_value for name, formal in schema.attributes.items()}
        attributes = {name: value for name, value in defaults.items() if value.type} | given
        if node.op_type not in OPERATORS:
            return self._expand(schema, node, inputs, attributes, is_rounded)
        version, output_count = schema.since_version, len(node.output)
        view = Node(self._g, self, version, inputs, attributes, output_count, is_rounded)
        result = OPERATORS[node.op_type](view)
        values = [result] if isinstance(result, Value) else result
        return [value for value, name in zip(values, node.output, strict=False) if name]

    def _expand(
        self,
        schema: OpSchema,
        node: onnx.NodeProto,
        inputs: list[Value | None],
        attributes: Mapping[str, onnx.AttributeProto],
        is_rounded: bool,
    ) -> list[Value]:
        """Inlines the standard's function. Like any operator, it rounds f16 and bf16 only once."""
        given = self._attributes(node).values()
        call = onnx.NodeProto(
            op_type=node.op_type, input=node.input, output=node.output, attribute=given
        )
        types = _schemas.output_types(schema, node, inputs)
        wide = [x and elementwise.widen(self._g, x) for x in inputs] if all(types) else inputs
        body = _schemas.standard_body(schema, self._scope.opsets[""], call, wide)
        results = zip(self._call(body, node, wide, attributes, is_rounded), types, strict=True)
        return [elementwise.cast(self._g, value, type or value.type) for value, type in results]

    def _call(
        self,
        function: onnx.FunctionProto,
        node: onnx.NodeProto,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, onnx.AttributeProto],
        is_rounded: bool,
    ) -> list[Value]:
        if len(inputs) > len(function.input):
            raise Error(f"the function takes {len(function.input)} inputs, not {len(inputs)}")
        values = {name: x for name, x in zip(function.input, inputs, strict=False) if x is not None}
        opsets = {**self._scope.opsets, **_schemas.opsets(function.opset_import)}
        absent = frozenset(function.input) - values.keys()
        scope = _Scope(collections.ChainMap(values), opsets, attributes, absent)
        wanted = [
            formal for formal, name in zip(function.output, node.output, strict=False) if name
        ]
        return self._body(scope, function.node, wanted, is_rounded)
