#include "codegen/plan/signature.h"

#include <algorithm>
#include <vector>

#include "codegen/ir/text.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Whether `store`, run at every point of `axes`, writes every element of its buffer.
bool CoversBuffer(const StoreNode& store, std::vector<Axis> axes) {
  const BufferNode& buffer = *store.buffer;
  if (store.mask || buffer.layout || !buffer.strides.empty()) return false;
  for (size_t d = 0; d < buffer.shape.size(); ++d) {
    if (AsInt(buffer.shape[d]) == 1 && AsInt(store.indices[d]) == 0) continue;
    const auto axis = std::ranges::find_if(axes, [&](const Axis& candidate) {
      return candidate.var.SameAs(store.indices[d]) && AsInt(candidate.begin) == 0 &&
             Equal(candidate.end, buffer.shape[d]);
    });
    if (axis == axes.end()) return false;
    axes.erase(axis);
  }
  return std::ranges::all_of(axes, [](const Axis& axis) { return ConstantExtent(axis) > 0; });
}

void FindOverwritten(const Stmt& stmt, std::vector<Axis>& axes, BufferSet& overwritten) {
  const auto enter = [&](const Axis& axis, const Stmt& body) {
    axes.push_back(axis);
    FindOverwritten(body, axes, overwritten);
    axes.pop_back();
  };
  if (const auto* block = stmt.As<BlockNode>()) {
    for (const Stmt& part : block->stmts) FindOverwritten(part, axes, overwritten);
  } else if (const auto* loop = stmt.As<ForNode>()) {
    enter(loop->axis, loop->body);
  } else if (const auto* scan = stmt.As<ScanNode>()) {
    enter(scan->fold.axes.front(), scan->consumer);
  } else if (const auto* store = stmt.As<StoreNode>()) {
    if (CoversBuffer(*store, axes)) overwritten.insert(store->buffer.get());
  }
}

}  // namespace

void PlanSignature(const LoweredFunc& func, HostExprs& exprs, FunctionPlan& plan) {
  std::vector<Axis> axes;
  BufferSet overwritten;
  FindOverwritten(func.body, axes, overwritten);

  plan.name = func.name;
  for (const Var& symbol : func.symbols) plan.symbols.push_back(symbol->name);
  for (const Param& param : func.params) {
    ParamPlan& layout = plan.layouts.emplace_back();
    if (!param.buffer) {
      plan.parameters.push_back({param.name(), param.scalar.type(), false, Access::kIn, {}});
      continue;
    }
    plan.parameters.push_back({param.name(), param.buffer->type, true, param.access, {}});
    for (const Expr& extent : param.buffer->physical_shape()) {
      plan.parameters.back().shape.push_back(Print(extent));
      layout.extents.push_back(exprs.Translate(extent));
    }
    for (const Expr& stride : param.buffer->strides) {
      layout.strides.push_back(exprs.Translate(stride));
    }
    layout.overwritten = param.access == Access::kOut && overwritten.contains(param.buffer.get());
  }
  for (const Expr& condition : func.preconditions) {
    plan.preconditions.push_back({exprs.Translate(condition), Print(condition)});
  }
}

}  // namespace codegen
