#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace codegen::arith {

// Something that a polynomial does not look into. Algebra says what each one stands for.
using AtomId = uint32_t;

// A product of atoms, in ascending order.
class Monomial {
 public:
  static constexpr int kMaxDegree = 7;

  Monomial() = default;
  explicit Monomial(AtomId atom) : degree_(1), atoms_{atom} {}

  int degree() const { return degree_; }
  const AtomId* begin() const { return atoms_; }
  const AtomId* end() const { return atoms_ + degree_; }
  bool Has(AtomId atom) const;

  // Empty if the degree would be too high, or the division is not exact.
  std::optional<Monomial> Times(const Monomial& other) const;
  std::optional<Monomial> Over(const Monomial& other) const;

  // Negative, zero or positive. Higher degrees come first.
  int Compare(const Monomial& other) const;

 private:
  int degree_ = 0;
  AtomId atoms_[kMaxDegree] = {};
};

struct Term {
  int64_t coefficient = 0;
  Monomial monomial;
};

// A polynomial with integer coefficients in canonical form. One that outgrows its limits is
// invalid, and so is everything computed from it.
class Poly {
 public:
  static constexpr size_t kMaxTerms = 32;

  Poly() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): numbers are polynomials.
  Poly(int64_t constant) : constant_(constant), valid_(constant != INT64_MIN) {}
  explicit Poly(const Term& term);
  static Poly Of(AtomId atom) { return Poly(Term{1, Monomial(atom)}); }
  static Poly Invalid() { return {INT64_MIN}; }

  bool valid() const { return valid_; }
  // All but the constant.
  const std::vector<Term>& terms() const { return terms_; }
  int64_t constant() const { return constant_; }
  bool is_constant() const { return valid_ && terms_.empty(); }
  bool is_zero() const { return is_constant() && constant_ == 0; }
  // The atom, if that is all there is.
  std::optional<AtomId> AsAtom() const;
  bool Has(AtomId atom) const;
  // Each once, in ascending order.
  std::vector<AtomId> Atoms() const;
  uint64_t Hash() const;

  Poly WithoutConstant() const;
  // c in `c * atom + rest`, where the rest does not have the atom.
  Poly CoefficientOf(AtomId atom) const;
  Poly Substitute(AtomId atom, const Poly& value) const;
  // q in `q * divisor + rest`, where the divisor's first term divides no term of the rest.
  Poly Quotient(const Poly& divisor) const;
  std::optional<Poly> ExactQuotient(const Poly& divisor) const;

  friend Poly operator+(const Poly& a, const Poly& b) { return a.PlusMultiple(b, 1); }
  friend Poly operator-(const Poly& a, const Poly& b) { return a.PlusMultiple(b, -1); }
  friend Poly operator-(const Poly& a) { return Poly().PlusMultiple(a, -1); }
  friend Poly operator*(const Poly& a, const Poly& b);
  friend bool operator==(const Poly& a, const Poly& b);

 private:
  Poly PlusMultiple(const Poly& other, int64_t factor) const;
  Poly TimesMonomial(const Monomial& monomial) const;
  Poly TermwiseQuotient(const Term& divisor) const;

  std::vector<Term> terms_;
  int64_t constant_ = 0;
  bool valid_ = true;
};

}  // namespace codegen::arith
