#include "interp/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/ir/text.h"
#include "codegen/runtime/device.h"
#include "interp/machine/machine.h"

namespace codegen::interp {
namespace {

// The first and the last byte that a host tensor spans.
std::pair<const std::byte*, const std::byte*> SpanOf(const Tensor& tensor) {
  const std::byte* first = tensor.host_data();
  const std::byte* last = first + tensor.type().bytes() - 1;
  for (int i = 0; i < tensor.rank(); ++i) {
    const int64_t reach = (tensor.shape()[i] - 1) * tensor.strides()[i] * tensor.type().bytes();
    (reach < 0 ? first : last) += reach;
  }
  return {first, last};
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const auto is_on_host = [](const Tensor& t) {
    return t && t.size() > 0 && t.device()->is_host();
  };
  if (!is_on_host(a) || !is_on_host(b)) return false;
  const auto [a_first, a_last] = SpanOf(a);
  const auto [b_first, b_last] = SpanOf(b);
  return std::less_equal<>()(a_first, b_last) && std::less_equal<>()(b_first, a_last);
}

class Binder {
 public:
  explicit Binder(const LoweredFunc& func) : func_(func) {
    bound_.buffers.resize(func.params.size());
  }

  BoundArguments Bind(const Arguments& arguments) {
    CheckNames(arguments);
    for (size_t i = 0; i < func_.params.size(); ++i) Take(i, arguments);
    for (size_t i = 0; i < func_.params.size(); ++i) BindStrides(i);
    for (const Var& symbol : func_.symbols) {
      if (bound_.scalars.contains(symbol->name)) continue;
      Fail(fmt::format("nothing gives the size '{}'; pass the output that has it", symbol->name));
    }
    const std::vector<int64_t> holds = Evaluate(func_, bound_.scalars, func_.preconditions);
    for (size_t i = 0; i < holds.size(); ++i) {
      if (holds[i] == 0)
        Fail(fmt::format("`where {}` does not hold", Print(func_.preconditions[i])));
    }
    for (size_t i = 0; i < func_.params.size(); ++i) {
      if (func_.params[i].buffer) CheckBuffer(i);
    }
    return std::move(bound_);
  }

 private:
  [[noreturn]] void Fail(const std::string& message) const {
    throw Error(fmt::format("{}: {}", func_.name, message));
  }

  [[noreturn]] void FailTensor(const BufferNode& buffer, const Tensor& given,
                               const std::string& detail = "") const {
    std::vector<std::string> extents;
    for (const Expr& extent : buffer.physical_shape()) extents.push_back(Print(extent));
    Fail(fmt::format("the argument '{}' must be {}[{}]{}, not {}", buffer.name,
                     buffer.type.ToString(), fmt::join(extents, ", "), detail, given.Describe()));
  }

  void CheckNames(const Arguments& arguments) const {
    std::vector<std::string> names;
    for (const Param& param : func_.params) names.push_back(param.name());
    for (const auto& [name, argument] : arguments) {
      if (std::ranges::find(names, name) != names.end()) continue;
      Fail(fmt::format("there is no parameter '{}'; the parameters are: {}", name,
                       fmt::join(names, ", ")));
    }
  }

  // Gives a value to a symbol that stands bare and has none yet.
  void BindBare(const Expr& expr, int64_t value) {
    const auto is_it = [&](const Var& symbol) { return expr.SameAs(symbol); };
    if (std::ranges::none_of(func_.symbols, is_it)) return;
    bound_.scalars.emplace(expr.As<VarNode>()->name, value);
  }

  void Take(size_t index, const Arguments& arguments) {
    const Param& param = func_.params[index];
    const auto found = arguments.find(param.name());
    const Tensor* tensor = found == arguments.end() ? nullptr : std::get_if<Tensor>(&found->second);
    if (found == arguments.end() || (tensor != nullptr && !*tensor)) {
      if (param.buffer && param.access == Access::kOut) return;
      Fail(fmt::format("the argument '{}' is missing", param.name()));
    }
    if ((tensor != nullptr) != static_cast<bool>(param.buffer)) {
      Fail(fmt::format("the argument '{}' must be a {}", param.name(),
                       param.buffer ? "tensor, not a number" : "number, not a tensor"));
    }
    if (tensor == nullptr) return TakeScalar(param.scalar, std::get<Scalar>(found->second));
    const std::vector<Expr>& extents = param.buffer->physical_shape();
    if (tensor->type() != param.buffer->type || tensor->rank() != std::ssize(extents)) {
      FailTensor(*param.buffer, *tensor);
    }
    for (size_t i = 0; i < extents.size(); ++i) BindBare(extents[i], tensor->shape()[i]);
    bound_.buffers[index].given = *tensor;
  }

  void TakeScalar(const Var& param, const Scalar& value) {
    try {
      bound_.scalars[param->name] = value.BitsAs(param.type());
    } catch (const Error& error) {
      Fail(fmt::format("the argument '{}': {}", param->name, error.what()));
    }
  }

  void BindStrides(size_t index) {
    const Buffer& buffer = func_.params[index].buffer;
    if (!buffer || buffer->strides.empty()) return;
    const Tensor& given = bound_.buffers[index].given;
    const bool are_usable =
        given && std::ranges::all_of(given.strides(), [](int64_t s) { return s >= 0; });
    const Shape strides =
        are_usable ? given.strides()
                   : DenseStrides(Evaluate(func_, bound_.scalars, buffer->physical_shape()));
    for (size_t i = 0; i < strides.size(); ++i) BindBare(buffer->strides[i], strides[i]);
  }

  void CheckBuffer(size_t index) {
    const Param& param = func_.params[index];
    BoundArguments::Buffer& bound = bound_.buffers[index];
    bound.shape = Evaluate(func_, bound_.scalars, param.buffer->physical_shape());
    const std::string shape = fmt::format("[{}]", fmt::join(bound.shape, ", "));
    if (bound.given && bound.given.shape() != bound.shape) {
      FailTensor(*param.buffer, bound.given, ", here " + shape);
    }
    const auto is_negative = [](int64_t value) { return value < 0; };
    if (std::ranges::any_of(bound.shape, is_negative)) {
      Fail(fmt::format("the argument '{}' would have a negative extent: {}", param.name(), shape));
    }
    bound.strides = param.buffer->strides.empty()
                        ? DenseStrides(bound.shape)
                        : Evaluate(func_, bound_.scalars, param.buffer->strides);
    if (std::ranges::any_of(bound.strides, is_negative)) {
      Fail(fmt::format("the argument '{}' would have a negative stride", param.name()));
    }
    for (size_t i = 0; param.access != Access::kIn && i < func_.params.size(); ++i) {
      if (i == index || !Overlap(bound.given, bound_.buffers[i].given)) continue;
      Fail(fmt::format("the output '{}' overlaps the argument '{}'", param.name(),
                       func_.params[i].name()));
    }
  }

  const LoweredFunc& func_;
  BoundArguments bound_;
};

}  // namespace

std::vector<int64_t> Evaluate(const LoweredFunc& func, const ScalarValues& scalars,
                              const std::vector<Expr>& exprs) {
  LoweredFunc signature;
  signature.symbols = func.symbols;
  for (const Param& param : func.params) {
    if (param.scalar) signature.symbols.push_back(param.scalar);
  }
  const CompileOptions options{.results = exprs};
  const Code code = Compile(signature, options);
  Machine machine(code, {});
  for (size_t i = 0; i < signature.symbols.size(); ++i) {
    const auto found = scalars.find(signature.symbols[i]->name);
    if (found != scalars.end()) machine[code.symbols[i]].Set(found->second);
  }
  machine.Run();
  std::vector<int64_t> values;
  for (const Register result : code.results) values.push_back(machine[result].index());
  return values;
}

Shape DenseStrides(const Shape& shape) {
  Shape strides(shape.size());
  Int128 stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    strides[i] = static_cast<int64_t>(stride);
    stride = std::min(stride * std::max<int64_t>(shape[i], 1), Int128{INT64_MAX});
  }
  return strides;
}

BoundArguments BindArguments(const LoweredFunc& func, const Arguments& arguments) {
  return Binder(func).Bind(arguments);
}

}  // namespace codegen::interp
