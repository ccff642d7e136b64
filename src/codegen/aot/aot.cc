#include "codegen/codegen/aot.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/aot/c_entries.h"
#include "codegen/aot/c_header.h"
#include "codegen/aot/c_source.h"
#include "codegen/aot/entry_builder.h"
#include "codegen/printer/names.h"
#include "codegen/support/file.h"

#ifdef CODEGEN_HAS_LLVM
#include "codegen/llvm/aot_object.h"
#endif

namespace codegen {
namespace {

Target TargetFor(const std::filesystem::path& output, const std::string& text) {
  if (output.extension() != ".c" && output.extension() != ".o") {
    throw Error(fmt::format("'{}' must end in .c or .o", output.string()));
  }
  const std::string backend = output.extension() == ".c" ? "c" : "llvm";
  TargetSpec spec = TargetSpec::Parse(text.empty() ? backend : text);
  if (spec.backend != backend) {
    throw Error(fmt::format("a {} file comes from the target {}, not from {}",
                            output.extension().string(), backend, spec.backend));
  }
  // Without fused multiply-add, every architecture rounds alike.
  if (spec.options.try_emplace("cpu", "generic").second) spec.options.try_emplace("fma", "off");
  return ResolveTarget(spec.ToString());
}

bool IsIdentifier(std::string_view name) {
  const auto is_part = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  return !name.empty() && name[0] > '9' && name[0] != '_' && std::ranges::all_of(name, is_part);
}

void AddEntry(Entry entry, const std::string& name, AotModule& module) {
  if (!IsIdentifier(name))
    throw Error(fmt::format("'{}' cannot be the name of a C function", name));
  if (IsReservedInC(name) || IsGlobalName(module, name)) {
    throw Error(
        fmt::format("the name '{}' is taken in C; rename the function or give a prefix", name));
  }
  entry.name = name;
  module.entries.push_back(std::move(entry));
}

void NameParameters(AotModule& module) {
  for (Entry& entry : module.entries) {
    NameTable names([&](std::string_view name) {
      return IsReservedInC(name) || name == "context" || IsGlobalName(module, name);
    });
    for (const Parameter& parameter : entry.plan->parameters) {
      entry.parameter_names.push_back(names.Take(parameter.name));
    }
  }
}

std::string PrintCode(const AotModule& module, const Target& target, const std::string& header) {
#ifdef CODEGEN_HAS_LLVM
  if (target.spec.backend == "llvm") return CompileAotObject(module, target);
#endif
  if (header.find_first_of("\"\\\n") != std::string::npos) {
    throw Error(fmt::format("C cannot include a file named '{}'", header));
  }
  return PrintCSource(module, target, header);
}

}  // namespace

void BuildAheadOfTime(const Program& program, const std::filesystem::path& output,
                      const AotOptions& options) {
  const Target target = TargetFor(output, options.target);
  const PlannedProgram planned = PlanProgram(program, target, options.build);
  AotModule module{.entries = {}, .kernels = planned.kernels.front()};
  for (const FunctionPlan& plan : planned.plan.functions) {
    AddEntry(EntryBuilder(planned, plan, program[plan.name]).Build(), options.prefix + plan.name,
             module);
  }
  NameParameters(module);

  const auto header = std::filesystem::path(output).replace_extension(".h");
  WriteFileAtomically(output, PrintCode(module, target, header.filename().string()));
  try {
    WriteFileAtomically(header, PrintHeader(module, target.spec.ToString()));
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::remove(output, ignored);
    throw;
  }
}

}  // namespace codegen
