#include <fmt/core.h>

#include <cstring>
#include <unordered_map>

#include "codegen/codegen/build.h"
#include "codegen/interp/interpreter.h"
#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "graph/passes.h"
#include "runtime/strides.h"
#include "support/float_bits.h"

namespace codegen::graph {
namespace {

// Beyond this many, building a function is quicker than interpreting it.
constexpr int64_t kMostInterpretedElements = int64_t{1} << 15;

class ConstantRunner {
 public:
  explicit ConstantRunner(const Target* target) : target_(target) {}

  std::unordered_map<Buffer, Tensor> tensors;

  void Run(const Node& node) {
    if (node.kind == Node::Kind::kConstant) {
      tensors[node.result()] = node.constant;
    } else if (node.kind == Node::Kind::kAlias) {
      tensors[node.result()] = Reshaped(tensors.at(node.sources[0]), ConstantShape(node.result()));
    } else {
      Call(node);
    }
  }

 private:
  void Call(const Node& node) {
    Arguments arguments;
    int64_t elements = 0;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const auto& [source, result, scalar] = node.operands[i];
      const std::string& name = node.func.params[i].name();
      if (result) {
        tensors[result] = source ? tensors.at(source).CopyTo()
                                 : Tensor::Zeros(result->type, ConstantShape(result));
      }
      if (scalar) {
        arguments.emplace(name, ToScalar(scalar));
      } else {
        const Tensor& tensor = tensors.at(result ? result : source);
        arguments.emplace(name, tensor);
        elements += tensor.size();
      }
    }
    if (target_ != nullptr && elements > kMostInterpretedElements) {
      Built(node.func)(arguments);
      return;
    }
    try {
      Interpret(node.func, arguments);
    } catch (const InterpretError& error) {
      throw Error(
          fmt::format("{}: {}", node.label.empty() ? "a constant" : node.label, error.message()));
    }
  }

  const Function& Built(const LoweredFunc& func) {
    const std::string text = Print(func);
    if (!built_.contains(text)) built_.emplace(text, Build({{func}}, *target_)[func.name]);
    return built_.at(text);
  }

  const Target* target_;
  std::unordered_map<std::string, Function> built_;
};

}  // namespace

Expr LiteralAt(const Tensor& tensor, int64_t position) {
  const DataType type = tensor.type();
  uint64_t bits = 0;
  std::memcpy(&bits, tensor.host_data() + position * type.bytes(), type.bytes());
  if (type.is_float()) return MakeFloat(type, FloatFromBits(bits, type));
  return type.is_bool() ? MakeBool(bits != 0) : MakeInt(type, static_cast<int64_t>(bits));
}

Scalar ToScalar(const Expr& constant) {
  if (const auto* number = constant.As<FloatImmNode>()) return number->value;
  const std::optional<int64_t> value = AsInt(constant);
  if (!value) throw Error(fmt::format("cannot compute {} on the host", Print(constant)));
  return constant.type().is_unsigned() ? Scalar(static_cast<uint64_t>(*value)) : Scalar(*value);
}

std::vector<Tensor> EvaluateConstants(const Dataflow& flow, const std::vector<Buffer>& values,
                                      const Target* target) {
  Dataflow part;
  for (const Node* node : flow.NodesBehind(values)) part.Add(*node);
  for (const Buffer& value : values) part.outputs.emplace_back("", value);
  part = Fuse(InlineViews(part), MaxSources(target != nullptr ? *target : Target()));

  ConstantRunner runner(target);
  for (const Node& node : part.nodes()) runner.Run(node);
  std::vector<Tensor> results;
  results.reserve(values.size());
  for (const Buffer& value : values) results.push_back(runner.tensors.at(value));
  return results;
}

Dataflow FoldConstants(const Dataflow& flow, const Target* target) {
  std::vector<Buffer> wanted;
  BufferSet seen;
  const auto want = [&](const Buffer& value) {
    if (flow.NodeOf(value).is_constant() && seen.insert(value.get()).second)
      wanted.push_back(value);
  };
  for (const Node& node : flow.nodes()) {
    if (node.is_constant()) continue;
    for (const Buffer& source : node.sources) want(source);
  }
  for (const auto& [name, value] : flow.outputs) want(value);

  const std::vector<Tensor> tensors = EvaluateConstants(flow, wanted, target);
  Dataflow result = flow.WithoutNodes();
  for (size_t i = 0; i < wanted.size(); ++i) result.Add(MakeConstantNode(wanted[i], tensors[i]));
  for (const Node& node : flow.nodes()) {
    if (!node.is_constant()) result.Add(node);
  }
  return result;
}

}  // namespace codegen::graph
