#include <map>
#include <utility>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/testing/conform.h"
#include "testing/conform/batch.h"
#include "testing/conform/selection.h"
#include "testing/worker_pool.h"

namespace codegen {
namespace conform {
namespace {

using Verdict = CaseResult::Verdict;

// Some drivers take far longer to start a build than to add a kernel to it.
constexpr size_t kGroupsPerBatch = 8;
// Asks what the target lacks, rather than to run a batch.
constexpr std::string_view kProbe = "probe";

std::string Serve(const std::string& target, const std::string& request) {
  if (request != kProbe) return Encode(RunBatch(DecodeBatch(request), target));
  const Target resolved = ResolveTarget(target);
  // A missing driver is one error, not thousands of failures.
  Build(Parse("func nothing() {}"), resolved).device();
  return std::to_string(LackedBy(resolved));
}

class Runner {
 public:
  Runner(const std::string& target, const ConformOptions& options,
         std::function<void(const CaseResult&)> on_result)
      : pool_(options.workers, options.timeout_seconds,
              [target](const std::string& request) { return Serve(target, request); }),
        on_result_(std::move(on_result)) {}

  std::vector<CaseResult> Run(const std::vector<const Case*>& cases) {
    const Needs lacked = Probe();
    std::vector<const Case*> runnable;
    for (const Case* next : cases) {
      if (const Needs unmet = next->needs & lacked; unmet != 0) {
        Record(next, {next->name, Verdict::kSkipped, Describe(unmet)});
      } else {
        runnable.push_back(next);
      }
    }
    const std::vector<Group> groups = GroupCases(runnable);
    for (size_t next = 0; next < groups.size() || pool_.pending() > 0;) {
      // A batch waits until there is room, so that a failure is narrowed down without delay.
      while (next < groups.size() && pool_.pending() < pool_.size()) {
        const size_t end = std::min(next + kGroupsPerBatch, groups.size());
        pool_.Submit(Encode(Batch(groups.begin() + next, groups.begin() + end)));
        next = end;
      }
      Take(pool_.Next());
    }
    std::vector<CaseResult> results;
    for (auto& [which, result] : results_) results.push_back(std::move(result));
    return results;
  }

 private:
  // A group that has failed, and whose cases are running alone to show which is at fault.
  struct Suspect {
    Group group;
    GroupOutcome outcome;
    size_t waiting;
    bool is_explained = false;
  };

  Needs Probe() {
    pool_.Submit(std::string(kProbe));
    const WorkerPool::Outcome outcome = pool_.Next();
    if (!outcome.reply) throw Error(outcome.failure);
    return std::stoul(*outcome.reply);
  }

  void Take(const WorkerPool::Outcome& outcome) {
    const Batch batch = DecodeBatch(outcome.request);
    if (outcome.reply) {
      const std::vector<GroupOutcome> outcomes = DecodeOutcomes(*outcome.reply);
      for (size_t i = 0; i < batch.size(); ++i) {
        // The driver may have rejected the whole batch for the sake of another group.
        if (batch.size() > 1 && !outcomes.at(i).failure.empty()) {
          pool_.Submit(Encode(Batch{batch[i]}));
        } else {
          Take(batch[i], outcomes.at(i));
        }
      }
    } else if (batch.size() == 1) {
      Take(batch[0], {outcome.failure});
    } else {
      for (const Group& group : batch) pool_.Submit(Encode(Batch{group}));
    }
  }

  void Take(const Group& group, const GroupOutcome& outcome) {
    if (group.size() == 1) return TakeSingle(group[0], outcome);
    if (outcome.failure.empty()) {
      for (const Case* member : group) Record(member, {member->name});
      return;
    }
    const auto suspect = std::make_shared<Suspect>(Suspect{group, outcome, group.size()});
    for (const Case* member : group) {
      suspects_[member] = suspect;
      pool_.Submit(Encode(Batch{{member}}));
    }
  }

  void TakeSingle(const Case* single, const GroupOutcome& outcome) {
    const bool failed = !outcome.failure.empty();
    if (const auto entry = suspects_.extract(single)) {
      Suspect& suspect = *entry.mapped();
      suspect.is_explained = suspect.is_explained || failed;
      // If they fail only together, the last of them answers for it.
      if (--suspect.waiting == 0 && !suspect.is_explained) {
        return Record(single, Failure(single, suspect.group, suspect.outcome));
      }
    }
    Record(single, failed ? Failure(single, {single}, outcome) : CaseResult{single->name});
  }

  static CaseResult Failure(const Case* blamed, const Group& group, const GroupOutcome& outcome) {
    std::string source = SourceOf(group);
    const LoweredFunc func = Parse(source, blamed->name).functions.at(0);
    return {blamed->name, Verdict::kFailed, outcome.failure, std::move(source),
            ArgumentsOf(group, func).at(outcome.argument_set)};
  }

  void Record(const Case* which, CaseResult result) {
    if (on_result_) on_result_(result);
    results_.emplace(which, std::move(result));
  }

  WorkerPool pool_;
  std::function<void(const CaseResult&)> on_result_;
  std::map<const Case*, std::shared_ptr<Suspect>> suspects_;
  // The cases lie in one array, so this is in their order.
  std::map<const Case*, CaseResult> results_;
};

}  // namespace
}  // namespace conform

std::vector<CaseResult> RunConformance(const std::string& target, const ConformOptions& options,
                                       const std::function<void(const CaseResult&)>& on_result) {
  const std::vector<const conform::Case*> cases = conform::SelectCases(options);
  if (cases.empty()) throw Error("no conformance case matches");
  return conform::Runner(target, options, on_result).Run(cases);
}

}  // namespace codegen
