#include "transform/lower/lanes.h"

#include "codegen/ir/make.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

class FormulaInliner : public IRMutator {
 public:
  explicit FormulaInliner(Var lane) : lane_(std::move(lane)) {}

 protected:
  Stmt VisitStmt_(const LetNode* node) override {
    constexpr int64_t kMaxSize = 100;
    const Expr value = VisitExpr(node->value);
    const bool is_position = value.type() == kIndex || value.type() == kBool;
    if (is_position && value.is_pure() && value->size <= kMaxSize && Uses(value, lane_) &&
        HasOnlyPositions(value)) {
      Replace(node->var, value);
      return MakeBlock();
    }
    return MakeLet(node->var, value, node->location);
  }

 private:
  static bool HasOnlyPositions(const Expr& expr) {
    bool only = true;
    ForEachExpr(expr, [&](const Expr& part) { only &= !part.type().is_float(); });
    return only;
  }

  Var lane_;
};

}  // namespace

Lanes::Lanes(const Axis& axis) : axis_(axis), count_(static_cast<int>(*ConstantExtent(axis))) {}

Stmt Lanes::InlineFormulas(const Stmt& body) const { return FormulaInliner(var()).VisitStmt(body); }

bool Lanes::IsUniform(const Expr& expr) const {
  bool uniform = true;
  ForEachExpr(expr, [&](const Expr& part) {
    const auto* load = part.As<LoadNode>();
    uniform &= !part.SameAs(var()) && !varying_.contains(part.As<VarNode>()) &&
               (load == nullptr || !varying_buffers_.contains(load->buffer.get()));
  });
  return uniform;
}

Expr Lanes::At(const Expr& formula, int lane) const {
  return Substitute(formula, {{var(), MakeIndex(*AsInt(axis_.begin) + lane)}});
}

Expr Lanes::TestOfAll(const Expr& condition) const {
  if (!IsFormula(condition)) return {};
  Expr all;
  const auto require = [&](const Expr& term) { all = all ? And(all, term) : term; };
  for (const Expr& term : Conjuncts(condition)) {
    if (IsUniform(term)) {
      require(term);
      continue;
    }
    const auto* test = term.As<OpNode>();
    if (test == nullptr || test->op < Op::kLt || test->op > Op::kGe ||
        test->args[0].type() != kIndex) {
      return {};
    }
    Trend trend = TrendOf(test->args[0] - test->args[1]);
    if (trend == Trend::kUnknown) return {};
    if (test->op == Op::kGt || test->op == Op::kGe) trend = Reverse(trend);
    if (trend != Trend::kRising) require(At(term, 0));
    if (trend != Trend::kFalling) require(At(term, count_ - 1));
  }
  return all;
}

Lanes::Trend Lanes::Reverse(Trend trend) {
  if (trend == Trend::kRising) return Trend::kFalling;
  return trend == Trend::kFalling ? Trend::kRising : trend;
}

Lanes::Trend Lanes::Join(Trend a, Trend b) {
  if (a == Trend::kFlat) return b;
  if (b == Trend::kFlat) return a;
  return a == b && a != Trend::kRisingOrFalling ? a : Trend::kUnknown;
}

Lanes::Trend Lanes::TrendOf(const Expr& formula) const {
  if (formula.SameAs(var())) return Trend::kRising;
  const auto* node = formula.As<OpNode>();
  if (node == nullptr || node->args.size() > 2 || formula.type() != kIndex) {
    return Uses(formula, var()) ? Trend::kUnknown : Trend::kFlat;
  }
  const Trend a = TrendOf(node->args[0]);
  const Trend b = node->args.size() == 2 ? TrendOf(node->args[1]) : Trend::kFlat;
  if (a == Trend::kFlat && b == Trend::kFlat) return Trend::kFlat;
  const auto scaled = [](Trend trend, const Expr& factor) {
    const std::optional<int64_t> constant = AsInt(factor);
    if (constant) return *constant < 0 ? Reverse(trend) : trend;
    return trend == Trend::kUnknown ? trend : Trend::kRisingOrFalling;
  };
  switch (node->op) {
    case Op::kAdd:
    case Op::kMin:
    case Op::kMax:
      return Join(a, b);
    case Op::kSub:
      return Join(a, Reverse(b));
    case Op::kNeg:
      return Reverse(a);
    case Op::kMul:
      if (a == Trend::kFlat) return scaled(b, node->args[0]);
      [[fallthrough]];
    case Op::kDiv:
      return b == Trend::kFlat ? scaled(a, node->args[1]) : Trend::kUnknown;
    default:
      return Trend::kUnknown;
  }
}

Stmt SerialLoop(const Axis& axis, const Stmt& body) {
  return Clone(MakeFor({axis.var, axis.begin, axis.end}, false, body, body->location));
}

}  // namespace codegen
