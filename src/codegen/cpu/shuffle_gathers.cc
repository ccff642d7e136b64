#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "codegen/cpu/cpu_passes.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/analyzer.h"

namespace codegen {
namespace {

using Replacements = std::unordered_map<Expr, Expr, ExprHash, ExprEqual>;

const RampNode* StridedIndex(const LoadNode& load) {
  const auto* ramp = load.indices.size() == 1 ? load.indices[0].As<RampNode>() : nullptr;
  return ramp != nullptr && AsInt(ramp->stride) != 1 && load.indices[0].is_pure() ? ramp : nullptr;
}

// The unmasked, strided loads that evaluating `expr` always makes.
void FindGathers(const Expr& expr, std::vector<const LoadNode*>& gathers) {
  if (!expr->has_load || expr->kind == ExprKind::kIfExpr || expr->has_block) return;
  const auto* load = expr.As<LoadNode>();
  if (load != nullptr && !load->mask && StridedIndex(*load) != nullptr) gathers.push_back(load);
  for (const Expr& operand : Operands(expr)) FindGathers(operand, gathers);
}

// Each round swaps the off-diagonal blocks of one size.
std::vector<Expr> TransposeInRegisters(std::vector<Expr> rows, std::vector<Stmt>& stmts) {
  const int side = static_cast<int>(rows.size());
  for (int size = side / 2; size > 0; size /= 2) {
    std::vector<int> low;
    std::vector<int> high;
    for (int lane = 0; lane < side; ++lane) {
      low.push_back((lane & size) != 0 ? side + lane - size : lane);
      high.push_back(low.back() + size);
    }
    for (int row = 0; row < side; ++row) {
      if ((row & size) != 0) continue;
      const std::vector<Expr> pair = {rows[row], rows[row + size]};
      rows[row] = NameValue(MakeShuffle(pair, low), "swapped", stmts);
      rows[row + size] = NameValue(MakeShuffle(pair, high), "swapped", stmts);
    }
  }
  return rows;
}

class GatherReplacer : public IRMutator {
 public:
  explicit GatherReplacer(const Replacements& replacements) : replacements_(replacements) {}

 protected:
  Expr VisitExpr_(const LoadNode* node) override {
    const auto found = replacements_.find(Expr(node));
    return found != replacements_.end() ? found->second : IRMutator::VisitExpr_(node);
  }

 private:
  const Replacements& replacements_;
};

class GatherShuffler : public IRMutator {
 public:
  explicit GatherShuffler(const LoweredFunc& func) : bases_(func.body) {}

 protected:
  Stmt VisitStmt_(const BlockNode* node) override {
    const std::vector<Stmt> stmts = Statements(IRMutator::VisitStmt_(node));
    std::vector<Stmt> result;
    for (auto first = stmts.begin(); first != stmts.end();) {
      const auto last = std::find_if(first, stmts.end(), [](const Stmt& stmt) {
        return stmt->kind != StmtKind::kLet && stmt->kind != StmtKind::kStore;
      });
      result.push_back(first == last ? *first : ShuffleRun({first, last}));
      first = first == last ? last + 1 : last;
    }
    return MakeBlock(std::move(result));
  }

  // The elements between those that the mask asks for are not touched.
  Expr VisitExpr_(const LoadNode* node) override {
    const RampNode* index = StridedIndex(*node);
    if (index == nullptr || !node->mask || node->mask->has_block || AsInt(index->stride) != 2) {
      return IRMutator::VisitExpr_(node);
    }
    const int lanes = node->type.lanes;
    std::vector<Expr> halves;
    std::vector<int> evens;
    for (const int first : {0, lanes}) {
      std::vector<int> spread;
      for (int at = first; at < first + lanes; ++at) {
        spread.push_back(at % 2 == 0 ? at / 2 : lanes);
        if (at % 2 == 0) evens.push_back(at);
      }
      const Expr mask = MakeShuffle({node->mask, MakeInt(node->mask.type(), 0)}, std::move(spread));
      halves.push_back(MakeLoad(node->buffer, {MakeRamp(index->base + first, MakeIndex(1), lanes)},
                                mask, node->location));
    }
    return MakeShuffle(std::move(halves), std::move(evens));
  }

 private:
  // `run` holds only `let`s and stores, so each of its loads happens if the first does.
  Stmt ShuffleRun(const std::vector<Stmt>& run) {
    constexpr size_t kMaxGathers = 128;
    std::vector<const LoadNode*> gathers;
    std::vector<size_t> first_gather;
    BufferSet written;
    for (const Stmt& stmt : run) {
      const auto* store = stmt.As<StoreNode>();
      if (store != nullptr) written.insert(bases_.Of(store->buffer));
      first_gather.push_back(gathers.size());
      FindGathers(store != nullptr ? store->value : stmt.As<LetNode>()->value, gathers);
    }
    if (gathers.size() < 4 || gathers.size() > kMaxGathers) return MakeBlock(run);
    first_gather.push_back(gathers.size());

    std::vector<Stmt> stmts;
    Replacements replacements;
    for (size_t i = 0; i < run.size(); ++i) {
      for (size_t at = first_gather[i]; at < first_gather[i + 1]; ++at) {
        const LoadNode& load = *gathers[at];
        if (replacements.contains(Expr(&load)) || written.contains(bases_.Of(load.buffer)))
          continue;
        LoadSquare(load, gathers, replacements, stmts);
      }
      stmts.push_back(GatherReplacer(replacements).VisitStmt(run[i]));
    }
    return MakeBlock(std::move(stmts));
  }

  // If the gathers read a whole square whose first column is `first`, loads it by rows.
  void LoadSquare(const LoadNode& first, const std::vector<const LoadNode*>& gathers,
                  Replacements& replacements, std::vector<Stmt>& stmts) {
    const RampNode& index = *StridedIndex(first);
    const int side = first.type.lanes;
    if (side < 4 || !std::has_single_bit(static_cast<unsigned>(side))) return;
    std::vector<const LoadNode*> columns(side);
    for (const LoadNode* load : gathers) {
      const RampNode& other = *StridedIndex(*load);
      if (load->buffer != first.buffer || load->type != first.type ||
          !Equal(other.stride, index.stride)) {
        continue;
      }
      const int64_t column = AsInt(analyzer_.Simplify(other.base - index.base)).value_or(-1);
      if (column >= 0 && column < side) columns[column] = load;
    }
    if (std::ranges::count(columns, nullptr) > 0) return;
    std::vector<Expr> rows;
    for (int row = 0; row < side; ++row) {
      const Expr ramp = MakeRamp(index.base + index.stride * row, MakeIndex(1), side);
      rows.push_back(NameValue(MakeLoad(first.buffer, {ramp}, {}, first.location), "row", stmts));
    }
    rows = TransposeInRegisters(std::move(rows), stmts);
    for (int column = 0; column < side; ++column)
      replacements[Expr(columns[column])] = rows[column];
  }

  ViewBases bases_;
  Analyzer analyzer_;
};

}  // namespace

LoweredFunc ShuffleGathers(const LoweredFunc& func, const PassContext& /*context*/) {
  return func.WithBody(GatherShuffler(func).VisitStmt(func.body));
}

}  // namespace codegen
