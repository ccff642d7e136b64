// Contractions on CPUs. A task packs a block of the columns' operands into panels that fit the
// second-level cache, and sweeps register tiles down its rows. A tile leaves its results in an
// array, from which the epilogue takes them after the last block. With few rows packing would take
// most of the time, so the operands are streamed instead: read where they lie, in shallow blocks.

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "transform/combiner.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/rules.h"
#include "transform/schedule/task_panels.h"
#include "transform/schedule/task_rules.h"

namespace codegen {
namespace {

// With four vectors a row, 24 accumulators, four operands and a broadcast fit in 32 registers.
constexpr int64_t kRegisterTileRows = 6;
// Of all of a task's panels together.
constexpr int64_t kPanelKib = 256;
// Smaller tasks repeat the packing, so they are made only to reach this many.
constexpr int64_t kEnoughTasks = 16;
// A narrower task would spend much of its time on the rows' operands.
constexpr int64_t kFewestTaskColumns = 64;
constexpr int64_t kMostStreamedRows = 18;

Expr ClampIndex(const Expr& value, int64_t low, const Expr& high) {
  return Max(Min(value, high), low);
}

class ProductTiler {
 public:
  ProductTiler(Product product, HostMutator& host, bool may_split, bool streams)
      : product_(std::move(product)),
        host_(host),
        analyzer_(host.analyzer()),
        settings_(host.settings()),
        may_split_(may_split),
        streams_(streams),
        m_(OnHost(product_.rows.Size(), "rows")),
        n_(OnHost(product_.columns.Size(), "columns")),
        batches_(OnHost(product_.batch.Size(), "batches")) {
    ChooseTile();
  }

  // Whether some operand of the columns is not in panels, and all can be read a vector at a time.
  bool CouldStream() {
    const Axis any = MakeAxis("column", product_.columns.Size());
    const auto is_dense = [&](const Product::Operand& operand) {
      const Expr value = Substitute(operand.value, product_.columns.At(any.var));
      const AccessPattern pattern = PatternOf(value, {any}, analyzer_);
      return pattern.IsContiguousAlong(any.var) && !pattern.used_as_values.contains(any.var.get());
    };
    return Packs() && std::ranges::all_of(product_.column_operands, is_dense);
  }

  Stmt Build(const SourceLocation& at) {
    ChooseBlocks();
    for (Product::Operand& operand : product_.row_operands) {
      if (!streams_) TransposeIfScattered(operand);
    }
    const Axis column_block = MakeAxis(
        "column_block", OnHost(CeilDiv(n_, most_panels_ * shape_.width()), "column_blocks"));
    const Axis row_block =
        MakeAxis("row_block", OnHost(CeilDiv(m_, most_tiles_ * rows_), "row_blocks"));
    JoinedLoops tasks = product_.batch;
    tasks.axes.insert(tasks.axes.end(), {column_block, row_block});
    const Axis task = MakeAxis("task", OnHost(tasks.Size(), "tasks"), Binding::kGroupX);
    std::vector<Stmt> body;
    for (const auto& [var, value] : tasks.At(task.var)) body.push_back(MakeLet(var, value));
    body.push_back(Task(row_block.var, column_block.var));
    host_stmts_.push_back(MakeFor(task, true, MakeBlock(std::move(body)), at));
    return MakeBlock(std::move(host_stmts_));
  }

 private:
  // Where a tile lies, and how much of it is inside the result.
  struct Tile {
    Expr top;
    Expr height;
    Expr panel;
    Expr width;
    // Its place among the results.
    Expr slot;
  };

  Expr OnHost(const Expr& value, const std::string& name) {
    Expr simple = analyzer_.Simplify(value);
    return may_split_ ? NameValue(simple, name, host_stmts_) : simple;
  }

  void ChooseTile() {
    for (const Expr& term : product_.fold.values) {
      bytes_ = std::max(bytes_, PatternOf(term, {}, analyzer_).widest_bytes);
    }
    const int64_t columns = std::max<int64_t>(AsInt(n_).value_or(INT32_MAX), 1);
    std::optional<int64_t> vectors = settings_.Find(Setting::kTileVectors);
    if (!vectors && streams_ && AsInt(m_).value_or(3) <= 2) vectors = 4;
    shape_ = PanelShape::For(host_.target(), bytes_, columns, vectors);
    // Fewer than eight accumulators would wait for each other.
    rows_ = settings_.Get(Setting::kTileRows, shape_.vectors == 1 ? 8 : kRegisterTileRows) /
            std::ssize(product_.fold.values);
    rows_ = std::max<int64_t>(std::min(rows_, AsInt(m_).value_or(rows_)), 1);
  }

  bool IsPacked(const Product::Operand& operand) {
    return !streams_ && !IsInPanels(product_, operand, shape_, analyzer_);
  }
  bool Packs() {
    return std::ranges::any_of(product_.column_operands,
                               [&](auto& each) { return IsPacked(each); });
  }

  Expr DeepestBlock() {
    if (streams_) return MakeIndex(settings_.Get(Setting::kStreamDepth, 16));
    const Expr deepest = MakeIndex(settings_.Get(Setting::kBlockDepth, 1024));
    // With few rows the time goes into packing, which likes long runs of memory.
    return Packs() && AreColumnsDense() ? Min(Max(4 * m_, 128), deepest) : deepest;
  }

  void ChooseBlocks() {
    const std::vector<Axis>& depth = product_.fold.axes;
    const Expr trips = TripsOf(depth[0]);
    const Expr inner = Max(JoinedLoops{{depth.begin() + 1, depth.end()}}.Size(), 1);
    blocks_ = OnHost(Max(CeilDiv(trips, Max(DeepestBlock() / inner, 1)), 1), "blocks");
    block_length_ = OnHost(CeilDiv(trips, blocks_), "block_length");

    const int64_t tasks = settings_.Get(Setting::kProductTasks, streams_ ? 4 : kEnoughTasks);
    const int64_t width = shape_.width();
    const Expr panels = OnHost(CeilDiv(n_, MakeIndex(width)), "panels");
    const int64_t panel_rows = settings_.Get(Setting::kPanelKib, kPanelKib) * 1024 / bytes_ / width;
    // A streamed block shares the cache with the results that wait for the next.
    const Expr that_fit =
        panel_rows / Max(block_length_ * inner + (streams_ ? 4 * m_ : MakeIndex(0)), 1);
    const Expr fair_share = Max(batches_ * panels / tasks, kFewestTaskColumns / width);
    const Expr column_blocks = CeilDiv(panels, ClampIndex(that_fit, 1, fair_share));
    most_panels_ = OnHost(Max(CeilDiv(panels, Max(column_blocks, 1)), 1), "task_panels");

    // A task of 256 rows hardly notices its packing. One of 32 is worth it only to share out a
    // small product, and one of over 1,536 has more partial results than the cache holds.
    const Expr others = OnHost(Max(batches_ * CeilDiv(panels, most_panels_), 1), "column_tasks");
    const bool packs = Packs();
    const Expr parts = Max(
        Max(Min(tasks / others, m_ / (packs ? 256 : 48)), Min(4 / others, m_ / (packs ? 32 : 12))),
        m_ / 1536 + 1);
    most_tiles_ = OnHost(Max(CeilDiv(CeilDiv(m_, MakeIndex(rows_)), parts), 1), "task_tiles");
  }

  bool AreColumnsDense() {
    const Axis& axis = product_.columns.axes.back();
    return std::ranges::all_of(product_.column_operands, [&](const Product::Operand& operand) {
      return PatternOf(operand.value, {axis}, analyzer_).IsContiguousAlong(axis.var);
    });
  }

  // A tile would take a few elements from each cache line of such an operand, and every task would.
  void TransposeIfScattered(Product::Operand& operand) {
    constexpr int64_t kFitsInCache = 8192;
    std::vector<Axis> axes;
    for (const auto* loops : {&product_.batch.axes, &product_.rows.axes, &product_.fold.axes}) {
      std::ranges::copy_if(*loops, std::back_inserter(axes),
                           [&](const Axis& axis) { return Uses(operand.value, axis.var); });
    }
    const AccessPattern pattern = PatternOf(operand.value, axes, analyzer_);
    const auto is_dense = [&](const Axis& axis) {
      return HasStep(pattern, axis.var, Step::kDense);
    };
    const bool is_copy = operand.value->kind == ExprKind::kLoad ||
                         (operand.value->kind == ExprKind::kCast && pattern.accesses.size() == 1);
    if (!may_split_ || !is_copy || std::ranges::any_of(product_.fold.axes, is_dense) ||
        std::ranges::none_of(product_.rows.axes, is_dense) ||
        analyzer_.CanProve(m_ * JoinedLoops{product_.fold.axes}.Size() <= kFitsInCache)) {
      return;
    }
    BufferNode description{.name = operand.name->name + "_rows", .type = operand.name.type()};
    std::vector<Expr> position;
    for (const Axis& axis : axes) {
      description.shape.push_back(TripsOf(axis));
      position.push_back(axis.var - axis.begin);
    }
    const Buffer buffer = MakeBuffer(std::move(description));
    const Stmt fill = Clone(MakeParallel(axes, MakeStore(buffer, position, operand.value)));
    host_stmts_.push_back(MakeAlloc(buffer));
    host_stmts_.push_back(MakeIf(And(batches_ > 0, And(m_ > 0, n_ > 0)),
                                 ScheduleForTasks(fill, host_, /*may_split=*/false)));
    operand.value = MakeLoad(buffer, std::move(position));
  }

  Stmt Task(const Expr& row_block, const Expr& column_block) {
    std::vector<Stmt> stmts;
    const Expr top = NameValue(row_block * most_tiles_ * rows_, "first_row", stmts);
    const Expr height = NameValue(Min(m_ - top, most_tiles_ * rows_), "task_rows", stmts);
    block_.first_column =
        NameValue(column_block * most_panels_, "first_panel", stmts) * shape_.width();
    block_.columns = NameValue(Min(n_ - block_.first_column, most_panels_ * shape_.width()),
                               "task_columns", stmts);
    block_.most_panels = most_panels_;
    // Results that need not wait for another block share one place, in the first-level cache.
    const Expr waits = OnHost(Min(blocks_ - 1, 1), "has_blocks");
    const Expr slots = OnHost(Max(waits * most_tiles_ * most_panels_, 1), "slots");
    const TupleBuffer results(product_.fold, {slots, MakeIndex(rows_), MakeIndex(shape_.width())},
                              "_tiles", stmts);

    const Axis block = MakeAxis("block", blocks_);
    std::vector<Stmt> steps;
    block_.depth = product_.fold.axes;
    for (const Axis& axis : block_.depth) block_.depth_shape.push_back(TripsOf(axis));
    if (AsInt(blocks_) != 1) {
      Axis& cut = block_.depth[0];
      cut.begin = NameValue(cut.begin + block.var * block_length_, "block_begin", steps);
      cut.end = NameValue(Min(cut.end, cut.begin + block_length_), "block_end", steps);
      block_.depth_shape[0] = block_length_;
    }
    for (const Product::Operand& operand : product_.column_operands) {
      panels_.emplace_back(product_, operand, block_, shape_, IsPacked(operand), host_);
      steps.push_back(panels_.back().Pack());
    }

    const Axis row_tile = MakeAxis("tile", CeilDiv(height, MakeIndex(rows_)));
    const Axis panel = MakeAxis("panel", CeilDiv(block_.columns, MakeIndex(shape_.width())));
    std::vector<Stmt> per_row;
    std::vector<Stmt> per_tile;
    Tile tile;
    tile.top = NameValue(top + row_tile.var * rows_, "top", per_row);
    tile.height = NameValue(EdgeOr(m_, rows_, tile.top), "height", per_row);
    tile.panel = panel.var;
    const Expr left = block_.first_column + panel.var * shape_.width();
    tile.width = NameValue(EdgeOr(n_, shape_.width(), left), "width", per_tile);
    tile.slot = NameValue(waits * (row_tile.var * most_panels_ + panel.var), "slot", per_tile);
    for (const Product::Operand& operand : product_.row_operands) {
      row_copies_.push_back(CopyRows(operand, tile, per_row));
    }
    per_tile.push_back(SmallestTile(tile, results, Eq(block.var, 0)));
    per_tile.push_back(MakeIf(Eq(block.var, blocks_ - 1), Epilogue(tile, left, results)));
    per_row.push_back(MakeFor(panel, false, MakeBlock(std::move(per_tile))));
    steps.push_back(MakeFor(row_tile, false, MakeBlock(std::move(per_row))));
    stmts.push_back(MakeFor(block, false, MakeBlock(std::move(steps))));
    return MakeBlock(std::move(stmts));
  }

  // The length of the piece of `size` that starts at `first`.
  Expr EdgeOr(const Expr& size, int64_t piece, const Expr& first) {
    return analyzer_.IsMultipleOf(size, piece) ? MakeIndex(piece) : Min(size - first, piece);
  }

  // An operand that takes work, such as a cast or a test for padding, is computed in lanes
  // beforehand. Returns null for one that the tile can read itself.
  Buffer CopyRows(const Product::Operand& operand, const Tile& tile, std::vector<Stmt>& stmts) {
    if (operand.value->kind == ExprKind::kLoad) return {};
    std::vector<Expr> extents = block_.depth_shape;
    extents.insert(extents.begin(), MakeIndex(rows_));
    Buffer copy = MakeBuffer(
        {.name = operand.name->name + "_tile", .type = operand.name.type(), .shape = extents});
    const Axis row = MakeAxis("row", tile.height);
    std::vector<Stmt> body = DefineRow(tile.top + row.var);
    const Stmt store = MakeStore(copy, DepthPosition(row.var, block_.depth), operand.value);
    body.push_back(ScheduleWithinTask(MakeParallel(block_.depth, store), host_));
    stmts.push_back(MakeAlloc(copy));
    stmts.push_back(Clone(MakeFor(row, false, MakeBlock(std::move(body)))));
    return copy;
  }

  std::vector<Stmt> DefineRow(const Expr& row) const {
    std::vector<Stmt> lets;
    for (const auto& [var, value] : product_.rows.At(row)) lets.push_back(MakeLet(var, value));
    return lets;
  }

  // The sizes below `whole` that the last piece of `size` may need, counted in `unit`s.
  static std::vector<int64_t> EdgeSizes(const Expr& size, int64_t whole, int64_t unit,
                                        int64_t step) {
    std::vector<int64_t> sizes;
    const std::optional<int64_t> known = AsInt(size);
    for (int64_t each = 1; each < whole; ++each) {
      const bool is_needed = known ? (*known + unit - 1) / unit % whole == each : each % step == 0;
      if (is_needed) sizes.push_back(each);
    }
    return sizes;
  }

  Stmt SmallestTile(const Tile& tile, const TupleBuffer& results, const Expr& is_first) {
    const auto multiply = [&](int64_t rows, int64_t vectors, bool is_masked = false) {
      return Clone(Multiply(tile, rows, vectors, is_masked, results, is_first));
    };
    Stmt choice = multiply(rows_, shape_.vectors);
    std::vector<int64_t> heights = EdgeSizes(m_, rows_, 1, 2);
    if (streams_ && !AsInt(m_) && rows_ > 1) heights.insert(heights.begin(), 1);
    for (size_t i = heights.size(); i-- > 0;) {
      choice = MakeIf(tile.height <= heights[i], multiply(heights[i], shape_.vectors), choice);
    }
    if (streams_) {
      if (AsInt(tile.width)) return choice;
      return MakeIf(tile.width < shape_.width(), multiply(rows_, shape_.vectors, true), choice);
    }
    const std::vector<int64_t> widths = EdgeSizes(n_, shape_.vectors, shape_.lanes, 1);
    for (size_t i = widths.size(); i-- > 0;) {
      choice = MakeIf(tile.width <= widths[i] * shape_.lanes, multiply(rows_, widths[i]), choice);
    }
    return choice;
  }

  Stmt Multiply(const Tile& tile, int64_t rows, int64_t vectors, bool is_masked,
                const TupleBuffer& results, const Expr& is_first) {
    const Axis row = MakeAxis("row", MakeIndex(rows), Binding::kUnrolled);
    const Axis vector = MakeAxis("vector", MakeIndex(vectors), Binding::kUnrolled);
    const Axis lane = MakeAxis("lane", MakeIndex(shape_.lanes), Binding::kVectorized);
    const Expr column = vector.var * shape_.lanes + lane.var;
    // Rows beyond the edge repeat the last one.
    const bool is_exact = AsInt(m_) && vectors == shape_.vectors && !is_masked;
    const Expr source_row = is_exact ? Expr(row.var) : Min(row.var, tile.height - 1);

    const Substitution row_indices = product_.rows.At(tile.top + source_row);
    Substitution values =
        product_.columns.At(block_.first_column + tile.panel * shape_.width() + column);
    values.insert(values.end(), row_indices.begin(), row_indices.end());
    for (size_t i = 0; i < row_copies_.size(); ++i) {
      const Product::Operand& operand = product_.row_operands[i];
      values.emplace_back(operand.name,
                          row_copies_[i]
                              ? MakeLoad(row_copies_[i], DepthPosition(source_row, block_.depth))
                              : Substitute(operand.value, row_indices));
    }
    for (size_t i = 0; i < panels_.size(); ++i) {
      Expr value = panels_[i].At(tile.panel, column);
      if (is_masked) value = MakeIfExpr(column < tile.width, value, MakeConstant(value.type(), 0));
      values.emplace_back(product_.column_operands[i].name, value);
    }
    Fold fold = product_.fold;
    fold.axes = block_.depth;
    for (Expr& term : fold.values) term = Substitute(term, values);

    const std::vector<Expr> position = {tile.slot, row.var, column};
    const std::vector<Expr> part(fold.results.begin(), fold.results.end());
    std::vector<Stmt> later;
    std::vector<Expr> total = Combine(fold.combiner, results.Load(position), part, later);
    later.push_back(results.Store(position, std::move(total)));
    const Stmt keep = MakeIf(is_first, results.Store(position, part), MakeBlock(std::move(later)));
    // The outer loop's copies end up next to each other, so one row's operand is live at a time.
    return MakeParallel({vector, row, lane}, MakeBlock({MakeReduce(std::move(fold)), keep}));
  }

  Stmt Epilogue(const Tile& tile, const Expr& left, const TupleBuffer& results) {
    const bool is_light = AccessPattern(product_.epilogue, analyzer_).operations <= kLightBody;
    const Axis row = MakeAxis("row", tile.height);
    std::vector<Stmt> stmts = DefineRow(tile.top + row.var);
    stmts.push_back(shape_.Across(tile.width, is_light, [&](const Expr& column) {
      return MakeBlock({DefineResults(product_.fold, results.Load({tile.slot, row.var, column})),
                        Substitute(product_.epilogue, product_.columns.At(left + column))});
    }));
    return Clone(MakeFor(row, false, MakeBlock(std::move(stmts))));
  }

  Product product_;
  HostMutator& host_;
  Analyzer& analyzer_;
  const RuleSettings& settings_;
  bool may_split_;
  bool streams_;
  std::vector<Stmt> host_stmts_;
  Expr m_;
  Expr n_;
  Expr batches_;

  int bytes_ = 1;
  PanelShape shape_{};
  int64_t rows_ = 1;
  Expr blocks_;
  Expr block_length_;
  // Of one task.
  Expr most_panels_;
  Expr most_tiles_;

  ProductBlock block_;
  // One for each operand.
  std::vector<ColumnPanels> panels_;
  std::vector<Buffer> row_copies_;
};

}  // namespace

Stmt TileProductForTasks(const Nest& nest, const Contraction& contraction, HostMutator& host,
                         bool may_split) {
  const std::optional<Product> product = Product::Of(nest, contraction, host);
  if (!product) return {};
  ProductTiler packed(*product, host, may_split, /*streams=*/false);
  const Expr is_short = product->rows.Size() <= kMostStreamedRows;
  Analyzer& analyzer = host.analyzer();
  const bool must_stream = !nest.Has(contraction.rows);
  if (!packed.CouldStream() || analyzer.CanProve(Not(is_short))) {
    return must_stream ? Stmt() : packed.Build(nest.location);
  }
  const auto streamed = [&] {
    return Clone(ProductTiler(*product, host, may_split, /*streams=*/true).Build(nest.location));
  };
  if (must_stream || analyzer.CanProve(is_short)) return streamed();
  const Stmt general = packed.Build(nest.location);
  return may_split ? MakeIf(analyzer.Simplify(is_short), streamed(), general) : general;
}

}  // namespace codegen
