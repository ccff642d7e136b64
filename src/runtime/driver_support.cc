#include "codegen/runtime/driver_support.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>
#include <vector>

#include "support/disk_cache.h"

namespace codegen {
namespace {

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

// Compilers write "file:12:5:", "0:12(5):" or "file(12):". Gives 0 for any other line.
size_t LineNumberIn(std::string_view message) {
  const char* end = message.data() + message.size();
  for (size_t at = message.find_first_of(":("); at != std::string_view::npos;
       at = message.find_first_of(":(", at + 1)) {
    size_t number = 0;
    const auto [next, failure] = std::from_chars(message.data() + at + 1, end, number);
    if (failure != std::errc() || next == end) continue;
    if (*next == ':' || *next == '(' || *next == ')') return number;
  }
  return 0;
}

}  // namespace

SharedLibrary::SharedLibrary(std::string file, std::string_view advice, Unload unload)
    : file_(std::move(file)) {
  const int keep = unload == Unload::kNever ? RTLD_NODELETE : 0;
  void* handle = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL | keep);
  if (handle == nullptr) {
    throw Error(fmt::format("cannot load {} ({}){}{}", file_, dlerror(), advice.empty() ? "" : ": ",
                            advice));
  }
  handle_.reset(handle, dlclose);
}

SharedLibrary SharedLibrary::FirstOf(const std::vector<std::string>& files,
                                     std::string_view advice) {
  for (size_t i = 0;; ++i) {
    try {
      return {files.at(i), advice};
    } catch (const Error&) {
      if (i + 1 == files.size()) throw;
    }
  }
}

void* SharedLibrary::Address(const char* name, bool required) const {
  void* address = dlsym(handle_.get(), name);
  if (address == nullptr && required) throw Error(fmt::format("{} has no {}", file_, name));
  return address;
}

Error BuildFailure(std::string_view compiler, std::string_view log, std::string_view source) {
  const std::vector<std::string_view> source_lines = Lines(source);
  std::string message = fmt::format("{} rejected the generated code:", compiler);
  for (const std::string_view line : Lines(log.substr(0, log.find('\0')))) {
    message += fmt::format("\n{}", line);
    const size_t number = LineNumberIn(line);
    if (number >= 1 && number <= source_lines.size()) {
      message += fmt::format("\n{:>6} | {}", number, source_lines[number - 1]);
    }
  }
  return Error(message);
}

Tensor PointerMemory::Wrap(std::shared_ptr<Device> device, void* data, DataType type, Shape shape,
                           Shape strides, std::shared_ptr<void> owner) {
  // A view of the same form on the host, never read, says how many bytes this one spans.
  const size_t bytes = Tensor::Wrap(data, type, shape, strides).memory()->bytes();
  auto memory =
      std::make_shared<PointerMemory>(static_cast<std::byte*>(data), bytes, std::move(owner));
  return {std::move(device), std::move(memory), type, std::move(shape), std::move(strides)};
}

const void** PointerMemory::AddressesOf(std::span<const KernelArgument> arguments) {
  thread_local std::vector<const void*> addresses;
  addresses.clear();
  for (const KernelArgument& argument : arguments) {
    addresses.push_back(&argument.bits);
    if (argument.memory != nullptr) addresses.back() = &Of(*argument.memory);
  }
  return addresses.data();
}

std::string CompileCached(std::string_view key, const std::function<std::string()>& compile) {
  const std::optional<CacheEntry> entry = CacheEntry::For(fmt::format("binary {}", key));
  if (std::optional<std::string> binary = entry ? entry->Read() : std::nullopt) return *binary;
  std::string binary = compile();
  if (entry) entry->Write(binary);
  return binary;
}

}  // namespace codegen
