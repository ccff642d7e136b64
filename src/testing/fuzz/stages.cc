// The top level of a random function: a few stages, each of which may read the earlier ones.

#include <utility>

#include "testing/fuzz/generator.h"
#include "testing/fuzz/random_function.h"

namespace codegen {
namespace fuzz {

Destination Generator::NewDestination(DataType type, std::vector<Dimension> dimensions,
                                      bool is_output, Stmts& stmts) {
  if (is_output) return {NewParameter(type, std::move(dimensions), Access::kOut)};
  Array array = NewArray("t", type, std::move(dimensions));
  stmts.push_back(MakeAlloc(array.buffer));
  return {std::move(array)};
}

void Generator::Publish(const Destination& destination) {
  if (destination.has_old_values || !destination.is_partial) {
    here_.arrays.push_back(destination.array);
  }
}

void Generator::MapStage(bool is_output, Stmts& stmts) {
  const std::vector<Dimension> shape = AnyShape(random_.Pick({0, 1, 1, 1, 2, 2, 2, 2, 3}));
  std::vector<Destination> destinations;
  do {
    const DataType type = AnyType();
    if (!is_output || !random_.OneIn(3)) {
      destinations.push_back(NewDestination(type, shape, is_output, stmts));
      continue;
    }
    const bool has_old_values = random_.OneIn(2);
    const bool is_partial = !has_old_values || random_.OneIn(2);
    std::vector<Dimension> dimensions = shape;
    if (is_partial && !shape.empty() && random_.OneIn(2)) {
      dimensions.back().scale = static_cast<int>(random_.Between(1, 2));
      dimensions.back().pad = static_cast<int>(random_.Between(0, 2));
    }
    const Access access = has_old_values ? Access::kInOut : Access::kOut;
    destinations.push_back({NewParameter(type, dimensions, access), is_partial, has_old_values});
  } while (random_.OneIn(5));
  stmts.push_back(Fill(destinations, std::vector<Expr>(shape.size())));
  for (const Destination& destination : destinations) Publish(destination);
}

// A product of two operands that each lack one of the output's indices, as in a matrix product.
void Generator::ContractionStage(bool is_output, Stmts& stmts) {
  const std::vector<Dimension> shape = AnyShape(random_.Pick({2, 2, 3}));
  const DataType type = NumberType();
  const Destination destination = NewDestination(type, shape, is_output, stmts);
  {
    const Nested nested(*this);
    std::vector<Axis> axes;
    std::vector<Expr> indices;
    for (const Dimension& dimension : shape) {
      indices.push_back(axes.emplace_back(Open(dimension.extent)).var);
    }
    Fold fold{{}, {}, MakeBlock(), {}, {MakeVar(Name("r"), type)}};
    {
      const Nested inside(*this);
      do {
        fold.axes.push_back(Open(AnyExtent()));
      } while (random_.OneIn(4));
      const auto operand = [&](size_t lacking) {
        const Nested without(*this);
        here_.loops.erase(here_.loops.begin() + static_cast<std::ptrdiff_t>(lacking));
        return MakeCast(type, LoadFrom(NewInput(random_.OneIn(4) ? AnyType() : type)));
      };
      fold.values = {MakeOp(Op::kMul, {operand(shape.size() - 1), operand(shape.size() - 2)})};
    }
    const Expr result = random_.OneIn(2) ? fold.results[0] : fold.results[0] + Value(type, 1);
    const Stmt store = MakeStore(destination.array.buffer, indices, result);
    stmts.push_back(MakeParallel(axes, MakeBlock({MakeReduce(fold), store})));
  }
  Publish(destination);
}

// Threads that exchange values through shared memory.
void Generator::WorkGroupStage(bool is_output, Stmts& stmts) {
  const Extent extent = AnyExtent();
  const Destination destination = NewDestination(AnyType(), {{extent}}, is_output, stmts);
  {
    const Nested nested(*this);
    here_.variables.clear();
    const int64_t count = random_.Pick({3, 4, 8, 16, 64});
    const Extent threads{MakeIndex(count), count};
    const Axis group = MakeAxis(Name("g"), (extent.size + (count - 1)) / count, Binding::kGroupX);
    here_.trips *= extent.value / count + 1;
    Axis thread = Open(threads);
    thread.binding = Binding::kThreadX;
    const Expr position = group.var * count + thread.var;
    const Var clamped = MakeVar(Name("i"));
    here_.loops.push_back({clamped, extent});
    const Array shared{MakeBuffer({.name = Name("t"),
                                   .type = AnyType(),
                                   .shape = {threads.size},
                                   .scope = Scope::kShared}),
                       {{threads}}};
    const auto share = [&](const Expr& value) {
      return MakeBlock({MakeStore(shared.buffer, {thread.var}, value), MakeBarrier()});
    };
    const auto neighbour = [&] {
      return MakeLoad(shared.buffer, {(thread.var + random_.Between(1, count - 1)) % count});
    };
    Stmts body = {MakeLet(clamped, Min(position, extent.size - 1)),
                  share(Value(shared.buffer->type, 1))};
    here_.arrays.push_back(shared);
    if (random_.OneIn(2)) {
      const Nested inside(*this);
      const Axis axis = Open({MakeIndex(2), 2});
      Stmts round;
      Let(neighbour(), round);
      const Expr value = Let(Value(shared.buffer->type, 2), round);
      body.push_back(
          MakeFor(axis, false, MakeBlock({MakeBlock(round), MakeBarrier(), share(value)})));
    }
    Let(neighbour(), body);
    const Buffer& output = destination.array.buffer;
    body.push_back(
        MakeIf(position < extent.size, MakeStore(output, {position}, Value(output->type, 2))));
    const Stmt team = MakeFor(thread, true, MakeBlock(body));
    stmts.push_back(MakeFor(group, true, MakeBlock({MakeAlloc(shared.buffer), team})));
  }
  Publish(destination);
}

// Each iteration, or each group of threads, reads back what it has stored in a row of its own.
void Generator::ReadBackStage(bool is_output, Stmts& stmts) {
  const Extent extent = AnyExtent();
  const int64_t width = extent.value * 32 <= max_trips_ ? random_.Pick({2, 3, 4, 8, 32}) : 2;
  const std::vector<Dimension> shape = {{extent}, {{MakeIndex(width), width}}};
  const DataType type = AnyType();
  const Destination rows = NewDestination(type, shape, random_.OneIn(2), stmts);
  const Destination destination = NewDestination(type, shape, is_output, stmts);
  {
    const Nested nested(*this);
    here_.variables.clear();
    Axis row = Open(extent);
    const auto any_column = [&] {
      Expr guard;
      const Expr column = IndexInto(shape[1], guard);
      return guard ? column % width : column;
    };
    const auto own_or_other = [&] {
      const Expr condition = Condition(1, 1);
      const Expr own = MakeLoad(rows.array.buffer, {row.var, any_column()});
      return MakeIfExpr(condition, own, random_.OneIn(2) ? AnyLoad(type) : Value(type, 1));
    };
    const bool has_threads = random_.OneIn(3);
    const auto fill = [&](const Destination& filled, const auto& value) {
      const Nested inside(*this);
      Axis column = Open(shape[1].extent);
      if (has_threads) column.binding = Binding::kThreadX;
      return MakeFor(column, has_threads,
                     MakeStore(filled.array.buffer, {row.var, column.var}, value()));
    };
    Stmts body = {fill(rows, [&] { return Value(type, 1); })};
    if (has_threads) row.binding = Binding::kGroupX;
    while (!has_threads && random_.OneIn(2)) {
      const Expr column = any_column();
      body.push_back(MakeStore(rows.array.buffer, {row.var, column}, own_or_other()));
    }
    body.push_back(fill(destination, own_or_other));
    stmts.push_back(MakeFor(row, true, MakeBlock(body)));
  }
  Publish(rows);
  Publish(destination);
}

// Vectors written out, with a masked tail.
void Generator::LanesStage(bool is_output, Stmts& stmts) {
  const Extent extent = AnyExtent();
  const Destination destination = NewDestination(AnyType(), {{extent}}, is_output, stmts);
  {
    const Nested nested(*this);
    const int lanes = random_.Pick({2, 3, 4, 4, 8, 16});
    const Axis block = MakeAxis(Name("i"), (extent.size + (lanes - 1)) / lanes);
    const Expr ramp = here_.ramp = MakeRamp(block.var * lanes, MakeIndex(1), lanes);
    here_.ramp_extent = extent;
    here_.trips *= extent.value + 1;
    const Buffer& output = destination.array.buffer;
    const Expr value = Value(output->type.WithLanes(lanes), 2);
    stmts.push_back(MakeFor(block, true, MakeStore(output, {ramp}, value, ramp < extent.size)));
  }
  Publish(destination);
}

void Generator::AtomicStage(Stmts& stmts) {
  const DataType type = NumberType();
  const Array sums = NewParameter(type, AnyShape(random_.Below(2)), Access::kInOut);
  {
    const Nested nested(*this);
    std::vector<Axis> axes;
    for (const Dimension& dimension : AnyShape(random_.Between(1, 2))) {
      axes.push_back(Open(dimension.extent));
    }
    Expr guard;
    std::vector<Expr> indices;
    for (const Dimension& dimension : sums.dimensions)
      indices.push_back(IndexInto(dimension, guard));
    const bool adds = type.is_float() || !random_.OneIn(3);
    const AtomicOp op = adds ? AtomicOp::kAdd : random_.Pick({AtomicOp::kAnd, AtomicOp::kOr});
    const Stmt update = MakeAtomic(op, sums.buffer, indices, Value(type, 1));
    stmts.push_back(MakeParallel(axes, guard ? MakeIf(guard, update) : update));
  }
  here_.arrays.push_back(sums);
}

// A serial loop around two nests, each of which reads what the other wrote.
void Generator::TimeStepStage(Stmts& stmts) {
  const std::vector<Dimension> shape = AnyShape(random_.Between(1, 2));
  const Destination state{NewParameter(AnyType(), shape, Access::kInOut), false, true};
  {
    const Nested nested(*this);
    const Extent steps = random_.Pick(extents_);
    const Axis step = Open(steps.value <= 5 ? steps : Extent{MakeIndex(2), 2});
    Stmts body;
    const Destination next = NewDestination(AnyType(), shape, /*is_output=*/false, body);
    Publish(state);
    body.push_back(Fill(next));
    here_.arrays.back() = next.array;
    body.push_back(Fill(state));
    stmts.push_back(MakeFor(step, false, MakeBlock(body)));
  }
  Publish(state);
}

TestCase Generator::Run() {
  ChooseTypesAndExtents();
  may_stray_ = random_.OneIn(40);
  Stmts stmts;
  for (int64_t left = random_.Pick({1, 1, 1, 2, 2, 3}); left > 0; --left) {
    fuel_ = random_.Between(3, 14);
    const bool is_output = left == 1 || random_.OneIn(3);
    const int64_t kind = random_.Below(20);
    if (kind < 2) {
      ContractionStage(is_output, stmts);
    } else if (kind == 2) {
      WorkGroupStage(is_output, stmts);
    } else if (kind == 3) {
      LanesStage(is_output, stmts);
    } else if (kind == 4) {
      AtomicStage(stmts);
    } else if (kind == 5) {
      TimeStepStage(stmts);
    } else if (kind == 6) {
      ReadBackStage(is_output, stmts);
    } else {
      MapStage(is_output, stmts);
    }
  }
  TestCase test{.func = Finish(MakeBlock(stmts)), .seed = seed_};
  for (const Extent& extent : extents_) {
    if (const auto* symbol = extent.size.As<VarNode>()) test.sizes[symbol->name] = extent.value;
  }
  for (const Param& param : params_) {
    if (param.scalar && param.scalar.type() == kIndex)
      test.sizes[param.name()] = random_.Between(-3, 6);
  }
  return test;
}

}  // namespace fuzz

TestCase RandomFunction(uint64_t seed) { return fuzz::Generator(seed).Run(); }

}  // namespace codegen
