#include "testing/reduce/candidates.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

std::vector<Expr> SizesOf(const BufferNode& buffer) {
  std::vector<Expr> sizes = buffer.shape;
  for (const std::vector<Expr>* more : {&buffer.strides, &buffer.physical_shape()}) {
    sizes.insert(sizes.end(), more->begin(), more->end());
  }
  return sizes;
}

// Walks a function, counting the changes that it could make, and makes the one of a given number.
class Changer : private IRMutator {
 public:
  Changer(LoweredFunc func, Change change, int64_t number, bool may_add_inputs)
      : func_(std::move(func)), change_(change), left_(number), may_add_inputs_(may_add_inputs) {}

  std::optional<LoweredFunc> Run() {
    try {
      for (Param& param : func_.params) {
        if (param.buffer) param.buffer = DefineBuffer(param.buffer);
      }
      func_.body = VisitStmt(func_.body);
    } catch (const SourceError&) {
      func_.body = {};
    }
    if (left_ >= 0) return std::nullopt;
    func_.params.insert(func_.params.end(), added_.begin(), added_.end());
    return std::move(func_);
  }

 private:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  // Counts one possible change, and says whether it is the one to make.
  bool IsChosen(Change change) { return change == change_ && left_-- == 0; }

  Stmt VisitStmt(const Stmt& stmt) override {
    if (left_ >= 0 && stmt->kind != StmtKind::kBlock) {
      if (const Stmt changed = ChangeStatement(stmt)) return changed;
    }
    const size_t depth = axes_.size();
    Stmt result = IRMutator::VisitStmt(stmt);
    axes_.resize(depth);
    return result;
  }

  Stmt ChangeStatement(const Stmt& stmt) {
    if (IsChosen(Change::kStatement)) return Remove(stmt);
    if (const auto* let = stmt.As<LetNode>(); let && IsChosen(Change::kStatement)) {
      Replace(let->var, let->value);
      return MakeBlock();
    }
    if (const auto* branch = stmt.As<IfNode>()) {
      if (IsChosen(Change::kStatement)) return branch->then_body;
      if (IsChosen(Change::kStatement)) return branch->else_body;
    }
    if (const auto* loop = stmt.As<WhileNode>(); loop && IsChosen(Change::kStatement)) {
      return loop->body;
    }
    if (const auto* loop = stmt.As<ForNode>()) return ChangeLoop(*loop);
    if (const auto* reduce = stmt.As<ReduceNode>()) return ChangeFold(reduce->fold, {});
    if (const auto* scan = stmt.As<ScanNode>()) return ChangeFold(scan->fold, scan->consumer);
    if (const auto* alloc = stmt.As<AllocNode>()) return ChangeAllocation(*alloc);
    return ChangeWrite(stmt);
  }

  // What it defined becomes a constant.
  Stmt Remove(const Stmt& stmt) {
    if (const auto* let = stmt.As<LetNode>()) Replace(let->var, MakeConstant(let->var.type(), 1));
    if (const auto* reduce = stmt.As<ReduceNode>()) {
      for (const Var& result : reduce->fold.results)
        Replace(result, MakeConstant(result.type(), 1));
    }
    if (const auto* alloc = stmt.As<AllocNode>()) removed_ = alloc->buffer;
    return MakeBlock();
  }

  Stmt ChangeLoop(const ForNode& loop) {
    if (IsChosen(Change::kStatement))
      return Substitute(loop.body, {{loop.axis.var, loop.axis.begin}});
    if (loop.axis.binding == Binding::kNone || !IsChosen(Change::kStatement)) return {};
    return MakeFor({loop.axis.var, loop.axis.begin, loop.axis.end}, loop.parallel, loop.body);
  }

  // Keeps only the first point of an axis.
  Stmt ChangeFold(Fold fold, const Stmt& consumer) {
    for (auto axis = fold.axes.begin(); axis != fold.axes.end(); ++axis) {
      if (!IsChosen(Change::kStatement)) continue;
      Replace(axis->var, axis->begin);
      fold.axes.erase(axis);
      if (!fold.axes.empty()) return VisitStmt(MakeReduce(fold));
      std::vector<Stmt> stmts = {fold.body};
      for (size_t i = 0; i < fold.values.size(); ++i) {
        stmts.push_back(MakeLet(fold.results[i], fold.values[i]));
      }
      stmts.push_back(consumer);
      return VisitStmt(MakeBlock(stmts));
    }
    if (!consumer || !IsChosen(Change::kStatement)) return {};
    for (const Var& result : fold.results) Replace(result, MakeConstant(result.type(), 1));
    return MakeFor(fold.axes[0], true, VisitStmt(consumer));
  }

  // A temporary that is an output needs no reader, and one that is an input no writer.
  Stmt ChangeAllocation(const AllocNode& alloc) {
    for (const Access access : {Access::kOut, Access::kIn}) {
      if ((access == Access::kIn && !may_add_inputs_) || !IsChosen(Change::kStatement)) continue;
      BufferNode global = *alloc.buffer;
      global.scope = Scope::kAuto;
      const Buffer buffer = added_.emplace_back(Param{MakeBuffer(global), {}, access}).buffer;
      Replace(alloc.buffer, buffer);
      if (access == Access::kIn) read_only_ = alloc.buffer;
      return alloc.init && access == Access::kOut ? MakeStore(buffer, {}, alloc.init) : MakeBlock();
    }
    return {};
  }

  Stmt ChangeWrite(const Stmt& stmt) {
    const auto* store = stmt.As<StoreNode>();
    const auto* atomic = stmt.As<AtomicNode>();
    if (atomic != nullptr && !atomic->previous && IsChosen(Change::kStatement)) {
      return Observe(atomic->value);
    }
    if (store != nullptr && IsChosen(Change::kStatement)) return Observe(store->value);
    return {};
  }

  // Stores the value in a new output, with an element for each iteration of the loops around it.
  Stmt Observe(const Expr& value) {
    const auto [buffer, indices] = NewParameter(value.type(), Access::kOut);
    return MakeStore(buffer, indices, value);
  }

  std::pair<Buffer, std::vector<Expr>> NewParameter(DataType type, Access access) {
    BufferNode buffer{.name = access == Access::kIn ? "a" : "z", .type = type};
    const auto is_taken = [&](const Param& param) { return param.name() == buffer.name; };
    const auto is_symbol = [&](const Var& symbol) { return symbol->name == buffer.name; };
    while (std::ranges::any_of(func_.params, is_taken) ||
           std::ranges::any_of(func_.symbols, is_symbol)) {
      buffer.name += buffer.name.back();
    }
    std::vector<Expr> indices;
    for (const Axis& axis : axes_) {
      buffer.shape.push_back(axis.end);
      indices.push_back(axis.var);
    }
    return {added_.emplace_back(Param{MakeBuffer(buffer), {}, access}).buffer, indices};
  }

  Axis VisitAxis(const Axis& axis) override {
    return axes_.emplace_back(IRMutator::VisitAxis(axis));
  }

  Buffer DefineBuffer(const Buffer& buffer) override {
    BufferNode plain = *buffer;
    plain.layout.reset();
    plain.strides.clear();
    bool is_changed = (buffer->layout || !buffer->strides.empty()) && IsChosen(Change::kBuffer);
    for (size_t i = 0; !is_changed && i < buffer->shape.size(); ++i) {
      if (!IsChosen(Change::kBuffer)) continue;
      plain.shape.erase(plain.shape.begin() + static_cast<std::ptrdiff_t>(i));
      narrowed_ = {buffer, i};
      is_changed = true;
    }
    if (!is_changed) return buffer;
    const Buffer changed = MakeBuffer(plain);
    Replace(buffer, changed);
    return changed;
  }

  std::vector<Expr> IndicesOf(const Buffer& buffer, std::vector<Expr> indices) {
    if (buffer == narrowed_.first) {
      indices.erase(indices.begin() + static_cast<std::ptrdiff_t>(narrowed_.second));
    }
    return VisitExprs(indices);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    if (node->buffer == removed_ || node->buffer == read_only_) return MakeBlock();
    const std::vector<Expr> indices = IndicesOf(node->buffer, node->indices);
    const Expr value = VisitExpr(node->value);
    return MakeStore(Replacement(node->buffer), indices, value, VisitOptional(node->mask));
  }

  Expr VisitExpr_(const LoadNode* node) override {
    if (node->buffer == removed_) return MakeConstant(node->type, 1);
    const std::vector<Expr> indices = IndicesOf(node->buffer, node->indices);
    return MakeLoad(Replacement(node->buffer), indices, VisitOptional(node->mask));
  }

  Expr VisitExpr(const Expr& expr) override {
    if (left_ >= 0 && expr->kind != ExprKind::kIntImm && expr->kind != ExprKind::kFloatImm) {
      if (const Expr changed = ChangeExpression(expr)) return changed;
    }
    return IRMutator::VisitExpr(expr);
  }

  Expr ChangeExpression(const Expr& expr) {
    const DataType type = expr.type();
    if (expr->kind != ExprKind::kLoad) {
      for (const Expr& operand : Operands(expr)) {
        if (operand->size > 1 || operand.As<VarNode>() || operand.As<LoadNode>()) {
          if (IsChosen(Change::kExpression)) return MakeCast(type, operand);
        }
      }
    }
    for (const int constant : {1, 0}) {
      if (IsChosen(Change::kExpression)) return MakeConstant(type, constant);
    }
    if (expr->size == 1 && expr->kind == ExprKind::kVar) return {};
    if (type.is_index()) {
      for (const Axis& axis : axes_) {
        if (IsChosen(Change::kExpression)) return axis.var;
      }
    } else if (may_add_inputs_ && IsChosen(Change::kExpression)) {
      const auto [buffer, indices] = NewParameter(type, Access::kIn);
      return MakeLoad(buffer, indices);
    }
    const auto* call = expr.As<CallNode>();
    if (call == nullptr || !IsChosen(Change::kExpression)) return {};
    Substitution arguments;
    for (size_t i = 0; i < call->args.size(); ++i) {
      arguments.emplace_back(call->callee->params[i], call->args[i]);
    }
    return Cloner(arguments).VisitExpr(MakeBlockExpr(call->callee->body, call->callee->results[0]));
  }

  LoweredFunc func_;
  Change change_;
  int64_t left_;
  bool may_add_inputs_;
  std::vector<Axis> axes_;
  std::vector<Param> added_;
  // Buffers that have gone, become an input, or lost the dimension of that number.
  Buffer removed_;
  Buffer read_only_;
  std::pair<Buffer, size_t> narrowed_;
};

}  // namespace

std::optional<LoweredFunc> ChangeFunction(const LoweredFunc& func, Change change, int64_t number,
                                          bool may_add_inputs) {
  return Changer(func, change, number, may_add_inputs).Run();
}

LoweredFunc TrimSignature(LoweredFunc func) {
  const FreeUses uses = FindFreeUses(func.body);
  std::erase_if(func.params, [&](const Param& param) {
    return param.buffer && !uses.Reads(param.buffer) && !uses.Writes(param.buffer);
  });
  std::vector<Expr> sizes;
  std::vector<Expr> binding_sizes;
  for (const Param& param : func.params) {
    if (!param.buffer) continue;
    for (const Expr& size : SizesOf(*param.buffer)) sizes.push_back(size);
    for (const Expr& size : param.buffer->physical_shape()) binding_sizes.push_back(size);
    for (const Expr& size : param.buffer->strides) binding_sizes.push_back(size);
  }
  const auto is_unused = [&](const Var& var) {
    return !uses.Uses(var) &&
           std::ranges::none_of(sizes, [&](const Expr& e) { return Uses(e, var); });
  };
  std::erase_if(func.preconditions, [&](const Expr& condition) {
    return std::ranges::any_of(FindFreeUses(condition).vars, is_unused);
  });
  std::erase_if(func.params, [&](const Param& p) { return p.scalar && is_unused(p.scalar); });
  // A symbol that no extent binds any more becomes a parameter.
  std::erase_if(func.symbols, [&](const Var& symbol) {
    if (std::ranges::any_of(binding_sizes, [&](const Expr& e) { return e.SameAs(symbol); })) {
      return false;
    }
    if (!is_unused(symbol)) func.params.push_back({nullptr, symbol});
    return true;
  });
  return func;
}

}  // namespace codegen
