#include <algorithm>
#include <limits>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/lower/host.h"
#include "transform/lower/place_buffers.h"
#include "transform/lower/work_group.h"
#include "transform/passes.h"
#include "transform/rewrite/folds.h"
#include "transform/rewrite/nest.h"

namespace codegen {
namespace {

constexpr int64_t kMaxNarrowIndex = std::numeric_limits<int32_t>::max();

// All of a kernel's group loops as one, from 0.
struct Grid {
  Axis groups;
  Stmt body;
  bool is_single = false;
};

class LaunchFormer : public HostMutator {
 public:
  LaunchFormer(const LoweredFunc& func, const PassContext& context)
      : HostMutator(func, context.target), index_bits_(context.index_bits), bases_(func.body) {}

 protected:
  Stmt VisitDeviceStmt(const Stmt& stmt) override {
    const auto* kernel = stmt.As<KernelNode>();
    if (kernel == nullptr) return stmt;
    if (kernel->kernel_kind == KernelKind::kFragment) return stmt;

    const Grid grid = FindGrid(kernel->body);
    const WorkGroup group = MergeThreadLoops(grid.body, target(), bases_);
    PlacedBuffers placed = PlaceBuffers(group, grid.groups, *this);

    std::vector<Stmt> host = SizeChecks(grid, group, placed.host, *kernel);
    host.insert(host.end(), placed.host.begin(), placed.host.end());
    const bool has_threads = target().execution == Execution::kWorkGroups &&
                             (ConstantExtent(group.thread) != 1 || HasLaunchBinding(grid.body));
    const bool needs_groups = !grid.is_single || !placed.shared.empty() || has_threads;
    const Stmt body = needs_groups ? Launch(grid.groups, group.thread, has_threads, placed, host)
                                   : AtFirstThread(placed.body, grid.groups, group.thread);
    host.push_back(MakeKernel(kernel->name, KernelKind::kCompute, body, kernel->location));
    return MakeBlock(std::move(host));
  }

 private:
  Grid FindGrid(const Stmt& body) {
    // Every group can compute for itself the values that precede the loops.
    std::vector<Stmt> stmts = Statements(body);
    const FreeUses uses = FindFreeUses(body);
    const auto is_stable = [&](const Stmt& stmt) {
      const auto* let = stmt.As<LetNode>();
      if (let == nullptr) return false;
      const std::vector<Buffer> reads = FindFreeUses(let->value).reads;
      return std::none_of(reads.begin(), reads.end(), [&](const Buffer& read) {
        return std::any_of(uses.writes.begin(), uses.writes.end(), [&](const Buffer& written) {
          return bases_.Of(read) == bases_.Of(written);
        });
      });
    };
    const auto rest = std::find_if_not(stmts.begin(), stmts.end(), is_stable);
    Nest nest = Nest::Peel(MakeBlock({rest, stmts.end()}), [&](const ForNode& loop) {
      const Binding binding = loop.axis.binding;
      const bool spans_groups = IsGroup(binding) || (loop.parallel && binding == Binding::kNone &&
                                                     HasLaunchBinding(loop.body));
      return spans_groups && HostCanEvaluate(loop.axis);
    });
    if (nest.loops.empty()) return {MakeAxis("group", MakeIndex(1), Binding::kGroupX), body, true};

    const Axis fused = nest.AxisOf(nest.FuseDimensions());
    Axis groups = MakeAxis(fused.var->name, analyzer().Simplify(TripsOf(fused)), Binding::kGroupX);
    stmts.erase(rest, stmts.end());
    stmts.insert(stmts.end(), {MakeLet(fused.var, fused.begin + groups.var), nest.Inside()});
    return {std::move(groups), MakeBlock(std::move(stmts))};
  }

  // Fusing loops and slicing workspace make indices that no argument's size bounds.
  std::vector<Stmt> SizeChecks(const Grid& grid, const WorkGroup& group,
                               const std::vector<Stmt>& workspace, const KernelNode& kernel) {
    if (index_bits_ == 64) return {};
    std::vector<Expr> sizes = {grid.groups.end * group.thread.end};
    for (const Stmt& alloc : workspace) {
      Expr size = MakeIndex(1);
      for (const Expr& extent : alloc.As<AllocNode>()->buffer->shape) size = size * extent;
      sizes.push_back(size);
    }
    std::vector<Stmt> checks;
    for (const Expr& size : sizes) {
      // The margin is for the groups that fill out a folded grid.
      const Expr too_large = size > kMaxNarrowIndex - (1 << 20);
      if (analyzer().CanProve(Not(too_large))) continue;
      checks.push_back(MakeIf(
          too_large, MakeFault("the launch is too large for 32-bit indices", kernel.location)));
    }
    return checks;
  }

  static Stmt AtFirstThread(const Stmt& body, const Axis& groups, const Axis& thread) {
    return Substitute(body, {{groups.var, MakeIndex(0)}, {thread.var, MakeIndex(0)}});
  }

  Stmt Launch(const Axis& groups, const Axis& thread, bool has_threads, const PlacedBuffers& placed,
              std::vector<Stmt>& host) {
    const auto inside_group = [&](const Stmt& body) {
      std::vector<Stmt> stmts = placed.shared;
      stmts.push_back(has_threads ? MakeFor(thread, true, body)
                                  : Substitute(body, {{thread.var, MakeIndex(0)}}));
      return MakeBlock(std::move(stmts));
    };
    const int64_t limit = target().max_groups;
    if (target().execution == Execution::kTasks || limit >= kMaxNarrowIndex ||
        analyzer().CanProve(groups.end <= limit)) {
      return MakeFor(groups, true, inside_group(placed.body));
    }

    const Expr rows = NameValue(Max(CeilDiv(groups.end, MakeIndex(limit)), 1), "grid_rows", host);
    const Expr columns = NameValue(CeilDiv(groups.end, rows), "grid_columns", host);
    const Axis row = MakeAxis("grid_row", rows, Binding::kGroupY);
    const Axis column = MakeAxis("grid_column", columns, Binding::kGroupX);
    return MakeParallel({row, column},
                        inside_group(MakeBlock({MakeLet(groups.var, row.var * columns + column.var),
                                                MakeIf(groups.var < groups.end, placed.body)})));
  }

  int index_bits_;
  ViewBases bases_;
};

}  // namespace

LoweredFunc FormLaunches(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(LaunchFormer(func, context).VisitStmt(func.body));
}

}  // namespace codegen
