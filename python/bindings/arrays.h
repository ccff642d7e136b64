#pragma once

// Other libraries' arrays as tensors, and back, without copies.

#include <nanobind/ndarray.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bindings.h"
#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"

namespace codegen::python {

// Python's `Tensor`.
struct PyTensor {
  Tensor tensor;
  bool is_read_only = false;
};

std::vector<PyTensor> ToPython(std::vector<Tensor> tensors);

// A Python or NumPy number, or whatever else converts to one.
std::optional<Scalar> ToScalar(nb::handle object);

// With kReadNow, the tensor does not keep the array alive.
enum class Use : uint8_t { kReadNow, kRead, kWrite, kWriteIfAllowed };

// Throws Error for a type that no tensor holds.
DataType FromDlpackType(nb::dlpack::dtype dtype);
bool IsNumpyArray(nb::handle object);
// Quick views for kReadNow. Each gives a null tensor for an array that needs the general way.
Tensor BorrowNumpy(nb::handle object);
// Only of an array whose producer works in the stream of `device`.
Tensor BorrowCuda(nb::handle object, const std::shared_ptr<Device>& device);

// Takes the arrays of one call.
class ArrayImporter {
 public:
  // `device` is where they will be used. Without one, a CUDA array goes to its shared device.
  explicit ArrayImporter(std::shared_ptr<Device> device = nullptr) : device_(std::move(device)) {}

  // Throws Error, starting with "`role` '`name`'", if `array` is not one or cannot be written.
  PyTensor Import(nb::handle array, Use use, std::string_view role, std::string_view name = "");
  // Call this, without the GIL, when the work is enqueued. DLPack cannot tell an array's producer
  // to wait for our stream before it reads or reuses the memory, so this waits in its place.
  void Finish() const;

 private:
  PyTensor ImportAny(nb::handle array, Use use);
  PyTensor ImportDlpack(nb::handle array, bool is_written);
  PyTensor ImportCuda(nb::handle array, int ordinal, bool is_written);

  std::shared_ptr<Device> device_;
  bool must_wait_ = false;
};

// A view of a host tensor, else a copy.
nb::object ToNumpy(const PyTensor& tensor);

using IntPair = std::pair<int, int>;
IntPair DlpackDevice(const Tensor& tensor);
// The arguments are those of `__dlpack__`.
nb::object ToDlpack(const PyTensor& tensor, std::optional<intptr_t> stream,
                    std::optional<IntPair> max_version, std::optional<IntPair> dl_device,
                    std::optional<bool> copy);

}  // namespace codegen::python
