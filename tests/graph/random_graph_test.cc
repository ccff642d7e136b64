// Seeded graphs of integers, so that every pass must keep each value exactly. The interpreter runs
// the fused functions, and would report a race or a read out of range.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "codegen/ir/text.h"
#include "common/environment.h"
#include "layers.h"

namespace codegen::graph {
namespace {

class RandomGraph {
 public:
  explicit RandomGraph(uint32_t seed) : random_(seed) {
    const Shape sizes = {Below(4), 1 + Below(3), Below(3) == 0 ? 16 : 1 + Below(4)};
    values_ = {graph.Input("x", kI32, {graph.Symbol("n"), sizes[1], sizes[2]})};
    feeds["x"] = SmallNumbers(kI32, sizes, seed);
    for (int64_t i = 3 + Below(10); i > 0; --i) values_.push_back(Step(Recent()));
    graph.Output("last", values_.back());
    if (Below(2) == 0) graph.Output("another", Recent());
  }

  Graph graph;
  Feeds feeds;

 private:
  using Indices = std::vector<Expr>;

  int64_t Below(size_t count) { return static_cast<int64_t>(random_() % count); }
  Value Recent() {
    return values_[values_.size() - 1 - Below(std::min<size_t>(values_.size(), 2))];
  }

  Value Step(const Value& x) {
    const int64_t axis = Below(x.shape().size());
    switch (Below(10)) {
      case 0:
        return Shuffled(x);
      case 1:
        return Along(x, axis, x.shape()[axis] + 2, [&](const auto& at, const Expr& i) {
          return MakeIfExpr(And(i >= 1, i <= x.shape()[axis]), at(i - 1), MakeInt(kI32, 3));
        });
      case 2:
        return Along(x, axis, x.shape()[axis] * 2, [&](const auto& at, const Expr& i) {
          return MakeIfExpr(i < x.shape()[axis], at(i), -at(i - x.shape()[axis]));
        });
      case 3:
        return Along(x, axis, x.shape()[axis] / 2, [&](const auto& at, const Expr& i) {
          return at(i * 2) - at(x.shape()[axis] - 1 - i);
        });
      case 4:
        return Along(x, axis, MakeIndex(1), [&](const auto& at, const Expr&) {
          return Reduce(Below(2) == 0 ? CombinerKind::kAdd : CombinerKind::kMax,
                        {{"k", x.shape()[axis]}}, at);
        });
      case 5:
        return Contracted(x, axis);
      case 6:
        return Regrouped(x);
      default:
        return Combined(x);
    }
  }

  // Replaces one axis. `formula` takes a reader of `x` along that axis, and the new index.
  template <typename Formula>
  Value Along(const Value& x, int64_t axis, const Expr& extent, const Formula& formula) {
    Indices shape = x.shape();
    shape[axis] = extent;
    return graph.Map(shape, [&](const Indices& indices) {
      const auto at = [&](const Expr& i) {
        Indices from = indices;
        from[axis] = i;
        return x.At(from);
      };
      return formula(at, indices[axis]);
    });
  }

  Value Shuffled(const Value& x) {
    std::vector<int> order(x.shape().size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[Below(order.size())], order.back());
    return Transpose(graph, x, order);
  }

  Value Contracted(const Value& x, int64_t axis) {
    const int64_t columns = Below(2) == 0 ? 16 : 3;
    const Value weights = graph.Constant(SmallNumbers(kI32, {columns, 5}, random_()));
    const Value doubled = Add(graph, weights, weights);
    return Along(x, axis, MakeIndex(columns), [&](const auto& at, const Expr& j) {
      return Reduce(CombinerKind::kAdd, {{"k", Min(x.shape()[axis], 5)}},
                    [&](const Expr& k) { return at(k) * doubled(j, k); });
    });
  }

  Value Regrouped(const Value& x) {
    Indices shape = x.shape();
    const auto* last = shape.back().As<IntImmNode>();
    if (last != nullptr && last->value % 2 == 0 && shape.size() < 4) {
      shape.back() = MakeIndex(last->value / 2);
      shape.push_back(MakeIndex(2));
    } else if (shape.size() > 1) {
      shape[1] = shape[0] * shape[1];
      shape.erase(shape.begin());
    }
    return graph.Reshape(x, shape);
  }

  // With each earlier value that `x` broadcasts to.
  Value Combined(const Value& x) {
    const auto fits = [&](const Value& wide) {
      return std::ranges::equal(x.shape(), wide.shape(), [&](const Expr& a, const Expr& b) {
        return graph.CanProve(Eq(a, 1)) || graph.CanProve(Eq(a, b));
      });
    };
    std::vector<Value> partners;
    std::ranges::copy_if(values_, std::back_inserter(partners), fits);
    const Value& wide = partners[Below(partners.size())];
    return graph.Map(wide.shape(), [&](Indices at) {
      const Expr first = wide.At(at);
      for (size_t i = 0; i < at.size(); ++i) {
        if (graph.CanProve(Eq(x.shape()[i], 1))) at[i] = MakeIndex(0);
      }
      return first * 3 - x.At(at);
    });
  }

  std::mt19937 random_;
  std::vector<Value> values_;
};

TEST(RandomGraphs, FusionFoldingAndLayoutsChangeNoValue) {
  const uint32_t count = IsFullRun() ? 5000 : 200;
  for (uint32_t seed = 0; seed < count && !HasFailure(); ++seed) {
    const RandomGraph random(seed);
    const Model model = Compile(random.graph, "interp", {.fold_constants = seed % 4 != 0});
    SCOPED_TRACE(testing::Message() << "seed " << seed << "\n" << model.ir());
    ExpectAsUnfused(random.graph, model, random.feeds);
  }
}

}  // namespace
}  // namespace codegen::graph
