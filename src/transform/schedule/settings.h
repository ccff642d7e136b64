#pragma once

// The numbers in the default rules that a `set` step can change, and the tuner searches.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "codegen/transform/schedule.h"

namespace codegen {

enum class Setting : uint8_t {
  kTaskWork,
  kTaskSquare,
  kTileRows,
  kTileVectors,
  kBlockDepth,
  kPanelKib,
  kProductTasks,
  kStreamDepth,
  kGroupSize,
  kThreadRounds,
  kSharedSquare,
  kReducePieces,
  kThreadSquare,
  kStageDepth,
  kStageBuffers,
};

struct SettingInfo {
  std::string_view name;
  // All that it can be, in order and padded with zeros.
  std::array<int64_t, 8> choices;

  std::span<const int64_t> values() const;
};

// In the order of the enumeration. The names are stored in tuning records.
inline constexpr SettingInfo kSettings[] = {
    {"task_work", {1 << 11, 1 << 13, 1 << 15, 1 << 17, 1 << 19}},
    {"task_square", {32, 64, 128, 256, 512}},
    {"tile_rows", {2, 3, 4, 5, 6, 7, 8, 12}},
    {"tile_vectors", {1, 2, 3, 4}},
    {"block_depth", {64, 128, 256, 384, 512, 1024, 2048}},
    {"panel_kib", {32, 64, 128, 256, 512, 1024}},
    {"product_tasks", {2, 4, 8, 16, 32, 64, 128}},
    {"stream_depth", {4, 8, 16, 32, 64}},
    {"group_size", {32, 64, 128, 256, 512, 1024}},
    {"thread_rounds", {1, 2, 4, 8}},
    {"shared_square", {16, 32, 64}},
    {"reduce_pieces", {256, 512, 1024, 2048, 4096, 8192}},
    {"thread_square", {4, 8}},
    {"stage_depth", {4, 8, 16}},
    {"stage_buffers", {1, 2}},
};

class RuleSettings {
 public:
  RuleSettings() = default;
  // Reads the `set` steps. Throws Error for an unknown name or value.
  explicit RuleSettings(const Schedule& schedule);

  std::optional<int64_t> Find(Setting setting) const { return values_[static_cast<int>(setting)]; }
  int64_t Get(Setting setting, int64_t usual) const { return Find(setting).value_or(usual); }

 private:
  std::array<std::optional<int64_t>, std::size(kSettings)> values_;
};

// Whether some step is not a `set`.
bool ChangesLoops(const Schedule& schedule);

}  // namespace codegen
