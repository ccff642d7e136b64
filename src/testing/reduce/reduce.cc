#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>
#include <unordered_set>

#include "codegen/ir/text.h"
#include "codegen/testing/fuzz.h"
#include "ir/analysis.h"
#include "testing/examiner.h"
#include "testing/reduce/candidates.h"
#include "testing/step_count.h"

namespace codegen {
namespace {

// The start of a message without its numbers and names, which change as a function shrinks.
std::string GistOf(const std::string& message) {
  if (message.find(" elements differ") != std::string::npos) return "differ";
  for (const char* gist : {"a race", "out of range", "never written"}) {
    if (message.find(gist) != std::string::npos) return gist;
  }
  std::string letters;
  bool is_quoted = false;
  for (const char c : message.substr(0, message.find('\n'))) {
    if (c == '\'') is_quoted = !is_quoted;
    if (!is_quoted && std::isalpha(static_cast<unsigned char>(c)) != 0) letters += c;
  }
  return letters.substr(0, 24);
}

bool FailAlike(const Finding& smaller, const Finding& known) {
  // A run that has become short enough to blame now names someone.
  if (known.kind == Finding::Kind::kFailedSomewhere && smaller.kind != known.kind) {
    return smaller.failed();
  }
  return smaller.kind == known.kind && smaller.subject == known.subject &&
         GistOf(smaller.message) == GistOf(known.message);
}

// Every change that is kept lowers this, so the search ends.
auto WeightOf(const TestCase& test) {
  int64_t nodes = 0;
  ForEachExpr(test.func.body, [&](const Expr& expr) {
    nodes += expr->kind == ExprKind::kIntImm || expr->kind == ExprKind::kFloatImm ? 1 : 2;
  });
  const std::string text = Print(test.func);
  int64_t sizes = 0;
  for (const auto& [name, value] : test.sizes) sizes += std::abs(value);
  return std::tuple(test.schedule.steps.size() + (test.is_specialized ? 1 : 0),
                    nodes + 8 * std::ranges::count(text, '\n'), text.size(), sizes);
}

std::string KeyOf(const TestCase& test) {
  std::string key = Print(test.func) + test.schedule.ToString() + (test.is_specialized ? "s" : "");
  for (const auto& [name, value] : test.sizes) key += " " + std::to_string(value);
  return key;
}

bool RunsLong(TestCase test) {
  constexpr int64_t kManySteps = int64_t{1} << 20;
  std::erase_if(test.arguments, [&](const auto& argument) {
    return std::ranges::count(test.func.params, argument.first, &Param::name) == 0;
  });
  return std::ranges::any_of(ArgumentSetsOf(test), [&](const Arguments& arguments) {
    return TakesMoreSteps(test.func, arguments, kManySteps);
  });
}

std::vector<TestCase> WithFewerSteps(const TestCase& test) {
  std::vector<TestCase> cases(2, test);
  cases[0].is_specialized = false;
  cases[1].schedule.steps.clear();
  for (auto i = std::ssize(test.schedule.steps); i-- > 0;) {
    std::vector<ScheduleStep>& steps = cases.emplace_back(test).schedule.steps;
    steps.erase(steps.begin() + i);
  }
  return cases;
}

std::vector<TestCase> WithSmallerSizes(const TestCase& test) {
  std::vector<TestCase> cases;
  if (!test.arguments.empty()) return cases;
  for (const auto& [name, value] : test.sizes) {
    for (const int64_t smaller :
         {int64_t{1}, int64_t{2}, int64_t{5}, value / 8, value / 2, value - 1}) {
      cases.emplace_back(test).sizes[name] = smaller;
    }
  }
  return cases;
}

class Reducer {
 public:
  Reducer(Examiner& examiner, Finding first, const std::function<void(const Finding&)>& report)
      : examiner_(examiner), best_(std::move(first)), report_(report) {}

  Finding Run() {
    // Sizes come last unless they make each try slow, since a failure may hang on rare values.
    const Change order[] = {Change::kSchedule, Change::kStatement, Change::kExpression,
                            Change::kBuffer, Change::kSize};
    if (IsLarge()) Sweep(Change::kSize);
    for (bool has_shrunk = true; has_shrunk;) {
      has_shrunk = false;
      for (const Change change : order) has_shrunk |= Sweep(change);
    }
    return std::move(best_);
  }

 private:
  bool IsLarge() const {
    return std::ranges::any_of(best_.test.sizes,
                               [](const auto& size) { return size.second > 256; });
  }

  // None beyond the last.
  std::optional<TestCase> Candidate(Change change, int64_t number) const {
    TestCase test = best_.test;
    if (change == Change::kSchedule || change == Change::kSize) {
      const std::vector<TestCase> cases =
          change == Change::kSize ? WithSmallerSizes(test) : WithFewerSteps(test);
      return number < std::ssize(cases) ? std::optional(cases[number]) : std::nullopt;
    }
    const std::optional<LoweredFunc> func =
        ChangeFunction(test.func, change, number, test.arguments.empty());
    if (!func) return std::nullopt;
    if (func->body) test.func = TrimSignature(*func);
    return test;
  }

  bool IsWorthTrying(TestCase& test) const {
    try {
      Verify(test.func);
      if (test.arguments.empty()) test.sizes = CompleteSizes(test.func, test.sizes);
      if (WeightOf(test) >= WeightOf(best_.test) || keys_.contains(KeyOf(test))) return false;
      // Many changes make a loop endless, which a worker would take far longer to find out.
      return !Contains(test.func.body, StmtKind::kWhile) || !RunsLong(test) || RunsLong(best_.test);
    } catch (const Error&) {
      return false;
    }
  }

  // Tries each change of one kind, as many at a time as there are workers. Of those that still
  // fail it keeps the first, so the result does not depend on their number.
  bool Sweep(Change change) {
    const bool needs_backend = best_.kind != Finding::Kind::kPassFailed;
    const auto depth = needs_backend ? Examiner::Depth::kWhole : Examiner::Depth::kPasses;
    bool has_shrunk = false;
    for (int64_t number = 0;;) {
      std::map<int64_t, std::string> keys;
      for (; examiner_.pending() < examiner_.workers(); ++number) {
        std::optional<TestCase> test = Candidate(change, number);
        if (!test) break;
        if (!IsWorthTrying(*test)) continue;
        keys[number] = KeyOf(*test);
        examiner_.Submit(number, *test, depth);
      }
      if (keys.empty()) return has_shrunk;
      std::map<int64_t, Finding> failing;
      while (examiner_.pending() > 0) {
        auto [ticket, finding] = examiner_.Next();
        if (FailAlike(finding, best_)) {
          failing.emplace(ticket, std::move(finding));
        } else {
          keys_.insert(keys[ticket]);
        }
      }
      if (failing.empty()) continue;
      number = failing.begin()->first;
      best_ = std::move(failing.begin()->second);
      has_shrunk = true;
      if (report_) report_(best_);
    }
  }

  Examiner& examiner_;
  Finding best_;
  const std::function<void(const Finding&)>& report_;
  // Of the cases that are known not to fail.
  std::unordered_set<std::string> keys_;
};

}  // namespace

Finding Reduce(const TestCase& test, const std::string& target,
               const std::function<void(const Finding&)>& report, const WorkerOptions& options) {
  Examiner examiner(target, test.arguments, options);
  TestCase whole = test;
  if (test.arguments.empty()) whole.sizes = CompleteSizes(test.func, test.sizes);
  examiner.Submit(0, whole, Examiner::Depth::kWhole);
  Finding first = examiner.Next().finding;
  if (first.kind == Finding::Kind::kPassed) {
    // A later pass can hide what an earlier one broke.
    examiner.Submit(0, whole, Examiner::Depth::kPasses);
    first = examiner.Next().finding;
  }
  return first.failed() ? Reducer(examiner, std::move(first), report).Run() : first;
}

}  // namespace codegen
