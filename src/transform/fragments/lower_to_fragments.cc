// Cuts a function's work into stages, until each is one that fragment kernels can do.

#include <fmt/core.h>

#include <algorithm>

#include "codegen/ir/make.h"
#include "transform/fission/fold_passes.h"
#include "transform/fission/loop_bounder.h"
#include "transform/fragments/accesses.h"
#include "transform/fragments/drawing.h"
#include "transform/fragments/pack_inputs.h"
#include "transform/fragments/row_blocks.h"
#include "transform/fragments/serial_loops.h"
#include "transform/fragments/vector_stores.h"
#include "transform/lower/host.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// A loop of up to this many trips may become as many passes: where a compute shader could run it
// instead, and where it is a parallel one.
constexpr int64_t kFewTrips = 4;
constexpr int64_t kMostPassesOfAxis = 256;
// Every cut makes progress, so only a bug reaches this.
constexpr int kMaxNestedCuts = 512;

class ComputeKernelOpener : public IRMutator {
 protected:
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const KernelNode* node) override {
    return node->kernel_kind == KernelKind::kCompute ? node->body : Stmt(node);
  }
};

void RefuseCooperation(const Stmt& work) {
  ForEachStmt(work, [](const Stmt& stmt) {
    if (stmt->kind == StmtKind::kAtomic) {
      throw UnsupportedError("atomics", "an atomic update needs a compute shader", stmt->location);
    }
    if (stmt->kind == StmtKind::kBarrier) {
      throw UnsupportedError("barriers", "a barrier needs a compute shader", stmt->location);
    }
  });
}

bool HasEffect(const Stmt& stmt) { return !FindFreeUses(stmt).writes.empty(); }

class FragmentLowerer {
 public:
  FragmentLowerer(const LoweredFunc& func, const PassContext& context)
      : name_(func.name),
        target_(context.target),
        has_no_choice_(target_.fragments == FragmentUse::kOnly),
        outer_(func, context.index_bits),
        fission_(outer_),
        draw_([this](const Stage& stage) { return DrawOrCut(stage); }),
        again_([this](const Stage& stage) { return fission_.Spread(stage, draw_); }),
        bounder_(
            fission_, target_, target_.fragments != FragmentUse::kNever,
            [this](const Stage& stage) { return InRowBlocks(stage, outer_, target_, draw_); }) {}

  Stmt Run(Stmt body) {
    if (has_no_choice_) body = ComputeKernelOpener().VisitStmt(body);
    return fission_.RewriteWork(InlineIndexDefinitions(body),
                                [&](const Stage& work) { return Lower(work); });
  }

 private:
  Stmt Lower(const Stage& work) {
    if (!has_no_choice_ && !SuitsFragments(work.body)) return work.ToStmt();
    const int kernels_before = kernels_;
    depth_ = 0;
    try {
      RefuseCooperation(work.body);
      return fission_.Spread(work.WithBody(ExposeParallelLoops(work.body, outer_, target_)),
                             [&](const Stage& stage) { return bounder_.Bound(stage); });
    } catch (const UnsupportedError&) {
      if (has_no_choice_) throw;
      kernels_ = kernels_before;
      return work.ToStmt();
    }
  }

  bool SuitsFragments(const Stmt& work) const {
    if (HasLaunchBinding(work) || Contains(work, StmtKind::kKernel)) return false;
    const std::vector<Buffer> outputs = FindFreeUses(work).writes;
    const auto is_image = [&](const Buffer& output) { return IsImage(output, target_); };
    return target_.fragments != FragmentUse::kNever ||
           (!outputs.empty() && std::ranges::all_of(outputs, is_image));
  }

  Stmt DrawOrCut(const Stage& whole) {
    // A cut may have put a vector variable into memory.
    const Stage stage = whole.WithBody(SplitVectorStores(whole.body));
    std::vector<Drawing> drawings;
    try {
      drawings = PlanDrawings(stage, outer_, target_, in_turn_);
    } catch (const UnsupportedError&) {
      Stmt cut = ++depth_ < kMaxNestedCuts ? Cut(stage) : Stmt();
      --depth_;
      if (!cut) throw;
      return cut;
    }
    const auto reads_too_many = [&](const Drawing& drawing) {
      return CountTextureInputs(drawing) > target_.max_texture_inputs;
    };
    if (std::ranges::any_of(drawings, reads_too_many)) {
      return PackInputs(stage, outer_, target_, draw_);
    }
    std::vector<Stmt> kernels;
    kernels.reserve(drawings.size());
    for (const Drawing& drawing : drawings) {
      const std::string name = fmt::format("{}_pass{}", name_, kernels_++);
      kernels.push_back(Draw(drawing, stage.axes, name, outer_, target_));
    }
    return MakeBlock(std::move(kernels));
  }

  int64_t CountTextureInputs(const Drawing& drawing) const {
    const FreeUses uses = FindFreeUses(drawing.body);
    return std::ranges::count_if(uses.reads, [&](const Buffer& input) {
      return !uses.Writes(input) &&
             (target_.fragments != FragmentUse::kNever || IsImage(input, target_));
    });
  }

  // Takes apart a stage that cannot be drawn whole. Null if there is no way to.
  Stmt Cut(const Stage& stage) {
    std::vector<Stmt> stmts = Statements(stage.body);
    for (Stmt& stmt : stmts) {
      const auto* reduce = stmt.As<ReduceNode>();
      if (reduce == nullptr || FindLargeAllocation(stmt) == nullptr) continue;
      const std::optional<std::vector<Expr>> sizes = SizesOf(reduce->fold, stage, outer_);
      if (!sizes || !has_no_choice_) return {};
      std::vector<Stmt> passes;
      const Fold stored = StoreTerms(reduce->fold, *sizes, passes);
      passes.push_back(MakeReduce(stored, reduce->location));
      stmt = ExposeParallelLoops(MakeBlock(std::move(passes)), outer_, target_);
      return again_(stage.WithBody(MakeBlock(std::move(stmts))));
    }
    if (const std::vector<Stmt> parts = CutAround(stmts, HasEffect); parts.size() > 1) {
      return fission_.Distribute(stage, parts, draw_);
    }
    if (const auto* branch = stage.body.As<IfNode>()) {
      return fission_.SplitBranches(stage, *branch, again_);
    }
    if (const auto* loop = stage.body.As<ForNode>()) {
      const bool is_short = ConstantExtent(loop->axis).value_or(INT64_MAX) <= kFewTrips;
      return has_no_choice_ || is_short ? fission_.Interchange(stage, *loop, again_) : Stmt();
    }
    return has_no_choice_ ? RunAxisInTurn(stage) : Stmt();
  }

  // A formula that cannot be inverted may become simple once a short axis is fixed.
  Stmt RunAxisInTurn(const Stage& stage) {
    const Accesses accesses(stage.FullBody(), outer_);
    for (const Buffer& output : accesses.written()) {
      for (const Expr& index : accesses.CommonIndices(accesses.StoresTo(output))) {
        if (!index) return {};
      }
    }
    for (size_t i = stage.axes.size(); i-- > 0;) {
      const Axis& axis = stage.axes[i];
      if (!outer_.analyzer().CanProve(ExtentOf(axis) <= kMostPassesOfAxis)) continue;
      Stage rest = stage;
      rest.axes.erase(rest.axes.begin() + static_cast<ptrdiff_t>(i));
      const OuterScope::Scope scope(outer_);
      outer_.EnterAxis(axis);
      in_turn_.push_back(axis.var);
      const Stmt turn = DrawOrCut(rest);
      in_turn_.pop_back();
      return Clone(MakeFor(axis, false, turn, stage.body->location));
    }
    return {};
  }

  std::string name_;
  const Target& target_;
  bool has_no_choice_;
  OuterScope outer_;
  Fission fission_;
  StageRewrite draw_;
  StageRewrite again_;
  LoopBounder bounder_;
  std::vector<Var> in_turn_;
  int kernels_ = 0;
  int depth_ = 0;
};

}  // namespace

LoweredFunc LowerToFragments(const LoweredFunc& func, const PassContext& context) {
  const Target& target = context.target;
  bool has_image = false;
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (const auto* store = stmt.As<StoreNode>()) has_image |= IsImage(store->buffer, target);
  });
  if (target.fragments == FragmentUse::kNever && !has_image) return func;
  return func.WithBody(FragmentLowerer(func, context).Run(func.body));
}

}  // namespace codegen
