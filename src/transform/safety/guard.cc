#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/analyzer.h"
#include "transform/offsets.h"
#include "transform/passes.h"
#include "transform/safety/launch_checks.h"
#include "transform/safety/layouts.h"
#include "transform/safety/stop_loops.h"

namespace codegen {
namespace {

// A view may run on to a multiple of this many bytes.
constexpr int64_t kViewPadding = 64;

// An access, ready to be made where `in_range` holds.
struct GuardedAccess {
  Buffer buffer;
  std::vector<Expr> indices;
  Expr mask;
  // Comes first. It names the indices and raises the fault.
  std::vector<Stmt> setup = {};
  // Null if nothing is left to check, or if the mask does the checking.
  Expr in_range = {};
};

class Guard : public AnalyzingMutator {
 public:
  Guard(const LoweredFunc& func, std::unordered_map<Buffer, Buffer> physical)
      : AnalyzingMutator(func), checks_(func), physical_(std::move(physical)) {}

  // Puts each statement's launch checks before it.
  Stmt VisitHost(const Stmt& body) {
    std::vector<Stmt> stmts;
    for (const Stmt& stmt : Statements(body)) {
      const auto* branch = stmt.As<IfNode>();
      Stmt result = branch != nullptr && checks_.IsKnown(branch->condition) ? VisitHostIf(branch)
                                                                            : VisitStmt(stmt);
      for (Stmt& check : checks_.Take()) stmts.push_back(std::move(check));
      if (const auto* let = stmt.As<LetNode>()) checks_.Define(let->var, let->value);
      stmts.push_back(std::move(result));
    }
    return MakeBlock(std::move(stmts));
  }

  const std::unordered_set<const StmtNode*>& faults() const { return faults_; }

 protected:
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;

  Expr VisitExpr(const Expr& expr) override {
    return expr->has_load ? AnalyzingMutator::VisitExpr(expr) : expr;
  }

  Stmt VisitStmt(const Stmt& stmt) override {
    const LaunchChecks::Region region(checks_);
    return AnalyzingMutator::VisitStmt(stmt);
  }

  Expr VisitAssuming(const Expr& condition, const Expr& expr) override {
    const LaunchChecks::Region region(checks_);
    checks_.EnterCondition(condition);
    return AnalyzingMutator::VisitAssuming(condition, expr);
  }

  Stmt VisitAssuming(const Expr& condition, const Stmt& stmt) override {
    const LaunchChecks::Region region(checks_);
    checks_.EnterCondition(condition);
    return AnalyzingMutator::VisitAssuming(condition, stmt);
  }

  Axis VisitAxis(const Axis& axis) override {
    Axis result = IRMutator::VisitAxis(axis);
    checks_.EnterAxis(axis, analyzer());
    analyzer().EnterAxis(axis);
    return result;
  }

  // The analyzer sees further into the value without its guards.
  Stmt VisitStmt_(const LetNode* node) override {
    Stmt result = IRMutator::VisitStmt_(node);
    analyzer().Define(node->var, node->value);
    return result;
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    checks_.EnterCondition({});
    return MakeWhile(condition, VisitAssuming(node->condition, node->body), node->location);
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    CheckCombiner(node->fold.combiner);
    return AnalyzingMutator::VisitStmt_(node);
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    CheckCombiner(node->fold.combiner);
    return AnalyzingMutator::VisitStmt_(node);
  }

  Buffer DefineBuffer(const Buffer& buffer) override {
    return buffer->layout ? physical_[buffer] = PhysicalBuffer(buffer) : buffer;
  }

  Stmt VisitStmt_(const ViewNode* node) override {
    const Buffer view = DefineBuffer(node->view);
    const auto inner = memories_.find(node->base);
    const Buffer memory = inner == memories_.end() ? node->base : inner->second;
    memories_[node->view] = memory;
    const Expr bytes = SpanOf(PhysicalBuffer(memory)) * memory->type.bytes();
    const Expr capacity = (bytes + (kViewPadding - 1)) / kViewPadding * kViewPadding;
    const bool is_physical = physical_.contains(node->base) && physical_[node->base] == view;
    if (!is_physical && !analyzer().CanProve(SpanOf(view) * view->type.bytes() <= capacity)) {
      capacities_[view] = analyzer().Simplify(capacity / view->type.bytes());
    }
    const Buffer base = node->base->layout && !is_physical ? physical_.at(node->base) : node->base;
    return MakeView(view, base, node->location);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    GuardedAccess access = Prepare(node->buffer, node->indices, node->mask, node->location);
    Expr value = MakeLoad(access.buffer, access.indices, access.mask, node->location);
    if (access.in_range) value = MakeIfExpr(access.in_range, value, MakeConstant(node->type, 0));
    return MakeBlockExpr(MakeBlock(std::move(access.setup)), value, node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    GuardedAccess access = Prepare(node->buffer, node->indices, node->mask, node->location);
    const Expr value = VisitExpr(node->value);
    return Finish(access,
                  MakeStore(access.buffer, access.indices, value, access.mask, node->location));
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    GuardedAccess access = Prepare(node->buffer, node->indices, {}, node->location);
    const Expr value = VisitExpr(node->value);
    if (!node->previous) {
      return Finish(access,
                    MakeAtomic(node->op, access.buffer, access.indices, value, node->location));
    }
    const Expr expected = VisitExpr(node->expected);
    analyzer().DefineUnknown(node->previous);
    const auto exchange = [&](const Var& previous) {
      return MakeCompareExchange(previous, access.buffer, access.indices, expected, value,
                                 node->location);
    };
    if (!access.in_range) return Finish(access, exchange(node->previous));
    const Var seen = MakeVar("seen", value.type());
    const Buffer result = MakeVariable(node->previous->name, value.type());
    return MakeBlock({MakeAlloc(result, MakeConstant(value.type(), 0)),
                      Finish(access, MakeBlock({exchange(seen), MakeStore(result, {}, seen)})),
                      MakeLet(node->previous, MakeLoad(result))});
  }

 private:
  Stmt VisitHostIf(const IfNode* node) {
    const auto visit = [&](const Expr& condition, const Stmt& body) {
      const Analyzer::Scope scope(analyzer());
      analyzer().Assume(condition);
      return VisitHost(body);
    };
    const Stmt then_body = visit(node->condition, node->then_body);
    return MakeIf(node->condition, then_body, visit(Not(node->condition), node->else_body),
                  node->location);
  }

  // A helper cannot raise a fault, and a combiner stays one until long after this pass.
  static void CheckCombiner(const Combiner& combiner) {
    const Helper& helper = combiner.function;
    if (!helper || IsEmpty(helper->body)) return;
    std::vector<Stmt> stmts = {helper->body};
    for (const Expr& result : helper->results) NameValue(result, "result", stmts);
    Guard guard(LoweredFunc{}, {});
    guard.VisitStmt(MakeBlock(std::move(stmts)));
    if (guard.faults_.empty() && guard.checks_.Take().empty()) return;
    throw UnsupportedError(
        "guarded combiner",
        fmt::format("the combiner '{}' has an access that may be out of range; clamp its index",
                    helper->name),
        helper->location);
  }

  static Stmt Finish(GuardedAccess& access, const Stmt& stmt) {
    access.setup.push_back(access.in_range ? MakeIf(access.in_range, stmt) : stmt);
    return MakeBlock(std::move(access.setup));
  }

  // The values that must each lie in 0..extent, with those extents.
  std::vector<std::pair<Expr, Expr>> LimitsOf(const Buffer& buffer,
                                              const std::vector<Expr>& indices) {
    std::vector<std::pair<Expr, Expr>> limits;
    for (size_t i = 0; i < indices.size(); ++i) limits.emplace_back(indices[i], buffer->shape[i]);
    if (buffer->layout) {
      for (auto& limit : LimitsOf(physical_.at(buffer), PhysicalIndices(buffer, indices))) {
        limits.push_back(std::move(limit));
      }
    } else if (const auto capacity = capacities_.find(buffer); capacity != capacities_.end()) {
      limits.emplace_back(OffsetOf(buffer, indices), capacity->second);
    }
    return limits;
  }

  // For each limit, its lower and then its upper side: whether the access itself must check it.
  std::vector<bool> FindUnchecked(const Buffer& buffer, const std::vector<Expr>& indices,
                                  const Expr& mask, const Stmt& fault) {
    const Analyzer::Scope scope(analyzer());
    const LaunchChecks::Region region(checks_);
    if (mask) {
      analyzer().Assume(mask);
      checks_.EnterCondition({});
    }
    std::vector<bool> unchecked;
    for (const auto& [index, extent] : LimitsOf(buffer, indices)) {
      for (const Expr& slack : {index, extent - 1 - index}) {
        unchecked.push_back(!analyzer().CanProve(slack >= 0) &&
                            !checks_.Require(slack, analyzer(), fault));
      }
    }
    return unchecked;
  }

  GuardedAccess Prepare(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask,
                        const SourceLocation& at) {
    GuardedAccess access{buffer, VisitExprs(indices), VisitOptional(mask)};
    if (buffer->is_variable() && !buffer->layout && !capacities_.contains(buffer)) return access;
    const Stmt fault = MakeFault(fmt::format("an index of '{}' is out of range", buffer->name), at);
    const std::vector<bool> unchecked = FindUnchecked(buffer, indices, mask, fault);
    const bool is_guarded = std::ranges::count(unchecked, true) > 0;
    for (Expr& index : access.indices) {
      if (is_guarded || (buffer->layout && !index.is_pure())) {
        index = NameValue(index, "at", access.setup);
      }
    }
    if (is_guarded) AddGuard(access, unchecked, fault);
    if (buffer->layout) {
      access.indices = PhysicalIndices(buffer, access.indices);
      access.buffer = physical_.at(buffer);
    }
    return access;
  }

  void AddGuard(GuardedAccess& access, const std::vector<bool>& unchecked, const Stmt& fault) {
    faults_.insert(fault.get());
    Expr in_range;
    size_t next = 0;
    for (const auto& [index, extent] : LimitsOf(access.buffer, access.indices)) {
      for (const Expr& condition : {index >= 0, index < extent}) {
        if (unchecked[next++]) in_range = in_range ? in_range & condition : condition;
      }
    }
    in_range = NameValue(in_range, "in_range", access.setup);
    Expr fails = Not(in_range);
    if (access.mask) {
      access.mask = NameValue(access.mask, "mask", access.setup);
      fails = fails & access.mask;
    }
    access.setup.push_back(MakeIf(fails.type().is_vector() ? MakeOp(Op::kAny, {fails}) : fails,
                                  fault, {}, fault->location));
    if (in_range.type().is_vector()) {
      access.mask = access.mask ? access.mask & in_range : in_range;
    } else {
      access.in_range = in_range;
    }
  }

  LaunchChecks checks_;
  std::unordered_map<Buffer, Buffer> physical_;
  // The buffer whose memory each view shows.
  std::unordered_map<Buffer, Buffer> memories_;
  // The elements that lie within that memory, for each view that may be larger than it.
  std::unordered_map<Buffer, Expr> capacities_;
  std::unordered_set<const StmtNode*> faults_;
};

}  // namespace

LoweredFunc GuardAccesses(const LoweredFunc& func, const PassContext& /*context*/) {
  std::unordered_map<Buffer, Buffer> physical;
  const LoweredFunc exposed = ExposePhysicalParams(func, physical);
  Guard guard(func, std::move(physical));
  const Stmt body = LiftBlocks(guard.VisitHost(LiftBlocks(exposed.body)));
  return func.WithBody(StopLoopsAtFaults(body, guard.faults()));
}

}  // namespace codegen
