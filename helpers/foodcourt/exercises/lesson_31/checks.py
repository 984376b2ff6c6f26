"""Checks for Action Groups."""

import json
from copy import deepcopy
from typing import Any

from botocore.exceptions import EventStreamError

from foodcourt.cloud.scripts import call, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import ask_agent, changed_template, deployed, expect_returned, lambda_event, outcome
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import Kitchen, KitchenError
from foodcourt.ready_made import agent_template
from foodcourt.timeline import from_agent

TOPPINGS = ("egg", "nori", "corn")
TOPPING_PARAMETERS = {"topping": ("string", True), "portions": ("integer", True), "on_the_side": ("boolean", False)}


def check_topping_function(answer: Any, bench: Bench) -> None:
    expect(isinstance(answer, dict), tr("The entry should be a dict, and yours is {got}.", got=shown(answer)))
    expect(
        "properties" not in (answer.get("Parameters") or ()),
        tr(
            "Your `Parameters` is JSON Schema, so AWS would read `type` and `properties` as the names of "
            "parameters. What are the keys of `bowls` in the lesson's `board`?"
        ),
    )
    account = bench.account()
    agent_id = deployed(account, agent_template({"ramen": [answer]}))["AgentId"]
    client, draft = account.client("bedrock-agent"), {"agentId": agent_id, "agentVersion": "DRAFT"}
    (summary,) = client.list_agent_action_groups(**draft)["actionGroupSummaries"]
    group = client.get_agent_action_group(**draft, actionGroupId=summary["actionGroupId"])["agentActionGroup"]
    (function,) = group["functionSchema"]["functions"]
    expect(
        function["name"] == "add_topping",
        tr("The function is named {got}, not `add_topping`.", got=shown(function["name"])),
    )
    parameters = function.get("parameters", {})
    expect(
        parameters.keys() == TOPPING_PARAMETERS.keys(),
        tr(
            "The tool takes {wanted}, but your schema lists {got}.",
            wanted=shown(list(TOPPING_PARAMETERS)),
            got=shown(list(parameters)),
        ),
    )
    for name, (kind, required) in TOPPING_PARAMETERS.items():
        found = parameters[name]
        expect(
            found["type"] == kind,
            tr(
                "`{name}` had the type `{kind}`, and in your schema it has `{got}`.",
                name=name,
                kind=kind,
                got=found["type"],
            ),
        )
        if required:
            problem = tr("The model may now leave out `{name}`.", name=name)
        else:
            problem = tr("The model must now always give `{name}`.", name=name)
        expect(
            found.get("required", False) == required,
            tr("{problem} Which parameters were required, and where does a FunctionSchema say so?", problem=problem),
        )
    described = " ".join(each.get("description", "") for each in (function, *parameters.values())).lower()
    expect(
        all(topping in described for topping in TOPPINGS),
        tr(
            "It deploys, but the model cannot tell which toppings there are. With no `enum`, where could it "
            "read `egg`, `nori` and `corn`?"
        ),
    )


def check_read_ticket(answer: Any, bench: Bench) -> None:
    calls: list[Json] = [
        bench.order(),
        {**bench.order(), "takeaway": True},
        {**bench.order(), "takeaway": False},
        {"table": f"0{bench.random.randint(1, 9)}", "note": "false", "litres": bench.random.randint(1, 9) + 0.5},
        {"guests": bench.random.randint(10, 40), "spicy": False},
        {},
    ]
    for arguments in calls:
        event = lambda_event("udon", "place_order" if arguments else "get_menu", arguments)
        try:
            read = answer(deepcopy(event))
        except KeyError as error:
            if arguments:
                raise
            raise Wrong(
                tr(
                    "A call to `get_menu` had no arguments, and your code raised {error}. Does every event have "
                    "`parameters`?",
                    error=shown(error),
                )
            ) from None
        expect_returned(
            isinstance(read, dict) and read.keys() == arguments.keys(),
            tr("Return a dict with the keys {keys}.", keys=shown(list(arguments))),
            read,
        )
        for sent in event.get("parameters", ()):
            got, wanted = read[sent["name"]], arguments[sent["name"]]
            question = (
                tr("What is its `type`?") if type(got) is not type(wanted) else tr("Look closely at its `value`.")
            )
            if got is True and wanted is False:
                question = tr('What does `bool("false")` give?')
            expect(
                type(got) is type(wanted) and got == wanted,
                tr(
                    "The event held {sent}, and your code read it as {got}. {question}",
                    sent=shown(sent),
                    got=shown(got),
                    question=question,
                ),
            )


def _unwrapped(reply: Any, event: Json) -> tuple[str, Any]:
    """The body and the responseState of a reply that the agent would accept."""
    expect(isinstance(reply, dict), tr("Your code returned {got}, and the agent expects a dict.", got=shown(reply)))
    expect(
        "statusCode" not in reply,
        tr(
            "That is how a Lambda answers a web request. The agent fails the order when it gets `statusCode` "
            "and `body`. Compare it with the reply in the lesson."
        ),
    )
    part, path = reply, "reply"
    for key in ("response", "functionResponse", "responseBody", "TEXT", "body"):
        expect(
            isinstance(part, dict) and key in part,
            tr("The agent looks for `{key}` in `{path}`: {got}.", key=key, path=path, got=shown(part)),
        )
        part, path = part[key], f'{path}["{key}"]'
    expect(reply.get("messageVersion") == "1.0", tr('The reply needs its `messageVersion`, which is `"1.0"`.'))
    for key in ("actionGroup", "function"):
        echoed = reply["response"].get(key)
        expect(
            echoed == event[key],
            tr(
                "The event's `{key}` was {sent}, but your reply says {got}. They must match.",
                key=key,
                sent=shown(event[key]),
                got=shown(echoed),
            ),
        )
    expect(isinstance(part, str), tr("The agent takes only a string for `body`, and yours is {got}.", got=shown(part)))
    return str(part), reply["response"]["functionResponse"].get("responseState")


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(each)]
    return [] if isinstance(value, bool) else [str(value)]


def check_route_ticket(answer: Any, bench: Bench) -> None:
    calls: list[tuple[str, str, Json]] = [
        ("udon", "place_order", bench.order("udon")),
        ("ramen", "calculate_price", bench.order("ramen")),
        ("ramen", "get_menu", {}),
        ("ramen", "place_order", bench.order("ramen")),
        ("udon", "place_order", {"dish": "niku udon", "quantity": 60}),
    ]
    for stall, function, arguments in calls:
        kitchen, event = bench.kitchen(stall), lambda_event(stall, function, arguments)
        twin = Kitchen(menu=kitchen.dishes)
        result, refusal = outcome(twin, function, arguments)
        situation = tr(
            "The tool call was `{function}` with {arguments}.", function=function, arguments=shown(arguments)
        )
        try:
            reply = answer(deepcopy(event), kitchen)
        except KitchenError as error:
            if not refusal:
                raise Wrong(
                    tr("{situation} The kitchen refused what you passed it: {error}", situation=situation, error=error)
                ) from None
            raise Wrong(
                tr(
                    "{situation} The kitchen refused, and the error escaped from your function. That fails the whole "
                    "order. How can the model get the reason?",
                    situation=situation,
                )
            ) from None
        body, state = _unwrapped(reply, event)
        if refusal:
            expect(
                refusal in body,
                tr(
                    "{situation} The kitchen said {reason}, but your body is {body}.",
                    situation=situation,
                    reason=shown(refusal),
                    body=shown(body),
                ),
            )
            expect(
                state == "REPROMPT",
                tr(
                    "{situation} The kitchen refused, and your `responseState` is {state}.",
                    situation=situation,
                    state=shown(state),
                ),
            )
        else:
            expect(
                state is None,
                tr(
                    "{situation} The kitchen can do that, but you sent {state}: {body}.",
                    situation=situation,
                    state=shown(state),
                    body=shown(body),
                ),
            )
            expect(
                all(leaf in body for leaf in _leaves(result)),
                tr(
                    "{situation} The kitchen's result is `{result}`, but your body is `{body}`. Did it come from the "
                    "`kitchen` that was passed in?",
                    situation=situation,
                    result=json.dumps(result),
                    body=body[:300],
                ),
            )
        expect(
            kitchen.orders == twin.orders,
            tr(
                "{situation} The kitchen should have cooked {wanted}, and cooked {got}.",
                situation=situation,
                wanted=shown(twin.orders),
                got=shown(kitchen.orders),
            ),
        )


def _count_lambdas(template: Json) -> int:
    return json.dumps(template["Resources"]).count('"AWS::Lambda::Function"')


def check_add_function(answer: Any, bench: Bench) -> None:
    for stall, other, name in [("ramen", "udon", "add_topping"), ("udon", "ramen", "refill_broth")]:
        hours = {"Name": "get_hours", "Description": "Say when the stall is open."}
        template = agent_template({each: [dict(hours)] for each in ("udon", "ramen")})
        function = {"Name": name, "Description": f"{name.replace('_', ' ').capitalize()}."}
        changed = changed_template(answer(deepcopy(template), stall, function), template)
        expect(
            _count_lambdas(changed) <= _count_lambdas(template),
            tr("Your template has an extra Lambda. How many does an Action Group need, however many functions it has?"),
        )
        calls = [f"{stall}__{name}", f"{stall}__get_hours", f"{other}__get_hours", f"{other}__{name}"]
        account = bench.account(turn(*map(call, calls)), turn("There you are."))
        agent_id = deployed(account, changed)["AgentId"]
        order = "One of everything, please."
        try:
            timeline = from_agent(order, ask_agent(account, agent_id, order))
        except EventStreamError as error:
            raise Wrong(tr("Your template deployed, but the order failed. {error}", error=error)) from None
        invoked = [entry["request"] for entry in account.requests("Invoke")]
        served = {(each["FunctionName"], each["Payload"]["function"]) for each in invoked}
        expect(
            (stall, name) in served,
            tr(
                "The model called the {stall} stall's `{name}`, and the call never reached that stall's Lambda. "
                "Which group's schema is it in?",
                stall=stall,
                name=name,
            ),
            timeline,
        )
        for each in (stall, other):
            expect(
                (each, "get_hours") in served,
                tr("The {stall} stall no longer offers `get_hours`.", stall=each),
                timeline,
            )
        expect(
            (other, name) not in served,
            tr("The {stall} stall now offers `{name}` too.", stall=other, name=name),
            timeline,
        )
