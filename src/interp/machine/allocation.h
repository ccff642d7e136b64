#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <unordered_map>
#include <vector>

#include "codegen/ir/nodes.h"
#include "interp/machine/races.h"
#include "interp/values/any_order.h"

namespace codegen::interp {

// The bytes of a buffer and of its views, with what is known about each. Offsets count bytes.
class Allocation {
 public:
  // Makes it `bytes` long, all of them poison. No access is narrower than `cell_bytes`. Throws
  // SourceError if the memory cannot be had.
  void Reset(const BufferNode& buffer, int64_t bytes, int cell_bytes);

  DataType type() const { return type_; }
  int64_t bytes() const { return bytes_; }
  int64_t padded_bytes() const { return (bytes_ + 63) & ~int64_t{63}; }
  std::span<std::byte> data() { return {data_.data(), static_cast<size_t>(bytes_)}; }
  void MarkWritten(int64_t offset, int64_t count) {
    std::memset(poison_.data() + offset, 0, count);
  }

  // Poison that was never stored gets `instruction` for its origin.
  void Load(int64_t offset, DataType type, int instruction, Value& result) const {
    result.Set(Read(data_, offset, type));
    result.poison = Read(poison_, offset, type);
    if (result.poison != 0 || !spreads_.empty() || is_forgotten_) {
      LoadDetails(offset, type, instruction, result);
    }
  }
  void Store(int64_t offset, DataType type, const Value& value);

  // The sum that atomic additions have made of an element since it was last stored.
  AnyOrderSum& SumAt(int64_t offset, const Freedom& freedom);
  void StoreSum(int64_t offset, const Value& value) { Put(offset, type_, value); }

  // From here on, a target may have anything in any element.
  void Forget() { is_forgotten_ = true; }

  std::optional<AccessLog::Conflict> Record(int64_t offset, int count, Touch touch, int instruction,
                                            const ParallelClock& clock) {
    const int64_t end = std::min(offset + count, bytes_) >> cell_shift_;
    for (int64_t cell = offset >> cell_shift_; cell < end; ++cell) {
      if (const auto conflict = log_.Record(cell, touch, instruction, clock)) return conflict;
    }
    return std::nullopt;
  }
  bool WasWrittenInParallel(int64_t offset) const { return log_.WasWritten(offset >> cell_shift_); }

  // How deep in parallel loops and in uncertain branches it was allocated.
  int parallel_depth = 0;
  int doubt_depth = 0;
  bool is_argument = false;
  bool is_read_only = false;
  // Whether iterations that would write it were skipped.
  bool is_sampled = false;

 private:
  // Eight spare bytes at the end let every read be of eight.
  static uint64_t Read(const std::vector<std::byte>& from, int64_t offset, DataType type) {
    uint64_t bits = 0;
    if (type.bits == 32) {
      std::memcpy(&bits, from.data() + offset, 4);
    } else {
      std::memcpy(&bits, from.data() + offset, 8);
    }
    return type.is_bool() ? static_cast<uint64_t>((bits & 0xff) != 0) : Wrap(bits, type);
  }

  void LoadDetails(int64_t offset, DataType type, int instruction, Value& result) const;
  void Put(int64_t offset, DataType type, const Value& value);
  void PutSpread(int64_t offset, DataType type, const Value& value);

  DataType type_;
  int64_t bytes_ = 0;
  int element_shift_ = 0;
  int cell_shift_ = 0;
  bool is_forgotten_ = false;
  std::vector<std::byte> data_;
  std::vector<std::byte> poison_;
  // One for each element, or none until one is needed.
  std::vector<Spread> spreads_;
  std::vector<int32_t> origins_;
  std::unordered_map<int64_t, AnyOrderSum> sums_;
  AccessLog log_;
};

}  // namespace codegen::interp
