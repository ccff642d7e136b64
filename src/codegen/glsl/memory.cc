// CodeGenGLSL: storage blocks, shared arrays and atomics.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string_view>

#include "codegen/codegen/codegen_glsl.h"
#include "codegen/glsl/accesses.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// GLSL has no pointers. A buffer that is accessed as several types is several blocks at one
// binding.
struct StorageBlock {
  int parameter;
  DataType type;

  friend auto operator<=>(const StorageBlock&, const StorageBlock&) = default;
};

std::set<StorageBlock> BlocksOf(const std::vector<ParameterAccess>& accesses) {
  std::set<StorageBlock> blocks;
  for (const ParameterAccess& access : accesses) {
    blocks.insert({access.parameter, access.buffer->type.WithLanes(access.lanes)});
  }
  return blocks;
}

// Gives up the vector accesses of one parameter after another, until the blocks fit `limit`.
void FitBlocks(std::vector<ParameterAccess>& accesses, int parameters, int limit) {
  for (int parameter = 0; parameter < parameters; ++parameter) {
    const std::set<StorageBlock> blocks = BlocksOf(accesses);
    if (limit == 0 || std::ssize(blocks) <= limit) return;
    if (std::ranges::count(blocks, parameter, &StorageBlock::parameter) < 2) continue;
    for (ParameterAccess& access : accesses) {
      if (access.parameter == parameter) access.lanes = 1;
    }
  }
}

int BindingOf(const Kernel& kernel, int parameter) {
  const auto is_linear = [](const Param& param) {
    return param.buffer && param.buffer->storage == Storage::kLinear;
  };
  return static_cast<int>(
      std::count_if(kernel.params.begin(), kernel.params.begin() + parameter, is_linear));
}

std::optional<int64_t> LiteralOf(const Code& index) {
  int64_t value = 0;
  const char* end = index.text.data() + index.text.size();
  if (std::from_chars(index.text.data(), end, value).ptr != end) return std::nullopt;
  return value;
}

// GLSL rejects a constant subscript that is out of range, even on a path that is never taken.
Code WithinArray(Code index, int64_t elements = INT64_MAX) {
  const std::optional<int64_t> value = LiteralOf(index);
  return value && (*value < 0 || *value >= elements) ? Code{index.type, "0"} : std::move(index);
}

}  // namespace

void CodeGenGLSL::DeclareStorageBlocks(const Kernel& kernel) {
  std::vector<ParameterAccess> accesses = FindParameterAccesses(kernel);
  std::erase_if(accesses, [](const auto& use) { return use.buffer->storage != Storage::kLinear; });
  FitBlocks(accesses, static_cast<int>(kernel.params.size()), target().max_buffers);
  const std::set<StorageBlock> blocks = BlocksOf(accesses);
  const bool has_barrier = Contains(kernel.body, StmtKind::kBarrier);
  const auto is_aliased = [&](int parameter) {
    const KernelParam& param = kernel.signature.params[parameter];
    const bool has_twin = std::ranges::count(blocks, parameter, &StorageBlock::parameter) > 1;
    return param.is_aliased || (has_twin && param.access == Access::kInOut);
  };
  const auto qualifier = [&](int parameter) {
    // Mesa takes two blocks for different memory, and keeps a load from one across a store to the
    // other.
    if (is_aliased(parameter)) return "coherent volatile ";
    const auto writes = [&](const auto& use) { return use.parameter == parameter && use.writes; };
    if (std::ranges::none_of(accesses, writes)) return "readonly ";
    // Without `coherent`, a barrier need not show one invocation what another has written.
    return has_barrier ? "coherent " : "";
  };

  std::map<StorageBlock, std::string> names;
  int previous = -1;
  for (const StorageBlock& block : blocks) {
    std::string name = NameOf(kernel.params[block.parameter]);
    if (std::exchange(previous, block.parameter) == block.parameter) {
      name = NewName(name + "_" + PrintType(block.type));
    }
    Declare(name, fmt::format("layout(std430, binding = {}) {}buffer {} {{ {} {}[]; }};",
                              BindingOf(kernel, block.parameter), qualifier(block.parameter),
                              NewName(name + "_block"), PrintType(block.type), name));
    names[block] = name;
  }
  arrays_.clear();
  aliased_.clear();
  variably_indexed_.clear();
  for (const ParameterAccess& access : accesses) {
    if (is_aliased(access.parameter)) aliased_.insert(access.buffer);
    const DataType type = access.buffer->type.WithLanes(access.lanes);
    arrays_[{access.buffer, Concrete(type)}] = names.at({access.parameter, type});
    if (!access.has_constant_index) variably_indexed_.insert(names.at({access.parameter, type}));
  }
}

Code CodeGenGLSL::StorageElement(DataType type, const std::string& array, Code index) {
  index = WithinArray(std::move(index));
  // NVIDIA takes the largest literal subscript for the array's length, and then rejects a loop
  // that it unrolls beyond that.
  const bool must_hide = LiteralOf(index) && variably_indexed_.contains(array);
  return {type, fmt::format("{}[{}{}]", array, index.text,
                            must_hide ? fmt::format(" + int({})", OpaqueZero().text) : "")};
}

void CodeGenGLSL::VisitStmt_(const ViewNode* node) {
  // The views of parameters were resolved with the interface.
  if (node->base->scope != Scope::kShared && node->base->scope != Scope::kPrivate) return;
  if (node->view->type != node->base->type) {
    throw UnsupportedError("views",
                           fmt::format("GLSL cannot view '{}' as another type", node->base->name),
                           node->location);
  }
  CodeGenC::VisitStmt_(node);
}

void CodeGenGLSL::DeclareArray(const Buffer& buffer, int64_t elements) {
  if (buffer->scope != Scope::kShared) return CodeGenC::DeclareArray(buffer, elements);
  Declare(NameOf(buffer),
          fmt::format("shared {} {}[{}];", PrintType(buffer->type), NameOf(buffer), elements));
}

Code CodeGenGLSL::GetBufferRef(const Buffer& buffer, const Code& index) {
  const DataType type = Concrete(buffer->type);
  const auto array = arrays_.find({buffer, type});
  if (array == arrays_.end()) {
    const auto elements = buffer->shape.empty() ? std::nullopt : AsInt(buffer->shape[0]);
    return CodeGenC::GetBufferRef(buffer, WithinArray(index, elements.value_or(INT64_MAX)));
  }
  return StorageElement(type, array->second, index);
}

Code CodeGenGLSL::PrintQuotient(const Expr& index, int lanes) {
  const Expr quotient = ExactQuotient(index, lanes);
  return VisitExpr(quotient ? quotient : index >> std::countr_zero(static_cast<unsigned>(lanes)));
}

Code CodeGenGLSL::PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) {
  const auto array = arrays_.find({buffer, type});
  if (array == arrays_.end()) return CodeGenC::PrintVectorLoad(buffer, first, type);
  return StorageElement(type, array->second, PrintQuotient(first, type.lanes));
}

void CodeGenGLSL::PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) {
  if (!arrays_.contains({buffer, value.type})) {
    return CodeGenC::PrintVectorStore(buffer, first, std::move(value));
  }
  Line(fmt::format("{} = {};", PrintVectorLoad(buffer, first, value.type).text, value.text));
}

Code CodeGenGLSL::PrintAtomic(AtomicOp op, const Buffer& /*buffer*/, const Code& element,
                              std::vector<Code> operands) {
  constexpr std::string_view kNames[] = {"atomicAdd", "atomicAnd", "atomicOr", "atomicCompSwap"};
  operands.insert(operands.begin(), element);
  return Code::Call(element.type, kNames[static_cast<size_t>(op)], operands);
}

}  // namespace codegen
