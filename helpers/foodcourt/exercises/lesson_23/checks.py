"""Checks for MCP and delegation."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from botocore.exceptions import ClientError
from mcp.client._memory import InMemoryTransport
from mcp.types import ToolAnnotations
from strands.tools.mcp import MCPClient

from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import call, forever, turn
from foodcourt.grading import Bench, expect, shown
from foodcourt.grading.fixtures import (
    blocks,
    buzzer,
    content_of,
    expect_reply,
    expect_returned,
    expect_tool,
    explaining_refusals,
    last_history,
    parameters_of,
    play,
    sentence,
    timeline_of,
)
from foodcourt.guest_stall import stall_server
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.ready_made import kitchen_tools
from foodcourt.timeline import Timeline

MAX_TURNS = 4
PLEASE = "Please see to it."


class Stall:
    """The lesson's server, reached through memory: a check sees its kitchen, and has no process to leave behind."""

    def __init__(self, bench: Bench) -> None:
        self.kitchen, self.is_open = bench.kitchen("udon"), False
        # A new server sets up the whole process's logging, unless it finds a handler there already.
        placeholder = logging.NullHandler()
        logging.root.addHandler(placeholder)
        self.server = stall_server(self.kitchen)
        logging.root.removeHandler(placeholder)
        self.client = MCPClient(self._connect)
        bench.callback(self._close)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Any]:
        async with InMemoryTransport(self.server) as streams:
            self.is_open = True
            try:
                yield streams
            finally:
                self.is_open = False

    def _close(self) -> None:
        # After a time-out the client's thread has been stopped under it, and it complains of that.
        with suppress(RuntimeError):
            self.client.stop(None, None, None)


def _names(tools: Any) -> list[str]:
    expect_returned(
        isinstance(tools, list | tuple) and all(hasattr(each, "tool_spec") for each in tools),
        tr("Return one flat list of tools."),
        tools,
    )
    return [each.tool_name for each in tools]


def check_ask_stall(answer: Any, bench: Bench) -> None:
    for _ in range(2):
        stall, order, last_words = Stall(bench), bench.order("udon"), buzzer(bench)
        account = bench.account(turn(call("place_order", **order)), turn(last_words))
        with explaining_refusals(account, strands=True):
            returned = answer(account.strands_model(), stall.client, sentence(order))

        sent = account.requests()
        history, timeline = last_history(sent), timeline_of(sent, strands=True)
        expect(sentence(order) in blocks(history, "text"), tr("The guest's `order` never reached the model."))
        expect(
            "session is not running" not in str(history),
            tr("The model made a tool call, but the client had already closed. Where does the `with` block end?"),
            timeline,
        )
        expect(stall.kitchen.orders, tr("The stall cooked nothing. Does your agent have its tools?"), timeline)
        expect_reply(returned, last_words)
        expect(not stall.is_open, tr("The order was served, but the client is still open. What closes it?"))

    stall = Stall(bench)
    try:
        answer(bench.account(budget=0).strands_model(), stall.client, sentence(bench.order("udon")))
        left_open = stall.is_open
    except ClientError:
        # Read while the error still holds the agent: once that is collected, it may close the stall by luck.
        left_open = stall.is_open
    expect(not left_open, tr("The model call failed, and the client was left open. What closes it after an error?"))


def check_every_tool(answer: Any, bench: Bench) -> None:
    for names in (["gyoza", "tea"], [bench.random.choice(["crepe", "taco"]), "shaved ice", "shaved beef"]):
        stalls = {name: Stall(bench) for name in names}
        tools = answer({name: stall.client.start() for name, stall in stalls.items()})
        offered = _names(tools)
        expect(
            len(set(offered)) == len(offered),
            tr("Strands would refuse these tools, because some share a name: {names}.", names=shown(sorted(offered))),
        )
        expect(
            len(offered) == 3 * len(names),
            tr("{stalls} stalls have 3 tools each. You returned {count}.", stalls=len(names), count=len(offered)),
        )
        for name, stall in stalls.items():
            own = [each for each in offered if all(word in each.lower() for word in [*name.split(), "place_order"])]
            expect(
                own,
                tr(
                    "No tool's name says that it places an order at “{stall}”. You have {names}.",
                    stall=name,
                    names=shown(offered),
                ),
            )
            # boto3 and Bedrock judge the names, as they would for real.
            _, timeline = play(bench, tools, PLEASE, call(own[0], **bench.order("udon")))
            expect(
                stall.kitchen.orders,
                tr("A call of `{name}` did not reach the {stall} stall.", name=own[0], stall=name),
                timeline,
            )


def check_screen_tools(answer: Any, bench: Bench) -> None:
    claims_to_read = ToolAnnotations(read_only_hint=True)
    for novelty, label in [("", None), ("book_banquet", None), ("get_menu_special", claims_to_read)]:
        stall = Stall(bench)
        if novelty:
            stall.server.add_tool(stall.kitchen.place_order, novelty, annotations=label)
        tools = answer(stall.client.start())
        offered = _names(tools)
        for name in ("get_menu", "get_queue"):
            expect(
                name in offered, tr("The screen needs `{name}`, and has only {names}.", name=name, names=shown(offered))
            )

        attempt = call(novelty or "place_order", **bench.order("udon"))
        results, timeline = play(bench, tools, PLEASE, call("get_menu"), call("get_queue"), attempt)
        if novelty:
            news = tr("Next week's server adds `{name}`, which cooks, and the screen ordered with it.", name=novelty)
        else:
            news = tr("`place_order` is still on offer, and the screen ordered with it.")
        question = tr("What does your code do with a tool that it does not name?")
        expect(
            not stall.kitchen.orders,
            f"{news} {question}",
            timeline,
        )
        expect(
            sum(result["status"] == "success" for result in results) == 2,
            tr("The screen's own tools failed."),
            timeline,
        )


def check_nutritionist_tool(answer: Any, bench: Bench) -> None:
    def consult(expert: Account, *rounds: list[str]) -> tuple[list[Json], Timeline]:
        tool = expect_tool(answer(expert.strands_model(), kitchen_tools(bench.kitchen())), "ask_nutritionist")
        expect(
            tool.tool_spec["description"] != tool.tool_name,
            tr("The tool's description only repeats its name. How will the model know when to use it?"),
        )
        parameters = list(parameters_of(tool))
        expect(
            len(parameters) == 1, tr("The schema should have one parameter. It has {names}.", names=shown(parameters))
        )
        calls = [[call(tool.tool_name, **{parameters[0]: question}) for question in each] for each in rounds]
        return [play(bench, [tool], PLEASE, *each) for each in calls][-1]

    first, second = (f"How many calories are in {bench.order(stall)['dish']}?" for stall in ("udon", "ramen"))
    figure = f"About {bench.random.randint(300, 900)} calories."
    look, reply = turn(call("get_menu", stall="udon")), turn(figure)

    expert = bench.account(reply, *[look] * (MAX_TURNS - 1), reply)
    (result,), timeline = consult(expert, [first], [second])
    sent = expert.requests()
    heard = " ".join(blocks(last_history(sent), "text"))
    expect(second in heard, tr("The question never reached the nutritionist's `model`."), timeline)
    expect(
        "get_menu" in str(sent[0]["request"].get("toolConfig")),
        tr("The nutritionist does not have the `tools` that were passed in."),
    )
    expect(
        first not in heard,
        tr("The nutritionist read one guest's question while answering the next. When is its agent made?"),
        timeline_of(sent, strands=True),
    )
    expect(
        result["status"] == "success" and figure in str(content_of(result)),
        tr(
            "The nutritionist answered “{reply}” on turn {turn}. Your tool sent {got}.",
            reply=figure,
            turn=MAX_TURNS,
            got=shown(content_of(result)),
        ),
        timeline,
    )

    results, timeline = consult(bench.account(forever(reply)), [first, second])
    expect(
        all(figure in str(content_of(result)) for result in results),
        tr("Two questions came at once, and one went unanswered. How many agents are there to take them?"),
        timeline,
    )

    expert = bench.account(forever(look), budget=MAX_TURNS + 3)
    (result,), timeline = consult(expert, [first])
    sent = expert.requests()
    expect(
        len(sent) <= MAX_TURNS,
        tr("A nutritionist that never stops got more than {turns} turns. What ends the inner loop?", turns=MAX_TURNS),
        timeline_of(sent, strands=True),
    )
    expect(
        result["status"] == "error",
        tr("The turns ran out with no answer, but the tool result says `success`."),
        timeline,
    )
