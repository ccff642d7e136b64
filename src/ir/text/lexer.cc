#include "ir/text/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ir/limits.h"
#include "ir/text/syntax.h"

namespace codegen::text {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kPairs[] = {"..", "->", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"};
constexpr std::string_view kSingles = "()[]{},;:.=<>+-*/%&|^!~";
constexpr size_t kLongestShownToken = 40;

bool IsHexDigit(char c) { return IsDigit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }

void CheckIsText(std::string_view text, const std::string& name) {
  const auto fail = [&](std::string_view reason) {
    throw SourceError({}, fmt::format("{} {}", name, reason));
  };
  if (std::ssize(text) > kMaxSourceBytes) {
    fail(fmt::format("is longer than the limit of {} bytes", kMaxSourceBytes));
  }
  const bool has_wide_mark = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
  const bool alternates = text.size() >= 4 && (text[0] == '\0') != (text[1] == '\0') &&
                          (text[0] == '\0') == (text[2] == '\0') &&
                          (text[1] == '\0') == (text[3] == '\0');
  if (has_wide_mark || alternates) fail("is UTF-16 or UTF-32; save it as UTF-8");
  if (text.find('\0') != std::string_view::npos) fail("is a binary file, not IR text");
}

// Drops a byte order mark, and ends every line with a line feed alone.
std::string Normalize(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string result;
  result.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      result += text[i];
    } else if (i + 1 == text.size() || text[i + 1] != '\n') {
      result += '\n';
    }
  }
  return result;
}

std::string DescribeStray(std::string_view rest) {
  const auto byte = static_cast<unsigned char>(rest[0]);
  if (byte > ' ' && byte < 0x7f) return fmt::format("unexpected character '{}'", rest[0]);
  if (byte < 0x80) return fmt::format("unexpected control character 0x{:02x}", byte);
  if (rest.starts_with("\xc2\xa0")) return "unexpected no-break space; use a plain space";
  return "only comments, strings and names between backticks can hold characters beyond ASCII";
}

}  // namespace

bool Token::is_name() const {
  return kind == TokenKind::kQuotedName || (kind == TokenKind::kWord && !IsReserved(text));
}

std::string Token::Value() const {
  if (kind != TokenKind::kQuotedName && kind != TokenKind::kString) return std::string(text);
  std::string value;
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] != '\\') {
      value += text[i];
    } else if (text[++i] == 'x') {
      int code = 0;
      std::from_chars(&text[i + 1], &text[i + 3], code, 16);
      value += static_cast<char>(code);
      i += 2;
    } else {
      value += text[i] == 'n' ? '\n' : text[i];
    }
  }
  return value;
}

Lexer::Lexer(std::string_view text, const std::string& file_name) {
  CheckIsText(text, file_name);
  file_ = std::make_shared<const SourceFile>(SourceFile{file_name, Normalize(text)});
  text_ = file_->text;
  current_ = Scan();
  next_ = Scan();
}

Token Lexer::Take() {
  previous_ = current_;
  current_ = next_;
  next_ = Scan();
  return previous_;
}

bool Lexer::Accept(std::string_view text) {
  if (!At(text)) return false;
  Take();
  return true;
}

void Lexer::Expect(std::string_view text) {
  if (!Accept(text)) FailExpecting(fmt::format("'{}'", text));
}

std::string Lexer::ExpectName() {
  if (current_.is_name()) return Take().Value();
  if (current_.kind != TokenKind::kWord) FailExpecting("a name");
  Fail(fmt::format("'{0}' is a keyword; as a name, write `{0}`", current_.text));
}

void Lexer::Fail(const std::string& message) const { throw SourceError(Here(), message); }

void Lexer::FailExpecting(std::string_view what) const {
  if (current_.kind != TokenKind::kEnd) {
    Fail(fmt::format("expected {}, not '{}'", what, current_.text.substr(0, kLongestShownToken)));
  }
  const int column = previous_.column + static_cast<int>(previous_.text.size());
  throw SourceError({file_, previous_.line, column},
                    fmt::format("expected {}, but the text ends", what));
}

void Lexer::FailAt(size_t position, const std::string& message) const {
  throw SourceError({file_, line_, static_cast<int>(position - line_start_) + 1}, message);
}

char Lexer::Peek(size_t ahead) const {
  return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
}

Token Lexer::Scan() {
  const int line_before = line_;
  SkipBlanks();
  const size_t start = position_;
  Token token;
  token.line = line_;
  token.column = static_cast<int>(start - line_start_) + 1;
  token.starts_line =
      line_ != line_before && (open_brackets_.empty() || open_brackets_.back() == '{');
  token.kind = ScanToken();
  token.text = text_.substr(start, position_ - start);
  token.precedes_space = Peek() == ' ' || Peek() == '\t' || Peek() == '\n';
  return token;
}

void Lexer::SkipBlanks() {
  for (char c = Peek();; c = Peek()) {
    if (c == '#') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '\n') {
      line_start_ = ++position_;
      ++line_;
    } else if (c == ' ' || c == '\t' || c == '\f') {
      ++position_;
    } else {
      return;
    }
  }
}

TokenKind Lexer::ScanToken() {
  const char c = Peek();
  if (c == '\0') return TokenKind::kEnd;
  if (IsNameStart(c)) {
    while (IsNamePart(Peek())) ++position_;
    return TokenKind::kWord;
  }
  if (IsDigit(c) || (c == '.' && IsDigit(Peek(1)))) {
    ScanNumber();
    return TokenKind::kNumber;
  }
  if (c == '"' || c == '`') {
    ScanQuoted();
    return c == '"' ? TokenKind::kString : TokenKind::kQuotedName;
  }
  ScanSymbol();
  return TokenKind::kSymbol;
}

void Lexer::ScanNumber() {
  const size_t start = position_;
  const bool is_hex = Peek() == '0' && (Peek(1) == 'x' || Peek(1) == 'X') && IsHexDigit(Peek(2));
  if (is_hex) position_ += 2;
  const auto skip_digits = [&](bool hex) {
    while (hex ? IsHexDigit(Peek()) : IsDigit(Peek())) ++position_;
  };
  skip_digits(is_hex);
  if (Peek() == '.' && Peek(1) != '.') {
    ++position_;
    skip_digits(is_hex);
  }
  const bool has_exponent =
      std::string_view(is_hex ? "pP" : "eE").find(Peek()) != std::string::npos;
  const size_t digits_at = Peek(1) == '+' || Peek(1) == '-' ? 2 : 1;
  if (has_exponent && IsDigit(Peek(digits_at))) {
    position_ += digits_at;
    skip_digits(false);
  }
  if (IsNamePart(Peek())) {
    FailAt(start, "malformed number; a literal has no suffix, and takes its context's type");
  }
}

void Lexer::ScanQuoted() {
  const size_t start = position_++;
  const char quote = text_[start];
  for (; Peek() != quote; ++position_) {
    if (Peek() == '\n' || Peek() == '\0')
      FailAt(start, fmt::format("this {} is not closed", quote));
    if (Peek() != '\\') continue;
    const bool is_byte = Peek(1) == 'x' && IsHexDigit(Peek(2)) && IsHexDigit(Peek(3));
    if (!is_byte && std::string_view("n\\\"`").find(Peek(1)) == std::string_view::npos) {
      FailAt(position_, R"(unknown escape; there are \n, \\, \", \` and \xNN)");
    }
    ++position_;
  }
  ++position_;
}

void Lexer::ScanSymbol() {
  const std::string_view rest = text_.substr(position_);
  for (const std::string_view pair : kPairs) {
    if (!rest.starts_with(pair)) continue;
    position_ += pair.size();
    return;
  }
  const char c = rest[0];
  if (kSingles.find(c) == std::string_view::npos) FailAt(position_, DescribeStray(rest));
  if (c == '(' || c == '[' || c == '{') open_brackets_.push_back(c);
  if ((c == ')' || c == ']' || c == '}') && !open_brackets_.empty()) open_brackets_.pop_back();
  ++position_;
}

}  // namespace codegen::text
