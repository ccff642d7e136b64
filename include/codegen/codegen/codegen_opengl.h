#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/codegen/codegen_glsl.h"
#include "codegen/runtime/opengl_shader.h"

namespace codegen {

struct ParameterAccess;

// Prints GLSL ES. In a fragment kernel, loads become texel fetches and stores become outputs.
class CodeGenOpenGL : public CodeGenGLSL {
 public:
  // `version` is 300 or 310.
  CodeGenOpenGL(Target target, int version);

  void AddFunction(const Kernel& kernel) override;
  // One shader for each kernel that was added.
  std::vector<OpenGLShader> Finish();

 protected:
  void InitFuncState(const Kernel& kernel) override;
  std::string PrintPrologue() override;
  void OpenKernel(const Kernel& kernel) override;
  Code BindThreadIndex(const Axis& axis) override;
  std::string PrintType(DataType type) override;
  Code PrintCast(DataType type, Code value) override;

  using CodeGenGLSL::VisitExpr_;
  using CodeGenGLSL::VisitStmt_;
  Code VisitExpr_(const LoadNode* node) override;
  void VisitStmt_(const StoreNode* node) override;

 private:
  bool is_fragment() const { return kernel().signature.kind == KernelKind::kFragment; }
  bool is_over_image() const { return shader_.extent.size() == 2; }

  // textures.cc
  // The name under which the shader uses a parameter in one way. It is declared at the first call.
  std::string TextureName(const ParameterAccess& access, bool is_output, bool is_written);
  // Declares the textures, and gives the statements with which `main` must start.
  std::vector<std::string> DeclareTextures(const Kernel& kernel);
  std::string DeclareFaultTarget(const Kernel& kernel);
  std::string DiscardOutside();
  Code FetchFolded(const Buffer& buffer, const Code& texel);
  Code FetchImage(const Buffer& buffer, const std::string& position);
  Code FetchElement(const Buffer& buffer, const Code& index);
  void StoreTexel(const StoreNode* node);

  std::vector<OpenGLShader> shaders_;
  OpenGLShader shader_;
  // By buffer or view.
  std::unordered_map<Buffer, std::string> samplers_;
  std::unordered_map<Buffer, std::string> outputs_;
  int render_targets_ = 0;
  std::string fault_target_;
};

}  // namespace codegen
