"""Lets Triton, which torch.compile imports, load after the `opengl` target has been used.

Mesa puts its LLVM into the global scope. Triton's extension exports another version of the same
symbols, and would crash on Mesa's.
"""

import ctypes
import os
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType


class _Preloader:
    """Finds nothing, but loads the extension first, bound to its own symbols."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        if name != "triton._C.libtriton" or not hasattr(ctypes.CDLL(None), "LLVMContextCreate"):
            return
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            ctypes.CDLL(spec.origin, os.RTLD_NOW | os.RTLD_DEEPBIND)


def guard_import() -> None:
    sys.meta_path.insert(0, _Preloader())
