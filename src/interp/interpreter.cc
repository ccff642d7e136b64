#include "codegen/interp/interpreter.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "codegen/ir/make.h"
#include "interp/machine/machine.h"
#include "interp/machine/survey.h"
#include "interp/signature.h"

namespace codegen {
namespace interp {
namespace {

// Calls `visit` with each element's position in row-major order and its offset in bytes.
template <typename Visit>
void ForEachElement(const BoundArguments::Buffer& buffer, const Tensor& dense, Visit visit) {
  Shape index(buffer.shape.size());
  const int64_t size = dense.size();
  int64_t offset = 0;
  for (int64_t position = 0; position < size; ++position) {
    visit(position, offset * dense.type().bytes());
    for (size_t i = index.size(); i-- > 0;) {
      offset += buffer.strides[i];
      if (++index[i] < buffer.shape[i]) break;
      offset -= buffer.strides[i] * buffer.shape[i];
      index[i] = 0;
    }
  }
}

// Writes and reads the elements of a dense host tensor by their bits.
class Elements {
 public:
  explicit Elements(const Tensor& tensor)
      : data_(tensor.host_data()), bytes_(tensor.type().bytes()) {}

  std::byte* operator[](int64_t position) const { return data_ + position * bytes_; }
  void Set(int64_t position, uint64_t bits) const { std::memcpy((*this)[position], &bits, bytes_); }

 private:
  std::byte* data_;
  int bytes_;
};

// One call of a function, on copies of its arguments.
class Execution {
 public:
  Execution(const LoweredFunc& func, const Arguments& arguments, const MachineOptions& options)
      : func_(func),
        bound_(BindArguments(func, arguments)),
        code_(Compile(func, {options.freedom.tracked, options.sample_steps > 0})),
        machine_(code_, options),
        allocations_(func.params.size()),
        tensors_(func.params.size()) {
    for (size_t i = 0; i < func.symbols.size(); ++i) {
      machine_[code_.symbols[i]].Set(bound_.scalars.at(func.symbols[i]->name));
    }
    for (size_t i = 0; i < func.params.size(); ++i) {
      if (func.params[i].buffer) {
        Stage(i);
      } else {
        machine_[code_.params[i]].Set(bound_.scalars.at(func.params[i].name()));
      }
    }
    machine_.Run();
  }

  std::vector<Tensor> Outputs() {
    const std::vector<size_t> positions = OutputPositions();
    for (const size_t i : positions) Collect(i, [](int64_t, const Value&) {}, [](int64_t) {});
    std::vector<Tensor> outputs;
    for (const size_t i : positions) {
      const Tensor& given = bound_.buffers[i].given;
      if (given) given.CopyFrom(tensors_[i]);
      outputs.push_back(given ? given : tensors_[i]);
    }
    return outputs;
  }

  Reference BoundedOutputs() {
    Reference reference{{}, false, machine_.may_fail(), machine_.flushing_mattered()};
    for (const size_t i : OutputPositions()) {
      reference.outputs.push_back(BoundedOutput(i));
      reference.sampled |= allocations_[i].is_sampled;
    }
    return reference;
  }

 private:
  std::vector<size_t> OutputPositions() const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < func_.params.size(); ++i) {
      if (func_.params[i].buffer && func_.params[i].access != Access::kIn) positions.push_back(i);
    }
    return positions;
  }

  void Stage(size_t index) {
    const Param& param = func_.params[index];
    const BoundArguments::Buffer& buffer = bound_.buffers[index];
    const DataType type = param.buffer->type;
    Int128 span = 1;
    for (size_t i = 0; i < buffer.shape.size(); ++i) {
      span = std::min(span + Int128{buffer.shape[i] - 1} * buffer.strides[i], Int128{1} << 59);
    }
    if (std::ranges::count(buffer.shape, 0) > 0) span = 0;
    Allocation& allocation = allocations_[index];
    allocation.Reset(*param.buffer, static_cast<int64_t>(span) * type.bytes(),
                     code_.cell_bytes[index]);
    allocation.is_argument = true;
    allocation.is_read_only = param.access == Access::kIn;
    machine_.SetAllocation(code_.params[index], allocation);

    tensors_[index] = buffer.given ? buffer.given.CopyTo() : Tensor::Zeros(type, buffer.shape);
    const Elements elements(tensors_[index]);
    const auto copy = [&](int64_t position, int64_t offset, int64_t bytes) {
      std::copy_n(elements[position], bytes, allocation.data().data() + offset);
      if (param.access != Access::kOut) allocation.MarkWritten(offset, bytes);
    };
    if (param.buffer->strides.empty()) return copy(0, 0, allocation.bytes());
    ForEachElement(buffer, tensors_[index],
                   [&](int64_t position, int64_t offset) { copy(position, offset, type.bytes()); });
  }

  // For an `out` argument with a layout, which elements are not padding. Lowered code that reaches
  // it through a view has to clear the padding itself.
  Tensor MappedElements(size_t index) const {
    const Param& param = func_.params[index];
    if (!param.buffer->layout || param.access != Access::kOut) return {};
    Survey survey;
    survey.Add(func_.body);
    if (survey.UsageOf(param.buffer.get()).has_view) return {};

    const Layout& layout = *param.buffer->layout;
    const Buffer marks =
        MakeBuffer({.name = param.name(), .type = kBool, .shape = layout.physical_shape});
    LoweredFunc marker;
    marker.params = {{marks, {}, Access::kOut}};
    marker.body = MakeStore(marks, layout.physical_indices, MakeBool(true));
    for (size_t i = layout.indices.size(); i-- > 0;) {
      marker.body =
          MakeFor({layout.indices[i], MakeIndex(0), param.buffer->shape[i]}, false, marker.body);
    }
    std::vector<Var> scalars = func_.symbols;
    for (const Param& other : func_.params) {
      if (other.scalar && !other.scalar.type().is_float()) scalars.push_back(other.scalar);
    }
    Arguments arguments;
    for (const Var& scalar : scalars) {
      const uint64_t bits = bound_.scalars.at(scalar->name);
      marker.params.push_back({nullptr, scalar});
      arguments.emplace(scalar->name, scalar.type().is_signed() ? Scalar(static_cast<int64_t>(bits))
                                                                : Scalar(bits));
    }
    return Interpret(marker, arguments)[0];
  }

  // Moves an output from its allocation to its tensor, showing each element to `visit`. One that a
  // sampled run has skipped goes to `skip` instead.
  template <typename Visit, typename Skip>
  void Collect(size_t index, Visit visit, Skip skip) {
    const Allocation& allocation = allocations_[index];
    const DataType type = tensors_[index].type();
    const Elements elements(tensors_[index]);
    const Tensor mapped = MappedElements(index);
    ForEachElement(bound_.buffers[index], tensors_[index], [&](int64_t position, int64_t offset) {
      if (allocation.is_sampled && !allocation.WasWrittenInParallel(offset)) return skip(position);
      Value value;
      allocations_[index].Load(offset, type, -1, value);
      uint64_t before = 0;
      std::memcpy(&before, elements[position], type.bytes());
      if (((value.bits ^ Wrap(before, type)) & value.poison) != 0) {
        machine_.FailUnwritten(value, "the output '" + func_.params[index].name() + "'");
      }
      if (mapped && !mapped.data<bool>()[position]) value.Set(0);
      elements.Set(position, value.bits);
      visit(position, value);
    });
  }

  BoundedTensor BoundedOutput(size_t index) {
    const DataType type = tensors_[index].type();
    const Shape& shape = tensors_[index].shape();
    BoundedTensor output{func_.params[index].name(), tensors_[index], Tensor::Empty(type, shape),
                         Tensor::Empty(type, shape), Tensor::Zeros(kBool, shape)};
    const Elements low(output.low);
    const Elements high(output.high);
    const Elements may_be_nan(output.may_be_nan);
    struct Bounds {
      uint64_t low;
      uint64_t high;
      bool nan;
    };
    const auto bounds_of = [&](const Value& value) -> Bounds {
      if (type.is_float()) {
        const FloatRange range = FloatRangeOf(value, type);
        return {Encode(range.low, type), Encode(range.high, type), range.nan};
      }
      const IntRange range = IntRangeOf(value, type);
      return {static_cast<uint64_t>(range.low), static_cast<uint64_t>(range.high), false};
    };
    const auto set = [&](int64_t position, const Bounds& bounds) {
      low.Set(position, bounds.low);
      high.Set(position, bounds.high);
      if (bounds.nan) may_be_nan.Set(position, 1);
    };
    Value any_value;
    AllowAnything(any_value, type);
    const Bounds anything = bounds_of(any_value);
    Collect(
        index,
        [&](int64_t position, const Value& value) {
          set(position, machine_.lost_track() ? anything : bounds_of(value));
        },
        [&](int64_t position) { set(position, anything); });
    return output;
  }

  const LoweredFunc& func_;
  BoundArguments bound_;
  Code code_;
  Machine machine_;
  // One for each parameter. A tensor is a dense copy of the argument, and in the end the output.
  std::vector<Allocation> allocations_;
  std::vector<Tensor> tensors_;
};

}  // namespace
}  // namespace interp

std::vector<Tensor> Interpret(const LoweredFunc& func, const Arguments& arguments,
                              const InterpretOptions& options) {
  return interp::Execution(func, arguments, {.max_steps = options.max_steps}).Outputs();
}

Reference InterpretWithBounds(const LoweredFunc& func, const Arguments& arguments,
                              const BoundOptions& options) {
  const interp::MachineOptions machine{
      {.tracked = true, .flushes_denormals = options.flushes_denormals},
      options.sample_steps,
      options.max_steps,
      options.poll};
  return interp::Execution(func, arguments, machine).BoundedOutputs();
}

}  // namespace codegen
