#include "transform/fragments/invert.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <tuple>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/arith/algebra.h"
#include "transform/arith/spelling.h"

namespace codegen {
namespace {

using arith::AtomId;
using arith::AtomKind;
using arith::Poly;

// Spells shifts and masks as the products, quotients and remainders that they are.
class BitsAsDigits : public IRMutator {
 protected:
  using IRMutator::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    const bool is_binary = node->type == kIndex && node->args.size() == 2;
    const int64_t by = is_binary ? AsInt(node->args[1]).value_or(-1) : -1;
    if (by >= 0 && by < 31 && (node->op == Op::kShl || node->op == Op::kShr)) {
      return MakeOp(node->op == Op::kShl ? Op::kMul : Op::kDiv,
                    {VisitExpr(node->args[0]), MakeIndex(int64_t{1} << by)});
    }
    if (by >= 0 && by < (1 << 30) && node->op == Op::kAnd &&
        std::has_single_bit(static_cast<uint64_t>(by + 1))) {
      return VisitExpr(node->args[0]) % (by + 1);
    }
    return IRMutator::VisitExpr_(node);
  }
};

// `(whole / weight) % radix`. The highest digit has no radix.
struct Digit {
  Poly whole;
  Poly weight = 1;
  std::optional<Poly> radix = {};
};

// One unknown of a sum, counted so that it starts at 0 and has a positive stride.
struct Unknown {
  AtomId atom;
  Poly stride;
  Poly first = {};
  Poly count = {};
  bool is_reversed = false;
  // What to divide by to find it.
  Expr divisor = {};
};

struct Sum {
  std::vector<Unknown> unknowns;
  Poly known;
  std::vector<Expr> requirements;
};

// A guess at the order of strides, which is then proved.
std::tuple<int, int64_t, int64_t> Magnitude(const Unknown& unknown) {
  const Poly& stride = unknown.stride;
  const int64_t later_first = -static_cast<int64_t>(unknown.atom);
  if (stride.terms().empty()) return {0, std::abs(stride.constant()), later_first};
  const arith::Term& highest = stride.terms()[0];
  return {highest.monomial.degree(), std::abs(highest.coefficient), later_first};
}

bool IsNegative(const Poly& stride) {
  return (stride.terms().empty() ? stride.constant() : stride.terms()[0].coefficient) < 0;
}

class Solver {
 public:
  Solver(const std::vector<Axis>& axes, Analyzer& analyzer) : axes_(axes), analyzer_(analyzer) {
    for (const Axis& axis : axes) {
      algebra_.VariableAtom(axis.var);
      all_.insert(axis.var.get());
    }
    open_ = all_;
  }

  Inverse Run(const std::vector<Equation>& equations) {
    for (const Axis& axis : axes_) {
      if (analyzer_.CanProve(axis.end <= axis.begin + 1)) Settle(axis, axis.begin);
    }
    const Analyzer::Scope scope(analyzer_);
    for (const Axis& axis : axes_) analyzer_.Assume(axis.begin < axis.end);
    for (const Equation& equation : equations) {
      pending_.push_back({ToPoly(BitsAsDigits().VisitExpr(equation.index)), equation.value});
    }
    while (SolveOne() || JoinDigits()) {
    }
    for (const Pending& left : pending_) {
      result_.conditions.push_back(Eq(Spell(left.index), left.value));
    }
    for (const Found& found : digits_) {
      if (found.is_joined) continue;
      result_.conditions.push_back(Eq(Spell(Poly::Of(found.atom)), found.value));
    }
    for (const Axis& axis : axes_) {
      if (open_.contains(axis.var.get())) result_.unsolved.push_back(axis.var);
    }
    return std::move(result_);
  }

 private:
  struct Pending {
    Poly index;
    Expr value;
  };
  struct Found {
    AtomId atom;
    Digit digit;
    Var value;
    bool is_joined = false;
  };

  Poly ToPoly(const Expr& expr) { return algebra_.ToPoly(expr); }
  Expr Spell(const Poly& poly) const { return arith::Spell(algebra_, poly); }
  bool IsOpen(const Poly& poly) const { return Uses(Spell(poly), open_); }
  bool IsFixed(const Poly& poly) const { return poly.valid() && !Uses(Spell(poly), all_); }
  bool IsPositive(const Poly& poly) { return poly.valid() && analyzer_.CanProve(Spell(poly) > 0); }

  const Axis* AxisOf(AtomId atom) const {
    const Expr& expr = algebra_.atom(atom).expr;
    const auto found = std::find_if(axes_.begin(), axes_.end(),
                                    [&](const Axis& axis) { return axis.var.SameAs(expr); });
    return found == axes_.end() ? nullptr : &*found;
  }

  std::optional<Digit> AsDigit(AtomId id) const {
    const arith::Atom& atom = algebra_.atom(id);
    if ((atom.kind != AtomKind::kDiv && atom.kind != AtomKind::kMod) || !IsFixed(atom.b)) {
      return std::nullopt;
    }
    Digit digit{atom.a};
    const std::optional<AtomId> operand = atom.a.AsAtom();
    const std::optional<Digit> inner = operand ? AsDigit(*operand) : std::nullopt;
    if (inner && (!inner->radix || inner->radix->ExactQuotient(atom.b))) digit = *inner;
    if (atom.kind == AtomKind::kMod) return Digit{digit.whole, digit.weight, atom.b};
    const Poly weight = digit.weight * atom.b;
    if (!weight.valid()) return std::nullopt;
    return Digit{digit.whole, weight,
                 digit.radix ? digit.radix->ExactQuotient(atom.b) : std::nullopt};
  }

  // None unless the index is linear in its unknowns.
  std::optional<Sum> AsSum(Poly index) {
    for (const Found& found : digits_) index = index.Substitute(found.atom, ToPoly(found.value));
    Sum sum;
    sum.known = index;
    for (const AtomId atom : index.Atoms()) {
      if (!IsOpen(Poly::Of(atom))) continue;
      const Poly stride = index.CoefficientOf(atom);
      if (!IsFixed(stride) || (AxisOf(atom) == nullptr && !AsDigit(atom))) return std::nullopt;
      sum.unknowns.push_back({atom, stride});
      sum.known = sum.known - stride * Poly::Of(atom);
    }
    if (!sum.known.valid() || !Arrange(sum)) return std::nullopt;
    return sum;
  }

  bool FindRange(Unknown& unknown, std::vector<Expr>& requirements) {
    if (const Axis* axis = AxisOf(unknown.atom)) {
      unknown.first = ToPoly(axis->begin);
      unknown.count = ToPoly(ExtentOf(*axis));
      return true;
    }
    const Digit digit = *AsDigit(unknown.atom);
    for (const Poly& size : {digit.weight, digit.radix.value_or(1)}) {
      if (!IsPositive(size)) requirements.push_back(Spell(size) > 0);
    }
    if (digit.radix) {
      unknown.count = *digit.radix;
      return true;
    }
    const Interval range = analyzer_.IntervalOver(Spell(digit.whole), axes_);
    if (!range.min || !range.max) return false;
    const Expr weight = Spell(digit.weight);
    unknown.first = ToPoly(analyzer_.Simplify(range.min / weight));
    unknown.count = ToPoly(analyzer_.Simplify(range.max / weight)) - unknown.first + 1;
    return true;
  }

  // Sorts the unknowns by stride, such that each stride exceeds all that smaller ones can add.
  bool Arrange(Sum& sum) {
    for (Unknown& unknown : sum.unknowns) {
      if (!FindRange(unknown, sum.requirements)) return false;
      unknown.is_reversed = IsNegative(unknown.stride);
      if (unknown.is_reversed) unknown.first = unknown.first + unknown.count - 1;
      sum.known = sum.known + unknown.stride * unknown.first;
      if (unknown.is_reversed) unknown.stride = -unknown.stride;
      if (!sum.known.valid() || !unknown.count.valid()) return false;
    }
    std::sort(sum.unknowns.begin(), sum.unknowns.end(),
              [](const Unknown& a, const Unknown& b) { return Magnitude(a) < Magnitude(b); });
    Poly span;
    Poly previous;
    for (Unknown& unknown : sum.unknowns) {
      unknown.divisor = Spell(unknown.stride);
      const Poly gap = unknown.stride - span;
      if (!IsPositive(gap)) {
        if (!gap.valid() || unknown.stride == previous || IsPositive(1 - gap)) return false;
        sum.requirements.push_back(Or(Spell(unknown.count) <= 1, Spell(gap) > 0));
        unknown.divisor = Max(unknown.divisor, Spell(span + 1));
      }
      span = span + unknown.stride * (unknown.count - 1);
      previous = unknown.stride;
    }
    return true;
  }

  void Settle(const Axis& axis, const Expr& value) {
    open_.erase(axis.var.get());
    result_.solutions.emplace_back(axis.var, value);
    result_.conditions.push_back(axis.var >= axis.begin);
    result_.conditions.push_back(axis.var < axis.end);
  }

  void Settle(const Unknown& unknown, const Expr& steps) {
    const Expr first = Spell(unknown.first);
    const Expr value = unknown.is_reversed ? first - steps : first + steps;
    if (const Axis* axis = AxisOf(unknown.atom)) return Settle(*axis, value);
    const Found found{unknown.atom, *AsDigit(unknown.atom), MakeVar("digit")};
    digits_.push_back(found);
    result_.solutions.emplace_back(found.value, value);
    if (!found.digit.radix) return;
    result_.conditions.push_back(found.value >= 0);
    result_.conditions.push_back(found.value < Spell(*found.digit.radix));
  }

  void Solve(const Sum& sum, const Expr& value) {
    Expr rest = value - Spell(sum.known);
    for (auto unknown = sum.unknowns.rbegin(); unknown != sum.unknowns.rend(); ++unknown) {
      Settle(*unknown, rest / unknown->divisor);
      rest = rest % unknown->divisor;
    }
    result_.conditions.push_back(Eq(rest, 0));
    result_.requirements.insert(result_.requirements.end(), sum.requirements.begin(),
                                sum.requirements.end());
  }

  // Takes the equation that needs the least to be required, and then has the fewest unknowns.
  bool SolveOne() {
    const auto effort = [](const Sum& sum) {
      return std::pair(sum.requirements.size(), sum.unknowns.size());
    };
    std::optional<Sum> best;
    auto chosen = pending_.end();
    for (auto equation = pending_.begin(); equation != pending_.end(); ++equation) {
      std::optional<Sum> sum = AsSum(equation->index);
      if (!sum || (best && effort(*best) <= effort(*sum))) continue;
      best = std::move(sum);
      chosen = equation;
    }
    if (!best) return false;
    Solve(*best, chosen->value);
    pending_.erase(chosen);
    return true;
  }

  // The value of `whole` if the digits that were found, which go into `used`, determine it.
  Expr Join(const Poly& whole, std::vector<Found*>& used) {
    Expr value = MakeIndex(0);
    Poly weight = 1;
    while (weight.valid()) {
      const auto next = std::find_if(digits_.begin(), digits_.end(), [&](const Found& found) {
        return found.digit.whole == whole && found.digit.weight == weight &&
               std::find(used.begin(), used.end(), &found) == used.end();
      });
      if (next == digits_.end()) break;
      used.push_back(&*next);
      value = value + next->value * Spell(weight);
      if (!next->digit.radix) return value;
      weight = weight * *next->digit.radix;
    }
    // Without the highest digit, the rest still tell apart as many values as they can count.
    const Interval range = analyzer_.IntervalOver(Spell(whole), axes_);
    if (used.empty() || !range.min || !range.max) return {};
    if (!IsPositive(weight - ToPoly(range.max) + ToPoly(range.min))) return {};
    return range.min + (value - range.min) % Spell(weight);
  }

  bool JoinDigits() {
    for (const Found& found : digits_) {
      if (found.is_joined || !IsOpen(found.digit.whole) || !(found.digit.weight == 1)) continue;
      std::vector<Found*> used;
      const Expr value = Join(found.digit.whole, used);
      if (!value || std::find(used.begin(), used.end(), &found) == used.end()) continue;
      for (Found* digit : used) digit->is_joined = true;
      pending_.push_back({found.digit.whole, value});
      return true;
    }
    return false;
  }

  const std::vector<Axis>& axes_;
  Analyzer& analyzer_;
  // Knows no facts, so that it leaves the digits of an index as they are written.
  arith::Algebra algebra_;
  VarSet all_;
  VarSet open_;
  std::vector<Pending> pending_;
  std::vector<Found> digits_;
  Inverse result_;
};

}  // namespace

Inverse Invert(const std::vector<Axis>& axes, const std::vector<Equation>& equations,
               Analyzer& analyzer) {
  return Solver(axes, analyzer).Run(equations);
}

}  // namespace codegen
