#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cli/cli.h"
#include "common/targets.h"
#include "common/tensors.h"

namespace codegen {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Writes scale.ir and x.npy.
class CliWithScale : public Cli {
 protected:
  CliWithScale() {
    Write("scale.ir",
          "func scale(x: f32[n], alpha: f32, out y: f32[n], out signs: i8[n]) {\n"
          "  parallel i in 0..n { y[i] = alpha * x[i]; signs[i] = i8(x[i] < 0) }\n}\n");
    Write("x.npy", TensorOf<float>({1, -2, 3.5}));
  }
};

TEST_F(Cli, DevicesListsEachBackendAndThoseOfPlugins) {
  const std::string listing = Succeeds("devices --plugin idle.so");
  for (const std::string& target : TestTargets()) {
    EXPECT_THAT("\n" + listing,
                ContainsRegex("\n" + target.substr(0, target.find(':')) + ": [^\n]*\n  device=0"));
  }
  EXPECT_THAT(listing, HasSubstr("idle: leaves its outputs"));
}

TEST_F(CliWithScale, RunsTextAndSavedModulesOnEveryTarget) {
  for (const std::string& target : TestTargets()) {
    Succeeds(
        fmt::format("run scale.ir --target {} --arg x=x.npy --arg alpha=2 --out y=y.npy "
                    "--out signs=signs.npy",
                    target));
    EXPECT_THAT(ValuesOf<float>(ReadTensor("y.npy")), ElementsAre(2, -4, 7)) << target;
    EXPECT_THAT(ValuesOf<int8_t>(ReadTensor("signs.npy")), ElementsAre(0, 1, 0)) << target;

    Succeeds(fmt::format("build scale.ir --target {} --size n=3 -o scale.cgm", target));
    Succeeds("run scale.cgm --arg x=x.npy --arg alpha=-0.5 --out y=y.npy");
    EXPECT_THAT(ValuesOf<float>(ReadTensor("y.npy")), ElementsAre(-0.5, 1, -1.75)) << target;
  }
}

TEST_F(CliWithScale, RunPrintsTheOutputsWithoutOut) {
  EXPECT_EQ(Succeeds("run scale.ir --target interp --arg x=x.npy --arg alpha=-0"),
            "y: f32[3] =\n[-0, 0, -0]\nsigns: i8[3] =\n[0, 1, 0]\n");
}

TEST_F(Cli, RunTakesScalarsOfEveryKindAndUpdatesInPlace) {
  Write("f.ir",
        "func other() {}\n"
        "func f(p: bool, a: u64, b: i64, c: f16, inout y: u64[2], out z: f16[]) {\n"
        "  y[0] = y[0] + a; y[1] = u64(b); z = select(p, c, 0)\n}\n");
  Write("y.npy", TensorOf<uint64_t>({1, 0}));
  EXPECT_EQ(Succeeds("run f.ir --func f --target interp --arg p=true --arg c=-inf --arg y=y.npy "
                     "--arg a=18446744073709551614 --arg b=+9007199254740993"),
            "y: u64[2] =\n[18446744073709551615, 9007199254740993]\nz: f16[] =\n-inf\n");
}

TEST_F(Cli, RunDecodesAPictureToSuitItsParameter) {
  Write("f.ir",
        "func f(rgba: u8[h, w, 4], grey: u8[h, w], same: u8[h, w, c], out y: u8[h, w, 4]) {\n"
        "  parallel i in 0..h, j in 0..w, k in 0..4 {\n"
        "    y[i, j, k] = if k == 0 { grey[i, j] + u8(c) } else { rgba[i, j, k] }\n  }\n}\n");
  Write("in.png", TensorOf<uint8_t>({0, 0, 0, 255, 255, 255}, {1, 2, 3}));
  Succeeds("run f.ir --arg rgba=in.png --arg grey=in.png --arg same=in.png --out y=y.PNG");
  EXPECT_THAT(ValuesOf<uint8_t>(ReadTensor("y.PNG")), ElementsAre(3, 0, 0, 255, 2, 255, 255, 255));
}

TEST_F(CliWithScale, CrlfABomAndTabsGiveTheSameSource) {
  std::string windows = "\xef\xbb\xbf";
  for (const char c : Read("scale.ir")) {
    windows += c == '\n' ? "\r\n" : std::string(1, c == ' ' ? '\t' : c);
  }
  Write("windows.ir", windows);
  const std::string source = Succeeds("emit scale.ir --target c");
  EXPECT_THAT(source, HasSubstr("alpha"));
  EXPECT_EQ(Succeeds("emit windows.ir --target c"), source);
}

TEST_F(CliWithScale, TheIrAfterAPassRunsAsItIs) {
  Write("steps.txt", "split i 2\n");
  Succeeds("emit scale.ir --target c --schedule steps.txt --after steps -o split.ir");
  EXPECT_THAT(Read("split.ir"), HasSubstr("in 0..2"));
  const std::string arguments = " --target interp --arg x=x.npy --arg alpha=3";
  EXPECT_EQ(Succeeds("run split.ir" + arguments), Succeeds("run scale.ir" + arguments));
}

TEST_F(CliWithScale, DiffShowsWhatEachPassChanged) {
  EXPECT_THAT(
      Succeeds("emit scale.ir --target c --diff"),
      AllOf(HasSubstr("# scale after steps: unchanged\n"),
            ContainsRegex("\\+\\+\\+ scale after kernels\n@@"), ContainsRegex("\n\\+ +kernel ")));
}

TEST_F(CliWithScale, CheckPrintsARowForEachTarget) {
  std::string arguments = "check scale.ir --size n=37 --time";
  for (const std::string& target : TestTargets()) arguments += " --target " + target;
  const std::string table = Succeeds(arguments);
  EXPECT_THAT(table, HasSubstr("scale(x: f32[37], alpha = "));
  for (const std::string& target : TestTargets()) {
    EXPECT_THAT(table, ContainsRegex("\n" + target + " +ok "));
  }
}

TEST_F(CliWithScale, CheckSaysWhereATargetIsWrong) {
  EXPECT_THAT(Prints(1, "check scale.ir --plugin idle.so --target idle --target c"),
              AllOf(ContainsRegex("\nidle +MISMATCH .* (y|signs)\\[[0-9]+\\]\n"),
                    ContainsRegex("\nc +ok ")));
}

TEST_F(Cli, CheckReportsARefusalAndAFunctionWithoutMeaning) {
  EXPECT_THAT(Prints(1, "check examples/histogram.ir --target opengl:version=300"),
              ContainsRegex("opengl:version=300 +refused +needs "));
  Write("race.ir", "func f(out y: i32[1]) {\n  parallel i in 0..2 { y[0] = i32(i) }\n}\n");
  Fails(1, "check race.ir --target c", "race.ir:2:");
}

TEST_F(CliWithScale, BenchPrintsTimesAndWritesATrace) {
  EXPECT_THAT(
      Succeeds("bench scale.ir --target c --size n=100 --seconds 0 --kernels --trace t.json"),
      AllOf(HasSubstr("x: f32[100]"), ContainsRegex("\nc +[0-9.]+ [mu]?s "),
            ContainsRegex("\nscale[a-z_0-9]* +1 ")));
  EXPECT_THAT(Read("t.json"), HasSubstr("scale on c"));
}

TEST_F(CliWithScale, WrongUsageHasStatusTwo) {
  Fails(2, "", "Subcommands");
  Fails(2, "compile scale.ir", "compile");
  Fails(2, "emit", "FILE is required");
  Fails(2, "emit scale.ir --fast", "--fast");
  Fails(2, "emit scale.ir --target c --target llvm", "--target");
  Fails(2, "emit scale.cgm", "needs its .ir file");
  Fails(2, "build scale.ir", "-o is required");
  Fails(2, "build scale.ir -o scale.exe", ".cgm");
  Fails(2, "check scale.ir --size n", "NAME=VALUE");
  Fails(2, "check scale.ir --size n=1e3", "expects an integer");
  Fails(2, "check scale.ir --size n=1 --size n=2", "'n' twice");
  Fails(2, "bench scale.ir --seconds soon", "'soon'");
  Fails(2, "run scale.ir --target interp --out y=a.npy --out signs=./a.npy", "two outputs");
  Write("two.ir", "func f() {}\nfunc g() {}\n");
  Fails(2, "run two.ir", "--func: f, g");
  EXPECT_THAT(Succeeds("run --help"), AllOf(HasSubstr("--arg"), HasSubstr("--plugin")));
}

TEST_F(Cli, ABadProgramIsShownWithACaret) {
  Write("syntax.ir", "func f(out y: f32[1]) {\n  y[0] = = 1\n}\n");
  Fails(1, "emit syntax.ir -o f.c",
        "syntax.ir:2:10: expected an expression, not '='\n  y[0] = = 1\n         ^");
  Write("type.ir", "func f(a: i32, out y: f32[1]) {\n  y[0] = a\n}\n");
  Fails(1, "build type.ir -o f.cgm", "type.ir:2:3: ");
  Write("deep.ir", "func f() { let a = " + std::string(100000, '('));
  Fails(1, "emit deep.ir", "the limit is");
  Write("empty.ir", "# nothing\n");
  Fails(1, "emit empty.ir", "has no `func`");
  Fails(1, "emit /dev/zero", "longer than the limit");
  Fails(1, "emit absent.ir", "absent.ir: No such file");
}

TEST_F(CliWithScale, UnknownNamesListTheKnownOnes) {
  Fails(1, "check scale.ir --target metal", "llvm, opencl, opengl");
  Fails(1, "emit scale.ir --target opengl:stag=fragment", "stage");
  Fails(1, "emit scale.ir --after nothing", "normalize");
  Fails(1, "emit scale.ir --func g", "scale");
  Fails(1, "check scale.ir --size m=1", "the sizes are: n");
  Fails(1, "run scale.ir --target interp --arg z=1", "x, alpha, y, signs");
  Fails(1, "devices --plugin absent.so", "absent.so");
}

TEST_F(CliWithScale, AWrongArgumentIsNamed) {
  const std::string run = "run scale.ir --target interp --out y=y.npy ";
  Write("doubles.npy", TensorOf<double>({1}));
  Fails(1, run + "--arg x=doubles.npy --arg alpha=1", "'x'");
  Fails(1, run + "--arg x=doubles.npy --arg alpha=1", "f64[1]");
  Fails(1, run + "--arg x=x.npy", "'alpha'");
  Fails(1, run + "--arg x=x.npy --arg alpha=1,5", "'alpha': expected a number of type f32");
  Fails(1, run + "--arg x=2 --arg alpha=1", "'x': expected a file that holds f32[n]");
  Fails(1, run + "--arg x=scale.ir --arg alpha=1", "not a .npy, PNG or JPEG file");
  Fails(1, run + "--out x=z.npy", "'x', which is an input");
}

TEST_F(CliWithScale, AFailedRunWritesNoOutput) {
  const std::string run = "run scale.ir --arg x=x.npy --arg alpha=1 --out y=y.npy ";
  Fails(1, run + "--out signs=z.png", "not i8[3]");
  Fails(1, run + "--out signs=z/signs.npy", "its folder does not exist");
  Fails(1, run + "--out signs=z.csv", "must end in .npy");

  Write("pick.ir", "func pick(x: f32[n], out y: f32[1]) { y[0] = x[index(x[2])] }\n");
  Write("kept.npy", "as it was");
  Fails(1, "run pick.ir --arg x=x.npy --out y=kept.npy", "'x'");
  EXPECT_EQ(Read("kept.npy"), "as it was");
  Fails(1, "emit scale.ir --target c >/dev/full", "cannot write");
}

TEST_F(CliWithScale, ASizeThatCannotBeAllocatedIsRefused) {
  Write("fill.ir", "func fill(n: index, out y: f32[n]) { parallel i in 0..n { y[i] = 1 } }\n");
  for (const char* size : {"100000000000000", "9223372036854775807"}) {
    Fails(1, fmt::format("run fill.ir --arg n={} --out y=y.npy", size), "allocate");
    Fails(1, fmt::format("check scale.ir --target c --size n={}", size), "allocate");
  }
}

TEST_F(CliWithScale, ADamagedOrMismatchedModuleIsRefused) {
  Succeeds("build scale.ir --target c -o scale.cgm");
  Fails(1, "run scale.cgm --target llvm", "was built for c");
  Write("cut.cgm", Read("scale.cgm").substr(0, 200));
  Fails(1, "run cut.cgm", "cut.cgm");
}

}  // namespace
}  // namespace codegen
