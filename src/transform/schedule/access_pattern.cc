#include "transform/schedule/access_pattern.h"

#include <algorithm>
#include <cmath>

#include "codegen/ir/make.h"

namespace codegen {
namespace {

constexpr int64_t kAssumedTrips = 64;

int CostOf(Op op) {
  if (op >= Op::kExp) return 16;
  return op == Op::kDiv || op == Op::kMod || op == Op::kSqrt || op == Op::kRsqrt ? 4 : 1;
}

class ClampStripper : public IRMutator {
 public:
  explicit ClampStripper(Var var) : var_(std::move(var)) {}

 protected:
  Expr VisitExpr_(const OpNode* node) override {
    if (node->op == Op::kMin || node->op == Op::kMax) {
      const bool first = Uses(node->args[0], var_);
      if (first != Uses(node->args[1], var_)) return VisitExpr(node->args[first ? 0 : 1]);
    }
    return IRMutator::VisitExpr_(node);
  }

 private:
  Var var_;
};

// Writes an index out in terms of the loops. A part that depends on data becomes an unknown, of
// which only the loops that move it are recorded.
class IndexResolver : public IRMutator {
 public:
  explicit IndexResolver(const std::vector<Axis>& axes) : axes_(axes) {}

  void Define(const Var& var, const Expr& value) {
    constexpr int64_t kMaxResolvedSize = 200;
    const Expr resolved = VisitExpr(value);
    if (var.type() == kIndex && resolved->size <= kMaxResolvedSize) return Replace(var, resolved);
    movers_[var.get()] = MoversOf(resolved);
  }
  void DefineAsUnknown(const Var& var) { movers_[var.get()] = AllLoops(); }

  VarSet MoversOf(const Expr& resolved, bool through_data_only = false) const {
    VarSet movers;
    ForEachExpr(resolved, [&](const Expr& part) {
      const auto* var = part.As<VarNode>();
      if (const auto found = movers_.find(var); found != movers_.end()) {
        movers.insert(found->second.begin(), found->second.end());
      } else if (var != nullptr && !through_data_only && IsLoop(var)) {
        movers.insert(var);
      }
    });
    return movers;
  }

 protected:
  Expr VisitExpr_(const LoadNode* node) override {
    const Var unknown = MakeVar("data", node->type);
    unknowns_.push_back(unknown);
    movers_[unknown.get()] =
        node->buffer->is_variable() ? AllLoops() : MoversOf(IRMutator::VisitExpr_(node));
    return unknown;
  }

 private:
  bool IsLoop(const VarNode* var) const {
    return std::any_of(axes_.begin(), axes_.end(),
                       [&](const Axis& axis) { return axis.var.get() == var; });
  }
  VarSet AllLoops() const {
    VarSet all;
    for (const Axis& axis : axes_) all.insert(axis.var.get());
    return all;
  }

  const std::vector<Axis>& axes_;
  std::unordered_map<const VarNode*, VarSet> movers_;
  std::vector<Var> unknowns_;
};

class PatternFinder : public IRVisitor {
 public:
  PatternFinder(AccessPattern& pattern, Analyzer& analyzer)
      : pattern_(pattern), analyzer_(analyzer), resolver_(axes_) {}

  void VisitExpr(const Expr& expr) override {
    const DataType type = expr.type();
    pattern_.resists_lanes |= type.is_vector();
    if (!type.is_index() && !type.is_bool()) {
      const int bytes = type.is_float() ? std::max(type.bytes(), 4) : type.bytes();
      pattern_.widest_bytes = std::max(pattern_.widest_bytes, bytes);
      if (const auto* op = expr.As<OpNode>()) pattern_.operations += CostOf(op->op);
    }
    if (expr->kind == ExprKind::kVar && address_depth_ == 0) {
      const VarSet movers = resolver_.MoversOf(resolver_.VisitExpr(expr));
      if (type.is_index()) pattern_.used_as_values.insert(movers.begin(), movers.end());
    }
    IRVisitor::VisitExpr(expr);
  }

 protected:
  void VisitExpr_(const LoadNode* node) override { Record(node->buffer, node->indices, false); }

  void VisitStmt_(const StoreNode* node) override {
    VisitExpr(node->value);
    Record(node->buffer, node->indices, true);
  }
  void VisitStmt_(const AtomicNode* node) override {
    pattern_.resists_lanes = true;
    VisitExpr(node->value);
    Record(node->buffer, node->indices, false);
  }
  void VisitStmt_(const AllocNode* node) override {
    for (const Expr& extent : node->buffer->shape) pattern_.resists_lanes |= !AsInt(extent);
    own_.insert(node->buffer.get());
    if (node->init) VisitExpr(node->init);
  }
  void VisitStmt_(const LetNode* node) override {
    // An index counts where it is used.
    const int is_index = node->var.type().is_index() ? 1 : 0;
    address_depth_ += is_index;
    VisitExpr(node->value);
    address_depth_ -= is_index;
    resolver_.Define(node->var, node->value);
  }
  void VisitStmt_(const ForNode* node) override {
    Within({node->axis}, [&] { VisitStmt(node->body); });
  }
  void VisitStmt_(const ReduceNode* node) override {
    ++reduce_depth_;
    Within(node->fold.axes, [&] { VisitTerms(node->fold); });
    --reduce_depth_;
    for (const Var& result : node->fold.results) resolver_.DefineAsUnknown(result);
  }
  void VisitStmt_(const ScanNode* node) override {
    Within(node->fold.axes, [&] {
      VisitTerms(node->fold);
      for (const Var& result : node->fold.results) resolver_.DefineAsUnknown(result);
      VisitStmt(node->consumer);
    });
  }

 private:
  void VisitTerms(const Fold& fold) {
    VisitStmt(fold.body);
    for (const Expr& value : fold.values) VisitExpr(value);
  }

  template <typename Visit>
  void Within(const std::vector<Axis>& axes, const Visit& visit) {
    const Analyzer::Scope scope(analyzer_);
    const double outer_weight = weight_;
    for (const Axis& axis : axes) {
      VisitExpr(axis.begin);
      VisitExpr(axis.end);
      pattern_.resists_lanes |=
          axis.binding != Binding::kNone && axis.binding != Binding::kUnrolled;
      analyzer_.EnterAxis(axis);
      axes_.push_back(axis);
      weight_ *= static_cast<double>(
          std::clamp<int64_t>(ConstantExtent(axis).value_or(kAssumedTrips), 1, kAssumedTrips));
    }
    visit();
    axes_.resize(axes_.size() - axes.size());
    weight_ = outer_weight;
  }

  void Record(const Buffer& buffer, const std::vector<Expr>& indices, bool is_store) {
    ++address_depth_;
    for (const Expr& index : indices) VisitExpr(index);
    --address_depth_;
    if (indices.empty() || own_.contains(buffer.get())) return;
    Expr offset = MakeIndex(0);
    for (size_t i = 0; i < indices.size(); ++i) {
      const Expr index = resolver_.VisitExpr(indices[i]);
      if (index.type().is_vector()) return;
      offset = buffer->strides.empty() ? offset * buffer->shape[i] + index
                                       : offset + index * buffer->strides[i];
    }
    ForEachExpr(offset, [&](const Expr& part) {
      if (AsOp(part, Op::kMin) == nullptr && AsOp(part, Op::kMax) == nullptr) return;
      const VarSet clamped = resolver_.MoversOf(part);
      pattern_.used_as_values.insert(clamped.begin(), clamped.end());
    });
    AccessPattern::Access access{buffer, is_store, reduce_depth_ > 0, weight_, {}};
    const VarSet through_data = resolver_.MoversOf(offset, /*through_data_only=*/true);
    for (const Axis& axis : axes_) {
      const Var& var = axis.var;
      access.steps[var.get()] =
          through_data.contains(var.get()) ? Step::kScattered : StepAlong(offset, var);
    }
    pattern_.accesses.push_back(std::move(access));
  }

  Step StepAlong(const Expr& offset, const Var& var) {
    if (!Uses(offset, var)) return Step::kNone;
    const auto stride = AsInt(analyzer_.StrideOf(ClampStripper(var).VisitExpr(offset), var));
    if (!stride || *stride < -4 || *stride > 4) return Step::kScattered;
    if (*stride == 0) return Step::kNone;
    return *stride == 1 ? Step::kDense : Step::kShort;
  }

  AccessPattern& pattern_;
  Analyzer& analyzer_;
  std::vector<Axis> axes_;
  IndexResolver resolver_;
  BufferSet own_;
  double weight_ = 1;
  int address_depth_ = 0;
  int reduce_depth_ = 0;
};

class InnerNestFinder : public IRVisitor {
 public:
  std::vector<Nest> nests;

 protected:
  void VisitStmt_(const ForNode* node) override {
    if (!Keep(Nest::PeelRectangular(Stmt(node)))) IRVisitor::VisitStmt_(node);
  }
  void VisitStmt_(const ReduceNode* node) override {
    if (!Keep(Nest::Of(node->fold))) IRVisitor::VisitStmt_(node);
  }

 private:
  bool Keep(Nest nest) {
    if (!nest.IsWorthSpreading()) return false;
    nests.push_back(std::move(nest));
    return true;
  }
};

}  // namespace

Step AccessPattern::Access::StepOf(const Var& var) const {
  const auto found = steps.find(var.get());
  return found == steps.end() ? Step::kNone : found->second;
}

AccessPattern::AccessPattern(const Stmt& stmt, Analyzer& analyzer) {
  PatternFinder(*this, analyzer).VisitStmt(stmt);
}

double AccessPattern::CostAsLanes(const Axis& axis, int lanes) const {
  const int64_t trips = ConstantExtent(axis).value_or(lanes);
  const auto used = static_cast<double>(std::clamp<int64_t>(trips, 1, lanes));
  double cost = 0;
  double total_weight = 0;
  for (const Access& access : accesses) {
    const Step step = access.StepOf(axis.var);
    double each = access.is_store ? 2 : 1;
    if (step == Step::kNone || step == Step::kDense) each = 1 / used;
    if (step == Step::kShort && !access.is_store) each = std::min(4 / used, 1.0);
    cost += access.weight * each;
    total_weight += access.weight;
  }
  if (accesses.empty()) return 1 / used;
  const double arithmetic = operations / (2 * used);
  return cost / total_weight * static_cast<double>(accesses.size()) + arithmetic;
}

bool AccessPattern::IsContiguousAlong(const Var& var) const {
  const auto has = [&](Step step) {
    return std::any_of(accesses.begin(), accesses.end(),
                       [&](const Access& access) { return access.StepOf(var) == step; });
  };
  return has(Step::kDense) && !has(Step::kScattered);
}

bool AccessPattern::StoresAreDenseAlong(const Var& var) const {
  return std::all_of(accesses.begin(), accesses.end(), [&](const Access& access) {
    return !access.is_store || access.StepOf(var) == Step::kDense;
  });
}

void CollapseInnermost(Nest& nest, Analyzer& analyzer, int lanes) {
  while (nest.loops.size() >= 2) {
    const Axis inner = nest.loops.back().axis;
    const Var outer = nest.loops[nest.loops.size() - 2].axis.var;
    const AccessPattern apart(nest.Build(), analyzer);
    // Recovering the two indices by a run-time extent would cost a division in every lane.
    const bool needs_indices = apart.used_as_values.contains(inner.var.get()) ||
                               apart.used_as_values.contains(outer.get());
    if (needs_indices && ConstantExtent(inner).value_or(lanes) >= lanes) return;

    Nest fused = nest;
    const Axis joined = fused.AxisOf(fused.Fuse({outer, inner.var}));
    const AccessPattern together(fused.Build(), analyzer);
    constexpr double kRounding = 1e-9;
    if (!together.IsContiguousAlong(joined.var) && ConstantExtent(inner).value_or(lanes) >= lanes) {
      return;
    }
    if (together.CostAsLanes(joined, lanes) > apart.CostAsLanes(inner, lanes) + kRounding) return;
    nest = std::move(fused);
  }
}

Var BestLaneLoop(const Nest& nest, const AccessPattern& pattern, int lanes) {
  Var best;
  double lowest = 0;
  for (const Nest::Loop& loop : nest.loops) {
    const double cost = pattern.CostAsLanes(loop.axis, lanes);
    if (best && cost > lowest) continue;
    best = loop.axis.var;
    lowest = cost;
  }
  return best;
}

static bool HoldsOneReduce(const Nest& nest, const AccessPattern& pattern) {
  const auto kind = [](const Stmt& stmt) { return stmt->kind; };
  return !pattern.resists_lanes && !Contains(nest.body, StmtKind::kFor) &&
         std::ranges::count(Statements(nest.body), StmtKind::kReduce, kind) == 1;
}

std::optional<Contraction> FindContraction(const Nest& nest, const AccessPattern& pattern) {
  if (!HoldsOneReduce(nest, pattern)) return std::nullopt;
  const auto only_moved_by = [&](const Var& mover, const Var& other) {
    return std::any_of(pattern.accesses.begin(), pattern.accesses.end(), [&](const auto& access) {
      return access.is_in_reduce && access.StepOf(mover) != Step::kNone &&
             access.StepOf(other) == Step::kNone;
    });
  };
  const std::vector<Var> vars = nest.vars();
  for (const Var& columns : vars) {
    if (!pattern.StoresAreDenseAlong(columns)) continue;
    for (size_t i = vars.size(); i-- > 0;) {
      if (only_moved_by(columns, vars[i]) && only_moved_by(vars[i], columns)) {
        return Contraction{vars[i], columns};
      }
    }
  }
  return std::nullopt;
}

std::optional<Contraction> FindColumnFold(const Nest& nest, const AccessPattern& pattern,
                                          Analyzer& analyzer) {
  constexpr int64_t kShortestRow = 128;
  constexpr int64_t kFewestRows = 64;
  const std::vector<Nest> inner = InnerNests(nest.body);
  if (!HoldsOneReduce(nest, pattern) || inner.size() != 1 || inner[0].loops.size() != 1) return {};
  const Axis& columns = nest.loops.back().axis;
  const Axis& depth = inner[0].loops[0].axis;
  const bool walks_down = std::ranges::any_of(pattern.accesses, [&](const auto& access) {
    return access.StepOf(columns.var) == Step::kDense &&
           access.StepOf(depth.var) == Step::kScattered;
  });
  if (!walks_down || !pattern.StoresAreDenseAlong(columns.var) ||
      !pattern.IsContiguousAlong(columns.var) ||
      analyzer.CanProve(ExtentOf(columns) < kShortestRow) ||
      ConstantExtent(depth).value_or(kFewestRows) < kFewestRows) {
    return std::nullopt;
  }
  return Contraction{MakeVar("no_rows"), columns.var};
}

std::vector<Nest> InnerNests(const Stmt& stmt) {
  InnerNestFinder finder;
  finder.VisitStmt(stmt);
  return std::move(finder.nests);
}

}  // namespace codegen
