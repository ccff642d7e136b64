#pragma once

// The types and sizes that patterns share.

#include <vector>

#include "testing/conform/case.h"

namespace codegen::conform {

inline constexpr DataType kNumbers[] = {kI8,  kI16, kI32, kI64,  kU8,  kU16,
                                        kU32, kU64, kF16, kBF16, kF32, kF64};
inline constexpr DataType kIntegers[] = {kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64};
inline constexpr DataType kFloats[] = {kF16, kBF16, kF32, kF64};
// One of each width, which between them take every kind of legalization.
inline constexpr DataType kEachWidth[] = {kU8, kF16, kF32, kI64};
inline constexpr DataType kEachIntegerWidth[] = {kU8, kI16, kI32, kU64};
inline constexpr DataType kOnlyF32[] = {kF32};
inline constexpr DataType kOnlyI32[] = {kI32};

// Empty, single, odd, and more than a work-group or a task.
inline std::vector<Sizes> Lengths() {
  return {{{"n", 0}}, {{"n", 1}}, {{"n", 7}}, {{"n", 64}}, {{"n", 1031}}};
}

inline std::vector<Sizes> Matrices() {
  return {{{"n", 0}, {"c", 3}}, {{"n", 3}, {"c", 0}},   {{"n", 1}, {"c", 1}},
          {{"n", 5}, {"c", 7}}, {{"n", 3}, {"c", 259}}, {{"n", 130}, {"c", 4}}};
}

}  // namespace codegen::conform
