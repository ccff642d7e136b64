#include "transform/lower/jam.h"

#include <deque>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/lower/lanes.h"

namespace codegen {
namespace {

class Jammer {
 public:
  explicit Jammer(const Axis& axis) : axis_(axis), lanes_(axis) {
    for (int lane = 0; lane < lanes_.count(); ++lane) {
      copies_.emplace_back(Substitution{{axis.var, lanes_.At(axis.var, lane)}});
    }
  }

  Stmt Run(const Stmt& body) { return Jam(lanes_.InlineFormulas(body), /*is_stateless=*/true); }

 private:
  // While `is_stateless`, the copies have no values of their own, so a loop can stand in for them.
  Stmt Jam(const Stmt& body, bool is_stateless) {
    std::vector<Stmt> out;
    for (const Stmt& stmt : Statements(body)) {
      if (Stmt shared = JamShared(stmt, is_stateless)) {
        out.push_back(std::move(shared));
        continue;
      }
      for (Cloner& copy : copies_) out.push_back(copy.VisitStmt(stmt));
      is_stateless &= !MarkDefinitions(stmt);
    }
    return MakeBlock(std::move(out));
  }

  // One statement for all copies, or null.
  Stmt JamShared(const Stmt& stmt, bool is_stateless) {
    if (const auto* let = stmt.As<LetNode>()) return lanes_.IsUniform(let->value) ? stmt : Stmt();
    if (const auto* loop = stmt.As<ForNode>()) {
      if (!lanes_.IsUniform(loop->axis.begin) || !lanes_.IsUniform(loop->axis.end)) return {};
      return MakeFor(loop->axis, loop->parallel, Jam(loop->body, is_stateless), stmt->location);
    }
    const auto* branch = stmt.As<IfNode>();
    if (branch == nullptr) return {};
    if (lanes_.IsUniform(branch->condition)) {
      const Stmt then_body = Jam(branch->then_body, is_stateless);
      return MakeIf(branch->condition, then_body, Jam(branch->else_body, is_stateless),
                    stmt->location);
    }
    const Expr all = lanes_.TestOfAll(branch->condition);
    if (!all || !(is_stateless || Contains(stmt, StmtKind::kFor))) return {};
    // The fallback is copied first, while the copies know nothing of what the branch defines.
    std::vector<Stmt> one_by_one;
    if (is_stateless) one_by_one.push_back(SerialLoop(axis_, stmt));
    for (size_t i = 0; i < copies_.size() && !is_stateless; ++i) {
      one_by_one.push_back(copies_[i].VisitStmt(Clone(stmt)));
    }
    return MakeIf(all, Jam(branch->then_body, is_stateless), MakeBlock(std::move(one_by_one)),
                  stmt->location);
  }

  bool MarkDefinitions(const Stmt& stmt) {
    if (const auto* let = stmt.As<LetNode>()) {
      lanes_.MarkVarying(let->var);
    } else if (const auto* alloc = stmt.As<AllocNode>()) {
      lanes_.MarkVarying(alloc->buffer);
    } else if (const auto* view = stmt.As<ViewNode>()) {
      lanes_.MarkVarying(view->view);
    } else if (const auto* reduce = stmt.As<ReduceNode>()) {
      for (const Var& result : reduce->fold.results) lanes_.MarkVarying(result);
    } else if (const auto* atomic = stmt.As<AtomicNode>(); atomic != nullptr && atomic->previous) {
      lanes_.MarkVarying(atomic->previous);
    } else {
      return false;
    }
    return true;
  }

  const Axis& axis_;
  Lanes lanes_;
  std::deque<Cloner> copies_;
};

}  // namespace

Stmt UnrollAndJam(const Axis& axis, const Stmt& body) { return Jammer(axis).Run(body); }

}  // namespace codegen
