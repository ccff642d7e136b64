// NVIDIA's OpenCL compiler gives a wrong sum when a loop adds one mulhi again and again. So the
// product is hidden behind a zero that only the host knows.

#include "codegen/ir/make.h"
#include "transform/late_rewriter.h"
#include "transform/passes.h"

namespace codegen {
namespace {

class HighProductHider : public LateRewriter {
 protected:
  Expr Rewrite(const OpNode& /*original*/, const OpNode& node) override {
    if (node.op != Op::kMulHi) return Expr(&node);
    return Expr(&node) ^ HiddenZero(node.type.element());
  }
};

}  // namespace

LoweredFunc HideHighProducts(const LoweredFunc& func, const PassContext& context) {
  if (context.target.execution == Execution::kTasks) return func;
  return func.WithBody(HighProductHider().VisitStmt(func.body));
}

}  // namespace codegen
