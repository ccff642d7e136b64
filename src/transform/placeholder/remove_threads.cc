#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
LoweredFunc RemoveThreads(const LoweredFunc& func, const PassContext&) { return func; }
}  // namespace codegen
