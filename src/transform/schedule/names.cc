#include "transform/schedule/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "ir/analysis.h"

namespace codegen {
namespace {

template <typename Part>
Part Find(const std::vector<Part>& parts, const std::string& name, std::string_view kind) {
  std::map<std::string, int> totals;
  for (const Part& part : parts) ++totals[part->name];
  std::map<std::string, int> seen;
  std::vector<std::string> known;
  for (const Part& part : parts) {
    const std::string numbered = fmt::format("{}@{}", part->name, ++seen[part->name]);
    known.push_back(totals[part->name] == 1 ? part->name : numbered);
    if (name == known.back() || name == numbered) return part;
  }
  throw Error(fmt::format("{} {} named '{}'; the function has: {}",
                          totals.contains(name) ? "there is more than one" : "there is no", kind,
                          name, fmt::join(known, ", ")));
}

}  // namespace

Var FindLoop(const LoweredFunc& func, const std::string& name) {
  std::vector<Var> loops;
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.As<ForNode>()) loops.push_back(loop->axis.var);
    if (const auto* reduce = stmt.As<ReduceNode>()) {
      for (const Axis& axis : reduce->fold.axes) loops.push_back(axis.var);
    }
  });
  return Find(loops, name, "loop");
}

Buffer FindBuffer(const LoweredFunc& func, const std::string& name) {
  std::vector<Buffer> buffers;
  for (const Param& param : func.params) {
    if (param.buffer) buffers.push_back(param.buffer);
  }
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (const auto* alloc = stmt.As<AllocNode>()) buffers.push_back(alloc->buffer);
  });
  return Find(buffers, name, "buffer");
}

}  // namespace codegen
