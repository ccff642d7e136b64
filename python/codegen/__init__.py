"""A kernel compiler: write a tensor function once, and run it on a CPU or a GPU.

    module = codegen.build(codegen.parse(text), target="opencl")
    y = module["softmax"](x).numpy()

`codegen.ir` and `FunctionBuilder` write functions without text, and `codegen.graph` compiles whole
models. `codegen.onnx` and `codegen.torch` are imported when first used.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from codegen import _core, _triton, graph, ir
from codegen._check import check
from codegen._core import (
    CheckReport,
    Device,
    Function,
    KernelTime,
    LoweredFunc,
    Module,
    Parameter,
    Program,
    Tensor,
    TuneResult,
    backends,
    build,
    cuda_stream,
    device,
    device_names,
    emit,
    from_dlpack,
    load,
    load_plugin,
    parse,
    parse_file,
)
from codegen._errors import (
    Error,
    InternalError,
    InterpretError,
    MismatchError,
    ShapeError,
    SourceError,
    UnsupportedError,
)
from codegen._tune import tune
from codegen.builder import FunctionBuilder

_triton.guard_import()

__version__: str = vars(_core)["__version__"]

__all__ = [
    "CheckReport",
    "Device",
    "Error",
    "Function",
    "FunctionBuilder",
    "InternalError",
    "InterpretError",
    "KernelTime",
    "LoweredFunc",
    "MismatchError",
    "Module",
    "Parameter",
    "Program",
    "ShapeError",
    "SourceError",
    "Tensor",
    "TuneResult",
    "UnsupportedError",
    "__version__",
    "backends",
    "build",
    "check",
    "cuda_stream",
    "device",
    "device_names",
    "emit",
    "from_dlpack",
    "graph",
    "ir",
    "load",
    "load_plugin",
    "parse",
    "parse_file",
    "tune",
]

if TYPE_CHECKING:
    import codegen.onnx
    import codegen.torch  # noqa: F401
else:

    def __getattr__(name: str) -> ModuleType:
        if name in ("onnx", "torch"):
            return importlib.import_module(f"codegen.{name}")
        raise AttributeError(f"module 'codegen' has no attribute {name!r}")
