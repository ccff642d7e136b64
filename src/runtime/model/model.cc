#include "codegen/runtime/model.h"

#include <fmt/core.h>

#include <utility>

#include "runtime/model/model_runner.h"

namespace codegen {

Model::Model(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

const std::vector<Parameter>& Model::inputs() const { return impl_->inputs(); }
const std::vector<Parameter>& Model::outputs() const { return impl_->outputs(); }
std::string Model::target() const { return impl_->plan().target; }
std::shared_ptr<Device> Model::device() const { return impl_->device(); }
const std::string& Model::metadata() const { return impl_->plan().metadata; }
const std::string& Model::ir() const { return impl_->plan().ir; }
int Model::call_count() const { return static_cast<int>(impl_->plan().steps.size()); }

std::vector<Tensor> Model::Run(const std::map<std::string, Tensor>& inputs) const {
  return impl_->Run(inputs, {}, nullptr);
}

std::vector<KernelTime> Model::Profile(const std::map<std::string, Tensor>& inputs) const {
  std::vector<KernelTime> times;
  impl_->Run(inputs, {}, &times);
  return times;
}

std::map<std::string, int64_t> Model::SizesOf(const std::map<std::string, Tensor>& inputs) const {
  ModelSizes sizes(impl_->plan(), inputs);
  sizes.CheckInputs(inputs);
  sizes.CheckRequirements();
  return sizes.Symbols();
}

MemoryUse Model::Memory(const std::map<std::string, int64_t>& sizes) const {
  return impl_->Memory(sizes);
}

void Model::Save(const std::filesystem::path& path) const {
  SaveModel(impl_->ToFile(), path, Durability::kSurvivesPowerCut);
}

Model Model::Load(const std::filesystem::path& path, std::shared_ptr<Device> device) {
  std::variant<ModulePlan, ModelFile> file = LoadModuleFile(path);
  if (auto* model = std::get_if<ModelFile>(&file)) {
    return Model(Impl::From(std::move(*model), std::move(device)));
  }
  throw Error(fmt::format("{} holds functions and no model: load it as a module", path.string()));
}

}  // namespace codegen
