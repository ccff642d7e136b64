#include <algorithm>
#include <optional>
#include <unordered_map>

#include "codegen/cpu/cpu_passes.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"

namespace codegen {
namespace {

// Lane i of a comparison of indices is `i * step < room`.
struct LinearTest {
  int64_t step;
  Expr room;
};

struct Line {
  Expr base;
  int64_t step;
};

std::optional<Line> AsLine(const Expr& value) {
  constexpr int64_t kMaxStep = 1 << 16;
  if (const auto* broadcast = value.As<BroadcastNode>()) return Line{broadcast->value, 0};
  const auto* ramp = value.As<RampNode>();
  const std::optional<int64_t> step = ramp != nullptr ? AsInt(ramp->stride) : std::nullopt;
  if (!step || *step < -kMaxStep || *step > kMaxStep) return std::nullopt;
  return Line{ramp->base, *step};
}

class MaskNarrower : public AnalyzingMutator {
 public:
  using AnalyzingMutator::AnalyzingMutator;

 protected:
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;

  Stmt VisitStmt_(const LetNode* node) override {
    if (auto test = AsLinearTest(node->value)) tests_.emplace(node->var.get(), std::move(*test));
    return AnalyzingMutator::VisitStmt_(node);
  }

  Expr VisitExpr_(const OpNode* node) override {
    const bool is_any = node->op == Op::kAny;
    const Expr mask = is_any ? node->args[0] : Expr(node);
    const auto named = tests_.find(mask.As<VarNode>());
    const std::optional<LinearTest> test =
        named != tests_.end() ? named->second : AsLinearTest(mask);
    if (!test) return AnalyzingMutator::VisitExpr_(node);

    const int lanes = mask.type().lanes;
    const int64_t last = test->step * (lanes - 1);
    if (is_any) return test->room > std::min<int64_t>(last, 0);
    const Expr room =
        Max(Min(test->room, std::max<int64_t>(last, 0) + 1), std::min<int64_t>(last, 0));
    return MakeRamp(MakeInt(kI32, 0), MakeInt(kI32, test->step), lanes) < MakeCast(kI32, room);
  }

 private:
  std::optional<LinearTest> AsLinearTest(const Expr& expr) {
    const auto* node = expr.As<OpNode>();
    if (node == nullptr || node->op < Op::kLt || node->op > Op::kGe || !expr.is_pure() ||
        !node->args[0].type().is_index()) {
      return std::nullopt;
    }
    const bool is_less = node->op <= Op::kLe;
    const std::optional<Line> low = AsLine(node->args[is_less ? 0 : 1]);
    const std::optional<Line> high = AsLine(node->args[is_less ? 1 : 0]);
    if (!low || !high) return std::nullopt;
    const bool is_strict = node->op == Op::kLt || node->op == Op::kGt;
    const Expr room = high->base - low->base + (is_strict ? 0 : 1);
    if (!analyzer().CanSpeculate(room)) return std::nullopt;
    return LinearTest{low->step - high->step, room};
  }

  std::unordered_map<const VarNode*, LinearTest> tests_;
};

}  // namespace

LoweredFunc NarrowMasks(const LoweredFunc& func, const PassContext& /*context*/) {
  return func.WithBody(MaskNarrower(func).VisitStmt(func.body));
}

}  // namespace codegen
