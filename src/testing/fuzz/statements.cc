// Loop nests, and the statements between their levels.

#include <algorithm>

#include "testing/fuzz/generator.h"

namespace codegen::fuzz {

Expr Generator::Let(const Expr& value, Stmts& stmts) {
  const Var var = MakeVar(Name("v"), value.type());
  stmts.push_back(MakeLet(var, value));
  return here_.values.emplace_back(var);
}

Buffer Generator::Declare(DataType type, Stmts& stmts) {
  const Buffer variable = MakeVariable(Name("s"), type);
  stmts.push_back(MakeAlloc(variable, random_.OneIn(2) ? Literal(type) : Leaf(type)));
  here_.values.push_back(MakeLoad(variable));
  return here_.variables.emplace_back(variable);
}

// Assigns to variables, perhaps in branches and serial loops.
Stmt Generator::Update(int depth) {
  const Nested nested(*this);
  switch (depth <= 0 || fuel_-- <= 0 ? 0 : random_.Below(6)) {
    case 1: {
      const Expr condition = Condition(1, 1);
      const Stmt then_body = Update(depth - 1);
      return MakeIf(condition, then_body, random_.OneIn(2) ? Update(depth - 1) : Stmt());
    }
    case 2:
    case 3: {
      const Axis axis = Open(AnyExtent());
      return MakeFor(axis, false, Update(depth - 1));
    }
    case 4: {
      const Buffer count = MakeVariable(Name("w"), kI32);
      const Expr start = Leaf(kI32) & 7;
      const Expr has_trips = MakeLoad(count) > 0;
      const Expr condition = random_.OneIn(2) ? And(has_trips, Condition(1, 1)) : has_trips;
      here_.trips *= 4;
      const Stmt body = MakeBlock({Update(depth - 1), MakeStore(count, {}, MakeLoad(count) - 1)});
      return MakeBlock({MakeAlloc(count, start), MakeWhile(condition, body)});
    }
    case 5:
      return MakeBlock({Update(depth - 1), Update(depth - 1)});
    default: {
      const Buffer variable = random_.Pick(here_.variables);
      const Expr value = Value(variable->type, 2);
      if (random_.OneIn(3)) return MakeStore(variable, {}, value);
      const Op op =
          variable->type.is_bool() ? Op::kXor : random_.Pick({Op::kAdd, Op::kAdd, Op::kMax});
      return MakeStore(variable, {}, MakeOp(op, {MakeLoad(variable), value}));
    }
  }
}

void Generator::Prelude(Stmts& stmts) {
  while (fuel_ > 0 && random_.OneIn(3)) {
    --fuel_;
    const DataType type = AnyType();
    switch (random_.Below(7)) {
      case 0:
      case 1:
        Let(Value(type, 2), stmts);
        break;
      case 2:
      case 3:
      case 4:
        Let(Reduction(type, 2), stmts);
        break;
      case 5:
        Declare(type, stmts);
        stmts.push_back(Update(2));
        break;
      default: {
        const Destination local = NewDestination(type, AnyShape(1), /*is_output=*/false, stmts);
        stmts.push_back(Fill(local));
        Publish(local);
      }
    }
  }
}

Stmt Generator::Stores(const std::vector<Destination>& destinations,
                       const std::vector<Expr>& indices) {
  Stmts stmts;
  for (const auto& [array, is_partial, has_old_values] : destinations) {
    std::vector<Expr> at = indices;
    for (size_t i = 0; i < at.size(); ++i) {
      const Dimension& dimension = array.dimensions[i];
      if (random_.OneIn(15)) at[i] = dimension.extent.size - 1 - at[i];
      if (random_.OneIn(40)) at[i] = (at[i] + 2) % dimension.extent.size;
      if (dimension.scale > 1) at[i] = at[i] * dimension.scale;
      if (dimension.pad > 0) at[i] = at[i] + random_.Between(0, dimension.pad);
    }
    if (has_old_values) Let(MakeLoad(array.buffer, at), stmts);
    const auto store = [&] {
      const int depth = static_cast<int>(random_.Between(1, 3));
      return MakeStore(array.buffer, at, Value(array.buffer->type, depth));
    };
    Stmt stmt = store();
    if (random_.OneIn(is_partial ? 2 : 10)) {
      const Expr condition = Condition(1, 1);
      stmt = MakeIf(condition, stmt, is_partial ? Stmt() : store());
    }
    stmts.push_back(stmt);
  }
  return MakeBlock(stmts);
}

Stmt Generator::Fill(const std::vector<Destination>& destinations, std::vector<Expr> indices) {
  const Nested nested(*this);
  std::vector<size_t> open;
  for (size_t i = 0; i < indices.size(); ++i) {
    if (!indices[i]) open.push_back(i);
  }
  Stmts stmts;
  if (open.size() <= 1 || random_.OneIn(3)) Prelude(stmts);
  if (open.empty()) {
    stmts.push_back(Stores(destinations, indices));
    return MakeBlock(stmts);
  }

  const size_t next = random_.OneIn(5) ? random_.Pick(open) : open.front();
  const int64_t kind = random_.Below(14);
  const bool is_serial = kind == 0;
  if (is_serial) Declare(AnyType(), stmts);
  if (!is_serial) here_.variables.clear();
  Axis axis = Open(destinations[0].array.dimensions[next].extent);
  indices[next] = axis.var;
  if (std::ranges::all_of(destinations, &Destination::is_partial) && random_.OneIn(3)) {
    axis.begin = MakeIndex(random_.Below(3));
    axis.end = axis.end - random_.Below(3);
  }
  if (is_serial) {
    stmts.push_back(MakeFor(axis, false, MakeBlock({Update(1), Fill(destinations, indices)})));
  } else if (kind == 1) {
    const Fold fold = FoldOver({axis}, AnyType(), 1, /*is_scan=*/true);
    here_.values.push_back(random_.Pick(fold.results));
    stmts.push_back(MakeScan(fold, Fill(destinations, indices)));
  } else {
    stmts.push_back(MakeFor(axis, true, Fill(destinations, indices)));
  }
  return MakeBlock(stmts);
}

Stmt Generator::Fill(const Destination& destination) {
  return Fill({destination}, std::vector<Expr>(destination.array.dimensions.size()));
}

}  // namespace codegen::fuzz
