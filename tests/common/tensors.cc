#include "common/tensors.h"

#include <cstring>

#include "support/float_bits.h"

namespace codegen {

Tensor FloatTensor(DataType type, const std::vector<double>& values) {
  Tensor tensor = Tensor::Empty(type, {std::ssize(values)});
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = FloatToBits(values[i], type);
    std::memcpy(tensor.host_data() + i * type.bytes(), &bits, type.bytes());
  }
  return tensor;
}

std::vector<double> FloatsOf(const Tensor& tensor) {
  const Tensor host = tensor.CopyTo();
  const DataType type = host.type();
  if (!type.is_float()) throw Error(tensor.Describe() + " does not hold floats");
  std::vector<double> values(host.size());
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, host.host_data() + i * type.bytes(), type.bytes());
    values[i] = FloatFromBits(bits, type);
  }
  return values;
}

}  // namespace codegen
