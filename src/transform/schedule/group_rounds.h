#pragma once

#include <optional>
#include <vector>

#include "transform/analyzer.h"
#include "transform/rewrite/nest.h"

namespace codegen {

// A group's way through a row of whole vectors. In each round a thread takes several, with no
// branch between them, so that their loads are in flight together.
class Rounds {
 public:
  // Nothing unless the axis is known to be a whole number of vectors.
  static std::optional<Rounds> Over(const Axis& axis, int lanes, int64_t threads, int64_t copies,
                                    Analyzer& analyzer);

  // For a nest or a fold whose only axis is that one.
  Stmt Map(const Nest& nest) const;
  Fold Reduce(Fold fold) const;

 private:
  Expr Vector() const;
  Stmt DefineIndex(const Expr& vector) const;

  Axis axis_;
  Expr vectors_;
  Axis thread_;
  Axis round_;
  Axis copy_;
  Axis lane_;
};

}  // namespace codegen
