#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "codegen/runtime/device.h"
#include "runtime/opencl/image.h"

namespace codegen::opencl {

using SharedMem = std::shared_ptr<std::remove_pointer_t<cl_mem>>;

// Bytes that are a buffer or an image of any format, as each kernel needs them. A form stays valid
// until another is written, so a tensor that is only read is converted once.
//
// A form that others can reach, because it is the caller's or has sub-buffers, is the `home`. It
// may change at any time, so nothing else counts as valid, and all that is written goes back to it.
class ClMemory final : public Memory {
 public:
  ClMemory(std::shared_ptr<const Queue> queue, size_t bytes);
  // Memory whose home is `object`: a buffer, or an image of that shape.
  ClMemory(std::shared_ptr<const Queue> queue, Owned<cl_mem> object, size_t bytes,
           const std::optional<ImageShape>& shape = {});

  // Throws Error unless `memory` belongs to `queue`.
  static ClMemory& From(Memory& memory, const Queue& queue);

  Address address() const override;

  // The contents as an image of that shape, or without one as a buffer.
  SharedMem Read(const std::optional<ImageShape>& shape = {});
  // The same, to change. Call Commit once the change is enqueued.
  SharedMem Write(const std::optional<ImageShape>& shape = {});
  void Commit();
  // A copy of the contents, to read while the image itself is written.
  SharedMem Snapshot(const ImageShape& shape);

  // Makes the buffer the home, and gives it. Null if the home is an image.
  cl_mem ShareBuffer();
  // Null if the device cannot make a sub-buffer there, or if it would overlap another: NVIDIA's
  // driver crashes in releasing such ones.
  std::shared_ptr<Memory> Slice(size_t offset, size_t bytes);

 private:
  struct Form {
    std::optional<ImageShape> shape;
    SharedMem object;
    SharedMem snapshot;
    bool is_valid = false;
  };

  Form& FormOf(const std::optional<ImageShape>& shape);
  void Refresh(Form& form);
  // Makes `form` the only valid one.
  void MarkWritten(Form& form);

  std::shared_ptr<const Queue> queue_;
  // Of a slice. It is released last, so that no driver has to keep it for its sub-buffers.
  SharedMem whole_;
  std::vector<std::weak_ptr<ClMemory>> slices_;
  mutable std::mutex mutex_;
  // The contents are those of the buffer, overlaid by `newest_` as far as that image reaches.
  Form buffer_;
  std::vector<std::unique_ptr<Form>> images_;
  Form* newest_ = nullptr;
  Form* home_ = nullptr;
  // The buffer that the home is part of, or the home itself, and the offset in it.
  cl_mem root_ = nullptr;
  size_t root_offset_ = 0;
  // The caller's own memory, under CL_MEM_USE_HOST_PTR.
  void* host_pointer_ = nullptr;
  bool is_read_only_ = false;
};

}  // namespace codegen::opencl
