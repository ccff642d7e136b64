#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "codegen/support/data_type.h"

namespace codegen {

class Device;
class Memory;

using Shape = std::vector<int64_t>;

// A typed, strided view of memory on a device. Copies of a Tensor share that memory.
class Tensor {
 public:
  Tensor() = default;
  // Throws Error if the view reaches outside `memory`. Strides count elements; none means dense.
  Tensor(std::shared_ptr<Device> device, std::shared_ptr<Memory> memory, DataType type, Shape shape,
         Shape strides = {}, int64_t byte_offset = 0);

  // These allocate on `device`, or on the host without one. A size that cannot be had is an Error.
  static Tensor Empty(DataType type, Shape shape, std::shared_ptr<Device> device = nullptr);
  static Tensor Zeros(DataType type, Shape shape, std::shared_ptr<Device> device = nullptr);
  // A view of the caller's host memory, which `owner` may keep alive.
  static Tensor Wrap(void* data, DataType type, Shape shape, Shape strides = {},
                     std::shared_ptr<void> owner = nullptr);

  explicit operator bool() const { return device_ != nullptr; }
  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  int64_t byte_offset() const { return byte_offset_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const;
  int64_t bytes() const { return size() * type_.bytes(); }
  bool is_dense() const;
  const std::shared_ptr<Device>& device() const { return device_; }
  const std::shared_ptr<Memory>& memory() const { return memory_; }

  // The first element. Throws Error unless the tensor is on the host.
  std::byte* host_data() const;
  template <typename T>
  T* data() const {
    return reinterpret_cast<T*>(host_data());
  }

  // A dense copy on `device`, or on the host. Reading from a device synchronizes it.
  Tensor CopyTo(std::shared_ptr<Device> device = nullptr) const;
  // Overwrites the elements with those of `source`, which has the same type and shape.
  void CopyFrom(const Tensor& source) const;

  // "f32[2, 3]".
  std::string Describe() const;

 private:
  std::shared_ptr<Device> device_;
  std::shared_ptr<Memory> memory_;
  DataType type_;
  Shape shape_;
  Shape strides_;
  int64_t byte_offset_ = 0;
};

// A number for a scalar parameter. It takes the parameter's type: a float parameter rounds it,
// and any other must hold it exactly.
class Scalar {
 public:
  using Value = std::variant<int64_t, uint64_t, double>;

  // NOLINTBEGIN(google-explicit-constructor): numbers are passed as they are.
  Scalar(std::signed_integral auto value) : value_(static_cast<int64_t>(value)) {}
  Scalar(std::unsigned_integral auto value) : value_(static_cast<uint64_t>(value)) {}
  Scalar(std::floating_point auto value) : value_(static_cast<double>(value)) {}
  // NOLINTEND(google-explicit-constructor)

  const Value& value() const { return value_; }
  // The value as `type`: a float's bit pattern, or an integer extended to 64 bits. Throws Error if
  // it does not fit.
  uint64_t BitsAs(DataType type) const;
  std::string ToString() const;

 private:
  Value value_;
};

using Argument = std::variant<Tensor, Scalar>;
// Arguments by parameter name. An `out` parameter that is left out is allocated.
using Arguments = std::map<std::string, Argument>;

}  // namespace codegen
