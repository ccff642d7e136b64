// EntryBuilder: the workspace and the launches.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/aot/entry_builder.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"

namespace codegen {

void EntryBuilder::RunVariants(size_t first) {
  const VariantPlan& variant = plan_.variants[first];
  if (first + 1 == plan_.variants.size()) return RunVariant(variant);
  const Stmt taken = Capture([&] { RunVariant(variant); });
  const Stmt otherwise = Capture([&] { RunVariants(first + 1); });
  stmts_.push_back(MakeIf(Translate(variant.condition), taken, otherwise));
}

// A rehearsal finds the faults and the sizes, before anything is written.
void EntryBuilder::RunVariant(const VariantPlan& variant) {
  // The bytes of each workspace buffer, then those of one thread's scratch memory.
  std::vector<Buffer> sizes;
  for (const std::string& name : variant.workspace)
    sizes.push_back(MakeVariable(name + "_bytes", kIndex));
  sizes.push_back(MakeVariable("scratch_bytes", kIndex));
  const Stmt rehearsal = Capture([&] {
    Walk(variant.steps, variant, true, [&](const KernelCall& call) { Measure(call, sizes); });
  });
  const FreeUses uses = FindFreeUses(rehearsal);
  for (Buffer& size : sizes) {
    if (uses.Writes(size)) {
      stmts_.push_back(MakeAlloc(size, MakeIndex(0)));
    } else {
      size = nullptr;
    }
  }
  stmts_.push_back(rehearsal);
  const std::vector<Expr> offsets = PlaceWorkspace(sizes);
  const Expr stride = sizes.back() ? MakeLoad(sizes.back()) : MakeIndex(0);
  Walk(variant.steps, variant, false,
       [&](const KernelCall& call) { Launch(call, offsets, stride); });
}

void EntryBuilder::Walk(const std::vector<PlanStep>& steps, const VariantPlan& variant,
                        bool is_rehearsal, const LaunchVisitor& launch) {
  const auto nested = [&](const std::vector<PlanStep>& body) {
    return Capture([&] { Walk(body, variant, is_rehearsal, launch); });
  };
  for (const PlanStep& step : steps) {
    switch (step.kind) {
      case StepKind::kLet:
        slots_[step.index] = Name(Translate(step.value), "value");
        break;
      case StepKind::kIf: {
        const Stmt taken = nested(step.body);
        const Stmt otherwise = nested(step.otherwise);
        stmts_.push_back(MakeIf(Translate(step.value), taken, otherwise));
        break;
      }
      case StepKind::kFor: {
        const Axis axis{MakeVar("step"), Translate(step.value), Translate(step.end)};
        slots_[step.index] = axis.var;
        const Stmt body = nested(step.body);
        stmts_.push_back(MakeFor(axis, false, body));
        break;
      }
      case StepKind::kFault:
        if (!is_rehearsal) break;
        stmts_.push_back(Failure(AotStatus::kFault, program_.plan.fault_messages[step.index]));
        break;
      case StepKind::kLaunch:
        launch(variant.calls[step.index]);
        break;
    }
  }
}

// Rounded up to whole cache lines.
Expr EntryBuilder::BytesOf(const KernelCall& call, size_t argument) {
  const Expr bytes = Checked(Op::kMul, Translate(call.arguments[argument].value),
                             MakeIndex(call.signature.params[argument].type.bytes()));
  return Checked(Op::kAdd, bytes, MakeIndex(kAllocationPadding - 1)) & -kAllocationPadding;
}

void EntryBuilder::Measure(const KernelCall& call, const std::vector<Buffer>& sizes) {
  const auto grow = [&](const Buffer& size, const Expr& bytes) {
    stmts_.push_back(MakeStore(size, {}, Max(MakeLoad(size), bytes)));
  };
  const Stmt body = Capture([&] {
    Expr scratch = MakeIndex(0);
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const KernelParam& param = call.signature.params[i];
      if (param.kind == ParamKind::kScratch) scratch = Checked(Op::kAdd, scratch, BytesOf(call, i));
      if (param.kind != ParamKind::kBuffer) continue;
      const auto buffer = static_cast<size_t>(call.arguments[i].buffer);
      if (buffer >= plan_.parameters.size()) {
        grow(sizes[buffer - plan_.parameters.size()], BytesOf(call, i));
      } else if (has_views_ || param.type.bytes() != plan_.parameters[buffer].type.bytes()) {
        // The runtime would copy such a tensor into padded memory.
        const Expr bytes = MakeIndex(param.type.bytes());
        const std::string& name = plan_.parameters[buffer].name;
        FailIf(Checked(Op::kMul, Translate(call.arguments[i].value), bytes) > spans_[buffer],
               AotStatus::kBadLayout, fmt::format("a view runs past the end of '{}'", name));
        FailIf(Ne(addresses_[buffer] & (param.type.bytes() - 1), 0), AotStatus::kBadPointer,
               fmt::format("the data of '{}' is misaligned for a view", name));
      }
    }
    if (!AsInt(scratch)) grow(sizes.back(), scratch);
  });
  const Expr tasks = Translate(call.groups[0]);
  stmts_.push_back(AsInt(tasks) > 0 ? body : MakeIf(tasks > 0, body));
}

// Gives the offset of each buffer that has a size.
std::vector<Expr> EntryBuilder::PlaceWorkspace(const std::vector<Buffer>& sizes) {
  std::vector<Expr> offsets(sizes.size());
  if (std::ranges::all_of(sizes, [](const Buffer& size) { return !size; })) return offsets;
  entry_.uses_workspace = true;
  const auto bytes_of = [&](size_t i) {
    const Expr bytes = MakeLoad(sizes[i]);
    return i + 1 < sizes.size() ? bytes
                                : Checked(Op::kMul, bytes, Field(EntryField::kThreads, kIndex));
  };
  Expr total = MakeIndex(0);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i]) total = Checked(Op::kAdd, total, bytes_of(i));
  }
  total = Name(total, "total");
  // The excess lets the first buffer start on a cache line, wherever the workspace does.
  const Expr needed = Name(
      MakeIfExpr(total > 0, Checked(Op::kAdd, total, MakeIndex(kAllocationPadding)), MakeIndex(0)),
      "needed");
  FailOnOverflow();
  stmts_.push_back(
      MakeStore(Field(EntryField::kWorkspaceNeeded, kIndex).As<LoadNode>()->buffer, {}, needed));
  const Expr address = Name(Field(EntryField::kWorkspace, kU64), "workspace_at");
  FailIf(And(needed > 0, Or(Eq(address, 0), Field(EntryField::kWorkspaceBytes, kIndex) < needed)),
         AotStatus::kNeedsWorkspace, "the workspace is missing or too small");
  for (const size_t i : tensors_) {
    FailIf(Overlaps(i, address, needed), AotStatus::kOverlap,
           fmt::format("the workspace overlaps '{}'", plan_.parameters[i].name));
  }
  Expr next = MakeCast(kIndex, -address & (kAllocationPadding - 1));
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!sizes[i]) continue;
    const std::string& name = sizes[i]->name;
    offsets[i] = Name(next, name.substr(0, name.rfind('_')) + "_offset");
    next = offsets[i] + MakeLoad(sizes[i]);
  }
  return offsets;
}

void EntryBuilder::Launch(const KernelCall& call, const std::vector<Expr>& offsets,
                          const Expr& scratch_stride) {
  std::vector<Expr> operands = {Name(Translate(call.groups[0]), "tasks"), scratch_stride};
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const KernelParam& param = call.signature.params[i];
    const CallArgument& argument = call.arguments[i];
    Expr operand = MakeIndex(0);
    if (param.kind == ParamKind::kScalar) {
      operand = Translate(argument.value);
      if (operand.As<LoadNode>() == nullptr) operand = Name(operand, param.name);
    } else if (param.kind == ParamKind::kScratch) {
      const bool is_first = i == ScratchParameters(call.signature).first;
      operand = is_first ? offsets.back()
                         : Name(Checked(Op::kAdd, operands.back(), BytesOf(call, i - 1)),
                                param.name + "_offset");
    } else if (param.kind == ParamKind::kBuffer &&
               argument.buffer >= std::ssize(plan_.parameters)) {
      operand = offsets[argument.buffer - plan_.parameters.size()];
    }
    operands.push_back(operand);
  }
  FailOnOverflow();
  const Helper helper = Primitive("cg_launch", operands, kU32);
  entry_.launches[helper] = &call;
  stmts_.push_back(MakeStore(entry_.fault, {}, MakeCall(helper, std::move(operands))));
}

void EntryBuilder::ReportKernelFaults() {
  std::set<std::string> launched;
  for (const auto& [helper, call] : entry_.launches) launched.insert(call->signature.name);
  std::set<int64_t> codes;
  for (const Kernel& kernel : program_.kernels.front()) {
    const std::vector<KernelParam>& params = kernel.signature.params;
    const auto status = std::ranges::find(params, ParamKind::kStatus, &KernelParam::kind);
    if (status == params.end() || !launched.contains(kernel.signature.name)) continue;
    ForEachStmt(kernel.body, [&](const Stmt& stmt) {
      const auto* store = stmt.As<StoreNode>();
      if (store != nullptr && store->buffer == kernel.params[status - params.begin()].buffer) {
        codes.insert(AsInt(store->value).value());
      }
    });
  }
  for (const int64_t code : codes) {
    stmts_.push_back(MakeIf(Eq(MakeLoad(entry_.fault), code),
                            Failure(AotStatus::kFault, program_.plan.fault_messages[code - 1])));
  }
}

}  // namespace codegen
