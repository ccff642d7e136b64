#include "runtime/c_api/dlpack.h"

#include <fmt/core.h>

#include "codegen/runtime/cuda.h"
#include "codegen/support/error.h"

namespace codegen {
namespace {

// DLPack names it only from version 0.8.
constexpr int kBoolCode = 6;
// Far above any function's, and low enough to read.
constexpr int kMaxDimensions = 64;

DataType ElementTypeOf(DLDataType type) {
  const char* stem = type.code == kDLInt      ? "i"
                     : type.code == kDLUInt   ? "u"
                     : type.code == kDLFloat  ? "f"
                     : type.code == kDLBfloat ? "bf"
                                              : "?";
  const std::optional<DataType> found =
      type.code == kBoolCode && type.bits == 8
          ? kBool
          : DataType::FromString(stem + std::to_string(type.bits));
  if (found && type.lanes == 1) return *found;
  throw Error(fmt::format("there is no type for DLPack's code {} with {} bits and {} lanes",
                          type.code, type.bits, type.lanes));
}

}  // namespace

Tensor ViewOfDLTensor(const DLTensor& tensor) {
  const int rank = tensor.ndim;
  if (rank < 0 || rank > kMaxDimensions || (rank > 0 && tensor.shape == nullptr)) {
    throw Error(fmt::format("the DLTensor has no shape of {} dimensions", rank));
  }
  const DataType type = ElementTypeOf(tensor.dtype);
  const Shape shape(tensor.shape, tensor.shape + rank);
  const Shape strides = tensor.strides ? Shape(tensor.strides, tensor.strides + rank) : Shape();
  void* data = tensor.data ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  const auto [kind, index] = tensor.device;
  if (kind == kDLCPU || kind == kDLCUDAHost) return Tensor::Wrap(data, type, shape, strides);
#ifdef CODEGEN_HAS_CUDA
  if (kind == kDLCUDA) {
    return WrapCudaPointer(OpenDevice(fmt::format("cuda:device={}", index)), data, type, shape,
                           strides);
  }
#endif
  throw Error(
      fmt::format("a tensor on DLPack's device type {} cannot be used", static_cast<int>(kind)));
}

}  // namespace codegen
