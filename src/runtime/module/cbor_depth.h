#pragma once

#include <cstddef>
#include <string_view>

namespace codegen {

// Throws Error unless every item has a definite length and at most `most` lie within each other.
// The JSON library reads CBOR by recursion with no limit. Any other fault is left for it to report.
void CheckCborDepth(std::string_view cbor, size_t most);

}  // namespace codegen
