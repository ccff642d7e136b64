"""Reads a model, and keeps what is needed to import it again for other shapes."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import onnx
from google.protobuf.message import DecodeError

from codegen import Error
from codegen.onnx import _initializers, _schemas, _support, _tensors
from codegen.onnx._arrays import Array
from codegen.onnx._model_file import unreadable
from codegen.onnx._signature import Signature, TensorInfo

ModelLike: TypeAlias = str | os.PathLike[str] | bytes | onnx.ModelProto


def _extent(dim: onnx.TensorShapeProto.Dimension) -> int | str | None:
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    return None if dim.dim_param in ("", "?") else str(dim.dim_param)


def _info(value: onnx.ValueInfoProto) -> TensorInfo:
    tensor = value.type.tensor_type
    shape = tuple(map(_extent, tensor.shape.dim)) if tensor.HasField("shape") else None
    return TensorInfo(value.name, _tensors.TYPES.get(tensor.elem_type), shape)


def _not_a_model(name: str, detail: str = "") -> Error:
    return Error(f"{name} is cut short, corrupt, or not an ONNX model{detail}")


def _parse(model: bytes | onnx.ModelProto, name: str = "the model") -> onnx.ModelProto:
    if isinstance(model, bytes):
        try:
            model = onnx.ModelProto.FromString(model)
        except DecodeError:
            raise _not_a_model(name) from None
    if not isinstance(model, onnx.ModelProto):
        raise Error(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")
    for part, present in (("graph", model.HasField("graph")), ("opset", model.opset_import)):
        if not present:
            raise _not_a_model(name, f": it has no {part}")
    return model


def read(model: ModelLike) -> tuple[onnx.ModelProto, Path | None]:
    """The model without its external data, and the file that it came from."""
    if not isinstance(model, str | os.PathLike):
        return _parse(model), None
    try:
        contents = Path(model).read_bytes()
    except (OSError, ValueError) as error:
        raise unreadable(model, error) from None
    return _parse(contents, repr(str(model))), Path(model).absolute()


class Source:
    """A model whose operators are all supported. It shares nothing with the proto it came from."""

    def __init__(
        self, model: onnx.ModelProto, path: Path | None, weights: Mapping[str, Array] = {}
    ) -> None:
        """`weights` are initializers that have been taken out of `model`."""
        _support.require_supported(model)
        graph = model.graph
        self.path = path
        # Whether the model's own file holds all of it.
        self.is_whole = not _tensors.has_external_data(model)
        self.opsets = _schemas.opsets(model.opset_import)
        self.weights = {**weights, **_tensors.initializers(graph, path)}
        # Copies, since any part of a proto keeps all of its memory alive.
        self.nodes = list(onnx.GraphProto(node=graph.node).node)
        self.functions = _schemas.local_functions(onnx.ModelProto(functions=model.functions))
        inputs = {value.name: _info(value) for value in graph.input}
        outputs = [_info(value) for value in graph.output]
        self.signature = Signature(inputs, outputs, frozenset(inputs.keys() & self.weights.keys()))
        if len(inputs) != len(graph.input):
            raise Error("two of the model's inputs have one name")
        if not outputs:
            raise Error("the model has no outputs")


def read_source(descriptor: int, path: Path, name: str) -> Source:
    """From an open file, whose weights it holds only once."""
    weights = {}
    try:
        model, initializers = _initializers.split(descriptor)
        for tensor in initializers:
            if tensor.data_type in _tensors.TYPES and not _tensors.has_external_data(tensor):
                weights[tensor.name] = _tensors.to_array(tensor, path)
            else:
                model.graph.initializer.append(tensor)
    except DecodeError:
        raise _not_a_model(name) from None
    return Source(_parse(model, name), path, weights)
