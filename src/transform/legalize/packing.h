#pragma once

// Accesses to elements of one type through a carrier of another.

#include "transform/legalize/carriers.h"
#include "transform/legalize/kernel_rewriter.h"

namespace codegen::legalize {

// Elements of `type` in a carrier. The indices count such elements, and the mask may be null.
struct Place {
  Carrier carrier;
  DataType type;
  Exprs indices;
  Expr mask;
  SourceLocation location;
};

Expr LoadPacked(KernelRewriter& out, const Place& place);
void StorePacked(KernelRewriter& out, const Place& place, const Expr& value);

// Where an 8- or 16-bit element lies among u32 words.
struct BitField {
  BitField(KernelRewriter& out, DataType type, const Expr& index);

  // The element's bits in a word.
  Expr Extract(const Expr& from) const;
  // A word of zeros, but for these bits of the element.
  Expr Position(const Expr& bits) const;
  // A word of ones, but for zeros in the element.
  Expr Others() const;

  DataType bits_type;
  Expr word;
  Expr shift;
};

// Emits an atomic operation. For a compare-and-exchange, `expected` is set and the result is the
// previous value.
Expr EmitAtomic(KernelRewriter& out, const Place& place, AtomicOp op, const Expr& value,
                const Expr& expected);

}  // namespace codegen::legalize
