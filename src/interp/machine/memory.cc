// The instructions that allocate, load and store.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "interp/machine/machine.h"

namespace codegen::interp {
namespace {

// An access whose uncertain indices allow more elements than this may touch any.
constexpr Int128 kMaxCandidates = 1024;

std::string Element(const BufferSite& buffer, std::span<const int64_t> indices) {
  if (buffer.rank == 0) return fmt::format("'{}'", buffer.node->name);
  return fmt::format("{}[{}]", buffer.node->name, fmt::join(indices.first(buffer.rank), ", "));
}

std::string Extents(const Value* first, int count) {
  std::vector<int64_t> extents;
  for (int i = 0; i < count; ++i) extents.push_back(first[i].index());
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

bool IsBelow(int64_t index, const Value& extent) {
  return static_cast<uint64_t>(index) < extent.bits;
}

const char* Verb(Touch touch) {
  if (touch == Touch::kAtomic) return "updates";
  return touch == Touch::kRead ? "reads" : "writes";
}

int64_t SaturatingMultiplyAdd(int64_t a, int64_t b, int64_t c) {
  return static_cast<int64_t>(std::min(Int128{a} * b + c, Int128{INT64_MAX}));
}

}  // namespace

void Machine::SetAllocation(Register buffer, Allocation& allocation) {
  registers_[buffer].bits = std::bit_cast<uintptr_t>(&allocation);
}

Allocation& Machine::AllocationOf(Register buffer) const {
  return *std::bit_cast<Allocation*>(static_cast<uintptr_t>(registers_[buffer].bits));
}

// Completes the buffer's registers, and returns the bytes that it spans.
int64_t Machine::Describe(const BufferSite& buffer) {
  Value* extents = registers_ + buffer.extents();
  for (Value* extent = extents; extent != registers_ + buffer.strides(); ++extent) {
    RequireWritten(*extent, "an extent");
    extent->Set(std::max<int64_t>(extent->index(), 0));
  }
  int64_t span = 1;
  bool is_empty = false;
  for (int i = buffer.physical_rank; i-- > 0;) {
    const int64_t extent = registers_[buffer.physical_extents() + i].index();
    Value& stride = registers_[buffer.strides() + i];
    if (buffer.node->strides.empty()) stride.Set(span);
    is_empty |= extent == 0;
    if (extent > 0) span = SaturatingMultiplyAdd(extent - 1, stride.index(), span);
  }
  return is_empty ? 0
                  : SaturatingMultiplyAdd(std::max<int64_t>(span, 0), buffer.node->type.bytes(), 0);
}

void Machine::Allocate(int site) {
  const BufferSite& buffer = code_.buffers[site];
  if (std::ssize(locals_->allocations) <= site) locals_->allocations.resize(site + 1);
  std::unique_ptr<Allocation>& allocation = locals_->allocations[site];
  if (!allocation) allocation = std::make_unique<Allocation>();
  allocation->Reset(*buffer.node, Describe(buffer), buffer.cell_bytes);
  allocation->parallel_depth = clock_.depth();
  allocation->doubt_depth = doubt_depth_;
  SetAllocation(buffer.base, *allocation);
}

// Returns whether they are certain.
inline bool Machine::ReadIndices(const AccessSite& site, int lane, Indices& indices) const {
  bool are_certain = true;
  for (int i = 0; i < site.buffer.rank; ++i) {
    const Value& index = registers_[site.indices[i].first + lane * site.indices[i].step];
    RequireWritten(index, "an index");
    are_certain &= !index.is_uncertain();
    indices[i] = index.index();
  }
  return are_certain;
}

void Machine::FailOutOfRange(int pc, const BufferSite& buffer, const Indices& indices) const {
  const Value* extents = registers_ + buffer.extents();
  std::string reason = "the shape is " + Extents(extents, buffer.rank);
  bool is_within_shape = true;
  for (int i = 0; i < buffer.rank; ++i) is_within_shape &= IsBelow(indices[i], extents[i]);
  if (is_within_shape) {
    reason = buffer.layout ? "its layout maps it outside the physical shape"
                           : fmt::format("it lies beyond the {} bytes of its memory",
                                         AllocationOf(buffer.base).bytes());
  }
  Fail(Kind::kOutOfRange, pc,
       fmt::format("{} is out of range: {}", Element(buffer, indices), reason));
}

inline int64_t Machine::OffsetOf(int pc, const BufferSite& buffer, const Indices& indices) {
  const Value* extents = registers_ + buffer.extents();
  const Value* strides = registers_ + buffer.strides();
  uint64_t element = 0;
  for (int i = 0; i < buffer.rank; ++i) {
    if (!IsBelow(indices[i], extents[i])) FailOutOfRange(pc, buffer, indices);
    if (!buffer.layout) element += indices[i] * strides[i].bits;
  }
  if (buffer.layout) {
    for (int i = 0; i < buffer.rank; ++i) registers_[buffer.logical + i].Set(indices[i]);
    Run(*buffer.layout);
    for (int i = 0; i < buffer.physical_rank; ++i) {
      const int64_t index = registers_[buffer.physical + i].index();
      if (!IsBelow(index, registers_[buffer.physical_extents() + i])) {
        FailOutOfRange(pc, buffer, indices);
      }
      element += index * strides[i].bits;
    }
  }
  const auto limit = static_cast<uint64_t>(AllocationOf(buffer.base).padded_bytes());
  const uint64_t bytes = buffer.node->type.bytes();
  if (element >= limit || (element + 1) * bytes > limit) FailOutOfRange(pc, buffer, indices);
  return static_cast<int64_t>(element * bytes);
}

inline void Machine::CheckRace(int pc, const BufferSite& buffer, const Indices& indices,
                               int64_t offset, Touch touch) {
  Allocation& allocation = AllocationOf(buffer.base);
  if (allocation.is_read_only || allocation.parallel_depth == clock_.depth()) return;
  if (unlikely_depth_ > 0) return;
  const auto conflict = allocation.Record(offset, buffer.node->type.bytes(), touch, pc, clock_);
  if (!conflict) return;
  const SourceLocation& other = *code_.locations[conflict->instruction];
  Fail(Kind::kRace, pc,
       fmt::format("a race: this {} {}, which another parallel iteration {}{}", Verb(touch),
                   Element(buffer, indices), Verb(conflict->touch),
                   other ? fmt::format(" at line {}", other.line) : ""));
}

bool Machine::ForEachCandidate(int pc, const AccessSite& site, int lane,
                               const std::function<void(int64_t)>& visit) {
  const int rank = site.buffer.rank;
  Indices first{};
  Indices last{};
  Int128 count = 1;
  for (int i = 0; i < rank; ++i) {
    const Value& index = registers_[site.indices[i].first + lane * site.indices[i].step];
    const IntRange range = IntRangeOf(index, kIndex);
    first[i] = std::max<int64_t>(static_cast<int64_t>(range.low), 0);
    last[i] = std::min(static_cast<int64_t>(range.high),
                       registers_[site.buffer.extents() + i].index() - 1);
    may_fail_ |= first[i] != range.low || last[i] != range.high;
    count = std::min(count * (last[i] - first[i] + 1), kMaxCandidates + 1);
  }
  if (count > kMaxCandidates) return false;
  for (Indices indices = first; count > 0; --count) {
    visit(OffsetOf(pc, site.buffer, indices));
    for (int i = rank - 1; i >= 0 && ++indices[i] > last[i]; --i) indices[i] = first[i];
  }
  return true;
}

void Machine::Load(int pc, const Instruction& instruction) {
  const AccessSite& site = code_.accesses[instruction.site];
  const Allocation& allocation = AllocationOf(site.buffer.base);
  const DataType type = instruction.type.element();
  // An element of a private buffer can be a whole vector.
  const int parts = site.buffer.node->type.lanes;
  Value* result = registers_ + instruction.result;
  for (int lane = 0; lane < instruction.type.lanes; lane += parts, result += parts) {
    const Value* mask = site.mask ? registers_ + *site.mask + lane : nullptr;
    if (mask != nullptr) RequireWritten(*mask, "a mask");
    if (mask != nullptr && mask->bits == 0) {
      result->Set(0);
      if (mask->is_uncertain()) AllowAnything(*result, type);
      continue;
    }
    Indices indices;
    const bool is_certain = ReadIndices(site, lane, indices);
    const int64_t offset = OffsetOf(pc, site.buffer, indices);
    CheckRace(pc, site.buffer, indices, offset, Touch::kRead);
    for (int part = 0; part < parts; ++part) {
      const int64_t skip = int64_t{part} * type.bytes();
      allocation.Load(offset + skip, type, pc, result[part]);
      if (is_certain) continue;
      const bool are_few = ForEachCandidate(pc, site, lane, [&](int64_t candidate) {
        Value other;
        allocation.Load(candidate + skip, type, pc, other);
        AllowAlso(result[part], type, other);
      });
      if (!are_few) AllowAnything(result[part], type);
    }
    if (mask != nullptr && mask->is_uncertain()) AllowAlso(*result, type, Value{});
  }
}

void Machine::StoreInDoubt(Allocation& allocation, int64_t offset, DataType type,
                           const Value& value, bool is_real) {
  Value old;
  allocation.Load(offset, type, 0, old);
  // An output that is not written keeps what the caller had in it.
  if (allocation.is_argument) old.poison = 0;
  if (is_real) {
    return allocation.Store(offset, type,
                            MaybeOverwritten(old, value, type, allocation.doubt_depth));
  }
  if (old.poison != 0) return allocation.Store(offset, type, value);
  AllowAlso(old, type, value);
  allocation.Store(offset, type, old);
}

void Machine::Store(int pc, const Instruction& instruction) {
  const AccessSite& site = code_.accesses[instruction.site];
  Allocation& allocation = AllocationOf(site.buffer.base);
  const DataType type = instruction.type.element();
  const int parts = site.buffer.node->type.lanes;
  const Value* value = registers_ + instruction.a;
  std::array<int64_t, kMaxLanes> stored;
  auto* stored_end = stored.data();
  int64_t highest = -1;
  for (int lane = 0; lane < instruction.type.lanes; lane += parts, value += parts) {
    if (site.mask) {
      const Value& mask = registers_[*site.mask + lane];
      RequireWritten(mask, "a mask");
      if (mask.is_uncertain()) allocation.Forget();
      if (mask.bits == 0) continue;
    }
    Indices indices;
    const bool is_certain = ReadIndices(site, lane, indices);
    const int64_t offset = OffsetOf(pc, site.buffer, indices);
    if (offset <= highest && std::find(stored.data(), stored_end, offset) != stored_end) {
      Fail(Kind::kRace, pc, "a race: two lanes write " + Element(site.buffer, indices));
    }
    highest = std::max(highest, *stored_end++ = offset);
    CheckRace(pc, site.buffer, indices, offset, Touch::kWrite);
    // Through a view, poison may be an element's old value on its way back.
    if (value->poison != 0 && allocation.is_argument && !site.buffer.is_view) {
      FailUnwritten(*value, Element(site.buffer, indices));
    }
    for (int part = 0; part < parts; ++part) {
      const int64_t skip = int64_t{part} * type.bytes();
      if (is_certain && allocation.doubt_depth == doubt_depth_) {
        allocation.Store(offset + skip, type, value[part]);
        continue;
      }
      StoreInDoubt(allocation, offset + skip, type, value[part], /*is_real=*/true);
      const auto maybe_store = [&](int64_t candidate) {
        StoreInDoubt(allocation, candidate + skip, type, value[part], /*is_real=*/false);
      };
      if (!is_certain && !ForEachCandidate(pc, site, lane, maybe_store)) allocation.Forget();
    }
  }
}

void Machine::Atomic(int pc, const Instruction& instruction) {
  const AccessSite& site = code_.accesses[instruction.site];
  Allocation& allocation = AllocationOf(site.buffer.base);
  const DataType type = instruction.type;
  Indices indices;
  const bool is_certain = ReadIndices(site, 0, indices);
  const int64_t offset = OffsetOf(pc, site.buffer, indices);
  // Atomics on words stand in for a type that the target lacks, whose neighbours others may read.
  const bool is_emulation = type != allocation.type();
  CheckRace(pc, site.buffer, indices, offset, is_emulation ? Touch::kRead : Touch::kAtomic);
  Value& previous = registers_[instruction.result];
  allocation.Load(offset, type, pc, previous);
  const Value& operand = registers_[instruction.a];
  if (allocation.is_argument && !site.buffer.is_view) {
    if (previous.poison != 0) FailUnwritten(previous, Element(site.buffer, indices));
    if (operand.poison != 0) FailUnwritten(operand, Element(site.buffer, indices));
  }
  const bool is_sure = is_certain && allocation.doubt_depth == doubt_depth_;
  if (site.atomic == AtomicOp::kCompareExchange) {
    const Value& expected = registers_[instruction.b];
    if (!is_sure || previous.is_uncertain() || expected.is_uncertain()) allocation.Forget();
    // Unwritten neighbours in the word hold something steady, so a retry loop may compare them.
    Value stored = operand;
    if (is_emulation && previous.poison != 0) {
      stored.poison |= std::exchange(previous.poison, 0);
      stored.origin = previous.origin;
    }
    if (previous.bits == expected.bits) allocation.Store(offset, type, stored);
    return;
  }
  if (is_sure) return Update(pc, instruction, offset, operand);

  // An update that may not happen is one by either the operand or the identity.
  const Value identity{.bits = site.atomic == AtomicOp::kAnd ? Wrap(~uint64_t{0}, type) : 0};
  Value elsewhere = identity;
  AllowAlso(elsewhere, type, operand);
  Update(pc, instruction, offset,
         MaybeOverwritten(identity, operand, type, allocation.doubt_depth));
  const auto maybe_update = [&](int64_t candidate) {
    if (candidate != offset) Update(pc, instruction, candidate, elsewhere);
  };
  if (!ForEachCandidate(pc, site, 0, maybe_update)) allocation.Forget();
}

void Machine::Update(int pc, const Instruction& instruction, int64_t offset, const Value& operand) {
  const AccessSite& site = code_.accesses[instruction.site];
  Allocation& allocation = AllocationOf(site.buffer.base);
  const DataType type = instruction.type;
  Value old;
  Value result;
  allocation.Load(offset, type, pc, old);
  if (!type.is_float()) {
    const Op bitwise = site.atomic == AtomicOp::kAnd ? Op::kAnd : Op::kOr;
    ApplyInteger(pc, site.atomic == AtomicOp::kAdd ? Op::kAdd : bitwise, type, old, operand,
                 result);
  } else if (freedom_.tracked && type == allocation.type() && old.poison == 0) {
    AnyOrderSum& sum = allocation.SumAt(offset, freedom_);
    sum.Add(operand, type, freedom_);
    return allocation.StoreSum(offset, sum.Result(type, type, freedom_));
  } else {
    FloatOp(Op::kAdd, type, false, old, operand, freedom_, result);
    if (freedom_.tracked) AllowAnything(result, type);
  }
  allocation.Store(offset, type, result);
}

}  // namespace codegen::interp
