"""Finds the initializers in a model's file, so that they can be parsed one at a time.

Protobuf parses a message whole, which would hold all the weights twice over.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

import onnx
from google.protobuf.message import DecodeError

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class _Field(NamedTuple):
    """Its tag starts at `start`, and its contents lie from `contents` to `end`."""

    tag: int
    start: int
    contents: int
    end: int

    def is_message(self, number: int) -> bool:
        return self.tag == number << 3 | _LENGTH_DELIMITED


def _varint(descriptor: int, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    value = 0
    for position, byte in enumerate(os.pread(descriptor, 10, at)):
        value |= (byte & 127) << 7 * position
        if byte < 128:
            return value, at + position + 1
    raise DecodeError("a number has no end")


def _fields(descriptor: int, start: int, end: int) -> Iterator[_Field]:
    while start < end:
        tag, contents = _varint(descriptor, start)
        if tag & 7 in _FIXED_SIZES:
            size = _FIXED_SIZES[tag & 7]
        elif tag & 7 == _LENGTH_DELIMITED:
            size, contents = _varint(descriptor, contents)
        elif tag & 7 == _VARINT:
            size = _varint(descriptor, contents)[1] - contents
        else:
            raise DecodeError("ONNX has no such kind of field")
        if contents + size > end:
            raise DecodeError("a field is cut short")
        yield _Field(tag, start, contents, contents + size)
        start = contents + size


def split(descriptor: int) -> tuple[onnx.ModelProto, Iterator[onnx.TensorProto]]:
    """The model without its graph's initializers, and those. Either may raise DecodeError."""

    def read(start: int, end: int) -> bytes:
        # A forked process shares the descriptor's own position.
        return os.pread(descriptor, end - start, start)

    model, initializers = onnx.ModelProto(), []
    for field in _fields(descriptor, 0, os.fstat(descriptor).st_size):
        if not field.is_message(onnx.ModelProto.GRAPH_FIELD_NUMBER):
            model.MergeFromString(read(field.start, field.end))
            continue
        model.graph.SetInParent()
        for part in _fields(descriptor, field.contents, field.end):
            if part.is_message(onnx.GraphProto.INITIALIZER_FIELD_NUMBER):
                initializers.append(part)
            else:
                model.graph.MergeFromString(read(part.start, part.end))
    return model, (onnx.TensorProto.FromString(read(x.contents, x.end)) for x in initializers)
