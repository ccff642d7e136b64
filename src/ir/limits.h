#pragma once

#include <cstdint>

namespace codegen {

// Limits on what users write. docs/ir.md lists them.
inline constexpr int64_t kMaxSourceBytes = int64_t{16} << 20;
inline constexpr int kMaxExprDepth = 1024;
inline constexpr int kMaxNesting = 128;
inline constexpr int64_t kMaxFunctionNodes = int64_t{1} << 22;

// No deeper expression can be constructed, which keeps recursion, destructors included, within the
// stack. The margin over kMaxExprDepth is for passes.
inline constexpr int kMaxConstructedDepth = 4 * kMaxExprDepth;

}  // namespace codegen
