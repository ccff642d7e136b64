#pragma once

// Integer expressions as polynomials over atoms, and what is known about those atoms.
//
// A polynomial is the mathematical value of an expression. For a vector it is the value in any one
// lane, whose number is an atom. A polynomial made from an index has only atoms of type index, so
// it can be spelled as an expression again; those of other integers only serve proofs.

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "codegen/ir/nodes.h"
#include "ir/analysis.h"
#include "transform/arith/polynomial.h"
#include "transform/arith/range.h"

namespace codegen::arith {

enum class AtomKind : uint8_t { kVariable, kLane, kOpaque, kDiv, kMod, kMin, kMax };

// Memory may change between one moment and the next, so a load is a different atom at each.
using Moment = int64_t;

struct Definition {
  Expr value;  // Null if the value is unknown.
  Moment moment = 0;
  // Stands in for the variable, if the value is small and does not depend on memory.
  std::optional<Poly> expansion = {};
  int weight = 1;
  // The variables without a definition that it depends on, unless there are too many to list.
  std::optional<std::vector<AtomId>> sources = {};
  // Whether it may differ between iterations of the loops around it, whatever its sources.
  bool is_volatile = false;
};

// What the enclosing scopes say about an atom.
struct Knowledge {
  Range range;
  int64_t factor = 1;  // The atom is a multiple of this.
  // A product that has this atom first, and as its coefficient a number that divides it.
  std::optional<Term> divisible_product;
  std::shared_ptr<const Definition> definition;
  std::optional<AtomId> name;     // A variable that is defined as this atom.
  std::optional<Moment> entered;  // When the loop over this variable began.
  // Whether it counts things that exist, so that arithmetic on it stays far from overflow.
  bool is_moderate = false;
};

struct Atom {
  AtomKind kind{};
  Expr expr = {};  // A variable or an opaque expression.
  Poly a = {};     // The operands of the other kinds.
  Poly b = {};
  Moment moment = 0;
  int lanes = 1;
  int weight = 1;  // Roughly, its size with definitions written out.
  // Proofs eliminate atoms from the highest rank down: the newest variable in it, then its nesting.
  std::pair<AtomId, int> rank = {};

  Knowledge known = {};
  std::vector<Poly> facts = {};  // Each is at least 0, and has this atom as its highest.

  bool has_operands() const { return kind >= AtomKind::kDiv; }
};

class Algebra {
 public:
  const Atom& atom(AtomId id) const { return atoms_[id]; }
  AtomId VariableAtom(const Var& var);
  AtomId LaneAtom(int lanes);

  // Scopes and moments.
  size_t Mark() const { return trail_.size(); }
  void Rollback(size_t mark);
  void NextMoment() { moment_ = ++last_moment_; }
  Moment moment() const { return moment_; }

  // Learning (facts.cc).
  void EnterAxis(const Axis& axis);
  void Define(const Var& var, const Expr& value);
  void DefineUnknown(const Var& var);
  void Assume(const Expr& condition, bool holds = true);
  void DeclareModerate(const Var& var) { Learn(VariableAtom(var)).is_moderate = true; }
  void DeclareReadOnly(const Buffer& buffer) { read_only_.insert(buffer.get()); }
  bool ReadsMutableMemory(const Expr& expr) const;

  // Conversion (algebra.cc). The result is always valid.
  Poly ToPoly(const Expr& expr);
  // Writes out the definitions of variables. Facts are kept in this form.
  Poly Expand(const Poly& poly);
  bool HasExpansion(const Poly& poly) const;

  // Operations that simplify with what is known (operations.cc).
  Poly Div(const Poly& a, const Poly& b);
  Poly Mod(const Poly& a, const Poly& b);
  Poly Min(const Poly& a, const Poly& b) { return Extreme(AtomKind::kMin, a, b); }
  Poly Max(const Poly& a, const Poly& b) { return Extreme(AtomKind::kMax, a, b); }
  Poly Apply(AtomKind kind, const Poly& a, const Poly& b);
  // Uses (x / d) * d + x % d = x wherever that shortens the polynomial.
  Poly Recombine(Poly poly);

  // Questions, each with a bounded effort (bounds.cc, conditions.cc).
  Range RangeOf(const Poly& poly);
  bool IsNonNegative(const Poly& poly);
  bool IsPositive(const Poly& poly) { return IsNonNegative(poly - 1); }
  // A number that divides every value. 0 for the polynomial 0.
  int64_t FactorOf(const Poly& poly) { return Factor(Expand(poly)); }
  // Whether the condition has that value in every lane.
  bool Prove(const Expr& condition, bool holds = true);

 private:
  // Sets a member for as long as it lives.
  template <typename T>
  class Setting {
   public:
    Setting(T& place, T value) : place_(place), old_(std::exchange(place, value)) {}
    ~Setting() { place_ = old_; }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;

   private:
    T& place_;
    T old_;
  };

  // A result that holds until something is learned or forgotten.
  template <typename T>
  struct Cached {
    int64_t epoch = -1;
    T value = {};
  };
  struct Caches {
    Cached<Range> range;
    Cached<int64_t> factor;
    Cached<Poly> expansion;
    Cached<Poly> meaning;
  };

  struct Undo {
    AtomId id = 0;
    Knowledge known = {};
    size_t fact_count = 0;
    Expr condition = {};  // If set, the rest is unused.
  };

  // algebra.cc
  AtomId Add(Atom atom);
  Poly Opaque(const Expr& expr);
  Poly Compound(AtomKind kind, const Poly& a, const Poly& b);
  Poly ValueOf(AtomId id);
  Poly Convert(const Expr& expr);
  Poly ConvertOp(const OpNode* node);
  Poly ConvertCast(const CastNode* node);
  Poly UnlessWrapped(const Poly& poly, DataType type);
  Poly ExpandAtom(AtomId id);
  Poly OperandOf(const Atom& opaque, const Expr& operand);
  Poly MeaningOf(AtomId id);
  int WeightOf(const Poly& poly) const;
  AtomId HighestAtom(const Poly& poly) const;

  // operations.cc
  struct Division;
  std::optional<Division> SplitAtFactor(const Poly& a, int64_t divisor);
  std::optional<Division> SplitBySymbolic(const Poly& a, const Poly& b);
  std::optional<int64_t> ConstantQuotient(const Poly& a, int64_t divisor);
  Poly DivByConstant(const Poly& a, int64_t divisor);
  Poly DivideMultiple(const Poly& a, int64_t divisor);
  Poly ModByConstant(const Poly& a, int64_t divisor);
  Poly WithoutInnerMods(const Poly& a, const Poly& b);
  Poly QuotientIn(const Poly& poly, const Atom& remainder);
  Poly Shorten(const Poly& poly, AtomKind kind);
  Poly Extreme(AtomKind kind, const Poly& a, const Poly& b);

  // bounds.cc. These take expanded polynomials.
  Range Interval(const Poly& poly);
  Range AtomRange(AtomId id);
  Range OpaqueRange(AtomId id);
  int64_t Factor(const Poly& poly);
  int64_t AtomFactor(AtomId id);
  std::vector<Poly> FactsAbout(AtomId id);
  void AddDivisionFacts(AtomId id, std::vector<Poly>& facts);
  int64_t Search(const Poly& poly, int64_t goal);
  int64_t LowerBound(const Poly& poly, int64_t goal);
  int64_t Eliminate(const Poly& poly, const Poly& coefficient, AtomId id, const Poly& fact,
                    int64_t goal);
  int64_t SplitCases(const Poly& poly, AtomId id, int64_t goal);
  bool AtLeast(const Poly& poly, int64_t goal) { return LowerBound(poly, goal) >= goal; }

  // facts.cc
  Knowledge& Learn(AtomId id);
  Definition Describe(const Expr& value);
  void AssumeCondition(const Expr& condition, bool holds);
  void AssumeComparison(const OpNode* node, bool holds);
  void AssumeZero(const Poly& poly);
  void AddFact(Poly fact);
  void Record(const Poly& fact, AtomId id);
  void Project(const Poly& fact, AtomId id, const std::vector<Poly>& others);
  void SplitProduct(const Poly& fact);

  // conditions.cc
  bool ProveCondition(const Expr& condition, bool holds);
  bool ProveOp(const OpNode* node, bool holds);
  bool ProveGiven(const Expr& premise, bool premise_holds, const Expr& condition, bool holds);
  bool ProveComparison(Op op, const Poly& difference);

  std::deque<Atom> atoms_;
  std::deque<Caches> caches_;
  std::unordered_map<const VarNode*, AtomId> variables_;
  std::unordered_map<int, AtomId> lanes_;
  std::unordered_multimap<uint64_t, AtomId> by_hash_;
  std::unordered_map<Expr, bool, ExprHash, ExprEqual> conditions_;
  BufferSet read_only_;
  std::vector<Undo> trail_;
  int64_t epoch_ = 0;
  Moment moment_ = 0;
  Moment last_moment_ = 0;

  // What bounds the effort.
  int search_depth_ = 0;
  int search_steps_ = 0;
  int opaque_depth_ = 0;
  int condition_steps_ = 0;
  int fact_steps_ = 0;
};

// The comparison of integers that holds exactly when `op` does not.
Op Negated(Op op);

// The operands of a select or of a lazy `if`.
struct Choice {
  Expr condition;
  Expr then_value;
  Expr else_value;
};
std::optional<Choice> AsChoice(const Expr& expr);

}  // namespace codegen::arith
