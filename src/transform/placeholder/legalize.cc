#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
std::vector<Pass> LegalizationPasses() { return {}; }
}  // namespace codegen
