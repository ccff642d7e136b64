#pragma once

// Runs an operator at every short length with each edge value at each position, and at a large
// size.

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/testing/check.h"

namespace codegen::ops {

// c, llvm, opencl on buffers and on images, and opengl:stage=fragment; or CODEGEN_TEST_TARGETS.
std::vector<std::string> OpsTargets();

// Those, or in a quick run one CPU target and one that draws.
std::vector<std::string> FewOpsTargets();

// The base of a test's parameter.
struct Case {
  std::string name;
  // A quick run gives the cases to the targets in turn.
  size_t turn = 0;

  friend std::ostream& operator<<(std::ostream& out, const Case& test) { return out << test.name; }
};

template <typename T>
auto InTurns(std::vector<T> cases) {
  for (size_t i = 0; i < cases.size(); ++i) cases[i].turn = i;
  return testing::ValuesIn(cases);
}

// `func` for every target, or in a quick run for one. Those without f64 are left out if it has one.
std::vector<Module> BuildFor(const Case& test, const LoweredFunc& func);

struct Sweep {
  LoweredFunc func;
  std::function<Sizes(int64_t length)> sizes = [](int64_t length) { return Sizes{{"n", length}}; };
  Sizes large = {{"n", 200003}};
  // For the floats, beside the usual ones.
  std::vector<double> edges = {};
  // Sets the arguments that must not be arbitrary.
  std::function<void(Arguments&)> adjust = [](Arguments&) {};
  // If given, the bits that the only output must have, from a reference of the test's own.
  std::function<Tensor(const Arguments&)> reference = {};
  // Whether any NaN will do where the reference has one.
  bool ignores_payloads = false;
};

// A quick run takes every length, but only one arrangement of the edge values for each.
void ExpectSweepMatches(const Sweep& sweep, const std::vector<Module>& modules);

// The elements of dense host tensors, in row-major order.
uint64_t BitsAt(const Tensor& tensor, int64_t i);
void SetBits(const Tensor& tensor, int64_t i, uint64_t bits);
double NumberAt(const Tensor& tensor, int64_t i);
// Rounds to a float type. An integer must be whole and in range.
void SetNumber(const Tensor& tensor, int64_t i, double value);

// An integer type's nearest value to a whole number. NaN gives 0.
double Saturate(double whole, DataType type);

inline const Tensor& TensorNamed(const Arguments& arguments, const std::string& name) {
  return std::get<Tensor>(arguments.at(name));
}

testing::AssertionResult HaveSameBits(const Tensor& actual, const Tensor& expected,
                                      bool ignores_payloads = false);

}  // namespace codegen::ops
