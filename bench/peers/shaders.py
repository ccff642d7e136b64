"""Fragment shaders: a matrix product beside a naive shader, and a sum beside our own add."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import codegen
from peers import naive_shader, ours
from peers.race import Figure, Result, Work, race

TARGET = "opengl:stage=fragment"

_SOURCE = """
func matmul(a: f32[m, k], b: f32[k, n], out c: f32[m, n]) {
  parallel i in 0..m, j in 0..n { c[i, j] = reduce add(p in 0..k) { a[i, p] * b[p, j] } }
}
func sum(x: f32[n], out y: f32[]) { y[] = reduce add(i in 0..n) { x[i] } }
func add(a: f32[n], b: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = a[i] + b[i] } }
"""


def _works(
    name: str, sizes: Mapping[str, int], inputs: list[Any], expected: Any, tolerance: float
) -> dict[str, Work]:
    def check(actual: Any) -> None:
        assert np.allclose(actual, expected, rtol=0, atol=tolerance), f"{name} is wrong"

    modules = ours.builds(codegen.parse(_SOURCE)[name], TARGET, sizes, tune_seconds=0)
    works = ours.checked_works(modules, inputs, check)
    # A driver may drop a draw that the next one covers, so each is finished.
    return {build: Work(functools.partial(work.seconds_each, 1)) for build, work in works.items()}


def _matmul(renderer: str) -> Iterator[Result]:
    side, tolerance = 1024, 1e-3
    a, b = np.random.default_rng(1).standard_normal((2, side, side), np.float32)
    mine = _works("matmul", dict.fromkeys("mnk", side), [a, b], a @ b, tolerance)
    theirs, product = naive_shader.matmul(renderer, a, b)
    assert np.allclose(product, a @ b, rtol=0, atol=tolerance), "the naive shader is wrong"
    peer = "one channel a texel"
    timings = race({**mine, peer: theirs})
    for build in mine:
        work = f"{side} x {side} x {side}"
        yield Result("Shader matmul", work, TARGET, build, timings[build], peer, timings[peer])


def _sum() -> Iterator[Result]:
    sizes = {"n": 1 << 26}
    x = np.random.default_rng(1).standard_normal(sizes["n"], np.float32)
    mine = _works("sum", sizes, [x], x.sum(dtype=np.float64), 1e-8 * x.size)
    timings = race({**mine, "add": _works("add", sizes, [x, x], x + x, 0)["symbolic"]})
    # The add moves three times the bytes.
    peer, theirs = "our add, for as many bytes", timings["add"]
    theirs = Figure(theirs.median / 3, theirs.spread)
    for build in mine:
        yield Result("Shader sum", "2^26 floats", TARGET, build, timings[build], peer, theirs)


def measure() -> Iterator[Result]:
    renderer = codegen.device(TARGET).name
    yield from _matmul(renderer)
    yield from _sum()
