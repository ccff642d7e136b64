#include "transform/schedule/inline_stages.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/passes.h"
#include "transform/schedule/settings.h"

namespace codegen {
namespace {

// A parallel nest that defines every element of a buffer.
struct Producer {
  Buffer buffer;
  // One for each dimension.
  std::vector<Var> indices;
  Stmt prelude;
  Expr value;

  static std::optional<Producer> Match(const Stmt& stmt) {
    const ParallelNest nest = PeelParallelNest(stmt);
    std::vector<Stmt> stmts = Statements(nest.body);
    const auto* store = stmts.empty() ? nullptr : stmts.back().As<StoreNode>();
    if (store == nullptr || store->mask || store->indices.size() != nest.axes.size()) return {};
    Producer producer{store->buffer, {}, MakeBlock({stmts.begin(), stmts.end() - 1}), store->value};
    std::vector<Axis> unused = nest.axes;
    for (size_t i = 0; i < store->indices.size(); ++i) {
      const auto axis = std::find_if(unused.begin(), unused.end(), [&](const Axis& candidate) {
        return candidate.var.SameAs(store->indices[i]) && AsInt(candidate.begin) == 0 &&
               Equal(candidate.end, store->buffer->shape[i]);
      });
      if (axis == unused.end()) return {};
      producer.indices.push_back(axis->var);
      unused.erase(axis);
    }
    const bool has_effects = !FindFreeUses(producer.prelude).writes.empty() ||
                             Contains(producer.prelude, StmtKind::kFault) ||
                             Contains(producer.prelude, StmtKind::kBarrier);
    return has_effects || nest.axes.empty() ? std::nullopt : std::optional(producer);
  }

  Expr AsExpr() const { return MakeBlockExpr(prelude, value); }
};

struct Usage {
  int writes = 0;
  int loads = 0;
  // Whether no element is loaded twice, as far as the loops around each load show.
  bool loads_each_once = true;
  bool has_other_uses = false;
  // In the order of the text.
  int last_write = -1;
};

class UsageCounter : public IRVisitor {
 public:
  explicit UsageCounter(const Stmt& body) : bases_(body) { UsageCounter::VisitStmt(body); }

  const Usage& Of(const Buffer& buffer) { return usage_[bases_.Of(buffer)]; }

  void VisitStmt(const Stmt& stmt) override {
    const int depth = depth_;
    if (stmt->kind == StmtKind::kWhile) depth_ += kMaxRank;
    IRVisitor::VisitStmt(stmt);
    depth_ = depth;
  }

 protected:
  void VisitAxis(const Axis& axis) override {
    IRVisitor::VisitAxis(axis);
    ++depth_;
  }
  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    Usage& usage = usage_[node->buffer.get()];
    VarSet distinct;
    for (const Expr& index : node->indices) distinct.insert(index.As<VarNode>());
    distinct.erase(nullptr);
    usage.loads_each_once &= ++usage.loads == 1 && std::ssize(distinct) >= depth_;
    usage.has_other_uses |= node->mask || node->type.is_vector();
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    NoteWrite(node->buffer);
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    NoteWrite(node->buffer);
  }
  void VisitStmt_(const ViewNode* node) override {
    usage_[bases_.Of(node->base)].has_other_uses = true;
    usage_[node->view.get()].has_other_uses = true;
  }

 private:
  void NoteWrite(const Buffer& buffer) {
    Usage& usage = usage_[bases_.Of(buffer)];
    ++usage.writes;
    usage.last_write = clock_++;
  }

  ViewBases bases_;
  std::unordered_map<const BufferNode*, Usage> usage_;
  int depth_ = 0;
  int clock_ = 0;
};

class StageInliner : public IRMutator {
 public:
  using Choice = std::function<bool(const Producer&, const Usage&)>;
  StageInliner(const Stmt& body, Choice choose) : usage_(body), choose_(std::move(choose)) {}

  bool changed() const { return !producers_.empty(); }

 protected:
  Stmt VisitStmt_(const BlockNode* node) override {
    std::vector<Stmt> stmts;
    std::unordered_map<const BufferNode*, size_t> alloc_at;
    for (const Stmt& original : node->stmts) {
      Stmt stmt = VisitStmt(original);
      if (const auto* alloc = stmt.As<AllocNode>()) alloc_at[alloc->buffer.get()] = stmts.size();
      const std::optional<Producer> producer = Producer::Match(stmt);
      const auto alloc = producer ? alloc_at.find(producer->buffer.get()) : alloc_at.end();
      if (alloc != alloc_at.end() && CanInline(*producer)) {
        stmts[alloc->second] = {};
        producers_.emplace(producer->buffer.get(), *producer);
      } else {
        stmts.push_back(std::move(stmt));
      }
    }
    return MakeBlock(std::move(stmts));
  }

  Expr VisitExpr_(const LoadNode* node) override {
    const auto found = producers_.find(node->buffer.get());
    if (found == producers_.end()) return IRMutator::VisitExpr_(node);
    const Producer& producer = found->second;
    std::vector<Stmt> stmts;
    Cloner cloner;
    for (size_t i = 0; i < node->indices.size(); ++i) {
      const Expr index = VisitExpr(node->indices[i]);
      const Var& var = producer.indices[i];
      cloner.Replace(var, index.is_pure() ? index : NameValue(index, var->name, stmts));
    }
    stmts.push_back(cloner.VisitStmt(producer.prelude));
    return MakeBlockExpr(MakeBlock(std::move(stmts)), cloner.VisitExpr(producer.value));
  }

 private:
  bool CanInline(const Producer& producer) {
    const Usage usage = usage_.Of(producer.buffer);
    const std::vector<Buffer> inputs = FindFreeUses(producer.AsExpr()).reads;
    const auto is_final = [&](const Buffer& input) {
      return usage_.Of(input).last_write < usage.last_write;
    };
    return usage.writes == 1 && !usage.has_other_uses &&
           std::all_of(inputs.begin(), inputs.end(), is_final) && choose_(producer, usage);
  }

  UsageCounter usage_;
  Choice choose_;
  std::unordered_map<const BufferNode*, Producer> producers_;
};

bool IsWorthInlining(const Producer& producer, const Usage& usage) {
  // These limits keep a long chain of stages linear, and within what one kernel can bind.
  constexpr int kMaxNodes = 200;
  constexpr size_t kMaxInputs = 3;
  constexpr int kMaxRepeatedOperations = 2;
  const Expr whole = producer.AsExpr();
  int nodes = 0;
  int loads = 0;
  int operations = 0;
  ForEachExpr(whole, [&](const Expr& expr) {
    ++nodes;
    loads += expr->kind == ExprKind::kLoad ? 1 : 0;
    const auto* op = expr.As<OpNode>();
    if (op != nullptr) operations += op->op >= Op::kSqrt ? kMaxNodes : 1;
  });
  if (producer.buffer->scope != Scope::kAuto || producer.buffer->storage != Storage::kLinear ||
      nodes > kMaxNodes || FindFreeUses(whole).reads.size() > kMaxInputs) {
    return false;
  }
  const bool is_trivial = IsEmpty(producer.prelude) && !whole->has_block && loads <= 1 &&
                          operations <= kMaxRepeatedOperations;
  return is_trivial || (usage.loads_each_once && !Contains(producer.prelude, StmtKind::kReduce));
}

}  // namespace

Stmt InlineStage(const Stmt& body, const Buffer& temporary) {
  StageInliner inliner(body, [&](const Producer& producer, const Usage& /*usage*/) {
    return producer.buffer == temporary;
  });
  const Stmt result = inliner.VisitStmt(body);
  if (inliner.changed()) return LiftBlocks(result);
  throw Error("'" + temporary->name +
              "' is not a temporary that one parallel nest fills, from data that stays the same");
}

LoweredFunc InlineCheapStages(const LoweredFunc& func, const PassContext& context) {
  if (ChangesLoops(context.schedule)) return func;
  StageInliner inliner(func.body, IsWorthInlining);
  const Stmt result = inliner.VisitStmt(func.body);
  return inliner.changed() ? func.WithBody(LiftBlocks(result)) : func;
}

}  // namespace codegen
