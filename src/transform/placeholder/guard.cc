#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
LoweredFunc GuardAccesses(const LoweredFunc& func, const PassContext&) { return func; }
}  // namespace codegen
