#include "transform/combiner.h"

#include <limits>

#include "codegen/ir/make.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

Expr Extreme(DataType type, bool highest) {
  const double infinity = std::numeric_limits<double>::infinity();
  if (type.is_float()) return MakeFloat(type, highest ? infinity : -infinity);
  if (type.is_unsigned()) return MakeInt(type, highest ? -1 : 0);
  const int64_t top = std::numeric_limits<int64_t>::max() >> (64 - type.bits);
  return MakeInt(type, highest ? top : -top - 1);
}

std::vector<Expr> CombinePositions(bool largest, const std::vector<Expr>& earlier,
                                   const std::vector<Expr>& later, std::vector<Stmt>& stmts) {
  const Expr a = NameValue(earlier[0], "best", stmts);
  const Expr a_at = NameValue(earlier[1], "best_at", stmts);
  const Expr b = NameValue(later[0], "next", stmts);
  const Expr b_at = NameValue(later[1], "next_at", stmts);
  Expr better = largest ? b > a : b < a;
  Expr tied = Eq(a, b);
  if (a.type().is_float()) {
    const Expr a_nan = MakeOp(Op::kIsNan, {a});
    const Expr b_nan = MakeOp(Op::kIsNan, {b});
    better = better | (b_nan & Not(a_nan));
    tied = tied | (a_nan & b_nan);
  }
  // The identity's -1 loses every tie.
  const Expr comes_first = Ne(b_at, -1) & (Eq(a_at, -1) | (b_at < a_at));
  const Expr take = NameValue(better | (tied & comes_first), "take", stmts);
  return {Select(take, b, a), Select(take, b_at, a_at)};
}

}  // namespace

std::vector<Expr> IdentityOf(const Fold& fold) {
  const DataType type = fold.values[0].type();
  switch (fold.combiner.kind) {
    case CombinerKind::kAdd:
    case CombinerKind::kOr:
    case CombinerKind::kXor:
      return {MakeConstant(type, 0)};
    case CombinerKind::kMul:
      return {MakeConstant(type, 1)};
    case CombinerKind::kAnd:
      return {MakeInt(type, -1)};
    case CombinerKind::kMin:
    case CombinerKind::kMax:
      return {Extreme(type, fold.combiner.kind == CombinerKind::kMin)};
    case CombinerKind::kArgMin:
    case CombinerKind::kArgMax:
      return {Extreme(type, fold.combiner.kind == CombinerKind::kArgMin),
              MakeInt(fold.values[1].type(), -1)};
    case CombinerKind::kCustom:
      break;
  }
  return fold.combiner.identity;
}

std::vector<Expr> Combine(const Combiner& combiner, const std::vector<Expr>& earlier,
                          const std::vector<Expr>& later, std::vector<Stmt>& stmts) {
  const Expr& a = earlier[0];
  const Expr& b = later[0];
  switch (combiner.kind) {
    case CombinerKind::kAdd:
      return {a + b};
    case CombinerKind::kMul:
      return {a * b};
    case CombinerKind::kMin:
      return {Min(a, b)};
    case CombinerKind::kMax:
      return {Max(a, b)};
    case CombinerKind::kAnd:
      return {a & b};
    case CombinerKind::kOr:
      return {a | b};
    case CombinerKind::kXor:
      return {a ^ b};
    case CombinerKind::kArgMin:
    case CombinerKind::kArgMax:
      return CombinePositions(combiner.kind == CombinerKind::kArgMax, earlier, later, stmts);
    case CombinerKind::kCustom:
      break;
  }
  std::vector<Expr> args = earlier;
  args.insert(args.end(), later.begin(), later.end());
  return InlineHelper(combiner.function, args, stmts);
}

}  // namespace codegen
