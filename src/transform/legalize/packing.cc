#include "transform/legalize/packing.h"

#include <algorithm>

#include "ir/analysis.h"

namespace codegen::legalize {
namespace {

int LanesOf(const Place& place) { return place.indices.back().type().lanes; }
int PerWord(const Place& place) { return 32 / place.type.bits; }

Expr LoadCarrier(const Place& place, Exprs indices, const Expr& mask) {
  return MakeLoad(place.carrier.buffer, std::move(indices), mask, place.location);
}

Stmt StoreCarrier(const Place& place, Exprs indices, const Expr& value, const Expr& mask) {
  return MakeStore(place.carrier.buffer, std::move(indices), value, mask, place.location);
}

// The scalar access that is one lane of `place`, whose index and mask are reusable.
Place LaneOf(KernelRewriter& out, const Place& place, int lane) {
  Place single = place;
  const Expr base = DenseBase(place.indices[0]);
  single.indices = {base ? out.analyzer().Simplify(AddConstant(base, lane))
                         : MakeExtract(place.indices[0], lane)};
  if (place.mask) single.mask = MakeExtract(place.mask, lane);
  return single;
}

Place WithReusableOperands(KernelRewriter& out, Place place) {
  Expr& index = place.indices[0];
  const Expr base = DenseBase(index);
  index = base ? MakeRamp(out.Reusable(base, "first"), MakeIndex(1), LanesOf(place))
               : out.Reusable(index, "at");
  if (place.mask) place.mask = out.Reusable(place.mask, "active");
  return place;
}

// The indices of the words that a narrow access covers exactly, or null.
Expr WholeWords(KernelRewriter& out, const Place& place) {
  const int per_word = PerWord(place);
  const Expr base = DenseBase(place.indices[0]);
  if (!base || LanesOf(place) % per_word != 0 || !out.analyzer().IsMultipleOf(base, per_word)) {
    return {};
  }
  return MakeRamp(out.analyzer().Simplify(base / per_word), MakeIndex(1),
                  LanesOf(place) / per_word);
}

Expr UnpackWords(KernelRewriter& out, const Place& place, const Expr& words) {
  const int per_word = PerWord(place);
  const Expr spread = PickLanes(out.Name(words, "words"), LanesOf(place),
                                [&](int lane) { return lane / per_word; });
  Exprs shifts;
  for (int lane = 0; lane < LanesOf(place); ++lane) {
    shifts.push_back(MakeInt(kU32, int64_t{lane % per_word} * place.type.bits));
  }
  return MakeCast(UnsignedOf(place.type), spread >> MakeConcat(std::move(shifts)));
}

Expr PackWords(KernelRewriter& out, const Place& place, const Expr& bits) {
  const int per_word = PerWord(place);
  const Expr wide = out.Name(MakeCast(kU32, bits), "bits");
  Expr words;
  for (int part = 0; part < per_word; ++part) {
    const Expr lanes = PickLanes(wide, LanesOf(place) / per_word,
                                 [&](int word) { return word * per_word + part; });
    words = part == 0 ? lanes : words | (lanes << (part * place.type.bits));
  }
  return words;
}

// Other invocations may be updating the rest of the word, so it is read atomically.
Expr LoadContendedElement(KernelRewriter& out, const Place& place) {
  const auto read = [&] {
    const BitField field(out, place.type, place.indices[0]);
    const Var word = MakeVar("word", kU32);
    const Expr zero = MakeInt(kU32, 0);
    out.Emit(
        MakeCompareExchange(word, place.carrier.buffer, {field.word}, zero, zero, place.location));
    return Exprs{field.Extract(word)};
  };
  if (!place.mask) return read()[0];
  return out.Branch(place.mask, read, [&] { return Exprs{MakeInt(UnsignedOf(place.type), 0)}; })[0];
}

Expr LoadNarrow(KernelRewriter& out, const Place& place) {
  if (const Expr words = place.mask ? Expr() : WholeWords(out, place)) {
    return UnpackWords(out, place, LoadCarrier(place, {words}, {}));
  }
  if (place.carrier.is_written && !place.carrier.is_exclusive) {
    const Place named = WithReusableOperands(out, place);
    Exprs lanes;
    for (int lane = 0; lane < LanesOf(place); ++lane) {
      lanes.push_back(LoadContendedElement(out, LaneOf(out, named, lane)));
    }
    return MakeConcat(std::move(lanes));
  }
  const BitField field(out, place.type, place.indices[0]);
  return field.Extract(LoadCarrier(place, {field.word}, place.mask));
}

void StoreElement(KernelRewriter& out, const Place& place, const Expr& bits) {
  out.EmitIf(place.mask, [&] {
    const BitField field(out, place.type, place.indices[0]);
    const Exprs word = {out.Reusable(field.word, "word")};
    if (place.carrier.is_exclusive) {
      const Expr others = LoadCarrier(place, word, {}) & field.Others();
      return out.Emit(StoreCarrier(place, word, others | field.Position(bits), {}));
    }
    const Buffer& words = place.carrier.buffer;
    out.Emit(MakeAtomic(AtomicOp::kAnd, words, word, field.Others(), place.location));
    out.Emit(MakeAtomic(AtomicOp::kOr, words, word, field.Position(bits), place.location));
  });
}

void StoreNarrow(KernelRewriter& out, const Place& place, const Expr& value) {
  const Expr words = WholeWords(out, place);
  const auto store_words = [&](const Expr& bits) {
    out.Emit(StoreCarrier(place, {words}, PackWords(out, place, bits), {}));
  };
  if (words && !place.mask) return store_words(value);

  // The operands may read what the first of several stores changes.
  const Expr bits = out.Name(value, "bits");
  const Place named = WithReusableOperands(out, place);
  const auto store_lanes = [&] {
    for (int lane = 0; lane < LanesOf(place); ++lane) {
      StoreElement(out, LaneOf(out, named, lane), MakeExtract(bits, lane));
    }
  };
  if (!words) return store_lanes();
  const Expr is_partial = MakeOp(Op::kAny, {Not(named.mask)});
  out.Emit(MakeIf(is_partial, out.Capture(store_lanes), out.Capture([&] { store_words(bits); })));
}

// The words of a dense 64-bit access, with its mask, as one vector access. Else no indices.
Place WordsOfWide(const Place& place) {
  Place words = place;
  const int lanes = LanesOf(place);
  const Expr base = lanes == 1 ? place.indices[0] : DenseBase(place.indices[0]);
  words.indices.clear();
  if (!base || 2 * lanes > kMaxLanes) return words;
  words.indices = {MakeRamp(base * 2, MakeIndex(1), 2 * lanes)};
  if (place.mask) words.mask = PickLanes(place.mask, 2 * lanes, [](int lane) { return lane / 2; });
  return words;
}

Expr LoadWide(KernelRewriter& out, const Place& place) {
  Expr halves[2];
  if (const Place words = WordsOfWide(place); !words.indices.empty()) {
    const Expr both = out.Name(LoadCarrier(place, words.indices, words.mask), "words");
    for (const int half : {0, 1}) {
      halves[half] = PickLanes(both, LanesOf(place), [&](int lane) { return 2 * lane + half; });
    }
  } else {
    const Place named = WithReusableOperands(out, place);
    for (const int half : {0, 1}) {
      halves[half] = LoadCarrier(place, {AddConstant(named.indices[0] * 2, half)}, named.mask);
    }
  }
  return MakeCast(kU64, halves[0]) | (MakeCast(kU64, halves[1]) << 32);
}

void StoreWide(KernelRewriter& out, const Place& place, const Expr& value) {
  const Expr bits = out.Name(value, "bits");
  const Exprs halves = {MakeCast(kU32, bits), MakeCast(kU32, bits >> 32)};
  if (const Place words = WordsOfWide(place); !words.indices.empty()) {
    std::vector<int> order;
    for (int lane = 0; lane < LanesOf(place); ++lane) {
      order.insert(order.end(), {lane, LanesOf(place) + lane});
    }
    return out.Emit(StoreCarrier(place, words.indices, MakeShuffle(halves, order), words.mask));
  }
  const Place named = WithReusableOperands(out, place);
  for (const int half : {0, 1}) {
    const Expr index = AddConstant(named.indices[0] * 2, half);
    out.Emit(StoreCarrier(place, {index}, halves[half], named.mask));
  }
}

}  // namespace

BitField::BitField(KernelRewriter& out, DataType type, const Expr& index)
    : bits_type(UnsignedOf(type)) {
  const int per_word = 32 / type.bits;
  const Expr at = out.Reusable(index, "at");
  word = at / per_word;
  shift = out.Name(MakeCast(kU32, at & (per_word - 1)) * type.bits, "shift");
}

Expr BitField::Extract(const Expr& from) const { return MakeCast(bits_type, from >> shift); }
Expr BitField::Position(const Expr& bits) const { return MakeCast(kU32, bits) << shift; }
Expr BitField::Others() const { return Not(MakeInt(kU32, (1 << bits_type.bits) - 1) << shift); }

Expr LoadPacked(KernelRewriter& out, const Place& place) {
  const DataType held = place.carrier.buffer->type.element();
  if (held == place.type) return LoadCarrier(place, place.indices, place.mask);
  if (held.bits == place.type.bits) {
    return FromBits(place.type, LoadCarrier(place, place.indices, place.mask));
  }
  return FromBits(place.type,
                  held.bits > place.type.bits ? LoadNarrow(out, place) : LoadWide(out, place));
}

void StorePacked(KernelRewriter& out, const Place& place, const Expr& value) {
  const DataType held = place.carrier.buffer->type.element();
  if (held.bits > place.type.bits) return StoreNarrow(out, place, ToBits(value));
  if (held.bits < place.type.bits) return StoreWide(out, place, ToBits(value));
  out.Emit(
      StoreCarrier(place, place.indices, held == place.type ? value : ToBits(value), place.mask));
}

}  // namespace codegen::legalize
