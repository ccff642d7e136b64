"""Searches for faster schedules, here or on the workers of an executor."""

from __future__ import annotations

import concurrent.futures
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from codegen import _core, _trials
from codegen._core import LoweredFunc, Model, Program, TuneResult
from codegen._errors import Error

_Path: TypeAlias = str | os.PathLike[str]
_Outcome: TypeAlias = tuple[bool, str]
# A model's functions share the budget by their time, and one with less than this share is left.
_LEAST_SHARE = 0.02
# An executor may lose a trial with its worker, through no fault of the trial's.
_MOST_ATTEMPTS = 3


def _outcomes(
    tuner: _core.Tuner, executor: concurrent.futures.Executor | None, jobs: int, *arguments: object
) -> Iterator[tuple[str, _Outcome]]:
    run: Callable[..., _Outcome] = _trials.run
    if executor is None:
        while (trial := tuner.next_trial()) is not None:
            yield trial, run(trial, *arguments)
        return
    pending: dict[concurrent.futures.Future[_Outcome], tuple[str, int]] = {}
    try:
        while True:
            while len(pending) < jobs and (trial := tuner.next_trial()) is not None:
                pending[executor.submit(run, trial, *arguments)] = trial, 1
            if not pending:
                return
            done, _ = concurrent.futures.wait(pending, return_when="FIRST_COMPLETED")
            for future in done:
                trial, attempts = pending.pop(future)
                error = "it was cancelled" if future.cancelled() else future.exception()
                if error is None:
                    yield trial, future.result()
                elif attempts < _MOST_ATTEMPTS:
                    pending[executor.submit(run, trial, *arguments)] = trial, attempts + 1
                else:
                    yield trial, (False, f"the executor lost it: {error}")
    finally:
        for future in pending:
            future.cancel()


def _model_work(
    model: Model, inputs: Mapping[str, object]
) -> tuple[list[tuple[LoweredFunc, float]], dict[str, int]]:
    """The functions that are worth tuning with their shares of a run, and the symbols' values."""
    model.run(inputs)
    times = model.profile(inputs)
    total = sum(each.seconds for each in times)
    shares = [
        (func, sum(t.seconds for t in times if t.function == func.name) / total)
        for func in model.program.functions
    ]
    return [each for each in shares if each[1] >= _LEAST_SHARE], model.sizes(inputs)


def _show(name: str, result: TuneResult, elapsed: float, seconds: float) -> None:
    gain = result.default_seconds / result.seconds
    status = f"{elapsed:.0f} of {seconds:g} s, {name}: {result.candidates} candidates, {gain:.2f}x"
    print(f"\r\033[KTuning, {status}", end="", file=sys.stderr, flush=True)


def tune(
    work: Program | LoweredFunc | Model,
    target: str | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    inputs: Mapping[str, object] | None = None,
    seconds: float = 30,
    records: _Path | None = None,
    executor: concurrent.futures.Executor | None = None,
    jobs: int = 1,
    timeout: float = 120,
    plugins: Sequence[_Path] = (),
    failures: _Path = "tune-failures",
    seed: int = 1,
    progress: Callable[[str, TuneResult], object] | None = None,
) -> dict[str, TuneResult]:
    """Searches for about `seconds`, and records each winner at once for later builds.

    Functions need a `target` and all of their `sizes`. A `graph.Model` needs `inputs`, and its
    slowest functions share the time. `records` is the file to write, if not the user's own.

    With an `executor`, `jobs` trials are under way at a time; give it one worker for each device.
    A trial that takes `timeout` seconds counts as hung. Trials run in new processes, which load
    `plugins`. `progress(name, result)` replaces the line that is shown on a terminal.
    """
    if isinstance(work, Model):
        if inputs is None or sizes is not None or target not in (None, work.target):
            raise Error("a model is tuned on its `inputs`, for its own target")
        target = work.target
        shares, sizes = _model_work(work, inputs)
    elif target is None or inputs is not None:
        raise Error("functions are tuned for a `target` and `sizes`")
    else:
        shares = [(f, 1.0) for f in (work.functions if isinstance(work, Program) else [work])]
    if jobs < 1:
        raise Error(f"jobs must be positive, not {jobs}")

    def start(func: LoweredFunc, budget: float) -> _core.Tuner:
        return _core.Tuner(func, target, dict(sizes or {}), budget, records, failures, seed)

    # A missing size is reported before any time is spent.
    for func, _ in shares:
        start(func, 0)
    libraries = [os.path.abspath(each) for each in plugins]
    on_terminal = progress is None and sys.stderr is not None and sys.stderr.isatty()
    results, began, left = {}, time.monotonic(), sum(share for _, share in shares)
    try:
        for func, share in sorted(shares, key=lambda each: -each[1]):
            tuner = start(func, (seconds - (time.monotonic() - began)) * share / left)
            left -= share
            for trial, (is_answered, text) in _outcomes(tuner, executor, jobs, timeout, libraries):
                (tuner.answer if is_answered else tuner.fail)(trial, text)
                if progress:
                    progress(func.name, tuner.result)
                elif on_terminal:
                    _show(func.name, tuner.result, time.monotonic() - began, seconds)
            results[func.name] = tuner.result
    finally:
        _trials.release()
        if on_terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
    return results
