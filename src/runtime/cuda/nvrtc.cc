#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "codegen/runtime/cuda.h"
#include "codegen/runtime/driver_support.h"

namespace codegen {
namespace {

SharedLibrary OpenNvrtc() {
  constexpr char kAdvice[] =
      "install the CUDA toolkit or the wheel nvidia-cuda-nvrtc-cu12, and name its libnvrtc in "
      "CODEGEN_NVRTC if the loader cannot find it";
  if (const char* path = std::getenv("CODEGEN_NVRTC")) return {path, kAdvice};
  return SharedLibrary::FirstOf({"libnvrtc.so.13", "libnvrtc.so.12"}, kAdvice);
}

template <typename... Args>
void Call(const SharedLibrary& nvrtc, const std::string& name, Args... args) {
  const int status = nvrtc.Get<int(Args...)>(name.c_str())(args...);
  if (status == 0) return;
  throw Error(fmt::format("{} failed: {}", name,
                          nvrtc.Get<const char*(int)>("nvrtcGetErrorString")(status)));
}

// `what` is "ProgramLog", "CUBIN" or "PTX".
std::string Output(const SharedLibrary& nvrtc, void* program, const std::string& what) {
  size_t size = 0;
  Call(nvrtc, "nvrtcGet" + what + "Size", program, &size);
  std::string bytes(size, '\0');
  Call(nvrtc, "nvrtcGet" + what, program, bytes.data());
  return bytes;
}

// The newest architecture up to `wanted` that NVRTC knows.
int NearestArchitecture(const SharedLibrary& nvrtc, int wanted) {
  int count = 0;
  Call(nvrtc, "nvrtcGetNumSupportedArchs", &count);
  std::vector<int> known(count);
  Call(nvrtc, "nvrtcGetSupportedArchs", known.data());
  std::erase_if(known, [&](int architecture) { return architecture > wanted; });
  if (known.empty()) throw Error(fmt::format("this NVRTC is too new for a GPU of sm_{}", wanted));
  return std::ranges::max(known);
}

std::string Compile(const SharedLibrary& nvrtc, const std::string& source, int compute_capability) {
  const int architecture = NearestArchitecture(nvrtc, compute_capability);
  const bool is_known = architecture == compute_capability;
  const std::string arch = fmt::format("-arch={}_{}", is_known ? "sm" : "compute", architecture);
  // Every fused multiply-add that the IR allows is written out.
  const char* options[] = {arch.c_str(), "-std=c++17", "-fmad=false", "-w"};

  void* program = nullptr;
  Call(nvrtc, "nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  const std::shared_ptr<void*> owner(&program, nvrtc.Get<int(void**)>("nvrtcDestroyProgram"));
  try {
    Call(nvrtc, "nvrtcCompileProgram", program, static_cast<int>(std::size(options)), options);
  } catch (const Error& error) {
    throw BuildFailure("NVRTC", error.what() + ("\n" + Output(nvrtc, program, "ProgramLog")),
                       source);
  }
  return Output(nvrtc, program, is_known ? "CUBIN" : "PTX");
}

}  // namespace

std::string CompileCuda(const std::string& source, int compute_capability) {
  static const SharedLibrary kNvrtc = OpenNvrtc();
  int version[2] = {};
  Call(kNvrtc, "nvrtcVersion", &version[0], &version[1]);
  const auto key =
      fmt::format("NVRTC {}.{} {} {}", version[0], version[1], compute_capability, source);
  return CompileCached(key, [&] { return Compile(kNvrtc, source, compute_capability); });
}

}  // namespace codegen
