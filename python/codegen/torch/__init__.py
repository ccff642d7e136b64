"""The backend behind `torch.compile(net, backend="codegen")`.

What it cannot lower stays in PyTorch, and `report()` lists it.
"""

from codegen.torch._backend import Backend
from codegen.torch._report import GraphReport, Leftover, Report

__all__ = ["Backend", "GraphReport", "Leftover", "Report", "backend", "report"]

# The one that the name "codegen" stands for.
backend = Backend()


def report() -> Report:
    """What `backend="codegen"` has compiled in this process, and what it left in PyTorch."""
    return backend.report
