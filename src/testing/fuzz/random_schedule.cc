#include <algorithm>
#include <map>

#include "ir/analysis.h"
#include "testing/fuzz/random_function.h"
#include "transform/pipeline.h"

namespace codegen {
namespace {

using Steps = std::vector<ScheduleStep>;

// The function as the pipeline hands it to a schedule.
LoweredFunc BeforeSteps(LoweredFunc func) {
  const Target target;
  for (const Pass& pass : StandardPasses()) {
    if (pass.name == "steps") break;
    func = pass.run(func, {target});
  }
  return func;
}

// Proposes steps, and keeps those that apply.
class StepChooser {
 public:
  StepChooser(LoweredFunc func, Random& random) : func_(std::move(func)), random_(random) {}

  Schedule Run() {
    const int64_t wanted = random_.Between(1, 6);
    bool is_broken = false;
    for (int attempt = 0; attempt < 24 && std::ssize(schedule_.steps) < wanted; ++attempt) {
      ListNames();
      if (loops_.empty() || is_broken) break;
      const Steps steps = Propose();
      try {
        func_ = ApplySchedule(func_, {steps});
      } catch (const InternalError&) {
        // A step that breaks the compiler is just what is sought.
        is_broken = true;
      } catch (const Error&) {
        continue;
      }
      schedule_.steps.insert(schedule_.steps.end(), steps.begin(), steps.end());
    }
    return schedule_;
  }

 private:
  // Leaves out the loops that share a name.
  void ListNames() {
    loops_.clear();
    buffers_ = {"none"};
    for (const Param& param : func_.params) {
      if (param.buffer) buffers_.push_back(param.name());
    }
    temporaries_ = {"none"};
    ForEachStmt(func_.body, [&](const Stmt& stmt) {
      if (const auto* loop = stmt.As<ForNode>()) loops_.push_back(loop->axis.var->name);
      if (const auto* reduce = stmt.As<ReduceNode>()) {
        for (const Axis& axis : reduce->fold.axes) loops_.push_back(axis.var->name);
      }
      if (const auto* alloc = stmt.As<AllocNode>(); alloc && !alloc->buffer->is_variable()) {
        buffers_.push_back(temporaries_.emplace_back(alloc->buffer->name));
      }
    });
    std::map<std::string, int> counts;
    for (const std::string& loop : loops_) ++counts[loop];
    std::erase_if(loops_, [&](const std::string& loop) { return counts[loop] > 1; });
  }

  Steps Propose() {
    const int64_t position = random_.Below(std::ssize(loops_));
    const std::string& loop = loops_[position];
    const std::string& next = loops_[(position + 1) % std::ssize(loops_)];
    const auto split = [&](std::initializer_list<int> factors) {
      return ScheduleStep{"split", {loop, std::to_string(random_.Pick(factors))}};
    };
    switch (random_.Below(14)) {
      case 0:
        return {split({1, 2, 3, 4, 7, 16})};
      case 1:
      case 2:
        return {split({2, 3, 4, 4, 8, 16}), {"vectorize", {loop + "_in"}}};
      case 3:
        return {split({2, 3, 4}), {"unroll", {loop + "_in"}}};
      case 4:
        return {split({3, 4, 8, 32}), {"bind", {loop + "_in", "thread.x"}}};
      case 5:
        return {split({2, 4, 5, 16}),
                {"bind", {loop + "_out", random_.Pick({"group.x", "group.y", "group.z"})}},
                {"bind", {loop + "_in", random_.Pick({"thread.x", "thread.y", "thread.z"})}}};
      case 6:
        return {{"bind", {loop, random_.Pick({"group.x", "group.y"})}}};
      case 7:
        return {{"fuse", {loop, next}}};
      case 8:
        return {{"reorder", {next, loop}}};
      case 9:
        return {{"inline", {random_.Pick(temporaries_)}}};
      case 10:
        return {{"compute_at", {random_.Pick(temporaries_), loop}}};
      case 11:
        return {{random_.Pick({"stage", "pack"}), {random_.Pick(buffers_), loop}}};
      case 12:
        return {{"cache", {random_.Pick(buffers_), loop}}};
      default:
        return {{"split_reduce", {loop, std::to_string(random_.Pick({1, 2, 5, 16}))}}};
    }
  }

  LoweredFunc func_;
  Random& random_;
  Schedule schedule_;
  std::vector<std::string> loops_;
  std::vector<std::string> buffers_;
  std::vector<std::string> temporaries_;
};

}  // namespace

Schedule RandomSchedule(const LoweredFunc& func, Random& random) {
  try {
    return StepChooser(BeforeSteps(func), random).Run();
  } catch (const Error&) {
    // Building the function will meet the same error, and report it.
    return {};
  }
}

}  // namespace codegen
