#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace codegen {

// Throws Error, naming the path and the cause, also if the file is longer than `max_bytes`.
std::string ReadFile(const std::filesystem::path& path, int64_t max_bytes = INT64_MAX);

// Replaces the file whole, or throws Error and leaves it as it was.
void WriteFileAtomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace codegen
