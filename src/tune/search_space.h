#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "testing/random.h"

namespace codegen {

// A schedule is one choice along each of several dimensions: the settings of the rules, and the
// shapes that steps can give a loop before the rules run. This proposes each single change of the
// best schedule so far, and then several changes at a time.
class SearchSpace {
 public:
  SearchSpace(const LoweredFunc& func, uint64_t seed);

  // Steps that have not been proposed before. Nothing if it finds none.
  std::optional<std::string> Propose();
  // These take what Propose gave.
  void MarkBest(const std::string& steps);
  void MarkWithoutEffect(const std::string& steps);

 private:
  // By dimension, the position of its choice. One that is left out is left to the rules.
  using Point = std::map<size_t, size_t>;

  struct Dimension {
    std::vector<std::string> choices;
    // Of its single changes: those that gave the same code or none, and all.
    size_t duds = 0;
    size_t proposed = 0;

    // One choice may be just what the rules would make.
    bool is_dead() const { return duds >= 2 && duds == proposed; }
  };

  void AddLoopDimensions(const LoweredFunc& func);
  void QueueSingleChanges();
  std::optional<std::string> Take(const Point& point);

  Random random_;
  std::vector<Dimension> dimensions_;
  Point best_;
  // A dimension and a choice.
  std::deque<std::pair<size_t, size_t>> queue_;
  std::map<std::string, Point> proposed_;
  std::map<std::string, size_t> changed_dimension_;
  bool has_moved_ = false;
};

}  // namespace codegen
