#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "codegen/codegen/backend.h"
#include "codegen/ir/visitor.h"
#include "codegen/llvm/function_writer.h"
#include "codegen/llvm/machine.h"

namespace codegen {

// An operand of LLVM IR: a register or a constant, and the type of LLVM's that it has.
struct LlvmValue {
  std::string type;
  std::string name;

  std::string Typed() const { return type + " " + name; }
};

// Writes kernels as LLVM IR. Text needs none of LLVM's C++ interface, and is the module's source.
class CodeGenLLVM : public ExprFunctor<LlvmValue>, public StmtFunctor<void> {
 public:
  explicit CodeGenLLVM(Machine machine);

  // Defines a TaskFunction with the kernel's name. `linkage` is empty or "internal ".
  void AddFunction(const Kernel& kernel, std::string_view linkage = "");
  std::string Finish() const;

 protected:
#define CODEGEN_DECLARE(name) LlvmValue VisitExpr_(const name##Node* node) override;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
#define CODEGEN_DECLARE(name) void VisitStmt_(const name##Node* node) override;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

  // codegen_llvm.cc
  void StartFunction();
  // `head` is what follows `define`.
  void EndFunction(std::string_view head, std::string_view attributes = "");
  void AddHelper(const Helper& helper);
  void AddUnpacker(const Kernel& kernel, std::string_view linkage);
  void EmitLoop(const Var& var, const LlvmValue& begin, const LlvmValue& end, const Stmt& body);
  // `index` is the integer of its width, and f16, which is only stored, its bits.
  std::string TypeOf(DataType type) const;
  int BitsOf(DataType type) const { return type.is_index() ? index_bits_ : type.bits; }
  LlvmValue Emit(std::string type, std::string_view instruction, std::string_view hint = "t");
  // Declares the function, and calls it.
  LlvmValue CallExternal(const std::string& type, const std::string& name,
                         const std::vector<LlvmValue>& args);
  // A type as the names of intrinsics spell it: "v4f32".
  std::string Mangle(DataType type) const;

  // codegen_llvm_expr.cc
  LlvmValue Constant(DataType type, int64_t value);
  LlvmValue Convert(std::string_view opcode, const LlvmValue& value, const std::string& type);
  LlvmValue Binary(std::string_view opcode, const LlvmValue& a, const LlvmValue& b);
  LlvmValue Splat(const LlvmValue& value, int lanes);
  LlvmValue ShuffleVectors(DataType type, const LlvmValue& a, const LlvmValue& b,
                           const std::vector<int>& lanes);
  LlvmValue Extract(DataType type, const LlvmValue& vector, int lane);
  LlvmValue Insert(const LlvmValue& vector, const LlvmValue& value, int lane);
  LlvmValue EmitComparison(Op op, DataType type, const LlvmValue& a, const LlvmValue& b);
  LlvmValue EmitIntegerOp(Op op, DataType type, std::vector<LlvmValue> args);
  LlvmValue EmitFloatOp(Op op, DataType type, const std::vector<LlvmValue>& args);
  LlvmValue CallMathLibrary(Op op, DataType type, const std::vector<LlvmValue>& args);

  // codegen_llvm_memory.cc
  struct Address {
    // One pointer, or one for each lane.
    LlvmValue pointer;
    bool is_gathered = false;
    // As the accessed value is in memory.
    DataType type;
    int alignment = 1;
  };
  Address AddressOf(const Buffer& buffer, const std::vector<Expr>& indices, DataType type);
  // The name of llvm.masked.`dense` or llvm.masked.`gathered`.
  std::string MaskedIntrinsic(const Address& address, std::string_view dense,
                              std::string_view gathered) const;

  const Machine machine_;
  std::string functions_;
  std::set<std::string> declarations_;
  std::map<std::pair<Helper, int /*index_bits*/>, std::string> helper_names_;
  NameTable global_names_;

  // The function that is being written.
  int index_bits_ = 64;
  FunctionWriter out_;
  std::unordered_map<const VarNode*, LlvmValue> values_;
  std::unordered_map<Buffer, std::string> pointers_;
  LlvmValue first_task_;
  LlvmValue end_of_tasks_;
};

}  // namespace codegen
