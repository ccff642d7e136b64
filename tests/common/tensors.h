#pragma once

// Host tensors from and to vectors.

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "codegen/runtime/tensor.h"
#include "codegen/support/error.h"

namespace codegen {

template <typename T>
constexpr DataType TypeOf() {
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_floating_point_v<T>) return {TypeCode::kFloat, sizeof(T) * 8};
  return {std::is_signed_v<T> ? TypeCode::kInt : TypeCode::kUInt, sizeof(T) * 8};
}

template <typename T>
Tensor TensorOf(const std::vector<T>& values, Shape shape) {
  Tensor tensor = Tensor::Empty(TypeOf<T>(), std::move(shape));
  if (tensor.size() != std::ssize(values)) throw Error("the values do not fill the shape");
  std::copy(values.begin(), values.end(), tensor.data<T>());
  return tensor;
}

// Of rank 1.
template <typename T>
Tensor TensorOf(const std::vector<T>& values) {
  return TensorOf(values, {std::ssize(values)});
}

// The elements in row-major order, from any device.
template <typename T>
std::vector<T> ValuesOf(const Tensor& tensor) {
  if (tensor.type() != TypeOf<T>()) {
    throw Error(tensor.Describe() + " does not hold " + TypeOf<T>().ToString());
  }
  const Tensor host = tensor.CopyTo();
  return std::vector<T>(host.data<T>(), host.data<T>() + host.size());
}

// These two serve any float type, f16 and bf16 too.
Tensor FloatTensor(DataType type, const std::vector<double>& values);
std::vector<double> FloatsOf(const Tensor& tensor);

}  // namespace codegen
