"""The eight in Halide, under its autoschedulers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import halide as hl

from peers.race import THREADS

AUTOSCHEDULERS = ("Adams2019", "Mullapudi2016")
_LANES = 16

# Halide's first dimension runs along memory.
i, j, k, b = (hl.Var(name) for name in "ijkb")


def _define(indices: Any, value: hl.Expr) -> hl.Func:
    func = hl.Func()
    func[indices] = value
    return func


def _row_fold(term: Callable[[hl.Expr], hl.Expr], length: int, is_max: bool = False) -> hl.Func:
    """In two stages: an autoscheduler does not give a reduction lanes by itself."""
    join, start = (hl.max, -float("inf")) if is_max else (lambda x, y: x + y, 0.0)
    steps, lanes = hl.RDom([(0, length // _LANES)]), hl.RDom([(0, _LANES)])
    parts, whole = _define((k, i), hl.f32(start)), _define(i, hl.f32(start))
    parts[k, i] = join(parts[k, i], term(steps.x * _LANES + k))
    whole[i] = join(whole[i], parts[lanes.x, i])
    return whole


def hardswish(x: hl.Buffer, scale: hl.Buffer, bias: hl.Buffer) -> hl.Func:
    v = x[j, i, k, b] * scale[k] + bias[k]
    return _define((j, i, k, b), v * hl.clamp(v + 3, 0, 6) / 6 + x[j, i, k, b])


def gelu_backward(x: hl.Buffer, dy: hl.Buffer) -> hl.Func:
    v = x[i]
    density = v * hl.f32(0.39894228) * hl.exp(-0.5 * v * v)
    return _define(i, dy[i] * (0.5 * (1 + hl.erf(v * hl.f32(0.70710678))) + density))


def quantize(x: hl.Buffer, scale: float) -> hl.Func:
    return _define(i, hl.i8(hl.clamp(hl.round(x[i] * scale), -128, 127)))


def rgba_to_planes(x: hl.Buffer) -> hl.Func:
    return _define((j, i, k, b), hl.f32(x[k, j, i, b]) / 255)


def softmax(x: hl.Buffer) -> hl.Func:
    largest = _row_fold(lambda at: x[at, i], x.width(), is_max=True)
    powers = _define((j, i), hl.exp(x[j, i] - largest[i]))
    total = _row_fold(lambda at: powers[at, i], x.width())
    return _define((j, i), powers[j, i] * (1 / total[i]))


def layer_norm(x: hl.Buffer, gamma: hl.Buffer, beta: hl.Buffer) -> hl.Func:
    mean = _row_fold(lambda at: x[at, i], x.width())[i] / x.width()
    squares = _row_fold(lambda at: (x[at, i] - mean) * (x[at, i] - mean), x.width())
    scale = _define(i, 1 / hl.sqrt(squares[i] / x.width() + hl.f32(1e-5)))
    return _define((j, i), (x[j, i] - mean) * scale[i] * gamma[j] + beta[j])


def transpose(x: hl.Buffer) -> hl.Func:
    return _define((i, j), x[j, i])


def total(x: hl.Buffer) -> hl.Func:
    length = 1 << 14
    rows = _row_fold(lambda at: x[i * length + at], length)
    return _define((), hl.sum(rows[hl.RDom([(0, x.width() // length)]).x]))


_DEFINITIONS: dict[str, Callable[..., hl.Func]] = {
    each.__name__: each
    for each in (hardswish, gelu_backward, quantize, rgba_to_planes, softmax, layer_norm, transpose)
} | {"sum": total}


@functools.cache
def _load(autoscheduler: str) -> None:
    [library] = Path(hl.install_dir()).glob(f"lib*/libautoschedule_{autoscheduler.lower()}.so")
    hl.load_plugin(str(library))


def build(
    name: str, inputs: Sequence[Any], output: Any, autoscheduler: str
) -> Callable[[], object]:
    """A call that fills `output`. The arrays are NumPy's."""
    _load(autoscheduler)
    arguments = [x if isinstance(x, float) else hl.Buffer(x) for x in inputs]
    func, result = _DEFINITIONS[name](*arguments), hl.Buffer(output)
    for var, extent in zip(func.args(), reversed(output.shape), strict=True):
        func.set_estimate(var, 0, extent).bound(var, 0, extent)
    pipeline, target = hl.Pipeline(func), hl.get_host_target()
    options = hl.AutoschedulerParams(autoscheduler, {"parallelism": str(THREADS)})
    pipeline.apply_autoscheduler(target, options)
    call = pipeline.compile_to_callable([], target)

    def run(keep_alive: object = arguments) -> None:
        call(result)

    return run
