"""`python -m codegen.onnx`, which compares a model with onnxruntime."""

import numpy as np
import onnx
import pytest
from small_models import normal, parse

from codegen.onnx.__main__ import main
from codegen.onnx._operators import OPERATORS


@pytest.fixture
def path(tmp_path):
    proto = parse(
        """g (float[n, 40] x) => (float[n, 40] y) {
          [project] p = MatMul(x, w)
          [squash] s = Tanh(p)
          [finish] y = Add(s, x)
        }""",
        w=normal(40, 40),
    )
    onnx.save(proto, tmp_path / "model.onnx", save_as_external_data=True)
    return str(tmp_path / "model.onnx")


def test_a_model_that_matches(path, target, capsys):
    assert main([path, "--target", target, "--size", "n=3"]) == 0
    assert capsys.readouterr().out.startswith("ok      'y': float32[3, 40]")


def test_the_first_node_that_diverges_is_named(path, host_target, capsys, monkeypatch, tmp_path):
    monkeypatch.setitem(OPERATORS, "Tanh", OPERATORS["Sigmoid"])
    np.save(tmp_path / "x.npy", normal(2, 40))
    assert main([path, "--target", host_target, "--input", f"x={tmp_path / 'x.npy'}"]) == 1
    assert "The first to diverge is Tanh node 'squash'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--size", "m=3"], "no dimension 'm'"),
        (["--input", "x=nowhere.npy"], "cannot read 'nowhere.npy'"),
        (["--target", "abacus"], "abacus"),
    ],
)
def test_bad_arguments(path, arguments, cause, capsys):
    assert main([path, *arguments]) == 1
    assert cause in capsys.readouterr().err
