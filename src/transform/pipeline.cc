#include "transform/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/passes.h"

namespace codegen {
namespace {

LoweredFunc ApplyGivenSchedule(const LoweredFunc& func, const PassContext& context) {
  if (context.schedule.steps.empty()) return func;
  // A step may have swapped in an intrinsic that this Target lacks.
  return Normalize(ApplySchedule(func, context.schedule), context);
}

// The symbols and index parameters of `func` that `sizes` gives a value.
Substitution KnownSizes(const LoweredFunc& func, const std::map<std::string, int64_t>& sizes) {
  std::vector<Var> candidates = func.symbols;
  for (const Param& param : func.params) {
    if (param.scalar && param.scalar.type() == kIndex) candidates.push_back(param.scalar);
  }
  Substitution known;
  for (const Var& var : candidates) {
    const auto size = sizes.find(var->name);
    if (size != sizes.end()) known.emplace_back(var, MakeIndex(size->second));
  }
  return known;
}

// An index in a kernel that 32 bits cannot hold, or null. Simplifying under a condition such as
// `n == 65536` can make one, on a path that no launch with narrow indices takes.
Expr FindWideConstant(const LoweredFunc& func) {
  Expr found;
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (stmt->kind != StmtKind::kKernel) return;
    ForEachExpr(stmt, [&](const Expr& expr) {
      if (expr->kind != ExprKind::kIntImm || !expr.type().is_index()) return;
      if (!std::in_range<int32_t>(*AsInt(expr))) found = expr;
    });
  });
  return found;
}

class VariantList {
 public:
  VariantList(const Target& target, const LoweringOptions& options)
      : target_(target), options_(options) {}

  void AddFor(const LoweredFunc& func, const Substitution& known, const Schedule& schedule) {
    // The parameters' extents still name the symbols, so the values are preconditions as well.
    LoweredFunc specialized = known.empty() ? func : func.WithBody(Substitute(func.body, known));
    Expr condition = MakeBool(true);
    for (const auto& [var, value] : known) {
      specialized.preconditions.push_back(Eq(var, value));
      condition = And(condition, Eq(var, value));
    }
    // On a CPU 64-bit indices are free, so one variant serves every size.
    if (target_.execution == Execution::kTasks && target_.HasType(kI64)) {
      return AddOne(specialized, condition, 64, schedule);
    }
    const Expr narrow = And(condition, NarrowIndexCondition(specialized, schedule));
    AddOne(specialized, narrow, 32, schedule);
    const bool can_be_wide = target_.HasType(kI64) && target_.fragments == FragmentUse::kNever;
    const Expr large = AsInt(narrow) == 0 ? Expr() : FindWideConstant(variants.back().func);
    if (large && !can_be_wide) {
      throw UnsupportedError("wide indices",
                             fmt::format("'{}' has a path with the index {}, which needs 64 bits",
                                         func.name, *AsInt(large)),
                             large->location);
    }
    if (large) variants.pop_back();
    if (large || (known.empty() && can_be_wide)) AddOne(specialized, condition, 64, schedule);
  }

  std::vector<LoweredVariant> variants;

 private:
  void AddOne(LoweredFunc func, const Expr& condition, int index_bits, const Schedule& schedule) {
    const PassContext context{target_, index_bits, schedule};
    for (const Pass& pass : options_.passes) {
      func = pass.run(func, context);
      if (variants.empty() && options_.after_pass) options_.after_pass(pass.name, func);
    }
    variants.push_back({condition, index_bits, std::move(func)});
  }

  const Target& target_;
  const LoweringOptions& options_;
};

}  // namespace

std::vector<Pass> StandardPasses() {
  std::vector<Pass> passes = {
      {"normalize", Normalize},
      {"guard", GuardAccesses},
      {"widen-indices", WidenUnboundedIndices},
      {"steps", ApplyGivenSchedule},
      {"simplify", Simplify},
      {"inline", InlineCheapStages},
      {"remove-threads", RemoveThreads},
      {"fragments", LowerToFragments},
      {"bound-loops", BoundLoops},
      {"schedule", ScheduleByRules},
      {"kernels", SplitKernels},
      {"folds", LowerFolds},
      {"launches", FormLaunches},
      {"flatten", FlattenBuffers},
      {"simplify-loops", Simplify},
      {"vectorize", ExpandLoops},
      {"simplify-kernels", Simplify},
  };
  for (Pass& pass : LegalizationPasses()) passes.push_back(std::move(pass));
  passes.push_back({"simplify-legal", Simplify});
  passes.push_back({"cse", EliminateCommonSubexpressions});
  passes.push_back({"align", MarkAlignment});
  passes.push_back({"probe-loops", ProbeLoops});
  passes.push_back({"hide-high-products", HideHighProducts});
  passes.push_back({"multiply-to-divide", MultiplyToDivide});
  passes.push_back({"hide-negations", HideNegations});
  return passes;
}

LoweredFunc LowerThrough(std::string_view last_pass, const LoweredFunc& func, const Target& target,
                         const TunedVariant& variant) {
  LoweringOptions options;
  options.passes.erase(std::ranges::find(options.passes, last_pass, &Pass::name) + 1,
                       options.passes.end());
  VariantList list(target, options);
  list.AddFor(func, KnownSizes(func, variant.sizes), variant.schedule);
  return list.variants[0].func;
}

std::vector<LoweredVariant> Lower(const LoweredFunc& func, const Target& target,
                                  const LoweringOptions& options) {
  VariantList list(target, options);
  bool is_covered = false;
  for (const auto& [sizes, schedule] : options.tuned) {
    const Substitution known = KnownSizes(func, sizes);
    list.AddFor(func, known, schedule);
    if (known.empty()) return std::move(list.variants);
    is_covered |= std::ranges::includes(options.sizes, sizes);
  }
  const Substitution known = KnownSizes(func, options.sizes);
  if (!known.empty() && !is_covered) list.AddFor(func, known, options.schedule);
  list.AddFor(func, {}, options.schedule);
  return std::move(list.variants);
}

}  // namespace codegen
