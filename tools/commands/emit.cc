#include <fmt/format.h>

#include <algorithm>

#include "codegen/codegen/backend.h"
#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "commands/list.h"
#include "diff.h"
#include "options.h"

namespace codegen::cli {
namespace {

constexpr const char* kEveryPass = "all";
// Stands for the program as it was read.
constexpr const char* kParsePass = "parse";

std::vector<std::string> PassNames(const Target& target) {
  std::vector<std::string> names = {kParsePass};
  for (const Pass& pass : PassesFor(target)) names.push_back(pass.name);
  return names;
}

// Lowers functions as far as one pass, and appends what was asked for as it goes: if a pass fails,
// its input has been shown.
class PassViewer {
 public:
  PassViewer(const CommandLine& line, const Target& target, std::string& output)
      : target_(target),
        wanted_(line.Value("--after", kEveryPass)),
        as_diff_(line.Has("--diff")),
        output_(output) {
    const std::vector<std::string> names = PassNames(target);
    if (wanted_ != kEveryPass && std::ranges::find(names, wanted_) == names.end()) {
      throw Error(fmt::format("there is no pass '{}'; the passes are: {}", wanted_,
                              fmt::join(names, ", ")));
    }
    last_ = wanted_ == kEveryPass ? names.back() : wanted_;
  }

  void Show(const LoweredFunc& func, BuildOptions options) {
    options.sizes = IndexSizes(options.sizes, {{func}});
    options.after_pass = [this](const std::string& pass, const LoweredFunc& result) {
      Observe(pass, result);
    };
    previous_ = {};
    try {
      Observe(kParsePass, func);
      Emit({{func}}, target_, options);
    } catch (const Finished&) {
      return;
    }
  }

 private:
  // Ends the lowering early, since a later pass may refuse the function.
  struct Finished {};

  void Observe(const std::string& pass, const LoweredFunc& func) {
    LabelledText current{fmt::format("{} after {}", func.name, pass), Print(func)};
    if (wanted_ == kEveryPass || wanted_ == pass) output_ += Describe(current);
    previous_ = std::move(current);
    try {
      Verify(func);
    } catch (const Error& error) {
      // A legalized function may exceed the limits on what users write.
      fmt::print(stderr, "codegen: {} does not verify: {}\n", previous_.label, error.what());
    }
    if (pass == last_) throw Finished();
  }

  std::string Describe(const LabelledText& current) const {
    if (current.text == previous_.text && (as_diff_ || wanted_ == kEveryPass)) {
      return fmt::format("# {}: unchanged\n", current.label);
    }
    if (as_diff_ && !previous_.text.empty()) return UnifiedDiff(previous_, current);
    return fmt::format("# {}\n{}\n", current.label, current.text);
  }

  const Target& target_;
  std::string wanted_;
  std::string last_;
  bool as_diff_;
  std::string& output_;
  LabelledText previous_;
};

void AppendOutput(const CommandLine& line, std::string& output) {
  const Program program = ReadProgram(line);
  const Target target = ResolveTarget(ReadTarget(line));
  const BuildOptions options = ReadBuildOptions(line, program);
  if (line.Has("--after") || line.Has("--diff")) {
    PassViewer viewer(line, target, output);
    for (const LoweredFunc& func : program.functions) viewer.Show(func, options);
  } else {
    output += Emit(program, target, options);
  }
}

ExitStatus EmitSource(const CommandLine& line) {
  std::string output;
  try {
    AppendOutput(line, output);
  } catch (const Error&) {
    if (!line.Has("-o")) fmt::print("{}", output);
    throw;
  }
  if (line.Has("-o")) {
    WriteFileAtomically(line.Value("-o"), output);
  } else {
    fmt::print("{}", output);
  }
  return ExitStatus::kSuccess;
}

}  // namespace

Command EmitCommand() {
  return {"emit",
          "Print the generated source, or the IR after a pass",
          {FileOption(),
           FuncOption(),
           TargetOption(),
           SizeOption(),
           ScheduleOption(),
           RecordsOption(),
           {"--after", "PASS", "Print the IR after this pass, or after each with 'all'"},
           {"--diff", "", "Print what the pass changed; without --after, what each pass changed"},
           {"-o", "OUT", "Write to a file instead"}},
          EmitSource};
}

}  // namespace codegen::cli
