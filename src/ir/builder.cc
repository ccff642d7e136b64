#include "codegen/ir/builder.h"

#include "codegen/ir/text.h"
#include "ir/analysis.h"
#include "ir/name_shared.h"

namespace codegen {
namespace {

std::vector<Expr> IndicesOf(const std::vector<Axis>& axes) {
  std::vector<Expr> indices;
  indices.reserve(axes.size());
  for (const Axis& axis : axes) indices.push_back(axis.var);
  return indices;
}

}  // namespace

// NOLINTNEXTLINE(misc-unconventional-assign-operator): it adds a statement.
void ElementRef::operator=(const Expr& value) && { builder_->Store(*this, value); }

FunctionBuilder::FunctionBuilder(std::string name) { func_.name = std::move(name); }

Var FunctionBuilder::Symbol(std::string name) {
  return func_.symbols.emplace_back(MakeVar(std::move(name)));
}

Var FunctionBuilder::ScalarParam(std::string name, DataType type) {
  func_.params.push_back({nullptr, MakeVar(std::move(name), type)});
  return func_.params.back().scalar;
}

BufferRef FunctionBuilder::Input(std::string name, DataType type, IndexList shape) {
  return BufferParam({std::move(name), type, std::move(shape)}, Access::kIn);
}

BufferRef FunctionBuilder::Output(std::string name, DataType type, IndexList shape) {
  return BufferParam({std::move(name), type, std::move(shape)}, Access::kOut);
}

BufferRef FunctionBuilder::InOut(std::string name, DataType type, IndexList shape) {
  return BufferParam({std::move(name), type, std::move(shape)}, Access::kInOut);
}

BufferRef FunctionBuilder::BufferParam(BufferNode description, Access access) {
  func_.params.push_back({MakeBuffer(std::move(description)), {}, access});
  return {*this, func_.params.back().buffer};
}

void FunctionBuilder::Require(Expr precondition) {
  func_.preconditions.push_back(std::move(precondition));
}

Expr FunctionBuilder::Let(std::string name, const Expr& value) {
  const Expr tree = Share({value})[0];
  const Var var = MakeVar(std::move(name), tree.type());
  Add(MakeLet(var, tree));
  return var;
}

BufferRef FunctionBuilder::Variable(std::string name, const Expr& init) {
  const Expr tree = Share({init})[0];
  const Buffer buffer = MakeVariable(std::move(name), tree.type());
  Add(MakeAlloc(buffer, tree));
  return {*this, buffer};
}

BufferRef FunctionBuilder::Alloc(std::string name, DataType type, IndexList shape, Scope scope) {
  const Buffer buffer =
      MakeBuffer({.name = std::move(name), .type = type, .shape = Share(shape), .scope = scope});
  Add(MakeAlloc(buffer));
  return {*this, buffer};
}

void FunctionBuilder::Store(const ElementRef& element, const Expr& value) {
  const auto* place = element.As<LoadNode>();
  std::vector<Expr> operands = Operands(element);
  operands.push_back(value);
  operands = Share(operands);
  const size_t rank = place->indices.size();
  const Expr mask = place->mask ? operands[rank] : Expr();
  const Expr tree = operands.back();
  operands.resize(rank);
  Add(MakeStore(place->buffer, std::move(operands), tree, mask));
}

void FunctionBuilder::Atomic(AtomicOp op, const ElementRef& element, const Expr& value) {
  const auto* place = element.As<LoadNode>();
  if (place->mask) throw SourceError({}, "an atomic operation takes no mask");
  std::vector<Expr> operands = place->indices;
  operands.push_back(value);
  operands = Share(operands);
  const Expr tree = operands.back();
  operands.pop_back();
  Add(MakeAtomic(op, place->buffer, std::move(operands), tree));
}

void FunctionBuilder::Add(Stmt stmt) { stmts_.push_back(std::move(stmt)); }

void FunctionBuilder::Parallel(const Ranges& ranges, const Spread<void>& body) {
  Loop(ranges, /*parallel=*/true, body);
}

void FunctionBuilder::Parallel(std::string name, IndexExpr extent, const Spread<void>& body) {
  Parallel({AxisRange(std::move(name), std::move(extent))}, body);
}

void FunctionBuilder::For(const Ranges& ranges, const Spread<void>& body) {
  Loop(ranges, /*parallel=*/false, body);
}

void FunctionBuilder::For(std::string name, IndexExpr extent, const Spread<void>& body) {
  For({AxisRange(std::move(name), std::move(extent))}, body);
}

void FunctionBuilder::While(const Expr& condition, const Body& body) {
  const Expr test = CollectValue([&] { return condition; });
  Add(MakeWhile(test, Collect(body)));
}

void FunctionBuilder::If(const Expr& condition, const Body& then_body, const Body& else_body) {
  const Expr test = Share({condition})[0];
  const Stmt then_stmt = Collect(then_body);
  Add(MakeIf(test, then_stmt, Collect(else_body)));
}

Expr FunctionBuilder::IfValue(const Expr& condition, const std::function<Expr()>& then_value,
                              const std::function<Expr()>& else_value) {
  const Expr first = CollectValue(then_value);
  return MakeIfExpr(condition, first, CollectValue(else_value));
}

Expr FunctionBuilder::Reduce(CombinerKind kind, const Ranges& ranges, const Spread<Expr>& term) {
  const auto terms = [&](const std::vector<Expr>& indices) { return std::vector{term(indices)}; };
  return ReduceTuple({kind}, ranges, terms)[0];
}

Expr FunctionBuilder::Reduce(CombinerKind kind, std::string name, IndexExpr extent,
                             const Spread<Expr>& term) {
  return Reduce(kind, {AxisRange(std::move(name), std::move(extent))}, term);
}

std::vector<Expr> FunctionBuilder::ReduceTuple(const Combiner& combiner, const Ranges& ranges,
                                               const Spread<std::vector<Expr>>& terms) {
  if (ranges.empty()) {
    std::vector<Expr> values = terms({});
    for (Expr& value : values) value = Let("result", value);
    return values;
  }
  const Fold fold = CollectFold(combiner, ranges, terms);
  Add(MakeReduce(fold));
  return {fold.results.begin(), fold.results.end()};
}

void FunctionBuilder::Scan(const Combiner& combiner, const AxisRange& range,
                           const Spread<std::vector<Expr>>& terms, const Spread<void>& consumer) {
  const Fold fold = CollectFold(combiner, {range}, terms);
  std::vector<Expr> args = IndicesOf(fold.axes);
  args.insert(args.end(), fold.results.begin(), fold.results.end());
  Add(MakeScan(fold, Collect([&] { consumer(args); })));
}

Helper FunctionBuilder::Define(std::string name, std::vector<Var> params,
                               const Spread<std::vector<Expr>>& body) {
  HelperNode helper{std::move(name), std::move(params), {}, {}};
  helper.body =
      Collect([&] { helper.results = Share(body({helper.params.begin(), helper.params.end()})); });
  return std::make_shared<const HelperNode>(std::move(helper));
}

LoweredFunc FunctionBuilder::Finish() const {
  LoweredFunc func = func_.WithBody(MakeBlock(stmts_));
  Verify(func);
  return func;
}

Stmt FunctionBuilder::Collect(const Body& body) {
  std::vector<Stmt> outer = std::exchange(stmts_, {});
  try {
    if (body) body();
  } catch (...) {
    stmts_ = std::move(outer);
    throw;
  }
  return MakeBlock(std::exchange(stmts_, std::move(outer)));
}

Expr FunctionBuilder::CollectValue(const std::function<Expr()>& value) {
  Expr tree;
  const Stmt body = Collect([&] { tree = Share({value()})[0]; });
  return MakeBlockExpr(body, tree);
}

std::vector<Expr> FunctionBuilder::Share(const std::vector<Expr>& exprs) {
  return NameSharedNodes(exprs, stmts_);
}

// Each use of a range gets a variable of its own.
std::vector<Axis> FunctionBuilder::AxesOf(const Ranges& ranges) {
  std::vector<Axis> axes;
  for (const AxisRange& range : ranges) {
    const std::vector<Expr> bounds = Share({range.begin, range.end});
    axes.push_back({MakeVar(range.var->name), bounds[0], bounds[1], range.binding});
  }
  return axes;
}

void FunctionBuilder::Loop(const Ranges& ranges, bool parallel, const Spread<void>& body) {
  const std::vector<Axis> axes = AxesOf(ranges);
  Stmt nest = Collect([&] { body(IndicesOf(axes)); });
  for (size_t i = axes.size(); i-- > 0;) nest = MakeFor(axes[i], parallel, nest);
  Add(nest);
}

Fold FunctionBuilder::CollectFold(const Combiner& combiner, const Ranges& ranges,
                                  const Spread<std::vector<Expr>>& terms) {
  Fold fold{combiner, AxesOf(ranges), {}, {}, {}};
  fold.body = Collect([&] { fold.values = Share(terms(IndicesOf(fold.axes))); });
  for (const Expr& value : fold.values) fold.results.push_back(MakeVar("result", value.type()));
  return fold;
}

}  // namespace codegen
