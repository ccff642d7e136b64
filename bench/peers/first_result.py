"""The time from nothing compiled to the results of all the eight, beside torch.compile."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator

import torch

import codegen
from peers.race import Figure, Result, in_new_process
from peers.workloads import EIGHT

_CACHES = ("CODEGEN_CACHE", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")
_PEER = "torch.compile"


def _seconds(target: str, device: str) -> float:
    total = 0.0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update({name: os.path.join(folder, name) for name in _CACHES})
        for workload in EIGHT:
            inputs = workload.inputs(device)
            # This also waits for the inputs.
            float(inputs[0].sum())
            start = time.perf_counter()
            if target == _PEER:
                torch.compile(workload.in_torch)(*inputs).reshape(-1)[0].item()
            else:
                module = codegen.build(workload.func(), target)
                module[workload.name](*inputs)
                module.device.synchronize()
            total += time.perf_counter() - start
    return total


def measure(target: str, device: str) -> Iterator[Result]:
    rounds = [[in_new_process(_seconds, who, device) for who in (target, _PEER)] for _ in range(2)]
    mine, theirs = (Figure.of(list(times)) for times in zip(*rounds, strict=True))
    yield Result("First result", "all the eight", target, "symbolic", mine, _PEER, theirs)
