#include "codegen/aot/entry.h"

#include <fmt/format.h>

#include <algorithm>

namespace codegen {

const KernelCall* Entry::LaunchOf(const StoreNode& store) const {
  const auto* call = store.value.As<CallNode>();
  const auto found = call == nullptr ? launches.end() : launches.find(call->callee);
  return found == launches.end() ? nullptr : found->second;
}

size_t AotModule::MaxKernelParameters() const {
  size_t most = 1;
  for (const Kernel& kernel : kernels) most = std::max(most, kernel.params.size());
  return most;
}

DataType PassedType(DataType type) {
  if (type.is_index()) return kI64;
  return type.is_float() && type.bits == 16 ? kU16 : type;
}

int TypeNumber(DataType type) {
  return static_cast<int>(std::ranges::find(kTensorTypes, type) - kTensorTypes) + 1;
}

std::pair<size_t, size_t> ScratchParameters(const KernelSignature& signature) {
  const std::vector<KernelParam>& params = signature.params;
  const size_t count = std::ranges::count(params, ParamKind::kScratch, &KernelParam::kind);
  if (count == 0) return {0, 0};
  const size_t first =
      std::ranges::find(params, ParamKind::kScratch, &KernelParam::kind) - params.begin();
  return {first, first + count};
}

std::string DeclaredType(const Parameter& parameter) {
  if (!parameter.is_buffer) return parameter.type.ToString();
  return fmt::format("{}[{}]", parameter.type.ToString(), fmt::join(parameter.shape, ", "));
}

}  // namespace codegen
