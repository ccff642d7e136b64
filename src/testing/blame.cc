#include "codegen/testing/blame.h"

#include <typeinfo>

#include "codegen/ir/text.h"
#include "testing/arguments.h"
#include "testing/step_count.h"
#include "transform/pipeline.h"

namespace codegen {
namespace {

constexpr int64_t kMaxSourceSteps = int64_t{1} << 22;
// Emulated arithmetic takes many steps for one of the source's.
constexpr int64_t kMaxLoweredSteps = int64_t{1} << 32;

// Carries a finding out of the pipeline.
struct Found : Error {
  explicit Found(Blame found) : Error(found.failure), blame(std::move(found)) {}
  Blame blame;
};

LoweredFunc RunAndVerify(const Pass& pass, const LoweredFunc& func, const PassContext& context) {
  try {
    LoweredFunc result = pass.run(func, context);
    Verify(result);
    return result;
  } catch (const UnsupportedError&) {
    throw;
  } catch (const std::exception& error) {
    // A plain Error is how a schedule says that a step does not apply.
    if (pass.name == "steps" && typeid(error) == typeid(Error)) {
      throw UnsupportedError("schedule", error.what());
    }
    throw Found({Blame::Kind::kPass, pass.name, error.what()});
  }
}

}  // namespace

bool TakesMoreSteps(const LoweredFunc& func, const Arguments& arguments, int64_t steps) {
  try {
    Interpret(func, CloneArguments(arguments), {.max_steps = steps});
  } catch (const InterpretError& error) {
    return error.kind() == InterpretError::Kind::kStepLimit;
  }
  return false;
}

Blame FindBlame(Checker& checker, const Target& target, const BuildOptions& options) {
  const LoweredFunc& source = checker.func();
  const bool is_too_long = TakesMoreSteps(source, checker.arguments().front(), kMaxSourceSteps);
  LoweringOptions lowering{PassesFor(target), options.sizes};
  if (lowering.passes.empty()) return {};
  if (const auto found = options.schedules.find(source.name); found != options.schedules.end()) {
    lowering.schedule = found->second;
  }
  for (Pass& checked : lowering.passes) {
    checked.run = [&, pass = checked](const LoweredFunc& func, const PassContext& context) {
      LoweredFunc result = RunAndVerify(pass, func, context);
      if (is_too_long || result.body.SameAs(func.body)) return result;
      const auto interpret = [&](const Arguments& arguments) {
        return Interpret(result, arguments, {.max_steps = kMaxLoweredSteps});
      };
      const CheckReport report = checker.Check(interpret, target.flushes_denormals);
      if (!report.passed()) throw Found({Blame::Kind::kPass, pass.name, report.failure});
      return result;
    };
  }
  try {
    Lower(source, target, lowering);
  } catch (const Found& found) {
    return found.blame;
  }
  return {is_too_long ? Blame::Kind::kUnknown : Blame::Kind::kNoPass};
}

}  // namespace codegen
