#include "codegen/printer/restrict.h"

#include <algorithm>

#include "ir/analysis.h"

namespace codegen {

bool MayBeRestrict(const Kernel& kernel, const KernelParam& param) {
  // From `restrict`, on either pointer, NVIDIA's compilers learn that an input never changes. They
  // go on believing it of a load that they merge with one of what the kernel has written.
  const auto is_read_and_written = [](const KernelParam& other) {
    return other.access == Access::kInOut || other.is_aliased;
  };
  if (std::ranges::any_of(kernel.signature.params, is_read_and_written)) return false;
  // An access through `restrict` may be moved across a barrier.
  return param.access == Access::kIn || !Contains(kernel.body, StmtKind::kBarrier);
}

}  // namespace codegen
