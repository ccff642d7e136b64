"""Measures us beside our peers on the devices that are present, and draws a chart."""

from __future__ import annotations

import argparse
import collections
import contextlib
import importlib
import itertools
import os
import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from peers.race import THREADS, Result, in_new_process

_TABLES = ("eight", "matmul", "models", "shaders", "first_result", "calls")


def _present_targets() -> dict[str, list[str]]:
    """By PyTorch's name for the device that they run on."""
    import torch

    import codegen

    targets = {"cpu": [name for name in codegen.backends() if name == "llvm"]}
    if torch.cuda.is_available():
        targets["cuda"] = ["cuda"]
        with contextlib.suppress(codegen.Error):
            choices = (f"opencl:device={i}" if i else "opencl" for i in itertools.count())
            gpu = torch.cuda.get_device_name()
            targets["cuda"].append(next(x for x in choices if codegen.device(x).name == gpu))
    return targets


def _calls(
    table: str, targets: dict[str, list[str]], options: argparse.Namespace
) -> Iterator[tuple[object, ...]]:
    """The arguments for each call of the table's `measure`."""
    if table == "shaders":
        yield ()
        return
    for device, names in targets.items():
        if table in ("eight", "matmul"):
            yield names, device, options.tune
        elif table != "models":
            yield names[0], device
        elif device == "cpu":
            yield names[0], options.out / "models", options.tune


def _measure(table: str, arguments: tuple[object, ...]) -> list[Result]:
    results = []
    for result in importlib.import_module(f"peers.{table}").measure(*arguments):
        print(result, flush=True)
        results.append(result)
    return results


def _summarize(results: Sequence[Result]) -> None:
    groups = collections.defaultdict(list)
    for each in results:
        groups[each.table, each.target, each.build].append(each)
    print("\n| Table | Target | Build | Geometric mean | Lowest |\n|---|---|---|---|---|")
    for key, group in groups.items():
        mean = statistics.geometric_mean(each.ratio for each in group)
        lowest = min(group, key=lambda each: each.ratio)
        print(f"| {' | '.join(key)} | {mean:.2f} | {lowest.ratio:.2f} ({lowest.work}) |")


def main() -> int:
    parser = argparse.ArgumentParser("./dev bench peers", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(_TABLES))
    parser.add_argument("--device", choices=("cpu", "cuda"), help="measure only on this one")
    parser.add_argument("--tune", type=float, default=10, help="seconds for each tuner, or 0 (10)")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="for the chart")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(_TABLES):
        parser.error(f"there is no table {unknown.pop()}; there are: {', '.join(_TABLES)}")

    # Each side chooses its own kernels, for the same threads, and reuses nothing of the user's.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for prefix in ("OMP", "OPENBLAS", "HL", "TVM"):
        os.environ[f"{prefix}_NUM_THREADS"] = str(THREADS)
    os.environ.update(CODEGEN_CACHE="off", CODEGEN_RECORDS="off")

    present = in_new_process(_present_targets)
    targets = {d: names for d, names in present.items() if names and options.device in (None, d)}
    results, status = [], 0
    for table in options.tables or _TABLES:
        print(f"\n{table}\n\n{Result.HEADER}", flush=True)
        for arguments in _calls(table, targets, options):
            try:
                results += in_new_process(_measure, table, arguments)
            except Exception as error:
                print(f"{table} failed: {error!r}", file=sys.stderr)
                status = 1
    _summarize(results)
    if results:
        options.out.mkdir(parents=True, exist_ok=True)
        importlib.import_module("peers.chart").draw(results, options.out / "speed.png")
        print(f"\nThe chart is {options.out / 'speed.png'}")
    return status
