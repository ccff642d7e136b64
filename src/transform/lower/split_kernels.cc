#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/lower/host.h"
#include "transform/passes.h"

namespace codegen {
namespace {

std::vector<Var> DefinedVars(const Stmt& stmt) {
  if (const auto* let = stmt.As<LetNode>()) return {let->var};
  if (const auto* reduce = stmt.As<ReduceNode>()) return reduce->fold.results;
  const auto* atomic = stmt.As<AtomicNode>();
  return atomic != nullptr && atomic->previous ? std::vector{atomic->previous} : std::vector<Var>{};
}

bool HasLoop(const Stmt& stmt) {
  return Contains(stmt, StmtKind::kFor) || Contains(stmt, StmtKind::kWhile) ||
         Contains(stmt, StmtKind::kReduce) || Contains(stmt, StmtKind::kScan);
}

Buffer AsGlobal(const Buffer& buffer) {
  BufferNode global = *buffer;
  global.scope = Scope::kGlobal;
  return MakeBuffer(std::move(global));
}

// Device values that are defined outside the kernels that use them, and how a kernel gets each.
class Imports {
 public:
  void Add(const Var& var, const Expr& value) { values_[var.get()] = {values_.size(), value}; }

  // The definitions that `stmt` needs, in order.
  std::vector<Stmt> NeededBy(const Stmt& stmt) const {
    std::map<size_t, Stmt> needed;
    std::vector<Var> pending = FindFreeUses(stmt).vars;
    while (!pending.empty()) {
      const Var var = pending.back();
      pending.pop_back();
      const auto found = values_.find(var.get());
      if (found == values_.end()) continue;
      const auto& [order, value] = found->second;
      if (!needed.emplace(order, MakeLet(var, value, var->location)).second) continue;
      for (Var& used : FindFreeUses(value).vars) pending.push_back(std::move(used));
    }
    std::vector<Stmt> lets;
    lets.reserve(needed.size());
    for (auto& [order, let] : needed) lets.push_back(std::move(let));
    return lets;
  }

 private:
  std::unordered_map<const VarNode*, std::pair<size_t, Expr>> values_;
};

// Wraps each launchable nest, and each run of serial statements, in a kernel. What one kernel
// defines is still out of the later ones' reach afterwards.
class KernelGrouper : public HostMutator {
 public:
  KernelGrouper(const LoweredFunc& func, const Target& target)
      : HostMutator(func, target), name_(func.name) {
    for (const Param& param : func.params) {
      if (param.buffer && param.access == Access::kIn) inputs_.insert(param.buffer.get());
    }
  }

  Stmt VisitStmt(const Stmt& stmt) override {
    Run run;
    std::vector<Stmt> result;
    for (const Stmt& inner : Statements(stmt)) Place(inner, run, result);
    Flush(run, result);
    return MakeBlock(std::move(result));
  }

 protected:
  Stmt VisitDeviceStmt(const Stmt& stmt) override {
    if (stmt->kind == StmtKind::kKernel) return WithRecomputedValues(*stmt.As<KernelNode>());
    const Stmt kernel = MakeKernel(fmt::format("{}_kernel{}", name_, count_++),
                                   KernelKind::kCompute, stmt, stmt->location);
    return WithRecomputedValues(*kernel.As<KernelNode>());
  }

 private:
  struct Run {
    std::vector<Stmt> stmts;
    VarSet defined;
    bool has_loop = false;
  };

  void Place(const Stmt& stmt, Run& run, std::vector<Stmt>& result) {
    if (RunsOnHost(stmt)) {
      // These two depend on nothing in the run, so they need not end it.
      if (stmt->kind != StmtKind::kLet && stmt->kind != StmtKind::kAlloc) Flush(run, result);
      result.push_back(HostMutator::VisitStmt(stmt));
    } else if (const auto* let = stmt.As<LetNode>(); let != nullptr && IsRecomputable(*let, run)) {
      recomputed_.Add(let->var, let->value);
    } else if (stmt->kind == StmtKind::kKernel || HasGroupLoop(stmt)) {
      Flush(run, result);
      result.push_back(VisitDeviceStmt(stmt));
    } else {
      // Each loop is within the cap alone, but two in one kernel may not be.
      const bool has_loop = HasLoop(stmt);
      if (target().max_loop_trips > 0 && has_loop && run.has_loop) Flush(run, result);
      run.has_loop |= has_loop;
      run.stmts.push_back(stmt);
      for (const Var& var : DefinedVars(stmt)) run.defined.insert(var.get());
    }
  }

  void Flush(Run& run, std::vector<Stmt>& result) {
    if (!run.stmts.empty()) result.push_back(VisitDeviceStmt(MakeBlock(run.stmts)));
    run = {};
  }

  static bool HasGroupLoop(const Stmt& stmt) {
    return stmt->kind == StmtKind::kFor && stmt.As<ForNode>()->parallel && HasLaunchBinding(stmt);
  }

  bool IsRecomputable(const LetNode& let, const Run& run) const {
    const std::vector<Buffer> reads = FindFreeUses(let.value).reads;
    return !Uses(let.value, run.defined) &&
           std::all_of(reads.begin(), reads.end(),
                       [&](const Buffer& buffer) { return inputs_.contains(buffer.get()); });
  }

  Stmt WithRecomputedValues(const KernelNode& kernel) const;

  std::string name_;
  int count_ = 0;
  BufferSet inputs_;
  Imports recomputed_;
};

// Puts `lets` inside the group loops that do not use them, so that those still span the launch.
Stmt InsideGroupLoops(const Stmt& stmt, std::vector<Stmt> lets) {
  const auto* loop = stmt.As<ForNode>();
  const auto bounds_use = [&](const Stmt& let) {
    const Var& var = let.As<LetNode>()->var;
    return Uses(loop->axis.begin, var) || Uses(loop->axis.end, var);
  };
  if (loop != nullptr && IsGroup(loop->axis.binding) &&
      std::none_of(lets.begin(), lets.end(), bounds_use)) {
    return MakeFor(loop->axis, true, InsideGroupLoops(loop->body, std::move(lets)), loop->location);
  }
  lets.push_back(stmt);
  return MakeBlock(std::move(lets));
}

Stmt Import(const KernelNode& kernel, const Stmt& body, const Imports& imports) {
  // Each kernel has its own copy of the imports. Its own definitions stay, for later kernels' sake.
  Cloner cloner;
  IRMutator renamer;
  std::vector<Stmt> lets = imports.NeededBy(body);
  for (Stmt& let : lets) {
    const Var original = let.As<LetNode>()->var;
    let = cloner.VisitStmt(let);
    renamer.Replace(original, let.As<LetNode>()->var);
  }
  const Stmt renamed = lets.empty() ? body : renamer.VisitStmt(body);
  return MakeKernel(kernel.name, kernel.kernel_kind, InsideGroupLoops(renamed, std::move(lets)),
                    kernel.location);
}

Stmt KernelGrouper::WithRecomputedValues(const KernelNode& kernel) const {
  return Import(kernel, kernel.body, recomputed_);
}

// Carries the values and variables that cross from one kernel to another in global memory.
class KernelConnector : public IRMutator {
 public:
  explicit KernelConnector(const Stmt& body) {
    ForEachStmt(body, [&](const Stmt& stmt) {
      if (const auto* view = stmt.As<ViewNode>()) crossing_buffers_.insert(view->base.get());
      if (stmt->kind != StmtKind::kKernel) return;
      const FreeUses uses = FindFreeUses(stmt);
      for (const Var& var : uses.vars) crossing_vars_.insert(var.get());
      for (const Buffer& buffer : uses.reads) crossing_buffers_.insert(buffer.get());
      for (const Buffer& buffer : uses.writes) crossing_buffers_.insert(buffer.get());
    });
  }

 protected:
  Stmt VisitStmt_(const AllocNode* node) override {
    if (in_kernel_) return IRMutator::VisitStmt_(node);
    return MoveToHost(*node);
  }

  Stmt VisitStmt_(const KernelNode* node) override {
    std::vector<Stmt> host;
    std::vector<Stmt> body;
    std::vector<std::pair<Var, Buffer>> exported;
    in_kernel_ = true;
    for (const Stmt& stmt : Statements(node->body)) {
      const auto* alloc = stmt.As<AllocNode>();
      if (alloc != nullptr && crossing_buffers_.contains(alloc->buffer.get())) {
        host.push_back(MoveToHost(*alloc));
        if (!alloc->init) continue;
        body.push_back(VisitStmt(MakeStore(alloc->buffer, {}, alloc->init, {}, alloc->location)));
        continue;
      }
      body.push_back(VisitStmt(stmt));
      for (const Var& var : DefinedVars(stmt)) {
        if (!crossing_vars_.contains(var.get())) continue;
        exported.emplace_back(var, SlotFor(var));
        host.push_back(MakeAlloc(exported.back().second));
        body.push_back(MakeStore(exported.back().second, LanesOf(var), var));
      }
    }
    in_kernel_ = false;
    if (!body.empty()) host.push_back(Import(*node, MakeBlock(std::move(body)), stored_));
    for (const auto& [var, slot] : exported) stored_.Add(var, MakeLoad(slot, LanesOf(var)));
    return MakeBlock(std::move(host));
  }

 private:
  Stmt MoveToHost(const AllocNode& alloc) {
    if (alloc.buffer->type.is_vector()) {
      throw UnsupportedError("global vectors",
                             "'" + alloc.buffer->name +
                                 "' holds vectors, so it cannot pass from one kernel to another",
                             alloc.location);
    }
    const Buffer global = AsGlobal(alloc.buffer);
    Replace(alloc.buffer, global);
    return MakeAlloc(global, {}, alloc.location);
  }

  static Buffer SlotFor(const Var& var) {
    BufferNode slot{.name = var->name + "_slot", .type = var.type().element()};
    if (var.type().is_vector()) slot.shape = {MakeIndex(var.type().lanes)};
    slot.scope = Scope::kGlobal;
    return MakeBuffer(std::move(slot));
  }

  static std::vector<Expr> LanesOf(const Var& var) {
    if (!var.type().is_vector()) return {};
    return {MakeRamp(MakeIndex(0), MakeIndex(1), var.type().lanes)};
  }

  VarSet crossing_vars_;
  BufferSet crossing_buffers_;
  Imports stored_;
  bool in_kernel_ = false;
};

}  // namespace

LoweredFunc SplitKernels(const LoweredFunc& func, const PassContext& context) {
  const Stmt grouped = KernelGrouper(func, context.target).VisitStmt(func.body);
  return func.WithBody(KernelConnector(grouped).VisitStmt(grouped));
}

}  // namespace codegen
