"""onnx's own node tests: a sample, and with --full all of them."""

import collections

import node_cases
import operator_table
import pytest

# The least share that must pass: of the counted cases, and of those that the target can run.
_GOAL = 0.8
_GOAL_WITHIN_TARGET = 0.93


@pytest.fixture(scope="module")
def cases():
    return node_cases.load()


def test_one_case_of_each_operator(cases, host_target):
    first = {}
    for case in cases:
        if case.is_counted and case.is_judged and len(case.operators) == 1:
            first.setdefault(*case.operators, case)
    # The first case of this one has values that changed between releases, and is refused.
    first["MaxUnpool"] = next(c for c in cases if c.name.endswith("without_output_shape"))
    outcomes = {operator: node_cases.judge(case, host_target) for operator, case in first.items()}
    assert {name: why for name, (verdict, why) in outcomes.items() if verdict == "wrong"} == {}
    refused = {name for name, (verdict, _) in outcomes.items() if verdict == "refused"}
    assert refused <= {"DequantizePacked", "ImageDecoder"}


def test_a_sample(cases, target):
    sample = [case for case in cases if case.is_counted and case.is_judged][::131]
    outcomes = {case.name: node_cases.judge(case, target) for case in sample}
    assert {name: why for name, (verdict, why) in outcomes.items() if verdict == "wrong"} == {}
    assert sum(verdict == "passed" for verdict, _ in outcomes.values()) >= _GOAL * len(sample)


@pytest.mark.full
def test_every_case(cases, target):
    counts, wrong = collections.Counter(), {}
    for case in cases:
        verdict, why = node_cases.judge(case, target)
        if not case.is_judged:
            verdict = "not judged"
        elif verdict == "wrong":
            wrong[case.name] = why
        if case.is_counted:
            counts[verdict] += 1
    print(f"\n{target}: of {counts.total()} counted cases: {dict(counts)}")
    assert wrong == {}
    assert counts["passed"] >= _GOAL * counts.total()
    assert counts["passed"] >= _GOAL_WITHIN_TARGET * (counts.total() - counts["beyond the target"])


def test_the_documented_table_of_operators_is_current():
    assert operator_table.PAGE.read_text(encoding="utf-8") == operator_table.updated_page()
