#include "interp/machine/machine.h"

#include <fmt/core.h>

#include <algorithm>

namespace codegen::interp {

Machine::Machine(const Code& code, const MachineOptions& options)
    : code_(code),
      options_(options),
      freedom_(options.freedom),
      storage_(code.statics.size() + code.register_count + 1),
      registers_(storage_.data() + code.statics.size()),
      sampler_(options.sample_steps) {
  std::ranges::reverse_copy(code.statics, storage_.begin());
}

void Machine::Fail(Kind kind, int pc, const std::string& message) const {
  throw InterpretError(kind, *code_.locations[pc], message);
}

void Machine::FailUnwritten(const Value& value, const std::string& what) const {
  const Instruction& load = code_.instructions[value.origin];
  const std::string source =
      load.opcode == Opcode::kLoad || load.opcode == Opcode::kAtomic
          ? fmt::format("an element of '{}'", code_.accesses[load.site].buffer.node->name)
          : "a variable";
  Fail(Kind::kUnwrittenRead, value.origin,
       fmt::format("this reads {} that was never written, and the value reaches {}", source, what));
}

void Machine::CountSteps(int pc, int count) {
  constexpr int64_t kStepsBetweenPolls = int64_t{1} << 20;
  steps_ += count;
  if (steps_ >= next_poll_) {
    next_poll_ = steps_ + kStepsBetweenPolls;
    if (options_.poll) options_.poll();
  }
  if (options_.max_steps == 0 || steps_ <= options_.max_steps) return;
  Fail(Kind::kStepLimit, pc, fmt::format("still running after {} steps", options_.max_steps));
}

// NOLINTNEXTLINE(readability-function-size): one short case for each opcode.
std::optional<Machine::Pause> Machine::Run(CodeRange range) {
  const Instruction* const instructions = code_.instructions.data();
  Value* const r = registers_;
  for (int next = range.begin; next != range.end;) {
    const int pc = next++;
    const Instruction& in = instructions[pc];
    const int lanes = in.type.lanes;
    switch (in.opcode) {
      case Opcode::kMove:
        for (int i = 0; i < lanes; ++i) r[in.result + i] = r[in.a + i];
        break;
      case Opcode::kIntegerOp:
        for (int i = 0; i < lanes; ++i) {
          ApplyInteger(pc, in.op, in.type, r[in.a + i], r[in.b + i], r[in.result + i]);
        }
        break;
      case Opcode::kFloatOp:
        for (int i = 0; i < lanes; ++i) {
          FloatOp(in.op, in.type, in.exact, r[in.a + i], r[in.b + i], freedom_, r[in.result + i]);
        }
        break;
      case Opcode::kFma:
      case Opcode::kSelect:
      case Opcode::kAny:
      case Opcode::kCast:
      case Opcode::kBitcast:
      case Opcode::kRamp:
      case Opcode::kBroadcast:
        Compute(pc, in);
        break;
      case Opcode::kDeclare:
      case Opcode::kDeclareUnwritten:
        Declare(in);
        break;
      case Opcode::kReadVariable:
        ReadVariable(pc, in);
        break;
      case Opcode::kAssign:
        Assign(in);
        break;
      case Opcode::kAllocate:
        Allocate(in.site);
        break;
      case Opcode::kView:
        r[code_.buffers[in.site].base] = r[in.a];
        [[fallthrough]];
      case Opcode::kDescribe:
        Describe(code_.buffers[in.site]);
        break;
      case Opcode::kLoad:
        Load(pc, in);
        break;
      case Opcode::kStore:
        Store(pc, in);
        break;
      case Opcode::kAtomic:
        Atomic(pc, in);
        break;
      case Opcode::kJump:
        if (in.b <= pc) CountSteps(pc, next - in.b);
        next = in.b;
        break;
      case Opcode::kBranch:
        RequireWritten(r[in.a], "a branch");
        if (r[in.a].is_uncertain() && !in.waits) {
          BranchInDoubt(pc, in);
          next = in.c;
          break;
        }
        lost_track_ |= r[in.a].is_uncertain();
        if (r[in.a].bits == 0) next = in.b;
        break;
      case Opcode::kWhile:
        if (!ContinuesWhile(in)) next = in.b;
        break;
      case Opcode::kLoopBegin:
        if (!BeginLoop(code_.loops[in.site])) next = code_.loops[in.site].body.end;
        break;
      case Opcode::kLoopNext:
        if (ContinueLoop(pc, code_.loops[in.site])) next = code_.loops[in.site].body.begin;
        break;
      case Opcode::kThreads:
        if (const auto pause = RunThreads(pc, code_.loops[in.site])) return pause;
        next = code_.loops[in.site].body.end;
        break;
      case Opcode::kBarrier:
        return Pause{pc, next};
      case Opcode::kForget:
        if (r[in.a].bits != 0) Forget(code_.effects[in.site]);
        break;
      case Opcode::kCall: {
        const CodeRange body = code_.helpers[in.site].body;
        steps_ += body.end - body.begin;
        Run(body);
        break;
      }
      case Opcode::kFault:
        Fail(Kind::kFault, pc, code_.faults[in.site]->message);
      case Opcode::kFoldBegin:
        BeginFold(in.site);
        break;
      case Opcode::kFoldAdd:
        AddToFold(pc, in.site);
        break;
      case Opcode::kFoldResult:
        FinishFold(in.site);
        break;
    }
  }
  return std::nullopt;
}

}  // namespace codegen::interp
