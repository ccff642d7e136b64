#include "arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/ir/text.h"
#include "formats/tensor_file.h"
#include "numbers.h"

namespace codegen::cli {
namespace {

Scalar ParseScalar(const std::string& text, DataType type) {
  if (type.is_bool() && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
  // As an integer, -0 would lose its sign.
  if (const auto number = ParseNumber<int64_t>(text); number && *number != 0) return *number;
  if (const auto number = ParseNumber<uint64_t>(text)) return *number;
  if (const auto number = ParseNumber<double>(text)) return *number;
  throw Error(fmt::format("expected a number of type {}, but got '{}'", type.ToString(), text));
}

// How a picture must be decoded to suit `parameter`.
PixelFormat PixelFormatFor(const Parameter& parameter) {
  PixelFormat format{.is_16_bit = parameter.type == kU16};
  if (parameter.shape.size() == 2) {
    format.channels = 1;
    format.has_channel_axis = false;
  } else if (parameter.shape.size() == 3) {
    const int channels = ParseNumber<int>(parameter.shape.back()).value_or(0);
    if (channels >= 1 && channels <= 4) format.channels = channels;
  }
  return format;
}

Argument ReadArgument(const Parameter& parameter, const std::string& text) {
  if (!parameter.is_buffer) return ParseScalar(text, parameter.type);
  if (ParseNumber<double>(text)) {
    throw Error(fmt::format("expected a file that holds {}[{}], but got the number {}",
                            parameter.type.ToString(), fmt::join(parameter.shape, ", "), text));
  }
  return ReadTensorFile(text, PixelFormatFor(parameter));
}

}  // namespace

Option ArgOption() {
  return Option{"--arg", "NAME=VALUE", "A number, or a .npy, PNG or JPEG file"}.Repeated();
}

Arguments ReadArguments(const CommandLine& line, const std::vector<Parameter>& parameters) {
  Arguments arguments;
  for (const auto& [name, text] : line.Assignments("--arg")) {
    const Parameter& parameter = FindParameter(parameters, name);
    try {
      arguments.emplace(name, ReadArgument(parameter, text));
    } catch (const Error& error) {
      throw Error(fmt::format("argument '{}': {}", name, error.what()));
    }
  }
  return arguments;
}

std::vector<Parameter> ParametersOf(const LoweredFunc& func) {
  std::vector<Parameter> parameters;
  for (const Param& param : func.params) {
    if (param.scalar) {
      parameters.push_back({param.name(), param.scalar.type(), false, param.access, {}});
      continue;
    }
    parameters.push_back({param.name(), param.buffer->type, true, param.access, {}});
    for (const Expr& extent : param.buffer->physical_shape()) {
      parameters.back().shape.push_back(Print(extent));
    }
  }
  return parameters;
}

const Parameter& FindParameter(const std::vector<Parameter>& parameters, const std::string& name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found != parameters.end()) return *found;
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  throw Error(fmt::format("there is no parameter '{}'; the parameters are: {}", name,
                          fmt::join(names, ", ")));
}

std::string DescribeCall(const LoweredFunc& func, const Arguments& arguments) {
  std::vector<std::string> parts;
  for (const Param& param : func.params) {
    const auto argument = arguments.find(param.name());
    if (argument == arguments.end()) continue;
    const auto* tensor = std::get_if<Tensor>(&argument->second);
    parts.push_back(param.name() + (tensor != nullptr
                                        ? ": " + tensor->Describe()
                                        : " = " + std::get<Scalar>(argument->second).ToString()));
  }
  return fmt::format("{}({})", func.name, fmt::join(parts, ", "));
}

}  // namespace codegen::cli
