// Each nest runs over the memory of its outputs, and each element finds its sources from there. So
// stores are dense, and padding is written like any other element.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "ir/analysis.h"
#include "ir/name_shared.h"
#include "ir/substitute.h"
#include "ops/broadcast.h"
#include "ops/operand.h"
#include "ops/pixels.h"

namespace codegen::ops {
namespace {

using Role = Operand::Role;

struct Position {
  // The output that the nest follows.
  const Operand& model;
  Indices physical;
  Indices logical;
  // Whether the channel exists. Null if all do.
  Expr is_real;
};

bool ShareNest(const Operand& a, const Operand& b) {
  if (a.surface || b.surface) return &a == &b;
  return a.format == b.format;
}

class Generator {
 public:
  Generator(const std::string& name, const std::vector<Operand>& operands)
      : operands_(operands), broadcast_(operands, func_) {
    func_.name = name;
  }

  LoweredFunc Run() {
    for (const Operand& operand : operands_) func_.params.push_back(Declare(operand));
    std::vector<const Operand*> models;
    for (const Operand& output : operands_) {
      const auto covers = [&](const Operand* model) { return ShareNest(*model, output); };
      if (output.role != Role::kOutput || std::ranges::any_of(models, covers)) continue;
      models.push_back(&output);
    }
    if (models.empty()) throw Error("an elementwise kernel needs an output");
    // The widest images come first, so that one beyond the device's limit leaves nothing written.
    std::ranges::sort(models, std::greater(), [&](const Operand* model) {
      return std::pair(BufferOf(*model)->storage == Storage::kImage, model->surface.has_value());
    });
    for (const Var& size : broadcast_.arguments()) func_.params.push_back({nullptr, size});
    std::vector<Stmt> nests;
    nests.reserve(models.size());
    for (const Operand* model : models) nests.push_back(Clone(Nest(*model)));
    func_.body = MakeBlock(std::move(nests));
    Verify(func_);
    return func_;
  }

 private:
  Indices ShapeOf(const Operand& operand) const {
    return operand.role == Role::kOutput ? broadcast_.shape() : broadcast_.ShapeOf(operand);
  }

  const Buffer& BufferOf(const Operand& operand) const {
    return func_.params[&operand - operands_.data()].buffer;
  }

  Param Declare(const Operand& operand) {
    if (operand.role == Role::kNumber) return {nullptr, Var(operand.value.As<VarNode>())};
    BufferNode buffer{.name = operand.name, .type = operand.type};
    if (operand.surface) {
      buffer.shape = DeclareSurface(operand);
      buffer.storage = operand.surface->storage;
    } else {
      buffer.shape = PhysicalExtents(operand.format, ShapeOf(operand));
      if (operand.format == Format::kImage) buffer.storage = Storage::kImage;
    }
    return {MakeBuffer(std::move(buffer)),
            {},
            operand.role == Role::kOutput ? Access::kOut : Access::kIn};
  }

  Indices DeclareSurface(const Operand& operand) {
    const Indices shape = ShapeOf(operand);
    if (shape.size() != 4) {
      throw Error(fmt::format("the surface '{}' needs a shape (N, C, H, W)", operand.name));
    }
    const Expr& channels = shape[1];
    if (const auto count = AsInt(channels); !count) {
      func_.preconditions.push_back(channels >= 1);
      func_.preconditions.push_back(channels <= 4);
    } else if (*count < 1 || *count > 4) {
      throw Error(
          fmt::format("the surface '{}' can hold 1 to 4 channels, not {}", operand.name, *count));
    }
    const Var pitch = func_.symbols.emplace_back(MakeVar(operand.name + "_pitch"));
    func_.preconditions.push_back(shape[3] <= pitch);
    return {shape[0] * shape[2], pitch, MakeIndex(4)};
  }

  Stmt Nest(const Operand& model) const {
    const Indices& shape = broadcast_.shape();
    Indices extents = BufferOf(model)->shape;
    if (model.surface) extents[1] = shape[3];
    std::vector<Axis> axes;
    Position at{model, {}, {}, {}};
    for (const Expr& extent : extents) {
      axes.push_back(MakeAxis(fmt::format("i{}", axes.size()), extent));
      at.physical.push_back(axes.back().var);
    }
    if (model.surface) {
      const Expr& row = at.physical[0];
      at.logical = {row / shape[2], ChannelOfByte(*model.surface, at.physical[2]), row % shape[2],
                    at.physical[1]};
    } else {
      at.logical = ToLogical(model.format, shape, at.physical);
    }
    std::vector<Stmt> stmts;
    if (model.surface || IsPacked(model.format)) {
      at.logical[1] = NameValue(at.logical[1], "channel", stmts);
      at.is_real = NameValue(at.logical[1] < shape[1], "is_real", stmts);
    }
    AddBody(at, stmts);
    return MakeParallel(axes, MakeBlock(std::move(stmts)));
  }

  void AddBody(const Position& at, std::vector<Stmt>& stmts) const {
    std::vector<const Operand*> outputs;
    std::vector<Expr> values;
    for (const Operand& operand : operands_) {
      if (operand.role == Role::kInput) {
        stmts.push_back(MakeLet(Var(operand.value.As<VarNode>()), Read(operand, at)));
      } else if (operand.role == Role::kOutput && ShareNest(operand, at.model)) {
        outputs.push_back(&operand);
        values.push_back(Written(operand, at));
      }
    }
    values = NameSharedNodes(values, stmts);
    for (size_t i = 0; i < outputs.size(); ++i) {
      stmts.push_back(MakeStore(BufferOf(*outputs[i]), at.physical, values[i]));
    }
  }

  Expr Read(const Operand& input, const Position& at) const {
    const Indices shape = ShapeOf(input);
    const Indices logical = broadcast_.Project(input, at.logical);
    if (input.surface) {
      const Indices pixel = {logical[0] * shape[2] + logical[2], logical[3],
                             ByteOfChannel(*input.surface, logical[1])};
      return Decode(*input.surface, logical[1], MakeLoad(BufferOf(input), pixel));
    }
    const bool is_alike =
        !at.model.surface && input.format == at.model.format && Equal(shape, broadcast_.shape());
    const Expr load = MakeLoad(BufferOf(input),
                               is_alike ? at.physical : ToPhysical(input.format, shape, logical));
    // A packed input has padding of its own, so whole texels can be read.
    const bool stays_inside = !at.is_real || IsPacked(input.format) || shape.size() < 3 ||
                              AsInt(shape[shape.size() - 3]) == 1;
    return stays_inside ? load : MakeIfExpr(at.is_real, load, MakeConstant(input.type, 0));
  }

  static Expr Written(const Operand& output, const Position& at) {
    if (output.surface) {
      const Expr& channel = at.logical[1];
      return Select(at.is_real, Encode(*output.surface, channel, output.value),
                    MissingChannel(channel));
    }
    const Expr& value = output.value;
    return MakeCast(output.type,
                    at.is_real ? Select(at.is_real, value, MakeConstant(value.type(), 0)) : value);
  }

  LoweredFunc func_;
  const std::vector<Operand>& operands_;
  Broadcast broadcast_;
};

}  // namespace

LoweredFunc GenerateElementwise(const std::string& name, const std::vector<Operand>& operands) {
  return Generator(name, operands).Run();
}

}  // namespace codegen::ops
