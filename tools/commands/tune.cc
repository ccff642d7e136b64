#include "codegen/tune/tune.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "commands/list.h"
#include "isolation_options.h"
#include "options.h"
#include "table.h"
#include "timing.h"

namespace codegen::cli {
namespace {

// Prints each winner and each dropped candidate, and on a terminal a line that counts.
class TuneLog {
 public:
  explicit TuneLog(double seconds) : budget_(seconds) {}

  void Show(const TuneResult& result) {
    ClearStatus();
    if (shown_.device.empty()) {
      fmt::print("  {} by default, on {}\n", FormatSeconds(result.default_seconds), result.device);
    }
    for (size_t i = shown_.dropped.size(); i < result.dropped.size(); ++i) {
      fmt::print("  dropped {}\n", result.dropped[i]);
    }
    if (result.schedule != shown_.schedule) {
      fmt::print("  {} with {}\n", FormatSeconds(result.seconds),
                 result.schedule->empty() ? "the variant for these sizes" : *result.schedule);
    }
    std::fflush(stdout);
    shown_ = result;
    if (!is_terminal_) return;
    fmt::print(stderr, "  {:.0f} of {:g} s, {} candidates", watch_.Seconds(), budget_,
               result.candidates);
  }

  void ClearStatus() const {
    if (is_terminal_) std::fputs("\r\033[K", stderr);
  }

 private:
  double budget_;
  Stopwatch watch_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  TuneResult shown_;
};

ExitStatus RunTuner(const CommandLine& line) {
  const Program program = ReadProgram(line);
  const TuneOptions options = {
      .sizes = ReadSizes(line, program),
      .seconds = line.Seconds("--seconds", 30) / static_cast<double>(program.functions.size()),
      .timeout_seconds = ReadWorkerOptions(line).timeout_seconds,
      .records = ReadBuildOptions(line, program).records,
      .failures = line.Value("--failures", "tune-failures"),
      .seed = static_cast<uint64_t>(line.Count("--seed", 1))};
  // A missing size is reported before any time is spent.
  for (const LoweredFunc& func : program.functions) Tuner(func, ReadTarget(line), options);
  for (const LoweredFunc& func : program.functions) {
    fmt::print("{}\n", func.name);
    TuneLog log(options.seconds);
    const TuneResult result =
        Tune(func, ReadTarget(line), options, [&](const TuneResult& now) { log.Show(now); });
    log.ClearStatus();
    if (result.schedule) {
      fmt::print("  {:.2f} times as fast, after {} candidates\n",
                 result.default_seconds / result.seconds, result.candidates);
    } else {
      fmt::print("  none of {} candidates was faster\n", result.candidates);
    }
  }
  return ExitStatus::kSuccess;
}

}  // namespace

Command TuneCommand() {
  return {"tune",
          "Search for faster schedules, and record them for later builds",
          {FileOption(),
           FuncOption(),
           TargetOption(),
           SizeOption(),
           {"--seconds", "S", "How long to search, for all functions together (30)"},
           RecordsOption(),
           {"--failures", "DIR", "Where a wrong candidate leaves its reproducer (tune-failures)"},
           {"--seed", "S", "Seeds the search and the inputs (1)"},
           TimeoutOption()},
          RunTuner};
}

}  // namespace codegen::cli
