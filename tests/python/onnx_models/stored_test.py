"""What outlasts a process: saved models, the compile cache and tuning records."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import codegen

X = np.arange(6 * 40, dtype=np.float32).reshape(6, 40) % 5


def write_model(path, seed, **options):
    weights = np.random.default_rng(seed).integers(-2, 3, (40, 70)).astype(np.float32)
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 18]>
        dense (float[n, 40] x) => (float[n, 70] y) { p = MatMul(x, w) y = Relu(p) }"""
    )
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    onnx.save(model, path, **options)
    return np.maximum(X @ weights, 0)


def test_a_saved_model_runs(tmp_path, target):
    expected = write_model(tmp_path / "m.onnx", 1)
    codegen.onnx.compile(tmp_path / "m.onnx", target).save(tmp_path / "saved.cgm")
    codegen.onnx.compile_to_file(tmp_path / "m.onnx", target, tmp_path / "direct.cgm")
    for name in ("saved.cgm", "direct.cgm"):
        [y] = codegen.graph.load(tmp_path / name).run({"x": X})
        np.testing.assert_array_equal(y.numpy(), expected)


@pytest.mark.parametrize("is_external", [False, True])
def test_the_cache_follows_the_weights(tmp_path, monkeypatch, host_target, is_external):
    monkeypatch.setenv("CODEGEN_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "m.onnx"
    for seed in (1, 2):
        (tmp_path / "w.bin").unlink(missing_ok=True)
        expected = write_model(path, seed, save_as_external_data=is_external, location="w.bin")
        for is_warm in (False, True):
            built = []
            model = codegen.onnx.compile(
                path, host_target, progress=lambda *n, b=built: b.append(n)
            )
            np.testing.assert_array_equal(model.run({"x": X})[0], expected)
            assert is_external or bool(built) != is_warm


def test_a_cached_model_loads_no_compiler_and_no_onnx(tmp_path, monkeypatch, host_target):
    monkeypatch.setenv("CODEGEN_CACHE", str(tmp_path / "cache"))
    expected = write_model(tmp_path / "m.onnx", 1)
    np.save(tmp_path / "x.npy", X)
    script = f"""
import sys, numpy, codegen.onnx
[y] = codegen.onnx.compile("m.onnx", {host_target!r}).run({{"x": numpy.load("x.npy")}})
numpy.save("y.npy", y)
print("onnx" in sys.modules, "llvm" in open("/proc/self/maps").read().lower())
"""
    for loaded in (f"True {host_target == 'llvm'}", "False False"):
        output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
        assert output.strip() == loaded
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected)


def test_a_corrupt_cached_model_is_rebuilt(tmp_path, monkeypatch, host_target):
    monkeypatch.setenv("CODEGEN_CACHE", str(tmp_path / "cache"))
    expected = write_model(tmp_path / "m.onnx", 1)
    codegen.onnx.compile(tmp_path / "m.onnx", host_target)
    for entry in (tmp_path / "cache").glob("*.cgc"):
        entry.write_bytes(entry.read_bytes()[:-9] + b"corrupted")
    [y] = codegen.onnx.compile(tmp_path / "m.onnx", host_target).run({"x": X})
    np.testing.assert_array_equal(y, expected)


def test_a_tuned_model_is_right_at_every_size(tmp_path, host_target):
    expected, records = write_model(tmp_path / "m.onnx", 1), tmp_path / "records.jsonl"
    model = codegen.onnx.compile(tmp_path / "m.onnx", host_target, records=records)
    [result] = model.tune({"x": X}, seconds=3).values()
    assert result.default_seconds > 0 and not result.dropped
    tuned = codegen.onnx.compile(tmp_path / "m.onnx", host_target, records=records)
    for rows in (6, 5):
        np.testing.assert_array_equal(tuned.run({"x": X[:rows]})[0], expected[:rows])
