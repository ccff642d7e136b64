#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "codegen/graph/graph.h"
#include "codegen/runtime/model.h"

namespace codegen::graph {

struct CompileOptions {
  // Turning these off gives the same values, more slowly.
  bool fuse = true;
  bool fold_constants = true;
  bool choose_layouts = true;
  // Where the model runs. By default, the target's shared device.
  std::shared_ptr<Device> device = {};
  // Called on the compiling thread as functions are built. What it throws ends the compile.
  std::function<void(int done, int total)> progress = {};
  // As in BuildOptions.
  std::optional<std::filesystem::path> records = {};
  // Any text, which the model keeps, in its file too.
  std::string metadata = {};
  // If set, the whole model goes into the compile cache, for FindCompiled. It must stand for the
  // graph, its weights and the metadata: a Digest of the file and the importer's version, say.
  std::string cache_key = {};
};

Model Compile(const Graph& graph, std::string_view target, const CompileOptions& options = {});
// The same in less memory: it lets go of each tensor of weights once it has its own copy.
Model Compile(Graph&& graph, std::string_view target, const CompileOptions& options = {});

// What Compile gave for this target and these options, if the cache still has it.
std::optional<Model> FindCompiled(std::string_view target, const CompileOptions& options);

// Compiles for another machine, straight to a .cgm file. It opens no device.
void CompileToFile(const Graph& graph, std::string_view target, const std::filesystem::path& path,
                   const CompileOptions& options = {});

}  // namespace codegen::graph
