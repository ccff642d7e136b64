#include "codegen/support/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "support/check.h"

namespace codegen {
namespace {

// A generated file can hold a whole program on one line, so only a window of it is shown.
constexpr size_t kExcerptRadius = 100;

std::string_view LineOf(std::string_view text, int line) {
  for (int i = 1; i < line; ++i) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string Describe(const SourceLocation& location, const std::string& message) {
  if (!location) return message;
  std::string_view line = LineOf(location.file->text, location.line);
  size_t column = std::min(static_cast<size_t>(std::max(location.column, 1) - 1), line.size());
  const size_t skipped = column > kExcerptRadius ? column - kExcerptRadius : 0;
  line = line.substr(skipped, 2 * kExcerptRadius);
  column -= skipped;
  std::string indent;
  for (const char c : line.substr(0, column)) indent += c == '\t' ? '\t' : ' ';
  return fmt::format("{}: {}\n{}\n{}^", location.ToString(), message, line, indent);
}

}  // namespace

std::string SourceLocation::ToString() const {
  return file ? fmt::format("{}:{}:{}", file->name, line, column) : "";
}

SourceError::SourceError(SourceLocation location, std::string message)
    : Error(Describe(location, message)),
      location_(std::move(location)),
      message_(std::move(message)) {}

UnsupportedError::UnsupportedError(std::string capability, std::string message,
                                   SourceLocation location)
    : SourceError(std::move(location), std::move(message)), capability_(std::move(capability)) {}

void FailCheck(const char* condition, const char* function) {
  throw InternalError(fmt::format("{} does not hold in {}", condition, function));
}

}  // namespace codegen
