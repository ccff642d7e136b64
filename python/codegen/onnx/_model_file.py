"""A model's file, held open so that its weights need not stay in memory once they are packed."""

from __future__ import annotations

import functools
import importlib.util
import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from codegen import Error, _core

if TYPE_CHECKING:
    from codegen.onnx._source import Source

_PIECE_BYTES = 1 << 16


def unreadable(path: object, error: Exception) -> Error:
    return Error(f"cannot read {str(path)!r}: {getattr(error, 'strerror', error)}")


def _digest(descriptor: int) -> str:
    """Of the digests of the file's pieces, so that little of it is in memory at once."""

    def of(contents: bytes) -> str:
        return _core.digest(np.frombuffer(contents, np.int8))

    starts = range(0, os.fstat(descriptor).st_size, _PIECE_BYTES)
    return of("".join(of(os.pread(descriptor, _PIECE_BYTES, at)) for at in starts).encode())


@functools.cache
def _importer_version() -> str:
    """Stands for our sources and for the `onnx` package, which it does not import."""
    onnx = importlib.util.find_spec("onnx")
    paths = [*sorted(Path(_core.__file__).parent.rglob("*.py")), Path(_core.__file__)]
    paths += [Path(onnx.origin)] if onnx and onnx.origin else []
    files = [(each, each.stat()) for each in paths]
    return repr([(str(f), s.st_size, s.st_mtime_ns) for f, s in files])


class ModelFile:
    """It may be removed or replaced meanwhile. To overwrite it is an error at the next `read`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._absolute = path, Path(path).absolute()
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)
            self._digest = _digest(self._descriptor)
        except (OSError, ValueError) as error:
            raise unreadable(path, error) from None

    @property
    def cache_key(self) -> str:
        return f"onnx {self._digest} {_importer_version()}"

    def read(self) -> Source:
        from codegen.onnx._source import read_source

        try:
            return read_source(self._descriptor, self._absolute, repr(str(self._path)))
        finally:
            # Last, so that it also sees a change during the read.
            if _digest(self._descriptor) != self._digest:
                raise Error(f"{str(self._path)!r} has been overwritten since it was compiled")
