#pragma once

#include <string>
#include <vector>

#include "codegen/codegen/codegen_c.h"

namespace codegen {

// C with the vector extensions of GCC and Clang. It computes the same bits as CodeGenC.
class CodeGenVectorC : public CodeGenC {
 public:
  explicit CodeGenVectorC(Target target);

 protected:
  std::string PrintPrologue() override;
  std::string PrintType(DataType type) override;
  Code PrintCast(DataType type, Code value) override;
  Code PrintBitcast(DataType type, Code value) override;
  Code PrintOp(Op op, DataType type, std::vector<Code> args) override;
  std::string FunctionName(Op op, DataType type) override;
  Code PrintVector(DataType type, const std::vector<Code>& lanes) override;
  Code PrintLane(const Code& vector, int lane) override;
  Code PrintBroadcast(DataType type, Code value) override;
  Code PrintShuffle(DataType type, std::vector<Code> values,
                    const std::vector<int>& lanes) override;
  Code GetBufferRef(const Buffer& buffer, const Code& index) override;
  Code PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) override;
  void PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) override;

  using CodeGenC::VisitExpr_;
  using CodeGenC::VisitStmt_;
  Code VisitExpr_(const OpNode* node) override;
  Code VisitExpr_(const LoadNode* node) override;
  void VisitStmt_(const StoreNode* node) override;

 private:
  // Declares an inline function, unless the file has it, and gives its name.
  std::string Function(const std::string& name, std::string_view result, std::string_view params,
                       std::string_view body);
  std::string UnalignedType(DataType type);
  // The same value, of which GCC then knows nothing.
  Code Hide(const Code& value);
  Code ConvertInSteps(DataType type, Code value);
  Code ResizeIntegers(DataType type, Code value);
  Code CompareInParts(Op op, DataType type, const std::vector<Code>& args);
  // The instruction where there is one, else `move` for each lane that is on.
  std::string MaskedMove(DataType type, std::string instruction, std::string_view pointer,
                         std::string_view move);
  Code PrintMask(const Expr& mask);
};

}  // namespace codegen
