#pragma once

// Faults that tensor compilers have shipped, each with the right result written out.

#include <gmock/gmock.h>

#include <limits>
#include <string>
#include <vector>

#include "codegen/codegen/backend.h"
#include "common/expect.h"
#include "common/targets.h"
#include "common/tensors.h"

namespace codegen {

using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

inline std::vector<std::string> InterpreterAndTargets() {
  std::vector<std::string> targets = TestTargets();
  targets.insert(targets.begin(), "interp");
  return targets;
}

class PitfallTest : public TargetTest {
 protected:
  // The function named f.
  static Function Compile(const std::string& text) { return Build(Parse(text), GetParam())["f"]; }

  static std::vector<Tensor> Call(const std::string& text, const Arguments& arguments = {}) {
    return Compile(text)(arguments);
  }

  // The elements of the first output.
  template <typename T>
  static std::vector<T> Result(const std::string& text, const Arguments& arguments = {}) {
    return ValuesOf<T>(Call(text, arguments).at(0));
  }

  static Target target() { return ResolveTarget(GetParam()); }
  static bool IsInterpreter() { return GetParam() == "interp"; }
};

}  // namespace codegen
