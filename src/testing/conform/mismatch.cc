#include <fmt/core.h>

#include "codegen/codegen/build.h"
#include "codegen/testing/conform.h"

namespace codegen {

std::string FindMismatch(const Program& program, const std::string& target,
                         const std::vector<Sizes>& sizes) {
  if (program.functions.empty() || sizes.empty()) throw Error("there is nothing to compare");
  const Module module = Build(program, target);
  for (const LoweredFunc& func : program.functions) {
    for (const Sizes& given : sizes) {
      const CheckReport report = Checker(func, {.sizes = given}).Check(module);
      if (report.passed()) continue;
      std::string call = func.name;
      for (const auto& [name, value] : CompleteSizes(func, given)) {
        call += fmt::format(" {}={}", name, value);
      }
      return fmt::format("{}: {}", call, report.ToString());
    }
  }
  return "";
}

}  // namespace codegen
