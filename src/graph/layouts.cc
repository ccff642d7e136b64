// A contraction runs fastest with its weights' own axis along memory: the weights can then be
// packed once, and the other operand is only broadcast. What reads the result follows suit.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "graph/passes.h"
#include "graph/weight_panels.h"
#include "transform/schedule/task_panels.h"

namespace codegen::graph {
namespace {

// A shorter axis would leave most of a vector empty.
constexpr int64_t kShortestInnermost = 16;

template <typename Item>
std::vector<Item> MovedLast(std::vector<Item> items, size_t position) {
  std::rotate(items.begin() + position, items.begin() + position + 1, items.end());
  return items;
}

template <typename Item>
std::vector<Item> Permuted(const std::vector<Item>& items, const std::vector<size_t>& order) {
  std::vector<Item> result;
  result.reserve(order.size());
  for (const size_t position : order) result.push_back(items[position]);
  return result;
}

// The last position whose extent is not 1, which is the one that runs along memory.
size_t LastLong(const std::vector<Expr>& shape) {
  size_t position = shape.size() - 1;
  while (position > 0 && AsInt(shape[position]) == 1) --position;
  return position;
}

class LayoutChooser : private IRMutator {
 public:
  LayoutChooser(const Dataflow& flow, const Target& target)
      : flow_(flow), target_(target), result_(flow.WithoutNodes()) {
    for (const auto& [name, value] : flow.outputs) row_major_.insert(value.get());
    for (const Node& node : flow.nodes()) {
      if (node.kind == Node::Kind::kMap) continue;
      for (const Buffer& source : node.sources) row_major_.insert(source.get());
    }
  }

  Dataflow Run() && {
    for (const Node& node : flow_.nodes()) {
      if (node.kind == Node::Kind::kMap && !node.formula.axes.empty()) {
        AddMap(node);
      } else {
        result_.Add(node);
      }
    }
    return std::move(result_);
  }

 private:
  void AddMap(const Node& node) {
    const Buffer& value = node.result();
    const std::vector<Axis>& axes = node.formula.axes;
    const bool is_contraction = node.formula.is_contraction();
    size_t innermost = LastLong(value->shape);
    if (!row_major_.contains(value.get())) {
      innermost = (is_contraction ? WeightsAxis(node) : FollowedAxis(node.formula.value, axes))
                      .value_or(innermost);
    }
    const bool is_moved = innermost != LastLong(value->shape);
    loops_ = {axes[innermost].var};
    outer_axes_ = axes;
    outer_axes_.erase(outer_axes_.begin() + static_cast<ptrdiff_t>(innermost));
    columns_ = is_contraction && WeightsAxis(node) == innermost ? axes[innermost] : Axis();
    const Expr element =
        is_contraction || is_moved ? VisitExpr(node.formula.value) : node.formula.value;
    if (!is_moved) {
      result_.Add(MakeMapNode(node.label, value, {axes, element}));
      return;
    }
    const Buffer stored = MakeValue(value->type, MovedLast(value->shape, innermost));
    result_.Add(MakeMapNode(node.label, stored, {MovedLast(axes, innermost), element}));
    const Expr view = MakeLoad(stored, MovedLast(IndicesOver(axes), innermost));
    result_.Add(MakeMapNode(node.label, value, {axes, view}));
    moved_[value.get()] = innermost;
  }

  bool IsWeights(const Expr& load) const {
    return flow_.NodeOf(load.As<LoadNode>()->buffer).kind == Node::Kind::kConstant;
  }

  // The last long axis that moves the weights and nothing else.
  std::optional<size_t> WeightsAxis(const Node& node) const {
    const std::vector<Expr> loads = LoadsInReduces(node.formula.value);
    for (size_t i = node.formula.axes.size(); i-- > 0;) {
      const Axis& axis = node.formula.axes[i];
      const auto is_right = [&](const Expr& load) {
        return Uses(load, axis.var) == IsWeights(load);
      };
      if (ConstantExtent(axis) >= kShortestInnermost && std::ranges::all_of(loads, is_right))
        return i;
    }
    return std::nullopt;
  }

  // The axis that walks along the memory of the first source that has been moved.
  std::optional<size_t> FollowedAxis(const Expr& value, const std::vector<Axis>& axes) const {
    std::optional<size_t> followed;
    ForEachExpr(value, [&](const Expr& expr) {
      const auto* load = expr.As<LoadNode>();
      if (followed || load == nullptr || !moved_.contains(load->buffer.get())) return;
      const Expr& index = load->indices[moved_.at(load->buffer.get())];
      for (size_t i = 0; i < axes.size(); ++i) {
        if (Uses(index, axes[i].var)) followed = i;
      }
    });
    return followed;
  }

  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  // A reduce steps last along the memory of what it reads.
  Stmt VisitStmt_(const ReduceNode* node) override {
    Fold fold = node->fold;
    const bool is_box = std::ranges::all_of(
        fold.axes, [](const Axis& axis) { return ConstantExtent(axis).has_value(); });
    const std::optional<size_t> last =
        FollowedAxis(MakeBlockExpr(fold.body, fold.values[0]), fold.axes);
    if (is_box && last) fold.axes = MovedLast(std::move(fold.axes), *last);
    const std::vector<Var> outer = loops_;
    for (const Axis& axis : fold.axes) loops_.insert(loops_.end() - 1, axis.var);
    depth_.insert(depth_.end(), fold.axes.begin(), fold.axes.end());
    term_bytes_ = std::max(fold.values[0].type().bytes(), fold.values[0].type().is_float() ? 4 : 1);
    fold = VisitFold(fold);
    depth_.resize(depth_.size() - fold.axes.size());
    loops_ = outer;
    return MakeReduce(std::move(fold));
  }

  // Reads weights from a copy that has them in the order of `loops_`.
  Expr VisitExpr_(const LoadNode* node) override {
    if (!IsWeights(Expr(node)) || !AreLinear(node->indices)) return Expr(node);
    if (Expr panels = FromPanels(*node)) return panels;
    const std::vector<size_t> order = OrderOfUse(node->indices);
    std::vector<size_t> long_axes = order;
    std::erase_if(long_axes, [&](size_t i) { return AsInt(node->buffer->shape[i]) == 1; });
    if (std::ranges::is_sorted(long_axes)) return Expr(node);
    Buffer& packed = packed_[{node->buffer.get(), order}];
    if (!packed) {
      const Tensor& weights = flow_.NodeOf(node->buffer).constant;
      const Tensor view(weights.device(), weights.memory(), weights.type(),
                        Permuted(weights.shape(), order), Permuted(weights.strides(), order),
                        weights.byte_offset());
      packed = MakeValue(weights.type(), ExtentsOf(view.shape()));
      result_.Add(MakeConstantNode(packed, view));
    }
    return MakeLoad(packed, Permuted(node->indices, order));
  }

  // A CPU would otherwise make this copy in every run. Null if the product has no rows to tile.
  Expr FromPanels(const LoadNode& load) {
    const Tensor& weights = flow_.NodeOf(load.buffer).constant;
    const auto is_rows = [&](const Axis& axis) {
      return ConstantExtent(axis) != 1 && !Uses(Expr(&load), axis.var);
    };
    if (target_.execution != Execution::kTasks || target_.vector_bytes == 0 || !columns_.var ||
        depth_.empty() || !weights.device()->is_host() ||
        std::ranges::none_of(outer_axes_, is_rows)) {
      return {};
    }
    const int64_t width = PanelShape::For(target_, term_bytes_, *ConstantExtent(columns_)).width();
    const auto panels = WeightPanels::For(load, weights, outer_axes_, depth_, columns_, width);
    if (!panels) return {};
    Buffer& packed = panels_[{load.buffer.get(), panels->shape, panels->strides, panels->offset,
                              panels->columns}];
    if (!packed) {
      packed = MakeValue(weights.type(), ExtentsOf(panels->shape));
      Node node = MakeConstantNode(packed, weights);
      node.panels = panels;
      result_.Add(std::move(node));
    }
    return MakeLoad(packed, panels->indices);
  }

  std::vector<size_t> OrderOfUse(const std::vector<Expr>& indices) const {
    std::vector<size_t> order(indices.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) {
      size_t depth = loops_.size();
      while (depth > 0 && !Uses(indices[i], loops_[depth - 1])) --depth;
      return std::pair(depth, i);
    });
    return order;
  }

  const Dataflow& flow_;
  const Target& target_;
  Dataflow result_;
  // The tensors whose memory is seen by more than formulas.
  BufferSet row_major_;
  std::unordered_map<const BufferNode*, size_t> moved_;
  std::map<std::pair<const BufferNode*, std::vector<size_t>>, Buffer> packed_;
  std::map<std::tuple<const BufferNode*, Shape, Shape, int64_t, int64_t>, Buffer> panels_;
  // The axes of the reduces being visited, and then the result's innermost.
  std::vector<Var> loops_;
  // Of the map being visited. It has `columns_` if its innermost axis is that of its weights.
  std::vector<Axis> outer_axes_;
  Axis columns_;
  std::vector<Axis> depth_;
  int term_bytes_ = 1;
};

}  // namespace

Dataflow ChooseLayouts(const Dataflow& flow, const Target& target) {
  return LayoutChooser(flow, target).Run();
}

}  // namespace codegen::graph
