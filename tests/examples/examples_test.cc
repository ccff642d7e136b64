// Every example, built once for each target and compared with the interpreter at many sizes.

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "codegen/codegen/backend.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"

namespace codegen {
namespace {

struct Example {
  std::string name;
  // Beside all zeros and all ones.
  std::vector<Sizes> small;
  // Of 2^20 elements or more.
  std::vector<Sizes> large;
  // Only `./dev test --full` runs these.
  std::vector<Sizes> slow = {};
  // Whether it has atomics or barriers.
  bool needs_compute_shaders = false;
};

void PrintTo(const Example& example, std::ostream* out) { *out << example.name; }

std::vector<Example> Examples() {
  const std::vector<Sizes> vectors = {{{"n", 2}}, {{"n", 63}}, {{"n", 257}}, {{"n", 4099}}};
  const std::vector<Sizes> long_vector = {{{"n", 1048583}}};
  const std::vector<Sizes> matrices = {{{"n", 0}, {"c", 5}},  {{"n", 5}, {"c", 0}},
                                       {{"n", 1}, {"c", 67}}, {{"n", 67}, {"c", 1}},
                                       {{"n", 7}, {"c", 19}}, {{"n", 33}, {"c", 301}}};
  const std::vector<Sizes> long_rows = {{{"n", 15}, {"c", 70001}}};
  const std::vector<Sizes> other_shapes = {
      {{"n", 70001}, {"c", 15}}, {{"n", 1025}, {"c", 1027}}, {{"n", 1}, {"c", 1048583}}};
  const auto conv = [](int64_t n, int64_t channels, int64_t h, int64_t w, int64_t kernel,
                       int64_t stride, int64_t pad) {
    return Sizes{{"n", n},       {"ci", channels}, {"co", channels + 1}, {"h", h},    {"w", w},
                 {"kh", kernel}, {"kw", kernel},   {"stride", stride},   {"pad", pad}};
  };
  return {
      {"argmax", matrices, long_rows, other_shapes},
      {"block_sum", vectors, long_vector, {}, true},
      {"conv2d",
       {conv(2, 3, 9, 13, 3, 1, 1), conv(1, 2, 11, 17, 5, 2, 2), conv(1, 1, 2, 2, 5, 3, 0),
        conv(1, 0, 3, 3, 1, 1, 4)},
       {conv(1, 1, 15, 70001, 3, 2, 1)},
       {conv(2, 16, 181, 183, 3, 1, 1)}},
      {"elementwise", matrices, long_rows, other_shapes},
      {"gather", matrices, long_rows, other_shapes},
      {"histogram", vectors, long_vector, {}, true},
      {"layer_norm", matrices, long_rows, other_shapes},
      {"matmul",
       {{{"m", 3}, {"k", 0}, {"n", 5}},
        {{"m", 7}, {"k", 19}, {"n", 5}},
        {{"m", 67}, {"k", 33}, {"n", 131}}},
       {{{"m", 15}, {"k", 70001}, {"n", 2}}, {{"m", 15}, {"k", 3}, {"n", 70001}}},
       {{{"m", 1025}, {"k", 1023}, {"n", 1027}}}},
      {"photo",
       {{{"h", 1}, {"w", 9}}, {{"h", 9}, {"w", 1}}, {{"h", 19}, {"w", 37}}},
       {{{"h", 4}, {"w", 70001}}},
       {{{"h", 513}, {"w", 515}}}},
      {"prefix_sum", vectors, long_vector},
      {"scan", vectors, long_vector},
      {"softmax", matrices, long_rows, other_shapes},
      {"sum", vectors, long_vector},
      {"transpose", matrices, long_rows, other_shapes},
  };
}

class ExampleTest : public testing::TestWithParam<Example> {
 protected:
  const Program program_ = ParseFile(SourceDir() / "examples" / (GetParam().name + ".ir"));
  const LoweredFunc& func_ = program_.functions.at(0);

  static bool MustBeRefused(const std::string& target) {
    return GetParam().needs_compute_shaders &&
           ResolveTarget(target).fragments == FragmentUse::kOnly;
  }

  std::map<std::string, Module> BuildForEachTarget() const {
    std::map<std::string, Module> modules;
    for (const std::string& target : TestTargets()) {
      try {
        modules.emplace(target, Build(program_, target));
        EXPECT_FALSE(MustBeRefused(target)) << target << " no longer refuses it";
      } catch (const UnsupportedError& error) {
        EXPECT_TRUE(MustBeRefused(target)) << target << ": " << error.what();
      } catch (const Error& error) {
        ADD_FAILURE() << target << ": " << error.what();
      }
    }
    return modules;
  }

  void ExpectAllMatch(const std::map<std::string, Module>& modules, const CheckOptions& options) {
    Checker checker(func_, options);
    for (const auto& [target, module] : modules) {
      const CheckReport report = checker.Check(module);
      EXPECT_TRUE(report.passed())
          << target << " with " << ToString(options.sizes) << ": " << report.failure;
    }
  }
};

TEST_P(ExampleTest, MatchesAtEverySize) {
  const std::map<std::string, Module> modules = BuildForEachTarget();
  for (const int64_t extent : {0, 1}) {
    Sizes sizes;
    for (const Var& symbol : func_.symbols) sizes[symbol->name] = extent;
    ExpectAllMatch(modules, {.sizes = sizes});
  }
  for (const Sizes& sizes : GetParam().small) ExpectAllMatch(modules, {.sizes = sizes});
  for (const Sizes& sizes : GetParam().large) {
    CheckOptions options{.sizes = sizes};
    // Small integers keep a long sum exact, so they are the style that shows the most.
    if (!IsFullRun()) options.styles = {InputStyle::kSmallIntegers};
    ExpectAllMatch(modules, options);
  }
  if (!IsFullRun()) return;
  for (const Sizes& sizes : GetParam().slow) ExpectAllMatch(modules, {.sizes = sizes});
}

TEST_P(ExampleTest, EveryPassKeepsTheMeaning) {
  Checker checker(func_);
  for (const std::string& target : TestTargets()) {
    if (MustBeRefused(target)) continue;
    Stmt previous = func_.body;
    const auto check = [&](const std::string& pass, const LoweredFunc& result) {
      if (result.body.SameAs(previous) || HasFailure()) return;
      previous = result.body;
      SCOPED_TRACE(target + " after " + pass);
      ExpectWellFormed(result);
      const CheckReport report = checker.Check(result, ResolveTarget(target).flushes_denormals);
      EXPECT_TRUE(report.passed()) << report.failure;
    };
    Emit(program_, ResolveTarget(target), {.sizes = {}, .schedules = {}, .after_pass = check});
  }
}

INSTANTIATE_TEST_SUITE_P(, ExampleTest, testing::ValuesIn(Examples()),
                         [](const auto& info) { return info.param.name; });

TEST(Examples, NoneIsLeftOut) {
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(SourceDir() / "examples")) {
    if (entry.path().extension() == ".ir") files.insert(entry.path().stem());
  }
  std::set<std::string> listed;
  for (const Example& example : Examples()) listed.insert(example.name);
  EXPECT_EQ(listed, files);
}

}  // namespace
}  // namespace codegen
