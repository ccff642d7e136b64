#include <fmt/format.h>

#include <chrono>
#include <map>

#include "codegen/ir/text.h"
#include "codegen/plan/build_input.h"
#include "codegen/records.h"
#include "codegen/support/file.h"
#include "codegen/testing/fuzz.h"
#include "codegen/tune/tune.h"
#include "testing/worker_pool.h"
#include "tune/search_space.h"
#include "tune/trial.h"

namespace codegen {
namespace {

// Those of `given` that `func` can be specialized for, which must be all that it has.
Sizes ExactSizes(const LoweredFunc& func, const Sizes& given) {
  std::vector<Var> wanted = func.symbols;
  for (const Param& param : func.params) {
    if (param.scalar && param.scalar.type() == kIndex) wanted.push_back(param.scalar);
  }
  Sizes sizes;
  std::vector<std::string> missing;
  for (const Var& var : wanted) {
    if (given.contains(var->name)) {
      sizes[var->name] = given.at(var->name);
    } else {
      missing.push_back(var->name);
    }
  }
  if (missing.empty()) return sizes;
  throw Error(fmt::format("{} is tuned for one set of sizes, and needs a value for {}", func.name,
                          fmt::join(missing, ", ")));
}

}  // namespace

class Tuner::Impl {
 public:
  Impl(const LoweredFunc& func, const std::string& target, const TuneOptions& options)
      : func_(func),
        options_(options),
        records_(RecordsPath(options.records)),
        base_{Print(func), target, ExactSizes(func, options.sizes), options.seed, {}, {}},
        space_(func, options.seed) {
    CheckBuildInput({{func}}, {.sizes = base_.sizes});
    earlier_ = FindRecords(options.records, func, TargetSpec::Parse(target));
  }

  std::optional<std::string> NextTrial() {
    // The first trial times the default, and says which device this search is for.
    if (!std::exchange(has_started_, true)) return base_.Encode();
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    if (times_.empty() || (elapsed.count() >= options_.seconds && !recorded_)) return std::nullopt;
    Trial trial = base_;
    trial.rival = result.schedule;
    trial.candidate = recorded_ ? std::exchange(recorded_, std::nullopt) : space_.Propose();
    return trial.candidate ? std::optional(trial.Encode()) : std::nullopt;
  }

  void Answer(const Trial& trial, const TrialReply& reply) {
    using Verdict = TrialReply::Verdict;
    if (!trial.candidate) return Begin(reply);
    const std::string& steps = *trial.candidate;
    if (reply.device != result.device)
      return Drop(steps, "it ran on another device, " + reply.device);
    if (reply.verdict <= Verdict::kSameCode) return space_.MarkWithoutEffect(steps);
    ++result.candidates;
    if (reply.verdict == Verdict::kWrong) return DropWrong(steps, reply.message);
    if (reply.verdict != Verdict::kFaster) return;
    // With several trials under way, the rival may have been beaten meanwhile.
    const double seconds = times_[steps] =
        times_.at(trial.rival) * reply.seconds / reply.rival_seconds;
    if (seconds >= result.seconds) return;
    result.schedule = steps;
    result.seconds = seconds;
    space_.MarkBest(steps);
    if (!records_) return;
    SaveRecord(*records_,
               {FunctionKey(func_), base_.sizes, TargetKey(TargetSpec::Parse(base_.target)),
                result.device, steps, seconds, result.default_seconds});
  }

  void Fail(const Trial& trial, const std::string& reason) {
    if (!trial.candidate) throw Error(fmt::format("cannot tune {}: {}", func_.name, reason));
    Drop(*trial.candidate, reason);
  }

  TuneResult result;

 private:
  using Clock = std::chrono::steady_clock;

  void Begin(const TrialReply& reply) {
    result.device = reply.device;
    times_[std::nullopt] = result.default_seconds = result.seconds = reply.rival_seconds;
    // It goes first, so that a short search does not replace it with something worse.
    for (const TuningRecord& record : earlier_) {
      if (record.sizes == base_.sizes && record.device == reply.device) recorded_ = record.schedule;
    }
  }

  void Drop(const std::string& steps, const std::string& reason) {
    result.dropped.push_back(fmt::format("'{}': {}", steps, reason));
  }

  void DropWrong(const std::string& steps, const std::string& message) {
    const Finding finding = {{func_, Schedule::Parse(steps), base_.sizes, true, options_.seed},
                             Finding::Kind::kFailedSomewhere,
                             "",
                             message};
    std::error_code ignored;
    std::filesystem::create_directories(options_.failures, ignored);
    const std::string name = Digest(base_.Encode() + steps).substr(0, 12) + ".ir";
    Drop(steps, fmt::format("it is wrong: {}\n  {}", message,
                            WriteReproducer(finding, base_.target, options_.failures / name)));
  }

  LoweredFunc func_;
  TuneOptions options_;
  std::optional<std::filesystem::path> records_;
  Trial base_;
  SearchSpace space_;
  Clock::time_point start_ = Clock::now();
  bool has_started_ = false;
  std::vector<TuningRecord> earlier_;
  std::optional<std::string> recorded_;
  // Of each variant that has won, on the scale of the first trial.
  std::map<Variant, double> times_;
};

Tuner::Tuner(const LoweredFunc& func, const std::string& target, const TuneOptions& options)
    : impl_(std::make_unique<Impl>(func, target, options)) {}
Tuner::~Tuner() = default;

std::optional<std::string> Tuner::NextTrial() { return impl_->NextTrial(); }
const TuneResult& Tuner::result() const { return impl_->result; }

void Tuner::Answer(const std::string& trial, const std::string& reply) {
  impl_->Answer(Trial::Decode(trial), TrialReply::Decode(reply));
}

void Tuner::Fail(const std::string& trial, const std::string& reason) {
  impl_->Fail(Trial::Decode(trial), reason);
}

TuneResult Tune(const LoweredFunc& func, const std::string& target, const TuneOptions& options,
                const std::function<void(const TuneResult&)>& progress) {
  Tuner tuner(func, target, options);
  // Only the worker's copy is ever used.
  TrialRunner runner;
  std::optional<WorkerPool> worker;
  while (const std::optional<std::string> trial = tuner.NextTrial()) {
    if (!worker) {
      worker.emplace(1, options.timeout_seconds,
                     [&](const std::string& text) { return runner.Run(text); });
    }
    worker->Submit(*trial);
    if (const WorkerPool::Outcome outcome = worker->Next(); outcome.reply) {
      tuner.Answer(*trial, *outcome.reply);
    } else {
      worker.reset();
      tuner.Fail(*trial, outcome.failure);
    }
    if (progress) progress(tuner.result());
  }
  return tuner.result();
}

}  // namespace codegen
