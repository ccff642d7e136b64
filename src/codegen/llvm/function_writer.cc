#include "codegen/llvm/function_writer.h"

#include <fmt/core.h>

namespace codegen {

FunctionWriter::FunctionWriter() : names_([](std::string_view name) { return name == "entry"; }) {}

std::string FunctionWriter::NewName(std::string_view hint) { return "%" + names_.Take(hint); }

std::string FunctionWriter::Assign(std::string_view instruction, std::string_view hint) {
  std::string name = NewName(hint);
  Line(fmt::format("{} = {}", name, instruction));
  return name;
}

void FunctionWriter::Line(std::string_view instruction) {
  text_.append("  ").append(instruction) += '\n';
}

std::string FunctionWriter::Allocate(std::string_view type, int alignment, std::string_view hint) {
  std::string name = NewName(hint);
  allocations_ += fmt::format("  {} = alloca {}, align {}\n", name, type, alignment);
  return name;
}

void FunctionWriter::StartBlock(const std::string& name) {
  block_ = name;
  text_ += name.substr(1) + ":\n";
}

std::string FunctionWriter::Finish() const {
  return fmt::format("{{\nentry:\n{}{}}}\n", allocations_, text_);
}

}  // namespace codegen
