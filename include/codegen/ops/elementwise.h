#pragma once

// Fuses any graph of elementwise operations into one kernel:
//
//   Elementwise f("bias_relu");
//   const Expr x = f.Input("x", kF16, {"n", "c", "h", "w"}, Format::kImage);
//   const Expr bias = f.Input("bias", kF32, {"c", 1, 1});
//   f.Output("y", kF16, Apply(Mode::kFuseAddRelu, {x, bias}), Format::kImage);
//   const LoweredFunc func = f.Finish();

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "codegen/ops/format.h"
#include "codegen/ops/mode.h"
#include "codegen/ops/surface.h"

namespace codegen::ops {

// A fixed extent, or the name of a size that each call chooses.
struct Extent {
  // NOLINTBEGIN(google-explicit-constructor): a shape is written as {"n", 3}.
  Extent(std::integral auto fixed) : size(static_cast<int64_t>(fixed)) {}
  Extent(const char* symbol) : name(symbol) {}
  Extent(std::string symbol) : name(std::move(symbol)) {}
  // NOLINTEND(google-explicit-constructor)

  std::string name;
  int64_t size = 0;

  friend bool operator==(const Extent&, const Extent&) = default;
};

// Shapes broadcast as in NumPy. Where two names meet, either may turn out to be 1 in a call. A name
// that no input in a plain format shows becomes an `index` parameter, after all the others.
class Elementwise {
 public:
  explicit Elementwise(std::string name);
  Elementwise(Elementwise&&) noexcept;
  Elementwise& operator=(Elementwise&&) noexcept;
  ~Elementwise();

  // Each gives a value to build on, with Apply or with make.h. An f16 or a bf16 arrives as f32.
  Expr Input(std::string name, DataType type, std::vector<Extent> shape,
             Format format = Format::kNCHW);
  // RGBA8 pixels, read as f32 of shape (N, C, H, W). The symbol for their pitch is NAME_pitch.
  Expr SurfaceInput(std::string name, std::vector<Extent> shape,
                    const SurfaceOptions& options = {});
  // A number that is passed by value.
  Expr Parameter(std::string name, DataType type);

  // Every output has the shape that all the inputs broadcast to. Those of one format share a
  // kernel.
  void Output(std::string name, DataType type, Expr value, Format format = Format::kNCHW);
  void SurfaceOutput(std::string name, Expr value, const SurfaceOptions& options = {});

  // Throws Error if the shapes do not broadcast, or do not suit a format.
  LoweredFunc Finish() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace codegen::ops
