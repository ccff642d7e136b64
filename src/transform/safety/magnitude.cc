#include "transform/safety/magnitude.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "codegen/support/data_type.h"

namespace codegen {

Magnitude::Magnitude(double constant) {
  if (constant > 0) terms_[{}] = constant;
}

Magnitude Magnitude::Of(int factor) {
  Magnitude result;
  result.terms_[{factor}] = 1;
  return result;
}

Magnitude Magnitude::Unbounded() {
  Magnitude result;
  result.is_bounded_ = false;
  return result;
}

double Magnitude::constant() const {
  const auto found = terms_.find({});
  return found == terms_.end() ? 0 : found->second;
}

double Magnitude::largest_coefficient() const {
  double largest = 0;
  for (const auto& [monomial, coefficient] : terms_) {
    if (!monomial.empty()) largest = std::max(largest, coefficient);
  }
  return largest;
}

Magnitude Magnitude::Limited() && {
  constexpr size_t kMaxTerms = 64;
  constexpr size_t kMaxDegree = 2 * size_t{kMaxRank};
  constexpr double kMaxCoefficient = 1e30;
  const bool is_small =
      terms_.size() <= kMaxTerms && std::ranges::all_of(terms_, [](const auto& term) {
        return term.first.size() <= kMaxDegree && term.second <= kMaxCoefficient;
      });
  return is_bounded_ && is_small ? std::move(*this) : Unbounded();
}

Magnitude Magnitude::Over(const Magnitude& divisor) const {
  if (!is_bounded_ || divisor.terms_.size() != 1) return *this;
  const auto& [factors, scale] = *divisor.terms_.begin();
  // Flooring may move a quotient away from zero.
  Magnitude quotient(1);
  for (const auto& [monomial, coefficient] : terms_) {
    Monomial rest;
    std::ranges::set_difference(monomial, factors, std::back_inserter(rest));
    quotient.terms_[rest] += coefficient / scale;
  }
  return std::move(quotient).Limited();
}

Magnitude operator+(Magnitude a, const Magnitude& b) {
  a.is_bounded_ &= b.is_bounded_;
  for (const auto& [monomial, coefficient] : b.terms_) a.terms_[monomial] += coefficient;
  return std::move(a).Limited();
}

Magnitude operator*(const Magnitude& a, const Magnitude& b) {
  Magnitude product;
  if (a.is_zero() || b.is_zero()) return product;
  product.is_bounded_ = a.is_bounded_ && b.is_bounded_;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_) {
      Magnitude::Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product.terms_[both] += x * y;
    }
  }
  return std::move(product).Limited();
}

Magnitude Larger(Magnitude a, const Magnitude& b) {
  a.is_bounded_ &= b.is_bounded_;
  for (const auto& [monomial, coefficient] : b.terms_) {
    double& mine = a.terms_[monomial];
    mine = std::max(mine, coefficient);
  }
  return std::move(a).Limited();
}

}  // namespace codegen
