#pragma once

#include <string>
#include <vector>

#include "codegen/c/codegen_host_c.h"

namespace codegen {

// C with the vector extensions of GCC and Clang. It computes the same bits as CodeGenHostC.
class CodeGenVectorC : public CodeGenHostC {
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

  using CodeGenHostC::VisitExpr_;
  using CodeGenHostC::VisitStmt_;
  Code VisitExpr_(const OpNode* node) override;
  Code VisitExpr_(const LoadNode* node) override;
  void VisitStmt_(const StoreNode* node) override;

 private:
  std::string UnalignedType(DataType type);
  Code ConvertInSteps(DataType type, Code value);
  Code ResizeIntegers(DataType type, Code value);
  Code CompareInParts(Op op, DataType type, const std::vector<Code>& args);
  // The instruction where there is one, else `move` for each lane that is on.
  std::string MaskedMove(DataType type, std::string instruction, std::string_view pointer,
                         std::string_view move);
  Code PrintMask(const Expr& mask);
};

}  // namespace codegen
