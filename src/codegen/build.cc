#include "codegen/codegen/build.h"

#include <algorithm>
#include <utility>

#include "codegen/build_cache.h"
#include "codegen/codegen/backend.h"
#include "codegen/direct_module.h"
#include "codegen/plan/build_input.h"
#include "codegen/plan/extract.h"
#include "codegen/records.h"
#include "runtime/module/impl.h"
#include "runtime/module/module_file.h"
#include "transform/pipeline.h"

namespace codegen {

std::vector<Pass> PassesFor(const Target& target) {
  const Backend& backend = FindBackend(target.spec.backend);
  if (backend.execute) return {};
  std::vector<Pass> passes;
  for (Pass& shared : StandardPasses()) {
    const std::string name = shared.name;
    passes.push_back(std::move(shared));
    for (const auto& [after, pass] : backend.passes) {
      if (after == name) passes.push_back(pass);
    }
  }
  return passes;
}

namespace {

std::vector<Pass> Polling(std::vector<Pass> passes, const std::function<void()>& poll) {
  if (!poll) return passes;
  for (Pass& pass : passes) {
    pass.run = [poll, run = pass.run](const LoweredFunc& func, const PassContext& context) {
      poll();
      return run(func, context);
    };
  }
  return passes;
}

// One for each function.
std::vector<LoweringOptions> ChooseLowerings(const Program& program, const Target& target,
                                             const BuildOptions& options) {
  target.Validate();
  CheckBuildInput(program, options);
  std::vector<LoweringOptions> lowerings;
  for (const LoweredFunc& func : program.functions) {
    LoweringOptions lowering = {Polling(PassesFor(target), options.poll), options.sizes,
                                ScheduleOf(func, program, options), options.after_pass};
    if (!options.schedules.contains(func.name)) {
      lowering.tuned = TunedVariants(options.records, func, target);
    }
    // The variant for the sizes that were asked for comes first, where an observer sees it.
    const auto asked = std::ranges::find_if(lowering.tuned, [&](const TunedVariant& variant) {
      return std::ranges::includes(options.sizes, variant.sizes);
    });
    if (asked != lowering.tuned.end()) std::rotate(lowering.tuned.begin(), asked, asked + 1);
    lowerings.push_back(std::move(lowering));
  }
  return lowerings;
}

PlannedProgram LowerAndPlan(const Program& program, const Target& target,
                            const std::vector<LoweringOptions>& lowerings) {
  ProgramPlanner planner(target);
  for (size_t i = 0; i < lowerings.size(); ++i) {
    planner.AddFunction(program.functions[i], Lower(program.functions[i], target, lowerings[i]));
  }
  return planner.Finish();
}

ModulePlan CompileProgram(const Program& program, const Target& target,
                          const std::vector<LoweringOptions>& lowerings,
                          const std::function<void()>& poll) {
  const Backend& backend = FindBackend(target.spec.backend);
  auto [plan, kernel_lists] = LowerAndPlan(program, target, lowerings);
  for (const std::vector<Kernel>& kernels : kernel_lists) {
    DeviceCode& code = plan.code.emplace_back();
    if (kernels.empty()) continue;
    if (poll) poll();
    code = backend.generate(kernels, target);
    if (backend.compile) backend.compile(code, target);
  }
  Validate(plan);
  return std::move(plan);
}

}  // namespace

PlannedProgram PlanProgram(const Program& program, const Target& target,
                           const BuildOptions& options) {
  return LowerAndPlan(program, target, ChooseLowerings(program, target, options));
}

Module Build(const Program& program, const Target& target, const BuildOptions& options) {
  const Backend& backend = FindBackend(target.spec.backend);
  if (backend.execute) return MakeDirectModule(program, target, options, backend);
  const std::vector<LoweringOptions> lowerings = ChooseLowerings(program, target, options);
  std::optional<CacheEntry> entry;
  if (!options.after_pass && CacheEntry::For("")) {
    std::string key = "module ";
    for (size_t i = 0; i < lowerings.size(); ++i)
      key += CacheKeyOf(program.functions[i], lowerings[i]);
    entry = CacheEntryFor(target, key);
  }
  if (const std::optional<std::string> cached = entry ? entry->Read() : std::nullopt) {
    return MakeModule(DecodeModule(*cached));
  }
  ModulePlan plan = CompileProgram(program, target, lowerings, options.poll);
  if (entry) entry->Write(EncodeModule(plan));
  return MakeModule(std::move(plan));
}

Module Build(const Program& program, std::string_view target, const BuildOptions& options) {
  return Build(program, ResolveTarget(target), options);
}

std::string Emit(const Program& program, const Target& target, const BuildOptions& options) {
  const Backend& backend = FindBackend(target.spec.backend);
  if (backend.execute) return MakeDirectModule(program, target, options, backend).source();
  return SourceOf(backend.generate(PlanProgram(program, target, options).kernels.front(), target));
}

}  // namespace codegen
