"""Our side of a race: one function, built in each way."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import codegen
from peers.race import Work


def builds(
    func: codegen.LoweredFunc, target: str, sizes: Mapping[str, int], tune_seconds: float
) -> dict[str, codegen.Module]:
    modules = {
        "symbolic": codegen.build(func, target),
        "sized": codegen.build(func, target, sizes=dict(sizes)),
    }
    if tune_seconds > 0:
        with tempfile.TemporaryDirectory() as folder:
            records = Path(folder) / "records.jsonl"
            codegen.tune(func, target, sizes=sizes, seconds=tune_seconds, records=records)
            modules["tuned"] = codegen.build(func, target, sizes=dict(sizes), records=records)
    return modules


def checked_works(
    modules: Mapping[str, codegen.Module], arguments: Sequence[Any], check: Callable[[Any], None]
) -> dict[str, Work]:
    """Each module's one function, after `check` has seen its output, which is then reused."""
    device = next(iter(modules.values())).device
    placed = [x if isinstance(x, float) else codegen.from_dlpack(x).to(device) for x in arguments]
    works, kept = {}, None
    for name, module in modules.items():
        [function] = (module[each] for each in module)
        output = function(*placed)
        check(output.numpy())
        kept = kept or output
        works[name] = Work(functools.partial(function, *placed, kept), device.synchronize)
    return works
