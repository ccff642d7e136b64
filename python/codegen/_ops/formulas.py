"""Functions of single elements. Floats arrive as f32 or f64."""

from __future__ import annotations

import math

from codegen import ir
from codegen._ops import dtypes
from codegen.ir import Expr


def relu(x: Expr) -> Expr:
    return ir.max(x, 0)


def leaky_relu(x: Expr, slope: float | Expr) -> Expr:
    return ir.select(x < 0, x * slope, x)


def elu(x: Expr, alpha: float) -> Expr:
    return ir.select(x < 0, ir.expm1(x) * alpha, x)


def sigmoid(x: Expr) -> Expr:
    return 1 / (1 + ir.exp(-x))


def hard_sigmoid(x: Expr, alpha: float = 1 / 6, beta: float = 0.5) -> Expr:
    return ir.max(ir.min(x * alpha + beta, 1), 0)


def softplus(x: Expr) -> Expr:
    return ir.max(x, 0) + ir.log1p(ir.exp(-ir.abs(x)))


def softsign(x: Expr) -> Expr:
    return x / (1 + ir.abs(x))


def gelu(x: Expr) -> Expr:
    # 1 + erf would cancel for negative x.
    return x * 0.5 * ir.erfc(x * -math.sqrt(0.5))


def gelu_tanh(x: Expr) -> Expr:
    # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel.
    return x * sigmoid((x + x * x * x * 0.044715) * math.sqrt(8 / math.pi))


def sign(x: Expr) -> Expr:
    """Keeps zeros and NaN."""
    one = dtypes.literal(1, x.type)
    return ir.select(x > 0, one, x if dtypes.is_unsigned(x.type) else ir.select(x < 0, -one, x))


def divide(a: Expr, b: Expr) -> Expr:
    """Integers truncate. Floats are correctly rounded, since a `floor` or a cast may follow."""
    return ir.op("div", a, b, exact=True) if dtypes.is_float(a.type) else ir.op("trunc_div", a, b)


def truncated_remainder(a: Expr, b: Expr) -> Expr:
    return ir.op("fmod" if dtypes.is_float(a.type) else "trunc_mod", a, b)


def power(base: Expr, exponent: Expr) -> Expr:
    """Has the type of `base`; the exponent may have any."""
    if dtypes.is_float(base.type):
        return ir.pow(base, dtypes.convert(base.type, exponent))
    if not dtypes.is_float(exponent.type):
        return _integer_power(base, exponent)
    real = ir.pow(ir.cast("f64", base), dtypes.convert("f64", exponent))
    # Truncation would turn the last place's error into a whole unit.
    whole = ir.round(real)
    return ir.cast(base.type, ir.select(ir.abs(real - whole) <= ir.abs(real) * 1e-14, whole, real))


def _integer_power(base: Expr, exponent: Expr) -> Expr:
    one = dtypes.literal(1, base.type)
    # Outside 0..63, only the powers of 0, 1 and -1 are integers that fit, and parity decides them.
    low = ir.select((exponent < 0) | (exponent > 63), (exponent & 1) + 62, exponent)
    result, square = one, base
    for bit in range(6):
        result = result * ir.select((low & (1 << bit)) != 0, square, one)
        square = square * square
    return ir.select((exponent < 0) & (ir.abs(base) != 1), one - one, result)


def norm_term(x: Expr, p: float) -> Expr:
    return x * x if p == 2 else ir.abs(x) if p == 1 else ir.pow(ir.abs(x), float(p))


def norm_root(total: Expr, p: float) -> Expr:
    return ir.sqrt(total) if p == 2 else total if p == 1 else ir.pow(total, 1 / p)
