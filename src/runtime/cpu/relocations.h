#pragma once

// What linking an object needs to know of this processor.

#include <elf.h>

#include <cstddef>
#include <cstdint>

namespace codegen {

#ifdef __aarch64__
inline constexpr int kElfMachine = EM_AARCH64;
#elif defined(__x86_64__)
inline constexpr int kElfMachine = EM_X86_64;
#else
inline constexpr int kElfMachine = EM_NONE;
#endif

// A stub jumps to the address in its slot, which also serves as the symbol's entry of the GOT.
inline constexpr size_t kStubBytes = 16;
inline constexpr size_t kStubSlot = 8;
void WriteStub(char* stub, uint64_t address);

struct Relocation {
  uint32_t type;
  char* place;
  int64_t symbol;
  int64_t slot;
  int64_t addend;
};

// False for a type that position-independent code of the small model does not need.
bool Apply(const Relocation& relocation);

}  // namespace codegen
