#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kExponentialSource = R"(
# x - k ln 2, for a whole k. The first product is exact.
def minus_ln2s(x: FLOAT, k: FLOAT) -> FLOAT { x - k * ln2_high() - k * ln2_low() }

# For |r| up to ln 2 / 2.
def small_expm1(r: FLOAT) -> FLOAT { r + r * r * exp_tail(r) }
def small_exp(r: FLOAT) -> FLOAT { 1.0 + r * (1.0 + r * exp_tail(r)) }

# x * 2^k, where `rounded` is k + rounder_with_two_biases(). Two factors reach the denormals and
# infinity, which one could not.
def scale_FLOAT(x: FLOAT, rounded: FLOAT) -> FLOAT {
  let first = (bits(rounded) >> 1) << fraction_bits()
  let second = (bits(rounded) << fraction_bits()) - first
  exact(x * from_bits(first) * from_bits(second))
}

def exp_FLOAT(x: FLOAT) -> FLOAT {
  let clamped = at_most(at_least(x, -exp_limit()), exp_limit())
  let rounded = clamped * log2e() + rounder_with_two_biases()
  let r = minus_ln2s(clamped, exact(rounded - rounder_with_two_biases()))
  scale_FLOAT(small_exp(r), rounded)
}

# exp(high + low) * 2^shift, for a small `low` and a small whole `shift`.
def exp_of_sum_FLOAT(high: FLOAT, low: FLOAT, shift: FLOAT) -> FLOAT {
  let clamped = at_most(at_least(high, -exp_limit()), exp_limit())
  let rounded = clamped * log2e() + rounder_with_two_biases()
  let r = minus_ln2s(clamped, exact(rounded - rounder_with_two_biases()))
  scale_FLOAT(small_exp(r + select(clamped == high, low, 0.0)), exact(rounded + shift))
}

def exp2_FLOAT(x: FLOAT) -> FLOAT {
  let clamped = at_most(at_least(x, -exp2_limit()), exp2_limit())
  let rounded = exact(clamped + rounder_with_two_biases())
  let r = exact(clamped - (rounded - rounder_with_two_biases()))
  scale_FLOAT(1.0 + r * exp2_tail(r), rounded)
}

# 2^k * (1 + small) - 1, halved on the way so that 2^k itself may be too large.
def expm1_FLOAT(x: FLOAT) -> FLOAT {
  let clamped = at_most(at_least(x, expm1_lowest()), expm1_highest())
  let rounded = clamped * log2e() + rounder_with_bias()
  let small = small_expm1(minus_ln2s(clamped, exact(rounded - rounder_with_bias())))
  let half = from_bits((bits(rounded) - 1) << fraction_bits())
  select(abs(x) < 1e-18, x, 2.0 * (half * small + exact(half - 0.5)))
}

def sinh_FLOAT(x: FLOAT) -> FLOAT {
  let size = abs(x)
  let half = exp_of_sum_FLOAT(size, 0.0, -1.0)
  let square = size * size
  with_sign(select(size < 1.0, size + size * square * sinh_tail(square), half - 0.25 / half), x)
}

def cosh_FLOAT(x: FLOAT) -> FLOAT {
  let half = exp_of_sum_FLOAT(abs(x), 0.0, -1.0)
  half + 0.25 / half
}

# e / (e + 2), where e = expm1(2 |x|).
def tanh_FLOAT(x: FLOAT) -> FLOAT {
  let twice = 2.0 * at_most(abs(x), tanh_limit())
  let rounded = twice * log2e() + rounder_with_bias()
  let small = small_expm1(minus_ln2s(twice, exact(rounded - rounder_with_bias())))
  let power = from_bits(bits(rounded) << fraction_bits())
  let e = power * small + exact(power - 1.0)
  with_sign(at_most(e / (e + 2.0), 1.0), x)
}

def erf_FLOAT(x: FLOAT) -> FLOAT {
  let size = abs(x)
  let square = size * size
  let ratio = size * erf_numerator(square) / erf_denominator(square)
  with_sign(select(size >= erf_limit(), 1.0, at_most(ratio, 1.0)), x)
}

def erfc_FLOAT(x: FLOAT) -> FLOAT {
  let size = at_most(abs(x), erfc_limit())
  let square = exact(size * size)
  let decay = exp_of_sum_FLOAT(-square, -product_error(size, size, square), 0.0)
  let tail = decay * (erfc_numerator(size) / erfc_denominator(size))
  select(x < 0.0, 2.0 - tail, tail)
}
)";

}  // namespace codegen::legalize
