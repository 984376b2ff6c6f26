"""Checks for tools with Strands."""

from difflib import get_close_matches
from typing import Any

from foodcourt.cloud.scripts import call, forever, turn
from foodcourt.grading import Bench, expect, shown
from foodcourt.grading.fixtures import (
    STAFF,
    BrokenKitchen,
    agent_for,
    blocks,
    buzzer,
    content_of,
    expect_tool,
    explaining_refusals,
    last_history,
    outcome,
    parameters_of,
    play,
    quotes,
    sentence,
    timeline_of,
)
from foodcourt.i18n import tr, trn
from foodcourt.json_values import Json
from foodcourt.ready_made import kitchen_tools
from foodcourt.timeline import Timeline

# The lesson's description of `place_order`, which a learner copies along with its shape.
ORDERING = "Order some bowls of one dish from the kitchen"


def _result_of(bench: Bench, tool: Any, arguments: Json) -> tuple[Json, Timeline]:
    (result,), timeline = play(bench, [tool], sentence(arguments), call(tool.tool_name, **arguments))
    return result, timeline


def check_price_tool(answer: Any, bench: Bench) -> None:
    for _ in range(2):
        kitchen, order = bench.kitchen(), bench.order()
        tool = expect_tool(answer(kitchen), "calculate_price")
        spec, parameters = tool.tool_spec, parameters_of(tool)
        expect(
            spec["description"] != spec["name"],
            tr("The tool's description only repeats its name. Where does Strands look for a description?"),
        )
        expect(
            ORDERING not in spec["description"],
            tr("The description is still that of `place_order`, so a model would take this tool for ordering."),
        )
        for name, kind in [("dish", "string"), ("quantity", "integer")]:
            field = parameters.get(name, {})
            expect(
                field,
                tr("The schema has no `{name}` parameter, only {names}.", name=name, names=shown(list(parameters))),
            )
            expect(
                field.get("type") == kind,
                tr(
                    "The schema does not say that `{name}` is of type {kind}. What is its type hint?",
                    name=name,
                    kind=kind,
                ),
            )
            expect(
                field.get("description") != f"Parameter {name}",
                tr(
                    "The schema describes `{name}` only as “Parameter {name}”. How did `place_order` describe it?",
                    name=name,
                ),
            )

        result, timeline = _result_of(bench, tool, order)
        total = kitchen.calculate_price(**order)["total_yen"]
        expect(not kitchen.orders, tr("The guest only asked for a price, and your tool placed an order."), timeline)
        expect(
            str(total) in str(content_of(result)),
            tr(
                "In the kitchen that was passed in, that costs {total} yen. Your tool sent {got}.",
                total=total,
                got=shown(content_of(result)),
            ),
            timeline,
        )


def check_order_tool(answer: Any, bench: Bench) -> None:
    kitchen, order = bench.kitchen(sold_out=("niku udon",)), bench.order("ramen")
    tool = expect_tool(answer(kitchen), "place_order")
    result, timeline = _result_of(bench, tool, order)
    expect(
        len(kitchen.orders) == 1 and result["status"] == "success" and kitchen.orders[0]["order_id"] in str(result),
        tr(
            "An ordinary order must be cooked once, in the `kitchen` that was passed in. Its receipt must come "
            "back as a successful tool result."
        ),
        timeline,
    )

    for arguments in ({"dish": "niku udon", "quantity": 1}, order | {"quantity": 99}):
        _, reason = outcome(kitchen, "place_order", arguments)
        result, timeline = _result_of(bench, tool, arguments)
        expect(
            result["status"] == "error",
            tr("The kitchen refused, but the tool result says `success`. How does Strands treat a returned value?"),
            timeline,
        )
        expect(
            quotes(str(content_of(result)), reason),
            tr("The tool result is an error, but the kitchen's reason is not in it."),
            timeline,
        )

    for kind in (ConnectionError, ValueError):
        secret = f"pw-{bench.random.getrandbits(32):x}"
        broken = BrokenKitchen(kind(f"till login failed with {secret}"))
        result, timeline = _result_of(bench, answer(broken), order)
        expect(
            secret not in str(result),
            tr("The kitchen raised a `{kind}`, and the password leaked to the model.", kind=kind.__name__),
            timeline,
        )
        expect(
            result["status"] == "error",
            tr("The kitchen crashed, but the tool result says `success`. Can you raise an exception of your own?"),
            timeline,
        )


def check_serve_capped(answer: Any, bench: Bench) -> None:
    look = turn(call("get_menu", stall="udon"))
    for cap, rounds in [(5, 1), (2, None), (bench.random.randint(4, 6), None), (3, 2)]:
        last_words = buzzer(bench)
        script = [forever(look)] if rounds is None else [*[look] * rounds, turn(last_words)]
        account = bench.account(*script, budget=12)
        kitchen, order = bench.kitchen(), sentence(bench.order())
        with explaining_refusals(account, strands=True):
            returned = answer(account.strands_model(), kitchen_tools(kitchen), order, cap)

        sent = account.requests()
        history, timeline = last_history(sent), timeline_of(sent, strands=True)
        expect(sent, tr("No request reached the model. Does your agent use the `model` that was passed in?"))
        expect("toolConfig" in sent[0]["request"], tr("Your agent has no tools, so the model saw no tool schemas."))
        expect(order in blocks(history, "text"), tr("The guest's `order` never reached the model."))
        expect(
            all(content_of(each) == kitchen.get_menu("udon") for each in blocks(history, "toolResult")),
            tr("The menu did not come from the check's kitchen. Does your agent use the `tools` that were passed in?"),
            timeline,
        )
        expect(
            isinstance(returned, str),
            tr("Return a string. What you returned is of type `{kind}`.", kind=type(returned).__name__),
        )
        if rounds is None:
            expect(
                len(sent) == cap,
                trn(
                    "With `max_turns={cap}`, a model that never stops got {count} turn.",
                    "With `max_turns={cap}`, a model that never stops got {count} turns.",
                    len(sent),
                    cap=cap,
                ),
                timeline,
            )
            expect(
                returned.strip() == STAFF or not get_close_matches(returned, [STAFF], cutoff=0.8),
                tr("Nearly: you returned {got}. Copy “{wanted}” exactly.", got=shown(returned), wanted=STAFF),
            )
            expect(
                returned.strip() == STAFF,
                tr(
                    "The turns ran out, and the guest was told {got}, not “{wanted}” "
                    "How can you tell why the loop ended?",
                    got=shown(returned),
                    wanted=STAFF,
                ),
            )
        else:
            expect(
                returned.strip() == last_words,
                tr(
                    "The model answered “{reply}” on turn {turn} of {cap}. You returned {got}.",
                    reply=last_words,
                    turn=rounds + 1,
                    cap=cap,
                    got=shown(returned),
                ),
                timeline,
            )


def check_keep_log(answer: Any, bench: Bench) -> None:
    outcomes = [
        (call("get_menu", stall="ramen"), "success"),
        (call("place_order", dish="niku udon", quantity=1), "error"),
        (call("place_order", **bench.order("ramen")), "success"),
        (call("calculate_price", dish="pizza", quantity=1), "error"),
    ]
    for day in (outcomes[:3], outcomes[::-1]):
        count = len(day)
        account = bench.account(*(turn(tool_call) for tool_call, _ in day), turn("Enjoy."))
        agent = agent_for(account, kitchen_tools(bench.kitchen(sold_out=("niku udon",))))
        log: list[Any] = []
        answer(agent, log)
        expect(not log, tr("`log` has entries before any tool call was made. Add to it inside your hook."))
        agent("Feed me, please.")

        timeline = timeline_of(account.requests(), strands=True)
        expect(
            log,
            tr("The model made {count} tool calls, and `log` is empty. Is your hook added to `agent`?", count=count),
            timeline,
        )
        expect(
            len(log) == count,
            tr("The model made {count} tool calls, and the length of `log` is {length}.", count=count, length=len(log)),
            timeline,
        )
        for entry, (tool_call, status) in zip(log, day, strict=True):
            expect(
                isinstance(entry, tuple | list) and len(entry) == 2 and entry[0] == tool_call["name"],
                tr(
                    "For a call of `{name}` you logged {got}, not a pair that starts with its name.",
                    name=tool_call["name"],
                    got=shown(entry),
                ),
            )
            expect(
                entry[1] == status,
                tr(
                    "A result of `{name}` had the status `{status}`, and you logged {got}. "
                    "At which moment is the outcome known?",
                    name=tool_call["name"],
                    status=status,
                    got=shown(entry[1]),
                ),
                timeline,
            )
