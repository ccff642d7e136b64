#include "codegen/opencl/lanewise_map.h"

#include <algorithm>
#include <vector>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/analyzer.h"

namespace codegen::opencl {
namespace {

// Block loads and stores move up to eight elements a lane, of up to four bytes.
constexpr int kMaxBlockLanes = 8;
constexpr int kMaxBlockElementBytes = 4;

class Matcher {
 public:
  Matcher(const Kernel& kernel, const Target& target, const FlatLaunch& launch)
      : kernel_(kernel),
        target_(target),
        launch_(launch),
        varying_{launch.position.get(), launch.threads->axis.var.get()} {}

  std::optional<LanewiseMap> Run() {
    if (!Follow(launch_.work) || lanes_ == 0) return std::nullopt;
    return LanewiseMap{launch_, condition_, Clone(MakeBlock(path_)), lanes_};
  }

 private:
  // Takes the `then` side of every branch. Only definitions of indices may precede one.
  bool Follow(const Stmt& body) {
    const std::vector<Stmt> stmts = Statements(body);
    for (const Stmt& stmt : stmts) {
      if (const auto* branch = stmt.As<IfNode>()) {
        const Expr test = inliner_.VisitExpr(branch->condition);
        if (!stmt.SameAs(stmts.back()) || !has_only_indices_ || !test.is_pure()) return false;
        condition_ = condition_ ? And(condition_, test) : test;
        return Follow(branch->then_body);
      }
      if (!Accept(stmt)) return false;
      path_.push_back(stmt);
    }
    return true;
  }

  bool Accept(const Stmt& stmt) {
    if (const auto* store = stmt.As<StoreNode>()) {
      has_only_indices_ = false;
      return !store->mask && IsOwnVector(store->buffer, store->indices) && IsLanewise(store->value);
    }
    const auto* let = stmt.As<LetNode>();
    if (let == nullptr) return false;
    if (let->var.type().is_vector() || Uses(let->value, varying_)) varying_.insert(let->var.get());
    if (let->var.type() == kIndex && let->value.is_pure()) {
      inliner_.Replace(let->var, inliner_.VisitExpr(let->value));
      return true;
    }
    has_only_indices_ = false;
    if (let->var.type().is_vector()) lanewise_.insert(let->var.get());
    return IsLanewise(let->value);
  }

  bool IsLanewise(const Expr& expr) {
    if (!expr.type().is_vector()) return !expr->has_block && !Uses(expr, varying_);
    if (const auto* var = expr.As<VarNode>()) return lanewise_.contains(var);
    if (const auto* load = expr.As<LoadNode>()) {
      return !load->mask && IsOwnVector(load->buffer, load->indices);
    }
    const auto* call = expr.As<CallNode>();
    const bool keeps_lanes = expr.As<OpNode>() || expr.As<CastNode>() || expr.As<BitcastNode>() ||
                             expr.As<BroadcastNode>() ||
                             (call != nullptr && !call->callee->is_intrinsic);
    return keeps_lanes &&
           std::ranges::all_of(Operands(expr), [&](const Expr& e) { return IsLanewise(e); });
  }

  bool IsOwnVector(const Buffer& buffer, const std::vector<Expr>& indices) {
    const auto* ramp = indices.size() == 1 ? indices[0].As<RampNode>() : nullptr;
    if (ramp == nullptr || AsInt(ramp->stride) != 1 || buffer->storage != Storage::kLinear ||
        !target_.HasType(buffer->type) || buffer->type.bytes() > kMaxBlockElementBytes ||
        std::ranges::find(kernel_.params, buffer, &Param::buffer) == kernel_.params.end()) {
      return false;
    }
    if (lanes_ == 0) lanes_ = ramp->type.lanes;
    return lanes_ == ramp->type.lanes && lanes_ <= kMaxBlockLanes &&
           Analyzer().CanProve(Eq(inliner_.VisitExpr(ramp->base), launch_.position * lanes_));
  }

  const Kernel& kernel_;
  const Target& target_;
  const FlatLaunch& launch_;
  // The variables that differ between threads, and the vectors among them that Accept has passed.
  VarSet varying_;
  VarSet lanewise_;
  IRMutator inliner_;
  bool has_only_indices_ = true;
  std::vector<Stmt> path_;
  Expr condition_;
  int lanes_ = 0;
};

}  // namespace

std::optional<LanewiseMap> FindLanewiseMap(const Kernel& kernel, const Target& target) {
  if (target.subgroup_size == 0 || kernel.signature.group_size[0] % target.subgroup_size != 0) {
    return std::nullopt;
  }
  const std::optional<FlatLaunch> launch = MatchFlatLaunch(kernel.body);
  return launch ? Matcher(kernel, target, *launch).Run() : std::nullopt;
}

}  // namespace codegen::opencl
