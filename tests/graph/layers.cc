#include "layers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "common/tensors.h"

namespace codegen::graph {
namespace {

using Indices = std::vector<Expr>;

// Folds over the last axis, which stays with an extent of 1.
Value AlongRows(Graph& g, CombinerKind kind, const Value& x) {
  Indices shape = x.shape();
  shape.back() = MakeIndex(1);
  return g.Map(shape, [&](Indices at) {
    return Reduce(kind, {{"k", x.shape().back()}}, [&](const Expr& k) {
      at.back() = k;
      return x.At(at);
    });
  });
}

Value WithRows(Graph& g, Op op, const Value& x, const Value& rows) {
  return g.Map(x.shape(), [&](Indices at) {
    const Expr element = x.At(at);
    at.back() = MakeIndex(0);
    return MakeOp(op, {element, rows.At(at)});
  });
}

template <typename Formula>
Value Each(Graph& g, const Value& x, const Formula& formula) {
  return g.Map(x.shape(), [&](const Indices& at) { return formula(x.At(at)); });
}

Value Pad(Graph& g, const Value& x, int64_t by, double fill) {
  const Indices& s = x.shape();
  return g.Map({s[0], s[1], s[2] + 2 * by, s[3] + 2 * by}, [&](const Indices& at) {
    const Expr inside =
        And(And(at[2] >= by, at[2] < s[2] + by), And(at[3] >= by, at[3] < s[3] + by));
    return MakeIfExpr(inside, x(at[0], at[1], at[2] - by, at[3] - by), MakeFloat(x.type(), fill));
  });
}

}  // namespace

Tensor SmallNumbers(DataType type, const Shape& shape, uint32_t seed) {
  Tensor tensor = Tensor::Empty(type, shape);
  std::mt19937 random(seed);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int value = static_cast<int>(random() % 5) - 2;
    if (type == kF32) tensor.data<float>()[i] = static_cast<float>(value);
    if (type == kI32) tensor.data<int32_t>()[i] = value;
  }
  return tensor;
}

Value MatMul(Graph& g, const Value& a, const Value& b) {
  Indices shape = a.shape();
  shape.back() = b.shape().back();
  return g.Map(shape, [&](const Indices& at) {
    return Reduce(CombinerKind::kAdd, {{"k", a.shape().back()}}, [&](const Expr& k) {
      Indices left = at;
      Indices right(at.end() - std::ssize(b.shape()), at.end());
      left.back() = right[right.size() - 2] = k;
      return a.At(left) * b.At(right);
    });
  });
}

Value Transpose(Graph& g, const Value& x, const std::vector<int>& order) {
  Indices shape;
  for (const int axis : order) shape.push_back(x.shape()[axis]);
  return g.Map(shape, [&](const Indices& at) {
    Indices from(at.size());
    for (size_t i = 0; i < at.size(); ++i) from[order[i]] = at[i];
    return x.At(from);
  });
}

Value Add(Graph& g, const Value& a, const Value& b) {
  return g.Map(a.shape(), [&](const Indices& at) {
    return a.At(at) + b.At(Indices(at.end() - std::ssize(b.shape()), at.end()));
  });
}

Value Relu(Graph& g, const Value& x) {
  return Each(g, x, [](const Expr& value) { return Max(value, 0); });
}

Value Softmax(Graph& g, const Value& x) {
  const Value shifted = WithRows(g, Op::kSub, x, AlongRows(g, CombinerKind::kMax, x));
  const Value powers = Each(g, shifted, [](const Expr& v) { return MakeOp(Op::kExp, {v}); });
  return WithRows(g, Op::kDiv, powers, AlongRows(g, CombinerKind::kAdd, powers));
}

Value LayerNorm(Graph& g, const Value& x) {
  const auto mean_of = [&](const Value& value) {
    return Each(g, AlongRows(g, CombinerKind::kAdd, value),
                [&](const Expr& sum) { return sum / MakeCast(kF32, x.shape().back()); });
  };
  const Value centred = WithRows(g, Op::kSub, x, mean_of(x));
  const Value variance = mean_of(Each(g, centred, [](const Expr& v) { return v * v; }));
  return WithRows(g, Op::kDiv, centred,
                  Each(g, variance, [](const Expr& v) { return MakeOp(Op::kSqrt, {v + 1}); }));
}

Value Conv(Graph& g, const Value& x, const Value& weights, int stride) {
  const Indices& s = x.shape();
  const Expr& side = weights.shape()[2];
  const Value padded = Pad(g, x, side.As<IntImmNode>()->value / 2, 0);
  return g.Map(
      {s[0], weights.shape()[0], (s[2] + stride - 1) / stride, (s[3] + stride - 1) / stride},
      [&](const Indices& at) {
        return Reduce(CombinerKind::kAdd, {{"c", s[1]}, {"r", side}, {"s", side}},
                      [&](const Indices& k) {
                        return padded(at[0], k[0], at[2] * stride + k[1], at[3] * stride + k[2]) *
                               weights(at[1], k[0], k[1], k[2]);
                      });
      });
}

Value MaxPool(Graph& g, const Value& x) {
  const Indices& s = x.shape();
  const Value padded = Pad(g, x, 1, -HUGE_VAL);
  return g.Map({s[0], s[1], (s[2] + 1) / 2, (s[3] + 1) / 2}, [&](const Indices& at) {
    return Reduce(CombinerKind::kMax, {{"r", 3}, {"s", 3}}, [&](const Indices& k) {
      return padded(at[0], at[1], at[2] * 2 + k[0], at[3] * 2 + k[1]);
    });
  });
}

Value BatchNorm(Graph& g, const Value& x, uint32_t seed) {
  const Shape channels = {x.shape()[1].As<IntImmNode>()->value};
  const Value gamma = g.Constant(SmallNumbers(kF32, channels, seed));
  const Value mean = g.Constant(SmallNumbers(kF32, channels, seed + 1));
  const Value scale = Each(g, gamma, [](const Expr& v) { return v * 0.5; });
  const Value shift = g.Map(mean.shape(), [&](const Expr& c) { return 1 - mean(c) * scale(c); });
  return g.Map(x.shape(),
               [&](const Indices& at) { return x.At(at) * scale(at[1]) + shift(at[1]); });
}

std::vector<std::vector<double>> RunOnHost(const Model& model, const Feeds& feeds) {
  std::vector<std::vector<double>> results;
  for (const Tensor& output : model.Run(feeds)) {
    if (output.type().is_float()) {
      results.push_back(FloatsOf(output));
    } else {
      const std::vector<int32_t> values = ValuesOf<int32_t>(output);
      results.emplace_back(values.begin(), values.end());
    }
  }
  return results;
}

void ExpectAsUnfused(const Graph& graph, const Model& model, const Feeds& feeds, double tolerance) {
  const Model plain = Compile(graph, "interp", {.fuse = false, .fold_constants = false});
  const std::vector<std::vector<double>> expected = RunOnHost(plain, feeds);
  const std::vector<std::vector<double>> actual = RunOnHost(model, feeds);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_THAT(actual[i], testing::Pointwise(testing::DoubleNear(tolerance), expected[i]))
        << "output " << i;
  }
}

}  // namespace codegen::graph
