#include "runtime/module/call_frame.h"

#include <utility>

namespace codegen {

FramePool::Lease::Lease(FramePool& pool) : pool_(pool) {
  const std::lock_guard lock(pool_.mutex_);
  if (pool_.idle_.empty()) {
    frame_ = std::make_unique<CallFrame>();
    return;
  }
  frame_ = std::move(pool_.idle_.back());
  pool_.idle_.pop_back();
}

FramePool::Lease::~Lease() {
  frame_->arguments.clear();
  frame_->staged.clear();
  frame_->slices.clear();
  const std::lock_guard lock(pool_.mutex_);
  pool_.idle_.push_back(std::move(frame_));
}

}  // namespace codegen
