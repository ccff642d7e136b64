// Raises the library's errors as the classes of codegen/_errors.py.

#include <string_view>

#include "bindings.h"
#include "codegen/interp/interpreter.h"
#include "codegen/runtime/model.h"

namespace codegen::python {
namespace {

// A message may quote a file that is not UTF-8.
nb::object Decode(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

const char* ClassNameOf(const Error& error) {
  if (dynamic_cast<const UnsupportedError*>(&error) != nullptr) return "UnsupportedError";
  if (dynamic_cast<const InterpretError*>(&error) != nullptr) return "InterpretError";
  if (dynamic_cast<const SourceError*>(&error) != nullptr) return "SourceError";
  if (dynamic_cast<const ShapeError*>(&error) != nullptr) return "ShapeError";
  if (dynamic_cast<const InternalError*>(&error) != nullptr) return "InternalError";
  return "Error";
}

void Raise(const Error& error) {
  const nb::object type = nb::module_::import_("codegen._errors").attr(ClassNameOf(error));
  const nb::object raised = type(Decode(error.what()));
  if (const auto* at = dynamic_cast<const SourceError*>(&error); at != nullptr && at->location()) {
    raised.attr("line") = at->location().line;
    raised.attr("column") = at->location().column;
  }
  if (const auto* refusal = dynamic_cast<const UnsupportedError*>(&error)) {
    raised.attr("capability") = Decode(refusal->capability());
  }
  PyErr_SetObject(type.ptr(), raised.ptr());
}

}  // namespace

void TranslateErrors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      try {
        Raise(error);
      } catch (nb::python_error& failure) {
        failure.restore();
      }
    }
  });
}

}  // namespace codegen::python
