#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/opengl/api.h"
#include "runtime/opengl/capabilities.h"

namespace codegen::opengl {

// How many of the indexed bindings a piece of work may change, counted from 0.
struct Footprint {
  int texture_units = 1;
  int storage_bindings = 0;
};

// The objects that contexts share, and that can therefore outlive a Run.
enum class ObjectKind : uint8_t { kBuffer, kTexture, kSampler, kShader, kProgram };

// A GL context and the rules for using it. All GL calls are made inside Run.
class Context : public std::enable_shared_from_this<Context> {
 public:
  virtual ~Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Api& gl() const { return gl_; }
  const Capabilities& capabilities() const { return capabilities_; }
  // Whether the context is a caller's.
  virtual bool is_adopted() const { return false; }

  // Runs `work` with the context current and with default state, apart from bindings. Throws what
  // `work` throws, or an Error about `activity` if it leaves a GL error. Calls do not nest.
  void Run(std::string_view activity, const std::function<void()>& work, Footprint footprint = {});

  // These three are for use inside Run.
  uint64_t run_count() const { return run_count_; }
  void CheckErrors(std::string_view activity) const;
  // Has `cleanup` run after the work, whether or not that succeeds.
  void AtEndOfRun(std::function<void()> cleanup) { cleanups_.push_back(std::move(cleanup)); }

  // Has the object deleted as soon as the context allows. Any thread may call this at any time.
  void Discard(ObjectKind kind, GLuint name);

 protected:
  // The context must be current.
  explicit Context(const Api& gl) : gl_(gl), capabilities_(Capabilities::Query(gl)) {}

  // Calls `work` under the conditions that Run promises.
  virtual void Enter(const std::function<void()>& work, Footprint footprint) = 0;
  virtual void OnDiscard() {}
  void DeleteDiscarded();

 private:
  void RunEntered(std::string_view activity, const std::function<void()>& work);

  Api gl_;
  Capabilities capabilities_;
  std::mutex run_mutex_;
  uint64_t run_count_ = 0;
  std::vector<std::function<void()>> cleanups_;
  std::mutex discard_mutex_;
  std::vector<std::pair<ObjectKind, GLuint>> discarded_;
};

// Owns one GL object, and keeps its context alive.
class Object {
 public:
  Object() = default;
  Object(Context& context, ObjectKind kind, GLuint name)
      : context_(context.shared_from_this()), kind_(kind), name_(name) {}
  ~Object() {
    if (context_) context_->Discard(kind_, name_);
  }
  Object(Object&& other) noexcept { *this = std::move(other); }
  Object& operator=(Object&& other) noexcept;

  explicit operator bool() const { return context_ != nullptr; }
  GLuint name() const { return name_; }

 private:
  std::shared_ptr<Context> context_;
  ObjectKind kind_{};
  GLuint name_ = 0;
};

}  // namespace codegen::opengl
