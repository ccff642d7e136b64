#include "transform/lower/work_group.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "transform/rewrite/folds.h"
#include "transform/rewrite/nest.h"

namespace codegen {
namespace {

bool IsThreadLoop(const Stmt& stmt) {
  const auto* loop = stmt.As<ForNode>();
  return loop != nullptr && IsThread(loop->axis.binding);
}

bool HasThreadLoop(const Stmt& stmt) {
  bool found = false;
  ForEachStmt(stmt, [&](const Stmt& inner) { found |= IsThreadLoop(inner); });
  return found;
}

// A nest of thread loops as one loop from 0, x varying fastest.
Nest AsOneLoop(const Stmt& stmt) {
  bool is_first = true;
  Nest nest = Nest::Peel(stmt, [&](const ForNode& loop) {
    const bool is_constant = ConstantExtent(loop.axis).has_value();
    return std::exchange(is_first, false) ||
           (IsThread(loop.axis.binding) && is_constant && ConstantExtent(stmt.As<ForNode>()->axis));
  });
  nest.FuseDimensions();
  return nest;
}

std::optional<int64_t> ThreadCount(const Stmt& stmt) {
  int64_t count = 1;
  const Nest nest = Nest::Peel(stmt, [](const ForNode& loop) {
    return IsThread(loop.axis.binding) && ConstantExtent(loop.axis);
  });
  for (const Nest::Loop& loop : nest.loops) {
    if (__builtin_mul_overflow(count, *ConstantExtent(loop.axis), &count)) return std::nullopt;
  }
  return nest.loops.empty() ? std::nullopt : std::optional(count);
}

// Finds the size of the group, and a name for its thread index.
class GroupSizer : public IRVisitor {
 public:
  explicit GroupSizer(int64_t limit) : limit_(limit) {}

  int64_t size = 1;
  // Of the largest loop that holds a barrier, or 0.
  int64_t size_with_barrier = 0;
  std::vector<std::string> names;

 protected:
  void VisitStmt_(const ForNode* node) override {
    if (!IsThread(node->axis.binding)) return IRVisitor::VisitStmt_(node);
    constexpr int64_t kSizeForUnknownCount = 128;
    const int64_t count = std::min(ThreadCount(Stmt(node)).value_or(kSizeForUnknownCount), limit_);
    size = std::max(size, count);
    if (Contains(node->body, StmtKind::kBarrier)) {
      size_with_barrier = std::max(size_with_barrier, count);
    }
    names.push_back(IsThreadLoop(node->body) ? "thread" : node->axis.var->name);
  }

 private:
  int64_t limit_;
};

// The memory that threads may have touched since the last barrier.
struct Touched {
  BufferSet reads;
  BufferSet writes;

  void Add(const Touched& other) {
    reads.insert(other.reads.begin(), other.reads.end());
    writes.insert(other.writes.begin(), other.writes.end());
  }
  bool ConflictsWith(const Touched& next) const {
    const auto written = [&](const BufferNode* buffer) { return writes.contains(buffer); };
    const auto used = [&](const BufferNode* b) { return written(b) || reads.contains(b); };
    return std::any_of(next.reads.begin(), next.reads.end(), written) ||
           std::any_of(next.writes.begin(), next.writes.end(), used);
  }
};

class ThreadMerger {
 public:
  ThreadMerger(WorkGroup& group, const Target& target, const ViewBases& bases)
      : group_(group), target_(target), bases_(bases) {}

  Stmt Merge(const Stmt& stmt) {
    std::vector<Stmt> merged;
    for (const Stmt& inner : Statements(stmt)) Append(inner, merged);
    return MakeBlock(std::move(merged));
  }

 private:
  void Append(const Stmt& stmt, std::vector<Stmt>& out) {
    if (const auto* alloc = stmt.As<AllocNode>()) {
      group_.common.insert(alloc->buffer.get());
      out.push_back(MakeAlloc(alloc->buffer, {}, alloc->location));
      if (alloc->init) Append(MakeStore(alloc->buffer, {}, alloc->init, {}, alloc->location), out);
    } else if (const auto* atomic = stmt.As<AtomicNode>(); atomic != nullptr && atomic->previous) {
      AppendExchange(*atomic, out);
    } else if (IsThreadLoop(stmt)) {
      Touch(TouchedBy(stmt), out);
      out.push_back(SpreadOverThreads(stmt));
    } else if (HasThreadLoop(stmt)) {
      AppendControl(stmt, out);
    } else {
      Touch(TouchedBy(stmt), out);
      const bool is_definition = stmt->kind == StmtKind::kLet || stmt->kind == StmtKind::kView ||
                                 stmt->kind == StmtKind::kReduce;
      out.push_back(is_definition ? stmt : OnFirstThread(stmt));
    }
  }

  // Control flow that all threads follow alike.
  void AppendControl(const Stmt& stmt, std::vector<Stmt>& out) {
    if (const auto* branch = stmt.As<IfNode>()) {
      Touch(TouchedBy(branch->condition), out);
      const Touched before = pending_;
      const Stmt then_body = Merge(branch->then_body);
      const Touched after_then = std::exchange(pending_, before);
      const Stmt else_body = Merge(branch->else_body);
      pending_.Add(after_then);
      out.push_back(MakeIf(branch->condition, then_body, else_body, stmt->location));
    } else if (const auto* loop = stmt.As<ForNode>()) {
      Touch(TouchedBy(loop->axis.begin), out);
      Touch(TouchedBy(loop->axis.end), out);
      Axis axis = loop->axis;
      if (axis.binding != Binding::kUnrolled) axis.binding = Binding::kNone;
      out.push_back(MakeFor(axis, false, MergeRepeated(loop->body, {}), stmt->location));
    } else if (const auto* repeat = stmt.As<WhileNode>()) {
      const Touched test = TouchedBy(repeat->condition);
      Touch(test, out);
      out.push_back(
          MakeWhile(repeat->condition, MergeRepeated(repeat->body, test), stmt->location));
    } else {
      throw UnsupportedError("threads", "a sub-group reduce cannot hold thread loops",
                             stmt->location);
    }
  }

  // A loop's body, which may run no times, or after itself.
  Stmt MergeRepeated(const Stmt& body, const Touched& test) {
    pending_.Add(TouchedBy(body));
    // Every trip reuses the memory of the body's own allocations.
    ForEachStmt(body, [&](const Stmt& stmt) {
      if (const auto* alloc = stmt.As<AllocNode>()) pending_.writes.insert(alloc->buffer.get());
    });
    const Touched on_entry = pending_;
    std::vector<Stmt> merged = {Merge(body)};
    Touch(test, merged);
    pending_.Add(on_entry);
    return MakeBlock(std::move(merged));
  }

  // The first thread does the exchange, and hands its result to the others.
  void AppendExchange(const AtomicNode& atomic, std::vector<Stmt>& out) {
    const Buffer slot = MakeVariable(atomic.previous->name, atomic.previous.type());
    const Var previous = MakeVar(atomic.previous->name, atomic.previous.type());
    const Stmt exchange =
        MakeBlock({MakeCompareExchange(previous, atomic.buffer, atomic.indices, atomic.expected,
                                       atomic.value, atomic.location),
                   MakeStore(slot, {}, previous)});
    Append(MakeAlloc(slot), out);
    Touch(TouchedBy(exchange), out);
    out.push_back(OnFirstThread(exchange));
    Append(MakeLet(atomic.previous, MakeLoad(slot)), out);
  }

  Stmt OnFirstThread(const Stmt& stmt) const { return MakeIf(Eq(group_.thread.var, 0), stmt); }

  Stmt SpreadOverThreads(const Stmt& stmt) const {
    const Nest nest = AsOneLoop(stmt);
    const Axis& axis = nest.loops[0].axis;
    const Stmt body = nest.Inside();
    const Var& thread = group_.thread.var;
    const int64_t size = *ConstantExtent(group_.thread);
    const std::optional<int64_t> count = ThreadCount(stmt);
    if (count != size && Contains(body, StmtKind::kBarrier)) {
      throw UnsupportedError(
          "group size",
          fmt::format("thread loops with a barrier need one constant size of at most {}, and no "
                      "sub-group reduce in a larger loop beside them",
                      target_.max_group_size),
          stmt->location);
    }
    if (count && *count <= size) {
      const Stmt work = MakeBlock({MakeLet(axis.var, axis.begin + thread), body});
      return count == size ? work : MakeIf(thread < *count, work);
    }
    std::vector<Stmt> stmts;
    const Var begin = MakeVar("first");
    const Var end = MakeVar("last");
    stmts.push_back(MakeLet(begin, axis.begin));
    stmts.push_back(MakeLet(end, axis.end));
    // The loop may write what its bounds read, so every thread reads them first.
    if (!axis.begin.is_pure() || !axis.end.is_pure()) stmts.push_back(MakeBarrier());
    const Axis round = MakeAxis("round", CeilDiv(end - begin, MakeIndex(size)));
    stmts.push_back(MakeFor(round, false,
                            MakeBlock({MakeLet(axis.var, begin + round.var * size + thread),
                                       MakeIf(axis.var < end, body)})));
    return MakeBlock(std::move(stmts));
  }

  void Touch(const Touched& next, std::vector<Stmt>& out) {
    if (pending_.ConflictsWith(next)) {
      out.push_back(MakeBarrier());
      pending_ = {};
    }
    pending_.Add(next);
  }

  template <typename Node>
  Touched TouchedBy(const Node& node) const {
    const FreeUses uses = FindFreeUses(node);
    Touched touched;
    for (const Buffer& buffer : uses.reads) touched.reads.insert(bases_.Of(buffer));
    for (const Buffer& buffer : uses.writes) touched.writes.insert(bases_.Of(buffer));
    return touched;
  }

  WorkGroup& group_;
  const Target& target_;
  const ViewBases& bases_;
  Touched pending_;
};

}  // namespace

WorkGroup MergeThreadLoops(const Stmt& group_body, const Target& target, const ViewBases& bases) {
  GroupSizer sizer(target.max_group_size);
  sizer.VisitStmt(group_body);
  const std::string name = sizer.names.size() == 1 ? sizer.names[0] : "thread";
  // A barrier needs every thread, so larger loops take turns. Sub-group reduces cannot.
  const bool fits_barrier = sizer.size_with_barrier > 0 && !Contains(group_body, StmtKind::kReduce);
  const int64_t size = fits_barrier ? sizer.size_with_barrier : sizer.size;
  WorkGroup group{MakeAxis(name, MakeIndex(size), Binding::kThreadX), group_body, {}};
  if (!sizer.names.empty()) group.body = ThreadMerger(group, target, bases).Merge(group_body);
  return group;
}

}  // namespace codegen
