// CodeGenC: how C99 writes types, literals and operations.

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "codegen/printer/printer.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

std::string_view OperatorOf(Op op, DataType operands) {
  const bool is_logical = operands.is_bool();
  switch (op) {
    case Op::kAdd:
      return "+";
    case Op::kSub:
    case Op::kNeg:
      return "-";
    case Op::kMul:
      return "*";
    case Op::kDiv:
      return operands.is_float() ? "/" : "";
    case Op::kTruncDiv:
      return "/";
    case Op::kTruncMod:
      return "%";
    case Op::kAnd:
      return is_logical ? "&&" : "&";
    case Op::kOr:
      return is_logical ? "||" : "|";
    case Op::kXor:
      return is_logical ? "!=" : "^";
    case Op::kNot:
      return is_logical ? "!" : "~";
    case Op::kShl:
      return "<<";
    case Op::kShr:
      return ">>";
    case Op::kEq:
      return "==";
    case Op::kNe:
      return "!=";
    case Op::kLt:
      return "<";
    case Op::kLe:
      return "<=";
    case Op::kGt:
      return ">";
    case Op::kGe:
      return ">=";
    default:
      return "";
  }
}

// The name in OpenCL C, which for floats is that of math.h.
std::string OverloadedName(Op op, DataType type) {
  if (op == Op::kDiv || op == Op::kMod) {
    throw InternalError("a flooring division or remainder reached a backend");
  }
  if (op == Op::kAbs && type.is_float()) return "fabs";
  if (op == Op::kRound) return "rint";
  if (op == Op::kMulHi) return "mul_hi";
  return std::string(InfoOf(op).name);
}

bool IsInMathLibrary(Op op) {
  return op == Op::kAbs || op == Op::kFmod || op == Op::kFma || op == Op::kFmin ||
         op == Op::kFmax || (op >= Op::kCopySign && op != Op::kRsqrt);
}

std::string ShortestDigits(float value) {
  std::string text = fmt::format("{}", value);
  // Some compilers read a double and round again.
  double wide = 0;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  return static_cast<float>(wide) == value ? text : fmt::format("{:.9g}", value);
}

Code Number(DataType type, std::string text) {
  const bool is_negative = text.starts_with('-');
  return {type, std::move(text), is_negative ? Precedence::kUnary : Precedence::kPrimary};
}

constexpr std::string_view kAtomicUpdate = R"(static inline {0} {1}({0}* at, {0} value) {{
#ifdef __GNUC__
  return __atomic_fetch_{2}(at, value, __ATOMIC_RELAXED);
#else
  const {0} previous = *at;
  *at = ({0})(({4})previous {3} ({4})value);
  return previous;
#endif
}})";

constexpr std::string_view kCompareExchange =
    R"(static inline {0} {1}({0}* at, {0} expected, {0} value) {{
#ifdef __GNUC__
  __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#else
  const {0} previous = *at;
  if (previous == expected) *at = value;
  return previous;
#endif
}})";

constexpr std::string_view kBitcast = R"(static inline {0} {1}({2} value) {{
  const union {{ {2} from; {0} to; }} bits = {{value}};
  return bits.to;
}})";

}  // namespace

std::string CodeGenC::PrintType(DataType type) {
  if (type.is_vector()) {
    std::string name = type.ToString();
    Declare(name, fmt::format("typedef struct {{ {} lane[{}]; }} {};", PrintType(type.element()),
                              type.lanes, name));
    return name;
  }
  if (type.is_bool()) return "bool";
  if (type == kF32) return "float";
  if (type == kF64) return "double";
  if (type.is_float()) throw InternalError("C has no type for " + type.ToString());
  return fmt::format("{}int{}_t", type.is_unsigned() ? "u" : "", Concrete(type).bits);
}

Code CodeGenC::PrintInt(DataType type, int64_t value) {
  if (type.is_bool()) return {type, value != 0 ? "true" : "false"};
  if (type.bits < 32) return PrintCast(type, PrintInt(kI32, value));
  const std::string suffix = type.bits == 64 ? dialect().i64_suffix : "";
  if (type.is_unsigned()) {
    const auto bits = static_cast<uint64_t>(value);
    const std::string digits = bits > 0xffff ? fmt::format("{:#x}", bits) : fmt::format("{}", bits);
    return {type, digits + "u" + suffix};
  }
  // The digits of the most negative number do not fit its type.
  if (value == (type.bits == 64 ? INT64_MIN : INT32_MIN)) {
    return {type, fmt::format("({}{} - 1)", value + 1, suffix)};
  }
  return Number(type, fmt::format("{}{}", value, suffix));
}

Code CodeGenC::PrintFloat(DataType type, double value) {
  if (type.bits < 32) return PrintCast(type, PrintFloat(kF32, value));
  std::string text =
      type == kF32 ? ShortestDigits(static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return Number(type, text + (type == kF32 ? dialect().f32_suffix : dialect().f64_suffix));
}

Code CodeGenC::PrintNonFinite(DataType type, double value) {
  const auto bits = static_cast<int64_t>(FloatToBits(value, type));
  return PrintBitcast(type, PrintInt(UnsignedLike(type), bits));
}

Code CodeGenC::PrintCast(DataType type, Code value) {
  if (dialect().constructors) return Code::Call(type, PrintType(type), {value});
  return Code::Unary(type, "(" + PrintType(type) + ")", value);
}

Code CodeGenC::PrintBitcast(DataType type, Code value) {
  if (type.is_integer() && value.type.is_integer()) return PrintCast(type, std::move(value));
  const std::string name = fmt::format("cg_{}_as_{}", value.type.ToString(), type.ToString());
  Declare(name, fmt::format(kBitcast, PrintType(type), name, PrintType(value.type)));
  return Code::Call(type, name, {value});
}

Code CodeGenC::PrintOp(Op op, DataType type, std::vector<Code> args) {
  if (op == Op::kSelect && !type.is_vector()) return Code::Conditional(args[0], args[1], args[2]);
  const DataType operands = args.back().type;
  const std::string_view symbol = OperatorOf(op, operands);
  if (symbol.empty()) return Code::Call(type, FunctionName(op, operands), args);
  if (args.size() == 1) return Code::Unary(type, symbol, args[0]);
  return Code::Binary(type, std::move(args[0]), symbol, args[1]);
}

std::string CodeGenC::FunctionName(Op op, DataType type) {
  std::string name = OverloadedName(op, type);
  if (!dialect().typed_functions) return name;
  const std::string c_type = PrintType(type);
  if (op == Op::kAny) {
    std::vector<std::string> lanes;
    for (int lane = 0; lane < type.lanes; ++lane)
      lanes.push_back(PrintLane({type, "a"}, lane).text);
    name = "cg_any_" + type.ToString();
    Declare(name, fmt::format("{}bool {}({} a) {{\n  return {};\n}}", dialect().helper_qualifier,
                              name, c_type, fmt::join(lanes, " || ")));
    return name;
  }
  if (type.is_integer() && !type.is_vector() && (op == Op::kMin || op == Op::kMax)) {
    name = fmt::format("cg_{}_{}", name, type.ToString());
    Declare(name,
            fmt::format("{0}{1} {2}({1} a, {1} b) {{ return a {3} b ? a : b; }}",
                        dialect().helper_qualifier, c_type, name, op == Op::kMin ? '<' : '>'));
    return name;
  }
  if ((type != kF32 && type != kF64) || !IsInMathLibrary(op)) {
    throw InternalError(
        fmt::format("the Target declares '{}' for {}, but its printer has no name "
                    "for it",
                    InfoOf(op).name, type.ToString()));
  }
  if (type == kF32) name += 'f';
  // A freestanding compiler has no math.h, and C allows this in its place. Languages for devices
  // have these functions built in.
  if (target().execution == Execution::kTasks) {
    const std::vector<std::string> params(InfoOf(op).operands, c_type);
    Declare(name, fmt::format("{} {}({});", c_type, name, fmt::join(params, ", ")));
  }
  return name;
}

Code CodeGenC::PrintIntrinsic(const Helper& callee, DataType type, std::vector<Code> args) {
  return Code::Call(type, callee->name, args);
}

Code CodeGenC::PrintVector(DataType type, const std::vector<Code>& lanes) {
  if (dialect().constructors) return Code::Call(type, PrintType(type), lanes);
  std::vector<std::string_view> texts;
  for (const Code& lane : lanes) texts.emplace_back(lane.text);
  return {type, fmt::format("({}){{{{{}}}}}", PrintType(type), fmt::join(texts, ", "))};
}

Code CodeGenC::PrintLane(const Code& vector, int lane) {
  return {vector.type.element(), fmt::format("{}.lane[{}]", vector.At(Precedence::kPrimary), lane)};
}

Code CodeGenC::PrintAtomic(AtomicOp op, const Buffer& /*buffer*/, const Code& element,
                           std::vector<Code> operands) {
  constexpr std::string_view kNames[] = {"add", "and", "or", "compare_exchange"};
  constexpr std::string_view kOperators = "+&|";
  const DataType type = element.type;
  const auto which = static_cast<size_t>(op);
  const std::string name = fmt::format("cg_atomic_{}_{}", kNames[which], type.ToString());
  Declare(name, op == AtomicOp::kCompareExchange
                    ? fmt::format(kCompareExchange, PrintType(type), name)
                    : fmt::format(kAtomicUpdate, PrintType(type), name, kNames[which],
                                  kOperators[which], PrintType(UnsignedLike(type))));
  operands.insert(operands.begin(), Code::Unary(type, "&", element));
  return Code::Call(type, name, operands);
}

}  // namespace codegen
