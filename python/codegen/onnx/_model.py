"""A compiled ONNX model: one general build, and others for the runs that it cannot serve."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from typing import TypeAlias, TypeVar

import codegen
from codegen import Device, KernelTime, ShapeError, Tensor, graph
from codegen._ops.shapes import Dim, Undecided
from codegen.graph import Graph, MemoryUse, Value
from codegen.onnx import _progress
from codegen.onnx._feeds import Feed, check_feeds
from codegen.onnx._importer import Importer
from codegen.onnx._source import ModelLike, Source, TensorInfo, read
from codegen.onnx._tensors import Array

_T = TypeVar("_T")
_Feeds: TypeAlias = Mapping[str, Feed]
# Finds the elements that a value has in one run.
_Probe: TypeAlias = Callable[[_Feeds], Array]
# Each build holds its own packed weights, so only the most recently used are kept.
_MAX_SPECIALIZATIONS = 16


def _arrays(feeds: _Feeds) -> dict[str, Array | Tensor]:
    return {str(name): feed.data for name, feed in feeds.items()}


@dataclasses.dataclass
class _Specialization:
    """A build for runs with this signature in which each probe finds the same bytes."""

    signature: Hashable
    probes: list[tuple[_Probe, bytes]]
    model: graph.Model


class Model:
    """What `compile` gives. Any thread may run it."""

    def __init__(self, source: Source, build: Callable[[Graph, float], graph.Model]) -> None:
        self._source = source
        self._build = build
        self._lock = threading.Lock()
        self._compile_count = 0
        self._specializations: collections.deque[_Specialization] = collections.deque(
            maxlen=_MAX_SPECIALIZATIONS
        )
        # Where each symbol of the general build stands: an input and an axis.
        self._symbols: dict[str, tuple[str, int]] = {}
        self._general: graph.Model | None = None
        with contextlib.suppress(Undecided):
            self._general = self._compile_general()

    @property
    def inputs(self) -> list[TensorInfo]:
        """The inputs that a run needs. One that has an initializer may be given too."""
        return [x for x in self._source.inputs.values() if x.name not in self._source.weights]

    @property
    def outputs(self) -> list[TensorInfo]:
        return list(self._source.outputs)

    @property
    def compile_count(self) -> int:
        """How many times the model has been compiled: more than once if runs needed their own."""
        return self._compile_count

    def run(self, inputs: Mapping[str, object]) -> list[Array]:
        """Takes NumPy arrays or DLPack tensors by name, and gives every output, in order."""
        results = self._dispatch(inputs, lambda model, feeds: model.run(_arrays(feeds)))
        return [tensor.numpy() for tensor in results[-len(self._source.outputs) :]]

    def profile(self, inputs: Mapping[str, object]) -> list[KernelTime]:
        """Runs once, and times each kernel."""
        return self._dispatch(inputs, lambda model, feeds: model.profile(_arrays(feeds)))

    def memory(self, inputs: Mapping[str, object]) -> MemoryUse:
        """What a run on these inputs holds on the device."""

        def measure(model: graph.Model, feeds: _Feeds) -> MemoryUse:
            symbols = self._symbols if model is self._general else {}
            return model.memory({s: feeds[name].shape[axis] for s, (name, axis) in symbols.items()})

        return self._dispatch(inputs, measure)

    def _dispatch(
        self, inputs: Mapping[str, object], use: Callable[[graph.Model, _Feeds], _T]
    ) -> _T:
        feeds = check_feeds(self._source, inputs)
        if self._general is not None and self._source.weights.keys().isdisjoint(feeds):
            # With numbers for symbols, the importer gives the result or the precise error.
            with contextlib.suppress(ShapeError):
                return use(self._general, feeds)
        with self._lock:
            model = self._specialized(feeds)
        return use(model, feeds)

    def _finish(self, g: Graph, results: list[Value], started: float) -> graph.Model:
        for position, value in enumerate(results):
            g.output(f"output {position}", value)
        model = self._build(g, started)
        self._compile_count += 1
        return model

    def _compile_general(self) -> graph.Model:
        g, started = Graph(), time.monotonic()
        symbols: dict[Hashable, Dim] = {}

        def extent(declared: int | str | None, name: str, axis: int) -> Dim:
            if isinstance(declared, int):
                return declared
            key = declared or (name, axis)
            if key not in symbols:
                symbol = declared or f"{name}.{axis}"
                while symbol in self._symbols:
                    symbol += "_"
                self._symbols[symbol] = name, axis
                symbols[key] = g.symbol(symbol)
            return symbols[key]

        inputs = {}
        for x in self.inputs:
            if x.type is None or x.shape is None:
                raise Undecided(f"input {x.name!r} has no declared type or rank")
            shape = [extent(declared, x.name, axis) for axis, declared in enumerate(x.shape)]
            inputs[x.name] = g.input(str(x.name), x.type, shape)
        return self._finish(g, Importer(self._source, g, None).import_model(inputs), started)

    def _specialized(self, feeds: _Feeds) -> graph.Model:
        signature = tuple((name, feed.type, feed.shape) for name, feed in feeds.items())
        # Which value is probed next follows from the earlier answers, so each probe runs once.
        answers: list[bytes] = []

        def fits(candidate: _Specialization) -> bool:
            for position, (probe, expected) in enumerate(candidate.probes):
                if position == len(answers):
                    answers.append(probe(feeds).tobytes())
                if answers[position] != expected:
                    return False
            return True

        for position, candidate in enumerate(self._specializations):
            if candidate.signature == signature and fits(candidate):
                del self._specializations[position]
                break
        else:
            candidate = self._specialize(signature, feeds)
        self._specializations.appendleft(candidate)
        return candidate.model

    def _specialize(self, signature: Hashable, feeds: _Feeds) -> _Specialization:
        g, started = Graph(), time.monotonic()
        inputs = {name: g.input(str(name), feed.type, feed.shape) for name, feed in feeds.items()}
        probes: list[tuple[_Probe, bytes]] = []

        def make_probe(value: Value) -> _Probe:
            for name, candidate in inputs.items():
                if value is candidate:
                    return lambda feeds: feeds[name].numpy()
            # The kernels up to this value run on the device, ahead of the model itself.
            g.output(f"probe {len(probes)}", value)
            prefix = self._build(g, started)
            return lambda feeds: prefix.run(_arrays(feeds))[-1].numpy()

        def oracle(value: Value) -> Array:
            probe = make_probe(value)
            answer = probe(feeds).copy()
            probes.append((probe, answer.tobytes()))
            return answer

        results = Importer(self._source, g, oracle).import_model(inputs)
        return _Specialization(signature, probes, self._finish(g, results, started))


def compile(
    model: ModelLike,
    target: str = "llvm",
    *,
    fuse: bool = True,
    fold_constants: bool = True,
    choose_layouts: bool = True,
    progress: Callable[[int, int], object] | None = None,
    device: Device | None = None,
) -> Model:
    """Compiles a model, given as a path, as bytes or as an `onnx.ModelProto`.

    One build serves all sizes of the dynamic dimensions. If the values of an input decide a shape,
    the build waits for the first run. Turning an option off gives the same values, more slowly.
    `progress(done, total)` replaces the progress line that a long compile shows on a terminal.
    `device` is where the model runs, if not the target's shared device.
    """
    return compile_source(
        Source(*read(model)), target, fuse, fold_constants, choose_layouts, progress, device
    )


def compile_source(
    source: Source,
    target: str,
    fuse: bool = True,
    fold_constants: bool = True,
    choose_layouts: bool = True,
    progress: Callable[[int, int], object] | None = None,
    device: Device | None = None,
) -> Model:
    def build(g: Graph, started: float) -> graph.Model:
        with _progress.on_terminal(target, started) as show:
            return graph.compile(
                g,
                target,
                fuse=fuse,
                fold_constants=fold_constants,
                choose_layouts=choose_layouts,
                progress=progress or show,
                device=device,
            )

    if device is None:
        # A wrong target is reported now, even if the build has to wait.
        codegen.device(target)
    return Model(source, build)
