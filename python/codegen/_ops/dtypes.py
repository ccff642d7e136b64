"""Facts about element types."""

from __future__ import annotations

import math

from codegen import ir
from codegen.ir import Expr


def is_float(type: str) -> bool:
    return type in ("f16", "bf16", "f32", "f64")


def is_unsigned(type: str) -> bool:
    return type.startswith("u")


def bits(type: str) -> int:
    return 8 if type == "bool" else int(type.lstrip("biuf"))


def wide(type: str) -> str:
    """The type that arithmetic on `type` is done in."""
    return "f32" if type in ("f16", "bf16") else type


def convert(type: str, x: Expr) -> Expr:
    return x if x.type == type else ir.cast(type, x)


def widen(x: Expr) -> Expr:
    return convert(wide(x.type), x)


def literal(value: float, type: str) -> Expr:
    """A Python number of any kind as a constant of `type`."""
    if type == "bool":
        return ir.const(bool(value), type)
    if is_float(type):
        return convert(type, ir.const(float(value), wide(type)))
    return ir.const(int(value), type)


def lowest(type: str) -> float:
    if is_float(type):
        return -math.inf
    return 0 if type == "bool" or is_unsigned(type) else -(1 << (bits(type) - 1))


def highest(type: str) -> float:
    if is_float(type):
        return math.inf
    return 1 if type == "bool" else (1 << (bits(type) - (not is_unsigned(type)))) - 1
