#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace codegen {

// Collects indented lines, and breaks the long ones.
class SourceWriter {
 public:
  void Line(std::string_view text);
  void Indent() { ++level_; }
  void Outdent() { --level_; }

  // Keeps aside the lines that `print` writes, one level further in, for Append.
  std::string Capture(const std::function<void()>& print);
  void Append(std::string_view lines) { text_ += lines; }

  std::string Take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  size_t level_ = 0;
};

}  // namespace codegen
