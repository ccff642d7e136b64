#include "transform/legalize/math/library.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "ir/text/parser.h"
#include "transform/analyzer.h"
#include "transform/legalize/legalize.h"
#include "transform/legalize/math/sources.h"
#include "transform/passes.h"

namespace codegen::legalize {
namespace {

using Definitions = std::map<std::string, Helper>;

Definitions ParseDefinitions(int bits) {
  std::string text(bits == 32 ? kF32Constants : kF64Constants);
  for (const auto part :
       {kArithmeticSource, kExponentialSource, kLogarithmSource, kTrigonometricSource}) {
    text += part;
  }
  if (bits == 32) {
    for (const auto part : {kIntegerSource, kConversionSource, kExactSource}) text += part;
  }
  for (const auto& [from, letter] :
       {std::pair<std::string_view, char>{"FLOAT", 'f'}, {"UINT", 'u'}, {"INT", 'i'}}) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
      text.replace(at, from.size(), letter + std::to_string(bits));
    }
  }
  text::Parser parser(text, "<math library>");
  parser.ParseProgram();
  return parser.helpers();
}

const Definitions& DefinitionsFor(DataType real) {
  if (real == kF32) {
    static const Definitions kSingle = ParseDefinitions(32);
    return kSingle;
  }
  static const Definitions kDouble = ParseDefinitions(64);
  return kDouble;
}

Expr Call(const std::string& name, DataType real, std::vector<Expr> args, const Target& target);

const Helper& FindDefinition(const std::string& name, DataType real, const Target& target) {
  const Definitions& definitions = DefinitionsFor(real);
  const auto fused = definitions.find(name + "_fused");
  return fused != definitions.end() && target.HasBuiltin("fma", real) ? fused->second
                                                                      : definitions.at(name);
}

// Copies a definition's body for arguments of any lanes.
class BodyCopier : public Cloner {
 public:
  BodyCopier(DataType real, const Target& target) : real_(real), target_(target) {}

 protected:
  using Cloner::VisitExpr_;

  Expr VisitExpr_(const CallNode* node) override {
    const Helper& callee = FindDefinition(node->callee->name, real_, target_);
    std::vector<Expr> args = VisitExprs(node->args);
    if (callee->body && !IsEmpty(callee->body)) {
      return Call(node->callee->name, real_, std::move(args), target_);
    }
    std::vector<Stmt> lets;
    BodyCopier inner(real_, target_);
    for (size_t i = 0; i < args.size(); ++i) {
      const Var& param = callee->params[i];
      int uses = 0;
      ForEachExpr(callee->results[0], [&](const Expr& expr) { uses += expr.SameAs(param); });
      inner.Replace(param, uses > 1 ? NameValue(args[i], param->name, lets) : args[i]);
    }
    return MakeBlockExpr(MakeBlock(std::move(lets)), inner.VisitExpr(callee->results[0]));
  }

  // Legalization looks for constant counts and divisors, and backends for constant operands.
  Expr VisitExpr_(const OpNode* node) override {
    const Expr result = Cloner::VisitExpr_(node);
    return HasOnlyConstants(result) ? analyzer_.Simplify(result) : result;
  }
  Expr VisitExpr_(const CastNode* node) override {
    const Expr result = Cloner::VisitExpr_(node);
    return HasOnlyConstants(result) ? analyzer_.Simplify(result) : result;
  }

 private:
  static bool HasOnlyConstants(const Expr& expr) {
    return std::ranges::all_of(Operands(expr), [](const Expr& operand) {
      return operand->kind == ExprKind::kIntImm || operand->kind == ExprKind::kFloatImm;
    });
  }

  DataType real_;
  const Target& target_;
  Analyzer analyzer_;
};

// The passes work on kernels, so the helper becomes one for a while.
void Legalize(HelperNode& helper, Target target) {
  target.builtins.insert("cast_sat");
  const Stmt result = MakeLet(MakeVar("result", helper.results[0].type()), helper.results[0]);
  LoweredFunc func;
  func.body =
      MakeKernel(helper.name, KernelKind::kCompute, LiftBlocks(MakeBlock({helper.body, result})));
  for (const auto pass : {LegalizeOperations, LegalizeWideIntegers, FormFma}) {
    func = pass(func, PassContext{target, 32});
  }
  std::vector<Stmt> stmts = Statements(func.body.As<KernelNode>()->body);
  helper.results = {stmts.back().As<LetNode>()->value};
  stmts.pop_back();
  helper.body = MakeBlock(std::move(stmts));
}

Helper Instantiate(const std::string& name, DataType real, int lanes, const Target& target) {
  const Helper& definition = FindDefinition(name, real, target);
  HelperNode helper;
  helper.name = lanes == 1 ? name : name + "x" + std::to_string(lanes);
  BodyCopier copier(real, target);
  for (const Var& param : definition->params) {
    helper.params.push_back(MakeVar(param->name, param.type().WithLanes(lanes)));
    copier.Replace(param, helper.params.back());
  }
  helper.body = definition->body ? copier.VisitStmt(definition->body) : MakeBlock();
  helper.results = copier.VisitExprs(definition->results);
  Legalize(helper, target);
  return std::make_shared<const HelperNode>(std::move(helper));
}

Helper FindInstance(const std::string& name, DataType real, int lanes, const Target& target) {
  using Capabilities = std::tuple<std::set<DataType>, std::set<std::string>>;
  using Instances = std::map<std::tuple<std::string, DataType, int>, Helper>;
  static std::recursive_mutex mutex;
  static std::map<Capabilities, Instances, std::less<>> cache;

  // The library's own casts do not depend on this, and its helpers call each other with it set.
  Capabilities capabilities{target.types, target.builtins};
  std::get<1>(capabilities).erase("cast_sat");
  const std::scoped_lock lock(mutex);
  Helper& helper = cache[std::move(capabilities)][{name, real, lanes}];
  if (!helper) helper = Instantiate(name, real, lanes, target);
  return helper;
}

Expr Call(const std::string& name, DataType real, std::vector<Expr> args, const Target& target) {
  int lanes = 1;
  for (const Expr& arg : args) lanes = std::max<int>(lanes, arg.type().lanes);
  for (Expr& arg : args) {
    if (!arg.type().is_vector()) arg = MakeBroadcast(arg, lanes);
  }
  return MakeCall(FindInstance(name, real, lanes, target), std::move(args));
}

}  // namespace

Expr CallLibrary(const std::string& name, std::vector<Expr> args, const Target& target) {
  return Call(name, name.ends_with("_f64") ? kF64 : kF32, std::move(args), target);
}

}  // namespace codegen::legalize
