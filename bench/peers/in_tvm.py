"""The eight in TVM: with a written schedule, since it has no default for a CPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tvm
from tvm import s_tir, te, topi

from peers.race import THREADS

_LANES = 16


def _row_fold(
    term: Callable[[Any, Any], Any], rows: int, length: int, *, fold: Any = te.sum
) -> Any:
    step, lane = te.reduce_axis((0, length // _LANES)), te.reduce_axis((0, _LANES))
    parts = te.compute((rows, _LANES), lambda i, k: fold(term(i, step * _LANES + k), axis=step))
    return te.compute((rows,), lambda i: fold(parts[i, lane], axis=lane))


def hardswish(x: Any, scale: Any, bias: Any) -> Any:
    def element(b: Any, k: Any, i: Any, j: Any) -> Any:
        v = x[b, k, i, j] * scale[k] + bias[k]
        return v * te.min(te.max(v + 3, 0.0), 6.0) / 6 + x[b, k, i, j]

    return te.compute(x.shape, element)


def gelu_backward(x: Any, dy: Any) -> Any:
    erf = topi.fast_erf(te.compute(x.shape, lambda i: x[i] * 0.70710678))
    exp = topi.fast_exp(te.compute(x.shape, lambda i: -0.5 * x[i] * x[i]))
    return te.compute(x.shape, lambda i: dy[i] * (0.5 * (1 + erf[i]) + x[i] * 0.39894228 * exp[i]))


def quantize(x: Any, scale: float) -> Any:
    def element(i: Any) -> Any:
        return te.min(te.max(te.nearbyint(x[i] * scale), -128.0), 127.0).astype("int8")

    return te.compute(x.shape, element)


def rgba_to_planes(x: Any) -> Any:
    n, h, w, _ = x.shape
    return te.compute((n, 3, h, w), lambda b, k, i, j: x[b, i, j, k].astype("float32") / 255)


def softmax(x: Any) -> Any:
    largest = _row_fold(lambda i, j: x[i, j], *x.shape, fold=te.max)
    powers = topi.fast_exp(te.compute(x.shape, lambda i, j: x[i, j] - largest[i]))
    total = _row_fold(lambda i, j: powers[i, j], *x.shape)
    return te.compute(x.shape, lambda i, j: powers[i, j] * (1 / total[i]))


def layer_norm(x: Any, gamma: Any, beta: Any) -> Any:
    rows, length = map(int, x.shape)
    sums = _row_fold(lambda i, j: x[i, j], rows, length)

    def centred(i: Any, j: Any) -> Any:
        return x[i, j] - sums[i] / length

    squares = _row_fold(lambda i, j: centred(i, j) * centred(i, j), rows, length)
    return te.compute(
        x.shape,
        lambda i, j: centred(i, j) * te.rsqrt(squares[i] / length + 1e-5) * gamma[j] + beta[j],
    )


def transpose(x: Any) -> Any:
    return topi.transpose(x)


def total(x: Any) -> Any:
    length = 1 << 14
    count = int(x.shape[0]) // length
    rows, row = _row_fold(lambda i, j: x[i * length + j], count, length), te.reduce_axis((0, count))
    return te.compute((), lambda: te.sum(rows[row], axis=row))


_DEFINITIONS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (hardswish, gelu_backward, quantize, rgba_to_planes, softmax, layer_norm, transpose)
} | {"sum": total}


def _schedule(name: str, func: Any) -> Any:
    """Rows in parallel, with every stage that is not inlined computed a row at a time."""
    s = s_tir.Schedule(func)
    blocks = list(s.get_child_blocks(s.get_sblock("root")))
    *stages, last = blocks[:-1] if name == "sum" else blocks
    loops = s.get_loops(last)
    if name == "transpose":
        (i, i_in), (j, j_in) = (s.split(loop, [None, 32]) for loop in loops)
        s.reorder(i, j, i_in, j_in)
        s.parallel(i)
        return s.mod
    if len(loops) == 1 and name != "sum":
        loops = s.split(loops[0], [None, 4096])
    rows = s.fuse(*loops[:-1])
    if name != "sum":
        s.vectorize(s.split(loops[-1], [None, _LANES])[1])
    for stage in reversed(stages):
        if s.get(stage).init is None and len(s.get_consumers(stage)) == 1:
            s.compute_inline(stage)
            continue
        s.compute_at(stage, rows)
        inner = s.get_loops(stage)[1:]
        if s.get(stage).init is None:
            s.vectorize(s.split(inner[-1], [None, _LANES])[1])
        elif len(inner) == 2:
            s.reorder(inner[1], inner[0])
            s.vectorize(inner[0])
    s.parallel(rows)
    return s.mod


def build(name: str, inputs: Sequence[Any], output: Any) -> Callable[[], object]:
    """A call that fills `output`. The arrays are PyTorch's, whose alignment TVM needs."""
    arrays = [x for x in inputs if not isinstance(x, float)]
    holders = [te.placeholder(x.shape, str(x.dtype).removeprefix("torch.")) for x in arrays]
    result = _DEFINITIONS[name](*holders, *inputs[len(arrays) :])
    func = te.create_prim_func([*holders, result])
    cpu = tvm.target.codegen.llvm_get_system_cpu()
    target = tvm.target.Target({"kind": "llvm", "mcpu": cpu, "num-cores": THREADS})
    compiled = tvm.compile(_schedule(name, func), target).jit().main
    tensors = [tvm.runtime.from_dlpack(x) for x in (*arrays, output)]
    return lambda: compiled(*tensors)
