#pragma once

// The base class of every printer of a C-like language. Its own output is C99.
// docs/backends.md lists which hooks a language needs.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/codegen/backend.h"
#include "codegen/ir/visitor.h"

namespace codegen {

// How tightly an expression binds, loosest first.
enum class Precedence : uint8_t {
  kConditional,
  kLogicalOr,
  kLogicalAnd,
  kBitOr,
  kBitXor,
  kBitAnd,
  kEquality,
  kRelational,
  kShift,
  kAdditive,
  kMultiplicative,
  kUnary,
  kPrimary,
};

// A printed expression. Its type is the one that the text has, so never `index`.
struct Code {
  DataType type;
  std::string text;
  Precedence precedence = Precedence::kPrimary;

  // The text, in parentheses if it binds less tightly than `context`.
  std::string At(Precedence context) const;

  static Code Call(DataType type, std::string_view function, const std::vector<Code>& args);
  // `prefix` is an operator or a cast: "-", "(int)".
  static Code Unary(DataType type, std::string_view prefix, const Code& operand);
  // `op` is any binary operator of C but an assignment.
  static Code Binary(DataType type, Code left, std::string_view op, const Code& right);
  static Code Conditional(const Code& condition, const Code& then_value, const Code& else_value);
};

// The ways in which a language differs from C that need no code.
struct Dialect {
  // Names to avoid, besides those of C and C++, the IR's types and operations, and names in
  // capitals. One that ends in `*` stands for all that start so: "gl_*".
  std::vector<std::string> reserved = {};
  // Whether signed arithmetic wraps. If not, it goes through the unsigned type.
  bool signed_wraps = false;
  // Whether a cast is written T(x), and a vector T(a, b, c, d).
  bool constructors = false;
  // Whether a vector of bools is a vector of signed integers, -1 for true, as wide as what was
  // compared. Hooks then see that integer type, and the condition of a select is as wide as its
  // values.
  bool integer_masks = false;
  // Whether operators and functions work on whole vectors. See also HasVectorForm.
  bool vector_operators = false;
  // Whether a function's name tells the operands' type, as in sqrtf and min_i32. If not, it is the
  // overloaded name of OpenCL C.
  bool typed_functions = true;
  std::string f32_suffix = "f";
  std::string f64_suffix = "";
  std::string i64_suffix = "ll";
  std::string let_qualifier = "const ";
  std::string helper_qualifier = "static inline ";
  // For the declaration of a shared array, and for a pointer to shared or to global memory.
  std::string shared_qualifier = "";
  std::string global_qualifier = "";
  // The statement that a barrier becomes.
  std::string barrier = "";
};

// Expressions have no effects, so a hook may print statements (Line, Reuse) at any time. They come
// before the statement that is being printed, and under any lazy `if` around the expression.
class CodeGenC : public ExprFunctor<Code>, public StmtFunctor<void> {
 public:
  explicit CodeGenC(Target target, Dialect dialect = {});
  ~CodeGenC() override;
  CodeGenC(const CodeGenC&) = delete;
  CodeGenC& operator=(const CodeGenC&) = delete;

  // Prints the kernel, after those of its helpers that the file does not have yet.
  virtual void AddFunction(const Kernel& kernel);
  // The file: prologue, declarations, functions. The next AddFunction starts a new file.
  std::string Finish();

  Code VisitExpr(const Expr& expr) override;

 protected:
  // Hooks: the file and its functions.

  // Called before anything of `kernel` is printed.
  virtual void InitFuncState(const Kernel& kernel);
  // The first lines of the file. Finish calls it last, so it can depend on what was printed.
  virtual std::string PrintPrologue();
  // Declares the parameters, which NameOf names, and opens the kernel's body with Open.
  virtual void OpenKernel(const Kernel& kernel);
  // The built-in value, of any integer type, of a group or thread loop's variable. Under
  // Execution::kTasks it is not asked for: the group loop runs from `begin` to `end`.
  virtual Code BindThreadIndex(const Axis& axis);
  virtual bool IsReserved(std::string_view name) const;

  // Hooks: values.

  virtual std::string PrintType(DataType type);
  // Scalar literals of exactly `type`. PrintInt also prints bools.
  virtual Code PrintInt(DataType type, int64_t value);
  virtual Code PrintFloat(DataType type, double value);
  // An infinity or a NaN. By default, a bitcast of its bits.
  virtual Code PrintNonFinite(DataType type, double value);
  // `type` is never bool, and a float is in the range of an integer `type`.
  virtual Code PrintCast(DataType type, Code value);
  virtual Code PrintBitcast(DataType type, Code value);
  // An operator, or a call of FunctionName. The caller sees to wrapping and narrowing.
  virtual Code PrintOp(Op op, DataType type, std::vector<Code> args);
  // `type` is that of the operands.
  virtual std::string FunctionName(Op op, DataType type);
  // A call of an intrinsic that the Target has. By default, of a function of its name.
  virtual Code PrintIntrinsic(const Helper& callee, DataType type, std::vector<Code> args);

  // Hooks: vectors.

  // Whether an operation, cast or bitcast of vectors goes to its hook whole, or lane by lane. By
  // default, Dialect::vector_operators.
  virtual bool HasVectorForm(const Expr& expr);
  virtual Code PrintVector(DataType type, const std::vector<Code>& lanes);
  virtual Code PrintLane(const Code& vector, int lane);
  // These two default to PrintVector.
  virtual Code PrintBroadcast(DataType type, Code value);
  virtual Code PrintShuffle(DataType type, std::vector<Code> values, const std::vector<int>& lanes);

  // Hooks: memory.

  // Declares a shared or private array, which NameOf names.
  virtual void DeclareArray(const Buffer& buffer, int64_t elements);
  // One element of a buffer of rank 1, to read or to assign.
  virtual Code GetBufferRef(const Buffer& buffer, const Code& index);
  // Unmasked, consecutive elements from the scalar index `first`, which is not yet printed. These
  // two default to one GetBufferRef a lane, as do all other vector accesses.
  virtual Code PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type);
  virtual void PrintVectorStore(const Buffer& buffer, const Expr& first, Code value);
  // A call that updates `element` and gives its previous value. `operands` are the expected value,
  // for a compare-and-exchange, and then the value.
  virtual Code PrintAtomic(AtomicOp op, const Buffer& buffer, const Code& element,
                           std::vector<Code> operands);

  // Hooks: sub-groups. BindThreadIndex gives the lane for an axis of Binding::kSubgroup.

  // The scalar `value` of the lane whose number is this one's xor `distance`. It has 32 or 64 bits.
  virtual Code PrintLaneExchange(Code value, int distance);
  // The combination of all lanes' values, in every lane. By default, a butterfly of exchanges.
  virtual Code PrintSubgroupReduce(CombinerKind kind, Code value);

#define CODEGEN_DECLARE(name) Code VisitExpr_(const name##Node* node) override;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
#define CODEGEN_DECLARE(name) void VisitStmt_(const name##Node* node) override;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

  // Services for the hooks.

  const Target& target() const;
  const Dialect& dialect() const;
  // The kernel that is being printed.
  const Kernel& kernel() const;
  // What holds an IR type: i32 or i64 for `index`, and with integer_masks i32 lanes for bools.
  DataType Concrete(DataType type) const;

  // Prints one line of the current function.
  void Line(std::string_view text);
  // Prints `head {` and `}`. Names given out between the two are free again afterwards.
  void Open(std::string_view head);
  void Close();
  // Adds `text` to the top of the file, unless something was added under `key` already.
  void Declare(const std::string& key, std::string_view text);

  // An identifier like `hint` that is neither reserved nor in use.
  std::string NewName(std::string_view hint);
  // The identifier of a variable or a buffer, chosen at the first call.
  const std::string& NameOf(const Var& var);
  const std::string& NameOf(const Buffer& buffer);
  const std::string& NameOf(const Param& param);
  // The buffer that a view is of, through all views in the kernel; any other buffer itself.
  const Buffer& BaseOf(const Buffer& buffer) const;
  // Declares `var` with a value.
  void Define(const Var& var, Code value);
  // Text that is cheap to repeat: `value` if it is a name or a number, else a new constant.
  Code Reuse(Code value, std::string_view hint = "t");

  // An index or a bound. Unlike VisitExpr, it prints a small 64-bit constant without a suffix.
  Code PrintIndex(const Expr& expr);
  // `value` as `type`, by PrintCast unless it has that type.
  Code Convert(DataType type, Code value);
  // The scalar of one lane, and a vector from scalars. These two see to integer_masks.
  Code LaneOf(const Code& vector, int lane, DataType element);
  Code VectorOf(DataType type, const std::function<Code(int lane)>& lane);
  // The first index of consecutive, unmasked lanes of a buffer of rank 1. Otherwise null.
  static Expr DenseStart(const std::vector<Expr>& indices, const Expr& mask);
  // `index / lanes`, where the form of `index` shows that it is a multiple. Otherwise null.
  static Expr ExactQuotient(const Expr& index, int lanes);

 private:
  class Printer;
  std::unique_ptr<Printer> printer_;
};

}  // namespace codegen
