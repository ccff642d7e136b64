"""Times contenders in turns, and holds what comes of it."""

from __future__ import annotations

import concurrent.futures
import dataclasses
import math
import multiprocessing
import os
import re
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import ClassVar, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

THREADS = int(os.environ.get("CODEGEN_THREADS") or len(os.sched_getaffinity(0)))

_ROUNDS = 9
_SAMPLE_SECONDS = 0.02


@dataclasses.dataclass(frozen=True)
class Work:
    """Enqueued by `launch`, and done when `finish` returns."""

    launch: Callable[[], object]
    finish: Callable[[], object] = lambda: None

    def seconds_each(self, launches: int) -> float:
        launch, start = self.launch, time.perf_counter()
        for _ in range(launches):
            launch()
        self.finish()
        return (time.perf_counter() - start) / launches


@dataclasses.dataclass(frozen=True)
class Figure:
    median: float
    # Half the distance between the quartiles, over the median.
    spread: float
    unit: str = "s"

    @staticmethod
    def of(samples: list[float]) -> Figure:
        low, median, high = statistics.quantiles(samples, method="inclusive")
        return Figure(median, (high - low) / 2 / median)

    def __str__(self) -> str:
        if self.unit != "s":
            return f"{self.median:g} {self.unit}"
        units = ((1, "s"), (1e3, "ms"), (1e6, "us"))
        scale, unit = next((each for each in units if self.median * each[0] >= 1), units[-1])
        return f"{self.median * scale:.4g} {unit} ±{self.spread:.0%}"


@dataclasses.dataclass(frozen=True)
class Result:
    HEADER: ClassVar[str] = (
        "| Work | Target | Build | Ours | Peer | Theirs | Ratio | Of the limit |\n"
        + "|---" * 8
        + "|"
    )

    table: str
    work: str
    target: str
    # How ours was built: "symbolic", "sized" or "tuned"; or from a "cold" or "warm" cache.
    build: str
    ours: Figure
    peer: str
    theirs: Figure
    # Ours over the copy's bandwidth or the peak of arithmetic, where one is the limit.
    share_of_limit: float | None = None

    @property
    def ratio(self) -> float:
        return self.theirs.median / self.ours.median

    def __str__(self) -> str:
        share = "" if self.share_of_limit is None else f"{self.share_of_limit:.0%}"
        cells = [self.work, self.target, self.build, self.ours, self.peer, self.theirs]
        return f"| {' | '.join(map(str, cells))} | {self.ratio:.2f} | {share} |"


def _wait_for_quiet() -> None:
    """Returns when the last contender's threads have stopped spinning."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def race(contenders: Mapping[str, Work]) -> dict[str, Figure]:
    """They take turns, so that a change in the machine's load falls on all alike."""
    seconds = {}
    for name, work in contenders.items():
        work.seconds_each(1)
        count = 1
        while (each := work.seconds_each(count)) * count < _SAMPLE_SECONDS / 4:
            count *= 4
        seconds[name] = each
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(_ROUNDS if sum(seconds.values()) < 2 else _ROUNDS // 3):
        for name, work in contenders.items():
            _wait_for_quiet()
            # This wakes its threads and fills the caches, which a long launch does not notice.
            if seconds[name] < 0.2:
                work.seconds_each(1)
            samples[name].append(work.seconds_each(math.ceil(_SAMPLE_SECONDS / seconds[name])))
    return {name: Figure.of(times) for name, times in samples.items()}


def in_new_process(function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *args, **kwargs).result()


def peak_resident_mib() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10
