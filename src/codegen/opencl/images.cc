// CodeGenOpenCL: textures and images, both as image2d_t.

#include <fmt/format.h>

#include <utility>

#include "codegen/codegen/codegen_opencl.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "runtime/opencl/conventions.h"

namespace codegen {
namespace {

constexpr int kTexelLanes = 4;

constexpr std::string_view kFold =
    "static int2 cg_fold(int texel) {{ return (int2)(texel & {}, texel >> {}); }}";

constexpr std::string_view kPickLane = R"(static {0} {1}({0}4 texel, int lane) {{
  const {0}2 pair = (lane & 2) != 0 ? texel.hi : texel.lo;
  return (lane & 1) != 0 ? pair.hi : pair.lo;
}})";

// write_imagef may round a half either way.
constexpr std::string_view kRoundToHalf = R"(static float4 cg_round_to_half(float4 value) {
  ushort4 bits;
  vstore_half4_rte(value, 0, (half*)&bits);
  return vload_half4(0, (const half*)&bits);
})";

// The index of an access's first lane, if the access is one whole texel or one element.
Expr FirstLane(const Expr& index) {
  if (!index.type().is_vector()) return index;
  const auto* ramp = index.As<RampNode>();
  if (ramp != nullptr && ramp->type.lanes == kTexelLanes && AsInt(ramp->stride) == 1)
    return ramp->base;
  throw InternalError("an access to part of a texel reached CodeGenOpenCL");
}

// An image's row or column, which is the same in all lanes.
Expr Uniform(const Expr& index) {
  if (const auto* broadcast = index.As<BroadcastNode>()) return broadcast->value;
  if (index.type().is_vector()) throw InternalError("a gather from an image reached CodeGenOpenCL");
  return index;
}

// What read_image and write_image exchange for elements of `type`, and their suffix.
std::pair<DataType, std::string_view> TexelOf(DataType type, bool has_half) {
  if (type == kF16 && has_half) return {kF16.WithLanes(kTexelLanes), "h"};
  if (type.is_float()) return {kF32.WithLanes(kTexelLanes), "f"};
  if (type.is_unsigned()) return {kU32.WithLanes(kTexelLanes), "ui"};
  return {kI32.WithLanes(kTexelLanes), "i"};
}

}  // namespace

Code CodeGenOpenCL::FoldedCoordinates(const Code& texel) {
  Declare("cg_fold", fmt::format(kFold, opencl::kFoldWidth - 1, opencl::kFoldBits));
  return Code::Call(kI32.WithLanes(2), "cg_fold", {texel});
}

Code CodeGenOpenCL::TexelCoordinates(const Buffer& buffer, const std::vector<Expr>& indices) {
  const auto print = [&](const Expr& index) { return Convert(kI32, VisitExpr(index)); };
  if (buffer->storage == Storage::kImage) {
    return PrintVector(kI32.WithLanes(2), {print(Uniform(indices[1])), print(Uniform(indices[0]))});
  }
  const Expr first = FirstLane(indices[0]);
  const Expr texel = ExactQuotient(first, kTexelLanes);
  return FoldedCoordinates(print(texel ? texel : first >> 2));
}

Code CodeGenOpenCL::ReadTexel(const Buffer& buffer, const Code& coordinates) {
  const auto [type, suffix] = TexelOf(buffer->type, target().HasType(kF16));
  return {type,
          fmt::format("read_image{}({}, {})", suffix, read_images_.at(buffer), coordinates.text)};
}

Code CodeGenOpenCL::LoadFromImage(const LoadNode& load) {
  if (load.mask) throw InternalError("a masked load from an image reached CodeGenOpenCL");
  const Buffer& buffer = load.buffer;
  const Expr lane = FirstLane(load.indices.back());
  if (load.type.is_vector() || AsInt(lane)) {
    const Code texel = ReadTexel(buffer, TexelCoordinates(buffer, load.indices));
    if (load.type.is_vector()) return Convert(Concrete(load.type), texel);
    return Convert(Concrete(load.type), PrintLane(texel, static_cast<int>(*AsInt(lane) & 3)));
  }
  // In a texture, one index gives both the texel and the lane.
  const bool is_folded = buffer->storage == Storage::kTexture;
  Code position = Convert(kI32, VisitExpr(lane));
  if (is_folded) position = Reuse(position, "element");
  const Code texel = ReadTexel(
      buffer, is_folded ? FoldedCoordinates(Code::Binary(kI32, position, ">>", PrintInt(kI32, 2)))
                        : TexelCoordinates(buffer, load.indices));
  const DataType element = texel.type.element();
  const std::string pick = "cg_lane_" + element.ToString();
  Declare(pick, fmt::format(kPickLane, PrintType(element), pick));
  return Convert(Concrete(load.type), Code::Call(element, pick, {texel, position}));
}

void CodeGenOpenCL::StoreToImage(const StoreNode& store) {
  const Buffer& buffer = store.buffer;
  if (!store.indices.back().type().is_vector()) {
    throw InternalError("a store to part of a texel reached CodeGenOpenCL");
  }
  const auto [type, suffix] = TexelOf(buffer->type, target().HasType(kF16));
  Code coordinates = TexelCoordinates(buffer, store.indices);
  Code value = Convert(type, VisitExpr(store.value));
  if (IsStoredHalf(buffer->type)) {
    Declare("cg_round_to_half", kRoundToHalf);
    value = Code::Call(type, "cg_round_to_half", {value});
  }
  if (store.mask) {
    coordinates = Reuse(coordinates, "at");
    const Code mask = Convert({TypeCode::kInt, type.bits, kTexelLanes}, VisitExpr(store.mask));
    value = PrintOp(Op::kSelect, type, {mask, value, ReadTexel(buffer, coordinates)});
  }
  Line(fmt::format("write_image{}({}, {}, {});", suffix, NameOf(buffer), coordinates.text,
                   value.text));
}

}  // namespace codegen
