// CodeGenOpenGL: hides values from the driver's compiler where `precise` does not hold it back.
//
// Even under `precise`, Mesa folds x * 0.0 and 0.0 / x to 0.0, and in a condition it turns
// `a < b ? a : b` and `a < b && a < c` into a min that drops NaN. ES 3.0 has no `precise` at all.
// No compiler can see through a uniform, and one that is never set is zero.

#include <fmt/core.h>

#include <cmath>

#include "codegen/codegen/codegen_opengl.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

bool IsFloatComparison(const Expr& expr) {
  const auto* node = expr.As<OpNode>();
  return node != nullptr && IsComparison(node->op) && node->args[0].type().is_float();
}

}  // namespace

Code CodeGenOpenGL::OpaqueZero() {
  Declare("zero",
          "// Never set. What passes through it is safe from the compiler's inexact algebra.\n"
          "uniform float zero;");
  return {kF32, "zero"};
}

Code CodeGenOpenGL::Strict(const Code& value) {
  OpaqueZero();
  const std::string type = PrintType(value.type);
  std::string result = "uintBitsToFloat(floatBitsToUint(x) ^ floatBitsToUint(zero))";
  if (value.type.is_bool()) {
    result =
        value.type.is_vector() ? fmt::format("notEqual(x, {}(zero))", type) : "x != bool(zero)";
  }
  Declare("Strict " + type, fmt::format("{0} Strict({0} x) {{ return {1}; }}", type, result));
  return Code::Call(value.type, "Strict", {value});
}

Code CodeGenOpenGL::VisitExpr(const Expr& expr) {
  Code code = CodeGenGLSL::VisitExpr(expr);
  const bool is_at_risk = IsFloatComparison(expr) || (version() < 310 && IsFloatArithmetic(expr));
  return is_at_risk ? Strict(code) : code;
}

Code CodeGenOpenGL::VisitExpr_(const OpNode* node) {
  const bool would_cancel = version() < 310 && node->type.is_float() &&
                            (node->op == Op::kSub || node->op == Op::kDiv) &&
                            Equal(node->args[0], node->args[1]);
  if (!would_cancel) return CodeGenGLSL::VisitExpr_(node);
  const Code operand = Reuse(VisitExpr(node->args[0]));
  return PrintOp(node->op, node->type, {operand, Strict(operand)});
}

Code CodeGenOpenGL::PrintFloat(DataType type, double value) {
  if (value != 0) return CodeGenGLSL::PrintFloat(type, value);
  return std::signbit(value) ? Code::Unary(type, "-", OpaqueZero()) : OpaqueZero();
}

}  // namespace codegen
