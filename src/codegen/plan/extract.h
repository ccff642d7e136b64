#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "runtime/plan/plan.h"
#include "transform/pipeline.h"

namespace codegen {

// A program as launch plans and kernels, before any code is generated.
struct PlannedProgram {
  // Its `code` is empty.
  ModulePlan plan;
  // The kernels of each entry that `plan.code` is to have. There is at least one list.
  std::vector<std::vector<Kernel>> kernels;
};

// Verifies, lowers and plans every function.
PlannedProgram PlanProgram(const Program& program, const Target& target,
                           const BuildOptions& options = {});

// Plans functions that have been lowered already.
class ProgramPlanner {
 public:
  explicit ProgramPlanner(const Target& target);

  void AddFunction(const LoweredFunc& func, const std::vector<LoweredVariant>& variants);
  PlannedProgram Finish() { return std::move(result_); }

 private:
  class VariantPlanner;

  // The fault's position in ModulePlan::fault_messages.
  int32_t AddFault(const std::string& function, const FaultNode& fault);
  std::string NewKernelName(const std::string& stem);

  const Target& target_;
  PlannedProgram result_;
  std::map<std::string, int32_t> faults_;
  // The kernels named so far after each stem.
  std::map<std::string, int> kernel_counts_;
};

}  // namespace codegen
