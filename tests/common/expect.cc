#include "common/expect.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace codegen {

LoweredFunc ParseFunc(std::string_view text) { return Parse(text).functions.at(0); }

void ExpectWellFormed(const LoweredFunc& func) {
  const std::string text = Print(func);
  try {
    Verify(func);
    EXPECT_EQ(Print(ParseFunc(text)), text);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what() << "\nin\n" << text;
  }
}

void ExpectSameMeaning(const LoweredFunc& before, const LoweredFunc& after,
                       const std::vector<Sizes>& sizes) {
  ExpectWellFormed(after);
  for (const Sizes& size : sizes) {
    const CheckReport report = Checker(before, {.sizes = size}).Check(after);
    ASSERT_TRUE(report.passed()) << ToString(CompleteSizes(before, size)) << ": "
                                 << report.ToString() << "\nin\n"
                                 << Print(after);
  }
}

void ExpectMatches(const Program& program, const std::string& target,
                   const std::vector<Sizes>& sizes, const BuildOptions& options) {
  const Module module = Build(program, target, options);
  for (const LoweredFunc& func : program.functions) {
    for (const Sizes& size : sizes) {
      const CheckReport report = Checker(func, {.sizes = size}).Check(module);
      EXPECT_TRUE(report.passed())
          << func.name << " on " << target << " with " << ToString(CompleteSizes(func, size))
          << ": " << report.ToString();
    }
  }
}

void ExpectMatches(std::string_view text, const std::string& target,
                   const std::vector<Sizes>& sizes, const BuildOptions& options) {
  ExpectMatches(Parse(text), target, sizes, options);
}

std::string ToString(const Sizes& sizes) {
  std::string text;
  for (const auto& [name, value] : sizes) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  }
  return text;
}

}  // namespace codegen
