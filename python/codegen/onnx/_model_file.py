"""A model's file, held open so that its weights need not stay in memory once they are packed."""

from __future__ import annotations

import functools
import mmap
import os
import weakref
from pathlib import Path

import numpy as np
import onnx

from codegen import Error, _core
from codegen.onnx._source import Source, parse, unreadable


def _digest(contents: bytes | mmap.mmap) -> str:
    return _core.digest(np.frombuffer(contents, np.int8))


@functools.cache
def _importer_version() -> str:
    package = Path(_core.__file__).parent
    files = [(each, each.stat()) for each in sorted([*package.rglob("*.py"), Path(_core.__file__)])]
    return repr([onnx.__version__, *((f.name, s.st_size, s.st_mtime_ns) for f, s in files)])


class ModelFile:
    """It may be removed or replaced meanwhile. To overwrite it is an error at the next `read`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._absolute = path, Path(path).absolute()
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)
            with mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ) as contents:
                self._digest = _digest(contents)
        except (OSError, ValueError) as error:
            raise unreadable(path, error) from None

    @property
    def cache_key(self) -> str:
        return f"onnx {self._digest} {_importer_version()}"

    def read(self) -> Source:
        return Source(parse(self._contents(), repr(str(self._path))), self._absolute)

    def _contents(self) -> bytes:
        with open(self._descriptor, "rb", closefd=False) as file:
            file.seek(0)
            contents = file.read()
        if _digest(contents) != self._digest:
            raise Error(f"{str(self._path)!r} has been overwritten since it was compiled")
        return contents
