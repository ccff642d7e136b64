#include "transform/rewrite/nest.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "support/check.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// How many of a nest's loops must be open for an expression to have a value.
class Depths {
 public:
  explicit Depths(const Nest& nest) {
    for (size_t i = 0; i < nest.loops.size(); ++i) depths_[nest.loops[i].axis.var.get()] = i + 1;
    for (const auto& [var, value] : nest.lets) depths_[var.get()] = Of(value);
  }

  size_t Of(const Expr& expr) const {
    size_t depth = 0;
    ForEachExpr(expr, [&](const Expr& part) {
      const auto found = depths_.find(part.As<VarNode>());
      if (found != depths_.end()) depth = std::max(depth, found->second);
    });
    return depth;
  }
  size_t Of(const Axis& axis) const { return std::max(Of(axis.begin), Of(axis.end)); }

 private:
  std::unordered_map<const VarNode*, size_t> depths_;
};

bool HasPureBounds(const Axis& axis) { return axis.begin.is_pure() && axis.end.is_pure(); }

Expr Offset(const Expr& begin, const Expr& distance) {
  return AsInt(begin) == 0 ? distance : begin + distance;
}

Expr AllOf(const std::vector<Expr>& conditions) {
  Expr all = conditions[0];
  for (size_t i = 1; i < conditions.size(); ++i) all = And(all, conditions[i]);
  return all;
}

Stmt Enclose(const std::vector<Stmt>& lets, const std::vector<Expr>& conditions, Stmt body) {
  std::vector<Stmt> stmts = lets;
  stmts.push_back(conditions.empty() ? std::move(body) : MakeIf(AllOf(conditions), body));
  return MakeBlock(std::move(stmts));
}

// Moves the pure definitions and conditions at the start of the body into the nest.
void PeelDefinitions(Nest& nest) {
  while (true) {
    const std::vector<Stmt> stmts = Statements(nest.body);
    auto rest = stmts.begin();
    for (; rest != stmts.end(); ++rest) {
      const auto* let = rest->As<LetNode>();
      if (let == nullptr || !let->value.is_pure()) break;
      nest.lets.emplace_back(let->var, let->value);
    }
    nest.body = MakeBlock({rest, stmts.end()});
    const auto* branch = nest.body.As<IfNode>();
    if (branch == nullptr || !branch->condition.is_pure() || !IsEmpty(branch->else_body)) return;
    for (Expr& term : Conjuncts(branch->condition)) nest.conditions.push_back(std::move(term));
    nest.body = Stmt(branch->then_body);
  }
}

}  // namespace

Nest Nest::Peel(const Stmt& stmt, const Filter& accept) {
  Nest nest;
  nest.body = stmt;
  nest.location = stmt->location;
  while (const auto* loop = nest.body.As<ForNode>()) {
    if (!(nest.loops.empty() || HasPureBounds(loop->axis)) || !accept(*loop)) break;
    nest.loops.push_back({loop->axis, loop->parallel});
    nest.body = Stmt(loop->body);
    PeelDefinitions(nest);
  }
  return nest;
}

Nest Nest::PeelRectangular(const Stmt& stmt) {
  VarSet defined;
  ForEachStmt(stmt, [&](const Stmt& inner) {
    if (const auto* let = inner.As<LetNode>()) defined.insert(let->var.get());
    if (const auto* loop = inner.As<ForNode>()) defined.insert(loop->axis.var.get());
  });
  return Peel(stmt, [&](const ForNode& loop) {
    const Axis& axis = loop.axis;
    return loop.parallel && axis.binding == Binding::kNone && HasPureBounds(axis) &&
           !Uses(axis.begin, defined) && !Uses(axis.end, defined);
  });
}

Nest Nest::Of(const Fold& fold) {
  Nest nest;
  for (const Axis& axis : fold.axes) nest.loops.push_back({axis, true});
  nest.body = fold.body;
  return nest;
}

Stmt Nest::Build() const {
  const Depths depths(*this);
  std::vector<std::vector<Stmt>> lets_at(loops.size() + 1);
  std::vector<std::vector<Expr>> conditions_at(loops.size() + 1);
  for (const auto& [var, value] : lets) {
    lets_at[depths.Of(value)].push_back(MakeLet(var, value, var->location));
  }
  for (const Expr& condition : conditions) {
    // The nest stays a loop, which is what a launch needs.
    conditions_at[std::min(std::max<size_t>(depths.Of(condition), 1), loops.size())].push_back(
        condition);
  }

  Stmt result = body;
  for (size_t depth = loops.size(); depth > 0; --depth) {
    const Loop& loop = loops[depth - 1];
    result = MakeFor(loop.axis, loop.parallel,
                     Enclose(lets_at[depth], conditions_at[depth], result), location);
  }
  return Enclose(lets_at[0], conditions_at[0], result);
}

Fold Nest::BuildFold(Fold fold) const {
  fold.axes.clear();
  const Depths depths(*this);
  for (const Loop& loop : loops) {
    // A bound must not read memory at a point that a split has added.
    const auto guarded = [&](Expr bound) {
      for (const Expr& condition : conditions) {
        if (bound.is_pure() || depths.Of(condition) > fold.axes.size()) continue;
        bound = MakeIfExpr(condition, bound, MakeIndex(0));
      }
      return Resolve(bound);
    };
    const Axis& axis = loop.axis;
    fold.axes.push_back({axis.var, guarded(axis.begin), guarded(axis.end), axis.binding});
  }
  fold.body = body;
  if (!conditions.empty()) fold = GuardFold(std::move(fold), AllOf(conditions));
  std::vector<Stmt> stmts;
  for (const auto& [var, value] : lets) stmts.push_back(MakeLet(var, value));
  fold.body = Enclose(stmts, {}, fold.body);
  return fold;
}

Stmt Nest::Inside() const {
  std::vector<Stmt> stmts;
  for (const auto& [var, value] : lets) stmts.push_back(MakeLet(var, value, var->location));
  return Enclose(stmts, conditions, body);
}

std::pair<Var, Var> Nest::Split(const Var& var, const Expr& factor) {
  const size_t position = PositionOf(var);
  const Loop whole = loops[position];
  if (!HasPureBounds(whole.axis)) throw Error("the bounds of '" + var->name + "' read memory");
  const Axis outer = MakeAxis(var->name + "_out", CeilDiv(TripsOf(whole.axis), factor));
  const Axis inner = MakeAxis(var->name + "_in", factor);
  loops[position].axis = outer;
  loops.insert(loops.begin() + static_cast<ptrdiff_t>(position) + 1, {inner, whole.parallel});
  lets.insert(lets.begin(),
              {whole.axis.var, Offset(whole.axis.begin, outer.var * factor + inner.var)});
  const auto trips = ConstantExtent(whole.axis);
  if (!trips || !AsInt(factor) || *trips % *AsInt(factor) != 0) {
    conditions.insert(conditions.begin(), whole.axis.var < whole.axis.end);
  }
  return {outer.var, inner.var};
}

Var Nest::Chunk(const Var& var, const Expr& size) {
  const size_t position = PositionOf(var);
  const Loop whole = loops[position];
  CODEGEN_CHECK(HasPureBounds(whole.axis));
  const Axis chunk = MakeAxis(var->name + "_chunk", CeilDiv(TripsOf(whole.axis), size));
  const Expr begin = Offset(whole.axis.begin, chunk.var * size);
  loops[position].axis = {var, begin, Min(whole.axis.end, begin + size)};
  loops.insert(loops.begin() + static_cast<ptrdiff_t>(position), {chunk, whole.parallel});
  return chunk.var;
}

Var Nest::Fuse(const std::vector<Var>& vars) {
  if (vars.size() == 1) return vars[0];
  const size_t first = PositionOf(vars[0]);
  const Depths depths(*this);
  std::string name;
  Expr total;
  bool parallel = true;
  for (size_t i = 0; i < vars.size(); ++i) {
    if (PositionOf(vars[i]) != first + i) throw Error("the loops are not adjacent and in order");
    const Axis& axis = loops[first + i].axis;
    if (depths.Of(axis) > first || !HasPureBounds(axis)) {
      throw Error("the bounds of '" + axis.var->name + "' depend on memory or on the other loops");
    }
    name += (i == 0 ? "" : "_") + axis.var->name;
    total = i == 0 ? TripsOf(axis) : total * TripsOf(axis);
    parallel &= loops[first + i].parallel;
  }

  const Axis fused = MakeAxis(name, total);
  Expr rest = fused.var;
  for (size_t i = vars.size(); i-- > 0;) {
    const Axis& axis = loops[first + i].axis;
    const Expr trips = Resolve(TripsOf(axis));
    lets.insert(lets.begin(),
                {axis.var, Offset(Resolve(axis.begin), i == 0 ? rest : rest % trips)});
    rest = rest / trips;
  }
  const auto at = loops.begin() + static_cast<ptrdiff_t>(first);
  *at = {fused, parallel};
  loops.erase(at + 1, at + std::ssize(vars));
  return fused.var;
}

Var Nest::FuseDimensions() {
  std::vector<Var> order;
  for (int dimension = 3; dimension >= 0; --dimension) {
    for (const Loop& loop : loops) {
      const Binding binding = loop.axis.binding;
      const int its = IsGroup(binding) || IsThread(binding) ? DimensionOf(binding) : 3;
      if (its == dimension) order.push_back(loop.axis.var);
    }
  }
  Reorder(order);
  return Fuse(order);
}

void Nest::Reorder(const std::vector<Var>& order) {
  std::vector<size_t> places;
  places.reserve(order.size());
  for (const Var& var : order) places.push_back(PositionOf(var));
  std::vector<size_t> sorted = places;
  std::sort(sorted.begin(), sorted.end());
  if (std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end()) {
    throw Error("a loop is named twice");
  }

  const std::vector<Loop> before = loops;
  std::vector<size_t> origin(loops.size());
  for (size_t i = 0; i < origin.size(); ++i) origin[i] = i;
  for (size_t i = 0; i < places.size(); ++i) origin[sorted[i]] = places[i];
  for (size_t i = 0; i < origin.size(); ++i) {
    loops[i] = before[origin[i]];
    // A parallel loop may sink into a serial one. Nothing says that it may rise out of one.
    for (size_t j = i + 1; j < origin.size(); ++j) {
      const Loop& passed = before[origin[j]];
      if (origin[j] > origin[i] || (passed.parallel && HasPureBounds(passed.axis))) continue;
      throw Error("'" + loops[i].axis.var->name + "' cannot move outside '" +
                  passed.axis.var->name + "', which is serial or has bounds that read memory");
    }
    if (origin[i] != i && !HasPureBounds(loops[i].axis)) {
      throw Error("the bounds of '" + loops[i].axis.var->name + "' read memory");
    }
  }
  CheckBoundsAreInScope();
}

void Nest::MoveInnermost(const Var& var) {
  std::vector<Var> order = vars();
  const auto at = order.begin() + static_cast<ptrdiff_t>(PositionOf(var));
  std::rotate(at, at + 1, order.end());
  Reorder(order);
}

bool Nest::Has(const Var& var) const {
  return std::any_of(loops.begin(), loops.end(),
                     [&](const Loop& loop) { return loop.axis.var.SameAs(var); });
}

Expr Nest::Size() const {
  Expr size = MakeIndex(1);
  for (const Loop& loop : loops) size = size * Resolve(TripsOf(loop.axis));
  return size;
}

bool Nest::IsRectangular() const {
  const Depths depths(*this);
  return std::all_of(loops.begin(), loops.end(), [&](const Loop& loop) {
    return depths.Of(loop.axis) == 0 && HasPureBounds(loop.axis);
  });
}

bool Nest::IsWorthSpreading() const {
  constexpr int64_t kFewestPoints = 16;
  int64_t points = 1;
  for (const Loop& loop : loops) {
    if (loop.axis.binding != Binding::kNone || !HasPureBounds(loop.axis)) return false;
    const int64_t trips =
        std::min(ConstantExtent(loop.axis).value_or(kFewestPoints), kFewestPoints);
    points = std::min(points * trips, kFewestPoints);
  }
  return points == kFewestPoints;
}

std::vector<Var> Nest::vars() const {
  std::vector<Var> result;
  result.reserve(loops.size());
  for (const Loop& loop : loops) result.push_back(loop.axis.var);
  return result;
}

Expr Nest::Resolve(const Expr& expr) const {
  IRMutator resolver;
  for (const auto& [var, value] : lets) {
    // A long chain of definitions would grow without bound when written out.
    constexpr int64_t kMaxResolvedSize = 512;
    Expr resolved = resolver.VisitExpr(value);
    if (resolved->size <= kMaxResolvedSize) resolver.Replace(var, std::move(resolved));
  }
  return resolver.VisitExpr(expr);
}

size_t Nest::PositionOf(const Var& var) const {
  for (size_t i = 0; i < loops.size(); ++i) {
    if (loops[i].axis.var.SameAs(var)) return i;
  }
  throw Error("'" + var->name + "' is not in the same perfect nest as the others");
}

void Nest::CheckBoundsAreInScope() const {
  const Depths depths(*this);
  for (size_t i = 0; i < loops.size(); ++i) {
    if (depths.Of(loops[i].axis) <= i) continue;
    throw Error("the bounds of '" + loops[i].axis.var->name + "' depend on a loop inside it");
  }
}

}  // namespace codegen
