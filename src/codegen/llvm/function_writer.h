#pragma once

#include <string>
#include <string_view>

#include "codegen/printer/names.h"

namespace codegen {

// Writes the basic blocks of one function of LLVM IR.
class FunctionWriter {
 public:
  FunctionWriter();

  // A name for a value or a block: "%sum".
  std::string NewName(std::string_view hint);
  // Appends an instruction that has a result, and gives the result's name.
  std::string Assign(std::string_view instruction, std::string_view hint = "t");
  void Line(std::string_view instruction);
  // Stack memory, allocated on entry so that LLVM can put it in registers.
  std::string Allocate(std::string_view type, int alignment, std::string_view hint);

  void StartBlock(const std::string& name);
  const std::string& current_block() const { return block_; }

  // The body, in braces.
  std::string Finish() const;

 private:
  NameTable names_;
  std::string block_ = "%entry";
  std::string allocations_;
  std::string text_;
};

}  // namespace codegen
