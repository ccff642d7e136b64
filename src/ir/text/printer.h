#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/visitor.h"
#include "ir/text/name_table.h"
#include "ir/text/syntax.h"

namespace codegen::text {

// The helpers that printed code uses, each defined once and after those that it calls.
class HelperTable {
 public:
  // The helper's name as the text spells it.
  std::string Use(const Helper& helper);
  const std::string& definitions() const { return definitions_; }

 private:
  NameTable names_;
  std::string definitions_;
};

// Prints one function, helper or fragment.
class Printer : private ExprFunctor<void>, private StmtFunctor<void> {
 public:
  explicit Printer(HelperTable& helpers) : helpers_(helpers) {}

  void PrintFunction(const LoweredFunc& func);
  void PrintHelper(const HelperNode& helper, const std::string& name);
  // Each statement starts a line.
  void PrintStatements(const Stmt& stmt);
  // For a place that gives literals no type.
  void PrintValue(const Expr& expr);

  const std::string& text() const { return text_; }

 private:
  // Whether the parser will know the type of an expression from its surroundings, so that a
  // literal needs no cast around it.
  enum class Context : uint8_t { kUntyped, kTyped };
  // The context of a place where literals become index or f32.
  static Context DefaultContext(DataType type);

  template <typename... Parts>
  void Write(const Parts&... parts) {
    (text_.append(parts), ...);
  }
  template <typename Items, typename PrintItem>
  void PrintList(const Items& items, const PrintItem& print_item) {
    std::string_view separator;
    for (const auto& item : items) {
      Write(separator);
      print_item(item);
      separator = ", ";
    }
  }

  // printer.cc
  void NewLine();
  void Define(const Var& var);
  void Define(const Buffer& buffer);
  void Use(const Buffer& buffer);
  void PrintParams(const LoweredFunc& func);
  void PrintBufferType(const BufferNode& buffer);
  void PrintIndexList(const std::vector<Expr>& indices);

  // print_stmt.cc
  void PrintBody(const Stmt& stmt);
  void PrintBody(const Stmt& stmt, const std::vector<Expr>& values, Context context);
  void PrintAxis(const Axis& axis);
  void PrintFoldHead(const Fold& fold);
  void PrintReduce(const Fold& fold, Context context);
  static Context FoldContext(const Fold& fold);
#define CODEGEN_DECLARE(name) void VisitStmt_(const name##Node* node) override;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

  // print_expr.cc
  // In parentheses if it binds more loosely than `loosest`.
  void PrintExpr(const Expr& expr, Context context, Precedence loosest = Precedence::kAny);
  Precedence PrecedenceOf(const Expr& expr) const;
  bool ChangesExactness(const Expr& expr) const;
  // The contexts of operands that share a type: one of them has to show it, unless `context` does.
  static std::vector<Context> ShareContext(const std::vector<Expr>& operands, Context context);
  void PrintOperands(const std::vector<Expr>& operands, Context context);
  void PrintLiteral(const Expr& constant);
  void PrintBinary(const BinaryOperator& binary, const std::vector<Expr>& operands,
                   Context context);
  void PrintBranch(const Expr& value, Context context);
  void PrintAccess(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask);
#define CODEGEN_DECLARE(name) void VisitExpr_(const name##Node* node) override;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

  HelperTable& helpers_;
  NameTable names_;
  std::string text_;
  int indent_ = 0;
  bool exact_ = false;
  // Of the expression being visited.
  Context context_ = Context::kUntyped;
};

}  // namespace codegen::text
