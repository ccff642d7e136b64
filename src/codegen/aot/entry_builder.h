#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "codegen/aot/entry.h"
#include "codegen/plan/extract.h"

namespace codegen {

// Writes, as IR, what the runtime does to call one function.
class EntryBuilder {
 public:
  // `func` is the function as its author wrote it, and `plan` one of `program`'s.
  EntryBuilder(const PlannedProgram& program, const FunctionPlan& plan, const LoweredFunc& func);

  // Leaves the names to the caller.
  Entry Build();

 private:
  // entry_builder.cc
  Expr Field(EntryField::Kind kind, DataType type, size_t parameter = 0, size_t dimension = 0);
  Helper Primitive(const std::string& name, const std::vector<Expr>& args, DataType result);
  Expr Checked(Op op, const Expr& a, const Expr& b);
  Expr Translate(ExprId id);
  Expr Apply(Op op, std::vector<Expr> args);
  Expr Name(const Expr& value, const std::string& name);
  Stmt Failure(AotStatus status, const std::string& message);
  // `reason` follows the function's name.
  void FailIf(const Expr& condition, AotStatus status, std::string_view reason);
  void FailOnOverflow();
  Stmt Capture(const std::function<void()>& emit);

  // entry_arguments.cc
  void CheckArguments();
  Expr Extent(size_t parameter, size_t dimension);
  std::vector<Expr> DenseStrides(size_t parameter);
  void BindSymbol(ExprId id, const Expr& value, size_t parameter, AotStatus if_negative);
  void CheckExtents(size_t parameter);
  void CheckPlacement(size_t parameter);
  void CheckSelfOverlap(size_t parameter, const std::vector<Expr>& strides);
  Expr Overlaps(size_t parameter, const Expr& address, const Expr& bytes);

  // entry_steps.cc
  using LaunchVisitor = std::function<void(const KernelCall&)>;
  void RunVariants(size_t first);
  void RunVariant(const VariantPlan& variant);
  void Walk(const std::vector<PlanStep>& steps, const VariantPlan& variant, bool is_rehearsal,
            const LaunchVisitor& launch);
  Expr BytesOf(const KernelCall& call, size_t argument);
  void Measure(const KernelCall& call, const std::vector<Buffer>& sizes);
  std::vector<Expr> PlaceWorkspace(const std::vector<Buffer>& sizes);
  void Launch(const KernelCall& call, const std::vector<Expr>& offsets, const Expr& scratch_stride);
  void ReportKernelFaults();

  const PlannedProgram& program_;
  const FunctionPlan& plan_;
  const bool has_views_;
  Entry entry_;
  std::map<std::tuple<EntryField::Kind, size_t, size_t>, Buffer> fields_;
  std::map<Op, Helper> checked_;
  std::vector<Stmt> stmts_;
  std::vector<Expr> slots_;
  // The positions of the tensors among the parameters.
  std::vector<size_t> tensors_;
  // By parameter: where a tensor's first element is, and the bytes to the end of its last.
  std::vector<Expr> addresses_;
  std::vector<Expr> spans_;
};

}  // namespace codegen
