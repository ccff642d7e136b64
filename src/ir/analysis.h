#pragma once

// Small questions about IR that many passes ask.

#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

using VarSet = std::unordered_set<const VarNode*>;
using BufferSet = std::unordered_set<const BufferNode*>;

// The value of an integer or bool constant, broadcast or not.
std::optional<int64_t> AsInt(const Expr& expr);
// The node if `expr` is that operation, else null.
const OpNode* AsOp(const Expr& expr, Op op);
// `end - begin`, which is negative for some empty axes.
Expr ExtentOf(const Axis& axis);
// The trip count if both bounds are constants.
std::optional<int64_t> ConstantExtent(const Axis& axis);

// The terms of a chain of `&&` or `&` on bools, in order.
std::vector<Expr> Conjuncts(const Expr& condition);

// Equality of structure, with variables and buffers compared by identity. A block expression
// equals only itself.
bool Equal(const Expr& a, const Expr& b);
bool Equal(const std::vector<Expr>& a, const std::vector<Expr>& b);
struct ExprHash {
  size_t operator()(const Expr& expr) const { return expr->hash; }
};
struct ExprEqual {
  bool operator()(const Expr& a, const Expr& b) const { return Equal(a, b); }
};

// An expression's direct operands in evaluation order. For a block expression, only its value.
std::vector<Expr> Operands(const Expr& expr);

// A block's statements, or the statement itself.
std::vector<Stmt> Statements(const Stmt& stmt);
bool IsEmpty(const Stmt& stmt);

// Call `visit` on every node, parents first.
void ForEachExpr(const Expr& root, const std::function<void(const Expr&)>& visit);
void ForEachExpr(const Stmt& root, const std::function<void(const Expr&)>& visit);
void ForEachStmt(const Stmt& root, const std::function<void(const Stmt&)>& visit);
bool Contains(const Stmt& root, StmtKind kind);

bool Uses(const Expr& expr, const Var& var);
bool Uses(const Expr& expr, const VarSet& vars);

// What a piece of IR takes from outside itself, each in order of first use. An access through a
// view defined inside counts for the view's base. An atomic both reads and writes.
struct FreeUses {
  std::vector<Var> vars;
  std::vector<Buffer> reads;
  std::vector<Buffer> writes;

  bool Uses(const Var& var) const;
  bool Reads(const Buffer& buffer) const;
  bool Writes(const Buffer& buffer) const;
};
FreeUses FindFreeUses(const Stmt& stmt);
FreeUses FindFreeUses(const Expr& expr);

// Which buffer owns the memory behind each view in a piece of IR.
class ViewBases {
 public:
  explicit ViewBases(const Stmt& root);
  // A buffer that is no view is its own base.
  const BufferNode* Of(const Buffer& buffer) const;

 private:
  std::unordered_map<const BufferNode*, const BufferNode*> bases_;
};

// The perfectly nested parallel loops that `stmt` starts with, and what they run. It stops before a
// loop whose bounds depend on an earlier one.
struct ParallelNest {
  std::vector<Axis> axes;
  Stmt body;
};
ParallelNest PeelParallelNest(const Stmt& stmt);

}  // namespace codegen
