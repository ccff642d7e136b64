#include <utility>

#include "call.h"
#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/testing/check.h"
#include "interrupts.h"

namespace codegen::python {
namespace {

using Source = std::variant<Program, LoweredFunc>;
using Records = std::optional<std::filesystem::path>;
using Schedules = std::map<std::string, std::string>;

Program ProgramOf(const Source& source) {
  const auto* func = std::get_if<LoweredFunc>(&source);
  return func != nullptr ? Program{{*func}} : std::get<Program>(source);
}

BuildOptions OptionsOf(const std::optional<Sizes>& sizes, const std::optional<Schedules>& schedules,
                       const Records& records) {
  BuildOptions options = {
      .sizes = sizes.value_or(Sizes()), .records = records, .poll = PollSignals};
  for (const auto& [name, steps] : schedules.value_or(Schedules())) {
    options.schedules[name] = Schedule::Parse(steps);
  }
  return options;
}

Module BuildUnlessInterrupted(const Program& program, const Target& target,
                              const BuildOptions& given) {
  const auto module = std::make_shared<std::optional<Module>>();
  RunAbandonably([=](const std::function<void()>& poll) {
    BuildOptions options = given;
    options.poll = poll;
    module->emplace(Build(program, target, options));
  });
  return module->value();
}

std::vector<Parameter> ParametersOf(const LoweredFunc& func) {
  std::vector<Parameter> parameters;
  for (const Param& param : func.params) {
    if (!param.buffer) {
      parameters.push_back({param.name(), param.scalar.type(), false, Access::kIn, {}});
      continue;
    }
    parameters.push_back({param.name(), param.buffer->type, true, param.access, {}});
    for (const Expr& extent : param.buffer->physical_shape()) {
      parameters.back().shape.push_back(Print(extent));
    }
  }
  return parameters;
}

Program Collect(std::vector<LoweredFunc> functions) {
  std::set<std::string> names;
  for (const LoweredFunc& func : functions) {
    if (!names.insert(func.name).second) throw Error("two functions are named '" + func.name + "'");
  }
  return {std::move(functions)};
}

void BindPrograms(nb::module_& m) {
  nb::class_<LoweredFunc>(m, "LoweredFunc", "One function of the IR. `str` gives its text.")
      .def_ro("name", &LoweredFunc::name)
      .def_prop_ro("parameters", &ParametersOf, nb::rv_policy::copy)
      .def_prop_ro("symbols",
                   [](const LoweredFunc& self) {
                     std::vector<std::string> names;
                     for (const Var& symbol : self.symbols) names.push_back(symbol->name);
                     return names;
                   })
      .def("__str__", [](const LoweredFunc& self) { return Print(self); })
      .def("__repr__", [](const LoweredFunc& self) { return "<LoweredFunc " + self.name + ">"; });

  nb::class_<Program>(m, "Program", "Functions of the IR, by name. `str` gives their text.")
      .def(
          "__init__",
          [](Program* self, std::vector<LoweredFunc> functions) {
            new (self) Program(Collect(std::move(functions)));
          },
          "functions"_a)
      .def_prop_ro(
          "functions", [](const Program& self) { return self.functions; }, nb::rv_policy::copy)
      .def(
          "__getitem__", [](const Program& self, const std::string& name) { return self[name]; },
          "name"_a)
      .def("__str__", [](const Program& self) { return Print(self); });

  m.def(
      "parse", [](const std::string& text, const std::string& name) { return Parse(text, name); },
      "text"_a, "file_name"_a = "<text>", WithoutGil(),
      "Parses and verifies IR text. `file_name` is for the messages of SourceError.");
  m.def("parse_file", &ParseFile, "path"_a, WithoutGil(), "Parses and verifies a file of IR.");
}

// Every module is checked in one call, so no Checker is ever shared between threads.
std::vector<CheckReport> CheckModules(const LoweredFunc& func, const std::vector<Module>& modules,
                                      const Sizes& sizes, uint64_t seed,
                                      const std::optional<nb::dict>& arguments) {
  const std::vector<Parameter> parameters = ParametersOf(func);
  std::optional<CallArguments> call;
  if (arguments) call.emplace(func.name, parameters, HostDevice(), nb::tuple(), *arguments);
  const nb::gil_scoped_release release;
  const CheckOptions options = {.sizes = sizes, .seed = seed, .poll = PollSignals};
  Checker checker = call ? Checker(func, {call->ByName()}, options) : Checker(func, options);
  std::vector<CheckReport> reports;
  reports.reserve(modules.size());
  for (const Module& module : modules) reports.push_back(checker.Check(module));
  return reports;
}

void BindChecks(nb::module_& m) {
  nb::class_<CheckReport>(m, "CheckReport", "How compiled code compared with the interpreter.")
      .def_prop_ro("passed", &CheckReport::passed)
      .def_ro("compared", &CheckReport::compared, "The number of elements compared.")
      .def_ro("mismatches", &CheckReport::mismatches)
      .def_prop_ro(
          "error", [](const CheckReport& self) { return self.worst.error; },
          "The error that is largest in relation to its bound.")
      .def_prop_ro("bound", [](const CheckReport& self) { return self.worst.bound; })
      .def("__repr__", &CheckReport::ToString);
  m.def(
      "check_modules", &CheckModules, "func"_a, "modules"_a, "sizes"_a, "seed"_a,
      "arguments"_a.none(),
      nb::sig("def check_modules(func: LoweredFunc, modules: list[Module], sizes: dict[str, int], "
              "seed: int, arguments: dict[str, object] | None) -> list[CheckReport]"));
}

}  // namespace

void BindCompiler(nb::module_& m) {
  BindPrograms(m);
  BindChecks(m);
  m.def(
      "build",
      [](const Source& program, const std::string& target, const std::optional<Sizes>& sizes,
         const std::optional<Schedules>& schedules, const Records& records) {
        return BuildUnlessInterrupted(ProgramOf(program), ResolveTarget(target),
                                      OptionsOf(sizes, schedules, records));
      },
      "program"_a, "target"_a, nb::kw_only(), "sizes"_a = nb::none(), "schedules"_a = nb::none(),
      "records"_a = nb::none(), WithoutGil(),
      "Compiles for a target such as \"llvm\" or \"opengl:stage=fragment\", for all shapes.\n\n"
      "`sizes` are likely values of symbols, which get a variant of their own. `schedules` gives,\n"
      "by function name, steps such as \"split i 8; vectorize i_in\". `records` is the file of\n"
      "tuning records, if not the user's own, or \"\" for none.");
  m.def(
      "emit",
      [](const Source& program, const std::string& target, const std::optional<Sizes>& sizes,
         const std::optional<Schedules>& schedules, const Records& records) {
        return Emit(ProgramOf(program), ResolveTarget(target),
                    OptionsOf(sizes, schedules, records));
      },
      "program"_a, "target"_a, nb::kw_only(), "sizes"_a = nb::none(), "schedules"_a = nb::none(),
      "records"_a = nb::none(), WithoutGil(),
      "The source that `build` would generate. It needs no driver.");
  m.def("backends", &BackendNames, WithoutGil(), "The names of the backends, plug-ins' included.");
  m.def("load_plugin", &LoadPlugin, "path"_a, WithoutGil(),
        "Loads a shared library that registers backends. Loading it again does nothing.");
}

}  // namespace codegen::python
