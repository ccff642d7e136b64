#include "runtime/module/module_file.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "codegen/codegen/backend.h"
#include "codegen/support/file.h"
#include "common/environment.h"
#include "common/scratch.h"
#include "runtime/module/cbor_depth.h"
#include "runtime/runtime_test.h"

namespace codegen {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSavedProgram = R"(
func lookup(table: f32[m], ids: i32[n], scale: f32, out y: f32[n]) where m > 0 {
  parallel i in 0..n { y[i] = table[index(ids[i])] * scale }
})";

class ModuleFiles : public TargetTest {
 protected:
  std::string Saved() {
    Build(Parse(kSavedProgram), GetParam()).Save(path_);
    return ReadFile(path_);
  }

  const ScratchFolder folder_;
  fs::path path_ = folder_ / "lookup.cgm";
};
CODEGEN_INSTANTIATE_FOR_TARGETS(ModuleFiles, TestTargets());

TEST_P(ModuleFiles, KeepCodeChecksAndFaults) {
  const std::string contents = Saved();
  EXPECT_TRUE(contents == Saved());
  const Module module = Module::Load(path_);
  EXPECT_EQ(module.source(), Emit(Parse(kSavedProgram), ResolveTarget(GetParam())));
  const auto look_up = [&](const std::vector<float>& table, int id) {
    return ValuesOf<float>(module["lookup"](
        {{"table", Floats(table)}, {"ids", TensorOf<int32_t>({id})}, {"scale", 2}})[0]);
  };
  EXPECT_THAT(look_up({3, 4}, 1), testing::ElementsAre(8));
  EXPECT_ERROR(look_up({3, 4}, 2), "table");
  EXPECT_ERROR(look_up({}, 0), "`m > 0` does not hold");
}

TEST_P(ModuleFiles, RunInAProgramWithoutTheCompiler) {
  Saved();
  const auto run = [&](const char* name) {
    const fs::path program = BinaryDir() / "bin" / name;
    return std::system(fmt::format(R"("{}" "{}")", program.string(), path_.string()).c_str());
  };
  EXPECT_EQ(run("runtime_alone"), 0);
  EXPECT_EQ(run("from_c"), 0);
}

TEST_P(ModuleFiles, AreRefusedWhenDamaged) {
  const std::string contents = Saved();
  const auto load = [&](const std::string& bytes) {
    WriteFileAtomically(path_, bytes);
    Module::Load(path_);
  };
  EXPECT_ERROR(load(""), "lookup.cgm: it is not a codegen module");
  EXPECT_ERROR(load(kSavedProgram), "not a codegen module");
  EXPECT_ERROR(load(contents + "\n"), "too long");
  EXPECT_ERROR(load(std::string(contents).replace(8, 1, "\2")), "format version 2");
  for (size_t at = 1; at < contents.size(); at += 1 + at / 16) {
    EXPECT_ERROR(DecodeModule(contents.substr(0, at)), "cut short");
    std::string altered = contents;
    altered[at] ^= 0x10;
    EXPECT_THROW(DecodeModule(altered), Error) << at;
  }
  EXPECT_ERROR(Module::Load(folder_ / "absent.cgm"), "absent.cgm");
}

TEST_P(ModuleFiles, AreRefusedWhenThePlanIsUnsound) {
  const ModulePlan plan = DecodeModule(Saved());
  const auto load = [&](const auto& change) {
    ModulePlan changed = plan;
    change(changed.functions[0]);
    DecodeModule(EncodeModule(changed));
  };
  EXPECT_ERROR(load([](FunctionPlan& f) { f.slot_count = 1; }), "too few slots");
  EXPECT_ERROR(load([](FunctionPlan& f) { f.exprs.resize(1); }), "an expression is missing");
  EXPECT_ERROR(load([](FunctionPlan& f) { f.variants[0].calls.clear(); }), "has no kernel");
  EXPECT_ERROR(load([](FunctionPlan& f) { f.variants[0].code = 9; }), "has no code");
}

TEST_P(ModuleFiles, NestAsDeeplyAsAPlanMayAndNoFurther) {
  const ModulePlan plan = DecodeModule(Saved());
  const auto load_nested = [&](int depth) {
    ModulePlan changed = plan;
    std::vector<PlanStep>& steps = changed.functions[0].variants[0].steps;
    steps.clear();
    for (int i = 0; i < depth; ++i) {
      PlanStep outer = {.kind = StepKind::kIf, .value = 0, .body = std::exchange(steps, {})};
      steps.push_back(std::move(outer));
    }
    DecodeModule(EncodeModule(changed));
  };
  EXPECT_NO_THROW(load_nested(kMaxStepNesting));
  EXPECT_ERROR(load_nested(kMaxStepNesting + 20), "it nests too deeply");
}

TEST(CborDepth, CountsContainersAndSkipsStrings) {
  const std::string arrays(1 << 20, '\x81');
  EXPECT_ERROR(CheckCborDepth(arrays, 100), "nests too deeply");
  EXPECT_ERROR(CheckCborDepth(std::string(1 << 20, '\x7f'), 100), "has no length");
  EXPECT_NO_THROW(CheckCborDepth(std::string("\x5a\0\x10\0\0", 5) + arrays, 0));
  // {"a": [], "b": [[1]]}
  const std::string map = "\xa2\x61\x61\x80\x61\x62\x81\x81\x01";
  EXPECT_NO_THROW(CheckCborDepth(map, 3));
  EXPECT_ERROR(CheckCborDepth(map, 2), "nests too deeply");
}

TEST_P(ModuleFiles, AreRefusedByADeviceThatLacksAFeature) {
  ModulePlan plan = DecodeModule(Saved());
  plan.code[0].required_features.insert("teleportation");
  WriteFileAtomically(path_, EncodeModule(plan));
  EXPECT_ERROR(Module::Load(path_).device(), "needs teleportation");
}

TEST_P(ModuleFiles, LeaveNothingBehindWhenSavingFails) {
  fs::create_directory(path_);
  EXPECT_ERROR(Saved(), "lookup.cgm");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_ / ""), {}), 1);
}

TEST_P(ModuleFiles, StayAsTheyWereIfTheDiskFillsOrTheWriterIsKilled) {
  const std::string earlier = Saved();
  const Module other = Build(Parse("func other(out y: i32[]) { y[] = 1 }"), GetParam());
  // Past the limit a write raises the signal, or fails as on a full disk if that is ignored.
  const auto save_in_a_child = [&](sighandler_t handler) {
    const pid_t child = fork();
    if (child == 0) {
      const rlimit few_bytes = {100, 100};
      setrlimit(RLIMIT_FSIZE, &few_bytes);
      std::signal(SIGXFSZ, handler);
      try {
        other.Save(path_);
      } catch (const Error&) {
        _exit(1);
      }
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  };
  EXPECT_PRED1(testing::ExitedWithCode(1), save_in_a_child(SIG_IGN));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_ / ""), {}), 1);
  EXPECT_PRED1(testing::KilledBySignal(SIGKILL), save_in_a_child([](int) { raise(SIGKILL); }));
  EXPECT_TRUE(ReadFile(path_) == earlier);
}

}  // namespace
}  // namespace codegen
