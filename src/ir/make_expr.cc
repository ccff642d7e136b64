#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/ir/make.h"
#include "ir/limits.h"
#include "ir/node_checks.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

constexpr int64_t kSaturatedSize = int64_t{1} << 60;

void Mix(ExprNode& node, uint64_t value) {
  node.hash = (std::rotl(node.hash, 23) ^ value) * 0x9e3779b97f4a7c15;
}

void MixName(ExprNode& node, const std::string& name) { Mix(node, std::hash<std::string>{}(name)); }

template <typename Node>
std::shared_ptr<Node> NewNode(DataType type, SourceLocation at) {
  auto node = std::make_shared<Node>();
  node->kind = Node::kKind;
  node->type = type;
  node->location = std::move(at);
  Mix(*node, static_cast<uint64_t>(Node::kKind) << 32 | static_cast<uint64_t>(type.code) << 24 |
                 static_cast<uint64_t>(type.bits) << 16 | type.lanes);
  return node;
}

// Folds a child into its parent's summaries.
Expr Adopt(ExprNode& parent, Expr child) {
  if (child->depth >= kMaxConstructedDepth) {
    throw SourceError(parent.location,
                      fmt::format("an expression is more than {} deep; name its parts with `let`",
                                  kMaxExprDepth));
  }
  parent.depth = std::max(parent.depth, child->depth + 1);
  parent.size = std::min(parent.size + child->size, kSaturatedSize);
  parent.has_load |= child->has_load;
  parent.has_block |= child->has_block;
  Mix(parent, child->hash);
  return child;
}

std::vector<Expr> Adopt(ExprNode& parent, std::vector<Expr> children) {
  for (const Expr& child : children) Adopt(parent, child);
  return children;
}

void ExpectPresent(const Expr& value, const SourceLocation& at) {
  if (!value) throw SourceError(at, "an operand is missing");
}

void ExpectLaneCount(int64_t lanes, const SourceLocation& at) {
  if (lanes >= 1 && lanes <= kMaxLanes) return;
  throw SourceError(at, fmt::format("a vector has up to {} lanes, not {}", kMaxLanes, lanes));
}

// What `domain` accepts if it does not accept `type`, else null.
const char* DomainMismatch(OpDomain domain, DataType type) {
  switch (domain) {
    case OpDomain::kAny:
      return nullptr;
    case OpDomain::kNumber:
      return type.is_bool() ? "numbers" : nullptr;
    case OpDomain::kInteger:
      return type.is_integer() ? nullptr : "integers";
    case OpDomain::kFixed:
      return type.is_integer() && !type.is_index() ? nullptr : "integers of a fixed width";
    case OpDomain::kBits:
      return type.is_float() ? "integers or bools" : nullptr;
    case OpDomain::kFloat:
      return type.is_float() ? nullptr : "floats";
    case OpDomain::kBoolean:
      return type.is_bool() ? nullptr : "bools";
  }
  return nullptr;
}

}  // namespace

Expr MakeInt(DataType type, int64_t value, SourceLocation at) {
  if (type.is_float()) throw SourceError(at, "an integer constant cannot be " + type.ToString());
  auto node = NewNode<IntImmNode>(type.element(), at);
  node->value = WrapToType(value, type);
  Mix(*node, static_cast<uint64_t>(node->value));
  return MakeBroadcast(Expr(node.get()), type.lanes, std::move(at));
}

Expr MakeFloat(DataType type, double value, SourceLocation at) {
  if (!type.is_float()) throw SourceError(at, "a float constant cannot be " + type.ToString());
  auto node = NewNode<FloatImmNode>(type.element(), at);
  node->value = RoundToType(value, type);
  Mix(*node, std::bit_cast<uint64_t>(node->value));
  return MakeBroadcast(Expr(node.get()), type.lanes, std::move(at));
}

Var MakeVar(std::string name, DataType type, SourceLocation at) {
  auto node = NewNode<VarNode>(type, std::move(at));
  MixName(*node, name);
  node->name = std::move(name);
  return Var(node.get());
}

Expr MakeOp(Op op, std::vector<Expr> args, bool exact, SourceLocation at) {
  const OpInfo& info = InfoOf(op);
  if (std::ssize(args) != info.operands) {
    throw SourceError(
        at, fmt::format("{} takes {} operands, not {}", info.name, info.operands, args.size()));
  }
  int lanes = 1;
  for (const Expr& arg : args) {
    ExpectPresent(arg, at);
    lanes = std::max<int>(lanes, arg.type().lanes);
  }
  for (Expr& arg : args) {
    if (lanes > 1 && !arg.type().is_vector()) arg = MakeBroadcast(arg, lanes, at);
  }
  const size_t first = op == Op::kSelect ? 1 : 0;
  if (first == 1) ExpectType(args[0], kBool.WithLanes(lanes), "the condition of select", at);
  DataType type = args[first].type().WithLanes(lanes);
  for (size_t i = first; i < args.size(); ++i) {
    if (args[i].type() == type) continue;
    const Expr& other = i == first ? args.back() : args[i];
    throw SourceError(at,
                      fmt::format("the operands of {} are {} and {}; cast one of them", info.name,
                                  args[first].type().ToString(), other.type().ToString()));
  }
  if (const char* wanted = DomainMismatch(info.domain, type)) {
    throw SourceError(at, fmt::format("{} takes {}, not {}", info.name, wanted, type.ToString()));
  }
  if (IsComparison(op) || op == Op::kIsNan || op == Op::kIsInf) type = kBool.WithLanes(lanes);
  auto node = NewNode<OpNode>(op == Op::kAny ? kBool : type, std::move(at));
  node->op = op;
  node->exact = exact && type.is_float() && HasFreedom(op);
  Mix(*node, static_cast<uint64_t>(op));
  node->args = Adopt(*node, std::move(args));
  return Expr(node.get());
}

Expr MakeCast(DataType type, Expr value, SourceLocation at) {
  ExpectPresent(value, at);
  type = type.WithLanes(value.type().lanes);
  if (type == value.type()) return value;
  auto node = NewNode<CastNode>(type, std::move(at));
  node->value = Adopt(*node, std::move(value));
  return Expr(node.get());
}

Expr MakeBitcast(DataType type, Expr value, SourceLocation at) {
  ExpectPresent(value, at);
  const DataType from = value.type();
  type = type.WithLanes(from.lanes);
  if (type == from) return value;
  const auto has_bits = [](DataType t) { return !t.is_bool() && !t.is_index(); };
  if (type.bits != from.bits || !has_bits(type) || !has_bits(from)) {
    throw SourceError(at, fmt::format("cannot bitcast {} to {}: both must be numbers of one fixed "
                                      "width",
                                      from.ToString(), type.ToString()));
  }
  auto node = NewNode<BitcastNode>(type, std::move(at));
  node->value = Adopt(*node, std::move(value));
  return Expr(node.get());
}

Expr MakeIfExpr(Expr condition, Expr then_value, Expr else_value, SourceLocation at) {
  ExpectType(condition, kBool, "the condition", at);
  ExpectPresent(then_value, at);
  ExpectType(else_value, then_value.type(), "the second value", at);
  auto node = NewNode<IfExprNode>(then_value.type(), std::move(at));
  node->condition = Adopt(*node, std::move(condition));
  node->then_value = Adopt(*node, std::move(then_value));
  node->else_value = Adopt(*node, std::move(else_value));
  return Expr(node.get());
}

Expr MakeLoad(Buffer buffer, std::vector<Expr> indices, Expr mask, SourceLocation at) {
  const DataType type = AccessType(buffer, indices, mask, at);
  auto node = NewNode<LoadNode>(type, std::move(at));
  node->has_load = true;
  MixName(*node, buffer->name);
  node->buffer = std::move(buffer);
  node->indices = Adopt(*node, std::move(indices));
  if (mask) node->mask = Adopt(*node, std::move(mask));
  return Expr(node.get());
}

Expr MakeRamp(Expr base, Expr stride, int lanes, SourceLocation at) {
  ExpectPresent(base, at);
  ExpectLaneCount(lanes, at);
  if (!base.type().is_integer() || base.type().is_vector()) {
    throw SourceError(at, "a ramp starts at a scalar integer, not " + base.type().ToString());
  }
  ExpectType(stride, base.type(), "the ramp's stride", at);
  if (lanes == 1) return base;
  auto node = NewNode<RampNode>(base.type().WithLanes(lanes), std::move(at));
  node->base = Adopt(*node, std::move(base));
  node->stride = Adopt(*node, std::move(stride));
  return Expr(node.get());
}

Expr MakeBroadcast(Expr value, int lanes, SourceLocation at) {
  ExpectPresent(value, at);
  ExpectLaneCount(lanes, at);
  if (value.type().lanes == lanes) return value;
  ExpectType(value, value.type().element(), "the value to broadcast", at);
  auto node = NewNode<BroadcastNode>(value.type().WithLanes(lanes), std::move(at));
  node->value = Adopt(*node, std::move(value));
  return Expr(node.get());
}

Expr MakeShuffle(std::vector<Expr> values, std::vector<int> lanes, SourceLocation at) {
  ExpectLaneCount(std::ssize(lanes), at);
  int available = 0;
  for (const Expr& value : values) {
    ExpectPresent(value, at);
    ExpectType(value, values[0].type().WithLanes(value.type().lanes), "a shuffled value", at);
    available += value.type().lanes;
  }
  for (const int lane : lanes) {
    if (lane >= 0 && lane < available) continue;
    throw SourceError(at, fmt::format("there is no lane {} among {}", lane, available));
  }
  const DataType type = values[0].type().WithLanes(static_cast<int>(lanes.size()));
  auto node = NewNode<ShuffleNode>(type, std::move(at));
  for (const int lane : lanes) Mix(*node, lane);
  node->values = Adopt(*node, std::move(values));
  node->lanes = std::move(lanes);
  return Expr(node.get());
}

Expr MakeExtract(Expr vector, int lane) {
  if (vector && !vector.type().is_vector() && lane == 0) return vector;
  return MakeShuffle({std::move(vector)}, {lane});
}

Expr MakeConcat(std::vector<Expr> values) {
  if (values.size() == 1) return values[0];
  size_t count = 0;
  for (const Expr& value : values) count += value ? value.type().lanes : 1;
  std::vector<int> lanes(count);
  std::iota(lanes.begin(), lanes.end(), 0);
  return MakeShuffle(std::move(values), std::move(lanes));
}

Expr MakeCall(Helper callee, std::vector<Expr> args, SourceLocation at) {
  if (!callee) throw SourceError(at, "the helper to call is missing");
  if (callee->results.size() != 1) {
    throw SourceError(at, fmt::format("'{}' gives a tuple, so it can only combine a fold's values",
                                      callee->name));
  }
  if (args.size() != callee->params.size()) {
    throw SourceError(at, fmt::format("'{}' takes {} arguments, not {}", callee->name,
                                      callee->params.size(), args.size()));
  }
  for (size_t i = 0; i < args.size(); ++i) {
    const Var& param = callee->params[i];
    ExpectType(args[i], param.type(), fmt::format("'{}' of '{}'", param->name, callee->name), at);
  }
  auto node = NewNode<CallNode>(callee->results[0].type(), std::move(at));
  MixName(*node, callee->name);
  node->callee = std::move(callee);
  node->args = Adopt(*node, std::move(args));
  return Expr(node.get());
}

Expr MakeBlockExpr(Stmt body, Expr value, SourceLocation at) {
  ExpectPresent(value, at);
  const auto* block = body.As<BlockNode>();
  if (!body || (block != nullptr && block->stmts.empty())) return value;
  auto node = NewNode<BlockExprNode>(value.type(), std::move(at));
  node->has_block = true;
  node->has_load = true;
  node->body = std::move(body);
  node->value = Adopt(*node, std::move(value));
  return Expr(node.get());
}

}  // namespace codegen
