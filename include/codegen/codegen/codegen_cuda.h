#pragma once

#include "codegen/codegen/codegen_c.h"

namespace codegen {

// Prints CUDA C++ that includes no header. docs/cuda.md describes its output.
class CodeGenCUDA : public CodeGenC {
 public:
  explicit CodeGenCUDA(Target target);

  // What a device needs to run the kernels printed so far, as in DeviceCode::required_features.
  const std::set<std::string>& required_features() const { return features_; }

 protected:
  using CodeGenC::VisitExpr_;

  std::string PrintPrologue() override;
  void OpenKernel(const Kernel& kernel) override;
  Code BindThreadIndex(const Axis& axis) override;
  Code PrintLaneExchange(Code value, int distance) override;

  std::string PrintType(DataType type) override;
  Code PrintBitcast(DataType type, Code value) override;
  std::string FunctionName(Op op, DataType type) override;
  Code VisitExpr_(const OpNode* node) override;
  Code PrintVector(DataType type, const std::vector<Code>& lanes) override;

  void DeclareArray(const Buffer& buffer, int64_t elements) override;
  Code PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) override;
  void PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) override;
  Code PrintAtomic(AtomicOp op, const Buffer& buffer, const Code& element,
                   std::vector<Code> operands) override;

 private:
  std::set<std::string> features_;
};

}  // namespace codegen
