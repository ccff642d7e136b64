"""Expressions: the formulas of graphs and of FunctionBuilder.

Types are strings such as "f32", "bool" and "index". Wherever an Expr is taken a Python number may
stand, and takes the type of the other operands. docs/ir.md gives each operation's meaning.
"""

from collections.abc import Callable
from typing import TypeAlias

from codegen import _core
from codegen._core import Expr, bitcast, cast, const, if_, reduce

# fmt: off
__all__ = [
    "Expr", "Operand", "abs", "acos", "acosh", "and_", "asin", "asinh", "atan", "atan2", "atanh",
    "bitcast", "cast", "ceil", "clz", "const", "copysign", "cos", "cosh", "erf", "erfc", "exp",
    "exp2", "expm1", "floor", "fma", "fmax", "fmin", "fmod", "if_", "isinf", "isnan", "log",
    "log1p", "log2", "max", "min", "mulhi", "op", "or_", "popcount", "pow", "reduce", "round",
    "rsqrt", "select", "sin", "sinh", "sqrt", "tan", "tanh", "trunc", "trunc_div", "trunc_mod",
]
# fmt: on

Operand: TypeAlias = Expr | float


def op(name: str, *args: Operand, exact: bool = False) -> Expr:
    """Any operation by name. `exact` forbids fusing it, and rounds div and sqrt correctly."""
    return _core.op(name, args, bool(exact))


def select(condition: Operand, a: Operand, b: Operand) -> Expr:
    """`a` if `condition` holds, else `b`. Both are evaluated."""
    return op("select", condition, a, b)


def and_(a: Operand, b: Operand) -> Expr:
    """Whether both hold. `b` is evaluated only if `a` holds."""
    return if_(a, b, const(False, "bool"))


def or_(a: Operand, b: Operand) -> Expr:
    """Whether either holds. `b` is evaluated only if `a` does not."""
    return if_(a, const(True, "bool"), b)


def fma(a: Operand, b: Operand, c: Operand) -> Expr:
    """`a * b + c`."""
    return op("fma", a, b, c)


def _unary(name: str, meaning: str = "") -> Callable[[Operand], Expr]:
    def apply(x: Operand) -> Expr:
        return _core.op(name, (x,), False)

    apply.__name__ = apply.__qualname__ = name
    apply.__doc__ = meaning or f"The {name} of a float."
    return apply


def _binary(name: str, meaning: str) -> Callable[[Operand, Operand], Expr]:
    def apply(a: Operand, b: Operand) -> Expr:
        return _core.op(name, (a, b), False)

    apply.__name__ = apply.__qualname__ = name
    apply.__doc__ = meaning
    return apply


min = _binary("min", "The lesser, or NaN if either is NaN.")
max = _binary("max", "The greater, or NaN if either is NaN.")
fmin = _binary("fmin", "The lesser float, ignoring NaN.")
fmax = _binary("fmax", "The greater float, ignoring NaN.")
trunc_div = _binary("trunc_div", "The integer quotient, rounded toward zero.")
trunc_mod = _binary("trunc_mod", "The integer remainder, with the sign of `a`.")
fmod = _binary("fmod", "The float remainder, with the sign of `a`.")
mulhi = _binary("mulhi", "The upper half of the integers' product.")
copysign = _binary("copysign", "`a` with the sign of `b`.")
pow = _binary("pow", "The float `a` to the power `b`.")
atan2 = _binary("atan2", "The angle of the point whose y is `a` and whose x is `b`.")

abs = _unary("abs", "The magnitude.")
popcount = _unary("popcount", "The number of bits that are set.")
clz = _unary("clz", "The number of leading zero bits.")
isnan = _unary("isnan", "Whether a float is NaN.")
isinf = _unary("isinf", "Whether a float is infinite.")
round = _unary("round", "The nearest whole float, halves going to the even one.")
floor = _unary("floor")
ceil = _unary("ceil")
trunc = _unary("trunc")
sqrt = _unary("sqrt")
rsqrt = _unary("rsqrt")
exp = _unary("exp")
exp2 = _unary("exp2")
expm1 = _unary("expm1")
log = _unary("log")
log2 = _unary("log2")
log1p = _unary("log1p")
sin = _unary("sin")
cos = _unary("cos")
tan = _unary("tan")
asin = _unary("asin")
acos = _unary("acos")
atan = _unary("atan")
sinh = _unary("sinh")
cosh = _unary("cosh")
tanh = _unary("tanh")
asinh = _unary("asinh")
acosh = _unary("acosh")
atanh = _unary("atanh")
erf = _unary("erf")
erfc = _unary("erfc")
