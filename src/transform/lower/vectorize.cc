#include "transform/lower/vectorize.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/lower/lanes.h"
#include "transform/lower/vector_access.h"

namespace codegen {
namespace {

Expr Any(const Expr& mask) { return MakeOp(Op::kAny, {mask}); }

bool IsVector(const Expr& expr) { return expr.type().is_vector(); }

class Vectorizer : public IRMutator {
 public:
  Vectorizer(const Axis& axis, const VectorizeContext& context)
      : axis_(axis), context_(context), lanes_(axis), access_(lanes_, context) {
    Replace(axis.var, MakeRamp(axis.begin, MakeIndex(1), lanes_.count()));
  }

  Stmt Run(const Stmt& original) {
    const Analyzer::Scope scope(context_.analyzer);
    context_.analyzer.EnterAxis(axis_);
    const Stmt body = lanes_.InlineFormulas(original);
    const std::vector<Stmt> stmts = Statements(body);
    const auto is_shared = [&](const Stmt& stmt) {
      const auto* let = stmt.As<LetNode>();
      return let != nullptr && lanes_.IsUniform(let->value);
    };
    if (!stmts.empty() && std::all_of(stmts.begin(), stmts.end() - 1, is_shared)) {
      whole_body_ = stmts.back();
    }
    return VisitStmt(body);
  }

  Expr VisitExpr(const Expr& expr) override {
    if (expr.type() == kIndex && expr.is_pure()) {
      if (lanes_.IsUniform(expr)) return expr;
      if (Expr linear = access_.Linear(expr)) return linear;
    }
    return IRMutator::VisitExpr(expr);
  }

 protected:
  Var DefineVar(const Var& var, DataType type) override {
    if (type.is_vector()) lanes_.MarkVarying(var);
    return IRMutator::DefineVar(var, type);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    const Buffer buffer = Replacement(node->buffer);
    if (buffer->is_variable()) return MakeLoad(buffer, {}, {}, node->location);
    const Expr own_mask = VisitOptional(node->mask);
    if (own_mask) return MaskedLoad(*node, Join(mask_, Spread(own_mask)));
    if (mask_ && !access_.IsHarmless(*node)) return MaskedLoad(*node, mask_);

    Expr plain = MakeLoad(buffer, Address(node->buffer, node->indices), {}, node->location);
    if (node->indices.size() != 1 || buffer != node->buffer || IsDense(plain)) return plain;
    if (Expr shuffled = access_.AsShuffle(*node)) return shuffled;
    const auto [index, test] = access_.WithoutClamps(node->indices[0]);
    if (!test || !access_.Linear(index)) return plain;
    return MakeIfExpr(test, Spread(MakeLoad(buffer, {VisitExpr(index)}, {}, node->location)),
                      plain);
  }

  Expr VisitExpr_(const IfExprNode* node) override {
    if (const Expr nested = UniformTestsFirst(*node)) return VisitExpr(nested);
    const Expr condition = VisitExpr(node->condition);
    if (!IsVector(condition)) {
      const Expr a = Assuming(node->condition, [&] { return VisitExpr(node->then_value); });
      const Expr b = VisitExpr(node->else_value);
      const bool varies = IsVector(a) || IsVector(b);
      return MakeIfExpr(condition, varies ? Spread(a) : a, varies ? Spread(b) : b, node->location);
    }
    const auto side = [&](const Expr& value, const Expr& taken) {
      return Masked(Join(mask_, taken), /*has_lane=*/false, [&] { return VisitExpr(value); });
    };
    const Expr a = side(node->then_value, condition);
    const Expr b = side(node->else_value, Not(condition));
    Expr blend = Select(condition, a, b);
    const Expr all = mask_ || !a->has_load ? Expr() : lanes_.TestOfAll(node->condition);
    if (!all) return blend;
    const Expr whole = Assuming(node->condition, [&] { return VisitExpr(node->then_value); });
    return MakeIfExpr(all, Spread(whole), blend, node->location);
  }

  // These take a slow path if any lane is large, and an idle lane may have loaded anything.
  Expr VisitExpr_(const OpNode* node) override {
    const bool is_periodic = node->op == Op::kSin || node->op == Op::kCos || node->op == Op::kTan;
    if (!is_periodic || !mask_) return IRMutator::VisitExpr_(node);
    Expr angle = VisitExpr(node->args[0]);
    if (IsVector(angle)) angle = Select(mask_, angle, MakeConstant(angle.type(), 0));
    return MakeOp(node->op, {angle}, node->exact, node->location);
  }

  Expr VisitExpr_(const CallNode* node) override {
    const std::vector<Expr> args = VisitExprs(node->args);
    if (std::none_of(args.begin(), args.end(), IsVector)) return MakeCall(node->callee, args);
    std::vector<Expr> results;
    results.reserve(lanes_.count());
    for (int lane = 0; lane < lanes_.count(); ++lane) {
      results.push_back(MakeCall(node->callee, LaneOf(args, lane), node->location));
    }
    return MakeConcat(std::move(results));
  }

  Stmt VisitStmt_(const LetNode* node) override {
    Stmt result = IRMutator::VisitStmt_(node);
    if (lanes_.IsUniform(node->value)) context_.analyzer.Define(node->var, node->value);
    return result;
  }

  Stmt VisitStmt_(const AllocNode* node) override {
    const Expr init = node->init ? Spread(VisitExpr(node->init)) : Expr();
    BufferNode wide = *node->buffer;
    if (wide.shape.empty()) {
      wide.type = wide.type.WithLanes(lanes_.count());
    } else {
      wide.shape.back() = context_.analyzer.Simplify(wide.shape.back() * lanes_.count());
    }
    const Buffer buffer = MakeBuffer(std::move(wide));
    Replace(node->buffer, buffer);
    lanes_.MarkVarying(node->buffer);
    mask_at_alloc_[node->buffer.get()] = mask_;
    // A masked store reads the variable's old lanes.
    const bool needs_value = !init && buffer->shape.empty();
    return MakeAlloc(buffer, needs_value ? MakeConstant(buffer->type, 0) : init, node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    const Buffer buffer = Replacement(node->buffer);
    Expr value = Spread(VisitExpr(node->value));
    const Expr mask = node->mask ? Join(mask_, Spread(VisitExpr(node->mask))) : mask_;
    if (!buffer->is_variable()) {
      std::vector<Expr> address = Address(node->buffer, node->indices);
      if (std::none_of(address.begin(), address.end(), IsVector)) {
        address.back() = Spread(address.back());
      }
      return MakeStore(buffer, std::move(address), value, mask, node->location);
    }
    if (!mask.SameAs(mask_at_alloc_.at(node->buffer.get()))) {
      value = Select(mask, value, MakeLoad(buffer));
    }
    return MakeStore(buffer, {}, value, {}, node->location);
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    std::vector<Stmt> stmts;
    std::vector<Expr> operands = Address(node->buffer, node->indices);
    operands.push_back(VisitExpr(node->value));
    for (Expr& operand : operands) operand = NameValue(operand, "operand", stmts);
    for (int lane = 0; lane < lanes_.count(); ++lane) {
      std::vector<Expr> address = LaneOf(operands, lane);
      const Expr value = address.back();
      address.pop_back();
      const Stmt update = MakeAtomic(node->op, node->buffer, address, value, node->location);
      stmts.push_back(mask_ ? MakeIf(MakeExtract(mask_, lane), update) : update);
    }
    return MakeBlock(std::move(stmts));
  }

  Stmt VisitStmt_(const IfNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    if (!IsVector(condition)) {
      const Stmt then_body = Assuming(node->condition, [&] { return VisitStmt(node->then_body); });
      return MakeIf(condition, then_body, Scoped(node->else_body), node->location);
    }
    const Expr all = mask_ ? Expr() : lanes_.TestOfAll(node->condition);
    if (!all) return Diverge(*node, condition);
    const Stmt whole = Assuming(node->condition, [&] { return VisitStmt(Clone(node->then_body)); });
    const bool has_scalar_tail = whole_body_.get() == node && !context_.target.masked_access;
    return MakeIf(all, whole,
                  has_scalar_tail ? SerialLoop(axis_, whole_body_) : Diverge(*node, condition),
                  node->location);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    const Axis& axis = node->axis;
    Expr begin = VisitExpr(axis.begin);
    Expr end = VisitExpr(axis.end);
    if (!IsVector(begin) && !IsVector(end)) {
      const Analyzer::Scope scope(context_.analyzer);
      if (lanes_.IsUniform(axis.begin) && lanes_.IsUniform(axis.end)) {
        context_.analyzer.EnterAxis(axis);
      }
      return MakeFor({axis.var, begin, end, axis.binding}, false, VisitStmt(node->body),
                     node->location);
    }
    // Each lane counts from its own start, for as long as the longest needs.
    std::vector<Stmt> stmts;
    begin = NameValue(begin, "first", stmts);
    const Expr lengths = end - begin;
    const Expr trips =
        NameValue(mask_ ? Select(mask_, lengths, MakeIndex(0)) : lengths, "trips", stmts);
    Expr longest = MakeExtract(trips, 0);
    for (int i = 1; i < lanes_.count(); ++i) longest = Max(longest, MakeExtract(trips, i));
    const Axis step = MakeAxis("step", longest);
    const Expr position = Spread(begin + step.var);
    std::vector<Stmt> body = {MakeLet(DefineVar(axis.var, position.type()), position)};
    const Expr active = NameValue(step.var < trips, "active", body);
    body.push_back(Masked(active, /*has_lane=*/true, [&] { return Scoped(node->body); }));
    stmts.push_back(MakeFor(step, false, MakeBlock(std::move(body)), node->location));
    return MakeBlock(std::move(stmts));
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    if (!IsVector(condition)) return MakeWhile(condition, Scoped(node->body), node->location);
    const Buffer running = MakeVariable("running", condition.type());
    std::vector<Stmt> body;
    const Expr active = NameValue(MakeLoad(running), "active", body);
    body.push_back(Masked(active, /*has_lane=*/true, [&] {
      const Stmt work = Scoped(node->body);
      return MakeBlock({work, MakeStore(running, {}, active & VisitExpr(node->condition))});
    }));
    return MakeBlock({MakeAlloc(running, Join(mask_, condition)),
                      MakeWhile(Any(MakeLoad(running)), MakeBlock(body), node->location)});
  }

 private:
  static Expr Join(const Expr& mask, const Expr& more) { return mask ? mask & more : more; }
  Expr Spread(const Expr& value) const { return MakeBroadcast(value, lanes_.count()); }

  // `if a && b { x } else { 0 }` with a branch for the uniform `a`, so that the mask is b's alone.
  Expr UniformTestsFirst(const IfExprNode& node) const {
    if (!node.then_value->has_load || node.else_value->size > 1 ||
        !lanes_.IsFormula(node.condition)) {
      return {};
    }
    Expr uniform;
    Expr varying;
    for (const Expr& term : Conjuncts(node.condition)) {
      Expr& all = lanes_.IsUniform(term) ? uniform : varying;
      all = all ? And(all, term) : term;
    }
    if (!uniform || !varying) return {};
    return MakeIfExpr(uniform, MakeIfExpr(varying, node.then_value, node.else_value),
                      node.else_value, node.location);
  }

  static bool IsDense(const Expr& load) {
    const auto* ramp = load.As<LoadNode>()->indices[0].As<RampNode>();
    return !IsVector(load) || (ramp != nullptr && AsInt(ramp->stride) == 1);
  }

  static std::vector<Expr> LaneOf(std::vector<Expr> values, int lane) {
    for (Expr& value : values) value = IsVector(value) ? MakeExtract(value, lane) : value;
    return values;
  }

  // The loop's own arrays interleave the lanes' elements.
  std::vector<Expr> Address(const Buffer& buffer, std::vector<Expr> indices) {
    if (mask_at_alloc_.contains(buffer.get())) {
      indices.back() = indices.back() * lanes_.count() + (axis_.var - axis_.begin);
    }
    return VisitExprs(indices);
  }

  Expr MaskedLoad(const LoadNode& node, const Expr& mask) {
    const Buffer buffer = Replacement(node.buffer);
    std::vector<Expr> address = Address(node.buffer, node.indices);
    if (std::any_of(address.begin(), address.end(), IsVector)) {
      return MakeLoad(buffer, std::move(address), mask, node.location);
    }
    const Expr load = MakeLoad(buffer, std::move(address), {}, node.location);
    const Expr zero = MakeConstant(load.type(), 0);
    if (node.mask) return Select(mask, MakeIfExpr(Any(mask), load, zero), zero);
    return mask_has_lane_ ? load : MakeIfExpr(Any(mask), load, zero);
  }

  // Both branches, each for its own lanes.
  Stmt Diverge(const IfNode& node, const Expr& condition) {
    std::vector<Stmt> stmts;
    const Expr taken = NameValue(condition, "taken", stmts);
    const auto branch = [&](const Stmt& body, const Expr& lanes) {
      if (IsEmpty(body)) return;
      const Expr active = NameValue(Join(mask_, lanes), "active", stmts);
      stmts.push_back(MakeIf(Any(active),
                             Masked(active, /*has_lane=*/true, [&] { return Scoped(body); }), {},
                             node.location));
    };
    branch(node.then_body, taken);
    branch(node.else_body, Not(taken));
    return MakeBlock(std::move(stmts));
  }

  template <typename Visit>
  auto Masked(Expr mask, bool has_lane, const Visit& visit) -> decltype(visit()) {
    std::swap(mask_, mask);
    std::swap(mask_has_lane_, has_lane);
    auto result = visit();
    mask_ = std::move(mask);
    mask_has_lane_ = has_lane;
    return result;
  }

  // For code in which `condition` holds in every lane, masked or not.
  template <typename Visit>
  auto Assuming(const Expr& condition, const Visit& visit) -> decltype(visit()) {
    const Analyzer::Scope scope(context_.analyzer);
    if (lanes_.IsFormula(condition)) context_.analyzer.Assume(condition);
    return visit();
  }

  Stmt Scoped(const Stmt& body) {
    const Analyzer::Scope scope(context_.analyzer);
    return VisitStmt(body);
  }

  const Axis& axis_;
  const VectorizeContext& context_;
  Lanes lanes_;
  VectorAccess access_;
  // The last statement of the body, if nothing before it differs between lanes.
  Stmt whole_body_;
  // The lanes that are running, or null for all; and whether at least one of them is.
  Expr mask_;
  bool mask_has_lane_ = true;
  // Has an entry for each of the loop's own buffers.
  std::unordered_map<const BufferNode*, Expr> mask_at_alloc_;
};

}  // namespace

bool CanVectorize(const Axis& axis, const Stmt& body) {
  const std::optional<int64_t> extent = ConstantExtent(axis);
  bool possible = extent > 1 && extent <= kMaxLanes;
  BufferSet own;
  ForEachExpr(body, [&](const Expr& expr) { possible &= !IsVector(expr); });
  ForEachStmt(body, [&](const Stmt& stmt) {
    if (const auto* alloc = stmt.As<AllocNode>()) {
      const BufferNode& buffer = *alloc->buffer;
      own.insert(&buffer);
      possible &= !buffer.type.is_vector() && (buffer.is_variable() || !buffer.shape.empty()) &&
                  std::all_of(buffer.shape.begin(), buffer.shape.end(),
                              [](const Expr& size) { return AsInt(size).has_value(); });
    } else if (const auto* store = stmt.As<StoreNode>()) {
      possible &= !store->indices.empty() || own.contains(store->buffer.get());
    } else if (const auto* atomic = stmt.As<AtomicNode>()) {
      possible &= !atomic->previous && !own.contains(atomic->buffer.get());
    }
    possible &= stmt->kind != StmtKind::kView && stmt->kind != StmtKind::kReduce &&
                stmt->kind != StmtKind::kBarrier;
  });
  return possible;
}

Stmt Vectorize(const Axis& axis, const Stmt& body, const VectorizeContext& context) {
  return Vectorizer(axis, context).Run(body);
}

}  // namespace codegen
