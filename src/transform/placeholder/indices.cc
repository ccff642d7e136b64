#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
LoweredFunc WidenUnboundedIndices(const LoweredFunc& func, const PassContext&) { return func; }
Expr NarrowIndexCondition(const LoweredFunc&) { return MakeBool(true); }
}  // namespace codegen
