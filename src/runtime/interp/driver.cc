#include <fmt/core.h>

#include "codegen/runtime/device.h"
#include "codegen/support/error.h"

namespace codegen {

// The interpreter works on host tensors, so its one device is the host.
void RegisterInterpreterDriver() {
  Driver driver;
  driver.list = [] { return std::vector{HostDevice()->info()}; };
  driver.open = [](int index) {
    if (index != 0) throw Error(fmt::format("interp has no device {}", index));
    return HostDevice();
  };
  RegisterDriver("interp", driver);
}

}  // namespace codegen
