#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "codegen/runtime/device.h"

namespace codegen {

// The buffer in which kernels report a fault, with the meaning of its codes.
class FaultStatus {
 public:
  // Code c means messages[c - 1].
  FaultStatus(Device& device, std::vector<std::string> messages);

  Memory& memory() const { return *memory_; }
  // Waits for the kernels. Gives the message of a fault and clears it, or gives "".
  std::string Take(Device& device) const;

 private:
  std::shared_ptr<Memory> memory_;
  std::vector<std::string> messages_;
};

// How many forks lie between the first process and this one.
int ProcessGeneration();

struct Device::State {
  // Has the next Synchronize look at `status`. Call it after the kernels are enqueued.
  void Watch(const std::shared_ptr<FaultStatus>& status);

  std::mutex mutex;
  std::vector<std::shared_ptr<FaultStatus>> watched;
  // The backends whose drivers have opened this device. Empty for an adopted one.
  std::set<std::string> backends;
  int generation = ProcessGeneration();
};

// A driver's threads do not survive a fork, and a call that waited for them would hang. So this
// throws Error in the child, unless the device is the host.
void RequireSameProcess(const Device& device);

}  // namespace codegen
