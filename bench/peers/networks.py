"""The models that are measured, as ONNX files."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

# The architectures come with the onnx package, which fills their weights with one number.
_LIGHT = {"ResNet-50": "resnet50", "SqueezeNet": "squeezenet", "ShuffleNet": "shufflenet"}
NAMES = [*_LIGHT, "MiniLM"]
_TOKENS = 128


def _with_random_weights(name: str) -> onnx.ModelProto:
    model = onnx.load(Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx")
    graph, rng = model.graph, np.random.default_rng(1)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = constants.pop(node.input[0])
        # Each layer keeps the size of its input, and a variance is positive.
        weights = (
            rng.standard_normal(shape) / math.sqrt(math.prod(shape[1:]))
            if len(shape) > 1
            else rng.uniform(0.5, 1, shape)
        )
        constants[node.output[0]] = weights.astype(np.float32)
        graph.node.remove(node)
    inputs = [x for x in graph.input if all(x.name != each.name for each in graph.initializer)]
    initializers = [numpy_helper.from_array(array, key) for key, array in constants.items()]
    graph = onnx.helper.make_graph(graph.node, name, inputs, graph.output, initializers)
    return onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=7)


def find(name: str, folder: Path) -> Path:
    if name == "MiniLM":
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    path = folder / f"{_LIGHT[name]}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(_with_random_weights(_LIGHT[name]), path)
    return path


def inputs(name: str, path: Path) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    if name == "MiniLM":
        tokens = rng.integers(1000, 20000, (1, _TOKENS))
        mask, kinds = np.ones_like(tokens), np.zeros_like(tokens)
        return {"input_ids": tokens, "attention_mask": mask, "token_type_ids": kinds}
    return {onnx.load(path).graph.input[0].name: rng.random((1, 3, 224, 224), np.float32)}
