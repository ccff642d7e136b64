#include "math/points.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>

namespace codegen {
namespace {

template <typename T>
class PointMaker {
 public:
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

  static std::vector<T> Edges() {
    std::vector<T> edges = {Limits::quiet_NaN()};
    for (const T size : {T(0), Limits::denorm_min(), Limits::min(), T(0.5), T(1), T(2), T(3),
                         1 / Limits::epsilon() + 1, Limits::max(), Limits::infinity()}) {
      edges.insert(edges.end(), {size, -size});
    }
    return edges;
  }

  T Next() {
    switch (random_() % 8) {
      case 0:
      case 1:
        return std::bit_cast<T>(static_cast<Bits>(random_()));
      case 2:
        return Uniform(1);
      case 3:
        return Uniform(6);
      case 4:
        return Uniform(1.05 * Limits::max_exponent + Limits::digits);
      case 5:
        return std::ldexp(Uniform(1), static_cast<int>(random_() % 64) - 30);
      case 6:
        return (random_() % 2 == 0 ? 1 : -1) + std::ldexp(Uniform(1), -Below(Limits::digits));
      default:
        return static_cast<T>(std::numbers::pi_v<long double> / 2 *
                              (random_() >> (32 + Below(32))));
    }
  }

  // Half of the time an operand that makes the result hard, rather than infinite or trivial.
  std::array<T, 3> Next(Op op) {
    std::array<T, 3> point = {Next(), Next(), Next()};
    if (random_() % 2 == 0) return point;
    if (op == Op::kPow) {
      point[1] = Uniform(1.02 * Limits::max_exponent) / std::log2(std::fabs(point[0]));
      if (point[0] < 0) point[1] = std::round(point[1]);
    } else if (op == Op::kFma) {
      point[2] = -point[0] * point[1] * (1 + std::ldexp(Uniform(1), Below(60) - 30));
    } else if (op == Op::kAtan2) {
      point[1] = point[0] * Uniform(3);
    }
    return point;
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  T Uniform(double size) {
    return static_cast<T>(size * std::ldexp(static_cast<int64_t>(random_()), -63));
  }

  std::mt19937_64 random_{1};
};

}  // namespace

template <typename T>
std::array<std::vector<T>, 3> MakePoints(Op op, int64_t count) {
  std::array<std::vector<T>, 3> columns;
  const auto add = [&](const std::array<T, 3>& point) {
    for (size_t i = 0; i < point.size(); ++i) columns[i].push_back(point[i]);
  };
  const int operands = InfoOf(op).operands;
  const std::vector<T> edges = PointMaker<T>::Edges();
  const std::vector<T> unused = {0};
  for (const T a : edges) {
    for (const T b : operands > 1 ? edges : unused) {
      for (const T c : operands > 2 ? edges : unused) add({a, b, c});
    }
  }
  // The float and the double that are nearest to a multiple of pi / 2.
  add({static_cast<T>(sizeof(T) == 4 ? 0x1.f37c8ap+95 : 0x1.6ac5b262ca1ffp+849), 1, 1});
  PointMaker<T> maker;
  while (std::ssize(columns[0]) < count) add(maker.Next(op));
  return columns;
}

template std::array<std::vector<float>, 3> MakePoints(Op op, int64_t count);
template std::array<std::vector<double>, 3> MakePoints(Op op, int64_t count);

}  // namespace codegen
