#include "codegen/codegen/backend.h"
#include "codegen/runtime/driver_support.h"
#include "common/environment.h"
#include "common/expect.h"
#include "runtime/runtime_test.h"

namespace codegen {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSwap = R"(
intrinsic swap_bytes(v: u32) -> u32 {
  (v << 24) | ((v & 0xff00) << 8) | ((v >> 8) & 0xff00) | (v >> 24)
}
func swap(x: u32[n], out y: u32[n]) { parallel i in 0..n { y[i] = ~swap_bytes(x[i]) } })";

std::filesystem::path Library(const std::string& name) {
  return BinaryDir() / "lib" / ("lib" + name + ".so");
}

Backend CopyOfC(const std::string& name) {
  Backend backend = FindBackend("c");
  backend.name = name;
  return backend;
}

TEST(Registry, ListsWhatIsKnown) {
  EXPECT_ERROR(ResolveTarget("metal"), "no target 'metal'; the targets are: c, ");
  EXPECT_ERROR(ResolveTarget("c:colour=red"), "no option 'colour'");
  EXPECT_ERROR(OpenDevice("metal"), "there are drivers for: c, ");
  EXPECT_ERROR(OpenDevice("c:device=7"), "device 7");
}

TEST(Registry, RefusesABackendThatCannotWork) {
  EXPECT_ERROR(RegisterBackend(CopyOfC("interp")), "'interp' is taken");
  EXPECT_ERROR(RegisterBackend(CopyOfC("a:b")), "cannot name a backend");

  Backend backend = CopyOfC("broken");
  backend.generate = nullptr;
  EXPECT_ERROR(RegisterBackend(backend), "`generate`");

  backend = CopyOfC("broken");
  backend.make_target = [](const TargetSpec&) {
    Target target;
    target.vector_arithmetic = true;
    return target;
  };
  EXPECT_ERROR(RegisterBackend(backend), "the Target of 'broken' contradicts itself");

  backend = CopyOfC("broken");
  backend.passes = {
      {"polish", {"own", [](const LoweredFunc& f, const PassContext&) { return f; }}}};
  EXPECT_ERROR(RegisterBackend(backend), "follows 'polish', but the shared passes are: normalize");
  EXPECT_THAT(BackendNames(), Not(Contains("broken")));
}

TEST(Plugins, AreRefusedWithTheReason) {
  EXPECT_ERROR(LoadPlugin("absent.so"), "absent.so: there is no such file");
  EXPECT_ERROR(LoadPlugin(SourceDir() / "CMakeLists.txt"), "must be a shared library");
  EXPECT_ERROR(LoadPlugin(Library("codegen_runtime")), "does not use CODEGEN_PLUGIN");
  EXPECT_ERROR(LoadPlugin(Library("future_plugin")), "built for version 1000");
  EXPECT_ERROR(LoadPlugin(Library("taken_plugin")), "taken_plugin.so: the name 'interp' is taken");
}

TEST(Plugins, AddIntrinsicsAndPasses) {
  LoadPlugin(Library("toy_plugin"));
  LoadPlugin(Library("toy_plugin"));
  std::string passes;
  const Module module = Build(
      Parse(kSwap), "toy",
      {.after_pass = [&](const std::string& pass, const LoweredFunc&) { passes += " " + pass; }});
  EXPECT_THAT(passes, HasSubstr(" cse remove-not"));
  EXPECT_THAT(module.source(), HasSubstr("__builtin_bswap32(x["));
  EXPECT_THAT(module.source(), HasSubstr("^ 0xffffffffu"));
  EXPECT_THAT(ValuesOf<uint32_t>(module["swap"]({{"x", TensorOf<uint32_t>({0x01020304})}})[0]),
              testing::ElementsAre(~0x04030201U));
  // Another target takes the intrinsic's body.
  ExpectMatches(kSwap, "c");
}

TEST(BuildFailure, QuotesTheLinesThatTheLogNames) {
  for (const char* log :
       {"<source>:2:5: error: x", "0:2(5): error: x", "kernels.cu(2): error: x"}) {
    EXPECT_THAT(BuildFailure("the driver", log, "one\ntwo\nthree\n").what(),
                testing::EndsWith(std::string(log) + "\n     2 | two"));
  }
}

}  // namespace
}  // namespace codegen
