#include "codegen/codegen/backend.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/codegen/codegen_opengl.h"
#include "codegen/opengl/clamp_subscripts.h"
#include "runtime/opengl/capabilities.h"
#include "runtime/opengl/shader.h"

namespace codegen {
namespace {

using opengl::Capabilities;

// Mesa's software drivers stop looping after this many trips, and report nothing.
constexpr int64_t kMesaLoopTrips = 65535;

// The specification promises only 4, too few for most kernels.
constexpr int kPortableStorageBlocks = 8;

const std::set<std::string>& FeaturesOf310() {
  static const std::set<std::string> kFeatures = {
      opengl::kFeatureEs31, opengl::kFeatureFloatTargets, opengl::kFeaturePrecise};
  return kFeatures;
}

Capabilities PortableCapabilities() {
  Capabilities portable;
  portable.info.features = FeaturesOf310();
  portable.storage_blocks = kPortableStorageBlocks;
  return portable;
}

FragmentUse FragmentUseOf(const std::string& stage, int version) {
  if (stage == "compute" && version == 300) {
    throw Error("opengl:stage=compute needs version=310: OpenGL ES 3.0 has no compute shaders");
  }
  if (stage == "compute") return FragmentUse::kNever;
  return stage == "fragment" || version == 300 ? FragmentUse::kOnly : FragmentUse::kPreferred;
}

void DeclareLimits(const Capabilities& device, int version, Target& target) {
  if (target.fragments != FragmentUse::kNever) {
    // version=300 is for shaders that run elsewhere, so it asks no more than ES 3.0 promises.
    const Capabilities& limits = version == 300 ? Capabilities() : device;
    target.max_image_side = device.texture_side;
    // One render target is for faults, and a partial write reads its output through a unit.
    target.max_texture_outputs = limits.render_targets - 1;
    target.max_texture_inputs = limits.texture_units - target.max_texture_outputs;
  }
  // One block is for faults.
  target.max_buffers = device.storage_blocks - 1;
  target.max_group_size = device.group_size;
  target.shared_bytes = device.shared_bytes;
  target.max_loop_trips = device.Has(opengl::kFeatureUnboundedLoops) ? 0 : kMesaLoopTrips;
}

Target MakeTarget(const TargetSpec& spec) {
  spec.ExpectOptions({"device", "limits", "stage", "version"});
  const std::string stage = spec.Choice("stage", "auto", {"auto", "compute", "fragment"});
  const int64_t index = spec.Integer("device", 0);
  std::optional<Capabilities> found;
  if (spec.Choice("limits", "device", {"device", "portable"}) == "device") {
    found = opengl::FindCapabilities(index);
  }
  const Capabilities device = found ? *std::move(found) : PortableCapabilities();
  const bool has_310 = std::ranges::includes(device.info.features, FeaturesOf310());
  const int version =
      spec.Choice("version", has_310 ? "310" : "300", {"300", "310"}) == "310" ? 310 : 300;

  Target target;
  target.spec = spec;
  target.fragments = FragmentUseOf(stage, version);
  target.texture_types = {kI8, kU8, kI16, kU16, kI32, kU32};
  // ES 3.0 cannot render to floats, so there they travel as bits.
  if (version >= 310) target.texture_types.insert(kF32);
  target.builtins = GLSLBuiltins();
  if (version >= 310 && device.Has(opengl::kFeatureFusedMultiplyAdd)) target.builtins.insert("fma");
  target.vector_bytes = 16;
  target.max_lanes = 4;
  target.vector_arithmetic = true;
  DeclareLimits(device, version, target);
  return target;
}

DeviceCode Generate(const std::vector<Kernel>& kernels, const Target& target) {
  const int version = target.texture_types.contains(kF32) ? 310 : 300;
  CodeGenOpenGL generator(target, version);
  for (const Kernel& kernel : kernels) {
    // Mesa would run it even as ES 3.0, and hide the fault.
    if (target.fragments == FragmentUse::kOnly && kernel.signature.kind != KernelKind::kFragment) {
      throw InternalError(kernel.signature.name + " was left as a compute shader");
    }
    generator.AddFunction(kernel);
  }
  std::vector<OpenGLShader> shaders = generator.Finish();

  DeviceCode code;
  for (size_t i = 0; i < kernels.size(); ++i) {
    code.kernel_sources[kernels[i].signature.name] = std::move(shaders[i].source);
  }
  if (version >= 310) code.required_features = FeaturesOf310();
  if (target.max_loop_trips == 0) code.required_features.insert(opengl::kFeatureUnboundedLoops);
  if (target.builtins.contains("fma")) {
    code.required_features.insert(opengl::kFeatureFusedMultiplyAdd);
  }
  return code;
}

}  // namespace

void RegisterOpenGLBackend() {
  RegisterBackend({.name = "opengl",
                   .summary = "OpenGL ES 3 fragment and compute shaders",
                   .make_target = MakeTarget,
                   .generate = Generate,
                   .passes = {{"cse", {"clamp-subscripts", ClampSubscripts}}}});
}

}  // namespace codegen
