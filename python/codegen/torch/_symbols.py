"""PyTorch's symbolic integers as expressions over a graph's symbols."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch.utils._pytree import tree_leaves

from codegen import Error
from codegen._ops import shapes
from codegen._ops.shapes import Dim
from codegen.torch._tensors import fake


@dataclasses.dataclass(frozen=True)
class Source:
    """Where a run finds a symbol's value: a node itself, or one of its extents."""

    node: torch.fx.Node
    axis: int | None
    # PyTorch's guards keep it at least this, if it has a bound.
    least: int | None


def bare_symbol(size: Any) -> sympy.Symbol | None:
    is_bare = isinstance(size, torch.SymInt) and size.node.expr.is_Symbol
    return size.node.expr if is_bare else None


def sources_in(node: torch.fx.Node) -> dict[sympy.Symbol, Source]:
    value = fake(node)
    sizes = enumerate(value.shape) if isinstance(value, torch.Tensor) else [(None, value)]
    sources = {}
    for axis, size in sizes:
        if (symbol := bare_symbol(size)) is not None:
            lower = size.node.shape_env.bound_sympy(symbol).lower
            least = int(lower) if isinstance(lower, sympy.Integer) else None
            sources[symbol] = Source(node, axis, least if axis is None else max(least or 0, 0))
    return sources


def used_by(node: torch.fx.Node) -> set[sympy.Symbol]:
    """The symbols in the shapes and integers that a node takes and gives."""
    values = tree_leaves([fake(each) for each in (node, *node.all_input_nodes)])
    sizes = [size for v in values for size in (v.shape if isinstance(v, torch.Tensor) else [v])]
    return {
        s for size in sizes if isinstance(size, torch.SymInt) for s in size.node.expr.free_symbols
    }


_OPERATIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Max": shapes.maximum,
    "Min": shapes.minimum,
}


def to_dim(expr: sympy.Expr, symbol: Callable[[sympy.Symbol], Dim]) -> Dim:
    kind = type(expr).__name__
    if expr.is_Integer:
        return int(expr)
    if expr.is_Symbol:
        return symbol(expr)
    if kind in _OPERATIONS:
        return functools.reduce(_OPERATIONS[kind], (to_dim(arg, symbol) for arg in expr.args))
    if kind in ("Pow", "PowByNatural") and expr.args[1].is_Integer and expr.args[1] >= 0:
        return shapes.product([to_dim(expr.args[0], symbol)] * int(expr.args[1]))
    raise Error(f"the size {expr} is not integer arithmetic")
