"""Checks for AgentCore."""

import json
from copy import deepcopy
from types import SimpleNamespace
from typing import Any

from botocore.exceptions import ClientError, EventStreamError

from foodcourt.cloud.scripts import call, forever, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import HARNESS_TOOLS, catching, deployed, expect_returned, lambda_event
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.ready_made import ask_harness, gateway_tool, harness_template
from foodcourt.timeline import from_harness

MENU = gateway_tool("get_menu", "List the dishes.")


def _refusal(bench: Bench, name: str, **switches: Any) -> Any:
    try:
        bench.account(**switches).client("bedrock-agent").create_agent(agentName=name)
    except ClientError as error:
        return error
    raise AssertionError("The emulator made an agent that it should have refused.")


def check_classic_is_closed(answer: Any, bench: Bench) -> None:
    closed = _refusal(bench, "counter", maintenance_mode=True)
    # The emulator never checks its caller's permissions, so this one is written out, in IAM's words.
    user = f"arn:aws:iam::123456789012:user/cook{bench.random.randint(2, 99)}"
    denied = deepcopy(closed.response)
    denied["Error"]["Message"] = denied["message"] = f"User: {user} is not authorized to perform: bedrock:CreateAgent"
    cases = [
        (closed, True, tr("Which words in it tell you that no permission would help?")),
        (
            type(closed)(denied, "CreateAgent"),
            False,
            tr("It is a 403 too, but a permission would cure it. What differs?"),
        ),
        (_refusal(bench, "two words"), False, tr("That is a fault in the request.")),
    ]
    for error, wanted, question in cases:
        got = answer(error)
        expect_returned(isinstance(got, bool), tr("Return `True` or `False`."), got)
        expect(
            got == wanted,
            tr("Your code returned `{got}` for “{error}” {question}", got=got, error=error, question=question),
        )


def _functions(bench: Bench) -> list[Json]:
    needed, optional = bench.random.sample(["portions", "table", "guests", "minutes"], 2)
    topping = {
        "topping": {"Type": "string", "Description": "One of: egg, nori, corn.", "Required": True},
        needed: {"Type": "integer", "Description": f"The number of {needed}.", "Required": True},
        "on_the_side": {"Type": "boolean", "Description": "In its own dish.", "Required": False},
    }
    return [
        {"Name": "add_topping", "Description": "Add a topping.", "Parameters": topping},
        {"Name": "refill_broth", "Description": "Top up the broth.", "Parameters": {optional: {"Type": "number"}}},
        {"Name": "get_menu", "Description": "List the dishes."},
    ]


def _converted(answer: Any, function: Json) -> Json:
    name = function["Name"]
    with catching(KeyError, tr("The function was `{name}`.", name=name), tr("Which keys may a function leave out?")):
        tool = answer(deepcopy(function))
    expect_returned(isinstance(tool, dict), tr("Return a dict."), tool)
    expect(
        "InputSchema" in tool, tr("`{name}` has no `InputSchema`. Every tool needs one, even `get_menu`.", name=name)
    )
    # The emulator lets a null through.
    expect(
        ": null" not in json.dumps(tool, default=str),
        tr(
            "Your entry for `{name}` holds a `None`, which CloudFormation refuses on AWS. "
            "What should become of a key that has no value?",
            name=name,
        ),
    )
    return tool


def check_convert_function(answer: Any, bench: Bench) -> None:
    functions, account = _functions(bench), bench.account()
    deployed(account, harness_template({"ramen": [_converted(answer, each) for each in functions]}))
    control = account.client("bedrock-agentcore-control")
    gateway = {"gatewayIdentifier": control.list_gateways()["items"][0]["gatewayId"]}
    target_id = control.list_gateway_targets(**gateway)["items"][0]["targetId"]
    kitchen = control.get_gateway_target(**gateway, targetId=target_id)["targetConfiguration"]["mcp"]["lambda"]
    for function, tool in zip(functions, kitchen["toolSchema"]["inlinePayload"], strict=True):
        name, parameters, schema = function["Name"], function.get("Parameters", {}), tool["inputSchema"]
        expect(
            tool["name"] == name,
            tr("`{name}` is now {got}. The gateway adds the prefix itself.", name=name, got=shown(tool["name"])),
        )
        expect(tool["description"] == function["Description"], tr("`{name}` has lost its description.", name=name))
        expect(
            schema["type"] == "object", tr("The `Type` of `{name}`'s whole `InputSchema` must be `object`.", name=name)
        )
        properties = schema.get("properties", {})
        expect(
            properties.keys() == parameters.keys(),
            tr(
                "`{name}` takes {wanted}, but your schema lists {got}.",
                name=name,
                wanted=shown(list(parameters)),
                got=shown(list(properties)),
            ),
        )
        for key, details in parameters.items():
            for field in ("Type", "Description"):
                got = properties[key].get(field.lower())
                expect(
                    field not in details or got == details[field],
                    tr(
                        "The `{field}` of `{key}` was {wanted}, and is now {got}.",
                        field=field,
                        key=key,
                        wanted=shown(details.get(field)),
                        got=shown(got),
                    ),
                )
        required = [key for key, details in parameters.items() if details.get("Required")]
        expect(
            set(schema.get("required", ())) == set(required),
            tr(
                "`{name}` required {wanted}, and now requires {got}.",
                name=name,
                wanted=shown(required),
                got=shown(schema.get("required", [])),
            ),
        )


def _read(answer: Any, situation: str, event: Json, client_context: Any, wanted: tuple[str, Json]) -> None:
    with catching((AttributeError, KeyError, TypeError), situation, tr("What always tells the callers apart?")):
        got = answer(deepcopy(event), SimpleNamespace(client_context=client_context))
    expect_returned(
        isinstance(got, tuple | list) and len(got) == 2, tr("Return the function's name and its arguments."), got
    )
    if not client_context:
        question = tr("Where does its event name the function?")
    elif got[0] == event.get("function"):
        question = tr("Who chooses the keys of a gateway's event, and what always tells the callers apart?")
    else:
        question = tr("How many underscores follow the target?")
    expect(
        got[0] == wanted[0],
        tr(
            "{situation} Your code read the function as {got}. {question}",
            situation=situation,
            got=shown(got[0]),
            question=question,
        ),
    )
    expect(
        isinstance(got[1], dict) and _as_text(got[1]) == _as_text(wanted[1]),
        tr("{situation} Your code read the arguments as {got}.", situation=situation, got=shown(got[1])),
    )


def _as_text(arguments: Json) -> dict[str, str]:
    return {key: str(value) for key, value in arguments.items()}


def check_either_ticket(answer: Any, bench: Bench) -> None:
    calls: list[tuple[str, str, Json]] = [
        ("udon", "place_order", bench.order("udon")),
        ("ramen-2", "calculate_price", bench.order("ramen")),
        ("ramen", "get_menu", {}),
        ("hall", "book_room", {"function": "wedding", "guests": bench.random.randint(10, 90)}),
    ]
    for stall, function, arguments in calls:
        tool, wanted = f"{stall}___{function}", (function, arguments)
        from_gateway = SimpleNamespace(custom={"bedrockAgentCoreToolName": tool}, client=None, env=None)
        situation = tr("A gateway sent `{tool}` with {arguments}.", tool=tool, arguments=shown(arguments))
        _read(answer, situation, arguments, from_gateway, wanted)
        event = lambda_event(stall, function, arguments)
        situation = tr("An Action Group sent `{tool}` with {arguments}.", tool=function, arguments=shown(arguments))
        _read(answer, situation, event, None, wanted)


def check_last_word(answer: Any, bench: Bench) -> None:
    said = [f"That will be {bench.random.randrange(500, 5000, 10)} yen, please." for _ in range(4)]
    look = call("udon___get_menu")
    # Each order's script, and the answer in it.
    orders: list[tuple[list[Json], str | None]] = [
        ([turn(said[0])], said[0]),
        ([turn(look), turn(said[1])], said[1]),
        ([turn("Let me look.", look), turn("One moment.", look, look), turn(said[2])], said[2]),
        ([turn(look), turn(said[3], stop_reason="max_tokens")], None),
        ([forever(turn("Let me look again.", look))], None),
    ]
    account = bench.account(*(line for script, _ in orders for line in script))
    arn = deployed(account, harness_template({"udon": [MENU]}))["HarnessArn"]
    client, order = account.client("bedrock-agentcore"), "How much is it?"
    for _, wanted in orders:
        events = ask_harness(client, arn, order, maxIterations=3)
        timeline = from_harness(order, events)
        try:
            with catching(KeyError, "", tr("Does every event, and every delta, have that key?")):
                got = answer(iter(deepcopy(events)))
        except TypeError as error:
            if "iterator" not in str(error):
                raise
            raise Wrong(tr("A stream is not a list: you can only loop over it, and only once.")) from None
        stops = [event["messageStop"]["stopReason"] for event in events if "messageStop" in event]
        if wanted is None:
            problem = tr("The model never finished, so there is no answer. What was the last stop reason?")
        elif isinstance(got, str) and got != wanted and got.endswith(wanted):
            problem = tr("That includes earlier messages. Which event says that a new one begins?")
        elif got and isinstance(got, str) and wanted.endswith(got):
            problem = tr("That is only the end of the answer. Its text comes in several deltas: do you join them?")
        else:
            problem = tr(
                "The answer was {wanted}. Does your code read the stream to its end, and only once?",
                wanted=shown(wanted),
            )
        expect(
            got == wanted,
            tr(
                "The stop reasons were {stops}. You returned {got}. {problem}",
                stops=f"`{stops}`",  # `shown` would cut off the last, which is the one that counts.
                got=shown(got),
                problem=problem,
            ),
            timeline,
        )


def check_without_shell(answer: Any, bench: Bench) -> None:
    template = harness_template({"udon": [MENU]})
    harness = template["Resources"]["Harness"]["Properties"]
    del harness["AllowedTools"]
    harness["Tools"][0]["Name"] = bench.random.choice(["east_wing", "noodle_row", "upstairs"])
    inline = {"Description": "Call a waiter.", "InputSchema": {"type": "object"}}
    harness["Tools"].append({"Type": "inline_function", "Name": "call_waiter", "Config": {"InlineFunction": inline}})
    changed = answer(deepcopy(harness))
    expect_returned(
        isinstance(changed, dict) and "HarnessName" in changed, tr("Return all of the harness's properties."), changed
    )
    template["Resources"]["Harness"]["Properties"] = changed
    account = bench.account(turn("Good evening."))
    arn = deployed(account, template)["HarnessArn"]
    try:
        ask_harness(account.client("bedrock-agentcore"), arn, "Hello.")
    except EventStreamError as error:
        raise Wrong(tr("Your harness deployed, but the order failed. {error}", error=error)) from None
    offered = account.requests("InvokeHarness")[0]["offered"]
    for name in HARNESS_TOOLS:
        expect(
            name not in offered,
            tr("The model is still offered `{name}`. Which property decides what it is offered?", name=name),
        )
    for name, tool in zip(("udon___get_menu", "call_waiter"), harness["Tools"], strict=True):
        expect(
            name in offered,
            tr(
                "The shell is gone, but so is `{name}`, which comes from the entry named `{entry}` in `Tools`. "
                "Your `AllowedTools` is {got}. How does a pattern name an entry?",
                name=name,
                entry=tool["Name"],
                got=shown(changed.get("AllowedTools")),
            ),
        )
