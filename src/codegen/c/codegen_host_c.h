#pragma once

#include <string>
#include <vector>

#include "codegen/codegen/codegen_c.h"

namespace codegen {

// C for a processor's own compiler. Where GCC would change the sign of a zero, it is kept from it.
class CodeGenHostC : public CodeGenC {
 public:
  using CodeGenC::CodeGenC;

 protected:
  Code PrintCast(DataType type, Code value) override;
  Code PrintOp(Op op, DataType type, std::vector<Code> args) override;
  using CodeGenC::VisitExpr_;
  Code VisitExpr_(const OpNode* node) override;

  // Declares an inline function, unless the file has it, and gives its name.
  std::string Function(const std::string& name, std::string_view result, std::string_view params,
                       std::string_view body);

 private:
  // The same value, of which GCC then knows nothing.
  Code Hide(const Code& value);
};

}  // namespace codegen
