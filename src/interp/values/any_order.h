#pragma once

// Sums and products of floats, with bounds that hold for every order and grouping of the terms.

#include <climits>
#include <cstdint>

#include "interp/values/operations.h"

namespace codegen::interp {

class AnyOrderSum {
 public:
  void Add(const Value& term, DataType type, const Freedom& freedom);
  // `accumulator` is the type in which a target holds partial sums.
  Value Result(DataType type, DataType accumulator, Freedom& freedom) const;

 private:
  void NoteRange(const FloatRange& range, double center, DataType type);
  double total() const;
  double RoundingError(DataType accumulator, Freedom& freedom) const;
  FloatRange Range(DataType accumulator, Freedom& freedom) const;

  // The finite terms, to twice the precision of a double, and the others.
  double sum_ = 0;
  double residue_ = 0;
  double nonfinite_ = 0;
  Value poison_;

  int64_t nonzero_terms_ = 0;
  // How far the terms' ranges reach from their values, and from zero.
  double below_ = 0;
  double above_ = 0;
  double negative_ = 0;
  double positive_ = 0;
  // Every term is a multiple of two to this power.
  int quantum_ = INT_MAX / 2;
  bool has_inexact_term_ = false;
  bool has_negative_zero_ = false;
  // The least and the greatest of the terms' possible values, and of those that they surely reach.
  FloatRange possible_;
  double highest_low_ = -kInfinity;
  double lowest_high_ = kInfinity;
  bool surely_nan_ = false;
};

class AnyOrderProduct {
 public:
  void Add(const Value& factor, DataType type, Freedom& freedom);
  Value Result(DataType type, Freedom& freedom) const;

 private:
  double product_ = 1;
  Value poison_;

  FloatRange range_ = FloatRange::Of(1);
  int64_t count_ = 0;
  // The extremes of the partial products of finite, nonzero factors.
  double largest_ = 1;
  double smallest_ = 1;
  // The product of the factors' odd significands, which says whether anything is ever rounded.
  double significand_ = 1;
};

}  // namespace codegen::interp
