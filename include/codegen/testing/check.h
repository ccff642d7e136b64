#pragma once

// Differential checking: runs compiled or transformed code, and compares it with the interpreter.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "codegen/interp/interpreter.h"
#include "codegen/runtime/module.h"

namespace codegen {

// Values of symbols and of integer parameters, by name.
using Sizes = std::map<std::string, int64_t>;

// Adds small values for the symbols and index parameters that `given` leaves out, such that the
// preconditions hold. Drops names that `func` lacks. Throws Error if it finds no such values.
Sizes CompleteSizes(const LoweredFunc& func, const Sizes& given = {});

enum class InputStyle : uint8_t {
  // Floats of about unit size, and integers from their whole range.
  kRandom,
  // Sums of these are exact in any order, so that one term dropped from a million shows.
  kSmallIntegers,
  // Zeros, extremes, infinities, NaN, denormals and rounding ties among ordinary values.
  kEdges,
};

// Seeded host arguments for every parameter. Integers that serve as indices or as loop bounds are
// kept in range. Outputs are filled with a pattern, which shows what is left unwritten.
Arguments MakeArguments(const LoweredFunc& func, const Sizes& sizes = {},
                        InputStyle style = InputStyle::kRandom, uint64_t seed = 1);

struct CheckReport {
  // The element whose error is largest in relation to its bound.
  struct Element {
    std::string output;
    Shape index;
    std::string expected;
    std::string actual;
    double error = 0;
    double bound = 0;

    // "y[3, 4]".
    std::string Place() const;
  };

  // What went wrong, or "" if nothing did.
  std::string failure;
  // Without an output's name if every element was exactly the interpreter's.
  Element worst;
  int64_t compared = 0;
  int64_t mismatches = 0;
  // Elements not compared, because they were not sampled or any value would do.
  int64_t unconstrained = 0;
  // The position in Checker::arguments() of the arguments that `failure` and `worst` are about.
  size_t argument_set = 0;

  bool passed() const { return failure.empty(); }
  std::string ToString() const;
};

// `actual` holds the outputs in order, on any device.
CheckReport Compare(const Reference& reference, const std::vector<Tensor>& actual);

struct CheckOptions {
  Sizes sizes = {};
  uint64_t seed = 1;
  // One set of arguments for each.
  std::vector<InputStyle> styles = {InputStyle::kRandom, InputStyle::kSmallIntegers,
                                    InputStyle::kEdges};
  // As in BoundOptions.
  int64_t sample_steps = int64_t{1} << 28;
  int64_t max_steps = 0;
  std::function<void()> poll = {};
};

// Interprets a function once for each set of arguments, and compares any number of its
// implementations with that. Where the interpreter faults, they must raise an error too.
class Checker {
 public:
  using Runner = std::function<std::vector<Tensor>(const Arguments&)>;

  explicit Checker(LoweredFunc func, const CheckOptions& options = {});
  // With the caller's arguments, which are never changed.
  Checker(LoweredFunc func, std::vector<Arguments> arguments, const CheckOptions& options = {});
  Checker(Checker&&) noexcept;
  Checker& operator=(Checker&&) noexcept;
  ~Checker();

  const LoweredFunc& func() const;
  const std::vector<Arguments>& arguments() const;

  // Each throws InterpretError if the function itself has no meaning: a race, say.
  // The module's function of the same name.
  CheckReport Check(const Module& module);
  // What a pass made of the function, run by the interpreter.
  CheckReport Check(const LoweredFunc& transformed, bool flushes_denormals = false);
  CheckReport Check(const Runner& run, bool flushes_denormals);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace codegen
