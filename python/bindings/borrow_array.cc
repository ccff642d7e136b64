// Views of the commonest arrays, made without calling Python. A small launch takes less time than
// one request through DLPack's methods does.

#include <nanobind/ndarray.h>

#include <utility>

#include "arrays.h"
#include "cuda.h"

namespace codegen::python {
namespace {

// The leading members of NumPy's objects, which its binary interface has kept from 1.x to 2.x.
struct NumpyType {
  PyObject head;
  PyTypeObject* scalar_type;
  char kind;
  char code;
  char byte_order;
};
struct NumpyArray {
  PyObject head;
  char* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* base;
  NumpyType* type;
};

std::optional<DataType> TypeOf(const NumpyType& type) {
  static_assert(sizeof(long) == sizeof(int64_t));
  constexpr std::pair<char, DataType> kCodes[] = {
      {'f', kF32}, {'d', kF64}, {'e', kF16}, {'l', kI64}, {'i', kI32}, {'h', kI16},
      {'b', kI8},  {'L', kU64}, {'I', kU32}, {'H', kU16}, {'B', kU8},  {'?', kBool}};
  if (type.byte_order != '=' && type.byte_order != '|') return std::nullopt;
  for (const auto& [code, ours] : kCodes) {
    if (type.code == code) return ours;
  }
  return std::nullopt;
}

// The table of DLPack 1.3, which a type offers as `__dlpack_c_exchange_api__`.
struct ExchangeApi {
  uint32_t major_version;
  uint32_t minor_version;
  void* earlier_api;
  void* allocate;
  void* to_managed_tensor;
  void* from_managed_tensor;
  int (*describe)(void* object, nb::dlpack::dltensor* out);
  int (*current_stream)(int32_t device_type, int32_t ordinal, void** out);
};

const ExchangeApi* ExchangeApiOf(nb::handle object) {
  static const nb::handle kName = nb::str("__dlpack_c_exchange_api__").release();
  const nb::object capsule = nb::getattr(object.type(), kName, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* api =
      static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  return api->major_version == 1 && api->describe != nullptr ? api : nullptr;
}

}  // namespace

bool IsNumpyArray(nb::handle object) {
  static const nb::handle kType =
      nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(kType.ptr())) != 0;
}

Tensor BorrowNumpy(nb::handle object) {
  const auto& array = *reinterpret_cast<const NumpyArray*>(object.ptr());
  const std::optional<DataType> type = TypeOf(*array.type);
  if (!type) return {};
  Shape strides(array.strides, array.strides + array.rank);
  for (int64_t& stride : strides) {
    if (stride % type->bytes() != 0) return {};
    stride /= type->bytes();
  }
  return Tensor::Wrap(array.data, *type, {array.shape, array.shape + array.rank},
                      std::move(strides));
}

Tensor BorrowCuda(nb::handle object, const std::shared_ptr<Device>& device) {
  const std::optional<CudaPlace> place = CudaPlaceOf(*device);
  const ExchangeApi* api = place && place->is_adopted ? ExchangeApiOf(object) : nullptr;
  if (api == nullptr) return {};
  nb::dlpack::dltensor array;
  void* stream = nullptr;
  if (api->describe(object.ptr(), &array) != 0 ||
      array.device.device_type != nb::device::cuda::value ||
      array.device.device_id != place->ordinal || (array.ndim > 0 && array.strides == nullptr) ||
      api->current_stream(array.device.device_type, place->ordinal, &stream) != 0 ||
      std::max<intptr_t>(reinterpret_cast<intptr_t>(stream), 1) != place->stream) {
    PyErr_Clear();
    return {};
  }
  return WrapCuda(device, static_cast<std::byte*>(array.data) + array.byte_offset,
                  FromDlpackType(array.dtype), {array.shape, array.shape + array.ndim},
                  {array.strides, array.strides + array.ndim}, nullptr);
}

}  // namespace codegen::python
