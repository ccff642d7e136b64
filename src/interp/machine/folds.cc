// Reduces and scans.

#include <algorithm>
#include <cmath>
#include <utility>

#include "interp/machine/machine.h"
#include "interp/values/float_ranges.h"

namespace codegen::interp {
namespace {

bool HasPosition(CombinerKind kind) {
  return kind == CombinerKind::kArgMin || kind == CombinerKind::kArgMax;
}

Op OpOf(CombinerKind kind) {
  constexpr Op kByKind[] = {Op::kAdd, Op::kMul, Op::kMin, Op::kMax, Op::kAnd,
                            Op::kOr,  Op::kXor, Op::kMin, Op::kMax};
  return kByKind[static_cast<int>(kind)];
}

uint64_t IdentityOf(Op op, DataType type) {
  if (type.is_float()) return Encode(op == Op::kMin ? kInfinity : -kInfinity, type);
  if (op == Op::kMin) return static_cast<uint64_t>(IntRange::OfType(type).high);
  if (op == Op::kMax) return static_cast<uint64_t>(IntRange::OfType(type).low);
  if (op == Op::kAnd) return Wrap(~uint64_t{0}, type);
  return op == Op::kMul ? 1 : 0;
}

// Keeps the better of two values and its position: the first NaN, else the first extreme value.
class PositionFinder {
 public:
  PositionFinder(Op extreme, DataType type, Freedom& freedom)
      : extreme_(extreme), type_(type), freedom_(freedom) {}

  void Add(Value& best, Value& best_at, const Value& next, const Value& next_at) {
    const Value comes_first{.bits = next_at.index() != -1 &&
                                    (best_at.index() == -1 || next_at.index() < best_at.index())};
    Value takes = Logic(Op::kAnd, Apply(Op::kEq, next, best), comes_first);
    takes = Logic(Op::kOr, takes, Apply(extreme_ == Op::kMax ? Op::kGt : Op::kLt, next, best));
    if (type_.is_float()) {
      const Value best_is_nan = Apply(Op::kIsNan, best, best);
      const Value may_yield =
          Logic(Op::kOr, Logic(Op::kNot, best_is_nan, best_is_nan), comes_first);
      takes = Logic(Op::kOr, takes, Logic(Op::kAnd, Apply(Op::kIsNan, next, next), may_yield));
    }
    const Value old = best;
    const Value old_at = best_at;
    SelectOp(kIndex, takes, next_at, old_at, best_at);
    SelectOp(type_, takes, next, old, best);
    if (!takes.is_uncertain() || !type_.is_float()) return;
    // Whichever is taken, it is the extreme of the two.
    SetRange(best, type_, FloatRangeOf(Apply(extreme_, old, next), type_));
  }

 private:
  static Value Logic(Op op, const Value& a, const Value& b) {
    Value result;
    static_cast<void>(IntegerOp(op, kBool, a, b, result));
    return result;
  }
  Value Apply(Op op, const Value& a, const Value& b) {
    Value result;
    if (type_.is_float()) {
      FloatOp(op, type_, false, a, b, freedom_, result);
    } else {
      static_cast<void>(IntegerOp(op, type_, a, b, result));
    }
    return result;
  }

  Op extreme_;
  DataType type_;
  Freedom& freedom_;
};

}  // namespace

Machine::Accumulator& Machine::AccumulatorOf(int site) { return locals_->accumulators[site]; }

void Machine::BeginFold(int site) {
  const FoldSite& fold = code_.folds[site];
  const size_t width = fold.types.size();
  locals_->accumulators.resize(code_.folds.size());
  Accumulator& accumulator = AccumulatorOf(site);
  if (fold.kind == CombinerKind::kCustom) {
    accumulator.tuple.assign(registers_ + fold.identity, registers_ + fold.identity + width);
    accumulator.terms.clear();
  } else if (fold.types[0].is_float() && fold.kind == CombinerKind::kAdd) {
    accumulator.sums.assign(width, {});
  } else if (fold.types[0].is_float() && fold.kind == CombinerKind::kMul) {
    accumulator.products.assign(width, {});
  } else {
    accumulator.tuple.assign(width, {.bits = ~uint64_t{0}});
    std::fill_n(accumulator.tuple.begin(), HasPosition(fold.kind) ? width / 2 : width,
                Value{.bits = IdentityOf(OpOf(fold.kind), fold.types[0])});
  }
}

void Machine::AddToFold(int pc, int site) {
  const FoldSite& fold = code_.folds[site];
  const size_t width = fold.types.size();
  const DataType type = fold.types[0];
  const Value* values = registers_ + fold.values;
  Accumulator& accumulator = AccumulatorOf(site);
  Value* tuple = accumulator.tuple.data();
  if (fold.kind == CombinerKind::kCustom) {
    if (freedom_.tracked && !fold.is_scan) {
      accumulator.terms.insert(accumulator.terms.end(), values, values + width);
    }
    return CallCombiner(fold, tuple, values);
  }
  if (HasPosition(fold.kind)) {
    PositionFinder finder(OpOf(fold.kind), type, freedom_);
    for (size_t i = 0, at = width / 2; at < width; ++i, ++at) {
      finder.Add(tuple[i], tuple[at], values[i], values[at]);
    }
    return;
  }
  for (size_t i = 0; i < width; ++i) {
    if (!type.is_float()) {
      ApplyInteger(pc, OpOf(fold.kind), type, Value(tuple[i]), values[i], tuple[i]);
    } else if (fold.kind == CombinerKind::kAdd) {
      accumulator.sums[i].Add(values[i], type, freedom_);
    } else if (fold.kind == CombinerKind::kMul) {
      accumulator.products[i].Add(values[i], type, freedom_);
    } else {
      FloatOp(OpOf(fold.kind), type, false, Value(tuple[i]), values[i], freedom_, tuple[i]);
    }
  }
}

void Machine::FinishFold(int site) {
  const FoldSite& fold = code_.folds[site];
  const DataType type = fold.types[0];
  const Accumulator& accumulator = AccumulatorOf(site);
  Value* results = registers_ + fold.results;
  std::ranges::copy(accumulator.tuple, results);
  for (size_t i = 0; i < accumulator.sums.size(); ++i) {
    results[i] = accumulator.sums[i].Result(type, ComputeType(type), freedom_);
  }
  for (size_t i = 0; i < accumulator.products.size(); ++i) {
    results[i] = accumulator.products[i].Result(type, freedom_);
  }
  if (accumulator.terms.empty()) return;
  const std::vector<Value> other = CombineInterleaved(fold, accumulator.terms, 0, 1);
  for (size_t i = 0; i < other.size(); ++i) AllowAlso(results[i], fold.types[i], other[i]);
}

void Machine::CallCombiner(const FoldSite& fold, Value* earlier, const Value* later) {
  const HelperSite& helper = code_.helpers[fold.helper];
  const size_t width = fold.types.size();
  std::copy_n(later, width, std::copy_n(earlier, width, registers_ + helper.params));
  const bool was_reordered = std::exchange(freedom_.reordered, true);
  steps_ += helper.body.end - helper.body.begin;
  Run(helper.body);
  freedom_.reordered = was_reordered;
  std::copy_n(registers_ + helper.results, width, earlier);
}

// Combines every `stride`th tuple from `first` on, as a tree over the odd and the even ones: the
// order least like the serial one.
std::vector<Value> Machine::CombineInterleaved(const FoldSite& fold,
                                               const std::vector<Value>& terms, size_t first,
                                               size_t stride) {
  const size_t width = fold.types.size();
  if ((first + stride) * width >= terms.size()) {
    return {terms.data() + first * width, terms.data() + (first + 1) * width};
  }
  std::vector<Value> result = CombineInterleaved(fold, terms, first, 2 * stride);
  CallCombiner(fold, result.data(),
               CombineInterleaved(fold, terms, first + stride, 2 * stride).data());
  return result;
}

}  // namespace codegen::interp
