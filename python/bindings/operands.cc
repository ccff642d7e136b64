#include "operands.h"

#include <algorithm>
#include <utility>

namespace codegen::python {

Expr Operand::As(DataType type) const {
  if (expr) return expr;
  if (!type.is_float()) return MakeInt(type, static_cast<int64_t>(number.BitsAs(type)));
  return MakeFloat(type, std::visit([](auto n) { return static_cast<double>(n); }, number.value()));
}

Expr Operand::Alone() const {
  if (is_bool) return As(kBool);
  return As(std::holds_alternative<double>(number.value()) ? kF32 : kIndex);
}

std::optional<Operand> ToOperand(nb::handle object) {
  if (Expr* expr = nullptr; nb::try_cast(object, expr, /*convert=*/false) && expr != nullptr) {
    return Operand{*expr};
  }
  const std::optional<Scalar> number = ToScalar(object);
  if (!number) return std::nullopt;
  const bool is_numpy_bool =
      std::string_view(Py_TYPE(object.ptr())->tp_name).starts_with("numpy.bool");
  return Operand{{}, *number, PyBool_Check(object.ptr()) || is_numpy_bool};
}

Operand ExpectOperand(nb::handle result) {
  if (std::optional<Operand> operand = ToOperand(result)) return std::move(*operand);
  throw Error("a callback must give an Expr or a number, but gave " + DescribeObject(result));
}

std::vector<Operand> ExpectOperands(nb::handle result) {
  if (!nb::isinstance<nb::tuple>(result) && !nb::isinstance<nb::list>(result)) {
    return {ExpectOperand(result)};
  }
  std::vector<Operand> operands;
  for (const nb::handle item : nb::tuple(result)) operands.push_back(ExpectOperand(item));
  return operands;
}

std::vector<Expr> ToIndices(const std::vector<Operand>& operands) {
  std::vector<Expr> indices;
  indices.reserve(operands.size());
  for (const Operand& operand : operands) {
    const DataType type = indices.emplace_back(operand.As(kIndex)).type();
    if (type == kIndex) continue;
    throw Error("an extent or a position is an index, not " + type.ToString() + "; cast it");
  }
  return indices;
}

std::vector<Expr> ToOneType(const std::vector<Operand>& operands) {
  if (operands.empty()) return {};
  const auto has_type = [](const Operand& operand) { return static_cast<bool>(operand.expr); };
  const auto is_fraction = [](const Operand& operand) {
    return std::holds_alternative<double>(operand.number.value());
  };
  auto leader = std::ranges::find_if(operands, has_type);
  if (leader == operands.end()) leader = std::ranges::find_if(operands, is_fraction);
  const DataType type = (leader == operands.end() ? operands[0] : *leader).Alone().type();
  std::vector<Expr> exprs;
  exprs.reserve(operands.size());
  for (const Operand& operand : operands) exprs.push_back(operand.As(type));
  return exprs;
}

Index FromIndex(const Expr& index) {
  const auto* constant = index.As<IntImmNode>();
  return constant != nullptr ? Index(constant->value) : Index(index);
}

std::vector<Index> FromIndices(const std::vector<Expr>& indices) {
  std::vector<Index> results;
  results.reserve(indices.size());
  for (const Expr& index : indices) results.push_back(FromIndex(index));
  return results;
}

nb::object CallWith(const nb::callable& callback, const std::vector<Expr>& args) {
  return callback(*nb::cast(args, nb::rv_policy::copy));
}

Spread<Expr> Formula(const nb::callable& callback) {
  return [callback](const std::vector<Expr>& args) {
    return ExpectOperand(CallWith(callback, args)).Alone();
  };
}

Op OpNamed(const std::string& name) {
  if (const std::optional<Op> op = OpFromName(name)) return *op;
  throw Error("there is no operation '" + name + "'");
}

CombinerKind CombinerNamed(const std::string& name) {
  constexpr std::pair<std::string_view, CombinerKind> kKinds[] = {
      {"add", CombinerKind::kAdd},      {"mul", CombinerKind::kMul},
      {"min", CombinerKind::kMin},      {"max", CombinerKind::kMax},
      {"and", CombinerKind::kAnd},      {"or", CombinerKind::kOr},
      {"xor", CombinerKind::kXor},      {"argmin", CombinerKind::kArgMin},
      {"argmax", CombinerKind::kArgMax}};
  std::string known;
  for (const auto& [each, kind] : kKinds) {
    if (each == name) return kind;
    known += (known.empty() ? "" : ", ") + std::string(each);
  }
  throw Error("there is no fold '" + name + "'; the folds are: " + known);
}

}  // namespace codegen::python
