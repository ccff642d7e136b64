#include "runtime/module/cbor_depth.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "codegen/support/error.h"

namespace codegen {

void CheckCborDepth(std::string_view cbor, size_t most) {
  // RFC 8949, section 3: an item's first byte holds its major type, and its argument or its size.
  enum MajorType : uint8_t { kBytes = 2, kText = 3, kArray = 4, kMap = 5 };
  constexpr int kOneByteFollows = 24;
  constexpr int kEightBytesFollow = 27;

  std::vector<uint64_t> items_left = {1};
  for (size_t at = 0; at < cbor.size() && !items_left.empty();) {
    const auto head = static_cast<uint8_t>(cbor[at++]);
    const int type = head >> 5;
    uint64_t argument = head & 31;
    if (argument > kEightBytesFollow) throw Error("it is malformed: an item has no length");
    if (argument >= kOneByteFollows) {
      const std::string_view bytes = cbor.substr(at, 1 << (argument - kOneByteFollows));
      at += bytes.size();
      argument = 0;
      for (const char byte : bytes) argument = argument << 8 | static_cast<uint8_t>(byte);
    }
    const uint64_t length = std::min<uint64_t>(argument, cbor.size());
    --items_left.back();
    if (type == kBytes || type == kText) at += length;
    if (type == kArray || type == kMap) items_left.push_back(type == kMap ? 2 * length : length);
    if (items_left.size() > most + 1) throw Error("it is malformed: it nests too deeply");
    while (!items_left.empty() && items_left.back() == 0) items_left.pop_back();
  }
}

}  // namespace codegen
