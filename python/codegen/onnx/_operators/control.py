"""Control flow, by inlining: the model is specialized on conditions and trip counts."""

from __future__ import annotations

from collections.abc import Sequence

import onnx

from codegen import Error
from codegen._ops import elementwise, shapes, views
from codegen.graph import Value
from codegen.onnx import _tensors
from codegen.onnx._node import Node, operator

_MAX_STEPS = 4096


def require_unrollable(steps: int) -> None:
    if steps > _MAX_STEPS:
        raise Error(f"it takes more than {_MAX_STEPS} steps, which is too many to unroll")


@operator("If")
def if_(n: Node) -> list[Value]:
    return n.context.inline(n.attr("then_branch" if n.number(0) else "else_branch"), [])


def _stack(n: Node, steps: Sequence[Value], declared: onnx.ValueInfoProto, axis: int) -> Value:
    if steps:
        return views.stack(n.g, steps, axis)
    tensor = declared.type.tensor_type
    if not tensor.HasField("shape") or not all(d.HasField("dim_value") for d in tensor.shape.dim):
        raise Error(f"it takes no step, and the shape of {declared.name!r} is not declared")
    shape = [dim.dim_value for dim in tensor.shape.dim]
    shape.insert(shapes.normalize_axis(axis, len(shape) + 1), 0)
    return elementwise.full(n.g, shape, 0, _tensors.type_of(tensor.elem_type))


@operator("Loop")
def loop(n: Node) -> list[Value]:
    body = n.attr("body")
    limit = None if n.optional(0) is None else n.number(0)
    condition = n.optional(1) or elementwise.full(n.g, [], True, "bool")
    state = [n[position] for position in range(2, len(n.inputs))]
    steps: list[list[Value]] = []
    while limit is None or len(steps) < limit:
        if n.optional(1) is not None and not n.context.numbers(condition).item():
            break
        require_unrollable(len(steps) + 1)
        counter = elementwise.full(n.g, [], len(steps), "i64")
        condition, *results = n.context.inline(body, [counter, condition, *state])
        steps.append(results[len(state) :])
        state = results[: len(state)]
    scanned = enumerate(body.output[1 + len(state) :])
    return [*state, *(_stack(n, [step[k] for step in steps], info, 0) for k, info in scanned)]


@operator("Scan")
def scan(n: Node) -> list[Value]:
    if n.version < 9:
        raise Error("the batched form of opset 8 is not supported")
    body, count = n.attr("body"), n.attr("num_scan_inputs")
    shapes.require(n.g, 0 < count <= len(n.inputs), f"it does not have {count} inputs to scan")
    state, sequences = n.operands[:-count], []
    axes, backwards = (n.attr(f"scan_input_{name}", [0] * count) for name in ("axes", "directions"))
    for x, axis, backward in zip(n.operands[-count:], axes, backwards, strict=True):
        x = views.move_axis(n.g, x, axis, 0)
        sequences.append(views.flip(n.g, x, 0) if backward else x)
    length, *others = {shapes.concrete(x.shape[0]) for x in sequences}
    shapes.require(n.g, not others, "the scanned inputs differ in length")
    require_unrollable(length)
    steps = []
    for t in range(length):
        results = n.context.inline(body, [*state, *(views.pick(n.g, x, 0, t) for x in sequences)])
        steps.append(results[len(state) :])
        state = results[: len(state)]
    declared = body.output[len(state) :]
    axes, backwards = (
        n.attr(f"scan_output_{name}", [0] * len(declared)) for name in ("axes", "directions")
    )
    return state + [
        _stack(n, [step[k] for step in steps][:: -1 if backwards[k] else 1], info, axes[k])
        for k, info in enumerate(declared)
    ]
