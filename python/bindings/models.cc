#include <nanobind/ndarray.h>

#include "arrays.h"
#include "codegen/ir/text.h"
#include "codegen/runtime/model.h"
#include "codegen/support/file.h"

namespace codegen::python {
namespace {

using Feeds = nb::typed<nb::mapping, nb::str, nb::object>;

template <auto kMethod>
auto Feed(const Model& model, const Feeds& feeds) {
  ArrayImporter importer(model.device());
  std::map<std::string, Tensor> inputs;
  for (const nb::handle item : feeds.items()) {
    std::string name;
    if (!nb::try_cast(item[0], name)) {
      throw Error(std::string("an input's name is a string, not ") + nb::repr(item[0]).c_str());
    }
    inputs[name] = importer.Import(item[1], Use::kReadNow, "input", name).tensor;
  }
  const nb::gil_scoped_release release;
  auto results = (model.*kMethod)(inputs);
  importer.Finish();
  return results;
}

}  // namespace

void BindModels(nb::module_& m) {
  nb::class_<MemoryUse>(m, "MemoryUse", "What a model holds, in bytes.")
      .def_ro("weights", &MemoryUse::weights)
      .def_ro("activations", &MemoryUse::activations,
              "What the plan sets aside for the tensors between kernels.")
      .def_ro("live_peak", &MemoryUse::live_peak,
              "The most that those alive at one time take, which no plan can beat.");

  nb::class_<Model>(m, "Model", "A compiled graph. Any thread may run it; runs take turns.")
      .def_prop_ro("inputs", &Model::inputs, nb::rv_policy::copy)
      .def_prop_ro("outputs", &Model::outputs, nb::rv_policy::copy)
      .def_prop_ro("target", &Model::target)
      .def_prop_ro("device", &Model::device)
      .def_prop_ro("metadata", &Model::metadata, "What the importer stored with it.")
      .def_prop_ro(
          "program", [](const Model& self) { return Parse(self.ir(), "model"); },
          "The distinct functions that were built.")
      .def_prop_ro("call_count", &Model::call_count, "How many calls of them a run makes.")
      .def(
          "run",
          [](const Model& self, const Feeds& inputs) {
            return ToPython(Feed<&Model::Run>(self, inputs));
          },
          "inputs"_a, "Takes arrays by name, and gives the outputs as new tensors on the device.")
      .def("profile", &Feed<&Model::Profile>, "inputs"_a, "Runs once, and times each kernel.")
      .def("sizes", &Feed<&Model::SizesOf>, "inputs"_a, "The values that these give the symbols.")
      .def(
          "memory",
          [](const Model& self, const std::optional<std::map<std::string, int64_t>>& sizes) {
            return sizes ? self.Memory(*sizes) : self.Memory();
          },
          "sizes"_a = nb::none(), WithoutGil(), "For these values of the symbols.")
      .def("save", &Model::Save, "path"_a, WithoutGil(),
           "Writes a .cgm file with the kernels and the weights, whole or not at all.");

  m.def(
      "load_model",
      [](const std::filesystem::path& path, const std::optional<std::shared_ptr<Device>>& device) {
        return Model::Load(path, device.value_or(nullptr));
      },
      "path"_a, "device"_a = nb::none(), WithoutGil(),
      "Reads a model from a .cgm file, which may then be replaced or removed, but not "
      "overwritten.");
  m.def(
      "digest",
      [](const nb::ndarray<const char, nb::ndim<1>, nb::c_contig>& bytes) {
        const nb::gil_scoped_release release;
        return Digest({bytes.data(), bytes.size()});
      },
      "bytes"_a, nb::sig("def digest(bytes: numpy.typing.NDArray[numpy.int8]) -> str"));
}

}  // namespace codegen::python
