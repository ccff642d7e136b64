// Lays the elements of a drawing out over texels and their lanes.

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "transform/fragments/accesses.h"
#include "transform/fragments/coordinates.h"
#include "transform/fragments/drawing.h"
#include "transform/fragments/element.h"
#include "transform/lower/vectorize.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// The last texel may have lanes beyond the end. They repeat its first lane, so that they touch
// nothing, raise nothing and loop no longer than a real element does.
struct Tail {
  // What a lane computes: `start + lane` if that is before the end, else `start`.
  Var position;
  Expr start;
  Var lane;
  Expr is_live;
};

// Sends the loads of the host's buffers through textures.
class TextureLoads : public IRMutator {
 public:
  TextureLoads(const Stmt& body, OuterScope& outer, const Target& target, const Tail* tail,
               int lanes)
      : outer_(outer), target_(target), tail_(tail), lanes_(lanes) {
    for (const Buffer& buffer : FindFreeUses(body).reads) shared_.insert(buffer.get());
  }

  const Buffer& TextureOf(const Buffer& buffer) {
    Buffer& texture = textures_[buffer];
    if (!texture) {
      texture = FlatViewOf(buffer, Storage::kTexture, outer_.analyzer());
      views.push_back(MakeView(texture, outer_.RootOf(buffer)));
    }
    return texture;
  }

  std::vector<Stmt> views;

 protected:
  using IRMutator::VisitExpr_;

  Expr VisitExpr_(const LoadNode* node) override {
    const Buffer& buffer = node->buffer;
    if (!shared_.contains(buffer.get()) || IsImage(buffer, target_) ||
        target_.fragments == FragmentUse::kNever) {
      return IRMutator::VisitExpr_(node);
    }
    const Buffer texture = TextureOf(buffer);
    const Expr index = outer_.analyzer().Simplify(FlatIndexOf(buffer, VisitExprs(node->indices)));
    const Expr mask = VisitOptional(node->mask);
    const auto load = [&](const Expr& at) { return MakeLoad(texture, {at}, mask, node->location); };
    const Expr offset = OffsetInTexels(index);
    if (!offset) return load(index);
    const Expr first = offset + tail_->start;
    return Select(tail_->is_live, load(first + tail_->lane), load(first));
  }

 private:
  // `index - position`, if that is a whole number of texels. The texel is then there in full.
  Expr OffsetInTexels(const Expr& index) {
    if (tail_ == nullptr || index.type().is_vector() || !Uses(index, tail_->position)) return {};
    Analyzer& analyzer = outer_.analyzer();
    Expr offset = analyzer.Simplify(index - tail_->position);
    const bool is_aligned =
        offset.is_pure() && !Uses(offset, tail_->position) && analyzer.IsMultipleOf(offset, lanes_);
    return is_aligned ? offset : Expr();
  }

  OuterScope& outer_;
  const Target& target_;
  const Tail* tail_;
  int lanes_;
  BufferSet shared_;
  std::unordered_map<Buffer, Buffer> textures_;
};

class Drawer {
 public:
  Drawer(const Drawing& drawing, std::string name, OuterScope& outer, const Target& target)
      : drawing_(drawing),
        name_(std::move(name)),
        outer_(outer),
        analyzer_(outer.analyzer()),
        target_(target),
        lanes_(drawing.outputs.empty() ? 4 : LanesOfTexel(drawing.outputs[0]->type)) {
    for (const Axis& axis : drawing.coordinates) extents_.push_back(axis.end);
  }

  Stmt Build() {
    const Buffer output = drawing_.outputs.empty() ? nullptr : drawing_.outputs[0];
    if (output && IsImage(output, target_)) return OverImage();
    if (output && !output->strides.empty()) return OverStrides(output);
    if (extents_.empty()) return OverElements(MakeIndex(1), nullptr);
    const Expr rows_are_texels = Eq(extents_.back() % lanes_, 0);
    const auto general = [&] { return OverElements(ProductOf(extents_), nullptr); };
    if (analyzer_.CanProve(rows_are_texels)) return OverAlignedRows();
    // Lanes of one row share much of a loop's work, which is worth a second shader.
    const bool has_loop =
        Contains(drawing_.body, StmtKind::kFor) || Contains(drawing_.body, StmtKind::kReduce);
    if (extents_.size() == 1 || !has_loop) return general();
    return outer_.Branch(rows_are_texels, [&] { return OverAlignedRows("_aligned"); }, general);
  }

  // Runs `draw` if `condition` holds at launch, and else fails.
  Stmt Requiring(const Expr& condition, const std::function<Stmt()>& draw) {
    return outer_.Branch(condition, draw, [&] {
      return MakeFault("with these strides, the store to '" + drawing_.outputs[0]->name +
                           "' needs a compute shader",
                       drawing_.location);
    });
  }

 private:
  Stmt OverImage() {
    const Axis row = MakeAxis("row", extents_[0], Binding::kGroupY);
    const Axis column = MakeAxis("column", extents_[1], Binding::kGroupX);
    const Axis lane = MakeAxis("lane", MakeIndex(lanes_));
    const std::vector<Expr> at = {row.var, column.var, lane.var};
    return Kernel({row, column}, lane, at, at, {}, nullptr, "");
  }

  Stmt OverAlignedRows(const char* suffix = "") {
    const Axis texel =
        MakeAxis("texel", analyzer_.Simplify(ProductOf(extents_) / lanes_), Binding::kGroupX);
    const Axis lane = MakeAxis("lane", MakeIndex(lanes_));
    std::vector<Expr> coordinates = DenseCoordinates(texel.var * lanes_, extents_);
    coordinates.back() = coordinates.back() + lane.var;
    return Kernel({texel}, lane, coordinates, {texel.var * lanes_ + lane.var}, {}, nullptr, suffix);
  }

  Stmt OverStrides(const Buffer& output) {
    std::vector<Stmt> host;
    const StridedCoordinates strided(output, outer_, host);
    host.push_back(
        Requiring(strided.AreNested(), [&] { return OverElements(FlatSizeOf(output), &strided); }));
    return MakeBlock(std::move(host));
  }

  Stmt OverElements(const Expr& count, const StridedCoordinates* strided) {
    const Analyzer::Scope scope(analyzer_);
    const Expr size = analyzer_.Simplify(count);
    const Axis texel =
        MakeAxis("texel", analyzer_.Simplify(CeilDiv(size, MakeIndex(lanes_))), Binding::kGroupX);
    const Axis lane = MakeAxis("lane", MakeIndex(lanes_));
    const Expr start = texel.var * lanes_;
    const Tail tail{MakeVar("position"), start, lane.var, start + lane.var < size};
    const bool has_tail = !analyzer_.IsMultipleOf(size, lanes_);
    const Expr position = has_tail ? Expr(tail.position) : start + lane.var;
    analyzer_.EnterAxis({tail.position, MakeIndex(0), size});
    return Kernel({texel}, lane,
                  strided != nullptr ? strided->At(position) : DenseCoordinates(position, extents_),
                  {start + lane.var}, strided != nullptr ? strided->Exists(position) : Expr(),
                  has_tail ? &tail : nullptr, "");
  }

  // `address` is where a lane stores, and `coordinates` are those of the element that it computes.
  Stmt Kernel(const std::vector<Axis>& grid, const Axis& lane, const std::vector<Expr>& coordinates,
              const std::vector<Expr>& address, const Expr& exists, const Tail* tail,
              const char* suffix) {
    Element element = ComputeElement(drawing_, exists, outer_);
    const Analyzer::Scope scope(analyzer_);
    for (const Axis& axis : grid) analyzer_.EnterAxis(axis);
    TextureLoads loads(element.body, outer_, target_, tail, lanes_);
    {
      const Analyzer::Scope inside(analyzer_);
      analyzer_.EnterAxis(lane);
      for (size_t i = 0; i < coordinates.size(); ++i) {
        loads.Replace(drawing_.coordinates[i].var, analyzer_.Simplify(coordinates[i]));
      }
      element.body = loads.VisitStmt(element.body);
    }
    if (tail != nullptr) {
      const Expr position = Select(tail->is_live, tail->start + lane.var, tail->start);
      element.body = MakeBlock({MakeLet(tail->position, position), element.body});
    }

    std::vector<Buffer> targets;
    for (size_t i = 0; i < drawing_.outputs.size(); ++i) {
      const Buffer& output = drawing_.outputs[i];
      targets.push_back(IsImage(output, target_) ? output : loads.TextureOf(output));
      if (tail == nullptr || EndsWithItsMemory(output)) continue;
      element.masks[i] = element.masks[i] ? element.masks[i] & tail->is_live : tail->is_live;
    }
    std::vector<Stmt> stmts = std::move(loads.views);
    stmts.push_back(MakeParallel(grid, Texel(lane, element, targets, address), drawing_.location));
    return Clone(MakeKernel(name_ + suffix, KernelKind::kFragment, MakeBlock(std::move(stmts)),
                            drawing_.location));
  }

  // Whether what follows the drawn elements is only padding.
  bool EndsWithItsMemory(const Buffer& output) const {
    return outer_.RootOf(output) == output && Equal(extents_, output->shape);
  }

  // Computes the lanes side by side if that can be done, and else one after another.
  Stmt Texel(const Axis& lane, const Element& element, const std::vector<Buffer>& targets,
             const std::vector<Expr>& address) {
    std::vector<Stmt> body = {element.body};
    for (size_t i = 0; i < targets.size(); ++i) {
      body.push_back(
          MakeStore(targets[i], address, element.values[i], element.masks[i], drawing_.location));
    }
    if (const Stmt scalar = MakeBlock(std::move(body)); CanVectorize(lane, scalar)) {
      const BufferSet written = outer_.RootsOf(drawing_.outputs);
      const auto is_read_only = [&](const Buffer& buffer) {
        return buffer->scope != Scope::kPrivate && std::ranges::count(targets, buffer) == 0 &&
               !outer_.Overlaps({buffer}, written);
      };
      return Vectorize(lane, scalar, {target_, analyzer_, is_read_only});
    }

    std::vector<Stmt> stmts;
    std::vector<Stmt> each_lane = {element.body};
    const auto collect = [&](const Expr& value, const std::string& name) {
      const Buffer lanes = MakeBuffer(
          {.name = name, .type = value.type(), .shape = {lane.end}, .scope = Scope::kPrivate});
      stmts.push_back(MakeAlloc(lanes));
      each_lane.push_back(MakeStore(lanes, {lane.var}, value));
      return MakeLoad(lanes, {MakeRamp(MakeIndex(0), MakeIndex(1), lanes_)});
    };
    std::vector<Expr> texel = address;
    texel.back() =
        MakeRamp(Substitute(address.back(), {{lane.var, MakeIndex(0)}}), MakeIndex(1), lanes_);
    std::vector<Stmt> stores;
    for (size_t i = 0; i < targets.size(); ++i) {
      const std::string& name = targets[i]->name;
      const Expr value = collect(element.values[i], name + "_lanes");
      const Expr mask = element.masks[i] ? collect(element.masks[i], name + "_mask") : Expr();
      stores.push_back(MakeStore(targets[i], texel, value, mask, drawing_.location));
    }
    stmts.push_back(MakeFor(lane, false, MakeBlock(std::move(each_lane))));
    stmts.insert(stmts.end(), stores.begin(), stores.end());
    return MakeBlock(std::move(stmts));
  }

  const Drawing& drawing_;
  std::string name_;
  OuterScope& outer_;
  Analyzer& analyzer_;
  const Target& target_;
  int lanes_;
  std::vector<Expr> extents_;
};

}  // namespace

Stmt Draw(const Drawing& drawing, const std::vector<Axis>& axes, const std::string& name,
          OuterScope& outer, const Target& target) {
  const OuterScope::Scope scope(outer);
  Expr has_work = MakeBool(true);
  for (const Axis& axis : drawing.coordinates) has_work = And(has_work, axis.end > 0);
  for (const Axis& axis : axes) has_work = And(has_work, axis.begin < axis.end);
  Expr is_invertible = MakeBool(true);
  for (const Expr& requirement : drawing.owner.requirements) {
    is_invertible = And(is_invertible, requirement);
  }
  Drawer drawer(drawing, name, outer, target);
  return outer.Branch(
      has_work, [&] { return drawer.Requiring(is_invertible, [&] { return drawer.Build(); }); },
      [] { return MakeBlock(); });
}

}  // namespace codegen
