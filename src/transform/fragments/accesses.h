#pragma once

#include <unordered_map>
#include <vector>

#include "transform/fission/outer_scope.h"

namespace codegen {

struct MemoryAccess {
  Buffer buffer;
  // With the definitions of indices written out.
  std::vector<Expr> indices;
  SourceLocation location;
  bool is_store = false;
  // Whether a store to the same memory may have run before it.
  bool follows_store = false;
  // A load of the very element that the store around it replaces.
  bool is_update = false;
  bool is_conditional = false;
  // Inside a loop that is not known to have only a few trips.
  bool is_in_long_loop = false;
};

// The loads and stores of some code, in order, without those of its own buffers.
class Accesses {
 public:
  Accesses(const Stmt& body, const OuterScope& outer);

  const std::vector<MemoryAccess>& all() const { return all_; }
  // In order of first store.
  const std::vector<Buffer>& written() const { return written_; }
  std::vector<MemoryAccess> Of(const Buffer& buffer) const;
  std::vector<MemoryAccess> StoresTo(const Buffer& buffer) const;

  std::vector<Expr> Resolve(const std::vector<Expr>& indices) const;
  // For each dimension, the index if all of `accesses` have the same one and it is known before the
  // code runs, else null.
  std::vector<Expr> CommonIndices(const std::vector<MemoryAccess>& accesses) const;

 private:
  class Finder;

  std::vector<MemoryAccess> all_;
  std::vector<Buffer> written_;
  VarSet defined_;
  std::unordered_map<const VarNode*, Expr> definitions_;
};

// Where an element lies in its buffer's memory, and how many elements that memory has.
Expr FlatIndexOf(const Buffer& buffer, const std::vector<Expr>& indices);
Expr FlatSizeOf(const Buffer& buffer);

// The buffer's memory as a dense array of rank 1 that is a whole number of texels long.
Buffer FlatViewOf(const Buffer& buffer, Storage storage, Analyzer& analyzer);

}  // namespace codegen
