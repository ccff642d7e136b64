#pragma once

// Writes a function statement by statement:
//
//   FunctionBuilder f("row_sums");
//   const Var n = f.Symbol("n"), c = f.Symbol("c");
//   const BufferRef x = f.Input("x", kF32, {n, c}), y = f.Output("y", kF32, {n});
//   f.Parallel("i", n, [&](Expr i) {
//     y(i) = f.Reduce(CombinerKind::kAdd, "j", c, [&](Expr j) { return x(i, j); });
//   });
//   const LoweredFunc func = f.Finish();
//
// An Expr is a formula, and reads memory in each statement that uses it; `Let` fixes its value.
// A large subexpression that one statement uses several times is named, and computed once.

#include <concepts>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "codegen/ir/make.h"

namespace codegen {

class FunctionBuilder;

// An index: an expression, or a C++ integer.
struct IndexExpr : Expr {
  // NOLINTBEGIN(google-explicit-constructor): either is passed as it is.
  IndexExpr(Expr value) : Expr(std::move(value)) {}
  IndexExpr(const Var& value) : Expr(value) {}
  IndexExpr(std::integral auto value) : Expr(MakeIndex(static_cast<int64_t>(value))) {}
  // NOLINTEND(google-explicit-constructor)
};

// A shape or a position: `{n, 4}`, or a vector of expressions.
struct IndexList : std::vector<Expr> {
  IndexList() = default;
  IndexList(std::initializer_list<IndexExpr> items) : vector(items.begin(), items.end()) {}
  // NOLINTNEXTLINE(google-explicit-constructor): it is the same list.
  IndexList(std::vector<Expr> items) : vector(std::move(items)) {}
};

// An element of a buffer. As an expression it is a load; `y(i) = value` adds a store.
class ElementRef : public Expr {
 public:
  ElementRef(FunctionBuilder& builder, Expr load) : Expr(std::move(load)), builder_(&builder) {}
  ElementRef(const ElementRef&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator): these add statements.
  void operator=(const Expr& value) &&;
  void operator=(const ElementRef& value) && { std::move(*this) = static_cast<const Expr&>(value); }
  template <typename T>
    requires std::is_arithmetic_v<T>
  void operator=(T value) && {
    std::move(*this) = MakeConstant(type(), value);
  }
  // NOLINTEND(misc-unconventional-assign-operator)

 private:
  FunctionBuilder* builder_;
};

// A buffer of the function being built. It must not outlive the builder.
class BufferRef {
 public:
  BufferRef(FunctionBuilder& builder, Buffer buffer)
      : builder_(&builder), buffer_(std::move(buffer)) {}

  ElementRef operator()(const auto&... indices) const { return At({IndexExpr(indices)...}); }
  ElementRef At(IndexList indices, Expr mask = {}) const {
    return {*builder_, MakeLoad(buffer_, std::move(indices), std::move(mask))};
  }
  const Buffer& buffer() const { return buffer_; }
  const BufferNode* operator->() const { return buffer_.get(); }

 private:
  FunctionBuilder* builder_;
  Buffer buffer_;
};

// An axis of a loop or a fold: `{"i", n}` or `{"i", 1, n}`, perhaps with a binding.
struct AxisRange : Axis {
  AxisRange(std::string name, IndexExpr extent, Binding how = Binding::kNone)
      : Axis(MakeAxis(std::move(name), std::move(extent), how)) {}
  AxisRange(std::string name, IndexExpr from, IndexExpr to, Binding how = Binding::kNone)
      : Axis{MakeVar(std::move(name)), std::move(from), std::move(to), how} {}
};

// A callback that takes its expressions one by one (up to four), or as one vector.
template <typename Result>
class Spread {
 public:
  template <typename Callback>
  // NOLINTNEXTLINE(google-explicit-constructor): lambdas are passed as they are.
  Spread(Callback callback)
      : call_([callback = std::move(callback)](const std::vector<Expr>& args) {
          return Result(Apply(callback, args));
        }) {}

  Result operator()(const std::vector<Expr>& args) const { return call_(args); }

 private:
  template <typename Callback, typename... Taken>
  static auto Apply(const Callback& callback, const std::vector<Expr>& args,
                    const Taken&... taken) {
    if constexpr (std::invocable<Callback, std::vector<Expr>>) {
      return callback(args);
    } else if constexpr (std::invocable<Callback, Taken...>) {
      if (args.size() != sizeof...(Taken)) throw Error("a callback takes too few expressions");
      return callback(taken...);
    } else {
      static_assert(sizeof...(Taken) < 4, "a callback takes up to four Expr, or a vector of them");
      if (args.size() == sizeof...(Taken)) throw Error("a callback takes too many expressions");
      return Apply(callback, args, taken..., args[sizeof...(Taken)]);
    }
  }

  std::function<Result(const std::vector<Expr>&)> call_;
};

// Every method throws SourceError for operands of the wrong type. A callback runs once, at once.
class FunctionBuilder {
 public:
  using Ranges = std::vector<AxisRange>;
  using Body = std::function<void()>;

  explicit FunctionBuilder(std::string name);
  FunctionBuilder(const FunctionBuilder&) = delete;
  FunctionBuilder& operator=(const FunctionBuilder&) = delete;

  // The signature. Parameters keep the order of these calls.
  Var Symbol(std::string name);
  Var ScalarParam(std::string name, DataType type);
  BufferRef Input(std::string name, DataType type, IndexList shape);
  BufferRef Output(std::string name, DataType type, IndexList shape);
  BufferRef InOut(std::string name, DataType type, IndexList shape);
  // For strides, a layout or a storage.
  BufferRef BufferParam(BufferNode description, Access access);
  void Require(Expr precondition);

  Expr Let(std::string name, const Expr& value);
  // A `var`. Read it as `v()` and write it as `v() = value`.
  BufferRef Variable(std::string name, const Expr& init);
  BufferRef Alloc(std::string name, DataType type, IndexList shape, Scope scope = Scope::kAuto);
  void Store(const ElementRef& element, const Expr& value);
  void Atomic(AtomicOp op, const ElementRef& element, const Expr& value);
  // Appends a statement from make.h as it is.
  void Add(Stmt stmt);

  void Parallel(const Ranges& ranges, const Spread<void>& body);
  void Parallel(std::string name, IndexExpr extent, const Spread<void>& body);
  void For(const Ranges& ranges, const Spread<void>& body);
  void For(std::string name, IndexExpr extent, const Spread<void>& body);
  void While(const Expr& condition, const Body& body);
  void If(const Expr& condition, const Body& then_body, const Body& else_body = nullptr);
  // An `if` that gives a value. What a side adds, such as a reduce, runs only if it is picked.
  Expr IfValue(const Expr& condition, const std::function<Expr()>& then_value,
               const std::function<Expr()>& else_value);

  // Each adds the fold here and gives its results. Without ranges, that is the one term.
  Expr Reduce(CombinerKind kind, const Ranges& ranges, const Spread<Expr>& term);
  Expr Reduce(CombinerKind kind, std::string name, IndexExpr extent, const Spread<Expr>& term);
  std::vector<Expr> ReduceTuple(const Combiner& combiner, const Ranges& ranges,
                                const Spread<std::vector<Expr>>& terms);
  // `consumer` takes the index and then the results.
  void Scan(const Combiner& combiner, const AxisRange& range,
            const Spread<std::vector<Expr>>& terms, const Spread<void>& consumer);

  // A helper, for MakeCall or a Combiner. `body` takes the parameters and gives the results.
  Helper Define(std::string name, std::vector<Var> params, const Spread<std::vector<Expr>>& body);

  // Throws SourceError if the function does not verify.
  LoweredFunc Finish() const;

 private:
  Stmt Collect(const Body& body);
  Expr CollectValue(const std::function<Expr()>& value);
  std::vector<Expr> Share(const std::vector<Expr>& exprs);
  std::vector<Axis> AxesOf(const Ranges& ranges);
  void Loop(const Ranges& ranges, bool parallel, const Spread<void>& body);
  Fold CollectFold(const Combiner& combiner, const Ranges& ranges,
                   const Spread<std::vector<Expr>>& terms);

  LoweredFunc func_;
  // Of the innermost body that is open.
  std::vector<Stmt> stmts_;
};

}  // namespace codegen
