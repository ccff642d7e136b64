#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "codegen/llvm/bridge/bridge.h"
#include "codegen/llvm/bridge/handles.h"
#include "codegen/runtime/driver_support.h"

namespace codegen {
namespace {

using ModuleHandle = LlvmHandle<LLVMModuleRef, LLVMDisposeModule>;
using MachineHandle = LlvmHandle<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

// Our own passes have vectorized and unrolled. What is left is to put variables in registers and to
// move invariants out of loops. No pass here makes a call of memset or memcpy.
constexpr const char* kPipeline =
    "always-inline,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop(indvars,loop-deletion,loop-unroll-full),"
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg)";

MachineHandle CreateMachine(const Machine& machine) {
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(machine.triple.c_str(), &target, &message) != 0) {
    throw Error(TakeMessage(message));
  }
  const LlvmHandle<LLVMTargetMachineOptionsRef, LLVMDisposeTargetMachineOptions> options(
      LLVMCreateTargetMachineOptions());
  LLVMTargetMachineOptionsSetCPU(options.get(), machine.cpu.c_str());
  LLVMTargetMachineOptionsSetFeatures(options.get(), machine.feature_string.c_str());
  LLVMTargetMachineOptionsSetABI(options.get(), machine.abi.c_str());
  LLVMTargetMachineOptionsSetCodeGenOptLevel(options.get(), LLVMCodeGenLevelDefault);
  LLVMTargetMachineOptionsSetRelocMode(options.get(), LLVMRelocPIC);
  MachineHandle result(
      LLVMCreateTargetMachineWithOptions(target, machine.triple.c_str(), options.get()));
  if (!result) throw Error("LLVM cannot generate code for " + machine.triple);
  return result;
}

ModuleHandle ParseModule(LLVMContextRef context, const std::string& source) {
  // The parser takes the buffer.
  LLVMMemoryBufferRef text =
      LLVMCreateMemoryBufferWithMemoryRange(source.c_str(), source.size(), "kernels", 1);
  LLVMModuleRef parsed = nullptr;
  char* message = nullptr;
  if (LLVMParseIRInContext(context, text, &parsed, &message) != 0) {
    throw BuildFailure("LLVM", TakeMessage(message), source);
  }
  ModuleHandle module(parsed);
  const bool is_broken = LLVMVerifyModule(parsed, LLVMReturnStatusAction, &message) != 0;
  const std::string reason = TakeMessage(message);
  if (is_broken) throw InternalError("LLVM rejected the generated code: " + reason);
  return module;
}

// LLVM's own handler ends the process at an error.
void RecordError(LLVMDiagnosticInfoRef diagnostic, void* errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  *static_cast<std::string*>(errors) += TakeMessage(LLVMGetDiagInfoDescription(diagnostic));
}

std::string EmitObject(const std::string& source, const Machine& machine) {
  InitializeLlvm();
  const MachineHandle generator = CreateMachine(machine);
  std::string errors;
  const LlvmHandle<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  LLVMContextSetDiagnosticHandler(context.get(), RecordError, &errors);
  const ModuleHandle module = ParseModule(context.get(), source);
  const LlvmHandle<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
      LLVMCreateTargetDataLayout(generator.get()));
  LLVMSetModuleDataLayout(module.get(), layout.get());

  const LlvmHandle<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  ExpectSuccess(LLVMRunPasses(module.get(), kPipeline, generator.get(), options.get()),
                "LLVM cannot optimize");

  LLVMMemoryBufferRef bytes = nullptr;
  char* message = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(generator.get(), module.get(), LLVMObjectFile, &message,
                                          &bytes) != 0) {
    errors += TakeMessage(message);
  }
  const LlvmHandle<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> object(bytes);
  if (!errors.empty())
    throw Error("LLVM cannot generate code for " + machine.triple + ": " + errors);
  return {LLVMGetBufferStart(bytes), LLVMGetBufferSize(bytes)};
}

}  // namespace
}  // namespace codegen

void codegen_llvm_compile(const std::string& source, const codegen::Machine& machine,
                          std::string& object) {
  object = codegen::EmitObject(source, machine);
}
