#include "runtime/opengl/headless.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "codegen/runtime/driver_support.h"
#include "codegen/support/error.h"
#include "runtime/opengl/worker.h"

namespace codegen::opengl {
namespace {

constexpr std::string_view kAdvice =
    "install an OpenGL ES driver (on Debian, libegl1 and libegl-mesa0)";

struct Egl {
  SharedLibrary library{"libEGL.so.1", kAdvice};

#define CODEGEN_EGL_FUNCTION(name) \
  decltype(&egl##name) name = library.Get<decltype(egl##name)>("egl" #name)
  CODEGEN_EGL_FUNCTION(BindAPI);
  CODEGEN_EGL_FUNCTION(ChooseConfig);
  CODEGEN_EGL_FUNCTION(CreateContext);
  CODEGEN_EGL_FUNCTION(DestroyContext);
  CODEGEN_EGL_FUNCTION(GetError);
  CODEGEN_EGL_FUNCTION(GetProcAddress);
  CODEGEN_EGL_FUNCTION(Initialize);
  CODEGEN_EGL_FUNCTION(MakeCurrent);
  CODEGEN_EGL_FUNCTION(QueryString);
  CODEGEN_EGL_FUNCTION(ReleaseThread);
#undef CODEGEN_EGL_FUNCTION

  template <typename Pointer>
  Pointer Find(const char* name) const {
    return reinterpret_cast<Pointer>(GetProcAddress(name));
  }
  void Require(bool succeeded, std::string_view step) const {
    if (!succeeded) throw Error(fmt::format("{} failed with error {:#x}", step, GetError()));
  }
};

bool Lists(const char* extensions, std::string_view name) {
  return extensions != nullptr &&
         fmt::format(" {} ", extensions).find(fmt::format(" {} ", name)) != std::string::npos;
}

// What eglGetPlatformDisplay takes.
struct Platform {
  EGLenum kind;
  void* native;
  bool is_software = false;
};

// Hardware devices, then Mesa's surfaceless platform, then software devices.
std::vector<Platform> ListPlatforms(const Egl& egl) {
  const char* extensions = egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  std::vector<Platform> platforms;
  std::vector<Platform> software;
  if (Lists(extensions, "EGL_EXT_platform_device")) {
    const auto query = egl.Find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
    const auto describe = egl.Find<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT");
    EGLint count = 0;
    if (query == nullptr || describe == nullptr || !query(0, nullptr, &count)) count = 0;
    std::vector<EGLDeviceEXT> devices(count);
    if (count > 0 && !query(count, devices.data(), &count)) count = 0;
    for (EGLint i = 0; i < count; ++i) {
      const bool is_software =
          Lists(describe(devices[i], EGL_EXTENSIONS), "EGL_MESA_device_software");
      (is_software ? software : platforms)
          .push_back({EGL_PLATFORM_DEVICE_EXT, devices[i], is_software});
    }
  }
  if (Lists(extensions, "EGL_MESA_platform_surfaceless")) {
    platforms.push_back({EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY});
  }
  platforms.insert(platforms.end(), software.begin(), software.end());
  return platforms;
}

// An EGL context that is current on a thread of its own for all its life. So any thread can use it,
// and the context of that thread, be it of EGL or of GLX, is never disturbed.
class ContextThread {
 public:
  explicit ContextThread(Egl egl) : egl_(std::move(egl)) {}
  ~ContextThread() {
    worker_.Post([this] {
      egl_.ReleaseThread();
      // The display stays initialized: it is the process's, and others may be using it.
      if (context_ != EGL_NO_CONTEXT) egl_.DestroyContext(display_, context_);
    });
  }
  ContextThread(const ContextThread&) = delete;
  ContextThread& operator=(const ContextThread&) = delete;

  Worker& worker() { return worker_; }

  // To be called on the worker.
  Api MakeContext(const Platform& platform) {
    const auto get_display = egl_.Find<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT");
    if (get_display != nullptr) display_ = get_display(platform.kind, platform.native, nullptr);
    egl_.Require(display_ != EGL_NO_DISPLAY, "eglGetPlatformDisplay");
    egl_.Require(egl_.Initialize(display_, nullptr, nullptr), "eglInitialize");
    egl_.Require(egl_.BindAPI(EGL_OPENGL_ES_API), "eglBindAPI");
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                             EGL_OPENGL_ES3_BIT, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint found = 0;
    egl_.Require(egl_.ChooseConfig(display_, wanted, &config, 1, &found) && found == 1,
                 "eglChooseConfig for OpenGL ES 3");
    // A driver may answer with any later version, and those that we know give their latest.
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    context_ = egl_.CreateContext(display_, config, EGL_NO_CONTEXT, version);
    egl_.Require(context_ != EGL_NO_CONTEXT, "eglCreateContext");
    egl_.Require(egl_.MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_),
                 "eglMakeCurrent");
    return Api([this](const char* name) { return egl_.Find<void*>(name); });
  }

 private:
  Egl egl_;
  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLContext context_ = EGL_NO_CONTEXT;
  Worker worker_;
};

class HeadlessContext : public Context {
 public:
  static std::shared_ptr<HeadlessContext> Open(const Egl& egl, const Platform& platform) {
    auto thread = std::make_shared<ContextThread>(egl);
    std::shared_ptr<HeadlessContext> context;
    const auto create = [&] {
      context = std::make_shared<HeadlessContext>(thread->MakeContext(platform), thread);
    };
    thread->worker().Post(create).get();
    return context;
  }

  HeadlessContext(const Api& api, std::shared_ptr<ContextThread> thread)
      : Context(api), thread_(std::move(thread)) {
    gl().Disable(GL_DITHER);
  }

  // Drains the driver's queue, and keeps later destructors from calling into it.
  void Retire() {
    if (!thread_->worker().is_alive() || retired_.exchange(true)) return;
    thread_->worker().Post([this] { gl().Finish(); }).wait();
  }

 protected:
  void Enter(const std::function<void()>& work, Footprint /*footprint*/) override {
    if (!thread_->worker().is_alive()) throw Error("an OpenGL device cannot be used after a fork");
    if (retired_) throw Error("an OpenGL device cannot be used while the process exits");
    thread_->worker().Post(work).get();
  }

  void OnDiscard() override {
    if (thread_->worker().is_alive() && !retired_) {
      thread_->worker().Post([this] { DeleteDiscarded(); });
    }
  }

 private:
  std::shared_ptr<ContextThread> thread_;
  std::atomic<bool> retired_ = false;
};

std::vector<std::shared_ptr<Context>> OpenAll() {
  const Egl egl;
  std::vector<std::shared_ptr<Context>> contexts;
  std::string failures;
  const auto is_software = [](const auto& context) { return context->capabilities().is_software; };
  for (const Platform& platform : ListPlatforms(egl)) {
    if (platform.is_software && std::ranges::any_of(contexts, is_software)) continue;
    try {
      const std::shared_ptr<Context> context = HeadlessContext::Open(egl, platform);
      // Each of these is another way to reach a device, which may be listed already.
      const bool is_repeat =
          (platform.kind == EGL_PLATFORM_SURFACELESS_MESA || is_software(context)) &&
          std::ranges::any_of(contexts, [&](const auto& other) {
            return other->capabilities().info.name == context->capabilities().info.name;
          });
      if (is_repeat) continue;
      // Mesa falls back to software for hardware that it has no driver for.
      contexts.insert(std::ranges::find_if(contexts, is_software), context);
    } catch (const Error& error) {
      failures += fmt::format(" ({})", error.what());
    }
  }
  if (contexts.empty()) throw Error(fmt::format("EGL has no device{}: {}", failures, kAdvice));
  return contexts;
}

void RetireAll() {
  for (const auto& context : HeadlessContexts()) static_cast<HeadlessContext&>(*context).Retire();
}

}  // namespace

const std::vector<std::shared_ptr<Context>>& HeadlessContexts() {
  // Never destroyed, because drivers shut down in exit handlers. Ours is registered after theirs,
  // and so runs first.
  static const auto* const contexts = [] {
    auto* opened = new std::vector(OpenAll());
    std::atexit(RetireAll);
    return opened;
  }();
  return *contexts;
}

}  // namespace codegen::opengl
