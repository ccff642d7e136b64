#pragma once

// Between the bytes of an RGBA8 pixel and the channels of a tensor.

#include "codegen/ops/surface.h"

namespace codegen::ops {

// Throws Error if the options make no sense.
void CheckOptions(const SurfaceOptions& options);

// Each of these indices is from 0 to 3.
Expr ByteOfChannel(const SurfaceOptions& options, const Expr& channel);
Expr ChannelOfByte(const SurfaceOptions& options, const Expr& byte);

// From a u8 to an f32, and from any number to a u8.
Expr Decode(const SurfaceOptions& options, const Expr& channel, const Expr& value);
Expr Encode(const SurfaceOptions& options, const Expr& channel, const Expr& value);

// The u8 for a channel that the tensor lacks.
Expr MissingChannel(const Expr& channel);

}  // namespace codegen::ops
