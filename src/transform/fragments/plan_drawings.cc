#include <fmt/core.h>

#include <algorithm>

#include "codegen/ir/make.h"
#include "transform/fission/slice.h"
#include "transform/fragments/accesses.h"
#include "transform/fragments/drawing.h"

namespace codegen {
namespace {

constexpr int64_t kMaxPrivateElements = 256;

[[noreturn]] void Refuse(const MemoryAccess& access, const char* reason) {
  throw UnsupportedError(
      "scatter",
      fmt::format("this {} '{}' needs a compute shader: {}",
                  access.is_store ? "store to" : "load from", access.buffer->name, reason),
      access.location);
}

bool IsSet(const Expr& expr) { return static_cast<bool>(expr); }

bool SameKeys(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  return std::ranges::equal(
      a, b, [](const Expr& x, const Expr& y) { return x && y ? Equal(x, y) : !x && !y; });
}

class Planner {
 public:
  Planner(const Stage& stage, OuterScope& outer, const Target& target,
          const std::vector<Var>& in_turn)
      : stage_(stage),
        outer_(outer),
        analyzer_(outer.analyzer()),
        target_(target),
        in_turn_(in_turn),
        body_(stage.FullBody()),
        accesses_(body_, outer) {}

  std::vector<Drawing> Plan() {
    if (const AllocNode* alloc = FindLargeAllocation(body_)) {
      throw UnsupportedError(
          "local memory",
          fmt::format("'{}' is too large for a fragment shader to hold", alloc->buffer->name),
          alloc->location);
    }
    for (const Buffer& output : accesses_.written()) Add(output);
    const size_t raises_faults = ChooseWhoRaisesFaults();
    for (size_t i = 0; i < drawings_.size(); ++i) {
      const std::vector<Buffer>& outputs = drawings_[i].outputs;
      drawings_[i].body = Slice(body_, [&](const Stmt& effect) {
        const auto* store = effect.As<StoreNode>();
        return store != nullptr ? std::ranges::count(outputs, store->buffer) > 0
                                : i == raises_faults;
      });
      CheckLoads(i);
    }
    return std::move(drawings_);
  }

 private:
  void Add(const Buffer& output) {
    const std::vector<MemoryAccess> stores = accesses_.StoresTo(output);
    if (target_.fragments == FragmentUse::kNever && !IsImage(output, target_)) {
      Refuse(stores[0], "it is no image");
    }
    for (const Buffer& other : accesses_.written()) {
      if (other != output && outer_.RootOf(other) == outer_.RootOf(output)) {
        Refuse(stores[0], "another view of its memory is written too");
      }
    }
    const std::vector<Expr> keys = accesses_.CommonIndices(stores);
    for (const MemoryAccess& store : stores) {
      if (store.is_in_long_loop && target_.fragments != FragmentUse::kOnly &&
          !std::ranges::all_of(keys, IsSet)) {
        Refuse(store, "each element would repeat the whole loop");
      }
    }
    for (Drawing& drawing : drawings_) {
      if (!CanJoin(drawing, output, keys)) continue;
      drawing.outputs.push_back(output);
      return;
    }
    Drawing drawing{{output}, CoordinatesOf(output, keys), keys, {}, {}, stores[0].location};
    drawing.owner = FindOwner(drawing);
    const auto is_acceptable = [&](const Expr& requirement) {
      return analyzer_.CanProve(requirement) || MayBeLeftToLaunch(requirement);
    };
    if (!drawing.owner.unsolved.empty() ||
        !std::ranges::all_of(drawing.owner.requirements, is_acceptable)) {
      Refuse(stores[0], "an element's position does not tell which iteration stores it");
    }
    drawings_.push_back(std::move(drawing));
  }

  bool MayBeLeftToLaunch(const Expr& requirement) const {
    return target_.fragments == FragmentUse::kOnly &&
           std::ranges::none_of(in_turn_, [&](const Var& var) { return Uses(requirement, var); });
  }

  bool CanJoin(const Drawing& drawing, const Buffer& output, const std::vector<Expr>& keys) const {
    const Buffer& first = drawing.outputs[0];
    return std::ssize(drawing.outputs) < target_.max_texture_outputs &&
           SameKeys(drawing.keys, keys) && Equal(first->shape, output->shape) &&
           Equal(first->strides, output->strides) &&
           IsImage(first, target_) == IsImage(output, target_) &&
           LanesOfTexel(first->type) == LanesOfTexel(output->type);
  }

  // A draw starts at the first element, but can end after the last row that is stored.
  std::vector<Axis> CoordinatesOf(const Buffer& output, const std::vector<Expr>& keys) {
    std::vector<Axis> coordinates;
    for (const Expr& extent : output->shape) coordinates.push_back(MakeAxis("at", extent));
    if (keys.empty() || !keys[0] || !output->strides.empty() || IsImage(output, target_)) {
      return coordinates;
    }
    Expr& rows = coordinates[0].end;
    const Expr last = outer_.UpperBound(keys[0], stage_.axes);
    if (last && !analyzer_.CanProve(last + 1 >= rows)) {
      rows = analyzer_.Simplify(Min(rows, last + 1));
    }
    return coordinates;
  }

  Inverse FindOwner(const Drawing& drawing) {
    std::vector<Equation> equations;
    std::vector<Expr> position;
    for (size_t i = 0; i < drawing.keys.size(); ++i) {
      position.push_back(drawing.coordinates[i].var);
      if (drawing.keys[i]) equations.push_back({drawing.keys[i], position.back()});
    }
    Inverse inverse = Invert(stage_.axes, equations, analyzer_);
    if (inverse.unsolved.empty()) return inverse;

    // A guard such as `i == 0` may leave one of many iterations that name the same element.
    const std::vector<Equation> guards = GuardEquations();
    if (!guards.empty()) {
      equations.insert(equations.end(), guards.begin(), guards.end());
      inverse = Invert(stage_.axes, equations, analyzer_);
    }
    if (inverse.unsolved.empty() || !std::ranges::all_of(drawing.keys, IsSet)) return inverse;

    // The digits of a fused loop join up again in the flat index, however they were simplified.
    const Buffer dense = MakeBuffer({.name = "", .type = kU8, .shape = drawing.outputs[0]->shape});
    const Analyzer::Scope scope(analyzer_);
    for (const Expr& extent : dense->shape) analyzer_.Assume(extent > 0);
    const Expr flat = analyzer_.Simplify(FlatIndexOf(dense, drawing.keys));
    inverse = Invert(stage_.axes, {{flat, FlatIndexOf(dense, position)}}, analyzer_);
    for (size_t i = 0; i < position.size(); ++i) {
      inverse.conditions.push_back(Eq(drawing.keys[i], position[i]));
    }
    return inverse;
  }

  std::vector<Equation> GuardEquations() const {
    std::vector<Equation> equations;
    for (const Stage::Step& step : stage_.context) {
      if (step.var) continue;
      for (const Expr& condition : Conjuncts(step.value)) {
        const OpNode* test = AsOp(condition, Op::kEq);
        if (test == nullptr || test->args[0].type() != kIndex) continue;
        const MemoryAccess gap{{}, accesses_.Resolve({test->args[0] - test->args[1]}), {}};
        if (const Expr known = accesses_.CommonIndices({gap})[0]) {
          equations.push_back({known, MakeIndex(0)});
        }
      }
    }
    // So may one such as `i < 1`.
    const Analyzer::Scope scope(analyzer_);
    for (const Axis& axis : stage_.axes) analyzer_.EnterAxis(axis);
    for (const Stage::Step& step : stage_.context) {
      if (!step.var && step.value.is_pure()) analyzer_.Assume(step.value);
    }
    for (const Axis& axis : stage_.axes) {
      if (analyzer_.CanProve(axis.var <= axis.begin)) {
        equations.push_back({axis.var, axis.begin});
      } else if (analyzer_.CanProve(axis.var >= axis.end - 1)) {
        equations.push_back({axis.var, axis.end - 1});
      }
    }
    return equations;
  }

  // Whether each iteration is the owner of some element.
  bool RunsEveryIteration(const Drawing& drawing) {
    const Buffer& output = drawing.outputs[0];
    for (const MemoryAccess& store : accesses_.StoresTo(output)) {
      if (!store.is_conditional) return true;
    }
    const Analyzer::Scope scope(analyzer_);
    for (const Axis& axis : stage_.axes) analyzer_.EnterAxis(axis);
    for (size_t i = 0; i < drawing.keys.size(); ++i) {
      const Expr index = drawing.keys[i] ? drawing.keys[i] : MakeIndex(0);
      if (!analyzer_.CanProve(And(index >= 0, index < output->shape[i]))) return false;
    }
    return true;
  }

  size_t ChooseWhoRaisesFaults() {
    if (!Contains(body_, StmtKind::kFault)) return 0;
    for (size_t i = 0; i < drawings_.size(); ++i) {
      if (RunsEveryIteration(drawings_[i])) return i;
    }
    if (target_.fragments == FragmentUse::kNever) {
      throw UnsupportedError("scatter", "these checks have no image to run over", body_->location);
    }
    Drawing checks{.outputs = {},
                   .coordinates = {},
                   .keys = {},
                   .owner = {},
                   .body = {},
                   .location = stage_.body->location};
    for (const Axis& axis : stage_.axes) {
      checks.coordinates.push_back(MakeAxis("at", ExtentOf(axis)));
      checks.owner.solutions.emplace_back(axis.var, axis.begin + checks.coordinates.back().var);
    }
    drawings_.insert(drawings_.begin(), std::move(checks));
    return 0;
  }

  // A fragment sees its own element as it changes, and all other memory as it was before the draw.
  void CheckLoads(size_t position) const {
    const Drawing& drawing = drawings_[position];
    const bool stores_one_element = std::ranges::all_of(drawing.keys, IsSet);
    const Accesses own(drawing.body, outer_);
    for (const MemoryAccess& load : own.all()) {
      if (load.is_store) continue;
      for (size_t i = 0; i < drawings_.size(); ++i) {
        if (!outer_.Overlaps({load.buffer}, outer_.RootsOf(drawings_[i].outputs))) continue;
        const bool is_own_output =
            std::ranges::count(drawing.outputs, load.buffer) > 0 && !IsVector(load);
        const bool sees_own_element =
            i == position && is_own_output && (stores_one_element || load.is_update);
        const bool sees_old_value = i >= position && !MayFollowStore(load.buffer);
        if (!sees_own_element && !sees_old_value)
          Refuse(load, "it may read what the same iteration has stored");
      }
    }
  }

  static bool IsVector(const MemoryAccess& access) {
    return std::ranges::any_of(access.indices,
                               [](const Expr& index) { return index.type().is_vector(); });
  }

  bool MayFollowStore(const Buffer& buffer) const {
    return std::ranges::any_of(accesses_.Of(buffer), [](const MemoryAccess& access) {
      return !access.is_store && access.follows_store;
    });
  }

  const Stage& stage_;
  OuterScope& outer_;
  Analyzer& analyzer_;
  const Target& target_;
  const std::vector<Var>& in_turn_;
  Stmt body_;
  Accesses accesses_;
  std::vector<Drawing> drawings_;
};

}  // namespace

const AllocNode* FindLargeAllocation(const Stmt& body) {
  const AllocNode* found = nullptr;
  ForEachStmt(body, [&](const Stmt& stmt) {
    const auto* alloc = stmt.As<AllocNode>();
    if (alloc == nullptr || found != nullptr) return;
    int64_t elements = 1;
    for (const Expr& extent : alloc->buffer->shape) {
      const int64_t size = std::min(AsInt(extent).value_or(INT64_MAX), kMaxPrivateElements + 1);
      elements = std::min(elements * size, kMaxPrivateElements + 1);
    }
    if (elements > kMaxPrivateElements) found = alloc;
  });
  return found;
}

std::vector<Drawing> PlanDrawings(const Stage& stage, OuterScope& outer, const Target& target,
                                  const std::vector<Var>& in_turn) {
  return Planner(stage, outer, target, in_turn).Plan();
}

}  // namespace codegen
