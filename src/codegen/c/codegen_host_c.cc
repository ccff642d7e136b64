#include "codegen/c/codegen_host_c.h"

#include <fmt/core.h>

#include <utility>

#include "codegen/c/instructions.h"

namespace codegen {
namespace {

bool MayLookUnlikeMinusZero(const Expr& value) {
  const auto* node = value.As<OpNode>();
  if (node != nullptr) return node->op == Op::kAbs || node->op == Op::kSelect;
  return value->kind == ExprKind::kCast || value->kind == ExprKind::kIfExpr;
}

}  // namespace

std::string CodeGenHostC::Function(const std::string& name, std::string_view result,
                                   std::string_view params, std::string_view body) {
  Declare(name, fmt::format("{}{} {}({}) {{\n{}}}", dialect().helper_qualifier, result, name,
                            params, body));
  return name;
}

Code CodeGenHostC::Hide(const Code& value) {
  const std::string type = PrintType(value.type);
  const std::string name =
      Function("cg_hide_" + value.type.ToString(), type, type + " a", HidingBody(value.type));
  return Code::Call(value.type, name, {value});
}

Code CodeGenHostC::PrintCast(DataType type, Code value) {
  // Under -fno-trapping-math, GCC 12 takes (float)(int)x for trunc(x), which keeps -0.
  if (type.is_float() && value.type.is_integer()) value = Hide(value);
  return CodeGenC::PrintCast(type, std::move(value));
}

Code CodeGenHostC::PrintOp(Op op, DataType type, std::vector<Code> args) {
  const Code result = CodeGenC::PrintOp(op, type, std::move(args));
  // GCC folds a later negation into the instruction, which changes the sign of a zero.
  return op == Op::kFma ? Hide(result) : result;
}

Code CodeGenHostC::VisitExpr_(const OpNode* node) {
  if (node->op != Op::kSub || !node->type.is_float() || !MayLookUnlikeMinusZero(node->args[1])) {
    return CodeGenC::VisitExpr_(node);
  }
  // Within one expression GCC 12 takes 0 - x for -x if x cannot be -0, though it can be +0.
  const Code left = VisitExpr(node->args[0]);
  return PrintOp(Op::kSub, node->type, {left, Reuse(VisitExpr(node->args[1]))});
}

}  // namespace codegen
