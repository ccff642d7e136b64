#pragma once

// Random values for inputs, as bits: a float's pattern, or an integer extended to 64.

#include <cstdint>

#include "codegen/testing/check.h"
#include "testing/random.h"

namespace codegen {

uint64_t DrawValue(DataType type, InputStyle style, Random& random);
// An integer from 0 to below `limit`, or a float from 0 to below 1.
uint64_t DrawIndex(DataType type, int64_t limit, Random& random);

// These fill a dense host tensor.
void FillWithValues(const Tensor& tensor, InputStyle style, Random& random);
void FillWithIndices(const Tensor& tensor, int64_t limit, Random& random);
// Values that differ from their neighbours, and that nothing is likely to compute.
void FillWithPattern(const Tensor& tensor);

}  // namespace codegen
