#pragma once

#include <memory>
#include <string>
#include <vector>

#include "arrays.h"
#include "codegen/runtime/module.h"

namespace codegen::python {

// The arguments of a Python call, matched with a function's parameters.
class CallArguments {
 public:
  // `parameters` must outlive this. `kwargs` is a dict, or null.
  // Throws Error for an argument that fits none of them.
  CallArguments(const std::string& function, const std::vector<Parameter>& parameters,
                std::shared_ptr<Device> device, const nb::tuple& args, nb::handle kwargs);

  bool is_complete() const { return given_ == parameters_.size(); }
  // With a null tensor for each that was left out.
  std::vector<Argument>& in_order() { return arguments_; }
  Arguments ByName() const;
  void Finish() const { importer_.Finish(); }

 private:
  bool IsGiven(size_t i) const;
  size_t PositionOf(nb::handle name) const;
  void Take(size_t i, nb::handle value);

  const std::vector<Parameter>& parameters_;
  ArrayImporter importer_;
  std::vector<Argument> arguments_;
  size_t given_ = 0;
};

}  // namespace codegen::python
