#include "tune/search_space.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/transform/schedule.h"
#include "ir/analysis.h"
#include "transform/schedule/names.h"
#include "transform/schedule/settings.h"

namespace codegen {
namespace {

// Whether a step can name the loop, here and in the function's text.
bool CanName(const LoweredFunc& func, const Var& loop) {
  try {
    return loop->name.find_first_of(" \t\r\n;#@") == std::string::npos &&
           FindLoop(func, loop->name).SameAs(loop);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

SearchSpace::SearchSpace(const LoweredFunc& func, uint64_t seed) : random_(seed) {
  for (const SettingInfo& setting : kSettings) {
    Dimension& dimension = dimensions_.emplace_back();
    for (const int64_t value : setting.values()) {
      dimension.choices.push_back(fmt::format("set {} {}", setting.name, value));
    }
  }
  AddLoopDimensions(func);
  QueueSingleChanges();
}

// One dimension for each nest: another order of its loops, or copies of one jammed into the rest.
void SearchSpace::AddLoopDimensions(const LoweredFunc& func) {
  for (const Stmt& stmt : Statements(func.body)) {
    std::vector<std::string> loops;
    for (const Axis& axis : PeelParallelNest(stmt).axes) {
      if (!CanName(func, axis.var)) break;
      loops.push_back(axis.var->name);
    }
    Dimension dimension;
    for (size_t i = 0; i + 1 < loops.size(); ++i) {
      dimension.choices.push_back(fmt::format("reorder {} {}", loops[i + 1], loops[i]));
      std::vector<std::string> order(loops.begin() + static_cast<ptrdiff_t>(i) + 1, loops.end());
      order.push_back(loops[i] + "_in");
      for (const int copies : {2, 4}) {
        dimension.choices.push_back(fmt::format("split {0} {1}; reorder {2}; unroll {0}_in",
                                                loops[i], copies, fmt::join(order, " ")));
      }
    }
    if (!dimension.choices.empty()) dimensions_.push_back(std::move(dimension));
  }
}

// The dimensions take turns, so that a short search sees a little of each.
void SearchSpace::QueueSingleChanges() {
  std::vector<std::vector<size_t>> left;
  for (const Dimension& dimension : dimensions_) {
    std::vector<size_t>& order = left.emplace_back();
    for (size_t i = 0; i < dimension.choices.size(); ++i) {
      order.insert(order.begin() + random_.Between(0, std::ssize(order)), i);
    }
  }
  for (size_t turn = 0; std::ranges::any_of(left, [&](auto& each) { return turn < each.size(); });
       ++turn) {
    for (size_t i = 0; i < left.size(); ++i) {
      if (turn < left[i].size()) queue_.emplace_back(i, left[i][turn]);
    }
  }
}

std::optional<std::string> SearchSpace::Take(const Point& point) {
  std::vector<std::string_view> parts;
  for (const auto& [dimension, choice] : point)
    parts.emplace_back(dimensions_[dimension].choices[choice]);
  std::string steps = fmt::format("{}", fmt::join(parts, "; "));
  return proposed_.emplace(steps, point).second ? std::optional(steps) : std::nullopt;
}

std::optional<std::string> SearchSpace::Propose() {
  if (std::optional<std::string> steps = Take({})) return steps;
  if (queue_.empty() && std::exchange(has_moved_, false)) QueueSingleChanges();
  while (!queue_.empty()) {
    const auto [dimension, choice] = queue_.front();
    queue_.pop_front();
    Point point = best_;
    point[dimension] = choice;
    std::optional<std::string> steps =
        dimensions_[dimension].is_dead() ? std::nullopt : Take(point);
    if (!steps) continue;
    ++dimensions_[dimension].proposed;
    changed_dimension_[*steps] = dimension;
    return steps;
  }
  std::vector<size_t> alive;
  for (size_t i = 0; i < dimensions_.size(); ++i) {
    if (!dimensions_[i].is_dead()) alive.push_back(i);
  }
  constexpr int kAttempts = 200;
  for (int attempt = 0; attempt < kAttempts && !alive.empty(); ++attempt) {
    Point point = best_;
    for (int64_t changes = random_.Between(2, 3); changes > 0; --changes) {
      const size_t dimension = random_.Pick(alive);
      point[dimension] = random_.Below(std::ssize(dimensions_[dimension].choices));
    }
    if (std::optional<std::string> steps = Take(point)) return steps;
  }
  return std::nullopt;
}

void SearchSpace::MarkBest(const std::string& steps) {
  if (const auto found = proposed_.find(steps); found != proposed_.end()) {
    best_ = found->second;
    has_moved_ = true;
  }
}

void SearchSpace::MarkWithoutEffect(const std::string& steps) {
  const auto found = changed_dimension_.find(steps);
  if (found != changed_dimension_.end()) ++dimensions_[found->second].duds;
}

}  // namespace codegen
