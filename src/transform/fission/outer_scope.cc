#include "transform/fission/outer_scope.h"

#include <algorithm>
#include <cstdlib>

#include "codegen/ir/make.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

// The range of a wider type says nothing useful about data.
constexpr int64_t kMaxDataBound = 256;

// Nor does the clamp that keeps an index from data within 32 bits.
bool IsUseful(const Expr& bound) {
  constexpr int64_t kHuge = int64_t{1} << 29;
  bool is_useful = true;
  ForEachExpr(bound, [&](const Expr& part) {
    const int64_t constant = AsInt(part).value_or(0);
    is_useful &= constant > -kHuge && constant < kHuge;
  });
  return is_useful;
}

// Joins two bounds of which either one would do.
Expr Tighter(const Expr& a, const Expr& b, bool upper) {
  if (!a || !b) return a ? a : b;
  if (IsUseful(a) != IsUseful(b)) return IsUseful(a) ? a : b;
  return upper ? Min(a, b) : Max(a, b);
}

}  // namespace

OuterScope::OuterScope(const LoweredFunc& func, int index_bits)
    : analyzer_(func), index_bits_(index_bits) {
  for (const Var& symbol : func.symbols) Declare(symbol);
  for (const Param& param : func.params) {
    if (param.scalar) Declare(param.scalar);
  }
}

OuterScope::Scope::~Scope() {
  for (; outer_.declared_.size() > mark_; outer_.declared_.pop_back()) {
    outer_.uniform_.erase(outer_.declared_.back().get());
  }
}

void OuterScope::Declare(const Var& var) {
  if (uniform_.insert(var.get()).second) declared_.push_back(var);
}

void OuterScope::Define(const Var& var, const Expr& value) {
  Declare(var);
  analyzer_.Define(var, value);
}

void OuterScope::EnterAxis(const Axis& axis) {
  Declare(axis.var);
  analyzer_.EnterAxis(axis);
}

bool OuterScope::IsUniform(const Expr& expr) const {
  if (!expr || !expr.is_pure()) return false;
  bool uniform = true;
  ForEachExpr(expr, [&](const Expr& part) {
    const auto* var = part.As<VarNode>();
    if (part.type().is_float() || part.type().is_vector() || part->kind == ExprKind::kCall ||
        AsOp(part, Op::kMulHi) || AsOp(part, Op::kPopcount) || AsOp(part, Op::kClz) ||
        (var != nullptr && !uniform_.contains(var))) {
      uniform = false;
    }
  });
  return uniform;
}

Expr OuterScope::Name(const Expr& value, const std::string& name, std::vector<Stmt>& stmts) {
  const Expr simple = analyzer_.Simplify(value);
  Expr named = NameValue(simple, name, stmts);
  if (!named.SameAs(simple)) Define(Var(named.As<VarNode>()), simple);
  return named;
}

Stmt OuterScope::Branch(const Expr& condition, const std::function<Stmt()>& then_body,
                        const std::function<Stmt()>& else_body) {
  const Expr simple = analyzer_.Simplify(condition);
  if (analyzer_.CanProve(simple)) return then_body();
  if (analyzer_.CanProve(Not(simple))) return else_body();
  const auto assuming = [&](const Expr& fact, const std::function<Stmt()>& build) {
    const Scope scope(*this);
    analyzer_.Assume(fact);
    return build();
  };
  const Stmt first = assuming(simple, then_body);
  const Stmt second = assuming(Not(simple), else_body);
  if (IsEmpty(second)) return IsEmpty(first) ? first : MakeIf(simple, first);
  // Both sides may be made of the same code.
  return MakeIf(simple, first, Clone(second));
}

Stmt OuterScope::CheckCountable(const Expr& size, const std::string& what,
                                const SourceLocation& at) {
  // The margin is for rounding up to whole texels and work-groups.
  constexpr int64_t kMostElements = (int64_t{1} << 31) - (1 << 21);
  const Expr too_large = analyzer_.Simplify(size) > kMostElements;
  if (index_bits_ > 32 || analyzer_.CanProve(Not(too_large))) return {};
  return MakeIf(too_large, MakeFault(what + " is too large for 32-bit indices", at));
}

void OuterScope::DefineView(const ViewNode& view) { roots_[view.view] = RootOf(view.base); }

Buffer OuterScope::RootOf(const Buffer& buffer) const {
  const auto found = roots_.find(buffer);
  return found == roots_.end() ? buffer : found->second;
}

BufferSet OuterScope::RootsOf(const std::vector<Buffer>& buffers) const {
  BufferSet roots;
  for (const Buffer& buffer : buffers) roots.insert(RootOf(buffer).get());
  return roots;
}

bool OuterScope::Overlaps(const std::vector<Buffer>& buffers, const BufferSet& roots) const {
  return std::any_of(buffers.begin(), buffers.end(),
                     [&](const Buffer& buffer) { return roots.contains(RootOf(buffer).get()); });
}

Expr OuterScope::UpperBound(const Expr& expr, const std::vector<Axis>& axes) {
  const Expr bound = Bound(expr, axes, /*upper=*/true);
  return bound ? analyzer_.Simplify(bound) : bound;
}

Expr OuterScope::LowerBound(const Expr& expr, const std::vector<Axis>& axes) {
  const Expr bound = Bound(expr, axes, /*upper=*/false);
  return bound ? analyzer_.Simplify(bound) : bound;
}

Expr OuterScope::MaxTrips(const Axis& axis, const std::vector<Axis>& axes) {
  if (const auto extent = ConstantExtent(axis)) return MakeIndex(*extent);
  const Expr distance = MaxDistance(axis.begin, axis.end, axes);
  const bool is_exact = IsUniform(axis.begin) && IsUniform(axis.end);
  if (!distance || (!is_exact && !IsUseful(distance))) return {};
  return analyzer_.Simplify(Max(distance, 0));
}

Expr OuterScope::Bound(const Expr& expr, const std::vector<Axis>& axes, bool upper) {
  if (IsUniform(expr)) return expr;
  if (expr.is_pure()) {
    const Interval interval = analyzer_.IntervalOver(expr, axes);
    const Expr& bound = upper ? interval.max : interval.min;
    if (IsUniform(bound) && IsUseful(bound)) return bound;
  }
  if (Expr bound = BoundByParts(expr, axes, upper); bound && IsUseful(bound)) return bound;
  const ConstantRange range = analyzer_.RangeOf(expr);
  const std::optional<int64_t> bound = upper ? range.max : range.min;
  const bool is_useful = bound && *bound >= -kMaxDataBound && *bound <= kMaxDataBound;
  return is_useful ? MakeIndex(*bound) : Expr();
}

// Bounds what the analyzer cannot, because a part of it is data.
Expr OuterScope::BoundByParts(const Expr& expr, const std::vector<Axis>& axes, bool upper) {
  const auto* node = expr.As<OpNode>();
  if (node == nullptr || node->args.size() != 2) return {};
  const Op op = node->op;
  if (op == Op::kMod && IsUniform(node->args[1]) && analyzer_.CanProve(node->args[1] >= 0)) {
    return upper ? Max(node->args[1] - 1, 0) : MakeIndex(0);
  }
  const bool scales = (op == Op::kMul || op == Op::kDiv || op == Op::kTruncDiv) &&
                      IsUniform(node->args[1]) && analyzer_.CanProve(node->args[1] >= 0);
  if (!scales && op != Op::kAdd && op != Op::kSub && op != Op::kMin && op != Op::kMax) return {};
  const Expr a = Bound(node->args[0], axes, upper);
  const Expr b = Bound(node->args[1], axes, op == Op::kSub ? !upper : upper);
  if (op == (upper ? Op::kMin : Op::kMax)) return Tighter(a, b, upper);
  return a && b ? MakeOp(op, {a, b}) : Expr();
}

// Takes `min` and `max` apart first, so that what the two ends share cancels.
Expr OuterScope::MaxDistance(const Expr& begin, const Expr& end, const std::vector<Axis>& axes) {
  if (IsUniform(begin) && IsUniform(end)) return end - begin;
  if (const OpNode* least = AsOp(end, Op::kMin)) {
    return Tighter(MaxDistance(begin, least->args[0], axes),
                   MaxDistance(begin, least->args[1], axes), /*upper=*/true);
  }
  if (const OpNode* most = AsOp(begin, Op::kMax)) {
    return Tighter(MaxDistance(most->args[0], end, axes), MaxDistance(most->args[1], end, axes),
                   /*upper=*/true);
  }
  return Bound(analyzer_.Simplify(end - begin), axes, /*upper=*/true);
}

}  // namespace codegen
