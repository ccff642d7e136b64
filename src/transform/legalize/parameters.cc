#include "ir/analysis.h"
#include "transform/legalize/kernel_rewriter.h"
#include "transform/legalize/legalize.h"
#include "transform/passes.h"

namespace codegen::legalize {
namespace {

class ParameterRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

  Expr VisitExpr(const Expr& expr) override {
    if (in_kernel()) RefuseMissingF64(expr.type(), expr->location);
    return KernelRewriter::VisitExpr(expr);
  }

 protected:
  using KernelRewriter::VisitStmt_;

  Buffer DefineBuffer(const Buffer& buffer) override {
    if (in_kernel() && buffer->scope == Scope::kPrivate) {
      RefuseMissingF64(buffer->type, buffer->location);
    }
    return buffer;
  }

  Stmt VisitStmt_(const KernelNode* node) override {
    for (const Var& var : FindFreeUses(node->body).vars) {
      const DataType type = var.type();
      const bool passes = type.is_index() || (target().HasType(type) && !type.is_bool());
      if (!passes && type != kF64) Replace(var, PassAsWords(var));
    }
    return KernelRewriter::VisitStmt_(node);
  }

 private:
  void RefuseMissingF64(DataType type, const SourceLocation& at) const {
    if (type.element() != kF64 || target().HasType(kF64)) return;
    throw UnsupportedError("f64", target().spec.ToString() + " has no f64", at);
  }

  // Takes `var` apart on the host, and gives what puts it together in the kernel.
  Expr PassAsWords(const Var& var) {
    const DataType type = var.type();
    const auto word = [&](const Expr& value, const std::string& suffix) {
      Var result = MakeVar(var->name + suffix, kU32);
      Emit(MakeLet(result, MakeCast(kU32, value)));
      return result;
    };
    if (type.is_float()) return FromBits(type, MakeCast(kU16, word(ToBits(var), "_bits")));
    if (type.bits < 64) return MakeCast(type, word(var, "_bits"));
    const Expr low = MakeCast(type, word(var, "_lo"));
    return low | (MakeCast(type, word(var >> 32, "_hi")) << 32);
  }
};

}  // namespace

LoweredFunc LegalizeParameters(const LoweredFunc& func, const PassContext& context) {
  const LoweredFunc lifted = LiftBlocks(func, context);
  return ParameterRewriter(lifted, context).Run();
}

}  // namespace codegen::legalize
