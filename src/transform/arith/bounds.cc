// Bounds on polynomials. A search removes the highest atom by subtracting a multiple of a fact
// about it, as Fourier-Motzkin elimination does, until intervals settle the question.

#include <algorithm>
#include <bit>
#include <numeric>

#include "transform/arith/algebra.h"

namespace codegen::arith {
namespace {

constexpr int kMaxSearchSteps = 120;
constexpr int kMaxSearchDepth = 24;
// Of the facts about one atom, only the latest are tried.
constexpr size_t kMaxFacts = 8;

// The range of a bitwise operation, a shift or a truncating division.
Range BitRange(Op op, Range a, Range b) {
  const bool both_non_negative = a.min >= 0 && b.min >= 0;
  switch (op) {
    case Op::kAnd:
      if (a.min < 0 && b.min < 0) return {};
      return {0, std::min(a.min >= 0 ? a.max : kInfinity, b.min >= 0 ? b.max : kInfinity)};
    case Op::kOr:
    case Op::kXor: {
      if (!both_non_negative) return {};
      const int bits = std::bit_width(static_cast<uint64_t>(std::max(a.max, b.max)));
      return Range::Between(0, (__int128_t{1} << bits) - 1);
    }
    case Op::kShr:
      return Union(a, {0, 0});
    case Op::kTruncDiv:
      return b.min >= 0 ? Union(a, {0, 0}) : Range{};
    default:
      return Union(a, {0, 0});  // trunc_mod
  }
}

}  // namespace

Range Algebra::Interval(const Poly& poly) {
  if (!poly.valid()) return {};
  Range sum = Range::Point(poly.constant());
  for (const Term& term : poly.terms()) {
    const AtomId* id = term.monomial.begin();
    Range product = AtomRange(*id);
    while (++id != term.monomial.end()) product = product * AtomRange(*id);
    if (term.coefficient == -1) {
      product = -product;
    } else if (term.coefficient != 1) {
      product = product * Range::Point(term.coefficient);
    }
    sum = sum + product;
  }
  return sum;
}

Range Algebra::AtomRange(AtomId id) {
  const Atom& atom = atoms_[id];
  if (atom.kind == AtomKind::kVariable || atom.kind == AtomKind::kLane) return atom.known.range;
  Cached<Range>& cache = caches_[id].range;
  if (cache.epoch == epoch_) return cache.value;
  Range range;
  if (atom.kind == AtomKind::kOpaque) {
    range = OpaqueRange(id);
  } else {
    const Range a = Interval(atom.a);
    const Range b = Interval(atom.b);
    if (atom.kind == AtomKind::kDiv) range = a / b;
    if (atom.kind == AtomKind::kMod) range = a % b;
    if (atom.kind == AtomKind::kMin) range = {std::min(a.min, b.min), std::min(a.max, b.max)};
    if (atom.kind == AtomKind::kMax) range = {std::max(a.min, b.min), std::max(a.max, b.max)};
  }
  cache = {epoch_, Intersection(range, atom.known.range)};
  return cache.value;
}

Range Algebra::OpaqueRange(AtomId id) {
  const Atom& atom = atoms_[id];
  if (const Poly meaning = MeaningOf(id); meaning.valid()) return Interval(meaning);
  const auto range_of = [&](const Expr& operand) {
    return Intersection(Interval(OperandOf(atom, operand)), Range::Of(operand.type()));
  };
  if (const auto choice = AsChoice(atom.expr)) {
    return Union(range_of(choice->then_value), range_of(choice->else_value));
  }
  if (const auto* cast = atom.expr.As<CastNode>()) {
    return cast->value.type().is_bool() ? Range{0, 1} : Range{};
  }
  const auto* node = atom.expr.As<OpNode>();
  if (node == nullptr) return {};
  switch (node->op) {
    case Op::kAbs: {
      const Range value = range_of(node->args[0]);
      const Range result = {std::max<int64_t>({value.min, -value.max, 0}),
                            std::max(value.max, -value.min)};
      return node->type.is_index() || Fits(result, node->type) ? result : Range{};
    }
    case Op::kPopcount:
    case Op::kClz:
      return {0, node->type.bits};
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kShr:
    case Op::kTruncDiv:
    case Op::kTruncMod:
      return BitRange(node->op, range_of(node->args[0]), range_of(node->args[1]));
    default:
      return {};
  }
}

int64_t Algebra::Factor(const Poly& poly) {
  if (!poly.valid()) return 1;
  int64_t common = std::abs(poly.constant());
  for (const Term& term : poly.terms()) {
    if (common == 1) break;
    int64_t product = term.coefficient;
    for (const AtomId id : term.monomial) {
      const Range wider = Range::Point(product) * Range::Point(AtomFactor(id));
      if (wider.is_point()) product = wider.min;
    }
    for (const AtomId id : term.monomial) {
      const std::optional<Term>& part = atoms_[id].known.divisible_product;
      if (!part || !term.monomial.Over(part->monomial)) continue;
      const Range other = Range::Point(term.coefficient) * Range::Point(part->coefficient);
      if (other.is_point() && std::abs(other.min) > std::abs(product)) product = other.min;
    }
    common = std::gcd(common, product);
  }
  return common;
}

int64_t Algebra::AtomFactor(AtomId id) {
  const Atom& atom = atoms_[id];
  if (atom.kind == AtomKind::kVariable || atom.kind == AtomKind::kLane) return atom.known.factor;
  Cached<int64_t>& cache = caches_[id].factor;
  if (cache.epoch == epoch_) return cache.value;
  int64_t factor = 1;
  if (atom.kind == AtomKind::kOpaque) {
    const auto choice = AsChoice(atom.expr);
    factor = choice ? std::gcd(Factor(OperandOf(atom, choice->then_value)),
                               Factor(OperandOf(atom, choice->else_value)))
                    : Factor(MeaningOf(id));
  } else if (atom.kind != AtomKind::kDiv) {
    factor = std::gcd(Factor(atom.a), Factor(atom.b));
  } else if (atom.b.is_constant() && Factor(atom.a) % atom.b.constant() == 0) {
    factor = std::abs(Factor(atom.a) / atom.b.constant());
  }
  cache = {epoch_, std::max(factor, atom.known.factor)};
  return cache.value;
}

void Algebra::AddDivisionFacts(AtomId id, std::vector<Poly>& facts) {
  const Atom& atom = atoms_[id];
  const Poly self = Poly::Of(id);
  const bool is_positive = IsPositive(atom.b);
  if (is_positive && atom.kind == AtomKind::kDiv) {
    const bool is_exact = atom.b.is_constant() && Factor(atom.a) % atom.b.constant() == 0;
    const Poly remainder = is_exact ? Poly() : Compound(AtomKind::kMod, atom.a, atom.b);
    const Poly zero = atom.a - self * atom.b - remainder;
    facts.push_back(zero);
    facts.push_back(-zero);
    if (atom.b.is_constant()) return;
  } else if (is_positive && !atom.b.is_constant()) {
    facts.push_back(atom.b - 1 - self);
    if (AtomRange(id).min < 0) facts.push_back(self);
  }
  if (Interval(atom.a).min >= 0 && (is_positive || Interval(atom.b).min >= 0)) {
    facts.push_back(atom.a - self);
  }
}

std::vector<Poly> Algebra::FactsAbout(AtomId id) {
  const Atom& atom = atoms_[id];
  const Poly self = Poly::Of(id);
  const auto count = static_cast<ptrdiff_t>(std::min(atom.facts.size(), kMaxFacts));
  std::vector<Poly> facts(atom.facts.rbegin(), atom.facts.rbegin() + count);
  if (atom.kind == AtomKind::kMin || atom.kind == AtomKind::kMax) {
    const int64_t sign = atom.kind == AtomKind::kMin ? 1 : -1;
    facts.push_back((atom.a - self) * sign);
    facts.push_back((atom.b - self) * sign);
  } else if (atom.has_operands()) {
    AddDivisionFacts(id, facts);
  } else if (const Poly meaning = MeaningOf(id); meaning.valid()) {
    facts.push_back(self - meaning);
    facts.push_back(meaning - self);
  }
  const Range range = AtomRange(id);
  for (const Poly& bound : {IsFinite(range.min) ? self - range.min : Poly::Invalid(),
                            IsFinite(range.max) ? range.max - self : Poly::Invalid()}) {
    if (std::find(facts.begin(), facts.end(), bound) == facts.end()) facts.push_back(bound);
  }
  std::erase_if(facts, [](const Poly& fact) { return !fact.valid(); });
  return facts;
}

// A lower bound on `poly` from one fact about an atom whose coefficient in it is given.
int64_t Algebra::Eliminate(const Poly& poly, const Poly& coefficient, AtomId id, const Poly& fact,
                           int64_t goal) {
  const Poly given = fact.CoefficientOf(id);
  if (given.is_constant() && coefficient.is_constant() &&
      (given.constant() > 0) != (coefficient.constant() > 0)) {
    return -kInfinity;
  }
  if (const auto times = coefficient.ExactQuotient(given)) {
    return AtLeast(*times, 0) ? LowerBound(poly - *times * fact, goal) : -kInfinity;
  }
  // Both are scaled, so that scale * poly >= rest.
  const int64_t sign = AtLeast(given, 1) ? 1 : AtLeast(-given, 1) ? -1 : 0;
  if (sign == 0 || !AtLeast(coefficient * sign, 0)) return -kInfinity;
  const Poly scale = given * sign;
  const Poly rest = scale * poly - coefficient * sign * fact;
  if (scale.is_constant() && goal == kInfinity) {
    const int64_t bound = LowerBound(rest, goal);
    return IsFinite(bound) ? CeilDiv(bound, scale.constant()) : bound;
  }
  const int64_t target = goal == kInfinity ? 0 : goal;
  return AtLeast(rest - scale * (target - 1), 1) ? target : -kInfinity;
}

// A lower bound that holds for each of the two values that the atom can take.
int64_t Algebra::SplitCases(const Poly& poly, AtomId id, int64_t goal) {
  const Atom& atom = atoms_[id];
  const auto bound_both = [&](const auto& bound_case) {
    const int64_t first = bound_case(true);
    if (first == -kInfinity || (goal != kInfinity && first < goal)) return -kInfinity;
    return std::min(first, bound_case(false));
  };
  if (atom.kind == AtomKind::kMin || atom.kind == AtomKind::kMax) {
    // In the other direction the atom's facts say more.
    const Range slope = Interval(poly.CoefficientOf(id));
    if (atom.kind == AtomKind::kMin ? slope.max <= 0 : slope.min >= 0) return -kInfinity;
    return bound_both(
        [&](bool first) { return LowerBound(poly.Substitute(id, first ? atom.a : atom.b), goal); });
  }
  if (atom.kind != AtomKind::kOpaque) return -kInfinity;
  if (const auto choice = AsChoice(atom.expr)) {
    const Setting at(moment_, atom.moment);
    return bound_both([&](bool first) {
      const size_t mark = Mark();
      const Poly value = OperandOf(atom, first ? choice->then_value : choice->else_value);
      if (value.valid()) Assume(choice->condition, first);
      const int64_t bound = LowerBound(poly.Substitute(id, value), goal);
      Rollback(mark);
      return bound;
    });
  }
  const OpNode* absolute = AsOp(atom.expr, Op::kAbs);
  if (absolute == nullptr || !absolute->type.is_index()) return -kInfinity;
  return bound_both([&](bool first) {
    const size_t mark = Mark();
    const Poly value = OperandOf(atom, absolute->args[0]) * (first ? 1 : -1);
    const Setting few(fact_steps_, 4);
    AddFact(value);
    const int64_t bound = LowerBound(poly.Substitute(id, value), goal);
    Rollback(mark);
    return bound;
  });
}

// The best lower bound found before one reaches `goal`, which may be infinite.
int64_t Algebra::LowerBound(const Poly& poly, int64_t goal) {
  const Range range = Interval(poly);
  if (range.min >= goal || poly.terms().empty() || (goal != kInfinity && range.max < goal) ||
      search_depth_ > kMaxSearchDepth || --search_steps_ < 0) {
    return range.min;
  }
  const Setting deeper(search_depth_, search_depth_ + 1);

  // Every value is the constant plus a multiple of `step`, so a bound can be rounded up.
  constexpr int64_t kLarge = int64_t{1} << 60;
  const auto is_small = [](int64_t value) { return value > -kLarge && value < kLarge; };
  const int64_t step = Factor(poly.WithoutConstant());
  const auto round_up = [&](int64_t bound) {
    if (step <= 1 || !is_small(step) || !is_small(bound) || !is_small(poly.constant()))
      return bound;
    return bound + FloorMod(poly.constant() - bound, step);
  };
  const bool rounds = is_small(step) && is_small(goal) && is_small(poly.constant());
  const int64_t enough = rounds && step > 1 ? round_up(goal) - step + 1 : goal;

  const AtomId id = HighestAtom(poly);
  const Poly coefficient = poly.CoefficientOf(id);
  int64_t best = range.min;
  for (const Poly& fact : FactsAbout(id)) {
    if (best >= enough) break;
    best = std::max(best, Eliminate(poly, coefficient, id, fact, enough));
  }
  if (best < enough) best = std::max(best, SplitCases(poly, id, enough));
  return round_up(best);
}

int64_t Algebra::Search(const Poly& poly, int64_t goal) {
  if (search_depth_ == 0) search_steps_ = kMaxSearchSteps;
  return LowerBound(poly, goal);
}

bool Algebra::IsNonNegative(const Poly& poly) {
  if (poly.terms().empty()) return poly.valid() && poly.constant() >= 0;
  return Search(Expand(poly), 0) >= 0;
}

Range Algebra::RangeOf(const Poly& poly) {
  const Poly expanded = Expand(poly);
  const int64_t least = Search(expanded, kInfinity);
  return {least, -Search(-expanded, kInfinity)};
}

}  // namespace codegen::arith
