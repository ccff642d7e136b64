"""Real models with real weights, from huggingface.co, against onnxruntime; and their examples."""

import importlib
import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import codegen

pytestmark = pytest.mark.full

_PHOTO = "/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg"


def import_example(examples, name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(examples / "python")
        return importlib.import_module(name)


def run_example(examples, name, *arguments):
    command = [sys.executable, examples / "python" / name, *arguments]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output(command, text=True, env=environment).splitlines()


def assert_matches_onnxruntime(model, session, inputs):
    [actual], [expected] = model.run(inputs), session.run(None, inputs)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)
    print(f"{expected.shape}: the largest difference is {np.abs(actual - expected).max():.1e}")


def test_minilm_serves_every_size_from_one_compile(examples, target):
    example = import_example(examples, "embed_sentences")
    path = example.find(example.DEFAULT_MODEL, "onnx/model.onnx")
    model, session = codegen.onnx.compile(path, target), onnxruntime.InferenceSession(path)
    sentences = example.DEFAULT_SENTENCES
    for batch in ([""], sentences[:1], sentences[1:], [" ".join(sentences * 2), sentences[0]]):
        assert_matches_onnxruntime(model, session, example.tokenize(example.DEFAULT_MODEL, batch))
    assert model.compile_count == 1
    memory = model.memory(example.tokenize(example.DEFAULT_MODEL, sentences))
    assert memory.activations <= 1.3 * memory.live_peak


@pytest.fixture(scope="module")
def resnet(examples, tmp_path_factory):
    example = import_example(examples, "classify_photo")
    net, path = (
        example.load(example.DEFAULT_MODEL),
        tmp_path_factory.mktemp("resnet") / "model.onnx",
    )
    image = example.preprocess(net, _PHOTO)
    example.export(net, image, path)
    return path, {"image": image}


def check_resnet(resnet, target):
    path, inputs = resnet
    model = codegen.onnx.compile(path, target)
    assert_matches_onnxruntime(model, onnxruntime.InferenceSession(path), inputs)
    memory = model.memory(inputs)
    assert memory.activations <= 1.3 * memory.live_peak


def test_resnet(resnet, target):
    check_resnet(resnet, target)


def test_resnet_on_fragment_shaders(resnet):
    check_resnet(resnet, "opengl:stage=fragment")


def test_the_embedding_example(examples, host_target):
    lines = run_example(examples, "embed_sentences.py", "--target", host_target)
    assert "Knead the dough" in lines[1]


def test_the_classifying_example(examples, host_target):
    lines = run_example(examples, "classify_photo.py", _PHOTO, "--target", host_target)
    assert any("uniform" in line for line in lines)
