#include <utility>

#include "arrays.h"
#include "call.h"
#include "codegen/runtime/module.h"
#include "codegen/support/error.h"

namespace codegen::python {
namespace {

// Python's `Function`.
struct PyFunction {
  Function function;
  std::shared_ptr<Device> device;
  std::vector<size_t> written;
};

PyFunction LookUp(const Module& module, const std::string& name) {
  PyFunction found = {module[name], module.device(), {}};
  const std::vector<Parameter>& parameters = found.function.parameters();
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_buffer && parameters[i].access != Access::kIn) found.written.push_back(i);
  }
  return found;
}

nb::object Call(const PyFunction& self, const nb::tuple& args, nb::handle kwargs) {
  const Function& function = self.function;
  CallArguments call(function.name(), function.parameters(), self.device, args, kwargs);
  {
    const nb::gil_scoped_release release;
    function.LaunchAllocating(call.in_order());
    call.Finish();
  }
  const auto take = [&](size_t i) { return std::get<Tensor>(std::move(call.in_order()[i])); };
  if (self.written.size() == 1) return nb::cast(PyTensor{take(self.written[0])});
  std::vector<Tensor> results;
  results.reserve(self.written.size());
  for (const size_t i : self.written) results.push_back(take(i));
  return ToTuple(ToPython(std::move(results)));
}

nb::object CallFunction(const PyFunction& self, const nb::args& args, const nb::kwargs& kwargs) {
  return Call(self, args, kwargs);
}

// The type's own slot. Going through `__call__` would take a fifth of a small call's time.
PyObject* CallSlot(PyObject* self, PyObject* args, PyObject* kwargs) noexcept {
  std::exception_ptr thrown;
  try {
    return Call(nb::cast<const PyFunction&>(nb::handle(self)), nb::borrow<nb::tuple>(args), kwargs)
        .release()
        .ptr();
  } catch (...) {
    thrown = std::current_exception();
  }
  // A bound function turns it into Python's.
  return PyObject_CallNoArgs(nb::cpp_function([&] { std::rethrow_exception(thrown); }).ptr());
}

std::vector<KernelTime> ProfileFunction(const PyFunction& self, const nb::args& args,
                                        const nb::kwargs& kwargs) {
  const Function& function = self.function;
  CallArguments call(function.name(), function.parameters(), self.device, args, kwargs);
  const nb::gil_scoped_release release;
  if (!call.is_complete()) function.LaunchAllocating(call.in_order());
  return function.Profile(call.in_order());
}

std::string Declare(const Parameter& parameter) {
  constexpr const char* kPrefixes[] = {"", "out ", "inout "};
  std::string text = kPrefixes[static_cast<int>(parameter.access)] + parameter.name + ": " +
                     parameter.type.ToString();
  if (!parameter.is_buffer) return text;
  text += "[";
  for (size_t i = 0; i < parameter.shape.size(); ++i) {
    text += (i > 0 ? ", " : "") + parameter.shape[i];
  }
  return text + "]";
}

void BindRecords(nb::module_& m) {
  nb::class_<Parameter>(m, "Parameter",
                        "A parameter of a function, or an input or output of a model.")
      .def_ro("name", &Parameter::name)
      .def_prop_ro("type", [](const Parameter& self) { return self.type.ToString(); })
      .def_ro("is_buffer", &Parameter::is_buffer, "False for a scalar.")
      .def_prop_ro(
          "access",
          [](const Parameter& self) {
            constexpr const char* kNames[] = {"in", "out", "inout"};
            return kNames[static_cast<int>(self.access)];
          },
          "\"in\", \"out\" or \"inout\".")
      .def_prop_ro(
          "shape", [](const Parameter& self) { return ToTuple(self.shape); },
          "The extents as written, such as (\"n\", \"c + 2\").")
      .def("__repr__", &Declare);

  nb::class_<KernelTime>(m, "KernelTime", "One launch of a kernel, on the host's clock.")
      .def_ro("kernel", &KernelTime::kernel)
      .def_ro("function", &KernelTime::function, "The function that launched it.")
      .def_ro("start_seconds", &KernelTime::start_seconds, "From the start of the call.")
      .def_ro("seconds", &KernelTime::seconds)
      .def("__repr__", [](const KernelTime& self) {
        return "<KernelTime " + self.kernel + ": " + std::to_string(self.seconds) + " s>";
      });
}

}  // namespace

void BindModules(nb::module_& m) {
  BindRecords(m);
  nb::class_<PyFunction> function(m, "Function", "One compiled function. Any thread may call it.");
  function.def_prop_ro("name", [](const PyFunction& self) { return self.function.name(); })
      .def_prop_ro(
          "parameters", [](const PyFunction& self) { return self.function.parameters(); },
          nb::rv_policy::copy)
      .def("__call__", &CallFunction,
           nb::sig("def __call__(self, /, *args: object, **kwargs: object) -> typing.Any"),
           "Enqueues the work, and gives the `out` and `inout` tensors: a tuple unless there is "
           "one.\n\n"
           "Arguments are arrays and numbers, by position or by name. An `out` that is left out\n"
           "is allocated on the device.")
      .def("profile", &ProfileFunction,
           nb::sig("def profile(self, /, *args: object, **kwargs: object) -> list[KernelTime]"),
           "Times each kernel of a call. If an output is left out, another call comes first.")
      .def("__repr__", [](const PyFunction& self) {
        std::string list;
        for (const Parameter& parameter : self.function.parameters()) {
          list += (list.empty() ? "" : ", ") + Declare(parameter);
        }
        return "<Function " + self.function.name() + "(" + list + ")>";
      });
  reinterpret_cast<PyTypeObject*>(function.ptr())->tp_call = CallSlot;

  nb::class_<Module>(m, "Module", "Compiled functions, by name.")
      .def("__getitem__", &LookUp, "name"_a, WithoutGil())
      .def(
          "__iter__", [](const Module& self) { return nb::iter(nb::cast(self.function_names())); },
          nb::sig("def __iter__(self) -> collections.abc.Iterator[str]"))
      .def_prop_ro("target", &Module::target)
      .def_prop_ro("device",
                   [](const Module& self) {
                     const nb::gil_scoped_release release;
                     return self.device();
                   })
      .def("source", &Module::source, "The generated source.")
      .def("on", &Module::On, "device"_a, WithoutGil(),
           "The same code for another device of the same backend, such as a `cuda_stream`.")
      .def("save", &Module::Save, "path"_a, WithoutGil(),
           "Writes a .cgm file, whole or not at all.")
      .def("__repr__", [](const Module& self) { return "<Module for " + self.target() + ">"; });

  m.def("load", &Module::Load, "path"_a, WithoutGil(), "Reads a module from a .cgm file.");
}

}  // namespace codegen::python
