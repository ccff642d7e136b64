#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <mutex>

#include "codegen/runtime/driver_support.h"
#include "vulkan_backend.h"

namespace vulkan_backend {

std::vector<uint32_t> CompileToSpirv(const std::string& source) {
  static std::once_flag initialized;
  std::call_once(initialized, glslang::InitializeProcess);

  constexpr int kDialectVersion = 100;
  const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  const char* text = source.c_str();
  glslang::TShader shader(EShLangCompute);
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan,
                     kDialectVersion);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
  if (!shader.parse(GetDefaultResources(), kDialectVersion, /*forwardCompatible=*/false, rules)) {
    throw codegen::BuildFailure("glslang", shader.getInfoLog(), source);
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) throw codegen::BuildFailure("glslang", program.getInfoLog(), source);

  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
  return words;
}

}  // namespace vulkan_backend
