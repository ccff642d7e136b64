#include <algorithm>
#include <utility>

#include "codegen/ir/text.h"
#include "operands.h"

namespace codegen::python {
namespace {

// Beyond this, text would repeat shared subexpressions without end.
constexpr int64_t kMaxPrintedNodes = 2000;

std::string Describe(const Expr& expr) {
  if (expr->size <= kMaxPrintedNodes) return Print(expr);
  return "<a large expression of type " + expr.type().ToString() + ">";
}

std::optional<std::variant<bool, int64_t, uint64_t, double>> ValueOf(const Expr& expr) {
  if (const auto* constant = expr.As<FloatImmNode>()) return constant->value;
  const auto* constant = expr.As<IntImmNode>();
  if (constant == nullptr) return std::nullopt;
  if (expr.type().is_bool()) return constant->value != 0;
  if (expr.type().is_unsigned()) return static_cast<uint64_t>(constant->value);
  return constant->value;
}

Expr Apply(const std::string& name, const std::vector<Operand>& args, bool exact) {
  const Op op = OpNamed(name);
  const bool has_condition = op == Op::kSelect && !args.empty();
  std::vector<Operand> values(args.begin() + (has_condition ? 1 : 0), args.end());
  if (InfoOf(op).domain == OpDomain::kFloat &&
      std::ranges::none_of(values, [](const Operand& v) { return static_cast<bool>(v.expr); })) {
    for (Operand& value : values) value.expr = value.As(kF32);
  }
  std::vector<Expr> operands = ToOneType(values);
  if (has_condition) operands.insert(operands.begin(), args[0].As(kBool));
  return MakeOp(op, std::move(operands), exact);
}

Expr Cast(const std::string& name, const Operand& value) {
  const DataType type = TypeNamed(name);
  if (value.expr) return MakeCast(type, value.expr);
  try {
    return value.As(type);
  } catch (const Error&) {
    // It does not fit, so it wraps or saturates as any value would.
    constexpr DataType kWidest[] = {kI64, kU64, kF64};
    return MakeCast(type, value.As(kWidest[value.number.value().index()]));
  }
}

Expr FloorDivide(const Expr& a, const Expr& b) {
  return a.type().is_float() ? MakeOp(Op::kFloor, {MakeOp(Op::kDiv, {a, b}, true)}) : a / b;
}

void BindOperators(nb::class_<Expr>& cls) {
  struct Binary {
    const char* name;
    const char* reflected;
    Op op;
  };
  constexpr Binary kBinary[] = {{"__add__", "__radd__", Op::kAdd},
                                {"__sub__", "__rsub__", Op::kSub},
                                {"__mul__", "__rmul__", Op::kMul},
                                {"__truediv__", "__rtruediv__", Op::kDiv},
                                {"__mod__", "__rmod__", Op::kMod},
                                {"__pow__", "__rpow__", Op::kPow},
                                {"__and__", "__rand__", Op::kAnd},
                                {"__or__", "__ror__", Op::kOr},
                                {"__xor__", "__rxor__", Op::kXor},
                                {"__lshift__", "__rlshift__", Op::kShl},
                                {"__rshift__", "__rrshift__", Op::kShr},
                                {"__lt__", nullptr, Op::kLt},
                                {"__le__", nullptr, Op::kLe},
                                {"__gt__", nullptr, Op::kGt},
                                {"__ge__", nullptr, Op::kGe},
                                {"__eq__", nullptr, Op::kEq},
                                {"__ne__", nullptr, Op::kNe}};
  for (const Binary& each : kBinary) {
    const Op op = each.op;
    cls.def(
        each.name,
        [op](const Expr& a, const Operand& b) { return MakeOp(op, {a, b.As(a.type())}); },
        nb::is_operator());
    if (each.reflected == nullptr) continue;
    cls.def(
        each.reflected,
        [op](const Expr& b, const Operand& a) { return MakeOp(op, {a.As(b.type()), b}); },
        nb::is_operator());
  }
  cls.def(
         "__floordiv__",
         [](const Expr& a, const Operand& b) { return FloorDivide(a, b.As(a.type())); },
         nb::is_operator())
      .def(
          "__rfloordiv__",
          [](const Expr& b, const Operand& a) { return FloorDivide(a.As(b.type()), b); },
          nb::is_operator())
      .def("__neg__", [](const Expr& a) { return -a; })
      .def("__invert__", [](const Expr& a) { return Not(a); })
      .def("__abs__", [](const Expr& a) { return MakeOp(Op::kAbs, {a}); });
  // A NumPy number on the left then leaves the operation to us.
  cls.attr("__array_ufunc__") = nb::none();
}

void BindExprClass(nb::module_& m) {
  nb::class_<Expr> cls(m, "Expr",
                       "A formula for one value. Operators, comparisons included, build others.\n\n"
                       "A Python number takes the other operand's type, which must hold it.\n"
                       "Nothing else converts by itself. On integers, `/` floors as `//` does.");
  cls.def_prop_ro("type", [](const Expr& self) { return self.type().ToString(); })
      .def_prop_ro("value", &ValueOf, nb::sig("def value(self, /) -> typing.Any"),
                   "The bool, int or float that a constant holds, else None.")
      .def("__bool__",
           [](const Expr& self) -> bool {
             const std::string message = "`" + Describe(self) +
                                         "` has no truth value yet; use if_, select, and_, or_ or "
                                         "Graph.can_prove";
             throw nb::type_error(message.c_str());
           })
      .def("__hash__",
           [](nb::handle_t<Expr> self) { return reinterpret_cast<uintptr_t>(self.ptr()) >> 4; })
      .def("__repr__", &Describe);
  BindOperators(cls);
}

Expr Element(const graph::Value& self,
             const std::variant<Operand, std::vector<Operand>>& position) {
  const auto* one = std::get_if<Operand>(&position);
  return self.At(ToIndices(one != nullptr ? std::vector{*one} : std::get<1>(position)));
}

void BindValue(nb::module_& m) {
  using graph::Value;
  nb::class_<Value> cls(m, "Value", "A tensor of a graph. `value[i, j]` is an element.");
  cls.def_prop_ro("type", [](const Value& self) { return self.type().ToString(); })
      .def_prop_ro(
          "shape", [](const Value& self) { return ToTuple(FromIndices(self.shape())); },
          "Integers where the extents are constant.")
      .def_prop_ro("rank", [](const Value& self) { return self.shape().size(); })
      .def("__getitem__", &Element)
      .def("__repr__", [](const Value& self) {
        std::string extents;
        for (const Expr& each : self.shape())
          extents += (extents.empty() ? "" : ", ") + Describe(each);
        return "<Value " + self.type().ToString() + "[" + extents + "]>";
      });
  // Python would otherwise iterate by subscripts, which never run out.
  cls.attr("__iter__") = nb::none();
}

Expr ReduceFormula(const std::string& kind, const std::vector<Operand>& extents,
                   const nb::callable& term) {
  std::vector<AxisRange> ranges;
  for (const Expr& extent : ToIndices(extents)) ranges.emplace_back("k", extent);
  return graph::Reduce(CombinerNamed(kind), ranges, Formula(term));
}

}  // namespace

void BindExprs(nb::module_& m) {
  BindExprClass(m);
  BindValue(m);
  m.def("op", &Apply, "name"_a, "args"_a, "exact"_a);
  m.def(
      "const",
      [](const Operand& value, const std::string& type) {
        if (value.expr) throw Error("a constant is made from a number; use `cast` on an Expr");
        return value.As(TypeNamed(type));
      },
      "value"_a, "type"_a,
      "A constant. A float type rounds the value, and any other must hold it exactly.");
  m.def("cast", &Cast, "type"_a, "value"_a,
        "Converts: integers wrap, and a float truncates and saturates to an integer.");
  m.def(
      "bitcast",
      [](const std::string& type, const Expr& value) {
        return MakeBitcast(TypeNamed(type), value);
      },
      "type"_a, "value"_a, "The same bits as another type of the same width.");
  m.def(
      "if_",
      [](const Operand& condition, const Operand& a, const Operand& b) {
        const std::vector<Expr> sides = ToOneType({a, b});
        return MakeIfExpr(condition.As(kBool), sides[0], sides[1]);
      },
      "condition"_a, "a"_a, "b"_a,
      "`a` if `condition` holds, else `b`. Only that one is evaluated.");
  m.def("reduce", &ReduceFormula, "kind"_a, "extents"_a, "term"_a,
        nb::sig("def reduce(kind: str, extents: collections.abc.Sequence[Expr | int], term: "
                "collections.abc.Callable[..., Expr | float]) -> Expr"),
        "Folds `term`, which takes an index for each extent, in any order.\n\n"
        "`kind` is add, mul, min, max, and, or, xor, argmin or argmax. The last two take one\n"
        "extent, and give the index.");
}

}  // namespace codegen::python
