#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "codegen/transform/schedule.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"
#include "transform/passes.h"
#include "transform/rewrite/folds.h"
#include "transform/rewrite/nest.h"
#include "transform/schedule/inline_stages.h"
#include "transform/schedule/names.h"
#include "transform/schedule/settings.h"
#include "transform/schedule/staging.h"
#include "transform/schedule/use_intrinsic.h"

namespace codegen {
namespace {

using Args = std::vector<std::string>;

bool Declares(const Stmt& stmt, const Var& var) {
  if (const auto* loop = stmt.As<ForNode>()) return loop->axis.var.SameAs(var);
  const auto* reduce = stmt.As<ReduceNode>();
  return reduce != nullptr && Nest::Of(reduce->fold).Has(var);
}

// Rewrites the outermost loop or reduce that declares one of `vars`.
class LoopRewriter : public AnalyzingMutator {
 public:
  using Rewrite = std::function<Stmt(const Stmt&, Analyzer&)>;
  LoopRewriter(const LoweredFunc& func, std::vector<Var> vars, Rewrite rewrite)
      : AnalyzingMutator(func), vars_(std::move(vars)), rewrite_(std::move(rewrite)) {}

  Stmt VisitStmt(const Stmt& stmt) override {
    const auto is_here = [&](const Var& var) { return Declares(stmt, var); };
    if (std::any_of(vars_.begin(), vars_.end(), is_here)) return rewrite_(stmt, analyzer());
    return AnalyzingMutator::VisitStmt(stmt);
  }

 private:
  std::vector<Var> vars_;
  Rewrite rewrite_;
};

Stmt RewriteLoop(const LoweredFunc& func, const std::string& name, LoopRewriter::Rewrite rewrite) {
  return LoopRewriter(func, {FindLoop(func, name)}, std::move(rewrite)).VisitStmt(func.body);
}

Stmt RewriteBody(const LoweredFunc& func, const std::string& name,
                 const LoopRewriter::Rewrite& rewrite) {
  return RewriteLoop(func, name, [&](const Stmt& stmt, Analyzer& analyzer) {
    const auto* loop = stmt.As<ForNode>();
    if (loop == nullptr) throw Error("'" + name + "' belongs to a reduce, not to a loop");
    const Analyzer::Scope scope(analyzer);
    analyzer.EnterAxis(loop->axis);
    return MakeFor(loop->axis, loop->parallel, rewrite(loop->body, analyzer), loop->location);
  });
}

Stmt EditNest(const LoweredFunc& func, const Args& names,
              const std::function<void(Nest&, const std::vector<Var>&)>& edit) {
  std::vector<Var> vars;
  for (const std::string& name : names) vars.push_back(FindLoop(func, name));
  const auto rewrite = [&](const Stmt& stmt, Analyzer& /*analyzer*/) {
    const auto* reduce = stmt.As<ReduceNode>();
    Nest nest = reduce != nullptr ? Nest::Of(reduce->fold)
                                  : Nest::Peel(stmt, [](const ForNode&) { return true; });
    edit(nest, vars);
    return reduce != nullptr ? MakeReduce(nest.BuildFold(reduce->fold), stmt->location)
                             : nest.Build();
  };
  return LoopRewriter(func, vars, rewrite).VisitStmt(func.body);
}

Expr ParseFactor(const std::string& text) {
  constexpr int64_t kMaxFactor = int64_t{1} << 16;
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && *end == '\0' && value >= 1 && value <= kMaxFactor) {
    return MakeIndex(value);
  }
  throw Error(fmt::format("the factor must be from 1 to {}, not '{}'", kMaxFactor, text));
}

void ExpectUnbound(const Nest& nest, const std::vector<Var>& vars) {
  for (const Var& var : vars) {
    if (nest.AxisOf(var).binding != Binding::kNone)
      throw Error("'" + var->name + "' is already bound");
  }
}

Stmt Split(const LoweredFunc& func, const Args& args) {
  return EditNest(func, {args[0]}, [&](Nest& nest, const std::vector<Var>& vars) {
    ExpectUnbound(nest, vars);
    nest.Split(vars[0], ParseFactor(args[1]));
  });
}

Stmt Fuse(const LoweredFunc& func, const Args& args) {
  return EditNest(func, args, [](Nest& nest, const std::vector<Var>& vars) {
    ExpectUnbound(nest, vars);
    nest.Fuse(vars);
  });
}

Stmt Reorder(const LoweredFunc& func, const Args& args) {
  return EditNest(func, args, [](Nest& nest, const std::vector<Var>& vars) {
    if (Contains(nest.body, StmtKind::kBarrier)) throw Error("the loops hold a barrier");
    nest.Reorder(vars);
  });
}

Stmt BindLoop(const LoweredFunc& func, const std::string& name, Binding binding) {
  const Var var = FindLoop(func, name);
  return RewriteLoop(func, name, [&](const Stmt& stmt, Analyzer& analyzer) {
    const auto bind = [&](Axis& axis, bool parallel) {
      if (axis.binding != Binding::kNone) throw Error("'" + name + "' is already bound");
      if (!parallel && binding != Binding::kUnrolled) throw Error("'" + name + "' is serial");
      axis = {axis.var, analyzer.Simplify(axis.begin), analyzer.Simplify(axis.end), binding};
      const std::optional<int64_t> extent = ConstantExtent(axis);
      if (!extent && !IsGroup(binding))
        throw Error("'" + name + "' has no constant extent; split it");
      if (binding == Binding::kVectorized && extent > kMaxLanes) {
        throw Error(fmt::format("'{}' has more than {} iterations; split it", name, kMaxLanes));
      }
    };
    if (const auto* loop = stmt.As<ForNode>()) {
      if (Contains(stmt, StmtKind::kBarrier) && binding != Binding::kUnrolled) {
        throw Error("the loop holds a barrier");
      }
      Axis axis = loop->axis;
      bind(axis, loop->parallel);
      return MakeFor(std::move(axis), loop->parallel, loop->body, loop->location);
    }
    if (IsGroup(binding)) throw Error("groups cannot share a reduce; use split_reduce first");
    Fold fold = stmt.As<ReduceNode>()->fold;
    for (Axis& axis : fold.axes) {
      if (axis.var.SameAs(var)) bind(axis, true);
    }
    return MakeReduce(std::move(fold), stmt->location);
  });
}

Stmt Vectorize(const LoweredFunc& func, const Args& args) {
  return BindLoop(func, args[0], Binding::kVectorized);
}

Stmt Unroll(const LoweredFunc& func, const Args& args) {
  return BindLoop(func, args[0], Binding::kUnrolled);
}

Stmt Bind(const LoweredFunc& func, const Args& args) {
  const std::map<std::string, Binding> bindings = {
      {"group.x", Binding::kGroupX},   {"group.y", Binding::kGroupY},
      {"group.z", Binding::kGroupZ},   {"thread.x", Binding::kThreadX},
      {"thread.y", Binding::kThreadY}, {"thread.z", Binding::kThreadZ}};
  const auto found = bindings.find(args[1]);
  if (found == bindings.end()) throw Error("a loop binds to group or thread, with .x, .y or .z");
  return BindLoop(func, args[0], found->second);
}

Stmt Inline(const LoweredFunc& func, const Args& args) {
  return InlineStage(func.body, FindBuffer(func, args[0]));
}

Stmt Stage(const LoweredFunc& func, const Args& args) {
  return RewriteBody(func, args[1], [&](const Stmt& body, Analyzer& analyzer) {
    return StageBox(body, FindBuffer(func, args[0]), analyzer);
  });
}

Stmt ComputeAt(const LoweredFunc& func, const Args& args) {
  return InlineStage(Stage(func, args), FindBuffer(func, args[0]));
}

Stmt Pack(const LoweredFunc& func, const Args& args) {
  return RewriteBody(func, args[1], [&](const Stmt& body, Analyzer& /*analyzer*/) {
    return PackLoads(body, FindBuffer(func, args[0]));
  });
}

Stmt Cache(const LoweredFunc& func, const Args& args) {
  return RewriteLoop(func, args[1], [&](const Stmt& stmt, Analyzer& /*analyzer*/) {
    const auto* loop = stmt.As<ForNode>();
    if (loop == nullptr) throw Error("a reduce already keeps its result in a variable");
    return CacheElement(*loop, FindBuffer(func, args[0]));
  });
}

Stmt SplitReduction(const LoweredFunc& func, const Args& args) {
  const Var var = FindLoop(func, args[0]);
  return RewriteLoop(func, args[0], [&](const Stmt& stmt, Analyzer& /*analyzer*/) {
    const auto* reduce = stmt.As<ReduceNode>();
    if (reduce == nullptr || !reduce->fold.axes[0].var.SameAs(var)) {
      throw Error("'" + args[0] + "' is not the first axis of a reduce");
    }
    return SplitReduce(reduce->fold, ParseFactor(args[1]), stmt->location);
  });
}

Stmt Use(const LoweredFunc& func, const Args& args, const std::vector<Helper>& intrinsics) {
  for (const Helper& intrinsic : intrinsics) {
    if (intrinsic->name == args[0]) return UseIntrinsic(func.body, intrinsic);
  }
  throw Error("the program declares no intrinsic '" + args[0] + "'");
}

// The rules read it later.
Stmt Set(const LoweredFunc& func, const Args& args) {
  [[maybe_unused]] const RuleSettings checked(Schedule{{{"set", args}}});
  return func.body;
}

struct StepKind {
  std::string_view name;
  std::string_view usage;
  size_t min_args;
  size_t max_args;
  std::function<Stmt(const LoweredFunc&, const Args&)> apply;
};

std::vector<StepKind> StepKinds(const Schedule& schedule) {
  const auto use = [&](const LoweredFunc& func, const Args& args) {
    return Use(func, args, schedule.intrinsics);
  };
  return {
      {"split", "LOOP FACTOR", 2, 2, Split},
      {"fuse", "LOOP LOOP...", 2, SIZE_MAX, Fuse},
      {"reorder", "LOOP LOOP...", 2, SIZE_MAX, Reorder},
      {"vectorize", "LOOP", 1, 1, Vectorize},
      {"unroll", "LOOP", 1, 1, Unroll},
      {"bind", "LOOP group.x|thread.x|...", 2, 2, Bind},
      {"inline", "BUFFER", 1, 1, Inline},
      {"compute_at", "BUFFER LOOP", 2, 2, ComputeAt},
      {"cache", "BUFFER LOOP", 2, 2, Cache},
      {"stage", "BUFFER LOOP", 2, 2, Stage},
      {"pack", "BUFFER LOOP", 2, 2, Pack},
      {"split_reduce", "LOOP LENGTH", 2, 2, SplitReduction},
      {"use", "INTRINSIC", 1, 1, use},
      {"set", "NAME VALUE", 2, 2, Set},
  };
}

LoweredFunc ApplyStep(const LoweredFunc& func, const ScheduleStep& step,
                      const std::vector<StepKind>& kinds) {
  std::vector<std::string_view> names;
  for (const StepKind& kind : kinds) {
    names.push_back(kind.name);
    if (kind.name != step.name) continue;
    if (step.args.size() < kind.min_args || step.args.size() > kind.max_args) {
      throw Error(fmt::format("the form is '{} {}'", kind.name, kind.usage));
    }
    LoweredFunc result = func.WithBody(kind.apply(func, step.args));
    Verify(result);
    return result;
  }
  throw Error(fmt::format("the steps are {}", fmt::join(names, ", ")));
}

}  // namespace

LoweredFunc ApplySchedule(const LoweredFunc& func, const Schedule& schedule) {
  LoweredFunc result = func.WithBody(LiftBlocks(func.body));
  const std::vector<StepKind> kinds = StepKinds(schedule);
  for (const ScheduleStep& step : schedule.steps) {
    try {
      result = ApplyStep(result, step, kinds);
    } catch (const InternalError&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("cannot apply '{}' to {}: {}", Schedule{{step}}.ToString(), func.name,
                              error.what()));
    }
  }
  return result;
}

}  // namespace codegen
