#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/analysis.h"
#include "transform/analyzer.h"

namespace codegen {

// What is known around a stage: on the host, or in the work-group around its threads.
class OuterScope {
 public:
  OuterScope(const LoweredFunc& func, int index_bits);

  // Forgets, when it ends, the variables and facts learned since it began.
  class Scope {
   public:
    explicit Scope(OuterScope& outer)
        : outer_(outer), facts_(outer.analyzer_), mark_(outer.declared_.size()) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    OuterScope& outer_;
    Analyzer::Scope facts_;
    size_t mark_;
  };

  Analyzer& analyzer() { return analyzer_; }

  // Each makes a variable uniform.
  void Declare(const Var& var);
  void Define(const Var& var, const Expr& value);
  void EnterAxis(const Axis& axis);
  // Whether the host could evaluate `expr` here.
  bool IsUniform(const Expr& expr) const;
  // Gives `value` simplified, or a uniform variable whose `let` it appends to `stmts`.
  Expr Name(const Expr& value, const std::string& name, std::vector<Stmt>& stmts);

  // An `if` on a uniform condition. Each side is built knowing the condition, and only if needed.
  Stmt Branch(const Expr& condition, const std::function<Stmt()>& then_body,
              const std::function<Stmt()>& else_body);

  // A launch check that an index can count to `size`. Null if there is no doubt.
  Stmt CheckCountable(const Expr& size, const std::string& what, const SourceLocation& at);

  void DefineView(const ViewNode& view);
  // The buffer that holds the bytes of `buffer`.
  Buffer RootOf(const Buffer& buffer) const;
  BufferSet RootsOf(const std::vector<Buffer>& buffers) const;
  bool Overlaps(const std::vector<Buffer>& buffers, const BufferSet& roots) const;

  // Uniform, inclusive bounds that hold as `axes` vary. Null if there are none.
  Expr UpperBound(const Expr& expr, const std::vector<Axis>& axes);
  Expr LowerBound(const Expr& expr, const std::vector<Axis>& axes);
  // A uniform bound, never negative, on the trips of `axis` as `axes` vary. Null if there is none.
  Expr MaxTrips(const Axis& axis, const std::vector<Axis>& axes);

 private:
  Expr Bound(const Expr& expr, const std::vector<Axis>& axes, bool upper);
  Expr BoundByParts(const Expr& expr, const std::vector<Axis>& axes, bool upper);
  Expr MaxDistance(const Expr& begin, const Expr& end, const std::vector<Axis>& axes);

  Analyzer analyzer_;
  int index_bits_;
  std::vector<Var> declared_;
  VarSet uniform_;
  std::unordered_map<Buffer, Buffer> roots_;
};

}  // namespace codegen
