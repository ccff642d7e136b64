"""What one call from Python costs, beside an add in NumPy or PyTorch. Each makes its output."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import codegen
from peers.race import Result, Work, race

_ADD = "func add(a: f32[n], b: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = a[i] + b[i] } }"


def measure(target: str, device: str) -> Iterator[Result]:
    module = codegen.build(codegen.parse(_ADD), target)
    x: Any = np.arange(16, dtype=np.float32)
    expected, library, their_add = x + x, "NumPy", np.add
    if device == "cuda":
        import torch

        x, library, their_add = torch.as_tensor(x, device=device), "PyTorch", torch.add
        module = module.on(codegen.cuda_stream(torch.cuda.current_stream().cuda_stream))
    add, finish = module["add"], module.device.synchronize
    own = codegen.from_dlpack(x, module.device).to(module.device)
    assert all(np.array_equal(add(each, each).numpy(), expected) for each in (x, own))
    mine = {
        "our tensors": Work(lambda: add(own, own), finish),
        f"{library}'s arrays": Work(lambda: add(x, x), finish),
    }
    timings = race({**mine, library: Work(lambda: their_add(x, x), finish)})
    for work in mine:
        yield Result("One call", work, target, "symbolic", timings[work], library, timings[library])
