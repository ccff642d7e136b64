#pragma once

// The activations as textbooks write them, in double precision, and benchdnn's way to judge them.

#include <vector>

#include "codegen/ops/activation.h"

namespace codegen::ops {

struct ActivationFormula {
  Activation activation;
  double alpha = 0;
  double beta = 0;

  double Forward(double x) const;
  double SlopeAtX(double x) const;
  double SlopeAtY(double y) const;

  // Whether `actual` is within the threshold of `expected`, for the source `x`.
  bool Accepts(Direction direction, DataType type, double x, double expected, double actual) const;
  // Small and large numbers of both signs, those where exp's powers end, and alpha and beta.
  std::vector<double> Sources() const;
};

// Parameters to try, of which each is an f32. The first are in the domain of every direction.
std::vector<ActivationFormula> FormulasOf(Activation activation, Direction direction);

}  // namespace codegen::ops
