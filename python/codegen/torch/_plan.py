"""Decides where each node runs.

A graph runs in rounds: PyTorch's operators of the round, in their order, then one compiled model.
Views and arithmetic on sizes cost nothing, so each side repeats those that it needs.
"""

import enum
import operator
from collections.abc import Iterable, Mapping

import sympy
import torch
from torch.fx import Node

from codegen import Error
from codegen.torch import _rules, _symbols, _tensors
from codegen.torch._lower import Lowering
from codegen.torch._tensors import fake


class Place(enum.Enum):
    # The graph's inputs, and whatever else PyTorch has or does.
    PYTORCH = enum.auto()
    LOWERED = enum.auto()
    VIEW = enum.auto()
    SIZE = enum.auto()


_NUMBERS = (int, float, torch.SymInt, torch.SymFloat, torch.SymBool)
# They look at no element.
_QUERIES = ("aten.sym_", "aten._assert_tensor_metadata.")


def _touches_elements(node: Node) -> bool:
    has_tensors = any(_tensors.tensors_of(each) for each in (node, *node.all_input_nodes))
    return has_tensors and not str(node.target).startswith(_QUERIES)


def _has_storage_read(node: Node) -> bool:
    """Whether a user addresses the node's memory by strides and offset."""
    return any(
        "as_strided" in str(user.target)
        or (getattr(user.target, "is_view", False) and _has_storage_read(user))
        for user in node.users
    )


class Plan:
    def __init__(self, graph: torch.fx.Graph, device: torch.device, refused: Mapping[Node, str]):
        self.places: dict[Node, Place] = {}
        # Why each operator that stays in PyTorch does.
        self.reasons: dict[Node, str] = {}
        self.sources: dict[sympy.Symbol, _symbols.Source] = {}
        # The first round in which PyTorch, and a model, can have a node's value.
        self.pytorch_round: dict[Node, int] = {}
        self.model_round: dict[Node, int] = {}
        self.last_round = 0
        self._last_operator_round = 0
        self._device = device
        for node in graph.nodes:
            if str(node.target) == "aten._assert_tensor_metadata.default":
                continue  # Tracing has checked it.
            self.places[node] = self._place(node, refused)
            self._schedule(node)

    def lowering(self) -> Lowering:
        return Lowering(self.sources, lambda node: self.places[node] is Place.VIEW)

    def nodes(self, place: Place, round: int) -> list[Node]:
        rounds = self.model_round if place is Place.LOWERED else self.pytorch_round
        return [node for node, at in self.places.items() if at is place and rounds[node] == round]

    def exported(self) -> set[Node]:
        """The lowered nodes whose values are needed outside their own model."""
        needed: set[Node] = set()
        seen: set[tuple[Node, int | None]] = set()

        def visit(nodes: Iterable[Node], by_model: int | None) -> None:
            for node in nodes:
                if (node, by_model) in seen:
                    continue
                seen.add((node, by_model))
                place = self.places[node]
                if place is Place.LOWERED and self.model_round[node] != by_model:
                    needed.add(node)
                elif place is Place.VIEW:
                    visit(node.all_input_nodes, by_model)
                elif place is Place.SIZE and (by_model is None or not self._is_integer(node)):
                    visit(node.all_input_nodes, None)

        for node, place in self.places.items():
            if place in (Place.PYTORCH, Place.LOWERED):
                visit(
                    node.all_input_nodes, self.model_round[node] if place is Place.LOWERED else None
                )
        return needed

    @staticmethod
    def _is_integer(node: Node) -> bool:
        return isinstance(fake(node), (int, torch.SymInt))

    def _place(self, node: Node, refused: Mapping[Node, str]) -> Place:
        if node.op != "call_function":
            return Place.PYTORCH
        if node.target is operator.getitem:
            return self.places[node.args[0]]
        if not _touches_elements(node):
            return Place.SIZE if isinstance(fake(node), _NUMBERS) else Place.PYTORCH
        if reason := refused.get(node) or self._refusal(node):
            self.reasons[node] = reason
            return Place.PYTORCH
        return Place.VIEW if node.target.is_view else Place.LOWERED

    def _refusal(self, node: Node) -> str | None:
        if str(node.target) not in _rules.RULES:
            is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
            return "it draws from PyTorch's generator" if is_random else "it has no lowering"
        results = _tensors.tensors_of(node)
        arguments = [each for arg in node.all_input_nodes for each in _tensors.tensors_of(arg)]
        for tensor in (*results, *arguments):
            if tensor.layout != torch.strided or tensor.is_conj() or tensor.is_neg():
                return "a tensor is not a plain strided one"
        # Python's numbers become CPU tensors of rank 0, whatever device uses them.
        placed = [each for each in results if each.dim() > 0 or not each.is_cpu]
        placed += [each for each in arguments if not each.is_cpu]
        elsewhere = [each for each in placed if each.device != self._device]
        if elsewhere:
            return f"a tensor is on {elsewhere[0].device}, and the graph runs on {self._device}"
        if node.kwargs.get("pin_memory"):
            return "it pins memory"
        if not node.target.is_view and not all(map(_tensors.is_dense, results)):  # noqa: SIM102
            if _has_storage_read(node):
                return "as_strided depends on the gaps in its result"
        try:
            Lowering(self.sources, lambda _: False).add(node)
        except Error as error:
            return str(error)
        return None

    def _schedule(self, node: Node) -> None:
        place, inputs = self.places[node], node.all_input_nodes
        in_pytorch = max((self.pytorch_round[each] for each in inputs), default=0)
        if place is Place.PYTORCH:
            if node.op == "call_function" and node.target is not operator.getitem:
                # Their order may matter, as it does to random numbers.
                in_pytorch = self._last_operator_round = max(in_pytorch, self._last_operator_round)
            in_model = in_pytorch
            if node.op != "output":
                self.sources = _symbols.sources_in(node) | self.sources
        elif place is Place.SIZE:
            # A model computes integers from the symbols, and is given other numbers.
            in_model = 0 if self._is_integer(node) else in_pytorch
        else:
            known = (self.sources[s].node for s in _symbols.used_by(node) if s in self.sources)
            in_model = max((self.model_round[each] for each in (*inputs, *known)), default=0)
            if place is Place.LOWERED:
                in_pytorch = in_model + 1
        self.pytorch_round[node], self.model_round[node] = in_pytorch, in_model
        self.last_round = max(self.last_round, in_pytorch)
