#include "isolation_options.h"

namespace codegen::cli {
namespace {

constexpr int64_t kMaxJobs = 1024;

}  // namespace

Option JobsOption() { return {"--jobs", "N", "Worker processes (one for each core)"}; }

Option TimeoutOption() {
  return {"--timeout", "SECONDS", "After this long a function counts as hung (120)"};
}

WorkerOptions ReadWorkerOptions(const CommandLine& line) {
  const int64_t jobs = line.Count("--jobs", 0);
  if (jobs > kMaxJobs) throw UsageError("--jobs can be at most " + std::to_string(kMaxJobs));
  return {static_cast<int>(jobs), line.Seconds("--timeout", WorkerOptions{}.timeout_seconds)};
}

std::string PluginOptionsText(const CommandLine& line) {
  std::string text;
  for (const std::string& plugin : line.Values("--plugin")) text += " --plugin " + plugin;
  return text;
}

}  // namespace codegen::cli
