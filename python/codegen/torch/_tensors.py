"""What the fake tensors on a graph's nodes say."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from codegen import Error

_TYPES = {
    torch.bool: "bool",
    **{getattr(torch, f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"uint{bits}"): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"float{bits}"): f"f{bits}" for bits in (16, 32, 64)},
    torch.bfloat16: "bf16",
}
_DTYPES = {name: dtype for dtype, name in _TYPES.items()}


def type_of(dtype: torch.dtype) -> str:
    if dtype not in _TYPES:
        raise Error(f"no tensor holds {dtype}")
    return _TYPES[dtype]


def dtype_of(type: str) -> torch.dtype:
    return _DTYPES[type]


def fake(node: torch.fx.Node) -> Any:
    return node.meta.get("val")


def tensors_of(node: torch.fx.Node) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(fake(node)) if isinstance(leaf, torch.Tensor)]


def main_device(graph: torch.fx.Graph) -> torch.device:
    """The first GPU that the graph uses, else the CPU."""
    devices = (tensor.device for node in graph.nodes for tensor in tensors_of(node))
    return next((device for device in devices if device.type == "cuda"), torch.device("cpu"))


def _typical(size: int | torch.SymInt) -> int:
    """A value of `size`, found without adding a guard."""
    if isinstance(size, int):
        return size
    if size.node.hint is not None:
        return int(size.node.hint)
    return int(size.node.expr.subs(dict.fromkeys(size.node.expr.free_symbols, 1024)))


def memory_order(tensor: torch.Tensor) -> list[int]:
    """The axes from the outermost in memory. Those that say nothing about it keep their places."""
    strides = [_typical(stride) for stride in tensor.stride()]
    telling = [a for a, size in enumerate(tensor.shape) if _typical(size) > 1 and strides[a] > 0]
    moves = dict(zip(telling, sorted(telling, key=lambda a: -strides[a]), strict=True))
    return [moves.get(axis, axis) for axis in range(tensor.dim())]


def inverse(order: Sequence[int]) -> list[int]:
    return [order.index(axis) for axis in range(len(order))]


def is_dense(tensor: torch.Tensor) -> bool:
    expected = 1
    for axis in reversed(memory_order(tensor)):
        size = _typical(tensor.shape[axis])
        if size > 1 and _typical(tensor.stride(axis)) != expected:
            return False
        expected *= size
    return _typical(tensor.storage_offset()) == 0
