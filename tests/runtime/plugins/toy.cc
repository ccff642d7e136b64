// A plug-in with an intrinsic and a pass of its own. It borrows the compiler and device of `c`.

#include "codegen/codegen/codegen_c.h"
#include "codegen/ir/make.h"

namespace {

using namespace codegen;  // NOLINT(google-build-using-namespace)

class ToyPrinter : public CodeGenC {
 public:
  using CodeGenC::CodeGenC;

 protected:
  Code PrintIntrinsic(const Helper& /*callee*/, DataType type, std::vector<Code> args) override {
    return Code::Call(type, "__builtin_bswap32", args);
  }
};

// Rewrites `~x` as `x ^ 0xffffffff`.
class NotRemover : public IRMutator {
 protected:
  using IRMutator::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    if (node->op != Op::kNot || node->type != kU32) return IRMutator::VisitExpr_(node);
    return VisitExpr(node->args[0]) ^ 0xffffffff;
  }
};

}  // namespace

CODEGEN_PLUGIN() {
  Backend backend;
  backend.name = "toy";
  backend.make_target = [](const TargetSpec&) {
    Target target;
    target.execution = Execution::kTasks;
    target.builtins = {"swap_bytes"};
    return target;
  };
  backend.generate = [](const std::vector<Kernel>& kernels, const Target& target) {
    ToyPrinter printer(target);
    for (const Kernel& kernel : kernels) printer.AddFunction(kernel);
    return DeviceCode{printer.Finish(), {}, {}, {}};
  };
  backend.compile = FindBackend("c").compile;
  backend.passes = {{"cse", {"remove-not", [](const LoweredFunc& func, const PassContext&) {
                               return func.WithBody(NotRemover().VisitStmt(func.body));
                             }}}};
  backend.driver = {[] { return ListDevices("c"); }, [](int) { return OpenDevice("c"); }};
  RegisterBackend(backend);
}
