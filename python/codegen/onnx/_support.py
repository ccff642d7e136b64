"""Finds everything in a model that is not supported, before any of it is imported."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import onnx

from codegen import Error
from codegen.onnx import _schemas, _tensors
from codegen.onnx._operators import EXPANDED, OPERATORS
from codegen.onnx._schemas import NEWEST_OPSET, OLDEST_OPSET

_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")


def why_unsupported(op_type: str, opset: int) -> str | None:
    """For an operator of the default domain."""
    if opset > onnx.defs.onnx_opset_version():
        return f"opset {opset} is newer than the installed onnx package"
    schema = _schemas.find(op_type, max(opset, 0))
    if schema is None:
        return f"opset {opset} has no such operator"
    if op_type not in OPERATORS and op_type not in EXPANDED:
        return "the operator is not implemented"
    oldest = _schemas.find(op_type, OLDEST_OPSET)
    too_old = oldest is not None and schema.since_version < oldest.since_version
    if too_old or schema.since_version > NEWEST_OPSET:
        return f"its meaning in opset {opset} is outside opsets {OLDEST_OPSET} to {NEWEST_OPSET}"
    return None


class _Survey:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.problems: list[str] = []
        self._functions = _schemas.local_functions(model)
        self._entered: set[_schemas.FunctionKey] = set()
        self._finished: set[_schemas.FunctionKey] = set()

    def graph(self, graph: onnx.GraphProto, opsets: Mapping[str, int]) -> None:
        self._nodes(graph.node, opsets)
        for role, values in (("input", graph.input), ("output", graph.output)):
            for value in values:
                kind = value.type.WhichOneof("value")
                if kind not in (None, "tensor_type"):
                    self.problems.append(f"{role} {value.name!r}: it has a {kind}, not a tensor's")
                self._type(f"{role} {value.name!r}", value.type.tensor_type.elem_type)
        for tensor in graph.initializer:
            self._type(f"tensor {tensor.name!r}", tensor.data_type)

    def _type(self, owner: str, code: int) -> None:
        if code != onnx.TensorProto.UNDEFINED and code not in _tensors.TYPES:
            self.problems.append(f"{owner}: the element type {_tensors.onnx_type_name(code)}")

    def _nodes(self, nodes: Iterable[onnx.NodeProto], opsets: Mapping[str, int]) -> None:
        for node in nodes:
            reason = self._reason(node, opsets)
            if reason:
                self.problems.append(f"{_schemas.describe(node)}: {reason}")
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    self.graph(attribute.g, opsets)
                elif attribute.HasField("t"):
                    self._type(_schemas.describe(node), attribute.t.data_type)
                elif attribute.name in _TYPE_ATTRIBUTES and not _schemas.domain(node.domain):
                    self._type(_schemas.describe(node), attribute.i)

    def _reason(self, node: onnx.NodeProto, opsets: Mapping[str, int]) -> str | None:
        key = _schemas.function_key(node)
        if key in self._functions:
            if key not in self._entered:
                self._entered.add(key)
                function = self._functions[key]
                self._nodes(function.node, {**opsets, **_schemas.opsets(function.opset_import)})
                self._finished.add(key)
            return None if key in self._finished else "the function calls itself"
        if _schemas.domain(node.domain):
            return "only the default domain and the model's own functions are implemented"
        if "" not in opsets:
            return "the model imports no opset for the default domain"
        return why_unsupported(node.op_type, opsets[""])


def require_supported(model: onnx.ModelProto) -> None:
    survey = _Survey(model)
    try:
        survey.graph(model.graph, _schemas.opsets(model.opset_import))
    except RecursionError:
        raise Error("the model's functions are nested too deeply") from None
    if survey.problems:
        raise Error("\n  ".join(["the model uses what is not supported:", *survey.problems]))
