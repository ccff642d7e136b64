"""The standard `onnx.backend` interface. The module itself is a backend too.

    outputs = codegen.onnx.backend.prepare(model, target="opencl").run([x])

Keyword arguments go to `codegen.onnx.compile`. Without `target`, the device "CPU" means `llvm`,
and "CUDA" or "CUDA:1" means `cuda`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx.backend import base

import codegen
from codegen import Error
from codegen.onnx import _support
from codegen.onnx._model import Model, compile

__all__ = [
    "Backend",
    "BackendRep",
    "is_compatible",
    "prepare",
    "run_model",
    "run_node",
    "supports_device",
]


def _target(device: str) -> str:
    kind, _, number = device.partition(":")
    if kind not in ("CPU", "CUDA"):
        raise Error(f"the device is {device!r}, not CPU or CUDA")
    return "llvm" if kind == "CPU" else f"cuda:device={number or 0}"


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, object]:
    if isinstance(inputs, Mapping):
        return inputs
    arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(arrays) != len(names):
        raise Error(f"got {len(arrays)} inputs for {', '.join(map(repr, names))}")
    return dict(zip(names, arrays, strict=True))


class BackendRep(base.BackendRep):
    def __init__(self, model: Model) -> None:
        self.model = model
        self._outputs = base.namedtupledict("Outputs", [output.name for output in model.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a mapping, a list or one array. The result can be indexed by position or name."""
        feeds = _by_name([x.name for x in self.model.inputs], inputs)
        return self._outputs(*self.model.run(feeds))


class Backend(base.Backend):
    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            _support.require_supported(model)
        except Error:
            return False
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        # onnx's test runner passes a case's tolerances along.
        options = {name: value for name, value in kwargs.items() if name not in ("rtol", "atol")}
        return BackendRep(compile(model, options.pop("target", None) or _target(device), **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: object = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """`opset_version` defaults to the newest."""
        feeds = _by_name([name for name in node.input if name], inputs)
        graph = onnx.GraphProto(
            node=[node],
            input=[onnx.ValueInfoProto(name=name) for name in feeds],
            output=[onnx.ValueInfoProto(name=name) for name in node.output if name],
        )
        version = kwargs.pop("opset_version", onnx.defs.onnx_opset_version())
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", version)])
        return cls.prepare(model, device, **kwargs).run(feeds)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        try:
            codegen.device(_target(device))
        except Error:
            return False
        return True


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
