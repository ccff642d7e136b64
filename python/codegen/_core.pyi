from collections.abc import Callable, Iterator, Mapping, Sequence
import os
from typing import Any

import numpy
import numpy.typing


class Device:
    """Where tensors live and kernels run, in the order of their calls."""

    @property
    def name(self) -> str: ...

    @property
    def is_host(self) -> bool:
        """Whether kernels work on the host's own memory."""

    def synchronize(self) -> None:
        """
        Waits for all enqueued work, and raises the error of a kernel that failed.
        """

    def __repr__(self) -> str: ...

def device(target: str) -> Device:
    """The process's shared device for a target such as "opencl:device=1"."""

def cuda_stream(stream: int, index: int = 0) -> Device:
    """
    A device that enqueues its work in your stream on GPU `index`.

    `stream` is the address of a live CUstream, such as PyTorch's
    `current_stream().cuda_stream`, or 0 for the default stream.
    """

def device_names(backend: str) -> list[str]:
    """
    A backend's devices, in the order of its `device` option. Raises without its driver.
    """

class Tensor:
    """A typed, strided view of memory on a device."""

    @staticmethod
    def empty(type: str, shape: Sequence[int], device: Device | str | None = None) -> Tensor:
        """A tensor with no contents yet, on a device or the host."""

    @staticmethod
    def zeros(type: str, shape: Sequence[int], device: Device | str | None = None) -> Tensor:
        """A tensor of zeros, on a device or the host."""

    @property
    def type(self) -> str:
        """The element type, such as "f32"."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""

    @property
    def device(self) -> Device: ...

    def to(self, device: Device | str | None = None) -> Tensor:
        """A dense copy on a device, on a target's device or on the host."""

    def copy_from(self, source: object) -> None:
        """
        Overwrites the elements with those of an array of the same type and shape.
        """

    def __repr__(self) -> str: ...

    def numpy(self) -> numpy.typing.NDArray[Any]:
        """
        A view of a host tensor. From another device, a copy, which waits for its kernels.
        """

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> numpy.typing.NDArray[Any]: ...

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None, dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> object:
        """
        Shares host or CUDA memory; `stream` is made to wait for the tensor's kernels.

        A tensor on any other device is copied to the host.
        """

    def __dlpack_device__(self) -> tuple[int, int]: ...

def from_dlpack(array: object, device: Device | None = None) -> Tensor:
    """
    A tensor that shares the memory of a host or CUDA array.

    `device` is the `cuda_stream` in which a CUDA array will be used, if not the shared one.
    """

class Parameter:
    """A parameter of a function, or an input or output of a model."""

    @property
    def name(self) -> str: ...

    @property
    def type(self) -> str: ...

    @property
    def is_buffer(self) -> bool:
        """False for a scalar."""

    @property
    def access(self) -> str:
        """"in", "out" or "inout"."""

    @property
    def shape(self) -> tuple[str, ...]:
        """The extents as written, such as ("n", "c + 2")."""

    def __repr__(self) -> str: ...

class KernelTime:
    """One launch of a kernel, on the host's clock."""

    @property
    def kernel(self) -> str: ...

    @property
    def function(self) -> str:
        """The function that launched it."""

    @property
    def start_seconds(self) -> float:
        """From the start of the call."""

    @property
    def seconds(self) -> float: ...

    def __repr__(self) -> str: ...

class Function:
    """One compiled function. Any thread may call it."""

    @property
    def name(self) -> str: ...

    @property
    def parameters(self) -> list[Parameter]: ...

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        """
        Enqueues the work, and gives the `out` and `inout` tensors: a tuple unless there is one.

        Arguments are arrays and numbers, by position or by name. An `out` that is left out
        is allocated on the device.
        """

    def profile(self, /, *args: object, **kwargs: object) -> list[KernelTime]:
        """
        Times each kernel of a call. If an output is left out, another call comes first.
        """

    def __repr__(self) -> str: ...

class Module:
    """Compiled functions, by name."""

    def __getitem__(self, name: str) -> Function: ...

    def __iter__(self) -> Iterator[str]: ...

    @property
    def target(self) -> str: ...

    @property
    def device(self) -> Device: ...

    def source(self) -> str:
        """The generated source."""

    def on(self, device: Device) -> Module:
        """
        The same code for another device of the same backend, such as a `cuda_stream`.
        """

    def save(self, path: str | os.PathLike) -> None:
        """Writes a .cgm file, whole or not at all."""

    def __repr__(self) -> str: ...

def load(path: str | os.PathLike) -> Module:
    """Reads a module from a .cgm file."""

class Expr:
    """
    A formula for one value. Operators, comparisons included, build others.

    A Python number takes the other operand's type, which must hold it.
    Nothing else converts by itself. On integers, `/` floors as `//` does.
    """

    @property
    def type(self) -> str: ...

    @property
    def value(self, /) -> Any:
        """The bool, int or float that a constant holds, else None."""

    def __bool__(self) -> bool: ...

    def __hash__(self) -> int: ...

    def __repr__(self) -> str: ...

    def __add__(self, arg: Expr | float, /) -> Expr: ...

    def __radd__(self, arg: Expr | float, /) -> Expr: ...

    def __sub__(self, arg: Expr | float, /) -> Expr: ...

    def __rsub__(self, arg: Expr | float, /) -> Expr: ...

    def __mul__(self, arg: Expr | float, /) -> Expr: ...

    def __rmul__(self, arg: Expr | float, /) -> Expr: ...

    def __truediv__(self, arg: Expr | float, /) -> Expr: ...

    def __rtruediv__(self, arg: Expr | float, /) -> Expr: ...

    def __mod__(self, arg: Expr | float, /) -> Expr: ...

    def __rmod__(self, arg: Expr | float, /) -> Expr: ...

    def __pow__(self, arg: Expr | float, /) -> Expr: ...

    def __rpow__(self, arg: Expr | float, /) -> Expr: ...

    def __and__(self, arg: Expr | float, /) -> Expr: ...

    def __rand__(self, arg: Expr | float, /) -> Expr: ...

    def __or__(self, arg: Expr | float, /) -> Expr: ...

    def __ror__(self, arg: Expr | float, /) -> Expr: ...

    def __xor__(self, arg: Expr | float, /) -> Expr: ...

    def __rxor__(self, arg: Expr | float, /) -> Expr: ...

    def __lshift__(self, arg: Expr | float, /) -> Expr: ...

    def __rlshift__(self, arg: Expr | float, /) -> Expr: ...

    def __rshift__(self, arg: Expr | float, /) -> Expr: ...

    def __rrshift__(self, arg: Expr | float, /) -> Expr: ...

    def __lt__(self, arg: Expr | float, /) -> Expr: ...

    def __le__(self, arg: Expr | float, /) -> Expr: ...

    def __gt__(self, arg: Expr | float, /) -> Expr: ...

    def __ge__(self, arg: Expr | float, /) -> Expr: ...

    def __eq__(self, arg: Expr | float, /) -> Expr: ...

    def __ne__(self, arg: Expr | float, /) -> Expr: ...

    def __floordiv__(self, arg: Expr | float, /) -> Expr: ...

    def __rfloordiv__(self, arg: Expr | float, /) -> Expr: ...

    def __neg__(self) -> Expr: ...

    def __invert__(self) -> Expr: ...

    def __abs__(self) -> Expr: ...

    __array_ufunc__: None = None

class Value:
    """A tensor of a graph. `value[i, j]` is an element."""

    @property
    def type(self) -> str: ...

    @property
    def shape(self) -> tuple[int | Expr, ...]:
        """Integers where the extents are constant."""

    @property
    def rank(self) -> int: ...

    def __getitem__(self, arg: Expr | float | Sequence[Expr | float], /) -> Expr: ...

    def __repr__(self) -> str: ...

    __iter__: None = None

def op(name: str, args: Sequence[Expr | float], exact: bool) -> Expr: ...

def const(value: Expr | float, type: str) -> Expr:
    """
    A constant. A float type rounds the value, and any other must hold it exactly.
    """

def cast(type: str, value: Expr | float) -> Expr:
    """
    Converts: integers wrap, and a float truncates and saturates to an integer.
    """

def bitcast(type: str, value: Expr) -> Expr:
    """The same bits as another type of the same width."""

def if_(condition: Expr | float, a: Expr | float, b: Expr | float) -> Expr:
    """`a` if `condition` holds, else `b`. Only that one is evaluated."""

def reduce(kind: str, extents: Sequence[Expr | int], term: Callable[..., Expr | float]) -> Expr:
    """
    Folds `term`, which takes an index for each extent, in any order.

    `kind` is add, mul, min, max, and, or, xor, argmin or argmax. The last two take one
    extent, and give the index.
    """

class LoweredFunc:
    """One function of the IR. `str` gives its text."""

    @property
    def name(self) -> str: ...

    @property
    def parameters(self) -> list[Parameter]: ...

    @property
    def symbols(self) -> list[str]: ...

    def __str__(self) -> str: ...

    def __repr__(self) -> str: ...

class Program:
    """Functions of the IR, by name. `str` gives their text."""

    def __init__(self, functions: Sequence[LoweredFunc]) -> None: ...

    @property
    def functions(self) -> list[LoweredFunc]: ...

    def __getitem__(self, name: str) -> LoweredFunc: ...

    def __str__(self) -> str: ...

def parse(text: str, file_name: str = '<text>') -> Program:
    """
    Parses and verifies IR text. `file_name` is for the messages of SourceError.
    """

def parse_file(path: str | os.PathLike) -> Program:
    """Parses and verifies a file of IR."""

class CheckReport:
    """How compiled code compared with the interpreter."""

    @property
    def passed(self) -> bool: ...

    @property
    def compared(self) -> int:
        """The number of elements compared."""

    @property
    def mismatches(self) -> int: ...

    @property
    def error(self) -> float:
        """The error that is largest in relation to its bound."""

    @property
    def bound(self) -> float: ...

    def __repr__(self) -> str: ...

def check_modules(func: LoweredFunc, modules: list[Module], sizes: dict[str, int], seed: int, arguments: dict[str, object] | None) -> list[CheckReport]: ...

def build(program: Program | LoweredFunc, target: str, *, sizes: Mapping[str, int] | None = None, schedules: Mapping[str, str] | None = None, records: str | os.PathLike | None = None) -> Module:
    """
    Compiles for a target such as "llvm" or "opengl:stage=fragment", for all shapes.

    `sizes` are likely values of symbols, which get a variant of their own. `schedules` gives,
    by function name, steps such as "split i 8; vectorize i_in". `records` is the file of
    tuning records, if not the user's own, or "" for none.
    """

def emit(program: Program | LoweredFunc, target: str, *, sizes: Mapping[str, int] | None = None, schedules: Mapping[str, str] | None = None, records: str | os.PathLike | None = None) -> str:
    """The source that `build` would generate. It needs no driver."""

def backends() -> list[str]:
    """The names of the backends, plug-ins' included."""

def load_plugin(path: str | os.PathLike) -> None:
    """
    Loads a shared library that registers backends. Loading it again does nothing.
    """

class Builder:
    def __init__(self, arg: str, /) -> None: ...

    def symbol(self, arg: str, /) -> Expr: ...

    def scalar(self, arg0: str, arg1: str, /) -> Expr: ...

    def buffer(self, arg0: str, arg1: str, arg2: Sequence[Expr | float], arg3: bool, arg4: bool, /) -> Value: ...

    def require(self, arg: Expr | float, /) -> None: ...

    def finish(self) -> LoweredFunc: ...

    def let(self, arg0: str, arg1: Expr | float, /) -> Expr: ...

    def var(self, arg0: str, arg1: Expr | float, /) -> Value: ...

    def alloc(self, arg0: str, arg1: str, arg2: Sequence[Expr | float], /) -> Value: ...

    def store(self, arg0: Expr, arg1: Expr | float, /) -> None: ...

    def atomic_add(self, arg0: Expr, arg1: Expr | float, /) -> None: ...

    def loop(self, arg0: Sequence[tuple[str, Expr | float, Expr | float]], arg1: bool, arg2: Callable[..., object], /) -> None: ...

    def while_(self, arg0: Expr | float, arg1: Callable[..., object], /) -> None: ...

    def if_(self, arg0: Expr | float, arg1: Callable[..., object], arg2: Callable[..., object], /) -> None: ...

    def reduce(self, arg0: str | Callable[..., object], arg1: Sequence[Expr], arg2: Sequence[tuple[str, Expr | float, Expr | float]], arg3: Callable[..., object], /) -> list[Expr]: ...

    def scan(self, arg0: str | Callable[..., object], arg1: Sequence[Expr], arg2: tuple[str, Expr | float, Expr | float], arg3: Callable[..., object], arg4: Callable[..., object], /) -> None: ...

class MemoryUse:
    """What a model holds, in bytes."""

    @property
    def weights(self) -> int: ...

    @property
    def activations(self) -> int:
        """What the plan sets aside for the tensors between kernels."""

    @property
    def live_peak(self) -> int:
        """The most that those alive at one time take, which no plan can beat."""

class Model:
    """A compiled graph. Any thread may run it; runs take turns."""

    @property
    def inputs(self) -> list[Parameter]: ...

    @property
    def outputs(self) -> list[Parameter]: ...

    @property
    def target(self) -> str: ...

    @property
    def device(self) -> Device: ...

    @property
    def metadata(self) -> str:
        """What the importer stored with it."""

    @property
    def program(self) -> Program:
        """The distinct functions that were built."""

    @property
    def call_count(self) -> int:
        """How many calls of them a run makes."""

    def run(self, inputs: Mapping[str, object]) -> list[Tensor]:
        """
        Takes arrays by name, and gives the outputs as new tensors on the device.
        """

    def profile(self, inputs: Mapping[str, object]) -> list[KernelTime]:
        """Runs once, and times each kernel."""

    def sizes(self, inputs: Mapping[str, object]) -> dict[str, int]:
        """The values that these give the symbols."""

    def memory(self, sizes: Mapping[str, int] | None = None) -> MemoryUse:
        """For these values of the symbols."""

    def save(self, path: str | os.PathLike) -> None:
        """
        Writes a .cgm file with the kernels and the weights, whole or not at all.
        """

def load_model(path: str | os.PathLike, device: Device | None = None) -> Model:
    """
    Reads a model from a .cgm file, which may then be replaced or removed, but not overwritten.
    """

def digest(bytes: numpy.typing.NDArray[numpy.int8]) -> str: ...

class Graph:
    """
    Tensors, each defined by a formula for its elements.

    A method that raises leaves the graph as it was. Callbacks run at once.
    """

    def __init__(self) -> None: ...

    def symbol(self, name: str) -> Expr:
        """
        An extent that each run takes from an input in whose shape it stands bare.
        """

    def require(self, condition: Expr | float, message: str) -> None:
        """
        A condition on the symbols. A run that breaks it raises ShapeError with `message`.
        """

    @property
    def label(self) -> str:
        """Names the values made from here on, in kernels' names and in errors."""

    @label.setter
    def label(self, arg: str, /) -> None: ...

    def input(self, name: str, type: str, shape: Sequence[Expr | float]) -> Value:
        """A tensor that each run is given."""

    def constant(self, array: object) -> Value:
        """
        The graph and its models share the array's memory, which must not change.
        """

    def output(self, name: str, value: Value) -> None:
        """Adds to what a run gives."""

    def map(self, shape: Sequence[Expr | int], formula: Callable[..., Expr | float]) -> Value:
        """
        The tensor whose element at `i, j, ...` is `formula(i, j, ...)`.

        Elementwise operations, views, pads, gathers, windows, reductions and contractions
        are all this. A formula of type index gives i64.
        """

    def reshape(self, value: Value, shape: Sequence[Expr | float]) -> Value:
        """The same elements in row-major order. One extent may be -1."""

    def scan(self, kind: str, value: Value, axis: int) -> Value:
        """The inclusive fold along one axis."""

    def scatter(self, base: Value, updates: Value, position: Callable[..., Sequence[Expr | int]], combine: str | None = None) -> Value:
        """
        `base`, after each element of `updates` in row-major order has replaced the one at
        `position(its indices)`, or has been joined to it by the operation `combine`.
        """

    def call(self, func: LoweredFunc, /, *args: Value | Expr | float) -> list[Value]:
        """
        Your own function as a node.

        It takes its parameters but the `out` ones, in order, and gives its `out` and `inout`.
        """

    def evaluate(self, value: Value) -> numpy.typing.NDArray[Any] | None:
        """The elements, read-only, if they depend on no input and no symbol."""

    def evaluate_indices(self, value: Value) -> list[int | Expr] | None:
        """
        A small integer tensor's elements in terms of the symbols, if they depend on no input.
        """

    def simplify(self, expr: Expr | float) -> bool | int | Expr:
        """
        A simpler form, given what has been required: an int or a bool if it is constant.
        """

    def can_prove(self, condition: Expr | float) -> bool:
        """Whether it is known to hold, given what has been required."""

class CompileOptions:
    def __init__(self, fuse: bool, fold_constants: bool, choose_layouts: bool, device: Device | None, records: str | os.PathLike | None) -> None: ...

    @property
    def metadata(self) -> str: ...

    @metadata.setter
    def metadata(self, arg: str, /) -> None: ...

    @property
    def cache_key(self) -> str: ...

    @cache_key.setter
    def cache_key(self, arg: str, /) -> None: ...

def compile_graph(graph: Graph, target: str, options: CompileOptions, progress: Callable[[int, int], object] | None, empty_the_graph: bool = False) -> Model: ...

def compile_graph_to_file(graph: Graph, target: str, path: str | os.PathLike, options: CompileOptions, progress: Callable[[int, int], object] | None) -> None: ...

def find_compiled(target: str, options: CompileOptions) -> Model | None: ...

class TuneResult:
    """What a search has found for one function."""

    @property
    def schedule(self) -> str | None:
        """
        The best steps, or None while nothing has beaten the code for any size.
        """

    @property
    def device(self) -> str: ...

    @property
    def default_seconds(self) -> float:
        """Of one call without a record."""

    @property
    def seconds(self) -> float:
        """Of one call with the best schedule."""

    @property
    def candidates(self) -> int:
        """How many were timed."""

    @property
    def dropped(self) -> list[str]:
        """
        For each candidate that crashed, hung or was wrong: its steps and the reason.
        """

    def __repr__(self) -> str: ...

class Tuner:
    def __init__(self, func: LoweredFunc, target: str, sizes: Mapping[str, int], seconds: float, records: str | os.PathLike | None, failures: str | os.PathLike, seed: int) -> None: ...

    def next_trial(self) -> str | None: ...

    def answer(self, trial: str, reply: str) -> None: ...

    def fail(self, trial: str, reason: str) -> None: ...

    @property
    def result(self) -> TuneResult: ...

class TrialRunner:
    def __init__(self) -> None: ...

    def run(self, trial: str) -> str: ...
