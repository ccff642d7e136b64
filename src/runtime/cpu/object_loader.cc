#include "runtime/cpu/object_loader.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <system_error>
#include <vector>

#include "codegen/runtime/driver_support.h"
#include "runtime/cpu/cpu_kernel.h"
#include "runtime/cpu/relocations.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

[[noreturn]] void RefuseObject(std::string_view reason) {
  throw Error(fmt::format("cannot load compiled code: {}", reason));
}

class LinkedObject final : public DeviceProgram {
 public:
  explicit LinkedObject(std::string_view object) : object_(object) {
    const auto header = Read<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_REL ||
        header.e_machine != kElfMachine) {
      RefuseObject("it is not an object for this processor");
    }
    for (int i = 0; i < header.e_shnum; ++i) {
      sections_.push_back(Read<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr)));
      if (sections_.back().sh_type == SHT_SYMTAB) symbol_table_ = sections_.back();
    }
    Place();
    Resolve();
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_RELA) Relocate(section);
    }
    if (mprotect(image_.get(), bytes_, PROT_READ | PROT_EXEC) != 0) FailWithErrno();
    __builtin___clear_cache(image_.get(), image_.get() + bytes_);
    object_ = {};
  }

  std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
    const auto found = functions_.find(signature.name);
    if (found == functions_.end()) RefuseObject("it lacks " + signature.name);
    return MakeCpuKernel(reinterpret_cast<TaskFunction*>(found->second), signature);
  }

 private:
  [[noreturn]] static void FailWithErrno() { RefuseObject(std::generic_category().message(errno)); }

  std::string_view Bytes(uint64_t offset, uint64_t count) const {
    if (offset > object_.size() || count > object_.size() - offset) RefuseObject("it is cut short");
    return object_.substr(offset, count);
  }
  template <typename T>
  T Read(uint64_t offset) const {
    T value;
    std::memcpy(&value, Bytes(offset, sizeof(T)).data(), sizeof(T));
    return value;
  }
  const Elf64_Shdr& Section(size_t index) const {
    if (index >= sections_.size()) RefuseObject("it names a section that it lacks");
    return sections_[index];
  }
  // Kernels do not throw, so their unwinding tables are left out.
  static bool IsLoaded(const Elf64_Shdr& section) {
    return section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_ALLOC) != 0;
  }
  size_t symbol_count() const { return symbol_table_.sh_size / sizeof(Elf64_Sym); }

  // The image starts with a stub for each symbol. A section's `sh_addr` becomes its offset there.
  void Place() {
    constexpr int64_t kMostAlignment = 4096;
    bytes_ = static_cast<int64_t>(Bytes(symbol_table_.sh_offset, symbol_table_.sh_size).size());
    static_assert(kStubBytes <= sizeof(Elf64_Sym));
    for (Elf64_Shdr& section : sections_) {
      if (!IsLoaded(section)) continue;
      if ((section.sh_flags & SHF_WRITE) != 0 || section.sh_addralign > kMostAlignment) {
        RefuseObject("it holds more than code and constants");
      }
      section.sh_addr =
          RoundUp(bytes_, std::max<int64_t>(section.sh_addralign, kAllocationPadding));
      bytes_ = section.sh_addr + Bytes(section.sh_offset, section.sh_size).size();
    }
    // The spare bytes keep a relocation at the very end inside the image.
    bytes_ += sizeof(uint64_t);
    void* image = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED) FailWithErrno();
    image_.reset(static_cast<char*>(image), [bytes = bytes_](char* at) { munmap(at, bytes); });
    for (const Elf64_Shdr& section : sections_) {
      if (!IsLoaded(section)) continue;
      Bytes(section.sh_offset, section.sh_size)
          .copy(image_.get() + section.sh_addr, section.sh_size);
    }
  }

  void Resolve() {
    const Elf64_Shdr& strings = Section(symbol_table_.sh_link);
    const std::string names(Bytes(strings.sh_offset, strings.sh_size));
    for (size_t i = 0; i < symbol_count(); ++i) {
      const auto symbol = Read<Elf64_Sym>(symbol_table_.sh_offset + i * sizeof(Elf64_Sym));
      const char* name = names.c_str() + std::min<size_t>(symbol.st_name, names.size());
      char* stub = image_.get() + i * kStubBytes;
      char* address = nullptr;
      if (symbol.st_shndx == SHN_UNDEF && i > 0) {
        // The host program need not have the math library in its global scope.
        static const SharedLibrary kMath("libm.so.6", "install the C library");
        WriteStub(stub, reinterpret_cast<uintptr_t>(kMath.Get<void()>(name)));
        address = stub;
      } else if (symbol.st_shndx < SHN_LORESERVE && IsLoaded(Section(symbol.st_shndx))) {
        address = image_.get() + sections_[symbol.st_shndx].sh_addr + symbol.st_value;
        WriteStub(stub, reinterpret_cast<uintptr_t>(address));
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) functions_[name] = address;
      }
      addresses_.push_back(address);
    }
  }

  void Relocate(const Elf64_Shdr& table) {
    const Elf64_Shdr& section = Section(table.sh_info);
    for (uint64_t at = 0; IsLoaded(section) && at < table.sh_size; at += sizeof(Elf64_Rela)) {
      const auto entry = Read<Elf64_Rela>(table.sh_offset + at);
      const size_t symbol = ELF64_R_SYM(entry.r_info);
      if (symbol >= addresses_.size() || addresses_[symbol] == nullptr ||
          entry.r_offset >= section.sh_size) {
        RefuseObject("it refers to more than code and constants");
      }
      const Relocation relocation = {
          .type = static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info)),
          .place = image_.get() + section.sh_addr + entry.r_offset,
          .symbol = reinterpret_cast<intptr_t>(addresses_[symbol]),
          .slot = reinterpret_cast<intptr_t>(image_.get() + symbol * kStubBytes + kStubSlot),
          .addend = entry.r_addend};
      if (!Apply(relocation))
        RefuseObject(fmt::format("it has a relocation of type {}", relocation.type));
    }
  }

  // Only while it is being linked.
  std::string_view object_;
  std::vector<Elf64_Shdr> sections_;
  Elf64_Shdr symbol_table_ = {};
  std::vector<char*> addresses_;

  int64_t bytes_ = 0;
  std::shared_ptr<char> image_;
  std::map<std::string, char*> functions_;
};

}  // namespace

std::unique_ptr<DeviceProgram> LoadObject(std::string_view object) {
  return std::make_unique<LinkedObject>(object);
}

}  // namespace codegen
