#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/support/error.h"

namespace codegen::text {

enum class TokenKind : uint8_t { kWord, kQuotedName, kNumber, kString, kSymbol, kEnd };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  // As written, with any quotes. It points into the source file.
  std::string_view text;
  int line = 1;
  int column = 1;
  // First on its line, and not directly inside parentheses or brackets.
  bool starts_line = false;
  bool precedes_space = false;

  bool is_name() const;
  // A name or a string, without its quotes and escapes.
  std::string Value() const;
};

// The tokens of IR text, read on demand. Every failure is a SourceError.
class Lexer {
 public:
  Lexer(std::string_view text, const std::string& file_name);

  const Token& current() const { return current_; }
  const Token& next() const { return next_; }
  const Token& previous() const { return previous_; }
  SourceLocation Here() const { return {file_, current_.line, current_.column}; }

  Token Take();
  // Whether the current token is this symbol or unquoted word.
  bool At(std::string_view text) const { return current_.text == text; }
  bool Accept(std::string_view text);
  void Expect(std::string_view text);
  std::string ExpectName();

  [[noreturn]] void Fail(const std::string& message) const;
  [[noreturn]] void FailExpecting(std::string_view what) const;

 private:
  Token Scan();
  void SkipBlanks();
  TokenKind ScanToken();
  void ScanNumber();
  void ScanQuoted();
  void ScanSymbol();
  char Peek(size_t ahead = 0) const;
  [[noreturn]] void FailAt(size_t position, const std::string& message) const;

  std::shared_ptr<const SourceFile> file_;
  std::string_view text_;
  size_t position_ = 0;
  size_t line_start_ = 0;
  int line_ = 1;
  std::vector<char> open_brackets_;
  Token previous_;
  Token current_;
  Token next_;
};

}  // namespace codegen::text
