"""How each ATen operator becomes formulas. Importing a module registers its rules."""

from codegen.torch._rules import convolution, elementwise, indexing, pooling, reductions, views
from codegen.torch._rules.call import RULES

__all__ = ["RULES", "convolution", "elementwise", "indexing", "pooling", "reductions", "views"]
