// A reshape that only splits axes is a view, which fuses like any other. One that merges axes would
// need divisions, so it becomes an alias of the memory instead.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "graph/graph_impl.h"

namespace codegen::graph {
namespace {

struct Factors {
  int64_t constant = 1;
  std::vector<Expr> others;

  void Include(const Expr& expr) {
    const std::optional<int64_t> value = AsInt(expr);
    if (const OpNode* product = AsOp(expr, Op::kMul)) {
      for (const Expr& factor : product->args) Include(factor);
    } else if (!value) {
      others.push_back(expr);
    } else if (__builtin_mul_overflow(constant, *value, &constant)) {
      throw Error("the number of elements overflows 64 bits");
    }
  }
  Expr Product() const { return ProductOf(others) * constant; }
};

// Common factors cancel, which the simplifier may not do because they could be 0.
Expr InferExtent(const std::vector<Expr>& from, const std::vector<Expr>& known) {
  Factors above;
  Factors below;
  for (const Expr& extent : from) above.Include(extent);
  for (const Expr& extent : known) below.Include(extent);
  if (below.constant == 0) throw Error("an extent of -1 cannot be inferred beside one of 0");
  const int64_t common = std::gcd(above.constant, below.constant);
  above.constant /= common;
  below.constant /= common;
  std::erase_if(below.others, [&](const Expr& factor) {
    const auto same = std::ranges::find_if(above.others, [&](auto& e) { return Equal(e, factor); });
    if (same == above.others.end()) return false;
    above.others.erase(same);
    return true;
  });
  return above.Product() / below.Product();
}

// The indices into `from`, if each of its axes is a run of `axes`.
std::optional<std::vector<Expr>> JoinedIndices(const std::vector<Expr>& from,
                                               const std::vector<Axis>& axes, Analyzer& analyzer) {
  std::vector<Expr> indices;
  auto axis = axes.begin();
  for (const Expr& extent : from) {
    Expr index = MakeIndex(0);
    for (Expr covered = MakeIndex(1); !analyzer.CanProve(Eq(covered, extent)); ++axis) {
      if (axis == axes.end()) return std::nullopt;
      index = AsInt(index) == 0 ? Expr(axis->var) : index * axis->end + axis->var;
      covered = covered * axis->end;
    }
    indices.push_back(index);
  }
  if (axis != axes.end()) return std::nullopt;
  return indices;
}

}  // namespace

Value Graph::Reshape(const Value& value, const IndexList& shape) {
  Buffer source = impl_->Own(value);
  std::vector<Expr> wanted;
  for (const Expr& extent : shape) wanted.push_back(impl_->OverSymbols(extent, "an extent"));
  const std::string mismatch =
      fmt::format("{} cannot be reshaped to {}", Describe(value.type(), value.shape()),
                  Describe(value.type(), wanted));
  const auto is_open = [](const Expr& extent) { return AsInt(extent) == -1; };
  if (std::ranges::count_if(wanted, is_open) > 1) throw Error(mismatch + ": only one can be -1");
  if (const auto open = std::ranges::find_if(wanted, is_open); open != wanted.end()) {
    *open = MakeIndex(1);
    *open = InferExtent(value.shape(), wanted);
  }
  wanted = impl_->Extents(wanted);
  const Buffer result = MakeValue(value.type(), wanted);
  impl_->Require(Eq(ProductOf(wanted), ProductOf(value.shape())), impl_->Labelled(mismatch));

  if (const Node& node = impl_->flow.NodeOf(source); node.kind == Node::Kind::kAlias) {
    source = node.sources[0];
  }
  if (Equal(source->shape, wanted)) return Value(source);
  const std::vector<Axis> axes = AxesOver(wanted);
  if (const auto indices = JoinedIndices(source->shape, WithoutUnitAxes(axes), impl_->analyzer)) {
    impl_->flow.Add(MakeMapNode(impl_->label, result, {axes, MakeLoad(source, *indices)}));
  } else {
    impl_->flow.Add({.kind = Node::Kind::kAlias, .results = {result}, .sources = {source}});
  }
  return Value(result);
}

}  // namespace codegen::graph
