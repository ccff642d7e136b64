#include <fmt/core.h>

#include <memory>
#include <optional>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/support/error.h"
#include "runtime/opengl/device.h"
#include "runtime/opengl/headless.h"

namespace codegen {

std::optional<opengl::Capabilities> opengl::FindCapabilities(int64_t index) {
  try {
    const auto& contexts = HeadlessContexts();
    if (index >= 0 && index < std::ssize(contexts)) return contexts[index]->capabilities();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): opening the device reports it.
  }
  return std::nullopt;
}

void RegisterOpenGLDriver() {
  Driver driver;
  driver.list = [] {
    std::vector<DeviceInfo> devices;
    for (const auto& context : opengl::HeadlessContexts()) {
      devices.push_back(context->capabilities().info);
    }
    return devices;
  };
  driver.open = [](int index) -> std::shared_ptr<Device> {
    const auto& contexts = opengl::HeadlessContexts();
    if (index >= std::ssize(contexts)) {
      throw Error(fmt::format("opengl has no device {}; it has {}", index, contexts.size()));
    }
    return std::make_shared<opengl::GLDevice>(contexts[index]);
  };
  RegisterDriver("opengl", driver);
}

}  // namespace codegen
