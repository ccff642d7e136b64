#pragma once

#include <memory>
#include <vector>

#include "runtime/opengl/context.h"

namespace codegen::opengl {

// One context for each device that EGL offers without a display, hardware first. They last as long
// as the process. Throws Error, saying what to install, if there is none.
const std::vector<std::shared_ptr<Context>>& HeadlessContexts();

}  // namespace codegen::opengl
