#include "interp/machine/compiler.h"

#include <algorithm>
#include <utility>

#include "ir/analysis.h"

namespace codegen::interp {
namespace {

template <typename Node>
int LanesOf(const std::vector<Node>& tuple) {
  int lanes = 0;
  for (const Node& value : tuple) lanes += value.type().lanes;
  return lanes;
}

template <typename Map, typename Node>
auto& Find(Map& map, const Node* node, const SourceLocation& at) {
  const auto found = map.find(node);
  if (found == map.end()) throw SourceError(at, "'" + node->name + "' is not defined here");
  return found->second;
}

}  // namespace

Code Compile(const LoweredFunc& func, const CompileOptions& options) {
  return Compiler(func, options).Run();
}

Code Compiler::Run() {
  if (func_.body) survey_.Add(func_.body);
  for (const Var& symbol : func_.symbols) {
    code_.symbols.push_back(vars_[symbol.get()] = NewStatics(1));
  }
  for (const Param& param : func_.params) {
    code_.params.push_back(param.buffer ? NewBufferRegisters(*param.buffer, /*is_static=*/true)
                                        : vars_[param.scalar.get()] = NewStatics(1));
    code_.cell_bytes.push_back(param.buffer ? CellBytes(*param.buffer) : 0);
  }
  for (size_t i = 0; i < func_.params.size(); ++i) {
    if (const Buffer& buffer = func_.params[i].buffer) {
      Emit({.opcode = Opcode::kDescribe, .site = Describe(*buffer, code_.params[i])});
    }
  }
  if (func_.body) VisitStmt(func_.body);
  for (const Expr& result : options_.results) code_.results.push_back(VisitExpr(result));
  code_.main = {0, Here()};
  for (size_t i = 0; i < code_.helpers.size(); ++i) CompileHelper(i);
  return std::move(code_);
}

int Compiler::Emit(const Instruction& instruction) {
  code_.instructions.push_back(instruction);
  code_.locations.push_back(location_);
  return Here() - 1;
}

Register Compiler::EmitValue(Instruction instruction, DataType type) {
  instruction.result = NewRegisters(type.lanes);
  instruction.result_type = type.element();
  Emit(instruction);
  return instruction.result;
}

Register Compiler::NewRegisters(int count) {
  top_ += count;
  code_.register_count = std::max(code_.register_count, top_);
  return top_ - count;
}

Register Compiler::NewStatics(int count) {
  code_.statics.resize(code_.statics.size() + count);
  return -static_cast<Register>(code_.statics.size());
}

Register Compiler::Constant(uint64_t bits) {
  const auto [entry, is_new] = constants_.try_emplace(bits);
  if (is_new) {
    entry->second = NewStatics(1);
    code_.statics.back().bits = bits;
  }
  return entry->second;
}

void Compiler::Move(Register to, Register from, int lanes) {
  Emit({.opcode = Opcode::kMove, .type = kBool.WithLanes(lanes), .result = to, .a = from});
}

void Compiler::EvaluateInto(Register to, const Expr& expr) {
  const Register mark = top_;
  const Register from = VisitExpr(expr);
  // An operation or a load ends with the one instruction that sets its result.
  const bool can_retarget =
      from >= mark && (expr.As<OpNode>() != nullptr || expr.As<LoadNode>() != nullptr);
  if (can_retarget) {
    code_.instructions.back().result = to;
  } else {
    Move(to, from, expr.type().lanes);
  }
  top_ = mark;
}

void Compiler::EvaluateInto(Register to, const std::vector<Expr>& tuple) {
  for (const Expr& value : tuple) {
    EvaluateInto(to, value);
    to += value.type().lanes;
  }
}

void Compiler::DefineTuple(Register first, const std::vector<Var>& vars) {
  for (const Var& var : vars) {
    vars_[var.get()] = first;
    first += var.type().lanes;
  }
}

void Compiler::Branch(const Expr& condition, Instruction branch,
                      const std::function<void()>& then_side,
                      const std::function<void()>& else_side) {
  const Register mark = top_;
  branch.a = VisitExpr(condition);
  top_ = mark;
  const int start = Emit(branch);
  then_side();
  const int jump = Emit({.opcode = Opcode::kJump});
  else_side();
  code_.instructions[start].b = jump + 1;
  code_.instructions[start].c = code_.instructions[jump].b = Here();
}

int Compiler::HelperIndex(const HelperNode* helper) {
  const auto [entry, is_new] = helpers_.try_emplace(helper, code_.helpers.size());
  if (is_new) {
    code_.helpers.push_back(
        {helper, NewStatics(LanesOf(helper->params)), NewStatics(LanesOf(helper->results))});
  }
  return entry->second;
}

// Helpers do not recurse, so each has registers of its own and there is no call stack.
void Compiler::CompileHelper(size_t index) {
  const HelperSite site = code_.helpers[index];
  top_ = code_.register_count;
  location_ = &site.node->location;
  const int begin = Here();
  DefineTuple(site.params, site.node->params);
  if (site.node->body) survey_.Add(site.node->body);
  for (const Expr& result : site.node->results) survey_.Add(result);
  if (site.node->body) VisitStmt(site.node->body);
  EvaluateInto(site.results, site.node->results);
  code_.helpers[index].body = {begin, Here()};
}

int Compiler::CellBytes(const BufferNode& buffer) const {
  return std::min(buffer.type.element().bytes(), survey_.UsageOf(&buffer).narrowest_view);
}

Register Compiler::NewBufferRegisters(const BufferNode& buffer, bool is_static) {
  const auto count = static_cast<int>(1 + buffer.shape.size() + 2 * buffer.physical_shape().size());
  return is_static ? NewStatics(count) : NewRegisters(count);
}

int Compiler::Describe(const BufferNode& buffer, Register base) {
  BufferSite site{.node = &buffer,
                  .base = base,
                  .rank = static_cast<int>(buffer.shape.size()),
                  .physical_rank = static_cast<int>(buffer.physical_shape().size()),
                  .cell_bytes = CellBytes(buffer),
                  .is_view = survey_.BaseOf(&buffer) != &buffer};
  EvaluateInto(site.extents(), buffer.shape);
  if (const auto& layout = buffer.layout) {
    site.logical = NewStatics(site.rank);
    site.physical = NewStatics(site.physical_rank);
    DefineTuple(site.logical, layout->indices);
    const int jump = Emit({.opcode = Opcode::kJump});
    // The map runs in the middle of other code, so its registers stay reserved.
    const int high_water = std::exchange(code_.register_count, top_);
    EvaluateInto(site.physical, layout->physical_indices);
    top_ = std::exchange(code_.register_count, std::max(high_water, code_.register_count));
    site.layout = {jump + 1, code_.instructions[jump].b = Here()};
    EvaluateInto(site.physical_extents(), layout->physical_shape);
  }
  EvaluateInto(site.strides(), buffer.strides);
  code_.buffers.push_back(site);
  return buffers_[&buffer] = static_cast<int>(code_.buffers.size()) - 1;
}

int Compiler::Access(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask) {
  AccessSite site{code_.buffers[Find(buffers_, buffer.get(), *location_)], {}};
  for (const Expr& index : indices) {
    site.indices.push_back({VisitExpr(index), index.type().is_vector() ? 1 : 0});
  }
  if (mask) site.mask = VisitExpr(mask);
  code_.accesses.push_back(std::move(site));
  return static_cast<int>(code_.accesses.size()) - 1;
}

Register Compiler::VisitExpr(const Expr& expr) {
  const SourceLocation* outer = location_;
  if (expr->location && expr->kind != ExprKind::kVar) location_ = &expr->location;
  const Register result = ExprFunctor::VisitExpr(expr);
  location_ = outer;
  return result;
}

Register Compiler::VisitExpr_(const IntImmNode* node) {
  return Constant(static_cast<uint64_t>(node->value));
}

Register Compiler::VisitExpr_(const FloatImmNode* node) {
  return Constant(Encode(node->value, node->type));
}

Register Compiler::VisitExpr_(const VarNode* node) { return Find(vars_, node, *location_); }

Register Compiler::VisitExpr_(const OpNode* node) {
  const std::vector<Expr>& args = node->args;
  const DataType type = args.back().type();
  Instruction instruction{.opcode = type.is_float() ? Opcode::kFloatOp : Opcode::kIntegerOp,
                          .op = node->op,
                          .exact = node->exact,
                          .type = type};
  if (node->op == Op::kFma) instruction.opcode = Opcode::kFma;
  if (node->op == Op::kSelect) instruction.opcode = Opcode::kSelect;
  if (node->op == Op::kAny) instruction.opcode = Opcode::kAny;
  instruction.a = instruction.b = VisitExpr(args[0]);
  // One register for both operands tells the bounds that a square is not negative.
  if (args.size() > 1 && !Equal(args[0], args[1])) instruction.b = VisitExpr(args[1]);
  if (args.size() > 2) instruction.c = VisitExpr(args[2]);
  return EmitValue(instruction, node->type);
}

Register Compiler::VisitExpr_(const CastNode* node) {
  return EmitValue(
      {.opcode = Opcode::kCast, .type = node->value.type(), .a = VisitExpr(node->value)},
      node->type);
}

Register Compiler::VisitExpr_(const BitcastNode* node) {
  return EmitValue(
      {.opcode = Opcode::kBitcast, .type = node->value.type(), .a = VisitExpr(node->value)},
      node->type);
}

Register Compiler::VisitExpr_(const IfExprNode* node) {
  const Register result = NewRegisters(node->type.lanes);
  Branch(
      node->condition, {.opcode = Opcode::kBranch, .type = node->type, .result = result},
      [&] { EvaluateInto(result, node->then_value); },
      [&] { EvaluateInto(result, node->else_value); });
  return result;
}

Register Compiler::VisitExpr_(const LoadNode* node) {
  const auto variable = variables_.find(node->buffer.get());
  if (variable == variables_.end()) {
    const int site = Access(node->buffer, node->indices, node->mask);
    return EmitValue({.opcode = Opcode::kLoad, .type = node->type, .site = site}, node->type);
  }
  Register value = variable->second.first;
  if (variable->second.starts_unwritten) {
    value =
        EmitValue({.opcode = Opcode::kReadVariable, .type = node->type, .a = value}, node->type);
  }
  if (!node->mask) return value;
  return EmitValue({.opcode = Opcode::kSelect,
                    .type = node->type,
                    .a = VisitExpr(node->mask),
                    .b = value,
                    .c = Constant(0)},
                   node->type);
}

Register Compiler::VisitExpr_(const RampNode* node) {
  return EmitValue({.opcode = Opcode::kRamp,
                    .type = node->type,
                    .a = VisitExpr(node->base),
                    .b = VisitExpr(node->stride)},
                   node->type);
}

Register Compiler::VisitExpr_(const BroadcastNode* node) {
  return EmitValue({.opcode = Opcode::kBroadcast, .type = node->type, .a = VisitExpr(node->value)},
                   node->type);
}

Register Compiler::VisitExpr_(const ShuffleNode* node) {
  std::vector<Register> sources;
  for (const Expr& value : node->values) {
    const Register first = VisitExpr(value);
    for (int lane = 0; lane < value.type().lanes; ++lane) sources.push_back(first + lane);
  }
  if (node->lanes.size() == 1) return sources[node->lanes[0]];
  const Register result = NewRegisters(node->type.lanes);
  for (int lane = 0; lane < node->type.lanes; ++lane) {
    Move(result + lane, sources[node->lanes[lane]], 1);
  }
  return result;
}

Register Compiler::VisitExpr_(const CallNode* node) {
  const int index = HelperIndex(node->callee.get());
  const Register result = NewRegisters(node->type.lanes);
  // An argument may call the same helper, so all are ready before any is passed.
  const int lanes = LanesOf(node->args);
  const Register args = NewRegisters(lanes);
  EvaluateInto(args, node->args);
  Move(code_.helpers[index].params, args, lanes);
  Emit({.opcode = Opcode::kCall, .site = index});
  Move(result, code_.helpers[index].results, node->type.lanes);
  top_ = args;
  return result;
}

Register Compiler::VisitExpr_(const BlockExprNode* node) {
  const Register result = NewRegisters(node->type.lanes);
  const Register mark = top_;
  VisitStmt(node->body);
  EvaluateInto(result, node->value);
  top_ = mark;
  return result;
}

}  // namespace codegen::interp
