#include <nanobind/ndarray.h>

#include <utility>

#include "arrays.h"
#include "cuda.h"

namespace codegen::python {
namespace {

constexpr IntPair kHostDevice = {nb::device::cpu::value, 0};

nb::dlpack::dtype ToDlpackType(DataType type) {
  using Code = nb::dlpack::dtype_code;
  Code code = type.is_unsigned() ? Code::UInt : Code::Int;
  if (type.is_float()) code = type == kBF16 ? Code::Bfloat : Code::Float;
  if (type.is_bool()) code = Code::Bool;
  return {static_cast<uint8_t>(code), type.bits, 1};
}

template <typename... Traits>
nb::object ExportAs(const Tensor& tensor, DataType type) {
  const auto [kind, ordinal] = DlpackDevice(tensor);
  void* data = tensor.device()->is_host() ? tensor.host_data() : CudaData(tensor);
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  const nb::object owner = nb::cast(PyTensor{tensor});
  return nb::cast(nb::ndarray<Traits...>(data, shape.size(), shape.data(), owner,
                                         tensor.strides().data(), ToDlpackType(type), kind,
                                         ordinal));
}

template <typename Framework>
nb::object Export(const PyTensor& from, DataType type) {
  return from.is_read_only ? ExportAs<Framework, nb::ro>(from.tensor, type)
                           : ExportAs<Framework>(from.tensor, type);
}

PyTensor CopyOf(const Tensor& tensor, std::shared_ptr<Device> device) {
  const nb::gil_scoped_release release;
  return {tensor.CopyTo(std::move(device))};
}

}  // namespace

std::vector<PyTensor> ToPython(std::vector<Tensor> tensors) {
  std::vector<PyTensor> results;
  results.reserve(tensors.size());
  for (Tensor& tensor : tensors) results.push_back({std::move(tensor)});
  return results;
}

nb::object ToNumpy(const PyTensor& tensor) {
  const PyTensor host = tensor.tensor.device()->is_host() ? tensor : CopyOf(tensor.tensor, nullptr);
  if (host.tensor.type() != kBF16) return Export<nb::numpy>(host, host.tensor.type());
  const nb::object bfloat16 = nb::module_::import_("ml_dtypes").attr("bfloat16");
  return Export<nb::numpy>(host, kU16).attr("view")(bfloat16);
}

IntPair DlpackDevice(const Tensor& tensor) {
  const std::optional<CudaPlace> place = CudaPlaceOf(*tensor.device());
  return place ? IntPair(nb::device::cuda::value, place->ordinal) : kHostDevice;
}

nb::object ToDlpack(const PyTensor& tensor, std::optional<intptr_t> stream,
                    std::optional<IntPair> max_version, std::optional<IntPair> dl_device,
                    std::optional<bool> copy) {
  const std::shared_ptr<Device>& device = tensor.tensor.device();
  const IntPair own = DlpackDevice(tensor.tensor);
  const IntPair wanted = dl_device.value_or(own);
  if (wanted != own && wanted != kHostDevice) {
    throw nb::buffer_error("a tensor can be exported only to its own device or to the host");
  }
  const bool leaves_device = wanted == kHostDevice && !device->is_host();
  if (leaves_device && copy == false) {
    throw nb::buffer_error("the tensor cannot reach the host without a copy");
  }
  const bool is_copied = leaves_device || copy == true;
  const PyTensor shared =
      is_copied ? CopyOf(tensor.tensor, leaves_device ? nullptr : device) : tensor;
  if (shared.is_read_only && (!max_version || max_version->first < 1)) {
    throw nb::buffer_error("a read-only tensor needs DLPack 1.0, which can say so");
  }
  // -1 asks for no ordering, and none for the default stream.
  if (wanted != kHostDevice && stream != -1)
    MakeStreamWait(stream.value_or(0), *CudaPlaceOf(*device));
  return Export<nb::array_api>(shared, shared.tensor.type())
      .attr("__dlpack__")("max_version"_a = max_version);
}

}  // namespace codegen::python
