#include "runtime/faults.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <utility>

#include "codegen/support/error.h"

namespace codegen {

FaultStatus::FaultStatus(Device& device, std::vector<std::string> messages)
    : memory_(device.AllocatePadded(sizeof(uint32_t))), messages_(std::move(messages)) {
  device.Zero(*memory_);
}

std::string FaultStatus::Take(Device& device) const {
  uint32_t code = 0;
  device.Download(*memory_, 0, std::as_writable_bytes(std::span(&code, 1)));
  if (code == 0) return "";
  device.Zero(*memory_);
  if (code > messages_.size()) return fmt::format("a kernel raised the unknown fault {}", code);
  return messages_[code - 1];
}

int ProcessGeneration() {
  static int generation = 0;
  [[maybe_unused]] static const int kHandler =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation;
}

void RequireSameProcess(const Device& device) {
  if (device.is_host() || device.state().generation == ProcessGeneration()) return;
  throw Error(fmt::format("{} cannot be used after a fork", device.info().name));
}

void Device::State::Watch(const std::shared_ptr<FaultStatus>& status) {
  const std::lock_guard lock(mutex);
  if (std::find(watched.begin(), watched.end(), status) == watched.end()) watched.push_back(status);
}

}  // namespace codegen
