// A driver with a cap on loop trips runs every loop only once after the cap is reached. So a last
// loop of two trips, whose bound the driver cannot see, tells whether that happened.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"
#include "transform/passes.h"

namespace codegen {
namespace {

bool IsLaunchLoop(const ForNode& loop) {
  return IsGroup(loop.axis.binding) || IsThread(loop.axis.binding);
}

// Puts `probe` at the end of what each invocation runs.
Stmt Append(const Stmt& body, const Stmt& probe) {
  std::vector<Stmt> stmts = Statements(body);
  const auto* loop = stmts.empty() ? nullptr : stmts.back().As<ForNode>();
  if (loop == nullptr || !IsLaunchLoop(*loop)) return MakeBlock({body, probe});
  stmts.back() = MakeFor(loop->axis, true, Append(loop->body, probe), loop->location);
  return MakeBlock(std::move(stmts));
}

class Prober : public AnalyzingMutator {
 public:
  Prober(const LoweredFunc& func, int64_t cap) : AnalyzingMutator(func), cap_(cap) {}

 protected:
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;

  Stmt VisitStmt_(const KernelNode* node) override {
    trips_ = 0;
    first_loop_ = {};
    AnalyzingMutator::VisitStmt_(node);
    if (trips_ < cap_) return Stmt(node);

    const Var two = MakeVar("probe_trips");
    const Buffer count = MakeVariable("probe_count", kIndex);
    const std::string message = fmt::format(
        "a loop is too long for this driver, which allows an invocation {} trips in all", cap_);
    const Stmt probe = MakeBlock(
        {MakeAlloc(count, MakeIndex(0)),
         MakeFor(MakeAxis("probe", two), false, MakeStore(count, {}, MakeLoad(count) + 1)),
         MakeIf(Ne(MakeLoad(count), two), MakeFault(message, first_loop_))});
    return MakeBlock(
        {MakeLet(two, MakeIndex(2)),
         MakeKernel(node->name, node->kernel_kind, Append(node->body, probe), node->location)});
  }

  Stmt VisitStmt_(const ForNode* node) override {
    if (IsLaunchLoop(*node)) return AnalyzingMutator::VisitStmt_(node);
    const int64_t trips = analyzer().RangeOf(ExtentOf(node->axis)).max.value_or(cap_);
    const int64_t before = std::exchange(trips_, 0);
    if (!first_loop_) first_loop_ = node->location;
    Stmt result = AnalyzingMutator::VisitStmt_(node);
    trips_ = std::min(before + std::clamp<int64_t>(trips, 0, cap_) * (trips_ + 1) + 1, cap_);
    return result;
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    if (!first_loop_) first_loop_ = node->location;
    trips_ = cap_;
    return Stmt(node);
  }

  Expr VisitExpr_(const CallNode* node) override {
    if (HasLoop(node->callee)) trips_ = cap_;
    return AnalyzingMutator::VisitExpr_(node);
  }

 private:
  bool HasLoop(const Helper& helper) {
    if (const auto found = has_loop_.find(helper); found != has_loop_.end()) return found->second;
    const Stmt body = MakeBlock({helper->body});
    bool result = Contains(body, StmtKind::kFor) || Contains(body, StmtKind::kWhile);
    const auto visit = [&](const Expr& expr) {
      if (const auto* call = expr.As<CallNode>()) result = result || HasLoop(call->callee);
    };
    ForEachExpr(body, visit);
    for (const Expr& value : helper->results) ForEachExpr(value, visit);
    return has_loop_[helper] = result;
  }

  int64_t cap_;
  // At most what the statements so far cost, up to the cap.
  int64_t trips_ = 0;
  SourceLocation first_loop_;
  std::unordered_map<Helper, bool> has_loop_;
};

}  // namespace

LoweredFunc ProbeLoops(const LoweredFunc& func, const PassContext& context) {
  if (context.target.max_loop_trips == 0) return func;
  return func.WithBody(Prober(func, context.target.max_loop_trips).VisitStmt(func.body));
}

}  // namespace codegen
