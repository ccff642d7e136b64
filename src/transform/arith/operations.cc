// Division, modulo, min and max of polynomials.

#include <algorithm>
#include <numeric>

#include "transform/arith/algebra.h"

namespace codegen::arith {
namespace {

// The part of `a` that `divisor` plainly divides, over it. It leaves a constant in 0..divisor.
Poly PlainQuotient(const Poly& a, int64_t divisor) {
  return a.WithoutConstant().Quotient(divisor) + FloorDiv(a.constant(), divisor);
}

}  // namespace

// A dividend as `quotient * factor + remainder`.
struct Algebra::Division {
  Poly quotient;
  Poly remainder;
  int64_t factor = 1;
  // Whether the remainder is known to be at least 0 and less than the factor or the divisor.
  bool is_reduced = true;
};

Poly Algebra::Apply(AtomKind kind, const Poly& a, const Poly& b) {
  if (kind == AtomKind::kDiv) return Div(a, b);
  return kind == AtomKind::kMod ? Mod(a, b) : Extreme(kind, a, b);
}

std::optional<int64_t> Algebra::ConstantQuotient(const Poly& a, int64_t divisor) {
  if (a.is_constant()) return FloorDiv(a.constant(), divisor);
  const Poly expanded = Expand(a);
  const int64_t least = Search(expanded, kInfinity);
  if (!IsFinite(least)) return std::nullopt;
  const int64_t quotient = FloorDiv(least, divisor);
  if (!IsPositive(Poly(quotient + 1) * divisor - expanded)) return std::nullopt;
  return quotient;
}

// Finds a factor of `divisor` below which the rest of `a` stays, as 4 is for (4 * i + j) / 8.
std::optional<Algebra::Division> Algebra::SplitAtFactor(const Poly& a, int64_t divisor) {
  std::vector<int64_t> factors;
  for (const Term& term : a.terms()) factors.push_back(std::gcd(term.coefficient, divisor));
  std::sort(factors.rbegin(), factors.rend());
  factors.erase(std::unique(factors.begin(), factors.end()), factors.end());
  for (const int64_t factor : factors) {
    if (factor == 1) break;
    const Poly quotient = PlainQuotient(a, factor);
    const Poly rest = a - quotient * factor;
    if (const auto carry = ConstantQuotient(rest, factor)) {
      return Division{quotient + *carry, rest - Poly(*carry) * factor, factor};
    }
  }
  return std::nullopt;
}

// Divides terms that are multiples of `divisor` thanks to their atoms.
Poly Algebra::DivideMultiple(const Poly& a, int64_t divisor) {
  Poly sum;
  for (const Term& term : a.terms()) {
    const int64_t common = std::gcd(term.coefficient, divisor);
    const int64_t needed = divisor / common;
    Poly part = Compound(AtomKind::kDiv, Poly(term), divisor);
    for (const AtomId id : term.monomial) {
      if (FactorOf(Poly::Of(id)) % needed != 0) continue;
      part = Poly(Term{term.coefficient / common, *term.monomial.Over(Monomial(id))}) *
             Compound(AtomKind::kDiv, Poly::Of(id), needed);
      break;
    }
    sum = sum + part;
  }
  return sum;
}

Poly Algebra::DivByConstant(const Poly& a, int64_t divisor) {
  const Poly whole = PlainQuotient(a, divisor);
  const Poly rest = a - whole * divisor;
  if (!rest.valid()) return rest;
  if (const auto quotient = ConstantQuotient(rest, divisor)) return whole + *quotient;
  if (const auto split = SplitAtFactor(rest, divisor)) {
    return whole + Div(split->quotient, divisor / split->factor);
  }
  Poly multiple;
  for (const Term& term : rest.terms()) {
    if (FactorOf(Poly(term)) % divisor == 0) multiple = multiple + Poly(term);
  }
  if (!multiple.is_zero()) {
    if (const auto carry = ConstantQuotient(rest - multiple, divisor)) {
      return whole + DivideMultiple(multiple, divisor) + *carry;
    }
  }
  // (x / p + k) / q = (x + k * p) / (p * q)
  if (const auto id = rest.WithoutConstant().AsAtom()) {
    const Atom& inner = atoms_[*id];
    // With a larger divisor, a kernel that has 32-bit indices could overflow.
    constexpr int64_t kLargestMerged = int64_t{1} << 28;
    if (inner.kind == AtomKind::kDiv && inner.b.is_constant() && inner.b.constant() > 0 &&
        inner.b.constant() <= kLargestMerged / divisor) {
      Poly merged = Div(inner.a + inner.b * rest.constant(), inner.b * divisor);
      if (merged.valid()) return whole + merged;
    }
  }
  return whole + Compound(AtomKind::kDiv, rest, divisor);
}

// Takes whole multiples of `b` out of `a` where the rest cannot be negative, since a division is
// cheaper then.
std::optional<Algebra::Division> Algebra::SplitBySymbolic(const Poly& a, const Poly& b) {
  Poly quotient = a.Quotient(b);
  for (int attempt = 0; attempt < 2; ++attempt, quotient = quotient - 1) {
    const Poly rest = a - quotient * b;
    if (!IsNonNegative(rest)) continue;
    if (IsPositive(b - rest)) return Division{quotient, rest};
    if (!quotient.is_zero() && WeightOf(rest) < WeightOf(a)) {
      return Division{quotient, rest, 1, /*is_reduced=*/false};
    }
    break;
  }
  return std::nullopt;
}

Poly Algebra::Div(const Poly& a, const Poly& b) {
  if (!a.valid() || !b.valid()) return Poly::Invalid();
  if (a.is_zero() || b.is_zero()) return 0;
  if (b.is_constant()) {
    const int64_t divisor = b.constant();
    if (a.is_constant()) return FloorDiv(a.constant(), divisor);
    if (divisor == 1 || divisor == -1) return a * divisor;
    return divisor > 0 ? DivByConstant(a, divisor) : Compound(AtomKind::kDiv, a, b);
  }
  if (const auto split = SplitBySymbolic(a, b)) {
    if (split->is_reduced) return split->quotient;
    if (IsPositive(b)) return split->quotient + Compound(AtomKind::kDiv, split->remainder, b);
  }
  return Compound(AtomKind::kDiv, a, b);
}

// Under a modulo by b, x % (k * b) is as good as x.
Poly Algebra::WithoutInnerMods(const Poly& a, const Poly& b) {
  Poly result = a;
  for (const Term& term : a.terms()) {
    const Atom& inner = atoms_[*term.monomial.begin()];
    if (term.monomial.degree() != 1 || inner.kind != AtomKind::kMod) continue;
    if ((inner.b * term.coefficient).ExactQuotient(b) && IsPositive(inner.b)) {
      result = result - Poly(term) + inner.a * term.coefficient;
    }
  }
  return result.valid() ? result : a;
}

Poly Algebra::ModByConstant(const Poly& a, int64_t divisor) {
  Poly rest = FloorMod(a.constant(), divisor);
  for (const Term& term : a.terms()) {
    if (FactorOf(Poly(term)) % divisor != 0) rest = rest + Poly(term);
  }
  if (const auto quotient = ConstantQuotient(rest, divisor)) {
    return rest - Poly(*quotient) * divisor;
  }
  if (const auto split = SplitAtFactor(rest, divisor)) {
    return Mod(split->quotient, divisor / split->factor) * split->factor + split->remainder;
  }
  if (const Poly plain = WithoutInnerMods(rest, divisor); !(plain == rest)) {
    return ModByConstant(plain, divisor);
  }
  return Compound(AtomKind::kMod, rest, divisor);
}

Poly Algebra::Mod(const Poly& a, const Poly& b) {
  if (!a.valid() || !b.valid()) return Poly::Invalid();
  if (b.is_zero() || a.ExactQuotient(b)) return 0;
  Poly result;
  if (b.is_constant()) {
    if (a.is_constant()) return FloorMod(a.constant(), b.constant());
    result = b.constant() > 0 ? ModByConstant(a, b.constant()) : Compound(AtomKind::kMod, a, b);
  } else if (const auto split = SplitBySymbolic(a, b); split && split->is_reduced) {
    return split->remainder;
  } else {
    result = Compound(AtomKind::kMod, WithoutInnerMods(split ? split->remainder : a, b), b);
  }
  const auto id = result.AsAtom();
  return id ? ValueOf(*id) : result;
}

Poly Algebra::Extreme(AtomKind kind, const Poly& a, const Poly& b) {
  if (!a.valid() || !b.valid()) return Poly::Invalid();
  const auto prevails = [&](const Poly& x, const Poly& y) {
    return IsNonNegative(kind == AtomKind::kMin ? y - x : x - y);
  };
  if (prevails(a, b)) return a;
  if (prevails(b, a)) return b;
  for (const auto& [nested, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    const auto id = nested->AsAtom();
    if (!id || atoms_[*id].kind != kind) continue;
    const Atom& inner = atoms_[*id];
    if (prevails(*other, inner.b)) return Extreme(kind, inner.a, *other);
    if (prevails(*other, inner.a)) return Extreme(kind, inner.b, *other);
  }
  const auto order = [&](const Poly& p) {
    return std::pair(p.is_constant() ? std::pair(AtomId{0}, -1) : atoms_[HighestAtom(p)].rank,
                     p.Hash());
  };
  return order(a) < order(b) ? Compound(kind, b, a) : Compound(kind, a, b);
}

// The quotient that goes with a remainder, as `poly` spells it: x / p / q may be x / (p * q) there.
Poly Algebra::QuotientIn(const Poly& poly, const Atom& remainder) {
  const auto id = remainder.a.AsAtom();
  if (id && atoms_[*id].kind == AtomKind::kDiv && IsPositive(atoms_[*id].b)) {
    Poly merged = Compound(AtomKind::kDiv, atoms_[*id].a, atoms_[*id].b * remainder.b);
    if (merged.valid() && poly.Has(*merged.AsAtom())) return merged;
  }
  return Div(remainder.a, remainder.b);
}

// A shorter form of `poly` without one of its quotients or remainders, or an invalid one.
Poly Algebra::Shorten(const Poly& poly, AtomKind kind) {
  for (const AtomId id : poly.Atoms()) {
    const Atom& atom = atoms_[id];
    if (atom.kind != kind) continue;
    Poly candidate;
    if (kind == AtomKind::kMod) {
      if (poly.terms().size() < 2) continue;
      candidate = poly.Substitute(id, atom.a - QuotientIn(poly, atom) * atom.b);
    } else {
      const Poly times = poly.CoefficientOf(id).Quotient(atom.b);
      if (times.is_zero()) continue;
      candidate = poly + times * (atom.a - Mod(atom.a, atom.b) - Poly::Of(id) * atom.b);
    }
    // The identity fails for a divisor of 0.
    if (candidate.valid() && WeightOf(candidate) < WeightOf(poly) && IsPositive(atom.b)) {
      return candidate;
    }
  }
  return Poly::Invalid();
}

Poly Algebra::Recombine(Poly poly) {
  constexpr int kMaxRounds = 8;
  for (int round = 0; round < kMaxRounds; ++round) {
    Poly shorter = Shorten(poly, AtomKind::kMod);
    if (!shorter.valid()) shorter = Shorten(poly, AtomKind::kDiv);
    if (!shorter.valid()) break;
    poly = std::move(shorter);
  }
  return poly;
}

}  // namespace codegen::arith
