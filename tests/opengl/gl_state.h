#pragma once

#include <GLES3/gl32.h>

#include <array>
#include <functional>
#include <map>
#include <string>

namespace codegen {

using FindFunction = std::function<void*(const char*)>;

// A GL function by its name without the prefix, through a FindFunction called `find`.
#define CODEGEN_GL(name) reinterpret_cast<decltype(&gl##name)>(find("gl" #name))

// The current context's bindings, switches and modes, by a name for messages.
using GLState = std::map<std::string, std::array<GLint, 4>>;
GLState ReadGLState(const FindFunction& find);

}  // namespace codegen
