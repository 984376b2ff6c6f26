"""Checks for the Converse loop."""

from copy import deepcopy
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import call, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import (
    blocks,
    buzzer,
    catching,
    content_of,
    converse,
    expect_returned,
    explaining_refusals,
    last_history,
    says,
    sent_to,
    sentence,
    timeline_of,
    tool_config,
)
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import Kitchen


def _orders(bench: Bench, count: int) -> list[Json]:
    return [bench.order(("udon", "ramen")[position % 2]) for position in range(count)]


def _calls(orders: list[Json]) -> list[Json]:
    return [call("place_order", **order) for order in orders]


def check_find_tickets(answer: Any, bench: Bench) -> None:
    situations = [
        ([], 1, tr("The message held one tool call and nothing else."), tr("Which key marks a block as a tool call?")),
        (["One moment."], 1, tr("The model wrote text before its tool call."), tr("Is a call always in one place?")),
        (
            [],
            2,
            tr("The guest asked for udon and ramen, so the model made two tool calls."),
            tr("Can a message hold several?"),
        ),
        (["Right away."], 3, tr("The model wrote text, then three tool calls."), tr("Do you look at every block?")),
        (
            ["We close at nine."],
            0,
            tr("The model only wrote text, and made no tool call."),
            tr("What is a list of no calls?"),
        ),
    ]
    for words, count, situation, question in situations:
        account = bench.account(turn(*words, *_calls(_orders(bench, count))))
        message = converse(account, [says("Hello.")])
        calls = blocks([message], "toolUse")
        with catching((KeyError, IndexError), situation, question):
            found = answer(deepcopy(message))
        expect(
            isinstance(found, list),
            tr("{situation} Your code returned {got}, which is not a list.", situation=situation, got=shown(found)),
        )
        expect(
            len(found) == count,
            tr(
                "{situation} Your list has a length of {length}. {question}",
                situation=situation,
                length=len(found),
                question=question,
            ),
        )
        expect(
            not any(isinstance(each, dict) and "toolUse" in each for each in found),
            tr("You returned whole blocks. The tool call is the dict inside, under `toolUse`."),
        )
        expect(
            found == calls,
            tr(
                "Your code returned {got}, but the message's tool calls were {calls}.",
                got=shown(found),
                calls=shown(calls),
            ),
        )


def _send(account: Account, messages: Any) -> list[Json]:
    """Bedrock is the first judge of a history. Gives the tool results in it."""
    with explaining_refusals(account):
        converse(account, messages)
    return blocks(list(messages), "toolResult")


def _expect_messages(returned: Any) -> None:
    is_messages = isinstance(returned, list) and all(isinstance(each, dict) and "role" in each for each in returned)
    expect_returned(is_messages, tr("Return a list of messages, each with a `role`."), returned)


def _expect_carried(tool_result: Json, result: Json, sent: list[Json]) -> None:
    # Text is as good as JSON, as long as the kitchen's values are in it.
    carried = content_of(tool_result)
    if carried != result and not all(str(value) in str(carried) for value in result.values()):
        raise Wrong(
            tr(
                "For one call the tool returned {result}, but your tool result held {got}.",
                result=shown(result),
                got=shown(carried),
            ),
            timeline_of(sent),
        )


def check_return_tray(answer: Any, bench: Bench) -> None:
    small_talk = [says("Are you open?"), says("Until nine.", "assistant")]
    for earlier, words in [([], []), (small_talk, ["One moment."])]:
        order = bench.order()
        account = bench.account(turn(*words, *_calls([order])), turn("Enjoy."))
        history = [*earlier, says(sentence(order))]
        message = converse(account, history)
        result = bench.kitchen().place_order(**order)

        returned = answer(deepcopy(history), deepcopy(message), dict(result))
        _expect_messages(returned)
        results = _send(account, returned)
        expect(results, tr("Your messages hold no `toolResult` block, so the model never learns the result."))
        expect(
            returned[: len(history)] == history,
            tr("Your list does not begin with the messages of `history`. What does Converse remember?"),
        )
        expect(returned[len(history)] == message, tr("The model's message was changed. Send it back as it came."))
        _expect_carried(results[0], result, account.requests())


def _expect_cooked_once(kitchen: Kitchen, orders: list[Json], sent: list[Json]) -> None:
    def listed(orders: list[Json]) -> list[str]:
        return sorted(f"{order['quantity']} {order['dish']}" for order in orders)

    expect(
        listed(kitchen.orders) == listed(orders),
        tr(
            "The tool calls asked for {asked}, but the kitchen cooked {cooked}. "
            "Does each call run exactly once, on the `kitchen` that was passed in?",
            asked=shown(listed(orders)),
            cooked=shown(listed(kitchen.orders)),
        ),
        timeline_of(sent),
    )


def _expect_results_match(kitchen: Kitchen, sent: list[Json]) -> None:
    history = last_history(sent)
    results = {result["toolUseId"]: result for result in blocks(history, "toolResult")}
    for each in blocks(history, "toolUse"):
        if each["name"] != "get_menu":
            _expect_carried(results[each["toolUseId"]], kitchen.calculate_price(**each["input"]), sent)


def check_answer_tickets(answer: Any, bench: Bench) -> None:
    for words, count in [([], 1), ([], 2), (["Right away."], 3)]:
        orders, kitchen = _orders(bench, count), bench.kitchen()
        account = bench.account(turn(*words, *_calls(orders)), turn("Enjoy."))
        history = [says(sentence(*orders))]
        history.append(converse(account, history))

        returned = answer(deepcopy(history[-1]), kitchen)
        _expect_messages(returned)
        expect(history[-1] not in returned, tr("Return only what comes after `message`; it is in the history already."))
        _send(account, history + returned)
        sent = account.requests()
        _expect_cooked_once(kitchen, orders, sent)
        _expect_results_match(kitchen, sent)


def check_serve(answer: Any, bench: Bench) -> None:
    one, pair, later = _orders(bench, 1), _orders(bench, 2), _orders(bench, bench.random.randint(4, 6))
    menu = turn("Let me look.", call("get_menu", stall="udon"))
    days = [
        (one, [turn(*_calls(one))]),
        ([], []),
        (pair, [menu, turn("Right away.", *_calls(pair))]),
        (later, [menu, *(turn(each) for each in _calls(later))]),
    ]
    # Not the notebook's model, so that the argument and `court.model_id` differ.
    model_id = catalog.model_id("claude")
    for orders, rounds in days:
        last_words = f"That is all. {buzzer(bench)}"
        account, kitchen = bench.account(*rounds, turn(last_words)), bench.kitchen()
        order = sentence(*orders) if orders else "Which buzzer is mine?"
        with explaining_refusals(account):
            returned = answer(account.client(), model_id, tool_config(), kitchen, order)

        sent = sent_to(account, with_tools=True)
        history, timeline = last_history(sent), timeline_of(sent)
        for request in (entry["request"] for entry in sent):
            expect(request["modelId"] == model_id, tr("A request went to another model than the `model_id` passed in."))
            expect(
                request["toolConfig"]["tools"] == tool_config()["tools"],
                tr("A request had other tools than those in the `tool_config` passed in."),
            )
        expect(
            len(sent) > len(rounds),
            tr("Your code stopped while the model was still calling tools. What tells you that it has finished?"),
            timeline,
        )
        expect(order in blocks(history[:1], "text"), tr("The first message is not the guest's `order`."), timeline)
        _expect_cooked_once(kitchen, orders, sent)
        expect(
            len(blocks(history, "toolResult")) == sum(len(each["calls"]) for each in rounds),
            tr("Your last request lacked some tool calls and results. What does Converse remember?"),
            timeline,
        )
        _expect_results_match(kitchen, sent)
        expect(
            isinstance(returned, str) and returned.strip() == last_words,
            tr(
                "The model's last words were “{words}”, but your code returned {got}.",
                words=last_words,
                got=shown(returned),
            ),
        )
