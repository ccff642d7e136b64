#include <fmt/format.h>

#include <algorithm>

#include "arguments.h"
#include "codegen/support/file.h"
#include "codegen/testing/check.h"
#include "commands/list.h"
#include "options.h"
#include "table.h"
#include "timing.h"

namespace codegen::cli {
namespace {

// One row for each kernel, in the order of first launch.
std::vector<TableRow> KernelRows(const std::vector<KernelTime>& launches) {
  struct Total {
    std::string kernel;
    int64_t launches = 0;
    double seconds = 0;
  };
  std::vector<Total> totals;
  for (const KernelTime& launch : launches) {
    auto total = std::ranges::find(totals, launch.kernel, &Total::kernel);
    if (total == totals.end()) total = totals.insert(total, {launch.kernel});
    ++total->launches;
    total->seconds += launch.seconds;
  }
  std::vector<TableRow> rows = {{"kernel", "launches", "time"}};
  for (const Total& total : totals) {
    rows.push_back({total.kernel, fmt::to_string(total.launches), FormatSeconds(total.seconds)});
  }
  return rows;
}

class Bench {
 public:
  explicit Bench(const CommandLine& line)
      : line_(line), program_(ReadProgram(line)), sizes_(ReadSizes(line, program_)) {}

  void Run() {
    if (line_.Has("--arg")) program_ = {{ReadFunction(line_)}};
    const BuildOptions options = ReadBuildOptions(line_, program_);
    for (const LoweredFunc& func : program_.functions) TimeFunction(func, options);
    if (line_.Has("--trace")) WriteFileAtomically(line_.Value("--trace"), ChromeTrace(tracks_));
  }

 private:
  void TimeFunction(const LoweredFunc& func, BuildOptions options) {
    const Program program{{func}};
    const Sizes sizes = line_.Has("--arg") ? sizes_ : CompleteSizes(func, sizes_);
    const Arguments arguments =
        line_.Has("--arg") ? ReadArguments(line_, ParametersOf(func)) : MakeArguments(func, sizes);
    options.sizes = line_.Has("--general") ? Sizes() : IndexSizes(sizes_, program);
    if (line_.Has("--general")) options.records = "";
    const double seconds = line_.Seconds("--seconds", 1);

    std::vector<std::string> targets = line_.Values("--target");
    if (targets.empty()) targets = {ReadTarget(line_)};
    std::vector<TableRow> rows = {{"target", "median", "fastest", "GB/s", "calls", "build"}};
    std::string profiles;
    for (const std::string& target : targets) {
      const Stopwatch watch;
      const WarmCall call(Build(program, target, options), func.name, arguments);
      const double build_seconds = watch.Seconds();
      const Timing timing = call.Measure(seconds);
      rows.push_back(
          {target, FormatSeconds(timing.median), FormatSeconds(timing.fastest),
           fmt::format("{:.2f}", static_cast<double>(call.Bytes()) / timing.median / 1e9),
           fmt::to_string(timing.calls), FormatSeconds(build_seconds)});
      if (!line_.Has("--kernels") && !line_.Has("--trace")) continue;
      const auto& launches = tracks_[fmt::format("{} on {}", func.name, target)] = call.Profile();
      if (line_.Has("--kernels")) {
        profiles += fmt::format("\nOn {}:\n{}", target, FormatTable(KernelRows(launches)));
      }
    }
    fmt::print("{}{}\n{}{}", &func == program_.functions.data() ? "" : "\n",
               DescribeCall(func, arguments), FormatTable(rows), profiles);
  }

  const CommandLine& line_;
  Program program_;
  Sizes sizes_;
  std::map<std::string, std::vector<KernelTime>> tracks_;
};

}  // namespace

Command BenchCommand() {
  return {"bench",
          "Time functions, with their tensors already on the device",
          {FileOption(),
           FuncOption(),
           TargetOption().Repeated(),
           SizeOption(),
           ScheduleOption(),
           RecordsOption(),
           ArgOption(),
           {"--general", "", "Time the code for any size, not the variant for --size"},
           {"--seconds", "S", "How long to time each target (1)"},
           {"--kernels", "", "Also print the time of each kernel"},
           {"--trace", "OUT.json", "Write one call's launches as a Chrome trace"}},
          [](const CommandLine& line) {
            Bench(line).Run();
            return ExitStatus::kSuccess;
          }};
}

}  // namespace codegen::cli
