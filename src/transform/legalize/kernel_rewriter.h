#pragma once

#include <functional>
#include <string>
#include <vector>

#include "codegen/transform/pass.h"
#include "transform/analyzer.h"
#include "transform/legalize/values.h"

namespace codegen::legalize {

// Rewrites what runs on the device, and leaves alone what the host evaluates: all that is outside
// kernels, the extents of launches and the shapes of buffers. While it rewrites an expression, a
// subclass can emit statements; they run just before the expression is evaluated, and only if it
// is. The input has no block expressions, and so has the result.
class KernelRewriter : public AnalyzingMutator {
 public:
  KernelRewriter(const LoweredFunc& func, const PassContext& context)
      : AnalyzingMutator(func), func_(func), context_(context) {}

  LoweredFunc Run() { return func_.WithBody(VisitStmt(func_.body)); }

  Expr VisitExpr(const Expr& expr) override;
  Stmt VisitStmt(const Stmt& stmt) override;

  const PassContext& context() const { return context_; }
  const Target& target() const { return context_.target; }
  // The width of a value on the device.
  int BitsOf(DataType type) const { return type.is_index() ? context_.index_bits : type.bits; }
  // Whether the backend spells `name` on `type` itself.
  bool HasBuiltin(std::string_view name, DataType type) const;
  using AnalyzingMutator::analyzer;

  void Emit(Stmt stmt) { pending_.push_back(std::move(stmt)); }
  // A constant or a variable with the value that `value` has now.
  Expr Name(const Expr& value, const std::string& name);
  // The same, or `value` itself if it is cheap enough to repeat. It may then still read a `var`.
  Expr Reusable(const Expr& value, const std::string& name);

  // The statements that `emit` emits, instead of emitting them. `fact`, if given, holds in them.
  Stmt Capture(const std::function<void()>& emit, const Expr& fact = {});
  // The values of the side that `condition` picks. The other side is not evaluated.
  Exprs Branch(const Expr& condition, const std::function<Exprs()>& then_side,
               const std::function<Exprs()>& else_side);
  // Runs what `emit` emits only if `condition`, which may be null, holds.
  void EmitIf(const Expr& condition, const std::function<void()>& emit);

 protected:
  Buffer DefineBuffer(const Buffer& buffer) override { return buffer; }
  Axis VisitAxis(const Axis& axis) override;
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;
  Expr VisitExpr_(const IfExprNode* node) override;
  Stmt VisitStmt_(const WhileNode* node) override;
  Stmt VisitStmt_(const ReduceNode* node) override;
  Stmt VisitStmt_(const KernelNode* node) override;

  bool in_kernel() const { return in_kernel_; }

 private:
  const LoweredFunc& func_;
  const PassContext& context_;
  bool in_kernel_ = false;
  std::vector<Stmt> pending_;
};

}  // namespace codegen::legalize
