#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kArithmeticSource = R"(
def bits(x: FLOAT) -> UINT { bitcast(UINT, x) }
def from_bits(word: UINT) -> FLOAT { bitcast(FLOAT, word) }

# `size`, whose sign bit is clear, with the sign of `x`.
def with_sign(size: FLOAT, x: FLOAT) -> FLOAT { from_bits(bits(size) | (bits(x) & sign_mask())) }

# These keep a NaN.
def at_most(x: FLOAT, limit: FLOAT) -> FLOAT { select(limit < x, limit, x) }
def at_least(x: FLOAT, limit: FLOAT) -> FLOAT { select(limit > x, limit, x) }

def upper_half(x: FLOAT) -> FLOAT {
  from_bits((bits(x) + upper_half_rounder()) & upper_half_mask())
}

# a * b - product, exactly, where `product` is a * b rounded.
def product_error(a: FLOAT, b: FLOAT, product: FLOAT) -> FLOAT {
  let a_high = upper_half(a)
  let b_high = upper_half(b)
  let a_low = exact(a - a_high)
  let b_low = exact(b - b_high)
  exact(a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}
def product_error_fused(a: FLOAT, b: FLOAT, product: FLOAT) -> FLOAT { exact(fma(a, b, -product)) }

# a + b - sum, exactly, where `sum` is a + b rounded and `a` is the larger or is zero.
def sum_error(a: FLOAT, b: FLOAT, sum: FLOAT) -> FLOAT { exact(a - sum + b) }

# A power of two that gives `divisor` a normal reciprocal.
def divisor_scale_FLOAT(divisor: FLOAT) -> FLOAT {
  let size = abs(divisor)
  select(size > greatest_with_normal_reciprocal(), 0.25,
         select(size < least_normal(), denormal_boost(), 1.0))
}

def div_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT {
  let scale = divisor_scale_FLOAT(b)
  exact(a * scale) / exact(b * scale)
}

# A finite magnitude is significand * 2^(exponent_field - integer_bias).
def exponent_field(magnitude: UINT) -> UINT { max(magnitude >> fraction_bits(), 1) }
def significand(magnitude: UINT) -> INT {
  INT(magnitude - ((exponent_field(magnitude) - 1) << fraction_bits()))
}

# A number from -m to m, or barely beyond, that is a * b modulo m. The first quotient is off by a few
# at most, so what it leaves is small and the wrapping of the products cancels.
def multiply_modulo_FLOAT(a: INT, b: INT, m: INT, reciprocal: FLOAT) -> INT {
  let rest = a * b - INT(FLOAT(a) * FLOAT(b) * reciprocal) * m
  rest - INT(FLOAT(rest) * reciprocal) * m
}

# From 2^n modulo m to 2^(2n + b), where b is the lowest bit of `digits`.
def square_modulo(power: INT, digits: UINT, m: INT, reciprocal: FLOAT) -> INT {
  multiply_modulo_FLOAT(power, power << INT(digits & 1), m, reciprocal)
}

# The significand of x times 2^gap, modulo that of y. The power comes from repeated squaring.
# If `opposed` is not 0, this is what the remainder lacks of y. That may be a normal number where the
# remainder is a denormal, so the subtraction is of integers.
def remainder_size(x_size: UINT, y_size: UINT, opposed: UINT) -> FLOAT {
  let y_exponent = exponent_field(y_size)
  let gap = max(exponent_field(x_size), y_exponent) - y_exponent
  let m = max(significand(y_size), 1)
  let reciprocal = 1.0 / FLOAT(m)
  let power_6 = multiply_modulo_FLOAT(1 << INT((gap >> 6) & 31), 1, m, reciprocal)
  let power_5 = square_modulo(power_6, gap >> 5, m, reciprocal)
  let power_4 = square_modulo(power_5, gap >> 4, m, reciprocal)
  let power_3 = square_modulo(power_4, gap >> 3, m, reciprocal)
  let power_2 = square_modulo(power_3, gap >> 2, m, reciprocal)
  let power_1 = square_modulo(power_2, gap >> 1, m, reciprocal)
  let power = square_modulo(power_1, gap, m, reciprocal)
  let near = multiply_modulo_FLOAT(significand(x_size), power, m, reciprocal)
  let raised = select(near < 0, near + 2 * m, near)
  let rest = select(raised >= m, raised - m, raised)
  let kept = select((opposed != 0) & (rest != 0), m - rest, rest)
  FLOAT(kept) * epsilon() * from_bits(y_exponent << fraction_bits())
}

def fmod_FLOAT(x: FLOAT, y: FLOAT) -> FLOAT {
  let x_size = bits(x) & ~sign_mask()
  let y_size = bits(y) & ~sign_mask()
  let size = remainder_size(x_size, y_size, 0)
  let is_defined = (x_size < bits(inf)) & (y_size - 1 < bits(inf))
  select(is_defined, select(x_size < y_size, x, with_sign(size, x)), nan)
}

def mod_FLOAT(x: FLOAT, y: FLOAT) -> FLOAT {
  let x_size = bits(x) & ~sign_mask()
  let y_size = bits(y) & ~sign_mask()
  let opposed = (bits(x) ^ bits(y)) & sign_mask()
  # A comparison of floats, so that it takes a denormal for zero where the sum would.
  let short = abs(select(opposed != 0, select(x == 0.0, 0.0, exact(x + y)), x))
  let size = select(x_size < y_size, short, remainder_size(x_size, y_size, opposed))
  let is_defined = (x_size < bits(inf)) & (y_size - 1 < bits(inf))
  select(is_defined, with_sign(size, y), nan)
}
)";

}  // namespace codegen::legalize
