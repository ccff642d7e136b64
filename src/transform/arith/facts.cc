// How Algebra learns. A fact is filed under its highest atom, and what it implies about the lower
// ones is worked out at once, so that a search only ever moves down the ranks.

#include <algorithm>
#include <numeric>

#include "transform/arith/algebra.h"

namespace codegen::arith {
namespace {

constexpr int kMaxConditionSteps = 64;
constexpr int kMaxDerivedFacts = 24;
constexpr int kMaxExpansionWeight = 48;
constexpr size_t kMaxSources = 64;

}  // namespace

Knowledge& Algebra::Learn(AtomId id) {
  ++epoch_;
  Atom& atom = atoms_[id];
  trail_.push_back({id, atom.known, atom.facts.size()});
  return atom.known;
}

void Algebra::Rollback(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) {
    Undo& undo = trail_.back();
    if (undo.condition) {
      conditions_.erase(undo.condition);
    } else {
      ++epoch_;
      atoms_[undo.id].known = std::move(undo.known);
      atoms_[undo.id].facts.resize(undo.fact_count);
    }
  }
}

void Algebra::EnterAxis(const Axis& axis) {
  const Poly begin = Expand(ToPoly(axis.begin));
  const Poly end = Expand(ToPoly(axis.end));
  const AtomId id = VariableAtom(axis.var);
  Knowledge& known = Learn(id);
  known.entered = known.entered.value_or(moment_);
  known.is_moderate = true;
  for (const Poly& fact : {Poly::Of(id) - begin, end - 1 - Poly::Of(id)}) {
    const Setting budget(fact_steps_, kMaxDerivedFacts);
    AddFact(fact);
  }
}

bool Algebra::ReadsMutableMemory(const Expr& expr) const {
  if (expr.is_pure() || expr->has_block) return expr->has_block;
  bool found = false;
  ForEachExpr(expr, [&](const Expr& part) {
    const auto* load = part.As<LoadNode>();
    found |= load != nullptr && !read_only_.contains(load->buffer.get());
  });
  return found;
}

Definition Algebra::Describe(const Expr& value) {
  Definition result{.value = value, .moment = moment_, .is_volatile = ReadsMutableMemory(value)};
  if (value->has_block) return result;
  std::vector<AtomId> sources;
  bool is_complete = true;
  ForEachExpr(value, [&](const Expr& part) {
    if (part->kind != ExprKind::kVar) return;
    const AtomId id = VariableAtom(Var(part.As<VarNode>()));
    const auto& definition = atoms_[id].known.definition;
    if (!definition) return sources.push_back(id);
    result.is_volatile |= definition->is_volatile;
    is_complete &= definition->sources.has_value();
    if (!is_complete) return;
    sources.insert(sources.end(), definition->sources->begin(), definition->sources->end());
  });
  std::sort(sources.begin(), sources.end());
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  if (is_complete && sources.size() <= kMaxSources) result.sources = std::move(sources);
  return result;
}

void Algebra::Define(const Var& var, const Expr& value) {
  Definition definition = Describe(value);
  const Poly poly = var.type().is_integer() ? Expand(ToPoly(value)) : Poly::Invalid();
  const AtomId id = VariableAtom(var);
  const bool expands = poly.valid() && value.is_pure() && WeightOf(poly) <= kMaxExpansionWeight;
  if (expands) {
    definition.expansion = poly;
    definition.weight = WeightOf(poly);
    const auto named = poly.AsAtom();
    if (named && var.type().is_index() && atoms_[*named].kind > AtomKind::kLane &&
        atoms_[*named].lanes == var.type().lanes) {
      Learn(*named).name = id;
    }
  }
  Learn(id).definition = std::make_shared<const Definition>(std::move(definition));
  if (expands || !poly.valid()) return;
  const int64_t factor = std::max<int64_t>(Factor(poly), 1);
  Learn(id).factor = factor;
  for (const Poly& fact : {Poly::Of(id) - poly, poly - Poly::Of(id)}) {
    if (fact.valid()) Record(fact, id);
  }
}

void Algebra::DefineUnknown(const Var& var) {
  Learn(VariableAtom(var)).definition = std::make_shared<const Definition>(Definition{
      .value = {}, .moment = moment_, .sources = std::vector<AtomId>{}, .is_volatile = true});
}

void Algebra::Assume(const Expr& condition, bool holds) {
  const Setting budget(condition_steps_, kMaxConditionSteps);
  AssumeCondition(condition, holds);
}

void Algebra::AssumeCondition(const Expr& condition, bool holds) {
  if (--condition_steps_ < 0 || condition->kind == ExprKind::kIntImm) return;
  if (condition.is_pure() && conditions_.emplace(condition, holds).second) {
    trail_.push_back({.condition = condition});
  }
  if (const auto* broadcast = condition.As<BroadcastNode>()) {
    AssumeCondition(broadcast->value, holds);
  } else if (const auto* var = condition.As<VarNode>()) {
    const auto definition = atoms_[VariableAtom(Var(var))].known.definition;
    if (!definition || !definition->value) return;
    const Setting at(moment_, definition->moment);
    AssumeCondition(definition->value, holds);
  } else if (const auto choice = AsChoice(condition)) {
    // A side that is the opposite constant cannot be the one taken.
    const int64_t opposite = holds ? 0 : 1;
    const bool takes_then = AsInt(choice->else_value) == opposite;
    if (!takes_then && AsInt(choice->then_value) != opposite) return;
    AssumeCondition(choice->condition, takes_then);
    AssumeCondition(takes_then ? choice->then_value : choice->else_value, holds);
  } else if (const auto* node = condition.As<OpNode>()) {
    if (node->op == Op::kNot) {
      AssumeCondition(node->args[0], !holds);
    } else if (node->op == (holds ? Op::kAnd : Op::kOr)) {
      for (const Expr& arg : node->args) AssumeCondition(arg, holds);
    } else if (IsComparison(node->op) && node->args[0].type().is_integer()) {
      AssumeComparison(node, holds);
    }
  }
}

void Algebra::AssumeComparison(const OpNode* node, bool holds) {
  const Poly left = ToPoly(node->args[0]);
  const Poly difference = Expand(left - ToPoly(node->args[1]));
  const Setting budget(fact_steps_, kMaxDerivedFacts);
  switch (holds ? node->op : Negated(node->op)) {
    case Op::kLt:
      return AddFact(-difference - 1);
    case Op::kLe:
      return AddFact(-difference);
    case Op::kGt:
      return AddFact(difference - 1);
    case Op::kGe:
      return AddFact(difference);
    case Op::kEq:
      return AssumeZero(difference);
    default:
      if (IsNonNegative(difference)) return AddFact(difference - 1);
      if (IsNonNegative(-difference)) return AddFact(-difference - 1);
  }
}

void Algebra::AssumeZero(const Poly& poly) {
  AddFact(poly);
  AddFact(-poly);
  // x % d == 0, perhaps scaled.
  if (poly.constant() != 0 || poly.terms().size() != 1) return;
  const Monomial& monomial = poly.terms()[0].monomial;
  const Atom& remainder = atoms_[*monomial.begin()];
  if (monomial.degree() != 1 || remainder.kind != AtomKind::kMod || !remainder.b.is_constant()) {
    return;
  }
  const int64_t divisor = std::abs(remainder.b.constant());
  if (remainder.a.constant() != 0 || remainder.a.terms().size() != 1) return;
  const auto [coefficient, product] = remainder.a.terms()[0];
  const auto id = remainder.a.AsAtom();
  if (!id) {
    if (coefficient == 1) Learn(*product.begin()).divisible_product = Term{divisor, product};
    return;
  }
  const int64_t old = atoms_[*id].known.factor;
  const Poly both = Poly(old / std::gcd(old, divisor)) * divisor;
  if (both.valid()) Learn(*id).factor = both.constant();
}

void Algebra::AddFact(Poly fact) {
  if (fact.terms().empty() || --fact_steps_ < 0 || Interval(fact).min >= 0) return;
  // With every term a multiple of `step`, the constant can be rounded down to one.
  if (const int64_t step = Factor(fact.WithoutConstant()); step > 1) {
    fact = fact - FloorMod(fact.constant(), step);
    int64_t common = std::abs(fact.constant());
    for (const Term& term : fact.terms()) common = std::gcd(common, term.coefficient);
    if (!fact.valid()) return;
    fact = fact.Quotient(common);
  }
  const AtomId id = HighestAtom(fact);
  const Atom& atom = atoms_[id];
  if (std::find(atom.facts.begin(), atom.facts.end(), fact) != atom.facts.end()) return;
  const std::vector<Poly> others = FactsAbout(id);
  Record(fact, id);
  SplitProduct(fact);
  if (atom.kind == AtomKind::kMin || atom.kind == AtomKind::kMax) {
    // If the fact fails for one operand, it holds for the other.
    const Poly with_a = fact.Substitute(id, atom.a);
    const Poly with_b = fact.Substitute(id, atom.b);
    if (Interval(with_b).max < 0) AddFact(with_a);
    if (Interval(with_a).max < 0) AddFact(with_b);
  }
  Project(fact, id, others);
}

void Algebra::Record(const Poly& fact, AtomId id) {
  const Poly coefficient = fact.CoefficientOf(id);
  Range range;
  if (coefficient.is_constant() && !coefficient.is_zero()) {
    const int64_t slope = coefficient.constant();
    const int64_t slack = Interval(fact - coefficient * Poly::Of(id)).max;
    if (IsFinite(slack) && slope > 0) range.min = CeilDiv(-slack, slope);
    if (IsFinite(slack) && slope < 0) range.max = FloorDiv(slack, -slope);
  }
  Knowledge& known = Learn(id);
  known.range = Intersection(known.range, range);
  if (!coefficient.is_constant() || fact.terms().size() > 1) atoms_[id].facts.push_back(fact);
}

// Adds the sums of `fact` with each fact that bounds the atom from the other side.
void Algebra::Project(const Poly& fact, AtomId id, const std::vector<Poly>& others) {
  const Poly slope = fact.CoefficientOf(id);
  if (slope.Has(id)) return;
  const Range range = Interval(slope);
  for (const Poly& other : others) {
    const Poly other_slope = other.CoefficientOf(id);
    const Range other_range = Interval(other_slope);
    if (other_slope.Has(id)) continue;
    if (const auto times = (-slope).ExactQuotient(other_slope)) {
      if (Interval(*times).min >= 0) AddFact(fact + *times * other);
    } else if (range.min >= 0 && other_range.max <= 0) {
      AddFact(slope * other - other_slope * fact);
    } else if (range.max <= 0 && other_range.min >= 0) {
      AddFact(other_slope * fact - slope * other);
    }
  }
}

// If a product is positive and one factor is not negative, both are positive.
void Algebra::SplitProduct(const Poly& fact) {
  if (fact.constant() >= 0 || fact.terms()[0].monomial.degree() < 2) return;
  const Poly product = fact.WithoutConstant();
  for (const AtomId id : fact.terms()[0].monomial) {
    const auto cofactor = product.ExactQuotient(Poly::Of(id));
    if (!cofactor || (AtomRange(id).min < 0 && Interval(*cofactor).min < 0)) continue;
    AddFact(Poly::Of(id) - 1);
    return AddFact(*cofactor - 1);
  }
}

}  // namespace codegen::arith
