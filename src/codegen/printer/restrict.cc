#include "codegen/printer/restrict.h"

#include <algorithm>

#include "ir/analysis.h"

namespace codegen {

bool MayBeRestrict(const Kernel& kernel, const KernelParam& param) {
  if (param.is_aliased) return false;
  // What is read through `restrict` may be kept across a barrier.
  if (param.access != Access::kIn) return !Contains(kernel.body, StmtKind::kBarrier);
  // NVIDIA's compilers take a load from such an input for one whose value never changes. They still
  // do after merging it with a load, in another branch, of what the kernel has written.
  return std::ranges::none_of(kernel.signature.params, [](const KernelParam& other) {
    return other.access == Access::kInOut || other.is_aliased;
  });
}

}  // namespace codegen
