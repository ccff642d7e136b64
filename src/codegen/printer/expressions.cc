// CodeGenC: what expressions mean. spelling.cc has how C writes them.

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "codegen/ir/make.h"
#include "codegen/printer/printer.h"
#include "ir/analysis.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

// C promises 63 levels of parentheses, and an operation adds up to two.
constexpr int kMaxNestingInOneLine = 24;
constexpr int kShallowDepth = 4;

bool CanOverflow(Op op) {
  return op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kNeg || op == Op::kShl;
}

// Whether C converts one operand to the other's type.
bool IsInfix(Op op) {
  return op <= Op::kTruncMod || (op >= Op::kAnd && op <= Op::kXor) || IsComparison(op);
}

bool IsConstant(const Expr& expr, bool value) {
  return expr.type() == kBool && AsInt(expr) == (value ? 1 : 0);
}

}  // namespace

Code CodeGenC::Printer::Nested(const Expr& expr, const std::function<Code()>& print) {
  const bool is_too_deep = ++nesting % kMaxNestingInOneLine == 0 && expr->depth > kShallowDepth;
  Code code = print();
  --nesting;
  if (is_too_deep) return hooks.Reuse(std::move(code));
  return code;
}

bool CodeGenC::Printer::WrapsThroughUnsigned(Op op, DataType type) const {
  if (dialect.signed_wraps || !type.is_signed() || !CanOverflow(op)) return false;
  // An index never overflows, but it may be negative, and C does not shift those left.
  if (type.is_index()) return op == Op::kShl;
  return type.is_vector() || type.bits >= 32;
}

Code CodeGenC::Printer::Reinterpret(DataType type, Code value) {
  if (value.type == type) return value;
  return type.is_vector() ? hooks.PrintBitcast(type, std::move(value))
                          : hooks.PrintCast(type, std::move(value));
}

Code CodeGenC::Printer::AsUnsigned(const Expr& expr) {
  const DataType type = UnsignedLike(hooks.Concrete(expr.type()));
  if (const auto value = AsInt(expr)) return hooks.VisitExpr(MakeInt(type, *value));
  const auto* node = expr.As<OpNode>();
  if (node == nullptr || !WrapsThroughUnsigned(node->op, node->type) || IsLanewise(expr)) {
    return Reinterpret(type, hooks.VisitExpr(expr));
  }
  return Nested(expr, [&] {
    std::vector<Code> args;
    for (const Expr& arg : node->args) args.push_back(AsUnsigned(arg));
    return hooks.PrintOp(node->op, type, std::move(args));
  });
}

std::vector<Code> CodeGenC::Printer::PrintOperands(const OpNode* node) {
  const Op op = node->op;
  const bool converts =
      IsInfix(op) || (dialect.typed_functions && (op == Op::kMin || op == Op::kMax));
  const bool has_variable = !AsInt(node->args.front()) || !AsInt(node->args.back());
  std::vector<Code> args;
  for (const Expr& arg : node->args) {
    const bool is_count = (op == Op::kShl || op == Op::kShr) && !args.empty();
    const bool needs_no_suffix = (converts && has_variable) || is_count;
    args.push_back(needs_no_suffix ? hooks.PrintIndex(arg) : hooks.VisitExpr(arg));
  }
  return args;
}

Code CodeGenC::Printer::Apply(Op op, DataType type, std::vector<Code> args) {
  if (IsMask(type) || (op == Op::kSelect && type.is_vector() && dialect.integer_masks)) {
    return ApplyToMasks(op, type, std::move(args));
  }
  const DataType concrete = hooks.Concrete(type);
  if (type.is_integer() && type.bits < 32 && !type.is_vector()) {
    return ApplyNarrow(op, type, std::move(args));
  }
  if (!WrapsThroughUnsigned(op, type)) return hooks.PrintOp(op, concrete, std::move(args));
  for (Code& arg : args) arg = Reinterpret(UnsignedLike(concrete), std::move(arg));
  return Reinterpret(concrete, hooks.PrintOp(op, UnsignedLike(concrete), std::move(args)));
}

Code CodeGenC::Printer::ApplyToMasks(Op op, DataType type, std::vector<Code> args) {
  const size_t first = op == Op::kSelect ? 1 : 0;
  const DataType operands = args[first].type;
  for (size_t i = first; i < args.size(); ++i)
    args[i] = hooks.Convert(operands, std::move(args[i]));
  if (op == Op::kSelect) args[0] = hooks.Convert(SignedLike(operands), std::move(args[0]));
  return hooks.PrintOp(op, type.is_bool() ? SignedLike(operands) : operands, std::move(args));
}

// C computes in `int`, where a product of two u16 can overflow and a negative cannot be shifted.
Code CodeGenC::Printer::ApplyNarrow(Op op, DataType type, std::vector<Code> args) {
  if (op == Op::kShl || (op == Op::kMul && type == kU16)) {
    for (Code& arg : args) arg = hooks.PrintCast(kU32, std::move(arg));
    return hooks.PrintCast(type, hooks.PrintOp(op, kU32, std::move(args)));
  }
  Code result = hooks.PrintOp(op, type, std::move(args));
  if (result.precedence == Precedence::kPrimary) return result;
  result.type = kI32;
  return hooks.PrintCast(type, std::move(result));
}

Code CodeGenC::VisitExpr(const Expr& expr) {
  return printer_->Nested(expr, [&] {
    return printer_->IsLanewise(expr)
               ? printer_->FromLanes(expr.type(), printer_->LanesOfOperation(expr))
               : ExprFunctor::VisitExpr(expr);
  });
}

Code CodeGenC::PrintIndex(const Expr& expr) {
  const auto* constant = expr.As<IntImmNode>();
  const DataType type = Concrete(expr.type());
  // Languages that cast with constructors convert nothing implicitly.
  const bool converts_from_int = (type == kI64 || type.bits < 32) && !dialect().constructors;
  if (constant == nullptr || type.is_bool() || !converts_from_int || constant->value <= INT32_MIN ||
      constant->value > INT32_MAX) {
    return VisitExpr(expr);
  }
  Code code = PrintInt(kI32, constant->value);
  code.type = type;
  return code;
}

Code CodeGenC::VisitExpr_(const IntImmNode* node) {
  const DataType type = Concrete(node->type);
  const int64_t value = WrapToType(node->value, type);
  if (node->type.is_index() && value != node->value) {
    throw InternalError(fmt::format("a kernel with 32-bit indices has the index {}", node->value));
  }
  return PrintInt(type, value);
}

Code CodeGenC::VisitExpr_(const FloatImmNode* node) {
  return std::isfinite(node->value) ? PrintFloat(node->type, node->value)
                                    : PrintNonFinite(node->type, node->value);
}

Code CodeGenC::VisitExpr_(const VarNode* node) {
  const auto found = printer_->vars.find(node);
  if (found == printer_->vars.end()) throw InternalError("'" + node->name + "' is not defined");
  return found->second;
}

Code CodeGenC::VisitExpr_(const OpNode* node) {
  Printer& p = *printer_;
  if (node->op == Op::kAny && !node->args[0].type().is_vector()) return VisitExpr(node->args[0]);
  if (p.WrapsThroughUnsigned(node->op, node->type)) {
    return p.Reinterpret(Concrete(node->type), p.AsUnsigned(Expr(node)));
  }
  return p.Apply(node->op, node->type, p.PrintOperands(node));
}

Code CodeGenC::VisitExpr_(const CastNode* node) {
  const DataType from = node->value.type();
  if (node->type.is_bool()) return VisitExpr(Ne(node->value, 0));
  if (from.is_bool()) {
    return VisitExpr(Select(node->value, MakeConstant(node->type, 1), MakeConstant(node->type, 0)));
  }
  return Convert(Concrete(node->type), VisitExpr(node->value));
}

Code CodeGenC::VisitExpr_(const BitcastNode* node) {
  return PrintBitcast(node->type, VisitExpr(node->value));
}

Code CodeGenC::VisitExpr_(const IfExprNode* node) {
  SourceWriter& out = printer_->out;
  const Code condition = VisitExpr(node->condition);
  Code yes;
  Code no;
  const std::string yes_steps = out.Capture([&] { yes = VisitExpr(node->then_value); });
  const std::string no_steps =
      out.Capture([&] { no = Convert(yes.type, VisitExpr(node->else_value)); });
  if (yes_steps.empty() && no_steps.empty()) {
    if (IsConstant(node->else_value, false)) return Code::Binary(kBool, condition, "&&", yes);
    if (IsConstant(node->then_value, true)) return Code::Binary(kBool, condition, "||", no);
    Code result = Code::Conditional(condition, yes, no);
    if (!node->type.is_integer() || node->type.bits >= 32 || node->type.is_vector()) return result;
    result.type = kI32;
    return PrintCast(node->type, std::move(result));
  }
  const std::string name = NewName("chosen");
  Line(fmt::format("{} {};", PrintType(yes.type), name));
  Open(fmt::format("if ({})", condition.text));
  out.Append(yes_steps);
  Line(fmt::format("{} = {};", name, yes.text));
  printer_->Else();
  out.Append(no_steps);
  Line(fmt::format("{} = {};", name, no.text));
  Close();
  return {yes.type, name};
}

Code CodeGenC::VisitExpr_(const CallNode* node) {
  std::vector<Code> args;
  for (const Expr& arg : node->args) args.push_back(Convert(Concrete(arg.type()), VisitExpr(arg)));
  const auto printed = printer_->helper_names.find({node->callee, kernel().index_bits});
  if (printed != printer_->helper_names.end()) {
    return Code::Call(Concrete(node->type), printed->second, args);
  }
  if (!node->callee->is_intrinsic) {
    throw InternalError("the kernel does not list its helper '" + node->callee->name + "'");
  }
  return PrintIntrinsic(node->callee, Concrete(node->type), std::move(args));
}

Code CodeGenC::VisitExpr_(const BlockExprNode* node) {
  VisitStmt(node->body);
  return VisitExpr(node->value);
}

}  // namespace codegen
