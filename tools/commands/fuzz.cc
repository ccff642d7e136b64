#include "codegen/testing/fuzz.h"

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "commands/list.h"
#include "isolation_options.h"
#include "options.h"

namespace codegen::cli {
namespace {

// Counts the findings, and writes each failure out as soon as it is known.
class FuzzLog {
 public:
  explicit FuzzLog(const CommandLine& line)
      : line_(line), target_(ReadTarget(line)), folder_(line.Value("--out", "fuzz-failures")) {}

  void Add(const Finding& finding) {
    if (finding.kind == Finding::Kind::kPassed) {
      ++passed_;
    } else if (finding.kind == Finding::Kind::kRefused) {
      ++refusals_[finding.subject];
    } else if (finding.kind == Finding::Kind::kMeaningless) {
      ++meaningless_;
    } else {
      failures_.push_back(finding);
    }
    if (finding.failed() || (line_.Has("--all") && finding.kind != Finding::Kind::kPassed)) {
      Print(finding, Write(finding, ""));
    }
  }

  void ReduceFailures() const {
    const int64_t count = std::min<int64_t>(line_.Count("--reduce", 0), std::ssize(failures_));
    for (int64_t i = 0; i < count; ++i) {
      const auto keep = [&](const Finding& smaller) { Write(smaller, "-reduced"); };
      const Finding reduced = Reduce(failures_[i].test, target_, keep, ReadWorkerOptions(line_));
      Print(reduced, Write(reduced, "-reduced"));
    }
  }

  void PrintTotals() const {
    std::string totals =
        fmt::format("{}: {} matched, {} failed", target_, passed_, failures_.size());
    for (const auto& [capability, count] : refusals_) {
      totals += fmt::format(", {} refused ({})", count, capability);
    }
    if (meaningless_ > 0) totals += fmt::format(", {} rejected by the interpreter", meaningless_);
    fmt::print("{}\n", totals);
    std::fflush(stdout);
  }

  bool passed() const { return failures_.empty(); }

 private:
  std::string Write(const Finding& finding, const char* suffix) const {
    std::filesystem::create_directories(folder_);
    return WriteReproducer(finding, target_,
                           folder_ / fmt::format("{}{}.ir", finding.test.func.name, suffix),
                           PluginWords(line_));
  }

  static void Print(const Finding& finding, const std::string& command) {
    const std::string text = finding.ToString();
    fmt::print("seed {}: {}\n  {}\n", finding.test.seed, text.substr(0, text.find('\n')), command);
    std::fflush(stdout);
  }

  const CommandLine& line_;
  std::string target_;
  std::filesystem::path folder_;
  int64_t passed_ = 0;
  int64_t meaningless_ = 0;
  std::map<std::string, int64_t> refusals_;
  std::vector<Finding> failures_;
};

ExitStatus RunFuzzer(const CommandLine& line) {
  FuzzLog log(line);
  Fuzz(
      ReadTarget(line), line.Count("--seed", 1), line.Count("--count", 100),
      [&](const Finding& finding) { log.Add(finding); }, ReadWorkerOptions(line));
  log.PrintTotals();
  log.ReduceFailures();
  return log.passed() ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

}  // namespace

Command FuzzCommand() {
  return {"fuzz",
          "Compare a target with the interpreter on random functions",
          {TargetOption(),
           {"--seed", "S", "The first function's seed; the others count up from it (1)"},
           {"--count", "N", "How many functions (100)"},
           {"--out", "FOLDER", "Where failing functions go (fuzz-failures)"},
           {"--all", "", "Also show and write the functions that are refused"},
           {"--reduce", "N", "Afterwards, shrink the first N failures (0)"},
           JobsOption(),
           TimeoutOption()},
          RunFuzzer};
}

}  // namespace codegen::cli
