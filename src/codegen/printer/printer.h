#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "codegen/codegen/codegen_c.h"
#include "codegen/printer/names.h"
#include "codegen/printer/source_writer.h"

namespace codegen {

constexpr DataType SignedLike(DataType type) { return {TypeCode::kInt, type.bits, type.lanes}; }
constexpr DataType UnsignedLike(DataType type) { return {TypeCode::kUInt, type.bits, type.lanes}; }

// CodeGenC's state, and the parts of printing that no language changes.
class CodeGenC::Printer {
 public:
  Printer(CodeGenC& hooks, Target target, Dialect dialect);

  // functions.cc
  NameTable NewNameTable();
  void PrintHelper(const Helper& helper);
  // Declares a new constant, and gives its name.
  Code Constant(const Code& value, std::string_view hint);
  // Prints `} else {`.
  void Else();

  // expressions.cc
  // Calls `print`, and names the result where expressions nest too deeply for compilers.
  Code Nested(const Expr& expr, const std::function<Code()>& print);
  bool WrapsThroughUnsigned(Op op, DataType type) const;
  // A signed integer expression, as the unsigned type.
  Code AsUnsigned(const Expr& expr);
  Code Reinterpret(DataType type, Code value);
  std::vector<Code> PrintOperands(const OpNode* node);
  // An operation with the IR's meaning. `type` is the IR's type of the result.
  Code Apply(Op op, DataType type, std::vector<Code> args);
  Code ApplyToMasks(Op op, DataType type, std::vector<Code> args);
  Code ApplyNarrow(Op op, DataType type, std::vector<Code> args);

  // vectors.cc
  bool IsMask(DataType type) const {
    return dialect.integer_masks && type.is_bool() && type.is_vector();
  }
  bool IsLanewise(const Expr& expr);
  // The scalar of each lane. Each may be used once.
  std::vector<Code> Lanes(const Expr& expr);
  std::vector<Code> LanesOfOperation(const Expr& expr);
  std::vector<Code> LanesOfRamp(const RampNode* node);
  std::vector<Code> LanesOfShuffle(const ShuffleNode* node);
  Code FromLanes(DataType type, std::vector<Code> lanes);
  Code Gather(const Buffer& buffer, const Expr& index, const Expr& mask, DataType type);
  void Scatter(const Buffer& buffer, const Expr& index, const Expr& mask, Code value);

  CodeGenC& hooks;
  const Target target;
  const Dialect dialect;
  std::set<std::string, std::less<>> reserved_words;
  std::vector<std::string> reserved_prefixes;

  // The file.
  std::set<std::string> declared;
  std::string declarations;
  SourceWriter out;
  NameTable names;
  std::map<std::pair<Helper, int /*index_bits*/>, std::string> helper_names;

  // The kernel.
  Kernel kernel;
  std::unordered_map<const VarNode*, Code> vars;
  std::unordered_map<Buffer, std::string> buffers;
  std::unordered_map<Buffer, Buffer> view_bases;
  int nesting = 0;
};

// The one index of a flattened access.
const Expr& OnlyIndex(const Buffer& buffer, const std::vector<Expr>& indices);

}  // namespace codegen
