#include "codegen/codegen/build.h"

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
  for (Pass& shared : StandardPasses()) {
    const std::string name = shared.name;
    passes.push_back(std::move(shared));
    for (const auto& [after, pass] : backend.passes) {
      if (after == name) passes.push_back(pass);
    }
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
