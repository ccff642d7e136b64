#pragma once

// The IR's nodes. They are immutable and shared; make.h constructs them and checks their types.
// Variables and buffers are known by identity, not by name, and each is defined once in a function.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/op.h"
#include "codegen/support/data_type.h"
#include "codegen/support/error.h"

namespace codegen {

// The one list of node kinds, from which every visitor is generated.
// clang-format off
#define CODEGEN_EXPR_NODES(X) \
  X(IntImm) X(FloatImm) X(Var) X(Op) X(Cast) X(Bitcast) X(IfExpr) X(Load) X(Ramp) X(Broadcast) \
  X(Shuffle) X(Call) X(BlockExpr)
#define CODEGEN_STMT_NODES(X) \
  X(Block) X(Let) X(Alloc) X(View) X(Store) X(Atomic) X(If) X(For) X(While) X(Reduce) X(Scan) \
  X(Barrier) X(Fault) X(Kernel)
// clang-format on

#define CODEGEN_NODE_ENUMERATOR(name) k##name,
enum class ExprKind : uint8_t { CODEGEN_EXPR_NODES(CODEGEN_NODE_ENUMERATOR) };
enum class StmtKind : uint8_t { CODEGEN_STMT_NODES(CODEGEN_NODE_ENUMERATOR) };
#undef CODEGEN_NODE_ENUMERATOR

struct ExprNode : std::enable_shared_from_this<ExprNode> {
  ExprKind kind{};
  DataType type;
  SourceLocation location;

  // Summaries of the whole expression.
  int depth = 1;
  int64_t size = 1;   // Nodes, a shared one counted at each use. Saturates.
  uint64_t hash = 0;  // Equal for equal expressions, and the same in every run.
  bool has_load = false;
  bool has_block = false;
};

struct StmtNode : std::enable_shared_from_this<StmtNode> {
  StmtKind kind{};
  SourceLocation location;
};

// A reference to a node, or to none.
template <typename Node>
class NodeRef {
 public:
  NodeRef() = default;
  explicit NodeRef(const Node* node) : node_(node->shared_from_this()) {}

  explicit operator bool() const { return node_ != nullptr; }
  const Node* get() const { return node_.get(); }
  const Node* operator->() const { return node_.get(); }
  bool SameAs(const NodeRef& other) const { return node_ == other.node_; }

  // The node if it is a T, else null.
  template <typename T>
  const T* As() const {
    return node_ && node_->kind == T::kKind ? static_cast<const T*>(node_.get()) : nullptr;
  }

 private:
  std::shared_ptr<const Node> node_;
};

class Expr : public NodeRef<ExprNode> {
 public:
  using NodeRef::NodeRef;
  DataType type() const { return get()->type; }
  // Whether the value is the same wherever its variables are in scope.
  bool is_pure() const { return !get()->has_load && !get()->has_block; }
};

class Stmt : public NodeRef<StmtNode> {
 public:
  using NodeRef::NodeRef;
};

// A name for a value that never changes. (A `var` of the text is a private buffer of rank 0.)
struct VarNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kVar;
  std::string name;
};

class Var : public Expr {
 public:
  Var() = default;
  explicit Var(const VarNode* node) : Expr(node) {}
  const VarNode* get() const { return static_cast<const VarNode*>(Expr::get()); }
  const VarNode* operator->() const { return get(); }
};

// Where a buffer lives. An `alloc` belongs to the iteration that runs it whatever its scope, so the
// scope is only a placement; lowering chooses one for kAuto.
enum class Scope : uint8_t { kAuto, kGlobal, kShared, kPrivate };

// Maps a buffer's logical indices one-to-one into an array of another shape. An argument has that
// shape, and in an `out` argument the elements that nothing maps to become zero.
struct Layout {
  std::vector<Var> indices;
  std::vector<Expr> physical_indices;
  std::vector<Expr> physical_shape;
};

struct BufferNode {
  std::string name;
  // A vector type only in private scope.
  DataType type;
  std::vector<Expr> shape = {};
  // In elements, one for each physical dimension and none negative. Empty for dense, row-major.
  std::vector<Expr> strides = {};
  std::optional<Layout> layout = {};
  Scope scope = Scope::kAuto;
  Storage storage = Storage::kLinear;
  SourceLocation location = {};

  const std::vector<Expr>& physical_shape() const {
    return layout ? layout->physical_shape : shape;
  }
  bool is_variable() const { return scope == Scope::kPrivate && shape.empty(); }
};
using Buffer = std::shared_ptr<const BufferNode>;

// A pure function of values: it touches only the buffers that it allocates, and raises no fault.
// An intrinsic is one that a target may spell itself; its body is its meaning.
struct HelperNode {
  std::string name;
  std::vector<Var> params;
  Stmt body;
  std::vector<Expr> results;
  bool is_intrinsic = false;
  SourceLocation location = {};
};
using Helper = std::shared_ptr<const HelperNode>;

enum class CombinerKind : uint8_t {
  kAdd,
  kMul,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  // Over (value, index): the first NaN, else the lowest index of the extreme value. An empty fold
  // gives the index -1.
  kArgMin,
  kArgMax,
  kCustom,
};

// How a fold joins two tuples. A reduce needs it associative and commutative, a scan associative.
struct Combiner {
  CombinerKind kind = CombinerKind::kAdd;
  // kCustom only: takes the earlier tuple and then the later one, and gives a tuple.
  Helper function = {};
  std::vector<Expr> identity = {};
};

// How the iterations of a loop or a fold are carried out. It never changes the result.
enum class Binding : uint8_t {
  kNone,
  kUnrolled,  // On a parallel loop, the copies are also jammed into the loops inside.
  kVectorized,
  kGroupX,
  kGroupY,
  kGroupZ,
  kThreadX,
  kThreadY,
  kThreadZ,
  // On the only axis of a reduce that a whole sub-group runs alike: each lane computes one term.
  kSubgroup,
};

constexpr bool IsGroup(Binding b) { return b >= Binding::kGroupX && b <= Binding::kGroupZ; }
constexpr bool IsThread(Binding b) { return b >= Binding::kThreadX && b <= Binding::kThreadZ; }
// 0, 1 or 2 for the x, y or z of a group or thread binding.
constexpr int DimensionOf(Binding b) {
  return static_cast<int>(b) - static_cast<int>(IsGroup(b) ? Binding::kGroupX : Binding::kThreadX);
}

// An index that runs from `begin` up to, not including, `end`. Both are evaluated once.
struct Axis {
  Var var;
  Expr begin;
  Expr end;
  Binding binding = Binding::kNone;
};

// A scalar bool, integer or index, extended to 64 bits by its type's signedness.
struct IntImmNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kIntImm;
  int64_t value = 0;
};

// A scalar float, already rounded to its type.
struct FloatImmNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kFloatImm;
  double value = 0;
};

// Evaluates all of its operands, which have one type (but for the condition of a select) and one
// lane count.
struct OpNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kOp;
  Op op{};
  std::vector<Expr> args;
  // Inside an exact region. Only set on float operations for which HasFreedom holds.
  bool exact = false;
};

struct CastNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kCast;
  Expr value;
};

// Between types of one width and lane count, other than bool and index.
struct BitcastNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kBitcast;
  Expr value;
};

// Evaluates only the side that its scalar condition picks. `a && b` is `if a { b } else { false }`,
// and `a || b` is `if a { true } else { b }`.
struct IfExprNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kIfExpr;
  Expr condition;
  Expr then_value;
  Expr else_value;
};

// Each index is a scalar or has the result's lanes. A lane that `mask` turns off is not accessed
// and gives 0. On a texture, an aligned ramp of a texel's lanes is one fetch.
struct LoadNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kLoad;
  Buffer buffer;
  std::vector<Expr> indices;
  Expr mask;  // Optional.
};

// base, base + stride, ... over the lanes of an integer or index type.
struct RampNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kRamp;
  Expr base;
  Expr stride;
};

struct BroadcastNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kBroadcast;
  Expr value;
};

// Picks `lanes` from the concatenation of `values`, which may be scalars.
struct ShuffleNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kShuffle;
  std::vector<Expr> values;
  std::vector<int> lanes;
};

// Calls a helper that has one result.
struct CallNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kCall;
  Helper callee;
  std::vector<Expr> args;
};

// Runs `body`, which writes only buffers that it allocates, then gives `value`.
struct BlockExprNode : ExprNode {
  static constexpr ExprKind kKind = ExprKind::kBlockExpr;
  Stmt body;
  Expr value;
};

// A sequence, never directly inside another. What a statement defines is in scope to the end of
// the enclosing body.
struct BlockNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kBlock;
  std::vector<Stmt> stmts;
};

struct LetNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kLet;
  Var var;
  Expr value;
};

struct AllocNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kAlloc;
  Buffer buffer;
  Expr init;  // Optional, and only for rank 0.
};

// Defines `view` as the bytes of `base`, little-endian, under another shape, type or storage. It
// may run on to the next multiple of 64 bytes, where values are unspecified and stores are lost.
struct ViewNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kView;
  Buffer view;
  Buffer base;
};

// Indices and mask as in a load. Lanes that are stored have distinct addresses.
struct StoreNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kStore;
  Buffer buffer;
  std::vector<Expr> indices;
  Expr value;
  Expr mask;  // Optional.
};

enum class AtomicOp : uint8_t { kAdd, kAnd, kOr, kCompareExchange };

// Updates one scalar element. Atomic updates do not race with each other.
struct AtomicNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kAtomic;
  AtomicOp op{};
  Buffer buffer;
  std::vector<Expr> indices;
  Expr value;
  // kCompareExchange only: stores if the element equals `expected`; defines `previous` either way.
  Expr expected;
  Var previous;
};

struct IfNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kIf;
  Expr condition;
  Stmt then_body;
  Stmt else_body;  // An empty block if there is none.
};

// A parallel loop declares its iterations independent: none writes what another reads or writes,
// atomics aside, unless a barrier lies between the two.
struct ForNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kFor;
  Axis axis;
  bool parallel = false;
  Stmt body;
};

struct WhileNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kWhile;
  Expr condition;
  Stmt body;
};

// At each point of `axes`, runs `body`, which writes only buffers that it allocates, and yields the
// tuple `values`. An axis may depend on those before it.
struct Fold {
  Combiner combiner;
  std::vector<Axis> axes;
  Stmt body;
  std::vector<Expr> values;
  std::vector<Var> results;
};

// Defines the fold's results as the combination of all tuples, in any order.
struct ReduceNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kReduce;
  Fold fold;
};

// Runs `consumer` at each point of the fold's one axis, with the results bound to the combination
// of the tuples up to and including that point. The points are independent as in a parallel loop.
// `consumer` sees the axis and the results, but not what the fold's body defines.
struct ScanNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kScan;
  Fold fold;
  Stmt consumer;
};

// Every iteration of the enclosing thread loops waits here for the others.
struct BarrierNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kBarrier;
};

// Fails the call: at once outside a kernel, and at the next synchronization inside one.
struct FaultNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kFault;
  std::string message;
};

// Marks `body` as one launch. What is outside every kernel runs on the host.
struct KernelNode : StmtNode {
  static constexpr StmtKind kKind = StmtKind::kKernel;
  std::string name;
  KernelKind kernel_kind = KernelKind::kCompute;
  Stmt body;
};

// Either a buffer or a scalar. Elements of an `out` buffer that are not written keep their values,
// but may not be read.
struct Param {
  Buffer buffer;
  Var scalar = {};
  Access access = Access::kIn;

  const std::string& name() const { return buffer ? buffer->name : scalar->name; }
};

struct LoweredFunc {
  std::string name;
  std::vector<Param> params;
  // Indices, never negative, each bound where it stands bare as a physical extent or a stride of a
  // parameter.
  std::vector<Var> symbols;
  // Checked at launch. They use only symbols and scalar parameters.
  std::vector<Expr> preconditions;
  Stmt body;
  SourceLocation location;

  LoweredFunc WithBody(Stmt new_body) const;
};

struct Program {
  std::vector<LoweredFunc> functions;
  // Those that a schedule can swap in, whether or not a function calls them.
  std::vector<Helper> intrinsics = {};

  // Throws Error, listing the functions, if there is none of that name.
  const LoweredFunc& operator[](const std::string& name) const;
};

}  // namespace codegen
