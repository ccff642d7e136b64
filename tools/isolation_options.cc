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
  const double timeout = line.Seconds("--timeout", WorkerOptions{}.timeout_seconds);
  if (timeout == 0) throw UsageError("--timeout must be above 0");
  return {static_cast<int>(jobs), timeout};
}

std::vector<std::string> PluginWords(const CommandLine& line) {
  std::vector<std::string> words;
  for (const std::string& plugin : line.Values("--plugin")) {
    words.insert(words.end(), {"--plugin", plugin});
  }
  return words;
}

}  // namespace codegen::cli
