"""A model as a graph of tensors, each defined by a formula for its elements.

g = Graph()
n = g.symbol("n")
x, w = g.input("x", "f32", [n, 64]), g.constant(weights)
y = g.map([n, 10], lambda i, j: ir.reduce("add", [64], lambda k: x[i, k] * w[k, j]))
g.output("y", y)
[result] = compile(g, "llvm").run({"x": batch})
"""

from codegen._core import Graph, MemoryUse, Model, Value
from codegen._core import compile_graph as compile
from codegen._errors import ShapeError

__all__ = ["Graph", "MemoryUse", "Model", "ShapeError", "Value", "compile"]
