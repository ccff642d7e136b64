#pragma once

// A GoogleTest matcher for IR text or a Program. Only this header needs GoogleTest.
//
//   EXPECT_THAT(text, codegen::MatchesInterpreterOn("opencl", {{{"n", 0}}, {{"n", 1001}}}));

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/ir/text.h"
#include "codegen/testing/conform.h"

namespace codegen {

class MatchesInterpreterOn {
 public:
  using is_gtest_matcher = void;

  explicit MatchesInterpreterOn(std::string target, std::vector<Sizes> sizes = {Sizes{}})
      : target_(std::move(target)), sizes_(std::move(sizes)) {}

  bool MatchAndExplain(const Program& program, std::ostream* out) const {
    const std::string mismatch = FindMismatch(program, target_, sizes_);
    if (out != nullptr) *out << mismatch;
    return mismatch.empty();
  }
  bool MatchAndExplain(std::string_view text, std::ostream* out) const {
    return MatchAndExplain(Parse(text), out);
  }

  void DescribeTo(std::ostream* out) const { *out << "matches the interpreter on " << target_; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "differs from the interpreter on " << target_;
  }

 private:
  std::string target_;
  std::vector<Sizes> sizes_;
};

// GoogleTest finds this, and shows a Program as text.
inline void PrintTo(const Program& program, std::ostream* out) { *out << "\n" << Print(program); }

}  // namespace codegen
