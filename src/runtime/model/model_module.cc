// A model as a module, so that whatever runs a function runs a model too.

#include <utility>

#include "runtime/model/model_runner.h"
#include "runtime/module/impl.h"

namespace codegen {
namespace {

class ModelFunction final : public Function::Impl {
 public:
  explicit ModelFunction(Model::Impl& model) : model_(model) {}

  const FunctionPlan& plan() const override { return model_.plan().interface; }
  const std::shared_ptr<Device>& device() override { return model_.device(); }
  FramePool& frames() override { return frames_; }

  void Prepare(CallFrame& frame) override {
    frame.buffers.assign(plan().parameters.size(), {});
    // So that an output which kernels cannot use as it is gets a stand-in, which is copied back.
    for (size_t i = model_.inputs().size(); i < frame.buffers.size(); ++i)
      frame.buffers[i].is_used = true;
  }

  void Execute(CallFrame& frame, const CallOptions& options) override {
    ModelInputs inputs;
    std::vector<Tensor> outputs;
    for (size_t i = 0; i < plan().parameters.size(); ++i) {
      if (i < model_.inputs().size()) {
        inputs.emplace(plan().parameters[i].name, frame.tensor(i));
      } else {
        const bool is_staged = i < frame.staged.size() && frame.staged[i];
        outputs.push_back(is_staged ? frame.staged[i] : frame.tensor(i));
      }
    }
    model_.Run(inputs, outputs, options.times);
  }

 private:
  Model::Impl& model_;
  FramePool frames_;
};

class ModelModule final : public Module::Impl {
 public:
  explicit ModelModule(std::shared_ptr<Model::Impl> model)
      : model_(std::move(model)),
        plan_{model_->plan().target, {model_->plan().interface}, {DeviceCode()}, {}},
        function_(*model_) {
    plan_.code[0].source = model_->plan().ir;
  }

  const ModulePlan& plan() const override { return plan_; }
  const std::shared_ptr<Device>& device() override { return model_->device(); }
  Function::Impl& function(size_t /*index*/) override { return function_; }
  std::shared_ptr<Impl> On(std::shared_ptr<Device> device) const override {
    return std::make_shared<ModelModule>(Model::Impl::From(model_->ToFile(), std::move(device)));
  }
  void Save(const std::filesystem::path& path) const override { Model(model_).Save(path); }

 private:
  std::shared_ptr<Model::Impl> model_;
  ModulePlan plan_;
  ModelFunction function_;
};

}  // namespace

Module AsModule(std::shared_ptr<Model::Impl> model) {
  return Module(std::make_shared<ModelModule>(std::move(model)));
}

}  // namespace codegen
