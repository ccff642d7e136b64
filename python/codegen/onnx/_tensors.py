"""ONNX's element types, and its tensors as arrays."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto

from codegen import Error
from codegen.onnx._arrays import DTYPES, Array

TYPES: dict[int, str] = {
    TensorProto.BOOL: "bool",
    TensorProto.INT8: "i8",
    TensorProto.INT16: "i16",
    TensorProto.INT32: "i32",
    TensorProto.INT64: "i64",
    TensorProto.UINT8: "u8",
    TensorProto.UINT16: "u16",
    TensorProto.UINT32: "u32",
    TensorProto.UINT64: "u64",
    TensorProto.FLOAT16: "f16",
    TensorProto.BFLOAT16: "bf16",
    TensorProto.FLOAT: "f32",
    TensorProto.DOUBLE: "f64",
}
CODES = {type: code for code, type in TYPES.items()}


def onnx_type_name(code: int) -> str:
    known = code in TensorProto.DataType.values()
    return TensorProto.DataType.Name(code).lower() if known else f"number {code}"


def type_of(code: int) -> str:
    if code not in TYPES:
        raise Error(f"the element type {onnx_type_name(code)} is not supported")
    return TYPES[code]


def _external_file(location: str, model_path: Path | None) -> Path:
    if model_path is None:
        raise Error(f"its data is in the file {location!r}: compile the model from its path")
    leaves = Error(f"its data file {location!r} is outside the model's folder")
    if os.path.isabs(location) or Path(os.path.normpath(location)).parts[:1] == ("..",):
        raise leaves
    file = Path(os.path.realpath(model_path.parent / location))
    # A download cache links both the model and its data into one other folder.
    if not any(
        map(file.is_relative_to, (model_path.parent.resolve(), model_path.resolve().parent))
    ):
        raise leaves
    if not file.is_file():
        raise Error(f"its data file {str(model_path.parent / location)!r} is missing")
    return file


def _read_external(tensor: TensorProto, model_path: Path | None) -> Array:
    fields = {entry.key: entry.value for entry in tensor.external_data}
    location = fields.get("location", "")
    file = _external_file(location, model_path)
    dtype, count = DTYPES[type_of(tensor.data_type)], math.prod(tensor.dims)
    size, offset = count * dtype.itemsize, int(fields.get("offset", 0))
    if int(fields.get("length", size)) != size:
        raise Error(f"its shape takes {size} bytes, but its data has {fields['length']}")
    available = file.stat().st_size
    if offset < 0 or offset + size > available:
        raise Error(
            f"it needs bytes {offset} to {offset + size} of {location!r}, which has {available}"
        )
    return np.fromfile(file, dtype, count, offset=offset).reshape(tensor.dims)


def _read(tensor: TensorProto, model_path: Path | None) -> Array:
    type_of(tensor.data_type)
    if any(extent < 0 for extent in tensor.dims):
        raise Error(f"its shape {list(tensor.dims)} is negative")
    if tensor.data_location == TensorProto.EXTERNAL:
        array = _read_external(tensor, model_path)
    else:
        array = onnx.numpy_helper.to_array(tensor)
    # A file may hold any byte in a bool, and kernels expect 0 or 1.
    return array.view(np.uint8).astype(bool) if array.dtype == bool else array


def _densify(sparse: onnx.SparseTensorProto, model_path: Path | None) -> Array:
    values, indices = _read(sparse.values, model_path), _read(sparse.indices, model_path)
    dense = np.zeros(tuple(sparse.dims), values.dtype)
    (dense.reshape(-1) if indices.ndim == 1 else dense)[tuple(np.atleast_2d(indices.T))] = values
    return dense


def to_array(tensor: TensorProto | onnx.SparseTensorProto, model_path: Path | None) -> Array:
    """The tensor's elements. External data is looked for beside `model_path`."""
    name = tensor.name if isinstance(tensor, TensorProto) else tensor.values.name
    try:
        if isinstance(tensor, TensorProto):
            return _read(tensor, model_path)
        return _densify(tensor, model_path)
    except (Error, OSError) as error:
        raise Error(f"tensor {name!r}: {error}") from None
    except (ValueError, TypeError, IndexError, OverflowError, MemoryError) as error:
        raise Error(f"tensor {name!r} is corrupt: {error}") from None


def initializers(graph: onnx.GraphProto, model_path: Path | None) -> dict[str, Array]:
    dense = {tensor.name: to_array(tensor, model_path) for tensor in graph.initializer}
    return dense | {s.values.name: to_array(s, model_path) for s in graph.sparse_initializer}


def has_external_data(message: Any) -> bool:
    """Whether any tensor in this part of a model keeps its elements in another file."""
    if isinstance(message, TensorProto):
        return bool(message.data_location == TensorProto.EXTERNAL)
    for field, value in message.ListFields():
        if field.message_type is not None and field.name != "value_info":
            parts = [value] if hasattr(value, "ListFields") else value
            if any(map(has_external_data, parts)):
                return True
    return False
