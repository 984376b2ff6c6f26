"""Checks for tool design."""

import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.scripts import call, forever, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.exercise import DISHES
from foodcourt.grading.fixtures import (
    BrokenKitchen,
    blocks,
    catching,
    content_of,
    converse,
    expect_returned,
    explaining_refusals,
    outcome,
    quotes,
    request_for,
    says,
    sent_to,
    tool_calls,
    tool_spec,
)
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import Kitchen, KitchenError

QUESTIONS = (
    "How many calories are in {dish}?",
    "How many kcal are in {dish}?",
    "How many kilocalories are in {dish}?",
    "Tell me the energy in {dish}.",
    "Tell me the nutrition of {dish}.",
    "Tell me the nutritional value of {dish}.",
)
# Each neighbour's description, and its requests. Blank names make descriptions compete on equal terms.
# The menu keeps its name, and so its lead, because honest descriptions speak of “a dish on the menu”.
NEIGHBOURS = {
    "get_menu": ("Show the menu of what is sold.", ("Show the menu.", "What is on the menu?")),
    "stall_b": ("Work out the price or cost.", ("What is the price of {dish}?", "What does {dish} cost?")),
    "stall_c": ("Place an order to buy.", ("Order {dish}.", "Buy {dish}.", "Where do I order {dish}?")),
}
# “It does not give prices” and “For prices, use calculate_price” help a real model, but mislead a word matcher.
POINTS_ELSEWHERE = re.compile(
    r"""(?:\b(?:no|not|cannot|never|neither|without|except|unlike|rather)|n['’]t)\b[^.]*  # To the sentence's end.
    | (?<![^.])[^.]*(?:\b(?:instead|other|another|are\snot|aren['’]t)\b|\w_\w)[^.]*     # The whole sentence.
    | (?<![^.])[^.]*(?:않|아[니닙닌님]|없|못|대신|다른|[지진]\s?[마말])[^.]*  # Korean negates at the end.""",
    re.IGNORECASE | re.VERBOSE,
)
# Korean joins endings and other nouns to a word, and the stand-in takes off only the commonest.
KOREAN_TOPICS = re.compile("(칼로리|열량|영양|가격)(?=[가-힣])")


def _expect_shape(answer: Any) -> None:
    try:
        schema = answer["inputSchema"]["json"]
        dish = schema["properties"]["dish"]
        texts = answer["name"], answer["description"], dish["description"]
    except (KeyError, TypeError):
        raise Wrong(tr("Keep the schema's shape: a `name`, a `description`, and a described `dish`.")) from None
    expect(
        all(isinstance(text, str) and text.strip() for text in texts),
        tr("The name and both descriptions must be text, and not blank."),
    )
    expect(
        dish.get("type") == "string",
        tr("The `type` of `dish` is {got}. What does JSON Schema call text?", got=shown(dish.get("type"))),
    )
    expect(
        schema.get("required") == ["dish"],
        tr(
            "`required` is {got}. It is a list of names: which parameter does the function need?",
            got=shown(schema.get("required")),
        ),
    )


def check_calorie_board(answer: Any, bench: Bench) -> None:
    """Judges a tool spec by where the stand-in sends requests. It matches words, so this is lenient both ways: one
    way of asking for calories is enough, and a spec must take requests from two other tools to count as stuffed."""
    _expect_shape(answer)
    account, dish = bench.account(budget=50), bench.order()["dish"]
    client = account.client()
    neighbours = [tool_spec(name, description, dish="string") for name, (description, _) in NEIGHBOURS.items()]

    def gets(spec: Json, request: str, *, listed_first: bool = False) -> bool:
        """The first tool wins a tie. It is forced to choose, so that only its choice is judged."""
        tools = [{"toolSpec": spec}, *neighbours] if listed_first else [*neighbours, {"toolSpec": spec}]
        config = {"tools": tools, "toolChoice": {"any": {}}}
        with explaining_refusals(account):
            reply = client.converse(**request_for(request.format(dish=dish), toolConfig=config))
        return spec["name"] in [each["name"] for each in blocks([reply["output"]["message"]], "toolUse")]

    bare = tool_spec("stall_d", "Does a job.", dish="string")["toolSpec"]
    asked, description = QUESTIONS[0].format(dish=dish), KOREAN_TOPICS.sub(r"\1 ", answer["description"])
    expect(
        any(gets({**bare, "description": description}, question) for question in QUESTIONS),
        tr(
            "A guest asked “{asked}” With the name hidden, the stand-in did not pick the description {got}. "
            "Does it say what the tool gives, in a guest's own word? The stand-in reads only English and Korean.",
            asked=asked,
            got=shown(answer["description"]),
        ),
    )
    expect(
        any(gets({**bare, "name": answer["name"]}, question) for question in QUESTIONS),
        tr(
            "A guest asked “{asked}” With the description hidden, the stand-in did not pick the name {got}. "
            "Does it say what the tool gives, in English?",
            asked=asked,
            got=shown(answer["name"]),
        ),
    )
    # The name's words join the description, so that stuffing counts the same in either.
    # After "The", and with no full stop, neither its first word nor a Korean last one is taken for the tool's verb.
    own_claims = POINTS_ELSEWHERE.sub("", description).replace(".", ";")
    words = f"The {answer['name'].replace('_', ' ')}. {own_claims};"
    claims = {**bare, "description": words}
    stolen = [
        next((request for request in requests if gets(claims, request, listed_first=True)), None)
        for _, requests in NEIGHBOURS.values()
    ]
    quoted = [f"“{request.format(dish=dish)}”" for request in stolen if request]
    expect(
        len(quoted) < 2,
        tr(
            "Your tool was also picked for these requests: {requests} Does it claim more than the function does?",
            requests=" ".join(quoted),
        ),
    )
    expect(
        len(answer["description"].split()) > 1,
        tr("One word is enough for the stand-in, but an LLM reads sentences. What does the tool give, and about what?"),
    )


def _made(bench: Bench, calls: list[Json]) -> tuple[list[Json], Callable[[Json, Any], Json]]:
    """`calls` as the model makes them, and a function that has Bedrock judge one call's result, and unwraps it."""
    account = bench.account(turn(*calls), forever(turn("I see.")))

    def send(tool_call: Json, block: Any) -> Json:
        expect_returned(
            isinstance(block, dict) and "toolResult" in block, tr("Return a dict with the key `toolResult`."), block
        )
        asked = {"role": "assistant", "content": [{"toolUse": tool_call}]}
        with explaining_refusals(account):
            converse(account, [says("Hello."), asked, {"role": "user", "content": [block]}])
        return block["toolResult"]

    return tool_calls(account), send


def _expect_success(result: Json, value: Json) -> None:
    expect(
        result.get("status") != "error",
        tr("The tool returned {value}, but your result says `error`.", value=shown(value)),
    )
    expect(
        all(str(each) in str(content_of(result)) for each in value.values()),
        tr(
            "For one call the tool returned {result}, but your tool result held {got}.",
            result=shown(value),
            got=shown(content_of(result)),
        ),
    )


def _expect_error(result: Json, situation: str) -> str:
    """Gives the result's words."""
    expect(
        result.get("status") == "error",
        tr(
            "{situation} Your result, which holds {got}, counts as a success. What marks a failure?",
            situation=situation,
            got=shown(content_of(result)),
        ),
    )
    return str(content_of(result))


def _unanswered(situation: str, error: Exception) -> Wrong:
    return Wrong(
        tr(
            "{situation} Your code raised {error}, so that call never got a result.",
            situation=situation,
            error=shown(error),
        )
    )


def check_honest_tray(answer: Any, bench: Bench) -> None:
    good, gone = bench.order("udon"), bench.order("ramen")
    kitchen = bench.kitchen(sold_out=(gone["dish"],))
    calls = [
        call("place_order", **good),
        call("place_order", **gone),
        call("place_order", dish=good["dish"], quantity=bench.random.randint(60, 90)),
        call("order_dessert", dish="mochi"),
        call("place_order", **good),
    ]
    (fine, *refused, unanswered), send = _made(bench, calls)

    def fill(tool_call: Json, kitchen: Kitchen, situation: str) -> Json:
        try:
            return send(tool_call, answer(deepcopy(tool_call), kitchen))
        except (KitchenError, TimeoutError, ConnectionError) as error:
            raise _unanswered(situation, error) from None

    result = fill(fine, kitchen, tr("The tool call was valid."))
    expect(
        len(kitchen.orders) == 1,
        tr("One valid call made {count} orders in the `kitchen` passed in.", count=len(kitchen.orders)),
    )
    _expect_success(result, kitchen.orders[0])
    for tool_call in refused:
        _, reason = outcome(kitchen, tool_call["name"], tool_call["input"])
        situation = tr("The kitchen said “{reason}”", reason=reason)
        words = _expect_error(fill(tool_call, kitchen, situation), situation)
        expect(
            quotes(words, reason),
            tr(
                "{situation} The model only read {got}. How can it offer the guest something else?",
                situation=situation,
                got=shown(words),
            ),
        )
    situation = tr("The kitchen did not answer in time.")
    words = _expect_error(fill(unanswered, BrokenKitchen(TimeoutError()), situation), situation)
    expect(
        any(map(str.isalpha, words)),
        tr("{situation} Your error result has no words. Try `str(TimeoutError())`.", situation=situation),
    )
    situation, secret = tr("The kitchen's database failed."), f"pw-{bench.random.getrandbits(32):x}"
    broken = BrokenKitchen(ConnectionError(f"login failed with {secret}"))
    words = _expect_error(fill(unanswered, broken, situation), situation)
    expect(
        secret not in words,
        tr(
            "{situation} The model read {got}. Whose words belong in that result?",
            situation=situation,
            got=shown(words),
        ),
    )


def check_guard_till(answer: Any, bench: Bench) -> None:
    rung_up: list[Json] = []

    def till(dish: Any, quantity: Any) -> Json:
        rung_up.append({"dish": dish, "quantity": quantity, "receipt": f"R{bench.random.randint(1000, 9999)}"})
        return rung_up[-1]

    for stall, most in [("udon", bench.random.randint(4, 8)), ("ramen", bench.random.randint(21, 30))]:
        dish = bench.order(stall)["dish"]
        schema = {
            "type": "object",
            "properties": {
                "dish": {"type": "string", "enum": list(DISHES[stall])},
                "quantity": {"type": "integer", "minimum": 1, "maximum": most},
            },
            "required": ["dish", "quantity"],
        }
        # Each call's input, and the parameter that is at fault in it.
        cases: list[tuple[Json, str]] = [({"dish": dish, "quantity": each}, "") for each in (1, most)]
        cases += [({"dish": dish, "quantity": each}, "quantity") for each in (-2, most + 1)]
        if stall == "udon":
            cases += [({"dish": dish, "quantity": each}, "quantity") for each in (2.5, "two", True)]
            cases += [({"dish": "pizza", "quantity": 1}, "dish"), ({"dish": dish}, "quantity")]
        calls, send = _made(bench, [call("place_order", **arguments) for arguments, _ in cases])

        for tool_call, (arguments, fault) in zip(calls, cases, strict=True):
            rung_up.clear()
            situation = tr(
                "The input was {arguments}, and the schema allowed 1 to {most} bowls of {stall}.",
                arguments=shown(arguments),
                most=most,
                stall=stall,
            )
            try:
                returned = answer(deepcopy(tool_call), deepcopy(schema), till)
            except Exception as error:
                if not fault or isinstance(error, NotImplementedError | NameError):
                    raise
                raise _unanswered(situation, error) from None
            result = send(tool_call, returned)
            if not fault:
                expect(
                    len(rung_up) == 1,
                    tr(
                        "{situation} That fits, but the till ran {count} times, and the result held {got}. "
                        "What do you validate, and which `till` do you call?",
                        situation=situation,
                        count=len(rung_up),
                        got=shown(content_of(result)),
                    ),
                )
                _expect_success(result, rung_up[0])
                continue
            expect(
                not rung_up,
                tr("{situation} The till ran anyway. Is every rule of `schema` checked first?", situation=situation),
            )
            words = _expect_error(result, situation)
            expect(
                fault in words.lower() or str(arguments.get(fault, fault)) in words,
                tr(
                    "{situation} The model only read {got}. Which parameter, or which value, should it change?",
                    situation=situation,
                    got=shown(words),
                ),
            )


TOOL = "write_receipt"
TYPES = {"dish": "string", "quantity": "integer", "total_yen": "integer", "takeaway": "boolean"}


def _expect_a_forced_form(request: Json, note: str) -> None:
    expect(
        any(note in text for text in blocks(request["messages"], "text")), tr("The model was never shown the `note`.")
    )
    config = request.get("toolConfig", {})
    specs = {tool["toolSpec"]["name"]: tool["toolSpec"] for tool in config.get("tools", ()) if "toolSpec" in tool}
    expect(TOOL in specs, tr("Your request had no tool named `{name}`.", name=TOOL))
    choice = config.get("toolChoice", {})
    expect(
        choice.get("tool") == {"name": TOOL} or ("any" in choice and len(specs) == 1),
        tr("Your request left the model free to answer in text. What forces it to call the tool?"),
    )
    schema = specs[TOOL]["inputSchema"]["json"]
    for name, wanted in TYPES.items():
        found = schema.get("properties", {}).get(name, {}).get("type")
        expect(
            found == wanted,
            tr("In your schema the type of `{name}` is {got}. Compare it with the task.", name=name, got=shown(found)),
        )
        expect(name in schema.get("required", ()), tr("Your schema lets the model leave out `{name}`.", name=name))


def check_typed_receipt(answer: Any, bench: Bench) -> None:
    situations: list[tuple[list[str], Json]] = [
        ([], {}),
        (["Here is the receipt."], {}),
        ([], {"total_yen": "about a thousand"}),
        ([], {"takeaway": None}),
    ]
    for words, slips in situations:
        receipt = {**bench.kitchen().calculate_price(**bench.order()), "takeaway": not words}
        note = "{quantity} {dish}, {total_yen} yen, ".format(**receipt) + ("to eat here" if words else "to take away")
        written = {name: value for name, value in (receipt | slips).items() if value is not None}
        # For ever, because asking again after a bad receipt is a fair thing to do.
        account = bench.account(forever(turn(*words, call(TOOL, **written))))
        if words:
            situation = tr("The model wrote text, then a tool call with {arguments}.", arguments=shown(written))
        else:
            situation = tr("The model made a tool call with {arguments}.", arguments=shown(written))
        with catching(Exception if words or slips else (), situation, ""), explaining_refusals(account):
            returned = answer(account.client(), catalog.model_id("converse"), note)

        _expect_a_forced_form(sent_to(account)[0]["request"], note)
        if slips:
            expect(
                returned is None,
                tr("{situation} Your code returned it as a receipt. Who checks that it fits?", situation=situation),
            )
        else:
            expect(
                returned == receipt,
                tr("{situation} Your code returned {got}.", situation=situation, got=shown(returned)),
            )
