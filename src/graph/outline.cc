#include "graph/outline.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/substitute.h"

namespace codegen::graph {
namespace {

// Symbols that stand bare in a shape are bound from it. The others are passed.
void DeclareSymbols(const LoweredFunc& context, Node& node) {
  LoweredFunc& func = node.func;
  VarSet used;
  VarSet bare;
  for (const Var& var : FindFreeUses(func.body).vars) used.insert(var.get());
  for (const Param& param : func.params) {
    for (const Expr& extent : param.buffer->shape) {
      bare.insert(extent.As<VarNode>());
      for (const Var& var : FindFreeUses(extent).vars) used.insert(var.get());
    }
  }
  VarSet unused;
  for (const Var& symbol : context.symbols) {
    if (bare.contains(symbol.get())) {
      func.symbols.push_back(symbol);
    } else if (used.contains(symbol.get())) {
      func.params.push_back({nullptr, symbol});
      func.preconditions.push_back(symbol >= 0);
      node.operands.push_back({.scalar = symbol});
    } else {
      unused.insert(symbol.get());
    }
  }
  for (const Expr& condition : context.preconditions) {
    if (!Uses(condition, unused)) func.preconditions.push_back(condition);
  }
}

}  // namespace

Node Outline(std::string label, const Stmt& body, const LoweredFunc& context, const Buffer& result,
             const Buffer& initial) {
  Node node = {.kind = Node::Kind::kCall,
               .label = std::move(label),
               .results = {result},
               .fills_results = true};
  Cloner cloner;
  const auto declare = [&](const Buffer& value, std::string name, Access access) {
    const auto has_name = [&](const Var& symbol) { return symbol->name == name; };
    while (std::ranges::any_of(context.symbols, has_name)) name += '_';
    const Buffer param = MakeBuffer({std::move(name), value->type, value->shape});
    cloner.Replace(value, param);
    node.func.params.push_back({param, {}, access});
  };
  for (const Buffer& source : FindFreeUses(body).reads) {
    if (source == result) continue;
    declare(source, "x" + std::to_string(node.sources.size()), Access::kIn);
    node.sources.push_back(source);
    node.operands.push_back({.source = source});
  }
  declare(result, "y", initial ? Access::kInOut : Access::kOut);
  node.operands.push_back({.source = initial, .result = result});
  if (initial && std::ranges::count(node.sources, initial) == 0) node.sources.push_back(initial);

  node.func.name = "function";
  node.func.body = cloner.VisitStmt(body);
  DeclareSymbols(context, node);
  return node;
}

}  // namespace codegen::graph
