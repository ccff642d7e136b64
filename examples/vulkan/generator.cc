// The compiler's half of the backend: the Target, the printer and their registration.

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/codegen_glsl.h"
#include "vulkan_backend.h"

namespace vulkan_backend {
namespace {

constexpr int kGLSLVersion = 450;

// The defaults of a Target are what Vulkan guarantees: 32-bit types, work-groups of 128, and 16 KiB
// of shared memory. Shared passes emulate all other types, and the math library.
codegen::Target MakeTarget(const codegen::TargetSpec& spec) {
  spec.ExpectOptions({"device", "features"});
  codegen::Target target;
  // One binding is for reporting faults.
  target.max_buffers = kMaxStorageBuffers - 1;
  // Mesa's software driver stops looping here, and reports nothing.
  target.max_loop_trips = 65535;
  if (spec.Choice("features", "all", {"all", "minimal"}) == "minimal") return target;

  // These only make kernels faster.
  target.builtins = codegen::GLSLBuiltins();
  target.vector_bytes = 16;
  target.max_lanes = 4;
  target.vector_arithmetic = true;
  return target;
}

// Vulkan's GLSL has no plain uniforms. All else is as CodeGenGLSL prints it.
class CodeGenVulkan : public codegen::CodeGenGLSL {
 public:
  explicit CodeGenVulkan(codegen::Target target)
      : CodeGenGLSL(std::move(target), kGLSLVersion, /*reserved=*/{"Constants", "Scalars"}) {}

 protected:
  void DeclareScalars(const std::vector<codegen::Var>& scalars) override {
    std::string members;
    for (const codegen::Var& scalar : scalars) {
      members += fmt::format("  {} {};\n", PrintType(scalar.type()), NameOf(scalar));
    }
    const size_t binding = kernel().params.size() - scalars.size();
    Declare("Scalars", fmt::format("layout(std140, binding = {}) uniform Scalars {{\n{}}};",
                                   binding, members));
  }

  void DeclareZero() override {
    Declare("zero", "layout(push_constant) uniform Constants { float zero; };");
  }
};

codegen::DeviceCode Generate(const std::vector<codegen::Kernel>& kernels,
                             const codegen::Target& target) {
  CodeGenVulkan printer(target);
  codegen::DeviceCode code;
  for (const codegen::Kernel& kernel : kernels) {
    printer.AddFunction(kernel);
    code.kernel_sources[kernel.signature.name] = printer.Finish();
  }
  return code;
}

}  // namespace
}  // namespace vulkan_backend

CODEGEN_PLUGIN() {
  codegen::RegisterBackend({.name = "vulkan",
                            .summary = "Vulkan compute shaders, through GLSL",
                            .make_target = vulkan_backend::MakeTarget,
                            .generate = vulkan_backend::Generate,
                            .driver = vulkan_backend::MakeDriver()});
}
