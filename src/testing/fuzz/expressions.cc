#include <algorithm>
#include <utility>

#include "interp/values/number_format.h"
#include "testing/fuzz/generator.h"
#include "testing/inputs.h"

namespace codegen::fuzz {
namespace {

bool Accepts(const OpInfo& info, DataType type) {
  if (IsComparison(info.op) || info.op == Op::kIsNan || info.op == Op::kIsInf) return false;
  if (info.domain == OpDomain::kAny || info.domain == OpDomain::kBoolean) return false;
  return info.domain == OpDomain::kNumber || (info.domain == OpDomain::kFloat) == type.is_float();
}

Op AnyOp(DataType type, Random& random) {
  if (random.OneIn(2)) return random.Pick({Op::kAdd, Op::kAdd, Op::kSub, Op::kMul, Op::kMul});
  // The math functions are many, and large once inlined.
  const bool allows_math = random.OneIn(3);
  std::vector<Op> ops;
  for (const OpInfo& info : kOps) {
    if (Accepts(info, type) && (allows_math || info.op <= Op::kSqrt)) ops.push_back(info.op);
  }
  return random.Pick(ops);
}

CombinerKind AnyCombiner(DataType type, Random& random) {
  using enum CombinerKind;
  if (type.is_bool()) return random.Pick({kAnd, kOr, kXor});
  if (type.is_float())
    return random.Pick({kAdd, kAdd, kAdd, kAdd, kMul, kMin, kMax, kArgMin, kArgMax});
  return random.Pick(
      {kAdd, kAdd, kAdd, kMul, kMin, kMax, kAnd, kOr, kXor, kArgMin, kArgMax, kCustom});
}

}  // namespace

Expr Generator::Literal(DataType type) {
  const InputStyle style = random_.Pick({InputStyle::kSmallIntegers, InputStyle::kSmallIntegers,
                                         InputStyle::kRandom, InputStyle::kEdges});
  const uint64_t bits = DrawValue(type.element(), style, random_);
  return type.is_float() ? MakeFloat(type, interp::Decode(bits, type))
                         : MakeInt(type, static_cast<int64_t>(bits));
}

Expr Generator::Leaf(DataType type) {
  if (type.is_vector()) {
    if (random_.OneIn(3)) return MakeBroadcast(Leaf(type.element()), type.lanes);
    if (random_.OneIn(5)) return MakeCast(type, here_.ramp);
    const Array input = NewParameter(type.element(), {{here_.ramp_extent}}, Access::kIn);
    return MakeLoad(input.buffer, {here_.ramp}, here_.ramp < here_.ramp_extent.size);
  }
  if (!here_.values.empty() && (here_.is_in_helper || random_.OneIn(3))) {
    return MakeCast(type, random_.OneIn(2) ? here_.values.back() : random_.Pick(here_.values));
  }
  if (random_.OneIn(10)) return MakeCast(type, Index(2));
  return random_.OneIn(12) ? ScalarParameter(type) : AnyLoad(type);
}

// Small enough never to overflow.
Expr Generator::Index(int depth) {
  if (depth <= 0) {
    if (!here_.loops.empty() && !random_.OneIn(4)) return random_.Pick(here_.loops).var;
    if (here_.is_in_helper || random_.OneIn(2)) return MakeIndex(random_.Between(-2, 5));
    if (fuel_-- > 0 && random_.OneIn(3)) {
      return MakeCast(kIndex, AnyLoad(random_.Pick({kI8, kU8, kI16, kI32})));
    }
    return random_.OneIn(3) ? ScalarParameter(kIndex) : random_.Pick(extents_).size;
  }
  const Op op =
      random_.Pick({Op::kAdd, Op::kAdd, Op::kSub, Op::kMul, Op::kMul, Op::kDiv, Op::kMod, Op::kMin,
                    Op::kMax, Op::kTruncDiv, Op::kTruncMod, Op::kAnd, Op::kShr});
  const Expr left = Index(depth - 1);
  if (op == Op::kShr) return left >> random_.Between(0, 3);
  if (op != Op::kMul && random_.OneIn(2)) return MakeOp(op, {left, Index(depth - 2)});
  return MakeOp(op, {left, MakeIndex(random_.Pick({-3, -1, 0, 1, 2, 2, 3, 4, 4, 6, 7, 8}))});
}

Expr Generator::Condition(int lanes, int depth) {
  const DataType type = kBool.WithLanes(lanes);
  const int64_t choice = random_.Below(12);
  const Op comparison = random_.Pick({Op::kEq, Op::kNe, Op::kLt, Op::kLe, Op::kGt, Op::kGe});
  if (choice < 3 && lanes == 1) return MakeOp(comparison, {Index(2), Index(0)});
  if (choice < 6 && depth > 0) {
    const std::vector sides = {Value(type, depth - 1), Value(type, depth - 1)};
    if (lanes == 1 && random_.OneIn(2)) return (random_.OneIn(2) ? And : Or)(sides[0], sides[1]);
    const Expr joined = MakeOp(random_.Pick({Op::kAnd, Op::kOr, Op::kXor, Op::kEq}), sides);
    return random_.OneIn(3) ? Not(joined) : joined;
  }
  const DataType compared = NumberType().WithLanes(lanes);
  const Expr left = Value(compared, depth - 1);
  if (choice == 6 && compared.is_float())
    return MakeOp(random_.Pick({Op::kIsNan, Op::kIsInf}), {left});
  if (choice == 7) return MakeCast(type, left);
  const Expr right = random_.OneIn(2) ? Literal(compared) : Value(compared, depth - 1);
  return MakeOp(comparison, {left, right});
}

Expr Generator::Operation(DataType type, int depth) {
  const Op op = AnyOp(type, random_);
  std::vector<Expr> args = {Value(type, depth - 1)};
  while (std::ssize(args) < InfoOf(op).operands) {
    if ((op == Op::kShl || op == Op::kShr) && !random_.OneIn(3)) {
      args.push_back(MakeInt(type, random_.Below(type.bits + 2)));
    } else if (random_.OneIn(4)) {
      args.push_back(Literal(type));
      if (random_.OneIn(4)) std::swap(args.front(), args.back());
    } else {
      args.push_back(random_.OneIn(15) ? args[0] : Value(type, depth - 1));
    }
  }
  return MakeOp(op, args, type.is_float() && HasFreedom(op) && random_.OneIn(6));
}

Expr Generator::Conversion(DataType type, int depth) {
  if (random_.OneIn(5)) {
    std::vector<DataType> alike;
    for (const DataType other : kTensorTypes) {
      const bool is_usable = !other.is_bool() && (other != kF64 || type == kF64);
      if (is_usable && other.bits == type.bits) alike.push_back(other.WithLanes(type.lanes));
    }
    return MakeBitcast(type, Value(random_.Pick(alike), depth - 1));
  }
  return MakeCast(type, Value(AnyType().WithLanes(type.lanes), depth - 1));
}

Expr Generator::HelperCall(DataType type, int depth) {
  HelperNode helper{.name = Name("h"), .params = {}, .body = MakeBlock(), .results = {}};
  std::vector<Expr> args;
  for (const DataType param : {type, AnyType()}) {
    helper.params.push_back(MakeVar(Name("p"), param));
    args.push_back(Value(param, depth - 2));
  }
  const Nested nested(*this);
  const int64_t trips = here_.trips;
  here_ = {};
  here_.trips = trips;
  here_.is_in_helper = true;
  here_.values.assign(helper.params.begin(), helper.params.end());
  helper.results = {Value(type, 2)};
  return MakeCall(std::make_shared<const HelperNode>(std::move(helper)), args);
}

// A scan composes affine maps, which do not commute. A reduce keeps a sum and a maximum.
Combiner Generator::OwnCombiner(DataType type, bool is_scan) {
  HelperNode helper{.name = Name("join"), .params = {}, .body = MakeBlock(), .results = {}};
  for (const char* name : {"a", "b", "c", "d"}) helper.params.push_back(MakeVar(name, type));
  const std::vector<Var>& p = helper.params;
  helper.results = is_scan ? std::vector{p[0] * p[3] + p[2], p[1] * p[3]}
                           : std::vector{p[0] + p[2], Max(p[1], p[3])};
  const int64_t lowest = type.is_signed() ? INT64_MIN >> (64 - type.bits) : 0;
  return {CombinerKind::kCustom,
          std::make_shared<const HelperNode>(std::move(helper)),
          {MakeInt(type, 0), MakeInt(type, is_scan ? 1 : lowest)}};
}

Fold Generator::FoldOver(std::vector<Axis> axes, DataType type, int depth, bool is_scan) {
  const Nested nested(*this);
  here_.variables.clear();
  Stmts body;
  if (random_.OneIn(4)) Let(Value(AnyType(), depth - 1), body);
  Fold fold{{AnyCombiner(type, random_)}, std::move(axes), MakeBlock(body), {}, {}};
  fold.values = {Value(type, depth)};
  if (fold.combiner.kind == CombinerKind::kCustom) {
    fold.combiner = OwnCombiner(type, is_scan);
    fold.values.push_back(Value(type, 0));
  } else if (fold.combiner.kind >= CombinerKind::kArgMin) {
    fold.values.push_back(fold.axes.back().var);
  }
  for (const Expr& value : fold.values) fold.results.push_back(MakeVar(Name("r"), value.type()));
  return fold;
}

Expr Generator::Reduction(DataType type, int depth) {
  const Nested nested(*this);
  std::vector<Axis> axes;
  do {
    const Expr outer = Index(0);
    Axis& axis = axes.emplace_back(Open(AnyExtent()));
    if (random_.OneIn(8)) axis.end = Min(axis.end, outer + 1);
    if (random_.OneIn(12)) axis.begin = Max(outer, 0);
  } while (random_.OneIn(5));
  const Fold fold = FoldOver(std::move(axes), type, depth - 1, /*is_scan=*/false);
  return MakeBlockExpr(MakeReduce(fold), MakeCast(type, random_.Pick(fold.results)));
}

Expr Generator::Value(DataType type, int depth) {
  if (depth <= 0 || fuel_-- <= 0) return Leaf(type);
  const int64_t choice = random_.Below(24);
  if (choice < 2) {
    return MakeOp(Op::kSelect, {Condition(type.lanes, depth - 1), Value(type, depth - 1),
                                Value(type, depth - 2)});
  }
  if (choice < 4) {
    const std::vector parts = {Condition(1, depth - 1), Value(type, depth - 1),
                               Value(type, depth - 2)};
    return MakeIfExpr(parts[0], parts[1], parts[2]);
  }
  if (choice < 7 && type.is_vector()) {
    std::vector<int> lanes(type.lanes);
    for (int& lane : lanes) lane = static_cast<int>(random_.Below(int64_t{2} * type.lanes));
    return MakeShuffle({Value(type, depth - 1), Leaf(type)}, lanes);
  }
  if (choice < 6) return Reduction(type, depth);
  if (choice == 6) return HelperCall(type, depth);
  if (type.is_bool()) return Condition(type.lanes, depth);
  return choice < 10 ? Conversion(type, depth) : Operation(type, depth);
}

}  // namespace codegen::fuzz
