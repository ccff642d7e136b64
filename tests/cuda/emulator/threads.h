#pragma once

namespace emulator {

// Runs each block in turn, and its threads as coroutines. False if they wait for each other for
// ever.
bool RunGrid(void (*kernel)(void**), void** args, unsigned blocks, unsigned threads);

}  // namespace emulator
