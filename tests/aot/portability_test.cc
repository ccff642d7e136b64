// One generated file under several compilers and on several architectures.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <regex>

#include "aot/workshop.h"
#include "codegen/codegen/aot.h"
#include "codegen/support/file.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/tensors.h"

namespace codegen {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Platform {
  std::string name;
  // The target of an object, or else the command that compiles C.
  std::string object_target;
  std::string compiler;
  std::string linker;
  std::string emulator;
  // A vector instruction that the disassembly must have.
  std::string instruction;

  friend void PrintTo(const Platform& platform, std::ostream* out) { *out << platform.name; }
};

std::vector<Platform> Platforms() {
  const std::string gcc = "gcc";
  const std::string arm_gcc = "aarch64-linux-gnu-gcc -static";
  const std::string riscv_gcc = "riscv64-linux-gnu-gcc -static";
  const std::string riscv = "qemu-riscv64 -cpu rv64,v=true,vlen=128,vext_spec=v1.0";
  const std::string sanitized = "gcc -fsanitize=address,undefined -fno-sanitize-recover=all";
  std::vector<Platform> platforms = {
      {"gcc_sse", "", "gcc -O2", gcc, "", "mulps"},
      {"tcc", "", "tcc", "tcc", "", ""},
      {"gcc_aarch64", "", "aarch64-linux-gnu-gcc -O2 -std=gnu99", arm_gcc, "qemu-aarch64",
       R"(fmul\s+v\d+\.4s)"},
      {"clang_riscv", "", "clang-19 -O2 --target=riscv64-linux-gnu -march=rv64gcv", riscv_gcc,
       riscv, "vfmul.v"},
#ifdef CODEGEN_HAS_LLVM
      {"object_x86", "llvm", "", gcc, "", "mulps"},
      {"object_aarch64", "llvm:triple=aarch64-linux-gnu", "", arm_gcc, "qemu-aarch64",
       R"(fmul\s+v\d+\.4s)"},
      {"object_riscv", "llvm:triple=riscv64-linux-gnu,features=v", "", riscv_gcc, riscv, "vfmul.v"},
#endif
  };
  if (IsFullRun()) {
    platforms.push_back({"gcc_avx", "", "gcc -O3 -std=gnu99 -march=x86-64-v3", gcc,
                         "qemu-x86_64 -cpu max", "vmulps"});
    platforms.push_back({"clang_sse", "", "clang-19 -O2", gcc, "", "mulps"});
    platforms.push_back({"gcc_riscv", "", "riscv64-linux-gnu-gcc -O2", riscv_gcc, riscv, ""});
    platforms.push_back({"sanitized_vectors", "", sanitized, sanitized, "", ""});
    platforms.push_back({"sanitized_plain", "", sanitized + " -DCG_PLAIN_C", sanitized, "", ""});
  }
  return platforms;
}

Program Functions() {
  Program program = ParseFile(SourceDir() / "tests/aot/conversions.ir");
  std::vector<std::string> names = {"gather", "histogram", "layer_norm",
                                    "matmul", "softmax",   "sum"};
  if (IsFullRun()) {
    names.insert(names.end(), {"argmax", "block_sum", "conv2d", "elementwise", "photo",
                               "prefix_sum", "scan", "transpose"});
  }
  for (const std::string& name : names) {
    program.functions.push_back(ParseFile(SourceDir() / "examples" / (name + ".ir")).functions[0]);
  }
  return program;
}

// Processors differ in the sign and payload of the NaNs that they make.
std::string BytesOf(const std::vector<Tensor>& tensors) {
  std::string bytes;
  for (const Tensor& tensor : tensors) {
    Tensor canonical = tensor;
    if (tensor.type().is_float()) {
      std::vector<double> values = FloatsOf(tensor);
      for (double& value : values) value = std::isnan(value) ? NAN : value;
      canonical = FloatTensor(tensor.type(), values);
    }
    bytes.append(canonical.data<char>(), canonical.bytes());
  }
  return bytes;
}

class PortabilityTest : public testing::TestWithParam<Platform> {
 protected:
  // What all platforms share: the C file, the arguments, and the results of the library's own call.
  struct Shared {
    Program program = Functions();
    Workshop c_files;
    Module reference = Build(program, "c:cpu=generic");

    Shared() { BuildAheadOfTime(program, c_files / "k.c"); }
  };

  static Shared& shared() {
    static Shared instance;
    return instance;
  }

  void Compile() const {
    const Platform& platform = GetParam();
    if (!platform.object_target.empty()) {
      return BuildAheadOfTime(shared().program, workshop_ / "k.o",
                              {.target = platform.object_target});
    }
    for (const char* name : {"k.c", "k.h"})
      std::filesystem::copy_file(shared().c_files / name, workshop_ / name);
    const size_t space = std::min(platform.compiler.find(' '), platform.compiler.size());
    workshop_.Shell(fmt::format("{} -std=c99 -pedantic -Wall -Wextra -Werror {} -c k.c",
                                platform.compiler.substr(0, space),
                                platform.compiler.substr(space)));
  }

  Workshop workshop_;
};

TEST_P(PortabilityTest, GivesTheSameBytes) {
  const Platform& platform = GetParam();
  Compile();
  if (!platform.instruction.empty()) {
    const std::string code = workshop_.Shell("llvm-objdump-19 -d --mattr=+v k.o");
    EXPECT_TRUE(std::regex_search(code, std::regex(platform.instruction)));
    // Even freestanding code gets memset, memcpy and the compiler's own routines.
    EXPECT_THAT(workshop_.Shell("llvm-nm-19 --undefined-only --just-symbol-name k.o"),
                testing::MatchesRegex("((memset|memcpy|__[a-z0-9_]+)\n)*"));
  }
  workshop_.WriteDriver(shared().program);
  workshop_.Shell(platform.linker + " driver.c calls.c k.o -o driver -lm");

  for (const LoweredFunc& func : shared().program.functions) {
    const Sizes sizes = {
        {"n", func.params[0].buffer->shape.size() == 1 ? 70001 : 133}, {"c", 37}, {"m", 13}};
    for (const InputStyle style : {InputStyle::kRandom, InputStyle::kEdges}) {
      const Arguments arguments = MakeArguments(func, CompleteSizes(func, sizes), style);
      const std::vector<Tensor> actual =
          workshop_.Call(platform.emulator + " ./driver", func, arguments);
      EXPECT_TRUE(BytesOf(actual) == BytesOf(shared().reference[func.name](arguments)))
          << func.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, PortabilityTest, testing::ValuesIn(Platforms()),
                         [](const auto& info) { return info.param.name; });

TEST(AheadOfTimeTest, MatchesTheInterpreterInEachVariant) {
  Program program = ParseFile(SourceDir() / "tests/aot/conversions.ir");
  program.functions.push_back(ParseFile(SourceDir() / "examples/conv2d.ir").functions[0]);
  const Workshop workshop;
  BuildAheadOfTime(program, workshop / "k.c",
                   {.target = "c:cpu=host", .build = {.sizes = {{"n", 2}}}});
  workshop.WriteDriver(program);
  workshop.Shell("gcc -O1 -march=native -Wall -Wextra -Werror driver.c calls.c k.c -o driver -lm");
  for (const LoweredFunc& func : program.functions) {
    for (const int64_t n : {0, 2, 33}) {
      const CheckReport report = Checker(func, {.sizes = {{"n", n}}})
                                     .Check(
                                         [&](const Arguments& arguments) {
                                           return workshop.Call("./driver", func, arguments);
                                         },
                                         false);
      EXPECT_TRUE(report.passed()) << func.name << " with n=" << n << ": " << report.ToString();
    }
  }
}

TEST(AheadOfTimeTest, PlainCKeepsTheSignOfZero) {
  Program program;
  for (const char* name : {"negated_fma", "zero_less_an_integer", "zero_through_an_integer"}) {
    const auto file = SourceDir() / "tests/fuzz/regressions" / fmt::format("{}.ir", name);
    program.functions.push_back(ParseFile(file).functions[0]);
  }
  const Workshop workshop;
  BuildAheadOfTime(program, workshop / "k.c", {.target = "c:cpu=host"});
  workshop.WriteDriver(program);
  workshop.Shell("gcc -O2 -march=native -DCG_PLAIN_C driver.c calls.c k.c -o driver -lm");
  for (const LoweredFunc& func : program.functions) {
    const auto call = [&](const Arguments& given) {
      return workshop.Call("./driver", func, given);
    };
    const Sizes sizes = func.symbols.empty() ? Sizes() : Sizes{{"n", 200}};
    const CheckReport report = Checker(func, {.sizes = sizes}).Check(call, false);
    EXPECT_TRUE(report.passed()) << func.name << ": " << report.ToString();
  }
}

TEST(AheadOfTimeTest, RefusesWithoutWriting) {
  const Workshop workshop;
  const auto build = [&](const std::string& name, const std::string& file,
                         const AotOptions& options) {
    return [=, &workshop] {
      BuildAheadOfTime(Parse("func " + name + "(out y: i32[]) { y[] = 1 }"), workshop / file,
                       options);
    };
  };
  EXPECT_THAT(build("f", "k.so", {}), ThrowsMessage<Error>(HasSubstr(".c or .o")));
  EXPECT_THAT(build("f", "k.c", {.target = "opencl"}),
              ThrowsMessage<Error>(HasSubstr("not from opencl")));
  EXPECT_THAT(build("double", "k.c", {}), ThrowsMessage<Error>(HasSubstr("give a prefix")));
  EXPECT_THAT(build("f", "k.c", {.prefix = "a-"}), ThrowsMessage<Error>(HasSubstr("'a-f'")));
  EXPECT_THAT(build("f", "missing/k.c", {}), ThrowsMessage<Error>(HasSubstr("missing")));
  EXPECT_TRUE(std::filesystem::is_empty(workshop / ""));
}

TEST(AheadOfTimeTest, RefusesFastMath) {
  const Workshop workshop;
  BuildAheadOfTime(Parse("func f(out y: i32[]) { y[] = 1 }"), workshop / "k.c");
  workshop.Shell("gcc -ffreestanding -Wall -Wextra -Werror -c k.c");
  EXPECT_THAT([&] { workshop.Shell("gcc -ffast-math -c k.c"); },
              ThrowsMessage<Error>(HasSubstr("IEEE")));
}

}  // namespace
}  // namespace codegen
