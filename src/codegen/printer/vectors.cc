// CodeGenC: vectors, and their lane-by-lane forms.

#include <fmt/format.h>

#include <algorithm>

#include "codegen/ir/make.h"
#include "codegen/printer/printer.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// C has no vectors to convert to, or from, bools.
bool IsCastOfBools(const Expr& expr) {
  const auto* cast = expr.As<CastNode>();
  return cast != nullptr && (cast->type.is_bool() || cast->value.type().is_bool());
}

Expr Multiples(DataType type, int64_t first, int64_t step) {
  std::vector<Expr> lanes;
  for (uint64_t lane = 0; lane < type.lanes; ++lane) {
    lanes.push_back(MakeInt(type.element(), static_cast<int64_t>(first + lane * step)));
  }
  return MakeConcat(std::move(lanes));
}

}  // namespace

bool CodeGenC::Printer::IsLanewise(const Expr& expr) {
  const bool is_operation = expr.As<OpNode>() || expr.As<CastNode>() || expr.As<BitcastNode>();
  return is_operation && expr.type().is_vector() && !IsCastOfBools(expr) &&
         !hooks.HasVectorForm(expr);
}

std::vector<Code> CodeGenC::Printer::Lanes(const Expr& expr) {
  const DataType type = expr.type();
  if (!type.is_vector()) return {hooks.VisitExpr(expr)};
  if (const auto* node = expr.As<BroadcastNode>()) {
    return std::vector<Code>(type.lanes, hooks.Reuse(hooks.VisitExpr(node->value)));
  }
  if (const auto* node = expr.As<RampNode>()) return LanesOfRamp(node);
  if (const auto* node = expr.As<ShuffleNode>()) return LanesOfShuffle(node);
  // Only a shallow expression is printed again in each lane.
  if (expr->depth <= 4 && IsLanewise(expr)) return LanesOfOperation(expr);
  const Code vector = hooks.Reuse(hooks.VisitExpr(expr));
  std::vector<Code> lanes;
  for (int lane = 0; lane < type.lanes; ++lane) {
    lanes.push_back(hooks.LaneOf(vector, lane, type.element()));
  }
  return lanes;
}

std::vector<Code> CodeGenC::Printer::LanesOfOperation(const Expr& expr) {
  std::vector<std::vector<Code>> operands;
  for (const Expr& operand : Operands(expr)) operands.push_back(Lanes(operand));
  const DataType element = expr.type().element();
  std::vector<Code> lanes;
  for (int lane = 0; lane < expr.type().lanes; ++lane) {
    std::vector<Code> args;
    for (std::vector<Code>& operand : operands) args.push_back(std::move(operand[lane]));
    if (const auto* node = expr.As<OpNode>()) {
      lanes.push_back(Apply(node->op, element, std::move(args)));
    } else if (expr.As<CastNode>()) {
      lanes.push_back(hooks.Convert(hooks.Concrete(element), std::move(args[0])));
    } else {
      lanes.push_back(hooks.PrintBitcast(element, std::move(args[0])));
    }
  }
  return lanes;
}

std::vector<Code> CodeGenC::Printer::LanesOfRamp(const RampNode* node) {
  const DataType element = node->type.element();
  const auto step = AsInt(node->stride);
  if (const auto first = AsInt(node->base); first && step) {
    return Lanes(Multiples(node->type, *first, *step));
  }
  const Code base = hooks.Reuse(hooks.VisitExpr(node->base), "first");
  const Code stride = hooks.Reuse(hooks.VisitExpr(node->stride), "stride");
  std::vector<Code> lanes = {base};
  for (uint64_t lane = 1; lane < node->type.lanes; ++lane) {
    Code offset = hooks.PrintIndex(MakeInt(element, static_cast<int64_t>(lane * step.value_or(1))));
    if (!step) offset = lane == 1 ? stride : Apply(Op::kMul, element, {offset, stride});
    lanes.push_back(Apply(Op::kAdd, element, {base, offset}));
  }
  return lanes;
}

std::vector<Code> CodeGenC::Printer::LanesOfShuffle(const ShuffleNode* node) {
  std::vector<Code> all;
  for (const Expr& value : node->values) {
    for (Code& lane : Lanes(value)) all.push_back(std::move(lane));
  }
  std::vector<Code> lanes;
  for (const int lane : node->lanes) {
    if (std::ranges::count(node->lanes, lane) > 1) all[lane] = hooks.Reuse(all[lane]);
    lanes.push_back(all[lane]);
  }
  return lanes;
}

Code CodeGenC::Printer::FromLanes(DataType type, std::vector<Code> lanes) {
  return hooks.VectorOf(type, [&](int lane) { return std::move(lanes[lane]); });
}

Code CodeGenC::Printer::Gather(const Buffer& buffer, const Expr& index, const Expr& mask,
                               DataType type) {
  const std::vector<Code> indices = Lanes(index);
  const std::vector<Code> enabled = mask ? Lanes(mask) : std::vector<Code>();
  return hooks.VectorOf(type, [&](int lane) {
    if (!mask) return hooks.GetBufferRef(buffer, indices[lane]);
    // A hook's statements, too, must run only for a lane that is on.
    Code element;
    const std::string steps =
        out.Capture([&] { element = hooks.GetBufferRef(buffer, indices[lane]); });
    const Code zero = hooks.VisitExpr(MakeConstant(type.element(), 0));
    if (steps.empty()) return Code::Conditional(enabled[lane], element, zero);
    const std::string name = names.Take("lane");
    out.Line(fmt::format("{} {} = {};", hooks.PrintType(zero.type), name, zero.text));
    hooks.Open(fmt::format("if ({})", enabled[lane].text));
    out.Append(steps);
    out.Line(fmt::format("{} = {};", name, element.text));
    hooks.Close();
    return Code{zero.type, name};
  });
}

void CodeGenC::Printer::Scatter(const Buffer& buffer, const Expr& index, const Expr& mask,
                                Code value) {
  // Every operand is read before the first lane is stored.
  const auto settled_lanes = [&](const Expr& expr) {
    std::vector<Code> lanes = Lanes(expr);
    if (!expr.is_pure() && FindFreeUses(expr).Reads(buffer)) {
      for (Code& lane : lanes) lane = hooks.Reuse(std::move(lane));
    }
    return lanes;
  };
  value = hooks.Reuse(std::move(value), "value");
  const std::vector<Code> indices = settled_lanes(index);
  const std::vector<Code> enabled = mask ? settled_lanes(mask) : std::vector<Code>();
  for (int lane = 0; lane < value.type.lanes; ++lane) {
    const std::string guard = mask ? fmt::format("if ({}) ", enabled[lane].text) : "";
    const Code element = hooks.GetBufferRef(buffer, indices[lane]);
    out.Line(fmt::format("{}{} = {};", guard, element.text,
                         hooks.LaneOf(value, lane, buffer->type).text));
  }
}

Expr CodeGenC::DenseStart(const std::vector<Expr>& indices, const Expr& mask) {
  const auto* ramp = indices.size() == 1 && !mask ? indices[0].As<RampNode>() : nullptr;
  return ramp != nullptr && AsInt(ramp->stride) == 1 ? ramp->base : Expr();
}

Expr CodeGenC::ExactQuotient(const Expr& index, int lanes) {
  if (const auto value = AsInt(index)) {
    return *value % lanes == 0 ? MakeInt(index.type(), *value / lanes) : Expr();
  }
  if (const OpNode* product = AsOp(index, Op::kMul)) {
    for (const int side : {1, 0}) {
      const Expr factor = ExactQuotient(product->args[side], lanes);
      const Expr& other = product->args[1 - side];
      if (factor) return AsInt(factor) == 1 ? other : other * factor;
    }
  }
  if (const OpNode* sum = AsOp(index, Op::kAdd)) {
    const Expr left = ExactQuotient(sum->args[0], lanes);
    const Expr right = left ? ExactQuotient(sum->args[1], lanes) : Expr();
    if (right) return left + right;
  }
  return {};
}

Code CodeGenC::LaneOf(const Code& vector, int lane, DataType element) {
  Code scalar = PrintLane(vector, lane);
  if (!element.is_bool() || !dialect().integer_masks) return scalar;
  return Code::Binary(kBool, std::move(scalar), "!=", PrintInt(kI32, 0));
}

Code CodeGenC::VectorOf(DataType type, const std::function<Code(int)>& lane) {
  std::vector<Code> lanes;
  for (int i = 0; i < type.lanes; ++i) {
    lanes.push_back(lane(i));
    if (printer_->IsMask(type)) {
      lanes[i] = Code::Conditional(lanes[i], PrintInt(kI32, -1), PrintInt(kI32, 0));
    }
  }
  return PrintVector(Concrete(type), lanes);
}

bool CodeGenC::HasVectorForm(const Expr& /*expr*/) { return dialect().vector_operators; }

Code CodeGenC::PrintBroadcast(DataType type, Code value) {
  if (dialect().constructors) return Code::Call(type, PrintType(type), {value});
  return PrintVector(type, std::vector<Code>(type.lanes, Reuse(std::move(value))));
}

Code CodeGenC::PrintShuffle(DataType type, std::vector<Code> values,
                            const std::vector<int>& lanes) {
  std::vector<std::pair<const Code*, int>> all;
  for (Code& value : values) {
    value = Reuse(std::move(value));
    for (int lane = 0; lane < value.type.lanes; ++lane) all.emplace_back(&value, lane);
  }
  std::vector<Code> picked;
  for (const int lane : lanes) picked.push_back(PrintLane(*all[lane].first, all[lane].second));
  return PrintVector(type, picked);
}

Code CodeGenC::PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) {
  return printer_->Gather(buffer, MakeRamp(first, MakeIndex(1), type.lanes), {}, type);
}

void CodeGenC::PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) {
  const Expr index = MakeRamp(first, MakeIndex(1), value.type.lanes);
  printer_->Scatter(buffer, index, {}, std::move(value));
}

Code CodeGenC::VisitExpr_(const RampNode* node) {
  if (!dialect().vector_operators || !target().vector_arithmetic) {
    return printer_->FromLanes(node->type, printer_->LanesOfRamp(node));
  }
  const auto first = AsInt(node->base);
  const auto step = AsInt(node->stride);
  if (first && step) return VisitExpr(Multiples(node->type, *first, *step));
  return VisitExpr(node->base + (step ? Multiples(node->type, 0, *step)
                                      : Multiples(node->type, 0, 1) * node->stride));
}

Code CodeGenC::VisitExpr_(const BroadcastNode* node) {
  if (!printer_->IsMask(node->type)) {
    return PrintBroadcast(Concrete(node->type), VisitExpr(node->value));
  }
  const Expr lane = Select(node->value, MakeInt(kI32, -1), MakeInt(kI32, 0));
  return PrintBroadcast(Concrete(node->type), VisitExpr(lane));
}

Code CodeGenC::VisitExpr_(const ShuffleNode* node) {
  const auto is_vector = [](const Expr& value) { return value.type().is_vector(); };
  if (!node->type.is_vector()) {
    int lane = node->lanes[0];
    const Expr* value = node->values.data();
    for (; lane >= value->type().lanes; ++value) lane -= value->type().lanes;
    return is_vector(*value) ? LaneOf(VisitExpr(*value), lane, node->type) : VisitExpr(*value);
  }
  if (!std::ranges::all_of(node->values, is_vector)) {
    return printer_->FromLanes(node->type, printer_->LanesOfShuffle(node));
  }
  std::vector<Code> values;
  for (const Expr& value : node->values) {
    Code code = VisitExpr(value);
    const DataType type = values.empty() ? code.type : values[0].type.WithLanes(code.type.lanes);
    values.push_back(Convert(type, std::move(code)));
  }
  const DataType type = values[0].type.WithLanes(node->type.lanes);
  return PrintShuffle(type, std::move(values), node->lanes);
}

}  // namespace codegen
