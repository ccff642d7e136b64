#include "transform/legalize/vector_access.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "transform/legalize/lane_parts.h"

namespace codegen::legalize {
namespace {

constexpr int kTexelLanes = 4;

const Expr& WithoutBroadcast(const Expr& expr) {
  const auto* broadcast = expr.As<BroadcastNode>();
  return broadcast != nullptr ? broadcast->value : expr;
}

bool IsDense(const Exprs& indices) {
  return !indices.empty() && DenseBase(indices.back()) &&
         std::none_of(indices.begin(), indices.end() - 1,
                      [](const Expr& index) { return WithoutBroadcast(index).type().is_vector(); });
}

Exprs Zeros(DataType type, const std::vector<int>& widths) {
  Exprs zeros;
  for (const int width : widths) zeros.push_back(MakeConstant(type.WithLanes(width), 0));
  return zeros;
}

}  // namespace

VectorAccess::VectorAccess(KernelRewriter& out, const Splitter& split, Buffer buffer,
                           const Exprs& indices, const Expr& mask, SourceLocation location)
    : out_(out),
      buffer_(std::move(buffer)),
      location_(std::move(location)),
      is_dense_(IsDense(indices)) {
  for (const Expr& index : indices) {
    lanes_ = std::max<int>(lanes_, index.type().lanes);
    const Expr base = is_dense_ ? DenseBase(index) : Expr();
    indices_.push_back(split(base ? base : is_dense_ ? WithoutBroadcast(index) : index));
  }
  if (mask && buffer_->storage == Storage::kLinear && !WithoutBroadcast(mask).type().is_vector()) {
    condition_ = split(WithoutBroadcast(mask))[0];
  } else if (mask) {
    mask_ = split(mask);
    for (Expr& part : mask_) part = out_.Reusable(part, "active");
  }
  ChooseWidths(!mask_.empty());
}

// The most lanes that one dense access can move from the first index on.
int VectorAccess::WidestDenseAccess() const {
  const Target& target = out_.target();
  const Expr& base = indices_.back()[0];
  if (buffer_->storage != Storage::kLinear) {
    const bool is_texel = target.max_lanes >= kTexelLanes && lanes_ % kTexelLanes == 0 &&
                          out_.analyzer().IsMultipleOf(base, kTexelLanes);
    return is_texel ? kTexelLanes : 1;
  }
  int widest = std::min<int>(target.max_lanes, static_cast<int>(std::bit_floor(unsigned(lanes_))));
  if (!target.vector_arithmetic) {
    if (buffer_->scope == Scope::kPrivate) return 1;
    widest = std::clamp(target.vector_bytes * 8 / out_.BitsOf(buffer_->type), 1, widest);
  }
  if (target.unaligned_access || target.masked_access) return widest;
  while (widest > 1 && !out_.analyzer().IsMultipleOf(base, widest)) widest /= 2;
  return widest;
}

void VectorAccess::ChooseWidths(bool is_masked) {
  const bool can_gather = out_.target().masked_access && buffer_->storage == Storage::kLinear;
  const int widest = is_dense_ ? WidestDenseAccess() : can_gather ? out_.target().max_lanes : 1;
  for (int left = lanes_; left > 0; left -= widths_.back()) {
    widths_.push_back(std::min(widest, static_cast<int>(std::bit_floor(unsigned(left)))));
  }
  if (widths_.size() == 1 && (!is_masked || can_gather)) return;
  for (Exprs& parts : indices_) {
    for (Expr& part : parts) {
      // A part of one lane serves one load, unless there is a second, unmasked path.
      const bool is_single_use = !is_dense_ && parts.size() == size_t(lanes_) && part.is_pure();
      if (!is_single_use) part = out_.Reusable(part, "at");
    }
  }
}

Exprs VectorAccess::IndicesOf(int first, int count) const {
  Exprs indices;
  for (const Exprs& parts : indices_) {
    const bool is_scalar = parts.size() == 1 && !parts[0].type().is_vector();
    indices.push_back(is_scalar ? parts[0] : SliceLanes(parts, first, count));
  }
  if (is_dense_) indices.back() = SliceRamp(indices.back(), MakeIndex(1), first, count);
  return indices;
}

Exprs VectorAccess::LoadPieces(const std::vector<int>& widths, bool masked) {
  const std::vector<int> wanted = PartWidths(lanes_, out_.target());
  Exprs pieces;
  int first = 0;
  for (const int width : widths) {
    const Expr mask = masked ? SliceLanes(mask_, first, width) : Expr();
    Expr piece = MakeLoad(buffer_, IndicesOf(first, width), width > 1 ? mask : Expr(), location_);
    if (mask && width == 1) piece = MakeIfExpr(mask, piece, ConstantLike(piece, 0));
    const bool is_taken_apart = width > 1 && widths != wanted;
    pieces.push_back(is_taken_apart ? out_.Name(piece, buffer_->name + "_lanes") : piece);
    first += width;
  }
  return Regroup(pieces, wanted);
}

Exprs VectorAccess::Load() {
  const auto zeros = [&] { return Zeros(buffer_->type, PartWidths(lanes_, out_.target())); };
  const auto whole = [&] { return LoadPieces(widths_, false); };
  if (condition_) return out_.Branch(condition_, whole, zeros);
  if (mask_.empty()) return whole();
  const bool is_linear = buffer_->storage == Storage::kLinear;
  if (widths_[0] == 1 || (is_linear && out_.target().masked_access)) {
    return LoadPieces(widths_, true);
  }
  if (!is_linear && lanes_ == kTexelLanes) {
    // A texel exists if any of its lanes does.
    Exprs parts = out_.Branch(AnyLane(mask_), whole, zeros);
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = Select(mask_[i], parts[i], ConstantLike(parts[i], 0));
    }
    return parts;
  }
  return out_.Branch(EveryLane(mask_), whole,
                     [&] { return LoadPieces(std::vector<int>(lanes_, 1), true); });
}

void VectorAccess::StorePieces(const Exprs& value, const std::vector<int>& widths, bool masked) {
  int first = 0;
  for (const int width : widths) {
    const Expr mask = masked ? SliceLanes(mask_, first, width) : Expr();
    const Stmt store = MakeStore(buffer_, IndicesOf(first, width), SliceLanes(value, first, width),
                                 width > 1 ? mask : Expr(), location_);
    out_.Emit(mask && width == 1 ? MakeIf(mask, store) : store);
    first += width;
  }
}

void VectorAccess::Store(Exprs value) {
  const bool is_masked = !mask_.empty();
  const bool keeps_mask = out_.target().masked_access || buffer_->storage != Storage::kLinear;
  const bool has_two_paths = is_masked && !keeps_mask && widths_[0] > 1;
  const bool is_regrouped = widths_ != PartWidths(lanes_, out_.target());
  for (Expr& part : value) {
    // A later piece must not see what an earlier one stores.
    const bool may_be_stale = widths_.size() > 1 && part->has_load;
    if (has_two_paths || may_be_stale || (is_regrouped && part.type().is_vector())) {
      part = out_.Reusable(part, "value");
    }
  }
  if (!has_two_paths)
    return out_.EmitIf(condition_, [&] { StorePieces(value, widths_, is_masked); });
  out_.Emit(MakeIf(EveryLane(mask_), out_.Capture([&] { StorePieces(value, widths_, false); }),
                   out_.Capture([&] { StorePieces(value, std::vector<int>(lanes_, 1), true); })));
}

}  // namespace codegen::legalize
