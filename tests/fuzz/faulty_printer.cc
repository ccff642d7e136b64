// Mistakes that the author of a code generator might make.

#include <fmt/core.h>

#include <utility>

#include "codegen/ir/make.h"
#include "fuzz/faulty_backend.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

class FaultyPrinter : public CodeGenC {
 public:
  FaultyPrinter(Target target, std::string fault)
      : CodeGenC(std::move(target)), fault_(std::move(fault)) {}

 protected:
  using CodeGenC::VisitExpr_;
  using CodeGenC::VisitStmt_;

  bool IsReserved(std::string_view name) const override {
    return fault_ != "unescaped_keyword" && CodeGenC::IsReserved(name);
  }

  Code PrintInt(DataType type, int64_t value) override {
    if (fault_ == "short_integer_literal" && type == kI64) value = static_cast<int32_t>(value);
    return CodeGenC::PrintInt(type, value);
  }

  Code PrintFloat(DataType type, double value) override {
    if (fault_ == "lossy_literal") return {type, fmt::format("({:#.5g}f)", value)};
    return CodeGenC::PrintFloat(type, value);
  }

  Code PrintCast(DataType type, Code value) override {
    if (fault_ == "narrow_does_not_wrap" && type.bits < 32 && value.type == kI32) {
      value.type = type;
      return value;
    }
    if (fault_ == "unsigned_to_float_is_signed" && type == kF32 && value.type == kU32) {
      value = CodeGenC::PrintCast(kI32, value);
    }
    return CodeGenC::PrintCast(type, std::move(value));
  }

  Code PrintOp(Op op, DataType type, std::vector<Code> args) override {
    if (fault_ == "crashing_division" && op == Op::kTruncDiv) {
      return {type, "(__builtin_trap(), 0)"};
    }
    if (fault_ == "negation_from_zero" && op == Op::kNeg && type.is_float()) {
      return Code::Binary(type, PrintFloat(type, 0), "-", args[0]);
    }
    if (fault_ == "logical_shift" && op == Op::kShr && type == kI32) {
      return Convert(kI32, Code::Binary(kU32, Convert(kU32, args[0]), ">>", args[1]));
    }
    if (fault_ == "signed_comparison" && op == Op::kLt && args[0].type == kU32) {
      for (Code& arg : args) arg = Convert(kI32, arg);
    }
    if (fault_ == "missing_parentheses" && op == Op::kSub) {
      args[1].precedence = Precedence::kPrimary;
    }
    if (fault_ == "min_ignores_nan" && op == Op::kMin && type == kF32) op = Op::kFmin;
    return CodeGenC::PrintOp(op, type, std::move(args));
  }

  std::string FunctionName(Op op, DataType type) override {
    if (fault_ == "rounding_away" && op == Op::kRound && type == kF32) return "__builtin_roundf";
    return CodeGenC::FunctionName(op, type);
  }

  Code PrintAtomic(AtomicOp op, const Buffer& buffer, const Code& element,
                   std::vector<Code> operands) override {
    if (fault_ == "atomic_or_for_add" && op == AtomicOp::kAdd) op = AtomicOp::kOr;
    return CodeGenC::PrintAtomic(op, buffer, element, std::move(operands));
  }

  Code VisitExpr_(const OpNode* node) override {
    const OpNode* product = node->op == Op::kAdd ? AsOp(node->args[0], Op::kMul) : nullptr;
    if (fault_ != "fusing_where_exact" || product == nullptr || node->type != kF32) {
      return CodeGenC::VisitExpr_(node);
    }
    return VisitExpr(MakeOp(Op::kFma, {product->args[0], product->args[1], node->args[1]}));
  }

  void VisitStmt_(const IfNode* node) override {
    if (fault_ != "dropped_else") return CodeGenC::VisitStmt_(node);
    CodeGenC::VisitStmt_(MakeIf(node->condition, node->then_body).As<IfNode>());
  }

 private:
  std::string fault_;
};

}  // namespace

std::unique_ptr<CodeGenC> MakeFaultyPrinter(const Target& target, const std::string& fault) {
  return std::make_unique<FaultyPrinter>(target, fault);
}

}  // namespace codegen
