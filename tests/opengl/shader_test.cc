// The generated shaders and the options that choose them.

#include <gmock/gmock.h>

#include <fstream>

#include "codegen/codegen/codegen_opengl.h"
#include "codegen/support/file.h"
#include "common/environment.h"
#include "common/expect.h"
#include "opengl/shader_targets.h"

namespace codegen {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

constexpr std::string_view kScale = R"(
func scale(x: f32[n], alpha: f32, out y: f32[n]) { parallel i in 0..n { y[i] = alpha * x[i] } })";

TEST(CodeGenOpenGL, FinishDescribesEachShader) {
  static std::vector<OpenGLShader> shaders;
  Backend backend = FindBackend("opengl");
  backend.name = "opengl_observed";
  backend.generate = [](const std::vector<Kernel>& kernels, const Target& target) {
    CodeGenOpenGL generator(target, 310);
    for (const Kernel& kernel : kernels) generator.AddFunction(kernel);
    shaders = generator.Finish();
    return DeviceCode();
  };
  RegisterBackend(backend);
  Emit(Parse(kScale), ResolveTarget("opengl_observed:limits=portable"));

  using enum OpenGLShader::ArgumentKind;
  const auto argument = [](auto kind, const char* name, DataType type) {
    return FieldsAre(testing::_, kind, name, type);
  };
  ASSERT_EQ(shaders.size(), 1U);
  EXPECT_THAT(
      shaders[0].arguments,
      UnorderedElementsAre(argument(kInputTexture, "x", kF32), argument(kOutputTexture, "y", kF32),
                           argument(kUniform, "n", kI32), argument(kUniform, "alpha", kF32)));
  EXPECT_THAT(shaders[0].extent, ElementsAre(HasSubstr("n")));
  EXPECT_THAT(shaders[0].source, AllOf(StartsWith("#version 310 es"), HasSubstr("TexelFetch(x, ")));
}

// A driver may accept more than the specification does. Khronos's reference compiler does not.
TEST(CodeGenOpenGL, TheReferenceCompilerAcceptsEveryExample) {
  static std::vector<std::pair<std::string, KernelKind>> sources;
  Backend backend = FindBackend("opengl");
  backend.name = "opengl_validated";
  backend.generate = [generate = backend.generate](const auto& kernels, const Target& target) {
    DeviceCode code = generate(kernels, target);
    for (const Kernel& kernel : kernels) {
      sources.emplace_back(code.kernel_sources.at(kernel.signature.name), kernel.signature.kind);
    }
    return code;
  };
  RegisterBackend(backend);
  for (const char* example : {"argmax", "gather", "photo", "softmax"}) {
    const Program program = ParseFile(SourceDir() / "examples" / (example + std::string(".ir")));
    for (const std::string option : {"version=300", "stage=fragment", "stage=compute"}) {
      Emit(program, ResolveTarget("opengl_validated:limits=portable," + option));
    }
  }
  const std::filesystem::path folder = BinaryDir() / "validated_shaders";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  for (size_t i = 0; i < sources.size(); ++i) {
    const char* suffix = sources[i].second == KernelKind::kFragment ? ".frag" : ".comp";
    std::ofstream(folder / (std::to_string(i) + suffix)) << sources[i].first;
  }
  const std::string log = folder.string() + ".log";
  const std::string command = "glslangValidator '" + folder.string() + "'/* >'" + log + "' 2>&1";
  EXPECT_EQ(std::system(command.c_str()), 0) << ReadFile(log);
}

TEST(Options, Version300UsesNoExtensionAndNoFloatTexture) {
  EXPECT_THAT(Emit(Parse(kScale), ResolveTarget("opengl:version=300")),
              AllOf(HasSubstr("#version 300 es"), HasSubstr("out uvec4 y"),
                    Not(HasSubstr("#extension")), Not(HasSubstr(" sampler2D"))));
}

TEST(Options, TheStageChoosesTheKindOfShader) {
  const auto emit = [](const std::string& stage) {
    return Emit(Parse(kScale), ResolveTarget("opengl:limits=portable,stage=" + stage));
  };
  EXPECT_THAT(emit("auto"), Not(HasSubstr("local_size")));
  EXPECT_THAT(emit("compute"), AllOf(HasSubstr("local_size"), Not(HasSubstr("texelFetch"))));
}

TEST(Options, WithoutComputeShadersAScatterIsRefusedByItsLine) {
  const Program program = Parse(
      "func scatter(ids: i32[n], out y: i32[m]) {\n"
      "  parallel i in 0..n {\n    atomic add(y[index(ids[i])], 1)\n  }\n}");
  for (const char* target : {"opengl:stage=fragment", "opengl:version=300"}) {
    EXPECT_THAT([&] { Build(program, target); },
                ThrowsMessage<UnsupportedError>(HasSubstr("<text>:3:")));
  }
}

TEST(Options, WrongOnesAreNamed) {
  const auto refusal = [](const char* reason) { return ThrowsMessage<Error>(HasSubstr(reason)); };
  EXPECT_THAT([] { ResolveTarget("opengl:stage=vertex"); }, refusal("fragment"));
  EXPECT_THAT([] { ResolveTarget("opengl:version=100"); }, refusal("300"));
  EXPECT_THAT([] { ResolveTarget("opengl:stage=compute,version=300"); }, refusal("no compute"));
  EXPECT_THAT([] { OpenDevice("opengl:device=99"); }, refusal("no device 99"));
}

using Names = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(Names, ShaderTargets());

TEST_P(Names, ThoseOfGlslAndOfOurOwnHelpersAreFree) {
  ExpectMatches(R"(
func main(layer: i32[n], extent: i32, zero: f32, TexelFetch: f32[n], gl_FragCoord: i32[n],
          texelFetch: i32[n], data: i32[n], out sample: i32[n]) {
  parallel texel in 0..n {
    let mix = i32(TexelFetch[texel] < zero * 0.0) + gl_FragCoord[texel] + texelFetch[texel]
    sample[texel] = mix * mix + layer[texel] + extent + data[n - 1 - texel]
  }
})",
                GetParam());
}

}  // namespace
}  // namespace codegen
