"""ONNX models on generated kernels.

    model = codegen.onnx.compile("model.onnx", target="opencl")
    [y] = model.run({"input": x})

`codegen.onnx.backend` is the standard `onnx.backend` interface, and `python -m codegen.onnx`
compares a model with onnxruntime.
"""

from codegen.onnx._compare import Comparison, Difference, compare
from codegen.onnx._model import Model, compile, compile_to_file
from codegen.onnx._signature import TensorInfo

__all__ = [
    "Comparison",
    "Difference",
    "Model",
    "TensorInfo",
    "compare",
    "compile",
    "compile_to_file",
]
