#include "transform/safety/index_bounds.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "transform/operands.h"
#include "transform/safety/index_range.h"
#include "transform/safety/launch_values.h"

namespace codegen {
namespace {

// A balanced tree, evaluated in order.
Expr AllOf(std::span<const Expr> conditions) {
  if (conditions.size() <= 1) return conditions.empty() ? MakeBool(true) : conditions[0];
  const size_t half = conditions.size() / 2;
  return And(AllOf(conditions.first(half)), AllOf(conditions.subspan(half)));
}

// The magnitudes that a launch must find small enough.
class Requirements {
 public:
  // The exact magnitude of a value that the host can compute.
  Magnitude Measure(const Expr& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, factors_.size());
    if (is_new) factors_.push_back(MakeOp(Op::kAbs, {MakeCast(kF64, value)}));
    return Magnitude::Of(entry->second);
  }

  void Add(const Magnitude& magnitude) {
    std::vector<Magnitude::Monomial> form;
    for (const auto& [monomial, coefficient] : magnitude.terms()) {
      if (!monomial.empty()) form.push_back(monomial);
    }
    is_possible_ &= magnitude.is_bounded() && magnitude.constant() <= kMaxNarrowIndex;
    if (form.empty()) return;
    const auto [entry, is_new] = positions_.try_emplace(std::move(form), magnitudes_.size());
    if (is_new) magnitudes_.emplace_back();
    magnitudes_[entry->second] = Larger(magnitudes_[entry->second], magnitude);
  }

  // Operands come before what is made of them, so evaluating this cannot overflow.
  Expr Condition() const {
    std::vector<Expr> conditions;
    for (const Magnitude& magnitude : magnitudes_) {
      Expr sum;
      for (const auto& [monomial, coefficient] : magnitude.terms()) {
        Expr term = coefficient == 1 && !monomial.empty() ? Expr() : MakeFloat(kF64, coefficient);
        for (const int factor : monomial) term = term ? term * factors_[factor] : factors_[factor];
        sum = sum ? sum + term : term;
      }
      conditions.push_back(sum <= kMaxNarrowIndex);
    }
    return is_possible_ ? AllOf(conditions) : MakeBool(false);
  }

 private:
  std::unordered_map<Expr, int, ExprHash, ExprEqual> numbers_;
  std::vector<Expr> factors_;
  std::map<std::vector<Magnitude::Monomial>, size_t> positions_;
  std::vector<Magnitude> magnitudes_;
  bool is_possible_ = true;
};

// Finds the buffers of indices that a loop may feed back into themselves, or a view may fill.
class FeedbackFinder : public IRVisitor {
 public:
  BufferSet found;

 protected:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    if (node->type.is_index()) read_.insert(node->buffer.get());
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    if (read_.contains(node->buffer.get())) found.insert(node->buffer.get());
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    found.insert(node->buffer.get());
  }
  void VisitStmt_(const ViewNode* node) override {
    found.insert(node->base.get());
    found.insert(node->view.get());
  }

 private:
  BufferSet read_;
};

class BoundFinder : public IRVisitor {
 public:
  explicit BoundFinder(const LoweredFunc& func) {
    FeedbackFinder feedback;
    feedback.VisitStmt(func.body);
    feedback_ = std::move(feedback.found);
    for (const VarNode* var : ArgumentVars(func)) arguments_.insert(var);
    for (const Param& param : func.params) {
      if (param.buffer) DefineBuffer(param.buffer);
    }
    VisitStmt(func.body);
  }

  IndexBounds Finish() && {
    for (const auto& [buffer, range] : contents_) {
      if (!range.Fits()) result_.wide_buffers.insert(buffer);
    }
    result_.condition = requirements_.Condition();
    return std::move(result_);
  }

  void VisitExpr(const Expr& expr) override { Evaluate(expr); }

  void VisitStmt(const Stmt& stmt) override {
    const Magnitude outer = iterations_;
    IRVisitor::VisitStmt(stmt);
    iterations_ = outer;
  }

 protected:
  using IRVisitor::VisitStmt_;

  void DefineVar(const Var& var) override { Bind(var, IndexRange::Anything()); }

  // A buffer inside parallel loops may become one that has a part for each iteration.
  void DefineBuffer(const Buffer& buffer) override {
    const std::vector<Expr>& shape = buffer->physical_shape();
    Magnitude span(buffer->strides.empty() ? 1 : 0);
    for (size_t i = 0; i < shape.size(); ++i) {
      const Magnitude extent = Require(shape[i]);
      span = buffer->strides.empty() ? span * extent : span + extent * Require(buffer->strides[i]);
    }
    // A target may reach a wide element as several words.
    const int words = buffer->type.is_index() ? 1 : std::max(buffer->type.bytes() / 4, 1);
    requirements_.Add(span * Magnitude(words));
    if (span.largest_coefficient() > 0) requirements_.Add(span * iterations_);
    if (!buffer->type.is_index()) return;
    contents_[buffer.get()] =
        feedback_.contains(buffer.get()) ? IndexRange::Anything() : IndexRange();
  }

  void VisitStmt_(const LetNode* node) override { Bind(node->var, Evaluate(node->value)); }

  void VisitStmt_(const AllocNode* node) override {
    DefineBuffer(node->buffer);
    if (node->init) Write(node->buffer, Evaluate(node->init));
  }

  void VisitStmt_(const StoreNode* node) override {
    for (const Expr& index : node->indices) Evaluate(index);
    if (node->mask) Evaluate(node->mask);
    Write(node->buffer, Evaluate(node->value));
  }

  void VisitStmt_(const ForNode* node) override {
    const Magnitude trips = Enter(node->axis);
    if (node->parallel) iterations_ = Fused(iterations_, trips);
    VisitStmt(node->body);
  }

  void VisitStmt_(const ReduceNode* node) override { EnterFold(node->fold); }

  void VisitStmt_(const ScanNode* node) override {
    EnterFold(node->fold);
    VisitStmt(node->consumer);
  }

 private:
  void Bind(const Var& var, IndexRange range) {
    if (var.type().is_index() && !range.Fits()) result_.wide_exprs.insert(var.get());
    variables_[var.get()] = std::move(range);
  }

  void Write(const Buffer& buffer, const IndexRange& value) {
    if (!buffer->type.is_index()) return;
    IndexRange& contents = contents_[buffer.get()];
    contents = Either(contents, value);
  }

  // For a value that has to be a narrow index, however it is computed.
  Magnitude Require(const Expr& expr) {
    const Magnitude magnitude = Evaluate(expr).magnitude();
    requirements_.Add(magnitude);
    return magnitude;
  }

  // Nested loops may be fused into one.
  Magnitude Fused(const Magnitude& outer, const Magnitude& trips) {
    Magnitude both = outer * trips;
    requirements_.Add(both);
    return both;
  }

  // Gives a bound on the trips, or 1 for a loop that data bounds, since it fuses with none.
  Magnitude Enter(const Axis& axis) {
    const IndexRange begin = Evaluate(axis.begin);
    const IndexRange end = Evaluate(axis.end);
    IndexRange range = Either(begin, end);
    if (!range.magnitude().is_bounded() || (range.is_data && !range.IsSmall())) {
      result_.unbounded_axes.insert(axis.var.get());
      variables_[axis.var.get()] = IndexRange::AnyNarrow();
      return Magnitude(1);
    }
    requirements_.Add(range.magnitude());
    range.below = begin.below;
    range.above = end.above;
    range.is_narrow = true;
    variables_[axis.var.get()] = range;
    if (range.is_data) return Magnitude(1);
    const auto extent = ConstantExtent(axis);
    return extent ? Magnitude(static_cast<double>(*extent)) : end.above + begin.below;
  }

  void EnterFold(const Fold& fold) {
    for (const Expr& identity : fold.combiner.identity) Evaluate(identity);
    Magnitude terms(1);
    for (const Axis& axis : fold.axes) terms = Fused(terms, Enter(axis));
    VisitStmt(fold.body);
    const CombinerKind kind = fold.combiner.kind;
    for (size_t i = 0; i < fold.values.size(); ++i) {
      const IndexRange value = Evaluate(fold.values[i]);
      const bool is_position =
          i == 1 && (kind == CombinerKind::kArgMin || kind == CombinerKind::kArgMax);
      Bind(fold.results[i],
           is_position ? Either(value, IndexRange::Constant(-1)) : IndexRange::Anything());
    }
  }

  IndexRange Evaluate(const Expr& expr) {
    IndexRange range = Compute(expr);
    if (!expr.type().is_index()) return range;
    if (!range.Fits()) result_.wide_exprs.insert(expr.get());
    if (range.IsSmall()) requirements_.Add(range.magnitude());
    return range;
  }

  IndexRange Compute(const Expr& expr) {
    if (const auto* var = expr.As<VarNode>()) {
      return arguments_.contains(var) ? Known(expr, {}) : variables_.at(var);
    }
    std::vector<IndexRange> operands;
    for (const Expr& operand : Operands(expr)) operands.push_back(Evaluate(operand));
    const auto* load = expr.As<LoadNode>();
    if (load != nullptr && expr.type().is_index()) return contents_.at(load->buffer.get());
    IndexRange range = expr.type().is_index() ? RangeOfNode(expr, operands) : IndexRange();
    const Expr value = HostValue(expr, operands);
    return value ? Known(value, std::move(range)) : range;
  }

  // `expr` in terms of the arguments alone, or null.
  static Expr HostValue(const Expr& expr, const std::vector<IndexRange>& operands) {
    constexpr int64_t kMaxSize = 256;
    if (!IsHostArithmetic(expr)) return {};
    std::vector<Expr> values;
    for (const IndexRange& operand : operands) {
      if (!operand.value) return {};
      values.push_back(operand.value);
    }
    Expr value = WithOperands(expr, values);
    return value->size <= kMaxSize ? value : Expr();
  }

  // Measures `value` exactly, unless `range` does already or calls for 64 bits.
  IndexRange Known(const Expr& value, IndexRange range) {
    const bool is_exact = AsInt(value) || AsOp(value, Op::kMul) != nullptr;
    if (value.type().is_index() && !is_exact) {
      const Magnitude magnitude = requirements_.Measure(value);
      range = {.below = magnitude, .above = magnitude};
    }
    range.value = value;
    return range;
  }

  IndexBounds result_;
  Requirements requirements_;
  VarSet arguments_;
  BufferSet feedback_;
  std::unordered_map<const VarNode*, IndexRange> variables_;
  std::unordered_map<const BufferNode*, IndexRange> contents_;
  // Of the enclosing parallel loops.
  Magnitude iterations_{1};
};

}  // namespace

IndexBounds FindIndexBounds(const LoweredFunc& func) { return BoundFinder(func).Finish(); }

}  // namespace codegen
