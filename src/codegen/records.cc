#include "codegen/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>
#include <sstream>
#include <tuple>

#include "codegen/ir/text.h"
#include "codegen/plan/build_input.h"
#include "codegen/runtime/device.h"
#include "support/files.h"

namespace codegen {

// NOLINTNEXTLINE(readability-identifier-naming): the JSON library finds its functions by name.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuningRecord, function, sizes, target, device, schedule, seconds,
                                   default_seconds)

namespace {

constexpr int kRecordVersion = 1;
constexpr int64_t kMaxRecordsBytes = int64_t{1} << 28;
// Each adds to the time of every build of its function.
constexpr size_t kMostTunedVariants = 8;

void Report(const std::filesystem::path& path, std::string_view problem) {
  std::fputs(fmt::format("codegen: {}: {}\n", path.string(), problem).c_str(), stderr);
}

// Throws Error with the reason.
TuningRecord ParseRecord(const std::string& line) {
  constexpr int kMaxDepth = 8;
  const auto limit_depth = [](int depth, nlohmann::json::parse_event_t /*event*/,
                              nlohmann::json& /*value*/) {
    if (depth > kMaxDepth) throw Error("it is damaged: it nests too deeply");
    return true;
  };
  try {
    const nlohmann::json value = nlohmann::json::parse(line, limit_depth);
    if (value.at("version") != kRecordVersion) {
      throw Error(fmt::format("it has version {}, and this release reads {}",
                              value.at("version").dump(), kRecordVersion));
    }
    for (const auto& size : value.at("sizes")) {
      if (!size.is_number_integer()) throw Error("it is damaged: a size is not an integer");
    }
    auto record = value.get<TuningRecord>();
    const Program program = Parse(record.function, "its function");
    if (program.functions.size() != 1) throw Error("it is damaged: it does not hold one function");
    // The release that wrote it may have printed it differently.
    record.function = FunctionKey(program.functions[0]);
    return record;
  } catch (const nlohmann::json::exception& error) {
    throw Error(fmt::format("it is damaged: {}", error.what()));
  }
}

bool IsBlank(const std::string& line) {
  return line.find_first_not_of(" \t\r") == std::string::npos;
}

std::string ReadRecordsFile(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? ReadFile(path, kMaxRecordsBytes) : "";
}

struct LoadedRecords {
  std::string digest;
  std::vector<TuningRecord> records;
};

// Parses a file again only when it has changed.
std::shared_ptr<const LoadedRecords> LoadRecords(const std::filesystem::path& path) {
  static std::mutex mutex;
  static std::shared_ptr<const LoadedRecords> last;
  const std::string text = ReadRecordsFile(path);
  LoadedRecords loaded = {Digest(text), {}};
  if (text.empty()) return std::make_shared<LoadedRecords>(std::move(loaded));
  const std::lock_guard lock(mutex);
  if (last && last->digest == loaded.digest) return last;
  std::vector<std::string> problems;
  loaded.records = ParseRecords(text, problems);
  for (const std::string& problem : problems) Report(path, problem);
  return last = std::make_shared<LoadedRecords>(std::move(loaded));
}

// "" where the target has no device.
std::string DeviceName(const Target& target) {
  try {
    return ListDevices(target.spec.backend).at(target.spec.Integer("device", 0)).name;
  } catch (const std::exception&) {
    return "";
  }
}

}  // namespace

std::string FunctionKey(const LoweredFunc& func) {
  LoweredFunc nameless = func;
  nameless.name = "function";
  return Print(nameless);
}

std::string TargetKey(TargetSpec spec) {
  spec.options.erase("device");
  return spec.ToString();
}

std::optional<std::filesystem::path> RecordsPath(const RecordsChoice& choice) {
  if (choice) return choice->empty() ? std::nullopt : choice;
  return UserPath("CODEGEN_RECORDS", "XDG_DATA_HOME", ".local/share", "codegen/tuning.jsonl");
}

std::vector<TuningRecord> ParseRecords(std::string_view text, std::vector<std::string>& problems) {
  std::vector<TuningRecord> records;
  std::istringstream lines{std::string(text)};
  int number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    try {
      if (!IsBlank(line)) records.push_back(ParseRecord(line));
    } catch (const Error& error) {
      problems.push_back(fmt::format("line {} is skipped: {}", number, error.what()));
    }
  }
  return records;
}

std::vector<TuningRecord> FindRecords(const RecordsChoice& choice, const LoweredFunc& func,
                                      const TargetSpec& target) {
  const std::optional<std::filesystem::path> path = RecordsPath(choice);
  const std::shared_ptr<const LoadedRecords> loaded = path ? LoadRecords(*path) : nullptr;
  if (!loaded || loaded->records.empty()) return {};
  const std::string function = FunctionKey(func);
  std::vector<TuningRecord> found;
  std::ranges::copy_if(loaded->records, std::back_inserter(found), [&](const TuningRecord& record) {
    return record.function == function && record.target == TargetKey(target);
  });
  std::ranges::reverse(found);
  return found;
}

std::vector<TunedVariant> TunedVariants(const RecordsChoice& choice, const LoweredFunc& func,
                                        const Target& target) {
  const std::vector<TuningRecord> records = FindRecords(choice, func, target.spec);
  const std::string device = records.empty() ? "" : DeviceName(target);
  std::vector<TunedVariant> variants;
  for (const TuningRecord& record : records) {
    if (record.device != device || variants.size() == kMostTunedVariants) continue;
    try {
      const TunedVariant variant = {record.sizes, Schedule::Parse(record.schedule)};
      CheckBuildInput({{func}}, {.sizes = variant.sizes});
      LowerThrough("steps", func, target, variant);
      variants.push_back(variant);
    } catch (const Error& error) {
      Report(*RecordsPath(choice),
             fmt::format("a record of {} no longer applies: {}", func.name, error.what()));
    }
  }
  return variants;
}

std::string DescribeRecords(const RecordsChoice& choice, const Target& target) {
  const std::optional<std::filesystem::path> path = RecordsPath(choice);
  const std::shared_ptr<const LoadedRecords> loaded = path ? LoadRecords(*path) : nullptr;
  return loaded && !loaded->records.empty() ? loaded->digest + DeviceName(target) : "";
}

void SaveRecord(const std::filesystem::path& path, const TuningRecord& record) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const FolderLock lock(folder);
  const auto key = [](const TuningRecord& r) {
    return std::tie(r.function, r.sizes, r.target, r.device);
  };
  std::string text;
  std::istringstream lines(ReadRecordsFile(path));
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> problems;
    const std::vector<TuningRecord> old = ParseRecords(line, problems);
    if (old.empty() || key(old[0]) != key(record)) text += line + '\n';
  }
  nlohmann::json value = record;
  value["version"] = kRecordVersion;
  const auto replace = nlohmann::json::error_handler_t::replace;
  WriteFileAtomically(path, text + value.dump(-1, ' ', /*ensure_ascii=*/false, replace) + '\n');
}

}  // namespace codegen
