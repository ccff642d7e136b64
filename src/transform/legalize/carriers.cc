#include "transform/legalize/carriers.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "transform/legalize/values.h"

namespace codegen::legalize {
namespace {

// The buffers that share one carrier.
struct Group {
  // What they are views of: the kernel's own allocation, or a buffer of the host's.
  Buffer root;
  bool is_local = false;
  bool is_exclusive = false;
  bool is_written = false;
  std::vector<Buffer> members = {};
  // Those of the members, and those that atomic operations need.
  std::set<DataType> types = {};
};

class GroupFinder : public IRVisitor {
 public:
  GroupFinder(const Target& target, int index_bits) : target_(target), index_bits_(index_bits) {}

  std::vector<Group> groups;

 protected:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  void VisitStmt_(const AllocNode* node) override {
    IRVisitor::VisitStmt_(node);
    locals_.insert(node->buffer.get());
    GroupOf(node->buffer);
  }
  void VisitStmt_(const ViewNode* node) override { roots_[node->view] = RootOf(node->base); }
  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    GroupOf(node->buffer);
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    GroupOf(node->buffer).is_written = true;
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    Group& group = GroupOf(node->buffer);
    group.is_written = true;
    const DataType type = node->buffer->type;
    const DataType on_device = !type.is_index() ? type : index_bits_ == 32 ? kI32 : kI64;
    if (group.is_exclusive || HasAtomic(target_, node->op, on_device)) return;
    if (type.is_index()) {
      throw UnsupportedError("atomics", "this atomic operation needs a type of fixed width",
                             node->location);
    }
    group.types.insert(HasAtomic(target_, node->op, UnsignedOf(type)) ? UnsignedOf(type) : kU32);
  }

 private:
  Buffer RootOf(const Buffer& buffer) const {
    const auto found = roots_.find(buffer);
    return found == roots_.end() ? buffer : found->second;
  }

  Group& GroupOf(const Buffer& buffer) {
    const Buffer root = RootOf(buffer);
    const bool is_local = locals_.contains(root.get());
    const bool is_task = target_.execution == Execution::kTasks;
    // A task's pointers may alias, and packing would reach past the end of a caller's tensor.
    const bool stays_apart = !is_local && (is_task || buffer->storage != Storage::kLinear);
    const Key key{root.get(), is_local ? Storage::kLinear : buffer->storage,
                  stays_apart ? buffer->type : DataType{}};
    const auto [place, is_new] = places_.emplace(key, groups.size());
    if (is_new)
      groups.push_back({root, is_local, is_local && (is_task || root->scope == Scope::kPrivate)});
    Group& group = groups[place->second];
    if (seen_.insert(buffer.get()).second) {
      group.members.push_back(buffer);
      group.types.insert(buffer->type.element());
    }
    return group;
  }

  using Key = std::tuple<const BufferNode*, Storage, DataType>;

  const Target& target_;
  int index_bits_;
  BufferSet locals_;
  BufferSet seen_;
  std::unordered_map<Buffer, Buffer> roots_;
  std::map<Key, size_t> places_;
};

bool CanHold(const Group& group, DataType type, const Target& target) {
  if (type.is_index()) return true;
  // Later passes widen or split an allocation whose type has no arithmetic.
  if (group.is_local && (group.root->scope == Scope::kPrivate || !target.HasType(type)))
    return true;
  const Storage storage = group.is_local ? Storage::kLinear : group.members[0]->storage;
  return (storage == Storage::kLinear ? target.storage_types : target.texture_types).contains(type);
}

DataType CarrierType(const Group& group, const Target& target) {
  const DataType first = *group.types.begin();
  if (group.types.size() == 1 && CanHold(group, first, target)) return first;
  for (const DataType type : group.types) {
    if (!type.is_index()) continue;
    throw UnsupportedError("view", "a buffer of indices cannot be viewed as another type",
                           group.root->location);
  }
  const bool has_one_width =
      std::ranges::all_of(group.types, [&](DataType type) { return type.bits == first.bits; });
  return has_one_width && CanHold(group, UnsignedOf(first), target) ? UnsignedOf(first) : kU32;
}

// How many elements of `type` cover the dense `buffer`.
Expr ExtentAs(const Buffer& buffer, DataType type) {
  const int from = buffer->type.bytes();
  const int to = type.bytes();
  int64_t factor = std::max(from / to, 1);
  Expr count;
  for (const Expr& extent : buffer->shape) {
    if (const auto known = AsInt(extent)) {
      factor *= *known;
    } else {
      count = count ? count * extent : extent;
    }
  }
  const int per_element = std::max(to / from, 1);
  if (!count) return MakeIndex((factor + per_element - 1) / per_element);
  if (factor != 1) count = count * factor;
  return per_element == 1 ? count : (count + (per_element - 1)) / per_element;
}

// `top_views` are defined before anything else in the kernel, so their extents are known there.
Buffer MakeCarrier(const Group& group, DataType type, const BufferSet& top_views) {
  const Buffer& first = group.members[0];
  const bool is_known = first == group.root || top_views.contains(first.get());
  if (group.members.size() == 1 && is_known && type == first->type.element()) return first;
  BufferNode carrier = *first;
  carrier.type = type;
  if (first->storage == Storage::kImage) return MakeBuffer(std::move(carrier));
  Expr extent;
  for (const Buffer& member : group.members) {
    const Expr own = ExtentAs(top_views.contains(member.get()) ? member : group.root, type);
    extent = !extent || Equal(extent, own) ? own : Max(extent, own);
  }
  carrier.shape = {extent};
  return MakeBuffer(std::move(carrier));
}

}  // namespace

bool HasAtomic(const Target& target, AtomicOp op, DataType type) {
  return type == kU32 ||
         (target.atomic_types.contains(type) && (op == AtomicOp::kAdd || type.is_unsigned()));
}

CarrierPlan PlanCarriers(const KernelNode& kernel, const Target& target, int index_bits) {
  GroupFinder finder(target, index_bits);
  finder.VisitStmt(kernel.body);
  BufferSet top_views;
  for (const Stmt& stmt : Statements(kernel.body)) {
    if (stmt->kind != StmtKind::kView) break;
    top_views.insert(stmt.As<ViewNode>()->view.get());
  }
  CarrierPlan plan;
  for (const Group& group : finder.groups) {
    const Buffer carrier = MakeCarrier(group, CarrierType(group, target), top_views);
    for (const Buffer& member : group.members) {
      plan.carriers[member] = {carrier, group.is_exclusive, group.is_written};
    }
    if (!group.is_local && carrier != group.root)
      plan.views.push_back(MakeView(carrier, group.root));
  }
  return plan;
}

}  // namespace codegen::legalize
