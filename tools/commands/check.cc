#include "codegen/testing/check.h"

#include <fmt/format.h>

#include "arguments.h"
#include "codegen/codegen/backend.h"
#include "codegen/testing/blame.h"
#include "commands/list.h"
#include "options.h"
#include "table.h"
#include "timing.h"

namespace codegen::cli {
namespace {

constexpr double kTimingSeconds = 0.3;

bool HasDevice(const std::string& backend) {
  try {
    return !ListDevices(backend).empty();
  } catch (const Error&) {
    return false;
  }
}

// Those that --target gives, or every compiling backend that has a device here.
std::vector<std::string> ReadTargets(const CommandLine& line) {
  std::vector<std::string> targets = line.Values("--target");
  // A misspelt target is refused before the interpreter spends any time.
  for (const std::string& target : targets) ResolveTarget(target);
  if (!targets.empty()) return targets;
  std::vector<std::string> absent;
  for (const std::string& backend : BackendNames()) {
    if (FindBackend(backend).generate) (HasDevice(backend) ? targets : absent).push_back(backend);
  }
  if (targets.empty()) throw Error("no target has a device; `codegen devices` says why");
  if (!absent.empty()) fmt::print("Left out for lack of a device: {}\n\n", fmt::join(absent, ", "));
  return targets;
}

Checker MakeChecker(const CommandLine& line, const LoweredFunc& func, const Sizes& sizes) {
  CheckOptions options{.sizes = sizes, .seed = static_cast<uint64_t>(line.Count("--seed", 1))};
  if (line.Has("--whole")) options.sample_steps = 0;
  if (!line.Has("--arg")) return Checker(func, options);
  return {func, {ReadArguments(line, ParametersOf(func))}, options};
}

std::string Describe(const Blame& blame) {
  if (blame.kind == Blame::Kind::kPass) {
    return fmt::format("The pass '{}' is at fault. After it: {}", blame.pass, blame.failure);
  }
  return blame.kind == Blame::Kind::kNoPass
             ? "The backend is at fault: every pass keeps the function's meaning."
             : "This run is too long to interpret after every pass; give a smaller --size.";
}

// Checks one function on target after target, and prints the table.
class FunctionCheck {
 public:
  FunctionCheck(const CommandLine& line, Program program, const Sizes& sizes, BuildOptions options)
      : program_(std::move(program)),
        options_(std::move(options)),
        is_timed_(line.Has("--time")),
        checks_passes_(line.Has("--passes")),
        checker_(MakeChecker(line, program_.functions[0], sizes)) {
    options_.sizes = IndexSizes(sizes, program_);
    rows_.push_back({"target", "result", "worst error", "bound", "at"});
    if (is_timed_) rows_[0].insert(rows_[0].begin() + 2, "time");
  }

  void Check(const std::string& target) {
    try {
      CheckBuilds(target);
    } catch (const InterpretError&) {
      throw;  // The function is at fault, whatever the target.
    } catch (const UnsupportedError& error) {
      rows_.push_back({target, "refused", fmt::format("needs {}", error.capability())});
      AddProblem(target, error.what());
    } catch (const Error& error) {
      rows_.push_back({target, "error", "see below"});
      AddProblem(target, error.what());
    }
  }

  void Print() const {
    fmt::print("{}\n{}", DescribeCall(checker_.func(), checker_.arguments().front()),
               FormatTable(rows_));
    if (coverage_.unconstrained > 0) {
      fmt::print("Compared {} elements; {} were not sampled or may hold any value.\n",
                 coverage_.compared, coverage_.unconstrained);
    }
    fmt::print("{}", problems_);
  }

  bool passed() const { return problems_.empty(); }

 private:
  // The code for any size, and then the variant for the sizes given.
  void CheckBuilds(const std::string& target) {
    BuildOptions options = options_;
    options.sizes.clear();
    Module module = BuildOrBlame(target, options);
    CheckReport report = CheckModule(module, options);
    if (report.passed() && !options_.sizes.empty()) {
      options = options_;
      module = BuildOrBlame(target, options);
      CheckReport specialized = CheckModule(module, options);
      if (!specialized.passed() || specialized.worst.error > report.worst.error) {
        report = std::move(specialized);
      }
    }
    AddRow(target, module, report);
    if (report.passed()) return;
    AddProblem(options.sizes.empty() ? target : target + ", in the variant for --size",
               report.ToString());
  }

  Module BuildOrBlame(const std::string& target, const BuildOptions& options) {
    try {
      return Build(program_, target, options);
    } catch (const InternalError& error) {
      const Blame blame = FindBlame(checker_, ResolveTarget(target), options);
      throw Error(fmt::format("{}\n{}", error.what(), Describe(blame)));
    }
  }

  CheckReport CheckModule(const Module& module, const BuildOptions& options) {
    CheckReport report = checker_.Check(module);
    if (report.passed() && !checks_passes_) return report;
    const Blame blame = FindBlame(checker_, ResolveTarget(module.target()), options);
    if (!report.passed()) {
      report.failure += "\n" + Describe(blame);
    } else if (blame.kind != Blame::Kind::kNoPass) {
      report.failure = Describe(blame);
    }
    return report;
  }

  void AddRow(const std::string& target, const Module& module, const CheckReport& report) {
    TableRow row = {target, report.passed() ? "ok" : "MISMATCH"};
    if (is_timed_) row.push_back(report.passed() ? FormatSeconds(SecondsOfCall(module)) : "");
    if (const CheckReport::Element& worst = report.worst; !worst.output.empty()) {
      row.insert(row.end(), {fmt::format("{:.3g}", worst.error), fmt::format("{:.3g}", worst.bound),
                             worst.Place()});
    } else {
      row.emplace_back(report.passed() ? "0" : "see below");
    }
    rows_.push_back(std::move(row));
    coverage_ = report;
  }

  double SecondsOfCall(const Module& module) const {
    const WarmCall call(module, checker_.func().name, checker_.arguments().front());
    return call.Measure(kTimingSeconds).median;
  }

  void AddProblem(const std::string& target, const std::string& message) {
    problems_ += fmt::format("\n{}:\n{}\n", target, message);
  }

  Program program_;
  BuildOptions options_;
  bool is_timed_;
  bool checks_passes_;
  Checker checker_;
  std::vector<TableRow> rows_;
  CheckReport coverage_;
  std::string problems_;
};

ExitStatus Check(const CommandLine& line) {
  const Program program = line.Has("--arg") ? Program{{ReadFunction(line)}} : ReadProgram(line);
  const Sizes sizes = ReadSizes(line, program);
  const BuildOptions options = ReadBuildOptions(line, program);
  const std::vector<std::string> targets = ReadTargets(line);
  bool passed = true;
  for (const LoweredFunc& func : program.functions) {
    if (&func != program.functions.data()) fmt::print("\n");
    FunctionCheck check(line, {{func}, program.intrinsics}, sizes, options);
    for (const std::string& target : targets) check.Check(target);
    check.Print();
    passed &= check.passed();
  }
  return passed ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

}  // namespace

Command CheckCommand() {
  return {"check",
          "Compare targets with the interpreter",
          {FileOption(),
           FuncOption(),
           TargetOption().Repeated(),
           SizeOption(),
           ScheduleOption(),
           RecordsOption(),
           ArgOption(),
           {"--seed", "S", "Seeds the generated inputs (1)"},
           {"--whole", "", "Interpret every element of a large run, not a sample"},
           {"--passes", "", "Interpret after every pass, even if the target's results match"},
           {"--time", "", "Also time each target"}},
          Check};
}

}  // namespace codegen::cli
