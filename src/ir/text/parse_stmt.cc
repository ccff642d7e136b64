#include <fmt/core.h>

#include <utility>

#include "codegen/ir/make.h"
#include "ir/node_checks.h"
#include "ir/text/parser.h"

namespace codegen::text {

Parser::Body Parser::ParseBody() {
  const Descent descent(*this, 2);
  const auto region = names_.Enter();
  lexer_.Expect("{");
  Body body;
  std::vector<Stmt> stmts;
  for (body.end = lexer_.Here(); !lexer_.At("}"); body.end = lexer_.Here()) {
    if (lexer_.Accept(";")) continue;
    if (lexer_.current().kind == TokenKind::kEnd) break;
    Stmt stmt = ParseItem(body);
    if (!stmt) break;
    stmts.push_back(std::move(stmt));
    const bool is_separated = lexer_.At("}") || lexer_.At(";") || lexer_.current().starts_line ||
                              lexer_.previous().text == "}";
    if (!is_separated) lexer_.FailExpecting("the end of the statement");
  }
  lexer_.Expect("}");
  body.stmt = MakeBlock(std::move(stmts));
  return body;
}

Stmt Parser::ParseItem(Body& body) {
  if (Stmt stmt = ParseKeywordStatement()) return stmt;
  if (AtCompound()) {
    // Only its end shows whether an `if` or a block is a statement or starts an expression.
    const Body compound = ParseCompound();
    if (compound.values.empty()) return compound.stmt;
    ParseValues(ParseOperators(ValueOf(compound), Precedence::kAny), body);
    return {};
  }
  Operand first = ParseExpr();
  if (lexer_.Accept("=")) return ParseStore(first, body.end);
  ParseValues(std::move(first), body);
  return {};
}

void Parser::ParseValues(Operand first, Body& body) {
  body.values.push_back(std::move(first));
  while (lexer_.Accept(",")) body.values.push_back(ParseExpr());
  if (lexer_.At("}") || lexer_.current().kind == TokenKind::kEnd) return;
  if (!lexer_.current().starts_line && !lexer_.At(";")) lexer_.FailExpecting("an operator or '}'");
  throw SourceError(body.end, "this value is not used; only the last item in braces can be one");
}

bool Parser::AtCompound() const {
  return lexer_.At("if") || lexer_.At("{") || (lexer_.At("exact") && lexer_.next().text == "{");
}

Parser::Body Parser::ParseCompound() {
  if (lexer_.At("if")) return ParseIf();
  const bool was_exact = exact_;
  if (lexer_.Accept("exact")) exact_ = true;
  Body body = ParseBody();
  exact_ = was_exact;
  return body;
}

Parser::Body Parser::ParseIf() {
  const SourceLocation at = lexer_.Here();
  lexer_.Expect("if");
  const Expr condition = ParseExpr().As(kBool);
  const Body then_body = ParseBody();
  Body else_body;
  if (lexer_.Accept("else")) {
    const Descent descent(*this, lexer_.At("if") ? 2 : 0);
    else_body = lexer_.At("if") ? ParseIf() : ParseBody();
  } else if (!then_body.values.empty()) {
    throw SourceError(at, "an `if` that gives a value needs an `else`");
  }
  if (then_body.values.empty()) {
    return {MakeIf(condition, then_body.stmt, StatementOf(else_body), at), {}, then_body.end};
  }
  return {{}, {ApplyIf(condition, ValueOf(then_body), ValueOf(else_body), at)}, at};
}

Stmt Parser::StatementOf(const Body& body) {
  if (!body.values.empty()) throw SourceError(body.end, "expected a statement, not a value");
  return body.stmt;
}

Operand Parser::ValueOf(const Body& body) {
  if (body.values.size() != 1) {
    throw SourceError(body.end, body.values.empty() ? "expected a value at the end of the braces"
                                                    : "expected one value, not a tuple");
  }
  return Unify(body.values, [stmt = body.stmt, at = body.end](const std::vector<Expr>& values) {
    return MakeBlockExpr(stmt, values[0], at);
  });
}

std::vector<Expr> Parser::ValuesAs(const Body& body, const std::vector<DataType>& types) {
  if (body.values.size() != types.size()) {
    throw SourceError(body.end, fmt::format("expected {} values at the end of the braces, not {}",
                                            types.size(), body.values.size()));
  }
  std::vector<Expr> values;
  for (size_t i = 0; i < types.size(); ++i) {
    values.push_back(body.values[i].As(types[i]));
    ExpectType(values[i], types[i], "the value", body.end);
  }
  return values;
}

bool Parser::AtKeyword(std::string_view word) const {
  if (!lexer_.At(word)) return false;
  // No expression has a word, a name or a string right after a name.
  const Token& next = lexer_.next();
  const bool continues = !next.starts_line && next.kind != TokenKind::kSymbol;
  return continues || IsReserved(word);
}

Stmt Parser::ParseKeywordStatement() {
  static constexpr std::pair<std::string_view, Stmt (Parser::*)()> kStatements[] = {
      {"let", &Parser::ParseLet},       {"var", &Parser::ParseVariable},
      {"alloc", &Parser::ParseAlloc},   {"view", &Parser::ParseView},
      {"for", &Parser::ParseLoop},      {"parallel", &Parser::ParseLoop},
      {"while", &Parser::ParseWhile},   {"scan", &Parser::ParseScan},
      {"atomic", &Parser::ParseAtomic}, {"barrier", &Parser::ParseBarrier},
      {"fault", &Parser::ParseFault},   {"kernel", &Parser::ParseKernel},
  };
  for (const auto& [keyword, parse] : kStatements) {
    if (AtKeyword(keyword)) return (this->*parse)();
  }
  return {};
}

Stmt Parser::ParseLet() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  std::vector<Declaration> declarations = {ParseDeclaration()};
  while (lexer_.Accept(",")) declarations.push_back(ParseDeclaration());
  lexer_.Expect("=");
  if (declarations.size() > 1) return ParseReduce(declarations);
  const Declaration& declaration = declarations[0];
  if (AtKeyword("atomic")) return ParseCompareExchange(declaration);

  const Operand operand = ParseExpr();
  const Expr value = declaration.type ? operand.As(*declaration.type) : operand.Settle();
  const Var var = Define(declaration, declaration.type.value_or(value.type()));
  const ReduceNode* reduce = AsReduceExpr(value);
  if (reduce == nullptr) return MakeLet(var, value, at);
  Fold fold = reduce->fold;
  fold.results = {var};
  return MakeReduce(std::move(fold), reduce->location);
}

Stmt Parser::ParseCompareExchange(const Declaration& previous) {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  lexer_.Expect("compare_exchange");
  const Expr element = ParseElement();
  const Expr expected = ParseExpr().As(element.type());
  lexer_.Expect(",");
  const Expr value = ParseExpr().As(element.type());
  lexer_.Expect(")");
  const auto* place = element.As<LoadNode>();
  return MakeCompareExchange(Define(previous, previous.type.value_or(element.type())),
                             place->buffer, place->indices, expected, value, at);
}

Stmt Parser::ParseVariable() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  const Declaration declaration = ParseDeclaration();
  if (lexer_.At("[")) lexer_.Fail("a `var` holds one value; for an array, write `alloc`");
  Expr init;
  if (lexer_.Accept("=")) {
    init = declaration.type ? ParseExpr().As(*declaration.type) : ParseExpr().Settle();
  } else if (!declaration.type) {
    lexer_.FailExpecting("a type or a value");
  }
  const DataType type = declaration.type ? *declaration.type : init.type();
  const Buffer buffer = MakeVariable(declaration.name, type, declaration.at);
  names_.Set(declaration.name, {{}, buffer});
  return MakeAlloc(buffer, init, at);
}

Stmt Parser::ParseAlloc() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  const Buffer buffer = ParseBufferType(ParseDeclaration());
  if (lexer_.At("=") && !buffer->shape.empty())
    lexer_.Fail("only rank 0 can have an initial value");
  const Expr init = lexer_.Accept("=") ? ParseExpr().As(buffer->type) : Expr();
  names_.Set(buffer->name, {{}, buffer});
  return MakeAlloc(buffer, init, at);
}

Stmt Parser::ParseView() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  const Buffer view = ParseBufferType(ParseDeclaration());
  lexer_.Expect("=");
  const SourceLocation base_at = lexer_.Here();
  const Buffer base = Resolve(lexer_.ExpectName(), base_at).buffer;
  if (!base) throw SourceError(base_at, "a view is of a buffer, not of a value");
  names_.Set(view->name, {{}, view});
  return MakeView(view, base, at);
}

Stmt Parser::ParseStore(const Operand& target, const SourceLocation& at) {
  if (const auto* var = target.typed().As<VarNode>()) {
    throw SourceError(at,
                      fmt::format("'{}' never changes; only a `var` or a buffer can", var->name));
  }
  const auto* place = target.typed().As<LoadNode>();
  if (place == nullptr) throw SourceError(at, "only a `var` or a buffer's element can be assigned");
  return MakeStore(place->buffer, place->indices, ParseExpr().As(place->type), place->mask, at);
}

Stmt Parser::ParseAtomic() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  const auto op = Lookup(kAtomics, lexer_.current().text);
  if (!op) lexer_.FailExpecting("'add', 'and' or 'or'");
  lexer_.Take();
  const Expr element = ParseElement();
  const Expr value = ParseExpr().As(element.type());
  lexer_.Expect(")");
  const auto* place = element.As<LoadNode>();
  return MakeAtomic(*op, place->buffer, place->indices, value, at);
}

// Parses `(y[i],` and gives the element as a load.
Expr Parser::ParseElement() {
  lexer_.Expect("(");
  const SourceLocation at = lexer_.Here();
  Expr element = ParseReference();
  const auto* place = element.As<LoadNode>();
  if (place == nullptr || place->mask)
    throw SourceError(at, "expected a buffer's element, unmasked");
  lexer_.Expect(",");
  return element;
}

Stmt Parser::ParseWhile() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  const Expr condition = ParseExpr().As(kBool);
  return MakeWhile(condition, StatementOf(ParseBody()), at);
}

Stmt Parser::ParseBarrier() {
  Stmt barrier = MakeBarrier(lexer_.Here());
  lexer_.Take();
  return barrier;
}

Stmt Parser::ParseFault() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  if (lexer_.current().kind != TokenKind::kString) lexer_.FailExpecting("a message in quotes");
  return MakeFault(lexer_.Take().Value(), at);
}

Stmt Parser::ParseKernel() {
  const SourceLocation at = lexer_.Here();
  lexer_.Take();
  const std::string name = lexer_.ExpectName();
  const KernelKind kind = lexer_.Accept("fragment") ? KernelKind::kFragment : KernelKind::kCompute;
  return MakeKernel(name, kind, StatementOf(ParseBody()), at);
}

}  // namespace codegen::text
