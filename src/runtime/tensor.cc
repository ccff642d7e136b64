#include "codegen/runtime/tensor.h"

#include <fmt/format.h>

#include <utility>

#include "codegen/runtime/device.h"
#include "codegen/support/error.h"
#include "runtime/host_memory.h"
#include "runtime/strides.h"
#include "runtime/transfer.h"

namespace codegen {
namespace {

Shape CheckedStrides(DataType type, const Shape& shape, Shape strides) {
  CheckShape(type, shape);
  if (strides.empty()) return DenseStrides(shape);
  if (strides.size() != shape.size()) {
    throw Error(fmt::format("{} needs {} strides, not {}", DescribeShape(type, shape), shape.size(),
                            strides.size()));
  }
  return strides;
}

void RequireValue(const Tensor& tensor) {
  if (!tensor) throw Error("the tensor is null");
}

}  // namespace

Tensor::Tensor(std::shared_ptr<Device> device, std::shared_ptr<Memory> memory, DataType type,
               Shape shape, Shape strides, int64_t byte_offset)
    : device_(std::move(device)),
      memory_(std::move(memory)),
      type_(type),
      shape_(std::move(shape)),
      strides_(CheckedStrides(type_, shape_, std::move(strides))),
      byte_offset_(byte_offset) {
  if (!device_ || !memory_) throw Error("a tensor needs a device and memory");
  const ByteRange range = RangeOf(*this);
  if (byte_offset < -range.begin ||
      byte_offset > static_cast<int64_t>(memory_->bytes()) - range.end) {
    throw Error(fmt::format("{} with strides [{}] at byte {} reaches outside its {} bytes",
                            Describe(), fmt::join(strides_, ", "), byte_offset, memory_->bytes()));
  }
}

Tensor Tensor::Empty(DataType type, Shape shape, std::shared_ptr<Device> device) {
  Shape strides = CheckedStrides(type, shape, {});
  return AllocateStrided(type, std::move(shape), std::move(strides),
                         device ? std::move(device) : HostDevice());
}

Tensor Tensor::Zeros(DataType type, Shape shape, std::shared_ptr<Device> device) {
  Tensor tensor = Empty(type, std::move(shape), std::move(device));
  tensor.device_->Zero(*tensor.memory_);
  return tensor;
}

Tensor Tensor::Wrap(void* data, DataType type, Shape shape, Shape strides,
                    std::shared_ptr<void> owner) {
  strides = CheckedStrides(type, shape, std::move(strides));
  const ByteRange range = RangeOf(type, shape, strides);
  if (data == nullptr && range.size() > 0) {
    throw Error(fmt::format("cannot wrap a null pointer as {}", DescribeShape(type, shape)));
  }
  auto memory = std::make_shared<HostMemory>(static_cast<std::byte*>(data) + range.begin,
                                             range.size(), std::move(owner));
  return {HostDevice(),     std::move(memory),  type,
          std::move(shape), std::move(strides), -range.begin};
}

int64_t Tensor::size() const {
  int64_t count = 1;
  for (const int64_t extent : shape_) count *= extent;
  return count;
}

bool Tensor::is_dense() const {
  int64_t expected = 1;
  for (size_t i = shape_.size(); i-- > 0;) {
    if (shape_[i] > 1 && strides_[i] != expected) return size() == 0;
    expected *= shape_[i];
  }
  return true;
}

std::byte* Tensor::host_data() const {
  RequireValue(*this);
  if (!device_->is_host()) {
    throw Error(
        fmt::format("{} is on {}; copy it to the host first", Describe(), device_->info().name));
  }
  return memory_->host_data() + byte_offset_;
}

Tensor Tensor::CopyTo(std::shared_ptr<Device> device) const {
  RequireValue(*this);
  Tensor copy = Empty(type_, shape_, std::move(device));
  copy.CopyFrom(*this);
  return copy;
}

void Tensor::CopyFrom(const Tensor& source) const {
  RequireValue(*this);
  RequireValue(source);
  if (source.type_ != type_ || source.shape_ != shape_) {
    throw Error(fmt::format("cannot copy {} into {}", source.Describe(), Describe()));
  }
  if (!is_dense() && OverlapsItself(shape_, strides_)) {
    throw Error(fmt::format("cannot copy into {}: with strides [{}] it overlaps itself", Describe(),
                            fmt::join(strides_, ", ")));
  }
  Transfer(*this, Overlap(*this, source) ? source.CopyTo() : source);
  if (source.device_ != device_) source.device_->Synchronize();
}

std::string Tensor::Describe() const {
  return *this ? DescribeShape(type_, shape_) : "a null tensor";
}

}  // namespace codegen
