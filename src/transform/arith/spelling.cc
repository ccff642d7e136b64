#include "transform/arith/spelling.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "codegen/ir/make.h"

namespace codegen::arith {
namespace {

class Speller {
 public:
  Speller(const Algebra& algebra, Names names) : algebra_(algebra), names_(names) {}

  // The terms that are linear in the lane make one ramp.
  Expr Spell(const Poly& poly) const {
    Poly base = poly.constant();
    Poly stride;
    Poly rest;
    int lanes = 1;
    for (const Term& term : poly.terms()) {
      const AtomId* vector = std::find_if(term.monomial.begin(), term.monomial.end(),
                                          [&](AtomId id) { return algebra_.atom(id).lanes > 1; });
      if (vector == term.monomial.end()) {
        base = base + Poly(term);
        continue;
      }
      lanes = algebra_.atom(*vector).lanes;
      const Poly cofactor = Poly(term).CoefficientOf(*vector);
      if (algebra_.atom(*vector).kind == AtomKind::kLane && IsScalar(algebra_, cofactor)) {
        stride = stride + cofactor;
      } else {
        rest = rest + Poly(term);
      }
    }
    if (stride.is_zero()) return Sum(poly);
    const Expr ramp = MakeRamp(Sum(base), Sum(stride), lanes);
    return rest.is_zero() ? ramp : Sum(rest) + ramp;
  }

 private:
  using Rank = std::pair<AtomId, int>;

  // A product, and the sign that it has in a sum.
  struct Part {
    Expr value;
    bool is_negative = false;
    Rank rank;
  };

  Rank RankOf(const Poly& poly) const {
    Rank rank;
    for (const AtomId id : poly.Atoms()) rank = std::max(rank, algebra_.atom(id).rank);
    return rank;
  }

  Expr SpellAtom(AtomId id) const {
    const Atom& atom = algebra_.atom(id);
    if (names_ == Names::kUse && atom.known.name) return algebra_.atom(*atom.known.name).expr;
    switch (atom.kind) {
      case AtomKind::kVariable:
      case AtomKind::kOpaque:
        return atom.expr;
      case AtomKind::kLane:
        return MakeRamp(MakeIndex(0), MakeIndex(1), atom.lanes);
      case AtomKind::kDiv:
        return Spell(atom.a) / Spell(atom.b);
      case AtomKind::kMod:
        return Spell(atom.a) % Spell(atom.b);
      case AtomKind::kMin:
        return Min(Spell(atom.a), Spell(atom.b));
      case AtomKind::kMax:
        return Max(Spell(atom.a), Spell(atom.b));
    }
    return {};
  }

  Part SpellTerm(const Term& term) const {
    std::vector<AtomId> atoms(term.monomial.begin(), term.monomial.end());
    // Arguments go last, in their own order: i * h * w.
    const auto order = [&](AtomId id) {
      const Atom& atom = algebra_.atom(id);
      return std::pair(
          atom.kind == AtomKind::kVariable && !atom.known.entered && !atom.known.definition, id);
    };
    std::sort(atoms.begin(), atoms.end(), [&](AtomId a, AtomId b) { return order(a) < order(b); });
    Expr product;
    for (const AtomId id : atoms) product = product ? product * SpellAtom(id) : SpellAtom(id);
    const int64_t scale = std::abs(term.coefficient);
    return {scale == 1 ? product : product * scale, term.coefficient < 0, RankOf(Poly(term))};
  }

  // The atom that most terms share, if two do.
  std::optional<AtomId> CommonAtom(const Poly& poly) const {
    std::optional<AtomId> best;
    ptrdiff_t most = 1;
    for (const AtomId id : poly.Atoms()) {
      const auto count = std::count_if(poly.terms().begin(), poly.terms().end(),
                                       [&](const Term& term) { return term.monomial.Has(id); });
      if (count > most) best = id;
      most = std::max(most, count);
    }
    return best;
  }

  // Moves a product with the atom in it from `poly` into a part.
  Part FactorOut(Poly& poly, AtomId id) const {
    Poly cofactor = poly.CoefficientOf(id);
    Poly factor = Poly::Of(id);
    poly = poly - cofactor * factor;
    int64_t scale = std::abs(cofactor.constant());
    bool is_negative = cofactor.constant() <= 0;
    for (const Term& term : cofactor.terms()) {
      scale = std::gcd(scale, term.coefficient);
      is_negative &= term.coefficient < 0;
    }
    cofactor = cofactor.Quotient(is_negative ? -scale : scale);
    const Rank rank = std::max(RankOf(cofactor), algebra_.atom(id).rank);
    // The rest may be a multiple too, as in (h - 2) * (w - 2).
    if (const auto more = poly.ExactQuotient(cofactor); more && !more->is_zero()) {
      const Poly whole = factor * (is_negative ? -scale : scale) + *more;
      if (whole.valid()) {
        poly = 0;
        return {Sum(cofactor) * Sum(whole), false, rank};
      }
    }
    const Expr product = RankOf(cofactor) > algebra_.atom(id).rank ? Sum(cofactor) * SpellAtom(id)
                                                                   : SpellAtom(id) * Sum(cofactor);
    return {scale == 1 ? product : product * scale, is_negative, rank};
  }

  // Moves terms with one coefficient into a part, as in (i * c + j) * 4.
  void FactorOutScales(Poly& poly, std::vector<Part>& parts) const {
    for (const Term& term : std::vector<Term>(poly.terms())) {
      const int64_t scale = term.coefficient;
      if (scale < 2) continue;
      Poly group;
      for (const Term& other : poly.terms()) {
        if (std::abs(other.coefficient) == scale) group = group + Poly(other);
      }
      if (group.terms().size() < 2) continue;
      parts.push_back({Sum(group.Quotient(scale)) * scale, false, RankOf(group)});
      poly = poly - group;
    }
  }

  Expr Sum(Poly poly) const {
    if (poly.is_constant()) return MakeIndex(poly.constant());
    std::vector<Part> parts;
    if (poly.terms().size() > 1) {
      while (const auto common = CommonAtom(poly)) parts.push_back(FactorOut(poly, *common));
      FactorOutScales(poly, parts);
    }
    for (const Term& term : poly.terms()) parts.push_back(SpellTerm(term));
    std::sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) {
      return std::tuple(a.rank.first, -a.value->size, a.value->hash) <
             std::tuple(b.rank.first, -b.value->size, b.value->hash);
    });
    int64_t constant = poly.constant();
    Expr sum;
    const auto first = std::find_if(parts.begin(), parts.end(),
                                    [](const Part& part) { return !part.is_negative; });
    if (first != parts.end()) {
      std::rotate(parts.begin(), first, first + 1);
    } else if (constant != 0) {
      sum = MakeIndex(std::exchange(constant, 0));
    }
    for (const Part& part : parts) {
      if (sum) {
        sum = part.is_negative ? sum - part.value : sum + part.value;
      } else {
        sum = part.is_negative ? -part.value : part.value;
      }
    }
    if (constant == 0) return sum;
    return constant > 0 ? sum + constant : sum - -constant;
  }

  const Algebra& algebra_;
  Names names_;
};

}  // namespace

bool IsScalar(const Algebra& algebra, const Poly& poly) {
  for (const Term& term : poly.terms()) {
    for (const AtomId id : term.monomial) {
      if (algebra.atom(id).lanes > 1) return false;
    }
  }
  return true;
}

Expr Spell(const Algebra& algebra, const Poly& poly, int lanes, Names names) {
  return MakeBroadcast(Speller(algebra, names).Spell(poly), lanes);
}

}  // namespace codegen::arith
