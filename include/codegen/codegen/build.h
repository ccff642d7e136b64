#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/module.h"
#include "codegen/target/target.h"
#include "codegen/transform/pass.h"

namespace codegen {

struct BuildOptions {
  // Likely values of symbols and index parameters. They add a variant for those values beside the
  // general one.
  std::map<std::string, int64_t> sizes = {};
  // By function name. The default rules handle the loop nests that a schedule leaves unbound.
  std::map<std::string, Schedule> schedules = {};
  // Sees each function after each pass, in its most specific variant.
  PassObserver after_pass = {};
  // The file of tuning records, or "" for none. The default is the user's: see docs/tuning.md. Each
  // record of a function that has no schedule here adds a variant for the record's sizes.
  std::optional<std::filesystem::path> records = {};
  // Called before each pass and each compiler that follows them. What it throws ends the build.
  std::function<void()> poll = {};
};

Module Build(const Program& program, const Target& target, const BuildOptions& options = {});
Module Build(const Program& program, std::string_view target, const BuildOptions& options = {});

// The generated source alone. It needs no driver and no host compiler.
std::string Emit(const Program& program, const Target& target, const BuildOptions& options = {});

// The passes that lower a function for `target`, its backend's own included, in order.
std::vector<Pass> PassesFor(const Target& target);

}  // namespace codegen
