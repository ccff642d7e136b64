"""A compiled ONNX model: one general build, and others for the runs that it cannot serve."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import codegen
from codegen import Device, Error, KernelTime, ShapeError, Tensor, TuneResult, _core, graph
from codegen._ops.shapes import Undecided
from codegen.graph import Graph, MemoryUse, Value
from codegen.onnx import _progress
from codegen.onnx._arrays import Array
from codegen.onnx._feeds import Feed, check_feeds
from codegen.onnx._model_file import ModelFile
from codegen.onnx._signature import Signature, TensorInfo

# What imports `onnx` is imported where it is used: a model from the cache has no need of it.
if TYPE_CHECKING:
    from codegen.onnx._source import ModelLike, Source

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


@dataclasses.dataclass(frozen=True)
class Builder:
    target: str
    fuse: bool = True
    fold_constants: bool = True
    choose_layouts: bool = True
    progress: Callable[[int, int], object] | None = None
    device: Device | None = None
    records: str | os.PathLike[str] | None = None

    def options(self, cache_key: str = "", metadata: str = "") -> _core.CompileOptions:
        options = _core.CompileOptions(
            self.fuse, self.fold_constants, self.choose_layouts, self.device, self.records
        )
        options.cache_key, options.metadata = cache_key, metadata
        return options

    def build(
        self,
        g: Graph,
        started: float,
        cache_key: str = "",
        metadata: str = "",
        *,
        empty_the_graph: bool = False,
    ) -> graph.Model:
        """With `empty_the_graph`, the graph gives up its weights as they are packed."""
        with _progress.on_terminal(self.target, started) as show:
            options, progress = self.options(cache_key, metadata), self.progress or show
            return _core.compile_graph(g, self.target, options, progress, empty_the_graph)


class Model:
    """What `compile` gives. Any thread may run it."""

    def __init__(self, builder: Builder, origin: Source | ModelFile) -> None:
        self._builder = builder
        self._origin = origin
        self._lock = threading.Lock()
        self._compile_count = 1
        self._specializations: collections.deque[_Specialization] = collections.deque(
            maxlen=_MAX_SPECIALIZATIONS
        )
        key = origin.cache_key if isinstance(origin, ModelFile) else ""
        self._general = _core.find_compiled(builder.target, builder.options(key))
        if self._general is not None:
            self._signature = Signature.from_json(self._general.metadata)
            return
        from codegen.onnx._graphs import import_general

        started, source = time.monotonic(), self._source()
        self._signature, description = source.signature, source.signature.to_json()
        if source.is_whole:
            self._origin = origin
        try:
            g = import_general(source)
        except Undecided:
            self._compile_count = 0
            return
        key = key if source.is_whole and description else ""
        del source
        self._general = builder.build(g, started, key, description, empty_the_graph=True)

    @property
    def inputs(self) -> list[TensorInfo]:
        """The inputs that a run needs. One that has an initializer may be given too."""
        return self._signature.required

    @property
    def outputs(self) -> list[TensorInfo]:
        return list(self._signature.outputs)

    @property
    def compile_count(self) -> int:
        """How many times the model has been compiled: more than once if runs needed their own."""
        return self._compile_count

    def run(self, inputs: Mapping[str, object]) -> list[Array]:
        """Takes NumPy arrays or DLPack tensors by name, and gives every output, in order."""
        results = self._dispatch(inputs, lambda model, feeds: model.run(_arrays(feeds)))
        return [tensor.numpy() for tensor in results[-len(self._signature.outputs) :]]

    def profile(self, inputs: Mapping[str, object]) -> list[KernelTime]:
        """Runs once, and times each kernel."""
        return self._dispatch(inputs, lambda model, feeds: model.profile(_arrays(feeds)))

    def memory(self, inputs: Mapping[str, object]) -> MemoryUse:
        """What a run on these inputs holds on the device."""
        return self._dispatch(
            inputs, lambda model, feeds: model.memory(model.sizes(_arrays(feeds)))
        )

    def tune(self, inputs: Mapping[str, object], **options: Any) -> dict[str, TuneResult]:
        """Tunes the model for these inputs' sizes. The options are those of `codegen.tune`.

        The next `compile` with the same `records` uses what it finds.
        """
        options.setdefault("records", self._builder.records)
        return self._dispatch(
            inputs, lambda model, feeds: codegen.tune(model, inputs=_arrays(feeds), **options)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .cgm file, which `codegen.graph.load` and the runtime library can run."""
        if self._general is None:
            raise Error("this model cannot be saved: its inputs decide what must be compiled")
        self._general.save(path)

    def _source(self) -> Source:
        self._origin = _source_of(self._origin)
        return self._origin

    def _dispatch(
        self, inputs: Mapping[str, object], use: Callable[[graph.Model, _Feeds], _T]
    ) -> _T:
        feeds = check_feeds(self._signature, inputs)
        if self._general is not None and self._signature.optional.isdisjoint(feeds):
            # With numbers for symbols, the importer gives the result or the precise error.
            with contextlib.suppress(ShapeError):
                return use(self._general, feeds)
        with self._lock:
            model = self._specialized(feeds)
        return use(model, feeds)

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
        from codegen.onnx._graphs import import_into

        g, started = Graph(), time.monotonic()
        inputs = {name: g.input(str(name), feed.type, feed.shape) for name, feed in feeds.items()}
        probes: list[tuple[_Probe, bytes]] = []

        def make_probe(value: Value) -> _Probe:
            for name, candidate in inputs.items():
                if value is candidate:
                    return lambda feeds: feeds[name].numpy()
            # The kernels up to this value run on the device, ahead of the model itself.
            g.output(f"\0probe {len(probes)}", value)
            prefix = self._builder.build(g, started)
            return lambda feeds: prefix.run(_arrays(feeds))[-1].numpy()

        def oracle(value: Value) -> Array:
            probe = make_probe(value)
            answer = probe(feeds).copy()
            probes.append((probe, answer.tobytes()))
            return answer

        import_into(g, self._source(), inputs, oracle)
        model = self._builder.build(g, started)
        self._compile_count += 1
        return _Specialization(signature, probes, model)


def _origin_of(model: ModelLike) -> Source | ModelFile:
    if isinstance(model, str | os.PathLike) and os.path.isfile(model):
        return ModelFile(model)
    from codegen.onnx._source import Source, read

    return Source(*read(model))


def _source_of(origin: Source | ModelFile) -> Source:
    return origin.read() if isinstance(origin, ModelFile) else origin


def compile(
    model: ModelLike,
    target: str = "llvm",
    *,
    fuse: bool = True,
    fold_constants: bool = True,
    choose_layouts: bool = True,
    progress: Callable[[int, int], object] | None = None,
    device: Device | None = None,
    records: str | os.PathLike[str] | None = None,
) -> Model:
    """Compiles a model, given as a path, as bytes or as an `onnx.ModelProto`.

    One build serves all sizes of the dynamic dimensions. If the values of an input decide a shape,
    the build waits for the first run. Turning an option off gives the same values, more slowly.
    `progress(done, total)` replaces the progress line that a long compile shows on a terminal.
    `device` is where the model runs, if not the target's shared device. `records` is as in
    `codegen.build`. A model that is given as a path is kept whole in the compile cache.
    """
    if device is None:
        # A wrong target is reported now, even if the build has to wait.
        codegen.device(target)
    builder = Builder(target, fuse, fold_constants, choose_layouts, progress, device, records)
    return Model(builder, _origin_of(model))


def compile_to_file(model: ModelLike, target: str, path: str | os.PathLike[str]) -> None:
    """Compiles for another machine, straight to a .cgm file. It opens no device."""
    from codegen.onnx._graphs import import_general

    try:
        g = import_general(_source_of(_origin_of(model)))
    except Undecided as reason:
        raise Error(f"this model cannot be compiled ahead of its inputs: {reason}") from None
    graph.compile_to_file(g, target, path)
