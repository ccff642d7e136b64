#include "codegen/runtime/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/support/error.h"
#include "runtime/faults.h"
#include "runtime/strides.h"

namespace codegen {

Device::Device() : state_(std::make_unique<State>()) {}
Device::~Device() = default;

void Device::Copy(Memory& to, Memory& from, size_t bytes) {
  const std::shared_ptr<Memory> staging = HostDevice()->AllocatePadded(static_cast<int64_t>(bytes));
  Download(from, 0, {staging->host_data(), bytes});
  Upload(to, 0, {staging->host_data(), bytes});
}

void Device::Zero(Memory& memory) {
  const std::shared_ptr<Memory> zeros = HostDevice()->Allocate(memory.bytes());
  HostDevice()->Zero(*zeros);
  Upload(memory, 0, {zeros->host_data(), memory.bytes()});
}

std::shared_ptr<Memory> Device::Slice(const std::shared_ptr<Memory>& /*memory*/, size_t /*offset*/,
                                      size_t /*bytes*/) {
  return nullptr;
}

std::shared_ptr<Memory> Device::AllocatePadded(int64_t bytes) {
  RequireSameProcess(*this);
  const uint64_t limit = std::min<uint64_t>(info().max_allocation_bytes, kMaxTensorBytes);
  if (bytes < 0 || static_cast<uint64_t>(bytes) > limit) {
    throw Error(fmt::format("cannot allocate {} bytes on {}, whose limit is {}", bytes, info().name,
                            limit));
  }
  std::shared_ptr<Memory> memory =
      Allocate(RoundUp(std::max<int64_t>(bytes, 1), kAllocationPadding));
  memory->used_bytes_ = bytes;
  return memory;
}

void Device::Synchronize() {
  RequireSameProcess(*this);
  Wait();
  // Held throughout, so that no thread returns while another is still reading its status.
  const std::lock_guard lock(state_->mutex);
  std::string messages;
  for (const auto& status : state_->watched) {
    const std::string message = status->Take(*this);
    if (!message.empty()) messages += (messages.empty() ? "" : "\n") + message;
  }
  state_->watched.clear();
  if (!messages.empty()) throw Error(messages);
}

}  // namespace codegen
