#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/interp/interpreter.h"
#include "interp/machine/allocation.h"
#include "interp/machine/code.h"
#include "interp/machine/sampler.h"

namespace codegen::interp {

struct MachineOptions {
  Freedom freedom = {};
  int64_t sample_steps = 0;
  int64_t max_steps = 0;
  std::function<void()> poll = {};
};

// Runs Code once. The caller first fills the registers of the parameters and the symbols.
class Machine {
 public:
  Machine(const Code& code, const MachineOptions& options);

  Value& operator[](Register number) { return registers_[number]; }
  void SetAllocation(Register buffer, Allocation& allocation);
  void Run() { Run(code_.main); }

  // Throws the error for poison that has reached `what`.
  [[noreturn]] void FailUnwritten(const Value& value, const std::string& what) const;

  bool may_fail() const { return may_fail_; }
  // Whether an uncertain branch could not be followed, so that any output may be anything.
  bool lost_track() const { return lost_track_; }
  bool flushing_mattered() const { return freedom_.flushing_mattered; }

 private:
  using Kind = InterpretError::Kind;

  // The state of a running fold.
  struct Accumulator {
    std::vector<Value> tuple;
    std::vector<AnyOrderSum> sums;
    std::vector<AnyOrderProduct> products;
    // Every tuple of a reduce with its own combiner, to be combined in a second order.
    std::vector<Value> terms;
  };

  // What each thread has for itself, by site.
  struct Locals {
    std::vector<std::unique_ptr<Allocation>> allocations;
    std::vector<Accumulator> accumulators;
  };

  // An iteration of a thread loop with barriers. `team` holds those of the one inside it.
  struct Thread {
    int resume_at = 0;
    std::vector<Value> registers = {};
    Locals locals = {};
    std::vector<Thread> team = {};
  };

  // Where a thread waits.
  struct Pause {
    int barrier;
    int resume_at;
  };

  // Runs to the end of the range, or to a barrier.
  std::optional<Pause> Run(CodeRange range);
  [[noreturn]] void Fail(Kind kind, int pc, const std::string& message) const;
  void RequireWritten(const Value& value, const char* what) const {
    if (value.poison != 0) FailUnwritten(value, what);
  }
  void CountSteps(int pc, int count);

  // values.cc
  void ApplyInteger(int pc, Op op, DataType type, const Value& a, const Value& b, Value& result) {
    if (!IntegerOp(op, type, a, b, result)) FailOverflow(pc, op, a, b);
  }
  [[noreturn]] void FailOverflow(int pc, Op op, const Value& a, const Value& b) const;
  void Compute(int pc, const Instruction& instruction);
  void Declare(const Instruction& instruction);
  void ReadVariable(int pc, const Instruction& instruction);
  void Assign(const Instruction& instruction);
  // What a place holds after a store that a target may not make.
  Value MaybeOverwritten(const Value& old, const Value& value, DataType type, int born_at) const;

  // memory.cc
  using Indices = std::array<int64_t, kMaxRank>;
  Allocation& AllocationOf(Register buffer) const;
  int64_t Describe(const BufferSite& buffer);
  void Allocate(int site);
  bool ReadIndices(const AccessSite& site, int lane, Indices& indices) const;
  [[noreturn]] void FailOutOfRange(int pc, const BufferSite& buffer, const Indices& indices) const;
  int64_t OffsetOf(int pc, const BufferSite& buffer, const Indices& indices);
  void CheckRace(int pc, const BufferSite& buffer, const Indices& indices, int64_t offset,
                 Touch touch);
  // Calls `visit` with each offset that uncertain indices allow. False if there are too many.
  bool ForEachCandidate(int pc, const AccessSite& site, int lane,
                        const std::function<void(int64_t)>& visit);
  void Load(int pc, const Instruction& instruction);
  void Store(int pc, const Instruction& instruction);
  // A store that a target may not make, and that we make only if it `is_real`.
  void StoreInDoubt(Allocation& allocation, int64_t offset, DataType type, const Value& value,
                    bool is_real);
  void Atomic(int pc, const Instruction& instruction);
  void Update(int pc, const Instruction& instruction, int64_t offset, const Value& operand);

  // control.cc
  void BranchInDoubt(int pc, const Instruction& instruction);
  void TryUnlikelySide(CodeRange side, const Instruction& branch);
  bool ContinuesWhile(const Instruction& instruction);
  bool ReadBounds(const LoopSite& loop);
  bool BeginLoop(const LoopSite& loop);
  bool ContinueLoop(int pc, const LoopSite& loop);
  void Forget(const Effects& effects);
  std::optional<Pause> RunThreads(int pc, const LoopSite& loop);
  // Runs each thread up to the next barrier, which it returns.
  std::optional<int> RunPhase(const LoopSite& loop, std::vector<Thread>& team);

  // folds.cc
  Accumulator& AccumulatorOf(int site);
  void BeginFold(int site);
  void AddToFold(int pc, int site);
  void FinishFold(int site);
  void CallCombiner(const FoldSite& fold, Value* earlier, const Value* later);
  std::vector<Value> CombineInterleaved(const FoldSite& fold, const std::vector<Value>& terms,
                                        size_t first, size_t stride);

  const Code& code_;
  const MachineOptions options_;
  Freedom freedom_;
  std::vector<Value> storage_;
  Value* registers_;
  ParallelClock clock_;
  Sampler sampler_;
  Locals main_locals_;
  Locals* locals_ = &main_locals_;
  Thread* thread_ = nullptr;
  int64_t steps_ = 0;
  int64_t next_poll_ = 0;
  // The uncertain branches around this point, and the deepest whose other side we really take.
  int doubt_depth_ = 0;
  int unlikely_depth_ = 0;
  bool may_fail_ = false;
  bool lost_track_ = false;
};

}  // namespace codegen::interp
