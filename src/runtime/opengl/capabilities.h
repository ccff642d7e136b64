#pragma once

#include <cstdint>
#include <optional>

#include "codegen/runtime/device.h"

namespace codegen::opengl {

struct Api;

// What a context can do. The defaults are the least that the specification allows.
struct Capabilities {
  DeviceInfo info;
  bool is_software = false;
  // Whether each render target has its own blending switch and write mask.
  bool indexed_targets = false;
  int clip_distances = 0;

  int texture_side = 2048;
  int texture_layers = 256;
  int texture_units = 16;
  int render_targets = 4;

  int storage_blocks = 4;
  int64_t storage_block_bytes = int64_t{1} << 27;
  int group_size = 128;
  int shared_bytes = 16384;

  bool Has(const char* feature) const { return info.features.contains(feature); }

  // Asks the current context. Throws Error unless it is one of OpenGL ES 3.0 or later.
  static Capabilities Query(const Api& gl);
};

// Those of the device that `opengl:device=index` opens, if the machine has it.
std::optional<Capabilities> FindCapabilities(int64_t index);

}  // namespace codegen::opengl
