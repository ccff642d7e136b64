#include <algorithm>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/combiner.h"
#include "transform/passes.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// Whether the points of the axis are worked on side by side.
bool IsSpread(const Axis& axis) {
  const bool is_bound = axis.binding == Binding::kVectorized || IsThread(axis.binding);
  return axis.binding == Binding::kSubgroup || (is_bound && ConstantExtent(axis) > 1);
}

// A few parts are unrolled, so that those of lanes stay in registers.
Axis PartsAxis(int64_t count) {
  return MakeAxis("part", MakeIndex(count), count <= 4 ? Binding::kUnrolled : Binding::kNone);
}

// Defines the fold's results. There is no variable, which one thread would fill while the others
// waited at a barrier.
Stmt CombineParts(const Fold& fold, const TupleBuffer& parts, int64_t count) {
  std::vector<Stmt> stmts;
  std::vector<Expr> total = parts.Load({MakeIndex(0)});
  for (int64_t part = 1; part < count; ++part) {
    total = Combine(fold.combiner, total, parts.Load({MakeIndex(part)}), stmts);
    for (size_t i = 0; i < total.size(); ++i) {
      total[i] = NameValue(total[i], fold.results[i]->name, stmts);
    }
  }
  stmts.push_back(DefineResults(fold, total));
  return MakeBlock(std::move(stmts));
}

// A reduce whose one axis is spread over lanes or threads. Each of those stores its part, and a
// tree combines the parts.
class TreeReduce {
 public:
  TreeReduce(const Fold& fold, SourceLocation at)
      : fold_(fold),
        at_(std::move(at)),
        count_(*ConstantExtent(fold.axes[0])),
        parts_(fold, {MakeIndex(count_)}, "_parts", stmts_) {}

  Stmt Build() {
    const Axis& axis = fold_.axes[0];
    const Stmt store = parts_.Store({axis.var - axis.begin}, fold_.values);
    stmts_.push_back(MakeFor(axis, true, MakeBlock({fold_.body, store}), at_));
    // A level of threads costs a barrier, so their tree is wide. Lanes halve for free.
    const bool has_threads = IsThread(axis.binding);
    const int64_t last_level = has_threads ? 16 : 4;
    while (count_ > last_level) Shrink(has_threads ? 16 : 2);

    stmts_.push_back(CombineParts(fold_, parts_, count_));
    return MakeBlock(std::move(stmts_));
  }

 private:
  void Shrink(int64_t fan_in) {
    const int64_t remaining = (count_ + fan_in - 1) / fan_in;
    const Axis slot = MakeAxis("slot", MakeIndex(remaining), fold_.axes[0].binding);
    Fold gather = WithNewResults(fold_);
    gather.axes = {PartsAxis(fan_in)};
    const Expr position = gather.axes[0].var * remaining + slot.var;
    gather.body = MakeBlock();
    gather.values = parts_.Load({position});
    if (count_ % fan_in != 0) gather = GuardFold(gather, position < count_);
    const Stmt store = parts_.Store({slot.var}, {gather.results.begin(), gather.results.end()});
    stmts_.push_back(MakeFor(slot, true, MakeBlock({SerializeFold(gather), store}), at_));
    count_ = remaining;
  }

  const Fold& fold_;
  SourceLocation at_;
  std::vector<Stmt> stmts_;
  int64_t count_;
  TupleBuffer parts_;
};

// The threads of a reduce first combine their terms within each sub-group, which needs no memory.
Stmt ReduceBySubgroups(const Fold& fold, int64_t lanes, const SourceLocation& at) {
  const Axis& axis = fold.axes[0];
  const int64_t subgroups = *ConstantExtent(axis) / lanes;
  std::vector<Stmt> stmts;
  const TupleBuffer parts(fold, {MakeIndex(subgroups)}, "_parts", stmts);

  const Axis thread = MakeAxis("thread", ExtentOf(axis), axis.binding);
  const Axis lane = MakeAxis("lane", MakeIndex(lanes), Binding::kSubgroup);
  const Expr subgroup = thread.var / lanes;
  Fold part = WithNewResults(fold);
  part.axes = {lane};
  part.body = MakeBlock({MakeLet(axis.var, axis.begin + subgroup * lanes + lane.var), fold.body});
  const Stmt store = MakeIf(Eq(thread.var % lanes, 0), parts.Store({subgroup}, {part.results[0]}));
  stmts.push_back(MakeFor(thread, true, MakeBlock({MakeReduce(part, at), store}), at));

  stmts.push_back(CombineParts(fold, parts, subgroups));
  return MakeBlock(std::move(stmts));
}

class FoldLowerer : public IRMutator {
 public:
  explicit FoldLowerer(const Target& target) : target_(target) {}

 protected:
  Stmt VisitStmt_(const ForNode* node) override {
    if (in_thread_fold_ && IsThread(node->axis.binding)) {
      // The fold around it has taken the threads.
      const Axis& axis = node->axis;
      return VisitStmt(MakeFor({axis.var, axis.begin, axis.end}, true, node->body, node->location));
    }
    return Within(node->axis, [&] { return IRMutator::VisitStmt_(node); });
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    const std::vector<Axis>& axes = node->fold.axes;
    const auto spread = std::find_if(axes.begin(), axes.end(), IsSpread);
    // Either a run of serial axes or one spread axis stays outermost.
    const Fold outer = NestFold(node->fold, std::max<ptrdiff_t>(spread - axes.begin(), 1));
    const bool was_in_thread_fold = in_thread_fold_;
    in_thread_fold_ |= IsThread(axes[0].binding);
    const Fold fold = Within(axes[0], [&] { return VisitFold(outer); });
    in_thread_fold_ = was_in_thread_fold;
    const SourceLocation& at = node->location;
    if (spread != axes.begin()) return SerializeFold(fold, {}, at);
    const int64_t count = ConstantExtent(*spread).value_or(0);
    const int lanes = SubgroupLanesFor(fold);
    if (spread->binding == Binding::kSubgroup) {
      return lanes > 0 && count == lanes ? MakeReduce(fold, at) : SerializeFold(fold, {}, at);
    }
    // Inside other threads there are none left to share the work.
    if (IsThread(spread->binding) && in_thread_) return SerializeFold(fold, {}, at);
    const bool fills_subgroups = lanes > 0 && IsThread(spread->binding) && count % lanes == 0 &&
                                 count <= target_.max_group_size;
    return fills_subgroups ? ReduceBySubgroups(fold, lanes, at) : TreeReduce(fold, at).Build();
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    const Fold fold = VisitFold(node->fold);
    return SerializeFold(fold, VisitStmt(node->consumer), node->location);
  }

 private:
  // 0 if the Target's sub-groups cannot combine these values.
  int SubgroupLanesFor(const Fold& fold) const {
    const DataType type = fold.results[0].type();
    const bool is_plain = fold.results.size() == 1 && fold.combiner.kind != CombinerKind::kCustom &&
                          (type == kF32 || type == kI32 || type == kU32);
    return is_plain ? target_.subgroup_size : 0;
  }

  template <typename Visit>
  auto Within(const Axis& axis, const Visit& visit) -> decltype(visit()) {
    const bool outside = in_thread_;
    in_thread_ |= IsThread(axis.binding) || axis.binding == Binding::kSubgroup;
    auto result = visit();
    in_thread_ = outside;
    return result;
  }

  const Target& target_;
  bool in_thread_ = false;
  bool in_thread_fold_ = false;
};

}  // namespace

LoweredFunc LowerFolds(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(FoldLowerer(context.target).VisitStmt(func.body));
}

}  // namespace codegen
