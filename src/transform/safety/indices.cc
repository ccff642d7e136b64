#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/operands.h"
#include "transform/passes.h"
#include "transform/safety/index_bounds.h"
#include "transform/schedule/settings.h"

namespace codegen {
namespace {

// Visiting an index gives an index, or an i64 if it is wide.
class Widener : public IRMutator {
 public:
  // Without bounds, every index is wide.
  explicit Widener(const IndexBounds* bounds) : bounds_(bounds) {}

  Expr VisitExpr(const Expr& expr) override {
    if (expr->kind == ExprKind::kVar) return IRMutator::VisitExpr(expr);
    const bool is_wide = IsWide(expr);
    if (expr->kind == ExprKind::kIntImm) return is_wide ? MakeInt(kI64, *AsInt(expr)) : expr;
    if (const auto* load = expr.As<LoadNode>()) {
      return MakeLoad(Replacement(load->buffer), Narrow(load->indices), VisitOptional(load->mask),
                      load->location);
    }
    if (const auto* cast = expr.As<CastNode>(); cast != nullptr && is_wide) {
      return MakeCast(kI64, VisitExpr(cast->value), cast->location);
    }
    const std::vector<Expr> original = Operands(expr);
    std::vector<Expr> operands = VisitExprs(original);
    bool is_mixed = is_wide;
    for (size_t i = 0; i < operands.size(); ++i)
      is_mixed |= operands[i].type() != original[i].type();
    if (!is_mixed || expr->kind == ExprKind::kCast) return WithOperands(expr, operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!original[i].type().is_index()) continue;
      operands[i] = expr->kind == ExprKind::kCall ? Checked(operands[i], "an intrinsic's argument")
                                                  : MakeCast(kI64, operands[i]);
    }
    const Expr result = WithOperands(expr, operands);
    return MakeCast(is_wide ? kI64 : expr.type(), result);
  }

 protected:
  using IRMutator::VisitStmt_;

  Buffer DefineBuffer(const Buffer& buffer) override {
    BufferNode result = *buffer;
    result.shape = Narrow(buffer->shape);
    result.strides = Narrow(buffer->strides);
    if (bounds_ == nullptr ? buffer->type.is_index()
                           : bounds_->wide_buffers.contains(buffer.get())) {
      result.type = kI64.WithLanes(buffer->type.lanes);
    } else if (Equal(result.shape, buffer->shape) && Equal(result.strides, buffer->strides)) {
      return buffer;
    }
    Buffer changed = MakeBuffer(std::move(result));
    Replace(buffer, changed);
    return changed;
  }

  Axis VisitAxis(const Axis& axis) override {
    Axis result = {axis.var, VisitExpr(axis.begin), VisitExpr(axis.end), axis.binding};
    if (bounds_ != nullptr && bounds_->unbounded_axes.contains(axis.var.get())) {
      result.begin =
          Clamped(result.begin, /*may_be_above=*/true, /*may_be_below=*/false, "a loop's start");
      result.end =
          Clamped(result.end, /*may_be_above=*/false, /*may_be_below=*/true, "a loop's end");
    }
    result.begin = MakeCast(kIndex, result.begin);
    result.end = MakeCast(kIndex, result.end);
    return result;
  }

  Stmt VisitStmt_(const AllocNode* node) override {
    const Expr init = VisitOptional(node->init);
    const Buffer buffer = DefineBuffer(node->buffer);
    return MakeAlloc(buffer, init ? MakeCast(buffer->type, init) : init, node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    const Buffer buffer = Replacement(node->buffer);
    return MakeStore(buffer, Narrow(node->indices), MakeCast(buffer->type, VisitExpr(node->value)),
                     VisitOptional(node->mask), node->location);
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    const Buffer buffer = Replacement(node->buffer);
    const std::vector<Expr> indices = Narrow(node->indices);
    const Expr value = MakeCast(buffer->type, VisitExpr(node->value));
    if (!node->previous) return MakeAtomic(node->op, buffer, indices, value, node->location);
    const Expr expected = MakeCast(buffer->type, VisitExpr(node->expected));
    return MakeCompareExchange(DefineVar(node->previous, buffer->type), buffer, indices, expected,
                               value, node->location);
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    return MakeReduce(WidenFold(node->fold), node->location);
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    Fold fold = WidenFold(node->fold);
    return MakeScan(std::move(fold), VisitStmt(node->consumer), node->location);
  }

 private:
  bool IsWide(const Expr& expr) const {
    return bounds_ == nullptr ? expr.type().is_index() : bounds_->wide_exprs.contains(expr.get());
  }

  // For values that are known to be in range wherever they are used.
  std::vector<Expr> Narrow(const std::vector<Expr>& indices) {
    std::vector<Expr> result;
    result.reserve(indices.size());
    for (const Expr& index : indices) result.push_back(MakeCast(kIndex, VisitExpr(index)));
    return result;
  }

  static Expr Checked(const Expr& value, const std::string& what) {
    return value.type().is_index() ? value : MakeCast(kIndex, Clamped(value, false, false, what));
  }

  // `value` held to the narrow indices, with a fault if it passes a limit that matters.
  static Expr Clamped(const Expr& value, bool may_be_above, bool may_be_below,
                      const std::string& what) {
    constexpr int64_t kLimit = kMaxNarrowIndex - 1;
    if (const auto constant = AsInt(value); constant >= -kLimit && constant <= kLimit) return value;
    std::vector<Stmt> stmts;
    const Expr named = NameValue(value, "bound", stmts);
    Expr fails = may_be_above ? named < -kLimit : named > kLimit;
    if (!may_be_above && !may_be_below) fails = fails | (named < -kLimit);
    if (fails.type().is_vector()) fails = MakeOp(Op::kAny, {fails});
    stmts.push_back(
        MakeIf(fails, MakeFault(what + " is too large for 32-bit indices", value->location)));
    return MakeBlockExpr(MakeBlock(std::move(stmts)), Max(Min(named, kLimit), -kLimit));
  }

  static Expr WidenLike(const Expr& original, const Expr& value) {
    return original.type().is_index() ? MakeCast(kI64, value) : value;
  }

  static Helper WidenCombiner(const HelperNode& helper) {
    Widener widener(nullptr);
    HelperNode result = helper;
    for (Var& param : result.params) {
      param = widener.DefineVar(param, WidenLike(param, param).type());
    }
    if (helper.body) result.body = widener.VisitStmt(helper.body);
    for (Expr& value : result.results) value = WidenLike(value, widener.VisitExpr(value));
    return std::make_shared<const HelperNode>(std::move(result));
  }

  // Only the position of an argmin or argmax stays an index.
  Fold WidenFold(const Fold& fold) {
    Fold result = fold;
    for (Expr& value : result.combiner.identity) value = WidenLike(value, VisitExpr(value));
    for (Axis& axis : result.axes) axis = VisitAxis(axis);
    result.body = VisitStmt(fold.body);
    const CombinerKind kind = fold.combiner.kind;
    const bool has_position = kind == CombinerKind::kArgMin || kind == CombinerKind::kArgMax;
    for (size_t i = 0; i < fold.values.size(); ++i) {
      const Expr value = VisitExpr(fold.values[i]);
      result.values[i] =
          has_position && i == 1 ? Checked(value, "a position") : WidenLike(fold.values[i], value);
      result.results[i] = DefineVar(fold.results[i], result.values[i].type());
    }
    const auto is_index = [](const Expr& value) { return value.type().is_index(); };
    if (fold.combiner.function && std::ranges::any_of(fold.values, is_index)) {
      result.combiner.function = WidenCombiner(*fold.combiner.function);
    }
    return result;
  }

  const IndexBounds* bounds_;
};

}  // namespace

Expr NarrowIndexCondition(const LoweredFunc& func, const Schedule& schedule) {
  const Target plain;
  const PassContext context{plain};
  const LoweredFunc guarded = GuardAccesses(Normalize(func, context), context);
  const Expr condition = FindIndexBounds(guarded).condition;
  if (!ChangesLoops(schedule)) return condition;
  // Splits round extents up, and several of them can multiply the iterations many times over.
  return And(condition,
             FindIndexBounds(Normalize(ApplySchedule(guarded, schedule), context)).condition);
}

LoweredFunc WidenUnboundedIndices(const LoweredFunc& func, const PassContext& context) {
  if (context.index_bits == 64) return func;
  const IndexBounds bounds = FindIndexBounds(func);
  if (bounds.wide_exprs.empty() && bounds.wide_buffers.empty() && bounds.unbounded_axes.empty()) {
    return func;
  }
  return func.WithBody(LiftBlocks(Widener(&bounds).VisitStmt(func.body)));
}

}  // namespace codegen
