#include "transform/schedule/task_panels.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/ir/make.h"
#include "transform/offsets.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/task_rules.h"

namespace codegen {

PanelShape PanelShape::For(const Target& target, int bytes, int64_t columns,
                           std::optional<int64_t> vectors) {
  const auto lanes = std::min<int64_t>(std::clamp(target.vector_bytes / bytes, 1, kMaxLanes),
                                       static_cast<int64_t>(std::bit_ceil(uint64_t(columns))));
  return {lanes, std::min(vectors.value_or(target.vector_registers >= 32 ? 4 : 2),
                          (columns + lanes - 1) / lanes)};
}

Stmt PanelShape::Across(const Expr& count, bool unrolls,
                        const std::function<Stmt(const Expr&)>& body) const {
  const Axis vector = unrolls ? MakeAxis("vector", MakeIndex(vectors), Binding::kUnrolled)
                              : MakeAxis("vector", CeilDiv(count, MakeIndex(lanes)));
  const Axis lane = MakeAxis("lane", MakeIndex(lanes), Binding::kVectorized);
  const Expr column = vector.var * lanes + lane.var;
  return MakeParallel({vector, lane}, MakeIf(column < count, body(column)));
}

std::vector<Expr> DepthPosition(const Expr& outer, const std::vector<Axis>& depth) {
  std::vector<Expr> position = {outer};
  for (const Axis& axis : depth) position.push_back(axis.var - axis.begin);
  return position;
}

ColumnPanels::ColumnPanels(const Product& product, Product::Operand operand, ProductBlock block,
                           PanelShape shape, bool is_packed, HostMutator& host)
    : product_(product),
      operand_(std::move(operand)),
      block_(std::move(block)),
      shape_(shape),
      host_(host) {
  if (!is_packed) return;
  std::vector<Expr> extents = block_.depth_shape;
  extents.insert(extents.begin(), block_.most_panels);
  extents.push_back(MakeIndex(shape_.width()));
  panels_ = MakeBuffer(
      {.name = operand_.name->name + "_panels", .type = operand_.name.type(), .shape = extents});
}

Expr ColumnPanels::At(const Expr& panel, const Expr& column) const {
  return panels_ ? MakeLoad(panels_, Position(panel, column)) : Source(panel, column);
}

Expr ColumnPanels::Source(const Expr& panel, const Expr& column) const {
  return Substitute(operand_.value,
                    product_.columns.At(block_.first_column + panel * shape_.width() + column));
}

std::vector<Expr> ColumnPanels::Position(const Expr& panel, const Expr& column) const {
  std::vector<Expr> position = DepthPosition(panel, block_.depth);
  position.push_back(column);
  return position;
}

Expr ColumnPanels::ColumnsOf(const Expr& panel) const {
  return Min(block_.columns - panel * shape_.width(), shape_.width());
}

bool IsInPanels(const Product& product, const Product::Operand& operand, PanelShape shape,
                Analyzer& analyzer) {
  const Analyzer::Scope scope(analyzer);
  const Expr size = product.columns.Size();
  const Axis panel = MakeAxis("panel", CeilDiv(size, MakeIndex(shape.width())));
  const Axis column = MakeAxis("column", MakeIndex(shape.width()));
  for (const Axis& axis : {panel, column}) analyzer.EnterAxis(axis);
  const Expr value =
      Substitute(operand.value, product.columns.At(panel.var * shape.width() + column.var));
  const auto* load = value.As<LoadNode>();
  if (load == nullptr || load->mask) return false;
  const Expr offset = OffsetOf(load->buffer, load->indices);
  const auto stride = [&](const Axis& axis) { return AsInt(analyzer.StrideOf(offset, axis.var)); };
  const std::optional<int64_t> row_length = stride(product.fold.axes.back());
  if (!offset.is_pure() || stride(column) != 1 || !row_length || *row_length > shape.width()) {
    return false;
  }
  if (analyzer.IsMultipleOf(size, shape.lanes)) return true;
  // The last vector runs on beyond the columns, so the operand must be padded.
  for (size_t i = 0; i < load->indices.size(); ++i) {
    const Expr& index = load->indices[i];
    if ((Uses(index, column.var) || Uses(index, panel.var)) &&
        !analyzer.CanProve(And(index >= 0, index < load->buffer->shape[i]))) {
      return false;
    }
  }
  return true;
}

Stmt ColumnPanels::Pack() const {
  if (!panels_) return {};
  const Axis panel = MakeAxis("panel", CeilDiv(block_.columns, MakeIndex(shape_.width())));
  const auto copy = [&](const Expr& column) {
    return MakeStore(panels_, Position(panel.var, column), Source(panel.var, column));
  };
  const Axis any = MakeAxis("column", product_.columns.Size());
  const AccessPattern pattern =
      PatternOf(Substitute(operand_.value, product_.columns.At(any.var)), {any}, host_.analyzer());
  const bool is_contiguous = pattern.IsContiguousAlong(any.var);
  const bool has_lines = product_.columns.axes.size() > 1 &&
                         (!is_contiguous || pattern.used_as_values.contains(any.var.get()));
  Stmt fill;
  if (has_lines) {
    fill = MakeParallel({panel}, FillByLines(panel.var));
  } else if (is_contiguous) {
    const Stmt row = shape_.Across(ColumnsOf(panel.var), pattern.operations <= 1, copy);
    fill = MakeParallel(block_.depth, MakeParallel({panel}, row));
  } else {
    const Axis column = MakeAxis("column", ColumnsOf(panel.var));
    const Stmt transposition = MakeParallel({column}, MakeParallel(block_.depth, copy(column.var)));
    fill = MakeParallel({panel}, ScheduleWithinTask(transposition, host_));
  }
  return MakeBlock({MakeAlloc(panels_), Clone(ZeroLastVector()), Clone(fill)});
}

Stmt ColumnPanels::ZeroLastVector() const {
  if (host_.analyzer().IsMultipleOf(product_.columns.Size(), shape_.lanes)) return MakeBlock();
  const Var first = MakeVar("last_vector");
  const Axis lane = MakeAxis("lane", MakeIndex(shape_.lanes), Binding::kVectorized);
  const Stmt zero =
      MakeStore(panels_, Position(first / shape_.width(), first % shape_.width() + lane.var),
                MakeConstant(panels_->type, 0));
  return MakeBlock(
      {MakeLet(first, block_.columns / shape_.lanes * shape_.lanes),
       MakeIf(first < block_.columns, MakeParallel(block_.depth, MakeParallel({lane}, zero)))});
}

// The source is regular only along the innermost loop of the columns, like a line of a picture. So
// a panel is filled from each of the lines that cross it.
Stmt ColumnPanels::FillByLines(const Expr& panel) const {
  const Axis& along = product_.columns.axes.back();
  const JoinedLoops lines{{product_.columns.axes.begin(), product_.columns.axes.end() - 1}};
  const Expr length = TripsOf(along);
  std::vector<Stmt> stmts;
  const Expr left = NameValue(block_.first_column + panel * shape_.width(), "left", stmts);
  const Expr right = NameValue(left + ColumnsOf(panel), "right", stmts);
  const Axis line = {MakeVar("line"), NameValue(left / length, "first_line", stmts),
                     NameValue((right - 1) / length + 1, "end_line", stmts)};

  std::vector<Stmt> segment;
  const Expr start = NameValue(Max(left - line.var * length, 0), "start", segment);
  const Expr count = NameValue(Min(right - line.var * length, length) - start, "count", segment);
  // The taps of a small window share the work of finding the segment.
  constexpr int64_t kMaxTaps = 9;
  std::vector<Axis> outer = block_.depth;
  std::vector<Axis> taps;
  for (int64_t room = kMaxTaps; outer.size() > 1; outer.pop_back()) {
    room /= std::max<int64_t>(ConstantExtent(outer.back()).value_or(room + 1), 1);
    if (room == 0) break;
    taps.push_back(outer.back());
  }
  segment.push_back(shape_.Across(count, /*unrolls=*/false, [&](const Expr& offset) {
    Substitution indices = lines.At(line.var);
    indices.emplace_back(along.var, along.begin + start + offset);
    Stmt copy = MakeStore(panels_, Position(panel, line.var * length + start - left + offset),
                          Substitute(operand_.value, indices));
    for (const Axis& tap : taps) {
      copy = MakeFor({tap.var, tap.begin, tap.end, Binding::kUnrolled}, false, copy);
    }
    return copy;
  }));
  outer.push_back(line);
  stmts.push_back(MakeParallel(outer, MakeBlock(std::move(segment))));
  return MakeBlock(std::move(stmts));
}

}  // namespace codegen
