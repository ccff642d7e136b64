"""The node tests of the onnx package, and how one is judged."""

import dataclasses
import re
import warnings

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner
from random_models import run_onnxruntime, run_reference

import codegen
from codegen.onnx._tensors import TYPES

# Their expected values are random draws, or hold the rounding errors of NumPy's FFT.
_NOT_JUDGED = {"Bernoulli", "RandomUniformLike", "DFT", "STFT"}


# Cases whose stored values are not what their graphs compute. Each is compared with an independent
# run of its graph instead, at its own tolerance, and never counts as passed.
_DISPUTED = {
    # The values are LogSoftmax's own, but the graph takes the log of a sum that rounds to 1.
    r"logsoftmax_small_log_probability_.*_expanded.*": run_reference,
    # The values hold the errors of a softmax whose every step is rounded to f16.
    r"attention_4d_causal_fp16_expanded": run_onnxruntime,
}


@dataclasses.dataclass
class Case:
    name: str
    model: onnx.ModelProto
    data_sets: list
    rtol: float
    atol: float

    @property
    def operators(self):
        return {node.op_type for node in self.model.graph.node}

    @property
    def is_judged(self):
        drops = "training_dropout" in self.name and "zero_ratio" not in self.name
        return not drops and not self.operators & _NOT_JUDGED

    @property
    def is_counted(self):
        """Whether it has only the default domain, no subgraph, and tensors of our types."""
        graph = self.model.graph
        return (
            not any(node.domain for node in graph.node)
            and not any(a.HasField("g") for node in graph.node for a in node.attribute)
            and all(v.type.tensor_type.elem_type in TYPES for v in (*graph.input, *graph.output))
        )


def _array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic | int | float) else value


def load():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        loaded = load_model_tests(kind="node")
    cases = (Case(case.name, case.model, case.data_sets, case.rtol, case.atol) for case in loaded)
    return sorted(cases, key=lambda case: case.name)


def judge(case, target):
    """A verdict, and its reason. onnx's own runner compares the values."""
    oracles = [run for name, run in _DISPUTED.items() if re.fullmatch("test_" + name, case.name)]
    names = [value.name for value in case.model.graph.input]
    try:
        model = codegen.onnx.compile(case.model, target)
        for inputs, outputs in case.data_sets:
            feeds = dict(zip(names, map(_array, inputs), strict=False))
            expected = oracles[0](case.model, feeds) if oracles else list(map(_array, outputs))
            Runner.assert_similar_outputs(expected, model.run(feeds), case.rtol, case.atol)
    except (AssertionError, codegen.InternalError) as error:
        return "wrong", str(error)
    except codegen.UnsupportedError as error:
        return "beyond the target", str(error)
    except codegen.Error as error:
        return "refused", str(error)
    return "disputed" if oracles else "passed", ""
