// EntryBuilder: binding the symbols and checking the arguments.

#include <fmt/core.h>

#include <algorithm>

#include "codegen/aot/entry_builder.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Makes `condition`, which may be null, also hold when `term` does.
void AddAlternative(Expr& condition, const Expr& term) {
  condition = condition ? Or(condition, term) : term;
}

}  // namespace

void EntryBuilder::CheckArguments() {
  for (size_t i = 0; i < plan_.parameters.size(); ++i) {
    const Parameter& parameter = plan_.parameters[i];
    if (parameter.is_buffer) {
      tensors_.push_back(i);
      FailIf(Not(Field(EntryField::kIsDeclaredKind, kBool, i)), AotStatus::kBadType,
             fmt::format("'{}' must be {}", parameter.name, DeclaredType(parameter)));
    } else if (parameter.type.is_index()) {
      slots_[i] = Field(EntryField::kScalar, kIndex, i);
    } else {
      const Expr passed = Field(EntryField::kScalar, PassedType(parameter.type), i);
      slots_[i] = passed.type() == parameter.type ? passed : MakeBitcast(parameter.type, passed);
    }
  }
  for (const size_t i : tensors_) {
    const ParamPlan& layout = plan_.layouts[i];
    for (size_t d = 0; d < layout.extents.size(); ++d) {
      BindSymbol(layout.extents[d], Extent(i, d), i, AotStatus::kBadShape);
    }
  }
  for (const size_t i : tensors_) {
    const ParamPlan& layout = plan_.layouts[i];
    for (size_t d = 0; d < layout.strides.size(); ++d) {
      const Expr stride = MakeIfExpr(Field(EntryField::kHasStrides, kBool, i),
                                     Field(EntryField::kStride, kIndex, i, d), DenseStrides(i)[d]);
      BindSymbol(layout.strides[d], stride, i, AotStatus::kBadLayout);
    }
  }
  for (const auto& [condition, text] : plan_.preconditions) {
    FailIf(Not(Translate(condition)), AotStatus::kPrecondition,
           fmt::format("the precondition `{}` does not hold", text));
  }
  for (const size_t i : tensors_) CheckExtents(i);
  for (const size_t i : tensors_) CheckPlacement(i);
  FailOnOverflow();
  for (const size_t i : tensors_) {
    if (plan_.parameters[i].access == Access::kIn) continue;
    for (const size_t other : tensors_) {
      if (other >= i && plan_.parameters[other].access != Access::kIn) continue;
      FailIf(Overlaps(other, addresses_[i], spans_[i]), AotStatus::kOverlap,
             fmt::format("'{}' is written, but overlaps '{}'", plan_.parameters[i].name,
                         plan_.parameters[other].name));
    }
  }
}

Expr EntryBuilder::Extent(size_t parameter, size_t dimension) {
  return Field(EntryField::kExtent, kIndex, parameter, dimension);
}

std::vector<Expr> EntryBuilder::DenseStrides(size_t parameter) {
  std::vector<Expr> strides(plan_.layouts[parameter].extents.size(), MakeIndex(1));
  for (size_t d = strides.size(); d-- > 1;) {
    strides[d - 1] = Checked(Op::kMul, Extent(parameter, d), strides[d]);
  }
  return strides;
}

void EntryBuilder::BindSymbol(ExprId id, const Expr& value, size_t parameter,
                              AotStatus if_negative) {
  const PlanExpr& expr = plan_.exprs[id];
  if (expr.op != PlanOp::kSlot || slots_[expr.value]) return;
  const std::string& symbol = plan_.symbols.at(expr.value - plan_.parameters.size());
  slots_[expr.value] = Name(value, symbol);
  FailIf(slots_[expr.value] < 0, if_negative,
         fmt::format("'{}' makes {} negative", plan_.parameters[parameter].name, symbol));
}

void EntryBuilder::CheckExtents(size_t i) {
  Expr is_wrong;
  const std::vector<ExprId>& extents = plan_.layouts[i].extents;
  for (size_t d = 0; d < extents.size(); ++d) {
    const Expr declared = Translate(extents[d]);
    const bool binds = std::ranges::any_of(stmts_, [&](const Stmt& stmt) {
      const auto* let = stmt.As<LetNode>();
      return let != nullptr && let->var.SameAs(declared) && Equal(let->value, Extent(i, d));
    });
    if (!binds) AddAlternative(is_wrong, Ne(Extent(i, d), declared));
    if (declared->depth > 1 || declared->has_load) AddAlternative(is_wrong, Extent(i, d) < 0);
  }
  const Parameter& parameter = plan_.parameters[i];
  FailIf(is_wrong, AotStatus::kBadShape,
         fmt::format("'{}' must have the extents of {}", parameter.name, DeclaredType(parameter)));
}

void EntryBuilder::CheckPlacement(size_t i) {
  const Parameter& parameter = plan_.parameters[i];
  const std::vector<ExprId>& declared = plan_.layouts[i].strides;
  const std::vector<Expr> dense = DenseStrides(i);
  const Expr has_strides = Field(EntryField::kHasStrides, kBool, i);

  Expr count = MakeIndex(1);
  Expr reach = MakeIndex(1);
  Expr is_misplaced;
  std::vector<Expr> strides;
  for (size_t d = 0; d < dense.size(); ++d) {
    const Expr given = Field(EntryField::kStride, kIndex, i, d);
    count = Checked(Op::kMul, count, Extent(i, d));
    if (declared.empty()) {
      AddAlternative(is_misplaced, And(Extent(i, d) > 1, Ne(given, dense[d])));
      continue;
    }
    strides.push_back(Name(Translate(declared[d]), parameter.name + "_stride"));
    const Expr differs = Ne(MakeIfExpr(has_strides, given, dense[d]), strides[d]);
    AddAlternative(is_misplaced, And(Extent(i, d) > 1, Or(differs, strides[d] < 0)));
    reach = Checked(Op::kAdd, reach, Checked(Op::kMul, Extent(i, d) - 1, strides[d]));
  }
  if (!declared.empty()) count = MakeIfExpr(count > 0, reach, MakeIndex(0));
  const int bytes = parameter.type.bytes();
  addresses_[i] = Name(Field(EntryField::kData, kU64, i), parameter.name + "_at");
  spans_[i] = Name(Checked(Op::kMul, count, MakeIndex(bytes)), parameter.name + "_bytes");

  const Stmt checks = Capture([&] {
    if (!declared.empty()) {
      FailIf(is_misplaced, AotStatus::kBadLayout,
             fmt::format("'{}' must have its declared strides", parameter.name));
      if (parameter.access != Access::kIn) CheckSelfOverlap(i, strides);
    } else if (is_misplaced) {
      FailIf(And(has_strides, is_misplaced), AotStatus::kBadLayout,
             fmt::format("'{}' must be dense and row-major", parameter.name));
    }
    Expr is_bad = Eq(addresses_[i], 0);
    if (bytes > 1) AddAlternative(is_bad, Ne(addresses_[i] & (bytes - 1), 0));
    FailIf(is_bad, AotStatus::kBadPointer,
           fmt::format("the data of '{}' is null or misaligned", parameter.name));
  });
  stmts_.push_back(dense.empty() ? checks : MakeIf(Ne(spans_[i], 0), checks));
}

// Each stride must step over all that the strides no greater than it reach.
void EntryBuilder::CheckSelfOverlap(size_t i, const std::vector<Expr>& strides) {
  Expr overlaps;
  for (size_t d = 0; d < strides.size(); ++d) {
    Expr reach = MakeIndex(0);
    for (size_t e = 0; e < strides.size(); ++e) {
      if (e == d) continue;
      const Expr step = Checked(Op::kMul, Extent(i, e) - 1, strides[e]);
      reach = Checked(Op::kAdd, reach, MakeIfExpr(strides[e] <= strides[d], step, MakeIndex(0)));
    }
    AddAlternative(overlaps, And(Extent(i, d) > 1, strides[d] <= reach));
  }
  FailIf(overlaps, AotStatus::kOverlap,
         fmt::format("'{}' is written, but overlaps itself", plan_.parameters[i].name));
}

Expr EntryBuilder::Overlaps(size_t parameter, const Expr& address, const Expr& bytes) {
  const Expr& span = spans_[parameter];
  Expr condition = And(address < addresses_[parameter] + MakeCast(kU64, span),
                       addresses_[parameter] < address + MakeCast(kU64, bytes));
  for (const Expr& size : {span, bytes}) {
    if (!AsInt(size)) condition = And(size > 0, condition);
  }
  return condition;
}

}  // namespace codegen
