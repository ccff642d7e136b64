#include "testing/conform/edge_values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/float_bits.h"

namespace codegen::conform {
namespace {

std::vector<uint64_t> FloatEdges(DataType type) {
  const auto bits = [&](double value) { return FloatToBits(RoundToType(value, type), type); };
  const uint64_t infinity = bits(std::numeric_limits<double>::infinity());
  const uint64_t least_normal = bits(2) - bits(1);
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  std::vector<uint64_t> edges;
  for (const uint64_t size :
       {uint64_t{0}, uint64_t{1}, least_normal, bits(0.5) - 1, bits(0.5), bits(1), bits(2.5),
        bits(3), bits(128.5), bits(0x1p31), bits(0x1p63), infinity - 1, infinity}) {
    edges.insert(edges.end(), {size, size | sign});
  }
  // Where halves and integers end, and ties of f16 and bf16 with their neighbours.
  for (const double value : {std::nan(""), 1.5, 255.5, 257.0, 2049.0, 2051.0, 65520.0, 0x1p-25,
                             0x1p32, 0x1p64, 0x1p23 + 1}) {
    edges.push_back(bits(value));
  }
  edges.insert(edges.end(), {bits(1) + 1, bits(257) + 1, bits(2049) + 1, bits(65520) - 1});
  return edges;
}

std::vector<uint64_t> IntegerEdges(DataType type) {
  const uint64_t top = uint64_t{1} << (type.bits - 1);
  const uint64_t width = type.bits;
  std::vector<uint64_t> edges = {0, 1, 2, 3, 7, width - 1, width, width + 1, 31, 32, 33, 200};
  for (const int negative : {-1, -2, -7}) edges.push_back(negative);
  edges.insert(edges.end(), {top - 1, top, top + 1, 0x5555555555555555, 0xfedcba9876543210});
  // Carries between words, and numbers that round twice if converted by way of a wider float.
  edges.insert(edges.end(), {0xffff, 65520, 0x1000001, 0x1010001, 0xffffffff, 0x100000000,
                             0xffffffff00000000, 0x1000001000000001, 0x8000008000000001});
  for (uint64_t& edge : edges) {
    edge = WrapToType(static_cast<int64_t>(edge), type);
  }
  return edges;
}

}  // namespace

std::vector<uint64_t> EdgeValues(DataType type) {
  if (type.is_bool()) return {0, 1};
  std::vector<uint64_t> edges = type.is_float() ? FloatEdges(type) : IntegerEdges(type);
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

Scalar ScalarOf(uint64_t bits, DataType type) {
  if (type.is_float()) return FloatFromBits(bits, type);
  return type.is_signed() ? Scalar(static_cast<int64_t>(bits)) : Scalar(bits);
}

}  // namespace codegen::conform
