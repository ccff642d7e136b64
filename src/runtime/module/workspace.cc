#include "runtime/module/workspace.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/support/error.h"
#include "runtime/module/arguments.h"
#include "runtime/module/staging.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

// The coarsest alignment that an OpenCL device is known to ask of a sub-buffer.
constexpr int64_t kWorkspaceAlignment = 512;
// What malloc gives.
constexpr int64_t kHostAlignment = 16;

int64_t PaddedSize(const BufferUse& use) {
  return use.is_used ? RoundUp(std::max<int64_t>(use.reach, 1), kWorkspaceAlignment) : 0;
}

void CheckGivenWorkspace(const FunctionPlan& plan, const Device& device, const Tensor& workspace,
                         const CallFrame& frame) {
  const auto require = [&](bool holds, const auto& describe) {
    if (!holds) FailCall(plan, "the workspace must " + describe());
  };
  const Device& holder = *workspace.device();
  require(&holder == &device || (holder.is_host() && device.is_host()), [&] {
    return fmt::format("be on {}, but is on {}", device.info().name, holder.info().name);
  });
  const int64_t needed = WorkspaceSize(plan, frame);
  require(workspace.is_dense() && workspace.bytes() >= needed, [&] {
    return fmt::format("be dense and hold {} bytes, but is {}", needed, workspace.Describe());
  });
  const int64_t alignment = device.is_host() ? kHostAlignment : kAllocationPadding;
  require((workspace.memory()->address().offset + workspace.byte_offset()) % alignment == 0,
          [&] { return fmt::format("be aligned to {} bytes", alignment); });
  for (size_t i = 0; i < plan.parameters.size(); ++i) {
    require(!plan.parameters[i].is_buffer || !Overlap(workspace, frame.tensor(i)),
            [&] { return fmt::format("not overlap argument '{}'", plan.parameters[i].name); });
  }
}

}  // namespace

int64_t WorkspaceSize(const FunctionPlan& plan, const CallFrame& frame) {
  int64_t total = 0;
  for (size_t i = plan.parameters.size(); i < frame.buffers.size(); ++i) {
    total += PaddedSize(frame.buffers[i]);
    if (total > kMaxTensorBytes) {
      FailCall(plan, "the workspace is too large to allocate" + DescribeValues(plan, frame));
    }
  }
  return total;
}

void UsePooledWorkspace(const FunctionPlan& plan, Device& device, CallFrame& frame) {
  const std::vector<std::string>& names = plan.variants[frame.variant].workspace;
  frame.workspace.resize(std::max(frame.workspace.size(), names.size()));
  for (size_t i = 0; i < names.size(); ++i) {
    BufferUse& use = frame.buffers[plan.parameters.size() + i];
    std::shared_ptr<Memory>& pooled = frame.workspace[i];
    if (use.is_used && (!pooled || static_cast<int64_t>(pooled->bytes()) < use.reach)) {
      pooled = nullptr;
      try {
        pooled = device.AllocatePadded(use.reach);
      } catch (const Error& error) {
        FailCall(plan, fmt::format("buffer '{}'{}: {}", names[i], DescribeValues(plan, frame),
                                   error.what()));
      }
    }
    use.memory = pooled.get();
  }
}

void UseGivenWorkspace(const FunctionPlan& plan, const Device& device, const Tensor& workspace,
                       CallFrame& frame) {
  CheckGivenWorkspace(plan, device, workspace, frame);
  int64_t offset = workspace.byte_offset();
  const bool is_shared = frame.buffers.size() > plan.parameters.size() + 1;
  for (size_t i = plan.parameters.size(); i < frame.buffers.size(); ++i) {
    BufferUse& use = frame.buffers[i];
    if (!use.is_used) continue;
    const int64_t bytes = PaddedSize(use);
    // The first part is a slice as well: OpenCL forbids writing a buffer beside its sub-buffers.
    const bool is_whole = offset == 0 && !is_shared;
    use.memory = is_whole ? workspace.memory().get() : SliceOf(workspace, offset, bytes, frame);
    if (use.memory == nullptr) {
      FailCall(plan, fmt::format("{} cannot divide this workspace into buffers; leave it out",
                                 device.info().name));
    }
    offset += bytes;
  }
}

}  // namespace codegen
