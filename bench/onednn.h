#pragma once

// oneDNN 2's activations on the CPU: a peer for the benchmarks, and a second opinion for the tests.

#include <functional>

#include "codegen/ops/activation.h"
#include "codegen/runtime/tensor.h"

namespace codegen::bench {

struct OneDnnActivation {
  ops::Activation activation{};
  ops::Direction direction{};
  float alpha = 0;
  float beta = 0;

  // It has no hardsigmoid, and the parameters of its soft_relu and hardswish are fixed.
  bool Exists() const;
  // A call that fills `result`. The tensors are f32[n] on the host; `dy` is for a gradient.
  std::function<void()> Bind(const Tensor& point, const Tensor& dy, const Tensor& result) const;
};

void SetOneDnnThreads(int count);

}  // namespace codegen::bench
