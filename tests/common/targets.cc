#include "common/targets.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "codegen/target/target.h"

namespace codegen {

std::vector<std::string> TestTargets() {
  const char* chosen = std::getenv("CODEGEN_TEST_TARGETS");
  std::istringstream words(
      chosen != nullptr ? chosen : "c llvm opencl opengl opengl:stage=fragment opengl:version=300");
  return {std::istream_iterator<std::string>(words), {}};
}

std::vector<std::string> TestTargets(const std::string& backend) {
  std::vector<std::string> targets = TestTargets();
  std::erase_if(targets,
                [&](const auto& text) { return TargetSpec::Parse(text).backend != backend; });
  return targets;
}

std::string TargetTestName(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace codegen
