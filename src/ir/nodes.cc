#include "codegen/ir/nodes.h"

#include <fmt/core.h>

namespace codegen {

LoweredFunc LoweredFunc::WithBody(Stmt new_body) const {
  LoweredFunc result = *this;
  result.body = std::move(new_body);
  return result;
}

const LoweredFunc& Program::operator[](const std::string& name) const {
  std::string known;
  for (const LoweredFunc& func : functions) {
    if (func.name == name) return func;
    known += (known.empty() ? "" : ", ") + func.name;
  }
  throw Error(fmt::format("there is no function '{}'; the program has: {}", name, known));
}

}  // namespace codegen
