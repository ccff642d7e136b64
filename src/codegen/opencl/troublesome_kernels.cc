#include "codegen/opencl/troublesome_kernels.h"

#include <algorithm>

#include "ir/analysis.h"

namespace codegen::opencl {
namespace {

bool Allocates(const Kernel& kernel, const auto& predicate) {
  bool does = false;
  ForEachStmt(kernel.body, [&](const Stmt& stmt) {
    const auto* alloc = stmt.As<AllocNode>();
    does |= alloc != nullptr && predicate(alloc->buffer);
  });
  return does;
}

// Whether loops with no barrier lie `depth` deep around a branch.
bool BranchesWithinLoops(const Stmt& root, int depth) {
  if (depth == 0) return Contains(root, StmtKind::kIf);
  bool does = false;
  ForEachStmt(root, [&](const Stmt& stmt) {
    const auto* loop = stmt.As<ForNode>();
    if (does || loop == nullptr || loop->axis.binding != Binding::kNone) return;
    does = !Contains(stmt, StmtKind::kBarrier) && BranchesWithinLoops(loop->body, depth - 1);
  });
  return does;
}

}  // namespace

bool IsSmallGroupWithLargeTiles(const Kernel& kernel) {
  constexpr int kMostThreads = 256;
  constexpr int64_t kLargeTile = 64;
  const auto is_tile = [&](const Buffer& buffer) {
    return buffer->scope != Scope::kShared && buffer->shape.size() == 1 &&
           AsInt(buffer->shape[0]) >= kLargeTile;
  };
  const auto [x, y, z] = kernel.signature.group_size;
  return x * y * z <= kMostThreads && Contains(kernel.body, StmtKind::kBarrier) &&
         Allocates(kernel, is_tile);
}

bool SynchronizesIrregularly(const Kernel& kernel) {
  bool does = Allocates(kernel, [](const Buffer& buffer) {
    return buffer->scope == Scope::kShared &&
           std::ranges::all_of(buffer->shape, [](const Expr& n) { return AsInt(n) == 1; });
  });
  ForEachStmt(kernel.body, [&](const Stmt& stmt) {
    does |= stmt->kind == StmtKind::kIf && Contains(stmt, StmtKind::kBarrier);
  });
  // PoCL adds barriers to the inner loops of a kernel that has any, and LLVM moves branches out
  // around those loops. Shallower nests are common, and have not been seen to fail.
  constexpr int kDeepNest = 3;
  return does ||
         (Contains(kernel.body, StmtKind::kBarrier) && BranchesWithinLoops(kernel.body, kDeepNest));
}

}  // namespace codegen::opencl
