#pragma once

// A command is data and one function. To add one, define it in a file under commands/ and name it
// in commands/list.h.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "codegen/support/error.h"

namespace codegen::cli {

// kFailure is a mismatch or a refusal. A command that throws Error ends with it too.
enum class ExitStatus : uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

// A command line that is wrong whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Option {
  // "--target", or "FILE" for a positional argument.
  std::string name;
  // What the help calls the value. An option without one is a flag.
  std::string value_name;
  std::string help;
  bool repeats = false;
  bool required = false;

  Option Repeated() const { return {name, value_name, help, true, required}; }
  Option Required() const { return {name, value_name, help, repeats, true}; }
};

// The options that were given, by Option::name. A malformed value is a UsageError.
class CommandLine {
 public:
  using Given = std::map<std::string, std::vector<std::string>>;

  explicit CommandLine(Given given) : given_(std::move(given)) {}

  bool Has(const std::string& name) const { return given_.contains(name); }
  std::vector<std::string> Values(const std::string& name) const;
  std::string Value(const std::string& name, const std::string& fallback = "") const;
  // Neither may be negative.
  int64_t Count(const std::string& name, int64_t fallback) const;
  double Seconds(const std::string& name, double fallback) const;
  // The values of a repeated NAME=VALUE option.
  std::map<std::string, std::string> Assignments(const std::string& name) const;

 private:
  Given given_;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  // Plug-ins are loaded before this is called.
  std::function<ExitStatus(const CommandLine&)> run;
};

std::vector<Command> AllCommands();

}  // namespace codegen::cli
