#pragma once

// Ctrl-C, for work that runs without the GIL.

#include <functional>

namespace codegen::python {

// Throws what a signal's handler raises.
void PollSignals();

// Runs `work` on another thread, so that this one can throw at once even while a compiler runs. The
// work then goes on until it next calls `poll`, so it must own all that it uses.
void RunAbandonably(std::function<void(const std::function<void()>& poll)> work);

}  // namespace codegen::python
