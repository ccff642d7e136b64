#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/runtime/module.h"
#include "runtime/faults.h"

namespace codegen {

// What a call's kernels do with one parameter or workspace buffer.
struct BufferUse {
  bool is_used = false;
  // The most bytes that a kernel sees, which may run into the padding.
  int64_t reach = 0;
  // The widest element type that a kernel sees.
  int alignment = 1;
  Memory* memory = nullptr;
};

struct PlannedLaunch {
  // In VariantPlan::calls.
  int call = 0;
  std::array<int64_t, 3> groups = {};
};

// The state of one call. Frames are pooled, so that a later call allocates nothing.
struct CallFrame {
  // By parameter. Null for an output that is yet to be allocated.
  std::vector<const Argument*> arguments;
  // By parameter: the copy that stands in for a tensor that kernels cannot use as it is.
  std::vector<Tensor> staged;
  // Parts of the caller's memory, kept until the call ends.
  std::vector<std::shared_ptr<Memory>> slices;

  std::vector<uint64_t> slots;
  // By symbol: the parameter that bound it, or -1.
  std::vector<int> binders;

  // The last rehearsal: its function, its parameters and symbols, and all that followed from those.
  const void* rehearsed_function = nullptr;
  std::vector<uint64_t> rehearsed_values;
  size_t variant = 0;
  // Numbered as CallArgument::buffer.
  std::vector<BufferUse> buffers;
  // By KernelCall: whether this call launches it.
  std::vector<bool> launched;
  bool can_fault = false;
  // The launches in order, if they are few enough to be kept, and their arguments end to end.
  std::optional<std::vector<PlannedLaunch>> launches;
  std::vector<KernelArgument> kernel_arguments;

  // These two last from call to call.
  std::vector<std::shared_ptr<Memory>> workspace;
  std::shared_ptr<FaultStatus> status;

  const Tensor& tensor(size_t parameter) const { return std::get<Tensor>(*arguments[parameter]); }
};

// Gives each concurrent call a frame of its own. A frame can go to the next call while its kernels
// are still queued, because a device runs its work in order.
class FramePool {
 public:
  class Lease {
   public:
    explicit Lease(FramePool& pool);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    CallFrame& operator*() const { return *frame_; }

   private:
    FramePool& pool_;
    std::unique_ptr<CallFrame> frame_;
  };

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<CallFrame>> idle_;
};

}  // namespace codegen
