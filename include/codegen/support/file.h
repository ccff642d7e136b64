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

// 32 hexadecimal digits that tell contents apart, unless someone has set out to make them collide.
std::string Digest(std::string_view bytes);

}  // namespace codegen
