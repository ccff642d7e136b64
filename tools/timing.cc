#include "timing.h"

#include <algorithm>

#include "codegen/runtime/device.h"

namespace codegen::cli {
namespace {

// Calls are timed in batches of about this long, so that waiting for the device counts for little.
constexpr double kBatchSeconds = 0.005;

}  // namespace

WarmCall::WarmCall(const Module& module, const std::string& function, Arguments arguments)
    : function_(module[function]), device_(module.device()) {
  for (auto& [name, argument] : arguments) {
    auto* tensor = std::get_if<Tensor>(&argument);
    // A dense copy would not suit a parameter that declares its strides.
    if (tensor != nullptr && tensor->is_dense()) *tensor = tensor->CopyTo(device_);
  }
  const std::vector<Tensor> outputs = function_(arguments);
  device_->Synchronize();
  auto output = outputs.begin();
  for (const Parameter& parameter : function_.parameters()) {
    const bool is_input = parameter.access == Access::kIn;
    arguments_.push_back(is_input ? arguments.at(parameter.name) : *output++);
  }
}

Timing WarmCall::Measure(double seconds) const {
  std::vector<double> samples;
  int64_t calls = 0;
  int64_t batch = 1;
  const Stopwatch total;
  do {
    const Stopwatch watch;
    for (int64_t i = 0; i < batch; ++i) function_.Launch(arguments_);
    device_->Synchronize();
    const double elapsed = watch.Seconds();
    samples.push_back(elapsed / static_cast<double>(batch));
    calls += batch;
    if (elapsed < kBatchSeconds / 2) batch *= 2;
  } while (total.Seconds() < seconds);
  std::ranges::sort(samples);
  return {samples[samples.size() / 2], samples.front(), calls};
}

int64_t WarmCall::Bytes() const {
  int64_t bytes = 0;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const auto* tensor = std::get_if<Tensor>(&arguments_[i]);
    if (tensor == nullptr) continue;
    bytes += tensor->bytes() * (function_.parameters()[i].access == Access::kInOut ? 2 : 1);
  }
  return bytes;
}

}  // namespace codegen::cli
