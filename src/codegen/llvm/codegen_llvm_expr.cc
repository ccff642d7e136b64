// CodeGenLLVM: constants, operations and vectors.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codegen/llvm/codegen_llvm.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

bool IsConstant(const LlvmValue& value) { return !value.name.starts_with('%'); }

std::string VectorType(int lanes, std::string_view element) {
  return lanes == 1 ? std::string(element) : fmt::format("<{} x {}>", lanes, element);
}

InternalError NotCore(Op op, DataType type) {
  return InternalError(
      fmt::format("'{}' of {} reached the llvm backend", InfoOf(op).name, type.ToString()));
}

}  // namespace

LlvmValue CodeGenLLVM::VisitExpr_(const IntImmNode* node) {
  return Constant(node->type, node->value);
}

LlvmValue CodeGenLLVM::VisitExpr_(const FloatImmNode* node) {
  if (node->type.bits == 16) {
    return {TypeOf(node->type), fmt::format("{}", FloatToBits(node->value, node->type))};
  }
  // LLVM writes a float, too, as the bits of the equal double.
  return {TypeOf(node->type), fmt::format("0x{:016X}", std::bit_cast<uint64_t>(node->value))};
}

LlvmValue CodeGenLLVM::VisitExpr_(const VarNode* node) {
  const auto found = values_.find(node);
  if (found == values_.end()) throw InternalError("'" + node->name + "' is not defined");
  return found->second;
}

LlvmValue CodeGenLLVM::Constant(DataType type, int64_t value) {
  if (value == 0 && (type.is_vector() || type.is_float())) return {TypeOf(type), "zeroinitializer"};
  const std::string text =
      type.is_bool() ? (value != 0 ? "true" : "false") : fmt::format("{}", value);
  return Splat({TypeOf(type.element()), text}, type.lanes);
}

LlvmValue CodeGenLLVM::Convert(std::string_view opcode, const LlvmValue& value,
                               const std::string& type) {
  return value.type == type ? value
                            : Emit(type, fmt::format("{} {} to {}", opcode, value.Typed(), type));
}

LlvmValue CodeGenLLVM::Binary(std::string_view opcode, const LlvmValue& a, const LlvmValue& b) {
  return Emit(a.type, fmt::format("{} {}, {}", opcode, a.Typed(), b.name));
}

LlvmValue CodeGenLLVM::VisitExpr_(const OpNode* node) {
  std::vector<LlvmValue> args;
  for (const Expr& arg : node->args) args.push_back(VisitExpr(arg));
  const DataType type = node->args.back().type();
  if (IsComparison(node->op)) return EmitComparison(node->op, type, args[0], args[1]);
  if (node->op == Op::kSelect) {
    return Emit(args[1].type, fmt::format("select {}, {}, {}", args[0].Typed(), args[1].Typed(),
                                          args[2].Typed()));
  }
  return type.is_float() ? EmitFloatOp(node->op, type, args)
                         : EmitIntegerOp(node->op, type, std::move(args));
}

LlvmValue CodeGenLLVM::EmitComparison(Op op, DataType type, const LlvmValue& a,
                                      const LlvmValue& b) {
  std::string_view prefix = type.is_signed() ? "icmp s" : "icmp u";
  if (op == Op::kEq || op == Op::kNe) prefix = "icmp ";
  if (type.is_float()) prefix = op == Op::kNe ? "fcmp u" : "fcmp o";
  return Emit(VectorType(type.lanes, "i1"),
              fmt::format("{}{} {}, {}", prefix, InfoOf(op).name, a.Typed(), b.name));
}

LlvmValue CodeGenLLVM::EmitIntegerOp(Op op, DataType type, std::vector<LlvmValue> args) {
  const auto by_sign = [&](const char* with, const char* without) {
    return type.is_signed() ? with : without;
  };
  const auto intrinsic = [&](std::string_view name) {
    return CallExternal(args[0].type, fmt::format("llvm.{}.{}", name, Mangle(type)), args);
  };
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
      return Binary(fmt::format("{}{}", InfoOf(op).name, type.is_index() ? " nsw" : ""), args[0],
                    args[1]);
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kShl:
      return Binary(InfoOf(op).name, args[0], args[1]);
    case Op::kShr:
      return Binary(by_sign("ashr", "lshr"), args[0], args[1]);
    case Op::kTruncDiv:
      return Binary(by_sign("sdiv", "udiv"), args[0], args[1]);
    case Op::kTruncMod:
      return Binary("urem", args[0], args[1]);  // Neither operand is negative.
    case Op::kNeg:
      return Binary("sub", Constant(type, 0), args[0]);
    case Op::kNot:
      return Binary("xor", args[0], Constant(type, -1));
    case Op::kMin:
      return intrinsic(by_sign("smin", "umin"));
    case Op::kMax:
      return intrinsic(by_sign("smax", "umax"));
    case Op::kPopcount:
      return intrinsic("ctpop");
    case Op::kAbs:
    case Op::kClz:
      if (op == Op::kAbs && !type.is_signed()) return args[0];
      args.push_back(Constant(kBool, 0));  // Defined for every operand.
      return intrinsic(op == Op::kAbs ? "abs" : "ctlz");
    case Op::kAny:
      return type.is_vector() ? CallExternal("i1", "llvm.vector.reduce.or." + Mangle(type), args)
                              : args[0];
    case Op::kMulHi: {
      const DataType wide{type.code, static_cast<uint8_t>(2 * type.bits), type.lanes};
      for (LlvmValue& arg : args) arg = Convert(by_sign("sext", "zext"), arg, TypeOf(wide));
      const LlvmValue product = Binary("mul", args[0], args[1]);
      return Convert("trunc", Binary("lshr", product, Constant(wide, type.bits)), TypeOf(type));
    }
    default:
      throw NotCore(op, type);
  }
}

LlvmValue CodeGenLLVM::EmitFloatOp(Op op, DataType type, const std::vector<LlvmValue>& args) {
  if (type.bits < 32) throw NotCore(op, type);
  const std::string_view name = InfoOf(op).name;
  const auto intrinsic = [&](std::string_view stem) {
    return CallExternal(args[0].type, fmt::format("llvm.{}.{}", stem, Mangle(type)), args);
  };
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kDiv:
      return Binary(fmt::format("f{}", name), args[0], args[1]);
    case Op::kNeg:
      return Emit(args[0].type, "fneg " + args[0].Typed());
    case Op::kIsNan:
      return EmitComparison(Op::kNe, type, args[0], args[0]);
    case Op::kAbs:
      return intrinsic("fabs");
    case Op::kRound:
      return intrinsic("roundeven");
    case Op::kFma:
    case Op::kCopySign:
    case Op::kFloor:
    case Op::kCeil:
    case Op::kTrunc:
    case Op::kSqrt:
      return intrinsic(name);
    default:
      return CallMathLibrary(op, type, args);
  }
}

LlvmValue CodeGenLLVM::CallMathLibrary(Op op, DataType type, const std::vector<LlvmValue>& args) {
  if (type.element() != kF64 || (op < Op::kExp && op != Op::kFmod)) throw NotCore(op, type);
  if (!type.is_vector()) return CallExternal("double", std::string(InfoOf(op).name), args);
  LlvmValue result{TypeOf(type), "poison"};
  for (int lane = 0; lane < type.lanes; ++lane) {
    std::vector<LlvmValue> scalars;
    for (const LlvmValue& arg : args) scalars.push_back(Extract(type, arg, lane));
    result = Insert(result, CallMathLibrary(op, kF64, scalars), lane);
  }
  return result;
}

LlvmValue CodeGenLLVM::VisitExpr_(const CastNode* node) {
  const DataType from = node->value.type();
  const DataType to = node->type;
  LlvmValue value = VisitExpr(node->value);
  if (to.is_bool()) return EmitComparison(Op::kNe, from, value, Constant(from, 0));
  std::string_view opcode;
  if (from.is_float() && to.is_float()) {
    opcode = to.bits > from.bits ? "fpext" : "fptrunc";
  } else if (from.is_float()) {
    opcode = to.is_signed() ? "fptosi" : "fptoui";
  } else if (to.is_float()) {
    opcode = from.is_signed() ? "sitofp" : "uitofp";
  } else if (from.is_bool() || BitsOf(to) > BitsOf(from)) {
    opcode = from.is_signed() ? "sext" : "zext";
  } else {
    opcode = "trunc";
  }
  const std::string half = VectorType(to.lanes, "half");
  if (from.element() == kF16) value = Convert("bitcast", value, half);
  return Convert("bitcast", Convert(opcode, value, to.element() == kF16 ? half : TypeOf(to)),
                 TypeOf(to));
}

LlvmValue CodeGenLLVM::VisitExpr_(const BitcastNode* node) {
  return Convert("bitcast", VisitExpr(node->value), TypeOf(node->type));
}

LlvmValue CodeGenLLVM::Extract(DataType type, const LlvmValue& vector, int lane) {
  if (!type.is_vector()) return vector;
  return Emit(TypeOf(type.element()),
              fmt::format("extractelement {}, i32 {}", vector.Typed(), lane));
}

LlvmValue CodeGenLLVM::Insert(const LlvmValue& vector, const LlvmValue& value, int lane) {
  return Emit(vector.type,
              fmt::format("insertelement {}, {}, i32 {}", vector.Typed(), value.Typed(), lane));
}

LlvmValue CodeGenLLVM::Splat(const LlvmValue& value, int lanes) {
  if (lanes == 1) return value;
  const std::string type = VectorType(lanes, value.type);
  if (IsConstant(value)) return {type, fmt::format("splat ({})", value.Typed())};
  const LlvmValue first = Insert({type, "poison"}, value, 0);
  return Emit(type, fmt::format("shufflevector {}, {} poison, <{} x i32> zeroinitializer",
                                first.Typed(), type, lanes));
}

LlvmValue CodeGenLLVM::ShuffleVectors(DataType type, const LlvmValue& a, const LlvmValue& b,
                                      const std::vector<int>& lanes) {
  return Emit(TypeOf(type), fmt::format("shufflevector {}, {}, <{} x i32> <i32 {}>", a.Typed(),
                                        b.Typed(), lanes.size(), fmt::join(lanes, ", i32 ")));
}

LlvmValue CodeGenLLVM::VisitExpr_(const BroadcastNode* node) {
  return Splat(VisitExpr(node->value), node->type.lanes);
}

LlvmValue CodeGenLLVM::VisitExpr_(const RampNode* node) {
  const int lanes = node->type.lanes;
  const LlvmValue base = Splat(VisitExpr(node->base), lanes);
  const LlvmValue stride = Splat(VisitExpr(node->stride), lanes);
  std::vector<std::string> steps;
  for (int lane = 0; lane < lanes; ++lane)
    steps.push_back(Constant(node->type.element(), lane).Typed());
  return Binary("add", base,
                Binary("mul", stride, {base.type, fmt::format("<{}>", fmt::join(steps, ", "))}));
}

LlvmValue CodeGenLLVM::VisitExpr_(const ShuffleNode* node) {
  std::vector<LlvmValue> values;
  std::vector<std::pair<size_t /*value*/, int /*lane*/>> sources;
  for (const Expr& value : node->values) {
    for (int lane = 0; lane < value.type().lanes; ++lane) sources.emplace_back(values.size(), lane);
    values.push_back(VisitExpr(value));
  }
  const DataType first = node->values.front().type();
  if (node->type.is_vector() && first.is_vector() && values.size() <= 2 &&
      node->values.back().type() == first) {
    return ShuffleVectors(node->type, values.front(), values.back(), node->lanes);
  }
  LlvmValue result{TypeOf(node->type), "poison"};
  for (int lane = 0; lane < node->type.lanes; ++lane) {
    const auto [which, at] = sources[node->lanes[lane]];
    const LlvmValue scalar = Extract(node->values[which].type(), values[which], at);
    result = node->type.is_vector() ? Insert(result, scalar, lane) : scalar;
  }
  return result;
}

}  // namespace codegen
