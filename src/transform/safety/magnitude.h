#pragma once

#include <map>
#include <vector>

namespace codegen {

// An upper bound that the host can evaluate: a polynomial, with no negative coefficient, in the
// absolute values of numbered expressions. It also bounds every rearrangement of what it measures.
class Magnitude {
 public:
  // The numbers of its factors, sorted.
  using Monomial = std::vector<int>;

  Magnitude() = default;
  explicit Magnitude(double constant);
  static Magnitude Of(int factor);
  static Magnitude Unbounded();

  bool is_bounded() const { return is_bounded_; }
  bool is_zero() const { return is_bounded_ && terms_.empty(); }
  const std::map<Monomial, double>& terms() const { return terms_; }
  double constant() const;
  // Of the terms that are not constant.
  double largest_coefficient() const;

  // A bound on the quotient by a value whose absolute value is exactly `divisor`, of one term.
  Magnitude Over(const Magnitude& divisor) const;

  friend Magnitude operator+(Magnitude a, const Magnitude& b);
  friend Magnitude operator*(const Magnitude& a, const Magnitude& b);
  // A bound on both.
  friend Magnitude Larger(Magnitude a, const Magnitude& b);

 private:
  // Gives up on a polynomial that has grown too long to be worth evaluating.
  Magnitude Limited() &&;

  std::map<Monomial, double> terms_;
  bool is_bounded_ = true;
};

}  // namespace codegen
