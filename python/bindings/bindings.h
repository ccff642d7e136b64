#pragma once

// The parts of the extension module `codegen._core`.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <vector>

#include "codegen/support/data_type.h"

namespace codegen::python {

namespace nb = nanobind;
using nb::literals::operator""_a;

// For whatever compiles, launches, waits or takes a lock.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <typename T>
using TupleOf = nb::typed<nb::tuple, T, nb::ellipsis>;

template <typename T>
TupleOf<T> ToTuple(const std::vector<T>& items) {
  return nb::steal<TupleOf<T>>(nb::tuple(nb::cast(items)).release());
}

// Throws Error, listing the types, if there is none of that name.
DataType TypeNamed(const std::string& name);
// "a value of type list", for messages.
std::string DescribeObject(nb::handle object);

void TranslateErrors();
void BindTensors(nb::module_& m);
void BindModules(nb::module_& m);
void BindExprs(nb::module_& m);
void BindCompiler(nb::module_& m);
void BindBuilder(nb::module_& m);
void BindModels(nb::module_& m);
void BindGraphs(nb::module_& m);
void BindTuning(nb::module_& m);

}  // namespace codegen::python
