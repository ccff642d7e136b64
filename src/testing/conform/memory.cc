// Accesses, allocations, views and atomics.

#include "testing/conform/pattern_terms.h"

namespace codegen::conform {

// NOLINTNEXTLINE(readability-function-size): a table.
std::vector<Pattern> MemoryPatterns() {
  // clang-format off
  return {
{"memory/shifted", kTensorTypes, Lengths(), R"(
func shifted(x: $T[n + 3], out y: $T[n], out reversed: $T[n]) {
  parallel i in 0..n {
    y[i] = x[i + 3]
    reversed[n - 1 - i] = x[i + 1]
  }
})"},
{"memory/transpose", kTensorTypes, Matrices(), R"(
func transpose(x: $T[n, c], out y: $T[c, n]) {
  parallel i in 0..n, j in 0..c { y[j, i] = x[i, j] }
})"},
{"memory/broadcast", kEachWidth, Matrices(), R"(
func outer(row: $T[c], column: $T[n], one: $T[], out y: $T[n, c]) {
  parallel i in 0..n, j in 0..c { y[i, j] = max(row[j], column[i]) - one[] }
})"},
{"memory/interleave", kEachWidth, Lengths(), R"(
func swap_channels(x: $T[n, 3], out y: $T[n, 3]) {
  parallel i in 0..n {
    y[i, 0] = x[i, 2]
    y[i, 1] = x[i, 1]
    y[i, 2] = x[i, 0]
  }
})"},
{"memory/in_place", kNumbers, Lengths(), R"(
func accumulate(x: $T[n], inout y: $T[n]) {
  parallel i in 0..n { y[i] = y[i] + x[i] }
})"},
{"memory/in_place_part", kEachWidth, Lengths(), R"(
func fold_pairs(inout y: $T[2 * n + 1], n: index) where n >= 0 {
  parallel i in 0..n { y[2 * i + 1] = y[2 * i] }
})"},
{"memory/gather", kTensorTypes, Matrices(), R"(
func gather(x: $T[c], at: i32[n], out y: $T[n]) {
  parallel i in 0..n { y[i] = x[index(at[i])] }
})"},
{"memory/out_of_range", kIntegers, {{{"n", 1}}, {{"n", 9}}}, R"(
func stray(x: f32[n], at: $T[n], out y: f32[n]) {
  parallel i in 0..n { y[i] = x[index(at[i] | (1 << 6)) - 63] }
})"},
{"memory/scatter", kTensorTypes, Lengths(), R"(
func scatter(x: $T[n], odd: bool[n], out y: $T[2 * n]) {
  parallel i in 0..n { y[2 * i + index(odd[i])] = x[i] }
})", kNeedsCompute},
{"memory/temporary", kTensorTypes, Lengths(), R"(
func mirror_twice(x: $T[n], out y: $T[n]) {
  alloc mirrored: $T[n + 1] global
  parallel i in 0..n + 1 { mirrored[i] = if i < n && i % 5 != 0 { x[n - 1 - i] } else { $T(i) } }
  parallel i in 0..n { y[i] = select(i % 2 == 0, mirrored[i], mirrored[n - i]) }
})"},
{"memory/private_array", kTensorTypes, Lengths(), R"(
func pick(x: $T[n, 5], choice: u8[n], out y: $T[n]) {
  parallel i in 0..n {
    alloc copy: $T[5]
    for j in 0..5 { copy[4 - j] = x[i, j] }
    y[i] = copy[index(choice[i] % 5)]
  }
})"},
{"memory/row_temporary", kOnlyI32, Matrices(), R"(
func reverse_sums(x: $T[n, c], out y: $T[n, c]) {
  parallel i in 0..n {
    alloc sums: $T[c]
    for j in 0..c { sums[j] = x[i, j] + (if j > 0 { sums[j - 1] } else { 0 }) }
    parallel j in 0..c { y[i, j] = sums[c - 1 - j] }
  }
})"},
{"memory/view_as_bytes", kIntegers, Lengths(), R"(
func first_bytes(x: $T[n, 8], out y: u8[n]) {
  view bytes: u8[n * 8] = x
  parallel i in 0..n { y[i] = bytes[i * 8] ^ bytes[i * 7 + 1] }
})"},
{"memory/view_as_words", kNumbers, Lengths(), R"(
func words(x: u8[n, 8], out y: $T[n]) {
  view wide: $T[n] = x
  parallel i in 0..n { y[i] = wide[i] }
})"},
{"memory/view_beside_a_store", kOnlyF32, Lengths(), R"(
func punned(at: u8[n], inout x: $T[n, 2], out y: u32[n]) {
  view bits: u32[n, 2] = x
  parallel i in 0..n {
    let before = bits[i, index(at[i] & 1)]
    x[i, index(at[i] >> 7)] = 2.5
    y[i] = bits[i, index(at[i] & 1)] - before
  }
})", kNeedsCompute},
{"memory/strides", kEachWidth, Matrices(), R"(
func padded_rows(x: $T[n, c] strides [c + 3, 1], out y: $T[n, c]) {
  parallel i in 0..n, j in 0..c { y[i, j] = x[i, j] }
})"},
{"memory/layout", kEachWidth, Matrices(), R"(
func block(x: $T[n, c], out y: $T[n, c] layout (i, j) -> [j / 4, i, j % 4] in [(c + 3) / 4, n, 4]) {
  parallel i in 0..n, j in 0..c { y[i, j] = x[i, j] }
})"},
{"memory/image", kEachWidth, {{{"n", 1}, {"c", 1}}, {{"n", 5}, {"c", 67}}}, R"(
func flip(x: $T[n, c, 4] image, out y: $T[n, c, 4] image) {
  parallel i in 0..n, j in 0..c, k in 0..4 { y[i, j, k] = x[n - 1 - i, j, 3 - k] }
})"},
{"atomic/add", kNumbers, Lengths(), R"(
func histogram(x: $T[n], inout bins: $T[5]) {
  parallel i in 0..n { atomic add(bins[i * i % 5], x[i]) }
})", kNeedsCompute},
{"atomic/and_or", kIntegers, Lengths(), R"(
func masks(x: $T[n], inout cleared: $T[n / 2 + 1], inout set: $T[n / 2 + 1]) {
  parallel i in 0..n {
    atomic and(cleared[i / 2], x[i])
    atomic or(set[i / 2], x[i])
  }
})", kNeedsCompute},
{"atomic/compare_exchange", kIntegers, Lengths(), R"(
func claim(x: $T[n], inout slots: $T[n], out old: $T[n]) {
  parallel i in 0..n {
    let previous = atomic compare_exchange(slots[i], x[i], 42)
    old[i] = previous
  }
})", kNeedsCompute},
{"atomic/shared", kEachWidth, {{{"n", 0}}, {{"n", 3}}}, R"(
func group_sums(x: $T[n, 32], out y: $T[n, 4]) {
  parallel g in 0..n on group.x {
    alloc sums: $T[4] shared
    parallel t in 0..32 on thread.x {
      if t < 4 { sums[t] = 0 }
      barrier
      atomic add(sums[t % 4], x[g, t])
      barrier
      if t < 4 { y[g, t] = sums[t] }
    }
  }
})", kNeedsCompute},
  };
  // clang-format on
}

}  // namespace codegen::conform
