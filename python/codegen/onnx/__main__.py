"""Runs an ONNX model on a target, and compares it with onnxruntime."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

import numpy as np

from codegen import Error
from codegen.onnx._arrays import Array
from codegen.onnx._compare import compare
from codegen.onnx._feeds import random_inputs
from codegen.onnx._source import Source, read


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _size(text: str) -> tuple[str, int]:
    name, value = _pair(text)
    if not value.isdecimal():
        raise argparse.ArgumentTypeError(f"{value!r} is not a size")
    return name, int(value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m codegen.onnx", description=__doc__)
    add = parser.add_argument
    add("model", help="an .onnx file")
    add("--target", default="llvm", help="llvm by default")
    add(
        "--input",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=FILE.npy",
        help="else random",
    )
    add(
        "--size",
        type=_size,
        action="append",
        default=[],
        metavar="NAME=N",
        help="a dynamic dimension; else 1",
    )
    add("--seed", type=int, default=0, help="for the random inputs")
    add("--tolerance", type=float, help="of a tensor's largest magnitude; 1e-4 for f32 by default")
    return parser


def _load(file: str) -> Array:
    try:
        with open(file, "rb") as stream:
            return np.lib.format.read_array(stream)
    except (OSError, ValueError, EOFError) as error:
        raise Error(f"cannot read {file!r}: {error}") from None


def _inputs(arguments: argparse.Namespace) -> dict[str, Array]:
    signature = Source(*read(arguments.model)).signature
    given = {name: _load(file) for name, file in arguments.input}
    sizes = dict(arguments.size)
    named = {d for x in signature.inputs.values() for d in x.shape or () if isinstance(d, str)}
    for name in sizes.keys() - named:
        raise Error(f"the model has no dimension {name!r}; it has {sorted(named)}")
    for name in given.keys() & signature.inputs.keys():
        pairs = zip(signature.inputs[name].shape or (), given[name].shape, strict=False)
        sizes.update((d, extent) for d, extent in pairs if isinstance(d, str))
    missing = [x for x in signature.required if x.name not in given]
    return given | random_inputs(missing, sizes, abs(arguments.seed))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        inputs = _inputs(arguments)
        result = compare(arguments.model, inputs, arguments.target, tolerance=arguments.tolerance)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(result)
    return 0 if result.matches else 1


if __name__ == "__main__":
    sys.exit(main())
