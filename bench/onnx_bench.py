"""Kernel count, compile time and peak memory of ONNX models, each in a process of its own.

Needs `./dev python examples`. Without --model, it measures MiniLM and ResNet-18.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import codegen
from codegen.onnx._feeds import random_inputs
from peers.race import in_new_process, peak_resident_mib

sys.path.append(str(Path(__file__).parents[1] / "examples" / "python"))

_MIB = 1 << 20
_COLUMNS = (
    "Model",
    "Target",
    "Kernels",
    "Compile s",
    "Weights MiB",
    "Activations MiB",
    "/ live peak",
    "Process peak MiB",
    "Run ms",
    "onnxruntime CPU ms",
)


def fetch_models(folder: str) -> dict[str, Path]:
    import classify_photo
    import embed_sentences

    resnet = Path(folder) / "resnet18.onnx"
    net = classify_photo.load(classify_photo.DEFAULT_MODEL)
    classify_photo.export(net, np.zeros((1, 3, 224, 224), np.float32), resnet)
    minilm = embed_sentences.find(embed_sentences.DEFAULT_MODEL, "onnx/model.onnx")
    return {"MiniLM": minilm, "ResNet-18": resnet}


def best_milliseconds(run: Callable[[], object]) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + 2
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times) * 1e3


def measure(path: Path, target: str, sizes: Mapping[str, int]) -> list[object]:
    start = time.perf_counter()
    model = codegen.onnx.compile(path, target)
    inputs = random_inputs(model.inputs, sizes)
    # Drivers finish compiling at the first launch.
    model.run(inputs)
    compile_seconds = time.perf_counter() - start
    milliseconds = best_milliseconds(lambda: model.run(inputs))
    memory, peak = model.memory(inputs), peak_resident_mib()
    session = onnxruntime.InferenceSession(path)
    return [
        len(model.profile(inputs)),
        f"{compile_seconds:.1f}",
        f"{memory.weights / _MIB:.1f}",
        f"{memory.activations / _MIB:.2f}",
        f"{memory.activations / max(memory.live_peak, 1):.2f}",
        f"{peak:.0f}",
        f"{milliseconds:.1f}",
        f"{best_milliseconds(lambda: session.run(None, inputs)):.1f}",
    ]


def seconds_in_passes(blocks: int) -> float:
    """For a chain of residual blocks, on the target that builds nothing."""
    body = "".join(
        f"p{k} = MatMul(x{k}, w) r{k} = Relu(p{k}) s{k} = Add(r{k}, x{k}) x{k + 1} = Softmax(s{k}) "
        for k in range(blocks)
    )
    signature = f"deep (float[n, 64] x0, float[64, 64] w) => (float[n, 64] x{blocks})"
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 18]> {signature} {{ {body} }}'
    )
    start = time.process_time()
    codegen.onnx.compile(model, "interp")
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["llvm", "opencl", "opengl"])
    parser.add_argument("--model", action="append", default=[], help="an .onnx file")
    parser.add_argument(
        "--size", action="append", default=["sequence_length=128"], metavar="NAME=N"
    )
    arguments = parser.parse_args()
    os.environ.update(CODEGEN_CACHE="off", CODEGEN_RECORDS="off")
    sizes = {name: int(n) for name, n in (size.split("=") for size in arguments.size)}
    with tempfile.TemporaryDirectory() as folder:
        models = {Path(path).stem: Path(path) for path in arguments.model} or in_new_process(
            fetch_models, folder
        )
        print("|", " | ".join(_COLUMNS), "|\n" + "|---" * len(_COLUMNS) + "|")
        for name, path in models.items():
            for target in arguments.targets:
                row = [name, target, *in_new_process(measure, path, target, sizes)]
                print("|", " | ".join(map(str, row)), "|", flush=True)
    shallow, deep = (min(seconds_in_passes(blocks) for _ in range(2)) for blocks in (30, 300))
    print(f"\nOur passes: {shallow:.2f} s for 30 blocks, {deep / shallow:.1f} times that for 300")


if __name__ == "__main__":
    main()
