// Compares outputs with the interpreter's bounds.

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "codegen/testing/check.h"
#include "interp/values/value.h"

namespace codegen {
namespace {

using interp::kInfinity;

struct Verdict {
  bool is_allowed = true;
  bool is_unconstrained = false;
  double error = 0;
  double bound = 0;

  // A mismatch outranks every match.
  std::pair<bool, double> Rank() const {
    if (error == 0) return {!is_allowed, 0};
    return {!is_allowed, error == bound ? 1 : error / bound};
  }
};

class ElementJudge {
 public:
  ElementJudge(const BoundedTensor& expected, const Tensor& actual)
      : type_(actual.type()),
        actual_(actual.host_data()),
        value_(expected.value.host_data()),
        low_(expected.low.host_data()),
        high_(expected.high.host_data()),
        may_be_nan_(expected.may_be_nan.data<bool>()) {}

  Verdict Judge(int64_t i) const { return type_.is_float() ? JudgeFloat(i) : JudgeInteger(i); }
  std::string Expected(int64_t i) const { return Text(value_, i); }
  std::string Actual(int64_t i) const { return Text(actual_, i); }

 private:
  uint64_t Bits(const std::byte* data, int64_t i) const {
    uint64_t bits = 0;
    std::memcpy(&bits, data + i * type_.bytes(), type_.bytes());
    // A bool is its whole byte, so that one that is neither 0 nor 1 shows.
    return type_.is_bool() ? bits : interp::Wrap(bits, type_);
  }
  double Float(const std::byte* data, int64_t i) const {
    return interp::Decode(Bits(data, i), type_);
  }
  interp::Int128 Integer(const std::byte* data, int64_t i) const {
    return interp::IntegerOf(Bits(data, i), type_);
  }

  std::string Text(const std::byte* data, int64_t i) const {
    if (!type_.is_float()) return fmt::format("{}", Integer(data, i));
    if (type_ == kF64) return fmt::format("{}", Float(data, i));
    return fmt::format("{}", static_cast<float>(Float(data, i)));
  }

  Verdict JudgeFloat(int64_t i) const {
    const interp::FloatRange range{Float(low_, i), Float(high_, i), may_be_nan_[i]};
    if (range.nan && range.low == -kInfinity && range.high == kInfinity) {
      return {.is_unconstrained = true};
    }
    const double actual = Float(actual_, i);
    const double value = Float(value_, i);
    const bool is_allowed = range.Contains(actual);
    if (actual == value || (std::isnan(actual) && std::isnan(value))) return {is_allowed};
    if (std::isnan(actual) || std::isnan(value)) {
      return {is_allowed, false, kInfinity, is_allowed ? kInfinity : 0};
    }
    const double end = actual < value ? range.low : range.high;
    return {is_allowed, false, std::fabs(actual - value),
            end == value ? 0 : std::fabs(end - value)};
  }

  Verdict JudgeInteger(int64_t i) const {
    const interp::IntRange range{Integer(low_, i), Integer(high_, i)};
    const interp::Int128 actual = Integer(actual_, i);
    const interp::Int128 value = Integer(value_, i);
    const bool is_allowed = actual >= range.low && actual <= range.high;
    if (is_allowed && range.count() == interp::IntRange::OfType(type_).count()) {
      return {.is_unconstrained = true};
    }
    if (actual == value) return {};
    return {is_allowed, false, std::fabs(static_cast<double>(actual - value)),
            static_cast<double>(actual < value ? value - range.low : range.high - value)};
  }

  DataType type_;
  const std::byte* actual_;
  const std::byte* value_;
  const std::byte* low_;
  const std::byte* high_;
  const bool* may_be_nan_;
};

Shape IndexAt(int64_t position, const Shape& shape) {
  Shape index(shape.size());
  for (size_t i = shape.size(); i-- > 0; position /= shape[i]) index[i] = position % shape[i];
  return index;
}

void CompareOutput(const BoundedTensor& expected, const Tensor& actual, CheckReport& report,
                   Verdict& worst) {
  const ElementJudge judge(expected, actual);
  const int64_t size = actual.size();
  int64_t worst_at = -1;
  for (int64_t i = 0; i < size; ++i) {
    const Verdict verdict = judge.Judge(i);
    ++(verdict.is_unconstrained ? report.unconstrained : report.compared);
    if (!verdict.is_allowed) ++report.mismatches;
    if (verdict.Rank() <= worst.Rank()) continue;
    worst = verdict;
    worst_at = i;
  }
  if (worst_at < 0) return;
  report.worst = {expected.name,
                  IndexAt(worst_at, actual.shape()),
                  judge.Expected(worst_at),
                  judge.Actual(worst_at),
                  worst.error,
                  worst.bound};
}

}  // namespace

std::string CheckReport::Element::Place() const {
  return fmt::format("{}[{}]", output, fmt::join(index, ", "));
}

std::string CheckReport::ToString() const {
  if (!passed()) return failure;
  if (worst.output.empty()) return fmt::format("{} elements match exactly", compared);
  return fmt::format("{} elements match; the worst error is {:.3g} at {}, where {:.3g} is allowed",
                     compared, worst.error, worst.Place(), worst.bound);
}

CheckReport Compare(const Reference& reference, const std::vector<Tensor>& actual) {
  CheckReport report;
  if (actual.size() != reference.outputs.size()) {
    report.failure =
        fmt::format("there are {} outputs, not {}", actual.size(), reference.outputs.size());
    return report;
  }
  Verdict worst;
  for (size_t i = 0; i < actual.size(); ++i) {
    const BoundedTensor& expected = reference.outputs[i];
    if (actual[i].type() != expected.value.type() || actual[i].shape() != expected.value.shape()) {
      report.failure = fmt::format("'{}' is {}, not {}", expected.name, actual[i].Describe(),
                                   expected.value.Describe());
      return report;
    }
    CompareOutput(expected, actual[i].CopyTo(), report, worst);
  }
  if (report.mismatches == 0) return report;
  report.failure =
      fmt::format("{} of {} elements differ; {} is {}, not {}{}", report.mismatches,
                  report.compared, report.worst.Place(), report.worst.actual, report.worst.expected,
                  worst.bound > 0 ? fmt::format(" within {:.3g}", worst.bound) : "");
  return report;
}

}  // namespace codegen
