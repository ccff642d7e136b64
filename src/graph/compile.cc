#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <future>
#include <thread>
#include <unordered_map>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "graph/executable.h"
#include "graph/passes.h"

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

Dataflow LowerToCalls(const Graph& graph, const Target& target, const CompileOptions& options) {
  Dataflow flow = graph.impl().flow.Pruned();
  if (options.fuse) flow = InlineViews(flow);
  if (options.fold_constants) flow = FoldConstants(flow, target);
  flow = SeparateOutputs(flow);
  if (options.fuse && options.choose_layouts) flow = ChooseLayouts(flow);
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
std::vector<Function> BuildInParallel(const Program& program, const Target& target,
                                      const std::shared_ptr<Device>& device,
                                      const std::function<void(int, int)>& progress) {
  constexpr size_t kFewestBatches = 8;
  constexpr size_t kSmallestBatch = 4;
  const size_t count = program.functions.size();
  const size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const size_t batch_size = std::max(count / std::max(cores, kFewestBatches), kSmallestBatch);
  std::vector<std::packaged_task<Module()>> batches;
  std::vector<std::future<Module>> modules;
  for (size_t first = 0; first < count; first += batch_size) {
    batches.emplace_back([&, first] {
      const auto all = std::span(program.functions);
      const auto batch = all.subspan(first, std::min(batch_size, count - first));
      return Build({{batch.begin(), batch.end()}}, target).On(device);
    });
    modules.push_back(batches.back().get_future());
  }
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> workers(std::min(cores, batches.size()));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&](const std::stop_token& stop) {
      for (size_t i = next++; i < batches.size() && !stop.stop_requested(); i = next++)
        batches[i]();
    });
  }

  std::vector<Function> functions;
  for (std::future<Module>& built : modules) {
    if (progress) progress(static_cast<int>(functions.size()), static_cast<int>(count));
    const Module module = built.get();
    for (const std::string& name : module.function_names()) functions.push_back(module[name]);
  }
  if (progress) progress(static_cast<int>(count), static_cast<int>(count));
  return functions;
}

class Linker {
 public:
  explicit Linker(Executable& executable) : executable_(executable) {
    for (const auto& [name, value] : executable.interface.inputs) Add({Slot::Kind::kInput, value});
  }

  void AddData(const Node& node) {
    if (node.kind == Node::Kind::kAlias) {
      Add({Slot::Kind::kAlias, node.result(), slots_.at(node.sources[0])});
    } else if (node.kind == Node::Kind::kConstant) {
      const bool is_usable = executable_.device->is_host() && node.constant.is_dense();
      Add({.kind = Slot::Kind::kWeights,
           .value = node.result(),
           .weights = is_usable ? node.constant : node.constant.CopyTo(executable_.device)});
    }
  }

  void AddCall(const Node& node, const Function& function) {
    Step step = {function, {}, node.fills_results};
    for (const auto& [source, result, scalar] : node.operands) {
      Step::Parameter& parameter = step.parameters.emplace_back();
      if (source) parameter.source = slots_.at(source);
      if (result) parameter.result = Add({Slot::Kind::kActivation, result});
      parameter.scalar = scalar;
    }
    executable_.steps.push_back(std::move(step));
  }

  void AddOutput(const std::string& name, const Buffer& value) {
    const size_t position = slots_.at(value);
    Slot& slot = executable_.slots[position];
    (slot.kind == Slot::Kind::kAlias ? executable_.slots[slot.owner] : slot).kind =
        Slot::Kind::kOutput;
    executable_.outputs.emplace_back(name, position);
  }

 private:
  size_t Add(Slot slot) {
    const size_t position = slots_[slot.value] = executable_.slots.size();
    executable_.slots.push_back(std::move(slot));
    return position;
  }

  Executable& executable_;
  std::unordered_map<Buffer, size_t> slots_;
};

}  // namespace

Model Compile(const Graph& graph, std::string_view target_text, const CompileOptions& options) {
  const Target target = ResolveTarget(target_text);
  Executable executable;
  executable.interface = graph.impl().interface;
  CheckSymbolsAreBound(executable.interface);
  executable.device = options.device ? options.device : OpenDevice(target_text);

  const Dataflow flow = LowerToCalls(graph, target, options);
  const std::vector<size_t> calls = CollectFunctions(flow, executable.program);
  const std::vector<Function> functions =
      BuildInParallel(executable.program, target, executable.device, options.progress);

  Linker linker(executable);
  for (const Node& node : flow.nodes()) {
    if (node.kind == Node::Kind::kCall) {
      linker.AddCall(node, functions[calls[executable.steps.size()]]);
    } else {
      linker.AddData(node);
    }
  }
  for (const auto& [name, value] : flow.outputs) linker.AddOutput(name, value);
  return MakeModel(std::move(executable));
}

}  // namespace codegen::graph
