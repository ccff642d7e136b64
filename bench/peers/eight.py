"""The eight, beside the fastest of the other compilers."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from peers import ours
from peers.race import Result, Work, race
from peers.workloads import EIGHT, Workload

_Call = Callable[[], object]


def _cpu_peers(
    workload: Workload, inputs: Sequence[Any], output: torch.Tensor
) -> dict[str, Callable[[], _Call]]:
    """Like ours, each writes into an output that exists: new pages would cost the most."""

    def in_torch(mode: str) -> _Call:
        compiled = torch.compile(
            lambda y, *x: y.copy_(workload.in_torch(*x)), mode=mode, dynamic=False
        )
        return lambda: compiled(output, *inputs)

    def in_halide(autoscheduler: str) -> _Call:
        arrays = [x if isinstance(x, float) else x.numpy() for x in inputs]
        from peers.in_halide import build

        return build(workload.name, arrays, output.numpy(), autoscheduler)

    def in_tvm() -> _Call:
        from peers.in_tvm import build

        return build(workload.name, inputs, output)

    return {
        "torch.compile": functools.partial(in_torch, "default"),
        "Halide Adams2019": functools.partial(in_halide, "Adams2019"),
        "Halide Mullapudi2016": functools.partial(in_halide, "Mullapudi2016"),
        "TVM": in_tvm,
    }


def _gpu_peers(
    workload: Workload, inputs: Sequence[Any], tune_seconds: float
) -> dict[str, Callable[[], _Call]]:
    """PyTorch's allocator hands these the same output again and again."""

    def compiled(mode: str) -> _Call:
        function = torch.compile(workload.in_torch, mode=mode, dynamic=False)
        return lambda: function(*inputs)

    peers: dict[str, Callable[[], _Call]] = {
        "PyTorch eager": lambda: functools.partial(workload.in_torch, *inputs),
        "torch.compile": functools.partial(compiled, "default"),
    }
    if tune_seconds > 0:
        peers["torch.compile, tuned"] = functools.partial(compiled, "max-autotune-no-cudagraphs")
    return peers


def _measure(
    workload: Workload, targets: Sequence[str], device: str, tune_seconds: float
) -> Iterator[Result]:
    torch.compiler.reset()
    inputs = workload.inputs(device)
    expected = workload.in_torch(*inputs)
    output = torch.empty_like(expected)
    finish = torch.cuda.synchronize if device == "cuda" else lambda: None
    # A sum's error grows with its terms, and not with its result.
    tolerance = 1e-8 * inputs[0].numel() if workload.name == "sum" else 1e-5

    def check(actual: Any) -> None:
        actual = torch.as_tensor(actual, device=device)
        assert torch.allclose(actual, expected, rtol=1e-4, atol=tolerance), "its values are wrong"

    peers = {}
    makers = (
        _gpu_peers(workload, inputs, tune_seconds)
        if device == "cuda"
        else _cpu_peers(workload, inputs, output)
    )
    for name, make in makers.items():
        try:
            call = make()
            output.zero_()
            result = call()
            check(result if device == "cuda" else output)
            peers[name] = Work(call, finish)
        except Exception as error:
            print(f"{name} is left out of {workload.name}: {error!r:.200}", file=sys.stderr)

    mine: dict[str, Work] = {}
    for target in targets:
        modules = ours.builds(workload.func(), target, workload.sizes_on(device), tune_seconds)
        works = ours.checked_works(modules, inputs, check)
        mine |= {f"{target} {build}": work for build, work in works.items()}
    moved = sum(x.nbytes for x in (*inputs, output) if not isinstance(x, float))
    source, copy = (torch.ones(moved // 8, device=device) for _ in range(2))
    timings = race({**mine, **peers, "copy": Work(lambda: copy.copy_(source), finish)})
    for name in mine:
        target, build = name.split()
        rivals = [peer for peer in peers if build == "tuned" or "tuned" not in peer]
        best = min(rivals, key=lambda peer: timings[peer].median)
        share = timings["copy"].median / timings[name].median
        yield Result(
            "The eight", workload.name, target, build, timings[name], best, timings[best], share
        )


def measure(targets: Sequence[str], device: str, tune_seconds: float) -> Iterator[Result]:
    for workload in EIGHT:
        yield from _measure(workload, targets, device, tune_seconds)
