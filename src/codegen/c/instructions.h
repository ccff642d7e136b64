#pragma once

// Preprocessor branches that ask for one instruction where a compiler would not find it. Each
// returns from a function of `a`, and the caller adds the `#else` and the `#endif`.

#include <string>

#include "codegen/support/data_type.h"

namespace codegen {

// GCC 12 widens half a register at a time, and by two steps lane by lane. Empty if x86 has no
// instruction of this shape.
std::string WideningInstruction(DataType to, DataType from);

// To set errno, a compiler follows its own square root with a test and a call of the C library.
std::string SquareRootInstruction(DataType type);

}  // namespace codegen
