#include "transform/lower/vector_access.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/make.h"

namespace codegen {
namespace {

class ClampRemover : public IRMutator {
 public:
  explicit ClampRemover(const Lanes& lanes) : lanes_(lanes) {}

  Expr test;

 protected:
  Expr VisitExpr_(const OpNode* node) override {
    const bool is_clamp = (node->op == Op::kMin || node->op == Op::kMax) && node->type == kIndex;
    if (!is_clamp || lanes_.IsUniform(node->args[0]) == lanes_.IsUniform(node->args[1])) {
      return IRMutator::VisitExpr_(node);
    }
    const size_t bound_at = lanes_.IsUniform(node->args[0]) ? 0 : 1;
    const Expr& bound = node->args[bound_at];
    Expr value = VisitExpr(node->args[1 - bound_at]);
    const Expr inactive = lanes_.TestOfAll(node->op == Op::kMin ? value <= bound : value >= bound);
    if (!inactive) return MakeOp(node->op, {value, bound});
    test = test ? And(test, inactive) : inactive;
    return value;
  }

 private:
  const Lanes& lanes_;
};

}  // namespace

Expr VectorAccess::Linear(const Expr& index) const {
  if (index.type() != kIndex || !lanes_.IsFormula(index)) return {};
  Analyzer& analyzer = context_.analyzer;
  const Expr stride = analyzer.StrideOf(index, lanes_.var());
  if (!stride) return {};
  const Expr base = analyzer.Simplify(lanes_.At(index, 0));
  return AsInt(stride) == 0 ? base : MakeRamp(base, stride, lanes_.count());
}

bool VectorAccess::IsHarmless(const LoadNode& load) const {
  if (!context_.is_read_only(load.buffer)) return false;
  for (size_t i = 0; i < load.indices.size(); ++i) {
    const Expr& index = load.indices[i];
    if (!lanes_.IsFormula(index) ||
        !context_.analyzer.CanProve(And(index >= 0, index < load.buffer->shape[i]))) {
      return false;
    }
  }
  return true;
}

Expr VectorAccess::AsShuffle(const LoadNode& load) const {
  if (context_.target.execution != Execution::kTasks || load.indices.size() != 1 ||
      !lanes_.IsFormula(load.indices[0]) || !context_.is_read_only(load.buffer)) {
    return {};
  }
  const Expr first = lanes_.At(load.indices[0], 0);
  const int64_t max_span = std::min(4 * lanes_.count(), kMaxLanes);
  std::vector<int> offsets = {0};
  for (int lane = 1; lane < lanes_.count(); ++lane) {
    const auto offset = AsInt(context_.analyzer.Simplify(lanes_.At(load.indices[0], lane) - first));
    if (!offset || *offset <= -max_span || *offset >= max_span) return {};
    offsets.push_back(static_cast<int>(*offset));
  }
  const int lowest = *std::min_element(offsets.begin(), offsets.end());
  const int span = *std::max_element(offsets.begin(), offsets.end()) - lowest + 1;
  if (span > max_span) return {};

  // Two overlapping loads of a power of two of lanes cover the span and touch nothing beyond it.
  const int width = static_cast<int>(std::bit_floor(static_cast<unsigned>(span)));
  const auto piece = [&](int start) {
    const Expr base = context_.analyzer.Simplify(first + (lowest + start));
    return MakeLoad(load.buffer, {MakeRamp(base, MakeIndex(1), width)}, {}, load.location);
  };
  for (int& offset : offsets) {
    offset -= lowest;
    if (offset >= width) offset += 2 * width - span;
  }
  if (width == span) return MakeShuffle({piece(0)}, std::move(offsets));
  return MakeShuffle({piece(0), piece(span - width)}, std::move(offsets));
}

VectorAccess::Unclamped VectorAccess::WithoutClamps(const Expr& index) const {
  if (!lanes_.IsFormula(index)) return {};
  ClampRemover remover(lanes_);
  Expr plain = remover.VisitExpr(index);
  if (!remover.test) return {};
  return {std::move(plain), remover.test};
}

}  // namespace codegen
