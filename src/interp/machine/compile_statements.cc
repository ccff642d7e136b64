#include <algorithm>
#include <utility>

#include "interp/machine/compiler.h"
#include "ir/analysis.h"

namespace codegen::interp {

void Compiler::VisitStmt(const Stmt& stmt) {
  const SourceLocation* outer = location_;
  if (stmt->location) location_ = &stmt->location;
  StmtFunctor::VisitStmt(stmt);
  location_ = outer;
}

void Compiler::Scoped(const Stmt& stmt) {
  const Register mark = top_;
  VisitStmt(stmt);
  top_ = mark;
}

void Compiler::VisitStmt_(const BlockNode* node) {
  for (const Stmt& stmt : node->stmts) VisitStmt(stmt);
}

void Compiler::VisitStmt_(const LetNode* node) {
  const Register first = NewRegisters(node->var.type().lanes);
  EvaluateInto(first, node->value);
  vars_[node->var.get()] = first;
}

void Compiler::VisitStmt_(const AllocNode* node) {
  const BufferNode& buffer = *node->buffer;
  const Survey::Usage usage = survey_.UsageOf(&buffer);
  if (buffer.shape.empty() && !buffer.layout && !usage.has_view && !usage.has_atomic &&
      !usage.has_shared_write) {
    const Register first = NewRegisters(buffer.type.lanes + 1);
    if (node->init) EvaluateInto(first, node->init);
    Emit({.opcode = node->init ? Opcode::kDeclare : Opcode::kDeclareUnwritten,
          .type = buffer.type,
          .result = first});
    variables_[&buffer] = {first, !node->init};
    return;
  }
  const int site = Describe(buffer, NewBufferRegisters(buffer, /*is_static=*/false));
  Emit({.opcode = Opcode::kAllocate, .site = site});
  if (!node->init) return;
  const Register mark = top_;
  const Register value = VisitExpr(node->init);
  Emit({.opcode = Opcode::kStore,
        .type = buffer.type,
        .a = value,
        .site = Access(node->buffer, {}, {})});
  top_ = mark;
}

void Compiler::VisitStmt_(const ViewNode* node) {
  const Register base = code_.accesses[Access(node->base, {}, {})].buffer.base;
  const int site = Describe(*node->view, NewBufferRegisters(*node->view, /*is_static=*/false));
  Emit({.opcode = Opcode::kView, .a = base, .site = site});
}

void Compiler::VisitStmt_(const StoreNode* node) {
  const Register mark = top_;
  const DataType type = node->value.type();
  if (const auto found = variables_.find(node->buffer.get()); found != variables_.end()) {
    const Register variable = found->second.first;
    Register value = VisitExpr(node->value);
    if (node->mask) {
      value = EmitValue({.opcode = Opcode::kSelect,
                         .type = type,
                         .a = VisitExpr(node->mask),
                         .b = value,
                         .c = variable},
                        type);
    }
    Emit({.opcode = Opcode::kAssign, .type = type, .result = variable, .a = value});
  } else {
    const int site = Access(node->buffer, node->indices, node->mask);
    Emit({.opcode = Opcode::kStore, .type = type, .a = VisitExpr(node->value), .site = site});
  }
  top_ = mark;
}

void Compiler::VisitStmt_(const AtomicNode* node) {
  const Register previous = NewRegisters(1);
  const int site = Access(node->buffer, node->indices, {});
  code_.accesses[site].atomic = node->op;
  const Register expected = node->expected ? VisitExpr(node->expected) : 0;
  Emit({.opcode = Opcode::kAtomic,
        .type = node->value.type(),
        .result = previous,
        .a = VisitExpr(node->value),
        .b = expected,
        .site = site});
  top_ = previous + 1;
  if (node->previous) vars_[node->previous.get()] = previous;
}

void Compiler::VisitStmt_(const IfNode* node) {
  const bool waits = options_.tracks_bounds && WaitsAtBarrier(Stmt(node));
  Branch(
      node->condition, {.opcode = Opcode::kBranch, .waits = waits, .type = kBool.WithLanes(0)},
      [&] { Scoped(node->then_body); }, [&] { Scoped(node->else_body); });
}

bool Compiler::WaitsAtBarrier(const Stmt& body) const {
  return team_depth_ > 0 && Contains(body, StmtKind::kBarrier);
}

bool Compiler::MayBeUncertain(const Axis& axis) const {
  const auto is_fixed = [&](const Expr& bound) {
    return AsInt(bound) || std::ranges::any_of(func_.symbols, [&](const Var& symbol) {
             return bound.SameAs(symbol);
           });
  };
  return options_.tracks_bounds && !(is_fixed(axis.begin) && is_fixed(axis.end));
}

Register Compiler::NewDoubt() {
  const Register doubt = NewRegisters(1);
  if (options_.tracks_bounds) Move(doubt, Constant(0), 1);
  return doubt;
}

void Compiler::ForgetIf(Register doubt, const Stmt& body, Effects effects) {
  for (const Buffer& buffer : body ? FindFreeUses(body).writes : std::vector<Buffer>{}) {
    if (const auto variable = variables_.find(buffer.get()); variable != variables_.end()) {
      effects.values.push_back({variable->second.first, buffer->type});
    } else {
      effects.buffers.push_back(code_.buffers[buffers_.at(buffer.get())].base);
    }
  }
  Emit({.opcode = Opcode::kForget, .a = doubt, .site = static_cast<int>(code_.effects.size())});
  code_.effects.push_back(std::move(effects));
}

// Iterations can be skipped if they write only arguments that nothing outside the loop touches.
std::vector<Register> Compiler::SampledBuffers(const ForNode& loop) const {
  if (!options_.samples || !loop.parallel || serial_depth_ > 0 || team_depth_ > 0) return {};
  Survey inside(&survey_);
  inside.Add(loop.body);
  std::vector<Register> buffers;
  for (const Buffer& buffer : FindFreeUses(loop.body).writes) {
    const BufferNode* base = survey_.BaseOf(buffer.get());
    const auto is_base = [&](const Param& param) { return param.buffer.get() == base; };
    const Survey::Usage usage = survey_.UsageOf(base);
    if (std::ranges::none_of(func_.params, is_base) || usage.has_atomic ||
        usage.accesses != inside.UsageOf(base).accesses) {
      return {};
    }
    buffers.push_back(code_.buffers[buffers_.at(base)].base);
  }
  return buffers;
}

void Compiler::Loop(const Axis& axis, LoopSite site, Opcode begin,
                    const std::function<void()>& body) {
  const auto index = static_cast<int>(code_.loops.size());
  code_.loops.emplace_back();
  site.counter = NewRegisters(2);
  EvaluateInto(site.counter, {axis.begin, axis.end});
  vars_[axis.var.get()] = site.counter;
  const int high_water = std::exchange(code_.register_count, top_);
  site.body.begin = Emit({.opcode = begin, .site = index}) + 1;
  body();
  if (begin == Opcode::kLoopBegin) Emit({.opcode = Opcode::kLoopNext, .site = index});
  site.body.end = Here();
  site.registers_end = code_.register_count;
  code_.register_count = std::max(code_.register_count, high_water);
  top_ = site.counter;
  code_.loops[index] = std::move(site);
}

void Compiler::VisitStmt_(const ForNode* node) {
  const bool is_team = IsThread(node->axis.binding) && Contains(node->body, StmtKind::kBarrier);
  const bool may_be_uncertain = MayBeUncertain(node->axis);
  LoopSite site{.doubt = may_be_uncertain ? NewDoubt() : NewRegisters(1),
                // Iterations that meet other threads at a barrier take turns.
                .is_parallel = node->parallel && !WaitsAtBarrier(node->body)};
  if (!is_team) site.sampled = SampledBuffers(*node);
  int unused = 0;
  int& depth = is_team ? team_depth_ : (node->parallel ? unused : serial_depth_);
  ++depth;
  Loop(node->axis, site, is_team ? Opcode::kThreads : Opcode::kLoopBegin,
       [&] { VisitStmt(node->body); });
  --depth;
  if (may_be_uncertain) ForgetIf(site.doubt, node->body);
  top_ = site.doubt;
}

void Compiler::VisitStmt_(const WhileNode* node) {
  const Register doubt = NewDoubt();
  const int top = Here();
  const int test =
      Emit({.opcode = Opcode::kWhile, .result = doubt, .a = VisitExpr(node->condition)});
  top_ = doubt + 1;
  ++serial_depth_;
  VisitStmt(node->body);
  --serial_depth_;
  Emit({.opcode = Opcode::kJump, .b = top});
  code_.instructions[test].b = Here();
  if (options_.tracks_bounds) ForgetIf(doubt, node->body);
  top_ = doubt;
}

void Compiler::FoldLoops(const Fold& fold, int site, size_t axis, Register doubt,
                         const Stmt& consumer) {
  if (axis < fold.axes.size()) {
    return Loop(fold.axes[axis],
                {.doubt = doubt, .is_parallel = consumer && !WaitsAtBarrier(consumer)},
                Opcode::kLoopBegin, [&] { FoldLoops(fold, site, axis + 1, doubt, consumer); });
  }
  VisitStmt(fold.body);
  EvaluateInto(code_.folds[site].values, fold.values);
  Emit({.opcode = Opcode::kFoldAdd, .site = site});
  if (!consumer) return;
  Emit({.opcode = Opcode::kFoldResult, .site = site});
  VisitStmt(consumer);
}

void Compiler::CompileFold(const Fold& fold, const Stmt& consumer) {
  FoldSite site{.kind = fold.combiner.kind, .is_scan = static_cast<bool>(consumer)};
  Effects effects;
  site.results = top_;
  for (const Var& result : fold.results) {
    site.types.insert(site.types.end(), result.type().lanes, result.type().element());
    effects.values.push_back({NewRegisters(result.type().lanes), result.type()});
  }
  DefineTuple(site.results, fold.results);
  const auto width = static_cast<int>(site.types.size());
  site.identity = NewRegisters(width);
  site.values = NewRegisters(width);
  if (site.kind == CombinerKind::kCustom) {
    site.helper = HelperIndex(fold.combiner.function.get());
    EvaluateInto(site.identity, fold.combiner.identity);
  }
  const auto index = static_cast<int>(code_.folds.size());
  code_.folds.push_back(site);

  const Register doubt = NewDoubt();
  Emit({.opcode = Opcode::kFoldBegin, .site = index});
  ++serial_depth_;
  FoldLoops(fold, index, 0, doubt, consumer);
  --serial_depth_;
  if (!consumer) Emit({.opcode = Opcode::kFoldResult, .site = index});
  if (std::ranges::any_of(fold.axes, [&](const Axis& axis) { return MayBeUncertain(axis); })) {
    ForgetIf(doubt, consumer, std::move(effects));
  }
  top_ = site.identity;
}

void Compiler::VisitStmt_(const ReduceNode* node) { CompileFold(node->fold, {}); }
void Compiler::VisitStmt_(const ScanNode* node) { CompileFold(node->fold, node->consumer); }

void Compiler::VisitStmt_(const BarrierNode* /*node*/) {
  if (team_depth_ > 0) Emit({.opcode = Opcode::kBarrier});
}

void Compiler::VisitStmt_(const FaultNode* node) {
  Emit({.opcode = Opcode::kFault, .site = static_cast<int>(code_.faults.size())});
  code_.faults.push_back(node);
}

void Compiler::VisitStmt_(const KernelNode* node) { Scoped(node->body); }

}  // namespace codegen::interp
