"""Matrix products, beside NumPy's OpenBLAS on a CPU and cuBLAS on a GPU."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import codegen
from peers import ours
from peers.race import Result, Work, race


@dataclasses.dataclass(frozen=True)
class Product:
    m: int
    n: int
    k: int
    batch: int = 1
    transposed: str = ""

    def __str__(self) -> str:
        text = " x ".join(map(str, (self.m, self.n, self.k)))
        text = f"{self.batch} of {text}" if self.batch > 1 else text
        return f"{text}, {self.transposed} transposed" if self.transposed else text

    def func(self) -> codegen.LoweredFunc:
        a_shape, a_index = ("k, m", "p, i") if "A" in self.transposed else ("m, k", "i, p")
        b_shape, b_index = ("n, k", "j, p") if "B" in self.transposed else ("k, n", "p, j")
        return codegen.parse(f"""
            func matmul(a: f32[batch, {a_shape}], b: f32[batch, {b_shape}],
                        out c: f32[batch, m, n]) {{
              parallel s in 0..batch, i in 0..m, j in 0..n {{
                c[s, i, j] = reduce add(p in 0..k) {{ a[s, {a_index}] * b[s, {b_index}] }}
              }}
            }}""")["matmul"]


_CPU_PRODUCTS = [
    Product(1024, 1024, 1024),
    Product(1023, 1025, 1001),
    Product(1024, 1024, 1024, transposed="A"),
    Product(1024, 1024, 1024, transposed="B"),
    Product(128, 128, 64, batch=48),
    Product(16, 2048, 1024),
    Product(8192, 32, 512),
    Product(1, 4096, 1024),
    Product(4096, 1, 1024),
]
_GPU_PRODUCTS = [Product(4096, 4096, 4096)]


def _peak(target: str, is_gpu: bool) -> tuple[Work, int]:
    """Independent multiply-adds and nothing else, with the number of operations."""
    chains, steps, count = range(12), 4096, 1 << (20 if is_gpu else 14)
    text = f"""
        func peak(x: f32[n], steps: index, out y: f32[n]) {{
          parallel i in 0..n {{
            let v = x[i]
            {"; ".join(f"var a{c}: f32 = v + {c}.0" for c in chains)}
            for s in 0..steps {{ {"; ".join(f"a{c} = a{c} * v + v" for c in [*chains] * 4)} }}
            y[i] = {" + ".join(f"a{c}" for c in chains)}
          }}
        }}""".replace("; ", "\n")
    module = codegen.build(codegen.parse(text), target)
    x = codegen.from_dlpack(np.full(count, 0.5, np.float32)).to(module.device)
    function = module["peak"]
    y = function(x, steps // 4)
    work = Work(lambda: function(x, steps // 4, y), module.device.synchronize)
    return work, 2 * len(chains) * steps * count


def _library(a: Any, b: Any, is_gpu: bool) -> tuple[str, Work, Any]:
    if not is_gpu:
        c = a @ b
        return "OpenBLAS", Work(lambda: np.matmul(a, b, out=c)), c.copy()
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    a, b = (torch.as_tensor(x[0], device="cuda") for x in (a, b))
    c = a @ b
    return "cuBLAS", Work(lambda: torch.mm(a, b, out=c), torch.cuda.synchronize), c[None].cpu()


def _measure(product: Product, target: str, is_gpu: bool, tune_seconds: float) -> Iterator[Result]:
    sizes = {"batch": product.batch, "m": product.m, "n": product.n, "k": product.k}
    func, rng = product.func(), np.random.default_rng(1)
    a, b = (
        rng.standard_normal([sizes[extent] for extent in each.shape], np.float32)
        for each in func.parameters[:2]
    )
    left, right = (x.mT if name in product.transposed else x for name, x in (("A", a), ("B", b)))
    peer, theirs, expected = _library(left, right, is_gpu)

    def check(actual: Any) -> None:
        assert np.allclose(actual, expected, rtol=0, atol=1e-6 * product.k), f"{product} is wrong"

    mine = ours.checked_works(ours.builds(func, target, sizes, tune_seconds), [a, b], check)
    peak, peak_operations = _peak(target, is_gpu)
    timings = race({**mine, peer: theirs, "peak": peak})
    least = timings["peak"].median * 2 * product.batch * product.m * product.n * product.k
    for build in mine:
        share = least / peak_operations / timings[build].median
        yield Result(
            "Matmul", str(product), target, build, timings[build], peer, timings[peer], share
        )


def measure(targets: Sequence[str], device: str, tune_seconds: float) -> Iterator[Result]:
    for target in targets:
        for product in _GPU_PRODUCTS if device == "cuda" else _CPU_PRODUCTS:
            yield from _measure(product, target, device == "cuda", tune_seconds)
