#include "runtime/transfer.h"

#include <utility>

#include "codegen/runtime/device.h"
#include "runtime/faults.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

// A host tensor placed like `tensor`, whose memory stands for the range that `tensor` touches.
Tensor HostMirror(const Tensor& tensor) {
  const ByteRange range = RangeOf(tensor);
  return {HostDevice(),     HostDevice()->AllocatePadded(range.size()),
          tensor.type(),    tensor.shape(),
          tensor.strides(), -range.begin};
}

std::span<std::byte> UsedBytes(const Tensor& mirror) {
  return {mirror.memory()->host_data(), mirror.memory()->used_bytes()};
}

size_t RangeOffset(const Tensor& tensor) { return tensor.byte_offset() + RangeOf(tensor).begin; }

Tensor DownloadMirror(const Tensor& tensor) {
  Tensor mirror = HostMirror(tensor);
  tensor.device()->Download(*tensor.memory(), RangeOffset(tensor), UsedBytes(mirror));
  return mirror;
}

void UploadElements(const Tensor& to, const Tensor& from) {
  if (to.is_dense() && from.is_dense()) {
    return to.device()->Upload(*to.memory(), to.byte_offset(),
                               {from.host_data(), static_cast<size_t>(from.bytes())});
  }
  // What lies between the elements of a strided view must survive.
  const Tensor mirror = to.is_dense() ? HostMirror(to) : DownloadMirror(to);
  CopyElements(mirror, from);
  to.device()->Upload(*to.memory(), RangeOffset(to), UsedBytes(mirror));
}

}  // namespace

Tensor AllocateStrided(DataType type, Shape shape, Shape strides, std::shared_ptr<Device> device) {
  CheckShape(type, shape);
  std::shared_ptr<Memory> memory = device->AllocatePadded(RangeOf(type, shape, strides).size());
  return {std::move(device), std::move(memory), type, std::move(shape), std::move(strides)};
}

void Transfer(const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  Device& source = *from.device();
  RequireSameProcess(source);
  RequireSameProcess(*to.device());
  const bool dense = to.is_dense() && from.is_dense();
  if (source.is_host()) {
    return to.device()->is_host() ? CopyElements(to, from) : UploadElements(to, from);
  }
  if (dense && to.device()->is_host()) {
    return source.Download(*from.memory(), from.byte_offset(),
                           {to.host_data(), static_cast<size_t>(to.bytes())});
  }
  if (dense && to.device() == from.device() && to.byte_offset() == 0 && from.byte_offset() == 0) {
    return source.Copy(*to.memory(), *from.memory(), to.bytes());
  }
  Transfer(to, DownloadMirror(from));
}

}  // namespace codegen
