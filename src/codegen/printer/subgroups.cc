// CodeGenC: reduces over a sub-group.

#include <fmt/core.h>

#include "codegen/printer/printer.h"

namespace codegen {
namespace {

Op OperationOf(CombinerKind kind) {
  switch (kind) {
    case CombinerKind::kAdd:
      return Op::kAdd;
    case CombinerKind::kMul:
      return Op::kMul;
    case CombinerKind::kMin:
      return Op::kMin;
    case CombinerKind::kMax:
      return Op::kMax;
    case CombinerKind::kAnd:
      return Op::kAnd;
    case CombinerKind::kOr:
      return Op::kOr;
    case CombinerKind::kXor:
      return Op::kXor;
    default:
      throw InternalError("a sub-group reduce over tuples reached a backend");
  }
}

}  // namespace

void CodeGenC::VisitStmt_(const ReduceNode* node) {
  const Fold& fold = node->fold;
  const Axis& axis = fold.axes.front();
  if (axis.binding != Binding::kSubgroup) {
    throw InternalError("a reduce reached a backend that cannot print one");
  }
  Code lane = Convert(Concrete(kIndex), BindThreadIndex(axis));
  if (const Code first = PrintIndex(axis.begin); first.text != "0") {
    lane = Code::Binary(lane.type, first, "+", lane);
  }
  Define(axis.var, lane);
  VisitStmt(fold.body);
  for (size_t i = 0; i < fold.results.size(); ++i) {
    Define(fold.results[i], PrintSubgroupReduce(fold.combiner.kind, VisitExpr(fold.values[i])));
  }
}

Code CodeGenC::PrintLaneExchange(Code /*value*/, int /*distance*/) {
  throw InternalError("a printer for sub-groups must override PrintLaneExchange");
}

Code CodeGenC::PrintSubgroupReduce(CombinerKind kind, Code value) {
  const Op op = OperationOf(kind);
  const DataType type = value.type;
  const DataType carrier = type.bits < 32 ? kI32 : type;
  for (int distance = target().subgroup_size / 2; distance > 0; distance /= 2) {
    const Code own = Reuse(std::move(value), "own");
    const Code other =
        Reuse(Convert(type, PrintLaneExchange(Convert(carrier, own), distance)), "other");
    if (type.is_float() && (op == Op::kMin || op == Op::kMax)) {
      const Code wins = Code::Binary(kBool, own, op == Op::kMin ? "<" : ">", other);
      const Code is_nan = PrintOp(Op::kNe, kBool, {own, own});
      value = Code::Conditional(Code::Binary(kBool, wins, "||", is_nan), own, other);
    } else {
      value = printer_->Apply(op, type, {own, other});
    }
  }
  return value;
}

}  // namespace codegen
