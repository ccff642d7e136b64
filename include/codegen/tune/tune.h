#pragma once

// A budgeted search for a function's fastest schedule. docs/tuning.md describes it.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/testing/check.h"

namespace codegen {

struct TuneOptions {
  // Every symbol and index parameter needs one.
  Sizes sizes = {};
  // No trial starts after this long.
  double seconds = 30;
  // A trial that takes longer counts as hung.
  double timeout_seconds = 120;
  // As in BuildOptions. Each winner is written there at once.
  std::optional<std::filesystem::path> records = {};
  // Where a candidate that gives wrong values leaves its reproducer.
  std::filesystem::path failures = "tune-failures";
  uint64_t seed = 1;
};

struct TuneResult {
  // The best steps that match the interpreter. Nothing while none has beaten the code for any size.
  std::optional<std::string> schedule;
  std::string device;
  // Of one call: without a record, and with the best.
  double default_seconds = 0;
  double seconds = 0;
  // Those that gave code of their own, and were timed.
  int candidates = 0;
  // For each candidate that crashed, hung or was wrong: its steps and the reason.
  std::vector<std::string> dropped;
};

// Runs the trials in a forked process, so call it before this one has resolved or opened a GPU
// target. `progress` sees the result after each; what it throws ends the search.
TuneResult Tune(const LoweredFunc& func, const std::string& target, const TuneOptions& options,
                const std::function<void(const TuneResult&)>& progress = {});

// The search alone, for a caller that runs the trials elsewhere. It opens no device.
class Tuner {
 public:
  Tuner(const LoweredFunc& func, const std::string& target, const TuneOptions& options);
  ~Tuner();
  Tuner(const Tuner&) = delete;
  Tuner& operator=(const Tuner&) = delete;

  // Text for a TrialRunner of the same release. Nothing if there is none until a pending trial is
  // answered; with none pending, that is the end.
  std::optional<std::string> NextTrial();
  void Answer(const std::string& trial, const std::string& reply);
  // For a trial that threw, crashed or hung. Throws Error if even the default schedule does.
  void Fail(const std::string& trial, const std::string& reason);

  const TuneResult& result() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Builds, times and checks candidates. It keeps the tensors of the last function for the next
// trial.
class TrialRunner {
 public:
  TrialRunner();
  ~TrialRunner();
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;

  // After an Error the device may be unusable, and the process should be replaced.
  std::string Run(const std::string& trial);

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace codegen
