"""Compiles a graph's models, and writes the graph that calls them between PyTorch's operators."""

import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Node

import codegen
from codegen.torch import _tensors
from codegen.torch._plan import Place, Plan
from codegen.torch._report import GraphReport, Leftover


class _Piece:
    """One round's nodes as a compiled model, called with the values of its feeds' nodes."""

    def __init__(
        self,
        plan: Plan,
        nodes: Sequence[Node],
        outputs: Sequence[Node],
        device: torch.device,
        target: str,
    ) -> None:
        lowering = plan.lowering()
        for node in nodes:
            lowering.add(node)
        orders = [lowering.export(node) for node in outputs]
        self._inverses = [None if o == sorted(o) else _tensors.inverse(o) for o in orders]
        self._device = device
        self._homes = [_tensors.fake(node).device for node in outputs]
        stream = None
        if device.type == "cuda":
            stream = codegen.cuda_stream(
                torch.cuda.current_stream(device).cuda_stream, device.index
            )
        self.model = codegen.graph.compile(lowering.finish(), target, device=stream)
        self._feeds = [(feed.name, feed.convert) for feed in lowering.feeds]
        # PyTorch would never ask the device whether an index was out of range.
        self._must_wait = lowering.checks_indices
        self.inputs = [feed.node for feed in lowering.feeds]
        self.outputs = list(outputs)

    def run(self, *values: Any) -> list[torch.Tensor]:
        is_cuda = self._device.type == "cuda"
        # If PyTorch's stream is no longer the model's, DLPack orders the two, both ways.
        with torch.cuda.device(self._device) if is_cuda else contextlib.nullcontext():
            pairs = zip(self._feeds, values, strict=True)
            results = self.model.run({name: convert(value) for (name, convert), value in pairs})
            if self._must_wait:
                self.model.device.synchronize()
            tensors = [
                torch.from_dlpack(y).to(home) for y, home in zip(results, self._homes, strict=True)
            ]
        # Autograd would take a permuted tensor for a view, which may not be changed in place.
        return [
            tensor if inverse is None else tensor.permute(inverse).detach()
            for tensor, inverse in zip(tensors, self._inverses, strict=True)
        ]


def _to_blame(nodes: Sequence[Node], error: codegen.Error) -> Sequence[Node]:
    """The nodes that use f64 if that is what the target lacks, else all."""

    def uses_f64(node: Node) -> bool:
        tensors = (t for each in (node, *node.all_input_nodes) for t in _tensors.tensors_of(each))
        return node.target is not operator.getitem and any(
            t.dtype == torch.float64 for t in tensors
        )

    lacks_f64 = isinstance(error, codegen.UnsupportedError) and error.capability == "f64"
    return [node for node in nodes if lacks_f64 and uses_f64(node)] or nodes


def _compile_pieces(
    graph: torch.fx.Graph, device: torch.device, target: str
) -> tuple[Plan, dict[int, _Piece]]:
    refused: dict[Node, str] = {}
    while True:
        plan = Plan(graph, device, refused)
        exported = plan.exported()
        pieces = {}
        for round in range(plan.last_round):
            nodes = plan.nodes(Place.LOWERED, round)
            try:
                if outputs := [node for node in nodes if node in exported]:
                    pieces[round] = _Piece(plan, nodes, outputs, device, target)
            except codegen.UnsupportedError as error:
                refused |= dict.fromkeys(_to_blame(nodes, error), str(error).splitlines()[0])
                break
        else:
            return plan, pieces


def _runner(piece: _Piece) -> Callable[..., list[torch.Tensor]]:
    """A plain function, which is what FX can call."""

    def compiled(*values: Any) -> list[torch.Tensor]:
        return piece.run(*values)

    return compiled


def _stitch(plan: Plan, pieces: dict[int, _Piece]) -> torch.fx.Graph:
    graph = torch.fx.Graph()
    copies: dict[Node, Node] = {}

    def copy(node: Node) -> Node:
        if node not in copies:
            copies[node] = graph.node_copy(node, copy)
        return copies[node]

    for round in range(plan.last_round + 1):
        for node in plan.nodes(Place.PYTORCH, round):
            if node.op != "output":
                copy(node)
        if piece := pieces.get(round):
            call = graph.call_function(_runner(piece), tuple(map(copy, piece.inputs)))
            for position, node in enumerate(piece.outputs):
                copies[node] = graph.call_function(operator.getitem, (call, position))
    copy(next(node for node in plan.places if node.op == "output"))
    return graph


def compile_module(
    module: torch.fx.GraphModule, kind: str, device: torch.device, target: str
) -> tuple[torch.fx.GraphModule, GraphReport]:
    plan, pieces = _compile_pieces(module.graph, device, target)
    lowered = [node for node, place in plan.places.items() if place is Place.LOWERED]
    report = GraphReport(
        kind=kind,
        target=target,
        lowered=sum(node.target is not operator.getitem for node in lowered),
        models=len(pieces),
        calls=sum(piece.model.call_count for piece in pieces.values()),
        leftovers=tuple(Leftover(str(n.target), n.name, why) for n, why in plan.reasons.items()),
    )
    return torch.fx.GraphModule(module, _stitch(plan, pieces)), report
