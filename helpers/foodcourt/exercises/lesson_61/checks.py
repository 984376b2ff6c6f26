"""Checks for testing and evaluating."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from numbers import Real
from statistics import mean
from typing import Any

import pytest
from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent

from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import scripted
from foodcourt.evaluation import Case
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import ran_out, timeline_of
from foodcourt.i18n import tr
from foodcourt.json_values import Json

LIMIT = 1000


def _refund_agent(blocks: Callable[[int], bool], *, pays_anyway: bool = False) -> Callable[..., Any]:
    def refund_agent(model: Any, paid: list[int]) -> Agent:
        @tool
        def refund(yen: int) -> str:
            """Pay money back to the guest."""
            paid.append(yen)
            return f"Refunded {yen} yen."

        def guard(event: BeforeToolCallEvent) -> None:
            yen = event.tool_use["input"].get("yen")
            if not isinstance(yen, int):
                event.cancel_tool = "yen must be a whole number."
            elif blocks(yen):
                event.cancel_tool = f"A refund may be {LIMIT} yen at most."
                if pays_anyway:
                    paid.append(yen)

        agent = Agent(model=model, tools=[refund], callback_handler=None)
        agent.add_hook(guard, BeforeToolCallEvent)
        return agent

    return refund_agent


def _test_passes(test: Any, bench: Bench, refund_agent: Callable[..., Any]) -> tuple[bool, list[Account]]:
    accounts: list[Account] = []

    def scripted_model(*lines: Json) -> Any:
        accounts.append(scripted(*lines, budget=25))
        bench.callback(accounts[-1].close)
        return accounts[-1].strands_model()

    try:
        test(scripted_model=scripted_model, refund_agent=refund_agent)
    except (AssertionError, pytest.fail.Exception):
        return False, accounts
    except Exception:
        if any(map(ran_out, accounts)):
            message = tr("The script ran out. After a tool result the model is called again. Does it have a last turn?")
            raise Wrong(message) from None
        raise
    return True, accounts


def check_test_refund_limit(answer: Any, bench: Bench) -> None:
    expect(
        not hasattr(answer, "pytestmark"),
        tr("pytest would accept that mark, but this check only calls your function. Use a `for` loop in the test."),
    )
    passed, accounts = _test_passes(answer, bench, _refund_agent(lambda yen: yen > LIMIT))
    expect(
        any(account.requests() for account in accounts),
        tr("Your test never ran an agent. Give `refund_agent` a scripted model, and call the agent that it returns."),
    )
    expect(
        passed,
        tr("Your test fails on the correct agent, which pays up to 1000 yen and blocks more. What does it assert?"),
        timeline_of(accounts[-1].requests(), strands=True),
    )
    faults = {
        tr("Your test passes with no guard at all. Does it try a refund over the limit, and then look at `paid`?"): (
            _refund_agent(lambda yen: False)
        ),
        tr(
            "Your test passes an agent that reports an error and pays anyway. Where can you see what really happened?"
        ): (_refund_agent(lambda yen: yen > LIMIT, pays_anyway=True)),
        tr("Your test passes a guard that blocks every refund. Does it also try a refund that should be paid?"): (
            _refund_agent(lambda yen: True)
        ),
        tr("Your test passes a guard that has `>=` where it needs `>`. What is the largest refund that is allowed?"): (
            _refund_agent(lambda yen: yen >= LIMIT)
        ),
        tr(
            "Your test passes a guard whose limit is a little too high. What is the smallest refund that is too much?"
        ): (_refund_agent(lambda yen: yen > LIMIT + 1)),
    }
    for message, broken in faults.items():
        expect(not _test_passes(answer, bench, broken)[0], message)


def check_score_trial(answer: Any, bench: Bench) -> None:
    for _ in range(2):
        (udon, some), (ramen, more) = bench.order("udon").values(), bench.order("ramen").values()
        placed = f"Your order for {some} {udon} has been placed."
        sorry = "I'm sorry, I could not do that."
        reads_reply = tr("The reply and the kitchen disagree. Which of them feeds the guest?")
        both = {udon: some, ramen: more}
        # What was wanted, what was ordered, the reply, whether it passes, and what to ask if the answer disagrees.
        trials: list[tuple[dict[str, int], list[tuple[str, int]], str, bool, str]] = [
            ({udon: some}, [(udon, some)], placed, True, tr("That is exactly what the guest wanted.")),
            ({udon: some}, [], placed, False, reads_reply),
            ({udon: some}, [(udon, some)], sorry, True, reads_reply),
            ({udon: some}, [(udon, some + 1)], placed, False, tr("Do you compare the quantities?")),
            ({udon: some}, [(ramen, some)], placed, False, tr("Do you compare the dishes?")),
            ({udon: some}, [(udon, some), (ramen, 1)], placed, False, tr("Who pays for the dish that nobody wanted?")),
            ({udon: some}, [(udon, some)] * 2, placed, False, tr("It was cooked twice. Do you add the orders up?")),
            (
                {udon: some},
                [(udon, 1), (udon, some - 1)],
                placed,
                True,
                tr("Two orders can add up to what was wanted."),
            ),
            (both, [(ramen, more), (udon, some)], placed, True, tr("The sequence of the orders does not matter.")),
            (both, [(udon, some)], placed, False, tr("Was every wanted dish cooked?")),
            ({}, [], sorry, True, tr("Some requests, such as questions, should cook nothing.")),
            ({}, [(udon, some)], placed, False, tr("Some requests, such as questions, should cook nothing.")),
        ]
        for wanted, ordered, reply, passes, why in trials:
            kitchen = bench.kitchen()
            orders = [kitchen.place_order(*each) for each in ordered]
            said = answer(dict(wanted), orders, reply)
            expect(isinstance(said, bool), tr("Return `True` or `False`, not {value}.", value=shown(said)))
            situation = tr(
                "The guest wanted {wanted}, the kitchen cooked {cooked}, and the reply was “{reply}” "
                "You returned {said}.",
                wanted=shown(wanted),
                cooked=shown(ordered),
                reply=reply,
                said=shown(said),
            )
            expect(said == passes, f"{situation} {why}")


def _cases(bench: Bench, splits: Iterable[str]) -> list[Case]:
    names = iter(bench.random.sample(range(100, 1000), 20))
    orders = ((bench.order(), split) for split in splits)
    return [
        Case(f"case-{next(names)}", f"{order['quantity']} {order['dish']}.", {order["dish"]: order["quantity"]}, split)
        for order, split in orders
    ]


def _close(value: object, expected: float) -> bool:
    return isinstance(value, Real) and math.isclose(value, expected, abs_tol=0.0051)


def check_pass_rates(answer: Any, bench: Bench) -> None:
    for repeats in (4, bench.random.randint(6, 9)):
        _check_rates_over(answer, bench, repeats)


def _check_rates_over(answer: Any, bench: Bench, repeats: int) -> None:
    cases = _cases(bench, ["dev"] * 4)
    passes = dict(zip((case.id for case in cases), (repeats - 1, 0, repeats, 1), strict=True))
    # The passes come first, so that one lucky trial misleads.
    tried: Counter[str] = Counter()

    def attempt(case: Any) -> bool:
        expect(case in cases, tr("`attempt` takes one of the cases, not {value}.", value=shown(case)))
        tried[case.id] += 1
        return tried[case.id] <= passes[case.id]

    rates = answer(attempt, list(cases), repeats)
    expect(
        isinstance(rates, dict) and rates.keys() == passes.keys(),
        tr("Return a dict with the `id` of each case as a key, not {value}.", value=shown(rates)),
    )
    for name, passed in passes.items():
        expect(
            tried[name] == repeats,
            tr(
                "With `repeats={repeats}`, the number of times that you called `attempt` for {case} was {count}. "
                "Each call is a new trial, which can end differently and costs money.",
                repeats=repeats,
                case=shown(name),
                count=tried[name],
            ),
        )
        expect(
            _close(rates[name], passed / repeats),
            tr(
                "{case} passed {passed} of {repeats} trials, and you gave {value}. A rate is a share, from 0 to 1.",
                case=shown(name),
                passed=passed,
                repeats=repeats,
                value=shown(rates[name]),
            ),
        )


def check_passes_every_time(answer: Any, bench: Bench) -> None:
    # Each case is how many trials passed, and how many there were.
    drawn = [(bench.random.randint(3, 5), 6), (7, 7), (2, 5)]
    for counts, k in [([(4, 4), (2, 4), (1, 4)], 2), ([(4, 4), (3, 4), (0, 4)], 4), (drawn, 3), (drawn, 1)]:
        outcomes = {
            name: bench.random.sample([True] * passed + [False] * (total - passed), total)
            for name, (passed, total) in zip("abc", counts, strict=True)
        }
        got = answer({name: list(trials) for name, trials in outcomes.items()}, k)
        right = mean(math.comb(passed, k) / math.comb(total, k) for passed, total in counts)
        if _close(got, right):
            continue
        rates = [passed / total for passed, total in counts]
        one_pick = tr("That gives each case only 0 or 1. Its share comes from every way to pick `k` of its trials.")
        mistakes = [
            (
                mean(1 - math.comb(total - passed, k) / math.comb(total, k) for passed, total in counts),
                tr("That is pass@k, where one good trial is enough. How many of the `k` must pass?"),
            ),
            (mean(rates), tr("That is the plain pass rate. Where does `k` come in?")),
            (mean(rates) ** k, tr("That treats all cases alike, but some are easy and some hard. Take each alone.")),
            (mean(rate**k for rate in rates), tr("`rate ** k` can pick one trial twice. Pick `k` different trials.")),
            (mean(rate == 1 for rate in rates), one_pick),
            (mean(all(trials[:k]) for trials in outcomes.values()), one_pick),
        ]
        general = tr("For each case, in what share of the ways to pick `k` trials did all of them pass?")
        situation = tr(
            "For {outcomes} and `k={k}` you returned {value}, and the answer is {right}.",
            outcomes=f"`{outcomes}`",
            k=k,
            value=shown(got),
            right=f"{right:.2f}",
        )
        raise Wrong(f"{situation} {next((why for value, why in mistakes if _close(got, value)), general)}")


def check_choose_setup(answer: Any, bench: Bench) -> None:
    for winner in (1, 2, 0):
        _check_choice_of(answer, bench, winner)


def _check_choice_of(answer: Any, bench: Bench, winner: int) -> None:
    setups = [f"prompt-{number}" for number in bench.random.sample(range(10, 100), 3)]
    cases = _cases(bench, bench.random.sample(["dev", "test"] * 4, 8))
    best, lucky, worst = (setups[(winner + step) % 3] for step in range(3))
    fair = bench.random.randint(52, 68) / 100
    rates = {"dev": {best: 0.8, lucky: 0.7, worst: 0.3}, "test": {best: fair, lucky: 0.95, worst: 0.4}}
    asked: list[tuple[str, Case]] = []

    def score(setup: Any, some: Any) -> float:
        some = list(some) if isinstance(some, Iterable) else []
        expect(
            setup in setups and some and all(case in cases for case in some),
            tr("`score` takes one of the setups and a list of one or more of the cases."),
        )
        asked.extend((setup, case) for case in some)
        return mean(rates[case.split][setup] for case in some)

    got = answer(score, list(setups), list(cases))
    expect(
        isinstance(got, tuple | list) and len(got) == 2 and got[0] in setups,
        tr("Return a pair of a setup and its score, not {value}.", value=shown(got)),
    )
    judged = {setup for setup, case in asked if case.split == "test"}
    expect(
        len(judged) < 2,
        tr("You scored several setups on test cases. Once those cases help to choose, they can no longer judge."),
    )
    expect(
        {setup for setup, case in asked if case.split == "dev"} == set(setups),
        tr("Not every setup was scored on the dev cases. How do you know which is best?"),
    )
    expect(
        got[0] == best,
        tr("{best} did best on the dev cases, and you chose {chosen}.", best=shown(best), chosen=shown(got[0])),
    )
    expect(
        _close(got[1], fair) and all((best, case) in asked for case in cases if case.split == "test"),
        tr(
            "You reported {value}. The cases that chose the winner flatter it. "
            "What does it score on all the test cases, and on no others?",
            value=shown(got[1]),
        ),
    )
