#include "codegen/graph/compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <future>
#include <thread>
#include <unordered_map>

#include "codegen/build_cache.h"
#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/records.h"
#include "graph/link.h"
#include "graph/passes.h"
#include "runtime/model/model_runner.h"
#include "runtime/module/impl.h"

namespace codegen::graph {
namespace {

void CheckSymbolsAreBound(const Interface& interface) {
  VarSet bound;
  for (const auto& [name, value] : interface.inputs) {
    for (const Expr& extent : value->shape) bound.insert(extent.As<VarNode>());
  }
  for (const Var& symbol : interface.symbols) {
    if (bound.contains(symbol.get())) continue;
    throw Error(fmt::format(
        "no input gives the symbol '{}' a value: it must stand alone as an extent", symbol->name));
  }
}

// `folder` computes the large constants. Without one the interpreter does.
Dataflow LowerToCalls(Dataflow flow, const Target& target, const Target* folder,
                      const CompileOptions& options) {
  if (options.fuse) flow = InlineViews(flow);
  if (options.fold_constants) flow = FoldConstants(flow, folder);
  flow = SeparateOutputs(flow);
  if (options.fuse && options.choose_layouts) flow = ChooseLayouts(flow, target);
  if (options.fuse) flow = InlineViews(flow);
  return Fuse(flow, options.fuse ? MaxSources(target) : 0);
}

// A label may hold any characters, and only its last letters and digits reach generated code.
std::string FunctionName(const std::string& label, size_t number) {
  constexpr size_t kLongestStem = 40;
  std::string stem;
  for (const unsigned char c : label.substr(label.size() - std::min(label.size(), kLongestStem))) {
    if (c < 128 && (stem.empty() ? std::isalpha(c) : std::isalnum(c)) != 0) {
      stem += static_cast<char>(c);
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  if (stem.empty()) stem = "map";
  return fmt::format("{}{}f{}", stem, stem.back() == '_' ? "" : "_", number);
}

// Adds each distinct function to `program`, and gives its position for each call.
std::vector<size_t> CollectFunctions(const Dataflow& flow, Program& program) {
  std::unordered_map<std::string, size_t> positions;
  std::vector<size_t> calls;
  for (const Node& node : flow.nodes()) {
    if (node.kind != Node::Kind::kCall) continue;
    const auto [known, is_new] = positions.emplace(Print(node.func), program.functions.size());
    calls.push_back(known->second);
    if (!is_new) continue;
    program.functions.push_back(node.func);
    program.functions.back().name = FunctionName(node.label, known->second);
  }
  return calls;
}

// A driver charges for each program, so functions are built in a few batches.
std::vector<Module> BuildInParallel(const Program& program, const Target& target,
                                    const CompileOptions& options) {
  constexpr size_t kFewestBatches = 8;
  constexpr size_t kSmallestBatch = 4;
  const size_t count = program.functions.size();
  const size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const size_t batch_size = std::max(count / std::max(cores, kFewestBatches), kSmallestBatch);
  std::vector<std::packaged_task<Module()>> batches;
  std::vector<std::future<Module>> futures;
  for (size_t first = 0; first < count; first += batch_size) {
    batches.emplace_back([&, first] {
      const auto all = std::span(program.functions);
      const auto batch = all.subspan(first, std::min(batch_size, count - first));
      Module module = Build({{batch.begin(), batch.end()}}, target, {.records = options.records});
      if (!options.device) return module;
      module = module.On(options.device);
      module.impl().Preload();
      return module;
    });
    futures.push_back(batches.back().get_future());
  }
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> workers(std::min(cores, batches.size()));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&](const std::stop_token& stop) {
      for (size_t i = next++; i < batches.size() && !stop.stop_requested(); i = next++)
        batches[i]();
    });
  }

  std::vector<Module> modules;
  for (std::future<Module>& built : futures) {
    if (options.progress) options.progress(int(modules.size() * batch_size), int(count));
    modules.push_back(built.get());
  }
  if (options.progress) options.progress(int(count), int(count));
  return modules;
}

// The modules are on `options.device`, if there is one.
std::pair<LinkedModel, std::vector<Module>> CompileParts(const Interface& interface, Dataflow flow,
                                                         const Target& target,
                                                         const CompileOptions& options) {
  CheckSymbolsAreBound(interface);
  flow = LowerToCalls(std::move(flow), target, options.device ? &target : nullptr, options);
  Program program;
  const std::vector<size_t> calls = CollectFunctions(flow, program);
  std::vector<Module> modules = BuildInParallel(program, target, options);

  std::vector<Callee> built;
  for (int32_t i = 0; i < std::ssize(modules); ++i) {
    for (const std::string& name : modules[i].function_names()) built.push_back({i, name});
  }
  std::vector<Callee> callees;
  callees.reserve(calls.size());
  for (const size_t call : calls) callees.push_back(built[call]);
  LinkedModel model = Link(interface, std::move(flow), callees);
  model.plan.target = target.spec.ToString();
  model.plan.ir = Print(program);
  model.plan.metadata = options.metadata;
  return {std::move(model), std::move(modules)};
}

std::optional<CacheEntry> EntryFor(const Target& target, const CompileOptions& options) {
  if (options.cache_key.empty()) return std::nullopt;
  const std::string key = fmt::format("model {} {} {} {} {}", options.fuse, options.fold_constants,
                                      options.choose_layouts,
                                      DescribeRecords(options.records, target), options.cache_key);
  return CacheEntryFor(target, key);
}

Model CompileFlow(const Interface& interface, Dataflow flow, std::string_view target_text,
                  CompileOptions options) {
  const Target target = ResolveTarget(target_text);
  if (!options.device) options.device = OpenDevice(target_text);
  const std::optional<CacheEntry> entry = EntryFor(target, options);
  auto [linked, modules] = CompileParts(interface, std::move(flow), target, options);
  int64_t bytes = 0;
  for (const Tensor& weights : linked.weights) bytes += weights.bytes();
  const auto model = std::make_shared<Model::Impl>(std::move(linked.plan), std::move(modules),
                                                   std::move(linked.weights), options.device);
  if (entry) {
    entry->Store(bytes, [&](const std::filesystem::path& path) {
      SaveModel(model->ToFile(), path, Durability::kSurvivesCrash);
    });
  }
  return Model(model);
}

}  // namespace

Model Compile(const Graph& graph, std::string_view target, const CompileOptions& options) {
  return CompileFlow(graph.impl().interface, graph.impl().flow.Pruned(), target, options);
}

Model Compile(Graph&& graph, std::string_view target, const CompileOptions& options) {
  const Interface interface = graph.impl().interface;
  Dataflow flow = Graph(std::move(graph)).impl().flow.Pruned();
  return CompileFlow(interface, std::move(flow), target, options);
}

std::optional<Model> FindCompiled(std::string_view target, const CompileOptions& options) {
  const std::optional<CacheEntry> entry = EntryFor(ResolveTarget(target), options);
  const std::optional<std::filesystem::path> path = entry ? entry->Find() : std::nullopt;
  try {
    return path ? std::optional(Model::Load(*path, options.device)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CompileToFile(const Graph& graph, std::string_view target, const std::filesystem::path& path,
                   const CompileOptions& given) {
  CompileOptions options = given;
  options.device = nullptr;
  auto [linked, modules] = CompileParts(graph.impl().interface, graph.impl().flow.Pruned(),
                                        ResolveTarget(target), options);
  ModelFile file = {std::move(linked.plan), {}, {}};
  for (const Module& module : modules) file.modules.push_back(module.impl().compiled_plan());
  for (const Tensor& each : linked.weights) {
    file.weights.push_back(each.device()->is_host() && each.is_dense() ? each : each.CopyTo());
  }
  SaveModel(file, path, Durability::kSurvivesPowerCut);
}

}  // namespace codegen::graph
