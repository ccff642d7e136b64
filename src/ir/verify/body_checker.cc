#include "ir/verify/body_checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis.h"
#include "ir/limits.h"

namespace codegen {
namespace {

constexpr unsigned BitOf(Binding binding) { return 1U << static_cast<int>(binding); }
constexpr unsigned kThreadBits =
    BitOf(Binding::kThreadX) | BitOf(Binding::kThreadY) | BitOf(Binding::kThreadZ);

}  // namespace

BodyChecker::Region::Region(BodyChecker& checker)
    : checker_(checker),
      definitions_(checker.in_scope_),
      place_(checker.place_),
      nesting_(checker.here_.nesting) {}

BodyChecker::Region::~Region() {
  checker_.place_ = place_;
  checker_.here_.nesting = nesting_;
}

void BodyChecker::CheckFunction(const LoweredFunc& func) {
  location_ = &func.location;
  for (const Var& symbol : func.symbols) Define(symbol.get(), symbol->name, {});
  for (const Param& param : func.params) {
    if (param.scalar) Define(param.scalar.get(), param.name(), {});
  }
  for (const Param& param : func.params) {
    if (!param.buffer) continue;
    Define(param.buffer.get(), param.name(),
           {.root = param.buffer.get(), .is_writable = param.access != Access::kIn});
  }
  for (const Param& param : func.params) {
    if (!param.buffer) continue;
    location_ = &param.buffer->location;
    CheckShape(*param.buffer);
  }
  location_ = &func.location;
  for (const Expr& condition : func.preconditions) VisitExpr(condition);
  VisitStmt(func.body);
}

void BodyChecker::CheckHelper(const HelperNode& helper) {
  location_ = &helper.location;
  place_.in_helper = true;
  EnterPureRegion();
  Nest();
  if (helper.results.empty()) Fail(fmt::format("'{}' must give a value", helper.name));
  for (const Var& param : helper.params) DefineVar(param);
  if (helper.body) VisitStmt(helper.body);
  for (const Expr& result : helper.results) VisitExpr(result);
}

void BodyChecker::Fail(const std::string& message) const { throw SourceError(*location_, message); }

void BodyChecker::Count(int64_t nodes, int depth, int nesting) {
  peak_.nodes += nodes;
  peak_.depth = std::max(peak_.depth, here_.depth + depth);
  peak_.nesting = std::max(peak_.nesting, here_.nesting + nesting);
  if (peak_.nodes > kMaxFunctionNodes) {
    Fail(fmt::format("with its helpers inlined, the function is over the limit of {} nodes",
                     kMaxFunctionNodes));
  }
  if (peak_.depth > kMaxExprDepth) {
    Fail(fmt::format("an expression is deeper than the limit of {}; name its parts with `let`",
                     kMaxExprDepth));
  }
  if (peak_.nesting > kMaxNesting) {
    Fail(fmt::format("statements and calls are nested deeper than the limit of {}", kMaxNesting));
  }
}

void BodyChecker::Nest() {
  ++here_.nesting;
  Count(0, 0, 0);
}

void BodyChecker::EnterPureRegion() {
  ++place_.pure_regions;
  place_.allows_barrier = false;
  place_.allows_kernel = false;
}

void BodyChecker::Define(const void* node, const std::string& name, const Definition& definition) {
  if (!ever_defined_.insert(node).second) {
    Fail(fmt::format("'{}' is defined twice; code that is duplicated must be cloned", name));
  }
  in_scope_.Set(node, definition);
}

const BodyChecker::Definition& BodyChecker::Find(const void* node, const std::string& name) const {
  if (const Definition* definition = in_scope_.Find(node)) return *definition;
  Fail(fmt::format("'{}' is used {}", name,
                   ever_defined_.contains(node) ? "outside its scope" : "but not defined"));
}

void BodyChecker::CheckWrite(const Buffer& buffer) const {
  const Definition& definition = Find(buffer.get(), buffer->name);
  const std::string& name = definition.root->name;
  if (!definition.is_writable) {
    Fail(fmt::format("'{}' is an input; to write it, declare it `out` or `inout`", name));
  }
  if (definition.pure_regions < place_.pure_regions) {
    Fail(
        fmt::format("a fold's body or a block that gives a value cannot write '{}', which is "
                    "declared outside it",
                    name));
  }
}

void BodyChecker::CheckShape(const BufferNode& buffer) {
  const auto check = [&](const std::vector<Expr>& exprs) {
    for (const Expr& expr : exprs) {
      if (VisitIsData(expr)) Fail(fmt::format("the shape of '{}' depends on data", buffer.name));
    }
  };
  check(buffer.shape);
  check(buffer.strides);
  if (const auto& layout = buffer.layout) {
    check(layout->physical_shape);
    const Region region(*this);
    for (const Var& index : layout->indices) {
      if (index.type() != kIndex) Fail(fmt::format("'{}' must be an index", index->name));
      in_scope_.Set(index.get(), {});
    }
    check(layout->physical_indices);
  }
  const std::vector<Expr>& shape = buffer.physical_shape();
  if (buffer.storage == Storage::kImage && (shape.size() != 3 || AsInt(shape[2]) != 4)) {
    Fail(fmt::format("'{}' is an image, so its shape must be [height, width, 4]", buffer.name));
  }
}

void BodyChecker::CheckLoopBinding(const ForNode* node) const {
  const Binding binding = node->axis.binding;
  if (binding == Binding::kNone || binding == Binding::kUnrolled) return;
  if (binding == Binding::kSubgroup) Fail("only a reduce can be on a subgroup");
  if (!node->parallel) Fail("only a `parallel` loop can be vectorized, or be on groups or threads");
  if (binding == Binding::kVectorized) return;
  if (place_.in_helper) Fail("a helper cannot have a loop on groups or threads");
  if ((place_.bindings & BitOf(binding)) != 0) Fail("an enclosing loop has this binding already");
  if (IsGroup(binding) && (place_.bindings & kThreadBits) != 0) {
    Fail("a loop on groups cannot be inside a loop on threads");
  }
}

// Leaves the axes in scope.
void BodyChecker::CheckFold(const Fold& fold, bool is_reduce) {
  for (const Expr& identity : fold.combiner.identity) VisitExpr(identity);
  if (fold.combiner.function) CountCall(fold.combiner.function);
  for (const Axis& axis : fold.axes) {
    if (axis.binding == Binding::kSubgroup && (!is_reduce || fold.axes.size() != 1)) {
      Fail("only a reduce with one axis can be on a subgroup");
    }
    VisitAxis(axis);
  }
  const Region region(*this);
  EnterPureRegion();
  VisitStmt(fold.body);
  for (const Expr& value : fold.values) VisitExpr(value);
}

void BodyChecker::VisitBody(const Stmt& body) {
  const Region region(*this);
  Nest();
  VisitStmt(body);
}

void BodyChecker::CountCall(const Helper& helper) {
  const CodeSize size = verifier_.Check(helper, here_);
  Count(size.nodes, size.depth, size.nesting);
}

bool BodyChecker::VisitIsData(const Expr& expr) {
  const int64_t before = data_uses_;
  VisitExpr(expr);
  return expr->has_load || data_uses_ != before;
}

void BodyChecker::VisitExpr(const Expr& expr) {
  const SourceLocation* outer = location_;
  // A variable's location is its definition, not this use.
  if (expr->location && expr->kind != ExprKind::kVar) location_ = &expr->location;
  // A DAG that is too large as a tree is refused without walking it.
  Count(expr->size > kMaxFunctionNodes ? expr->size : 1, expr->depth, 0);
  ++here_.depth;
  IRVisitor::VisitExpr(expr);
  --here_.depth;
  location_ = outer;
}

void BodyChecker::VisitStmt(const Stmt& stmt) {
  const SourceLocation* outer = location_;
  if (stmt->location) location_ = &stmt->location;
  Count(1, 0, 0);
  IRVisitor::VisitStmt(stmt);
  location_ = outer;
}

void BodyChecker::DefineVar(const Var& var) { Define(var.get(), var->name, {.is_data = true}); }

void BodyChecker::VisitAxis(const Axis& axis) {
  const bool begin_is_data = VisitIsData(axis.begin);
  const bool end_is_data = VisitIsData(axis.end);
  Define(axis.var.get(), axis.var->name, {.is_data = begin_is_data || end_is_data});
  Nest();
}

void BodyChecker::VisitExpr_(const VarNode* node) {
  if (Find(node, node->name).is_data) ++data_uses_;
}

void BodyChecker::VisitExpr_(const LoadNode* node) {
  Find(node->buffer.get(), node->buffer->name);
  IRVisitor::VisitExpr_(node);
}

void BodyChecker::VisitExpr_(const CallNode* node) {
  IRVisitor::VisitExpr_(node);
  CountCall(node->callee);
}

void BodyChecker::VisitExpr_(const BlockExprNode* node) {
  const Region region(*this);
  EnterPureRegion();
  IRVisitor::VisitExpr_(node);
}

void BodyChecker::VisitStmt_(const LetNode* node) {
  Define(node->var.get(), node->var->name, {.is_data = VisitIsData(node->value)});
}

void BodyChecker::VisitStmt_(const AllocNode* node) {
  const BufferNode& buffer = *node->buffer;
  if (node->init) VisitExpr(node->init);
  CheckShape(buffer);
  Define(&buffer, buffer.name, {.root = &buffer, .pure_regions = place_.pure_regions});
}

void BodyChecker::VisitStmt_(const ViewNode* node) {
  CheckShape(*node->view);
  const Definition base = Find(node->base.get(), node->base->name);
  Define(node->view.get(), node->view->name, base);
}

void BodyChecker::VisitStmt_(const StoreNode* node) {
  CheckWrite(node->buffer);
  IRVisitor::VisitStmt_(node);
}

void BodyChecker::VisitStmt_(const AtomicNode* node) {
  CheckWrite(node->buffer);
  IRVisitor::VisitStmt_(node);
}

void BodyChecker::VisitStmt_(const IfNode* node) {
  VisitExpr(node->condition);
  VisitBody(node->then_body);
  VisitBody(node->else_body);
}

void BodyChecker::VisitStmt_(const ForNode* node) {
  CheckLoopBinding(node);
  const Region region(*this);
  VisitAxis(node->axis);
  place_.bindings |= BitOf(node->axis.binding);
  place_.allows_barrier |= IsThread(node->axis.binding);
  place_.allows_kernel &= !node->parallel;
  VisitStmt(node->body);
}

void BodyChecker::VisitStmt_(const WhileNode* node) {
  VisitExpr(node->condition);
  VisitBody(node->body);
}

void BodyChecker::VisitStmt_(const ReduceNode* node) {
  {
    const Region region(*this);
    CheckFold(node->fold, /*is_reduce=*/true);
  }
  for (const Var& result : node->fold.results) DefineVar(result);
}

void BodyChecker::VisitStmt_(const ScanNode* node) {
  const Region region(*this);
  CheckFold(node->fold, /*is_reduce=*/false);
  for (const Var& result : node->fold.results) DefineVar(result);
  place_.allows_barrier = false;
  place_.allows_kernel = false;
  VisitStmt(node->consumer);
}

void BodyChecker::VisitStmt_(const BarrierNode* /*node*/) {
  if (place_.allows_barrier) return;
  Fail((place_.bindings & kThreadBits) != 0
           ? "a barrier cannot be inside a fold or a block that gives a value"
           : "a barrier must be inside a loop on threads");
}

void BodyChecker::VisitStmt_(const FaultNode* /*node*/) {
  if (place_.in_helper) Fail("a helper cannot raise a fault");
}

void BodyChecker::VisitStmt_(const KernelNode* node) {
  if (!place_.allows_kernel) {
    Fail("a kernel cannot be inside another, a parallel loop, a fold, an expression or a helper");
  }
  const Region region(*this);
  place_.allows_kernel = false;
  VisitBody(node->body);
}

}  // namespace codegen
