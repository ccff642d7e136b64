#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "codegen/codegen/codegen_c.h"

namespace codegen {

// Prints a kernel as a GLSL compute shader, for any API that takes one. A shader holds one kernel,
// so call Finish after each AddFunction.
//
// The Target may have bool, i32, u32 and f32, in vectors of up to four lanes, and the builtins of
// GLSLBuiltins. Linear buffers are storage blocks, at bindings 0, 1, ... in the order of the
// parameters. Float arithmetic is `precise`.
class CodeGenGLSL : public CodeGenC {
 public:
  // 300, 310 and 320 are GLSL ES. 300 has neither compute shaders nor `precise`.
  CodeGenGLSL(Target target, int version, std::vector<std::string> reserved = {});

  Code VisitExpr(const Expr& expr) override;

 protected:
  // Declares the scalar parameters with Declare. By default each is a plain uniform.
  virtual void DeclareScalars(const std::vector<Var>& scalars);
  // Declares `float zero`, which is 0.0 at run time but must be unknown to the driver's compiler.
  // By default it is a uniform that nobody sets.
  virtual void DeclareZero();

  int version() const { return version_; }
  // `index` divided by `lanes`, which is a power of two and divides it.
  Code PrintQuotient(const Expr& index, int lanes);

  std::string PrintPrologue() override;
  void OpenKernel(const Kernel& kernel) override;
  Code BindThreadIndex(const Axis& axis) override;
  std::string PrintType(DataType type) override;
  Code PrintFloat(DataType type, double value) override;
  Code PrintCast(DataType type, Code value) override;
  Code PrintBitcast(DataType type, Code value) override;
  Code PrintOp(Op op, DataType type, std::vector<Code> args) override;
  std::string FunctionName(Op op, DataType type) override;
  Code PrintLane(const Code& vector, int lane) override;
  Code PrintShuffle(DataType type, std::vector<Code> values,
                    const std::vector<int>& lanes) override;
  void DeclareArray(const Buffer& buffer, int64_t elements) override;
  Code GetBufferRef(const Buffer& buffer, const Code& index) override;
  Code PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) override;
  void PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) override;
  Code PrintAtomic(AtomicOp op, const Buffer& buffer, const Code& element,
                   std::vector<Code> operands) override;

  using CodeGenC::VisitExpr_;
  using CodeGenC::VisitStmt_;
  Code VisitExpr_(const OpNode* node) override;
  void VisitStmt_(const LetNode* node) override;
  void VisitStmt_(const AllocNode* node) override;
  void VisitStmt_(const StoreNode* node) override;
  void VisitStmt_(const ViewNode* node) override;

  // Prints a value that is about to be assigned to something `precise`.
  Code VisitForPrecise(const Expr& expr);

 private:
  Code OpaqueZero();
  Code Strict(const Code& value);
  void DeclareStorageBlocks(const Kernel& kernel);
  Code StorageElement(DataType type, const std::string& array, Code index);
  Code PrintVectorSelect(DataType type, const std::vector<Code>& args);

  int version_;
  // Whether what is being printed will be part of the value of a `precise` variable.
  bool is_covered_ = false;
  // The array that stands for a buffer or a view when it is accessed as a type.
  std::map<std::pair<Buffer, DataType>, std::string> arrays_;
  // The buffers and views whose memory the kernel may write through another block.
  std::set<Buffer> aliased_;
  // The arrays that have a subscript other than a constant.
  std::set<std::string> variably_indexed_;
};

// The entries of Target::builtins that CodeGenGLSL can print. It can also print "fma", but
// GLSL does not promise that it is fused.
std::set<std::string> GLSLBuiltins();

}  // namespace codegen
