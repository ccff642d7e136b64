#include <fmt/core.h>

#include <utility>

#include "codegen/ir/make.h"
#include "ir/limits.h"
#include "ir/text/parser.h"

namespace codegen::text {

Stmt Parser::ParseLoop() {
  const auto region = names_.Enter();
  const SourceLocation at = lexer_.Here();
  const bool parallel = lexer_.Take().text == "parallel";
  const std::vector<Axis> axes = ParseAxes();
  const Descent descent(*this, 2 * static_cast<int>(axes.size() - 1));
  Stmt nest = StatementOf(ParseBody());
  for (size_t i = axes.size(); i-- > 0;) nest = MakeFor(axes[i], parallel, nest, at);
  return nest;
}

std::vector<Axis> Parser::ParseAxes() {
  const Descent descent(*this);
  std::vector<Axis> axes;
  do {
    if (axes.size() == kMaxNesting) {
      lexer_.Fail(fmt::format("the limit for nested loops is {}", kMaxNesting));
    }
    const Declaration declaration = ParseDeclaration();
    lexer_.Expect("in");
    Axis& axis = axes.emplace_back();
    axis.begin = ParseExpr().As(kIndex);
    lexer_.Expect("..");
    axis.end = ParseExpr().As(kIndex);
    axis.binding = ParseBinding();
    axis.var = Define(declaration, declaration.type.value_or(kIndex));
  } while (lexer_.Accept(","));
  return axes;
}

Binding Parser::ParseBinding() {
  if (const auto style = Lookup(kLoopStyles, lexer_.current().text)) {
    lexer_.Take();
    return *style;
  }
  if (!lexer_.Accept("on")) return Binding::kNone;
  const SourceLocation at = lexer_.Here();
  std::string place(lexer_.Take().text);
  if (lexer_.Accept(".")) place += "." + std::string(lexer_.Take().text);
  if (const auto binding = Lookup(kLoopPlaces, place)) return *binding;
  throw SourceError(at, "expected group.x, .y or .z, thread.x, .y or .z, or subgroup");
}

Fold Parser::ParseFoldHead() {
  Fold fold;
  Combiner& combiner = fold.combiner;
  const auto builtin = Lookup(kCombiners, lexer_.current().text);
  if (!builtin && !helpers_.contains(lexer_.current().Value())) {
    lexer_.FailExpecting("add, mul, min, max, and, or, xor, argmin, argmax or a helper's name");
  }
  combiner.kind = builtin.value_or(CombinerKind::kCustom);
  const std::string name = lexer_.ExpectName();
  lexer_.Expect("(");
  fold.axes = ParseAxes();
  lexer_.Expect(")");
  if (builtin) return fold;

  combiner.function = helpers_.at(name);
  const std::vector<Expr>& results = combiner.function->results;
  lexer_.Expect("identity");
  lexer_.Expect("(");
  for (const Operand& operand : ParseArguments()) {
    const size_t i = combiner.identity.size();
    combiner.identity.push_back(i < results.size() ? operand.As(results[i].type())
                                                   : operand.Settle());
  }
  return fold;
}

void Parser::FinishFold(Fold& fold, const Body& body, const std::vector<Declaration>& results) {
  if (body.values.size() != results.size()) {
    throw SourceError(body.end, fmt::format("the fold has {} values, but {} names for them",
                                            body.values.size(), results.size()));
  }
  fold.body = body.stmt;
  for (size_t i = 0; i < results.size(); ++i) {
    std::optional<DataType> type = results[i].type;
    if (!type && i < fold.combiner.identity.size()) type = fold.combiner.identity[i].type();
    const Expr value = type ? body.values[i].As(*type) : body.values[i].Settle();
    fold.values.push_back(value);
    fold.results.push_back(MakeVar(results[i].name, type.value_or(value.type()), results[i].at));
  }
}

Stmt Parser::ParseReduce(const std::vector<Declaration>& results) {
  const SourceLocation at = lexer_.Here();
  if (!lexer_.Accept("reduce")) lexer_.FailExpecting("'reduce', since only it gives a tuple");
  Fold fold;
  {
    const auto region = names_.Enter();
    fold = ParseFoldHead();
    FinishFold(fold, ParseBody(), results);
  }
  for (const Var& result : fold.results) names_.Set(result->name, {result});
  return MakeReduce(std::move(fold), at);
}

Operand Parser::ParseReduceExpr() {
  const auto region = names_.Enter();
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  Fold head = ParseFoldHead();
  const Body body = ParseBody();
  if (body.values.size() > 1) {
    throw SourceError(at, "this gives a tuple; name each value, as in `let a, b = reduce ...`");
  }
  if (body.values.empty()) throw SourceError(body.end, "expected the value to fold");
  head.body = body.stmt;
  Operand term = body.values[0];
  if (!head.combiner.identity.empty()) term = Operand(term.As(head.combiner.identity[0].type()));
  return Unify({term}, [head, at](std::vector<Expr> values) {
    Fold fold = head;
    const Var result =
        MakeVar(fold.combiner.kind == CombinerKind::kAdd ? "sum" : "result", values[0].type(), at);
    fold.values = std::move(values);
    fold.results = {result};
    return MakeBlockExpr(MakeReduce(std::move(fold), at), result, at);
  });
}

Stmt Parser::ParseScan() {
  const auto region = names_.Enter();
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  Fold fold = ParseFoldHead();
  const Body body = ParseBody();
  lexer_.Expect("as");
  std::vector<Declaration> results = {ParseDeclaration()};
  while (lexer_.Accept(",")) results.push_back(ParseDeclaration());
  FinishFold(fold, body, results);
  for (const Var& result : fold.results) names_.Set(result->name, {result});
  const Stmt consumer = StatementOf(ParseBody());
  return MakeScan(std::move(fold), consumer, at);
}

}  // namespace codegen::text
