#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/interp/interpreter.h"
#include "codegen/ir/make.h"
#include "common/environment.h"
#include "common/tensors.h"
#include "simplify/passes.h"

namespace codegen {
namespace {

// Whether the launch guard takes 32-bit indices at these sizes.
bool IsNarrow(const LoweredFunc& func, const Sizes& sizes, const std::string& steps = "") {
  const Buffer answer = MakeBuffer({.name = "answer", .type = kBool});
  LoweredFunc probe;
  probe.params = {{answer, {}, Access::kOut}};
  probe.body = MakeStore(answer, {}, NarrowIndexCondition(func, Schedule::Parse(steps)));
  std::vector<Var> scalars = func.symbols;
  for (const Param& param : func.params) {
    if (param.scalar) scalars.push_back(param.scalar);
  }
  Arguments arguments;
  for (const Var& scalar : scalars) {
    probe.params.push_back({nullptr, scalar});
    arguments.emplace(scalar->name, sizes.contains(scalar->name) ? sizes.at(scalar->name) : 1);
  }
  return ValuesOf<bool>(Interpret(probe, arguments)[0])[0];
}

LoweredFunc Example(const std::string& name) {
  return ParseFile(SourceDir() / "examples" / (name + ".ir")).functions[0];
}

TEST(NarrowIndices, ServeEveryOrdinarySize) {
  EXPECT_TRUE(IsNarrow(Example("softmax"), {{"n", 1 << 14}, {"c", 1 << 15}}));
  EXPECT_TRUE(IsNarrow(Example("photo"), {{"h", 8000}, {"w", 8000}}));
  EXPECT_TRUE(IsNarrow(Example("gather"), {{"rows", 1 << 20}, {"c", 512}, {"n", 1 << 20}}));
  EXPECT_TRUE(IsNarrow(Example("block_sum"), {{"n", 1 << 29}}));
  EXPECT_TRUE(IsNarrow(Example("conv2d"), {{"n", 64},
                                           {"ci", 64},
                                           {"co", 128},
                                           {"h", 224},
                                           {"w", 224},
                                           {"kh", 7},
                                           {"kw", 7},
                                           {"pad", 3}}));
  EXPECT_TRUE(IsNarrow(ParseFunc(R"(func f(out y: f32[n, c]) {
                         parallel t in 0..n * c { y[t / c, t - t / c * c] = 1.0 } })"),
                       {{"n", 1 << 14}, {"c", 1 << 14}}));
}

TEST(NarrowIndices, CountThePointsThatSplitsAdd) {
  const LoweredFunc func =
      ParseFunc("func f(out y: i8[n, c]) { parallel i in 0..n, j in 0..c { y[i, j] = 1 } }");
  EXPECT_TRUE(IsNarrow(func, {{"n", 1 << 14}, {"c", 1 << 14}}, "split i 64; split j 128"));
  EXPECT_TRUE(IsNarrow(func, {{"n", 1 << 14}, {"c", 1 << 14}}, "fuse i j; split i_j 256"));
  EXPECT_FALSE(IsNarrow(func, {{"n", 3}, {"c", 3}}, "split i 65536; split j 65536"));
}

TEST(NarrowIndices, AreRefusedWhereAnyValueMayOverflow) {
  const auto narrow = [](const std::string& body, const Sizes& sizes) {
    return IsNarrow(ParseFunc("func f(p: index, out y: i8[n, c]) {" + body + "}"), sizes);
  };
  EXPECT_FALSE(narrow("y[2, 5] = 7", {{"n", 3}, {"c", 1 << 30}}));
  EXPECT_FALSE(narrow("parallel i in 0..n { y[i, 0] = i8(i * i % 7) }", {{"n", 1 << 16}}));
  EXPECT_FALSE(
      narrow("parallel i in 0..n { y[i, 0] = i8(i * p / 3) }", {{"n", 9}, {"p", -(1 << 28)}}));
  EXPECT_FALSE(narrow("y[0, 0] = i8(p * p * p + 1)", {{"p", int64_t{1} << 40}}));
  EXPECT_FALSE(
      narrow("parallel i in 0..p, j in 0..p { atomic add(y[0, 0], 1) }", {{"p", 1 << 16}}));
  EXPECT_FALSE(narrow("for i in 0..5000000000 { y[0, 0] = i8(i) }", {}));
  EXPECT_FALSE(narrow("parallel i in 0..n { alloc t: i8[p]\nt[0] = 1\ny[i, 0] = t[0] }",
                      {{"n", 1 << 16}, {"p", 1 << 16}}));
}

// Cuts every index to 32 bits, as a kernel with narrow indices does.
class Truncator : public IRMutator {
 public:
  Expr VisitExpr(const Expr& expr) override {
    const Expr result = IRMutator::VisitExpr(expr);
    return result.type().is_index() ? MakeCast(kIndex, MakeCast(kI32, result)) : result;
  }
  Buffer DefineBuffer(const Buffer& buffer) override { return buffer; }
};

LoweredFunc Widened(const std::string& body, LoweredFunc* original = nullptr) {
  const LoweredFunc func = ParseFunc(
      "func f(v: i32[n], w: i64[n], b: u8[n], out y: i64[n]) { parallel i in 0..n {" + body + "}}");
  if (original != nullptr) *original = func;
  return Apply(WidenUnboundedIndices, Guarded(func));
}

Arguments LargeValues() {
  return {{"v", TensorOf<int32_t>({INT32_MAX, INT32_MIN, 3, -70000, 1 << 30})},
          {"w", TensorOf<int64_t>({int64_t{1} << 32, 2, -(int64_t{5} << 33), INT32_MAX, 4})},
          {"b", TensorOf<uint8_t>({255, 0, 7, 40, 33})}};
}

TEST(WideIndices, KeepTheirValuesWhenIndicesHave32Bits) {
  for (const char* body : {
           "y[i] = i64(index(v[i]) * 3 + i)",
           "y[i] = i64(-index(v[i]) + abs(index(v[i])) / -1)",
           "let t = index(w[i])\ny[i] = i64(min(max(t, 0), n - 1) + t % n + (t & 7) + (t >> 31))",
           "y[i] = select(index(w[i]) == 0, 1, i64(index(u32(v[i])) / 2))",
           "y[i] = i64(i * 2654435761 % 1000003 + (1 << index(b[i] % 41)))",
           "y[i] = i64(index(f32(v[i]) * 8.0))",
           "var t: index = 1\nfor j in 0..12 { t = t * 9 + j }\ny[i] = i64(t)",
           "alloc t: index[2]\nt[0] = index(w[i])\nt[1] = i\ny[i] = i64(t[0] + t[1])",
           "y[i] = i64(reduce add(j in 0..n) { index(v[j]) })",
           "y[i] = i64(reduce min(j in 0..i) { j })",
           "y[i] = reduce add(j in index(b[i])..min(index(w[i]), 50)) { i64(j * 100000000) }",
           "y[i] = i64(extract(ramp(index(v[i]), 5, 4), 3))",
           "y[i] = if index(w[i]) >= 0 && index(w[i]) < n { w[index(w[i])] } else { -1 }",
       }) {
    LoweredFunc func;
    const LoweredFunc widened = Widened(body, &func);
    ExpectWellFormed(widened);
    ASSERT_TRUE(IsNarrow(func, {{"n", 5}})) << body;
    const LoweredFunc cut = widened.WithBody(Truncator().VisitStmt(widened.body));
    EXPECT_EQ(ValuesOf<int64_t>(Interpret(cut, LargeValues())[0]),
              ValuesOf<int64_t>(Interpret(func, LargeValues())[0]))
        << Print(widened);
  }
}

TEST(WideIndices, ReachIntoCombiners) {
  const LoweredFunc func = ParseFunc(R"(
    def both(a: index, b: index) -> index { a + b }
    func f(v: i32[n], w: i64[n], b: u8[n], out y: i64[]) {
      y[] = i64(reduce both(i in 0..n) identity(0) { index(w[i]) })
    })");
  const LoweredFunc widened = Apply(WidenUnboundedIndices, Guarded(func));
  EXPECT_EQ(CountOf("both(a: i64, b: i64) -> i64", Print(widened)), 1) << Print(widened);
  EXPECT_TRUE(Checker(func, {LargeValues()}).Check(widened).passed());
}

TEST(WideIndices, AreNotUsedWhereTheLaunchGuardSuffices) {
  for (const char* name : {"argmax", "block_sum", "conv2d", "gather", "histogram", "photo"}) {
    const LoweredFunc guarded = Guarded(Example(name));
    EXPECT_EQ(Print(Apply(WidenUnboundedIndices, guarded)), Print(guarded));
  }
  EXPECT_EQ(CountOf("i64(", Print(Widened("y[i] = w[min(max(index(v[i]), 0), n - 1) / 2]"))), 0);
}

TEST(WideIndices, ALoopThatDataMakesTooLongIsAnError) {
  const LoweredFunc widened = Widened("y[i] = reduce add(j in 0..index(w[i])) { w[i] }");
  EXPECT_THAT([&] { Interpret(widened, LargeValues()); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("too large for 32-bit indices")));
}

}  // namespace
}  // namespace codegen
