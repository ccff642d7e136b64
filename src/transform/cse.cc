// Value numbering. A first walk numbers each expression and counts the uses of each value; a second
// walk, in the same order, names the values that have several.

#include <algorithm>
#include <bit>
#include <deque>
#include <unordered_map>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "transform/dead_code.h"
#include "transform/operands.h"
#include "transform/passes.h"

namespace codegen {
namespace {

struct Value {
  Expr expr;
  std::vector<Value*> operands = {};
  // For a load, the state of its buffer.
  int64_t version = 0;
  // Whether it may be given a name. If not, it is written out at each use.
  bool is_nameable = false;
  int uses = 0;
  Var name = {};
};

// Whether two nodes with the same operands are the same.
bool SameNode(const Expr& a, const Expr& b) {
  if (a->kind != b->kind || a.type() != b.type()) return false;
  if (const auto* load = a.As<LoadNode>()) return load->buffer == b.As<LoadNode>()->buffer;
  return Equal(a, WithOperands(b, Operands(a)));
}

class ValueTable {
 public:
  explicit ValueTable(const Target& target) : target_(target) {}

  // Values numbered while it lives are unavailable afterwards.
  class Region {
   public:
    explicit Region(ValueTable& table) : table_(table), start_(table.available_.size()) {}
    ~Region() { table_.Forget(start_); }
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

   private:
    ValueTable& table_;
    size_t start_;
  };

  // `is_eager` says whether it is evaluated each time its statement runs, and only then.
  Value* Use(const Expr& expr, bool is_eager) {
    Value* value = Number(expr, is_eager);
    Count(value);
    return value;
  }

  void Define(const Var& var, Value* value) { definitions_[var.get()] = value; }
  void Alias(const Buffer& view, const Buffer& base) { roots_[view.get()] = RootOf(base); }
  void Write(const Buffer& buffer) { versions_[RootOf(buffer)] = ++clock_; }
  void WriteEverything() { last_barrier_ = ++clock_; }

 private:
  const BufferNode* RootOf(const Buffer& buffer) const {
    const auto found = roots_.find(buffer.get());
    return found == roots_.end() ? buffer.get() : found->second;
  }

  static void Count(Value* value) {
    ++value->uses;
    if (value->is_nameable) return;
    for (Value* operand : value->operands) Count(operand);
  }

  void Forget(size_t start) {
    for (; available_.size() > start; available_.pop_back()) table_[available_.back()].pop_back();
  }

  // Backends recognize ramps and the casts around storage-only types, so those stay in place.
  bool IsWorthAName(const Expr& expr) const {
    const DataType type = expr.type();
    if (!type.is_index() && !target_.HasType(type)) return false;
    if (const auto* load = expr.As<LoadNode>()) return !load->buffer->is_variable();
    if (expr->kind == ExprKind::kShuffle) return type.is_vector() && target_.vector_arithmetic;
    return expr->depth > 1 && expr->kind != ExprKind::kRamp && expr->kind != ExprKind::kBroadcast;
  }

  std::vector<Value*> NumberOperands(const Expr& expr, bool is_eager) {
    std::vector<Value*> numbers;
    for (const Expr& operand : Operands(expr)) {
      if (expr->kind == ExprKind::kIfExpr && !numbers.empty()) {
        const Region side(*this);
        numbers.push_back(Number(operand, false));
      } else if (expr->kind == ExprKind::kRamp && AsOp(operand, Op::kMul) != nullptr) {
        // The factor shows that the access is aligned.
        numbers.push_back(Intern({operand, NumberOperands(operand, is_eager), /*version=*/-1}));
      } else {
        numbers.push_back(Number(operand, is_eager));
      }
    }
    return numbers;
  }

  Value* Number(const Expr& expr, bool is_eager) {
    if (const auto found = definitions_.find(expr.As<VarNode>()); found != definitions_.end()) {
      return found->second;
    }
    Value value{expr, NumberOperands(expr, is_eager)};
    if (const auto* load = expr.As<LoadNode>()) {
      value.version = std::max(versions_[RootOf(load->buffer)], last_barrier_);
    }
    value.is_nameable = is_eager && IsWorthAName(expr);
    return Intern(std::move(value));
  }

  static uint64_t HashOf(const Value& value) {
    const Expr& expr = value.expr;
    uint64_t hash = static_cast<uint64_t>(expr->kind) + 64 * value.version;
    const auto mix = [&](uint64_t part) {
      hash = (std::rotl(hash, 29) ^ part) * 0x9e3779b97f4a7c15;
    };
    for (const Value* operand : value.operands) mix(std::bit_cast<uintptr_t>(operand));
    if (const auto* load = expr.As<LoadNode>()) {
      mix(std::bit_cast<uintptr_t>(load->buffer.get()));
    } else if (value.operands.empty()) {
      mix(expr->kind == ExprKind::kVar ? std::bit_cast<uintptr_t>(expr.get()) : expr->hash);
    }
    return hash;
  }

  Value* Intern(Value value) {
    const uint64_t hash = HashOf(value);
    std::vector<Value*>& bucket = table_[hash];
    for (Value* other : bucket) {
      if (other->operands == value.operands && other->version == value.version &&
          SameNode(other->expr, value.expr)) {
        return other;
      }
    }
    if (value.is_nameable) {
      for (Value* operand : value.operands) Count(operand);
    }
    available_.push_back(hash);
    return bucket.emplace_back(&values_.emplace_back(std::move(value)));
  }

  const Target& target_;
  std::deque<Value> values_;
  std::unordered_map<uint64_t, std::vector<Value*>> table_;
  // The hashes of the values in `table_`, oldest first.
  std::vector<uint64_t> available_;
  std::unordered_map<const VarNode*, Value*> definitions_;
  std::unordered_map<const BufferNode*, const BufferNode*> roots_;
  std::unordered_map<const BufferNode*, int64_t> versions_;
  int64_t clock_ = 0;
  int64_t last_barrier_ = 0;
};

// Walks the expressions that take part, in one order for both of its subclasses.
class KernelWalker : public IRMutator {
 protected:
  using IRMutator::VisitStmt_;

  // The host evaluates these.
  Buffer DefineBuffer(const Buffer& buffer) override { return buffer; }
  Axis VisitAxis(const Axis& axis) override {
    return IsGroup(axis.binding) || IsThread(axis.binding) ? axis : IRMutator::VisitAxis(axis);
  }
  Stmt VisitStmt_(const ReduceNode* node) override { return Stmt(node); }
  Stmt VisitStmt_(const ScanNode* node) override { return Stmt(node); }
};

class Numberer : public KernelWalker {
 public:
  explicit Numberer(ValueTable& table) : table_(table) {}

  // Null stands for an expression that stays as it is.
  std::deque<Value*> roots;

  Expr VisitExpr(const Expr& expr) override {
    roots.push_back(expr->has_block ? nullptr : table_.Use(expr, is_eager_));
    return expr;
  }

 protected:
  using KernelWalker::VisitStmt_;

  Stmt VisitStmt_(const LetNode* node) override {
    VisitExpr(node->value);
    if (Value* value = roots.back(); value != nullptr && value->is_nameable) {
      table_.Define(node->var, value);
    }
    return Stmt(node);
  }

  Stmt VisitStmt_(const ViewNode* node) override {
    table_.Alias(node->view, node->base);
    return Stmt(node);
  }

  Stmt VisitStmt_(const StoreNode* node) override { return VisitWrite(node); }
  Stmt VisitStmt_(const AtomicNode* node) override { return VisitWrite(node); }

  Stmt VisitStmt_(const BarrierNode* node) override {
    table_.WriteEverything();
    return Stmt(node);
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    ForgetWritten(node->consumer);
    return Stmt(node);
  }

  Stmt VisitStmt_(const IfNode* node) override {
    VisitExpr(node->condition);
    VisitBody(node->then_body);
    VisitBody(node->else_body);
    return Stmt(node);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    VisitAxis(node->axis);
    ForgetWritten(node->body);
    VisitBody(node->body);
    return Stmt(node);
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    ForgetWritten(node->body);
    {
      const ValueTable::Region region(table_);
      is_eager_ = false;
      VisitExpr(node->condition);
      is_eager_ = true;
    }
    VisitBody(node->body);
    return Stmt(node);
  }

 private:
  template <typename Node>
  Stmt VisitWrite(const Node* node) {
    Stmt result = KernelWalker::VisitStmt_(node);
    table_.Write(node->buffer);
    return result;
  }

  void VisitBody(const Stmt& body) {
    const ValueTable::Region region(table_);
    VisitStmt(body);
  }

  // An earlier iteration may have changed what the loop writes.
  void ForgetWritten(const Stmt& body) {
    ForEachStmt(body, [&](const Stmt& stmt) {
      if (const auto* view = stmt.As<ViewNode>()) table_.Alias(view->view, view->base);
      if (const auto* store = stmt.As<StoreNode>()) table_.Write(store->buffer);
      if (const auto* atomic = stmt.As<AtomicNode>()) table_.Write(atomic->buffer);
      if (stmt->kind == StmtKind::kBarrier) table_.WriteEverything();
    });
  }

  ValueTable& table_;
  bool is_eager_ = true;
};

class Namer : public KernelWalker {
 public:
  explicit Namer(std::deque<Value*> roots) : roots_(std::move(roots)) {}

  Expr VisitExpr(const Expr& expr) override {
    Value* value = NextRoot();
    return value != nullptr ? Spell(*value) : expr;
  }

  Stmt VisitStmt(const Stmt& stmt) override {
    std::vector<Stmt> outer = std::exchange(lets_, {});
    Stmt result = KernelWalker::VisitStmt(stmt);
    lets_.push_back(std::move(result));
    return MakeBlock(std::exchange(lets_, std::move(outer)));
  }

 protected:
  using KernelWalker::VisitStmt_;

  // A value takes the name of its first `let`. A later one stays, for the expressions left alone.
  Stmt VisitStmt_(const LetNode* node) override {
    Value* value = roots_.front();
    if (value == nullptr || !value->is_nameable || value->name)
      return KernelWalker::VisitStmt_(node);
    const Expr spelled = SpellNode(*NextRoot());
    value->name = node->var;
    return MakeLet(node->var, spelled, node->location);
  }

 private:
  Value* NextRoot() {
    Value* value = roots_.front();
    roots_.pop_front();
    return value;
  }

  Expr SpellNode(const Value& value) {
    std::vector<Expr> operands;
    operands.reserve(value.operands.size());
    for (Value* operand : value.operands) operands.push_back(Spell(*operand));
    return WithOperands(value.expr, operands);
  }

  Expr Spell(Value& value) {
    if (value.name) return value.name;
    Expr expr = SpellNode(value);
    if (!value.is_nameable || value.uses < 2) return expr;
    value.name = MakeVar(NameFor(expr), expr.type(), expr->location);
    lets_.push_back(MakeLet(value.name, expr, expr->location));
    return value.name;
  }

  static std::string NameFor(const Expr& expr) {
    const auto* cast = expr.As<CastNode>();
    if (const auto* load = (cast != nullptr ? cast->value : expr).As<LoadNode>()) {
      return load->buffer->name + "_value";
    }
    return expr.type().is_index() ? "offset" : expr.type().is_bool() ? "holds" : "value";
  }

  std::deque<Value*> roots_;
  std::vector<Stmt> lets_;
};

class Eliminator : public IRMutator {
 public:
  explicit Eliminator(const Target& target) : table_(target) {}

  Expr VisitExpr(const Expr& expr) override { return expr; }

 protected:
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const ViewNode* node) override {
    table_.Alias(node->view, node->base);
    return Stmt(node);
  }

  Stmt VisitStmt_(const KernelNode* node) override {
    const ValueTable::Region region(table_);
    Numberer numberer(table_);
    numberer.VisitStmt(node->body);
    const Stmt body = Namer(std::move(numberer.roots)).VisitStmt(node->body);
    return MakeKernel(node->name, node->kernel_kind, body, node->location);
  }

 private:
  ValueTable table_;
};

}  // namespace

LoweredFunc EliminateCommonSubexpressions(const LoweredFunc& func, const PassContext& context) {
  return RemoveDeadCode(func.WithBody(Eliminator(context.target).VisitStmt(func.body)));
}

}  // namespace codegen
