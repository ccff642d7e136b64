#include "graph/fusion_group.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "codegen/ir/make.h"
#include "graph/outline.h"

namespace codegen::graph {
namespace {

// Keeps each function quick to build, so that a model's compile time grows with its size alone.
constexpr int64_t kLargestGroup = 1500;
// A normalization reads its input for the mean, the variance and the result.
constexpr size_t kMostRecomputations = 3;

bool UsesAny(const Expr& expr, const std::vector<Axis>& axes) {
  return std::ranges::any_of(axes, [&](const Axis& axis) { return Uses(expr, axis.var); });
}

}  // namespace

class FusionGroup::UseFinder : public IRMutator {
 public:
  UseFinder(FusionGroup& group, const Region* region, Expr runs)
      : group_(group), region_(region), runs_(std::move(runs)) {}

  // Tensors that the formula may read out of range.
  BufferSet checked;

 protected:
  Var DefineVar(const Var& var, DataType type) override {
    locals_.insert(var.get());
    return IRMutator::DefineVar(var, type);
  }

  Axis VisitAxis(const Axis& axis) override { return axis; }

  Stmt VisitStmt_(const ReduceNode* node) override {
    const std::vector<Axis>& axes = node->fold.axes;
    const bool is_plain = std::ranges::all_of(
        axes, [&](const Axis& axis) { return axis.begin.is_pure() && axis.end.is_pure(); });
    if (!is_plain) {
      for (const Buffer& source : FindFreeUses(Stmt(node)).reads) Pin(source);
      for (const Var& result : node->fold.results) locals_.insert(result.get());
      return Stmt(node);
    }
    const Region* outer = region_;
    const Expr outer_runs = std::exchange(runs_, runs_ * PointsOf(axes));
    region_ = &group_.regions_.emplace_back(Region{outer, axes, runs_});
    Stmt result = IRMutator::VisitStmt_(node);
    region_ = outer;
    runs_ = outer_runs;
    return result;
  }

  Expr VisitExpr_(const IfExprNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    const bool was_lazy = std::exchange(is_lazy_, true);
    const Expr then_value = VisitExpr(node->then_value);
    const Expr else_value = VisitExpr(node->else_value);
    is_lazy_ = was_lazy;
    return MakeIfExpr(condition, then_value, else_value);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    std::vector<Expr> indices = VisitExprs(node->indices);
    if (is_lazy_ || checked.contains(node->buffer.get()) || Uses(Expr(node), locals_)) {
      Pin(node->buffer);
      return MakeLoad(node->buffer, std::move(indices));
    }
    for (Expr& index : indices) {
      if (index->depth > 1) index = group_.analyzer_.Simplify(index);
    }
    const Expr load = MakeLoad(node->buffer, std::move(indices));
    Use*& use = group_.use_of_load_[load];
    if (use == nullptr) use = &NewUse(load);
    return use->name;
  }

 private:
  void Pin(const Buffer& source) { group_.demands_[source.get()].is_pinned = true; }

  Use& NewUse(const Expr& load) {
    const std::vector<Axis>& axes = group_.axes_;
    Use& use = group_.uses_.emplace_back(
        Use{&group_, load, MakeVar("v", load.type()), region_, axes.size()});
    while (use.region != nullptr && !UsesAny(load, use.region->axes))
      use.region = use.region->parent;
    while (use.depth > 0 && !Uses(load, axes[use.depth - 1].var)) --use.depth;
    group_.demands_[load.As<LoadNode>()->buffer.get()].uses.push_back(&use);
    return use;
  }

  FusionGroup& group_;
  const Region* region_;
  Expr runs_;
  bool is_lazy_ = false;
  VarSet locals_;
};

// Puts each definition in its place, and a load wherever there is none.
class FusionGroup::Assembler : public IRMutator {
 public:
  explicit Assembler(const FusionGroup& group) : group_(group) {
    for (const Use& use : group.uses_) {
      if (!use.definition) Replace(use.name, use.load);
    }
  }

  template <typename Filter>
  Stmt Definitions(const Filter& belongs) {
    std::vector<Stmt> lets;
    for (const Use* use : group_.absorbed_ | std::views::reverse) {
      if (belongs(*use)) lets.push_back(MakeLet(use->name, VisitExpr(use->definition)));
    }
    return MakeBlock(std::move(lets));
  }

 protected:
  Stmt VisitStmt_(const ReduceNode* node) override {
    Fold fold = VisitFold(node->fold);
    const Stmt lets = Definitions([&](const Use& use) {
      return use.region != nullptr && use.region->axes[0].var.SameAs(fold.axes[0].var);
    });
    fold.body = MakeBlock({lets, fold.body});
    return MakeReduce(std::move(fold));
  }

 private:
  const FusionGroup& group_;
};

Work WorkOf(const Formula& formula) {
  if (!formula.has_reduce()) return Work::kNone;
  return formula.is_contraction() ? Work::kContraction : Work::kReduce;
}

FusionGroup::FusionGroup(const Node& root, const LoweredFunc& context, Analyzer& analyzer,
                         Demands& demands)
    : root_(root),
      context_(context),
      analyzer_(analyzer),
      demands_(demands),
      axes_(WithoutUnitAxes(root.formula.axes)) {
  value_ = Instantiate(root, IndicesOver(root.formula.axes), nullptr, PointsOf(axes_));
}

Expr FusionGroup::RunsOf(const Use& use) const {
  if (use.region != nullptr) return use.region->runs;
  return PointsOf({axes_.begin(), axes_.begin() + static_cast<ptrdiff_t>(use.depth)});
}

// The schedules want a contraction alone in a perfect nest, or else reduces at one level of rows.
bool FusionGroup::CanHold(const Use& use, Work work) const {
  if (work != Work::kNone && (use.region != nullptr || work_ == Work::kContraction)) return false;
  if (work == Work::kContraction) {
    return work_ == Work::kNone && row_depth_ == 0 && !IsPerRow(use) &&
           AreLinear(use.load.As<LoadNode>()->indices);
  }
  if (!IsPerRow(use)) return true;
  return use.depth > 0 && work_ != Work::kContraction &&
         (row_depth_ == 0 || row_depth_ == use.depth);
}

bool FusionGroup::CanAbsorb(const Node& node, const std::vector<Use*>& uses, Work upstream,
                            int max_sources) {
  const auto is_new = [&](const Buffer& source) { return !sources_.contains(source.get()); };
  if (uses.size() > (upstream == Work::kNone ? kMostRecomputations : 1) ||
      size_ + node.formula.value->size * std::ssize(uses) > kLargestGroup ||
      std::ssize(sources_) - 1 + std::ranges::count_if(node.sources, is_new) > max_sources) {
    return false;
  }
  const Expr elements = ProductOf(node.result()->shape);
  return std::ranges::all_of(uses, [&](const Use* use) {
    const bool is_one_level = !IsPerRow(*use) || uses.size() == 1;
    return is_one_level && CanHold(*use, upstream) && analyzer_.CanProve(RunsOf(*use) <= elements);
  });
}

void FusionGroup::Absorb(const Node& node, const std::vector<Use*>& uses) {
  sources_.erase(node.result().get());
  for (Use* use : uses) {
    if (IsPerRow(*use)) row_depth_ = use->depth;
    use->definition =
        Instantiate(node, use->load.As<LoadNode>()->indices, use->region, RunsOf(*use));
    absorbed_.push_back(use);
  }
}

Expr FusionGroup::Instantiate(const Node& node, const std::vector<Expr>& indices,
                              const Region* region, const Expr& runs) {
  const Work work = WorkOf(node.formula);
  if (label_.empty() || work > work_) label_ = node.label;
  work_ = std::max(work_, work);
  size_ += node.formula.value->size;
  for (const Buffer& source : node.sources) sources_.insert(source.get());
  UseFinder finder(*this, region, runs);
  RewriteLoads(node.formula, context_, [&](const Expr& load, bool is_in_range) {
    if (!is_in_range) finder.checked.insert(load.As<LoadNode>()->buffer.get());
    return load;
  });
  return finder.VisitExpr(node.formula.At(indices));
}

Node FusionGroup::ToCall() const {
  Assembler assembler(*this);
  const Stmt per_row = assembler.Definitions([&](const Use& use) { return IsPerRow(use); });
  const Stmt per_point = assembler.Definitions(
      [&](const Use& use) { return use.region == nullptr && !IsPerRow(use); });
  const Stmt store =
      MakeStore(root_.result(), IndicesOver(root_.formula.axes), assembler.VisitExpr(value_));
  const auto rows_end = axes_.begin() + static_cast<ptrdiff_t>(row_depth_);
  const Stmt row = MakeParallel({rows_end, axes_.end()}, MakeBlock({per_point, store}));
  const Stmt body = MakeParallel({axes_.begin(), rows_end}, MakeBlock({per_row, row}));
  return Outline(label_, body, context_, root_.result());
}

}  // namespace codegen::graph
