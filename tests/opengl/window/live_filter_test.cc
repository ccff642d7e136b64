// examples/window. ctest runs this under xvfb-run.

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opengl/gl_state.h"
#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <set>

#include "codegen/support/file.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/tensors.h"
#include "edges_ir.h"
#include "scene.h"

namespace codegen {
namespace {

using window::Scene;

struct Outcome {
  int status;
  std::string messages;
};

Outcome RunLiveFilter(const std::string& arguments, const std::string& environment = "") {
  const std::string log = testing::TempDir() + "live_filter." + std::to_string(getpid());
  const std::string program = BinaryDir() / "bin/live_filter";
  const int status = std::system(
      ("env " + environment + " '" + program + "' " + arguments + " 2>'" + log + "'").c_str());
  Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(log)};
  std::filesystem::remove(log);
  return outcome;
}

// The halves of the window, as opaque RGBA.
struct Screenshot {
  std::vector<uint8_t> picture;
  std::vector<uint8_t> filtered;
};

Screenshot TakeScreenshot(int frame) {
  const std::string path = testing::TempDir() + "live_filter." + std::to_string(getpid()) + ".ppm";
  const Outcome outcome = RunLiveFilter(std::to_string(frame) + " '" + path + "'");
  if (outcome.status != 0) throw Error(outcome.messages);
  const std::string file = ReadFile(path);
  std::filesystem::remove(path);
  const std::string header = "P6\n960 360\n255\n";
  EXPECT_EQ(file.substr(0, header.size()), header);
  Screenshot screenshot;
  for (size_t i = 0; i < size_t{2} * Scene::kWidth * Scene::kHeight; ++i) {
    auto& half = i / Scene::kWidth % 2 == 0 ? screenshot.picture : screenshot.filtered;
    for (size_t c = 0; c < 3; ++c) half.push_back(file.at(header.size() + 3 * i + c));
    half.push_back(255);
  }
  return screenshot;
}

TEST(LiveFilter, ShowsTheFilteredPictureOfTheSameFrame) {
  const Screenshot first = TakeScreenshot(1);
  const Screenshot later = TakeScreenshot(20);
  EXPECT_TRUE(first.picture != later.picture);
  for (const Screenshot& screenshot : {first, later}) {
    EXPECT_GT(std::set(screenshot.picture.begin(), screenshot.picture.end()).size(), 100U);
    // The filter is symmetric, so it does not matter that GL counts rows from the bottom. Its
    // arithmetic is exact.
    const Tensor picture = TensorOf(screenshot.picture, {Scene::kHeight, Scene::kWidth, 4});
    const std::vector<Tensor> expected =
        Interpret(ParseFunc(kEdgesSource), {{"picture", picture}, {"glow", Scene::kGlow}});
    EXPECT_TRUE(screenshot.filtered == ValuesOf<uint8_t>(expected[0]));
  }
}

TEST(LiveFilter, FilteringLeavesTheWindowsStateAsItWas) {
  ASSERT_TRUE(glfwInit());
  glfwWindowHint(GLFW_CLIENT_API, GLFW_OPENGL_ES_API);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  GLFWwindow* handle = glfwCreateWindow(2 * Scene::kWidth, Scene::kHeight, "", nullptr, nullptr);
  ASSERT_NE(handle, nullptr);
  glfwMakeContextCurrent(handle);
  const FindFunction find = [](const char* name) {
    return reinterpret_cast<void*>(glfwGetProcAddress(name));
  };
  // It outlives the context on purpose.
  const Scene scene(find);
  for (const float seconds : {0.0F, 1.0F}) {
    scene.Paint(seconds);
    const GLState before = ReadGLState(find);
    EXPECT_EQ(before.at("error")[0], GL_NO_ERROR);
    scene.Filter();
    EXPECT_EQ(ReadGLState(find), before);
    scene.Show();
  }
  glfwTerminate();
}

TEST(LiveFilter, SaysSoIfThereIsNoDisplay) {
  const Outcome outcome = RunLiveFilter("", "-u DISPLAY -u WAYLAND_DISPLAY");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.messages, testing::HasSubstr("needs a display"));
}

TEST(LiveFilter, ExplainsItsUsage) {
  const Outcome outcome = RunLiveFilter("many");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.messages, testing::HasSubstr("usage"));
}

}  // namespace
}  // namespace codegen
