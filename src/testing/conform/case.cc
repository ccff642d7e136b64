#include "testing/conform/case.h"

#include <fmt/core.h>

#include <cstring>

#include "testing/conform/edge_values.h"

namespace codegen::conform {
namespace {

// A driver's cost is mostly per kernel, and its limits on outputs begin at eight.
constexpr size_t kFormulasPerKernel = 6;
// Beyond the pairs of edge values.
constexpr int64_t kRandomElements = 301;

void AddPatternCases(const Pattern& pattern, std::vector<Case>& cases) {
  for (const DataType type : pattern.types) {
    std::string source(pattern.source);
    for (size_t at = source.find("$T"); at != std::string::npos; at = source.find("$T", at)) {
      source.replace(at, 2, type.ToString());
    }
    Needs needs = pattern.needs;
    if (type == kF64) needs |= kNeedsF64;
    const bool is_atomic = source.find("atomic ") != std::string::npos;
    const bool exchanges = type.is_float() || source.find("compare_exchange") != std::string::npos;
    if (is_atomic && exchanges && type.bits == 64) needs |= kNeedsWideAtomics;
    cases.push_back({.name = fmt::format("{}/{}", pattern.name, type.ToString()),
                     .needs = needs,
                     .source = std::move(source),
                     .sizes = pattern.sizes});
  }
}

std::string SourceOfFormulas(const Group& group) {
  const Frame& frame = group[0]->formula->frame;
  const std::string shape = frame.lanes == 0 ? "[n]" : fmt::format("[n, {}]", frame.lanes);
  const std::string at = frame.lanes == 0 ? "[i]" : "[i, lane]";
  const std::string type = frame.type.ToString();
  std::string params = fmt::format("x0: {0}{1}, {2}, x2: {0}{1}", type, shape,
                                   frame.has_scalar ? "b: " + type : "x1: " + type + shape);
  std::string body = fmt::format("    let a = x0{0}\n{1}    let c = x2{0}\n", at,
                                 frame.has_scalar ? "" : "    let b = x1" + at + "\n");
  for (size_t i = 0; i < group.size(); ++i) {
    const Formula& formula = *group[i]->formula;
    params += fmt::format(", out y{}: {}{}", i, formula.result.ToString(), shape);
    body += fmt::format("    y{}{} = {}\n", i, at, formula.text);
  }
  // The default rules leave a bound nest as it is.
  const std::string loops =
      frame.lanes == 0 ? "" : fmt::format(" on group.x, lane in 0..{} vectorized", frame.lanes);
  return fmt::format("func formula({}) {{\n  parallel i in 0..n{} {{\n{}  }}\n}}\n", params, loops,
                     body);
}

void SetElement(const Argument& argument, int64_t index, uint64_t bits) {
  const auto& tensor = std::get<Tensor>(argument);
  const int bytes = tensor.type().bytes();
  std::memcpy(tensor.host_data() + index * bytes, &bits, bytes);
}

std::vector<Arguments> ArgumentsOfFormulas(const Frame& frame, const LoweredFunc& func) {
  const std::vector<uint64_t> edges = EdgeValues(frame.type);
  const int64_t count = std::ssize(edges);
  const int64_t listed = frame.has_scalar ? count : count * count;
  const int64_t rows = ((listed + kRandomElements) / std::max(frame.lanes, 1)) | 1;
  Arguments arguments = MakeArguments(func, {{"n", rows}}, InputStyle::kEdges);
  for (int64_t i = 0; i < listed; ++i) {
    SetElement(arguments.at("x0"), i, edges[i % count]);
    if (!frame.has_scalar) SetElement(arguments.at("x1"), i, edges[i / count]);
  }
  if (!frame.has_scalar) return {arguments};
  std::vector<Arguments> sets(count, arguments);
  for (int64_t i = 0; i < count; ++i) sets[i].at("b") = ScalarOf(edges[i], frame.type);
  return sets;
}

}  // namespace

Needs LackedBy(const Target& target) {
  Needs lacked = 0;
  if (!target.HasType(kF64)) lacked |= kNeedsF64;
  if (target.fragments == FragmentUse::kOnly) lacked |= kNeedsCompute;
  if (!target.atomic_types.contains(kU64)) lacked |= kNeedsWideAtomics;
  if (!target.HasBuiltin("fma", kF64) && !target.HasBuiltin("exact_fma", kF64)) {
    lacked |= kNeedsExactFmaF64;
  }
  return lacked;
}

std::string Describe(Needs needs) {
  if ((needs & kNeedsF64) != 0) return "Target::types lacks f64";
  if ((needs & kNeedsCompute) != 0)
    return "Target::fragments is kOnly: no scatter, atomics or barriers";
  if ((needs & kNeedsWideAtomics) != 0) return "Target::atomic_types lacks u64";
  return "Target::builtins lacks exact_fma.f64";
}

const std::vector<Case>& AllCases() {
  static const std::vector<Case> kCases = [] {
    std::vector<Case> cases;
    AddFormulaCases(cases);
    for (const auto patterns : {ControlPatterns, FoldPatterns, MemoryPatterns, LaunchPatterns}) {
      for (const Pattern& pattern : patterns()) AddPatternCases(pattern, cases);
    }
    return cases;
  }();
  return kCases;
}

std::vector<Group> GroupCases(const std::vector<const Case*>& cases) {
  std::vector<Group> groups;
  for (const Case* next : cases) {
    const Case* last = groups.empty() ? nullptr : groups.back().back();
    const bool joins = last != nullptr && last->formula && next->formula &&
                       last->formula->frame == next->formula->frame &&
                       groups.back().size() < kFormulasPerKernel;
    if (!joins) groups.emplace_back();
    groups.back().push_back(next);
  }
  return groups;
}

std::string SourceOf(const Group& group) {
  return group[0]->formula ? SourceOfFormulas(group) : group[0]->source;
}

std::vector<Arguments> ArgumentsOf(const Group& group, const LoweredFunc& func) {
  if (group[0]->formula) return ArgumentsOfFormulas(group[0]->formula->frame, func);
  std::vector<Arguments> sets;
  for (const Sizes& given : group[0]->sizes) {
    const Sizes sizes = CompleteSizes(func, given);
    for (const InputStyle style : {InputStyle::kSmallIntegers, InputStyle::kEdges}) {
      sets.push_back(MakeArguments(func, sizes, style));
    }
  }
  return sets;
}

}  // namespace codegen::conform
