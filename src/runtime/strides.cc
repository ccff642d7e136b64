#include "runtime/strides.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/support/error.h"

namespace codegen {
namespace {

using Extents = std::span<const int64_t>;

bool IsTensorType(DataType type) {
  // For each code, the widths that it has.
  static constexpr auto kWidths = [] {
    std::array<uint8_t, UINT8_MAX + 1> widths = {};
    for (const DataType each : kTensorTypes) widths[static_cast<int>(each.code)] |= each.bits;
    return widths;
  }();
  return type.lanes == 1 && std::has_single_bit(type.bits) &&
         (kWidths[static_cast<int>(type.code)] & type.bits) != 0;
}

bool HasNoElements(Extents shape) {
  return std::find(shape.begin(), shape.end(), 0) != shape.end();
}

// Calls `visit` with each element's offsets under two lists of strides, in row-major order.
template <typename Visit>
void ForEachOffset(Extents shape, Extents a, Extents b, int64_t at_a, int64_t at_b,
                   const Visit& visit) {
  if (shape.empty()) return visit(at_a, at_b);
  if (shape.size() == 1) {
    for (int64_t i = 0; i < shape[0]; ++i) visit(at_a + i * a[0], at_b + i * b[0]);
    return;
  }
  for (int64_t i = 0; i < shape[0]; ++i) {
    ForEachOffset(shape.subspan(1), a.subspan(1), b.subspan(1), at_a + i * a[0], at_b + i * b[0],
                  visit);
  }
}

// The sorted offsets of a view's elements, in units of `scale` from `origin`.
std::vector<int64_t> SortedOffsets(Extents shape, Extents strides, int64_t origin, int64_t scale) {
  Shape moving(shape.begin(), shape.end());
  for (size_t i = 0; i < moving.size(); ++i) {
    if (strides[i] == 0) moving[i] = 1;
  }
  std::vector<int64_t> offsets;
  ForEachOffset(moving, strides, strides, 0, 0,
                [&](int64_t at, int64_t) { offsets.push_back(origin + at * scale); });
  if (!std::is_sorted(offsets.begin(), offsets.end())) std::sort(offsets.begin(), offsets.end());
  return offsets;
}

template <size_t kBytes>
void CopyEach(const Tensor& to, const Tensor& from) {
  std::byte* to_data = to.host_data();
  const std::byte* from_data = from.host_data();
  ForEachOffset(to.shape(), to.strides(), from.strides(), 0, 0, [=](int64_t a, int64_t b) {
    std::memcpy(to_data + a * int64_t{kBytes}, from_data + b * int64_t{kBytes}, kBytes);
  });
}

}  // namespace

std::string DescribeShape(DataType type, Extents shape) {
  return fmt::format("{}[{}]", type.ToString(), fmt::join(shape, ", "));
}

void CheckShape(DataType type, Extents shape) {
  const auto refuse = [&](std::string_view reason) {
    throw Error(fmt::format("cannot make a tensor {}: {}", DescribeShape(type, shape), reason));
  };
  if (!IsTensorType(type)) {
    refuse("no tensor holds that type");
  }
  if (shape.size() > kMaxRank) refuse(fmt::format("the rank is at most {}", kMaxRank));
  // Zeros are passed over, so that the dense strides of an empty tensor cannot overflow either.
  int64_t bytes = type.bytes();
  for (const int64_t extent : shape) {
    if (extent < 0) refuse("an extent is negative");
    if (extent > 0 && (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > kMaxTensorBytes)) {
      refuse("it is too large to allocate");
    }
  }
}

Shape DenseStrides(Extents shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    strides[i] = stride;
    stride *= std::max<int64_t>(shape[i], 1);
  }
  return strides;
}

ByteRange RangeOf(DataType type, Extents shape, Extents strides) {
  if (HasNoElements(shape)) return {};
  ByteRange range{0, type.bytes()};
  for (size_t i = 0; i < shape.size(); ++i) {
    int64_t reach = 0;
    const bool fits = !__builtin_mul_overflow((shape[i] - 1) * type.bytes(), strides[i], &reach) &&
                      reach >= -kMaxTensorBytes && reach <= kMaxTensorBytes;
    if (fits) (reach < 0 ? range.begin : range.end) += reach;
    if (!fits || range.size() > kMaxTensorBytes) {
      throw Error(fmt::format("{} with strides [{}] is too large to address",
                              DescribeShape(type, shape), fmt::join(strides, ", ")));
    }
  }
  return range;
}

bool SamePlacement(Extents shape, Extents a, Extents b) {
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1 && a[i] != b[i]) return HasNoElements(shape);
  }
  return true;
}

bool OverlapsItself(Extents shape, Extents strides) {
  if (HasNoElements(shape)) return false;
  std::vector<std::pair<int64_t, int64_t>> steps;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1) steps.emplace_back(std::abs(strides[i]), shape[i]);
  }
  std::sort(steps.begin(), steps.end());
  int64_t reach = 0;
  int64_t count = 1;
  bool nested = true;
  for (const auto& [stride, extent] : steps) {
    if (stride == 0) return true;
    nested = nested && stride > reach;
    reach += stride * (extent - 1);
    count *= extent;
  }
  if (nested) return false;
  if (count > reach + 1) return true;
  const std::vector<int64_t> offsets = SortedOffsets(shape, strides, 0, 1);
  return std::adjacent_find(offsets.begin(), offsets.end()) != offsets.end();
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const Memory::Address base_a = a.memory()->address();
  const Memory::Address base_b = b.memory()->address();
  if (base_a.space != base_b.space || a.size() == 0 || b.size() == 0) return false;
  // From here on, addresses count from a's first element.
  const auto first_b =
      static_cast<int64_t>(base_b.offset - base_a.offset) + b.byte_offset() - a.byte_offset();
  const ByteRange range_a = RangeOf(a);
  const ByteRange range_b = RangeOf(b);
  if (range_a.end <= first_b + range_b.begin || first_b + range_b.end <= range_a.begin)
    return false;
  if (first_b == 0 || (a.is_dense() && b.is_dense())) return true;

  const int width_a = a.type().bytes();
  const int width_b = b.type().bytes();
  const std::vector<int64_t> in_a = SortedOffsets(a.shape(), a.strides(), 0, width_a);
  const std::vector<int64_t> in_b = SortedOffsets(b.shape(), b.strides(), first_b, width_b);
  for (size_t i = 0, j = 0; i < in_a.size() && j < in_b.size();) {
    if (in_a[i] + width_a <= in_b[j]) {
      ++i;
    } else if (in_b[j] + width_b <= in_a[i]) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

Tensor Reshaped(const Tensor& tensor, Shape shape) {
  return {tensor.device(),     tensor.memory(), tensor.type(), std::move(shape), {},
          tensor.byte_offset()};
}

void CopyElements(const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  if (to.is_dense() && from.is_dense()) {
    std::memcpy(to.host_data(), from.host_data(), to.bytes());
    return;
  }
  switch (to.type().bytes()) {
    case 1:
      return CopyEach<1>(to, from);
    case 2:
      return CopyEach<2>(to, from);
    case 4:
      return CopyEach<4>(to, from);
    default:
      return CopyEach<8>(to, from);
  }
}

}  // namespace codegen
