#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/runtime/device.h"
#include "common/targets.h"
#include "common/tensors.h"

// Expects an Error whose message holds `text`.
#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT([&] { statement; }, testing::ThrowsMessage<codegen::Error>(testing::HasSubstr(text)))

namespace codegen {

inline std::vector<std::string> TestTargetsAndInterpreter() {
  std::vector<std::string> targets = TestTargets();
  targets.emplace_back("interp");
  return targets;
}

inline Tensor Floats(const std::vector<float>& values) { return TensorOf(values); }

// A view of the memory of `tensor`, which is of f32.
inline Tensor ViewOf(const Tensor& tensor, int64_t first, Shape shape, Shape strides = {}) {
  return {tensor.device(), tensor.memory(), kF32, std::move(shape), std::move(strides), first * 4};
}

}  // namespace codegen
