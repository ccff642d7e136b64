// Uses the C++ and C interfaces of the first release. examples/vulkan uses those for backends.

#include <codegen/codegen/aot.h>
#include <codegen/codegen/backend.h>
#include <codegen/codegen/build.h>
#include <codegen/graph/compile.h>
#include <codegen/interp/interpreter.h>
#include <codegen/ir/builder.h>
#include <codegen/ir/text.h>
#include <codegen/ir/visitor.h>
#include <codegen/ops/activation.h>
#include <codegen/ops/conversion.h>
#include <codegen/ops/elementwise.h>
#include <codegen/ops/mode.h>
#include <codegen/runtime/c_api.h>
#include <codegen/runtime/cuda.h>
#include <codegen/runtime/device.h>
#include <codegen/runtime/opencl.h>
#include <codegen/runtime/opengl.h>
#include <codegen/support/file.h>
#include <codegen/testing/blame.h>
#include <codegen/testing/conform.h>
#include <codegen/testing/fuzz.h>
#include <codegen/tune/tune.h>

#include <array>
#include <iostream>

#define REQUIRE(...) \
  if (!(__VA_ARGS__)) throw std::logic_error("line " + std::to_string(__LINE__))

namespace codegen {
namespace {

using Floats = std::vector<float>;

Tensor Matrix() {
  const Tensor x = Tensor::Empty(kF32, {2, 3});
  const std::array<float, 6> values = {1, -2, 3, 4, 5, -6};
  x.CopyFrom(Tensor::Wrap(const_cast<float*>(values.data()), kF32, {2, 3}, {3, 1}));
  return x;
}

Floats FloatsOf(const Tensor& tensor) {
  const Tensor host = tensor.CopyTo(HostDevice());
  return {host.data<float>(), host.data<float>() + host.size()};
}

LoweredFunc RowSums() {
  FunctionBuilder f("row_sums");
  const Var n = f.Symbol("n");
  const Var c = f.Symbol("c");
  const BufferRef x = f.Input("x", kF32, {n, c});
  const Var scale = f.ScalarParam("scale", kF32);
  const BufferRef y = f.Output("y", kF32, {n});
  f.Require(c > 0);
  f.Parallel("i", n, [&](const Expr& i) {
    const auto term = [&](const Expr& j) { return x(i, j); };
    y(i) = f.Let("total", f.Reduce(CombinerKind::kAdd, "j", c, term)) * scale;
  });
  return f.Finish();
}

void BuildsAndRuns() {
  const Program program = Parse(Print(RowSums()), "row_sums.ir");
  Verify(program["row_sums"]);
  const Schedule schedule = Schedule::Parse("split i 2; set task_work 2048");
  int passes = 0;
  const BuildOptions options = {.sizes = {{"c", 3}},
                                .schedules = {{"row_sums", schedule}},
                                .after_pass = [&](const std::string&, const auto&) { ++passes; },
                                .records = "",
                                .poll = [] {}};
  Build(program, "c", options).On(OpenDevice("c")).Save("row_sums.cgm");
  REQUIRE(passes > 0 && !Emit(program, ResolveTarget("cuda")).empty());

  const Module module = Module::Load("row_sums.cgm");
  const Function function = module[module.function_names().at(0)];
  const Arguments named = {{"x", Matrix()}, {"scale", 2}};
  REQUIRE(FloatsOf(function(named)[0]) == Floats{4, 6});
  REQUIRE(FloatsOf(Interpret(ApplySchedule(RowSums(), schedule), named)[0]) == Floats{4, 6});
  const Tensor y = Tensor::Zeros(kF32, {2}, module.device());
  const std::vector<Argument> arguments = {Matrix(), 0.5, y};
  function.Launch(arguments, Tensor::Empty(kU8, {function.WorkspaceBytes(arguments)}));
  module.device()->Synchronize();
  REQUIRE(FloatsOf(y) == Floats{1, 1.5} && !function.Profile(arguments).empty());
  BuildAheadOfTime(program, "row_sums.c", {.target = "c", .prefix = "my_"});
  REQUIRE(ReadFile("row_sums.h").find("my_row_sums") != std::string::npos);
}

void CompilesAGraph() {
  graph::Graph g;
  const Var n = g.Symbol("n");
  const graph::Value x = g.Input("x", kF32, {n, 3});
  const graph::Value w = g.Constant(Matrix());
  const graph::Value product = g.Map({n, 2}, [&](const Expr& i, const Expr& j) {
    const auto term = [&](const Expr& k) { return x(i, k) * w(j, k); };
    return graph::Reduce(CombinerKind::kAdd, {{"k", 3}}, term);
  });
  g.Output("y", g.Scan(CombinerKind::kAdd, g.Reshape(product, {-1}), 0));
  graph::Compile(g, "c", {.fuse = true, .metadata = "about"}).Save("model.cgm");
  const Model model = Model::Load("model.cgm");
  REQUIRE(model.metadata() == "about" && model.Memory({{"n", 2}}).weights > 0);
  REQUIRE(FloatsOf(model.Run({{"x", Matrix()}})[0]) == Floats{14, -10, -34, 43});
}

void RunsFromC() {
  const Tensor x = Matrix();
  std::array<float, 2> y = {};
  std::array<int64_t, 2> shape = {2, 3};
  const DLTensor in = {x.host_data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 0};
  const DLTensor out = {y.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape.data(), nullptr, 0};
  CodegenModule* module = nullptr;
  CodegenCall* call = nullptr;
  REQUIRE(codegen_module_load("row_sums.cgm", &module) == 0);
  REQUIRE(codegen_call_create(module, "row_sums", &call) == 0);
  REQUIRE(codegen_call_launch(call) == -1 && *codegen_last_error() != 0);
  REQUIRE(codegen_call_bind_tensor(call, "x", &in) == 0);
  REQUIRE(codegen_call_bind_tensor(call, "y", &out) == 0);
  REQUIRE(codegen_call_bind_int(call, "scale", 3) == 0);
  REQUIRE(codegen_call_launch(call) == 0 && codegen_call_wait(call) == 0 && y[1] == 9);
  codegen_call_free(call);
  codegen_module_free(module);
}

class LoadCounter : public IRVisitor {
 public:
  int loads = 0;

 protected:
  using IRVisitor::VisitExpr_;
  void VisitExpr_(const LoadNode* node) override { loads += node->buffer->name == "x" ? 1 : 0; }
};

void ChecksAndTunes() {
  LoadCounter counter;
  counter.VisitStmt(RowSums().body);
  REQUIRE(counter.loads == 1);
  Checker checker(RowSums(), {.sizes = {{"n", 5}}, .seed = 2, .styles = {InputStyle::kEdges}});
  REQUIRE(checker.Check(Build({{RowSums()}}, "c")).passed());
  REQUIRE(FindBlame(checker, ResolveTarget("c")).kind == Blame::Kind::kNoPass);
  REQUIRE(!RunConformance("c", {.filters = {"op/add/i32/x4"}, .workers = 1}).empty());
  Fuzz("c", 1, 1, [](const Finding& finding) { REQUIRE(!finding.failed()); }, {.jobs = 1});
  REQUIRE(!Reduce({.func = RowSums()}, "c").failed());
  const TuneOptions options = {.sizes = {{"n", 2}, {"c", 3}}, .seconds = 0, .records = ""};
  REQUIRE(Tune(RowSums(), "c", options).default_seconds > 0);
}

void MakesOperators() {
  ops::Elementwise f("fused");
  const Expr x = f.Input("x", kF32, {"n", 3});
  f.Output("y", kF32, ops::Apply(ops::Mode::kFuseAddRelu, {x, x}) * f.Parameter("gain", kF32));
  const Tensor y = Interpret(f.Finish(), {{"x", Matrix()}, {"gain", 0.5}})[0];
  REQUIRE(FloatsOf(y) == Floats{1, 0, 3, 4, 5, 0});
  const Program program = {{ops::MakeActivation(ops::Activation::kRelu, {.type = kF16}),
                            ops::ConvertType({kF32}, {kI8, ops::Scaling::kPerTensor}),
                            ops::ConvertLayout(kF32, ops::Format::kNCHW, ops::Format::kNHWC),
                            ops::FromSurface(kF32, ops::Format::kNCHW)}};
  REQUIRE(Build(program, "interp").function_names().size() == 4);
}

template <typename Thrown>
bool Throws(const std::function<void()>& work) {
  try {
    work();
  } catch (const Thrown&) {
    return true;
  }
  return false;
}

void Refuses() {
  const std::shared_ptr<Device> host = HostDevice();
  REQUIRE(Throws<SourceError>([] { Parse("func"); }));
  REQUIRE(Throws<UnsupportedError>(
      [] { Emit(Parse("func f(out y: f64[]) { y[] = 1 }"), ResolveTarget("opengl")); }));
  REQUIRE(Throws<Error>([&] { WrapCudaPointer(host, nullptr, kF32, {1}); }));
  REQUIRE(Throws<Error>([&] { WrapOpenCLBuffer(host, nullptr, kF32, {1}); }));
  REQUIRE(Throws<Error>([&] { WrapOpenGLTexture(host, 1, kU8, 1, 1); }));
  REQUIRE(Throws<Error>([] { LoadPlugin("missing.so"); }));
}

}  // namespace
}  // namespace codegen

int main() try {
  codegen::ChecksAndTunes();
  codegen::BuildsAndRuns();
  codegen::RunsFromC();
  codegen::CompilesAGraph();
  codegen::MakesOperators();
  codegen::Refuses();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
