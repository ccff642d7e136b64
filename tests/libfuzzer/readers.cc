// A libFuzzer harness for each reader of a user's bytes; CODEGEN_READER names the one that a
// program runs. A reader may only accept its input or throw Error.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "codegen/ir/text.h"
#include "codegen/records.h"
#include "codegen/target/target.h"
#include "codegen/transform/schedule.h"
#include "formats/npy.h"
#include "runtime/module/module_file.h"

namespace codegen {
namespace {

bool ExpectAcceptedOrRefused(const auto& read) {
  try {
    read();
    return true;
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

// What `read` accepts must be written in a form that it reads back as the same thing.
void ExpectRoundTrip(const std::string& bytes, const auto& read, const auto& write) {
  std::string written;
  if (!ExpectAcceptedOrRefused([&] { written = write(read(bytes)); })) return;
  const std::string again = write(read(written));
  if (again == written) return;
  std::cerr << "This:\n" << written << "\nwas read back as:\n" << again << '\n';
  std::abort();
}

// Mends a module's length and checksum, so that a mutation reaches the code behind them.
std::string Resealed(std::string bytes, bool keeps_length = false) {
  constexpr size_t kHeaderBytes = 28;
  if (bytes.size() < kHeaderBytes) return bytes;
  uint64_t length = UINT64_MAX;
  if (keeps_length) std::memcpy(&length, &bytes[kHeaderBytes - 16], sizeof(length));
  length = std::min<uint64_t>(length, bytes.size() - kHeaderBytes);
  const uint64_t seal[] = {length, XXH64(bytes.data() + kHeaderBytes, length, 0)};
  std::memcpy(&bytes[kHeaderBytes - sizeof(seal)], seal, sizeof(seal));
  return bytes;
}

}  // namespace

namespace readers {

void Ir(const std::string& bytes) {
  ExpectRoundTrip(
      bytes, [](const std::string& text) { return Parse(text); },
      [](const Program& program) { return Print(program); });
}

void Target(const std::string& bytes) {
  ExpectRoundTrip(bytes, TargetSpec::Parse, [](const TargetSpec& spec) { return spec.ToString(); });
}

void Steps(const std::string& bytes) {
  ExpectRoundTrip(bytes, Schedule::Parse, [](const Schedule& steps) { return steps.ToString(); });
}

void Npy(const std::string& bytes) { ExpectRoundTrip(bytes, cli::DecodeNpy, cli::EncodeNpy); }

void Cgm(const std::string& bytes) {
  ExpectRoundTrip(Resealed(bytes), DecodeModule, EncodeModule);
  // A model's weights follow its payload, whose length must therefore stay.
  ExpectAcceptedOrRefused(
      [&] { DecodeModuleFile({Resealed(bytes, /*keeps_length=*/true), nullptr}); });
}

void Records(const std::string& bytes) {
  std::vector<std::string> problems;
  ParseRecords(bytes, problems);
}

}  // namespace readers
}  // namespace codegen

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  codegen::readers::CODEGEN_READER({data, data + size});
  return 0;
}
