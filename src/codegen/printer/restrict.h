#pragma once

#include "codegen/codegen/backend.h"

namespace codegen {

// Whether the pointer to a buffer may be declared `restrict`, in a kernel of work-groups.
bool MayBeRestrict(const Kernel& kernel, const KernelParam& param);

}  // namespace codegen
