#pragma once

// Expectations that compare with the interpreter, on random, small-integer and edge inputs. Each
// runs once for every entry of `sizes`; a size that is left out gets a small default.

#include <string>
#include <string_view>
#include <vector>

#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/testing/check.h"

namespace codegen {

// The first function of `text`.
LoweredFunc ParseFunc(std::string_view text);

// `func` verifies, and prints as text that parses back to the same text.
void ExpectWellFormed(const LoweredFunc& func);

// `after` is well formed, and computes what `before` does.
void ExpectSameMeaning(const LoweredFunc& before, const LoweredFunc& after,
                       const std::vector<Sizes>& sizes = {Sizes{}});

// One build for `target` computes what each function of the program means.
void ExpectMatches(const Program& program, const std::string& target,
                   const std::vector<Sizes>& sizes = {Sizes{}}, const BuildOptions& options = {});
void ExpectMatches(std::string_view text, const std::string& target,
                   const std::vector<Sizes>& sizes = {Sizes{}}, const BuildOptions& options = {});

// "n=3 c=5", for messages.
std::string ToString(const Sizes& sizes);

}  // namespace codegen
