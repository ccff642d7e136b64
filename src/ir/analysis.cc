#include "ir/analysis.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"

namespace codegen {
namespace {

class Walker : public IRVisitor {
 public:
  const std::function<void(const Expr&)>* on_expr = nullptr;
  const std::function<void(const Stmt&)>* on_stmt = nullptr;

  void VisitExpr(const Expr& expr) override {
    if (on_expr != nullptr) (*on_expr)(expr);
    if (on_expr != nullptr || expr->has_block) IRVisitor::VisitExpr(expr);
  }
  void VisitStmt(const Stmt& stmt) override {
    if (on_stmt != nullptr) (*on_stmt)(stmt);
    IRVisitor::VisitStmt(stmt);
  }
};

class FreeUseFinder : public IRVisitor {
 public:
  FreeUses uses;

 protected:
  void DefineVar(const Var& var) override { seen_vars_.insert(var.get()); }
  void VisitExpr_(const VarNode* node) override {
    if (seen_vars_.insert(node).second) uses.vars.emplace_back(node);
  }
  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    Note(node->buffer, seen_reads_, uses.reads);
  }
  void VisitStmt_(const AllocNode* node) override {
    IRVisitor::VisitStmt_(node);
    seen_reads_.insert(node->buffer.get());
    seen_writes_.insert(node->buffer.get());
  }
  void VisitStmt_(const ViewNode* node) override {
    IRVisitor::VisitStmt_(node);
    bases_[node->view.get()] = BaseOf(node->base);
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    Note(node->buffer, seen_writes_, uses.writes);
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    Note(node->buffer, seen_reads_, uses.reads);
    Note(node->buffer, seen_writes_, uses.writes);
  }

 private:
  Buffer BaseOf(const Buffer& buffer) const {
    const auto found = bases_.find(buffer.get());
    return found == bases_.end() ? buffer : found->second;
  }
  void Note(const Buffer& buffer, BufferSet& seen, std::vector<Buffer>& list) const {
    Buffer base = BaseOf(buffer);
    if (seen.insert(base.get()).second) list.push_back(std::move(base));
  }

  VarSet seen_vars_;
  BufferSet seen_reads_;
  BufferSet seen_writes_;
  std::unordered_map<const BufferNode*, Buffer> bases_;
};

void CollectConjuncts(const Expr& condition, std::vector<Expr>& terms) {
  const auto* lazy = condition.As<IfExprNode>();
  if (lazy != nullptr && AsInt(lazy->else_value) == 0) {
    CollectConjuncts(lazy->condition, terms);
    CollectConjuncts(lazy->then_value, terms);
  } else if (const OpNode* eager = AsOp(condition, Op::kAnd)) {
    CollectConjuncts(eager->args[0], terms);
    CollectConjuncts(eager->args[1], terms);
  } else {
    terms.push_back(condition);
  }
}

// Compares what two nodes of one kind hold besides their operands.
bool SameAttributes(const Expr& a, const Expr& b) {
  switch (a->kind) {
    case ExprKind::kIntImm:
      return a.As<IntImmNode>()->value == b.As<IntImmNode>()->value;
    case ExprKind::kFloatImm:
      return std::bit_cast<uint64_t>(a.As<FloatImmNode>()->value) ==
             std::bit_cast<uint64_t>(b.As<FloatImmNode>()->value);
    case ExprKind::kOp:
      return a.As<OpNode>()->op == b.As<OpNode>()->op &&
             a.As<OpNode>()->exact == b.As<OpNode>()->exact;
    case ExprKind::kLoad:
      return a.As<LoadNode>()->buffer == b.As<LoadNode>()->buffer;
    case ExprKind::kShuffle:
      return a.As<ShuffleNode>()->lanes == b.As<ShuffleNode>()->lanes;
    case ExprKind::kCall:
      return a.As<CallNode>()->callee == b.As<CallNode>()->callee;
    case ExprKind::kVar:
    case ExprKind::kBlockExpr:
      return false;
    case ExprKind::kCast:
    case ExprKind::kBitcast:
    case ExprKind::kIfExpr:
    case ExprKind::kRamp:
    case ExprKind::kBroadcast:
      return true;
  }
  return false;
}

}  // namespace

std::optional<int64_t> AsInt(const Expr& expr) {
  if (const auto* constant = expr.As<IntImmNode>()) return constant->value;
  if (const auto* broadcast = expr.As<BroadcastNode>()) return AsInt(broadcast->value);
  return std::nullopt;
}

const OpNode* AsOp(const Expr& expr, Op op) {
  const auto* node = expr.As<OpNode>();
  return node != nullptr && node->op == op ? node : nullptr;
}

Expr ExtentOf(const Axis& axis) {
  if (const auto extent = ConstantExtent(axis)) return MakeIndex(*extent);
  return AsInt(axis.begin) == 0 ? axis.end : axis.end - axis.begin;
}

std::optional<int64_t> ConstantExtent(const Axis& axis) {
  const auto begin = AsInt(axis.begin);
  const auto end = AsInt(axis.end);
  int64_t extent = 0;
  if (!begin || !end || __builtin_sub_overflow(*end, *begin, &extent)) return std::nullopt;
  return std::max<int64_t>(extent, 0);
}

std::vector<Expr> Conjuncts(const Expr& condition) {
  std::vector<Expr> terms;
  CollectConjuncts(condition, terms);
  return terms;
}

bool Equal(const Expr& a, const Expr& b) {
  if (a.SameAs(b)) return true;
  if (!a || !b || a->hash != b->hash || a->kind != b->kind || a.type() != b.type()) return false;
  return SameAttributes(a, b) && Equal(Operands(a), Operands(b));
}

bool Equal(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), ExprEqual{});
}

std::vector<Expr> Operands(const Expr& expr) {
  switch (expr->kind) {
    case ExprKind::kIntImm:
    case ExprKind::kFloatImm:
    case ExprKind::kVar:
      return {};
    case ExprKind::kOp:
      return expr.As<OpNode>()->args;
    case ExprKind::kCast:
      return {expr.As<CastNode>()->value};
    case ExprKind::kBitcast:
      return {expr.As<BitcastNode>()->value};
    case ExprKind::kIfExpr: {
      const auto* node = expr.As<IfExprNode>();
      return {node->condition, node->then_value, node->else_value};
    }
    case ExprKind::kLoad: {
      std::vector<Expr> operands = expr.As<LoadNode>()->indices;
      if (const Expr& mask = expr.As<LoadNode>()->mask) operands.push_back(mask);
      return operands;
    }
    case ExprKind::kRamp:
      return {expr.As<RampNode>()->base, expr.As<RampNode>()->stride};
    case ExprKind::kBroadcast:
      return {expr.As<BroadcastNode>()->value};
    case ExprKind::kShuffle:
      return expr.As<ShuffleNode>()->values;
    case ExprKind::kCall:
      return expr.As<CallNode>()->args;
    case ExprKind::kBlockExpr:
      return {expr.As<BlockExprNode>()->value};
  }
  return {};
}

std::vector<Stmt> Statements(const Stmt& stmt) {
  const auto* block = stmt.As<BlockNode>();
  return block != nullptr ? block->stmts : std::vector<Stmt>{stmt};
}

bool IsEmpty(const Stmt& stmt) {
  const auto* block = stmt.As<BlockNode>();
  return !stmt || (block != nullptr && block->stmts.empty());
}

void ForEachExpr(const Expr& root, const std::function<void(const Expr&)>& visit) {
  Walker walker;
  walker.on_expr = &visit;
  walker.VisitExpr(root);
}

void ForEachExpr(const Stmt& root, const std::function<void(const Expr&)>& visit) {
  Walker walker;
  walker.on_expr = &visit;
  walker.VisitStmt(root);
}

void ForEachStmt(const Stmt& root, const std::function<void(const Stmt&)>& visit) {
  Walker walker;
  walker.on_stmt = &visit;
  walker.VisitStmt(root);
}

bool Contains(const Stmt& root, StmtKind kind) {
  bool found = false;
  ForEachStmt(root, [&](const Stmt& stmt) { found |= stmt->kind == kind; });
  return found;
}

bool Uses(const Expr& expr, const Var& var) {
  bool found = false;
  ForEachExpr(expr, [&](const Expr& part) { found |= part.SameAs(var); });
  return found;
}

bool Uses(const Expr& expr, const VarSet& vars) {
  bool found = false;
  ForEachExpr(expr, [&](const Expr& part) { found |= vars.contains(part.As<VarNode>()); });
  return found;
}

bool FreeUses::Uses(const Var& var) const {
  return std::any_of(vars.begin(), vars.end(), [&](const Var& v) { return v.SameAs(var); });
}

bool FreeUses::Reads(const Buffer& buffer) const {
  return std::find(reads.begin(), reads.end(), buffer) != reads.end();
}

bool FreeUses::Writes(const Buffer& buffer) const {
  return std::find(writes.begin(), writes.end(), buffer) != writes.end();
}

FreeUses FindFreeUses(const Stmt& stmt) {
  FreeUseFinder finder;
  finder.VisitStmt(stmt);
  return std::move(finder.uses);
}

FreeUses FindFreeUses(const Expr& expr) {
  FreeUseFinder finder;
  finder.VisitExpr(expr);
  return std::move(finder.uses);
}

ViewBases::ViewBases(const Stmt& root) {
  ForEachStmt(root, [&](const Stmt& stmt) {
    if (const auto* view = stmt.As<ViewNode>()) bases_[view->view.get()] = Of(view->base);
  });
}

const BufferNode* ViewBases::Of(const Buffer& buffer) const {
  const auto found = bases_.find(buffer.get());
  return found == bases_.end() ? buffer.get() : found->second;
}

ParallelNest PeelParallelNest(const Stmt& stmt) {
  ParallelNest nest{{}, stmt};
  VarSet outer;
  while (const auto* loop = nest.body.As<ForNode>()) {
    const Axis& axis = loop->axis;
    if (!loop->parallel || Uses(axis.begin, outer) || Uses(axis.end, outer)) break;
    if (!outer.empty() && !(axis.begin.is_pure() && axis.end.is_pure())) break;
    outer.insert(axis.var.get());
    nest.axes.push_back(axis);
    nest.body = Stmt(loop->body);
  }
  return nest;
}

}  // namespace codegen
