#include "transform/arith/polynomial.h"

#include <algorithm>
#include <bit>

namespace codegen::arith {
namespace {

// Adds `b * factor` to `sum`. INT64_MIN counts as an overflow, so every value can be negated.
bool Accumulate(int64_t& sum, int64_t b, int64_t factor) {
  int64_t product = 0;
  return !__builtin_mul_overflow(b, factor, &product) &&
         !__builtin_add_overflow(sum, product, &sum) && sum != INT64_MIN;
}

}  // namespace

bool Monomial::Has(AtomId atom) const {
  for (const AtomId own : *this) {
    if (own == atom) return true;
  }
  return false;
}

std::optional<Monomial> Monomial::Times(const Monomial& other) const {
  if (degree_ + other.degree_ > kMaxDegree) return std::nullopt;
  Monomial product;
  product.degree_ = degree_ + other.degree_;
  std::merge(begin(), end(), other.begin(), other.end(), product.atoms_);
  return product;
}

std::optional<Monomial> Monomial::Over(const Monomial& other) const {
  Monomial quotient;
  int matched = 0;
  for (const AtomId atom : *this) {
    if (matched < other.degree_ && other.atoms_[matched] == atom) {
      ++matched;
    } else {
      quotient.atoms_[quotient.degree_++] = atom;
    }
  }
  if (matched < other.degree_) return std::nullopt;
  return quotient;
}

int Monomial::Compare(const Monomial& other) const {
  if (degree_ != other.degree_) return other.degree_ - degree_;
  for (int i = 0; i < degree_; ++i) {
    if (atoms_[i] != other.atoms_[i]) return atoms_[i] < other.atoms_[i] ? -1 : 1;
  }
  return 0;
}

Poly::Poly(const Term& term) {
  if (term.monomial.degree() == 0) {
    constant_ = term.coefficient;
  } else if (term.coefficient != 0) {
    terms_.push_back(term);
  }
}

std::optional<AtomId> Poly::AsAtom() const {
  if (!valid_ || constant_ != 0 || terms_.size() != 1) return std::nullopt;
  const Term& term = terms_[0];
  if (term.coefficient != 1 || term.monomial.degree() != 1) return std::nullopt;
  return *term.monomial.begin();
}

bool Poly::Has(AtomId atom) const {
  for (const Term& term : terms_) {
    if (term.monomial.Has(atom)) return true;
  }
  return false;
}

std::vector<AtomId> Poly::Atoms() const {
  std::vector<AtomId> atoms;
  for (const Term& term : terms_) {
    for (const AtomId atom : term.monomial) atoms.push_back(atom);
  }
  if (atoms.size() < 2) return atoms;
  std::sort(atoms.begin(), atoms.end());
  atoms.erase(std::unique(atoms.begin(), atoms.end()), atoms.end());
  return atoms;
}

uint64_t Poly::Hash() const {
  auto hash = static_cast<uint64_t>(constant_);
  const auto mix = [&](uint64_t value) { hash = (std::rotl(hash, 23) ^ value) * 0x100000001b3; };
  for (const Term& term : terms_) {
    mix(static_cast<uint64_t>(term.coefficient));
    for (const AtomId atom : term.monomial) mix(atom);
  }
  return hash;
}

Poly Poly::WithoutConstant() const {
  Poly result = *this;
  result.constant_ = 0;
  return result;
}

Poly Poly::TermwiseQuotient(const Term& divisor) const {
  if (!valid_) return Invalid();
  // Dividing by a monomial keeps the order of the terms.
  Poly result;
  for (const Term& term : terms_) {
    if (term.coefficient % divisor.coefficient != 0) continue;
    const auto rest = term.monomial.Over(divisor.monomial);
    if (!rest) continue;
    const int64_t coefficient = term.coefficient / divisor.coefficient;
    if (rest->degree() == 0) {
      result.constant_ = coefficient;
    } else {
      result.terms_.push_back({coefficient, *rest});
    }
  }
  if (divisor.monomial.degree() == 0 && constant_ % divisor.coefficient == 0) {
    result.constant_ = constant_ / divisor.coefficient;
  }
  return result;
}

Poly Poly::CoefficientOf(AtomId atom) const { return TermwiseQuotient({1, Monomial(atom)}); }

Poly Poly::Substitute(AtomId atom, const Poly& value) const {
  if (!Has(atom)) return *this;
  const Poly coefficient = CoefficientOf(atom);
  return *this - coefficient * Of(atom) + coefficient.Substitute(atom, value) * value;
}

Poly Poly::Quotient(const Poly& divisor) const {
  if (!divisor.valid_ || divisor.is_zero()) return Invalid();
  if (divisor.is_constant()) return TermwiseQuotient({divisor.constant_, {}});
  if (divisor.terms_.size() == 1 && divisor.constant_ == 0) {
    return TermwiseQuotient(divisor.terms_[0]);
  }
  Poly quotient;
  Poly rest = *this;
  for (size_t step = 0; step < kMaxTerms && rest.valid_; ++step) {
    const Poly part = rest.TermwiseQuotient(divisor.terms_[0]);
    if (part.is_zero()) return quotient;
    const Poly first = part.is_constant() ? part : Poly(part.terms_[0]);
    quotient = quotient + first;
    rest = rest - first * divisor;
  }
  return Invalid();
}

std::optional<Poly> Poly::ExactQuotient(const Poly& divisor) const {
  Poly quotient = Quotient(divisor);
  if (quotient * divisor == *this) return quotient;
  return std::nullopt;
}

Poly Poly::PlusMultiple(const Poly& other, int64_t factor) const {
  Poly sum(constant_);
  if (!valid_ || !other.valid_ || !Accumulate(sum.constant_, other.constant_, factor)) {
    return Invalid();
  }
  const Term* a = terms_.data();
  const Term* b = other.terms_.data();
  const Term* const a_end = a + terms_.size();
  const Term* const b_end = b + other.terms_.size();
  sum.terms_.reserve((a_end - a) + (b_end - b));
  while (a != a_end || b != b_end) {
    const int order = a == a_end ? 1 : b == b_end ? -1 : a->monomial.Compare(b->monomial);
    Term term = order <= 0 ? *a++ : Term{0, b->monomial};
    if (order >= 0 && !Accumulate(term.coefficient, b++->coefficient, factor)) return Invalid();
    if (term.coefficient != 0) sum.terms_.push_back(term);
  }
  if (sum.terms_.size() > kMaxTerms) return Invalid();
  return sum;
}

Poly Poly::TimesMonomial(const Monomial& monomial) const {
  Poly product;
  for (const Term& term : terms_) {
    const auto raised = term.monomial.Times(monomial);
    if (!raised) return Invalid();
    product.terms_.push_back({term.coefficient, *raised});
  }
  if (constant_ != 0) product.terms_.push_back({constant_, monomial});
  return product;
}

Poly operator*(const Poly& a, const Poly& b) {
  if (!a.valid_ || !b.valid_) return Poly::Invalid();
  if (a.terms_.size() < b.terms_.size()) return b * a;
  Poly product = b.constant_ == 0 ? Poly() : Poly().PlusMultiple(a, b.constant_);
  for (const Term& term : b.terms_) {
    product = product.PlusMultiple(a.TimesMonomial(term.monomial), term.coefficient);
  }
  return product;
}

bool operator==(const Poly& a, const Poly& b) {
  return a.valid_ && b.valid_ && a.constant_ == b.constant_ &&
         std::equal(a.terms_.begin(), a.terms_.end(), b.terms_.begin(), b.terms_.end(),
                    [](const Term& x, const Term& y) {
                      return x.coefficient == y.coefficient && x.monomial.Compare(y.monomial) == 0;
                    });
}

}  // namespace codegen::arith
