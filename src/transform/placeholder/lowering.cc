#include "codegen/ir/make.h"
#include "transform/passes.h"
namespace codegen {
LoweredFunc ScheduleByRules(const LoweredFunc& func, const PassContext&) { return func; }
LoweredFunc SplitKernels(const LoweredFunc& func, const PassContext&) { return func; }
LoweredFunc LowerFolds(const LoweredFunc& func, const PassContext&) { return func; }
LoweredFunc FormLaunches(const LoweredFunc& func, const PassContext&) { return func; }
LoweredFunc ExpandLoops(const LoweredFunc& func, const PassContext&) { return func; }
LoweredFunc ApplySchedule(const LoweredFunc& f, const Schedule&) { return f; }
}  // namespace codegen
