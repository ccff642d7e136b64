// Extents, parameters and the accesses to them.

#include <algorithm>
#include <utility>

#include "ir/analysis.h"
#include "testing/fuzz/generator.h"

namespace codegen::fuzz {
namespace {

// Most faults show in a short run, and a batch's time goes on the long ones.
constexpr int64_t kShortRun = 3000;
constexpr int64_t kLongRun = 150000;
constexpr size_t kMaxInputs = 5;

Extent Fixed(int64_t value) { return {MakeIndex(value), value}; }

int64_t ElementsOf(const std::vector<Dimension>& dimensions) {
  int64_t count = 1;
  for (const Dimension& d : dimensions)
    count *= std::max<int64_t>(d.scale * d.extent.value + d.pad, 1);
  return count;
}

void Require(Expr& guard, const Expr& index, const Expr& size) {
  const Expr is_inside = And(index >= 0, index < size);
  guard = guard ? And(guard, is_inside) : is_inside;
}

// Moves blocks of four along one dimension to the front, as NC4HW4 does.
Layout BlockedLayout(const std::vector<Expr>& shape, size_t blocked) {
  Layout layout;
  for (size_t i = 0; i < shape.size(); ++i) {
    const Var index = layout.indices.emplace_back(MakeVar("d" + std::to_string(i)));
    layout.physical_indices.push_back(i == blocked ? index / 4 : Expr(index));
    layout.physical_shape.push_back(i == blocked ? (shape[i] + 3) / 4 : shape[i]);
  }
  layout.physical_indices.push_back(layout.indices[blocked] % 4);
  layout.physical_shape.push_back(MakeIndex(4));
  return layout;
}

}  // namespace

Expr Dimension::size() const {
  const Expr scaled = scale == 1 ? extent.size : scale * extent.size;
  return pad == 0 ? scaled : scaled + pad;
}

void Generator::ChooseTypesAndExtents() {
  types_ = {random_.Pick({kF32, kF32, kI32})};
  for (int64_t count = random_.Between(0, 3); count > 0; --count) {
    const DataType type = random_.Pick(kTensorTypes);
    // Some targets refuse f64, so it is rarer.
    if (type != kF64 || random_.OneIn(2)) types_.push_back(type);
  }
  if (types_.size() > 1 && random_.OneIn(4)) types_.erase(types_.begin());

  // A row of 70,001 is longer than some drivers let a loop run, and than a texture's side.
  const bool has_long_row = random_.OneIn(60);
  max_trips_ = has_long_row || random_.OneIn(20) ? kLongRun : kShortRun;
  for (const char* name : {"n", "m", "k"}) {
    int64_t value = random_.Pick({2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 33});
    if (random_.OneIn(6)) value = random_.Pick({0, 1, 1, 64, 67, 130, 257, 1030});
    if (has_long_row) value = extents_.empty() ? 70001 : 2;
    extents_.push_back(random_.OneIn(4) ? Fixed(value) : Extent{MakeVar(name), value});
  }
}

DataType Generator::NumberType() {
  const DataType type = AnyType();
  return type.is_bool() ? kI32 : type;
}

Extent Generator::AnyExtent() {
  Extent extent = random_.OneIn(6) ? Fixed(random_.Between(2, 4)) : random_.Pick(extents_);
  if (here_.trips * extent.value <= max_trips_ && !here_.is_in_helper) return extent;
  return Fixed(here_.trips * 3 <= max_trips_ ? 3 : 1);
}

std::vector<Dimension> Generator::AnyShape(int64_t rank) {
  const Nested nested(*this);
  std::vector<Dimension> dimensions;
  for (; rank > 0; --rank) {
    dimensions.push_back({AnyExtent()});
    here_.trips *= std::max<int64_t>(dimensions.back().extent.value, 1);
  }
  return dimensions;
}

Array Generator::NewArray(const std::string& stem, DataType type,
                          std::vector<Dimension> dimensions) {
  BufferNode buffer{.name = Name(stem), .type = type};
  for (const Dimension& dimension : dimensions) buffer.shape.push_back(dimension.size());
  if (!dimensions.empty() && random_.OneIn(20)) {
    buffer.layout = BlockedLayout(buffer.shape, random_.Below(std::ssize(dimensions)));
  } else if (dimensions.size() == 2 && stem != "t" && random_.OneIn(15)) {
    buffer.strides = {buffer.shape[1] + random_.Between(1, 5), MakeIndex(1)};
  }
  return {MakeBuffer(std::move(buffer)), std::move(dimensions)};
}

Array Generator::NewParameter(DataType type, std::vector<Dimension> dimensions, Access access) {
  Array array = NewArray(access == Access::kIn ? "x" : "y", type, std::move(dimensions));
  params_.push_back({array.buffer, {}, access});
  return array;
}

// Mostly in the shape of the loops around it, with some left out or out of order.
Array Generator::NewInput(DataType type) {
  std::vector<Dimension> dimensions;
  for (const Loop& loop : here_.loops) {
    if (random_.OneIn(4)) continue;
    Dimension dimension{loop.extent};
    if (random_.OneIn(8)) dimension.scale = 2;
    if (random_.OneIn(6)) dimension.pad = static_cast<int>(random_.Between(1, 3));
    dimensions.insert(random_.OneIn(5) ? dimensions.begin() : dimensions.end(), dimension);
  }
  if (dimensions.empty() ? random_.OneIn(2) : random_.OneIn(10)) {
    dimensions.push_back({random_.Pick(extents_)});
  }
  while (ElementsOf(dimensions) > 4 * max_trips_) dimensions.erase(dimensions.begin());
  return inputs_.emplace_back(NewParameter(type, std::move(dimensions), Access::kIn));
}

Expr Generator::ScalarParameter(DataType type) {
  for (const Param& param : params_) {
    if (param.scalar && param.scalar.type() == type) return param.scalar;
  }
  return params_.emplace_back(Param{nullptr, MakeVar(Name("a"), type)}).scalar;
}

Axis Generator::Open(const Extent& extent) {
  Axis axis = MakeAxis(Name("i"), extent.size);
  here_.loops.push_back({axis.var, extent});
  here_.trips *= std::max<int64_t>(extent.value, 1);
  return axis;
}

Expr Generator::IndexNear(const Loop& loop, const Dimension& dimension, Expr& guard) {
  const Expr& size = loop.extent.size;
  Expr index = loop.var;
  const Expr shifted = index + random_.Pick({-3, -1, 1, 2});
  switch (random_.Below(20)) {
    case 0:
      index = size - 1 - index;
      break;
    case 1:
      index = index / random_.Between(2, 4);
      break;
    case 2:
      index = Min(Max(shifted, 0), size - 1);
      break;
    case 3:
      index = shifted % size;
      break;
    case 4:
    case 5:
      index = shifted;
      if (!std::exchange(may_stray_, false)) Require(guard, index, size);
      break;
    default:
      break;
  }
  if (dimension.scale > 1) index = index * dimension.scale;
  const int room = dimension.scale - 1 + dimension.pad;
  if (room == 0) return index;
  for (const Loop& window : here_.loops) {
    if (AsInt(window.extent.size).value_or(INT32_MAX) <= room + 1) return index + window.var;
  }
  return index + random_.Between(0, room);
}

Expr Generator::IndexInto(const Dimension& dimension, Expr& guard) {
  std::vector<Loop> matches = here_.loops;
  std::erase_if(matches,
                [&](const Loop& l) { return !Equal(l.extent.size, dimension.extent.size); });
  if (!matches.empty() && !random_.OneIn(12)) {
    const Loop loop = random_.OneIn(2) ? matches.back() : random_.Pick(matches);
    return IndexNear(loop, dimension, guard);
  }
  const Expr size = dimension.size();
  const Expr index = Index(2);
  const bool is_empty = dimension.extent.value == 0 && dimension.pad == 0;
  switch (is_empty ? 0 : random_.Below(4)) {
    case 0:
      Require(guard, index, size);
      return index;
    case 1:
      return Min(Max(index, 0), size - 1);
    case 2:
      if (here_.loops.empty() || inputs_.size() >= kMaxInputs) return index % size;
      {
        // Indices from data, which only the choice of inputs keeps in range.
        const Loop loop = random_.Pick(here_.loops);
        const Array ids =
            NewParameter(random_.Pick({kI32, kU8, kI64}), {{loop.extent}}, Access::kIn);
        return MakeCast(kIndex, MakeLoad(ids.buffer, {loop.var}));
      }
    default:
      return index % size;
  }
}

Expr Generator::LoadFrom(const Array& array) {
  Expr guard;
  std::vector<Expr> indices;
  for (const Dimension& dimension : array.dimensions)
    indices.push_back(IndexInto(dimension, guard));
  const Expr load = MakeLoad(array.buffer, indices);
  return guard ? MakeIfExpr(guard, load, Literal(load.type())) : load;
}

Expr Generator::AnyLoad(DataType type) {
  if (!here_.arrays.empty() && random_.OneIn(2)) {
    const Array array = random_.OneIn(2) ? here_.arrays.back() : random_.Pick(here_.arrays);
    return MakeCast(type, LoadFrom(array));
  }
  std::vector<Array> fitting = inputs_;
  std::erase_if(fitting, [&](const Array& input) { return input.buffer->type != type; });
  if (inputs_.size() < kMaxInputs && (fitting.empty() || random_.OneIn(2))) {
    return LoadFrom(NewInput(type));
  }
  return MakeCast(type, LoadFrom(random_.Pick(fitting.empty() ? inputs_ : fitting)));
}

// An extent that no parameter has bare becomes a parameter itself.
LoweredFunc Generator::Finish(Stmt body) {
  LoweredFunc func;
  func.name = "fuzz_" + std::to_string(seed_);
  func.params = params_;
  func.body = std::move(body);
  for (const Extent& extent : extents_) {
    const auto* symbol = extent.size.As<VarNode>();
    if (symbol == nullptr) continue;
    const auto binds = [&](const Param& param) {
      const auto is_it = [&](const Expr& size) { return size.SameAs(extent.size); };
      return param.buffer && std::ranges::any_of(param.buffer->physical_shape(), is_it);
    };
    if (std::ranges::any_of(params_, binds)) {
      func.symbols.emplace_back(symbol);
    } else {
      func.params.push_back({nullptr, Var(symbol)});
      func.preconditions.push_back(extent.size >= 0);
    }
    if (extent.value % 4 == 0 && random_.OneIn(2))
      func.preconditions.push_back(Eq(extent.size % 4, 0));
  }
  return func;
}

}  // namespace codegen::fuzz
