#include "codegen/aot/c_entries.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/aot/c_header.h"
#include "codegen/codegen/codegen_c.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

constexpr std::string_view kFail =
    R"(static cg_status cg_fail(cg_context* context, cg_status status, const char* message) {
  if (context) context->message = message;
  return status;
})";

constexpr std::string_view kIs =
    R"(static bool cg_is(const cg_tensor* tensor, int32_t type, int32_t rank) {
  return tensor && tensor->type == type && tensor->rank == rank && (rank == 0 || tensor->shape);
})";

constexpr std::string_view kChecked =
    R"(static int64_t cg_{0}(int64_t a, int64_t b, bool* overflow) {{
  const int64_t result = (int64_t)((uint64_t)a {1} (uint64_t)b);
  if ({2}) *overflow = true;
  return result;
}})";

constexpr std::string_view kThreads = R"(static int64_t cg_threads(const cg_context* context) {
  return context && context->parallel_for && context->threads > 1 ? context->threads : 1;
})";

constexpr std::string_view kLaunch = R"(typedef struct {{
  cg_kernel* kernel;
  int64_t tasks;
  void* const* args;
  int32_t arg_count;
  /* These arguments point to the first thread's memory, and the next's is `stride` further on. */
  int32_t first_scratch, end_of_scratch;
  int64_t stride;
  int32_t threads;
}} cg_job;

static void cg_work(void* data, int32_t thread) {{
  const cg_job* job = data;
  const int64_t share = job->tasks / job->threads;
  const int64_t extra = job->tasks % job->threads;
  const int64_t begin = thread * share + (thread < extra ? thread : extra);
  void* args[{}] = {{0}};
  for (int32_t i = 0; i < job->arg_count; ++i) {{
    const bool is_scratch = i >= job->first_scratch && i < job->end_of_scratch;
    args[i] = is_scratch ? (char*)job->args[i] + thread * job->stride : job->args[i];
  }}
  job->kernel(args, begin, begin + share + (thread < extra));
}}

static void cg_launch(const cg_context* context, cg_kernel* kernel, int64_t tasks,
                      void* const* args, int32_t arg_count, int32_t first_scratch,
                      int32_t end_of_scratch, int64_t stride) {{
  const int32_t threads = (int32_t)(cg_threads(context) < tasks ? cg_threads(context) : tasks);
  cg_job job = {{kernel, tasks, args, arg_count, first_scratch, end_of_scratch, stride, threads}};
  if (tasks <= 0) return;
  if (threads == 1) {{
    kernel(args, 0, tasks);
  }} else {{
    context->parallel_for(context->pool, threads, cg_work, &job);
  }}
}})";

constexpr std::string_view kInWorkspace =
    R"(static void* cg_workspace(const cg_context* context, int64_t offset) {
  return (void*)((uintptr_t)context->workspace + (uintptr_t)offset);
})";

std::string StringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c < ' ' || c > '~') {
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
      continue;
    }
    // Two question marks could start a trigraph.
    if (c == '"' || c == '\\' || c == '?') literal += '\\';
    literal += c;
  }
  return literal + "\"";
}

class EntryPrinter : public CodeGenC {
 public:
  EntryPrinter(const AotModule& module, Target target)
      : CodeGenC(std::move(target)), module_(module) {}

  void AddEntry(const Entry& entry) {
    entry_ = &entry;
    Kernel kernel;
    kernel.signature.name = entry.name;
    kernel.index_bits = 64;
    kernel.body = MakeBlock({entry.body, MakeFault("")});
    AddFunction(kernel);
  }

 protected:
  using CodeGenC::VisitExpr_;
  using CodeGenC::VisitStmt_;

  std::string PrintPrologue() override { return ""; }

  bool IsReserved(std::string_view name) const override {
    return CodeGenC::IsReserved(name) || name == "context" || IsGlobalName(module_, name) ||
           std::ranges::count(entry_->parameter_names, name) != 0;
  }

  void OpenKernel(const Kernel& kernel) override {
    Open(PrototypeOf(*entry_));
    const FreeUses uses = FindFreeUses(kernel.body);
    std::vector<std::string> unused = entry_->parameter_names;
    for (const auto& [variable, field] : entry_->fields) {
      if (field.kind >= EntryField::kWorkspace || !uses.Reads(variable)) continue;
      unused[field.parameter].clear();
    }
    for (const std::string& name : unused) {
      if (!name.empty()) Line(fmt::format("(void){};", name));
    }
    if (!entry_->uses_workspace) return;
    const std::string zeros = NewName("defaults");
    Line(fmt::format("cg_context {} = {{0}};", zeros));
    Line(fmt::format("if (!context) context = &{};", zeros));
  }

  // The kernels' printer declares routines of its own, later in the same file.
  std::string FunctionName(Op op, DataType type) override {
    if (op != Op::kMin && op != Op::kMax) return CodeGenC::FunctionName(op, type);
    std::string name = fmt::format("cg_{}_{}", op == Op::kMin ? "least" : "most", type.ToString());
    Declare(name, fmt::format("static {0} {1}({0} a, {0} b) {{ return a {2} b ? a : b; }}",
                              PrintType(type), name, op == Op::kMin ? '<' : '>'));
    return name;
  }
  Code PrintBitcast(DataType type, Code value) override {
    return {type, fmt::format("(union {{ {} from; {} to; }}){{{}}}.to", PrintType(value.type),
                              PrintType(type), value.text)};
  }

  Code PrintIntrinsic(const Helper& callee, DataType type, std::vector<Code> args) override {
    const Op op = entry_->checked.at(callee);
    std::pair<char, std::string_view> form = {
        '*', "a == -1 ? b == INT64_MIN : a != 0 && result / a != b"};
    if (op == Op::kAdd) form = {'+', "(result < a) != (b < 0)"};
    if (op == Op::kSub) form = {'-', "(result > a) != (b < 0)"};
    Declare(callee->name, fmt::format(kChecked, InfoOf(op).name, form.first, form.second));
    for (Code& arg : args) {
      if (arg.text.ends_with("ll") &&
          arg.text.find_first_not_of("-0123456789") == arg.text.size() - 2) {
        arg.text.resize(arg.text.size() - 2);
      }
    }
    args.push_back({kBool, "&" + NameOf(entry_->overflow)});
    return Code::Call(type, callee->name, args);
  }

  Code VisitExpr_(const LoadNode* node) override {
    const auto field = entry_->fields.find(node->buffer);
    if (field == entry_->fields.end()) return CodeGenC::VisitExpr_(node);
    return PrintField(field->second, Concrete(node->type));
  }

  void VisitStmt_(const StoreNode* node) override {
    if (const KernelCall* call = entry_->LaunchOf(*node)) {
      return PrintLaunch(*call, node->value.As<CallNode>()->args);
    }
    if (!entry_->fields.contains(node->buffer)) return CodeGenC::VisitStmt_(node);
    Line(fmt::format("context->workspace_needed = {};", VisitExpr(node->value).text));
  }

  void VisitStmt_(const FaultNode* node) override {
    if (node->message.empty()) return Line("return CG_OK;");
    Declare("cg_fail", kFail);
    Line(fmt::format("return cg_fail(context, {}, {});",
                     StatusConstant(entry_->statuses.at(node->message)),
                     StringLiteral(node->message)));
  }

 private:
  Code PrintField(const EntryField& field, DataType type) {
    const auto member = [&](std::string_view text) {
      return Code{type, fmt::format("{}->{}", entry_->parameter_names[field.parameter], text)};
    };
    const auto as_number = [&](const Code& pointer) {
      return Code::Unary(type, "(uint64_t)(uintptr_t)", pointer);
    };
    switch (field.kind) {
      case EntryField::kScalar:
        return {type, entry_->parameter_names[field.parameter]};
      case EntryField::kIsDeclaredKind: {
        Declare("cg_is", kIs);
        const Parameter& parameter = entry_->plan->parameters[field.parameter];
        return {type, fmt::format("cg_is({}, {}, {})", entry_->parameter_names[field.parameter],
                                  TypeConstant(parameter.type), parameter.shape.size())};
      }
      case EntryField::kData:
        return as_number(member("data"));
      case EntryField::kExtent:
        return member(fmt::format("shape[{}]", field.dimension));
      case EntryField::kHasStrides:
        return member("strides");
      case EntryField::kStride:
        return member(fmt::format("strides[{}]", field.dimension));
      case EntryField::kWorkspace:
        return as_number({type, "context->workspace"});
      case EntryField::kWorkspaceBytes:
        return {type, "context->workspace_bytes"};
      case EntryField::kWorkspaceNeeded:
        return {type, "context->workspace_needed"};
      case EntryField::kThreads:
        break;
    }
    Declare("cg_threads", kThreads);
    return {type, "cg_threads(context)"};
  }

  std::string PrintArgument(const KernelParam& param, const CallArgument& argument,
                            const Expr& operand) {
    if (param.kind == ParamKind::kStatus) return "&" + NameOf(entry_->fault);
    if (param.kind == ParamKind::kScalar) {
      return fmt::format("&({}){{{}}}", PrintType(param.type), PrintIndex(operand).text);
    }
    if (param.kind == ParamKind::kBuffer && argument.buffer < std::ssize(entry_->parameter_names)) {
      return entry_->parameter_names[argument.buffer] + "->data";
    }
    Declare("cg_workspace", kInWorkspace);
    return fmt::format("cg_workspace(context, {})", PrintIndex(operand).text);
  }

  void PrintLaunch(const KernelCall& call, const std::vector<Expr>& operands) {
    Declare("cg_threads", kThreads);
    Declare("cg_launch", fmt::format(kLaunch, module_.MaxKernelParameters()));
    std::vector<std::string> args;
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      args.push_back(PrintArgument(call.signature.params[i], call.arguments[i],
                                   operands[Entry::kFirstArgument + i]));
    }
    const std::string list = NewName("arguments");
    Line(fmt::format("void* const {}[] = {{{}}};", list,
                     args.empty() ? "0" : fmt::format("{}", fmt::join(args, ", "))));
    const auto [first, end] = ScratchParameters(call.signature);
    Line(fmt::format("cg_launch(context, {}, {}, {}, {}, {}, {}, {});", call.signature.name,
                     PrintIndex(operands[Entry::kTasks]).text, list, args.size(), first, end,
                     first == end ? "0" : PrintIndex(operands[Entry::kScratchStride]).text));
  }

  const AotModule& module_;
  const Entry* entry_ = nullptr;
};

}  // namespace

bool IsGlobalName(const AotModule& module, std::string_view name) {
  return std::ranges::any_of(module.entries,
                             [&](const Entry& entry) { return entry.name == name; }) ||
         std::ranges::any_of(module.kernels,
                             [&](const Kernel& kernel) { return kernel.signature.name == name; });
}

std::string PrintCEntries(const AotModule& module, const Target& target) {
  EntryPrinter printer(module, target);
  for (const Entry& entry : module.entries) printer.AddEntry(entry);
  return printer.Finish();
}

}  // namespace codegen
