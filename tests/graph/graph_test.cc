// Building graphs, and what the passes make of them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/ir/text.h"
#include "common/tensors.h"
#include "layers.h"

namespace codegen::graph {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Graph, ConvBatchNormReluIsOneKernel) {
  Graph g;
  const Value x = g.Input("x", kF32, {1, 3, 8, 8});
  g.Output("y",
           Relu(g, BatchNorm(g, Conv(g, x, g.Constant(SmallNumbers(kF32, {4, 3, 3, 3})), 1), 1)));
  const Model model = Compile(g, "llvm");
  EXPECT_EQ(model.Profile({{"x", SmallNumbers(kF32, {1, 3, 8, 8})}}).size(), 1);
  EXPECT_EQ(model.Memory().activations, 0);
  EXPECT_EQ(model.Memory().weights, (4 * 27 + 4 + 4) * 4);
}

TEST(Graph, AProductDoesNotRecomputeItsOperand) {
  Graph g;
  const Value x = g.Input("x", kF32, {8, 8});
  g.Output("y", MatMul(g, Relu(g, x), x));
  EXPECT_EQ(Compile(g, "interp").call_count(), 2);
}

TEST(Graph, ShapeTensorsAreKnownInTermsOfTheSymbols) {
  Graph g;
  const Var n = g.Symbol("n");
  const Value x = g.Input("x", kF32, {n, 6});
  const Value shape = g.Map({2}, [&](const Expr& i) { return Select(Eq(i, 0), n, MakeIndex(6)); });
  const Value factors = g.Constant(TensorOf<int64_t>({2, 1}));
  const Value size = g.Map({1}, [&](const Expr&) {
    return Reduce(CombinerKind::kMul, {{"k", 2}},
                  [&](const Expr& k) { return shape(k) * factors(k); });
  });
  const auto indices = g.EvaluateIndices(size);
  ASSERT_TRUE(indices.has_value());
  EXPECT_TRUE(g.CanProve(Eq(indices.value_or(std::vector<Expr>()).at(0), n * 12)));
  EXPECT_FALSE(g.Evaluate(size));
  EXPECT_FALSE(g.EvaluateIndices(g.Map({1}, [&](const Expr&) { return MakeCast(kI64, x(0, 0)); })));
  EXPECT_THAT(ValuesOf<int64_t>(g.Evaluate(Add(g, factors, factors)).value_or(Tensor())),
              ElementsAre(4, 2));
}

TEST(Graph, EachOutputHasMemoryOfItsOwn) {
  Graph g;
  const Value x = g.Input("x", kI32, {2, 2});
  const Value twice = Add(g, x, x);
  g.Output("input", x);
  g.Output("constant", g.Constant(TensorOf<int32_t>({7})));
  g.Output("twice", twice);
  g.Output("flat", g.Reshape(twice, {4}));
  const Model model = Compile(g, "interp");
  const Tensor given = TensorOf<int32_t>({1, 2, 3, 4}, {2, 2});
  for (int run = 0; run < 2; ++run) {
    const std::vector<Tensor> outputs = model.Run({{"x", given}});
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_EQ(std::exchange(outputs[i].data<int32_t>()[0], -1), std::vector({1, 7, 2, 2})[i]);
    }
  }
}

TEST(Graph, ActivationsShareMemory) {
  Graph g;
  Value x = g.Input("x", kF32, {g.Symbol("n"), 64});
  for (const int64_t width : {256, 64, 512, 32, 128, 64, 64, 300, 16}) {
    const int64_t depth = x.shape()[1].As<IntImmNode>()->value;
    x = MatMul(g, x, g.Constant(SmallNumbers(kF32, {depth, width})));
  }
  g.Output("y", x);
  const MemoryUse use = Compile(g, "interp").Memory({{"n", 100}});
  EXPECT_EQ(use.live_peak, 100 * (64 + 512) * 4);
  EXPECT_EQ(use.activations, use.live_peak);
}

TEST(Graph, AVeryDeepChainIsCutIntoFunctionsThatRepeat) {
  Graph g;
  Value x = g.Input("x", kI32, {2});
  for (int i = 0; i < 5000; ++i) x = g.Map({2}, [&](const Expr& j) { return x(j) + 1; });
  g.Output("y", x);
  const Model model = Compile(g, "interp");
  EXPECT_LE(Parse(model.ir()).functions.size(), 2);
  EXPECT_THAT(RunOnHost(model, {{"x", TensorOf<int32_t>({0, 7})}})[0], ElementsAre(5000, 5007));
}

TEST(Graph, NamesCannotChangeTheCode) {
  Graph g;
  g.SetLabel("*/ float x; // \"\n\xff");
  const Value x = g.Input("y; }", kI32, {g.Symbol("x0"), g.Symbol("y"), g.Symbol("a b\n")});
  g.Output("", Add(g, x, x));
  EXPECT_THAT(RunOnHost(Compile(g, "c"), {{"y; }", TensorOf<int32_t>({4}, {1, 1, 1})}})[0],
              ElementsAre(8));
}

TEST(Graph, ProgressCanEndACompile) {
  Graph g;
  g.Output("y", Relu(g, g.Input("x", kF32, {2})));
  std::vector<int> seen;
  Compile(g, "interp", {.progress = [&](int done, int total) { seen.push_back(total - done); }});
  EXPECT_THAT(seen, ElementsAre(1, 0));
  EXPECT_THROW(Compile(g, "interp", {.progress = [](int, int) { throw std::bad_cast(); }}),
               std::bad_cast);
}

TEST(Graph, WrongFeedsAreNamed) {
  Graph g;
  const Var n = g.Symbol("n");
  g.SetLabel("halves");
  const Value a = g.Input("a", kF32, {n});
  const Value sum = Add(g, a, g.Input("b", kF32, {n}));
  g.Output("y", g.Reshape(sum, {2, -1}));
  const Model model = Compile(g, "interp");
  const auto run = [&](const Feeds& feeds) { return [&model, feeds] { model.Run(feeds); }; };
  const Tensor four = Tensor::Zeros(kF32, {4});
  const Tensor three = Tensor::Zeros(kF32, {3});
  EXPECT_THAT(run({{"a", four}}),
              ThrowsMessage<Error>(HasSubstr("'b' is missing; it must be f32[n]")));
  EXPECT_THAT(run({{"a", four}, {"b", four}, {"c", four}}),
              ThrowsMessage<Error>(HasSubstr("no input 'c'; the inputs are: a, b")));
  EXPECT_THAT(run({{"a", four}, {"b", Tensor::Zeros(kI32, {4})}}),
              ThrowsMessage<Error>(HasSubstr("'b' must be f32[n], but is i32[4]")));
  EXPECT_THAT(run({{"a", four}, {"b", three}}),
              ThrowsMessage<ShapeError>(HasSubstr("'b' must be f32[n] (n = 4), but is f32[3]")));
  EXPECT_THAT(
      run({{"a", three}, {"b", three}}),
      ThrowsMessage<ShapeError>(AllOf(HasSubstr("halves: f32[n] cannot"), HasSubstr("n = 3"))));
  EXPECT_THAT(model.Run({{"a", four}, {"b", four}})[0].shape(), ElementsAre(2, 2));
}

TEST(Graph, WrongNodesAreRefused) {
  Graph g;
  Graph other;
  const Value x = g.Input("x", kI32, {6});
  const auto says = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  EXPECT_THAT([&] { Relu(other, x); }, says("another graph"));
  EXPECT_THAT([&] { g.Input("x", kI32, {1}); }, says("'x' already"));
  EXPECT_THAT([&] { g.Input("z", kI32, {MakeCast(kIndex, x(0))}); }, says("a tensor's elements"));
  EXPECT_THAT([&] { g.Input("z", kI32, {other.Symbol("m")}); }, says("'m' is neither"));
  EXPECT_THAT([&] { g.Reshape(x, {4, -1}); }, says("i32[6] cannot be reshaped to i32[4, -1]"));
  EXPECT_THAT([&] { g.Reshape(x, {0, -1}); }, says("cannot be inferred"));
  EXPECT_THAT([&] { g.Scan(CombinerKind::kAdd, x, 1); }, says("no axis 1"));
  const Program user = Parse("func f(x: i32[5], out y: i32[]) { y = x[0] }");
  EXPECT_THAT([&] { g.Call(user["f"], {x}); }, says("'x' must be i32[5], but is i32[6]"));
  EXPECT_THAT([&] { Compile(other, "interp"); }, says("no input gives the symbol 'm'"));
}

}  // namespace
}  // namespace codegen::graph
