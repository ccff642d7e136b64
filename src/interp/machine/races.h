#pragma once

// Finds races while parallel iterations run one after another. Each iteration starts at a new time,
// so an earlier access is concurrent with this one if it came after the start of a loop that is
// still running and before the start of that loop's present iteration.

#include <cstdint>
#include <optional>
#include <vector>

namespace codegen::interp {

class ParallelClock {
 public:
  void EnterLoop() {
    ++now_;
    loops_.push_back({now_, now_});
  }
  void NextIteration() { loops_.back().iteration_start = ++now_; }
  void LeaveLoop() { loops_.pop_back(); }

  uint64_t now() const { return now_; }
  int depth() const { return static_cast<int>(loops_.size()); }
  bool IsConcurrent(uint64_t time) const {
    for (const Loop& loop : loops_) {
      if (time < loop.iteration_start) return time >= loop.start;
    }
    return false;
  }

 private:
  struct Loop {
    uint64_t start;
    uint64_t iteration_start;
  };

  uint64_t now_ = 0;
  std::vector<Loop> loops_;
};

enum class Touch : uint8_t { kRead, kWrite, kAtomic };

// When each cell of a buffer was last touched in each way, and by which instruction.
class AccessLog {
 public:
  struct Conflict {
    Touch touch;
    int instruction;
  };

  void Reset(int64_t cells) {
    cells_ = cells;
    for (std::vector<Entry>& entries : entries_) entries.clear();
  }

  bool WasWritten(int64_t cell) const {
    const std::vector<Entry>& writes = entries_[static_cast<int>(Touch::kWrite)];
    return !writes.empty() && writes[cell].time != 0;
  }

  std::optional<Conflict> Record(int64_t cell, Touch touch, int instruction,
                                 const ParallelClock& clock) {
    for (const Touch other : {Touch::kWrite, Touch::kRead, Touch::kAtomic}) {
      const std::vector<Entry>& entries = entries_[static_cast<int>(other)];
      if (entries.empty() || (other == touch && touch != Touch::kWrite)) continue;
      if (clock.IsConcurrent(entries[cell].time)) {
        return Conflict{other, static_cast<int>(entries[cell].instruction)};
      }
    }
    std::vector<Entry>& own = entries_[static_cast<int>(touch)];
    if (own.empty()) own.resize(cells_);
    // Whatever races with this access later also races with a concurrent, earlier one.
    if (!clock.IsConcurrent(own[cell].time)) {
      own[cell] = {clock.now(), static_cast<uint64_t>(instruction)};
    }
    return std::nullopt;
  }

 private:
  struct Entry {
    uint64_t time : 38;
    uint64_t instruction : 26;
  };

  int64_t cells_ = 0;
  std::vector<Entry> entries_[3];
};

}  // namespace codegen::interp
