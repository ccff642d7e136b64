#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
LoweredFunc BoundLoops(const LoweredFunc& func, const PassContext&) { return func; }
}  // namespace codegen
