#pragma once

#include <cstdint>
#include <unordered_map>

#include "codegen/ir/nodes.h"

namespace codegen {

// What counts against the limits, with helpers inlined.
struct CodeSize {
  int64_t nodes = 0;
  int depth = 0;
  int nesting = 0;
};

// Checks the rules that no single node's constructor can. Each helper is checked once, however many
// functions call it. Every failure is a SourceError.
class Verifier {
 public:
  void Check(const LoweredFunc& func);
  // `caller` is where the first call stands, so that a chain of helpers cannot exhaust the stack.
  CodeSize Check(const Helper& helper, const CodeSize& caller = {});

 private:
  std::unordered_map<Helper, CodeSize> helpers_;
};

}  // namespace codegen
