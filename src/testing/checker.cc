#include <fmt/core.h>

#include <cstring>
#include <optional>

#include "codegen/codegen/backend.h"
#include "codegen/testing/check.h"
#include "testing/arguments.h"
#include "testing/old_textures.h"

namespace codegen {
namespace {

// Lowered code takes more steps than its source does.
constexpr int64_t kLoweredStepFactor = 200;

std::vector<Arguments> ArgumentsInEachStyle(const LoweredFunc& func, const CheckOptions& options) {
  const Sizes sizes = CompleteSizes(func, options.sizes);
  std::vector<Arguments> sets;
  for (const InputStyle style : options.styles) {
    sets.push_back(MakeArguments(func, sizes, style, options.seed));
  }
  return sets;
}

CheckReport Failure(std::string message) {
  CheckReport report;
  report.failure = std::move(message);
  return report;
}

bool HaveSameElements(const Tensor& a, const Tensor& b) {
  return a.size() == 0 ||
         std::memcmp(a.CopyTo().host_data(), b.CopyTo().host_data(), a.bytes()) == 0;
}

double ShareOfBound(const CheckReport::Element& element) {
  if (element.output.empty()) return -1;
  return element.error == element.bound ? 1 : element.error / element.bound;
}

}  // namespace

class Checker::Impl {
 public:
  Impl(LoweredFunc checked, std::vector<Arguments> sets, CheckOptions check_options)
      : func(std::move(checked)),
        arguments(std::move(sets)),
        options(std::move(check_options)),
        flushing_(arguments.size()),
        strict_(arguments.size()) {}

  CheckReport Check(const Runner& run, bool flushes_denormals) {
    CheckReport total;
    for (size_t set = 0; set < arguments.size(); ++set) {
      CheckReport report = CheckOne(run, arguments[set], Expect(set, flushes_denormals));
      report.argument_set = set;
      if (!report.passed()) return report;
      total.compared += report.compared;
      total.unconstrained += report.unconstrained;
      if (ShareOfBound(report.worst) <= ShareOfBound(total.worst)) continue;
      total.worst = report.worst;
      total.argument_set = set;
    }
    return total;
  }

  const LoweredFunc func;
  const std::vector<Arguments> arguments;
  const CheckOptions options;

 private:
  struct Expectation {
    Reference reference;
    // The error that a target must raise, if any.
    std::string fault = {};
  };

  Expectation Interpret(size_t set, bool flushes_denormals) const {
    try {
      return {InterpretWithBounds(
          func, arguments[set],
          {flushes_denormals, options.sample_steps, options.max_steps, options.poll})};
    } catch (const InterpretError& error) {
      if (!error.is_raised_by_targets()) throw;
      return {{}, error.message()};
    }
  }

  // One run serves both kinds of target, unless a denormal turned up.
  const Expectation& Expect(size_t set, bool flushes_denormals) {
    if (!flushing_[set]) flushing_[set] = Interpret(set, true);
    if (flushes_denormals || !flushing_[set]->reference.depends_on_flushing) return *flushing_[set];
    if (!strict_[set]) strict_[set] = Interpret(set, false);
    return *strict_[set];
  }

  CheckReport CheckOne(const Runner& run, const Arguments& given, const Expectation& expected) {
    const Arguments copies = CloneArguments(given);
    const bool may_fail = !expected.fault.empty() || expected.reference.may_fail;
    std::vector<Tensor> outputs;
    try {
      for (const Tensor& output : run(copies)) outputs.push_back(output.CopyTo());
    } catch (const InternalError& error) {
      return Failure(error.what());
    } catch (const InterpretError& error) {
      return may_fail && error.is_raised_by_targets() ? CheckReport{} : Failure(error.what());
    } catch (const Error& error) {
      return may_fail ? CheckReport{} : Failure(error.what());
    }
    if (!expected.fault.empty()) return Failure("no error was raised, though " + expected.fault);
    for (const Param& param : func.params) {
      if (!param.buffer || param.access != Access::kIn) continue;
      if (!HaveSameElements(std::get<Tensor>(given.at(param.name())),
                            std::get<Tensor>(copies.at(param.name())))) {
        return Failure(fmt::format("the input '{}' was changed", param.name()));
      }
    }
    return Compare(expected.reference, outputs);
  }

  std::vector<std::optional<Expectation>> flushing_;
  std::vector<std::optional<Expectation>> strict_;
};

Checker::Checker(LoweredFunc func, const CheckOptions& options) {
  std::vector<Arguments> arguments = ArgumentsInEachStyle(func, options);
  impl_ = std::make_unique<Impl>(std::move(func), std::move(arguments), options);
}

Checker::Checker(LoweredFunc func, std::vector<Arguments> arguments, const CheckOptions& options)
    : impl_(std::make_unique<Impl>(std::move(func), std::move(arguments), options)) {}

Checker::Checker(Checker&&) noexcept = default;
Checker& Checker::operator=(Checker&&) noexcept = default;
Checker::~Checker() = default;

const LoweredFunc& Checker::func() const { return impl_->func; }
const std::vector<Arguments>& Checker::arguments() const { return impl_->arguments; }

CheckReport Checker::Check(const Module& module) {
  const Function function = module[func().name];
  const std::shared_ptr<Device> device = module.device();
  const auto run = [&](const Arguments& arguments) {
    std::vector<Tensor> outputs = function(arguments);
    device->Synchronize();
    return outputs;
  };
  return Check(run, ResolveTarget(module.target()).flushes_denormals);
}

CheckReport Checker::Check(const LoweredFunc& transformed, bool flushes_denormals) {
  const InterpretOptions options{.max_steps = impl_->options.max_steps * kLoweredStepFactor};
  const LoweredFunc func = WithOldTexturesCopied(transformed);
  const auto run = [&](const Arguments& arguments) { return Interpret(func, arguments, options); };
  return Check(run, flushes_denormals);
}

CheckReport Checker::Check(const Runner& run, bool flushes_denormals) {
  return impl_->Check(run, flushes_denormals);
}

}  // namespace codegen
