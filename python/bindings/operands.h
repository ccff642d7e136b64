#pragma once

// Python's numbers and callbacks as parts of expressions.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arrays.h"
#include "codegen/graph/graph.h"

namespace codegen::python {

// An expression, or a number that is yet to get a type.
struct Operand {
  Expr expr;
  Scalar number = 0;
  bool is_bool = false;

  // A number becomes a constant of `type`, which must hold it. An expression stays as it is.
  Expr As(DataType type) const;
  // A number takes the type that a literal has with no context.
  Expr Alone() const;
};

std::optional<Operand> ToOperand(nb::handle object);
// Of a callback's result. Throws Error.
Operand ExpectOperand(nb::handle result);
std::vector<Expr> ToIndices(const std::vector<Operand>& operands);
// The numbers take the type of the first expression.
std::vector<Expr> ToOneType(const std::vector<Operand>& operands);

using Index = std::variant<int64_t, Expr>;
// An integer where the expression is a constant.
Index FromIndex(const Expr& index);
std::vector<Index> FromIndices(const std::vector<Expr>& indices);

// `callback(*args)`.
nb::object CallWith(const nb::callable& callback, const std::vector<Expr>& args);
// The same, for a callback that gives one operand, or one operand or a sequence of them.
Spread<Expr> Formula(const nb::callable& callback);
std::vector<Operand> ExpectOperands(nb::handle result);

Op OpNamed(const std::string& name);
CombinerKind CombinerNamed(const std::string& name);

}  // namespace codegen::python

template <>
struct nanobind::detail::type_caster<codegen::python::Operand> {
  NB_TYPE_CASTER(codegen::python::Operand, const_name("Expr | float"))

  // NOLINTNEXTLINE(readability-identifier-naming): nanobind's name.
  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::optional<codegen::python::Operand> operand = codegen::python::ToOperand(source);
    if (operand) value = std::move(*operand);
    return operand.has_value();
  }
};
