#pragma once

// Arithmetic on shapes and strides.

#include <cstdint>
#include <span>
#include <string>

#include "codegen/runtime/tensor.h"

namespace codegen {

// No tensor reaches further, which leaves room to round and add sizes without overflow.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 60;

constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// "f32[2, 3]".
std::string DescribeShape(DataType type, std::span<const int64_t> shape);

// Throws Error unless a tensor can have this type and shape.
void CheckShape(DataType type, std::span<const int64_t> shape);

Shape DenseStrides(std::span<const int64_t> shape);

// The bytes that a view touches, counted from its first element. `begin` is not positive.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};
// Throws Error if the range exceeds kMaxTensorBytes.
ByteRange RangeOf(DataType type, std::span<const int64_t> shape, std::span<const int64_t> strides);
inline ByteRange RangeOf(const Tensor& tensor) {
  return RangeOf(tensor.type(), tensor.shape(), tensor.strides());
}

// Whether the two place every element alike. The stride of an extent of 1 does not matter.
bool SamePlacement(std::span<const int64_t> shape, std::span<const int64_t> a,
                   std::span<const int64_t> b);

// Whether two elements of a view are at one address.
bool OverlapsItself(std::span<const int64_t> shape, std::span<const int64_t> strides);
// Whether the tensors share a byte. Interleaved views do not.
bool Overlap(const Tensor& a, const Tensor& b);

// The memory of a dense tensor under another shape.
Tensor Reshaped(const Tensor& tensor, Shape shape);

// Copies the elements between host tensors of one type and shape that do not overlap.
void CopyElements(const Tensor& to, const Tensor& from);

}  // namespace codegen
