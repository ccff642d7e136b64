#include "runtime/opencl/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "codegen/runtime/driver_support.h"
#include "runtime/opencl/conventions.h"
#include "runtime/opencl/memory.h"
#include "runtime/strides.h"

namespace codegen::opencl {
namespace {

// Images are stored in tiles, so a group of fragments covers a block rather than a row.
constexpr int64_t kFragmentColumns = 32;
constexpr int64_t kFragmentRows = 4;

struct Range {
  std::array<size_t, 3> global = {1, 1, 1};
  std::array<size_t, 3> local = {1, 1, 1};
};

// What a program's code allows of a launch over an image.
struct ImageLaunch {
  bool strides = false;
  bool has_partial_groups = false;
};

class ClKernel final : public DeviceKernel {
 public:
  ClKernel(std::shared_ptr<const Queue> queue, cl_program program, KernelSignature signature,
           ImageLaunch image_launch)
      : queue_(std::move(queue)),
        image_launch_(image_launch),
        signature_(std::move(signature)),
        kernel_(Create("find the kernel " + signature_.name, Cl().CreateKernel, program,
                       signature_.name.c_str())) {
    cl_uint position = 0;
    for (const KernelParam& param : signature_.params) {
      positions_.push_back(position);
      position += IsImage(param) && param.access == Access::kInOut ? 2 : 1;
    }
    positions_.push_back(position);
  }

  void Launch(const std::array<int64_t, 3>& groups,
              std::span<const KernelArgument> arguments) override {
    // A kernel's arguments are state that all threads share.
    const std::lock_guard lock(mutex_);
    RequireOneWrittenForm(arguments);
    // Inputs come first, since taking memory for writing outdates its other forms.
    for (size_t i = 0; i < arguments.size(); ++i) BindInput(i, arguments[i]);
    for (size_t i = 0; i < arguments.size(); ++i) BindOutput(i, arguments[i]);
    if (signature_.kind == KernelKind::kFragment) {
      const std::array extent = {static_cast<cl_int>(groups[0]), static_cast<cl_int>(groups[1])};
      Set(positions_.back(), sizeof(extent), extent.data());
    }

    const Range range =
        signature_.kind == KernelKind::kFragment ? FragmentRange(groups) : ComputeRange(groups);
    const cl_int status =
        Cl().EnqueueNDRangeKernel(queue_->commands.get(), kernel_.get(), 3, nullptr,
                                  range.global.data(), range.local.data(), 0, nullptr, nullptr);
    bound_.clear();
    if (status != CL_SUCCESS) {
      Check(status, fmt::format("launch {} on {} work-items in groups of {}", signature_.name,
                                fmt::join(range.global, " x "), fmt::join(range.local, " x ")));
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (IsWritten(i)) MemoryOf(arguments[i]).Commit();
    }
  }

 private:
  ClMemory& MemoryOf(const KernelArgument& argument) const {
    return ClMemory::From(*argument.memory, *queue_);
  }
  bool IsWritten(size_t i) const {
    const KernelParam& param = signature_.params[i];
    return param.kind != ParamKind::kScalar && HasWriteArgument(param);
  }

  void RequireOneWrittenForm(std::span<const KernelArgument> arguments) const {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const KernelParam& param = signature_.params[i];
      if (!param.is_aliased || !IsImage(param) || !IsWritten(i)) continue;
      for (size_t other = 0; other < arguments.size(); ++other) {
        if (other == i || !IsWritten(other) || arguments[other].memory != arguments[i].memory)
          continue;
        throw UnsupportedError("view",
                               fmt::format("{} writes '{}' as an image and through another view",
                                           signature_.name, param.name));
      }
    }
  }

  void BindInput(size_t i, const KernelArgument& argument) {
    const KernelParam& param = signature_.params[i];
    if (param.kind == ParamKind::kScalar) {
      static_assert(std::endian::native == std::endian::little);
      return Set(positions_[i], param.type.bytes(), &argument.bits);
    }
    ClMemory& memory = MemoryOf(argument);
    if (IsImage(param) && HasReadArgument(param)) {
      const ImageShape shape = ImageShape::Of(param, argument);
      const bool may_change = IsWritten(i) || param.is_aliased;
      Bind(positions_[i], may_change ? memory.Snapshot(shape) : memory.Read(shape));
    } else if (!IsWritten(i)) {
      Bind(positions_[i], memory.Read());
    }
  }

  void BindOutput(size_t i, const KernelArgument& argument) {
    if (!IsWritten(i)) return;
    const KernelParam& param = signature_.params[i];
    if (!IsImage(param)) return Bind(positions_[i], MemoryOf(argument).Write());
    Bind(positions_[i] + (HasReadArgument(param) ? 1 : 0),
         MemoryOf(argument).Write(ImageShape::Of(param, argument)));
  }

  void Bind(cl_uint position, SharedMem object) {
    cl_mem handle = bound_.emplace_back(std::move(object)).get();
    Set(position, sizeof(cl_mem), static_cast<const void*>(&handle));
  }

  void Set(cl_uint position, size_t bytes, const void* value) {
    Check(Cl().SetKernelArg(kernel_.get(), position, bytes, value), "set a kernel's argument");
  }

  Range ComputeRange(const std::array<int64_t, 3>& groups) const {
    Range range;
    for (size_t d = 0; d < groups.size(); ++d) {
      range.local[d] = signature_.group_size[d];
      range.global[d] = groups[d] * (signature_.counts_threads ? 1 : range.local[d]);
    }
    return range;
  }

  // The kernel itself ignores the work-items that lie beyond its texels.
  Range FragmentRange(const std::array<int64_t, 3>& texels) const {
    const bool is_folded = IsFolded(signature_);
    const int64_t side = image_launch_.strides ? kImageGridSide : INT64_MAX;
    const int64_t width = std::min(texels[0], is_folded ? kFoldWidth : side);
    const int64_t height =
        is_folded ? (texels[0] + kFoldWidth - 1) / kFoldWidth : std::min(texels[1], side);
    const auto most = static_cast<int64_t>(std::bit_floor(unsigned(queue_->device.max_group_size)));
    const int64_t columns = std::min(kFragmentColumns, most);
    const int64_t rows = std::min(kFragmentRows, most / columns);
    const auto items = [&](int64_t count, int64_t group) {
      return size_t(image_launch_.has_partial_groups ? count : RoundUp(count, group));
    };
    return {{items(width, columns), items(height, rows), 1}, {size_t(columns), size_t(rows), 1}};
  }

  std::shared_ptr<const Queue> queue_;
  ImageLaunch image_launch_;
  KernelSignature signature_;
  Owned<cl_kernel> kernel_;
  // Of each parameter's first argument, and then of the `int2` of texels that ends a fragment
  // kernel's.
  std::vector<cl_uint> positions_;
  std::mutex mutex_;
  // Setting an argument does not keep it alive; enqueuing does.
  std::vector<SharedMem> bound_;
};

std::string BuildOptionsFor(const DeviceCode& code, const Capabilities& device) {
  const auto needs = [&](const char* feature) { return code.required_features.contains(feature); };
  // Some drivers print a count of warnings to the program's own stderr.
  return fmt::format("-w -cl-std={}{}", needs(kPartialGroups) ? device.newest_language : "CL1.2",
                     needs(kExactDivision) ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

class ClProgram final : public DeviceProgram {
 public:
  ClProgram(std::shared_ptr<const Queue> queue, const DeviceCode& code)
      : queue_(std::move(queue)),
        image_launch_{code.required_features.contains(kLongLoops),
                      code.required_features.contains(kPartialGroups)} {
    const char* source = code.source.c_str();
    program_ = Create("create a program", Cl().CreateProgramWithSource, queue_->context.get(), 1U,
                      &source, nullptr);
    const Capabilities& device = queue_->device;
    const cl_int status = Cl().BuildProgram(
        program_.get(), 1, &device.id, BuildOptionsFor(code, device).c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      throw BuildFailure(
          "the OpenCL driver",
          QueryText(Cl().GetProgramBuildInfo, program_.get(), device.id, CL_PROGRAM_BUILD_LOG),
          code.source);
    }
    Check(status, "build a program");
  }

  // PoCL compiles a kernel as it starts it, and crashes if the process exits meanwhile. A caller's
  // queue may be waiting for the caller.
  ~ClProgram() override {
    if (!queue_->is_adopted && !IsForked()) Cl().Finish(queue_->commands.get());
  }

  std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
    return std::make_unique<ClKernel>(queue_, program_.get(), signature, image_launch_);
  }

 private:
  std::shared_ptr<const Queue> queue_;
  ImageLaunch image_launch_;
  Owned<cl_program> program_;
};

}  // namespace

std::unique_ptr<DeviceProgram> BuildProgram(std::shared_ptr<const Queue> queue,
                                            const DeviceCode& code) {
  return std::make_unique<ClProgram>(std::move(queue), code);
}

}  // namespace codegen::opencl
