"""The runtime, built for AArch64, runs a saved model under qemu."""

import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import codegen

pytestmark = pytest.mark.full


def network(rng):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]> net (float[n, 3, h, w] x) => (float[n, 8] y) {
          c = Conv<pads = [1, 1, 1, 1]>(x, weights)
          t = Tanh(c)
          p = GlobalAveragePool(t)
          y = Flatten(p)
        }""")
    weights = rng.standard_normal((8, 3, 3, 3), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    return model


def test_a_saved_model(tmp_path):
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_C_COMPILER": "aarch64-linux-gnu-gcc",
        "CMAKE_CXX_COMPILER": "aarch64-linux-gnu-g++",
        "CMAKE_UNITY_BUILD": "ON",
        "CODEGEN_CLI": "OFF",
        "CODEGEN_LLVM": "OFF",
        "CODEGEN_SELF_CONTAINED": "ON",
        "CODEGEN_EXECUTABLE": Path(codegen.__file__).with_name("codegen"),
        "fmt_DIR": f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/cmake/fmt",
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    source = Path(__file__).with_name("aarch64")
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", tmp_path, *definitions], check=True)
    subprocess.run(["cmake", "--build", tmp_path, "-j", str(os.cpu_count())], check=True)

    rng = np.random.default_rng(1)
    model, x = network(rng), rng.standard_normal((2, 3, 9, 9), np.float32)
    codegen.onnx.compile_to_file(model, "llvm:triple=aarch64-linux-gnu", tmp_path / "net.cgm")
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    command = [*emulator, tmp_path / "run_model", tmp_path / "net.cgm"]
    output = subprocess.run(command, input=x.tobytes(), stdout=subprocess.PIPE, check=True).stdout
    powers = np.exp(onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0])
    expected = powers / powers.sum(1, keepdims=True)
    np.testing.assert_allclose(np.frombuffer(output, np.float32), expected.ravel(), rtol=1e-5)
