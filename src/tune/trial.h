#pragma once

// What a Tuner and a TrialRunner say to each other.

#include <cstdint>
#include <optional>
#include <string>

#include "codegen/testing/check.h"

namespace codegen {

// Steps for the variant of the given sizes, or nothing for the code that serves any size.
using Variant = std::optional<std::string>;

struct Trial {
  std::string source;
  std::string target;
  Sizes sizes;
  uint64_t seed = 1;
  Variant candidate;
  // Both are timed in turns, so that a change in the machine's load falls on them alike.
  Variant rival;

  std::string Encode() const;
  static Trial Decode(const std::string& text);
};

struct TrialReply {
  enum class Verdict : uint8_t {
    // The steps do not apply, or the target refuses their result.
    kRefused,
    kSameCode,
    kSlower,
    kWrong,
    // And it matches the interpreter.
    kFaster,
  };

  Verdict verdict = Verdict::kRefused;
  std::string device;
  double seconds = 0;
  double rival_seconds = 0;
  // kWrong: how.
  std::string message;

  std::string Encode() const;
  static TrialReply Decode(const std::string& text);
};

}  // namespace codegen
