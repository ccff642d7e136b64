#include "bindings.h"
#include "codegen/support/error.h"

namespace codegen::python {

DataType TypeNamed(const std::string& name) {
  const std::optional<DataType> type = DataType::FromString(name);
  if (type && !type->is_vector()) return *type;
  std::string known;
  for (const DataType each : kTensorTypes) known += each.ToString() + ", ";
  throw Error("there is no type '" + name + "'; the types are: " + known + "index");
}

std::string DescribeObject(nb::handle object) {
  return std::string("a value of type ") + nb::inst_name(object).c_str();
}

}  // namespace codegen::python

NB_MODULE(_core, m) {
  using namespace codegen::python;
  // A program may well hold tensors and modules until it ends.
  nb::set_leak_warnings(false);
  m.attr("__version__") = CODEGEN_VERSION;
  TranslateErrors();
  BindTensors(m);
  BindModules(m);
  BindExprs(m);
  BindCompiler(m);
  BindBuilder(m);
  BindModels(m);
  BindGraphs(m);
  BindTuning(m);
}
