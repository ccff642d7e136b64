"""Runs a model here and in onnxruntime, and finds where the two part."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from codegen import Error
from codegen.onnx._arrays import Array
from codegen.onnx._model import Builder, Model

if TYPE_CHECKING:
    import onnx

    from codegen.onnx._source import ModelLike

# Of the tensor's largest magnitude, since sums cancel and errors accumulate from layer to layer.
_TOLERANCES = {"float16": 1e-2, "bfloat16": 8e-2, "float32": 1e-4, "float64": 1e-9}


@dataclasses.dataclass(frozen=True)
class Difference:
    """How one tensor compares. `error` is a fraction of its largest finite magnitude."""

    tensor: str
    node: str
    matches: bool
    error: float
    detail: str


@dataclasses.dataclass(frozen=True)
class Comparison:
    outputs: list[Difference]
    # If an output differs, the first tensor in the graph's order that does.
    first_divergence: Difference | None

    @property
    def matches(self) -> bool:
        return self.first_divergence is None

    def __str__(self) -> str:
        lines = [
            f"{'ok     ' if d.matches else 'DIFFERS'} {d.tensor!r}: {d.detail}"
            for d in self.outputs
        ]
        if (first := self.first_divergence) is not None:
            lines.append(
                f"The first to diverge is {first.node}, in {first.tensor!r}: {first.detail}"
            )
        return "\n".join(lines)


def _measure(actual: Array, expected: Array, tolerance: float | None) -> tuple[bool, float, str]:
    ours, theirs = (f"{array.dtype}{list(array.shape)}" for array in (actual, expected))
    if ours != theirs:
        return False, np.inf, f"it is {ours}, and in onnxruntime {theirs}"
    a, b = actual.astype(np.float64), expected.astype(np.float64)
    equal = (actual == expected) | (np.isnan(a) & np.isnan(b))
    if equal.all():
        return True, 0.0, f"{ours}, equal"
    with np.errstate(all="ignore"):
        errors = np.abs(a - b) / (np.abs(b[np.isfinite(b)]).max(initial=0) or 1)
    errors = np.where(equal, -1, np.where(np.isnan(errors), np.inf, errors))
    worst = np.unravel_index(errors.argmax(), errors.shape)
    error, default = float(errors[worst]), _TOLERANCES.get(actual.dtype.name)
    matches = default is not None and error <= (default if tolerance is None else tolerance)
    where = f"at {[int(i) for i in worst]}, {actual[worst]!s} against {expected[worst]!s}"
    return matches, error, f"{ours}, error {error:.1e} ({where})"


def _run_onnxruntime(model: onnx.ModelProto, path: Path | None, inputs: Mapping[str, Array]) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise Error("the comparison needs onnxruntime: pip install onnxruntime") from None
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    if path is not None:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, str(path.parent))
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        return session.run(None, dict(inputs))
    except Exception as error:  # Its errors have no narrower base class.
        raise Error(f"onnxruntime cannot run the model: {error}") from None


def compare(
    model: ModelLike,
    inputs: Mapping[str, Array],
    target: str = "llvm",
    *,
    tolerance: float | None = None,
) -> Comparison:
    """Compares a model's outputs with onnxruntime's, and if they differ, every tensor in it.

    Integers must be equal. Floats may differ by `tolerance` times the tensor's largest magnitude:
    by default 1e-4 for f32.
    """
    import onnx

    from codegen.onnx import _schemas
    from codegen.onnx._importer import in_order
    from codegen.onnx._source import Source, read

    proto, path = read(model)
    nodes = in_order(proto.graph.node)
    makers = {name: _schemas.describe(node) for node in nodes for name in node.output if name}

    def differences(variant: onnx.ModelProto) -> Sequence[Difference]:
        actual = Model(Builder(target), Source(variant, path)).run(inputs)
        expected = _run_onnxruntime(variant, path, inputs)
        return [
            Difference(value.name, makers.get(value.name, "an input"), *_measure(a, b, tolerance))
            for value, a, b in zip(variant.graph.output, actual, expected, strict=True)
        ]

    outputs = list(differences(proto))
    first = next((d for d in outputs if not d.matches), None)
    if first is not None:
        exposed = onnx.ModelProto()
        exposed.CopyFrom(proto)
        del exposed.graph.output[:]
        exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in makers)
        # Exposing every tensor stops most fusion, and so can hide the fault.
        hidden = dataclasses.replace(first, detail=f"{first.detail}, but only when it is fused")
        first = next((d for d in differences(exposed) if not d.matches), hidden)
    return Comparison(outputs, first)
