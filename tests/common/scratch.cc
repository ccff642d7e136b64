#include "common/scratch.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <utility>

#include "codegen/support/error.h"

namespace codegen {

ScratchFolder::ScratchFolder() {
  std::string pattern = testing::TempDir() + "codegen 'tést' XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ScopedVariable::ScopedVariable(std::string name, const std::string& value)
    : name_(std::move(name)) {
  if (const char* old = std::getenv(name_.c_str())) old_ = old;
  setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (old_) {
    setenv(name_.c_str(), old_->c_str(), 1);
  } else {
    unsetenv(name_.c_str());
  }
}

}  // namespace codegen
