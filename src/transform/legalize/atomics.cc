#include <fmt/core.h>

#include "transform/legalize/packing.h"

namespace codegen::legalize {
namespace {

Expr Apply(AtomicOp op, const Expr& old, const Expr& value, const Expr& expected) {
  switch (op) {
    case AtomicOp::kAdd:
      return old + value;
    case AtomicOp::kAnd:
      return old & value;
    case AtomicOp::kOr:
      return old | value;
    case AtomicOp::kCompareExchange:
      return Select(Eq(old, expected), value, old);
  }
  return {};
}

// Atomically replaces a carrier's element by `update` of it, and gives the old one. The first try
// guesses zero, since a plain load would race.
Expr EmitRetryLoop(KernelRewriter& out, const Place& place, const Expr& index,
                   const std::function<Expr(const Expr&)>& update) {
  const Buffer& carrier = place.carrier.buffer;
  const Expr at = out.Name(index, "at");
  const Buffer seen = MakeVariable("seen", carrier->type);
  const Buffer retry = MakeVariable("retry", kBool);
  out.Emit(MakeAlloc(seen, MakeInt(carrier->type, 0)));
  out.Emit(MakeAlloc(retry, MakeBool(true)));
  const Stmt attempt = out.Capture([&] {
    const Var found = MakeVar("found", carrier->type);
    const Expr old = MakeLoad(seen);
    out.Emit(MakeCompareExchange(found, carrier, {at}, old, update(old), place.location));
    out.Emit(MakeStore(retry, {}, Ne(found, old)));
    out.Emit(MakeStore(seen, {}, found));
  });
  out.Emit(MakeWhile(MakeLoad(retry), attempt, place.location));
  return MakeLoad(seen);
}

Expr EmitNative(KernelRewriter& out, const Place& place, AtomicOp op, const Exprs& indices,
                const Expr& value, const Expr& expected = {}) {
  const Buffer& carrier = place.carrier.buffer;
  if (!expected) {
    out.Emit(MakeAtomic(op, carrier, indices, value, place.location));
    return {};
  }
  Var previous = MakeVar("previous", value.type());
  out.Emit(MakeCompareExchange(previous, carrier, indices, expected, value, place.location));
  return previous;
}

Expr EmitSameWidth(KernelRewriter& out, const Place& place, AtomicOp op, const Expr& value,
                   const Expr& expected) {
  if (place.type.is_float()) {
    const Expr term = out.Name(value, "term");
    EmitRetryLoop(out, place, place.indices[0],
                  [&](const Expr& old) { return ToBits(FromBits(place.type, old) + term); });
    return {};
  }
  const Expr previous = EmitNative(out, place, op, place.indices, ToBits(value),
                                   expected ? ToBits(expected) : Expr());
  return previous ? FromBits(place.type, previous) : previous;
}

Expr EmitWithinWord(KernelRewriter& out, const Place& place, AtomicOp op, const Expr& value,
                    const Expr& expected) {
  const BitField field(out, place.type, place.indices[0]);
  if (op == AtomicOp::kAnd || op == AtomicOp::kOr) {
    const Expr bits = field.Position(ToBits(value));
    return EmitNative(out, place, op, {field.word},
                      op == AtomicOp::kOr ? bits : bits | field.Others());
  }
  const Expr operand = out.Name(value, "operand");
  const Expr wanted = expected ? out.Name(expected, "wanted") : expected;
  const auto element = [&](const Expr& word) { return FromBits(place.type, field.Extract(word)); };
  return element(EmitRetryLoop(out, place, field.word, [&](const Expr& old) {
    return (old & field.Others()) |
           field.Position(ToBits(Apply(op, element(old), operand, wanted)));
  }));
}

// The two halves change one after the other, which no one can see: reading them would be a race.
void EmitAcrossWords(KernelRewriter& out, const Place& place, AtomicOp op, const Expr& value) {
  if (place.type.is_float() || op == AtomicOp::kCompareExchange) {
    throw UnsupportedError("atomics",
                           fmt::format("{} has no 64-bit compare-and-exchange for this operation",
                                       out.target().spec.ToString()),
                           place.location);
  }
  const Expr bits = out.Name(ToBits(value), "bits");
  const Expr at = out.Name(place.indices[0] * 2, "at");
  const Expr low = out.Name(MakeCast(kU32, bits), "low");
  Expr high = MakeCast(kU32, bits >> 32);
  if (op == AtomicOp::kAdd) {
    const Expr old = EmitRetryLoop(out, place, at, [&](const Expr& word) { return word + low; });
    high = high + OneIf(old + low < low, kU32);
  } else {
    EmitNative(out, place, op, {at}, low);
  }
  EmitNative(out, place, op, {at + 1}, high);
}

}  // namespace

Expr EmitAtomic(KernelRewriter& out, const Place& place, AtomicOp op, const Expr& value,
                const Expr& expected) {
  if (place.carrier.is_exclusive) {
    Place named = place;
    for (Expr& index : named.indices) index = out.Reusable(index, "at");
    Expr old = out.Name(LoadPacked(out, named), "previous");
    StorePacked(out, named, Apply(op, old, value, expected));
    return old;
  }
  const DataType held = place.carrier.buffer->type;
  if (held == place.type) return EmitNative(out, place, op, place.indices, value, expected);
  if (held.bits == place.type.bits) return EmitSameWidth(out, place, op, value, expected);
  if (held.bits > place.type.bits) return EmitWithinWord(out, place, op, value, expected);
  EmitAcrossWords(out, place, op, value);
  return {};
}

}  // namespace codegen::legalize
