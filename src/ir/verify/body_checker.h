#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "codegen/ir/visitor.h"
#include "ir/scoped_map.h"
#include "ir/verify/verifier.h"

namespace codegen {

// Walks one function or helper, checking scopes, writes, bindings and limits.
class BodyChecker : private IRVisitor {
 public:
  // `start` is the depth and nesting at which the code stands.
  BodyChecker(Verifier& verifier, const CodeSize& start)
      : verifier_(verifier), here_(start), peak_(start) {}

  void CheckFunction(const LoweredFunc& func);
  void CheckHelper(const HelperNode& helper);
  const CodeSize& peak() const { return peak_; }

 private:
  // What is known of a variable or a buffer that is in scope.
  struct Definition {
    // For a variable: whether its value comes from memory.
    bool is_data = false;
    // For a buffer: itself, or what it is a view of.
    const BufferNode* root = nullptr;
    bool is_writable = true;
    int pure_regions = 0;
  };

  // What the enclosing statements allow.
  struct Place {
    // Folds, block expressions and helpers, which write only what they allocate.
    int pure_regions = 0;
    // A bit for each Binding of an enclosing loop.
    unsigned bindings = 0;
    bool allows_barrier = false;
    bool allows_kernel = true;
    bool in_helper = false;
  };

  // One body: when it ends, so do its definitions and its changes to the place.
  class Region {
   public:
    explicit Region(BodyChecker& checker);
    ~Region();
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

   private:
    BodyChecker& checker_;
    ScopedMap<const void*, Definition>::Region definitions_;
    Place place_;
    int nesting_;
  };

  [[noreturn]] void Fail(const std::string& message) const;
  void Count(int64_t nodes, int depth, int nesting);
  void Nest();
  void EnterPureRegion();
  void Define(const void* node, const std::string& name, const Definition& definition);
  const Definition& Find(const void* node, const std::string& name) const;
  void CheckWrite(const Buffer& buffer) const;
  void CheckShape(const BufferNode& buffer);
  void CheckLoopBinding(const ForNode* node) const;
  void CheckFold(const Fold& fold, bool is_reduce);
  void VisitBody(const Stmt& body);
  void CountCall(const Helper& helper);
  bool VisitIsData(const Expr& expr);

  void VisitExpr(const Expr& expr) override;
  void VisitStmt(const Stmt& stmt) override;
  void DefineVar(const Var& var) override;
  void VisitAxis(const Axis& axis) override;

  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;
  void VisitExpr_(const VarNode* node) override;
  void VisitExpr_(const LoadNode* node) override;
  void VisitExpr_(const CallNode* node) override;
  void VisitExpr_(const BlockExprNode* node) override;
  void VisitStmt_(const LetNode* node) override;
  void VisitStmt_(const AllocNode* node) override;
  void VisitStmt_(const ViewNode* node) override;
  void VisitStmt_(const StoreNode* node) override;
  void VisitStmt_(const AtomicNode* node) override;
  void VisitStmt_(const IfNode* node) override;
  void VisitStmt_(const ForNode* node) override;
  void VisitStmt_(const WhileNode* node) override;
  void VisitStmt_(const ReduceNode* node) override;
  void VisitStmt_(const ScanNode* node) override;
  void VisitStmt_(const BarrierNode* node) override;
  void VisitStmt_(const FaultNode* node) override;
  void VisitStmt_(const KernelNode* node) override;

  Verifier& verifier_;
  ScopedMap<const void*, Definition> in_scope_;
  std::unordered_set<const void*> ever_defined_;
  Place place_;
  CodeSize here_;
  CodeSize peak_;
  // Uses so far of variables that hold data.
  int64_t data_uses_ = 0;
  // The innermost place in the source that is known.
  const SourceLocation* location_ = nullptr;
};

}  // namespace codegen
