// A backend whose code depends on a candidate's settings in ways that a test can count on. It is
// `c`, slowed down unless task_work is set.
//
//   task_work 2048 crashes, 8192 hangs, 32768 is fast and wrong, and the others are fast and right.

#include <unistd.h>

#include <cstdlib>

#include "codegen/codegen/backend.h"
#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"

namespace {

using namespace codegen;  // NOLINT(google-build-using-namespace)

class SumBreaker : public IRMutator {
 protected:
  using IRMutator::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    if (node->op != Op::kAdd || !node->type.is_float()) return IRMutator::VisitExpr_(node);
    return VisitExpr(node->args[0]) - VisitExpr(node->args[1]);
  }
};

LoweredFunc Misbehave(const LoweredFunc& func, const PassContext& context) {
  for (const ScheduleStep& step : context.schedule.steps) {
    if (step.name != "set" || step.args[0] != "task_work") continue;
    if (step.args[1] == "2048") std::abort();
    while (step.args[1] == "8192") pause();
    return step.args[1] == "32768" ? func.WithBody(SumBreaker().VisitStmt(func.body)) : func;
  }
  return func.WithBody(MakeFor(MakeAxis("round", MakeIndex(200)), false, func.body));
}

}  // namespace

CODEGEN_PLUGIN() {
  Backend backend = FindBackend("c");
  backend.name = "moody";
  backend.passes = {{"schedule", {"misbehave", Misbehave}}};
  backend.driver = {[] { return ListDevices("c"); }, [](int) { return OpenDevice("c"); }};
  RegisterBackend(backend);
}
