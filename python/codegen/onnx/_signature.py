"""What a model takes and gives."""

from __future__ import annotations

import dataclasses
import json


@dataclasses.dataclass(frozen=True)
class TensorInfo:
    """An input or output, as the model declares it.

    An extent is a number, the name of a dynamic dimension, or None for an unnamed one. What the
    model leaves out altogether is None.
    """

    name: str
    type: str | None
    shape: tuple[int | str | None, ...] | None

    def __str__(self) -> str:
        extents = ["..."] if self.shape is None else ["?" if d is None else d for d in self.shape]
        return f"{self.type or '?'}[{', '.join(map(str, extents))}]"


@dataclasses.dataclass(frozen=True)
class Signature:
    inputs: dict[str, TensorInfo]
    outputs: list[TensorInfo]
    # The inputs that have an initializer, and so may be left out.
    optional: frozenset[str]

    @property
    def required(self) -> list[TensorInfo]:
        return [x for x in self.inputs.values() if x.name not in self.optional]

    def to_json(self) -> str:
        """Nothing if a name is not UTF-8, and so not a string."""
        infos = [[*self.inputs.values()], self.outputs]
        if not all(isinstance(info.name, str) for each in infos for info in each):
            return ""
        rows = [[dataclasses.astuple(info) for info in each] for each in infos]
        return json.dumps([*rows, sorted(self.optional)])

    @staticmethod
    def from_json(text: str) -> Signature:
        *rows, optional = json.loads(text)
        inputs, outputs = (
            [
                TensorInfo(name, type, None if shape is None else tuple(shape))
                for name, type, shape in each
            ]
            for each in rows
        )
        return Signature({x.name: x for x in inputs}, outputs, frozenset(optional))
