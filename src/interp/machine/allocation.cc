#include "interp/machine/allocation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace codegen::interp {
namespace {

// What unwritten memory holds: large as any type, so that it cannot pass for a result.
constexpr std::byte kGarbage{0x7b};

// Each byte costs at least two more for its poison and its history.
int64_t LargestAllocation() {
  static const int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE) / 4;
  return bytes;
}

void Write(std::byte* to, uint64_t bits, int64_t count) {
  if (count == 4) {
    std::memcpy(to, &bits, 4);
  } else {
    std::memcpy(to, &bits, count);
  }
}

}  // namespace

void Allocation::Reset(const BufferNode& buffer, int64_t bytes, int cell_bytes) {
  if (bytes > LargestAllocation()) {
    throw SourceError(buffer.location,
                      fmt::format("'{}' is too large for the interpreter, which can allocate {} "
                                  "bytes on this machine",
                                  buffer.name, LargestAllocation()));
  }
  type_ = buffer.type.element();
  bytes_ = bytes;
  element_shift_ = std::countr_zero(static_cast<unsigned>(type_.bytes()));
  cell_shift_ = std::countr_zero(static_cast<unsigned>(cell_bytes));
  is_forgotten_ = false;
  data_.assign(padded_bytes() + 8, kGarbage);
  poison_.assign(padded_bytes() + 8, std::byte{0xff});
  spreads_.clear();
  origins_.clear();
  if (!sums_.empty()) sums_.clear();
  log_.Reset(bytes >> cell_shift_);
}

void Allocation::LoadDetails(int64_t offset, DataType type, int instruction, Value& result) const {
  const int64_t element = offset >> element_shift_;
  const bool was_stored = !origins_.empty() && offset < bytes_ && origins_[element] >= 0;
  result.origin = was_stored ? origins_[element] : instruction;
  if (is_forgotten_) return AllowAnything(result, type);
  if (spreads_.empty() || offset >= bytes_) return;
  if (type == type_) {
    result.spread = spreads_[element];
    return;
  }
  const int64_t last = (std::min(offset + type.bytes(), bytes_) - 1) >> element_shift_;
  for (int64_t i = element; i <= last; ++i) {
    if ((spreads_[i].flags & Spread::kRange) != 0) AllowAnything(result, type);
  }
}

void Allocation::Store(int64_t offset, DataType type, const Value& value) {
  Put(offset, type, value);
  if (sums_.empty()) return;
  for (int64_t i = offset >> element_shift_; i << element_shift_ < offset + type.bytes(); ++i) {
    sums_.erase(i);
  }
}

void Allocation::Put(int64_t offset, DataType type, const Value& value) {
  const int64_t count = std::min<int64_t>(type.bytes(), bytes_ - offset);
  if (count <= 0) return;
  Write(data_.data() + offset, value.bits, count);
  Write(poison_.data() + offset, value.poison, count);
  if (value.poison != 0) {
    if (origins_.empty()) origins_.assign(bytes_ >> element_shift_, -1);
    origins_[offset >> element_shift_] = value.origin;
  }
  if (value.spread.flags != 0 || !spreads_.empty()) PutSpread(offset, type, value);
}

void Allocation::PutSpread(int64_t offset, DataType type, const Value& value) {
  if (spreads_.empty()) spreads_.resize(bytes_ >> element_shift_);
  if (type == type_) {
    spreads_[offset >> element_shift_] = value.spread;
    return;
  }
  const int64_t last = (std::min(offset + type.bytes(), bytes_) - 1) >> element_shift_;
  for (int64_t i = offset >> element_shift_; i <= last; ++i) {
    const bool keeps_doubt = type.bits < type_.bits && (spreads_[i].flags & Spread::kRange) != 0;
    Value element{.bits = Read(data_, i << element_shift_, type_)};
    if (value.is_uncertain() || keeps_doubt) AllowAnything(element, type_);
    spreads_[i] = element.spread;
  }
}

AnyOrderSum& Allocation::SumAt(int64_t offset, const Freedom& freedom) {
  const auto [entry, is_new] = sums_.try_emplace(offset >> element_shift_);
  if (is_new) {
    Value first;
    Load(offset, type_, 0, first);
    entry->second.Add(first, type_, freedom);
  }
  return entry->second;
}

}  // namespace codegen::interp
