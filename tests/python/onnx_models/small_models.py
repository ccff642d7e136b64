"""Models for tests, written in ONNX's text syntax."""

import numpy as np
import onnx


def parse(text, opset=18, **weights):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>'
    model = onnx.parser.parse_model(header + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())
    return model


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)
