#include "fuzz/faulty_backend.h"

#include <algorithm>

#include "codegen/c/host_compiler.h"

namespace codegen {
namespace {

Target MakeFaultyTarget(const TargetSpec& spec) {
  Target target = ResolveTarget("c:vector_bytes=0,fma=off");
  target.spec = spec;
  // A builtin is a promise that the printer can then break.
  const std::map<std::string, std::string> promises = {{"min_ignores_nan", "min.f32"},
                                                       {"rounding_away", "round.f32"},
                                                       {"unsaturated_cast", "cast_sat.i32"}};
  const auto promise = promises.find(spec.Option("fault", ""));
  if (promise != promises.end() && spec.Option("after", "").empty()) {
    target.builtins.insert(promise->second);
  }
  return target;
}

DeviceCode GenerateFaultyCode(const std::vector<Kernel>& kernels, const Target& target) {
  const bool is_in_pass = !target.spec.Option("after", "").empty();
  const auto printer = MakeFaultyPrinter(target, is_in_pass ? "" : target.spec.Option("fault", ""));
  for (const Kernel& kernel : kernels) printer->AddFunction(kernel);
  DeviceCode code;
  code.source = printer->Finish();
  return code;
}

BackendPass PlantedPass(const std::string& after) {
  const auto run = [after](const LoweredFunc& func, const PassContext& context) {
    const TargetSpec& spec = context.target.spec;
    return spec.Option("after", "") == after ? RunFaultyPass(func, spec.Option("fault", "")) : func;
  };
  return {after, {"planted-after-" + after, run}};
}

Backend FaultyBackend() {
  Backend backend;
  backend.name = "faulty";
  backend.make_target = MakeFaultyTarget;
  backend.generate = GenerateFaultyCode;
  // Unoptimized, since a reduction compiles hundreds of candidates.
  backend.compile = [](DeviceCode& code, const Target&) {
    code.binary = CompileSharedObject(code.source, {"-std=c99", "-w", "-ffp-contract=off"});
  };
  for (const char* after : {"normalize", "simplify", "flatten", "cse"}) {
    backend.passes.push_back(PlantedPass(after));
  }
  backend.driver = {[] { return ListDevices("c"); }, [](int) { return OpenDevice("c"); }};
  return backend;
}

}  // namespace

std::string FaultyTarget(const std::string& fault, const std::string& after) {
  if (std::ranges::count(BackendNames(), "faulty") == 0) RegisterBackend(FaultyBackend());
  return "faulty:fault=" + fault + (after.empty() ? "" : ",after=" + after);
}

}  // namespace codegen
