"""What a node means in its opset, and whether it is well formed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import onnx
from onnx.defs import OpSchema

from codegen import Error
from codegen.graph import Value
from codegen.onnx import _tensors

OLDEST_OPSET = 7
# An operator that a later opset changes is refused until its new meaning is implemented.
NEWEST_OPSET = 29

FunctionKey: TypeAlias = tuple[str, str, str]


def domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {domain(entry.domain): entry.version for entry in imports}


def local_functions(model: onnx.ModelProto) -> dict[FunctionKey, onnx.FunctionProto]:
    return {(domain(f.domain), f.name, f.overload): f for f in model.functions}


def function_key(node: onnx.NodeProto) -> FunctionKey:
    return domain(node.domain), node.op_type, node.overload


def describe(node: onnx.NodeProto) -> str:
    kind = f"{node.domain}.{node.op_type}" if domain(node.domain) else str(node.op_type)
    kind = kind if kind.isprintable() else repr(kind)
    if node.name or not node.output:
        return f"{kind} node {node.name!r}"
    return f"{kind} node with output {node.output[0]!r}"


def find(op_type: str, opset: int) -> OpSchema | None:
    known = isinstance(op_type, str) and onnx.defs.has(op_type, opset, "")
    return onnx.defs.get_schema(op_type, opset, "") if known else None


def check_attributes(schema: OpSchema, attributes: Mapping[str, onnx.AttributeProto]) -> None:
    declared = schema.attributes
    for name, attribute in attributes.items():
        if name not in declared:
            raise Error(f"version {schema.since_version} of it has no attribute {name!r}")
        kind: Any = declared[name].type
        if attribute.type != int(kind):
            raise Error(f"its attribute {name!r} must be of type {kind.name}")
    for name, formal in declared.items():
        if formal.required and name not in attributes:
            raise Error(f"it lacks the attribute {name!r}")


def check_inputs(schema: OpSchema, inputs: Sequence[Value | None]) -> None:
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise Error(f"version {schema.since_version} of it cannot take {len(inputs)} inputs")
    formals = schema.inputs
    bound: dict[str, str] = {}
    for position, value in enumerate(inputs):
        formal = formals[min(position, len(formals) - 1)]
        if value is None:
            if formal.option == OpSchema.FormalParameterOption.Single:
                raise Error(f"it lacks the input {formal.name}")
            continue
        if f"tensor({_tensors.onnx_type_name(_tensors.CODES[value.type])})" not in formal.types:
            raise Error(
                f"version {schema.since_version} of it takes no {value.type} as {formal.name}"
            )
        if formal.is_homogeneous and bound.setdefault(formal.type_str, value.type) != value.type:
            raise Error(f"its input {formal.name} is {value.type}, not {bound[formal.type_str]}")


def output_types(
    schema: OpSchema, node: onnx.NodeProto, inputs: Sequence[Value | None]
) -> list[str | None]:
    """For each output that the node names, its type if an input decides it."""
    bound = {formal.type_str: x.type for formal, x in zip(schema.inputs, inputs, strict=False) if x}
    outputs = zip(schema.outputs, node.output, strict=False)
    return [bound.get(formal.type_str) for formal, name in outputs if name]


def _type_proto(value: Value | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    shape = [dim if isinstance(dim, int) else None for dim in value.shape]
    return onnx.helper.make_tensor_type_proto(_tensors.CODES[value.type], shape)


def standard_body(
    schema: OpSchema, opset: int, node: onnx.NodeProto, inputs: Sequence[Value | None]
) -> onnx.FunctionProto:
    """The function by which the standard defines an operator in terms of others."""
    # The stubs of onnx leave these members out.
    fixed: list[int] = schema.function_opset_versions  # type: ignore[attr-defined]
    versions = fixed or schema.context_dependent_function_opset_versions  # type: ignore[attr-defined]
    version = max((v for v in versions if v <= opset), default=min(versions))
    if fixed:
        body = schema.get_function_with_opset_version(version)  # type: ignore[attr-defined]
    else:
        types = [_type_proto(value).SerializeToString() for value in inputs]
        body = schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
            version, node.SerializeToString(), types
        )
    if not body:
        raise Error("the standard does not define it for these attributes and types")
    function: onnx.FunctionProto = onnx.FunctionProto.FromString(body)
    return function
