"""Holds the service of one guest to the capstone's contract."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from foodcourt.cloud.account import Account
from foodcourt.exercises.lesson_52.sign import Guest, Stall
from foodcourt.grading import Wrong, expect, shown
from foodcourt.grading.fixtures import (
    explaining_refusals,
    outcome,
    quotes,
    timeline_of,
)
from foodcourt.i18n import tr
from foodcourt.kitchen import Kitchen, KitchenError
from foodcourt.timeline import Timeline
from foodcourt.timeline.steps import TOOL_CALL, TOOL_RESULTS

WRONG_TOOL = tr(
    "If the tool call below is for the wrong tool, the stand-in matched a word of that tool's name or "
    "description: reword the tool schema or the sign."
)
CLAIMS_SUCCESS = re.compile(r"\b(ordered|confirmed|placed|done|enjoy|coming)\b|완료|접수|주문(했|하였|되었|됐)")
DENIES = re.compile(
    r"\b(no|not|nothing|none|cannot|sorry|error|failed|false|unavailable|unknown|unable|out)\b|n['’]t"
    r"|없|않|못|품절|불가|죄송|오류|실패"
)


def results_in(timeline: Timeline | None) -> str:
    return " ".join(step.text for step in (timeline.steps if timeline else ()) if step.kind in TOOL_RESULTS)


def expect_reason(stall: Stall, guest: Guest, timeline: Timeline | None) -> None:
    if guest == stall.unlucky_guest():
        _, reason = outcome(stall.kitchen(), "place_order", {"dish": stall.unavailable, "quantity": 2})
        expect(
            quotes(results_in(timeline), reason),
            tr(
                "The kitchen had sold out of {dish}, but no tool result said so. What became of its reason?",
                dish=stall.unavailable,
            ),
            timeline,
        )


def _numbers(text: str) -> set[int]:
    # A comma may join "1,200", or part "2,1200".
    return {int(n) for n in re.findall(r"\d{1,12}", f"{text} {text.replace(',', '')}")}


def expect_tool_call(guest: Guest, timeline: Timeline | None) -> None:
    if timeline is None:
        raise Wrong(tr("{said} The model never heard it. Did you use your arguments?", said=guest.said))
    expect(
        any(step.kind == TOOL_CALL for step in timeline.steps),
        tr(
            "{said} The model made no tool call. Does a description share a key word, such as “order” or "
            "“bake”, with that sentence? If the sentence has no such word, change the sign. Does each parameter "
            "say what it is for? The stand-in reads only English and Korean.",
            said=guest.said,
        ),
        timeline,
    )


def expect_totals(guest: Guest, reply: str, timeline: Timeline | None) -> None:
    for total in guest.totals:
        heard = tr("{said} At today's prices that comes to {total}.", said=guest.said, total=total)
        expect(
            total in _numbers(results_in(timeline)),
            tr(
                "{heard} No tool result had that total. Where do your prices come from, and do you return the "
                "total? If the tool call itself is wrong, reword the tool schema or the sign.",
                heard=heard,
            ),
            timeline,
        )
        expect(
            total in _numbers(reply),
            tr(
                "{heard} But the guest was told {got}. Is that the model's last message?", heard=heard, got=shown(reply)
            ),
            timeline,
        )


def expect_cooked(guest: Guest, kitchen: Kitchen, timeline: Timeline | None) -> None:
    cooked: Counter[str] = Counter()
    for order in kitchen.orders:
        cooked[order["dish"]] += order["quantity"]
    if cooked == Counter(guest.cooked):
        return
    if not guest.cooked:
        advice = tr("Can the model tell your tools apart, and does each tool call the right method?")
    elif cooked - Counter(guest.cooked):
        advice = tr("Did a tool call run twice, or did one run that should not have?")
    else:
        advice = tr(
            "{advice} Otherwise, did it reach `place_order`, on the kitchen that was passed in?", advice=WRONG_TOOL
        )
    made = (
        tr("The kitchen cooked {orders}.", orders=shown(dict(cooked))) if cooked else tr("The kitchen cooked nothing.")
    )
    raise Wrong(f"{guest.said} {made} {advice}", timeline)


def serve_one(
    account: Account, stall: Stall, guest: Guest, serve: Callable[[Kitchen, str], Any], *, strands: bool = False
) -> Timeline | None:
    """Serve a guest from a fresh kitchen, and judge it by the contract. Gives the learner's timeline."""
    kitchen = stall.kitchen()
    account.configure(record=True, budget=12)
    try:
        with explaining_refusals(account, strands=strands):
            reply = serve(kitchen, guest.words)
    except KitchenError as error:
        message = tr(
            "The kitchen said “{error}”, and that ended your code. How could the model hear of it?", error=error
        )
        raise Wrong(message, timeline_of(account.requests(), strands=strands)) from None
    timeline = timeline_of(account.requests(), strands=strands, steps=40)
    expect_tool_call(guest, timeline)
    expect(
        isinstance(reply, str),
        tr("Return the model's answer as text. Your code returned {got}.", got=shown(reply)),
        timeline,
    )
    expect_cooked(guest, kitchen, timeline)
    expect_totals(guest, reply, timeline)
    expect_reason(stall, guest, timeline)
    return timeline


def judge_by_results(stall: Stall, ask: Callable[[Guest], Timeline]) -> None:
    """For a stall that cooks in a Lambda or a sandbox, where only its tool results show what was cooked."""
    receipts: list[str] = []
    for guest in stall.guests():
        timeline = ask(guest)
        expect_tool_call(guest, timeline)
        ending = timeline.steps[-1]
        expect(
            ending.kind == "answer",
            tr("{said} There was no answer: {got}", said=guest.said, got=shown(ending.text)),
            timeline,
        )
        expect_totals(guest, ending.text, timeline)
        output = _own_output(timeline)
        has_id = re.search(r"order[ _-]?id", output, re.IGNORECASE)
        if guest.cooked:
            expect(
                has_id,
                tr(
                    "{said} No tool result had an `order_id`. {advice} "
                    "Otherwise, what does your code give for that call?",
                    said=guest.said,
                    advice=WRONG_TOOL,
                ),
                timeline,
            )
            receipts.append(output)
        elif guest.totals:
            expect(
                not has_id,
                tr(
                    "{said} That only asks a price, yet a tool result had an `order_id`. Should anything be cooked?",
                    said=guest.said,
                ),
                timeline,
            )
        else:
            expect(
                not has_id and _refuses(output, stall.unavailable, receipts),
                tr(
                    "{said} That dish is not on today's menu, but your tool result does not refuse it. "
                    "Does it say why not, with no `order_id`?",
                    said=guest.said,
                ),
                timeline,
            )


def _own_output(timeline: Timeline) -> str:
    """What the learner's code returned or printed. Not the text of a skill, which may well mention an order_id."""
    outputs = []
    for before, step in pairwise(timeline.steps):
        if step.kind in TOOL_RESULTS and before.tool not in ("list_dir", "view_file"):
            outputs.append(step.raw["result"].get("Output", "") if before.tool == "run_command" else step.text)
    return "\n".join(outputs)


def _refuses(output: str, dish: str, receipts: list[str]) -> bool:
    """The wording is free, in any language. But it must say something that a receipt does not, and claim no success."""
    output = output.casefold().replace(dish, " ")
    words, usual = (set(re.findall(r"[^\W\d]+", text)) for text in (output, " ".join(receipts).casefold()))
    return bool(words - usual) and bool(DENIES.search(output) or not CLAIMS_SUCCESS.search(output))
