// CodeGenOpenCL: the file, its kernels and their work-items.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/codegen/codegen_opencl.h"
#include "codegen/opencl/lanewise_map.h"
#include "codegen/opencl/troublesome_kernels.h"
#include "codegen/printer/restrict.h"
#include "ir/analysis.h"
#include "runtime/opencl/conventions.h"

namespace codegen {
namespace {

constexpr size_t kLineWidth = 100;

Dialect OpenCLDialect() {
  Dialect dialect;
  dialect.reserved = {"kernel",       "global",     "local",      "constant",    "generic",
                      "read_only",    "write_only", "read_write", "uniform",     "pipe",
                      "complex",      "imaginary",  "vec_step",   "barrier",     "mul_hi",
                      "sampler_t",    "event_t",    "queue_t",    "ndrange_t",   "clk_event_t",
                      "reserve_id_t", "image1d*",   "image2d*",   "image3d*",    "get_*",
                      "vload*",       "vstore*",    "convert_*",  "as_*",        "read_image*",
                      "write_image*", "atomic_*",   "atom_*",     "sub_group_*", "intel_*",
                      "cl_*",         "CL*",        "printf",     "kernel_exec"};
  dialect.integer_masks = true;
  dialect.vector_operators = true;
  dialect.typed_functions = false;
  dialect.i64_suffix = "L";
  dialect.helper_qualifier = "static ";
  dialect.shared_qualifier = "__local ";
  dialect.global_qualifier = "__global ";
  dialect.barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
  return dialect;
}

// A built-in type, with or without lanes: "uint", "float4".
bool IsTypeName(std::string_view name) {
  constexpr std::string_view kStems[] = {"bool", "char",  "uchar", "short", "ushort", "int", "uint",
                                         "long", "ulong", "half",  "float", "double", "quad"};
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return std::ranges::count(kStems, stem) > 0;
}

// Neither bool nor half can be a kernel's parameter, so they arrive as their bits.
bool ArrivesAsBits(DataType type) { return type == kBool || type == kF16; }

}  // namespace

CodeGenOpenCL::CodeGenOpenCL(Target target) : CodeGenC(std::move(target), OpenCLDialect()) {
  if (!this->target().flushes_denormals) features_.insert(opencl::kDenormals);
  if (this->target().max_loop_trips == 0) features_.insert(opencl::kLongLoops);
}

bool CodeGenOpenCL::IsReserved(std::string_view name) const {
  return IsTypeName(name) || CodeGenC::IsReserved(name);
}

void CodeGenOpenCL::InitFuncState(const Kernel& kernel) {
  read_images_.clear();
  const std::optional<opencl::LanewiseMap> map = opencl::FindLanewiseMap(kernel, target());
  map_ = map ? std::make_shared<opencl::LanewiseMap>(*map) : nullptr;
  if (kernel.signature.counts_threads) features_.insert(opencl::kPartialGroups);
}

std::string CodeGenOpenCL::PrintPrologue() {
  // Every fused multiply-add that the IR allows is written out.
  std::string prologue = "#pragma OPENCL FP_CONTRACT OFF\n";
  const auto enable = [&](const char* feature, const char* extension) {
    if (!features_.contains(feature)) return;
    prologue += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
  };
  enable(opencl::kFp16, "cl_khr_fp16");
  enable(opencl::kFp64, "cl_khr_fp64");
  enable(opencl::kInt64Atomics, "cl_khr_int64_base_atomics");
  enable(opencl::kInt64Atomics, "cl_khr_int64_extended_atomics");
  enable(opencl::kSubgroups, "cl_intel_subgroups");
  return prologue;
}

std::vector<std::string> CodeGenOpenCL::DeclareParameter(const Param& param,
                                                         const KernelParam& description) {
  const std::string name = NameOf(param);
  const DataType type = description.type;
  if (description.kind == ParamKind::kScalar) {
    if (!ArrivesAsBits(type)) return {fmt::format("const {} {}", PrintType(type), name)};
    return {fmt::format("const {} cg_{}", type == kBool ? "uchar" : "ushort", name)};
  }
  if (!opencl::IsImage(description)) {
    const bool is_input = description.access == Access::kIn;
    return {fmt::format("__global {}{}* {}{}", is_input ? "const " : "",
                        IsStoredHalf(type) ? "half" : PrintType(type),
                        MayBeRestrict(kernel(), description) ? "restrict " : "", name)};
  }
  features_.insert(opencl::kImages);
  std::vector<std::string> declarations;
  const bool is_written = opencl::HasWriteArgument(description);
  if (opencl::HasReadArgument(description)) {
    read_images_[param.buffer] = is_written ? NewName(name + "_before") : name;
    declarations.push_back("read_only image2d_t " + read_images_[param.buffer]);
  }
  if (is_written) declarations.push_back("write_only image2d_t " + name);
  return declarations;
}

void CodeGenOpenCL::OpenKernel(const Kernel& kernel) {
  const KernelSignature& signature = kernel.signature;
  std::vector<std::string> params;
  for (size_t i = 0; i < kernel.params.size(); ++i) {
    for (std::string& text : DeclareParameter(kernel.params[i], signature.params[i])) {
      params.push_back(std::move(text));
    }
  }
  if (signature.kind == KernelKind::kCompute) {
    // Told the size, NVIDIA's compiler takes so many registers that a second group does not fit.
    const bool hides_size = opencl::IsSmallGroupWithLargeTiles(kernel);
    if (hides_size) Line("#ifndef __NV_CL_C_VERSION");
    Line(fmt::format("__attribute__((reqd_work_group_size({})))",
                     fmt::join(signature.group_size, ", ")));
    if (hides_size) Line("#endif");
  } else {
    params.emplace_back("const int2 cg_extent");
  }
  if (opencl::SynchronizesIrregularly(kernel)) {
    // PoCL miscompiles such a kernel once LLVM has rearranged its branches.
    for (const char* line :
         {"#ifdef POCL_DEVICE_ADDRESS_BITS", "__attribute__((optnone))", "#endif"})
      Line(line);
  }
  if (map_ || Contains(kernel.body, StmtKind::kReduce)) {
    features_.insert(opencl::kSubgroups);
    Line(fmt::format("__attribute__((intel_reqd_sub_group_size({})))", target().subgroup_size));
  }
  const std::string head = fmt::format("__kernel void {}(", signature.name);
  const std::string one_line = fmt::format("{}{})", head, fmt::join(params, ", "));
  Open(one_line.size() + 2 <= kLineWidth
           ? one_line
           : fmt::format("{}\n    {})", head, fmt::join(params, ",\n    ")));

  for (const Param& param : kernel.params) {
    if (!param.scalar || !ArrivesAsBits(param.scalar.type())) continue;
    const std::string bits = "cg_" + NameOf(param);
    Define(param.scalar,
           param.scalar.type() == kBool ? Code{kBool, bits} : PrintBitcast(kF16, {kU16, bits}));
  }
}

Code CodeGenOpenCL::BindThreadIndex(const Axis& axis) {
  if (axis.binding == Binding::kSubgroup) return {kU32, "get_sub_group_local_id()"};
  const int dimension = DimensionOf(axis.binding);
  if (kernel().signature.kind == KernelKind::kCompute) {
    return {kU64,
            fmt::format("get_{}_id({})", IsGroup(axis.binding) ? "group" : "local", dimension)};
  }
  if (!opencl::IsFolded(kernel().signature))
    return {kU64, fmt::format("get_global_id({})", dimension)};
  return {kU64, fmt::format("get_global_id(1) * {} + get_global_id(0)", opencl::kFoldWidth),
          Precedence::kAdditive};
}

void CodeGenOpenCL::VisitStmt_(const ForNode* node) {
  if (map_ && node == map_->launch.threads) return PrintInBlocks(*map_);
  const Axis& axis = node->axis;
  if (kernel().signature.kind != KernelKind::kFragment || !IsGroup(axis.binding)) {
    return CodeGenC::VisitStmt_(node);
  }
  const Code end = {kI32, DimensionOf(axis.binding) == 0 ? "cg_extent.x" : "cg_extent.y"};
  // The launch over an image may be smaller than it, unless loops are too scarce for that.
  if (!opencl::IsFolded(kernel().signature) && target().max_loop_trips == 0) {
    if (target().partial_groups) features_.insert(opencl::kPartialGroups);
    Open(fmt::format("for ({0} {1} = get_global_id({2}); {1} < {3}; {1} += get_global_size({2}))",
                     PrintType(Concrete(kIndex)), NameOf(axis.var), DimensionOf(axis.binding),
                     end.text));
    VisitStmt(node->body);
    return Close();
  }
  // A launch of fragments is rounded up to whole work-groups.
  Define(axis.var, BindThreadIndex(axis));
  Line(fmt::format("if ({}) return;", Code::Binary(kBool, VisitExpr(axis.var), ">=", end).text));
  VisitStmt(node->body);
}

}  // namespace codegen
