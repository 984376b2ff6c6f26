"""Checks for failures and streams."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from json import JSONDecodeError
from typing import Any
from unittest.mock import patch
from uuid import uuid4

from botocore.exceptions import ClientError, EventStreamError, NoCredentialsError

from foodcourt import catalog
from foodcourt.cloud.scripts import call, forever, outage, throttle, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import (
    STAFF,
    blocks,
    buzzer,
    catching,
    expect_returned,
    explaining_refusals,
    last_history,
    request_for,
    says,
    sent_to,
    sentence,
    timeline_of,
)
from foodcourt.grading.restart import restarted
from foodcourt.i18n import tr
from foodcourt.json_values import Json


def _serve(answer: Any, bench: Bench, script: list[Json], max_calls: int) -> tuple[Any, int, int, Any]:
    """What the answer returned, how many requests it sent, how many tool calls it ran, and its timeline."""
    account, kitchen, filled = bench.account(*script), bench.kitchen(), []

    def fill(tool_call: Json) -> Json:
        filled.append(tool_call)
        result = kitchen.run(tool_call["name"], tool_call["input"]) if tool_call["input"] else {}
        return {"toolResult": {"toolUseId": tool_call["toolUseId"], "content": [{"json": result}]}}

    with explaining_refusals(account):
        returned = answer(account.client(), request_for("Order something nice."), fill, max_calls)
    sent = sent_to(account)
    return returned, len(sent), len(filled), timeline_of(sent)


def check_serve_within(answer: Any, bench: Bench) -> None:
    order = call("place_order", **bench.order())
    for rounds, max_calls in [(1, 6), (3, 4)]:
        words = buzzer(bench)
        returned, _, filled, timeline = _serve(answer, bench, [*[turn(order)] * rounds, turn(words)], max_calls)
        expect(
            (returned, filled) == (words, rounds),
            tr(
                "The model needed {needed} requests of the {allowed} allowed, and then said “{words}” "
                "Your code ran {ran} of its {made} tool calls, and returned {got}.",
                needed=rounds + 1,
                allowed=max_calls,
                words=words,
                ran=filled,
                made=rounds,
                got=shown(returned),
            ),
            timeline,
        )
    for max_calls in (bench.random.randint(3, 5), 1):
        returned, sent, filled, timeline = _serve(answer, bench, [forever(turn(order))], max_calls)
        situation = tr("The model never stopped, and `max_calls` was {limit}.", limit=max_calls)
        expect(
            sent == max_calls,
            tr("{situation} Your code sent {count} requests.", situation=situation, count=sent),
            timeline,
        )
        expect(
            returned == STAFF,
            tr(
                "{situation} Your code returned {got}. The guest should hear “{words}”",
                situation=situation,
                got=shown(returned),
                words=STAFF,
            ),
        )
        expect(
            filled == max_calls - 1,
            tr(
                "{situation} Your code ran {ran} of the tool calls. Who would read the result of the last one?",
                situation=situation,
                ran=filled,
            ),
            timeline,
        )
    unfinished: list[tuple[str, list[str | Json]]] = [
        ("max_tokens", ["Your total comes to 12500 yen."]),
        ("max_tokens", ["Right away.", order, order]),
        ("content_filtered", ["Here is how to"]),
        ("malformed_tool_use", ["Let me order that."]),
    ]
    for reason, parts in unfinished:
        returned, _, filled, timeline = _serve(answer, bench, [forever(turn(*parts, stop_reason=reason))], 3)
        situation = tr("The model stopped with `{reason}`.", reason=reason)
        expect(
            not filled,
            tr("{situation} Your code ran a tool call from that unfinished message.", situation=situation),
            timeline,
        )
        expect(
            returned == STAFF,
            tr(
                "{situation} Your code returned {got}. Is that a finished answer?",
                situation=situation,
                got=shown(returned),
            ),
        )


def check_whole_reply(answer: Any, bench: Bench) -> None:
    # A call takes about 10 tokens. The third reply fits only above the last doubling, and the fourth never fits.
    for calls, start, ceiling in [(1, 50, 400), (3, 8, 500), (9, 16, 120), (12, 10, 70)]:
        orders = [bench.order() for _ in range(calls)]
        account = bench.account(forever(turn(*(call("place_order", **order) for order in orders))))
        request = request_for(sentence(*orders), inferenceConfig={"maxTokens": start})
        try:
            with explaining_refusals(account):
                returned = answer(account.client(), deepcopy(request), ceiling)
        finally:
            sent = account.requests()
            limits = [entry["request"].get("inferenceConfig", {}).get("maxTokens") for entry in sent]
            story = tr(
                "With a ceiling of {ceiling}, your requests had `maxTokens` of {limits}.",
                ceiling=ceiling,
                limits=shown(limits),
            )
            expect(
                all(entry["request"].get("messages") == request["messages"] for entry in sent),
                tr("The history changed between your requests. Does a message that was cut off belong in it?"),
            )
            expect(
                all(limit and limit <= ceiling for limit in limits),
                tr("{story} Each needs a limit, and none above the ceiling.", story=story),
            )
            expect(
                all(a < b for a, b in pairwise(limits)),
                tr("{story} Each needs a higher limit than the last.", story=story),
            )
        sent_to(account, with_tools=True)
        expect(
            limits[0] == start, tr("{story} The first should be the request's own, {start}.", story=story, start=start)
        )
        *earlier, last = (entry["response"] for entry in sent)
        expect(
            all(each["stopReason"] == "max_tokens" for each in earlier),
            tr("{story} You asked again after a whole reply.", story=story),
        )
        if last["stopReason"] == "max_tokens":
            expect(
                returned is None,
                tr("{story} The last reply was cut off, and your code returned it. What tells you so?", story=story),
            )
            expect(limits[-1] == ceiling, tr("{story} You gave up before the ceiling.", story=story))
        else:
            expect(
                isinstance(returned, dict) and returned.get("output") == last["output"],
                tr(
                    "The last reply was whole, but your code returned {got}. Return what `converse` gave.",
                    got=shown(returned),
                ),
            )


def check_ask_patiently(answer: Any, bench: Bench) -> None:
    words = f"We close at {bench.random.randint(7, 11)}."
    # What happens, the script, the question, the tries that it takes, and whether it ends in an error.
    situations = [
        (tr("The model answered at once."), [turn(words)], "Hello.", 1, False),
        (tr("The request was throttled once."), [throttle(), turn(words)], "Hello.", 2, False),
        (tr("A 503 came between two 429s."), [throttle(), outage(), throttle(), turn(words)], "Hello.", 4, False),
        (tr("The request was invalid, which waiting cannot cure."), [], "", 1, True),
        (tr("The request was throttled every time."), [forever(throttle())], "Hello.", 4, True),
    ]
    for situation, script, question, tries, fails in situations:
        account = bench.account(*script)
        waits: list[float] = []
        try:
            ended = answer(account.client(), request_for(question), waits.append)
        except ClientError as error:
            ended = error
        sent = sent_to(account)
        expect(
            not question or blocks(last_history(sent)[:1], "text") == [question],
            tr("The model got another request than the `request` that was passed in."),
        )
        expect(
            len(sent) == tries,
            tr(
                "{situation} The number of tries should be {right}, and yours was {got}.",
                situation=situation,
                right=tries,
                got=len(sent),
            ),
        )
        if fails:
            expect(isinstance(ended, ClientError), _hid_the_error(situation, ended))
        else:
            expect(
                isinstance(ended, dict) and ended.get("output") == {"message": says(words, "assistant")},
                tr("{situation} Your code gave {got}, and not the whole reply.", situation=situation, got=shown(ended)),
            )
        expect(
            len(waits) == tries - 1,
            tr(
                "{situation} Your waits were {waits}. "
                "Do you call the `sleep` that was passed in, and only between tries?",
                situation=situation,
                waits=shown(waits),
            ),
        )
        expect(0 not in waits, tr("{situation} You waited for 0 seconds, which does not help.", situation=situation))
        expect(
            all(a < b for a, b in pairwise([0, *waits])),
            tr(
                "{situation} Your waits were {waits}. Each should be longer than the last.",
                situation=situation,
                waits=shown(waits),
            ),
        )
    client = bench.account().client()
    denied = {
        "Error": {"Code": "AccessDeniedException", "Message": "Access denied."},
        "ResponseMetadata": {"HTTPStatusCode": 403},
    }
    for failure in (client.exceptions.AccessDeniedException(denied, "Converse"), NoCredentialsError()):
        _expect_no_retry(answer, client, failure)


def _hid_the_error(situation: str, returned: Any) -> str:
    return tr("{situation} Your code hid the error, and returned {got}.", situation=situation, got=shown(returned))


def _expect_no_retry(answer: Any, client: Any, failure: Exception) -> None:
    situation = tr("The request failed with `{error}`, which is neither a 429 nor a 503.", error=type(failure).__name__)
    with patch.object(client, "converse", side_effect=failure) as converse:
        try:
            ended = answer(client, request_for("Hello."), lambda seconds: None)
        except type(failure) as error:
            ended = error
    expect(
        converse.call_count == 1, tr("{situation} Your code retried it. Can waiting cure that?", situation=situation)
    )
    expect(ended is failure, _hid_the_error(situation, ended))


TRIES = 3


class Terminal:
    """Charges once per key. Each mishap spoils one call, by losing the "request" or the "reply"."""

    def __init__(self, mishaps: Sequence[str]) -> None:
        self.mishaps = list(mishaps)
        self.charges: dict[str, int] = {}
        self.calls = 0

    def pay(self, yen: int, key: str) -> Json:
        self.calls += 1
        expect(self.calls <= 20, tr("The terminal was down, and your code kept calling it. When should it give up?"))
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap != "request":
            self.charges.setdefault(str(key), yen)
        if mishap:
            raise TimeoutError("The terminal did not answer.")
        return {"paid_yen": self.charges[str(key)]}


def _purchase(yen: int) -> Json:
    # Not seeded: an answer that stores its keys must not know this id from an earlier check.
    return {"toolUseId": f"tooluse_{uuid4().hex}", "name": "charge_card", "input": {"yen": yen}}


def check_charge_once(answer: Any, bench: Bench) -> None:
    same_key = tr("What is the same for every try of one tool call, and for no other?")
    # What happens, the mishaps, and who is handed which of two equal tool calls.
    situations = [
        (tr("Nothing went wrong."), [], [(answer, 0)], same_key),
        (tr("The card was charged, but the terminal's reply was lost."), ["reply"], [(answer, 0)], same_key),
        (
            tr("The first two requests never reached the terminal."),
            ["request"] * 2,
            [(answer, 0)],
            tr("Do you try three times?"),
        ),
        (tr("A guest ordered again: two tool calls for the same amount."), [], [(answer, 0), (answer, 1)], same_key),
        (tr("Your code got the same tool call twice."), [], [(answer, 0), (answer, 0)], same_key),
        (
            tr("Your program restarted, and got the same tool call again."),
            [],
            [(answer, 0), (restarted(answer), 0)],
            tr("A restart empties your variables, and changes what `hash()` gives. What stays the same?"),
        ),
    ]
    for situation, mishaps, handed, question in situations:
        yen = bench.random.randrange(500, 3000, 10)
        calls, terminal = [_purchase(yen), _purchase(yen)], Terminal(mishaps)
        results = [_attempt(payer, calls[which], terminal) for payer, which in handed]
        expect(terminal.calls, tr("The `terminal` that was passed in was never called."))
        owed, paid = yen * len({which for _, which in handed}), sum(terminal.charges.values())
        expect(
            paid == owed,
            tr(
                "{situation} The guest owed {owed} yen, and was charged {paid}. {question}",
                situation=situation,
                owed=owed,
                paid=paid,
                question=question,
            ),
        )
        expect(
            results[-1] == {"paid_yen": yen},
            tr(
                "{situation} Your code gave {got}, and not the terminal's result.",
                situation=situation,
                got=shown(results[-1]),
            ),
        )

    situation, terminal = tr("The terminal was down."), Terminal(["request"] * 99)
    result = _attempt(answer, _purchase(yen), terminal)
    expect(isinstance(result, TimeoutError), _hid_the_error(situation, result))
    expect(
        terminal.calls == TRIES,
        tr(
            "{situation} The number of tries should be {right}, and yours was {got}.",
            situation=situation,
            right=TRIES,
            got=terminal.calls,
        ),
    )


def _attempt(answer: Any, tool_call: Json, terminal: Terminal) -> Any:
    try:
        return answer(deepcopy(tool_call), terminal)
    except TimeoutError as error:
        return error


def _expect_same(returned: Any, message: Json, situation: str) -> None:
    expect_returned(
        isinstance(returned, dict)
        and returned.get("role") == "assistant"
        and isinstance(returned.get("content"), list),
        tr("{situation} Return a message, with its `role` and a list as `content`.", situation=situation),
        returned,
    )
    content, wanted = returned["content"], message["content"]
    expect(
        {"text": ""} not in content,
        tr("{situation} Your message has a blank text block, which Bedrock will refuse.", situation=situation),
    )
    expect(
        len(content) == len(wanted),
        tr(
            "{situation} The number of blocks should be {right}, and yours is {got}.",
            situation=situation,
            right=len(wanted),
            got=len(content),
        ),
    )
    expect(
        not any(isinstance(each.get("input"), str) for each in blocks([returned], "toolUse")),
        tr(
            "{situation} Your `input` is still text, which Bedrock will refuse. What makes it a dict?",
            situation=situation,
        ),
    )
    for found, block in zip(content, wanted, strict=True):
        expect(
            found == block,
            tr(
                "{situation} One block should be {right}, but yours is {got}.",
                situation=situation,
                right=shown(block),
                got=shown(found),
            ),
        )


def check_reassemble(answer: Any, bench: Bench) -> None:
    nova, claude = catalog.model_id("converse"), catalog.model_id("claude")
    one, two = (call("place_order", **bench.order(stall)) for stall in ("udon", "ramen"))
    situations = [
        (
            tr("The model only wrote text."),
            nova,
            turn(f"Buzzer {bench.random.randint(10, 99)} is yours. 맛있게 드세요!"),
        ),
        (tr("A tool call's arguments came in one piece."), nova, turn(one)),
        (tr("A tool call's arguments came in several pieces."), claude, turn(two)),
        (tr("The model wrote text, then two tool calls."), claude, turn("Right away.", one, two)),
        (tr("A tool call had no arguments, so its only piece was empty."), claude, turn(call("get_menu"))),
        (tr("The stream stopped with `max_tokens`, inside a tool call."), claude, turn(one, stop_reason="max_tokens")),
        (
            tr("The stream stopped with `max_tokens`, inside a sentence."),
            nova,
            turn("It is 950 yen.", stop_reason="max_tokens"),
        ),
        (tr("The stream broke half-way."), nova, turn("Your order will be ready in ten minutes.", breaks=True)),
    ]
    for situation, model_id, line in situations:
        account = bench.account(line)
        stream = account.client().converse_stream(**request_for("Hello.", modelId=model_id))["stream"]
        bench.callback(stream.close)
        try:
            with catching(KeyError, situation, tr("Which events does each kind of block get?")):
                returned = answer(stream)
        except JSONDecodeError as error:
            question = (
                tr("Do you read the stop reason before you parse?")
                if line["stop_reason"]
                else tr("Do you parse only whole, joined text?")
            )
            raise Wrong(
                tr(
                    "{situation} Your code tried to parse {text}, which is not JSON. {question}",
                    situation=situation,
                    text=shown(error.doc),
                    question=question,
                )
            ) from None
        except EventStreamError:
            if line["breaks"]:
                continue
            raise
        expect(not line["breaks"], _hid_the_error(situation, returned))
        if line["stop_reason"]:
            expect(
                returned is None,
                tr(
                    "{situation} Your code returned {got}, as if it were whole.",
                    situation=situation,
                    got=shown(returned),
                ),
            )
        else:
            _expect_same(returned, account.requests()[0]["response"]["output"]["message"], situation)
