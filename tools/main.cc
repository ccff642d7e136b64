#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <new>

#include "command.h"
#include "options.h"

namespace codegen::cli {
namespace {

void AddOption(CLI::App& parser, const Option& option, CommandLine::Given& given) {
  if (option.value_name.empty()) {
    const auto set = [&given, name = option.name] { given[name] = {"true"}; };
    parser.add_flag_callback(option.name, set, option.help);
    return;
  }
  const CLI::callback_t store = [&given, name = option.name](const CLI::results_t& values) {
    given[name] = values;
    return true;
  };
  parser.add_option(option.name, store, option.help)
      ->type_name(option.name.starts_with('-') ? option.value_name : "")
      ->required(option.required)
      ->multi_option_policy(option.repeats ? CLI::MultiOptionPolicy::TakeAll
                                           : CLI::MultiOptionPolicy::Throw);
}

ExitStatus Dispatch(int argc, char** argv) {
  CLI::App app(
      "Compiles tensor functions for CPUs and GPUs, and checks them against an interpreter.",
      "codegen");
  app.set_version_flag("--version", "codegen " CODEGEN_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = AllCommands();
  CommandLine::Given given;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) AddOption(parser, option, given);
    AddOption(parser, PluginOption(), given);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kSuccess;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const CommandLine line(std::move(given));
    LoadPlugins(line);
    return command.run(line);
  }
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::kWrongUsage;
}

ExitStatus Fail(ExitStatus status, const char* prefix, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s%s\n", prefix, message);
  if (status == ExitStatus::kWrongUsage) std::fputs("Run with --help for the options.\n", stderr);
  return status;
}

ExitStatus Main(int argc, char** argv) {
  try {
    const ExitStatus status = Dispatch(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return Fail(ExitStatus::kFailure, "codegen: ", "cannot write to standard output");
  } catch (const UsageError& error) {
    return Fail(ExitStatus::kWrongUsage, "codegen: ", error.what());
  } catch (const SourceError& error) {
    // Editors look for the place at the start of the line.
    return Fail(ExitStatus::kFailure, error.location() ? "" : "codegen: ", error.what());
  } catch (const std::bad_alloc&) {
    return Fail(ExitStatus::kFailure, "codegen: ", "out of memory");
  } catch (const std::exception& error) {
    return Fail(ExitStatus::kFailure, "codegen: ", error.what());
  }
}

}  // namespace
}  // namespace codegen::cli

int main(int argc, char** argv) { return static_cast<int>(codegen::cli::Main(argc, argv)); }
