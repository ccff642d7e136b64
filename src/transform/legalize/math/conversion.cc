#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kConversionSource = R"(
# x / 2^count rounded to the nearest, ties to even, for a count from 1 to 31.
def shift_to_nearest(x: u32, count: u32) -> u32 {
  (x + ((1 << (count - 1)) - 1) + ((x >> count) & 1)) >> count
}

def f16_from_bits(half: u32) -> f32 {
  let size = half & 0x7fff
  let normal = (size << 13) + select(size >= 0x7c00, u32(0x70000000), 0x38000000)
  let denormal = bits(f32(i32(size)) * 0x1p-24)
  from_bits(select(size < 0x400, denormal, normal) | ((half & 0x8000) << 16))
}

# Adding 1/2 rounds a small number to a multiple of 2^-24.
def f16_denormal_bits(size: u32) -> u32 { bits(exact(from_bits(size) + 0.5)) - 0x3f000000 }

# A NaN keeps what it can of its payload.
def f16_to_bits(x: f32) -> u32 {
  let size = bits(x) & 0x7fffffff
  let normal = min(shift_to_nearest(size - 0x38000000, 13), 0x7c00)
  let number = select(size < 0x38800000, f16_denormal_bits(size), normal)
  select(size > 0x7f800000, max((size >> 13) & 0x7fff, 0x7c01), number) | ((bits(x) >> 16) & 0x8000)
}

def f16_round(x: f32) -> f32 {
  let size = bits(x) & 0x7fffffff
  let normal = select(size >= 0x477ff000, max(size, 0x7f800000), shift_to_nearest(size, 13) << 13)
  let denormal = f32(i32(f16_denormal_bits(size))) * 0x1p-24
  with_sign(select(size < 0x38800000, denormal, from_bits(normal)), x)
}

def bf16_from_bits(half: u32) -> f32 { from_bits(half << 16) }

def bf16_to_bits(x: f32) -> u32 {
  let size = bits(x) & 0x7fffffff
  let not_a_number = max(size >> 16, 0x7f81) | ((bits(x) >> 16) & 0x8000)
  select(size > 0x7f800000, not_a_number, shift_to_nearest(bits(x), 16))
}

def bf16_round(x: f32) -> f32 { bf16_from_bits(bf16_to_bits(x)) }

# The top 32 bits, the last of them set if any below is, round as the whole would.
def u64_to_f32(low: u32, high: u32) -> f32 {
  let count = clz(high) & 31
  let top = funnel_shift(high, low, count) | u32((low << count) != 0)
  select(high == 0, f32(low), f32(top) * from_bits((159 - count) << 23))
}
)";

}  // namespace codegen::legalize
