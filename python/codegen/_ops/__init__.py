"""Tensor operators as formulas on a Graph, shared by the framework importers.

Each takes the graph first. Axes may be negative, extents may be symbolic, and operators on f16 and
bf16 compute in f32 and round once. A wrong argument raises `codegen.Error`; an operator that cannot
work with a symbolic extent raises `shapes.Undecided`, and the importer tries again with numbers.
"""
