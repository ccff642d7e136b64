#include "codegen/plan/extract.h"

#include <fmt/core.h>

#include "codegen/ir/text.h"
#include "codegen/plan/host_exprs.h"
#include "codegen/plan/kernel_interface.h"
#include "codegen/plan/signature.h"
#include "codegen/plan/workspace_planner.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Letters, digits and single underscores, in a form that no language reserves.
std::string Identifier(const std::string& name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  constexpr size_t kMaxLength = 64;
  std::string text;
  for (const char c : name.substr(0, kMaxLength) + "_") {
    if (is_digit(c) || is_letter(c)) {
      text += c;
    } else if (!text.empty() && text.back() != '_') {
      text += '_';
    }
  }
  if (text.empty() || is_digit(text[0]) || text.starts_with("gl_")) text.insert(0, "f_");
  return text;
}

}  // namespace

// Turns the host code of one variant into steps.
class ProgramPlanner::VariantPlanner {
 public:
  VariantPlanner(ProgramPlanner& program, const LoweredVariant& lowered, HostExprs& exprs,
                 std::string stem)
      : program_(program),
        lowered_(lowered),
        exprs_(exprs),
        stem_(std::move(stem)),
        parameter_count_(static_cast<int32_t>(lowered.func.params.size())) {}

  void Fill(VariantPlan& plan) {
    plan_ = &plan;
    exprs_.BindSignature(lowered_.func);
    for (int32_t i = 0; i < parameter_count_; ++i) {
      if (const Buffer& buffer = lowered_.func.params[i].buffer) memories_[buffer.get()] = i;
    }
    plan.steps = Steps(lowered_.func.body);

    const std::vector<int32_t> positions = workspace_.Assign(plan.workspace);
    for (KernelCall& call : plan.calls) {
      for (CallArgument& argument : call.arguments) {
        if (argument.buffer < parameter_count_) continue;
        argument.buffer = parameter_count_ + positions[argument.buffer - parameter_count_];
      }
    }
  }

 private:
  std::vector<PlanStep> Steps(const Stmt& body) {
    std::vector<PlanStep> steps;
    for (const Stmt& stmt : Statements(body)) AddStatement(stmt, steps);
    return steps;
  }

  void AddStatement(const Stmt& stmt, std::vector<PlanStep>& steps) {
    if (const auto* let = stmt.As<LetNode>()) {
      const ExprId value = exprs_.Translate(let->value);
      steps.push_back({StepKind::kLet, exprs_.AddSlot(let->var), value});
    } else if (const auto* branch = stmt.As<IfNode>()) {
      steps.push_back({StepKind::kIf, 0, exprs_.Translate(branch->condition), kNoExpr,
                       Steps(branch->then_body), Steps(branch->else_body)});
    } else if (const auto* loop = stmt.As<ForNode>()) {
      steps.push_back(Loop(*loop));
    } else if (const auto* alloc = stmt.As<AllocNode>(); alloc != nullptr && !alloc->init) {
      memories_[alloc->buffer.get()] = parameter_count_ + workspace_.Allocate(alloc->buffer);
    } else if (const auto* view = stmt.As<ViewNode>()) {
      memories_[view->view.get()] = memories_.at(view->base.get());
    } else if (const auto* fault = stmt.As<FaultNode>()) {
      steps.push_back({StepKind::kFault, program_.AddFault(lowered_.func.name, *fault)});
    } else if (const auto* kernel = stmt.As<KernelNode>()) {
      steps.push_back({StepKind::kLaunch, static_cast<int32_t>(plan_->calls.size())});
      plan_->calls.push_back(Launch(*kernel));
    } else {
      throw InternalError(fmt::format("lowering {} has left this outside every kernel:\n{}",
                                      lowered_.func.name, Print(stmt)));
    }
  }

  PlanStep Loop(const ForNode& loop) {
    PlanStep step{StepKind::kFor, 0, exprs_.Translate(loop.axis.begin),
                  exprs_.Translate(loop.axis.end)};
    step.index = exprs_.AddSlot(loop.axis.var);
    workspace_.EnterLoop();
    step.body = Steps(loop.body);
    workspace_.LeaveLoop();
    return step;
  }

  KernelCall Launch(const KernelNode& node) {
    const Target& target = program_.target_;
    const KernelContext context{
        target, lowered_.index_bits, memories_,
        [&](const FaultNode& fault) { return program_.AddFault(lowered_.func.name, fault) + 1; }};
    KernelInterface extracted = ExtractKernel(node, program_.NewKernelName(stem_), context);
    ForEachStmt(node.body, [&](const Stmt& stmt) {
      if (const auto* let = stmt.As<LetNode>()) exprs_.Alias(let->var, let->value);
    });

    KernelCall call;
    call.signature = extracted.kernel.signature;
    for (size_t i = 0; i < call.groups.size(); ++i) {
      call.groups[i] = exprs_.Translate(extracted.groups[i]);
    }
    if (target.execution == Execution::kWorkGroups && node.kernel_kind == KernelKind::kCompute &&
        !call.signature.counts_threads) {
      call.max_groups = target.max_groups;
    }
    call.max_image_side = target.max_image_side;
    for (const auto& [memory, value, image_width] : extracted.arguments) {
      call.arguments.push_back({memory, value ? exprs_.Translate(value) : kNoExpr,
                                image_width ? exprs_.Translate(image_width) : kNoExpr});
      if (memory >= parameter_count_) workspace_.Use(memory - parameter_count_);
    }
    workspace_.EndLaunch();
    program_.result_.kernels[plan_->code].push_back(std::move(extracted.kernel));
    return call;
  }

  ProgramPlanner& program_;
  const LoweredVariant& lowered_;
  HostExprs& exprs_;
  std::string stem_;
  int32_t parameter_count_;
  VariantPlan* plan_ = nullptr;
  MemoryNumbers memories_;
  WorkspacePlanner workspace_;
};

ProgramPlanner::ProgramPlanner(const Target& target) : target_(target) {
  result_.plan.target = target.spec.ToString();
  result_.kernels.emplace_back();
}

void ProgramPlanner::AddFunction(const LoweredFunc& func,
                                 const std::vector<LoweredVariant>& variants) {
  FunctionPlan& plan = result_.plan.functions.emplace_back();
  HostExprs exprs(func, plan);
  PlanSignature(func, exprs, plan);
  for (const LoweredVariant& variant : variants) {
    plan.variants.emplace_back().condition = exprs.Translate(variant.condition);
  }
  for (size_t i = 0; i < variants.size(); ++i) {
    // Few calls need the wide fallback, so it is a program of its own that most never compile.
    const bool is_fallback = variants[i].index_bits > variants.front().index_bits;
    if (is_fallback) result_.kernels.resize(2);
    plan.variants[i].code = is_fallback ? 1 : 0;
    const std::string stem = Identifier(func.name) + (is_fallback ? "wide_" : "");
    VariantPlanner(*this, variants[i], exprs, stem).Fill(plan.variants[i]);
  }
}

int32_t ProgramPlanner::AddFault(const std::string& function, const FaultNode& fault) {
  const std::string place = fault.location ? fault.location.ToString() + ": " : "";
  std::vector<std::string>& messages = result_.plan.fault_messages;
  const auto [entry, is_new] =
      faults_.try_emplace(fmt::format("{}{}: {}", place, function, fault.message),
                          static_cast<int32_t>(messages.size()));
  if (is_new) messages.push_back(entry->first);
  return entry->second;
}

std::string ProgramPlanner::NewKernelName(const std::string& stem) {
  return fmt::format("{}kernel{}", stem, kernel_counts_[stem]++);
}

}  // namespace codegen
