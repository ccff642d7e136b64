// What codegen/builder.py needs of FunctionBuilder. A buffer is a Value here.

#include <tuple>
#include <utility>

#include "operands.h"

namespace codegen::python {
namespace {

using graph::Value;
// A name, a beginning and an end.
using Range = std::tuple<std::string, Operand, Operand>;
using Callback = nb::typed<nb::callable, nb::ellipsis, nb::object>;

FunctionBuilder::Ranges RangesOf(const std::vector<Range>& ranges) {
  FunctionBuilder::Ranges results;
  for (const auto& [name, begin, end] : ranges) {
    const std::vector<Expr> bounds = ToIndices({begin, end});
    results.emplace_back(name, bounds[0], bounds[1]);
  }
  return results;
}

Spread<void> Statements(const nb::callable& body) {
  return [body](const std::vector<Expr>& args) { CallWith(body, args); };
}

// Numbers take the types of `like`, where it has any.
Spread<std::vector<Expr>> Terms(const nb::callable& terms, const std::vector<Expr>& like) {
  return [terms, like](const std::vector<Expr>& args) {
    std::vector<Expr> values;
    for (const Operand& value : ExpectOperands(CallWith(terms, args))) {
      const size_t i = values.size();
      values.push_back(i < like.size() ? value.As(like[i].type()) : value.Alone());
    }
    return values;
  };
}

Combiner CombinerOf(FunctionBuilder& builder, const std::variant<std::string, Callback>& kind,
                    const std::vector<Expr>& identity) {
  if (const auto* name = std::get_if<std::string>(&kind)) return {CombinerNamed(*name)};
  std::vector<Var> params;
  for (const char* side : {"a", "b"}) {
    for (const Expr& value : identity) params.push_back(MakeVar(side, value.type()));
  }
  const Helper helper = builder.Define("combine", params, Terms(std::get<1>(kind), identity));
  return {CombinerKind::kCustom, helper, identity};
}

ElementRef Place(FunctionBuilder& builder, const Expr& element) {
  if (element.As<LoadNode>() == nullptr) throw Error("only an element of a buffer can be written");
  return {builder, element};
}

void BindSignature(nb::class_<FunctionBuilder>& cls) {
  cls.def(nb::init<std::string>())
      .def("symbol",
           [](FunctionBuilder& self, std::string name) -> Expr {
             return self.Symbol(std::move(name));
           })
      .def("scalar",
           [](FunctionBuilder& self, std::string name, const std::string& type) -> Expr {
             return self.ScalarParam(std::move(name), TypeNamed(type));
           })
      .def("buffer",
           [](FunctionBuilder& self, std::string name, const std::string& type,
              const std::vector<Operand>& shape, bool is_read, bool is_written) {
             const Access written = is_read ? Access::kInOut : Access::kOut;
             return Value(self.BufferParam({std::move(name), TypeNamed(type), ToIndices(shape)},
                                           is_written ? written : Access::kIn)
                              .buffer());
           })
      .def("require", [](FunctionBuilder& self,
                         const Operand& condition) { self.Require(condition.As(kBool)); })
      .def("finish", &FunctionBuilder::Finish);
}

void BindStatements(nb::class_<FunctionBuilder>& cls) {
  cls.def("let", [](FunctionBuilder& self, std::string name,
                    const Operand& value) { return self.Let(std::move(name), value.Alone()); })
      .def("var",
           [](FunctionBuilder& self, std::string name, const Operand& init) {
             return Value(self.Variable(std::move(name), init.Alone()).buffer());
           })
      .def("alloc",
           [](FunctionBuilder& self, std::string name, const std::string& type,
              const std::vector<Operand>& shape) {
             return Value(self.Alloc(std::move(name), TypeNamed(type), ToIndices(shape)).buffer());
           })
      .def("store",
           [](FunctionBuilder& self, const Expr& element, const Operand& value) {
             self.Store(Place(self, element), value.As(element.type()));
           })
      .def("atomic_add", [](FunctionBuilder& self, const Expr& element, const Operand& value) {
        self.Atomic(AtomicOp::kAdd, Place(self, element), value.As(element.type()));
      });
}

void BindControl(nb::class_<FunctionBuilder>& cls) {
  using Kind = std::variant<std::string, Callback>;
  cls.def("loop",
          [](FunctionBuilder& self, const std::vector<Range>& ranges, bool is_parallel,
             const Callback& body) {
            if (is_parallel) return self.Parallel(RangesOf(ranges), Statements(body));
            self.For(RangesOf(ranges), Statements(body));
          })
      .def("while_", [](FunctionBuilder& self, const Operand& condition,
                        const Callback& body) { self.While(condition.As(kBool), [&] { body(); }); })
      .def("if_",
           [](FunctionBuilder& self, const Operand& condition, const Callback& then_body,
              const Callback& else_body) {
             self.If(condition.As(kBool), [&] { then_body(); }, [&] { else_body(); });
           })
      .def("reduce",
           [](FunctionBuilder& self, const Kind& kind, const std::vector<Expr>& identity,
              const std::vector<Range>& ranges, const Callback& terms) {
             return self.ReduceTuple(CombinerOf(self, kind, identity), RangesOf(ranges),
                                     Terms(terms, identity));
           })
      .def("scan", [](FunctionBuilder& self, const Kind& kind, const std::vector<Expr>& identity,
                      const Range& range, const Callback& terms, const Callback& consumer) {
        self.Scan(CombinerOf(self, kind, identity), RangesOf({range})[0], Terms(terms, identity),
                  Statements(consumer));
      });
}

}  // namespace

void BindBuilder(nb::module_& m) {
  nb::class_<FunctionBuilder> cls(m, "Builder");
  BindSignature(cls);
  BindStatements(cls);
  BindControl(cls);
}

}  // namespace codegen::python
