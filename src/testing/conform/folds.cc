// Reductions and scans.

#include "testing/conform/pattern_terms.h"

namespace codegen::conform {

// NOLINTNEXTLINE(readability-function-size): a table.
std::vector<Pattern> FoldPatterns() {
  // clang-format off
  return {
{"reduce/rows", kNumbers, Matrices(), R"(
func rows(x: $T[n, c], out sum: $T[n], out least: $T[n], out most: $T[n]) {
  parallel i in 0..n {
    sum[i] = reduce add(j in 0..c) { x[i, j] }
    least[i] = reduce min(j in 0..c) { x[i, j] }
    most[i] = reduce max(j in 0..c) { x[i, j] }
  }
})"},
{"reduce/columns", kNumbers, Matrices(), R"(
func columns(x: $T[n, c], out y: $T[c]) {
  parallel j in 0..c { y[j] = reduce add(i in 0..n) { x[i, j] } }
})"},
{"reduce/whole", kNumbers, Matrices(), R"(
func whole(x: $T[n, c], out y: $T[]) { y[] = reduce add(i in 0..n, j in 0..c) { x[i, j] } })"},
{"reduce/negated", kEachIntegerWidth, Lengths(), R"(
func negated(x: $T[n, 4], out least: $T[n], out most: $T[n], out middle: $T[n]) {
  parallel i in 0..n {
    least[i] = reduce min(j in 0..4) { -x[i, j] }
    most[i] = reduce max(j in 0..4) { 0 - x[i, j] }
    middle[i] = min(min(x[i, 0], -x[i, 1]), x[i, 2])
  }
})"},
{"reduce/product", kEachIntegerWidth, Matrices(), R"(
func product(x: $T[n, c], out y: $T[n]) {
  parallel i in 0..n { y[i] = reduce mul(j in 0..c) { x[i, j] | 1 } }
})"},
{"reduce/bits", kEachIntegerWidth, Matrices(), R"(
func bits(x: $T[n, c], out parity: $T[n], out every: bool[n], out some: $T[n]) {
  parallel i in 0..n {
    parity[i] = reduce xor(j in 0..c) { x[i, j] }
    every[i] = reduce and(j in 0..c) { x[i, j] != 2 }
    some[i] = reduce or(j in 0..c) { x[i, j] & $T(j) }
  }
})"},
{"reduce/argmax", kNumbers, Matrices(), R"(
func extremes(x: $T[n, c], out highest: i32[n], out lowest: i64[n]) {
  parallel i in 0..n {
    let high, high_at = reduce argmax(j in 0..c) { x[i, j], j }
    let low, low_at = reduce argmin(j in 0..c) { x[i, j], j }
    highest[i] = i32(high_at)
    lowest[i] = i64(low_at)
  }
})"},
{"reduce/own_combiner", kEachIntegerWidth, Matrices(), R"(
def both(a: $T, i: i32, b: $T, j: i32) -> ($T, i32) { a ^ b, i + j }
func tally(x: $T[n, c], out parity: $T[n], out count: i32[n]) {
  parallel i in 0..n {
    let p, k = reduce both(j in 0..c) identity(0, 0) { x[i, j], i32(x[i, j] > 1) }
    parity[i] = p
    count[i] = k
  }
})"},
{"reduce/spare_lanes", kOnlyF32, Matrices(), R"(
func ratios(a: $T[n, c], out sum: $T[n], out most: $T[n]) {
  parallel i in 0..n {
    sum[i] = reduce add(j in 0..c) { 1.0 / (abs(a[i, j]) + $T(c - j)) }
    most[i] = reduce max(j in 0..c) { -1.0 - abs(a[i, j]) }
  }
})"},
{"reduce/dependent_axes", kOnlyI32, Lengths(), R"(
func band(x: $T[n], out y: $T[]) {
  y[] = reduce add(i in 0..n, j in max(i - 2, 0)..i) { x[i] * x[j] }
})"},
{"reduce/softmax", kFloats, Matrices(), R"(
func softmax(x: $T[n, c], out y: $T[n, c]) {
  parallel i in 0..n {
    let m = reduce max(j in 0..c) { x[i, j] }
    let s = reduce add(j in 0..c) { exp(x[i, j] - m) }
    parallel j in 0..c { y[i, j] = exp(x[i, j] - m) / s }
  }
})"},
{"reduce/contraction", kEachWidth,
 {{{"n", 0}, {"k", 2}, {"c", 3}}, {{"n", 2}, {"k", 0}, {"c", 3}}, {{"n", 1}, {"k", 1}, {"c", 1}},
  {{"n", 19}, {"k", 37}, {"c", 67}}}, R"(
func matmul(a: $T[n, k], b: $T[k, c], out y: $T[n, c]) {
  parallel i in 0..n, j in 0..c { y[i, j] = reduce add(l in 0..k) { a[i, l] * b[l, j] } }
})"},
{"reduce/long_row", kOnlyF32, {{{"n", 2}, {"c", 70001}}}, R"(
func long_rows(x: $T[n, c], out y: $T[n]) {
  parallel i in 0..n { y[i] = reduce add(j in 0..c) { x[i, j] } }
})"},
{"scan/sum", kNumbers, Lengths(), R"(
func prefix_sum(x: $T[n], out y: $T[n]) {
  scan add(i in 0..n) { x[i] } as s { y[i] = s }
})"},
{"scan/rows", kEachWidth, Matrices(), R"(
func running_max(x: $T[n, c], out y: $T[n, c]) {
  parallel i in 0..n {
    scan max(j in 0..c) { x[i, j] } as m { y[i, j] = m }
  }
})"},
{"scan/not_commutative", kEachIntegerWidth, Lengths(), R"(
def compose(a: $T, b: $T, c: $T, d: $T) -> ($T, $T) { a * c, b * c + d }
func recurrence(scale: $T[n], offset: $T[n], out y: $T[n]) {
  scan compose(i in 0..n) identity(1, 0) { scale[i] | 1, offset[i] } as a, b { y[i] = a + b }
})"},
{"scan/serial", kEachWidth, Lengths(), R"(
func running_sum(x: $T[n], out y: $T[n]) {
  var total: $T = 0
  for i in 0..n {
    total = total + x[i]
    y[i] = total
  }
})"},
  };
  // clang-format on
}

}  // namespace codegen::conform
