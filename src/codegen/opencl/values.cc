// CodeGenOpenCL: types, conversions and vectors.

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <utility>

#include "codegen/codegen/codegen_opencl.h"
#include "runtime/opencl/conventions.h"

namespace codegen {

bool CodeGenOpenCL::IsStoredHalf(DataType type) const {
  return type.element() == kF16 && !target().HasType(kF16);
}

std::string CodeGenOpenCL::PrintType(DataType type) {
  type = Concrete(type);
  if (type.is_bool()) return "bool";
  if (type.element() == kBF16) throw InternalError("OpenCL C has no type for bf16");
  if (IsStoredHalf(type)) type = kF32.WithLanes(type.lanes);
  if (type.element() == kF16) features_.insert(opencl::kFp16);
  if (type.bits == 64) features_.insert(type.is_float() ? opencl::kFp64 : opencl::kInt64);

  constexpr std::string_view kIntegers[] = {"char", "short", "int", "long"};
  constexpr std::string_view kFloats[] = {"", "half", "float", "double"};
  const int width = std::countr_zero(type.bits) - 3;
  return fmt::format("{}{}{}", type.is_unsigned() ? "u" : "",
                     type.is_float() ? kFloats[width] : kIntegers[width],
                     type.is_vector() ? std::to_string(type.lanes) : "");
}

Code CodeGenOpenCL::PrintNonFinite(DataType type, double value) {
  if (IsStoredHalf(type)) return PrintCast(type, PrintNonFinite(kF32, value));
  if (std::isnan(value)) return CodeGenC::PrintNonFinite(type, value);
  const Code infinity = {kF32, "INFINITY"};
  return Convert(type, value < 0 ? Code::Unary(kF32, "-", infinity) : infinity);
}

Code CodeGenOpenCL::PrintCast(DataType type, Code value) {
  const std::string name = PrintType(type);
  if (name == PrintType(value.type) && type != value.type) {
    value.type = type;
    return value;
  }
  if (type.is_vector()) return Code::Call(type, "convert_" + name, {value});
  return CodeGenC::PrintCast(type, std::move(value));
}

Code CodeGenOpenCL::PrintBitcast(DataType type, Code value) {
  if (type.is_integer() && value.type.is_integer() && !type.is_vector()) {
    return PrintCast(type, std::move(value));
  }
  return Code::Call(type, "as_" + PrintType(type), {value});
}

Code CodeGenOpenCL::PrintOp(Op op, DataType type, std::vector<Code> args) {
  if (op == Op::kSelect && type.is_vector()) {
    return Code::Call(type, "select", {args[2], args[1], args[0]});
  }
  return CodeGenC::PrintOp(op, type, std::move(args));
}

// Correct rounding is a build option that slows every division, so only a program that asks gets
// it.
Code CodeGenOpenCL::VisitExpr_(const OpNode* node) {
  if (node->exact && node->type.element() == kF32 &&
      (node->op == Op::kDiv || node->op == Op::kSqrt)) {
    features_.insert(opencl::kExactDivision);
  }
  // A literal can be the only f64 of a kernel.
  if (node->args.back().type().element() == kF64) features_.insert(opencl::kFp64);
  return CodeGenC::VisitExpr_(node);
}

// NVIDIA's compiler joins x % a + x / a % b * a into one remainder, and fails on that for vectors.
bool CodeGenOpenCL::HasVectorForm(const Expr& expr) {
  const auto* node = expr.As<OpNode>();
  return node == nullptr || (node->op != Op::kMod && node->op != Op::kTruncMod) ||
         !AsInt(node->args[1]);
}

Code CodeGenOpenCL::PrintVector(DataType type, const std::vector<Code>& lanes) {
  Code literal = Code::Call(type, "(" + PrintType(type) + ")", lanes);
  literal.precedence = Precedence::kUnary;
  return literal;
}

Code CodeGenOpenCL::PrintLane(const Code& vector, int lane) {
  return {vector.type.element(), fmt::format("{}.s{:x}", vector.At(Precedence::kPrimary), lane)};
}

Code CodeGenOpenCL::PrintBroadcast(DataType type, Code value) { return PrintVector(type, {value}); }

Code CodeGenOpenCL::PrintShuffle(DataType type, std::vector<Code> values,
                                 const std::vector<int>& lanes) {
  if (values.size() == 1) {
    return {type,
            fmt::format("{}.s{:x}", values[0].At(Precedence::kPrimary), fmt::join(lanes, ""))};
  }
  int available = 0;
  for (const Code& value : values) available += value.type.lanes;
  bool is_concatenation = available == type.lanes;
  for (int i = 0; i < type.lanes; ++i) is_concatenation = is_concatenation && lanes[i] == i;
  if (is_concatenation) return PrintVector(type, values);
  return CodeGenC::PrintShuffle(type, std::move(values), lanes);
}

}  // namespace codegen
