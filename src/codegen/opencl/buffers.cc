// CodeGenOpenCL: global, local and private memory.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/codegen/codegen_opencl.h"
#include "ir/analysis.h"
#include "runtime/opencl/conventions.h"

namespace codegen {
namespace {

constexpr int kLocalAlignment = 16;

}  // namespace

void CodeGenOpenCL::DeclareArray(const Buffer& buffer, int64_t elements) {
  const bool is_half = IsStoredHalf(buffer->type);
  const bool is_shared = buffer->scope == Scope::kShared;
  if (!is_shared && !is_half) return CodeGenC::DeclareArray(buffer, elements);
  const char* space = is_shared ? "__local" : "__private";
  // Without cl_khr_fp16 there are pointers to half, but no arrays of it.
  const std::string array = is_half ? NewName(NameOf(buffer) + "_bits") : NameOf(buffer);
  Line(fmt::format("{} {} {}[{}] __attribute__((aligned({}))){};", space,
                   PrintType(is_half ? kU16 : buffer->type), array, elements, kLocalAlignment,
                   is_shared ? "" : " = {0}"));
  if (is_half) Line(fmt::format("{0} half* {1} = ({0} half*){2};", space, NameOf(buffer), array));
}

Code CodeGenOpenCL::GetBufferRef(const Buffer& buffer, const Code& index) {
  if (IsStoredHalf(buffer->type)) {
    return {kF16, fmt::format("vload_half({}, {})", index.text, NameOf(buffer))};
  }
  if (!IsPunned(buffer)) return CodeGenC::GetBufferRef(buffer, index);
  const std::string type = PrintType(buffer->type);
  Declare("cg_any_" + type,
          fmt::format("typedef {0} cg_any_{0} __attribute__((may_alias));", type));
  const Scope scope = BaseOf(buffer)->scope;
  const char* space = scope == Scope::kShared    ? "__local"
                      : scope == Scope::kPrivate ? "__private"
                                                 : "__global";
  return {Concrete(buffer->type),
          fmt::format("(({} cg_any_{}*){})[{}]", space, type, NameOf(buffer), index.text)};
}

// Compilers assume that memory is seen under one type, in vloadn and vstoren too.
bool CodeGenOpenCL::IsPunned(const Buffer& buffer) const {
  if (IsStoredHalf(buffer->type)) return false;
  const Buffer& base = BaseOf(buffer);
  const std::vector<Param>& params = kernel().params;
  const auto param = std::ranges::find(params, base, &Param::buffer);
  return base->type != buffer->type ||
         (param != params.end() && kernel().signature.params[param - params.begin()].is_aliased);
}

// vloadn promises no alignment, so GPUs split it into one load a lane.
Expr CodeGenOpenCL::AlignedPosition(const Buffer& buffer, const Expr& first, DataType type) const {
  const Scope scope = BaseOf(buffer)->scope;
  const int64_t alignment = scope == Scope::kShared ? kLocalAlignment : kAllocationPadding;
  if (scope == Scope::kPrivate || type.bytes() > alignment) return {};
  return ExactQuotient(first, type.lanes);
}

Code CodeGenOpenCL::PointerTo(const Buffer& buffer, const Expr& first) {
  const Code pointer = {buffer->type, NameOf(buffer)};
  return AsInt(first) == 0 ? pointer : Code::Binary(buffer->type, pointer, "+", PrintIndex(first));
}

Code CodeGenOpenCL::AlignedVector(const Buffer& buffer, const Expr& position, DataType type,
                                  bool is_const) {
  return {type, fmt::format("(({} {}{}*){})[{}]",
                            BaseOf(buffer)->scope == Scope::kShared ? "__local" : "__global",
                            is_const ? "const " : "", PrintType(type), NameOf(buffer),
                            PrintIndex(position).text)};
}

Code CodeGenOpenCL::PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) {
  if (!block_start_.empty()) return ReadBlock(buffer, type);
  if (IsPunned(buffer)) return CodeGenC::PrintVectorLoad(buffer, first, type);
  const Expr position = AlignedPosition(buffer, first, type);
  if (!position) {
    return {type, fmt::format("vload{}{}(0, {})", IsStoredHalf(type) ? "_half" : "", type.lanes,
                              PointerTo(buffer, first).text)};
  }
  if (!IsStoredHalf(type)) return AlignedVector(buffer, position, type, /*is_const=*/true);
  return {type, fmt::format("vloada_half{}({}, {})", type.lanes, PrintIndex(position).text,
                            NameOf(buffer))};
}

void CodeGenOpenCL::PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) {
  if (!block_start_.empty()) return WriteBlock(buffer, std::move(value));
  if (IsPunned(buffer)) return CodeGenC::PrintVectorStore(buffer, first, std::move(value));
  const DataType type = value.type;
  const Expr position = AlignedPosition(buffer, first, type);
  if (!position) {
    const std::string suffix =
        fmt::format(fmt::runtime(IsStoredHalf(type) ? "_half{}_rte" : "{}"), type.lanes);
    Line(fmt::format("vstore{}({}, 0, {});", suffix, value.text, PointerTo(buffer, first).text));
  } else if (IsStoredHalf(type)) {
    Line(fmt::format("vstorea_half{}_rte({}, {}, {});", type.lanes, value.text,
                     PrintIndex(position).text, NameOf(buffer)));
  } else {
    Line(fmt::format("{} = {};", AlignedVector(buffer, position, type, /*is_const=*/false).text,
                     value.text));
  }
}

Code CodeGenOpenCL::PrintAtomic(AtomicOp op, const Buffer& /*buffer*/, const Code& element,
                                std::vector<Code> operands) {
  constexpr std::string_view kNames[] = {"add", "and", "or", "cmpxchg"};
  const bool is_wide = element.type.bits == 64;
  if (is_wide) features_.insert(opencl::kInt64Atomics);
  operands.insert(operands.begin(), Code::Unary(element.type, "&", element));
  return Code::Call(element.type,
                    fmt::format("{}_{}", is_wide ? "atom" : "atomic", kNames[static_cast<int>(op)]),
                    operands);
}

Code CodeGenOpenCL::VisitExpr_(const LoadNode* node) {
  const bool is_guarded_scalar = node->mask && !node->type.is_vector();
  if (!read_images_.contains(node->buffer) || is_guarded_scalar) return CodeGenC::VisitExpr_(node);
  return LoadFromImage(*node);
}

void CodeGenOpenCL::VisitStmt_(const StoreNode* node) {
  const Buffer& buffer = node->buffer;
  if (buffer->storage != Storage::kLinear) return StoreToImage(*node);
  if (!IsStoredHalf(buffer->type) || node->value.type().is_vector() || node->mask) {
    return CodeGenC::VisitStmt_(node);
  }
  const Code value = VisitExpr(node->value);
  Line(fmt::format("vstore_half_rte({}, {}, {});", value.text, PrintIndex(node->indices[0]).text,
                   NameOf(buffer)));
}

}  // namespace codegen
