// CodeGenOpenCL: Intel's sub-groups.

#include <fmt/format.h>

#include <utility>

#include "codegen/codegen/codegen_opencl.h"
#include "codegen/opencl/lanewise_map.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

DataType BitsOf(DataType type) { return {TypeCode::kUInt, type.bits, type.lanes}; }

std::string BlockFunction(std::string_view verb, DataType type) {
  const char* width = type.bits == 8 ? "_uc" : type.bits == 16 ? "_us" : "";
  return fmt::format("intel_sub_group_block_{}{}{}", verb, width, type.lanes);
}

}  // namespace

Code CodeGenOpenCL::PrintLaneExchange(Code value, int distance) {
  return Code::Call(value.type, "intel_sub_group_shuffle_xor", {value, PrintInt(kU32, distance)});
}

Code CodeGenOpenCL::PrintSubgroupReduce(CombinerKind kind, Code value) {
  // The built-in minimum and maximum of floats drop a NaN.
  const bool is_extreme = kind == CombinerKind::kMin || kind == CombinerKind::kMax;
  if (value.type.bits < 32 ||
      !(kind == CombinerKind::kAdd || (is_extreme && value.type.is_integer()))) {
    return CodeGenC::PrintSubgroupReduce(kind, std::move(value));
  }
  const char* name = !is_extreme ? "add" : kind == CombinerKind::kMin ? "min" : "max";
  return Code::Call(value.type, fmt::format("sub_group_reduce_{}", name), {value});
}

// A whole sub-group moves its consecutive vectors as one block, of which lane l holds elements l,
// l + 16 and so on. The last block, which is not whole, takes the kernel's ordinary path.
void CodeGenOpenCL::PrintInBlocks(const opencl::LanewiseMap& map) {
  const FlatLaunch& launch = map.launch;
  Define(launch.threads->axis.var, BindThreadIndex(launch.threads->axis));
  VisitStmt(Statements(launch.threads->body).front());

  std::vector<std::string> tests;
  if (kernel().signature.counts_threads) {
    tests.push_back(fmt::format("get_sub_group_size() == {}", target().subgroup_size));
  }
  if (map.condition)
    tests.push_back(fmt::format("sub_group_all({})", VisitExpr(map.condition).text));
  if (!tests.empty()) Open(fmt::format("if ({})", fmt::join(tests, " && ")));

  block_start_ = NewName("block");
  Line(fmt::format("const {0} {1} = ({2} - ({0})get_sub_group_local_id()) * {3};",
                   PrintType(kIndex), block_start_, NameOf(launch.position), map.lanes));
  VisitStmt(map.body);
  block_start_.clear();
  if (tests.empty()) return;
  Line("return;");
  Close();
  VisitStmt(launch.work);
}

Code CodeGenOpenCL::BlockPointer(const Buffer& buffer, bool is_const) {
  const DataType bits = BitsOf(buffer->type);
  return {bits, fmt::format("(__global {}{}*){} + {}", is_const ? "const " : "", PrintType(bits),
                            NameOf(buffer), block_start_)};
}

Code CodeGenOpenCL::ReadBlock(const Buffer& buffer, DataType type) {
  const Code bits = Code::Call(BitsOf(type), BlockFunction("read", type),
                               {BlockPointer(buffer, /*is_const=*/true)});
  return bits.type == type ? bits : PrintBitcast(type, bits);
}

void CodeGenOpenCL::WriteBlock(const Buffer& buffer, Code value) {
  const DataType bits = BitsOf(value.type);
  if (value.type != bits) value = PrintBitcast(bits, std::move(value));
  Line(Code::Call(bits, BlockFunction("write", bits),
                  {BlockPointer(buffer, /*is_const=*/false), value})
           .text +
       ";");
}

}  // namespace codegen
