#include <utility>

#include "codegen/graph/model.h"
#include "operands.h"

namespace codegen::python {
namespace {

using graph::Graph;
using graph::Model;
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

  Model Compile(const std::string& target, const graph::CompileOptions& options) {
    const Graph& graph = *operator->();
    is_compiling_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> end(&is_compiling_, [](bool* b) { *b = false; });
    const nb::gil_scoped_release release;
    return graph::Compile(graph, target, options);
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

Model CompileGraph(PyGraph& graph, const std::string& target, bool fuse, bool fold_constants,
                   bool choose_layouts, const std::optional<Progress>& progress,
                   const std::optional<std::shared_ptr<Device>>& device) {
  const auto report = [&](int done, int total) {
    const nb::gil_scoped_acquire acquire;
    // Ctrl-C then ends a long compile.
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (progress) (*progress)(done, total);
  };
  return graph.Compile(target,
                       {fuse, fold_constants, choose_layouts, device.value_or(nullptr), report});
}

using Feeds = nb::typed<nb::mapping, nb::str, nb::object>;

template <auto kMethod>
auto Feed(const Model& model, const Feeds& feeds) {
  ArrayImporter importer(model.device());
  std::map<std::string, Tensor> inputs;
  for (const nb::handle item : feeds.items()) {
    std::string name;
    if (!nb::try_cast(item[0], name)) {
      throw Error(std::string("an input's name is a string, not ") + nb::repr(item[0]).c_str());
    }
    inputs[name] = importer.Import(item[1], Use::kRead, "input", name).tensor;
  }
  const nb::gil_scoped_release release;
  auto results = (model.*kMethod)(inputs);
  importer.Finish();
  return results;
}

void BindModel(nb::module_& m) {
  using graph::MemoryUse;
  nb::class_<MemoryUse>(m, "MemoryUse", "What a model holds, in bytes.")
      .def_ro("weights", &MemoryUse::weights)
      .def_ro("activations", &MemoryUse::activations,
              "What the plan sets aside for the tensors between kernels.")
      .def_ro("live_peak", &MemoryUse::live_peak,
              "The most that those alive at one time take, which no plan can beat.");

  nb::class_<Model>(m, "Model", "A compiled graph. Any thread may run it; runs take turns.")
      .def_prop_ro("inputs", &Model::inputs, nb::rv_policy::copy)
      .def_prop_ro("outputs", &Model::outputs, nb::rv_policy::copy)
      .def_prop_ro("device", &Model::device)
      .def_prop_ro("program", &Model::program, nb::rv_policy::copy,
                   "The distinct functions that were built.")
      .def_prop_ro("call_count", &Model::call_count, "How many calls of them a run makes.")
      .def(
          "run",
          [](const Model& self, const Feeds& inputs) {
            return ToPython(Feed<&Model::Run>(self, inputs));
          },
          "inputs"_a, "Takes arrays by name, and gives the outputs as new tensors on the device.")
      .def("profile", &Feed<&Model::Profile>, "inputs"_a, "Runs once, and times each kernel.")
      .def(
          "memory",
          [](const Model& self, const std::optional<std::map<std::string, int64_t>>& sizes) {
            return sizes ? self.Memory(*sizes) : self.Memory();
          },
          "sizes"_a = nb::none(), WithoutGil(), "For these values of the symbols.");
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
  BindModel(m);
  m.def(
      "compile_graph", &CompileGraph, "graph"_a, "target"_a, nb::kw_only(), "fuse"_a = true,
      "fold_constants"_a = true, "choose_layouts"_a = true, "progress"_a = nb::none(),
      "device"_a = nb::none(),
      "Fuses, lays out and builds a graph, for all values of its symbols.\n\n"
      "Turning an option off gives the same values, more slowly. `progress(done, total)` is\n"
      "called as functions are built. `device` is where it runs, if not the target's shared one.");
}

}  // namespace codegen::python
