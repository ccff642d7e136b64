// The parts of the tuner. codegen/_tune.py joins them.

#include "bindings.h"
#include "codegen/tune/tune.h"

namespace codegen::python {

void BindTuning(nb::module_& m) {
  nb::class_<TuneResult>(m, "TuneResult", "What a search has found for one function.")
      .def_ro("schedule", &TuneResult::schedule,
              "The best steps, or None while nothing has beaten the code for any size.")
      .def_ro("device", &TuneResult::device)
      .def_ro("default_seconds", &TuneResult::default_seconds, "Of one call without a record.")
      .def_ro("seconds", &TuneResult::seconds, "Of one call with the best schedule.")
      .def_ro("candidates", &TuneResult::candidates, "How many were timed.")
      .def_ro("dropped", &TuneResult::dropped,
              "For each candidate that crashed, hung or was wrong: its steps and the reason.")
      .def("__repr__", [](const TuneResult& self) {
        return nb::str("<TuneResult {:.2f} times as fast with {!r}>")
            .format(self.seconds > 0 ? self.default_seconds / self.seconds : 1, self.schedule);
      });

  nb::class_<Tuner>(m, "Tuner")
      .def(
          "__init__",
          [](Tuner* self, const LoweredFunc& func, const std::string& target, Sizes sizes,
             double seconds, std::optional<std::filesystem::path> records,
             std::filesystem::path failures, uint64_t seed) {
            new (self) Tuner(func, target,
                             {.sizes = std::move(sizes),
                              .seconds = seconds,
                              .records = std::move(records),
                              .failures = std::move(failures),
                              .seed = seed});
          },
          "func"_a, "target"_a, "sizes"_a, "seconds"_a, "records"_a.none(), "failures"_a, "seed"_a)
      .def("next_trial", &Tuner::NextTrial)
      .def("answer", &Tuner::Answer, "trial"_a, "reply"_a)
      .def("fail", &Tuner::Fail, "trial"_a, "reason"_a)
      .def_prop_ro("result", &Tuner::result, nb::rv_policy::copy);

  nb::class_<TrialRunner>(m, "TrialRunner")
      .def(nb::init<>())
      .def("run", &TrialRunner::Run, "trial"_a, WithoutGil());
}

}  // namespace codegen::python
