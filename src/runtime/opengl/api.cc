#include "runtime/opengl/api.h"

#include <string>

#include "codegen/support/error.h"

namespace codegen::opengl {

Api::Api(const std::function<void*(const char*)>& lookup) {
  const auto required = [&](const std::string& name) {
    void* address = lookup(name.c_str());
    if (address == nullptr) throw Error("the OpenGL ES driver has no " + name);
    return address;
  };
  // Indexed blending and masks reach ES 3.0 and 3.1 through either of two extensions.
  const auto optional = [&](const std::string& name) -> void* {
    for (const char* suffix : {"", "OES", "EXT"}) {
      if (void* address = lookup((name + suffix).c_str())) return address;
    }
    return nullptr;
  };
#define CODEGEN_LOAD(name) name = reinterpret_cast<decltype(name)>(required("gl" #name));
  CODEGEN_GLES_30_FUNCTIONS(CODEGEN_LOAD)
#undef CODEGEN_LOAD
#define CODEGEN_LOAD(name) name = reinterpret_cast<decltype(name)>(optional("gl" #name));
  CODEGEN_GLES_LATER_FUNCTIONS(CODEGEN_LOAD)
#undef CODEGEN_LOAD
}

GLint Api::Integer(GLenum name) const {
  GLint value = 0;
  GetIntegerv(name, &value);
  return value;
}

}  // namespace codegen::opengl
