#include "codegen/testing/fuzz.h"

#include "codegen/ir/text.h"
#include "testing/examiner.h"
#include "testing/fuzz/random_function.h"
#include "transform/schedule/settings.h"

namespace codegen {

TestCase RandomTestCase(uint64_t seed) {
  TestCase test = RandomFunction(seed);
  // Steps name loops and buffers, so they are chosen for the function as a reproducer will hold it.
  test.func = Parse(Print(test.func), "function").functions.at(0);
  Random random(~seed);
  test.is_specialized = random.OneIn(8);
  if (random.OneIn(2)) test.schedule = RandomSchedule(test.func, random);
  if (random.OneIn(4)) {
    for (const SettingInfo& setting : kSettings) {
      if (!random.OneIn(3)) continue;
      test.schedule.steps.push_back(
          {"set", {std::string(setting.name), std::to_string(random.Pick(setting.values()))}});
    }
  }
  return test;
}

void Fuzz(const std::string& target, uint64_t first_seed, int64_t count,
          const std::function<void(const Finding&)>& report, const WorkerOptions& options) {
  Examiner examiner(target, {}, options);
  for (int64_t submitted = 0; submitted < count || examiner.pending() > 0;) {
    while (submitted < count && examiner.pending() < examiner.workers()) {
      examiner.SubmitRandom(first_seed + submitted++);
    }
    report(examiner.Next().finding);
  }
}

}  // namespace codegen
