#include <utility>

#include "codegen/graph/compile.h"
#include "interrupts.h"
#include "operands.h"

namespace codegen::python {
namespace {

using graph::Graph;
using graph::Value;

// Python's `Graph`. A compile reads it without the GIL, so nothing else may touch it meanwhile.
class PyGraph {
 public:
  Graph* operator->() {
    if (is_compiling_) throw Error("the graph is being compiled");
    return &graph_;
  }

  const std::string& label() const { return label_; }
  void SetLabel(const std::string& label) {
    (*this)->SetLabel(label);
    label_ = label;
  }

  template <typename Compile>
  auto Lend(const Compile& compile) {
    Graph& graph = *operator->();
    is_compiling_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> end(&is_compiling_, [](bool* b) { *b = false; });
    const nb::gil_scoped_release release;
    return compile(graph);
  }

 private:
  Graph graph_;
  std::string label_;
  bool is_compiling_ = false;
};

Value ScatterInto(PyGraph& self, const Value& base, const Value& updates,
                  const nb::callable& position, const std::optional<std::string>& combine) {
  const auto place = [&](const std::vector<Expr>& indices) {
    return ToIndices(ExpectOperands(CallWith(position, indices)));
  };
  return self->Scatter(base, updates, place,
                       combine ? std::optional(OpNamed(*combine)) : std::nullopt);
}

std::vector<Value> CallInGraph(PyGraph& self, const LoweredFunc& func, const nb::args& args) {
  std::vector<const Param*> taken;
  for (const Param& param : func.params) {
    if (param.access != Access::kOut) taken.push_back(&param);
  }
  std::vector<std::variant<Value, Expr>> arguments;
  for (const nb::handle arg : args) {
    const size_t i = arguments.size();
    if (Value value; nb::try_cast(arg, value, /*convert=*/false)) {
      arguments.emplace_back(value);
    } else if (const std::optional<Operand> operand = ToOperand(arg)) {
      const bool is_scalar = i < taken.size() && taken[i]->scalar;
      arguments.emplace_back(is_scalar ? operand->As(taken[i]->scalar.type()) : operand->Alone());
    } else {
      throw Error(func.name + " takes values and scalars, not " + DescribeObject(arg));
    }
  }
  return self->Call(func, arguments);
}

void BindNodes(nb::class_<PyGraph>& cls) {
  cls.def(
         "input",
         [](PyGraph& self, std::string name, const std::string& type,
            const std::vector<Operand>& shape) {
           return self->Input(std::move(name), TypeNamed(type), ToIndices(shape));
         },
         "name"_a, "type"_a, "shape"_a, "A tensor that each run is given.")
      .def(
          "constant",
          [](PyGraph& self, nb::handle array) {
            Tensor tensor = ArrayImporter().Import(array, Use::kRead, "a constant").tensor;
            return self->Constant(std::move(tensor));
          },
          "array"_a, "The graph and its models share the array's memory, which must not change.")
      .def(
          "output",
          [](PyGraph& self, std::string name, const Value& value) {
            self->Output(std::move(name), value);
          },
          "name"_a, "value"_a, "Adds to what a run gives.")
      .def(
          "map",
          [](PyGraph& self, const std::vector<Operand>& shape, const nb::callable& formula) {
            return self->Map(ToIndices(shape), Formula(formula));
          },
          "shape"_a, "formula"_a,
          nb::sig("def map(self, shape: collections.abc.Sequence[Expr | int], formula: "
                  "collections.abc.Callable[..., Expr | float]) -> Value"),
          "The tensor whose element at `i, j, ...` is `formula(i, j, ...)`.\n\n"
          "Elementwise operations, views, pads, gathers, windows, reductions and contractions\n"
          "are all this. A formula of type index gives i64.")
      .def(
          "reshape",
          [](PyGraph& self, const Value& value, const std::vector<Operand>& shape) {
            return self->Reshape(value, ToIndices(shape));
          },
          "value"_a, "shape"_a, "The same elements in row-major order. One extent may be -1.")
      .def(
          "scan",
          [](PyGraph& self, const std::string& kind, const Value& value, int axis) {
            return self->Scan(CombinerNamed(kind), value, axis);
          },
          "kind"_a, "value"_a, "axis"_a, "The inclusive fold along one axis.")
      .def("scatter", &ScatterInto, "base"_a, "updates"_a, "position"_a, "combine"_a = nb::none(),
           nb::sig("def scatter(self, base: Value, updates: Value, position: "
                   "collections.abc.Callable[..., collections.abc.Sequence[Expr | int]], "
                   "combine: str | None = None) -> Value"),
           "`base`, after each element of `updates` in row-major order has replaced the one at\n"
           "`position(its indices)`, or has been joined to it by the operation `combine`.")
      .def(
          "call", &CallInGraph,
          nb::sig("def call(self, func: LoweredFunc, /, *args: Value | Expr | float) -> "
                  "list[Value]"),
          "Your own function as a node.\n\n"
          "It takes its parameters but the `out` ones, in order, and gives its `out` and `inout`.");
}

std::variant<bool, int64_t, Expr> Simplified(PyGraph& self, const Operand& operand) {
  const Expr simple = self->Simplify(operand.Alone());
  const auto* constant = simple.As<IntImmNode>();
  if (constant == nullptr || (simple.type() == kU64 && constant->value < 0)) return simple;
  if (simple.type().is_bool()) return constant->value != 0;
  return constant->value;
}

void BindQueries(nb::class_<PyGraph>& cls) {
  cls.def(
         "evaluate",
         [](PyGraph& self, const Value& value) {
           const std::optional<Tensor> tensor = self->Evaluate(value);
           return tensor ? ToNumpy({*tensor, /*is_read_only=*/true}) : nb::none();
         },
         "value"_a,
         nb::sig("def evaluate(self, value: Value) -> numpy.typing.NDArray[typing.Any] | None"),
         "The elements, read-only, if they depend on no input and no symbol.")
      .def(
          "evaluate_indices",
          [](PyGraph& self, const Value& value) {
            const std::optional<std::vector<Expr>> indices = self->EvaluateIndices(value);
            return indices ? std::optional(FromIndices(*indices)) : std::nullopt;
          },
          "value"_a,
          "A small integer tensor's elements in terms of the symbols, if they depend on no input.")
      .def("simplify", &Simplified, "expr"_a,
           "A simpler form, given what has been required: an int or a bool if it is constant.")
      .def(
          "can_prove",
          [](PyGraph& self, const Operand& condition) {
            return self->CanProve(condition.As(kBool));
          },
          "condition"_a, "Whether it is known to hold, given what has been required.");
}

using Progress = nb::typed<nb::callable, nb::object(int, int)>;
using Path = std::filesystem::path;

// Holds no reference to `progress`, which may be dropped only with the GIL.
graph::CompileOptions WithProgress(graph::CompileOptions options,
                                   const std::optional<Progress>& progress) {
  options.progress = [&progress](int done, int total) {
    PollSignals();
    const nb::gil_scoped_acquire acquire;
    if (progress) (*progress)(done, total);
  };
  return options;
}

void BindCompiling(nb::module_& m) {
  using graph::CompileOptions;
  nb::class_<CompileOptions>(m, "CompileOptions")
      .def(
          "__init__",
          [](CompileOptions* self, bool fuse, bool fold_constants, bool choose_layouts,
             const std::optional<std::shared_ptr<Device>>& device, std::optional<Path> records) {
            new (self)
                CompileOptions{fuse, fold_constants,    choose_layouts, device.value_or(nullptr),
                               {},   std::move(records)};
          },
          "fuse"_a, "fold_constants"_a, "choose_layouts"_a, "device"_a.none(), "records"_a.none())
      .def_rw("metadata", &CompileOptions::metadata)
      .def_rw("cache_key", &CompileOptions::cache_key);
  m.def(
      "compile_graph",
      [](PyGraph& self, const std::string& target, const CompileOptions& given,
         const std::optional<Progress>& progress, bool empty_the_graph) {
        const CompileOptions options = WithProgress(given, progress);
        return self.Lend([&](Graph& graph) {
          return empty_the_graph ? graph::Compile(std::exchange(graph, {}), target, options)
                                 : graph::Compile(graph, target, options);
        });
      },
      "graph"_a, "target"_a, "options"_a, "progress"_a.none(), "empty_the_graph"_a = false);
  m.def(
      "compile_graph_to_file",
      [](PyGraph& self, const std::string& target, const Path& path, const CompileOptions& given,
         const std::optional<Progress>& progress) {
        const CompileOptions options = WithProgress(given, progress);
        self.Lend([&](const Graph& graph) { graph::CompileToFile(graph, target, path, options); });
      },
      "graph"_a, "target"_a, "path"_a, "options"_a, "progress"_a.none());
  m.def("find_compiled", &graph::FindCompiled, "target"_a, "options"_a, WithoutGil());
}

}  // namespace

void BindGraphs(nb::module_& m) {
  nb::class_<PyGraph> cls(
      m, "Graph",
      "Tensors, each defined by a formula for its elements.\n\n"
      "A method that raises leaves the graph as it was. Callbacks run at once.");
  cls.def(nb::init<>())
      .def(
          "symbol",
          [](PyGraph& self, std::string name) -> Expr { return self->Symbol(std::move(name)); },
          "name"_a, "An extent that each run takes from an input in whose shape it stands bare.")
      .def(
          "require",
          [](PyGraph& self, const Operand& condition, std::string message) {
            self->Require(condition.As(kBool), std::move(message));
          },
          "condition"_a, "message"_a,
          "A condition on the symbols. A run that breaks it raises ShapeError with `message`.")
      .def_prop_rw("label", &PyGraph::label, &PyGraph::SetLabel,
                   "Names the values made from here on, in kernels' names and in errors.");
  BindNodes(cls);
  BindQueries(cls);
  BindCompiling(m);
}

}  // namespace codegen::python
