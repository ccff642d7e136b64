// Chooses sizes that a function accepts.

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "codegen/testing/check.h"
#include "interp/signature.h"
#include "interp/values/value.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Distinct and no multiple of a vector, so that swapped extents and dropped tails show.
constexpr int64_t kUsualExtents[] = {7, 19, 5, 3, 6, 2};
constexpr int64_t kUsualParameters[] = {2, 1, 3};
// With more symbols than this, they stay smaller still.
constexpr size_t kFewSymbols = 4;
constexpr int kRestarts = 8;

// Changes one free size at a time, as long as that leaves fewer conditions broken.
class SizeSearch {
 public:
  SizeSearch(const LoweredFunc& func, const Sizes& given) : func_(func) {
    CollectConditions();
    for (size_t i = 0; i < func.symbols.size(); ++i) {
      const size_t skipped = func.symbols.size() > kFewSymbols ? 2 : 0;
      Take(func.symbols[i], given,
           kUsualExtents[skipped + i % (std::size(kUsualExtents) - skipped)]);
    }
    size_t count = 0;
    for (const Param& param : func.params) {
      if (!param.scalar || param.scalar.type().is_float()) continue;
      if (param.scalar.type() == kIndex || given.contains(param.name()) ||
          IsConstrained(param.scalar)) {
        Take(param.scalar, given, kUsualParameters[count++ % std::size(kUsualParameters)]);
      }
    }
  }

  Sizes Run() {
    for (int restart = 0; restart < kRestarts; ++restart) {
      // At first wishes weigh much, or zero would be the easy way to meet most conditions.
      for (const int wish_cost : {kRequirementCost * 2 / 3, 1}) {
        wish_cost_ = wish_cost;
        while (Improve()) {
        }
      }
      if (Cost() < kRequirementCost) return sizes_;
      for (const Var& var : free_) sizes_[var->name] = var.type().is_bool() ? 0 : 1 << restart;
    }
    const std::vector<int64_t> holds = Evaluate(required_);
    const auto broken = std::ranges::find(holds, 0) - holds.begin();
    if (broken == std::ssize(holds)) return sizes_;
    throw Error(fmt::format("{}: `{}` does not hold for {}", func_.name, Print(required_[broken]),
                            free_.empty() ? "these sizes" : "any sizes tried; give some that fit"));
  }

 private:
  static constexpr int kRequirementCost = 1000;

  void CollectConditions() {
    for (const Expr& precondition : func_.preconditions) {
      for (const Expr& term : Conjuncts(precondition)) {
        const auto is_float = [](const Var& var) { return var.type().is_float(); };
        if (std::ranges::none_of(FindFreeUses(term).vars, is_float)) required_.push_back(term);
      }
    }
    for (const Param& param : func_.params) {
      if (!param.buffer) continue;
      for (const Expr& extent : param.buffer->physical_shape()) {
        required_.push_back(extent >= 0);
        wanted_.push_back(extent >= 2);
        wanted_.push_back(extent >= 1);
      }
      WantDistinctElements(*param.buffer);
    }
  }

  void WantDistinctElements(const BufferNode& buffer) {
    const std::vector<Expr>& strides = buffer.strides;
    for (size_t i = 0; i < strides.size(); ++i) {
      if (AsInt(strides[i])) continue;
      required_.push_back(strides[i] >= 0);
      // Listed often enough to outweigh the wish for larger extents.
      wanted_.insert(wanted_.end(), 3, strides[i] >= 1);
      for (size_t j = 0; j < strides.size(); ++j) {
        if (j <= i && !AsInt(strides[j])) continue;
        wanted_.insert(wanted_.end(), 3, strides[i] >= strides[j] * buffer.physical_shape()[j]);
      }
    }
  }

  bool IsConstrained(const Var& var) const {
    return std::ranges::any_of(required_, [&](const Expr& expr) { return Uses(expr, var); });
  }

  void Take(const Var& var, const Sizes& given, int64_t usual) {
    const auto found = given.find(var->name);
    if (found == given.end()) free_.push_back(var);
    if (var.type().is_bool()) usual = 1;
    sizes_[var->name] = found == given.end() ? usual : found->second;
  }

  std::vector<int64_t> Evaluate(const std::vector<Expr>& exprs) const {
    return interp::Evaluate(func_, {sizes_.begin(), sizes_.end()}, exprs);
  }

  int Cost() const {
    try {
      return static_cast<int>(kRequirementCost * std::ranges::count(Evaluate(required_), 0) +
                              wish_cost_ * std::ranges::count(Evaluate(wanted_), 0));
    } catch (const InterpretError&) {
      return INT_MAX;
    }
  }

  // Small numbers, and those near the parts of the broken conditions that use `var`.
  std::vector<int64_t> Candidates(const Var& var) const {
    std::vector<Expr> parts;
    for (const std::vector<Expr>* conditions : {&required_, &wanted_}) {
      const std::vector<int64_t> holds = Evaluate(*conditions);
      for (size_t i = 0; i < holds.size(); ++i) {
        if (holds[i] != 0 || !Uses((*conditions)[i], var)) continue;
        ForEachExpr((*conditions)[i], [&](const Expr& part) {
          if (part.type().is_integer()) parts.push_back(part);
        });
      }
    }
    if (parts.empty()) return {};
    std::vector<int64_t> values = {3, 5, 7, 4, 6, 8, 9, 12, 16, 2, 1, 0, -1};
    for (const int64_t value : Evaluate(parts)) {
      if (value < INT32_MIN || value > INT32_MAX) continue;
      values.insert(values.end(), {value + 3, 3 * value, value + 1, value, value - 1});
    }
    const auto is_it = [&](const Var& symbol) { return symbol.SameAs(var); };
    const bool is_signed = var.type().is_signed() && std::ranges::none_of(func_.symbols, is_it);
    const interp::IntRange all = interp::IntRange::OfType(var.type());
    std::erase_if(values, [&](int64_t v) { return v < (is_signed ? all.low : 0) || v > all.high; });
    return values;
  }

  bool Improve() {
    int best_cost = Cost();
    if (best_cost == 0 || best_cost == INT_MAX) return false;
    Sizes best;
    for (const Var& var : free_) {
      const int64_t before = sizes_[var->name];
      for (const int64_t value : Candidates(var)) {
        sizes_[var->name] = value;
        if (const int cost = Cost(); cost < best_cost) {
          best_cost = cost;
          best = sizes_;
        }
      }
      sizes_[var->name] = before;
    }
    if (best.empty()) return false;
    sizes_ = std::move(best);
    return true;
  }

  const LoweredFunc& func_;
  std::vector<Expr> required_;
  std::vector<Expr> wanted_;
  std::vector<Var> free_;
  Sizes sizes_;
  int wish_cost_ = 1;
};

}  // namespace

Sizes CompleteSizes(const LoweredFunc& func, const Sizes& given) {
  for (const Var& symbol : func.symbols) {
    const auto found = given.find(symbol->name);
    if (found == given.end() || found->second >= 0) continue;
    throw Error(fmt::format("{}: the size '{}' cannot be negative", func.name, symbol->name));
  }
  return SizeSearch(func, given).Run();
}

}  // namespace codegen
