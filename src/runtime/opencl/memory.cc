#include "runtime/opencl/memory.h"

#include <algorithm>
#include <utility>

#include "codegen/support/error.h"

namespace codegen::opencl {
namespace {

// Pooled workspace takes a new shape for each size, and must not keep them all.
constexpr size_t kMaxImages = 3;

}  // namespace

ClMemory::ClMemory(std::shared_ptr<const Queue> queue, size_t bytes)
    : Memory(bytes), queue_(std::move(queue)) {}

ClMemory::ClMemory(std::shared_ptr<const Queue> queue, Owned<cl_mem> object, size_t bytes,
                   const std::optional<ImageShape>& shape)
    : Memory(bytes), queue_(std::move(queue)), root_(object.get()) {
  is_read_only_ =
      (Query<cl_mem_flags>(Cl().GetMemObjectInfo, root_, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0;
  if (!shape) host_pointer_ = Query<void*>(Cl().GetMemObjectInfo, root_, CL_MEM_HOST_PTR);
  if (auto* parent = Query<cl_mem>(Cl().GetMemObjectInfo, root_, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    root_offset_ = Query<size_t>(Cl().GetMemObjectInfo, root_, CL_MEM_OFFSET);
    root_ = parent;
  }
  home_ = shape ? images_.emplace_back(std::make_unique<Form>()).get() : &buffer_;
  home_->shape = shape;
  home_->object = std::move(object);
}

ClMemory& ClMemory::From(Memory& memory, const Queue& queue) {
  auto* own = dynamic_cast<ClMemory*>(&memory);
  if (own == nullptr || own->queue_.get() != &queue) throw Error("the memory is another device's");
  return *own;
}

Memory::Address ClMemory::address() const {
  // A CPU's kernels work on that memory itself, so its alignment counts.
  if (host_pointer_ != nullptr) return {nullptr, reinterpret_cast<uintptr_t>(host_pointer_)};
  const std::lock_guard lock(mutex_);
  return root_ != nullptr ? Address{root_, root_offset_} : Memory::address();
}

ClMemory::Form& ClMemory::FormOf(const std::optional<ImageShape>& shape) {
  if (!shape) {
    if (buffer_.object) return buffer_;
    buffer_.object = Create("allocate a buffer", Cl().CreateBuffer, queue_->context.get(),
                            CL_MEM_READ_WRITE, bytes(), nullptr);
    return buffer_;
  }
  for (const auto& image : images_) {
    if (image->shape == shape) return *image;
  }
  if (images_.size() == kMaxImages) {
    images_.erase(std::ranges::find_if(images_, [&](const auto& image) {
      return image.get() != newest_ && image.get() != home_;
    }));
  }
  return *images_.emplace_back(
      std::make_unique<Form>(Form{shape, CreateImage(*queue_, *shape), nullptr}));
}

void ClMemory::MarkWritten(Form& form) {
  buffer_.is_valid = false;
  for (const auto& image : images_) image->is_valid = false;
  form.is_valid = true;
  newest_ = form.shape ? &form : nullptr;
}

void ClMemory::Refresh(Form& form) {
  if (form.is_valid) return;
  if (newest_ != nullptr) {
    CopyImageToBuffer(*queue_, newest_->object.get(), FormOf({}).object.get(), *newest_->shape);
    newest_ = nullptr;
    buffer_.is_valid = true;
  }
  // Memory that has never been written has nothing to copy.
  if (form.shape && buffer_.object) {
    CopyBufferToImage(*queue_, buffer_.object.get(), form.object.get(), *form.shape);
  }
  form.is_valid = true;
}

SharedMem ClMemory::Read(const std::optional<ImageShape>& shape) {
  const std::lock_guard lock(mutex_);
  if (home_ != nullptr) MarkWritten(*home_);
  Form& form = FormOf(shape);
  Refresh(form);
  return form.object;
}

SharedMem ClMemory::Write(const std::optional<ImageShape>& shape) {
  if (is_read_only_) throw Error("a cl_mem that is CL_MEM_READ_ONLY cannot be written");
  SharedMem object = Read(shape);
  const std::lock_guard lock(mutex_);
  MarkWritten(FormOf(shape));
  return object;
}

void ClMemory::Commit() {
  const std::lock_guard lock(mutex_);
  if (home_ != nullptr) Refresh(*home_);
}

SharedMem ClMemory::Snapshot(const ImageShape& shape) {
  const SharedMem image = Read(shape);
  const std::lock_guard lock(mutex_);
  SharedMem& snapshot = FormOf(shape).snapshot;
  if (!snapshot) snapshot = CreateImage(*queue_, shape);
  CopyImage(*queue_, image.get(), snapshot.get(), shape);
  return snapshot;
}

cl_mem ClMemory::ShareBuffer() {
  const std::lock_guard lock(mutex_);
  if (home_ == nullptr) {
    Refresh(FormOf({}));
    home_ = &buffer_;
    root_ = buffer_.object.get();
  }
  return home_ == &buffer_ ? buffer_.object.get() : nullptr;
}

std::shared_ptr<Memory> ClMemory::Slice(size_t offset, size_t bytes) {
  const cl_buffer_region region = {root_offset_ + offset, bytes};
  if (bytes == 0 || offset + bytes > this->bytes() ||
      region.origin % queue_->device.sub_buffer_alignment != 0 || ShareBuffer() == nullptr) {
    return nullptr;
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(slices_, [](const auto& slice) { return slice.expired(); });
  const bool overlaps = std::ranges::any_of(slices_, [&](const auto& reference) {
    const std::shared_ptr<ClMemory> other = reference.lock();
    return other && other->root_offset_ < region.origin + bytes &&
           region.origin < other->root_offset_ + other->bytes();
  });
  if (overlaps || whole_) return nullptr;
  // A sub-buffer cannot have sub-buffers of its own.
  Owned<cl_mem> part =
      Create("make a sub-buffer", Cl().CreateSubBuffer, root_, is_read_only_ ? CL_MEM_READ_ONLY : 0,
             CL_BUFFER_CREATE_TYPE_REGION, &region);
  auto slice = std::make_shared<ClMemory>(queue_, std::move(part), bytes);
  slice->whole_ = buffer_.object;
  slices_.push_back(slice);
  return slice;
}

}  // namespace codegen::opencl
