#pragma once

// The file of tuning records, which docs/tuning.md specifies.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"
#include "transform/pipeline.h"

namespace codegen {

// As BuildOptions::records.
using RecordsChoice = std::optional<std::filesystem::path>;

struct TuningRecord {
  // IR text, as FunctionKey gives it.
  std::string function;
  std::map<std::string, int64_t> sizes;
  // As TargetKey gives it.
  std::string target;
  std::string device;
  std::string schedule;
  // Of one call, with the schedule and without the record.
  double seconds = 0;
  double default_seconds = 0;
};

// The function's text, whatever its name.
std::string FunctionKey(const LoweredFunc& func);
// The target's text, whichever of its devices it names.
std::string TargetKey(TargetSpec spec);

// Nothing if no file is to be used.
std::optional<std::filesystem::path> RecordsPath(const RecordsChoice& choice);

// The sound records in a file's text, in order. Adds "line N: ..." to `problems` for each other
// one.
std::vector<TuningRecord> ParseRecords(std::string_view text, std::vector<std::string>& problems);

// The records of a function on a target, on any device, newest first. Damaged ones are reported on
// standard error, once for each state of the file.
std::vector<TuningRecord> FindRecords(const RecordsChoice& choice, const LoweredFunc& func,
                                      const TargetSpec& target);
// Those for the target's device, less any that no longer applies, which is reported.
std::vector<TunedVariant> TunedVariants(const RecordsChoice& choice, const LoweredFunc& func,
                                        const Target& target);
// Changes whenever TunedVariants may.
std::string DescribeRecords(const RecordsChoice& choice, const Target& target);

// Replaces the record with the same function, sizes, target and device, and keeps all other lines.
void SaveRecord(const std::filesystem::path& path, const TuningRecord& record);

}  // namespace codegen
