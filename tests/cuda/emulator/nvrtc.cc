// NVRTC's functions, over the host's C++ compiler. A "cubin" is the path of a shared library.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <regex>
#include <sstream>
#include <string>
#include <utility>

namespace {

struct Program {
  std::string source;
  std::string library = {};
};

std::string ForTheHost(const std::string& source) {
  constexpr std::pair<const char*, const char*> kInstructions[] = {
      {R"(asm\("cvt\.rn\.(b?f16)\.f32 [^}]*)", "bits = cg_to_$1(x);"},
      {R"(asm\("cvt\.f32\.f16 .*\(bits\)\);)", "x = cg_from_f16(bits);"},
      {R"(asm\("mov\.b32 .*\(bits\)\);)", "x = cg_from_bf16(bits);"},
      {R"(asm\("fma\.rn\.(b?f16) .*)", "x = $1(cg_from_$1(a) * cg_from_$1(b) + cg_from_$1(c));"},
      {R"(asm\("div\.full\.f32 .*)", "a /= b;"},
  };
  std::string host;
  std::string launchers;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line); host += line + '\n') {
    if (line.starts_with("extern")) {
      const size_t start = line.find("void ") + 5;
      launchers += fmt::format("extern \"C\" void launch_{0}(void** a) {{ cg_call({0}, a); }}\n",
                               line.substr(start, line.find('(', start) - start));
    }
    if (line.find("asm(") == std::string::npos) continue;
    for (const auto& [pattern, meaning] : kInstructions) {
      line = std::regex_replace(line, std::regex(pattern), meaning);
    }
  }
  return host + launchers;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* nvrtcGetErrorString(int /*status*/) { return "the host's compiler failed"; }
int nvrtcVersion(int* major, int* minor) { return *major = 0, *minor = 0, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = 1, 0; }
int nvrtcGetSupportedArchs(int* architectures) { return *architectures = 90, 0; }
int nvrtcCreateProgram(Program** program, const char* source, const char* /*name*/, int /*count*/,
                       const char** /*headers*/, const char** /*names*/) {
  return *program = new Program{source}, 0;
}
int nvrtcDestroyProgram(Program** program) { return delete *program, 0; }
int nvrtcGetProgramLogSize(Program* /*program*/, size_t* size) { return *size = 0, 0; }
int nvrtcGetProgramLog(Program* /*program*/, char* /*log*/) { return 0; }
int nvrtcGetCUBINSize(Program* program, size_t* size) { return *size = program->library.size(), 0; }
int nvrtcGetCUBIN(Program* program, char* cubin) {
  return std::ranges::copy(program->library, cubin), 0;
}

int nvrtcCompileProgram(Program* program, int /*count*/, const char** /*options*/) {
  program->library = std::filesystem::temp_directory_path() / "cuda-emulator-XXXXXX";
  close(mkstemp(program->library.data()));
  // A GPU, too, faults on a misaligned access.
  const std::string command = fmt::format(
      "'{}' -x c++ -std=c++17 -w -shared -fPIC -ffp-contract=off -fsanitize=alignment "
      "-fsanitize-undefined-trap-on-error -include '{}' - -x none '{}' -o '{}'",
      EMULATOR_COMPILER, EMULATOR_PRELUDE, EMULATOR_LIBRARY, program->library);
  FILE* compiler = popen(command.c_str(), "w");
  std::fputs(ForTheHost(program->source).c_str(), compiler);
  return pclose(compiler);
}
}
// NOLINTEND(readability-identifier-naming)
