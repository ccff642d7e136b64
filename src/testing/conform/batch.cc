#include "testing/conform/batch.h"

#include <sstream>

#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"

namespace codegen::conform {

std::vector<GroupOutcome> RunBatch(const Batch& batch, const std::string& target) {
  Program program;
  for (const Group& group : batch) {
    LoweredFunc func = Parse(SourceOf(group), group[0]->name).functions.at(0);
    if (!program.functions.empty()) func.name += "_" + std::to_string(program.functions.size());
    program.functions.push_back(std::move(func));
  }
  const Module module = Build(program, target);
  std::vector<GroupOutcome> outcomes;
  for (size_t i = 0; i < batch.size(); ++i) {
    const LoweredFunc& func = program.functions[i];
    const CheckReport report = Checker(func, ArgumentsOf(batch[i], func)).Check(module);
    outcomes.push_back({report.failure, report.argument_set});
  }
  return outcomes;
}

std::string Encode(const Batch& batch) {
  std::string text;
  for (const Group& group : batch) {
    for (const Case* member : group) text += std::to_string(member - AllCases().data()) + ' ';
    text += '\n';
  }
  return text;
}

Batch DecodeBatch(const std::string& text) {
  Batch batch;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    Group& group = batch.emplace_back();
    std::istringstream numbers(line);
    for (std::string number; numbers >> number;)
      group.push_back(&AllCases().at(std::stoul(number)));
  }
  return batch;
}

std::string Encode(const std::vector<GroupOutcome>& outcomes) {
  std::string text;
  for (const GroupOutcome& outcome : outcomes) {
    text += std::to_string(outcome.argument_set) + '\0' + outcome.failure.c_str() + '\0';
  }
  return text;
}

std::vector<GroupOutcome> DecodeOutcomes(const std::string& text) {
  std::vector<GroupOutcome> outcomes;
  std::istringstream fields(text);
  for (std::string set, failure;
       std::getline(fields, set, '\0') && std::getline(fields, failure, '\0');) {
    outcomes.push_back({failure, std::stoul(set)});
  }
  return outcomes;
}

}  // namespace codegen::conform
