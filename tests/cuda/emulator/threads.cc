#include "threads.h"

#include <ucontext.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.
extern "C" {
struct Dim3 {
  unsigned x, y, z;
};
Dim3 threadIdx;
Dim3 blockIdx;
}
// NOLINTEND(readability-identifier-naming)

namespace emulator {
namespace {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxThreads = 1024;
constexpr size_t kStackBytes = size_t{256} * 1024;

struct Meeting {
  unsigned arrived = 0;
  unsigned round = 0;
};

struct Thread {
  ucontext_t context;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  uint64_t shuffled = 0;
  bool is_done = false;
};

struct Block {
  std::mutex mutex;
  void (*kernel)(void**) = nullptr;
  void** args = nullptr;
  unsigned size = 0;
  ucontext_t scheduler;
  std::vector<Thread> threads{kMaxThreads};
  Meeting barrier;
  std::vector<Meeting> warps;
  bool has_advanced = false;
};

Block& TheBlock() {
  static Block block;
  return block;
}

void Meet(Meeting& meeting, unsigned members) {
  Block& block = TheBlock();
  block.has_advanced = true;
  const unsigned round = meeting.round;
  if (++meeting.arrived == members) meeting = {0, round + 1};
  while (meeting.round == round) swapcontext(&block.threads[threadIdx.x].context, &block.scheduler);
}

void RunThread() {
  Block& block = TheBlock();
  block.kernel(block.args);
  block.threads[threadIdx.x].is_done = true;
  block.has_advanced = true;
}

void Restart(Thread& thread, ucontext_t& scheduler) {
  getcontext(&thread.context);
  thread.context.uc_stack = {thread.stack.get(), 0, kStackBytes};
  thread.context.uc_link = &scheduler;
  thread.is_done = false;
  makecontext(&thread.context, RunThread, 0);
}

bool RunBlock(Block& block) {
  block.barrier = {};
  block.warps.assign(kMaxThreads / kWarpSize, {});
  for (unsigned t = 0; t < block.size; ++t) Restart(block.threads[t], block.scheduler);
  for (bool is_done = false; !is_done;) {
    is_done = true;
    block.has_advanced = false;
    for (threadIdx.x = 0; threadIdx.x < block.size; ++threadIdx.x) {
      Thread& thread = block.threads[threadIdx.x];
      if (!thread.is_done) swapcontext(&block.scheduler, &thread.context);
      is_done = is_done && thread.is_done;
    }
    if (!block.has_advanced) return false;
  }
  return true;
}

}  // namespace

bool RunGrid(void (*kernel)(void**), void** args, unsigned blocks, unsigned threads) {
  Block& block = TheBlock();
  const std::lock_guard lock(block.mutex);
  block.kernel = kernel;
  block.args = args;
  block.size = threads;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    if (!RunBlock(block)) return false;
  }
  return true;
}

extern "C" void EmulateBarrier() { Meet(TheBlock().barrier, TheBlock().size); }

extern "C" uint64_t EmulateShuffle(uint64_t bits, int distance) {
  Block& block = TheBlock();
  Meeting& warp = block.warps[threadIdx.x / kWarpSize];
  block.threads[threadIdx.x].shuffled = bits;
  Meet(warp, kWarpSize);
  bits = block.threads[threadIdx.x ^ distance].shuffled;
  Meet(warp, kWarpSize);
  return bits;
}

}  // namespace emulator
