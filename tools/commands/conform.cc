#include "codegen/testing/conform.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "codegen/support/file.h"
#include "commands/list.h"
#include "options.h"
#include "reproducer.h"
#include "table.h"

namespace codegen::cli {
namespace {

using Verdict = CaseResult::Verdict;

ConformOptions ReadConformOptions(const CommandLine& line) {
  constexpr int64_t kMost = 1 << 20;
  ConformOptions options;
  options.filters = line.Values("--filter");
  options.sample = static_cast<int>(std::min(line.Count("--sample", options.sample), kMost));
  options.workers = static_cast<int>(std::min(line.Count("--jobs", options.workers), kMost));
  options.timeout_seconds = line.Seconds("--timeout", options.timeout_seconds);
  if (options.sample == 0) throw UsageError("--sample must be at least 1");
  if (options.timeout_seconds == 0) throw UsageError("--timeout must be above 0");
  return options;
}

void ReportFailedCase(const CommandLine& line, const std::string& target,
                      const CaseResult& result) {
  std::string name = result.name;
  std::ranges::replace(name, '/', '-');
  const std::filesystem::path folder = line.Value("--failures", "conform-failures");
  const auto script = WriteReproducer(folder / name, result.source, result.arguments, target, line);
  fmt::print("FAILED {}: {}\n  repeat: {}\n", result.name, result.message, script.string());
  std::fflush(stdout);
}

void PrintFeatureTable(const std::vector<CaseResult>& results) {
  using Counts = std::array<int, 3>;  // By verdict.
  std::map<std::string, Counts> features;
  std::map<std::string, int> skips;
  Counts total{};
  for (const CaseResult& result : results) {
    const auto verdict = static_cast<size_t>(result.verdict);
    ++features[result.feature()][verdict];
    ++total[verdict];
    if (result.verdict == Verdict::kSkipped) ++skips[result.message];
  }
  std::vector<TableRow> rows = {{"feature", "passed", "failed", "skipped"}};
  const auto add_row = [&](const std::string& name, const Counts& counts) {
    rows.push_back({name});
    for (const int count : counts) rows.back().push_back(std::to_string(count));
  };
  for (const auto& [feature, counts] : features) add_row(feature, counts);
  add_row("total", total);
  fmt::print("{}", FormatTable(rows));
  for (const auto& [reason, count] : skips) fmt::print("Skipped {}: {}\n", count, reason);
}

ExitStatus Conform(const CommandLine& line) {
  const ConformOptions options = ReadConformOptions(line);
  const std::vector<std::string> names = ConformanceCaseNames(options);
  if (line.Has("--list")) {
    for (const std::string& name : names) fmt::print("{}\n", name);
    return ExitStatus::kSuccess;
  }
  const std::string target = ReadTarget(line);
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  size_t done = 0;
  bool passed = true;
  const auto results = RunConformance(target, options, [&](const CaseResult& result) {
    if (result.verdict == Verdict::kFailed) {
      passed = false;
      ReportFailedCase(line, target, result);
    }
    if (shows_progress) fmt::print(stderr, "{} of {}\r", ++done, names.size());
  });
  PrintFeatureTable(results);
  if (line.Has("--junit")) WriteFileAtomically(line.Value("--junit"), JUnitXml(target, results));
  return passed ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

}  // namespace

Command ConformCommand() {
  return {"conform",
          "Run the conformance cases on a target",
          {TargetOption(),
           Option{"--filter", "TEXT", "Only cases whose names contain this; * matches anything"}
               .Repeated(),
           {"--sample", "N", "Run about one case in N"},
           {"--list", "", "Print the names of the cases and run none"},
           {"--junit", "FILE", "Also write the results as JUnit XML"},
           {"--failures", "DIR", "Where failures leave their files (conform-failures)"},
           {"--jobs", "N", "Processes that run cases (one for each core)"},
           {"--timeout", "SECONDS", "After this a case counts as hung (120)"}},
          Conform};
}

}  // namespace codegen::cli
