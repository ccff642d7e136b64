#include "aot/workshop.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "codegen/aot/entry.h"
#include "codegen/support/file.h"
#include "common/environment.h"

namespace codegen {
namespace {

std::string ScalarArgument(DataType declared, size_t position) {
  const DataType type = PassedType(declared);
  std::string name = fmt::format("{}int{}_t", type.is_signed() ? "" : "u", type.bits);
  if (type.is_float()) name = type == kF32 ? "float" : "double";
  return fmt::format("*({}*)arguments[{}].data", name, position);
}

Tensor AsTensor(const Param& param, const Argument& argument) {
  if (param.buffer) return std::get<Tensor>(argument).CopyTo();
  Tensor bits = Tensor::Empty(kU64, {});
  *bits.data<uint64_t>() = std::get<Scalar>(argument).BitsAs(param.scalar.type());
  return bits;
}

}  // namespace

std::string Workshop::Shell(const std::string& command) const {
  const int status = std::system(
      fmt::format(R"(cd "{}" && ({}) >log 2>&1)", (folder_ / ".").string(), command).c_str());
  std::string log = ReadFile(folder_ / "log");
  if (status != 0) throw Error(fmt::format("`{}` failed:\n{}", command, log.substr(0, 4000)));
  return log;
}

void Workshop::WriteDriver(const Program& program) const {
  std::filesystem::copy_file(SourceDir() / "tests/aot/driver.c", folder_ / "driver.c");
  std::string text =
      "#include <string.h>\n#include \"k.h\"\n"
      "cg_status call(const char* name, const cg_tensor* arguments, cg_context* context) {\n";
  for (const LoweredFunc& func : program.functions) {
    text += fmt::format("  if (strcmp(name, \"{0}\") == 0) return {0}(", func.name);
    for (size_t i = 0; i < func.params.size(); ++i) {
      const Param& param = func.params[i];
      text += (param.buffer ? fmt::format("&arguments[{}]", i)
                            : ScalarArgument(param.scalar.type(), i)) +
              ", ";
    }
    text += "context);\n";
  }
  WriteFileAtomically(folder_ / "calls.c", text + "  return -1;\n}\n");
}

std::vector<Tensor> Workshop::Call(const std::string& command, const LoweredFunc& func,
                                   const Arguments& arguments) const {
  std::vector<Tensor> tensors;
  std::string input;
  for (const Param& param : func.params) {
    const Tensor& tensor = tensors.emplace_back(AsTensor(param, arguments.at(param.name())));
    std::array<int64_t, 11> description = {TypeNumber(tensor.type()), tensor.rank(),
                                           tensor.bytes()};
    std::ranges::copy(tensor.shape(), description.begin() + 3);
    input.append(reinterpret_cast<const char*>(description.data()), sizeof description);
    input.append(tensor.data<char>(), tensor.bytes());
  }
  WriteFileAtomically(folder_ / "input", input);
  Shell(fmt::format("{} {} <input >output", command, func.name));

  const std::string output = ReadFile(folder_ / "output");
  std::vector<Tensor> results;
  size_t offset = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    offset += output.copy(tensors[i].data<char>(), tensors[i].bytes(), offset);
    if (func.params[i].access != Access::kIn) results.push_back(tensors[i]);
  }
  return results;
}

}  // namespace codegen
