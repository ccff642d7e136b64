// Every operation and cast, on every type, with each lane count.

#include <fmt/core.h>

#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "support/float_bits.h"
#include "testing/conform/case.h"
#include "testing/conform/edge_values.h"

namespace codegen::conform {
namespace {

// 0 is the default schedule's choice, with its tail.
constexpr int kLaneCounts[] = {0, 1, 2, 3, 4, 8, 16};
// More than any Target has at once. With the math library inlined this many times, a driver would
// spend long on nothing new, so it is for the other operations.
constexpr int kManyLanes = 64;

bool Accepts(OpDomain domain, DataType type) {
  switch (domain) {
    case OpDomain::kAny:
      return true;
    case OpDomain::kNumber:
      return !type.is_bool();
    case OpDomain::kInteger:
      return type.is_integer();
    case OpDomain::kFixed:
      return type.is_integer() && !type.is_index();
    case OpDomain::kBits:
      return !type.is_float();
    case OpDomain::kFloat:
      return type.is_float();
    case OpDomain::kBoolean:
      return type.is_bool();
  }
  return false;
}

DataType ResultOf(Op op, DataType type) {
  return IsComparison(op) || op == Op::kIsNan || op == Op::kIsInf ? kBool : type;
}

std::string Apply(const OpInfo& info, const std::string& a, const std::string& b) {
  if (info.op == Op::kSelect) return fmt::format("select(bool(c), {}, {})", a, b);
  return fmt::format("{}({}{}{})", info.name, a, info.operands > 1 ? ", " + b : "",
                     info.operands > 2 ? ", c" : "");
}

std::string Literal(uint64_t bits, DataType type) {
  const Expr value = type.is_float() ? MakeFloat(type, FloatFromBits(bits, type))
                                     : MakeInt(type, static_cast<int64_t>(bits));
  return Print(value);
}

class FormulaList {
 public:
  FormulaList(const Frame& frame, std::vector<Case>& cases) : frame_(frame), cases_(cases) {}

  void AddOperations() {
    for (const OpInfo& info : kOps) {
      if (!Accepts(info.domain, type())) continue;
      if (frame_.lanes == kManyLanes && !IsCheap(info.op)) continue;
      const std::string text = Apply(info, "a", "b");
      const DataType result = ResultOf(info.op, type());
      Add(info.op >= Op::kRsqrt ? "math" : "op", info.name, result, text);
      if (!type().is_float() || !HasFreedom(info.op) || info.op < Op::kDiv) continue;
      Add("exact", info.name, result, "exact(" + text + ")");
      if (info.op == Op::kFma && type() == kF64) cases_.back().needs |= kNeedsExactFmaF64;
    }
    if (!type().is_float()) return;
    Add("exact", "unfused", type(), "exact(a * b + c)");
    Add("exact", "unordered", type(), "exact(a + b - b)");
    Add("exact", "cancelled", type(), "exact((a - a) + b * 0.0)");
  }

  void AddCasts() {
    for (const DataType to : kTensorTypes) {
      if (to == type()) continue;
      Add("cast", to.ToString(), to, to.ToString() + "(a)");
      if (to.bits != type().bits || to.is_bool() || type().is_bool()) continue;
      Add("bitcast", to.ToString(), to, fmt::format("bitcast({}, a)", to.ToString()));
    }
  }

  // An index must not overflow, so these start from 16 bits.
  void AddIndexOperations() {
    for (const OpInfo& info : kOps) {
      if (!Accepts(info.domain, kIndex)) continue;
      const std::string text =
          Apply(info, "index(a)", info.op == Op::kShl ? "index(b & 15)" : "index(b)");
      Add("index", info.name, kI32, "i32(" + text + ")");
    }
    for (const DataType to : kTensorTypes) {
      Add("index", "to_" + to.ToString(), to, to.ToString() + "(index(a) * 3)");
    }
  }

  // Constant operands take other paths through compilers.
  void AddConstants() {
    for (const uint64_t bits : EdgeValues(type())) {
      const std::string literal = Literal(bits, type());
      Add("literal", fmt::format("{:x}", bits & (~uint64_t{0} >> (64 - type().bits))), type(),
          fmt::format("select(bool(c), {}, a)", literal));
    }
    if (type().is_float()) {
      AddWithConstants({"div", "mod", "pow", "min", "fmax"},
                       {"0.0", "-1.0", "0.5", "3.0", "inf", "nan"});
    } else if (type().is_integer()) {
      AddWithConstants({"div", "mod", "trunc_div", "trunc_mod"}, {"0", "1", "7", "8"});
      if (type().is_signed()) AddWithConstants({"div", "mod", "trunc_div"}, {"-1", "-4"});
      AddWithConstants({"shl", "shr"}, {"0", "7", "32", "63", "64"});
    }
  }

  void AddScalarOperand() {
    Add("scalar", "value", type(), "b");
    for (const Op op : {Op::kDiv, Op::kMod, Op::kShr, Op::kMax, Op::kLt}) {
      const OpInfo& info = InfoOf(op);
      if (!Accepts(info.domain, type())) continue;
      Add("scalar", info.name, ResultOf(op, type()), Apply(info, "a", "b"));
    }
  }

 private:
  static bool IsCheap(Op op) {
    return op == Op::kAdd || op == Op::kMin || op == Op::kShr || op == Op::kLt || op == Op::kSelect;
  }

  DataType type() const { return frame_.type; }

  void AddWithConstants(std::initializer_list<std::string_view> ops,
                        std::initializer_list<std::string_view> constants) {
    for (const std::string_view op : ops) {
      for (const std::string_view constant : constants) {
        Add("constant", fmt::format("{}_{}", op, constant), type(),
            fmt::format("{}(a, {})", op, constant));
      }
    }
  }

  void Add(std::string_view feature, std::string_view name, DataType result, std::string text) {
    const std::string lanes = frame_.lanes == 0 ? "auto" : fmt::format("x{}", frame_.lanes);
    cases_.push_back({.name = fmt::format("{}/{}/{}/{}", feature, name, type().ToString(), lanes),
                      .needs = type() == kF64 || result == kF64 ? kNeedsF64 : 0,
                      .formula = Formula{frame_, result, std::move(text)}});
  }

  Frame frame_;
  std::vector<Case>& cases_;
};

}  // namespace

void AddFormulaCases(std::vector<Case>& cases) {
  for (const DataType type : kTensorTypes) {
    for (const int lanes : kLaneCounts) {
      FormulaList list({type, lanes}, cases);
      list.AddOperations();
      list.AddCasts();
      if (type == kI16) list.AddIndexOperations();
      if (lanes == 0) list.AddConstants();
    }
    FormulaList({type, kManyLanes}, cases).AddOperations();
    for (const int lanes : {0, 1}) FormulaList({type, lanes, true}, cases).AddScalarOperand();
  }
}

}  // namespace codegen::conform
