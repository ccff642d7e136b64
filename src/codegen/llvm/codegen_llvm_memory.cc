// CodeGenLLVM: buffers and their accesses.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codegen/ir/make.h"
#include "codegen/llvm/codegen_llvm.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

constexpr int kMaxAlignment = 64;

// A vector of i1 is packed into bits, so an array holds its bools as bytes.
DataType InMemory(const Buffer& buffer, DataType type) {
  return type.is_bool() && !buffer->is_variable() ? kU8.WithLanes(type.lanes) : type;
}

}  // namespace

void CodeGenLLVM::VisitStmt_(const AllocNode* node) {
  const Buffer& buffer = node->buffer;
  const DataType element = InMemory(buffer, buffer->type);
  int64_t count = 1;
  for (const Expr& extent : buffer->shape) {
    const auto value = AsInt(extent);
    if (!value) throw InternalError("an array of unknown size reached the llvm backend");
    count *= std::max<int64_t>(*value, 1);
  }
  const std::string type =
      buffer->shape.empty() ? TypeOf(element) : fmt::format("[{} x {}]", count, TypeOf(element));
  const auto bytes =
      static_cast<unsigned>(std::min<int64_t>(count * element.bytes(), kMaxAlignment));
  pointers_[buffer] = out_.Allocate(type, static_cast<int>(std::bit_ceil(bytes)), buffer->name);
  if (node->init) VisitStmt(MakeStore(buffer, {}, node->init));
}

void CodeGenLLVM::VisitStmt_(const ViewNode* node) {
  std::string pointer = pointers_.at(node->base);
  pointers_[node->view] = std::move(pointer);
}

CodeGenLLVM::Address CodeGenLLVM::AddressOf(const Buffer& buffer, const std::vector<Expr>& indices,
                                            DataType type) {
  const auto base = pointers_.find(buffer);
  if (base == pointers_.end() || indices.size() > 1) {
    throw InternalError("'" + buffer->name + "' is not defined, or not flat");
  }
  Address address{.pointer = {"ptr", base->second},
                  .type = InMemory(buffer, type),
                  .alignment = BitsOf(type) / 8};
  if (indices.empty()) return address;
  const auto* ramp = indices[0].As<RampNode>();
  const Expr& index = ramp != nullptr && AsInt(ramp->stride) == 1 ? ramp->base : indices[0];
  address.is_gathered = index.type().is_vector();
  // Not `inbounds`: a masked access may start outside its buffer.
  const std::string offset = VisitExpr(index).Typed();
  address.pointer = Emit(address.is_gathered ? fmt::format("<{} x ptr>", type.lanes) : "ptr",
                         fmt::format("getelementptr {}, ptr {}, {}",
                                     TypeOf(InMemory(buffer, buffer->type)), base->second, offset),
                         buffer->name + "_at");
  return address;
}

std::string CodeGenLLVM::MaskedIntrinsic(const Address& address, std::string_view dense,
                                         std::string_view gathered) const {
  if (!address.is_gathered) return fmt::format("llvm.masked.{}.{}.p0", dense, Mangle(address.type));
  return fmt::format("llvm.masked.{}.{}.v{}p0", gathered, Mangle(address.type), address.type.lanes);
}

LlvmValue CodeGenLLVM::VisitExpr_(const LoadNode* node) {
  if (node->mask && !node->type.is_vector()) {
    return VisitExpr(
        MakeIfExpr(node->mask, MakeLoad(node->buffer, node->indices), MakeConstant(node->type, 0)));
  }
  const Address address = AddressOf(node->buffer, node->indices, node->type);
  const std::string type = TypeOf(address.type);
  LlvmValue value;
  if (node->mask || address.is_gathered) {
    const LlvmValue mask =
        node->mask ? VisitExpr(node->mask) : Constant(kBool.WithLanes(node->type.lanes), 1);
    value = CallExternal(
        type, MaskedIntrinsic(address, "load", "gather"),
        {address.pointer, Constant(kI32, address.alignment), mask, Constant(address.type, 0)});
  } else {
    value =
        Emit(type,
             fmt::format("load {}, {}, align {}", type, address.pointer.Typed(), address.alignment),
             node->buffer->name);
  }
  return Convert("trunc", value, TypeOf(node->type));
}

void CodeGenLLVM::VisitStmt_(const StoreNode* node) {
  const DataType type = node->value.type();
  if (node->mask && !type.is_vector()) {
    return VisitStmt(MakeIf(node->mask, MakeStore(node->buffer, node->indices, node->value)));
  }
  LlvmValue value = VisitExpr(node->value);
  const Address address = AddressOf(node->buffer, node->indices, type);
  value = Convert("zext", value, TypeOf(address.type));
  if (!node->mask && !address.is_gathered) {
    return out_.Line(fmt::format("store {}, {}, align {}", value.Typed(), address.pointer.Typed(),
                                 address.alignment));
  }
  const LlvmValue mask =
      node->mask ? VisitExpr(node->mask) : Constant(kBool.WithLanes(type.lanes), 1);
  CallExternal("void", MaskedIntrinsic(address, "store", "scatter"),
               {value, address.pointer, Constant(kI32, address.alignment), mask});
}

void CodeGenLLVM::VisitStmt_(const AtomicNode* node) {
  const LlvmValue value = VisitExpr(node->value);
  const Address address = AddressOf(node->buffer, node->indices, node->value.type());
  if (node->op != AtomicOp::kCompareExchange) {
    constexpr std::string_view kNames[] = {"add", "and", "or"};
    out_.Assign(fmt::format("atomicrmw {} {}, {} monotonic, align {}",
                            kNames[static_cast<int>(node->op)], address.pointer.Typed(),
                            value.Typed(), address.alignment));
    return;
  }
  const LlvmValue expected = VisitExpr(node->expected);
  const std::string outcome = out_.Assign(
      fmt::format("cmpxchg {}, {}, {} monotonic monotonic, align {}", address.pointer.Typed(),
                  expected.Typed(), value.Typed(), address.alignment));
  values_[node->previous.get()] =
      Emit(value.type, fmt::format("extractvalue {{{}, i1}} {}, 0", value.type, outcome),
           node->previous->name);
}

}  // namespace codegen
