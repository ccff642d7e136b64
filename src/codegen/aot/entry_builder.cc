// EntryBuilder: expressions, failures and the legal form of the result.

#include "codegen/aot/entry_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/cpu/cpu_target.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "support/float_bits.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// RemoveDeadCode would also take the launches, which look like stores that nothing reads.
Stmt WithoutUnusedParts(const Stmt& body, VarSet& used) {
  const auto note = [&](const auto& code) {
    for (const Var& var : FindFreeUses(code).vars) used.insert(var.get());
  };
  std::vector<Stmt> stmts = Statements(body);
  for (size_t i = stmts.size(); i-- > 0;) {
    const Stmt stmt = std::exchange(stmts[i], {});
    if (const auto* branch = stmt.As<IfNode>()) {
      const Stmt yes = WithoutUnusedParts(branch->then_body, used);
      const Stmt no = WithoutUnusedParts(branch->else_body, used);
      if (IsEmpty(yes) && IsEmpty(no)) continue;
      note(branch->condition);
      stmts[i] = MakeIf(branch->condition, yes, no);
    } else if (const auto* loop = stmt.As<ForNode>()) {
      const Stmt inner = WithoutUnusedParts(loop->body, used);
      if (IsEmpty(inner)) continue;
      note(ExtentOf(loop->axis));
      stmts[i] = MakeFor(loop->axis, false, inner);
    } else if (const auto* let = stmt.As<LetNode>(); !let || used.contains(let->var.get())) {
      note(stmt);
      stmts[i] = stmt;
    }
  }
  return MakeBlock(std::move(stmts));
}

// Helpers are inlined, so that none of their names meets a kernel's.
Stmt Legalize(const Stmt& body, const Entry& entry) {
  Target target = MakeCpuTarget({}, {.vector_bytes = 0});
  for (const auto& [helper, op] : entry.checked) target.builtins.insert(helper->name);
  for (const auto& [helper, call] : entry.launches) target.builtins.insert(helper->name);
  const PassContext context{target};
  // The passes would take a variable that nothing allocates for memory.
  std::vector<Stmt> stmts;
  for (const auto& [variable, field] : entry.fields) stmts.push_back(MakeAlloc(variable));
  stmts.push_back(body);
  LoweredFunc func =
      LoweredFunc().WithBody(MakeKernel("entry", KernelKind::kCompute, MakeBlock(stmts)));
  for (const Pass& pass : LegalizationPasses()) func = pass.run(func, context);
  stmts = Statements(Normalize(func, context).body.As<KernelNode>()->body);
  stmts.erase(stmts.begin(), stmts.begin() + std::ssize(entry.fields));
  VarSet used;
  return WithoutUnusedParts(MakeBlock(stmts), used);
}

}  // namespace

EntryBuilder::EntryBuilder(const PlannedProgram& program, const FunctionPlan& plan,
                           const LoweredFunc& func)
    : program_(program),
      plan_(plan),
      has_views_(Contains(func.body, StmtKind::kView)),
      slots_(plan.slot_count),
      addresses_(plan.parameters.size()),
      spans_(plan.parameters.size()) {
  entry_.plan = &plan;
  entry_.overflow = MakeVariable("overflow", kBool);
  entry_.fault = MakeVariable("fault", kU32);
}

Entry EntryBuilder::Build() {
  stmts_.push_back(MakeAlloc(entry_.overflow, MakeBool(false)));
  CheckArguments();
  const Stmt work = Capture([&] { RunVariants(0); });
  const Stmt reports = Capture([&] { ReportKernelFaults(); });
  if (!IsEmpty(reports)) stmts_.push_back(MakeAlloc(entry_.fault, MakeInt(kU32, 0)));
  entry_.body = Legalize(MakeBlock({MakeBlock(stmts_), work, reports}), entry_);
  return std::move(entry_);
}

Expr EntryBuilder::Field(EntryField::Kind kind, DataType type, size_t parameter, size_t dimension) {
  Buffer& variable = fields_[{kind, parameter, dimension}];
  if (!variable) {
    variable = MakeVariable("field", type);
    entry_.fields[variable] = {kind, parameter, dimension};
  }
  return MakeLoad(variable);
}

// Its result is unknown to the passes, since it stands for what only a printer can spell.
Helper EntryBuilder::Primitive(const std::string& name, const std::vector<Expr>& args,
                               DataType result) {
  const Buffer unknown = MakeVariable("unknown", result);
  HelperNode helper{name, {}, MakeAlloc(unknown), {MakeLoad(unknown)}, /*is_intrinsic=*/true};
  for (const Expr& arg : args) helper.params.push_back(MakeVar("operand", arg.type()));
  return std::make_shared<const HelperNode>(std::move(helper));
}

Expr EntryBuilder::Checked(Op op, const Expr& a, const Expr& b) {
  const int64_t identity = op == Op::kMul ? 1 : 0;
  if (AsInt(b) == identity) return a;
  if (AsInt(a) == identity && op != Op::kSub) return b;
  Helper& helper = checked_[op];
  if (!helper) {
    helper = Primitive(fmt::format("cg_{}", InfoOf(op).name), {a, b}, kIndex);
    entry_.checked[helper] = op;
  }
  return MakeCall(helper, {a, b});
}

Expr EntryBuilder::Translate(ExprId id) {
  const PlanExpr& expr = plan_.exprs[id];
  std::vector<Expr> args;
  for (int i = 0; i < InfoOf(expr.op).operands; ++i) args.push_back(Translate(expr.operands[i]));
  switch (expr.op) {
    case PlanOp::kConstant:
      return expr.type.is_float() ? MakeFloat(expr.type, FloatFromBits(expr.value, expr.type))
                                  : MakeInt(expr.type, static_cast<int64_t>(expr.value));
    case PlanOp::kSlot:
      return slots_[expr.value];
    case PlanOp::kCast:
      return MakeCast(expr.type, args[0]);
    case PlanOp::kBitcast:
      return MakeBitcast(expr.type, args[0]);
    case PlanOp::kIf:
    case PlanOp::kSelect:
      return MakeIfExpr(args[0], args[1], args[2]);
    default:
      return Apply(OpFromName(InfoOf(expr.op).name).value(), std::move(args));
  }
}

// A kernel may assume that no index overflows, but the caller's numbers can be anything.
Expr EntryBuilder::Apply(Op op, std::vector<Expr> args) {
  const Expr a = args.front();
  const Expr b = args.back();
  if (!a.type().is_index())
    return MakeOp(op, std::move(args), a.type().is_float() && HasFreedom(op));
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
      return Checked(op, a, b);
    case Op::kNeg:
      return Checked(Op::kSub, MakeIndex(0), a);
    case Op::kAbs:
      return Max(a, Apply(Op::kNeg, {a}));
    case Op::kShl: {
      // In two steps, since 1 << 63 is no index.
      const Expr half = Checked(Op::kMul, a, 1 << (b >> 1));
      return MakeIfExpr(And(b >= 0, b < 64), Checked(Op::kMul, half, 1 << (b - (b >> 1))),
                        MakeIndex(0));
    }
    default:
      return MakeOp(op, std::move(args));
  }
}

Expr EntryBuilder::Name(const Expr& value, const std::string& name) {
  if (value.As<VarNode>() != nullptr || AsInt(value)) return value;
  Var var = MakeVar(name, value.type());
  stmts_.push_back(MakeLet(var, value));
  return var;
}

Stmt EntryBuilder::Failure(AotStatus status, const std::string& message) {
  entry_.statuses[message] = status;
  return MakeFault(message);
}

void EntryBuilder::FailIf(const Expr& condition, AotStatus status, std::string_view reason) {
  if (!condition) return;
  stmts_.push_back(MakeIf(condition, Failure(status, fmt::format("{}: {}", plan_.name, reason))));
}

void EntryBuilder::FailOnOverflow() {
  FailIf(MakeLoad(entry_.overflow), AotStatus::kTooLarge, "a size overflows 64 bits");
}

Stmt EntryBuilder::Capture(const std::function<void()>& emit) {
  std::vector<Stmt> outer = std::exchange(stmts_, {});
  emit();
  return MakeBlock(std::exchange(stmts_, std::move(outer)));
}

}  // namespace codegen
