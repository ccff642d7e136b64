#include <nanobind/ndarray.h>

#include <algorithm>
#include <utility>

#include "arrays.h"
#include "codegen/support/error.h"
#include "cuda.h"

namespace codegen::python {
namespace {

using ForeignArray = nb::ndarray<nb::ro>;

// Whether the object can be written is known only by asking for that.
std::optional<std::pair<ForeignArray, bool>> Borrow(nb::handle object, bool is_written) {
  if (nb::ndarray<> writable; is_written && nb::try_cast(object, writable, /*convert=*/false)) {
    if (writable.is_valid()) return std::pair(ForeignArray(writable), false);
  }
  ForeignArray array;
  if (!nb::try_cast(object, array, /*convert=*/false) || !array.is_valid()) return std::nullopt;
  return std::pair(std::move(array), true);
}

bool IsHostMemory(int device_type) {
  return device_type == nb::device::cpu::value || device_type == nb::device::cuda_host::value;
}

// `cuda` is the device whose stream the array's producer was told of, if any.
std::optional<PyTensor> View(nb::handle object, bool is_written,
                             const std::shared_ptr<Device>& cuda = nullptr,
                             std::optional<DataType> as_type = std::nullopt) {
  auto borrowed = Borrow(object, is_written);
  if (!borrowed) return std::nullopt;
  // The array takes the GIL itself when it is released.
  const auto array = std::make_shared<ForeignArray>(std::move(borrowed->first));
  const DataType type = as_type ? *as_type : FromDlpackType(array->dtype());
  Shape shape(array->shape_ptr(), array->shape_ptr() + array->ndim());
  Shape strides(array->stride_ptr(), array->stride_ptr() + array->ndim());
  void* data = const_cast<void*>(array->data());
  if (IsHostMemory(array->device_type())) {
    return {
        {Tensor::Wrap(data, type, std::move(shape), std::move(strides), array), borrowed->second}};
  }
  if (!cuda) throw Error("is not in the host's memory, and has no __dlpack_device__ for CUDA");
  return {
      {WrapCuda(cuda, data, type, std::move(shape), std::move(strides), array), borrowed->second}};
}

PyTensor ImportNumpy(nb::handle array, bool is_written) {
  if (auto tensor = View(array, is_written)) return std::move(*tensor);
  const nb::object dtype = array.attr("dtype");
  const std::string name = nb::str(dtype).c_str();
  std::optional<PyTensor> tensor;
  if (name == "bfloat16") {
    tensor = View(array.attr("view")("uint16"), is_written, nullptr, kBF16);
  } else if (std::string_view("biuf").find(nb::cast<std::string>(dtype.attr("kind"))) !=
             std::string_view::npos) {
    // It has the other byte order, or strides that are not whole elements.
    tensor = View(array.attr("astype")(dtype.attr("newbyteorder")("="), "C"), false);
  }
  if (!tensor) throw Error("has the type " + name + ", which no tensor holds");
  return std::move(*tensor);
}

nb::object CapsuleOf(nb::handle array, nb::handle stream) {
  const nb::object method = array.attr("__dlpack__");
  try {
    return method("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    // Producers from before DLPack 1.0 take no version.
    if (!error.matches(PyExc_TypeError)) throw;
    return method("stream"_a = stream);
  }
}

PyTensor ViewCapsule(nb::handle capsule, bool is_written, const std::shared_ptr<Device>& cuda) {
  if (auto tensor = View(capsule, is_written, cuda)) return std::move(*tensor);
  throw Error("gave no DLPack capsule");
}

}  // namespace

DataType FromDlpackType(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  constexpr std::pair<Code, TypeCode> kCodes[] = {{Code::Float, TypeCode::kFloat},
                                                  {Code::Int, TypeCode::kInt},
                                                  {Code::UInt, TypeCode::kUInt},
                                                  {Code::Bfloat, TypeCode::kBFloat},
                                                  {Code::Bool, TypeCode::kBool}};
  for (const auto& [theirs, ours] : kCodes) {
    const DataType type = {ours, dtype.bits, dtype.lanes};
    if (static_cast<Code>(dtype.code) != theirs) continue;
    if (std::ranges::find(kTensorTypes, type) != std::end(kTensorTypes)) return type;
  }
  throw Error("has a type that no tensor holds (DLPack code " + std::to_string(dtype.code) + ", " +
              std::to_string(dtype.bits) + " bits)");
}

std::optional<Scalar> ToScalar(nb::handle object) {
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyIndex_Check(object.ptr()) != 0) {
    if (const nb::object integer = nb::steal(PyNumber_Index(object.ptr())); integer.is_valid()) {
      int overflow = 0;
      const int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
      if (overflow == 0) return value;
      const uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr());
      if (PyErr_Occurred() == nullptr) return large;
      PyErr_Clear();
      // As a float, one just below the least i64 would pass for that.
      if (PyLong_AsDouble(integer.ptr()) == -0x1p63) return -0x1.0000000000001p63;
    }
    PyErr_Clear();
  }
  const double value = PyFloat_AsDouble(object.ptr());
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  return std::nullopt;
}

PyTensor ArrayImporter::Import(nb::handle array, Use use, std::string_view role,
                               std::string_view name) {
  const auto fail = [&](const std::string& reason) {
    return Error(std::string(role) + (name.empty() ? "" : " '" + std::string(name) + "'") + " " +
                 reason);
  };
  try {
    PyTensor tensor = ImportAny(array, use);
    if (use == Use::kWrite && tensor.is_read_only) throw Error("is written, but is read-only");
    return tensor;
  } catch (const Error& error) {
    throw fail(error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw fail(std::string("cannot be shared: ") + nb::str(error.value()).c_str());
  }
}

PyTensor ArrayImporter::ImportAny(nb::handle array, Use use) {
  const bool is_written = use >= Use::kWrite;
  if (IsNumpyArray(array)) {
    Tensor quick = use == Use::kReadNow ? BorrowNumpy(array) : Tensor();
    return quick ? PyTensor{std::move(quick)} : ImportNumpy(array, is_written);
  }
  if (PyTensor* own = nullptr; nb::try_cast(array, own, /*convert=*/false) && own != nullptr) {
    return *own;
  }
  if (use == Use::kReadNow && device_) {
    if (Tensor quick = BorrowCuda(array, device_)) return {std::move(quick)};
  }
  if (nb::hasattr(array, "__dlpack__")) return ImportDlpack(array, is_written);
  if (nb::hasattr(array, "__array_interface__")) {
    // A NumPy scalar, for one, gives a copy.
    return ImportNumpy(nb::module_::import_("numpy").attr("asarray")(array), false);
  }
  if (auto tensor = View(array, is_written)) return std::move(*tensor);
  throw Error("must be an array, but is " + DescribeObject(array));
}

PyTensor ArrayImporter::ImportDlpack(nb::handle array, bool is_written) {
  IntPair where;
  if (!nb::try_cast(array.attr("__dlpack_device__")(), where)) {
    throw Error("has a __dlpack_device__ that gives no pair of integers");
  }
  const auto [kind, ordinal] = where;
  if (IsHostMemory(kind)) return ViewCapsule(CapsuleOf(array, nb::none()), is_written, nullptr);
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value) {
    return ImportCuda(array, ordinal, is_written);
  }
  throw Error("is on a device of DLPack type " + std::to_string(kind) +
              "; only the host's and CUDA's memory can be shared");
}

PyTensor ArrayImporter::ImportCuda(nb::handle array, int ordinal, bool is_written) {
  const std::string number = std::to_string(ordinal);
  if (!device_) device_ = OpenDevice("cuda:device=" + number);
  const std::optional<CudaPlace> place = CudaPlaceOf(*device_);
  if (!place || place->ordinal != ordinal) {
    throw Error("is on CUDA device " + number + ", but must be on " +
                (place ? "CUDA device " + std::to_string(place->ordinal) + " or " : "") +
                "the host");
  }
  must_wait_ = !place->is_adopted;
  return ViewCapsule(CapsuleOf(array, nb::int_(place->stream)), is_written, device_);
}

void ArrayImporter::Finish() const {
  if (must_wait_) device_->Synchronize();
}

}  // namespace codegen::python
