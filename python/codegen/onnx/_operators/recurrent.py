"""RNN, GRU and LSTM, unrolled over time."""

from __future__ import annotations

import dataclasses
import functools
import operator as py
from collections.abc import Callable, Sequence
from typing import TypeAlias

from codegen import Error, ir
from codegen._ops import elementwise, formulas, linalg, shapes, views
from codegen.graph import Graph, Value
from codegen.ir import Expr
from codegen.onnx._node import Node, operator
from codegen.onnx._operators.control import require_unrollable

_Activation: TypeAlias = Callable[[Expr], Expr]

# Each formula, and the defaults of the alpha and beta that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Expr], tuple[float, ...]]] = {
    "affine": (lambda x, alpha, beta: x * alpha + beta, (1.0, 0.0)),
    "elu": (formulas.elu, (1.0,)),
    "hardsigmoid": (formulas.hard_sigmoid, (0.2, 0.5)),
    "leakyrelu": (formulas.leaky_relu, (0.01,)),
    "relu": (formulas.relu, ()),
    "scaledtanh": (lambda x, alpha, beta: ir.tanh(x * beta) * alpha, (1.0, 1.0)),
    "sigmoid": (formulas.sigmoid, ()),
    "softplus": (formulas.softplus, ()),
    "softsign": (formulas.softsign, ()),
    "tanh": (ir.tanh, ()),
    "thresholdedrelu": (lambda x, alpha: ir.select(x > alpha, x, 0), (1.0,)),
}


def _activations(n: Node, names: Sequence[str]) -> list[_Activation]:
    pools = [iter(n.attr(f"activation_{name}", [])) for name in ("alpha", "beta")]

    def bind(name: str) -> _Activation:
        if name.lower() not in _ACTIVATIONS:
            raise Error(f"there is no activation {name!r}")
        formula, defaults = _ACTIVATIONS[name.lower()]
        arguments = [next(pool, default) for pool, default in zip(pools, defaults, strict=False)]
        return lambda x: formula(x, *arguments)

    return [bind(name) for name in names]


@dataclasses.dataclass(frozen=True)
class _Cell:
    """One direction's parameters. The lists have an entry per gate."""

    g: Graph
    node: Node
    direction: int
    recurrence: list[Value]
    recurrence_bias: list[Value]
    activations: list[_Activation]

    def recur(self, gate: int, h: Value) -> Value:
        return linalg.gemm(self.g, h, self.recurrence[gate], self.recurrence_bias[gate])

    def activate(self, which: int, *terms: Value) -> Value:
        limit = self.node.attr("clip")

        def formula(*x: Expr) -> Expr:
            total = functools.reduce(py.add, x)
            return self.activations[which](
                total if limit is None else ir.max(ir.min(total, limit), -limit)
            )

        return elementwise.apply(self.g, formula, *terms)


# From the cell, each gate's share of the input, and the state, to the next state.
_Step: TypeAlias = Callable[[_Cell, list[Value], list[Value]], list[Value]]


def _rnn_step(cell: _Cell, x: list[Value], state: list[Value]) -> list[Value]:
    return [cell.activate(0, x[0], cell.recur(0, state[0]))]


def _gru_step(cell: _Cell, x: list[Value], state: list[Value]) -> list[Value]:
    g, [h] = cell.g, state
    update, reset = (cell.activate(0, x[gate], cell.recur(gate, h)) for gate in (0, 1))
    if cell.node.attr("linear_before_reset"):
        memory = elementwise.apply(g, py.mul, reset, cell.recur(2, h))
    else:
        memory = cell.recur(2, elementwise.apply(g, py.mul, reset, h))
    candidate = cell.activate(1, x[2], memory)
    return [elementwise.apply(g, lambda z, new, old: (1 - z) * new + z * old, update, candidate, h)]


def _lstm_step(cell: _Cell, x: list[Value], state: list[Value]) -> list[Value]:
    g, [h, c] = cell.g, state

    def gate(which: int, seen: Value) -> Value:
        terms = [x[which], cell.recur(which, h)]
        peepholes, size = cell.node.optional(7), h.shape[1]
        if peepholes is not None:
            shapes.require_shape(g, peepholes, [cell.node[1].shape[0], 3 * size], "P")
            wide = elementwise.widen(g, peepholes)
            terms.append(
                g.map(h.shape, lambda b, k: wide[cell.direction, which * size + k] * seen[b, k])
            )
        return cell.activate(0, *terms)

    admit = gate(0, c)
    keep = (
        elementwise.apply(g, lambda i: 1 - i, admit)
        if cell.node.attr("input_forget")
        else gate(2, c)
    )
    candidate = cell.activate(1, x[3], cell.recur(3, h))
    c = elementwise.apply(g, lambda f, old, i, new: f * old + i * new, keep, c, admit, candidate)
    return [elementwise.apply(g, lambda o, e: o * cell.activations[2](e), gate(1, c), c), c]


def _while_running(n: Node, t: int, new: Value, old: Value) -> Value:
    """`new` for the sequences that are longer than `t`, and `old` for the others."""
    lengths = n.optional(4)
    if lengths is None:
        return new
    shapes.require_shape(n.g, lengths, new.shape[:1], "sequence_lens")
    return n.g.map(new.shape, lambda b, k: ir.select(lengths[b] > t, new[b, k], old[b, k]))


def _unroll(n: Node, step: _Step, gates: int, states: int, defaults: list[str]) -> list[Value]:
    g, batch_first = n.g, bool(n.attr("layout"))
    direction = n.choice("direction", "forward", "reverse", "bidirectional")
    backwards = [False, True] if direction == "bidirectional" else [direction == "reverse"]
    count = len(backwards)

    def time_first(value: Value) -> Value:
        shapes.require_rank(value, 3, "a sequence or state", 3)
        value = elementwise.widen(g, value)
        return views.transpose(g, value, [1, 0, 2]) if batch_first else value

    x = time_first(n[0])
    length, batch, size = (
        shapes.concrete(x.shape[0]),
        x.shape[1],
        n.attr("hidden_size", n[2].shape[-1]),
    )
    require_unrollable(length)
    bias = n.optional(3) or elementwise.full(g, [count, 2 * gates * size], 0, x.type)
    shapes.require_shape(g, n[1], [count, gates * size, x.shape[2]], "W")
    shapes.require_shape(g, n[2], [count, gates * size, size], "R")
    shapes.require_shape(g, bias, [count, 2 * gates * size], "B")
    zeros = elementwise.full(g, [count, batch, size], 0, x.type)
    initial = [zeros if n.optional(k) is None else time_first(n[k]) for k in range(5, 5 + states)]
    for value in initial:
        shapes.require_shape(g, value, zeros.shape, "an initial state")
    activations = _activations(
        n, [name.decode() for name in n.attr("activations", [])] or defaults * count
    )

    def run(d: int) -> list[Value]:
        w, r, b = (views.pick(g, elementwise.widen(g, value), 0, d) for value in (n[1], n[2], bias))
        w, r = (views.transpose(g, value, [1, 0]) for value in (w, r))
        input_bias, state_bias = views.split(g, b, 0, [gates * size] * 2)
        per_gate = [views.split(g, value, -1, [size] * gates) for value in (r, state_bias)]
        own = activations[d * len(defaults) : (d + 1) * len(defaults)]
        cell = _Cell(g, n, d, per_gate[0], per_gate[1], own)
        projected = linalg.gemm(g, x, w, input_bias)
        state, zero = [views.pick(g, value, 0, d) for value in initial], views.pick(g, zeros, 0, 0)
        outputs = {}
        for t in range(length)[:: -1 if backwards[d] else 1]:
            new = step(
                cell, views.split(g, views.pick(g, projected, 0, t), 1, [size] * gates), state
            )
            outputs[t] = _while_running(n, t, new[0], zero)
            state = [_while_running(n, t, *pair) for pair in zip(new, state, strict=True)]
        if not outputs:
            return [elementwise.full(g, [0, batch, size], 0, x.type), *state]
        return [views.stack(g, [outputs[t] for t in range(length)], 0), *state]

    sequence, *finals = (
        views.stack(g, parts, -3) for parts in zip(*map(run, range(count)), strict=True)
    )
    results = [
        views.move_axis(g, value, -2, 0) if batch_first else value for value in (sequence, *finals)
    ]
    return [elementwise.cast(g, value, n[0].type) for value in results]


operator("RNN")(lambda n: _unroll(n, _rnn_step, 1, 1, ["tanh"]))
operator("GRU")(lambda n: _unroll(n, _gru_step, 3, 1, ["sigmoid", "tanh"]))
operator("LSTM")(lambda n: _unroll(n, _lstm_step, 4, 2, ["sigmoid", "tanh", "tanh"]))
