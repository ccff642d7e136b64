#pragma once

// Makes random functions that are free of races and of unwritten reads by construction.
// No two draws are operands of one call or operator, whose order would be the C++ compiler's
// choice.

#include <string>
#include <vector>

#include "codegen/ir/make.h"
#include "codegen/testing/fuzz.h"
#include "testing/random.h"

namespace codegen::fuzz {

// A symbol or a constant, with the value that it will have.
struct Extent {
  Expr size;
  int64_t value = 0;
};

// A dimension of `scale * extent + pad` elements.
struct Dimension {
  Extent extent;
  int scale = 1;
  int pad = 0;

  Expr size() const;
};

struct Array {
  Buffer buffer;
  std::vector<Dimension> dimensions;
};

// An index that stays below its extent and is never negative.
struct Loop {
  Var var;
  Extent extent;
};

// What the code being made can see.
struct Surroundings {
  std::vector<Loop> loops;
  std::vector<Expr> values;
  // Wholly written, and not being written.
  std::vector<Array> arrays;
  // The variables that it may assign.
  std::vector<Buffer> variables;
  // How often it runs.
  int64_t trips = 1;
  bool is_in_helper = false;
  // In code with lanes of its own: their indices, and the extent that they may pass.
  Expr ramp;
  Extent ramp_extent;
};

// Where a loop nest stores.
struct Destination {
  Array array;
  // Whether elements may be left unwritten.
  bool is_partial = false;
  bool has_old_values = false;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : seed_(seed), random_(seed) {}

  TestCase Run();

 private:
  // Restores the surroundings when it ends.
  class Nested {
   public:
    explicit Nested(Generator& generator) : here_(generator.here_), outer_(generator.here_) {}
    ~Nested() { here_ = std::move(outer_); }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Surroundings& here_;
    Surroundings outer_;
  };

  std::string Name(const std::string& stem) { return stem + std::to_string(names_++); }

  // buffers.cc
  void ChooseTypesAndExtents();
  DataType AnyType() { return random_.Pick(types_); }
  DataType NumberType();
  // One that the budget of trips has room for.
  Extent AnyExtent();
  std::vector<Dimension> AnyShape(int64_t rank);
  Array NewArray(const std::string& stem, DataType type, std::vector<Dimension> dimensions);
  Array NewParameter(DataType type, std::vector<Dimension> dimensions, Access access);
  Array NewInput(DataType type);
  Expr ScalarParameter(DataType type);
  // Enters a loop over the extent.
  Axis Open(const Extent& extent);
  // Adds to `guard` what must hold for the result to be in range.
  Expr IndexInto(const Dimension& dimension, Expr& guard);
  Expr IndexNear(const Loop& loop, const Dimension& dimension, Expr& guard);
  Expr LoadFrom(const Array& array);
  Expr AnyLoad(DataType type);
  LoweredFunc Finish(Stmt body);

  // expressions.cc
  Expr Value(DataType type, int depth);
  Expr Literal(DataType type);
  Expr Leaf(DataType type);
  Expr Index(int depth);
  Expr Condition(int lanes, int depth);
  Expr Operation(DataType type, int depth);
  Expr Conversion(DataType type, int depth);
  Expr HelperCall(DataType type, int depth);
  // A fold over axes that are open already.
  Fold FoldOver(std::vector<Axis> axes, DataType type, int depth, bool is_scan);
  Combiner OwnCombiner(DataType type, bool is_scan);
  Expr Reduction(DataType type, int depth);

  // statements.cc
  using Stmts = std::vector<Stmt>;
  Expr Let(const Expr& value, Stmts& stmts);
  Buffer Declare(DataType type, Stmts& stmts);
  Stmt Update(int depth);
  void Prelude(Stmts& stmts);
  Stmt Stores(const std::vector<Destination>& destinations, const std::vector<Expr>& indices);
  // Loops over the dimensions that `indices` leaves null, and stores to each destination.
  Stmt Fill(const std::vector<Destination>& destinations, std::vector<Expr> indices);
  Stmt Fill(const Destination& destination);

  // stages.cc
  Destination NewDestination(DataType type, std::vector<Dimension> dimensions, bool is_output,
                             Stmts& stmts);
  void Publish(const Destination& destination);
  void MapStage(bool is_output, Stmts& stmts);
  void ContractionStage(bool is_output, Stmts& stmts);
  void WorkGroupStage(bool is_output, Stmts& stmts);
  void ReadBackStage(bool is_output, Stmts& stmts);
  void LanesStage(bool is_output, Stmts& stmts);
  void AtomicStage(Stmts& stmts);
  void TimeStepStage(Stmts& stmts);

  uint64_t seed_;
  Random random_;
  std::vector<DataType> types_;
  std::vector<Extent> extents_;
  std::vector<Param> params_;
  std::vector<Array> inputs_;
  Surroundings here_;
  int names_ = 0;
  // How often any statement may run.
  int64_t max_trips_ = 0;
  // Operations that may still be made.
  int64_t fuel_ = 0;
  // Whether one access may go out of range, which every target must report.
  bool may_stray_ = false;
};

}  // namespace codegen::fuzz
