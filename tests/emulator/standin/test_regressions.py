"""Each labelled case is pinned. When a known miss is mended, take its "~" or its "missed" away."""

import pytest

from tests.emulator.standin.measure import (
    BLIND,
    CASES,
    CONVERSATIONS,
    DOMAINS,
    TOOL_LISTS,
    exact,
    forced,
    load_blind,
    load_tool_list,
    outcome,
    play,
    verdict,
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.request)
def test_a_request_gets_its_calls(case):
    assert exact(case) is not case.missed, outcome(case)


@pytest.mark.parametrize("case", CONVERSATIONS, ids=lambda case: case.request)
def test_a_conversation_gets_its_calls_and_no_other_act(case):
    assert verdict(case) == ("not served" if case.missed else "right"), play(case)


@pytest.mark.parametrize("name", BLIND)
def test_each_case_of_a_set_keeps_its_verdict(name):
    cases = load_blind(name)
    assert [(case.request, play(case)[0]) for case in cases if verdict(case) != (case.missed or "right")] == []


@pytest.mark.parametrize("name", BLIND + TOOL_LISTS)
def test_each_tool_keeps_its_verdict_on_whether_it_acts(name):
    assert [each for each, acts in load_tool_list(name) if (acts != each["acts"]) != each.get("missed", False)] == []


def test_the_totals_hold():
    assert sum(forced(CASES)) >= 485
    assert sum(map(exact, DOMAINS)) >= 88
    assert sum(forced(DOMAINS)) >= 65
