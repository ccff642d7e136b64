#pragma once

// Ownership for LLVM's C interface.

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "codegen/support/error.h"

namespace codegen {

template <auto kDispose>
struct LlvmDisposer {
  void operator()(auto* handle) const { kDispose(handle); }
};
template <typename Ref, auto kDispose>
using LlvmHandle = std::unique_ptr<std::remove_pointer_t<Ref>, LlvmDisposer<kDispose>>;

inline std::string TakeMessage(char* message) {
  const LlvmHandle<char*, LLVMDisposeMessage> owner(message);
  return message != nullptr ? message : "";
}

// Throws Error, starting with `what`, unless `error` is success.
inline void ExpectSuccess(LLVMErrorRef error, std::string_view what) {
  if (error == nullptr) return;
  const LlvmHandle<char*, LLVMDisposeErrorMessage> message(LLVMGetErrorMessage(error));
  throw Error(std::string(what) + ": " + message.get());
}

}  // namespace codegen
