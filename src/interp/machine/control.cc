// Branches, loops, and threads that wait for each other.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "interp/machine/machine.h"

namespace codegen::interp {

// A target may take either side, so both run, and their stores add to what a place may hold.
void Machine::BranchInDoubt(int pc, const Instruction& instruction) {
  CodeRange taken{pc + 1, instruction.b - 1};
  CodeRange other{instruction.b, instruction.c};
  if (registers_[instruction.a].bits == 0) std::swap(taken, other);
  ++doubt_depth_;
  Run(taken);
  TryUnlikelySide(other, instruction);
  --doubt_depth_;
}

void Machine::TryUnlikelySide(CodeRange side, const Instruction& branch) {
  Value* result = registers_ + branch.result;
  std::vector<Value> likely(result, result + branch.type.lanes);
  const int outer_unlikely_depth = std::exchange(unlikely_depth_, doubt_depth_);
  const int doubt_depth = doubt_depth_;
  const int parallel_depth = clock_.depth();
  const int sampler_depth = sampler_.depth();
  const auto outer = std::tuple(locals_, thread_, freedom_.reordered);
  try {
    Run(side);
    for (int i = 0; i < branch.type.lanes; ++i) {
      AllowAlso(likely[i], branch.type.element(), result[i]);
    }
  } catch (const InterpretError& error) {
    if (error.kind() == Kind::kStepLimit) throw;
    may_fail_ = true;
    lost_track_ |= !error.is_raised_by_targets();
    doubt_depth_ = doubt_depth;
    std::tie(locals_, thread_, freedom_.reordered) = outer;
    while (clock_.depth() > parallel_depth) clock_.LeaveLoop();
    while (sampler_.depth() > sampler_depth) sampler_.LeaveLoop();
  }
  unlikely_depth_ = outer_unlikely_depth;
  std::ranges::copy(likely, result);
}

bool Machine::ContinuesWhile(const Instruction& instruction) {
  const Value& condition = registers_[instruction.a];
  RequireWritten(condition, "a branch");
  if (!condition.is_uncertain()) return condition.bits != 0;
  registers_[instruction.result].bits = 1;
  // On a side that we do not really take, variables keep their values and the loop might never end.
  return condition.bits != 0 && unlikely_depth_ == 0;
}

// Returns whether the loop runs at all.
bool Machine::ReadBounds(const LoopSite& loop) {
  Value* bounds = registers_ + loop.counter;
  for (Value* bound : {bounds, bounds + 1}) {
    RequireWritten(*bound, "a loop's bound");
    if (bound->is_uncertain()) registers_[loop.doubt].bits = 1;
    bound->spread.flags = 0;
  }
  return bounds[0].index() < bounds[1].index();
}

bool Machine::BeginLoop(const LoopSite& loop) {
  if (!ReadBounds(loop)) return false;
  if (loop.is_parallel) clock_.EnterLoop();
  if (!loop.sampled.empty()) {
    const Value* bounds = registers_ + loop.counter;
    sampler_.EnterLoop(bounds[1].index() - bounds[0].index(), steps_);
  }
  return true;
}

bool Machine::ContinueLoop(int pc, const LoopSite& loop) {
  CountSteps(pc, loop.body.end - loop.body.begin);
  Value& counter = registers_[loop.counter];
  const uint64_t remaining = registers_[loop.counter + 1].bits - ++counter.bits;
  if (remaining == 0) {
    if (loop.is_parallel) clock_.LeaveLoop();
    if (!loop.sampled.empty()) sampler_.LeaveLoop();
    return false;
  }
  if (loop.is_parallel) clock_.NextIteration();
  if (loop.sampled.empty()) return true;
  if (const int64_t skipped = sampler_.Skip(static_cast<int64_t>(remaining), steps_)) {
    counter.bits += skipped;
    for (const Register buffer : loop.sampled) AllocationOf(buffer).is_sampled = true;
  }
  return true;
}

void Machine::Forget(const Effects& effects) {
  for (const auto& [first, type] : effects.values) {
    for (int i = 0; i < type.lanes; ++i) AllowAnything(registers_[first + i], type.element());
  }
  for (const Register buffer : effects.buffers) AllocationOf(buffer).Forget();
}

// The outermost thread loop runs to its end. One inside it stops at each barrier, and its thread
// comes back to this instruction.
std::optional<Machine::Pause> Machine::RunThreads(int pc, const LoopSite& loop) {
  std::vector<Thread> outermost;
  std::vector<Thread>& team = thread_ != nullptr ? thread_->team : outermost;
  if (team.empty()) {
    if (!ReadBounds(loop)) return std::nullopt;
    const int64_t end = registers_[loop.counter + 1].index();
    for (int64_t i = registers_[loop.counter].index(); i < end; ++i) {
      team.push_back({loop.body.begin, {Value{.bits = static_cast<uint64_t>(i)}}});
    }
  }
  while (const std::optional<int> barrier = RunPhase(loop, team)) {
    if (thread_ != nullptr) return Pause{*barrier, pc};
  }
  team.clear();
  return std::nullopt;
}

std::optional<int> Machine::RunPhase(const LoopSite& loop, std::vector<Thread>& team) {
  Thread* const parent = thread_;
  Locals* const parent_locals = locals_;
  Value* const own = registers_ + loop.counter;
  std::optional<int> barrier;
  clock_.EnterLoop();
  for (Thread& thread : team) {
    thread_ = &thread;
    locals_ = &thread.locals;
    std::ranges::copy(thread.registers, own);
    const std::optional<Pause> pause = Run({thread.resume_at, loop.body.end});
    const std::optional<int> reached = pause ? std::optional(pause->barrier) : std::nullopt;
    if (&thread != team.data() && reached != barrier) {
      Fail(
          Kind::kDivergentBarrier, barrier ? *barrier : *reached,
          fmt::format("not every thread reaches this barrier: thread {} parts from those before it",
                      own->index()));
    }
    barrier = reached;
    CountSteps(loop.body.begin, pause ? 1 : loop.body.end - loop.body.begin);
    clock_.NextIteration();
    if (!pause) continue;
    thread.resume_at = pause->resume_at;
    thread.registers.assign(own, registers_ + loop.registers_end);
  }
  clock_.LeaveLoop();
  thread_ = parent;
  locals_ = parent_locals;
  return barrier;
}

}  // namespace codegen::interp
