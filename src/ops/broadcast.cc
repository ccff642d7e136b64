#include "ops/broadcast.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis.h"

namespace codegen::ops {
namespace {

std::string Describe(const Operand& input) {
  std::string text;
  for (const Extent& extent : input.shape) {
    text += (text.empty() ? "" : ", ") +
            (extent.name.empty() ? std::to_string(extent.size) : extent.name);
  }
  return fmt::format("'{}' [{}]", input.name, text);
}

}  // namespace

Broadcast::Broadcast(const std::vector<Operand>& operands, LoweredFunc& func) {
  Declare(operands, func);
  size_t rank = 0;
  for (const Operand& operand : operands) rank = std::max(rank, operand.shape.size());
  for (size_t back = rank; back > 0; --back) {
    const Operand* fixed = nullptr;
    Expr size;
    Indices named;
    for (const Operand& input : operands) {
      if (input.shape.size() < back) continue;
      const Expr extent = ValueOf(input.shape[input.shape.size() - back]);
      const auto is_same = [&](const Expr& other) { return other.SameAs(extent); };
      if (!AsInt(extent)) {
        if (std::ranges::none_of(named, is_same)) named.push_back(extent);
      } else if (AsInt(extent) != 1) {
        if (fixed != nullptr && !Equal(size, extent)) {
          throw Error(fmt::format("the shapes of {} and {} do not broadcast: {} meets {}",
                                  Describe(*fixed), Describe(input), *AsInt(size), *AsInt(extent)));
        }
        fixed = &input;
        size = extent;
      }
    }
    for (const Expr& extent : named) {
      if (size) {
        const Expr fits = Or(Eq(extent, size), Eq(extent, 1));
        func.preconditions.push_back(AsInt(size) ? fits : Or(fits, Eq(size, 1)));
      }
      size = !size ? extent : AsInt(size) ? size : Select(Eq(extent, 1), size, extent);
    }
    shape_.push_back(size ? size : MakeIndex(1));
  }
}

void Broadcast::Declare(const std::vector<Operand>& operands, LoweredFunc& func) {
  for (const bool wants_shown : {true, false}) {
    for (const Operand& input : operands) {
      if (wants_shown == (IsPacked(input.format) || input.surface)) continue;
      for (const Extent& extent : input.shape) {
        if (extent.size < 0) throw Error(Describe(input) + " has a negative extent");
        if (extent.name.empty() || sizes_.contains(extent.name)) continue;
        const Var size = sizes_[extent.name] = MakeVar(extent.name);
        (wants_shown ? func.symbols : arguments_).push_back(size);
        if (!wants_shown) func.preconditions.push_back(size >= 0);
      }
    }
  }
}

Expr Broadcast::ValueOf(const Extent& extent) const {
  return extent.name.empty() ? MakeIndex(extent.size) : Expr(sizes_.at(extent.name));
}

Indices Broadcast::ShapeOf(const Operand& input) const {
  Indices shape;
  for (const Extent& extent : input.shape) shape.push_back(ValueOf(extent));
  return shape;
}

Indices Broadcast::Project(const Operand& input, const Indices& position) const {
  Indices indices;
  size_t axis = shape_.size() - input.shape.size();
  for (const Expr& extent : ShapeOf(input)) {
    // The position may be a lane of padding, even where the result's extent is 1 too.
    indices.push_back(AsInt(extent) == 1            ? MakeIndex(0)
                      : Equal(extent, shape_[axis]) ? position[axis]
                                                    : Min(position[axis], extent - 1));
    ++axis;
  }
  return indices;
}

}  // namespace codegen::ops
