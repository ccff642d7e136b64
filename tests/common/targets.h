#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace codegen {

// c, llvm, opencl and the three forms of opengl, or the space-separated CODEGEN_TEST_TARGETS.
std::vector<std::string> TestTargets();
// Those of one backend, such as "opengl".
std::vector<std::string> TestTargets(const std::string& backend);

// A target string as part of a test's name: "opengl_stage_fragment".
std::string TargetTestName(const testing::TestParamInfo<std::string>& info);

// The base of a suite whose parameter is a target string.
using TargetTest = testing::TestWithParam<std::string>;

}  // namespace codegen

#define CODEGEN_INSTANTIATE_FOR_TARGETS(suite, targets) \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite); \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(targets), ::codegen::TargetTestName)
