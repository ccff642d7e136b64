#pragma once

// Times our code beside a peer's, in the same run, and prints the ratio.

#include <functional>
#include <string>
#include <vector>

#include "codegen/codegen/build.h"
#include "codegen/testing/check.h"

namespace codegen::bench {

// Work that is enqueued by `launch`, and done when `finish` returns.
struct Work {
  std::function<void()> launch;
  std::function<void()> finish = [] {};
};

// Seconds for one launch: the median and the quartiles.
struct Timing {
  double median = 0;
  double low = 0;
  double high = 0;
};

// Times the contenders in turns, so that a change in the machine's load falls on all alike.
std::vector<Timing> Race(const std::vector<Work>& contenders);

// Builds `func` for `target`, compares it with the interpreter at these sizes, and binds its
// arguments on the device. Throws Error on a mismatch.
Work CheckedWork(const LoweredFunc& func, const std::string& target, const Sizes& sizes,
                 const BuildOptions& options = {});

// The threads that kernels use on the host, for a peer to use too.
int ThreadCount();

// A copy that reads and writes `bytes_moved` in all: the device's own, or on the host memcpy on as
// many threads as kernels use.
Work CopyWork(const std::string& target, int64_t bytes_moved);

// The targets named on the command line, or else those of `defaults` that have a device. Prints
// each one's device.
std::vector<std::string> ChooseTargets(int argc, char** argv,
                                       const std::vector<std::string>& defaults);

// A file of the source tree, which CODEGEN_SOURCE_DIR can relocate.
std::string SourcePath(const std::string& relative);

// "softmax c=4096 n=16".
std::string Title(const std::string& name, const Sizes& sizes);

struct Row {
  std::string work;
  std::string target;
  std::string peer;
  // Bytes or floating-point operations of one launch, and "GB/s" or "GFLOP/s".
  double amount = 0;
  std::string unit;
};

// Races the two and prints a line. Returns our speed over the peer's.
double Compete(const Row& row, const Work& ours, const Work& peer);
void PrintGeometricMean(const std::string& title, const std::vector<double>& ratios);

// Runs a benchmark's body, and turns an Error into a message and an exit status.
int Main(const std::function<void()>& body);

}  // namespace codegen::bench
