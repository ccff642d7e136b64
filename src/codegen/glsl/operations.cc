// CodeGenGLSL: types, literals and operations.

#include <fmt/format.h>

#include <cmath>
#include <string_view>

#include "codegen/codegen/codegen_glsl.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

constexpr std::string_view kLaneNames = "xyzw";

// The operators that also join a vector with a scalar.
bool BroadcastsOperand(Op op, size_t position) {
  if (op == Op::kShl || op == Op::kShr) return position == 1;
  return op <= Op::kTruncMod || (op >= Op::kAnd && op <= Op::kXor);
}

// Of those that are operators on scalars and functions on vectors.
std::string_view VectorFunction(Op op, DataType operands) {
  switch (op) {
    case Op::kEq:
      return "equal";
    case Op::kNe:
      return "notEqual";
    case Op::kLt:
      return "lessThan";
    case Op::kLe:
      return "lessThanEqual";
    case Op::kGt:
      return "greaterThan";
    case Op::kGe:
      return "greaterThanEqual";
    case Op::kXor:
      return operands.is_bool() ? "notEqual" : "";
    case Op::kNot:
      return operands.is_bool() ? "not" : "";
    default:
      return "";
  }
}

}  // namespace

std::string CodeGenGLSL::PrintType(DataType type) {
  if (type.lanes > 4 || Concrete(type).bits != (type.is_bool() ? 8 : 32)) {
    throw InternalError("GLSL has no type for " + type.ToString());
  }
  const auto spell = [&](std::string_view scalar, std::string_view prefix) {
    return type.is_vector() ? fmt::format("{}vec{}", prefix, type.lanes) : std::string(scalar);
  };
  if (type.is_bool()) return spell("bool", "b");
  if (type.is_float()) return spell("float", "");
  return type.is_signed() ? spell("int", "i") : spell("uint", "u");
}

Code CodeGenGLSL::PrintFloat(DataType type, double value) {
  if (value == 0) return std::signbit(value) ? Code::Unary(type, "-", OpaqueZero()) : OpaqueZero();
  // A compiler may read a denormal's digits as zero.
  return std::fpclassify(static_cast<float>(value)) == FP_SUBNORMAL
             ? PrintNonFinite(type, value)
             : CodeGenC::PrintFloat(type, value);
}

// A float that is made from an integer may turn out to be a constant 0, which `precise` does not
// keep from being folded. So both of these hide it.
Code CodeGenGLSL::PrintCast(DataType type, Code value) {
  const bool becomes_float = type.is_float() && !value.type.is_float();
  const Code result = CodeGenC::PrintCast(type, std::move(value));
  return becomes_float ? Strict(result) : result;
}

Code CodeGenGLSL::PrintBitcast(DataType type, Code value) {
  if (value.type.is_float()) {
    return Code::Call(type, type.is_signed() ? "floatBitsToInt" : "floatBitsToUint", {value});
  }
  if (!type.is_float()) return PrintCast(type, std::move(value));
  return Strict(
      Code::Call(type, value.type.is_signed() ? "intBitsToFloat" : "uintBitsToFloat", {value}));
}

Code CodeGenGLSL::VisitExpr_(const OpNode* node) {
  if (node->args.size() != 2 || node->type.is_bool()) return CodeGenC::VisitExpr_(node);
  const bool would_cancel = version_ < 310 && node->type.is_float() &&
                            (node->op == Op::kSub || node->op == Op::kDiv) &&
                            Equal(node->args[0], node->args[1]);
  if (would_cancel) {
    const Code operand = Reuse(VisitExpr(node->args[0]));
    return PrintOp(node->op, node->type, {operand, Strict(operand)});
  }
  std::vector<Code> args;
  for (const Expr& arg : node->args) {
    const auto* broadcast = arg.As<BroadcastNode>();
    const bool stays_scalar = broadcast != nullptr && BroadcastsOperand(node->op, args.size()) &&
                              (args.empty() || args[0].type.is_vector());
    args.push_back(VisitExpr(stays_scalar ? broadcast->value : arg));
  }
  // Even under `precise`, NVIDIA turns 1 / (c * x) into 1 / c / x, where 1 / c may be flushed.
  if (node->op == Op::kDiv && version_ >= 310 && node->type.is_float() &&
      AsOp(node->args[1], Op::kMul) != nullptr) {
    args[1] = Strict(args[1]);
  }
  return PrintOp(node->op, Concrete(node->type), std::move(args));
}

Code CodeGenGLSL::PrintOp(Op op, DataType type, std::vector<Code> args) {
  if (!type.is_vector()) return CodeGenC::PrintOp(op, type, std::move(args));
  if (op == Op::kSelect) return PrintVectorSelect(type, args);
  if (type.is_bool() && (op == Op::kAnd || op == Op::kOr)) {
    const std::string name = op == Op::kAnd ? "And" : "Or";
    Declare(
        name + type.ToString(),
        fmt::format("{0} {1}({0} a, {0} b) {{ return {0}({2}(a) {3} {2}(b)); }}", PrintType(type),
                    name, PrintType(kU32.WithLanes(type.lanes)), op == Op::kAnd ? '&' : '|'));
    return Code::Call(type, name, args);
  }
  const std::string_view function = VectorFunction(op, args[0].type);
  return function.empty() ? CodeGenC::PrintOp(op, type, std::move(args))
                          : Code::Call(type, function, args);
}

Code CodeGenGLSL::PrintVectorSelect(DataType type, const std::vector<Code>& args) {
  if (type.is_float() || version_ >= 310)
    return Code::Call(type, "mix", {args[2], args[1], args[0]});
  std::vector<std::string> lanes;
  for (const char lane : kLaneNames.substr(0, type.lanes)) {
    lanes.push_back(fmt::format("mask.{0} ? a.{0} : b.{0}", lane));
  }
  Declare("Select " + PrintType(type),
          fmt::format("{0} Select({1} mask, {0} a, {0} b) {{\n  return {0}({2});\n}}",
                      PrintType(type), PrintType(args[0].type), fmt::join(lanes, ", ")));
  return Code::Call(type, "Select", args);
}

std::string CodeGenGLSL::FunctionName(Op op, DataType type) {
  if (op == Op::kAbs) return "abs";
  if (op == Op::kRound) return "roundEven";
  return CodeGenC::FunctionName(op, type);
}

Code CodeGenGLSL::PrintLane(const Code& vector, int lane) {
  return {vector.type.element(),
          fmt::format("{}.{}", vector.At(Precedence::kPrimary), kLaneNames[lane])};
}

Code CodeGenGLSL::PrintShuffle(DataType type, std::vector<Code> values,
                               const std::vector<int>& lanes) {
  if (values.size() > 1) return CodeGenC::PrintShuffle(type, std::move(values), lanes);
  std::string swizzle = values[0].At(Precedence::kPrimary) + ".";
  for (const int lane : lanes) swizzle += kLaneNames[lane];
  return {type, swizzle};
}

}  // namespace codegen
