"""A whole model as a Graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping

from codegen._ops.shapes import Dim, Undecided
from codegen.graph import Graph, Value
from codegen.onnx._arrays import Array
from codegen.onnx._importer import Importer
from codegen.onnx._source import Source


def import_into(
    g: Graph, source: Source, inputs: Mapping[str, Value], oracle: Callable[[Value], Array] | None
) -> None:
    """Adds the model's nodes and outputs. `oracle` is the Importer's."""
    results = Importer(source, g, oracle).import_model(inputs)
    taken = set()
    for info, value in zip(source.signature.outputs, results, strict=True):
        name = str(info.name)
        while name in taken:
            name += "_"
        taken.add(name)
        g.output(name, value)


def import_general(source: Source) -> Graph:
    """One graph for all sizes of the dynamic dimensions. Raises Undecided if there is none."""
    g = Graph()
    symbols: dict[Hashable, Dim] = {}
    names = set()

    def extent(declared: int | str | None, name: str, axis: int) -> Dim:
        if isinstance(declared, int):
            return declared
        key = declared or (name, axis)
        if key not in symbols:
            symbol = declared or f"{name}.{axis}"
            while symbol in names:
                symbol += "_"
            names.add(symbol)
            symbols[key] = g.symbol(symbol)
        return symbols[key]

    inputs = {}
    for x in source.signature.required:
        if x.type is None or x.shape is None:
            raise Undecided(f"input {x.name!r} has no declared type or rank")
        shape = [extent(declared, x.name, axis) for axis, declared in enumerate(x.shape)]
        inputs[x.name] = g.input(str(x.name), x.type, shape)
    import_into(g, source, inputs, None)
    return g
