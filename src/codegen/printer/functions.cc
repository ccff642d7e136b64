// CodeGenC: the file, its functions, and the services for hooks.

#include <fmt/format.h>

#include <algorithm>

#include "codegen/ir/make.h"
#include "codegen/printer/printer.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

bool IsNameOrNumber(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.find_first_of(" ([*&~!") == std::string_view::npos;
}

// A parameter that the body does not use would be a warning.
bool IsUsed(const Param& param, const FreeUses& uses) {
  return param.buffer ? uses.Reads(param.buffer) || uses.Writes(param.buffer)
                      : uses.Uses(param.scalar);
}

// A task's loop runs from `begin` to `end`, so what only its own bounds use is not needed.
Stmt WithoutTaskCount(const Stmt& body) {
  std::vector<Stmt> stmts = Statements(body);
  VarSet used;
  for (size_t i = stmts.size(); i-- > 0;) {
    const Stmt stmt = std::exchange(stmts[i], {});
    if (const auto* let = stmt.As<LetNode>(); let && !used.contains(let->var.get())) continue;
    stmts[i] = stmt;
    if (const auto* loop = stmt.As<ForNode>(); loop != nullptr && IsGroup(loop->axis.binding)) {
      Axis axis = loop->axis;
      axis.end = axis.begin;
      stmts[i] = MakeFor(std::move(axis), loop->parallel, loop->body);
    }
    for (const Var& var : FindFreeUses(stmts[i]).vars) used.insert(var.get());
  }
  return MakeBlock(std::move(stmts));
}

}  // namespace

CodeGenC::Printer::Printer(CodeGenC& hooks, Target target, Dialect dialect)
    : hooks(hooks), target(std::move(target)), dialect(std::move(dialect)), names(NewNameTable()) {
  for (const std::string& word : this->dialect.reserved) {
    if (word.ends_with('*')) {
      reserved_prefixes.push_back(word.substr(0, word.size() - 1));
    } else {
      reserved_words.insert(word);
    }
  }
  if (this->target.execution == Execution::kTasks) reserved_words.insert({"args", "begin", "end"});
}

NameTable CodeGenC::Printer::NewNameTable() {
  return NameTable([this](std::string_view name) { return hooks.IsReserved(name); });
}

void CodeGenC::Printer::PrintHelper(const Helper& helper) {
  const auto [entry, is_new] = helper_names.try_emplace({helper, kernel.index_bits});
  if (!is_new) return;
  entry->second = names.Take(helper->name);
  names.EnterScope();
  std::vector<std::string> params;
  for (const Var& param : helper->params) {
    params.push_back(hooks.PrintType(hooks.Concrete(param.type())) + " " + hooks.NameOf(param));
  }
  if (params.empty()) params.emplace_back("void");
  const DataType type = hooks.Concrete(helper->results.at(0).type());
  out.Line("");
  hooks.Open(fmt::format("{}{} {}({})", dialect.helper_qualifier, hooks.PrintType(type),
                         entry->second, fmt::join(params, ", ")));
  if (helper->body) hooks.VisitStmt(helper->body);
  out.Line("return " + hooks.Convert(type, hooks.VisitExpr(helper->results[0])).text + ";");
  hooks.Close();
  names.LeaveScope();
}

Code CodeGenC::Printer::Constant(const Code& value, std::string_view hint) {
  const std::string name = names.Take(hint);
  out.Line(fmt::format("{}{} {} = {};", dialect.let_qualifier, hooks.PrintType(value.type), name,
                       value.text));
  return {value.type, name};
}

void CodeGenC::Printer::Else() {
  names.LeaveScope();
  out.Outdent();
  hooks.Open("} else");
}

CodeGenC::CodeGenC(Target target, Dialect dialect)
    : printer_(std::make_unique<Printer>(*this, std::move(target), std::move(dialect))) {}

CodeGenC::~CodeGenC() = default;

void CodeGenC::AddFunction(const Kernel& kernel) {
  Printer& p = *printer_;
  p.kernel = kernel;
  if (p.target.execution == Execution::kTasks) p.kernel.body = WithoutTaskCount(kernel.body);
  p.vars.clear();
  p.buffers.clear();
  p.view_bases.clear();
  p.names.Claim(kernel.signature.name);
  InitFuncState(kernel);
  for (const Helper& helper : kernel.helpers) p.PrintHelper(helper);

  p.names.EnterScope();
  for (const Param& param : kernel.params) NameOf(param);
  Line("");
  OpenKernel(p.kernel);
  VisitStmt(p.kernel.body);
  Close();
  p.names.LeaveScope();
}

std::string CodeGenC::Finish() {
  Printer& p = *printer_;
  std::string file = PrintPrologue();
  if (!p.declarations.empty() && !p.declarations.starts_with('\n')) file += '\n';
  file += std::exchange(p.declarations, {}) + p.out.Take();
  p.declared.clear();
  p.helper_names.clear();
  p.names = p.NewNameTable();
  return file;
}

void CodeGenC::InitFuncState(const Kernel& /*kernel*/) {}

std::string CodeGenC::PrintPrologue() { return "#include <stdbool.h>\n#include <stdint.h>\n"; }

void CodeGenC::OpenKernel(const Kernel& kernel) {
  Open(
      fmt::format("void {}(void* const* args, int64_t begin, int64_t end)", kernel.signature.name));
  const FreeUses uses = FindFreeUses(kernel.body);
  bool uses_args = false;
  for (size_t i = 0; i < kernel.params.size(); ++i) {
    const Param& param = kernel.params[i];
    if (!IsUsed(param, uses)) continue;
    uses_args = true;
    if (param.buffer) {
      Line(fmt::format("{}{}* {}{} = args[{}];", uses.Writes(param.buffer) ? "" : "const ",
                       PrintType(Concrete(param.buffer->type)),
                       kernel.signature.params[i].is_aliased ? "" : "restrict ", NameOf(param), i));
    } else {
      Line(fmt::format("const {0} {1} = *(const {0}*)args[{2}];",
                       PrintType(Concrete(param.scalar.type())), NameOf(param), i));
    }
  }
  if (!uses_args) Line("(void)args;");
  const bool has_tasks = std::ranges::any_of(Statements(kernel.body), [](const Stmt& stmt) {
    const auto* loop = stmt.As<ForNode>();
    return loop != nullptr && IsGroup(loop->axis.binding);
  });
  if (!has_tasks) Line("(void)begin, (void)end;");
}

Code CodeGenC::BindThreadIndex(const Axis& /*axis*/) {
  throw InternalError("a printer for work-groups must override BindThreadIndex");
}

bool CodeGenC::IsReserved(std::string_view name) const {
  return IsReservedInC(name) || printer_->reserved_words.contains(name) ||
         std::ranges::any_of(printer_->reserved_prefixes,
                             [&](const std::string& prefix) { return name.starts_with(prefix); });
}

const Target& CodeGenC::target() const { return printer_->target; }
const Dialect& CodeGenC::dialect() const { return printer_->dialect; }
const Kernel& CodeGenC::kernel() const { return printer_->kernel; }

DataType CodeGenC::Concrete(DataType type) const {
  if (type.is_index()) return (kernel().index_bits == 32 ? kI32 : kI64).WithLanes(type.lanes);
  return printer_->IsMask(type) ? kI32.WithLanes(type.lanes) : type;
}

void CodeGenC::Line(std::string_view text) { printer_->out.Line(text); }

void CodeGenC::Open(std::string_view head) {
  Line(head.empty() ? "{" : std::string(head) + " {");
  printer_->out.Indent();
  printer_->names.EnterScope();
}

void CodeGenC::Close() {
  printer_->names.LeaveScope();
  printer_->out.Outdent();
  Line("}");
}

void CodeGenC::Declare(const std::string& key, std::string_view text) {
  if (text.empty() || !printer_->declared.insert(key).second) return;
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string& all = printer_->declarations;
  const bool stands_apart = text.find('\n') != std::string_view::npos || all.ends_with("\n}\n");
  if (stands_apart && !text.starts_with('\n')) all += '\n';
  all.append(text) += '\n';
}

std::string CodeGenC::NewName(std::string_view hint) { return printer_->names.Take(hint); }

const std::string& CodeGenC::NameOf(const Var& var) {
  const auto [entry, is_new] = printer_->vars.try_emplace(var.get());
  if (is_new) entry->second = {Concrete(var.type()), NewName(var->name)};
  return entry->second.text;
}

const std::string& CodeGenC::NameOf(const Buffer& buffer) {
  const auto [entry, is_new] = printer_->buffers.try_emplace(buffer);
  if (is_new) entry->second = NewName(buffer->name);
  return entry->second;
}

const std::string& CodeGenC::NameOf(const Param& param) {
  return param.buffer ? NameOf(param.buffer) : NameOf(param.scalar);
}

const Buffer& CodeGenC::BaseOf(const Buffer& buffer) const {
  const auto found = printer_->view_bases.find(buffer);
  return found == printer_->view_bases.end() ? buffer : found->second;
}

void CodeGenC::Define(const Var& var, Code value) {
  // A mask keeps the width that it has.
  if (!printer_->IsMask(var.type())) value = Convert(Concrete(var.type()), std::move(value));
  const std::string& name = NameOf(var);
  printer_->vars[var.get()].type = value.type;
  Line(fmt::format("{}{} {} = {};", dialect().let_qualifier, PrintType(value.type), name,
                   value.text));
}

Code CodeGenC::Reuse(Code value, std::string_view hint) {
  return IsNameOrNumber(value.text) ? value : printer_->Constant(value, hint);
}

Code CodeGenC::Convert(DataType type, Code value) {
  return value.type == type ? value : PrintCast(type, std::move(value));
}

}  // namespace codegen
