#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "ir/refusal.h"

namespace codegen {
namespace {

using ::testing::HasSubstr;

constexpr const char* kSignature = "func f(x: i32[n], k: index, out y: i32[n]) {\n";

TEST(Verify, RefusesBodiesThatBreakARule) {
  const std::pair<std::string, std::string> cases[] = {
      {"x[0] = 1", "'x' is an input"},
      {"atomic add(x[0], 1)", "'x' is an input"},
      {"view v: u8[4] = x; v[0] = 1", "'x' is an input"},
      {"alloc t: f32[index(x[0])]", "the shape of 't' depends on data"},
      {"let m = index(x[0]); let l = m + 1; alloc t: f32[l]", "depends on data"},
      {"for i in 0..index(x[0]) { alloc t: f32[i] }", "depends on data"},
      {"let m = reduce max(j in 0..n) { j }; alloc t: f32[m]", "depends on data"},
      {"y[0] = reduce add(j in 0..n) { y[j] = 1; 2 }", "cannot write 'y'"},
      {"var t: i32 = 0; y[0] = { t = 1; t }", "cannot write 't'"},
      {"y[0] = { view v: i32[n] = y; v[0] = 1; 2 }", "cannot write 'y'"},
      {"barrier", "must be inside a loop on threads"},
      {"parallel t in 0..4 on thread.x { y[t] = { barrier; 1 } }", "cannot be inside a fold"},
      {"for i in 0..n on group.x {}", "only a `parallel` loop"},
      {"for i in 0..4 vectorized {}", "only a `parallel` loop"},
      {"parallel i in 0..4 on subgroup {}", "only a reduce"},
      {"y[0] = reduce add(i in 0..2, j in 0..2 on subgroup) { 1 }", "with one axis"},
      {"parallel i in 0..n on group.x, j in 0..n on group.x {}", "has this binding already"},
      {"parallel i in 0..4 on thread.x, j in 0..n on group.x {}", "inside a loop on threads"},
      {"kernel a { kernel b {} }", "a kernel cannot be inside"},
      {"parallel i in 0..n { kernel a {} }", "a kernel cannot be inside"},
      {"alloc t: u8[n, 3] image", "[height, width, 4]"},
  };
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(RefusalOfText(kSignature + body + "}"), HasSubstr(cause)) << body;
  }
}

TEST(Verify, RefusesSignaturesAndHelpersThatBreakARule) {
  const std::pair<std::string, std::string> cases[] = {
      {"func f(x: f32[n + 1]) {}", "no argument gives 'n' a value"},
      {"func f(x: f32[n], x: f32) {}", "'x' names two"},
      {"func f(x: f32[n], n: f32[2]) {}", "'n' names two"},
      {"func f(x: index[2]) {}", "cannot hold index"},
      {"func f(a: f32x4) {}", "vector type"},
      {"func f(x: f32[2] shared) {}", "cannot be shared"},
      {"func f(x: f32[-2]) {}", "negative extent"},
      {"func f(x: i32[1], out y: f32[index(x[0])]) {}", "depends on data"},
      {"func f(x: i32[1]) where x[0] > 0 {}", "a precondition can use only"},
      {"def g(a: index) -> index { a } func f(x: f32[g(1)]) {}", "cannot call a helper"},
      {"def g(a: f32) -> f32 { fault \"no\"; a }", "cannot raise a fault"},
      {"def g(a: index) -> f32 { alloc t: f32[a]; 0 }", "depends on data"},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(RefusalOfText(text), HasSubstr(cause)) << text;
}

TEST(Verify, AcceptsShapesFromSymbolsAndPrivateWritesInFolds) {
  EXPECT_NO_THROW(Parse(std::string(kSignature) + R"(
    let m = n * k
    for i in 0..m { alloc t: f32[i + 1] }
    y[0] = reduce add(j in 0..n) {
      var t = x[j]
      if t < 0 { fault "negative" }
      t = t * t
      t
    }
    y[1] = y[0]
  })"));
}

std::string RefusalOfBody(const Stmt& body) {
  return RefusalOf([&] { Verify(LoweredFunc{}.WithBody(body)); });
}

TEST(Verify, KnowsVariablesByIdentity) {
  const Var t = MakeVar("t");
  const Stmt define = MakeLet(t, MakeIndex(1));
  const Stmt use = MakeLet(MakeVar("u"), t);
  EXPECT_THAT(RefusalOfBody(MakeBlock({MakeLet(MakeVar("t"), MakeIndex(1)), use})),
              HasSubstr("'t' is used but not defined"));
  EXPECT_THAT(RefusalOfBody(MakeBlock({MakeIf(MakeBool(true), define), use})),
              HasSubstr("'t' is used outside its scope"));
  EXPECT_THAT(RefusalOfBody(MakeIf(MakeBool(true), define, define)), HasSubstr("defined twice"));
}

TEST(Verify, StopsEarlyInADagThatIsHugeAsATree) {
  Expr value = MakeIndex(1);
  for (int i = 0; i < 100; ++i) value = value + value;
  EXPECT_THAT(RefusalOfBody(MakeLet(MakeVar("t"), value)), HasSubstr("over the limit"));
}

}  // namespace
}  // namespace codegen
