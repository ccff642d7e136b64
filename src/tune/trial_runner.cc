#include <algorithm>
#include <chrono>
#include <cmath>
#include <tuple>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/tune/tune.h"
#include "transform/pipeline.h"
#include "tune/trial.h"

namespace codegen {
namespace {

// A smaller gain is within the noise, and not worth a variant.
constexpr double kLeastGain = 1.02;

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

class TrialRunner::Session {
 public:
  explicit Session(Trial first)
      : first_(std::move(first)),
        func_(Parse(first_.source, "function").functions.at(0)),
        target_(ResolveTarget(first_.target)),
        device_(OpenDevice(first_.target)),
        checker_(func_, {.sizes = first_.sizes,
                         .seed = first_.seed,
                         .styles = {InputStyle::kRandom},
                         .sample_steps = int64_t{1} << 22}) {
    for (const Param& param : func_.params) {
      const Argument& argument = checker_.arguments()[0].at(param.name());
      const auto* tensor = std::get_if<Tensor>(&argument);
      // A dense copy would not suit a parameter that declares its strides.
      arguments_.push_back(tensor != nullptr && tensor->is_dense() ? tensor->CopyTo(device_)
                                                                   : argument);
    }
  }

  bool Serves(const Trial& trial) const {
    return std::tie(trial.source, trial.target, trial.sizes, trial.seed) ==
           std::tie(first_.source, first_.target, first_.sizes, first_.seed);
  }

  TrialReply Run(const Trial& trial) {
    using Verdict = TrialReply::Verdict;
    TrialReply reply = {Verdict::kRefused, device_->info().name, 0, 0, ""};
    if (!rival_ || rival_->variant != trial.rival)
      rival_ = Prepare(trial.rival, Scheduled(trial.rival));
    const std::optional<std::string> code = TrySchedule(trial.candidate);
    if (!code) return reply;
    if (trial.candidate && code == rival_->code)
      return {Verdict::kSameCode, reply.device, 0, 0, ""};
    std::optional<Contender> candidate = rival_;
    try {
      if (trial.candidate) candidate = Prepare(trial.candidate, *code);
    } catch (const UnsupportedError&) {
      return reply;
    }
    reply.verdict = Verdict::kSlower;
    // Of many candidates some win a short race by luck, and a longer one shows it.
    for (const int rounds : {3, 11}) {
      std::tie(reply.seconds, reply.rival_seconds) = Race(*candidate, *rival_, rounds);
      if (!trial.candidate || reply.seconds * kLeastGain > reply.rival_seconds) return reply;
    }
    reply.message = checker_.Check(candidate->module).failure;
    reply.verdict = reply.message.empty() ? Verdict::kFaster : Verdict::kWrong;
    if (reply.verdict == Verdict::kFaster) rival_ = candidate;
    return reply;
  }

 private:
  struct Contender {
    Variant variant;
    // Equal for variants that the rules schedule alike.
    std::string code;
    Module module;
    // For a sample of a few milliseconds.
    int launches;
  };

  std::string Scheduled(const Variant& variant) const {
    if (!variant) return "general";
    return Print(
        LowerThrough("schedule", func_, target_, {first_.sizes, Schedule::Parse(*variant)}));
  }

  // Nothing if a step does not apply.
  std::optional<std::string> TrySchedule(const Variant& variant) const {
    try {
      return Scheduled(variant);
    } catch (const InternalError&) {
      throw;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  Contender Prepare(const Variant& variant, std::string code) {
    constexpr double kSampleSeconds = 0.003;
    Contender contender = {variant, std::move(code), BuildVariant(variant), 1};
    Time(contender);
    contender.launches =
        static_cast<int>(std::ceil(kSampleSeconds / std::max(Time(contender), 1e-7)));
    return contender;
  }

  Module BuildVariant(const Variant& variant) const {
    if (!variant) return Build({{func_}}, target_, {.records = ""});
    return Build({{func_}}, target_,
                 {.sizes = first_.sizes, .schedules = {{func_.name, Schedule::Parse(*variant)}}});
  }

  double Time(const Contender& contender) const {
    const Function function = contender.module[func_.name];
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < contender.launches; ++i) function.Launch(arguments_);
    device_->Synchronize();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return elapsed.count() / contender.launches;
  }

  std::pair<double, double> Race(const Contender& candidate, const Contender& rival,
                                 int rounds) const {
    std::vector<double> rival_times;
    std::vector<double> ratios;
    for (int round = 0; round < rounds; ++round) {
      rival_times.push_back(Time(rival));
      ratios.push_back(Time(candidate) / rival_times.back());
    }
    return {Median(ratios) * Median(rival_times), Median(rival_times)};
  }

  Trial first_;
  LoweredFunc func_;
  Target target_;
  std::shared_ptr<Device> device_;
  Checker checker_;
  std::vector<Argument> arguments_;
  std::optional<Contender> rival_;
};

TrialRunner::TrialRunner() = default;
TrialRunner::~TrialRunner() = default;

std::string TrialRunner::Run(const std::string& text) {
  const Trial trial = Trial::Decode(text);
  if (!session_ || !session_->Serves(trial)) {
    session_ = nullptr;
    session_ = std::make_unique<Session>(trial);
  }
  return session_->Run(trial).Encode();
}

}  // namespace codegen
