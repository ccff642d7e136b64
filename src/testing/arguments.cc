#include "testing/arguments.h"

#include <algorithm>

#include "codegen/testing/check.h"
#include "interp/signature.h"
#include "interp/values/value.h"
#include "testing/index_inputs.h"
#include "testing/inputs.h"

namespace codegen {
namespace {

constexpr int kScalarAttempts = 200;

Tensor WithStrides(const Tensor& source, const Shape& strides) {
  const auto is_negative = [](int64_t stride) { return stride < 0; };
  if (source.size() == 0 || std::ranges::any_of(strides, is_negative)) return source.CopyTo();
  int64_t span = 1;
  for (int i = 0; i < source.rank(); ++i) span += (source.shape()[i] - 1) * strides[i];
  const Tensor memory = Tensor::Zeros(source.type(), {span});
  Tensor copy(memory.device(), memory.memory(), source.type(), source.shape(), strides);
  copy.CopyFrom(source);
  return copy;
}

Scalar ScalarOf(uint64_t bits, DataType type) {
  if (type.is_float()) return interp::Decode(bits, type);
  return type.is_signed() ? Scalar(static_cast<int64_t>(bits)) : Scalar(bits);
}

class ArgumentMaker {
 public:
  ArgumentMaker(const LoweredFunc& func, const Sizes& sizes, InputStyle style, uint64_t seed)
      : func_(func),
        style_(style),
        seed_(seed * 4 + static_cast<uint64_t>(style)),
        sizes_(sizes.begin(), sizes.end()),
        limits_(FindIndexInputs(func, sizes_)) {}

  Arguments Run() {
    const interp::ScalarValues scalars = DrawScalars();
    Arguments arguments;
    for (const Param& param : func_.params) {
      if (param.buffer) {
        arguments.emplace(param.name(), MakeTensor(param));
      } else {
        arguments.emplace(param.name(), ScalarOf(scalars.at(param.name()), param.scalar.type()));
      }
    }
    return arguments;
  }

 private:
  // Each parameter has numbers of its own, so it keeps its values when another is removed.
  Random RandomFor(const Param& param, int attempt = 0) const {
    uint64_t seed = seed_ * kScalarAttempts + attempt;
    for (const char c : param.name()) seed = (seed ^ static_cast<uint8_t>(c)) * 0x100000001b3;
    return Random(seed);
  }

  // Draws again until the preconditions hold. If they never do, the call says which is broken.
  interp::ScalarValues DrawScalars() {
    interp::ScalarValues scalars = sizes_;
    for (int attempt = 0; attempt < kScalarAttempts; ++attempt) {
      for (const Param& param : func_.params) {
        if (!param.scalar || sizes_.contains(param.name())) continue;
        Random random = RandomFor(param, attempt);
        // An edge in a scalar reaches every output, so most scalars are ordinary.
        const bool is_tame = attempt % 2 == 1 || (style_ == InputStyle::kEdges && !random.OneIn(3));
        const auto limit = limits_.find(param.name());
        scalars[param.name()] =
            limit != limits_.end()
                ? DrawIndex(param.scalar.type(), limit->second, random)
                : DrawValue(param.scalar.type(), is_tame ? InputStyle::kRandom : style_, random);
      }
      if (std::ranges::count(interp::Evaluate(func_, scalars, func_.preconditions), 0) == 0) break;
    }
    return scalars;
  }

  Tensor MakeTensor(const Param& param) {
    const BufferNode& buffer = *param.buffer;
    Tensor tensor =
        Tensor::Empty(buffer.type, interp::Evaluate(func_, sizes_, buffer.physical_shape()));
    Random random = RandomFor(param);
    if (param.access == Access::kOut) {
      FillWithPattern(tensor);
    } else if (const auto limit = limits_.find(param.name()); limit != limits_.end()) {
      FillWithIndices(tensor, limit->second, random);
    } else {
      FillWithValues(tensor, style_, random);
    }
    if (buffer.strides.empty()) return tensor;
    return WithStrides(tensor, interp::Evaluate(func_, sizes_, buffer.strides));
  }

  const LoweredFunc& func_;
  InputStyle style_;
  uint64_t seed_;
  interp::ScalarValues sizes_;
  std::map<std::string, int64_t> limits_;
};

}  // namespace

Arguments MakeArguments(const LoweredFunc& func, const Sizes& sizes, InputStyle style,
                        uint64_t seed) {
  return ArgumentMaker(func, CompleteSizes(func, sizes), style, seed).Run();
}

Arguments CloneArguments(const Arguments& arguments) {
  Arguments copies = arguments;
  for (auto& [name, argument] : copies) {
    Tensor* tensor = std::get_if<Tensor>(&argument);
    if (tensor == nullptr || !*tensor) continue;
    const bool is_plain = tensor->strides() == interp::DenseStrides(tensor->shape());
    *tensor = is_plain ? tensor->CopyTo() : WithStrides(*tensor, tensor->strides());
  }
  return copies;
}

}  // namespace codegen
