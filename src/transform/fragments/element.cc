#include "transform/fragments/element.h"

#include <algorithm>

#include "codegen/ir/make.h"
#include "transform/fragments/accesses.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

Expr Both(const Expr& a, const Expr& b) { return a && b ? And(a, b) : a ? a : b; }

// Makes all work serial and all memory private.
class Serializer : public IRMutator {
 protected:
  using IRMutator::VisitStmt_;

  Buffer DefineBuffer(const Buffer& buffer) override {
    BufferNode own = *IRMutator::DefineBuffer(buffer);
    own.scope = Scope::kPrivate;
    own.storage = Storage::kLinear;
    Buffer result = MakeBuffer(std::move(own));
    Replace(buffer, result);
    return result;
  }

  Stmt VisitStmt_(const ForNode* node) override {
    return MakeFor(VisitAxis(node->axis), false, VisitStmt(node->body), node->location);
  }
  Stmt VisitStmt_(const ReduceNode* node) override {
    return SerializeFold(VisitFold(node->fold), {}, node->location);
  }
  Stmt VisitStmt_(const ScanNode* node) override {
    const Fold fold = VisitFold(node->fold);
    return SerializeFold(fold, VisitStmt(node->consumer), node->location);
  }
};

// Keeps the fragment's own element of each output in a variable.
class OwnElements : public IRMutator {
 public:
  struct Slot {
    Buffer output;
    Buffer value;
    Buffer is_stored;
    // Whether a load may find either the old value or a new one.
    bool needs_old_value = false;
  };

  OwnElements(const Drawing& drawing, const Stmt& body, const OuterScope& outer)
      : drawing_(drawing), accesses_(body, outer) {
    for (const Buffer& output : drawing.outputs) {
      slots.push_back({output, MakeVariable(output->name + "_value", output->type),
                       MakeVariable(output->name + "_is_stored", kBool)});
    }
    for (const Axis& axis : drawing.coordinates) position_.push_back(axis.var);
  }

  bool IsAlwaysStored(const Slot& slot) const { return stored_.contains(slot.output.get()); }
  Expr OldValue(const Slot& slot) const { return MakeLoad(slot.output, position_); }

  std::vector<Slot> slots;

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const StoreNode* node) override {
    Slot* slot = SlotOf(node->buffer);
    if (slot == nullptr) return IRMutator::VisitStmt_(node);
    Expr is_own = VisitOptional(node->mask);
    for (size_t i = 0; i < position_.size(); ++i) {
      if (!drawing_.keys[i]) is_own = Both(is_own, Eq(VisitExpr(node->indices[i]), position_[i]));
    }
    store_ = node;
    const Expr value = VisitExpr(node->value);
    store_ = nullptr;
    Stmt result = MakeBlock({MakeStore(slot->value, {}, value, {}, node->location),
                             MakeStore(slot->is_stored, {}, MakeBool(true))});
    if (is_own) return MakeIf(is_own, result, {}, node->location);
    stored_.insert(node->buffer.get());
    return result;
  }

  Expr VisitExpr_(const LoadNode* node) override {
    Expr load = IRMutator::VisitExpr_(node);
    Slot* slot = SlotOf(node->buffer);
    if (slot == nullptr || node->type.is_vector()) return load;
    const bool is_update = store_ != nullptr && store_->buffer == node->buffer && !node->mask &&
                           Equal(store_->indices, node->indices);
    const auto may_see_store = [](const MemoryAccess& access) {
      return !access.is_store && access.follows_store;
    };
    if (std::ranges::none_of(accesses_.Of(node->buffer), may_see_store)) {
      return is_update ? OldValue(*slot) : load;
    }
    slot->needs_old_value |= !IsAlwaysStored(*slot);
    if (is_update) return MakeLoad(slot->value);

    const auto* visited = load.As<LoadNode>();
    const std::vector<Expr> resolved = accesses_.Resolve(node->indices);
    Expr is_own = visited->mask;
    for (size_t i = 0; i < position_.size(); ++i) {
      if (Equal(resolved[i], drawing_.keys[i])) continue;
      is_own = Both(is_own, Eq(visited->indices[i], position_[i]));
    }
    return is_own ? MakeIfExpr(is_own, MakeLoad(slot->value), load) : MakeLoad(slot->value);
  }

  Stmt VisitStmt_(const IfNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    BufferSet in_then = stored_;
    const Stmt else_body = VisitStmt(node->else_body);
    std::swap(in_then, stored_);
    const Stmt then_body = VisitStmt(node->then_body);
    std::erase_if(stored_, [&](const BufferNode* buffer) { return !in_then.contains(buffer); });
    return MakeIf(condition, then_body, else_body, node->location);
  }

  Stmt VisitStmt_(const ForNode* node) override { return Loop(node); }
  Stmt VisitStmt_(const WhileNode* node) override { return Loop(node); }

 private:
  template <typename Node>
  Stmt Loop(const Node* node) {
    const BufferSet before = stored_;
    Stmt result = IRMutator::VisitStmt_(node);
    stored_ = before;
    return result;
  }

  Slot* SlotOf(const Buffer& buffer) {
    const auto found = std::ranges::find(slots, buffer, &Slot::output);
    return found == slots.end() ? nullptr : &*found;
  }

  const Drawing& drawing_;
  Accesses accesses_;
  std::vector<Expr> position_;
  // The outputs whose element has been stored on every path to here.
  BufferSet stored_;
  const StoreNode* store_ = nullptr;
};

// Turns the variable into a definition, if the only store to it is one of `stmts`.
Expr AsDefinition(const Buffer& variable, std::vector<Stmt>& stmts) {
  const auto stores = [&](const Stmt& stmt) { return FindFreeUses(stmt).Writes(variable); };
  const auto reads = [&](const Stmt& stmt) { return FindFreeUses(stmt).Reads(variable); };
  if (std::ranges::count_if(stmts, stores) != 1 || std::ranges::any_of(stmts, reads)) return {};
  Stmt& only = *std::ranges::find_if(stmts, stores);
  if (only->kind != StmtKind::kStore) return {};
  Var var = MakeVar(variable->name, variable->type);
  only = MakeLet(var, only.As<StoreNode>()->value, only->location);
  return var;
}

}  // namespace

Element ComputeElement(const Drawing& drawing, const Expr& exists, OuterScope& outer) {
  Analyzer& analyzer = outer.analyzer();
  const Analyzer::Scope scope(analyzer);
  for (const Axis& axis : drawing.coordinates) analyzer.EnterAxis(axis);
  Substitution iteration;
  for (const auto& [var, value] : drawing.owner.solutions) {
    iteration.emplace_back(var, analyzer.Simplify(Substitute(value, iteration)));
  }
  Expr has_owner = exists;
  for (const Expr& written : drawing.owner.conditions) {
    const Expr condition = analyzer.Simplify(Substitute(written, iteration));
    if (analyzer.CanProve(condition)) continue;
    has_owner = Both(has_owner, condition);
    analyzer.Assume(condition);
  }

  const Stmt serial = Serializer().VisitStmt(drawing.body);
  OwnElements own(drawing, serial, outer);
  std::vector<Stmt> stmts = Statements(Substitute(own.VisitStmt(serial), iteration));
  Element element;
  std::vector<Stmt> variables;
  for (const OwnElements::Slot& slot : own.slots) {
    if (slot.needs_old_value) {
      stmts.insert(stmts.begin(), MakeStore(slot.value, {}, own.OldValue(slot)));
    }
    const Expr defined = has_owner ? Expr() : AsDefinition(slot.value, stmts);
    if (!defined) variables.push_back(MakeAlloc(slot.value, MakeConstant(slot.value->type, 0)));
    variables.push_back(MakeAlloc(slot.is_stored, MakeBool(false)));
    element.values.push_back(defined ? defined : MakeLoad(slot.value));
    const bool is_certain = !has_owner && own.IsAlwaysStored(slot);
    element.masks.push_back(is_certain ? Expr() : MakeLoad(slot.is_stored));
  }
  const Stmt body = MakeBlock(std::move(stmts));
  variables.push_back(has_owner ? MakeIf(has_owner, body) : body);
  element.body = MakeBlock(std::move(variables));
  return element;
}

}  // namespace codegen
