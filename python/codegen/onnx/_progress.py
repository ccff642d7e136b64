"""A progress line for long compiles."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


@contextlib.contextmanager
def on_terminal(target: str, started: float) -> Iterator[Callable[[int, int], None]]:
    """Shows nothing unless stderr is a terminal and the compile is slow, and cleans up after."""
    stream = sys.stderr
    shown = False

    def report(done: int, total: int) -> None:
        nonlocal shown
        if stream is not None and stream.isatty() and time.monotonic() - started >= _QUIET_SECONDS:
            shown = True
            print(
                f"{_CLEAR_LINE}Compiling for {target}: {done}/{total}",
                end="",
                file=stream,
                flush=True,
            )

    try:
        yield report
    finally:
        if shown:
            print(_CLEAR_LINE, end="", file=stream, flush=True)
