"""Files that a release wrote. They are never edited or written again."""

import json
import platform
from pathlib import Path

import numpy as np
import pytest

import codegen

V1 = Path(__file__).with_name("v1")
X = np.arange(-7, 8, dtype=np.float32).reshape(3, 5) / 2


def stored(kind, target):
    path = V1 / f"{kind}-{target.replace(':', '-').replace('=', '-')}.cgm"
    if not path.exists() or (target in ("c", "llvm") and platform.machine() != "x86_64"):
        pytest.skip("none was stored for this target")
    return path


def check_module(module):
    powers = np.exp(X - X.max(1, keepdims=True))
    expected = powers / powers.sum(1, keepdims=True)
    np.testing.assert_allclose(module["softmax"](X).numpy(), expected, rtol=1e-5)
    rows = np.array([2, 0], np.int32)
    np.testing.assert_array_equal(module["pick"](X, rows, 0.5).numpy(), X[rows] / 2)
    with pytest.raises(codegen.Error, match="'table'"):
        module["pick"](X, rows + 1, 0.5).numpy()


def test_all_of_the_language_is_read():
    program = codegen.parse_file(V1 / "everything.ir")
    assert len(program.functions) == (V1 / "everything.ir").read_text().count("\nfunc ")


def test_text_keeps_its_meaning(host_target):
    check_module(codegen.build(codegen.parse_file(V1 / "kernels.ir"), host_target))


def test_steps_still_apply(host_target):
    program, steps = codegen.parse_file(V1 / "kernels.ir"), (V1 / "softmax.steps").read_text()
    check_module(codegen.build(program, host_target, schedules={"softmax": steps}))


def test_a_module_runs(target):
    check_module(codegen.load(stored("module", target)))


@pytest.mark.parametrize("target", ["c", "opengl:stage=fragment"])
def test_other_kinds_of_module_run(target):
    check_module(codegen.load(stored("module", target)))


def test_a_module_for_cuda_opens():
    assert list(codegen.load(V1 / "module-cuda.cgm")) == ["softmax", "pick"]


def test_a_model_runs(target):
    weights = np.arange(20, dtype=np.float32).reshape(5, 4) - 10
    [y] = codegen.graph.load(stored("model", target)).run({"x": X})
    np.testing.assert_array_equal(y.numpy(), np.maximum(X @ weights, 0).cumsum(1))


def test_records_still_apply(tmp_path, capfd):
    records = [json.loads(line) for line in (V1 / "tuning.jsonl").read_text().splitlines()]
    here = (json.dumps(each | {"device": codegen.device("c").name}) for each in records)
    (tmp_path / "tuning.jsonl").write_text("\n".join(here))
    program = codegen.parse_file(V1 / "kernels.ir")
    tuned = codegen.build(program, "c", records=tmp_path / "tuning.jsonl")
    check_module(tuned)
    assert capfd.readouterr().err == ""
    assert tuned.source() != codegen.build(program, "c").source()
