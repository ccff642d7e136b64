#include "codegen/llvm/aot_object.h"

#include <fmt/format.h>

#include "codegen/ir/make.h"
#include "codegen/llvm/codegen_llvm.h"

namespace codegen {
namespace {

// The structures of the generated header, and the routines that the C form of an entry point has.
// `signext` is how several ABIs pass an int32_t.
constexpr std::string_view kSupport = R"(
%cg.tensor = type {{ ptr, i32, i32, ptr, ptr }}
%cg.context = type {{ ptr, i64, ptr, ptr, i32, i64, ptr }}
; The kernel, its tasks, its arguments and their count, the range of scratch, its stride, threads.
%cg.job = type {{ ptr, i64, ptr, i32, i32, i32, i64, i32 }}

define internal i1 @cg.is(ptr %tensor, i32 %type, i32 %rank) #0 {{
  %is_null = icmp eq ptr %tensor, null
  br i1 %is_null, label %missing, label %given
missing:
  ret i1 false
given:
  %fields = load %cg.tensor, ptr %tensor
  %its_type = extractvalue %cg.tensor %fields, 1
  %its_rank = extractvalue %cg.tensor %fields, 2
  %shape = extractvalue %cg.tensor %fields, 3
  %has_type = icmp eq i32 %its_type, %type
  %has_rank = icmp eq i32 %its_rank, %rank
  %is_scalar = icmp eq i32 %rank, 0
  %has_shape = icmp ne ptr %shape, null
  %has_extents = select i1 %is_scalar, i1 true, i1 %has_shape
  %has_both = and i1 %has_type, %has_rank
  %result = and i1 %has_both, %has_extents
  ret i1 %result
}}

define internal i64 @cg.threads(ptr %context) #0 {{
  %fields = load %cg.context, ptr %context
  %parallel_for = extractvalue %cg.context %fields, 2
  %given = extractvalue %cg.context %fields, 4
  %is_serial = icmp eq ptr %parallel_for, null
  %positive = call i32 @llvm.smax.i32(i32 %given, i32 1)
  %threads = select i1 %is_serial, i32 1, i32 %positive
  %result = zext i32 %threads to i64
  ret i64 %result
}}

define internal void @cg.work(ptr %job, i32 signext %thread) #0 {{
entry:
  %args = alloca [{} x ptr]
  %fields = load %cg.job, ptr %job
  %kernel = extractvalue %cg.job %fields, 0
  %tasks = extractvalue %cg.job %fields, 1
  %shared_args = extractvalue %cg.job %fields, 2
  %count = extractvalue %cg.job %fields, 3
  %first_scratch = extractvalue %cg.job %fields, 4
  %end_of_scratch = extractvalue %cg.job %fields, 5
  %stride = extractvalue %cg.job %fields, 6
  %threads = extractvalue %cg.job %fields, 7
  %index = zext i32 %thread to i64
  %scratch_offset = mul i64 %index, %stride
  br label %test
test:
  %i = phi i32 [0, %entry], [%next, %copy]
  %more = icmp slt i32 %i, %count
  br i1 %more, label %copy, label %run
copy:
  %from = getelementptr ptr, ptr %shared_args, i32 %i
  %arg = load ptr, ptr %from
  %from_first = icmp sge i32 %i, %first_scratch
  %before_end = icmp slt i32 %i, %end_of_scratch
  %is_scratch = and i1 %from_first, %before_end
  %offset = select i1 %is_scratch, i64 %scratch_offset, i64 0
  %own = getelementptr i8, ptr %arg, i64 %offset
  %to = getelementptr ptr, ptr %args, i32 %i
  store ptr %own, ptr %to
  %next = add i32 %i, 1
  br label %test
run:
  %parts = zext i32 %threads to i64
  %share = udiv i64 %tasks, %parts
  %extra = urem i64 %tasks, %parts
  %even_part = mul i64 %index, %share
  %extra_before = call i64 @llvm.umin.i64(i64 %index, i64 %extra)
  %begin = add i64 %even_part, %extra_before
  %takes_extra = icmp ult i64 %index, %extra
  %own_extra = zext i1 %takes_extra to i64
  %length = add i64 %share, %own_extra
  %end = add i64 %begin, %length
  call void %kernel(ptr %args, i64 %begin, i64 %end)
  ret void
}}

define internal void @cg.launch(ptr %context, ptr %kernel, i64 %tasks, ptr %args, i32 %count,
                                i32 %first_scratch, i32 %end_of_scratch, i64 %stride) #0 {{
  %job = alloca %cg.job
  %most = call i64 @cg.threads(ptr %context)
  %parts = call i64 @llvm.smin.i64(i64 %most, i64 %tasks)
  %has_tasks = icmp sgt i64 %tasks, 0
  br i1 %has_tasks, label %choose, label %done
choose:
  %is_alone = icmp eq i64 %parts, 1
  br i1 %is_alone, label %alone, label %spread
alone:
  call void %kernel(ptr %args, i64 0, i64 %tasks)
  ret void
spread:
  %threads = trunc i64 %parts to i32
  %job.0 = insertvalue %cg.job poison, ptr %kernel, 0
  %job.1 = insertvalue %cg.job %job.0, i64 %tasks, 1
  %job.2 = insertvalue %cg.job %job.1, ptr %args, 2
  %job.3 = insertvalue %cg.job %job.2, i32 %count, 3
  %job.4 = insertvalue %cg.job %job.3, i32 %first_scratch, 4
  %job.5 = insertvalue %cg.job %job.4, i32 %end_of_scratch, 5
  %job.6 = insertvalue %cg.job %job.5, i64 %stride, 6
  %job.7 = insertvalue %cg.job %job.6, i32 %threads, 7
  store %cg.job %job.7, ptr %job
  %fields = load %cg.context, ptr %context
  %parallel_for = extractvalue %cg.context %fields, 2
  %pool = extractvalue %cg.context %fields, 3
  call void %parallel_for(ptr %pool, i32 signext %threads, ptr @cg.work, ptr %job)
  ret void
done:
  ret void
}}
)";

// Positions in %cg.tensor and %cg.context.
constexpr int kTensorData = 0;
constexpr int kTensorShape = 3;
constexpr int kTensorStrides = 4;
constexpr int kContextWorkspace = 0;
constexpr int kContextWorkspaceBytes = 1;
constexpr int kContextWorkspaceNeeded = 5;
constexpr int kContextMessage = 6;

class AotGenerator : public CodeGenLLVM {
 public:
  AotGenerator(Machine machine, const AotModule& module) : CodeGenLLVM(std::move(machine)) {
    functions_ = fmt::format(kSupport, module.MaxKernelParameters());
    for (const Kernel& kernel : module.kernels) AddFunction(kernel, "internal ");
    for (const Entry& entry : module.entries) AddEntry(entry);
  }

 protected:
  using CodeGenLLVM::VisitExpr_;
  using CodeGenLLVM::VisitStmt_;

  LlvmValue VisitExpr_(const CallNode* node) override {
    if (entry_ == nullptr) return CodeGenLLVM::VisitExpr_(node);
    const Op op = entry_->checked.at(node->callee);
    const LlvmValue pair =
        CallExternal("{i64, i1}", fmt::format("llvm.s{}.with.overflow.i64", InfoOf(op).name),
                     {VisitExpr(node->args[0]), VisitExpr(node->args[1])});
    const LlvmValue overflows = Emit("i1", fmt::format("extractvalue {}, 1", pair.Typed()));
    const LlvmValue flag = Binary("or", VisitExpr(MakeLoad(entry_->overflow)), overflows);
    Store(flag, pointers_.at(entry_->overflow));
    return Emit("i64", fmt::format("extractvalue {}, 0", pair.Typed()));
  }

  LlvmValue VisitExpr_(const LoadNode* node) override {
    if (entry_ == nullptr || !entry_->fields.contains(node->buffer))
      return CodeGenLLVM::VisitExpr_(node);
    return Read(entry_->fields.at(node->buffer));
  }

  void VisitStmt_(const StoreNode* node) override {
    if (entry_ == nullptr) return CodeGenLLVM::VisitStmt_(node);
    if (const KernelCall* call = entry_->LaunchOf(*node))
      return Launch(*call, node->value.As<CallNode>()->args);
    if (!entry_->fields.contains(node->buffer)) return CodeGenLLVM::VisitStmt_(node);
    const LlvmValue needed = VisitExpr(node->value);
    Store(needed, ContextMember(kContextWorkspaceNeeded));
  }

  void VisitStmt_(const FaultNode* node) override {
    const std::string name = fmt::format("@message.{}", messages_++);
    std::string escaped;
    for (const char c : node->message)
      escaped += fmt::format("\\{:02X}", static_cast<unsigned char>(c));
    functions_ += fmt::format("\n{} = private unnamed_addr constant [{} x i8] c\"{}\\00\"\n", name,
                              node->message.size() + 1, escaped);
    Store({"ptr", name}, ContextMember(kContextMessage));
    out_.Line(fmt::format("ret i32 {}", static_cast<int>(entry_->statuses.at(node->message))));
    out_.StartBlock(out_.NewName("unreachable"));
  }

 private:
  void AddEntry(const Entry& entry) {
    entry_ = &entry;
    index_bits_ = 64;
    StartFunction();
    parameters_.clear();
    std::string list;
    for (const Parameter& parameter : entry.plan->parameters) {
      const std::string type = parameter.is_buffer ? "ptr" : TypeOf(PassedType(parameter.type));
      list +=
          parameters_.emplace_back(LlvmValue{type, out_.NewName(parameter.name)}).Typed() + ", ";
    }
    const std::string given = out_.NewName("given_context");
    const std::string defaults = out_.Allocate("%cg.context", alignof(int64_t), "defaults");
    Store({"%cg.context", "zeroinitializer"}, defaults);
    const std::string is_null = out_.Assign(fmt::format("icmp eq ptr {}, null", given));
    context_ = out_.Assign(fmt::format("select i1 {}, ptr {}, ptr {}", is_null, defaults, given),
                           "context");
    VisitStmt(entry.body);
    out_.Line("ret i32 0");
    EndFunction(fmt::format("signext i32 @{}({}ptr {})", entry.name, list, given));
  }

  LlvmValue Load(const std::string& type, const std::string& pointer) {
    return Emit(type, fmt::format("load {}, ptr {}", type, pointer));
  }
  void Store(const LlvmValue& value, const std::string& pointer) {
    out_.Line(fmt::format("store {}, ptr {}", value.Typed(), pointer));
  }
  std::string Element(std::string_view type, const std::string& array, size_t index) {
    return out_.Assign(fmt::format("getelementptr {}, ptr {}, i32 {}", type, array, index));
  }
  std::string ContextMember(int position) {
    return out_.Assign(
        fmt::format("getelementptr %cg.context, ptr {}, i32 0, i32 {}", context_, position));
  }
  LlvmValue TensorPointer(size_t parameter, int position) {
    return Load("ptr", out_.Assign(fmt::format("getelementptr %cg.tensor, {}, i32 0, i32 {}",
                                               parameters_[parameter].Typed(), position)));
  }

  LlvmValue Read(const EntryField& field) {
    const size_t i = field.parameter;
    switch (field.kind) {
      case EntryField::kScalar:
        return parameters_[i];
      case EntryField::kIsDeclaredKind: {
        const Parameter& parameter = entry_->plan->parameters[i];
        return Emit("i1", fmt::format("call i1 @cg.is({}, i32 {}, i32 {})", parameters_[i].Typed(),
                                      TypeNumber(parameter.type), parameter.shape.size()));
      }
      case EntryField::kData:
        return Convert("ptrtoint", TensorPointer(i, kTensorData), "i64");
      case EntryField::kExtent:
        return Load("i64", Element("i64", TensorPointer(i, kTensorShape).name, field.dimension));
      case EntryField::kHasStrides:
        return Emit("i1",
                    fmt::format("icmp ne {}, null", TensorPointer(i, kTensorStrides).Typed()));
      case EntryField::kStride:
        return Load("i64", Element("i64", TensorPointer(i, kTensorStrides).name, field.dimension));
      case EntryField::kWorkspace:
        return Convert("ptrtoint", Load("ptr", ContextMember(kContextWorkspace)), "i64");
      case EntryField::kWorkspaceBytes:
        return Load("i64", ContextMember(kContextWorkspaceBytes));
      case EntryField::kWorkspaceNeeded:
        return Load("i64", ContextMember(kContextWorkspaceNeeded));
      case EntryField::kThreads:
        break;
    }
    return Emit("i64", fmt::format("call i64 @cg.threads(ptr {})", context_));
  }

  LlvmValue Argument(const KernelParam& param, const CallArgument& argument, const Expr& operand) {
    if (param.kind == ParamKind::kStatus) return {"ptr", pointers_.at(entry_->fault)};
    if (param.kind == ParamKind::kBuffer && argument.buffer < std::ssize(parameters_)) {
      return TensorPointer(argument.buffer, kTensorData);
    }
    const LlvmValue value = VisitExpr(operand);
    if (param.kind == ParamKind::kScalar) {
      const std::string slot = out_.Allocate(value.type, alignof(int64_t), param.name);
      Store(value, slot);
      return {"ptr", slot};
    }
    const LlvmValue workspace = Load("ptr", ContextMember(kContextWorkspace));
    return Emit("ptr", fmt::format("getelementptr i8, {}, {}", workspace.Typed(), value.Typed()));
  }

  void Launch(const KernelCall& call, const std::vector<Expr>& operands) {
    const size_t count = call.arguments.size();
    const std::string args =
        out_.Allocate(fmt::format("[{} x ptr]", count), alignof(int64_t), "args");
    for (size_t i = 0; i < count; ++i) {
      const LlvmValue pointer = Argument(call.signature.params[i], call.arguments[i],
                                         operands[Entry::kFirstArgument + i]);
      Store(pointer, Element("ptr", args, i));
    }
    const LlvmValue tasks = VisitExpr(operands[Entry::kTasks]);
    const LlvmValue stride = VisitExpr(operands[Entry::kScratchStride]);
    const auto [first, end] = ScratchParameters(call.signature);
    out_.Line(fmt::format(
        "call void @cg.launch(ptr {}, ptr @{}, {}, ptr {}, i32 {}, i32 {}, i32 {}, {})", context_,
        call.signature.name, tasks.Typed(), args, count, first, end, stride.Typed()));
  }

  // Null while the kernels are written.
  const Entry* entry_ = nullptr;
  std::vector<LlvmValue> parameters_;
  std::string context_;
  int messages_ = 0;
};

}  // namespace

std::string CompileAotObject(const AotModule& module, const Target& target) {
  const Machine machine = Machine::For(target.spec);
  return CompileToObject(AotGenerator(machine, module).Finish(), machine);
}

}  // namespace codegen
