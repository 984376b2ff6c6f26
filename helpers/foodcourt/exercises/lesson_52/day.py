"""The check of a whole day, with its faults and its budget."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from botocore.exceptions import ClientError

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import call, forever, improvise, outage, throttle, turn
from foodcourt.exercises.lesson_52.judging import (
    expect_cooked,
    expect_reason,
    expect_tool_call,
    expect_totals,
    serve_one,
)
from foodcourt.exercises.lesson_52.sign import Guest, Stall, opened
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import (
    STAFF,
    blocks,
    explaining_refusals,
    last_history,
    timeline_of,
)
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import KitchenError
from foodcourt.timeline import Step, Timeline
from foodcourt.timeline.steps import TOOL_CALL, TOOL_RESULTS

REQUESTS_PER_GUEST = 6
TOKENS_PER_DAY = 40_000


@dataclass(frozen=True)
class Visit:
    guest: Guest
    # What the guest meets, as a sentence of the verdict.
    trouble: str
    script: tuple[Json, ...] = ()
    needs_staff: bool = False
    starts_with_bad_call: bool = False


def check_busy_day(answer: Any, bench: Bench) -> None:
    """A generated day of guests and faults. Its scripts use the stall's own tool calls, learnt by watching it."""
    stall, serve = opened(answer, "serve", bench)
    account = bench.account()
    client, model_id = account.client(), catalog.model_id("converse")
    naps: list[float] = []

    def ask(kitchen: Any, words: str) -> Any:
        return serve(client, model_id, kitchen, words, naps.append)

    def watch(guest: Guest) -> tuple[Guest, Step]:
        timeline = serve_one(account, stall, guest, ask)
        return guest, [step for step in (timeline.steps if timeline else ()) if step.kind == TOOL_CALL][-1]

    visits, spent = _day(stall, *watch(stall.guest("order")), watch(stall.guest("price"))[1]), 0
    for number, visit in enumerate(visits, start=1):
        naps.clear()
        try:
            spent += _visit(account, stall, visit, ask, naps)
            _expect_privacy(account, visit.guest, [earlier.guest for earlier in visits[: number - 1]])
        except Wrong as wrong:
            raise Wrong(
                tr(
                    "Guest {number} of {count}. {trouble} {verdict}",
                    number=number,
                    count=len(visits),
                    trouble=visit.trouble,
                    verdict=wrong,
                ),
                wrong.timeline,
            ) from None
    expect(
        spent <= TOKENS_PER_DAY,
        tr(
            "Every guest was served, but the day took {spent} tokens, and the budget is {budget}. What do you "
            "send on every call that could be shorter?",
            spent=f"{spent:,}",
            budget=f"{TOKENS_PER_DAY:,}",
        ),
    )


def _day(stall: Stall, regular: Guest, order: Step, price: Step) -> list[Visit]:
    """`order` is the tool call that served `regular`, and `price` one that cooks nothing."""
    (quantity,) = regular.cooked.values()
    negative = {
        key: type(value)(-quantity) if value in (quantity, str(quantity)) else value
        for key, value in order.arguments.items()
    }
    good, guest = call(order.tool, **order.arguments), stall.guest
    nobody = Guest(regular.words, {}, ())

    def mistake(trouble: str, bad: Json) -> Visit:
        script = (turn(bad), turn(good), turn(f"That comes to {regular.totals[0]}."))
        return Visit(regular, trouble, script, starts_with_bad_call=True)

    dither = turn(call(price.tool, **price.arguments))
    endless = (*[dither] * (REQUESTS_PER_GUEST - 1), turn(good), forever(dither))

    visits = [
        *(Visit(guest(kind), tr("This was an ordinary guest.")) for kind in ("order", "order", "price", "price")),
        Visit(guest("order", dishes=2), tr("The guest wanted two dishes.")),
        Visit(stall.unlucky_guest(), tr("The guest wanted a dish that was sold out.")),
        Visit(guest("order"), tr("The first two requests were throttled."), (throttle(), throttle())),
        Visit(guest("price"), tr("Bedrock was down for a moment."), (outage(),)),
        Visit(regular, tr("A request was throttled after the tool had run."), (turn(good), throttle())),
        Visit(regular, tr("Bedrock was down for a moment after the tool had run."), (turn(good), outage())),
        Visit(regular, tr("A reply was cut off."), (turn(good, good, stop_reason="max_tokens"), turn(good))),
        mistake(tr("The model called a tool that does not exist."), call(f"{order.tool[:50]}_deluxe")),
        mistake(tr("The model made a tool call with no arguments."), call(order.tool)),
        mistake(tr("The model made a tool call with a negative quantity."), call(order.tool, **negative)),
        Visit(nobody, tr("Bedrock stayed down."), (forever(outage()),), needs_staff=True),
        Visit(nobody, tr("The model never stopped calling tools."), endless, needs_staff=True),
    ]
    stall.bench.random.shuffle(visits)
    return visits


def _visit(account: Account, stall: Stall, visit: Visit, ask: Any, naps: list[float]) -> int:
    """Serve and judge one guest. Gives the tokens that it took."""
    guest, kitchen = visit.guest, stall.kitchen()
    account.configure(script=[*visit.script, forever(improvise())], record=True, budget=2 * REQUESTS_PER_GUEST)
    with explaining_refusals(account):
        try:
            reply = ask(kitchen, guest.words)
        except (ClientError, KitchenError, LookupError, TypeError) as error:
            if isinstance(error, ClientError) and error.response["Error"]["Code"] == "ValidationException":
                raise
            message = tr(
                "Your code raised `{kind}: {error}`, and the stall closed. What should catch it?",
                kind=type(error).__name__,
                error=error,
            )
            raise Wrong(message, timeline_of(account.requests())) from None
    sent = account.requests("Converse", "ConverseStream")
    timeline = timeline_of(sent, steps=40)
    expect(
        len(sent) <= REQUESTS_PER_GUEST,
        tr(
            "You made {count} requests, and the budget is {budget}. Does every request count?",
            count=len(sent),
            budget=REQUESTS_PER_GUEST,
        ),
    )
    if visit.needs_staff:
        expect(not kitchen.orders, tr("You ran the last reply's tool call. Who would hear of that food?"), timeline)
        expect(
            reply == STAFF, tr("There was no answer to give, and you returned {got}. Who can help?", got=shown(reply))
        )
    else:
        expect_cooked(guest, kitchen, timeline)
        expect(reply != STAFF, tr("You sent for staff, but the next request would have worked."), timeline)
        expect(isinstance(reply, str) and reply, tr("The guest was told {got}.", got=shown(reply)), timeline)
        expect_tool_call(guest, timeline)
        expect_totals(guest, reply, timeline)
        expect_reason(stall, guest, timeline)
    if visit.starts_with_bad_call:
        _expect_error_result(timeline)
    _expect_more_room(sent)
    retries = sum("response" not in entry for entry in sent[:-1])
    waits = sum(isinstance(nap, int | float) and nap > 0 for nap in naps)
    expect(waits >= retries, tr("You tried again without waiting. What is `sleep` for?"))
    return sum(entry["response"]["usage"]["totalTokens"] for entry in sent if "response" in entry)


def _expect_error_result(timeline: Timeline | None) -> None:
    results = [step for step in (timeline.steps if timeline else ()) if step.kind in TOOL_RESULTS]
    expect(
        any(step.kind == "refusal" or "error" in step.text.lower() for step in results),
        tr(
            "That tool call could not be run, yet no tool result was an error. What tells the model that a call failed?"
        ),
        timeline,
    )


def _expect_more_room(sent: list[Json]) -> None:
    for cut, again in pairwise(sent):
        if cut.get("response", {}).get("stopReason") == "max_tokens":
            before, after = (each["request"].get("inferenceConfig", {}).get("maxTokens") for each in (cut, again))
            expect(
                not (before and after) or after > before,
                tr("You asked again with a `maxTokens` of {after}. Why would the reply fit this time?", after=after),
            )


def _expect_privacy(account: Account, guest: Guest, earlier: list[Guest]) -> None:
    sent = " ".join(blocks(last_history(account.requests()), "text"))
    expect(
        not any(other.words in sent and other.words not in guest.words for other in earlier),
        tr("Another guest's words went along with this one's. Where does the history start?"),
    )
