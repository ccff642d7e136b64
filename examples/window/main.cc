// Filters a moving picture inside a window's own OpenGL ES context. Escape closes the window.

#define GLFW_INCLUDE_ES3
#include <GLFW/glfw3.h>

#include <charconv>
#include <fstream>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "scene.h"

namespace window {
namespace {

constexpr int kWindowWidth = 2 * Scene::kWidth;
constexpr float kFramesPerSecond = 60;

struct Options {
  int frames = 0;
  std::string screenshot;
};

std::runtime_error GlfwFailure(const std::string& what) {
  const char* reason = nullptr;
  glfwGetError(&reason);
  return std::runtime_error(what + ": " + (reason != nullptr ? reason : "GLFW gives no reason"));
}

// A window whose context is current.
class Window {
 public:
  Window() {
    if (glfwInit() != GLFW_TRUE) throw GlfwFailure("this example needs a display");
    glfwWindowHint(GLFW_CLIENT_API, GLFW_OPENGL_ES_API);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_RESIZABLE, GLFW_FALSE);
    handle_ = glfwCreateWindow(kWindowWidth, Scene::kHeight, "codegen", nullptr, nullptr);
    if (handle_ == nullptr) throw GlfwFailure("cannot open a window with OpenGL ES 3");
    glfwMakeContextCurrent(handle_);
    glfwSwapInterval(1);
  }
  ~Window() { glfwTerminate(); }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  // False once the user has closed the window.
  bool Present() const {
    glfwSwapBuffers(handle_);
    glfwPollEvents();
    return !glfwWindowShouldClose(handle_) && glfwGetKey(handle_, GLFW_KEY_ESCAPE) != GLFW_PRESS;
  }

 private:
  GLFWwindow* handle_ = nullptr;
};

// The only read-back in this program.
void SaveScreenshot(const std::string& path) {
  std::vector<char> pixels(size_t{4} * kWindowWidth * Scene::kHeight);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
  glReadPixels(0, 0, kWindowWidth, Scene::kHeight, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << kWindowWidth << ' ' << Scene::kHeight << "\n255\n";
  for (size_t row = Scene::kHeight; row-- > 0;) {
    for (size_t x = 0; x < kWindowWidth; ++x) file.write(&pixels[4 * (row * kWindowWidth + x)], 3);
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void Run(const Options& options) {
  const Window window;
  const Scene scene(
      [](const char* name) { return reinterpret_cast<void*>(glfwGetProcAddress(name)); });
  for (int frame = 1;; ++frame) {
    scene.Paint(options.frames > 0 ? static_cast<float>(frame) / kFramesPerSecond
                                   : static_cast<float>(glfwGetTime()));
    scene.Filter();
    scene.Show();
    const bool is_last = frame == options.frames;
    if (is_last && !options.screenshot.empty()) SaveScreenshot(options.screenshot);
    if (!window.Present() || is_last) return;
  }
}

std::optional<Options> ParseOptions(const std::vector<std::string>& words) {
  if (words.empty()) return Options();
  Options options;
  const char* end = words[0].data() + words[0].size();
  const bool is_number = std::from_chars(words[0].data(), end, options.frames).ptr == end;
  if (!is_number || options.frames <= 0 || words.size() > 2) return std::nullopt;
  if (words.size() == 2) options.screenshot = words[1];
  return options;
}

}  // namespace
}  // namespace window

int main(int argc, char** argv) try {
  const auto options = window::ParseOptions({argv + 1, argv + argc});
  if (!options) {
    std::cerr << "usage: live_filter [FRAMES [SCREENSHOT.ppm]]\n";
    return 2;
  }
  window::Run(*options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "live_filter: " << error.what() << '\n';
  return 1;
}
