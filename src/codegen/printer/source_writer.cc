#include "codegen/printer/source_writer.h"

#include <algorithm>
#include <climits>

namespace codegen {
namespace {

constexpr size_t kColumns = 100;
constexpr size_t kMinRoom = 60;

// The space at which to break `text`: after an operator or a comma, in as few brackets as can be.
size_t FindBreak(std::string_view text, size_t room) {
  size_t best = std::string_view::npos;
  int best_depth = INT_MAX;
  int depth = 0;
  for (size_t i = 0; i < text.size() && (i <= room || best_depth == INT_MAX); ++i) {
    const char c = text[i];
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    if (c != ' ' || i < room / 3 || depth > best_depth) continue;
    const bool after_operator =
        std::string_view("+-*/&|?:=").find(text[i - 1]) != std::string_view::npos;
    const bool after_pointer = text[i - 1] == '*' && text[i - 2] != ' ';
    if (text[i - 1] != ',' && (!after_operator || after_pointer)) continue;
    best = i;
    best_depth = depth;
  }
  return best;
}

}  // namespace

void SourceWriter::Line(std::string_view text) {
  const bool is_breakable = text.find_first_of("#\"\n") == std::string_view::npos &&
                            text.find("//") == std::string_view::npos;
  for (size_t indent = text.empty() ? 0 : 2 * level_;; indent = 2 * level_ + 4) {
    const size_t room = std::max(kMinRoom, kColumns - std::min(indent, kColumns));
    const size_t end =
        is_breakable && text.size() > room ? FindBreak(text, room) : std::string_view::npos;
    text_.append(indent, ' ').append(text.substr(0, end)) += '\n';
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + 1);
  }
}

std::string SourceWriter::Capture(const std::function<void()>& print) {
  std::string before = Take();
  Indent();
  print();
  Outdent();
  return std::exchange(text_, std::move(before));
}

}  // namespace codegen
