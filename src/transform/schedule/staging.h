#pragma once

// Copies of data that a loop reads, made at the top of that loop's body.

#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "transform/analyzer.h"

namespace codegen {

// A new buffer with one dimension for each axis, and a loop nest that fills it.
class Panel {
 public:
  Panel(const std::string& name, DataType type, std::vector<Axis> axes);

  // The element that belongs to the current point of the axes.
  Expr Load() const;
  // Allocates the buffer and stores `value` wherever `condition` holds. The loops are new ones,
  // nested as `order` lists the axes.
  Stmt Fill(const Expr& value, const Expr& condition, const std::vector<Axis>& order) const;

 private:
  std::vector<Expr> Position() const;

  std::vector<Axis> axes_;
  Buffer buffer_;
};

// These two give a new body for a loop, in which the loads of `buffer` go to a copy. They throw
// Error if the body writes the buffer, or if its indices depend on data.
// The copy is the box that the loads cover, with `padding` more elements a row.
Stmt StageBox(const Stmt& body, const Buffer& buffer, Analyzer& analyzer, int padding = 0);
// The copy has the elements in the order in which the inner loops read them.
Stmt PackLoads(const Stmt& body, const Buffer& buffer);

// Keeps in a variable the one element of `buffer` that a serial loop updates.
Stmt CacheElement(const ForNode& loop, const Buffer& buffer);

}  // namespace codegen
