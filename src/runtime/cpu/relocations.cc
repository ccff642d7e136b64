// The formulas are those of the System V ABI for x86-64, and of ELF for the Arm 64-bit
// Architecture.

#include "runtime/cpu/relocations.h"

#include <cstring>

namespace codegen {
namespace {

template <typename T>
bool Put(char* place, int64_t value) {
  const auto narrow = static_cast<T>(value);
  std::memcpy(place, &narrow, sizeof narrow);
  return narrow == value;
}

#ifdef __aarch64__
// Sets `bits` bits of an instruction, from bit `first` on.
bool PutField(char* place, int64_t value, int first, int bits) {
  uint32_t word = 0;
  std::memcpy(&word, place, sizeof word);
  const uint32_t mask = ((uint32_t{1} << bits) - 1) << first;
  return Put<uint32_t>(place, (word & ~mask) | (static_cast<uint32_t>(value) << first & mask));
}

bool PutPage(char* place, int64_t address) {
  const int64_t pages = (address >> 12) - (reinterpret_cast<intptr_t>(place) >> 12);
  return PutField(place, pages, 29, 2) && PutField(place, pages >> 2, 5, 19);
}

bool PutPageOffset(char* place, int64_t address, int scale) {
  return PutField(place, (address & 0xfff) >> scale, 10, 12);
}
#endif

}  // namespace

void WriteStub(char* stub, uint64_t address) {
  // `ldr x16, slot; br x16`, or `jmp [slot]`.
  const uint64_t words[] = {kElfMachine == EM_AARCH64 ? 0xd61f020058000050 : 0xcccc0000000225ff,
                            address};
  std::memcpy(stub, words, sizeof words);
}

bool Apply(const Relocation& relocation) {
  char* place = relocation.place;
  [[maybe_unused]] const auto here = reinterpret_cast<intptr_t>(place);
  [[maybe_unused]] const int64_t target = relocation.symbol + relocation.addend;
  switch (relocation.type) {
#ifdef __x86_64__
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
      return Put<int32_t>(place, target - here);
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
      return Put<int32_t>(place, relocation.slot + relocation.addend - here);
#elif defined(__aarch64__)
    case R_AARCH64_PREL32:
      return Put<int32_t>(place, target - here);
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
      return target - here < 1 << 27 && here - target < 1 << 27 &&
             PutField(place, (target - here) >> 2, 0, 26);
    case R_AARCH64_ADR_PREL_PG_HI21:
      return PutPage(place, target);
    case R_AARCH64_ADR_GOT_PAGE:
      return PutPage(place, relocation.slot);
    case R_AARCH64_LD64_GOT_LO12_NC:
      return PutPageOffset(place, relocation.slot, 3);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
      return PutPageOffset(place, target, 0);
    case R_AARCH64_LDST16_ABS_LO12_NC:
      return PutPageOffset(place, target, 1);
    case R_AARCH64_LDST32_ABS_LO12_NC:
      return PutPageOffset(place, target, 2);
    case R_AARCH64_LDST64_ABS_LO12_NC:
      return PutPageOffset(place, target, 3);
    case R_AARCH64_LDST128_ABS_LO12_NC:
      return PutPageOffset(place, target, 4);
#endif
    default:
      return false;
  }
}

}  // namespace codegen
