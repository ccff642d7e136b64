#include <fmt/core.h>

#include "codegen/ir/make.h"
#include "ir/node_checks.h"

namespace codegen {
namespace {

template <typename Node>
std::shared_ptr<Node> NewNode(SourceLocation at) {
  auto node = std::make_shared<Node>();
  node->kind = Node::kKind;
  node->location = std::move(at);
  return node;
}

Stmt OrEmpty(Stmt body) { return body ? std::move(body) : MakeBlock(); }

void CheckAxis(const Axis& axis, const SourceLocation& at) {
  ExpectType(axis.var, kIndex, "the loop's variable", at);
  ExpectType(axis.begin, kIndex, "the loop's start", at);
  ExpectType(axis.end, kIndex, "the loop's end", at);
}

void CheckCustomCombiner(const Fold& fold, const SourceLocation& at) {
  const Combiner& combiner = fold.combiner;
  const size_t count = fold.values.size();
  if (!combiner.function || combiner.function->params.size() != 2 * count ||
      combiner.function->results.size() != count || combiner.identity.size() != count) {
    throw SourceError(at, fmt::format("a combiner of {0} values takes {1}, gives {0}, and has an "
                                      "identity of {0}",
                                      count, 2 * count));
  }
  for (size_t i = 0; i < count; ++i) {
    const DataType type = combiner.function->results[i].type();
    ExpectType(combiner.function->params[i], type, "the combiner's parameter", at);
    ExpectType(combiner.function->params[count + i], type, "the combiner's parameter", at);
    ExpectType(combiner.identity[i], type, "the combiner's identity", at);
    ExpectType(fold.values[i], type, "the folded value", at);
  }
}

void CheckFold(const Fold& fold, const SourceLocation& at) {
  if (fold.axes.empty()) throw SourceError(at, "a fold needs an axis");
  for (const Axis& axis : fold.axes) CheckAxis(axis, at);
  if (fold.values.empty() || fold.values.size() != fold.results.size()) {
    throw SourceError(at, fmt::format("the fold has {} values and {} results", fold.values.size(),
                                      fold.results.size()));
  }
  for (size_t i = 0; i < fold.values.size(); ++i) {
    if (!fold.results[i]) throw SourceError(at, "a result of the fold is missing");
    ExpectType(fold.values[i], fold.results[i].type(), "the folded value", at);
  }
  const CombinerKind kind = fold.combiner.kind;
  if (kind == CombinerKind::kCustom) return CheckCustomCombiner(fold, at);

  const DataType type = fold.values[0].type();
  const bool has_position = kind == CombinerKind::kArgMin || kind == CombinerKind::kArgMax;
  if (fold.values.size() != (has_position ? 2 : 1)) {
    throw SourceError(at, has_position ? "argmin and argmax fold a value and its index"
                                       : "this combiner folds one value");
  }
  if (has_position) ExpectType(fold.values[1], kIndex.WithLanes(type.lanes), "the position", at);
  const bool is_bitwise =
      kind == CombinerKind::kAnd || kind == CombinerKind::kOr || kind == CombinerKind::kXor;
  if (is_bitwise ? type.is_float() : type.is_bool()) {
    throw SourceError(at, "this combiner cannot fold " + type.ToString());
  }
}

std::shared_ptr<AtomicNode> NewAtomic(AtomicOp op, Buffer buffer, std::vector<Expr> indices,
                                      Expr value, const SourceLocation& at) {
  const DataType type = AccessType(buffer, indices, {}, at);
  ExpectType(value, type, fmt::format("the value for '{}'", buffer->name), at);
  if (type.is_vector() || type.is_bool() || (type.is_float() && op != AtomicOp::kAdd)) {
    throw SourceError(at, "this atomic operation does not take " + type.ToString());
  }
  auto node = NewNode<AtomicNode>(at);
  node->op = op;
  node->buffer = std::move(buffer);
  node->indices = std::move(indices);
  node->value = std::move(value);
  return node;
}

}  // namespace

Buffer MakeBuffer(BufferNode description) {
  const SourceLocation& at = description.location;
  const auto fail = [&](std::string_view reason) {
    throw SourceError(at, fmt::format("'{}' {}", description.name, reason));
  };
  const std::vector<Expr>& physical = description.physical_shape();
  if (description.shape.size() > kMaxRank || physical.size() > kMaxRank) {
    fail(fmt::format("has more than {} dimensions", kMaxRank));
  }
  for (const Expr& extent : description.shape) ExpectType(extent, kIndex, "an extent", at);
  for (const Expr& stride : description.strides) ExpectType(stride, kIndex, "a stride", at);
  if (!description.strides.empty() && description.strides.size() != physical.size()) {
    fail("needs one stride for each dimension");
  }
  if (const auto& layout = description.layout) {
    if (layout->indices.size() != description.shape.size() ||
        layout->physical_indices.size() != physical.size()) {
      fail("has a layout that does not match its rank");
    }
    for (const Expr& extent : physical) ExpectType(extent, kIndex, "an extent", at);
    for (const Expr& index : layout->physical_indices) ExpectType(index, kIndex, "an index", at);
  }
  if (description.type.is_vector() && description.scope != Scope::kPrivate) {
    fail("holds vectors, so it must be private");
  }
  return std::make_shared<const BufferNode>(std::move(description));
}

Buffer MakeVariable(std::string name, DataType type, SourceLocation at) {
  return MakeBuffer(
      {.name = std::move(name), .type = type, .scope = Scope::kPrivate, .location = std::move(at)});
}

Stmt MakeBlock(std::vector<Stmt> stmts) {
  auto node = NewNode<BlockNode>({});
  for (Stmt& stmt : stmts) {
    if (const auto* block = stmt.As<BlockNode>()) {
      node->stmts.insert(node->stmts.end(), block->stmts.begin(), block->stmts.end());
    } else if (stmt) {
      node->stmts.push_back(std::move(stmt));
    }
  }
  return node->stmts.size() == 1 ? node->stmts[0] : Stmt(node.get());
}

Stmt MakeLet(Var var, Expr value, SourceLocation at) {
  if (!var) throw SourceError(at, "the variable to define is missing");
  ExpectType(value, var.type(), "the value of '" + var->name + "'", at);
  auto node = NewNode<LetNode>(std::move(at));
  node->var = std::move(var);
  node->value = std::move(value);
  return Stmt(node.get());
}

Stmt MakeAlloc(Buffer buffer, Expr init, SourceLocation at) {
  if (!buffer) throw SourceError(at, "the buffer to allocate is missing");
  if (init) {
    ExpectType(init, AccessType(buffer, {}, {}, at), "the value of '" + buffer->name + "'", at);
  }
  auto node = NewNode<AllocNode>(std::move(at));
  node->buffer = std::move(buffer);
  node->init = std::move(init);
  return Stmt(node.get());
}

Stmt MakeView(Buffer view, Buffer base, SourceLocation at) {
  if (!view || !base) throw SourceError(at, "a view needs two buffers");
  auto node = NewNode<ViewNode>(std::move(at));
  node->view = std::move(view);
  node->base = std::move(base);
  return Stmt(node.get());
}

Stmt MakeStore(Buffer buffer, std::vector<Expr> indices, Expr value, Expr mask, SourceLocation at) {
  const DataType type = AccessType(buffer, indices, mask, at);
  if (value && value.type() == type.element()) value = MakeBroadcast(value, type.lanes, at);
  ExpectType(value, type, "the value for '" + buffer->name + "'", at);
  auto node = NewNode<StoreNode>(std::move(at));
  node->buffer = std::move(buffer);
  node->indices = std::move(indices);
  node->value = std::move(value);
  node->mask = std::move(mask);
  return Stmt(node.get());
}

Stmt MakeAtomic(AtomicOp op, Buffer buffer, std::vector<Expr> indices, Expr value,
                SourceLocation at) {
  if (op == AtomicOp::kCompareExchange) {
    throw SourceError(std::move(at), "a compare-and-exchange needs an expected value");
  }
  return Stmt(NewAtomic(op, std::move(buffer), std::move(indices), std::move(value), at).get());
}

Stmt MakeCompareExchange(Var previous, Buffer buffer, std::vector<Expr> indices, Expr expected,
                         Expr value, SourceLocation at) {
  auto node = NewAtomic(AtomicOp::kCompareExchange, std::move(buffer), std::move(indices),
                        std::move(value), at);
  ExpectType(expected, node->value.type(), "the expected value", at);
  ExpectType(previous, node->value.type(), "the previous value", at);
  node->expected = std::move(expected);
  node->previous = std::move(previous);
  node->location = std::move(at);
  return Stmt(node.get());
}

Stmt MakeIf(Expr condition, Stmt then_body, Stmt else_body, SourceLocation at) {
  ExpectType(condition, kBool, "the condition", at);
  auto node = NewNode<IfNode>(std::move(at));
  node->condition = std::move(condition);
  node->then_body = OrEmpty(std::move(then_body));
  node->else_body = OrEmpty(std::move(else_body));
  return Stmt(node.get());
}

Stmt MakeFor(Axis axis, bool parallel, Stmt body, SourceLocation at) {
  CheckAxis(axis, at);
  auto node = NewNode<ForNode>(std::move(at));
  node->axis = std::move(axis);
  node->parallel = parallel;
  node->body = OrEmpty(std::move(body));
  return Stmt(node.get());
}

Stmt MakeParallel(const std::vector<Axis>& axes, Stmt body, const SourceLocation& at) {
  for (size_t i = axes.size(); i-- > 0;) body = MakeFor(axes[i], true, std::move(body), at);
  return body;
}

Stmt MakeWhile(Expr condition, Stmt body, SourceLocation at) {
  ExpectType(condition, kBool, "the condition", at);
  auto node = NewNode<WhileNode>(std::move(at));
  node->condition = std::move(condition);
  node->body = OrEmpty(std::move(body));
  return Stmt(node.get());
}

Stmt MakeReduce(Fold fold, SourceLocation at) {
  CheckFold(fold, at);
  auto node = NewNode<ReduceNode>(std::move(at));
  node->fold = std::move(fold);
  node->fold.body = OrEmpty(node->fold.body);
  return Stmt(node.get());
}

Stmt MakeScan(Fold fold, Stmt consumer, SourceLocation at) {
  CheckFold(fold, at);
  if (fold.axes.size() != 1) throw SourceError(at, "a scan has one axis");
  auto node = NewNode<ScanNode>(std::move(at));
  node->fold = std::move(fold);
  node->fold.body = OrEmpty(node->fold.body);
  node->consumer = OrEmpty(std::move(consumer));
  return Stmt(node.get());
}

Stmt MakeBarrier(SourceLocation at) { return Stmt(NewNode<BarrierNode>(std::move(at)).get()); }

Stmt MakeFault(std::string message, SourceLocation at) {
  auto node = NewNode<FaultNode>(std::move(at));
  node->message = std::move(message);
  return Stmt(node.get());
}

Stmt MakeKernel(std::string name, KernelKind kind, Stmt body, SourceLocation at) {
  auto node = NewNode<KernelNode>(std::move(at));
  node->name = std::move(name);
  node->kernel_kind = kind;
  node->body = OrEmpty(std::move(body));
  return Stmt(node.get());
}

Axis MakeAxis(std::string name, Expr extent, Binding binding) {
  return {MakeVar(std::move(name)), MakeIndex(0), std::move(extent), binding};
}

}  // namespace codegen
