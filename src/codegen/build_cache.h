#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"
#include "support/disk_cache.h"
#include "transform/pipeline.h"

namespace codegen {

// The place of what this library builds for `target` from the input that `key` stands for. Nothing
// if the cache is off, or the backend is not one of ours, whose code we can tell from another's.
std::optional<CacheEntry> CacheEntryFor(const Target& target, std::string_view key);

// All that the result of lowering depends on, the Target aside.
std::string CacheKeyOf(const LoweredFunc& func, const LoweringOptions& options);

// Defined by the registry.
bool IsBuiltinBackend(const std::string& name);

}  // namespace codegen
