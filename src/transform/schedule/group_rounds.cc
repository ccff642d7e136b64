#include "transform/schedule/group_rounds.h"

#include <algorithm>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/combiner.h"
#include "transform/rewrite/folds.h"

namespace codegen {

std::optional<Rounds> Rounds::Over(const Axis& axis, int lanes, int64_t threads, int64_t copies,
                                   Analyzer& analyzer) {
  const Expr extent = ExtentOf(axis);
  if (lanes == 1 || !extent.is_pure() || !analyzer.IsMultipleOf(extent, lanes)) return std::nullopt;
  Rounds rounds;
  rounds.axis_ = axis;
  rounds.vectors_ = analyzer.Simplify(extent / lanes);
  if (const std::optional<int64_t> known = AsInt(rounds.vectors_)) {
    copies = std::clamp<int64_t>((*known + threads - 1) / threads, 1, copies);
  }
  const bool is_single = analyzer.CanProve(And(extent > 0, extent <= lanes * threads * copies));
  const std::string& name = axis.var->name;
  rounds.thread_ = MakeAxis(name + "_thread", MakeIndex(threads), Binding::kThreadX);
  rounds.round_ =
      MakeAxis(name + "_round",
               is_single ? MakeIndex(1) : CeilDiv(rounds.vectors_, MakeIndex(threads * copies)));
  rounds.copy_ = MakeAxis(name + "_copy", MakeIndex(copies), Binding::kUnrolled);
  rounds.lane_ = MakeAxis(name + "_lane", MakeIndex(lanes), Binding::kVectorized);
  return rounds;
}

Expr Rounds::Vector() const {
  return (round_.var * copy_.end + copy_.var) * thread_.end + thread_.var;
}

Stmt Rounds::DefineIndex(const Expr& vector) const {
  return MakeLet(axis_.var, axis_.begin + vector * lane_.end + lane_.var);
}

Stmt Rounds::Map(const Nest& nest) const {
  const Stmt lanes = MakeParallel({lane_}, MakeBlock({DefineIndex(Vector()), nest.Inside()}));
  return MakeParallel({thread_, round_, copy_}, MakeIf(Vector() < vectors_, lanes), nest.location);
}

// Beyond the end a thread reads the last vector again, and drops what it makes of it.
Fold Rounds::Reduce(Fold fold) const {
  const std::vector<Expr> identity = IdentityOf(fold);
  fold.axes = {thread_, lane_, round_, copy_};
  fold.body = MakeBlock({DefineIndex(Min(Vector(), vectors_ - 1)), fold.body});
  for (size_t i = 0; i < identity.size(); ++i) {
    fold.values[i] = Select(Vector() < vectors_, fold.values[i], identity[i]);
  }
  return fold;
}

}  // namespace codegen
