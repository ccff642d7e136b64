#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kIntegerSource = R"(
# By long multiplication of 16-bit digits.
def mulhi_u32(a: u32, b: u32) -> u32 {
  let first = (a >> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >> 16)
  let second = (a & 0xffff) * (b >> 16) + (first & 0xffff)
  (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16)
}

def popcount_u32(x: u32) -> u32 {
  let pairs = x - ((x >> 1) & 0x55555555)
  let nibbles = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333)
  (((nibbles + (nibbles >> 4)) & 0x0f0f0f0f) * 0x01010101) >> 24
}

# From the exponent of x as a float. With its second bit cleared it cannot round up to the next.
def clz_u32(x: u32) -> u32 { min(158 - (bits(f32(x & ~(x >> 1))) >> 23), 32) }

def join_words(low: u32, high: u32) -> u64 { u64(low) | (u64(high) << 32) }
def roughly_f32(x: u64) -> f32 { f32(u32(x >> 32)) * 0x1p32 + f32(u32(x)) }

# The low word of a / b, for b > 0. Each estimate falls a little short and gives 19 more bits.
def div_u64_low(a_low: u32, a_high: u32, b_low: u32, b_high: u32) -> u32 {
  let a = join_words(a_low, select(b_high == 0, trunc_mod(a_high, b_low), a_high))
  let b = join_words(b_low, b_high)
  let reciprocal = 0x1.ffffep-1 / roughly_f32(b)
  let first = u32(roughly_f32(a) * reciprocal)
  let rest = a - u64(first) * b
  let second = u32(roughly_f32(rest) * reciprocal)
  first + second + u32(rest - u64(second) * b >= b)
}
)";

}  // namespace codegen::legalize
