// Each file in regressions/ is a reduced function that the fuzzer once found a fault with. Comments
// in it give the `targets` that showed the fault, and any `sizes`, `steps` and `seed`.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <sstream>

#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "common/environment.h"
#include "common/targets.h"
#include "testing/examiner.h"

namespace codegen {
namespace {

// The rest of the line that starts with "# name: ".
std::string Setting(const std::string& text, const std::string& name) {
  const std::string start = "\n# " + name + ": ";
  const size_t at = text.find(start);
  if (at == std::string::npos) return "";
  return text.substr(at + start.size(), text.find('\n', at + 1) - at - start.size());
}

std::vector<std::string> WordsOf(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

TestCase ReadRegression(const std::string& text) {
  TestCase test{Parse(text).functions.at(0), Schedule::Parse(Setting(text, "steps"))};
  for (const std::string& size : WordsOf(Setting(text, "sizes"))) {
    test.sizes[size.substr(0, size.find('='))] = std::stoll(size.substr(size.find('=') + 1));
  }
  test.sizes = CompleteSizes(test.func, test.sizes);
  if (const std::string seed = Setting(text, "seed"); !seed.empty()) test.seed = std::stoull(seed);
  test.is_specialized = Setting(text, "specialized") == "yes";
  return test;
}

using Regressions = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(Regressions, TestTargets());

// A full run also tries each function on the other targets, which may refuse it.
TEST_P(Regressions, StayFixed) {
  struct Submitted {
    std::string file;
    bool must_run;
  };
  std::vector<Submitted> submitted;
  Examiner examiner(GetParam(), {}, {});
  for (const auto& file :
       std::filesystem::directory_iterator(SourceDir() / "tests/fuzz/regressions")) {
    const std::string text = ReadFile(file.path());
    const bool is_named = std::ranges::count(WordsOf(Setting(text, "targets")), GetParam()) > 0;
    if (!is_named && !IsFullRun()) continue;
    examiner.Submit(std::ssize(submitted), ReadRegression(text), Examiner::Depth::kWhole);
    submitted.push_back({file.path().filename(), is_named});
  }
  while (examiner.pending() > 0) {
    const auto [ticket, finding] = examiner.Next();
    if (finding.kind == Finding::Kind::kRefused && !submitted[ticket].must_run) continue;
    EXPECT_EQ(finding.kind, Finding::Kind::kPassed)
        << submitted[ticket].file << ": " << finding.ToString();
  }
}

}  // namespace
}  // namespace codegen
