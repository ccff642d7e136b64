#pragma once

#include <functional>

namespace codegen {

// CODEGEN_THREADS, or else the processors that this process may run on. Read once in a process.
int CpuThreadCount();

// Calls `work(0)` on this thread, and offers `work(1)` to `work(count - 1)` to the process's pool
// for as long as that takes. Returns when those that have started are done. `work` must not throw.
void RunOnThreads(int count, const std::function<void(int worker)>& work);

}  // namespace codegen
