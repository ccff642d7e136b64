#include <bit>
#include <map>
#include <mutex>
#include <vector>

#include "codegen/runtime/driver_support.h"
#include "runtime/strides.h"

namespace codegen {

class MemoryPool::Impl {
 public:
  using Block = std::shared_ptr<std::byte>;

  explicit Impl(Source source) : source_(std::move(source)) {}

  Block Take(size_t bytes) {
    std::unique_lock lock(mutex_);
    if (std::vector<Block>& idle = idle_[bytes]; !idle.empty()) {
      Block block = std::move(idle.back());
      idle.pop_back();
      idle_bytes_ -= bytes;
      return block;
    }
    try {
      return source_(bytes);
    } catch (const Error&) {
      Clear();
      return source_(bytes);
    }
  }

  void Give(Block block, size_t bytes) {
    constexpr size_t kMostIdleBytes = size_t{1} << 30;
    const std::lock_guard lock(mutex_);
    if (bytes > kMostIdleBytes) return;
    if (wait_) wait_();
    // Sizes that are no longer asked for must not fill the pool for good.
    if (idle_bytes_ + bytes > kMostIdleBytes) Clear();
    idle_[bytes].push_back(std::move(block));
    idle_bytes_ += bytes;
  }

  void WaitAtRelease(std::function<void()> wait) {
    const std::lock_guard lock(mutex_);
    wait_ = std::move(wait);
  }

 private:
  void Clear() {
    idle_.clear();
    idle_bytes_ = 0;
  }

  Source source_;
  std::mutex mutex_;
  std::function<void()> wait_;
  std::map<size_t, std::vector<Block>> idle_;
  size_t idle_bytes_ = 0;
};

MemoryPool::MemoryPool(Source source) : impl_(std::make_shared<Impl>(std::move(source))) {}

std::shared_ptr<Memory> MemoryPool::Allocate(size_t bytes) {
  class Lease final : public PointerMemory {
   public:
    Lease(std::shared_ptr<Impl> pool, Impl::Block block, size_t bytes, size_t block_bytes)
        : PointerMemory(block.get(), bytes, nullptr),
          pool_(std::move(pool)),
          block_(std::move(block)),
          block_bytes_(block_bytes) {}
    ~Lease() override { pool_->Give(std::move(block_), block_bytes_); }

   private:
    std::shared_ptr<Impl> pool_;
    Impl::Block block_;
    size_t block_bytes_;
  };
  // Sixteen sizes to each power of two, so that shapes that differ a little share blocks.
  const auto step = static_cast<int64_t>(std::max<size_t>(std::bit_floor(bytes) / 16, 512));
  const size_t block_bytes = RoundUp(static_cast<int64_t>(bytes), step);
  return std::make_shared<Lease>(impl_, impl_->Take(block_bytes), bytes, block_bytes);
}

void MemoryPool::WaitAtRelease(std::function<void()> wait) {
  impl_->WaitAtRelease(std::move(wait));
}

}  // namespace codegen
