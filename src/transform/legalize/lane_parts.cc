#include "transform/legalize/lane_parts.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "ir/analysis.h"

namespace codegen::legalize {
namespace {

struct Source {
  int part;
  int lane;
};

std::vector<Source> Locate(const Exprs& parts, const std::vector<int>& lanes) {
  std::vector<Source> sources;
  for (int lane : lanes) {
    int part = 0;
    while (lane >= parts[part].type().lanes) lane -= parts[part++].type().lanes;
    sources.push_back({part, lane});
  }
  return sources;
}

Expr ExtractLane(const Expr& part, int lane) {
  if (const auto* broadcast = part.As<BroadcastNode>()) return broadcast->value;
  if (const auto* ramp = part.As<RampNode>()) return SliceRamp(ramp->base, ramp->stride, lane, 1);
  return MakeExtract(part, lane);
}

// Moves each vector's lanes into place, and blends the results.
Expr Blend(const Exprs& parts, const std::vector<Source>& sources, const std::vector<int>& used) {
  const int count = static_cast<int>(sources.size());
  Expr result;
  for (const int part : used) {
    const auto is_own = [&](int lane) { return sources[lane].part == part; };
    const Expr placed = PickLanes(parts[part], count,
                                  [&](int lane) { return is_own(lane) ? sources[lane].lane : 0; });
    std::vector<int> choice(count);
    for (int lane = 0; lane < count; ++lane) choice[lane] = is_own(lane) ? count + lane : lane;
    result = result ? MakeShuffle({result, placed}, std::move(choice)) : placed;
  }
  return result;
}

Expr ShuffleVectors(const Exprs& parts, const std::vector<Source>& sources,
                    const std::vector<int>& used) {
  const Expr& first = parts[used.front()];
  const Expr& last = parts[used.back()];
  if (used.size() > 2 || first.type() != last.type()) return Blend(parts, sources, used);
  std::vector<int> lanes;
  bool is_run = true;
  for (const Source& source : sources) {
    lanes.push_back(source.lane + (source.part == used.front() ? 0 : first.type().lanes));
    is_run = is_run && lanes.back() == lanes.front() + std::ssize(lanes) - 1;
  }
  if (used.size() == 2) return MakeShuffle({first, last}, std::move(lanes));
  const int count = static_cast<int>(lanes.size());
  if (is_run && count == first.type().lanes) return first;
  if (const auto* same = first.As<BroadcastNode>()) return MakeBroadcast(same->value, count);
  if (const auto* ramp = first.As<RampNode>(); ramp != nullptr && is_run) {
    return SliceRamp(ramp->base, ramp->stride, lanes[0], count);
  }
  return MakeShuffle({first}, std::move(lanes));
}

}  // namespace

std::vector<int> PartWidths(int lanes, const Target& target) {
  const int widest = target.vector_arithmetic ? target.max_lanes : 1;
  std::vector<int> widths;
  for (; lanes > 0; lanes -= widths.back()) {
    widths.push_back(std::min(widest, static_cast<int>(std::bit_floor(unsigned(lanes)))));
  }
  return widths;
}

Expr GatherLanes(const Exprs& parts, const std::vector<int>& lanes) {
  const std::vector<Source> sources = Locate(parts, lanes);
  std::vector<int> used;
  bool has_scalar = lanes.size() == 1;
  for (const Source& source : sources) {
    if (std::ranges::find(used, source.part) == used.end()) used.push_back(source.part);
    has_scalar = has_scalar || !parts[source.part].type().is_vector();
  }
  if (!has_scalar) return ShuffleVectors(parts, sources, used);
  Exprs scalars;
  for (const Source& source : sources)
    scalars.push_back(ExtractLane(parts[source.part], source.lane));
  return MakeConcat(std::move(scalars));
}

Expr SliceLanes(const Exprs& parts, int first, int count) {
  std::vector<int> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return GatherLanes(parts, lanes);
}

Exprs Regroup(const Exprs& parts, const std::vector<int>& widths) {
  Exprs result;
  int first = 0;
  for (const int width : widths) {
    result.push_back(SliceLanes(parts, first, width));
    first += width;
  }
  return result;
}

Expr AnyLane(const Exprs& parts) {
  Expr result;
  for (const Expr& part : parts) {
    const Expr own = part.type().is_vector() ? MakeOp(Op::kAny, {part}) : part;
    result = result ? result | own : own;
  }
  return result;
}

Expr EveryLane(const Exprs& parts) {
  Expr result;
  for (const Expr& part : parts) {
    const Expr own = part.type().is_vector() ? Not(MakeOp(Op::kAny, {Not(part)})) : part;
    result = result ? result & own : own;
  }
  return result;
}

Expr SliceRamp(const Expr& base, const Expr& stride, int first, int count) {
  if (first == 0) return MakeRamp(base, stride, count);
  int64_t offset = 0;
  if (const auto step = AsInt(stride); step && !__builtin_mul_overflow(*step, first, &offset)) {
    return MakeRamp(AddConstant(base, offset), stride, count);
  }
  return MakeRamp(base + (first == 1 ? stride : stride * first), stride, count);
}

}  // namespace codegen::legalize
