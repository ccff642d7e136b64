#include "codegen/codegen/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/codegen/backend.h"
#include "codegen/direct_module.h"
#include "codegen/plan/build_input.h"
#include "codegen/plan/extract.h"
#include "runtime/module/impl.h"
#include "transform/pipeline.h"

namespace codegen {

std::vector<Pass> PassesFor(const Target& target) {
  const Backend& backend = FindBackend(target.spec.backend);
  if (backend.execute) return {};
  std::vector<Pass> passes;
  std::vector<std::string> shared_names;
  for (Pass& shared : StandardPasses()) {
    shared_names.push_back(shared.name);
    passes.push_back(std::move(shared));
    for (const auto& [after, pass] : backend.passes) {
      if (after == shared_names.back()) passes.push_back(pass);
    }
  }
  for (const auto& [after, pass] : backend.passes) {
    if (std::ranges::find(shared_names, after) != shared_names.end()) continue;
    throw Error(fmt::format("the pass '{}' of {} follows '{}', but the shared passes are: {}",
                            pass.name, backend.name, after, fmt::join(shared_names, ", ")));
  }
  return passes;
}

PlannedProgram PlanProgram(const Program& program, const Target& target,
                           const BuildOptions& options) {
  target.Validate();
  CheckBuildInput(program, options);
  LoweringOptions lowering{PassesFor(target), options.sizes, {}, options.after_pass};
  ProgramPlanner planner(target);
  for (const LoweredFunc& func : program.functions) {
    lowering.schedule = ScheduleOf(func, program, options);
    planner.AddFunction(func, Lower(func, target, lowering));
  }
  return planner.Finish();
}

Module Build(const Program& program, const Target& target, const BuildOptions& options) {
  const Backend& backend = FindBackend(target.spec.backend);
  if (backend.execute) return MakeDirectModule(program, target, options, backend);
  auto [plan, kernel_lists] = PlanProgram(program, target, options);
  for (const std::vector<Kernel>& kernels : kernel_lists) {
    DeviceCode& code = plan.code.emplace_back();
    if (kernels.empty()) continue;
    code = backend.generate(kernels, target);
    if (backend.compile) backend.compile(code, target);
  }
  Validate(plan);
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
