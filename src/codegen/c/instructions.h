#pragma once

// Preprocessor branches that ask for one instruction where a compiler would not find it. The
// caller adds the `#else` and the `#endif`.

#include <string>

#include "codegen/support/data_type.h"

namespace codegen {

// This and the next return from a function of `a`.
// GCC 12 widens half a register at a time, and by two steps lane by lane. Empty if x86 has no
// instruction of this shape.
std::string WideningInstruction(DataType to, DataType from);

// To set errno, a compiler follows its own square root with a test and a call of the C library.
std::string SquareRootInstruction(DataType type);

// `a < b ? a : b` or `a > b ? a : b` in each lane, for which GCC takes three instructions. Empty if
// x86 has none of this shape.
std::string ExtremeInstruction(DataType type, bool is_lesser);

// A whole body that gives `a` back, in its register, with its origin hidden from GCC.
std::string HidingBody(DataType type);

// These two move `value` under `mask` from or to `*at`.
// Empty if x86 has no instruction of this shape.
std::string MaskedLoadInstruction(DataType type, DataType mask);
std::string MaskedStoreInstruction(DataType type, DataType mask);

}  // namespace codegen
