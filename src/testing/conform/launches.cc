// Grids, work-groups, barriers, sequences of kernels and large sizes.

#include "testing/conform/pattern_terms.h"

namespace codegen::conform {

// NOLINTNEXTLINE(readability-function-size): a table.
std::vector<Pattern> LaunchPatterns() {
  // clang-format off
  return {
{"launch/rank_0", kTensorTypes, {Sizes{}}, R"(
func one(x: $T[], flag: bool, other: $T, out y: $T[]) { y[] = select(flag, x[], other) })"},
{"launch/rank_5", kOnlyI32, Matrices(), R"(
func coordinates(out y: $T[2, n, 3, c, 1]) {
  parallel a in 0..2, i in 0..n, b in 0..3, j in 0..c, e in 0..1 {
    y[a, i, b, j, e] = $T(((a * 1000 + i) * 10 + b) * 1000 + j + e)
  }
})"},
{"launch/offset_bounds", kOnlyI32, Lengths(), R"(
func interior(x: $T[n], out y: $T[n]) {
  parallel i in 1..n - 1 { y[i] = x[i - 1] - x[i + 1] }
})"},
{"launch/three_dimensions", kOnlyI32, Matrices(), R"(
func grid(out y: $T[n, c, 2, 2, 3, 4]) {
  parallel i in 0..n on group.z, j in 0..c on group.y, k in 0..2 on group.x {
    parallel a in 0..2 on thread.z, b in 0..3 on thread.y, e in 0..4 on thread.x {
      y[i, j, k, a, b, e] = $T((i * 1000 + j) * 10000 + k * 1000 + a * 100 + b * 10 + e)
    }
  }
})"},
{"launch/many_groups", kOnlyI32, {{{"n", 70001}}}, R"(
func number(out y: $T[n]) {
  parallel i in 0..n on group.x { y[i] = $T(i) }
})"},
{"launch/large", kEachWidth, {{{"n", 1048579}}}, R"(
func large(x: $T[n], out y: $T[n]) {
  parallel i in 0..n { y[i] = x[n - 1 - i] }
})"},
{"launch/long_serial_loop", kOnlyI32, {{{"n", 2}, {"c", 70001}}}, R"(
func hash_rows(x: $T[n, c], out y: $T[n]) {
  parallel i in 0..n {
    var hash: $T = 1
    for j in 0..c { hash = hash * 31 + x[i, j] }
    y[i] = hash
  }
})"},
{"launch/host_loop", kEachIntegerWidth, Lengths(), R"(
func diffuse(inout y: $T[n]) {
  alloc next: $T[n]
  for step in 0..3 {
    parallel i in 0..n { next[i] = y[(i + 1) % n] + y[i] * $T(step) }
    parallel i in 0..n { y[i] = next[i] }
  }
})"},
{"launch/many_buffers", kOnlyF32, Lengths(), R"(
func fan(a: $T[n], b: $T[n], c: $T[n], d: $T[n], out p: $T[n], out q: $T[n], out r: $T[n],
         out s: $T[n], out t: $T[n], out u: $T[n], out v: $T[n], out w: $T[n], out z: $T[n]) {
  parallel i in 0..n {
    p[i] = a[i]; q[i] = b[i]; r[i] = c[i]; s[i] = d[i]
    t[i] = -a[i]; u[i] = -b[i]; v[i] = -c[i]; w[i] = -d[i]
    z[i] = max(a[i], d[i])
  }
})"},
{"launch/index_parameters", kOnlyF32,
 {{{"n", 0}, {"step", 1}, {"pad", 0}}, {{"n", 37}, {"step", 3}, {"pad", -2}},
  {{"n", 100}, {"step", 2}, {"pad", 5}}}, R"(
func sample(x: $T[n], step: index, pad: index, out y: $T[n / step]) where step > 0 {
  parallel i in 0..n / step {
    let at = i * step - pad
    y[i] = if at >= 0 && at < n { x[at] } else { 0.0 }
  }
})"},
{"barrier/exchange", kTensorTypes, {{{"n", 0}}, {{"n", 1}}, {{"n", 5}}}, R"(
func mirror_blocks(x: $T[n, 96], out y: $T[n, 96]) {
  parallel g in 0..n on group.x {
    alloc tile: $T[96] shared
    parallel t in 0..96 on thread.x {
      tile[t] = x[g, t]
      barrier
      y[g, t] = tile[95 - t]
    }
  }
})", kNeedsCompute},
{"barrier/reuse", kEachIntegerWidth, {{{"n", 0}}, {{"n", 9}}}, R"(
func row_sums(x: $T[n, 64], out y: $T[n, 64]) {
  parallel g in 0..1 on group.x {
    alloc partial: $T[64] shared
    parallel t in 0..64 on thread.x {
      for row in 0..n {
        partial[t] = x[row, t]
        barrier
        for step in 0..6 {
          if t < 32 >> step { partial[t] = partial[t] + partial[t + (32 >> step)] }
          barrier
        }
        y[row, t] = partial[0]
        barrier
      }
    }
  }
})", kNeedsCompute},
{"barrier/global_memory", kEachWidth, {{{"n", 1}}, {{"n", 5}}}, R"(
func rotate_blocks(inout y: $T[n, 64]) {
  parallel g in 0..n on group.x, t in 0..64 on thread.x {
    let mine = y[g, (t + 33) % 64]
    barrier
    y[g, t] = mine
  }
})", kNeedsCompute},
  };
  // clang-format on
}

}  // namespace codegen::conform
