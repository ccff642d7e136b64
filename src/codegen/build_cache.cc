#include "codegen/build_cache.h"

#include <fmt/format.h>

#include <utility>

#include "codegen/codegen/backend.h"
#include "codegen/ir/text.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Parts with their lengths, so that no two lists of them give one key.
class Key {
 public:
  template <typename... Parts>
  void Add(const Parts&... parts) {
    (AddOne(parts), ...);
  }

  std::string text;

 private:
  void AddOne(const std::string& part) { text += fmt::format("{}:{}", part.size(), part); }
  void AddOne(DataType type) { AddOne(type.ToString()); }
  template <typename Number>
    requires std::is_scalar_v<Number>
  void AddOne(Number number) {
    text += fmt::format("{},", static_cast<int64_t>(number));
  }
  template <typename Item>
  void AddOne(const std::set<Item>& items) {
    AddOne(items.size());
    for (const Item& item : items) AddOne(item);
  }
  void AddOne(const std::map<std::string, int64_t>& sizes) {
    AddOne(sizes.size());
    for (const auto& [name, value] : sizes) Add(name, value);
  }
  void AddOne(const Schedule& schedule) {
    Add(schedule.steps.size(), Print(Program{{}, schedule.intrinsics}));
    for (const ScheduleStep& step : schedule.steps) {
      Add(step.name, step.args.size());
      for (const std::string& arg : step.args) AddOne(arg);
    }
  }
};

void AddTarget(const Target& target, Key& key) {
  // A new member of Target stops this from compiling.
  const auto& [spec, execution, fragments, types, storage_types, texture_types, atomic_types,
               builtins, vector_bytes, vector_registers, max_lanes, vector_arithmetic,
               masked_access, unaligned_access, exact_division, flushes_denormals, max_image_side,
               max_texture_inputs, max_texture_outputs, max_buffers, max_group_size, max_groups,
               partial_groups, shared_bytes, subgroup_size, max_loop_trips] = target;
  key.Add(spec.ToString(), execution, fragments, types, storage_types, texture_types, atomic_types,
          builtins, vector_bytes, vector_registers, max_lanes, vector_arithmetic, masked_access,
          unaligned_access, exact_division, flushes_denormals, max_image_side, max_texture_inputs,
          max_texture_outputs, max_buffers, max_group_size, max_groups, partial_groups,
          shared_bytes, subgroup_size, max_loop_trips);
}

}  // namespace

std::optional<CacheEntry> CacheEntryFor(const Target& target, std::string_view input) {
  static const std::string kBuild = BuildIdOf(&kBuild);
  const Backend& backend = FindBackend(target.spec.backend);
  if (kBuild.empty() || backend.execute || !IsBuiltinBackend(backend.name)) return std::nullopt;
  Key key;
  key.Add(kBuild, backend.toolchain ? backend.toolchain(target) : "", std::string(input));
  AddTarget(target, key);
  return CacheEntry::For(key.text);
}

std::string CacheKeyOf(const LoweredFunc& func, const LoweringOptions& options) {
  Key key;
  key.Add(func.name, Print(func), options.sizes, options.schedule, options.tuned.size());
  for (const TunedVariant& tuned : options.tuned) key.Add(tuned.sizes, tuned.schedule);
  // Printing may rename these, and a step finds a loop by the name that it really has.
  for (const Param& param : func.params) key.Add(param.name());
  for (const Var& symbol : func.symbols) key.Add(symbol->name);
  // The messages of faults name their places.
  const SourceFile* last = nullptr;
  const auto add_place = [&](const SourceLocation& at) {
    if (at && std::exchange(last, at.file.get()) != at.file.get()) key.Add(at.file->name);
    key.Add(at.line, at.column);
  };
  add_place(func.location);
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    add_place(stmt->location);
    if (const auto* loop = stmt.As<ForNode>()) key.Add(loop->axis.var->name);
    if (const auto* alloc = stmt.As<AllocNode>()) key.Add(alloc->buffer->name);
  });
  ForEachExpr(func.body, [&](const Expr& expr) {
    if (expr->kind == ExprKind::kLoad) add_place(expr->location);
  });
  return std::move(key.text);
}

}  // namespace codegen
