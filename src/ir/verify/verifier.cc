#include "ir/verify/verifier.h"

#include <fmt/core.h>

#include <set>
#include <string>

#include "codegen/ir/text.h"
#include "ir/analysis.h"
#include "ir/node_checks.h"
#include "ir/verify/body_checker.h"

namespace codegen {
namespace {

const SourceLocation& LocationOf(const Param& param) {
  return param.buffer ? param.buffer->location : param.scalar->location;
}

void CheckParam(const Param& param) {
  const auto fail = [&](std::string_view reason) {
    throw SourceError(LocationOf(param),
                      fmt::format("the parameter '{}' {}", param.name(), reason));
  };
  const DataType type = param.buffer ? param.buffer->type : param.scalar.type();
  if (type.is_vector()) fail("cannot have a vector type");
  if (!param.buffer) {
    if (param.access != Access::kIn) fail("is a scalar, so it cannot be written");
    return;
  }
  if (type.is_index()) fail("cannot hold index, whose width varies; use i32 or i64");
  if (param.buffer->scope == Scope::kShared || param.buffer->scope == Scope::kPrivate) {
    fail("cannot be shared or private");
  }
  for (const auto* list : {&param.buffer->physical_shape(), &param.buffer->strides}) {
    for (const Expr& value : *list) {
      if (AsInt(value).value_or(0) < 0) fail("has a negative extent or stride");
    }
  }
}

void CheckSignature(const LoweredFunc& func) {
  std::set<std::string> names;
  const auto claim = [&](const std::string& name, const SourceLocation& at) {
    if (names.insert(name).second) return;
    throw SourceError(at, fmt::format("'{}' names two parameters or symbols", name));
  };
  for (const Param& param : func.params) {
    if (static_cast<bool>(param.buffer) == static_cast<bool>(param.scalar)) {
      throw SourceError(func.location, "a parameter is either a buffer or a scalar");
    }
    claim(param.name(), LocationOf(param));
    CheckParam(param);
  }
  for (const Var& symbol : func.symbols) {
    ExpectType(symbol, kIndex, "a symbol", func.location);
    claim(symbol->name, symbol->location);
  }
  for (const Expr& condition : func.preconditions) {
    ExpectType(condition, kBool, "a precondition", func.location);
    if (condition.is_pure()) continue;
    throw SourceError(condition->location,
                      "a precondition can use only symbols and scalar parameters");
  }
}

void CheckSymbolsBind(const LoweredFunc& func) {
  VarSet bound;
  for (const Param& param : func.params) {
    if (!param.buffer) continue;
    for (const Expr& extent : param.buffer->physical_shape()) bound.insert(extent.As<VarNode>());
    for (const Expr& stride : param.buffer->strides) bound.insert(stride.As<VarNode>());
  }
  for (const Var& symbol : func.symbols) {
    if (bound.contains(symbol.get())) continue;
    throw SourceError(symbol->location,
                      fmt::format("no argument gives '{0}' a value: it must stand alone as an "
                                  "extent or a stride, or be a parameter `{0}: index`",
                                  symbol->name));
  }
}

// The host evaluates these before any kernel runs, and it has no helpers.
void CheckNoCalls(const std::vector<Expr>& exprs) {
  for (const Expr& root : exprs) {
    ForEachExpr(root, [](const Expr& expr) {
      if (expr->kind != ExprKind::kCall) return;
      throw SourceError(expr->location, "a function's signature cannot call a helper");
    });
  }
}

}  // namespace

void Verifier::Check(const LoweredFunc& func) {
  if (!func.body) throw SourceError(func.location, fmt::format("'{}' has no body", func.name));
  CheckSignature(func);
  BodyChecker(*this, {}).CheckFunction(func);
  CheckSymbolsBind(func);
  CheckNoCalls(func.preconditions);
  for (const Param& param : func.params) {
    if (!param.buffer) continue;
    CheckNoCalls(param.buffer->shape);
    CheckNoCalls(param.buffer->physical_shape());
    CheckNoCalls(param.buffer->strides);
  }
}

CodeSize Verifier::Check(const Helper& helper, const CodeSize& caller) {
  if (const auto found = helpers_.find(helper); found != helpers_.end()) return found->second;
  BodyChecker checker(*this, {0, caller.depth, caller.nesting});
  checker.CheckHelper(*helper);
  const CodeSize& peak = checker.peak();
  return helpers_[helper] = {peak.nodes, peak.depth - caller.depth, peak.nesting - caller.nesting};
}

void Verify(const LoweredFunc& func) { Verifier().Check(func); }

}  // namespace codegen
