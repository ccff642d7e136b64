#include "transform/legalize/legalize.h"

#include "transform/passes.h"

namespace codegen {

std::vector<Pass> LegalizationPasses() {
  return {
      {"legalize-parameters", legalize::LegalizeParameters},
      {"legalize-storage", legalize::LegalizeStorage},
      {"legalize-lanes", legalize::LegalizeLanes},
      {"legalize-half-floats", legalize::LegalizeHalfFloats},
      {"legalize-math", legalize::LegalizeMath},
      {"legalize-operations", legalize::LegalizeOperations},
      {"legalize-narrow-integers", legalize::LegalizeNarrowIntegers},
      {"legalize-wide-integers", legalize::LegalizeWideIntegers},
      {"form-fma", legalize::FormFma},
  };
}

}  // namespace codegen
