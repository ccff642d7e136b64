#pragma once

#include <string>

#include "graph/dataflow.h"

namespace codegen::graph {

// Makes a call node of a statement that reads tensors of a graph and writes `result`: all of it, or
// some of it after it has started as a copy of `initial`. Equal statements give equal functions,
// whichever tensors they use.
Node Outline(std::string label, const Stmt& body, const LoweredFunc& context, const Buffer& result,
             const Buffer& initial = {});

}  // namespace codegen::graph
