#include "testing/old_textures.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

class OldTextureCopier : public IRMutator {
 public:
  explicit OldTextureCopier(const Stmt& body) : bases_(body) {}

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const KernelNode* node) override {
    if (node->kernel_kind != KernelKind::kFragment) return Stmt(node);
    std::vector<Stmt> stmts;
    for (const Stmt& stmt : Statements(node->body)) {
      const FreeUses uses = FindFreeUses(stmt);
      for (const Buffer& read : uses.reads) {
        const auto overlaps = [&](const Buffer& b) { return bases_.Of(b) == bases_.Of(read); };
        if (read->storage != Storage::kLinear && std::ranges::any_of(uses.writes, overlaps)) {
          copies_[read] = Copy(read, stmts);
        }
      }
      stmts.push_back(copies_.empty() ? stmt : VisitStmt(stmt));
      copies_.clear();
    }
    return MakeKernel(node->name, node->kernel_kind, MakeBlock(std::move(stmts)), node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    Stmt store = IRMutator::VisitStmt_(node);
    // A later load may mean the fragment's own new value.
    copies_.erase(node->buffer);
    return store;
  }

  Expr VisitExpr_(const LoadNode* node) override {
    const auto copy = copies_.find(node->buffer);
    if (copy == copies_.end()) return IRMutator::VisitExpr_(node);
    return MakeLoad(copy->second, VisitExprs(node->indices), VisitOptional(node->mask),
                    node->location);
  }

 private:
  static Buffer Copy(const Buffer& buffer, std::vector<Stmt>& stmts) {
    Buffer copy = MakeBuffer({.name = buffer->name, .type = buffer->type, .shape = buffer->shape});
    std::vector<Axis> axes;
    std::vector<Expr> at;
    for (const Expr& extent : buffer->shape)
      at.push_back(axes.emplace_back(MakeAxis("i", extent)).var);
    stmts.push_back(MakeAlloc(copy));
    stmts.push_back(MakeParallel(axes, MakeStore(copy, at, MakeLoad(buffer, at))));
    return copy;
  }

  ViewBases bases_;
  std::unordered_map<Buffer, Buffer> copies_;
};

}  // namespace

LoweredFunc WithOldTexturesCopied(const LoweredFunc& func) {
  return func.WithBody(OldTextureCopier(func.body).VisitStmt(func.body));
}

}  // namespace codegen
