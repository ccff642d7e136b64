#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
LoweredFunc LowerToFragments(const LoweredFunc& func, const PassContext&) { return func; }
}  // namespace codegen
