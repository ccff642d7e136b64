#include "transform/arith/variation.h"

#include <algorithm>
#include <map>

#include "transform/arith/spelling.h"

namespace codegen::arith {
namespace {

// Which atoms depend on a set of variables.
class Dependence {
 public:
  // With `by_scope`, whatever is defined inside a variable's loop counts as depending on it.
  Dependence(Algebra& algebra, std::vector<AtomId> variables, bool by_scope)
      : algebra_(algebra), variables_(std::move(variables)), by_scope_(by_scope) {}

  bool Of(const Poly& poly) {
    const std::vector<AtomId> atoms = poly.Atoms();
    return std::any_of(atoms.begin(), atoms.end(), [&](AtomId id) { return OfAtom(id); });
  }

  bool OfAtom(AtomId id) {
    const Atom& atom = algebra_.atom(id);
    if (IsListed(id)) return true;
    if (atom.has_operands()) return Of(atom.a) || Of(atom.b);
    if (atom.kind == AtomKind::kVariable) {
      return atom.known.definition && OfDefinition(*atom.known.definition);
    }
    if (atom.kind == AtomKind::kLane) return false;
    bool depends = algebra_.ReadsMutableMemory(atom.expr) || (by_scope_ && !atom.expr.is_pure());
    ForEachExpr(atom.expr, [&](const Expr& part) {
      const auto* var = part.As<VarNode>();
      depends = depends || (var != nullptr && OfAtom(algebra_.VariableAtom(Var(var))));
    });
    return depends;
  }

 private:
  bool IsListed(AtomId id) const {
    return std::find(variables_.begin(), variables_.end(), id) != variables_.end();
  }

  bool OfDefinition(const Definition& definition) const {
    for (const AtomId id : variables_) {
      const auto& entered = algebra_.atom(id).known.entered;
      // What was defined before the loop began is constant in it.
      if (entered && *entered > definition.moment && !definition.sources) continue;
      const bool is_inside = entered && *entered <= definition.moment;
      if (!definition.sources || (is_inside && (by_scope_ || definition.is_volatile)) ||
          std::binary_search(definition.sources->begin(), definition.sources->end(), id)) {
        return true;
      }
    }
    return false;
  }

  Algebra& algebra_;
  std::vector<AtomId> variables_;
  bool by_scope_;
};

// Replaces each atom that varies by its own bound, in the direction that its coefficient asks for.
class Extremes {
 public:
  Extremes(Algebra& algebra, const std::vector<Axis>& axes)
      : algebra_(algebra), dependence_(algebra, AtomsOf(algebra, axes), /*by_scope=*/true) {
    for (const Axis& axis : axes) {
      const Poly begin = algebra.Expand(algebra.ToPoly(axis.begin));
      const Poly last = algebra.Expand(algebra.ToPoly(axis.end)) - 1;
      const AtomId id = algebra.VariableAtom(axis.var);
      if (dependence_.Of(begin) || dependence_.Of(last)) {
        // It must be eliminated before the axes that it depends on.
        is_rectangular_ = false;
        is_tight &=
            algebra.IsNonNegative(last - begin) && !limits_.empty() && limits_.rbegin()->first < id;
      }
      limits_[id] = {begin, last};
      algebra.EnterAxis(axis);
    }
  }

  // Invalid if there is none to be found.
  Poly Bound(Poly poly, bool upper) {
    while (poly.valid()) {
      const auto id = HighestVarying(poly);
      if (!id) break;
      if (--steps_ < 0) return Poly::Invalid();
      poly = Replace(poly, *id, upper);
    }
    return poly;
  }

  bool is_tight = true;

 private:
  static std::vector<AtomId> AtomsOf(Algebra& algebra, const std::vector<Axis>& axes) {
    std::vector<AtomId> atoms;
    atoms.reserve(axes.size());
    for (const Axis& axis : axes) atoms.push_back(algebra.VariableAtom(axis.var));
    return atoms;
  }

  std::optional<AtomId> HighestVarying(const Poly& poly) {
    std::optional<AtomId> highest;
    for (const AtomId id : poly.Atoms()) {
      if (highest && algebra_.atom(id).rank < algebra_.atom(*highest).rank) continue;
      if (algebra_.atom(id).lanes > 1 || dependence_.OfAtom(id)) highest = id;
    }
    return highest;
  }

  // Bounds taken one at a time are reached together only if no axis moves both.
  void ExpectIndependent(const Poly& a, const Poly& b) {
    is_tight &= IsScalar(algebra_, a) || IsScalar(algebra_, b);
    for (const auto& [id, limits] : limits_) {
      Dependence one(algebra_, {id}, /*by_scope=*/false);
      if (one.Of(a) && one.Of(b)) is_tight = false;
    }
  }

  Poly Replace(const Poly& poly, AtomId id, bool upper) {
    const Poly slope = poly.CoefficientOf(id);
    const Poly rest = poly - slope * Poly::Of(id);
    ExpectIndependent(Poly::Of(id), slope);
    ExpectIndependent(Poly::Of(id), rest);
    if (algebra_.IsNonNegative(slope)) return rest + slope * AtomBound(id, upper);
    if (algebra_.IsNonNegative(-slope)) return rest + slope * AtomBound(id, !upper);
    const Poly at_least = slope * AtomBound(id, false);
    const Poly at_most = slope * AtomBound(id, true);
    return rest + (upper ? algebra_.Max(at_least, at_most) : algebra_.Min(at_least, at_most));
  }

  Poly AtomBound(AtomId id, bool upper) {
    if (const auto axis = limits_.find(id); axis != limits_.end()) {
      return upper ? axis->second.second : axis->second.first;
    }
    const Atom& atom = algebra_.atom(id);
    if (atom.kind == AtomKind::kLane) return upper ? atom.lanes - 1 : 0;
    if (Poly bound = CompoundBound(atom, upper); bound.valid()) return bound;
    is_tight = false;
    const Range range = algebra_.RangeOf(Poly::Of(id));
    const int64_t bound = upper ? range.max : range.min;
    return IsFinite(bound) ? Poly(bound) : Poly::Invalid();
  }

  Poly CompoundBound(const Atom& atom, bool upper) {
    is_tight &= is_rectangular_;
    if (!atom.has_operands()) return ChoiceBound(atom, upper);
    if (atom.kind == AtomKind::kMin || atom.kind == AtomKind::kMax) {
      ExpectIndependent(atom.a, atom.b);
      const Poly a = Bound(atom.a, upper);
      const Poly b = Bound(atom.b, upper);
      if (a.valid() && b.valid()) return algebra_.Apply(atom.kind, a, b);
      is_tight = false;
      if (upper != (atom.kind == AtomKind::kMin)) return Poly::Invalid();
      return a.valid() ? a : b;
    }
    if (HighestVarying(atom.b) || !algebra_.IsNonNegative(atom.b)) return Poly::Invalid();
    if (atom.kind == AtomKind::kDiv) return algebra_.Div(Bound(atom.a, upper), atom.b);
    is_tight = false;
    const Poly least = Bound(atom.a, false);
    const Poly most = Bound(atom.a, true);
    if (algebra_.Div(least, atom.b) == algebra_.Div(most, atom.b)) {
      return algebra_.Mod(upper ? most : least, atom.b);
    }
    return upper ? algebra_.Max(atom.b - 1, 0) : 0;
  }

  Poly ChoiceBound(const Atom& atom, bool upper) {
    const auto choice = atom.kind == AtomKind::kOpaque ? AsChoice(atom.expr) : std::nullopt;
    if (!choice || !atom.expr.type().is_index() || --steps_ < 0) return Poly::Invalid();
    is_tight = false;
    const Poly a = Bound(algebra_.Expand(algebra_.ToPoly(choice->then_value)), upper);
    const Poly b = Bound(algebra_.Expand(algebra_.ToPoly(choice->else_value)), upper);
    return upper ? algebra_.Max(a, b) : algebra_.Min(a, b);
  }

  Algebra& algebra_;
  Dependence dependence_;
  std::map<AtomId, std::pair<Poly, Poly>> limits_;
  bool is_rectangular_ = true;
  int steps_ = 256;
};

}  // namespace

Interval IntervalOver(Algebra& algebra, const Expr& expr, const std::vector<Axis>& axes) {
  if (!expr.type().is_index()) return {};
  const Poly poly = algebra.Recombine(algebra.Expand(algebra.ToPoly(expr)));
  const size_t mark = algebra.Mark();
  Extremes extremes(algebra, axes);
  const Poly least = extremes.Bound(poly, false);
  const Poly most = extremes.Bound(poly, true);
  algebra.Rollback(mark);
  const auto spell = [&](const Poly& bound) {
    return bound.valid() ? Spell(algebra, bound) : Expr();
  };
  return {spell(least), spell(most), extremes.is_tight};
}

Expr StrideOf(Algebra& algebra, const Expr& expr, const Var& var) {
  const Poly poly = algebra.Recombine(algebra.Expand(algebra.ToPoly(expr)));
  const AtomId id = algebra.VariableAtom(var);
  const Poly stride = poly.CoefficientOf(id);
  const Poly base = poly - stride * Poly::Of(id);
  Dependence dependence(algebra, {id}, /*by_scope=*/false);
  if (!base.valid() || dependence.Of(stride) || dependence.Of(base)) return {};
  return Spell(algebra, stride);
}

}  // namespace codegen::arith
