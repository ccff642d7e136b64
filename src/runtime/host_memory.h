#pragma once

#include "codegen/runtime/driver_support.h"

namespace codegen {

class HostMemory final : public PointerMemory {
 public:
  using PointerMemory::PointerMemory;

  std::byte* host_data() const override { return Of(*this); }
};

}  // namespace codegen
