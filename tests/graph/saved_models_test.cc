#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/support/file.h"
#include "common/scratch.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "layers.h"

namespace codegen::graph {
namespace {

class SavedModels : public TargetTest {
 protected:
  SavedModels() {
    const Value x = graph_.Input("x", kF32, {graph_.Symbol("n"), 5});
    const Value hidden =
        Relu(graph_, MatMul(graph_, x, graph_.Constant(SmallNumbers(kF32, {5, 70}))));
    graph_.Output("y", MatMul(graph_, hidden, graph_.Constant(SmallNumbers(kF32, {70, 3}, 2))));
  }

  Graph graph_;
  const Feeds feeds_ = {{"x", SmallNumbers(kF32, {4, 5})}};
  const ScratchFolder scratch_;
  const std::filesystem::path path_ = scratch_ / "model.cgm";
};

TEST_P(SavedModels, RunAsTheOriginalEvenAfterTheFileIsRemoved) {
  Compile(graph_, GetParam(), {.metadata = "about"}).Save(path_);
  const Model model = Model::Load(path_);
  std::filesystem::remove(path_);
  EXPECT_EQ(model.metadata(), "about");
  ExpectAsUnfused(graph_, model, feeds_);
  ExpectAsUnfused(graph_, model, {{"x", SmallNumbers(kF32, {1, 5})}});
}

TEST_P(SavedModels, OpenAsAModuleOfOneFunction) {
  CompileToFile(graph_, GetParam(), path_);
  const Tensor y = Tensor::Empty(kF32, {4, 3});
  Module::Load(path_)["main"]({{"x", feeds_.at("x")}, {"y", y}});
  EXPECT_EQ(FloatsOf(y), RunOnHost(Compile(graph_, "interp"), feeds_)[0]);
}

TEST_P(SavedModels, AreRefusedWhenCutOrAltered) {
  CompileToFile(graph_, GetParam(), path_);
  const std::string sound = ReadFile(path_);
  for (size_t at = 0; at < sound.size(); at += 1 + sound.size() / 40) {
    std::string altered = sound;
    altered[at] ^= 4;
    for (const std::string& damaged : {altered, sound.substr(0, at)}) {
      WriteFileAtomically(path_, damaged);
      EXPECT_THROW(Model::Load(path_), Error) << at << " of " << sound.size();
    }
  }
}

TEST_P(SavedModels, ComeFromTheCacheForTheSameKeyAndOptions) {
  const ScopedVariable cache("CODEGEN_CACHE", scratch_ / "cache");
  EXPECT_FALSE(FindCompiled(GetParam(), {.cache_key = "a"}));
  Compile(graph_, GetParam(), {.cache_key = "a"});
  EXPECT_FALSE(FindCompiled(GetParam(), {.cache_key = "b"}));
  EXPECT_FALSE(FindCompiled(GetParam(), {.fuse = false, .cache_key = "a"}));
  ExpectAsUnfused(graph_, FindCompiled(GetParam(), {.cache_key = "a"}).value(), feeds_);
}

CODEGEN_INSTANTIATE_FOR_TARGETS(SavedModels, TestTargets());

}  // namespace
}  // namespace codegen::graph
