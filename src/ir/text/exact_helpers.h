#pragma once

#include <unordered_map>

#include "codegen/ir/visitor.h"

namespace codegen::text {

// Copies of helpers in which every operation is exact, for calls inside an exact region.
class ExactHelpers : private IRMutator {
 public:
  // `helper` itself if it is exact already, or an intrinsic.
  Helper Get(const Helper& helper);

 private:
  using IRMutator::VisitExpr_;
  Expr VisitExpr_(const OpNode* node) override;
  Expr VisitExpr_(const CallNode* node) override;

  std::unordered_map<Helper, Helper> copies_;
};

}  // namespace codegen::text
