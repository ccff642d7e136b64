#include "runtime/cpu/cpu_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "codegen/support/error.h"
#include "runtime/cpu/thread_pool.h"

namespace codegen {
namespace {

// A worker takes this fraction of its fair share of what remains, so that a slow or late thread
// delays the launch by little while most ranges are long.
constexpr int64_t kSharesPerWorker = 4;

// The host program may flush denormals, round upwards or trap on NaN. Kernels do none of these.
class DefaultFloatEnvironment {
 public:
#ifdef __x86_64__
  // Kernels do not use the x87 unit, whose state takes longer to swap than a small launch does.
  DefaultFloatEnvironment() { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatEnvironment() { _mm_setcsr(saved_); }
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
#endif
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
#ifdef __x86_64__
  unsigned saved_ = _mm_getcsr();
#else
  std::fenv_t saved_{};
#endif
};

// What a launching thread keeps between launches, so that a launch allocates nothing.
struct LaunchMemory {
  std::vector<void*> args;
  std::vector<uint64_t> scalars;
  std::shared_ptr<Memory> scratch;

  std::byte* Scratch(uint64_t bytes_per_worker, int workers) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(bytes_per_worker, workers, &bytes) || bytes > INT64_MAX) {
      throw Error(fmt::format("cannot allocate {} bytes for each of {} threads", bytes_per_worker,
                              workers));
    }
    if (!scratch || scratch->bytes() < bytes) {
      scratch = nullptr;
      scratch = HostDevice()->AllocatePadded(static_cast<int64_t>(bytes));
    }
    return scratch->host_data();
  }
};

class CpuKernel final : public DeviceKernel {
 public:
  CpuKernel(TaskFunction* function, const KernelSignature& signature) : function_(function) {
    for (const KernelParam& param : signature.params) kinds_.push_back(param.kind);
  }

  void Launch(const std::array<int64_t, 3>& groups,
              std::span<const KernelArgument> arguments) override {
    struct {
      int64_t tasks = 0;
      int workers = 0;
      void* const* args = nullptr;
      std::atomic<int64_t> next = 0;
    } job;
    job.tasks = groups[0];
    job.workers = static_cast<int>(std::min<int64_t>(CpuThreadCount(), job.tasks));
    job.args = BindArguments(arguments, job.workers);
    RunOnThreads(job.workers, [this, &job](int worker) {
      const DefaultFloatEnvironment environment;
      const int64_t shares = job.workers == 1 ? 1 : job.workers * kSharesPerWorker;
      for (int64_t begin = job.next; begin < job.tasks;) {
        const int64_t end = begin + std::max<int64_t>(1, (job.tasks - begin) / shares);
        if (!job.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        function_(job.args + worker * kinds_.size(), begin, end);
        begin = job.next;
      }
    });
  }

 private:
  // One row of arguments for each worker. The rows differ only in their scratch memory.
  void* const* BindArguments(std::span<const KernelArgument> arguments, int workers) const {
    thread_local LaunchMemory memory;
    uint64_t scratch_bytes = 0;
    memory.scalars.clear();
    for (size_t i = 0; i < kinds_.size(); ++i) {
      memory.scalars.push_back(arguments[i].bits);
      if (kinds_[i] == ParamKind::kScratch &&
          __builtin_add_overflow(scratch_bytes, arguments[i].bits, &scratch_bytes)) {
        scratch_bytes = UINT64_MAX;
      }
    }
    std::byte* scratch = memory.Scratch(scratch_bytes, workers);
    memory.args.clear();
    for (int worker = 0; worker < workers; ++worker) {
      for (size_t i = 0; i < kinds_.size(); ++i) {
        if (kinds_[i] == ParamKind::kScalar) {
          memory.args.push_back(&memory.scalars[i]);
        } else if (kinds_[i] == ParamKind::kScratch) {
          memory.args.push_back(scratch);
          scratch += arguments[i].bits;
        } else {
          memory.args.push_back(arguments[i].memory->host_data());
        }
      }
    }
    return memory.args.data();
  }

  TaskFunction* function_;
  std::vector<ParamKind> kinds_;
};

}  // namespace

std::unique_ptr<DeviceKernel> MakeCpuKernel(TaskFunction* function,
                                            const KernelSignature& signature) {
  return std::make_unique<CpuKernel>(function, signature);
}

}  // namespace codegen
