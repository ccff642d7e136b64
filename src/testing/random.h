#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace codegen {

// Gives the same numbers with every standard library, which the standard's distributions do not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  int64_t Below(int64_t limit) { return static_cast<int64_t>(Bits() % limit); }
  // Both ends included.
  int64_t Between(int64_t low, int64_t high) { return low + Below(high - low + 1); }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  double Fraction() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }

  template <typename Range>
  auto Pick(const Range& choices) {
    return *std::next(std::begin(choices), Below(std::ssize(choices)));
  }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace codegen
