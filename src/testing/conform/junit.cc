#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "codegen/testing/conform.h"

namespace codegen {
namespace {

using Verdict = CaseResult::Verdict;

// A driver's log may hold any bytes, so all but printable ASCII is replaced.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("<>&\"\n").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c >= ' ' && c <= '~' ? c : '?';
    }
  }
  return escaped;
}

std::string SuiteXml(const std::string& name, const std::vector<const CaseResult*>& results) {
  std::string xml = fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n", name,
      results.size(), std::ranges::count(results, Verdict::kFailed, &CaseResult::verdict),
      std::ranges::count(results, Verdict::kSkipped, &CaseResult::verdict));
  for (const CaseResult* result : results) {
    xml += fmt::format(R"(    <testcase classname="{}" name="{}")", name, Escaped(result->name));
    if (result->verdict == Verdict::kPassed) {
      xml += "/>\n";
      continue;
    }
    xml += fmt::format("><{} message=\"{}\"/></testcase>\n",
                       result->verdict == Verdict::kFailed ? "failure" : "skipped",
                       Escaped(result->message));
  }
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string JUnitXml(const std::string& target, const std::vector<CaseResult>& results) {
  std::map<std::string, std::vector<const CaseResult*>> features;
  for (const CaseResult& result : results) features[result.feature()].push_back(&result);
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const auto& [feature, members] : features) {
    xml += SuiteXml(Escaped(target + "." + feature), members);
  }
  return xml + "</testsuites>\n";
}

}  // namespace codegen
