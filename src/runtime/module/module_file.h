#pragma once

// The .cgm format, which docs/runtime.md specifies.

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "runtime/plan/model_plan.h"
#include "runtime/plan/plan.h"
#include "support/files.h"

namespace codegen {

inline constexpr uint32_t kModuleFormatVersion = 1;

struct ModelFile {
  ModelPlan plan;
  std::vector<ModulePlan> modules;
  // Dense and on the host: one for each slot of weights, in order.
  std::vector<Tensor> weights;
};

std::string EncodeModule(const ModulePlan& plan);
void SaveModel(const ModelFile& model, const std::filesystem::path& path, Durability durability);

// Throws Error with the reason unless the file is whole and valid. Weights are views of it.
std::variant<ModulePlan, ModelFile> DecodeModuleFile(const MappedFile& file);
// The same for contents that must not be a model.
ModulePlan DecodeModule(std::string_view contents);
std::variant<ModulePlan, ModelFile> LoadModuleFile(const std::filesystem::path& path);

}  // namespace codegen
