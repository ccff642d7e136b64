#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/target/target.h"
#include "codegen/testing/check.h"

namespace codegen::conform {

// The capabilities that a Target may lack and that no pass makes up for, as bits.
using Needs = unsigned;
inline constexpr Needs kNeedsF64 = 1;
inline constexpr Needs kNeedsCompute = 2;
inline constexpr Needs kNeedsWideAtomics = 4;
inline constexpr Needs kNeedsExactFmaF64 = 8;

Needs LackedBy(const Target& target);
// The declaration that stands for the first of `needs`.
std::string Describe(Needs needs);

// How a formula gets its operands. Formulas with equal frames can share a kernel.
struct Frame {
  // Of the elements `a`, `b` and `c`.
  DataType type;
  // 0 leaves the loop to the default schedule.
  int lanes = 0;
  // Whether `b` is a scalar parameter instead.
  bool has_scalar = false;

  friend bool operator==(const Frame&, const Frame&) = default;
};

struct Formula {
  Frame frame;
  DataType result;
  std::string text;
};

// Either a formula, which runs on every pair of edge values, or a whole function.
struct Case {
  std::string name;
  Needs needs = 0;
  std::optional<Formula> formula = {};
  std::string source = {};
  std::vector<Sizes> sizes = {};
};

// Cases that run as one function: formulas of one frame, or a single case.
using Group = std::vector<const Case*>;

const std::vector<Case>& AllCases();

// Joins neighbours into groups.
std::vector<Group> GroupCases(const std::vector<const Case*>& cases);
std::string SourceOf(const Group& group);
// `func` is the group's source, parsed.
std::vector<Arguments> ArgumentsOf(const Group& group, const LoweredFunc& func);

// A function that is a case for each of `types`, for which `$T` stands in its source.
struct Pattern {
  std::string_view name;
  std::span<const DataType> types;
  std::vector<Sizes> sizes;
  std::string_view source;
  Needs needs = 0;
};

// The parts of AllCases.
void AddFormulaCases(std::vector<Case>& cases);
std::vector<Pattern> ControlPatterns();
std::vector<Pattern> FoldPatterns();
std::vector<Pattern> MemoryPatterns();
std::vector<Pattern> LaunchPatterns();

}  // namespace codegen::conform
