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


def test_a_file_is_read_as_protobuf_reads_it(tmp_path, host_target):
    expected = write_model(tmp_path / "m.onnx", 1)
    model, rest = onnx.load(tmp_path / "m.onnx"), onnx.ModelProto()
    weights = numpy_helper.to_array(model.graph.initializer.pop())
    rest.graph.initializer.append(onnx.helper.make_tensor("w", 1, weights.shape, weights.ravel()))
    # Fields 100 of each fixed size are unknown, and two messages in a row merge.
    unknown = b"\xa1\x06" + bytes(8) + b"\xa5\x06" + bytes(4)
    (tmp_path / "m.onnx").write_bytes(
        model.SerializeToString() + unknown + rest.SerializeToString()
    )
    [y] = codegen.onnx.compile(tmp_path / "m.onnx", host_target).run({"x": X})
    np.testing.assert_array_equal(y, expected)


def test_compiling_a_file_holds_its_weights_once(tmp_path, host_target):
    layers, side = 64, 512
    nodes = " ".join(f"x{i + 1} = MatMul(x{i}, w{i})" for i in range(layers))
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["" : 18]>
        chain (float[n, {side}] x0) => (float[n, {side}] x{layers}) {{ {nodes} }}"""
    )
    identity = np.eye(side, dtype=np.float32)
    model.graph.initializer.extend(
        numpy_helper.from_array(identity, f"w{i}") for i in range(layers)
    )
    onnx.save(model, tmp_path / "large.onnx")
    write_model(tmp_path / "small.onnx", 1)
    script = f"""
import re, codegen.onnx
for path in "small.onnx", "large.onnx":
    codegen.onnx.compile(path, {host_target!r})
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    before, after = (1024 * int(kib) for kib in output.split())
    assert after - before < 1.5 * layers * identity.nbytes


def test_a_file_that_is_needed_again_must_not_be_overwritten(tmp_path, host_target):
    path = tmp_path / "m.onnx"
    text = """<ir_version: 10, opset_import: ["" : 18]>
        g (float[6, 40] x, int64[2] shape) => (y) { y = Reshape(x, shape) }"""
    onnx.save(onnx.parser.parse_model(text), path)
    feeds = {"x": X, "shape": np.array([8, 30])}
    first, second = (codegen.onnx.compile(path, host_target) for _ in range(2))
    np.testing.assert_array_equal(first.run(feeds)[0], X.reshape(8, 30))
    write_model(path, 1)
    with pytest.raises(codegen.Error, match="has been overwritten"):
        second.run(feeds)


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
