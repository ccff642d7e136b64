"""Whole models beside onnxruntime: their speed, their peak memory, and a warm start."""

from __future__ import annotations

import functools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from peers.race import THREADS, Figure, Result, Work, in_new_process, peak_resident_mib, race

_PEER = "onnxruntime"
_Run = Callable[[Any], Any]


def _open(who: str, path: Path, records: Path | None = None) -> _Run:
    """Imports only what it needs, since memory is measured by the process."""
    if who != _PEER:
        import codegen.onnx

        return codegen.onnx.compile(path, who, records=records).run
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)


def _start(who: str, path: Path, inputs: Any, cache: str) -> tuple[float, int]:
    """The seconds from after the imports to the first result, and the process's peak in MiB."""
    os.environ["CODEGEN_CACHE"] = cache
    __import__(_PEER if who == _PEER else "codegen.onnx")
    start = time.perf_counter()
    run = _open(who, path)
    run(inputs)
    seconds = time.perf_counter() - start
    run(inputs)
    return seconds, peak_resident_mib()


def _speed(
    name: str, path: Path, inputs: Any, target: str, tune_seconds: float
) -> Iterator[Result]:
    import codegen.onnx

    theirs = _open(_PEER, path)
    runs = {"symbolic": _open(target, path)}
    if tune_seconds > 0:
        with tempfile.TemporaryDirectory() as folder:
            records = Path(folder) / "records.jsonl"
            codegen.onnx.compile(path, target).tune(inputs, seconds=tune_seconds, records=records)
            runs["tuned"] = _open(target, path, records)
    expected = theirs(inputs)[0]
    for run in runs.values():
        error = np.abs(run(inputs)[0] - expected).max()
        assert error <= 1e-4 * np.abs(expected).max(), f"{name} is wrong"
    runs[_PEER] = theirs
    timings = race({who: Work(functools.partial(run, inputs)) for who, run in runs.items()})
    peer = timings.pop(_PEER)
    for build, timing in timings.items():
        yield Result("Models", name, target, build, timing, _PEER, peer)


def _starts(name: str, path: Path, inputs: Any, target: str) -> Iterator[Result]:
    rounds = []
    for _ in range(2):
        with tempfile.TemporaryDirectory() as cache:
            order = (target, target, _PEER)
            rounds.append([in_new_process(_start, who, path, inputs, cache) for who in order])
    (cold, cold_peak), (warm, warm_peak), (_, their_peak) = (
        (Figure.of([seconds for seconds, _ in samples]), max(peak for _, peak in samples))
        for samples in zip(*rounds, strict=True)
    )
    yield Result("Warm start", name, target, "symbolic", warm, "a cold start", cold)
    theirs = Figure(their_peak, 0, "MiB")
    for build, peak in (("cold", cold_peak), ("warm", warm_peak)):
        yield Result("Peak memory", name, target, build, Figure(peak, 0, "MiB"), _PEER, theirs)


def measure(target: str, folder: Path, tune_seconds: float) -> Iterator[Result]:
    from peers import networks

    for name in networks.NAMES:
        path = networks.find(name, folder)
        inputs = networks.inputs(name, path)
        yield from _speed(name, path, inputs, target, tune_seconds)
        yield from _starts(name, path, inputs, target)
