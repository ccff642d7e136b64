#pragma once

#include <vector>

#include "transform/legalize/kernel_rewriter.h"

namespace codegen::legalize {

// A load or a store of any lanes, masked or not, as the accesses that the Target has.
class VectorAccess {
 public:
  // The rewritten parts of an expression, as PartWidths divides it.
  using Splitter = std::function<Exprs(const Expr&)>;

  VectorAccess(KernelRewriter& out, const Splitter& split, Buffer buffer, const Exprs& indices,
               const Expr& mask, SourceLocation location);

  Exprs Load();
  void Store(Exprs value);

 private:
  void ChooseWidths(bool is_masked);
  int WidestDenseAccess() const;
  Exprs IndicesOf(int first, int count) const;

  // These make one access for each of `widths`. Only a scalar one can drop its mask for a branch.
  Exprs LoadPieces(const std::vector<int>& widths, bool masked);
  void StorePieces(const Exprs& value, const std::vector<int>& widths, bool masked);

  KernelRewriter& out_;
  Buffer buffer_;
  SourceLocation location_;
  int lanes_ = 1;
  // The parts of each index. If the access is dense they are scalars, the last one its first lane.
  std::vector<Exprs> indices_;
  bool is_dense_ = false;
  std::vector<int> widths_;
  // A mask is one of these: a condition on the whole access, or parts.
  Expr condition_;
  Exprs mask_;
};

}  // namespace codegen::legalize
