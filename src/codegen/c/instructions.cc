#include "codegen/c/instructions.h"

#include <fmt/core.h>

#include <bit>
#include <string_view>

namespace codegen {
namespace {

std::string InPlace(std::string_view condition, std::string_view instruction, char registers) {
  return fmt::format("#elif {}\n  __asm__(\"{}\" : \"+{}\"(a));\n  return a;\n", condition,
                     instruction, registers);
}

bool HasMaskedMove(DataType type, DataType mask) {
  return type.bits == 32 && mask.bits == 32 && type.bytes() >= 16 && type.bytes() <= 64;
}

}  // namespace

std::string WideningInstruction(DataType to, DataType from) {
  if (to.bits <= from.bits || to.bytes() < 16 || to.bytes() > 64 || from.bytes() < 4) return "";
  const auto letter = [](DataType type) { return "bwdq"[std::countr_zero(type.bits / 8U)]; };
  return fmt::format(
      "#if defined({}) && __GNUC__ >= 12\n"
      "  {} result;\n"
      "  __asm__(\"vpmov{}x{}{} %1, %0\" : \"=v\"(result) : \"vm\"(a));\n"
      "  return result;\n",
      to.bytes() == 64 ? "__AVX512BW__" : "__AVX2__", to.ToString(), from.is_signed() ? 's' : 'z',
      letter(from), letter(to));
}

std::string SquareRootInstruction(DataType type) {
  std::string text =
      "#if __has_builtin(__builtin_elementwise_sqrt)\n  return __builtin_elementwise_sqrt(a);\n";
  const char precision = type.bits == 32 ? 's' : 'd';
  if (!type.is_vector()) {
    text += InPlace("defined(__AVX__)", fmt::format("vsqrts{} %0, %0, %0", precision), 'x');
    text += InPlace("defined(__SSE2__)", fmt::format("sqrts{} %0, %0", precision), 'x');
    text += InPlace("defined(__aarch64__)", fmt::format("fsqrt %{0}0, %{0}0", precision), 'w');
    return text + InPlace("__riscv_flen >= 64", fmt::format("fsqrt.{} %0, %0", precision), 'f');
  }
  if (type.bytes() < 16 || type.bytes() > 64) return text;
  const std::string packed = fmt::format("sqrtp{} %0, %0", precision);
  text +=
      InPlace(type.bytes() == 64 ? "defined(__AVX512F__)" : "defined(__AVX__)", "v" + packed, 'v');
  if (type.bytes() > 16) return text;
  text += InPlace("defined(__SSE2__)", packed, 'x');
  return text + InPlace("defined(__aarch64__)",
                        fmt::format("fsqrt %0.{0}{1}, %0.{0}{1}", type.lanes, precision), 'w');
}

std::string ExtremeInstruction(DataType type, bool is_lesser) {
  if (!type.is_float() || type.bytes() < 16 || type.bytes() > 64) return "";
  return fmt::format(
      "#if defined({}) && !defined(__clang__)\n"
      "  {} result;\n"
      "  __asm__(\"v{}p{} %2, %1, %0\" : \"=v\"(result) : \"v\"(a), \"v\"(b));\n"
      "  return result;\n",
      type.bytes() == 64 ? "__AVX512F__" : "__AVX__", type.ToString(), is_lesser ? "min" : "max",
      type.bits == 32 ? 's' : 'd');
}

std::string HidingBody(DataType type) {
  std::string text = "#if defined(__clang__) || !defined(__GNUC__)\n  return a;\n";
  if (type.is_float() && (type.bytes() >= 16 || !type.is_vector()) && type.bytes() <= 64) {
    const std::string_view x86 = type.bytes() == 64   ? "defined(__AVX512F__)"
                                 : type.bytes() == 32 ? "defined(__AVX__)"
                                                      : "defined(__SSE2__)";
    text += InPlace(x86, "", 'v');
    if (type.bytes() <= 16) text += InPlace("defined(__aarch64__)", "", 'w');
  }
  return text + fmt::format("#else\n  __asm__(\"\" : \"+{}\"(a));\n  return a;\n#endif\n",
                            type.is_float() ? 'm' : 'r');
}

// Both clobber memory: GCC takes an operand that is larger than an array to lie outside it, and
// moves the array's other accesses past it.
std::string MaskedLoadInstruction(DataType type, DataType mask) {
  if (!HasMaskedMove(type, mask)) return "";
  if (type.bytes() < 64) {
    return R"(#if defined(__AVX2__)
  __asm__("vpmaskmovd %2, %1, %0" : "=x"(value) : "x"(mask), "m"(*at) : "memory");
)";
  }
  return R"(#if defined(__AVX512F__)
  uint16_t bits;
  __asm__("vptestmd %1, %1, %0" : "=Yk"(bits) : "v"(mask));
  __asm__("vmovdqu32 %2, %0%{%1%}%{z%}" : "=v"(value) : "Yk"(bits), "m"(*at) : "memory");
)";
}

std::string MaskedStoreInstruction(DataType type, DataType mask) {
  if (!HasMaskedMove(type, mask)) return "";
  if (type.bytes() < 64) {
    return R"(#if defined(__AVX2__)
  __asm__("vpmaskmovd %2, %1, %0" : "+m"(*at) : "x"(mask), "x"(value) : "memory");
)";
  }
  return R"(#if defined(__AVX512F__)
  uint16_t bits;
  __asm__("vptestmd %1, %1, %0" : "=Yk"(bits) : "v"(mask));
  __asm__("vmovdqu32 %2, %0%{%1%}" : "+m"(*at) : "Yk"(bits), "v"(value) : "memory");
)";
}

}  // namespace codegen
