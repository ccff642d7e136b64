#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/lower/jam.h"
#include "transform/lower/vectorize.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// A loop that would grow beyond this many expression nodes stays a loop.
constexpr int64_t kMaxUnrolledNodes = int64_t{1} << 16;

bool CanUnroll(const Axis& axis, const Stmt& body) {
  int64_t nodes = 1;
  ForEachExpr(body, [&](const Expr& /*expr*/) { ++nodes; });
  const std::optional<int64_t> trips = ConstantExtent(axis);
  return trips && *trips <= kMaxUnrolledNodes / nodes;
}

Stmt Unroll(const Axis& axis, const Stmt& body) {
  std::vector<Stmt> copies;
  for (int64_t i = *AsInt(axis.begin); i < *AsInt(axis.end); ++i) {
    copies.push_back(Clone(body, {{axis.var, MakeIndex(i)}}));
  }
  return MakeBlock(std::move(copies));
}

// Expands inner loops first, so that jamming copies vector code.
class LoopExpander : public AnalyzingMutator {
 public:
  LoopExpander(const LoweredFunc& func, const Target& target)
      : AnalyzingMutator(func),
        bases_(func.body),
        context_{target, analyzer(), [this](const Buffer& buffer) {
                   return buffer->scope != Scope::kPrivate && !written_.contains(bases_.Of(buffer));
                 }} {}

 protected:
  using AnalyzingMutator::VisitStmt_;

  Stmt VisitStmt_(const KernelNode* node) override {
    written_.clear();
    ForEachStmt(node->body, [&](const Stmt& stmt) {
      if (const auto* store = stmt.As<StoreNode>()) written_.insert(bases_.Of(store->buffer));
      if (const auto* atomic = stmt.As<AtomicNode>()) written_.insert(bases_.Of(atomic->buffer));
    });
    return AnalyzingMutator::VisitStmt_(node);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    Stmt visited = AnalyzingMutator::VisitStmt_(node);
    const auto* loop = visited.As<ForNode>();
    const Axis& axis = loop->axis;
    if (axis.binding != Binding::kVectorized && axis.binding != Binding::kUnrolled) return visited;
    if (axis.binding == Binding::kVectorized && loop->parallel && CanVectorize(axis, loop->body)) {
      return Vectorize(axis, loop->body, context_);
    }
    if (axis.binding == Binding::kUnrolled && CanUnroll(axis, loop->body)) {
      const bool jams = loop->parallel && ConstantExtent(axis) > 1;
      return jams ? UnrollAndJam(axis, loop->body) : Unroll(axis, loop->body);
    }
    return MakeFor({axis.var, axis.begin, axis.end}, false, loop->body, loop->location);
  }

 private:
  ViewBases bases_;
  BufferSet written_;
  VectorizeContext context_;
};

}  // namespace

LoweredFunc ExpandLoops(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(LoopExpander(func, context.target).VisitStmt(func.body));
}

}  // namespace codegen
