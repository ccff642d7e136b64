#include "ir/text/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "ir/limits.h"

namespace codegen::text {
namespace {

// The verifier applies the exact limits. In text one level of a tree can take two of the parser's,
// as in `a * (b + c)`.
constexpr int kMaxParserDepth = 2 * (kMaxExprDepth + kMaxNesting);

}  // namespace

Parser::Descent::Descent(Parser& parser, int levels) : parser_(parser), levels_(levels) {
  parser_.depth_ += levels;
  parser_.deepest_ = std::max(parser_.deepest_, parser_.depth_);
  parser_.CheckLimits();
}

void Parser::CheckLimits() const {
  if (deepest_ > kMaxParserDepth) {
    lexer_.Fail(fmt::format(
        "this is nested too deeply: the limit is {} for expressions and {} for statements",
        kMaxExprDepth, kMaxNesting));
  }
  if (operands_ > kMaxFunctionNodes) {
    lexer_.Fail(fmt::format("the function is over the limit of {} nodes", kMaxFunctionNodes));
  }
}

Program Parser::ParseProgram() {
  Program program;
  std::set<std::string> names;
  while (lexer_.current().kind != TokenKind::kEnd) {
    operands_ = 0;
    if (lexer_.At("def") || lexer_.At("intrinsic")) {
      if (const Helper helper = ParseHelper(); helper->is_intrinsic) {
        program.intrinsics.push_back(helper);
      }
      continue;
    }
    if (!lexer_.Accept("func")) lexer_.FailExpecting("'func', 'def' or 'intrinsic'");
    const LoweredFunc& func = program.functions.emplace_back(ParseFunction());
    if (!names.insert(func.name).second) {
      throw SourceError(func.location, fmt::format("there is already a function '{}'", func.name));
    }
    verifier_.Check(func);
  }
  return program;
}

LoweredFunc Parser::ParseFunction() {
  const auto region = names_.Enter();
  LoweredFunc func;
  func.location = lexer_.Here();
  func.name = lexer_.ExpectName();
  lexer_.Expect("(");
  in_signature_ = true;
  ParseList(")", [&] { func.params.push_back(ParseParam()); });
  in_signature_ = false;
  for (const Var& var : std::exchange(undeclared_, {})) {
    if (undeclared_by_name_.erase(var->name) == 0) continue;
    func.symbols.push_back(var);
    names_.Set(var->name, {var});
  }
  while (lexer_.Accept("where") || (!func.preconditions.empty() && lexer_.Accept(","))) {
    func.preconditions.push_back(ParseExpr().As(kBool));
  }
  func.body = StatementOf(ParseBody());
  return func;
}

Param Parser::ParseParam() {
  Param param;
  const auto access = Lookup(kAccesses, lexer_.current().text);
  if (access && lexer_.next().text != ":") {
    param.access = *access;
    lexer_.Take();
  }
  const Declaration declaration = ParseDeclaration();
  if (!declaration.type) lexer_.FailExpecting("':' and a type");
  if (lexer_.At("[")) {
    param.buffer = ParseBufferType(declaration);
    names_.Set(declaration.name, {{}, param.buffer});
  } else if (param.access != Access::kIn) {
    throw SourceError(declaration.at,
                      fmt::format("only a buffer can be written; for one value, write {}[]",
                                  declaration.type->ToString()));
  } else {
    param.scalar = DefineScalarParam(declaration, *declaration.type);
  }
  return param;
}

Var Parser::DefineScalarParam(const Declaration& declaration, DataType type) {
  auto used_before = undeclared_by_name_.extract(declaration.name);
  if (used_before.empty()) return Define(declaration, type);
  if (type != kIndex) {
    throw SourceError(declaration.at,
                      fmt::format("'{}' is in an extent, so it must be index, not {}",
                                  declaration.name, type.ToString()));
  }
  names_.Set(declaration.name, {used_before.mapped()});
  return used_before.mapped();
}

Helper Parser::ParseHelper() {
  const auto region = names_.Enter();
  HelperNode helper;
  helper.is_intrinsic = lexer_.Take().text == "intrinsic";
  helper.location = lexer_.Here();
  if (IsBuiltinFunction(lexer_.current().text) || helpers_.contains(lexer_.current().Value())) {
    lexer_.Fail(fmt::format("'{}' is defined already", lexer_.current().Value()));
  }
  helper.name = lexer_.ExpectName();
  lexer_.Expect("(");
  ParseList(")", [&] {
    const Declaration param = ParseDeclaration();
    if (!param.type) lexer_.FailExpecting("':' and a type");
    if (lexer_.At("[")) lexer_.Fail("a helper takes values, not buffers");
    if (names_.Find(param.name) != nullptr) {
      throw SourceError(param.at, fmt::format("there is already a parameter '{}'", param.name));
    }
    helper.params.push_back(Define(param, *param.type));
  });
  lexer_.Expect("->");
  std::vector<DataType> types;
  if (lexer_.Accept("(")) {
    ParseList(")", [&] { types.push_back(ParseType()); });
  } else {
    types.push_back(ParseType());
  }
  const Body body = ParseBody();
  helper.body = body.stmt;
  helper.results = ValuesAs(body, types);
  const Helper result = std::make_shared<const HelperNode>(std::move(helper));
  verifier_.Check(result);
  return helpers_[result->name] = result;
}

Helper Parser::FindHelper(const std::string& name, const SourceLocation& at) const {
  const auto found = helpers_.find(name);
  if (found != helpers_.end()) return found->second;
  if (names_.Find(name) != nullptr) {
    throw SourceError(at, fmt::format("'{}' is not a function; indices go in [ ]", name));
  }
  throw SourceError(
      at, fmt::format("unknown function '{}'; a helper's `def` comes before its uses", name));
}

Parser::Declaration Parser::ParseDeclaration() {
  Declaration declaration;
  declaration.at = lexer_.Here();
  declaration.name = lexer_.ExpectName();
  if (lexer_.Accept(":")) declaration.type = ParseType();
  return declaration;
}

DataType Parser::ParseType() {
  const auto type = DataType::FromString(lexer_.current().text);
  if (!type)
    lexer_.FailExpecting("a type (bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, index)");
  lexer_.Take();
  return *type;
}

Buffer Parser::ParseBufferType(const Declaration& declaration) {
  if (!declaration.type) lexer_.FailExpecting("':' and a type");
  BufferNode buffer{
      .name = declaration.name, .type = *declaration.type, .location = declaration.at};
  buffer.shape = ParseIndexList();
  while (!lexer_.current().starts_line) {
    const auto scope = Lookup(kScopes, lexer_.current().text);
    const auto storage = Lookup(kStorages, lexer_.current().text);
    if (scope && buffer.scope == Scope::kAuto) {
      buffer.scope = *scope;
      lexer_.Take();
    } else if (storage && buffer.storage == Storage::kLinear) {
      buffer.storage = *storage;
      lexer_.Take();
    } else if (buffer.strides.empty() && lexer_.Accept("strides")) {
      buffer.strides = ParseIndexList();
    } else if (!buffer.layout && lexer_.Accept("layout")) {
      buffer.layout = ParseLayout();
    } else {
      break;
    }
  }
  return MakeBuffer(std::move(buffer));
}

Layout Parser::ParseLayout() {
  Layout layout;
  {
    const auto region = names_.Enter();
    lexer_.Expect("(");
    ParseList(")", [&] {
      const Declaration index = ParseDeclaration();
      layout.indices.push_back(Define(index, index.type.value_or(kIndex)));
    });
    lexer_.Expect("->");
    layout.physical_indices = ParseIndexList();
  }
  lexer_.Expect("in");
  layout.physical_shape = ParseIndexList();
  return layout;
}

std::vector<Expr> Parser::ParseIndexList() {
  std::vector<Expr> indices;
  lexer_.Expect("[");
  ParseList("]", [&] { indices.push_back(ParseExpr().As(kIndex)); });
  return indices;
}

Var Parser::Define(const Declaration& declaration, DataType type) {
  Var var = MakeVar(declaration.name, type, declaration.at);
  names_.Set(declaration.name, {var});
  return var;
}

}  // namespace codegen::text

namespace codegen {

Program Parse(std::string_view text, const std::string& file_name) {
  return text::Parser(text, file_name).ParseProgram();
}

Program ParseFile(const std::filesystem::path& path) {
  return Parse(ReadFile(path, kMaxSourceBytes), path.string());
}

}  // namespace codegen
