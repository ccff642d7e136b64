// CodeGenGLSL: float arithmetic as written.
//
// GLSL lets a compiler reassociate, and assume that there is no NaN, except in operations that
// contribute to a `precise` variable of the same function. Conditions, arguments and subscripts do
// not count as contributing, so arithmetic that ends up anywhere else gets such a variable.
//
// Even under `precise`, Mesa folds x * 0.0 and 0.0 / x to 0.0, and in a condition it turns
// `a < b ? a : b` and `a < b && a < c` into a min that drops NaN. ES 3.0 has no `precise` at all.
// There, values pass through a uniform, which no compiler can see through.

#include <fmt/core.h>

#include <utility>

#include "codegen/codegen/codegen_glsl.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

bool HasPrecise(int version) { return version >= 310; }

bool CoversOperands(const Expr& expr) {
  return expr.type().is_float() && !expr.As<CallNode>() && !expr.As<LoadNode>();
}

bool IsFloatComparison(const Expr& expr) {
  const auto* node = expr.As<OpNode>();
  return node != nullptr && IsComparison(node->op) && node->args[0].type().is_float();
}

// Whether a driver's algebra on `expr` itself could change a float result.
bool IsFloatArithmetic(const Expr& expr) {
  if (!expr.type().is_float()) return false;
  // Compilers fold int(float(i)) to i.
  if (expr.As<CastNode>()) return true;
  const auto* node = expr.As<OpNode>();
  return node != nullptr && HasFreedom(node->op);
}

}  // namespace

void CodeGenGLSL::DeclareZero() {
  Declare("zero",
          "// Never set. What passes through it is safe from the compiler's inexact algebra.\n"
          "uniform float zero;");
}

Code CodeGenGLSL::OpaqueZero() {
  DeclareZero();
  return {kF32, "zero"};
}

Code CodeGenGLSL::Strict(const Code& value) {
  OpaqueZero();
  const std::string type = PrintType(value.type);
  // A compiler would cancel two of `^` in a row, and merge two of `|`.
  std::string result = "uintBitsToFloat(floatBitsToUint(x) + floatBitsToUint(zero))";
  if (value.type.is_bool()) {
    result =
        value.type.is_vector() ? fmt::format("notEqual(x, {}(zero))", type) : "x != bool(zero)";
  }
  Declare("Strict " + type, fmt::format("{0} Strict({0} x) {{ return {1}; }}", type, result));
  return Code::Call(value.type, "Strict", {value});
}

Code CodeGenGLSL::VisitExpr(const Expr& expr) {
  const bool needs_variable = HasPrecise(version_) && !is_covered_ && IsFloatArithmetic(expr);
  const bool outer = is_covered_;
  is_covered_ = (outer || needs_variable) && CoversOperands(expr);
  Code code = CodeGenC::VisitExpr(expr);
  is_covered_ = outer;
  // NVIDIA folds a + -a.
  const bool may_be_folded =
      IsFloatArithmetic(expr) || (expr.type().is_float() && AsOp(expr, Op::kNeg) != nullptr);
  if (IsFloatComparison(expr) || (!HasPrecise(version_) && may_be_folded)) return Strict(code);
  // Mesa moves any other variable's load to its one use, past a store through another block.
  const auto* load = expr.As<LoadNode>();
  if (!needs_variable && (load == nullptr || !aliased_.contains(load->buffer))) return code;
  const std::string name = NewName("value");
  Line(fmt::format("precise {} {} = {};", PrintType(code.type), name, code.text));
  return {code.type, name};
}

Code CodeGenGLSL::VisitForPrecise(const Expr& expr) {
  const bool outer = std::exchange(is_covered_, true);
  Code code = VisitExpr(expr);
  is_covered_ = outer;
  return code;
}

void CodeGenGLSL::VisitStmt_(const LetNode* node) {
  const DataType type = node->var.type();
  if (!HasPrecise(version_) || !type.is_float() || node->value.As<LoadNode>() ||
      node->value.As<CallNode>()) {
    return CodeGenC::VisitStmt_(node);
  }
  const Code value = VisitForPrecise(node->value);
  Line(fmt::format("precise {} {} = {};", PrintType(type), NameOf(node->var), value.text));
}

void CodeGenGLSL::VisitStmt_(const AllocNode* node) {
  const Buffer& buffer = node->buffer;
  if (!HasPrecise(version_) || !buffer->is_variable() || !buffer->type.is_float()) {
    return CodeGenC::VisitStmt_(node);
  }
  const std::string init = node->init ? " = " + VisitForPrecise(node->init).text : "";
  Line(fmt::format("precise {} {}{};", PrintType(buffer->type), NameOf(buffer), init));
}

void CodeGenGLSL::VisitStmt_(const StoreNode* node) {
  if (!node->buffer->is_variable() || !node->buffer->type.is_float() || node->mask) {
    return CodeGenC::VisitStmt_(node);
  }
  const Code value = VisitForPrecise(node->value);
  Line(fmt::format("{} = {};", NameOf(node->buffer), value.text));
}

}  // namespace codegen
