#include "runtime/opengl/shader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <locale>
#include <optional>
#include <sstream>
#include <utility>

#include "codegen/support/error.h"

namespace codegen::opengl {
namespace {

constexpr std::string_view kExtentTag = "// extent ";
constexpr std::string_view kArgumentTag = "// argument ";

// In the order of ArgumentKind. Modules store these names.
constexpr std::array<std::string_view, 7> kKindNames = {
    "input-texture",  "output-texture", "input-image", "output-image",
    "storage-buffer", "uniform",        "fault-target"};

ShaderArgument ParseArgument(const std::string& line) {
  std::istringstream fields(line.substr(kArgumentTag.size()));
  fields.imbue(std::locale::classic());
  ShaderArgument argument;
  std::string kind_name;
  std::string type_name;
  fields >> argument.parameter >> kind_name >> type_name >> argument.name;
  const auto kind = std::ranges::find(kKindNames, kind_name);
  const std::optional<DataType> type = DataType::FromString(type_name);
  if (!fields || argument.parameter < 0 || kind == kKindNames.end() || !type) {
    throw Error(fmt::format("a shader has the malformed line '{}'", line));
  }
  argument.kind = static_cast<ArgumentKind>(kind - kKindNames.begin());
  argument.type = *type;
  return argument;
}

}  // namespace

std::string DescribeShader(const OpenGLShader& shader) {
  std::string text;
  for (const std::string& size : shader.extent) text += fmt::format("{}{}\n", kExtentTag, size);
  for (const ShaderArgument& argument : shader.arguments) {
    text += fmt::format("{}{:<2} {:<14} {:<3} {}\n", kArgumentTag, argument.parameter,
                        kKindNames[static_cast<size_t>(argument.kind)], argument.type.ToString(),
                        argument.name);
  }
  return text;
}

OpenGLShader ParseShader(std::string source) {
  OpenGLShader shader;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.starts_with(kExtentTag)) shader.extent.push_back(line.substr(kExtentTag.size()));
    if (line.starts_with(kArgumentTag)) shader.arguments.push_back(ParseArgument(line));
  }
  shader.source = std::move(source);
  return shader;
}

}  // namespace codegen::opengl
