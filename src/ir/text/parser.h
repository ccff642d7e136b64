#pragma once

// A recursive-descent parser that builds typed nodes as it goes. docs/ir.md has the grammar.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "ir/scoped_map.h"
#include "ir/text/exact_helpers.h"
#include "ir/text/lexer.h"
#include "ir/text/operand.h"
#include "ir/text/syntax.h"
#include "ir/verify/verifier.h"

namespace codegen::text {

class Parser {
 public:
  Parser(std::string_view text, const std::string& file_name) : lexer_(text, file_name) {}

  Program ParseProgram();
  // Those that have been parsed, by name.
  const std::map<std::string, Helper>& helpers() const { return helpers_; }

 private:
  // What a name stands for: one of the two.
  struct Named {
    Var var;
    Buffer buffer = {};
  };

  // Statements, then any values that end them: what braces hold.
  struct Body {
    Stmt stmt;
    std::vector<Operand> values = {};
    // Where the values are, or would be.
    SourceLocation end = {};
  };

  // A name about to be defined.
  struct Declaration {
    std::string name;
    std::optional<DataType> type;
    SourceLocation at;
  };

  // Counts recursion, so that neither parsing nor destroying the result can exhaust the stack.
  class Descent {
   public:
    explicit Descent(Parser& parser, int levels = 1);
    ~Descent() { parser_.depth_ -= levels_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

   private:
    Parser& parser_;
    int levels_;
  };

  // parser.cc
  LoweredFunc ParseFunction();
  Param ParseParam();
  Var DefineScalarParam(const Declaration& declaration, DataType type);
  Helper ParseHelper();
  Helper FindHelper(const std::string& name, const SourceLocation& at) const;
  Declaration ParseDeclaration();
  DataType ParseType();
  Buffer ParseBufferType(const Declaration& declaration);
  Layout ParseLayout();
  std::vector<Expr> ParseIndexList();
  Var Define(const Declaration& declaration, DataType type);
  void CheckLimits() const;

  // Parses items separated by commas, up to and including `close`.
  template <typename ParseItem>
  void ParseList(std::string_view close, const ParseItem& parse_item) {
    while (!lexer_.Accept(close)) {
      parse_item();
      if (lexer_.At(close) || lexer_.Accept(",")) continue;
      lexer_.FailExpecting("',' or '" + std::string(close) + "'");
    }
  }

  // parse_stmt.cc
  Body ParseBody();
  // Null if it has parsed the values that end the body.
  Stmt ParseItem(Body& body);
  void ParseValues(Operand first, Body& body);
  bool AtCompound() const;
  Body ParseCompound();
  Body ParseIf();
  static Stmt StatementOf(const Body& body);
  static Operand ValueOf(const Body& body);
  static std::vector<Expr> ValuesAs(const Body& body, const std::vector<DataType>& types);
  bool AtKeyword(std::string_view word) const;
  // Null if no keyword starts a statement here.
  Stmt ParseKeywordStatement();
  Stmt ParseLet();
  Stmt ParseCompareExchange(const Declaration& previous);
  Stmt ParseVariable();
  Stmt ParseAlloc();
  Stmt ParseView();
  Stmt ParseStore(const Operand& target, const SourceLocation& at);
  Stmt ParseAtomic();
  Expr ParseElement();
  Stmt ParseWhile();
  Stmt ParseBarrier();
  Stmt ParseFault();
  Stmt ParseKernel();

  // parse_loops.cc
  Stmt ParseLoop();
  std::vector<Axis> ParseAxes();
  Binding ParseBinding();
  // Parses the combiner and the axes, which it leaves in scope.
  Fold ParseFoldHead();
  static void FinishFold(Fold& fold, const Body& body, const std::vector<Declaration>& results);
  Stmt ParseReduce(const std::vector<Declaration>& results);
  Operand ParseReduceExpr();
  Stmt ParseScan();

  // parse_expr.cc
  Operand ParseExpr();
  Operand ParseBinary(Precedence loosest);
  Operand ParseOperators(Operand left, Precedence loosest);
  const BinaryOperator* CurrentOperator() const;
  Operand ApplyOperator(const BinaryOperator& binary, Operand left, Operand right,
                        const SourceLocation& at) const;
  Operand ParseUnary();
  Operand ParsePrimary();
  Operand ParseParenthesized();
  Operand ParseWithExactness(bool exact);
  Operand ParseLiteral();
  Expr ParseReference();
  Named Resolve(const std::string& name, const SourceLocation& at);
  Operand ParseCall();
  std::vector<Operand> ParseArguments();
  Expr ParseHelperCall(const std::string& name, const SourceLocation& at);
  Expr ParseConversion(std::optional<DataType> cast_type, const SourceLocation& at);
  Operand ParseLaneForm(std::string_view form, const SourceLocation& at);
  Operand ParseShuffle(const SourceLocation& at);
  int ParseLaneNumber();

  Lexer lexer_;
  Verifier verifier_;
  ScopedMap<std::string, Named> names_;
  std::map<std::string, Helper> helpers_;
  ExactHelpers exact_helpers_;
  bool exact_ = false;

  // While a function's parameters are parsed: the unknown names in their extents, in order.
  // Those that no later parameter declares are the symbols.
  bool in_signature_ = false;
  std::vector<Var> undeclared_;
  std::map<std::string, Var> undeclared_by_name_;

  int depth_ = 0;
  // The depth of the deepest leaf of the expression being parsed. A chain of operators makes it
  // grow without any recursion.
  int deepest_ = 0;
  int64_t operands_ = 0;
};

}  // namespace codegen::text
