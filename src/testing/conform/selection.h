#pragma once

#include <vector>

#include "codegen/testing/conform.h"
#include "testing/conform/case.h"

namespace codegen::conform {

// The cases that the filters and the sample choose, in order.
std::vector<const Case*> SelectCases(const ConformOptions& options);

}  // namespace codegen::conform
