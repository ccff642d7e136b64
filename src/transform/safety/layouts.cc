#include "transform/safety/layouts.h"

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

Expr Product(const std::vector<Expr>& extents) {
  Expr product = MakeIndex(1);
  for (const Expr& extent : extents) product = product * Max(extent, 0);
  return product;
}

// A parallel nest over `shape`, whose body is made from the indices.
template <typename MakeBody>
Stmt ForEachElement(const std::vector<Expr>& shape, const MakeBody& make_body) {
  std::vector<Axis> axes;
  std::vector<Expr> indices;
  for (const Expr& extent : shape) {
    axes.push_back(MakeAxis("i" + std::to_string(axes.size()), extent));
    indices.push_back(axes.back().var);
  }
  return MakeParallel(axes, make_body(indices));
}

// A layout need not have an inverse that can be written down, so the padding is found by marking
// all that is not padding. Elements that the function does not write keep their values.
Stmt ClearPadding(const Buffer& logical, const Buffer& physical) {
  const Buffer mapped =
      MakeBuffer({.name = logical->name + "_mapped", .type = kU32, .shape = physical->shape});
  const Stmt clear = MakeBlock({
      MakeAlloc(mapped),
      ForEachElement(physical->shape,
                     [&](const auto& at) { return MakeStore(mapped, at, MakeInt(kU32, 0)); }),
      ForEachElement(logical->shape,
                     [&](const auto& at) {
                       return MakeStore(mapped, PhysicalIndices(logical, at), MakeInt(kU32, 1));
                     }),
      ForEachElement(physical->shape,
                     [&](const auto& at) {
                       return MakeIf(Eq(MakeLoad(mapped, at), 0),
                                     MakeStore(physical, at, MakeConstant(physical->type, 0)));
                     }),
  });
  return MakeIf(Ne(Product(logical->shape), Product(physical->shape)), clear);
}

}  // namespace

Buffer PhysicalBuffer(const Buffer& buffer) {
  BufferNode physical = *buffer;
  physical.shape = buffer->physical_shape();
  physical.layout.reset();
  return MakeBuffer(std::move(physical));
}

std::vector<Expr> PhysicalIndices(const Buffer& buffer, const std::vector<Expr>& indices) {
  Substitution position;
  for (size_t i = 0; i < indices.size(); ++i) {
    position.emplace_back(buffer->layout->indices[i], indices[i]);
  }
  return Cloner(position).VisitExprs(buffer->layout->physical_indices);
}

LoweredFunc ExposePhysicalParams(const LoweredFunc& func,
                                 std::unordered_map<Buffer, Buffer>& physical) {
  BufferSet viewed;
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (const auto* view = stmt.As<ViewNode>()) viewed.insert(view->base.get());
  });
  std::vector<Stmt> stmts;
  for (const Param& param : func.params) {
    const Buffer& buffer = param.buffer;
    if (!buffer || !buffer->layout) continue;
    const Buffer& view = physical[buffer] = PhysicalBuffer(buffer);
    stmts.push_back(MakeView(view, buffer));
    // A function that views the bytes itself is in charge of the padding too.
    if (param.access == Access::kOut && !viewed.contains(buffer.get())) {
      stmts.push_back(ClearPadding(buffer, view));
    }
  }
  stmts.push_back(func.body);
  return func.WithBody(MakeBlock(std::move(stmts)));
}

}  // namespace codegen
