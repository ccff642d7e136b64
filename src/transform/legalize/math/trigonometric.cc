#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kTrigonometricSource = R"(
# x - k pi / 2, for a whole k and an x below angle_limit().
def minus_quadrants(x: FLOAT, k: FLOAT) -> FLOAT {
  exact(x - k * short_half_pi_0() - k * short_half_pi_1() - k * short_half_pi_2()
          - k * short_half_pi_3() - k * short_half_pi_4())
}
def minus_quadrants_fused(x: FLOAT, k: FLOAT) -> FLOAT {
  exact(fma(k, -half_pi_2(), fma(k, -half_pi_1(), fma(k, -half_pi_0(), x))))
}

# sin(r + quadrant * pi / 2), for |r| up to pi / 4.
def sin_in_quadrant_FLOAT(r: FLOAT, quadrant: UINT) -> FLOAT {
  let square = r * r
  let sine = r + r * square * sin_tail(square)
  let cosine = 1.0 + square * cos_tail(square)
  from_bits(bits(select((quadrant & 1) == 0, sine, cosine)) ^ ((quadrant >> 1) << top_bit()))
}

def funnel_shift(high: UINT, low: UINT, count: UINT) -> UINT {
  (high << count) | (low >> 1 >> (top_bit() - count))
}

# Payne and Hanek's reduction: only three words of 2 / pi matter to the fraction of a turn. Those
# before them give whole turns, and those after them too little.
def sin_of_large_FLOAT(size: FLOAT, phase: UINT) -> FLOAT {
  let m = (bits(size) & fraction_mask()) | hidden_bit()
  let position = (bits(size) >> fraction_bits()) - integer_bias() + word_bits() - 2
  let first = position / word_bits()
  let count = position & top_bit()
  let word_1 = two_over_pi_word(first + 1)
  let word_2 = two_over_pi_word(first + 2)
  let window_0 = funnel_shift(two_over_pi_word(first), word_1, count)
  let window_1 = funnel_shift(word_1, word_2, count)
  let window_2 = funnel_shift(word_2, two_over_pi_word(first + 3), count)
  let turn_low = m * window_1 + mulhi(m, window_2)
  let turn_high = m * window_0 + mulhi(m, window_1) + UINT(turn_low < m * window_1)

  # The distance from the nearest quadrant, times pi / 4.
  let is_below = (turn_high >> (word_bits() - 3)) & 1
  let part_high = ((turn_high << 2) | (turn_low >> (word_bits() - 2))) ^ -is_below
  let part_low = (turn_low << 2) ^ -is_below
  let middle = part_high * quarter_pi_word()
  let low = middle + mulhi(part_low, quarter_pi_word())
  let high = mulhi(part_high, quarter_pi_word()) + UINT(low < middle)
  let distance = (FLOAT(high) + FLOAT(low) * word_reciprocal()) * (2.0 * word_reciprocal())
  let quadrant = (turn_high >> (word_bits() - 2)) + is_below + phase
  let value = sin_in_quadrant_FLOAT(from_bits(bits(distance) | (is_below << top_bit())), quadrant)
  select(size < inf, value, nan)
}

# sin(size + phase * pi / 2), for a size that is not negative.
def shifted_sin_FLOAT(size: FLOAT, phase: UINT) -> FLOAT {
  let rounded = size * two_over_pi() + rounder()
  let r = minus_quadrants(size, exact(rounded - rounder()))
  let value = sin_in_quadrant_FLOAT(r, bits(rounded) + phase)
  let is_large = size > angle_limit()
  if any(is_large) { select(is_large, sin_of_large_FLOAT(size, phase), value) } else { value }
}

def sin_FLOAT(x: FLOAT) -> FLOAT {
  let value = shifted_sin_FLOAT(abs(x), 0)
  from_bits(bits(value) ^ (bits(x) & sign_mask()))
}

def cos_FLOAT(x: FLOAT) -> FLOAT { shifted_sin_FLOAT(abs(x), 1) }

def tan_FLOAT(x: FLOAT) -> FLOAT { sin_FLOAT(x) / cos_FLOAT(x) }

# asin(size) up to 1/2. Above that, the arcsine of sqrt((1 - size) / 2), which is acos(size) / 2.
def folded_asin_FLOAT(size: FLOAT) -> FLOAT {
  let square = select(size > 0.5, 0.5 - 0.5 * size, size * size)
  let root = select(size > 0.5, sqrt(square), size)
  select(size <= 1.0, root + root * square * asin_tail(square), nan)
}

def asin_FLOAT(x: FLOAT) -> FLOAT {
  let folded = folded_asin_FLOAT(abs(x))
  with_sign(select(abs(x) > 0.5, exact(half_pi_0() - 2.0 * folded + half_pi_1()), folded), x)
}

def acos_FLOAT(x: FLOAT) -> FLOAT {
  let folded = folded_asin_FLOAT(abs(x))
  let outer = 2.0 * select(x < 0.0, half_pi_0() - folded, folded)
  select(abs(x) > 0.5, outer, half_pi_0() - with_sign(folded, x))
}

# The angle whose tangent is `ratio`, which is from 0 to 1; or whose cotangent is, if it is steep.
def first_quadrant_angle_FLOAT(ratio: FLOAT, is_steep: bool) -> FLOAT {
  let square = ratio * ratio
  let angle = ratio + ratio * square * atan_tail(square)
  select(is_steep, half_pi_0() - angle, angle)
}

def atan_FLOAT(x: FLOAT) -> FLOAT {
  let size = abs(x)
  with_sign(first_quadrant_angle_FLOAT(select(size > 1.0, 1.0 / size, size), size > 1.0), x)
}

def atan2_FLOAT(y: FLOAT, x: FLOAT) -> FLOAT {
  let rise = abs(y)
  let run = abs(x)
  let is_steep = rise > run
  let quotient = div_FLOAT(select(is_steep, run, rise), select(is_steep, rise, run))
  let ratio = select(rise == run, select(run == 0.0, 0.0, 1.0), quotient)
  let angle = first_quadrant_angle_FLOAT(ratio, is_steep)
  with_sign(select(bitcast(INT, x) < 0, 2.0 * half_pi_0() - angle, angle), y)
}
)";

}  // namespace codegen::legalize
