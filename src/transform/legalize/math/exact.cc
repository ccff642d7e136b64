#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kExactSource = R"(
# Correctly rounded operations. A driver's own result is only a first guess, which integers correct.

# The bits of |x| as if the exponent field went on below 1, so that no number is denormal.
def normal_bits(x: f32) -> i32 {
  let size = bitcast(i32, x) & 0x7fffffff
  select(size < 0x800000, bitcast(i32, f32(size)) - 0x4a800000, size)
}
def normal_significand(normal: i32) -> i32 { (normal & 0x7fffff) | 0x800000 }

# Whether x is finite and not zero.
def is_ordinary(x: f32) -> bool { (bits(x) & 0x7fffffff) - 1 < 0x7f7fffff }
def unit_if_ordinary(x: f32) -> f32 { select(is_ordinary(x), with_sign(1.0, x), x) }

# The float nearest digits * 2^(exponent - 152). The top one of `digits` is bit 25, and bit 0 is set
# if anything was lost.
def nearest_f32(digits: u32, exponent: i32) -> f32 {
  let rounded = shift_to_nearest(digits, u32(min(max(3 - exponent, 2), 28)))
  from_bits(min((u32(min(max(exponent - 1, 0), 254)) << 23) + rounded, 0x7f800000))
}

# For |x| below 64.
def nearest_i32(x: f32) -> i32 { i32(x + 64.5) - 64 }

def exact_div_f32(a: f32, b: f32) -> f32 {
  let a_bits = normal_bits(a)
  let b_bits = normal_bits(b)
  let divisor = normal_significand(b_bits)
  let is_smaller = i32(normal_significand(a_bits) < divisor)
  let dividend = normal_significand(a_bits) << is_smaller
  let reciprocal = 1.0 / f32(divisor)
  let guess = i32(f32(dividend) * reciprocal * 0x1p25)
  let near = guess + nearest_i32(f32((dividend << 25) - guess * divisor) * reciprocal)
  let rest = (dividend << 25) - near * divisor
  let digits = u32(near + (rest >> 31)) | u32(rest != 0)
  let size = nearest_f32(digits, (a_bits >> 23) - (b_bits >> 23) - is_smaller + 127)
  select(is_ordinary(a) & is_ordinary(b), with_sign(size, from_bits(bits(a) ^ bits(b))),
         unit_if_ordinary(a) / unit_if_ordinary(b))
}

# A root has 25 bits here, and is never halfway between two floats.
def exact_sqrt_f32(x: f32) -> f32 {
  let normal = normal_bits(x)
  let exponent = (normal >> 23) + 127
  let radicand = normal_significand(normal) << (exponent & 1)
  let root = sqrt(f32(radicand) * 0x1p25)
  let guess = i32(root)
  let near = guess + nearest_i32(f32((radicand << 25) - guess * guess) * (0.5 / root))
  let digits = near + (((radicand << 25) - near * near) >> 31)
  let value = bitcast(f32, (((exponent >> 1) - 1) << 23) + ((digits + 1) >> 1))
  select(bits(x) > 0x80000000, nan, select(is_ordinary(x), value, x))
}

# x / 2^count, with bit 0 set if anything was lost.
def sticky_shift(x: u64, count: u64) -> u64 { (x >> count) | u64((x >> count << count) != x) }

def exact_fma_f32(a: f32, b: f32, c: f32) -> f32 {
  let a_bits = normal_bits(a)
  let b_bits = normal_bits(b)
  let c_bits = normal_bits(c)
  let whole_product = u64(u32(normal_significand(a_bits))) * u64(u32(normal_significand(b_bits)))
  let product_exponent = (a_bits >> 23) + (b_bits >> 23) - 314
  let addend_exponent = (c_bits >> 23) - 187
  let exponent = max(product_exponent, addend_exponent)
  let product = sticky_shift(whole_product << 14, u64(min(u32(exponent - product_exponent), 63)))
  let whole_addend = u64(u32(select(is_ordinary(c), normal_significand(c_bits), 0)))
  let addend = sticky_shift(whole_addend << 37, u64(min(u32(exponent - addend_exponent), 63)))
  let product_sign = bits(a) ^ bits(b)
  let opposes = (product_sign ^ bits(c)) >= 0x80000000
  let sum = select(opposes, max(product, addend) - min(product, addend), product + addend)
  let zeros = clz(sum) & 63
  let digits = u32(sticky_shift(sum << zeros, 38))
  let size = nearest_f32(digits, exponent - i32(zeros) + 190)
  let value = select(sum == 0, 0.0,
                     with_sign(size, select(addend > product, c, from_bits(product_sign))))
  let edge = exact(unit_if_ordinary(a) * unit_if_ordinary(b) + c)
  select(is_ordinary(a) & is_ordinary(b) & ((bits(c) & 0x7fffffff) < 0x7f800000), value, edge)
}
)";

}  // namespace codegen::legalize
