#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace codegen::interp {

// Chooses the iterations of nested parallel loops that fit a budget of steps. Loops that fit are
// run whole, and the others at their ends and at random places in between.
class Sampler {
 public:
  explicit Sampler(int64_t budget) : budget_(static_cast<double>(budget)) {}

  void EnterLoop(int64_t extent, int64_t steps) {
    const double budget = loops_.empty() ? budget_ : loops_.back().iteration_budget;
    const auto shares = static_cast<double>(std::min(extent, kMinIterations));
    loops_.push_back({budget, budget / shares, steps});
  }
  void LeaveLoop() { loops_.pop_back(); }
  int depth() const { return static_cast<int>(loops_.size()); }

  // How many of the `remaining` iterations to skip, now that another is done.
  int64_t Skip(int64_t remaining, int64_t steps) {
    Loop& loop = loops_.back();
    if (++loop.done < kEnds || remaining <= kEnds) return 0;
    const auto spent = static_cast<double>(steps - loop.first_step);
    const double needed = spent * static_cast<double>(remaining);
    const double available = (loop.budget - spent) * static_cast<double>(loop.done);
    if (needed <= available) return 0;
    const auto most = static_cast<double>(remaining - kEnds);
    if (available <= 0) return remaining - kEnds;
    const double chance = static_cast<double>(random_() >> 11) * 0x1p-53;
    return static_cast<int64_t>(std::min(2 * chance * (needed / available - 1) + 0.5, most));
  }

 private:
  static constexpr int64_t kEnds = 2;
  // An outer loop keeps enough of its budget for this many iterations.
  static constexpr int64_t kMinIterations = 16;

  struct Loop {
    double budget;
    double iteration_budget;
    int64_t first_step;
    int64_t done = 0;
  };

  double budget_;
  std::vector<Loop> loops_;
  std::mt19937_64 random_;
};

}  // namespace codegen::interp
