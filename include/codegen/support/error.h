#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace codegen {

// The base of everything this library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct SourceFile {
  std::string name;
  std::string text;
};

// A place in IR text, counted from 1. Nodes made by the builder or by a pass may have none.
struct SourceLocation {
  std::shared_ptr<const SourceFile> file;
  int line = 0;
  int column = 0;

  explicit operator bool() const { return file != nullptr; }
  // "name:line:column", or "" without a file.
  std::string ToString() const;
};

// A fault in a program. what() shows the place, the message and the line with a caret.
class SourceError : public Error {
 public:
  SourceError(SourceLocation location, std::string message);

  const SourceLocation& location() const { return location_; }
  const std::string& message() const { return message_; }

 private:
  SourceLocation location_;
  std::string message_;
};

// A valid program that a target refuses because it lacks `capability`, such as "f64" or "scatter".
class UnsupportedError : public SourceError {
 public:
  UnsupportedError(std::string capability, std::string message, SourceLocation location = {});

  const std::string& capability() const { return capability_; }

 private:
  std::string capability_;
};

// A bug in this library or in a plug-in.
class InternalError : public Error {
 public:
  explicit InternalError(const std::string& message) : Error("internal error: " + message) {}
};

}  // namespace codegen
