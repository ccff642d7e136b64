"""A model as a graph of tensors, each defined by a formula for its elements.

g = Graph()
n = g.symbol("n")
x, w = g.input("x", "f32", [n, 64]), g.constant(weights)
y = g.map([n, 10], lambda i, j: ir.reduce("add", [64], lambda k: x[i, k] * w[k, j]))
g.output("y", y)
[result] = compile(g, "llvm").run({"x": batch})
"""

import os
from collections.abc import Callable

from codegen import _core
from codegen._core import Device, Graph, MemoryUse, Model, Value
from codegen._core import load_model as load
from codegen._errors import ShapeError

__all__ = [
    "Graph",
    "MemoryUse",
    "Model",
    "ShapeError",
    "Value",
    "compile",
    "compile_to_file",
    "load",
]


def compile(
    graph: Graph,
    target: str,
    *,
    fuse: bool = True,
    fold_constants: bool = True,
    choose_layouts: bool = True,
    progress: Callable[[int, int], object] | None = None,
    device: Device | None = None,
    records: str | os.PathLike[str] | None = None,
) -> Model:
    """Fuses, lays out and builds a graph, for all values of its symbols.

    Turning an option off gives the same values, more slowly. `progress(done, total)` is called as
    functions are built. `device` is where it runs, if not the target's shared one. `records` is as
    in `codegen.build`.
    """
    options = _core.CompileOptions(fuse, fold_constants, choose_layouts, device, records)
    return _core.compile_graph(graph, target, options, progress)


def compile_to_file(graph: Graph, target: str, path: str | os.PathLike[str]) -> None:
    """Compiles for another machine, straight to a .cgm file. It opens no device."""
    options = _core.CompileOptions(True, True, True, None, None)
    _core.compile_graph_to_file(graph, target, path, options, None)
