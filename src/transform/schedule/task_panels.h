#pragma once

// The dense copies of a product's operands that its register tiles read.

#include <functional>
#include <string>
#include <vector>

#include "transform/schedule/task_product.h"

namespace codegen {

// A panel is as wide as a register tile.
struct PanelShape {
  int64_t lanes;
  int64_t vectors;

  // For values of `bytes` each, and no wider than `columns` need.
  static PanelShape For(const Target& target, int bytes, int64_t columns,
                        std::optional<int64_t> vectors = {});

  int64_t width() const { return lanes * vectors; }
  // Runs `body` in lanes for the first `count` columns of a panel.
  Stmt Across(const Expr& count, bool unrolls, const std::function<Stmt(const Expr&)>& body) const;
};

// The part of a product that a task works on at a time.
struct ProductBlock {
  // The fold's axes, the first of them cut to this block.
  std::vector<Axis> depth;
  // The most trips that each of those has in any block.
  std::vector<Expr> depth_shape;
  Expr first_column;
  // Positive, and at most `most_panels` panels.
  Expr columns;
  Expr most_panels;
};

// Whether an operand of the columns is laid out like panels already.
bool IsInPanels(const Product& product, const Product::Operand& operand, PanelShape shape,
                Analyzer& analyzer);

// How a tile reads an operand of the columns: from panels, or else where it lies.
class ColumnPanels {
 public:
  ColumnPanels(const Product& product, Product::Operand operand, ProductBlock block,
               PanelShape shape, bool is_packed, HostMutator& host);

  // Allocates and fills the panels. Their last vector is filled out with zeros.
  Stmt Pack() const;
  // The operand at a column of a panel, for the current point of the depth.
  Expr At(const Expr& panel, const Expr& column) const;

 private:
  Expr Source(const Expr& panel, const Expr& column) const;
  std::vector<Expr> Position(const Expr& panel, const Expr& column) const;
  Expr ColumnsOf(const Expr& panel) const;
  Stmt ZeroLastVector() const;
  Stmt FillByLines(const Expr& panel) const;

  const Product& product_;
  Product::Operand operand_;
  ProductBlock block_;
  PanelShape shape_;
  HostMutator& host_;
  Buffer panels_;
};

// `outer`, then the position of the current point among the block's depth.
std::vector<Expr> DepthPosition(const Expr& outer, const std::vector<Axis>& depth);

}  // namespace codegen
