"""Runs the tuner's trials in a process of their own, so that a crash or a hang costs one trial."""

from __future__ import annotations

import contextlib
import json
import os
import select
import selectors
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path

from codegen import _core
from codegen._errors import Error

# Each thread of an executor keeps its process, and so the tensors and the interpreter's results.
_per_thread = threading.local()


def _end(process: subprocess.Popen[str]) -> None:
    with contextlib.suppress(OSError), process:
        # The whole group, since it may have started a compiler.
        os.killpg(process.pid, signal.SIGKILL)


class Worker:
    def __init__(self, plugins: Sequence[str]) -> None:
        self.plugins = plugins
        package = str(Path(__file__).parents[1])
        start = f"import sys; sys.path.append({package!r}); import codegen._trials as t; t.serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", start, *plugins],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"CODEGEN_CACHE": "off"},
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _end, self._process)

    def run(self, trial: str, timeout: float) -> tuple[bool, str]:
        """Whether the trial was answered, and the reply or the reason. A failure closes this."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(trial), file=requests, flush=True)
        with selectors.DefaultSelector() as selector:
            selector.register(replies, selectors.EVENT_READ)
            line = replies.readline() if selector.select(timeout) else None
        if line is None:
            is_answered, text = False, f"still running after {timeout:g} seconds"
        elif line:
            is_answered, text = json.loads(line)
        else:
            status = self._process.wait()
            ending = f"crashed: {signal.strsignal(-status)}" if status < 0 else f"status {status}"
            is_answered, text = False, ending
        if not is_answered:
            self.close()
        return is_answered, text


def run(trial: str, timeout: float, plugins: Sequence[str]) -> tuple[bool, str]:
    """What an executor is given."""
    worker: Worker | None = getattr(_per_thread, "worker", None)
    if worker is None or not worker.close.alive or worker.plugins != plugins:
        worker = _per_thread.worker = Worker(plugins)
    return worker.run(trial, timeout)


def release() -> None:
    """Ends this thread's process."""
    if worker := vars(_per_thread).pop("worker", None):
        worker.close()


def _end_with_the_parent() -> None:
    """Nobody else would stop a trial that hangs."""
    watch = select.poll()
    watch.register(sys.stdin, select.POLLHUP)
    watch.poll()
    os.killpg(os.getpid(), signal.SIGKILL)


def serve() -> None:
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    # A driver may print, so the replies get a descriptor of their own.
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        runner = _core.TrialRunner()
        for line in sys.stdin:
            try:
                for plugin in sys.argv[1:]:
                    _core.load_plugin(plugin)
                reply = True, runner.run(json.loads(line))
            except Error as error:
                reply = False, str(error)
            print(json.dumps(reply), file=replies, flush=True)
