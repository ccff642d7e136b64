// Whole models on every target.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "codegen/ir/text.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "layers.h"

namespace codegen::graph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using ModelOn = TargetTest;

bool HasOnlyFragments(const std::string& target) {
  return target.find("stage=fragment") != std::string::npos || target.ends_with("version=300");
}

TEST_P(ModelOn, ADenseLayerGivesTheValuesWorkedOutByHand) {
  Graph g;
  const Value x = g.Input("x", kF32, {g.Symbol("n"), 2});
  const Value weights = g.Constant(TensorOf<float>({1, 2, -3, 4, 5, -6}, {3, 2}));
  const Value bias = g.Constant(TensorOf<float>({0.5, 0, 100}));
  g.Output("y", Relu(g, Add(g, MatMul(g, x, Transpose(g, weights, {1, 0})), bias)));
  const Model model = Compile(g, GetParam());
  EXPECT_EQ(model.call_count(), 1);
  EXPECT_THAT(RunOnHost(model, {{"x", TensorOf<float>({1, 1, 10, 2}, {2, 2})}})[0],
              ElementsAre(3.5, 1, 99, 14.5, 0, 138));
  EXPECT_THAT(model.Run({{"x", Tensor::Empty(kF32, {0, 2})}})[0].shape(), ElementsAre(0, 3));
}

TEST_P(ModelOn, AResidualNetwork) {
  Graph g;
  const auto block = [&](const Value& x, const Shape& weights, int stride, uint32_t seed) {
    return BatchNorm(g, Conv(g, x, g.Constant(SmallNumbers(kF32, weights, seed)), stride), seed);
  };
  const Value image = g.Input("image", kF32, {g.Symbol("n"), 3, 13, 11});
  const Value stem = MaxPool(g, Relu(g, block(image, {16, 3, 3, 3}, 1, 1)));
  const Value sum = Add(g, block(stem, {20, 16, 3, 3}, 2, 3), block(stem, {20, 16, 1, 1}, 2, 5));
  const Value flat = g.Reshape(Relu(g, sum), {image.shape()[0], -1});
  g.Output("y", MatMul(g, flat, g.Constant(SmallNumbers(kF32, {240, 5}))));
  const Model model = Compile(g, GetParam());
  // Three convolutions, the pool and the classifier.
  EXPECT_EQ(model.call_count(), 5) << model.ir();
  ExpectAsUnfused(g, model, {{"image", SmallNumbers(kF32, {2, 3, 13, 11})}});
}

TEST_P(ModelOn, AttentionServesEveryLength) {
  Graph g;
  const Var batch = g.Symbol("batch");
  const Var length = g.Symbol("length");
  const Value x = g.Input("x", kF32, {batch, length, 16});
  const auto dense = [&](const Value& from, uint32_t seed) {
    return Add(g, MatMul(g, from, g.Constant(SmallNumbers(kF32, {16, 16}, seed))),
               g.Constant(SmallNumbers(kF32, {16}, seed)));
  };
  const auto heads = [&](uint32_t seed, const std::vector<int>& order) {
    return Transpose(g, g.Reshape(dense(x, seed), {batch, length, -1, 8}), order);
  };
  const Value weights = Softmax(g, MatMul(g, heads(1, {0, 2, 1, 3}), heads(2, {0, 2, 3, 1})));
  const Value mixed = Transpose(g, MatMul(g, weights, heads(3, {0, 2, 1, 3})), {0, 2, 1, 3});
  g.Output("y", LayerNorm(g, Add(g, dense(g.Reshape(mixed, {batch, length, 16}), 4), x)));
  const Model model = Compile(g, GetParam());
  // Six products, the softmax and the norm. The three projections are one function.
  EXPECT_EQ(model.call_count(), 8) << model.ir();
  EXPECT_EQ(Parse(model.ir()).functions.size(), 6);
  for (const Shape& shape : {Shape{2, 5, 16}, Shape{1, 19, 16}, Shape{3, 1, 16}, Shape{0, 4, 16}}) {
    ExpectAsUnfused(g, model, {{"x", SmallNumbers(kF32, shape)}}, 1e-5);
  }
}

TEST_P(ModelOn, AGatherIsCheckedAgainstTheViewThatItReads) {
  Graph g;
  const Value x = g.Input("x", kI32, {6});
  const Value at = g.Input("at", kI32, {2});
  const Value head = g.Map({3}, [&](const Expr& i) { return x(i); });
  g.SetLabel("/layer.0/Gather");
  g.Output("y", g.Map({2}, [&](const Expr& i) { return head(MakeCast(kIndex, at(i))); }));
  const Model model = Compile(g, GetParam());
  const Tensor numbers = TensorOf<int32_t>({10, 11, 12, 13, 14, 15});
  const auto pick = [&](int32_t second) {
    return RunOnHost(model, {{"x", numbers}, {"at", TensorOf<int32_t>({2, second})}})[0];
  };
  EXPECT_THAT([&] { pick(4); }, ThrowsMessage<Error>(HasSubstr("layer_0_Gather")));
  EXPECT_THAT(pick(0), ElementsAre(12, 10));
}

TEST_P(ModelOn, ScansScattersAndAUsersFunctionAreNodes) {
  Graph g;
  const Value x = g.Input("x", kI32, {g.Symbol("n"), 2});
  const Value sums = g.Scan(CombinerKind::kAdd, x, 0);
  const Program user = Parse(R"(
    func spread(x: i32[n, c], by: index, inout total: i32[n, c], out y: i32[n + by]) {
      parallel i in 0..n, j in 0..c { total[i, j] = total[i, j] + x[i, j] }
      parallel i in 0..n { y[i + by] = x[i, 0] }
    })");
  const std::vector<Value> results = g.Call(user["spread"], {sums, MakeIndex(2), x});
  g.Output("total", results[0]);
  g.Output("shifted", Relu(g, results[1]));
  const Feeds feeds = {{"x", TensorOf<int32_t>({1, 0, 2, 1, 3, 0}, {3, 2})}};
  EXPECT_THAT(RunOnHost(Compile(g, GetParam()), feeds),
              ElementsAre(ElementsAre(2, 0, 5, 2, 9, 1), ElementsAre(0, 0, 1, 3, 6)));

  const auto by_last_column = [&](const Expr& i, const Expr& j) {
    return std::vector{MakeCast(kIndex, x(i, 1)), j};
  };
  g.Output("replaced", g.Scatter(x, sums, by_last_column));
  g.Output("added", g.Scatter(x, sums, by_last_column, Op::kAdd));
  try {
    const std::vector<std::vector<double>> outputs = RunOnHost(Compile(g, GetParam()), feeds);
    EXPECT_THAT(outputs[2], ElementsAre(6, 1, 3, 1, 3, 0));
    EXPECT_THAT(outputs[3], ElementsAre(8, 1, 5, 2, 3, 0));
  } catch (const UnsupportedError& error) {
    EXPECT_TRUE(HasOnlyFragments(GetParam())) << error.what();
  }
}

TEST_P(ModelOn, ASumOfManyInputsStaysWithinTheTargetsLimits) {
  Graph g;
  Feeds feeds;
  Value sum;
  for (int i = 0; i < 70; ++i) {
    const std::string name = "x" + std::to_string(i);
    const Value x = g.Input(name, kI32, {3});
    sum = sum ? Add(g, sum, x) : x;
    feeds[name] = TensorOf<int32_t>({i, 1, -i});
  }
  g.Output("y", sum);
  EXPECT_THAT(RunOnHost(Compile(g, GetParam()), feeds)[0], ElementsAre(2415, 70, -2415));
}

TEST_P(ModelOn, ThreadsShareAModel) {
  Graph g;
  const Value x = g.Input("x", kI32, {g.Symbol("n")});
  g.Output("y", Add(g, g.Scan(CombinerKind::kAdd, Relu(g, x), 0), x));
  const Model model = Compile(g, GetParam());
  std::vector<std::jthread> threads;
  for (int n = 1; n <= 4; ++n) {
    threads.emplace_back([&, n] {
      for (int run = 0; run < 10; ++run) {
        EXPECT_EQ(RunOnHost(model, {{"x", TensorOf(std::vector<int32_t>(n, run))}})[0].back(),
                  (n + 1) * run);
      }
    });
  }
}

CODEGEN_INSTANTIATE_FOR_TARGETS(ModelOn, TestTargets());

}  // namespace
}  // namespace codegen::graph
