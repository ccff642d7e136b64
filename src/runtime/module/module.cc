#include "codegen/runtime/module.h"

#include <fmt/format.h>

#include <deque>
#include <utility>

#include "codegen/support/error.h"
#include "codegen/support/file.h"
#include "runtime/model/model_runner.h"
#include "runtime/module/impl.h"
#include "runtime/module/module_file.h"
#include "runtime/module/plan_runner.h"

namespace codegen {
namespace {

class CompiledModule final : public Module::Impl {
 public:
  CompiledModule(std::shared_ptr<const ModulePlan> plan, std::shared_ptr<Device> device)
      : code_(std::move(plan), std::move(device)) {
    for (const FunctionPlan& function : code_.plan()->functions) {
      functions_.emplace_back(function, code_, frames_);
    }
  }

  const ModulePlan& plan() const override { return *code_.plan(); }
  const std::shared_ptr<Device>& device() override { return code_.device(); }
  Function::Impl& function(size_t index) override { return functions_[index]; }
  std::shared_ptr<Impl> On(std::shared_ptr<Device> device) const override {
    return std::make_shared<CompiledModule>(code_.plan(), std::move(device));
  }
  void Preload() override { code_.Preload(); }

 private:
  LoadedCode code_;
  FramePool frames_;
  std::deque<PlanRunner> functions_;
};

}  // namespace

void Module::Impl::Save(const std::filesystem::path& path) const {
  WriteFileAtomically(path, EncodeModule(compiled_plan()));
}

Module MakeModule(ModulePlan plan) {
  return Module(std::make_shared<CompiledModule>(
      std::make_shared<const ModulePlan>(std::move(plan)), nullptr));
}

Module::Module(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Function Module::operator[](const std::string& name) const {
  const std::vector<FunctionPlan>& functions = impl_->plan().functions;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (functions[i].name == name) return Function({impl_, &impl_->function(i)});
  }
  throw Error(fmt::format("there is no function '{}'; the functions are: {}", name,
                          fmt::join(function_names(), ", ")));
}

std::vector<std::string> Module::function_names() const {
  std::vector<std::string> names;
  for (const FunctionPlan& function : impl_->plan().functions) names.push_back(function.name);
  return names;
}

std::string Module::target() const { return impl_->plan().target; }
std::string Module::source() const { return SourceOf(impl_->plan().code.front()); }
std::shared_ptr<Device> Module::device() const { return impl_->device(); }

Module Module::On(std::shared_ptr<Device> device) const {
  if (!device) throw Error("a module cannot be moved to a null device");
  return Module(impl_->On(std::move(device)));
}

void Module::Save(const std::filesystem::path& path) const { impl_->Save(path); }

Module Module::Load(const std::filesystem::path& path) {
  std::variant<ModulePlan, ModelFile> file = LoadModuleFile(path);
  if (auto* plan = std::get_if<ModulePlan>(&file)) return MakeModule(std::move(*plan));
  return AsModule(Model::Impl::From(std::get<ModelFile>(std::move(file)), nullptr));
}

}  // namespace codegen
