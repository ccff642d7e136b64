#include "harness.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <thread>

#include "codegen/runtime/device.h"

namespace codegen::bench {
namespace {

double SecondsEach(const Work& work, int launches) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) work.launch();
  work.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / launches;
}

void CopyOnThreads(const Tensor& to, const Tensor& from) {
  const int64_t count = ThreadCount();
  const auto copy_part = [&](int64_t part) {
    const int64_t begin = from.bytes() * part / count;
    const int64_t end = from.bytes() * (part + 1) / count;
    std::memcpy(to.host_data() + begin, from.host_data() + begin, end - begin);
  };
  std::vector<std::jthread> threads;
  for (int64_t part = 1; part < count; ++part) threads.emplace_back(copy_part, part);
  copy_part(0);
}

}  // namespace

std::vector<Timing> Race(const std::vector<Work>& contenders) {
  constexpr int kRounds = 11;
  constexpr double kSecondsPerSample = 0.02;
  // Long enough for the previous contender's spinning threads to go to sleep.
  constexpr std::chrono::milliseconds kPause(30);

  std::vector<int> launches;
  for (const Work& work : contenders) {
    SecondsEach(work, 1);
    launches.push_back(static_cast<int>(std::ceil(kSecondsPerSample / SecondsEach(work, 2))));
  }
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      std::this_thread::sleep_for(kPause);
      SecondsEach(contenders[i], 1);
      samples[i].push_back(SecondsEach(contenders[i], launches[i]));
    }
  }
  std::vector<Timing> timings;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    timings.push_back({times[kRounds / 2], times[kRounds / 4], times[kRounds - 1 - kRounds / 4]});
  }
  return timings;
}

Work CheckedWork(const LoweredFunc& func, const std::string& target, const Sizes& sizes,
                 const BuildOptions& options) {
  constexpr int64_t kSampleSteps = int64_t{1} << 22;
  const Module module = Build(Program{{func}}, target, options);
  Checker checker(func,
                  {.sizes = sizes, .styles = {InputStyle::kRandom}, .sample_steps = kSampleSteps});
  if (const CheckReport report = checker.Check(module); !report.passed()) {
    throw Error(fmt::format("{} is wrong on {}: {}", func.name, target, report.ToString()));
  }
  const std::shared_ptr<Device> device = module.device();
  std::vector<Argument> arguments;
  for (const Param& param : func.params) {
    const Argument& argument = checker.arguments()[0].at(param.name());
    const auto* tensor = std::get_if<Tensor>(&argument);
    arguments.push_back(tensor != nullptr ? tensor->CopyTo(device) : argument);
  }
  return {[function = module[func.name], arguments] { function.Launch(arguments); },
          [device] { device->Synchronize(); }};
}

int ThreadCount() {
  const char* setting = std::getenv("CODEGEN_THREADS");
  return setting != nullptr ? std::stoi(setting)
                            : static_cast<int>(std::thread::hardware_concurrency());
}

Work CopyWork(const std::string& target, int64_t bytes_moved) {
  const std::shared_ptr<Device> device = OpenDevice(target);
  const Tensor on_host = Tensor::Empty(kU8, {bytes_moved / 2});
  // Untouched pages would all be one page of zeros.
  std::memset(on_host.host_data(), 1, on_host.bytes());
  const Tensor from = on_host.CopyTo(device);
  const Tensor to = on_host.CopyTo(device);
  if (device->is_host()) return {[=] { CopyOnThreads(to, from); }};
  return {[=] { device->Copy(*to.memory(), *from.memory(), from.bytes()); },
          [=] { device->Wait(); }};
}

std::vector<std::string> ChooseTargets(int argc, char** argv,
                                       const std::vector<std::string>& defaults) {
  std::vector<std::string> targets;
  for (const std::string& target :
       argc > 1 ? std::vector<std::string>(argv + 1, argv + argc) : defaults) {
    try {
      fmt::print("{}: {}\n", target, OpenDevice(target)->info().name);
      targets.push_back(target);
    } catch (const Error& error) {
      if (argc > 1) throw;
      fmt::print("{}: not measured, since {}\n", target, error.what());
    }
  }
  return targets;
}

std::string SourcePath(const std::string& relative) {
  const char* root = std::getenv("CODEGEN_SOURCE_DIR");
  return fmt::format("{}/{}", root != nullptr ? root : CODEGEN_SOURCE_DIR, relative);
}

std::string Title(const std::string& name, const Sizes& sizes) {
  std::string title = name;
  for (const auto& [symbol, size] : sizes) title += fmt::format(" {}={}", symbol, size);
  return title;
}

double Compete(const Row& row, const Work& ours, const Work& peer) {
  const std::vector<Timing> timings = Race({ours, peer});
  const auto describe = [&](const Timing& timing) {
    return fmt::format("{:9.3f} ms ±{:2.0f}% {:8.1f} {}", timing.median * 1e3,
                       50 * (timing.high - timing.low) / timing.median,
                       row.amount / timing.median / 1e9, row.unit);
  };
  const double ratio = timings[1].median / timings[0].median;
  fmt::print("{:<34} {:<8} {} | {:<8} {} | {:.2f}x\n", row.work, row.target, describe(timings[0]),
             row.peer, describe(timings[1]), ratio);
  std::fflush(stdout);
  return ratio;
}

void PrintGeometricMean(const std::string& title, const std::vector<double>& ratios) {
  double sum = 0;
  for (const double ratio : ratios) sum += std::log(ratio);
  fmt::print("{}: geometric mean {:.2f}x, lowest {:.2f}x\n", title,
             std::exp(sum / static_cast<double>(ratios.size())), std::ranges::min(ratios));
}

int Main(const std::function<void()>& body) {
  try {
    body();
    return 0;
  } catch (const Error& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}

}  // namespace codegen::bench
