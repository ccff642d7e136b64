#pragma once

// The library's IR text. Its rules:
// - FLOAT, INT and UINT stand for f32, i32 and u32, or for the 64-bit types.
// - It is written for scalars, and must stay right when each value becomes a vector: a condition on
//   data is a `select`, or is under `any`.
// - It has no loops, since some drivers count their trips against a limit.
// - A `/` is good to 3 ulp, and only for a divisor with a normal reciprocal.
// - A float that is cast to an integer must be in range.
// - On a Target with fma, a helper NAME_fused takes the place of NAME.
// - A helper that is one expression is inlined.
// - Only a helper that is exact throughout is called inside `exact`.

#include <string_view>

namespace codegen::legalize {

// For each precision, in order of definition.
extern const std::string_view kF32Constants;
extern const std::string_view kF64Constants;
extern const std::string_view kArithmeticSource;
extern const std::string_view kExponentialSource;
extern const std::string_view kLogarithmSource;
extern const std::string_view kTrigonometricSource;

// After those, for 32 bits only.
extern const std::string_view kIntegerSource;
extern const std::string_view kConversionSource;
extern const std::string_view kExactSource;

}  // namespace codegen::legalize
