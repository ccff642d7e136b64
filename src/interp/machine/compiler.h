#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "codegen/ir/visitor.h"
#include "interp/machine/code.h"
#include "interp/machine/survey.h"

namespace codegen::interp {

// Registers are a stack: what a statement uses is free again at the end of its scope.
class Compiler : private ExprFunctor<Register>, private StmtFunctor<void> {
 public:
  Compiler(const LoweredFunc& func, const CompileOptions& options)
      : func_(func), options_(options) {}

  Code Run();

 private:
  struct Variable {
    Register first;
    bool starts_unwritten;
  };

#define CODEGEN_DECLARE(name) Register VisitExpr_(const name##Node* node) override;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
#define CODEGEN_DECLARE(name) void VisitStmt_(const name##Node* node) override;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

  // A node without a location reports that of the nearest node around it.
  Register VisitExpr(const Expr& expr) override;
  void VisitStmt(const Stmt& stmt) override;

  int Here() const { return static_cast<int>(code_.instructions.size()); }
  int Emit(const Instruction& instruction);
  // Gives the instruction new registers for a result of `type`, and returns them.
  Register EmitValue(Instruction instruction, DataType type);
  Register NewRegisters(int count);
  Register NewStatics(int count);
  Register Constant(uint64_t bits);
  void Move(Register to, Register from, int lanes);
  void EvaluateInto(Register to, const Expr& expr);
  void EvaluateInto(Register to, const std::vector<Expr>& tuple);
  void DefineTuple(Register first, const std::vector<Var>& vars);
  void Scoped(const Stmt& stmt);
  void Branch(const Expr& condition, Instruction branch, const std::function<void()>& then_side,
              const std::function<void()>& else_side);

  int HelperIndex(const HelperNode* helper);
  void CompileHelper(size_t index);

  int CellBytes(const BufferNode& buffer) const;
  // Evaluates the buffer's extents and strides, and returns its place in Code::buffers.
  int Describe(const BufferNode& buffer, Register base);
  Register NewBufferRegisters(const BufferNode& buffer, bool is_static);
  int Access(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask);

  // `doubt` is set if a bound is uncertain.
  void Loop(const Axis& axis, LoopSite site, Opcode begin, const std::function<void()>& body);
  void FoldLoops(const Fold& fold, int site, size_t axis, Register doubt, const Stmt& consumer);
  void CompileFold(const Fold& fold, const Stmt& consumer);
  Register NewDoubt();
  void ForgetIf(Register doubt, const Stmt& body, Effects effects = {});
  bool MayBeUncertain(const Axis& axis) const;
  bool WaitsAtBarrier(const Stmt& body) const;
  std::vector<Register> SampledBuffers(const ForNode& loop) const;

  const LoweredFunc& func_;
  const CompileOptions& options_;
  Code code_;
  Survey survey_;
  const SourceLocation* location_ = &func_.location;
  Register top_ = 0;
  // Around the node being compiled: serial loops, and thread loops with barriers.
  int serial_depth_ = 0;
  int team_depth_ = 0;
  std::unordered_map<uint64_t, Register> constants_;
  std::unordered_map<const VarNode*, Register> vars_;
  std::unordered_map<const BufferNode*, Variable> variables_;
  std::unordered_map<const BufferNode*, int> buffers_;
  std::unordered_map<const HelperNode*, int> helpers_;
};

}  // namespace codegen::interp
