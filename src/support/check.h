#pragma once

namespace codegen {

[[noreturn]] void FailCheck(const char* condition, const char* function);

}  // namespace codegen

// Throws InternalError when an invariant of our own is broken. Never for a user's mistake.
#define CODEGEN_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::codegen::FailCheck(#condition, __func__))
