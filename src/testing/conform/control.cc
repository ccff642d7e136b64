// Conditions, loops, helpers, faults and names.

#include "testing/conform/pattern_terms.h"

namespace codegen::conform {

// NOLINTNEXTLINE(readability-function-size): a table.
std::vector<Pattern> ControlPatterns() {
  // clang-format off
  return {
{"control/lazy_if", kTensorTypes, Lengths(), R"(
func padded(x: $T[n], fill: $T, out y: $T[n + 2]) {
  parallel i in 0..n + 2 { y[i] = if i >= 1 && i <= n { x[i - 1] } else { fill } }
})"},
{"control/lazy_or", kEachWidth, Lengths(), R"(
func starts_run(x: $T[n], out y: bool[n]) {
  parallel i in 0..n { y[i] = i == 0 || x[i - 1] != x[i] }
})"},
{"control/else_if", kEachWidth, Lengths(), R"(
func choose(a: $T[n], b: $T[n], out y: $T[n]) {
  parallel i in 0..n {
    if a[i] < b[i] {
      y[i] = a[i] + 1
    } else if i % 3 == 0 {
      y[i] = b[i] * 2
    } else {
      y[i] = 7
    }
  }
})"},
{"control/partial_write", kTensorTypes, Lengths(), R"(
func overlay(x: $T[n], keep: bool[n], out y: $T[n]) {
  parallel i in 0..n { if keep[i] { y[i] = x[i] } }
})"},
{"control/variables", kEachWidth, Lengths(), R"(
func sort_pair(a: $T[n], b: $T[n], out low: $T[n], out high: $T[n]) {
  parallel i in 0..n {
    var first: $T = a[i]
    var second: $T = b[i]
    if second < first {
      let old = first
      first = second
      second = old
    }
    low[i] = first
    high[i] = second
  }
})"},
{"control/while", kEachIntegerWidth, Lengths(), R"(
func gcd(a: $T[n], b: $T[n], out y: $T[n]) {
  parallel i in 0..n {
    var p: $T = a[i]
    var q: $T = b[i]
    while q != 0 && p / q != 5 {
      let rest = trunc_mod(p, q)
      p = q
      q = rest
    }
    y[i] = p
  }
})"},
{"control/serial_loop", kEachIntegerWidth, Matrices(), R"(
func hash_rows(x: $T[n, c], out y: $T[n]) {
  parallel i in 0..n {
    var hash: $T = 1
    for j in 0..c { hash = (hash * 31) ^ x[i, j] }
    y[i] = hash
  }
})"},
{"control/triangle", kEachWidth, Matrices(), R"(
func lower_max(x: $T[n, c], out y: $T[n]) {
  parallel i in 0..n {
    var best: $T = 0
    for j in 1..min(i, c) { best = max(best, x[i, j]) }
    y[i] = best
  }
})"},
{"control/data_bound", kOnlyI32, Lengths(), R"(
func repeat(count: u8[n], x: $T[n], out y: $T[n]) {
  parallel i in 0..n {
    var total: $T = 0
    for j in -2..index(count[i] & 7) { total = total * 3 + x[i] + $T(j) }
    y[i] = total
  }
})"},
{"control/uniform_branch", kOnlyF32, Lengths(), R"(
func either(x: $T[n], negates: bool, out y: $T[n]) {
  if negates && n > 1 {
    parallel i in 0..n { y[i] = -x[i] }
  } else {
    parallel i in 0..n { y[i] = x[n - 1 - i] }
  }
})"},
{"control/helper", kEachWidth, Lengths(), R"(
def ordered(a: $T, b: $T) -> $T {
  var result: $T = a
  if b > a { result = b }
  result
}
intrinsic twice_plus(a: $T, b: $T) -> $T { a + a + b }
func calls(a: $T[n], b: $T[n], out y: $T[n]) {
  parallel i in 0..n { y[i] = twice_plus(ordered(a[i], b[i]), ordered(b[i], 1)) }
})"},
{"control/fault", kOnlyI32, Lengths(), R"(
func checked(x: $T[n], out y: $T[n]) {
  parallel i in 0..n {
    if x[i] < -100 { fault "too small" }
    y[i] = x[i]
  }
})"},
{"control/keyword_names", kOnlyF32, Lengths(), R"(
func main(kernel: $T[n], half: $T[n], in: $T[n], `a.b`: $T, a_b: $T, gl_Position: $T, __x: $T,
          out float: $T[n]) {
  parallel int in 0..n {
    let sample = kernel[int] + half[int]
    let uniform = sample * in[int]
    float[int] = uniform + sample + `a.b` - a_b + gl_Position * __x
  }
})"},
{"control/precedence", kEachIntegerWidth, Lengths(), R"(
func tangle(x: $T[n], z: $T[n], out y: $T[n], out flag: bool[n]) {
  parallel i in 0..n {
    let a = x[i]
    let b = z[i]
    y[i] = a - (b - (a & b) * (a | 3)) - -(-a) + ((a ^ b) << 1) * ~(a + b) + (a + b) / 2
    flag[i] = ((a & 1) == (b & 1)) != !(a + b < 50)
  }
})"},
{"control/intermediate_wraps", kIntegers, Lengths(), R"(
func wrap(a: $T[n], b: $T[n], out y: $T[n], out flag: bool[n], out wide: i64[n]) {
  parallel i in 0..n {
    y[i] = ((a[i] + b[i]) >> 1) ^ (~a[i] >> 2)
    flag[i] = a[i] * b[i] < (b[i] << 3)
    wide[i] = i64(a[i] - b[i]) + i64(-b[i])
  }
})"},
{"lanes/shuffle", kTensorTypes, Lengths(), R"(
func weave(a: $T[n, 4], b: $T[n, 4], out y: $T[n, 8]) {
  parallel i in 0..n {
    let p = a[i, ramp(0, 1, 4)]
    let q = b[i, ramp(3, -1, 4)]
    y[i, ramp(0, 1, 8)] = concat(shuffle(p, q, [0, 4, 7, 1, 1]), broadcast(extract(q, 2), 3))
  }
})"},
{"lanes/masked", kTensorTypes, Lengths(), R"(
func copy_kept(x: $T[n], keep: bool[n], out y: $T[n]) {
  parallel g in 0..(n + 7) / 8 {
    let at = ramp(g * 8, 1, 8)
    let kept = keep[at where at < n]
    y[at where at < n] = x[at where kept]
  }
})"},
{"lanes/any", kEachWidth, Lengths(), R"(
func has_larger(a: $T[n, 6], b: $T[n], out y: bool[n]) {
  parallel i in 0..n { y[i] = any(a[i, ramp(0, 1, 6)] > b[i]) }
})"},
{"lanes/ramp", kIntegers, Lengths(), R"(
func count_on(a: $T[n], b: $T[n], out y: $T[n, 4]) {
  parallel i in 0..n { y[i, ramp(0, 1, 4)] = ramp(a[i], b[i], 4) }
})"},
{"lanes/variable", kEachWidth, Matrices(), R"(
func rotate(x: $T[n, 8], out y: $T[n, 8], c: index) {
  parallel i in 0..n {
    var lanes: $Tx8 = x[i, ramp(0, 1, 8)]
    for j in 0..c { lanes = shuffle(lanes, [5, 0, 1, 2, 3, 4, 7, 6]) }
    y[i, ramp(0, 1, 8)] = lanes
  }
})"},
  };
  // clang-format on
}

}  // namespace codegen::conform
