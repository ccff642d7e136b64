#include "testing/examiner.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "codegen/codegen/backend.h"
#include "codegen/ir/text.h"
#include "codegen/testing/blame.h"
#include "testing/fuzz/random_function.h"
#include "testing/step_count.h"

namespace codegen {
namespace {

using Kind = Finding::Kind;

// Requests beside the two depths.
constexpr char kProbe = '?';
constexpr char kGenerate = 'g';

constexpr int64_t kMinStepLimit = int64_t{1} << 26;
constexpr int64_t kStepsPerElement = 4096;
// Of the source. Above this, interpreting the lowered function would take most of a batch's time.
constexpr int64_t kMaxStepsToCheckLowered = int64_t{1} << 18;

// Three lines, and then the rest.
struct Message {
  char kind;
  int64_t ticket = 0;
  std::string note = {};
  std::string body = {};

  std::string Encode() const { return fmt::format("{}\n{}\n{}\n{}", kind, ticket, note, body); }
  static Message Decode(const std::string& text) {
    const size_t note = text.find('\n', 2) + 1;
    const size_t body = text.find('\n', note) + 1;
    return {text[0], std::stoll(text.substr(2, note - 3)), text.substr(note, body - 1 - note),
            text.substr(body)};
  }
};

std::string EncodeCase(const TestCase& test) {
  std::string text = fmt::format("{} {:d} {}\n", test.seed, test.is_specialized, test.sizes.size());
  for (const auto& [name, value] : test.sizes) text += fmt::format("{} {}\n", value, name);
  const Program program{{test.func}, test.schedule.intrinsics};
  return text + test.schedule.ToString() + '\0' + Print(program);
}

TestCase DecodeCase(const std::string& text, const Arguments& arguments) {
  TestCase test;
  std::istringstream stream(text);
  size_t count = 0;
  stream >> test.seed >> test.is_specialized >> count;
  for (std::string name; count > 0; --count) {
    int64_t value = 0;
    std::getline(stream >> value >> std::ws, name);
    test.sizes[name] = value;
  }
  std::string schedule;
  std::getline(stream, schedule, '\0');
  test.schedule = Schedule::Parse(schedule);
  const Program program = Parse(text.substr(text.find('\0') + 1), "function");
  test.func = program.functions.at(0);
  test.schedule.intrinsics = program.intrinsics;
  for (const Param& param : test.func.params) {
    if (const auto found = arguments.find(param.name()); found != arguments.end()) {
      test.arguments.insert(*found);
    }
  }
  return test;
}

Checker MakeChecker(const TestCase& test) {
  CheckOptions options;
  std::vector<Arguments> sets = ArgumentSetsOf(test);
  // Shrinking a loop's condition can make it endless.
  options.max_steps = kMinStepLimit;
  for (const auto& [name, argument] : sets[0]) {
    if (const auto* tensor = std::get_if<Tensor>(&argument)) {
      options.max_steps += kStepsPerElement * tensor->size();
    }
  }
  return {test.func, std::move(sets), options};
}

BuildOptions OptionsOf(const TestCase& test) {
  BuildOptions options{.schedules = {{test.func.name, test.schedule}}};
  if (!test.is_specialized) return options;
  std::vector<Var> sizes = test.func.symbols;
  for (const Param& param : test.func.params) {
    if (param.scalar && param.scalar.type() == kIndex) sizes.push_back(param.scalar);
  }
  for (const Var& size : sizes) {
    if (test.sizes.contains(size->name)) options.sizes[size->name] = test.sizes.at(size->name);
  }
  return options;
}

std::string FlawOf(const LoweredFunc& func) {
  try {
    Verify(func);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

// Returns what went wrong, if anything. The fully lowered function is interpreted too, since a
// stray read or a race seldom shows in the results.
std::string BuildAndRun(Checker& checker, const Target& target, BuildOptions options,
                        const std::vector<Helper>& intrinsics, bool is_small) {
  LoweredFunc lowered = checker.func();
  options.after_pass = [&](const std::string&, const LoweredFunc& func) { lowered = func; };
  try {
    const Module module = Build({{checker.func()}, intrinsics}, target, options);
    Verify(lowered);
    const CheckReport report =
        is_small ? checker.Check(lowered, target.flushes_denormals) : CheckReport{};
    return report.passed() ? checker.Check(module).failure : report.failure;
  } catch (const UnsupportedError&) {
    // What a pass has broken can look like something that the target lacks.
    if (std::string flaw = FlawOf(lowered); !flaw.empty()) return flaw;
    throw;
  } catch (const InterpretError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

Finding Examine(const TestCase& test, const Target& target, Examiner::Depth depth) {
  try {
    Checker checker = MakeChecker(test);
    const BuildOptions options = OptionsOf(test);
    std::string failure;
    if (depth == Examiner::Depth::kWhole) {
      const bool is_small =
          !TakesMoreSteps(test.func, checker.arguments().front(), kMaxStepsToCheckLowered);
      failure = BuildAndRun(checker, target, options, test.schedule.intrinsics, is_small);
      if (failure.empty()) return {};
    }
    const Blame blame = FindBlame(checker, target, options);
    if (blame.kind == Blame::Kind::kPass) return {{}, Kind::kPassFailed, blame.pass, blame.failure};
    if (failure.empty()) return {};
    const bool is_known = blame.kind == Blame::Kind::kNoPass;
    return {{}, is_known ? Kind::kBackendFailed : Kind::kFailedSomewhere, "", failure};
  } catch (const UnsupportedError& error) {
    return {{}, Kind::kRefused, error.capability(), error.message()};
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    return {{}, Kind::kMeaningless, "", error.what()};
  }
}

}  // namespace

std::vector<Arguments> ArgumentSetsOf(const TestCase& test) {
  if (!test.arguments.empty()) return {test.arguments};
  std::vector<Arguments> sets;
  for (const InputStyle style : CheckOptions{}.styles) {
    sets.push_back(MakeArguments(test.func, test.sizes, style, test.seed));
  }
  return sets;
}

Examiner::Examiner(std::string target, Arguments arguments, const WorkerOptions& options)
    : target_(std::move(target)),
      arguments_(std::move(arguments)),
      pool_(options.jobs, options.timeout_seconds,
            [this](const std::string& request) { return Serve(request); }) {
  pool_.Submit(Message{kProbe}.Encode());
  if (const WorkerPool::Outcome outcome = pool_.Next(); !outcome.reply)
    throw Error(outcome.failure);
}

void Examiner::Submit(int64_t ticket, const TestCase& test, Depth depth) {
  pool_.Submit(Message{static_cast<char>(depth), ticket, "", EncodeCase(test)}.Encode());
}

void Examiner::SubmitRandom(uint64_t seed) {
  pool_.Submit(Message{kGenerate, static_cast<int64_t>(seed)}.Encode());
}

std::string Examiner::Serve(const std::string& request) const {
  const Message message = Message::Decode(request);
  if (message.kind == kGenerate) return EncodeCase(RandomTestCase(message.ticket));
  const Target target = ResolveTarget(target_);
  if (message.kind == kProbe) {
    return Build(Parse("func nothing() {}"), target).device()->info().name;
  }
  const Finding finding =
      Examine(DecodeCase(message.body, arguments_), target, static_cast<Depth>(message.kind));
  return Message{static_cast<char>('0' + static_cast<int>(finding.kind)), 0, finding.subject,
                 finding.message}
      .Encode();
}

Examiner::Result Examiner::Next() {
  while (true) {
    const WorkerPool::Outcome outcome = pool_.Next();
    const auto [kind, ticket, crash, body] = Message::Decode(outcome.request);
    if (kind == kGenerate) {
      if (!outcome.reply) {
        return {ticket,
                {RandomFunction(ticket), Kind::kFailedSomewhere, "",
                 "choosing a schedule " + outcome.failure}};
      }
      pool_.Submit(Message{static_cast<char>(Depth::kWhole), ticket, "", *outcome.reply}.Encode());
      continue;
    }
    if (!outcome.reply && kind == static_cast<char>(Depth::kWhole)) {
      // Another worker sees whether the passes are sound, and the note keeps what happened here.
      std::string note = outcome.failure;
      std::ranges::replace(note, '\n', ' ');
      pool_.Submit(Message{static_cast<char>(Depth::kPasses), ticket, note, body}.Encode());
      continue;
    }
    Finding finding{DecodeCase(body, arguments_), Kind::kFailedSomewhere, "", outcome.failure};
    if (!outcome.reply) return {ticket, std::move(finding)};
    const Message reply = Message::Decode(*outcome.reply);
    finding = {std::move(finding.test), static_cast<Kind>(reply.kind - '0'), reply.note,
               reply.body};
    if (!crash.empty() && finding.kind == Kind::kPassed) {
      finding = {std::move(finding.test), Kind::kBackendFailed, "", crash};
    }
    return {ticket, std::move(finding)};
  }
}

}  // namespace codegen
