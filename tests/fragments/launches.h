#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "codegen/codegen/backend.h"
#include "common/expect.h"
#include "common/targets.h"

namespace codegen {

// The targets under test that have no compute shader to fall back on.
inline std::vector<std::string> FragmentTargets() {
  std::vector<std::string> targets = TestTargets("opengl");
  std::erase(targets, "opengl");
  std::erase(targets, "opengl:stage=compute");
  return targets;
}

// Expects the only function of `text` to match the interpreter, and gives the launches of one call.
inline int64_t CheckAndCountLaunches(std::string_view text, const Target& target,
                                     const Sizes& sizes) {
  const Program program = Parse(text);
  const LoweredFunc& func = program.functions.at(0);
  const Module module = Build(program, target);
  const CheckReport report =
      Checker(func, {.sizes = sizes, .styles = {InputStyle::kRandom}}).Check(module);
  EXPECT_TRUE(report.passed()) << ToString(sizes) << ": " << report.ToString();

  const Function function = module[func.name];
  const Arguments named = MakeArguments(func, sizes);
  std::vector<Argument> arguments;
  for (const Parameter& parameter : function.parameters()) {
    arguments.push_back(named.at(parameter.name));
  }
  return std::ssize(function.Profile(arguments));
}

}  // namespace codegen
