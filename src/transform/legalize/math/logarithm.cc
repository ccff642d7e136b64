#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kLogarithmSource = R"(
# A positive x is 2^k * m with m from sqrt(1/2) to sqrt(2). These give k and m from its offset.
def log_offset(x: FLOAT) -> UINT {
  bits(select(x < least_normal(), x * denormal_boost(), x)) - root_half_bits()
}
def log_exponent(x: FLOAT, offset: UINT) -> FLOAT {
  FLOAT(i32(INT(offset) >> INT(fraction_bits())))
    - select(x < least_normal(), denormal_boost_exponent(), 0.0)
}
def log_mantissa(offset: UINT) -> FLOAT { from_bits((offset & fraction_mask()) + root_half_bits()) }

def small_log1p(f: FLOAT) -> FLOAT { f + f * f * log_tail(f) }

# The logarithm of any x, given what it is if x is positive and finite.
def log_or_edge(x: FLOAT, value: FLOAT) -> FLOAT {
  select(x > 0.0, select(x < inf, value, x), select(x == 0.0, -inf, nan))
}

def log_FLOAT(x: FLOAT) -> FLOAT {
  let offset = log_offset(x)
  let small = small_log1p(exact(log_mantissa(offset) - 1.0))
  log_or_edge(x, small + log_exponent(x, offset) * ln2())
}

def log2_FLOAT(x: FLOAT) -> FLOAT {
  let offset = log_offset(x)
  let small = small_log1p(exact(log_mantissa(offset) - 1.0))
  log_or_edge(x, log_exponent(x, offset) + small * log2e())
}

# The second term makes up for the rounding of the sum.
def log1p_FLOAT(x: FLOAT) -> FLOAT {
  let sum = exact(1.0 + x)
  let lost = exact(x - (sum - 1.0))
  let correction = select((sum > 0.0) & (sum < 1e30), lost / sum, 0.0)
  select(sum == 1.0, x, log_FLOAT(sum) + correction)
}

def asinh_FLOAT(x: FLOAT) -> FLOAT {
  let size = abs(x)
  let is_huge = size > 1e9
  let square = size * size
  let excess = select(is_huge, size - 1.0, size + square / (1.0 + sqrt(1.0 + square)))
  with_sign(log1p_FLOAT(excess) + select(is_huge, ln2(), 0.0), x)
}

def acosh_FLOAT(x: FLOAT) -> FLOAT {
  let is_huge = x > 1e9
  let above = exact(x - 1.0)
  let excess = select(is_huge, above, above + sqrt(above * (x + 1.0)))
  select(x >= 1.0, log1p_FLOAT(excess) + select(is_huge, ln2(), 0.0), nan)
}

def atanh_FLOAT(x: FLOAT) -> FLOAT {
  let size = abs(x)
  let inside = 0.5 * log1p_FLOAT(2.0 * size / exact(1.0 - size))
  with_sign(select(size < 1.0, inside, select(size == 1.0, inf, nan)), x)
}

# size^y as exp(y * log(size)). The exponential magnifies an error in its argument a thousandfold, so
# the logarithm is a sum of two floats: k ln 2 + 2 atanh(s), where s = (m - 1) / (m + 1).
def pow_of_size_FLOAT(size: FLOAT, y: FLOAT) -> FLOAT {
  let offset = log_offset(size)
  let k = log_exponent(size, offset)
  let f = exact(log_mantissa(offset) - 1.0)
  let reciprocal = 1.0 / (f + 2.0)
  let s = exact(f * reciprocal)
  let sf = exact(s * f)
  let s_low = exact(f - 2.0 * s - sf - product_error(s, f, sf)) * reciprocal
  let square = exact(s * s)
  let cube = exact(square * s)
  let cube_low = product_error(square, s, cube) + product_error(s, s, square) * s
  let tail = two_thirds() * cube + cube * (two_thirds_low() + square * atanh_tail(square))
  let whole = exact(k * ln2_high())
  let head = exact(whole + 2.0 * s)
  let high = exact(head + tail)
  let low = sum_error(whole, 2.0 * s, head) + sum_error(head, tail, high) + k * ln2_low()
    + s_low * (2.0 + 2.0 * square) + two_thirds() * cube_low
  let product = select(size == 1.0, 0.0, exact(y * log_or_edge(size, high)))
  let product_low = select(size == 1.0, 0.0, product_error(y, high, product) + y * low)
  exp_of_sum_FLOAT(product, product_low, 0.0)
}

def pow_FLOAT(x: FLOAT, y: FLOAT) -> FLOAT {
  let is_whole = trunc(y) == y
  let is_odd = is_whole & (trunc(0.5 * y) != 0.5 * y)
  let size = pow_of_size_FLOAT(abs(x), y)
  let is_complex = (x < 0.0) & (x > -inf) & !is_whole
  select(y == 0.0, 1.0, select(is_complex, nan, select(is_odd, with_sign(size, x), size)))
}
)";

}  // namespace codegen::legalize
