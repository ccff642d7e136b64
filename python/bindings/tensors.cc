#include <utility>

#include "arrays.h"
#include "codegen/codegen/backend.h"
#include "cuda.h"

namespace codegen::python {
namespace {

// A Device, a target that names one, or the host.
using DeviceChoice = std::optional<std::variant<std::shared_ptr<Device>, std::string>>;

std::shared_ptr<Device> DeviceNamed(const std::string& target) {
  const nb::gil_scoped_release release;
  // A plug-in's or a built-in backend's options are checked by the compiler.
  FindBackend(TargetSpec::Parse(target).backend);
  return OpenDevice(target);
}

std::shared_ptr<Device> Choose(const DeviceChoice& choice) {
  if (!choice) return HostDevice();
  const auto* target = std::get_if<std::string>(&*choice);
  return target != nullptr ? DeviceNamed(*target) : std::get<std::shared_ptr<Device>>(*choice);
}

void BindDevice(nb::module_& m) {
  nb::class_<Device>(m, "Device",
                     "Where tensors live and kernels run, in the order of their calls.")
      .def_prop_ro("name", [](const Device& self) { return self.info().name; })
      .def_prop_ro("is_host", &Device::is_host, "Whether kernels work on the host's own memory.")
      .def("synchronize", &Device::Synchronize, WithoutGil(),
           "Waits for all enqueued work, and raises the error of a kernel that failed.")
      .def("__repr__", [](const Device& self) { return "<Device " + self.info().name + ">"; });

  m.def("device", &DeviceNamed, "target"_a,
        "The process's shared device for a target such as \"opencl:device=1\".");
  m.def("cuda_stream", &DeviceForCudaStream, "stream"_a, "index"_a = 0,
        "A device that enqueues its work in your stream on GPU `index`.\n\n"
        "`stream` is the address of a live CUstream, such as PyTorch's\n"
        "`current_stream().cuda_stream`, or 0 for the default stream.");
  m.def(
      "device_names",
      [](const std::string& backend) {
        FindBackend(backend);
        std::vector<std::string> names;
        for (const DeviceInfo& info : ListDevices(backend)) names.push_back(info.name);
        return names;
      },
      "backend"_a, WithoutGil(),
      "A backend's devices, in the order of its `device` option. Raises without its driver.");
}

void BindExchange(nb::class_<PyTensor>& tensor) {
  tensor
      .def("numpy", &ToNumpy, nb::sig("def numpy(self) -> numpy.typing.NDArray[typing.Any]"),
           "A view of a host tensor. From another device, a copy, which waits for its kernels.")
      .def(
          "__array__",
          [](const PyTensor& self, nb::handle dtype, std::optional<bool> copy) {
            if (copy == false && !self.tensor.device()->is_host()) {
              throw nb::value_error("the tensor cannot reach the host without a copy");
            }
            const nb::object array =
                nb::module_::import_("numpy").attr("asarray")(ToNumpy(self), dtype);
            return copy == true ? array.attr("copy")() : array;
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                  "numpy.typing.NDArray[typing.Any]"))
      .def("__dlpack__", &ToDlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Shares host or CUDA memory; `stream` is made to wait for the tensor's kernels.\n\n"
           "A tensor on any other device is copied to the host.")
      .def("__dlpack_device__", [](const PyTensor& self) { return DlpackDevice(self.tensor); });
}

template <auto kAllocate>
PyTensor Allocate(const std::string& type, Shape shape, const DeviceChoice& device) {
  std::shared_ptr<Device> chosen = Choose(device);
  const nb::gil_scoped_release release;
  return {kAllocate(TypeNamed(type), std::move(shape), std::move(chosen))};
}

void Overwrite(const PyTensor& self, nb::handle source) {
  if (self.is_read_only) throw Error("the tensor is read-only");
  ArrayImporter importer(CudaPlaceOf(*self.tensor.device()) ? self.tensor.device() : nullptr);
  const Tensor from = importer.Import(source, Use::kRead, "the source").tensor;
  const nb::gil_scoped_release release;
  self.tensor.CopyFrom(from);
  importer.Finish();
}

}  // namespace

void BindTensors(nb::module_& m) {
  BindDevice(m);
  nb::class_<PyTensor> tensor(m, "Tensor", "A typed, strided view of memory on a device.");
  tensor
      .def_static("empty", &Allocate<Tensor::Empty>, "type"_a, "shape"_a, "device"_a = nb::none(),
                  "A tensor with no contents yet, on a device or the host.")
      .def_static("zeros", &Allocate<Tensor::Zeros>, "type"_a, "shape"_a, "device"_a = nb::none(),
                  "A tensor of zeros, on a device or the host.")
      .def_prop_ro(
          "type", [](const PyTensor& self) { return self.tensor.type().ToString(); },
          "The element type, such as \"f32\".")
      .def_prop_ro("shape", [](const PyTensor& self) { return ToTuple(self.tensor.shape()); })
      .def_prop_ro(
          "strides", [](const PyTensor& self) { return ToTuple(self.tensor.strides()); },
          "In elements.")
      .def_prop_ro("device", [](const PyTensor& self) { return self.tensor.device(); })
      .def(
          "to",
          [](const PyTensor& self, const DeviceChoice& device) {
            std::shared_ptr<Device> chosen = Choose(device);
            const nb::gil_scoped_release release;
            return PyTensor{self.tensor.CopyTo(std::move(chosen))};
          },
          "device"_a = nb::none(), "A dense copy on a device, on a target's device or on the host.")
      .def("copy_from", &Overwrite, "source"_a,
           "Overwrites the elements with those of an array of the same type and shape.")
      .def("__repr__", [](const PyTensor& self) {
        return "<Tensor " + self.tensor.Describe() + " on " + self.tensor.device()->info().name +
               ">";
      });
  BindExchange(tensor);

  m.def(
      "from_dlpack",
      [](nb::handle array, std::optional<std::shared_ptr<Device>> device) {
        return ArrayImporter(device.value_or(nullptr))
            .Import(array, Use::kWriteIfAllowed, "the argument");
      },
      "array"_a, "device"_a = nb::none(),
      "A tensor that shares the memory of a host or CUDA array.\n\n"
      "`device` is the `cuda_stream` in which a CUDA array will be used, if not the shared one.");
}

}  // namespace codegen::python
