"""A run's inputs: checked against what the model declares, or made up to fit it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

import codegen
from codegen import Error, Tensor
from codegen._ops import dtypes
from codegen.onnx._arrays import DTYPES, Array
from codegen.onnx._signature import Signature, TensorInfo

_TYPES = {dtype: type for type, dtype in DTYPES.items()}


@dataclasses.dataclass(frozen=True)
class Feed:
    data: Array | Tensor
    type: str
    shape: tuple[int, ...]

    def numpy(self) -> Array:
        return self.data.numpy() if isinstance(self.data, Tensor) else self.data


def _feed(name: str, given: object) -> Feed:
    if isinstance(given, np.ndarray | np.generic):
        array = np.asarray(given)
        if array.dtype not in _TYPES:
            raise Error(
                f"input {name!r} has the element type {array.dtype}, which is not supported"
            )
        if not array.flags.aligned or any(stride < 0 for stride in array.strides):
            array = array.copy()
        return Feed(array, _TYPES[array.dtype], array.shape)
    if not hasattr(given, "__dlpack__"):
        raise Error(f"input {name!r} is a {type(given).__name__}, not an array")
    tensor = given if isinstance(given, Tensor) else codegen.from_dlpack(given)
    return Feed(tensor, tensor.type, tuple(tensor.shape))


def _check(info: TensorInfo, feed: Feed, sizes: dict[str, tuple[int, str]]) -> None:
    wrong = f"input {info.name!r} is {feed.type}{list(feed.shape)}, but the model takes {info}"
    if info.type not in (None, feed.type):
        raise Error(wrong)
    if info.shape is None:
        return
    if len(info.shape) != len(feed.shape):
        raise Error(wrong)
    for declared, extent in zip(info.shape, feed.shape, strict=True):
        if isinstance(declared, str):
            earlier, owner = sizes.setdefault(declared, (extent, info.name))
            if earlier != extent:
                raise Error(f"{wrong}, and {declared!r} is {earlier} in input {owner!r}")
        elif declared not in (None, extent):
            raise Error(wrong)


def check_feeds(signature: Signature, given: Mapping[str, object]) -> dict[str, Feed]:
    """The feeds, in the model's order."""
    if not isinstance(given, Mapping):
        raise Error(f"the inputs are a mapping from names to arrays, not a {type(given).__name__}")
    required = [x.name for x in signature.required]
    for name in given:
        if name not in signature.inputs:
            raise Error(f"the model has no input {name!r}; it has {', '.join(map(repr, required))}")
    missing = [f"{name!r} ({signature.inputs[name]})" for name in required if name not in given]
    if missing:
        raise Error(f"missing input: {', '.join(missing)}")
    feeds = {name: _feed(name, given[name]) for name in signature.inputs if name in given}
    sizes: dict[str, tuple[int, str]] = {}
    for name, feed in feeds.items():
        _check(signature.inputs[name], feed, sizes)
    return feeds


def random_inputs(
    inputs: Iterable[TensorInfo], sizes: Mapping[str, int], seed: int = 0
) -> dict[str, Array]:
    """Normal floats, and integers that are valid as indices and as masks: 0 or 1.

    A dynamic dimension that `sizes` does not name is 1.
    """
    rng, arrays = np.random.default_rng(seed), {}
    for x in inputs:
        if x.type is None or x.shape is None:
            raise Error(f"input {x.name!r} has no declared type or rank, so it must be given")
        shape = [d if isinstance(d, int) else sizes.get(d or "", 1) for d in x.shape]
        values = (
            rng.standard_normal(shape) if dtypes.is_float(x.type) else rng.integers(0, 2, shape)
        )
        arrays[x.name] = np.asarray(values).astype(DTYPES[x.type])
    return arrays
