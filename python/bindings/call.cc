#include "call.h"

#include <utility>

#include "codegen/support/error.h"

namespace codegen::python {

CallArguments::CallArguments(const std::string& function, const std::vector<Parameter>& parameters,
                             std::shared_ptr<Device> device, const nb::tuple& args,
                             nb::handle kwargs)
    : parameters_(parameters), importer_(std::move(device)), arguments_(parameters.size()) {
  try {
    if (args.size() > parameters.size()) {
      throw Error("expected at most " + std::to_string(parameters.size()) + " arguments, but got " +
                  std::to_string(args.size()));
    }
    for (size_t i = 0; i < args.size(); ++i) Take(i, args[i]);
    if (!kwargs.is_valid()) return;
    for (const auto [name, value] : nb::borrow<nb::dict>(kwargs)) Take(PositionOf(name), value);
  } catch (const Error& error) {
    throw Error(function + ": " + error.what());
  }
}

Arguments CallArguments::ByName() const {
  Arguments named;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (IsGiven(i)) named.emplace(parameters_[i].name, arguments_[i]);
  }
  return named;
}

bool CallArguments::IsGiven(size_t i) const {
  const auto* tensor = std::get_if<Tensor>(&arguments_[i]);
  return tensor == nullptr || static_cast<bool>(*tensor);
}

size_t CallArguments::PositionOf(nb::handle name) const {
  std::string text;
  if (!nb::try_cast(name, text)) text = nb::repr(name).c_str();
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].name == text) return i;
  }
  std::string known;
  for (const Parameter& each : parameters_) known += (known.empty() ? "" : ", ") + each.name;
  throw Error("there is no parameter '" + text + "'; the parameters are: " + known);
}

void CallArguments::Take(size_t i, nb::handle value) {
  const Parameter& parameter = parameters_[i];
  if (IsGiven(i)) throw Error("argument '" + parameter.name + "' is given twice");
  if (value.is_none()) return;
  if (parameter.is_buffer) {
    const Use use = parameter.access == Access::kIn ? Use::kReadNow : Use::kWrite;
    arguments_[i] = importer_.Import(value, use, "argument", parameter.name).tensor;
  } else if (const std::optional<Scalar> scalar = ToScalar(value)) {
    arguments_[i] = *scalar;
  } else {
    throw Error("argument '" + parameter.name + "' must be a number, but is " +
                DescribeObject(value));
  }
  ++given_;
}

}  // namespace codegen::python
