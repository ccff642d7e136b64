#include "transform/arith/algebra.h"

#include <algorithm>
#include <bit>

namespace codegen::arith {
namespace {

// Nothing heavier is looked into, which bounds every recursion over atoms.
constexpr int kMaxWeight = 160;
constexpr int kMaxOpaqueDepth = 12;
// Vectors rank above every scalar.
constexpr AtomId kVectorLevel = UINT32_MAX;

uint64_t Mix(uint64_t hash, uint64_t value) {
  return (std::rotl(hash, 29) ^ value) * 0x9e3779b97f4a7c15;
}

}  // namespace

std::optional<Choice> AsChoice(const Expr& expr) {
  if (const auto* lazy = expr.As<IfExprNode>()) {
    return Choice{lazy->condition, lazy->then_value, lazy->else_value};
  }
  if (const OpNode* eager = AsOp(expr, Op::kSelect)) {
    return Choice{eager->args[0], eager->args[1], eager->args[2]};
  }
  return std::nullopt;
}

AtomId Algebra::Add(Atom atom) {
  if (atom.lanes > 1) atom.rank.first = kVectorLevel;
  if (atom.expr && !atom.expr.type().is_float()) atom.known.range = Range::Of(atom.expr.type());
  atoms_.push_back(std::move(atom));
  caches_.emplace_back();
  return static_cast<AtomId>(atoms_.size() - 1);
}

AtomId Algebra::VariableAtom(const Var& var) {
  const auto [entry, is_new] = variables_.try_emplace(var.get(), atoms_.size());
  if (!is_new) return entry->second;
  const int lanes = var.type().lanes;
  const int nesting = lanes > 1 ? 8 * kMaxWeight + static_cast<int>(entry->second) : 0;
  return Add(
      {.kind = AtomKind::kVariable, .expr = var, .lanes = lanes, .rank = {entry->second, nesting}});
}

AtomId Algebra::LaneAtom(int lanes) {
  const auto [entry, is_new] = lanes_.try_emplace(lanes, atoms_.size());
  if (is_new) atoms_[Add({.kind = AtomKind::kLane, .lanes = lanes})].known.range = {0, lanes - 1};
  return entry->second;
}

Poly Algebra::Opaque(const Expr& expr) {
  Atom atom{.kind = AtomKind::kOpaque, .expr = expr, .lanes = expr.type().lanes};
  atom.moment = expr.is_pure() ? 0 : moment_;
  // An expression's own hash tells variables apart only by name.
  uint64_t hash = Mix(expr->hash, atom.moment);
  if (expr->size > kMaxWeight || expr->has_block) {
    atom.weight = kMaxWeight + 1;
    atom.rank.first = static_cast<AtomId>(atoms_.size());
    hash = Mix(hash, std::bit_cast<uintptr_t>(expr.get()));
  } else {
    atom.weight = static_cast<int>(expr->size);
    ForEachExpr(expr, [&](const Expr& part) {
      if (part->kind != ExprKind::kVar) return;
      const AtomId id = VariableAtom(Var(part.As<VarNode>()));
      if (const auto& definition = atoms_[id].known.definition) atom.weight += definition->weight;
      atom.rank.first = std::max(atom.rank.first, id);
      hash = Mix(hash, id);
    });
  }
  atom.rank.second = 4 * atom.weight;
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    const Atom& other = atoms_[entry->second];
    if (other.moment == atom.moment && Equal(other.expr, expr)) return Poly::Of(entry->second);
  }
  const AtomId id = Add(std::move(atom));
  by_hash_.emplace(hash, id);
  return Poly::Of(id);
}

Poly Algebra::Compound(AtomKind kind, const Poly& a, const Poly& b) {
  if (!a.valid() || !b.valid()) return Poly::Invalid();
  const uint64_t hash = Mix(Mix(a.Hash(), b.Hash()), static_cast<uint64_t>(kind));
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    const Atom& other = atoms_[entry->second];
    if (other.kind == kind && other.a == a && other.b == b) return Poly::Of(entry->second);
  }
  Atom atom{.kind = kind, .a = a, .b = b, .weight = WeightOf(a) + WeightOf(b) + 4};
  if (atom.weight > kMaxWeight) return Poly::Invalid();
  for (const Poly* operand : {&a, &b}) {
    for (const AtomId id : operand->Atoms()) {
      atom.lanes = std::max(atom.lanes, atoms_[id].lanes);
      atom.rank = std::max(atom.rank, atoms_[id].rank);
    }
  }
  // A quotient is eliminated in favour of its remainder.
  atom.rank.second += kind == AtomKind::kDiv ? 2 : 1;
  const AtomId id = Add(std::move(atom));
  by_hash_.emplace(hash, id);
  return Poly::Of(id);
}

int Algebra::WeightOf(const Poly& poly) const {
  int weight = poly.constant() != 0 ? 1 : 0;
  for (const Term& term : poly.terms()) {
    for (const AtomId id : term.monomial) weight += atoms_[id].weight;
  }
  return weight;
}

AtomId Algebra::HighestAtom(const Poly& poly) const {
  AtomId highest = *poly.terms()[0].monomial.begin();
  for (const Term& term : poly.terms()) {
    for (const AtomId id : term.monomial) {
      if (id == highest) continue;
      const auto& rank = atoms_[id].rank;
      const auto& best = atoms_[highest].rank;
      if (rank == best ? id > highest : rank > best) highest = id;
    }
  }
  return highest;
}

Poly Algebra::ValueOf(AtomId id) {
  const Range range = atoms_[id].known.range;
  return range.is_point() ? Poly(range.min) : Poly::Of(id);
}

Poly Algebra::ToPoly(const Expr& expr) {
  Poly poly = Convert(expr);
  return poly.valid() ? poly : Opaque(expr);
}

Poly Algebra::Convert(const Expr& expr) {
  // Arithmetic that wraps is only followed for ranges, which large expressions seldom have.
  if (!expr.type().is_index() && expr->size > kMaxWeight) return Poly::Invalid();
  switch (expr->kind) {
    case ExprKind::kIntImm: {
      const int64_t value = expr.As<IntImmNode>()->value;
      return value < 0 && expr.type().is_unsigned() ? Poly::Invalid() : Poly(value);
    }
    case ExprKind::kVar:
      return ValueOf(VariableAtom(Var(expr.As<VarNode>())));
    case ExprKind::kBroadcast:
      return ToPoly(expr.As<BroadcastNode>()->value);
    case ExprKind::kRamp: {
      const auto* ramp = expr.As<RampNode>();
      const Poly lane = Poly::Of(LaneAtom(expr.type().lanes));
      return UnlessWrapped(ToPoly(ramp->base) + ToPoly(ramp->stride) * lane, expr.type());
    }
    case ExprKind::kOp:
      return ConvertOp(expr.As<OpNode>());
    case ExprKind::kCast:
      return expr.type().is_index() ? Poly::Invalid() : ConvertCast(expr.As<CastNode>());
    default:
      return Poly::Invalid();
  }
}

Poly Algebra::UnlessWrapped(const Poly& poly, DataType type) {
  return type.is_index() || Fits(Interval(Expand(poly)), type) ? poly : Poly::Invalid();
}

Poly Algebra::ConvertOp(const OpNode* node) {
  const Op op = node->op;
  if (op == Op::kNeg) return UnlessWrapped(-ToPoly(node->args[0]), node->type);
  if (op > Op::kMod && op != Op::kMin && op != Op::kMax) return Poly::Invalid();
  const Poly a = ToPoly(node->args[0]);
  const Poly b = ToPoly(node->args[1]);
  switch (op) {
    case Op::kAdd:
      return UnlessWrapped(a + b, node->type);
    case Op::kSub:
      return UnlessWrapped(a - b, node->type);
    case Op::kMul:
      return UnlessWrapped(a * b, node->type);
    case Op::kDiv:
      // Only a division by -1 wraps.
      return node->type.is_index() || IsNonNegative(b) ? Div(a, b) : Poly::Invalid();
    case Op::kMod:
      return Mod(a, b);
    default:
      return op == Op::kMin ? Min(a, b) : Max(a, b);
  }
}

Poly Algebra::ConvertCast(const CastNode* node) {
  const DataType from = node->value.type();
  const DataType to = node->type;
  if (!from.is_integer() || !to.is_integer()) return Poly::Invalid();
  Poly value = ToPoly(node->value);
  if (from.is_signed() == to.is_signed() ? to.bits >= from.bits
                                         : to.is_signed() && to.bits > from.bits) {
    return value;
  }
  if (to.is_unsigned() && to.bits >= from.bits && IsNonNegative(value)) return value;
  return Fits(Interval(Expand(value)), to) ? value : Poly::Invalid();
}

bool Algebra::HasExpansion(const Poly& poly) const {
  for (const Term& term : poly.terms()) {
    for (const AtomId id : term.monomial) {
      const Atom& atom = atoms_[id];
      if (atom.known.definition && atom.known.definition->expansion) return true;
      if (atom.has_operands() && (HasExpansion(atom.a) || HasExpansion(atom.b))) return true;
    }
  }
  return false;
}

Poly Algebra::Expand(const Poly& poly) {
  if (!HasExpansion(poly)) return poly;
  Poly sum = poly.constant();
  for (const Term& term : poly.terms()) {
    Poly product = term.coefficient;
    for (const AtomId id : term.monomial) product = product * ExpandAtom(id);
    sum = sum + product;
  }
  return sum;
}

Poly Algebra::ExpandAtom(AtomId id) {
  const Atom& atom = atoms_[id];
  if (atom.known.definition && atom.known.definition->expansion) {
    return *atom.known.definition->expansion;
  }
  if (!atom.has_operands() || !(HasExpansion(atom.a) || HasExpansion(atom.b))) return Poly::Of(id);
  Cached<Poly>& cache = caches_[id].expansion;
  if (cache.epoch != epoch_) {
    Poly expansion = Apply(atom.kind, Expand(atom.a), Expand(atom.b));
    cache = {epoch_, std::move(expansion)};
  }
  return cache.value;
}

Poly Algebra::OperandOf(const Atom& opaque, const Expr& operand) {
  if (opaque.weight > kMaxWeight || opaque_depth_ > kMaxOpaqueDepth) return Poly::Invalid();
  const Setting at(moment_, opaque.moment);
  const Setting deeper(opaque_depth_, opaque_depth_ + 1);
  return Expand(ToPoly(operand));
}

// A polynomial that equals an opaque atom, or an invalid one. These stay opaque so that they keep
// their spelling: a legalized kernel must not get a floor division back, and arithmetic in 64 bits
// must not become arithmetic on narrow indices.
Poly Algebra::MeaningOf(AtomId id) {
  const Atom& atom = atoms_[id];
  if (atom.kind != AtomKind::kOpaque || atom.weight > kMaxWeight ||
      opaque_depth_ > kMaxOpaqueDepth) {
    return Poly::Invalid();
  }
  Cached<Poly>& cache = caches_[id].meaning;
  if (cache.epoch == epoch_) return cache.value;
  const Setting at(moment_, atom.moment);
  const Setting deeper(opaque_depth_, opaque_depth_ + 1);
  // Each new fact has every meaning worked out again, so all the proofs for one share one budget.
  constexpr int kStepsForAMeaning = 48;
  if (search_depth_ == 0) search_steps_ = kStepsForAMeaning;
  const Setting searching(search_depth_, search_depth_ + 1);
  const DataType type = atom.expr.type();
  Poly meaning = Poly::Invalid();
  const auto* node = atom.expr.As<OpNode>();
  if (const auto* cast = atom.expr.As<CastNode>(); cast != nullptr && type.is_index()) {
    meaning = ConvertCast(cast);
  } else if (node != nullptr && (node->op == Op::kTruncDiv || node->op == Op::kTruncMod)) {
    const Poly a = ToPoly(node->args[0]);
    const Poly b = ToPoly(node->args[1]);
    if (IsNonNegative(a) && IsNonNegative(b)) {
      meaning = node->op == Op::kTruncDiv ? Div(a, b) : Mod(a, b);
    }
  } else if (node != nullptr && node->args.size() == 2) {
    const int64_t k = AsInt(node->args[1]).value_or(-1);
    const bool is_count = k >= 0 && k < std::min<int>(type.bits, 62);
    if (node->op == Op::kShr && is_count) {
      meaning = Div(ToPoly(node->args[0]), int64_t{1} << k);
    } else if (node->op == Op::kShl && is_count && !type.is_index()) {
      meaning = UnlessWrapped(ToPoly(node->args[0]) * (int64_t{1} << k), type);
    } else if (node->op == Op::kShl && is_count) {
      meaning = ToPoly(node->args[0]) * (int64_t{1} << k);
    } else if (node->op == Op::kAnd && k > 0 && k < kInfinity && (k & (k + 1)) == 0) {
      meaning = Mod(ToPoly(node->args[0]), k + 1);
    }
  }
  meaning = Expand(meaning);
  cache = {epoch_, meaning};
  return meaning;
}

}  // namespace codegen::arith
