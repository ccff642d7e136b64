// CodeGenLLVM: the module, its functions and their control flow.

#include "codegen/llvm/codegen_llvm.h"

#include <fmt/format.h>

#include "ir/analysis.h"

namespace codegen {
namespace {

InternalError NotLowered(std::string_view what) {
  return InternalError(fmt::format("{} reached the llvm backend", what));
}

// Whether a loop with this body is the one around a register tile.
bool KeepsManyVectors(const Stmt& body) {
  constexpr int kMany = 4;
  int vectors = 0;
  ForEachStmt(body, [&](const Stmt& stmt) {
    const auto* store = stmt.As<StoreNode>();
    if (store != nullptr && store->buffer->is_variable() && store->buffer->type.is_vector())
      ++vectors;
  });
  return vectors >= kMany && !Contains(body, StmtKind::kFor);
}

}  // namespace

CodeGenLLVM::CodeGenLLVM(Machine machine)
    : machine_(std::move(machine)), global_names_([](std::string_view) { return false; }) {}

void CodeGenLLVM::StartFunction() {
  out_ = FunctionWriter();
  values_.clear();
  pointers_.clear();
}

void CodeGenLLVM::EndFunction(std::string_view head, std::string_view attributes) {
  functions_ += fmt::format("\ndefine {} {}#0 {}", head, attributes, out_.Finish());
}

void CodeGenLLVM::AddHelper(const Helper& helper) {
  const auto [entry, is_new] = helper_names_.try_emplace({helper, index_bits_});
  if (!is_new) return;
  entry->second = "@helper." + global_names_.Take(helper->name);
  StartFunction();
  std::vector<std::string> params;
  for (const Var& param : helper->params) {
    const LlvmValue value{TypeOf(param.type()), out_.NewName(param->name)};
    values_[param.get()] = value;
    params.push_back(value.Typed());
  }
  if (helper->body) VisitStmt(helper->body);
  const LlvmValue result = VisitExpr(helper->results.at(0));
  out_.Line("ret " + result.Typed());
  EndFunction(
      fmt::format("internal {} {}({})", result.type, entry->second, fmt::join(params, ", ")),
      "alwaysinline ");
}

// Only a parameter can be noalias, so the kernel is a function of its own behind the unpacker.
void CodeGenLLVM::AddFunction(const Kernel& kernel, std::string_view linkage) {
  index_bits_ = kernel.index_bits;
  for (const Helper& helper : kernel.helpers) AddHelper(helper);
  StartFunction();
  std::vector<std::string> params;
  for (const Param& param : kernel.params) {
    const bool is_aliased = kernel.signature.params[params.size()].is_aliased;
    const std::string name = out_.NewName(param.name());
    if (param.buffer) {
      pointers_[param.buffer] = name;
      params.push_back((is_aliased ? "ptr " : "ptr noalias ") + name);
    } else {
      values_[param.scalar.get()] = {TypeOf(param.scalar.type()), name};
      params.push_back(values_[param.scalar.get()].Typed());
    }
  }
  first_task_ = {"i64", out_.NewName("begin")};
  end_of_tasks_ = {"i64", out_.NewName("end")};
  params.insert(params.end(), {first_task_.Typed(), end_of_tasks_.Typed()});
  VisitStmt(kernel.body);
  out_.Line("ret void");
  EndFunction(
      fmt::format("internal void @{}.tasks({})", kernel.signature.name, fmt::join(params, ", ")));
  AddUnpacker(kernel, linkage);
}

void CodeGenLLVM::AddUnpacker(const Kernel& kernel, std::string_view linkage) {
  StartFunction();
  for (const char* name : {"args", "begin", "end"}) out_.NewName(name);
  std::vector<std::string> args;
  for (const Param& param : kernel.params) {
    const std::string slot =
        out_.Assign(fmt::format("getelementptr ptr, ptr %args, i32 {}", args.size()), "slot");
    LlvmValue value = Emit("ptr", "load ptr, ptr " + slot, param.name());
    if (param.scalar) {
      const std::string type = TypeOf(param.scalar.type());
      value = Emit(type, fmt::format("load {}, {}", type, value.Typed()), param.name());
    }
    args.push_back(value.Typed());
  }
  args.insert(args.end(), {"i64 %begin", "i64 %end"});
  out_.Line(fmt::format("call void @{}.tasks({})", kernel.signature.name, fmt::join(args, ", ")));
  out_.Line("ret void");
  EndFunction(
      fmt::format("{}void @{}(ptr %args, i64 %begin, i64 %end)", linkage, kernel.signature.name));
}

std::string CodeGenLLVM::Finish() const {
  std::string text = fmt::format("; for {}\ntarget triple = \"{}\"\n{}\n", machine_.cpu,
                                 machine_.triple, functions_);
  for (const std::string& declaration : declarations_) text += declaration;
  // Some processors would otherwise have their widest vectors split in two.
  return text +
         "\nattributes #0 = { nounwind \"no-builtins\" \"min-legal-vector-width\"=\"512\" "
         "\"prefer-vector-width\"=\"512\" }\n";
}

std::string CodeGenLLVM::TypeOf(DataType type) const {
  if (type.is_vector()) return fmt::format("<{} x {}>", type.lanes, TypeOf(type.element()));
  if (type == kF32) return "float";
  if (type == kF64) return "double";
  return fmt::format("i{}", type.is_bool() ? 1 : BitsOf(type));
}

std::string CodeGenLLVM::Mangle(DataType type) const {
  if (type.is_vector()) return fmt::format("v{}{}", type.lanes, Mangle(type.element()));
  return type == kF32 || type == kF64 ? type.ToString() : TypeOf(type);
}

LlvmValue CodeGenLLVM::Emit(std::string type, std::string_view instruction, std::string_view hint) {
  return {std::move(type), out_.Assign(instruction, hint)};
}

LlvmValue CodeGenLLVM::CallExternal(const std::string& type, const std::string& name,
                                    const std::vector<LlvmValue>& args) {
  std::vector<std::string> types;
  std::vector<std::string> operands;
  for (const LlvmValue& arg : args) {
    types.push_back(arg.type);
    operands.push_back(arg.Typed());
  }
  declarations_.insert(fmt::format("declare {} @{}({})\n", type, name, fmt::join(types, ", ")));
  const std::string call = fmt::format("call {} @{}({})", type, name, fmt::join(operands, ", "));
  if (type != "void") return Emit(type, call);
  out_.Line(call);
  return {};
}

LlvmValue CodeGenLLVM::VisitExpr_(const CallNode* node) {
  std::vector<std::string> args;
  for (const Expr& arg : node->args) args.push_back(VisitExpr(arg).Typed());
  const auto name = helper_names_.find({node->callee, index_bits_});
  if (name == helper_names_.end())
    throw NotLowered("the unlisted helper '" + node->callee->name + "'");
  const std::string type = TypeOf(node->type);
  return Emit(type, fmt::format("call {} {}({})", type, name->second, fmt::join(args, ", ")));
}

LlvmValue CodeGenLLVM::VisitExpr_(const IfExprNode* node) {
  const LlvmValue condition = VisitExpr(node->condition);
  const std::string blocks[] = {out_.NewName("then"), out_.NewName("else")};
  const std::string join = out_.NewName("join");
  out_.Line(fmt::format("br {}, label {}, label {}", condition.Typed(), blocks[0], blocks[1]));
  std::vector<std::string> incoming;
  for (const Expr& value : {node->then_value, node->else_value}) {
    out_.StartBlock(blocks[incoming.size()]);
    const std::string result = VisitExpr(value).name;
    incoming.push_back(fmt::format("[{}, {}]", result, out_.current_block()));
    out_.Line("br label " + join);
  }
  out_.StartBlock(join);
  const std::string type = TypeOf(node->type);
  return Emit(type, fmt::format("phi {} {}", type, fmt::join(incoming, ", ")));
}

LlvmValue CodeGenLLVM::VisitExpr_(const BlockExprNode* node) {
  VisitStmt(node->body);
  return VisitExpr(node->value);
}

void CodeGenLLVM::VisitStmt_(const BlockNode* node) {
  for (const Stmt& stmt : node->stmts) VisitStmt(stmt);
}

void CodeGenLLVM::VisitStmt_(const LetNode* node) {
  LlvmValue value = VisitExpr(node->value);
  values_[node->var.get()] = std::move(value);
}

void CodeGenLLVM::VisitStmt_(const IfNode* node) {
  const LlvmValue condition = VisitExpr(node->condition);
  const std::string yes = out_.NewName("then");
  const std::string no = out_.NewName("else");
  const std::string join = out_.NewName("join");
  out_.Line(fmt::format("br {}, label {}, label {}", condition.Typed(), yes, no));
  for (const auto& [block, body] : {std::pair(yes, node->then_body), {no, node->else_body}}) {
    out_.StartBlock(block);
    VisitStmt(body);
    out_.Line("br label " + join);
  }
  out_.StartBlock(join);
}

void CodeGenLLVM::EmitLoop(const Var& var, const LlvmValue& begin, const LlvmValue& end,
                           const Stmt& body) {
  const LlvmValue index{begin.type, out_.NewName(var->name)};
  const std::string next = out_.NewName(var->name + "_next");
  const std::string loop = out_.NewName(var->name + "_loop");
  const std::string step = out_.NewName(var->name + "_step");
  const std::string done = out_.NewName(var->name + "_done");
  // LLVM takes all loops to be equally long, and may then spill an accumulator in favour of a
  // constant that another loop uses.
  const char* weights =
      KeepsManyVectors(body) ? R"(, !prof !{!"branch_weights", i32 4000, i32 1})" : "";
  const auto loop_while_below_end = [&](const std::string& value) {
    const std::string more =
        out_.Assign(fmt::format("icmp slt {} {}, {}", index.type, value, end.name), "more");
    out_.Line(fmt::format("br i1 {}, label {}, label {}{}", more, loop, done, weights));
  };
  const std::string before = out_.current_block();
  loop_while_below_end(begin.name);
  out_.StartBlock(loop);
  out_.Line(fmt::format("{} = phi {} [{}, {}], [{}, {}]", index.name, index.type, begin.name,
                        before, next, step));
  values_[var.get()] = index;
  VisitStmt(body);
  out_.Line("br label " + step);
  out_.StartBlock(step);
  out_.Line(fmt::format("{} = add nsw {}, 1", next, index.Typed()));
  loop_while_below_end(next);
  out_.StartBlock(done);
}

void CodeGenLLVM::VisitStmt_(const ForNode* node) {
  const Axis& axis = node->axis;
  const bool is_tasks = axis.binding == Binding::kGroupX;
  if (!is_tasks && (IsGroup(axis.binding) || IsThread(axis.binding)))
    throw NotLowered("a loop over threads");
  const LlvmValue begin =
      is_tasks ? Convert("trunc", first_task_, TypeOf(kIndex)) : VisitExpr(axis.begin);
  const LlvmValue end =
      is_tasks ? Convert("trunc", end_of_tasks_, TypeOf(kIndex)) : VisitExpr(axis.end);
  EmitLoop(axis.var, begin, end, node->body);
}

void CodeGenLLVM::VisitStmt_(const WhileNode* node) {
  const std::string test = out_.NewName("while");
  const std::string body = out_.NewName("body");
  const std::string done = out_.NewName("done");
  out_.Line("br label " + test);
  out_.StartBlock(test);
  const LlvmValue condition = VisitExpr(node->condition);
  out_.Line(fmt::format("br {}, label {}, label {}", condition.Typed(), body, done));
  out_.StartBlock(body);
  VisitStmt(node->body);
  out_.Line("br label " + test);
  out_.StartBlock(done);
}

void CodeGenLLVM::VisitStmt_(const BarrierNode* /*node*/) { throw NotLowered("a barrier"); }
void CodeGenLLVM::VisitStmt_(const ReduceNode* /*node*/) { throw NotLowered("a reduce"); }
void CodeGenLLVM::VisitStmt_(const ScanNode* /*node*/) { throw NotLowered("a scan"); }
void CodeGenLLVM::VisitStmt_(const FaultNode* /*node*/) { throw NotLowered("a fault"); }
void CodeGenLLVM::VisitStmt_(const KernelNode* /*node*/) {
  throw NotLowered("a kernel in a kernel");
}

}  // namespace codegen
