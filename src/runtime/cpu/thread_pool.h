#pragma once

#include <functional>

namespace codegen {

// CODEGEN_THREADS, or else the processors that this process may run on. Read once in a process.
int CpuThreadCount();

// Calls `work(0)` to `work(count - 1)` on the process's pool, the caller's thread among them, and
// returns when all are done. `work` must not throw. Callers on several threads take turns.
void RunOnThreads(int count, const std::function<void(int worker)>& work);

}  // namespace codegen
