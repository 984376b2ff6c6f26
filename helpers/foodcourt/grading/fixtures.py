"""What the checks of several lessons share: tools to offer, and ways to read what an answer sent."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from botocore.exceptions import ClientError, ParamValidationError

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import turn
from foodcourt.cloud.stacks import StackFailed, deploy
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import Kitchen, KitchenError
from foodcourt.timeline import Timeline, from_converse, from_strands

# Learners read this name in CloudFormation's refusals.
STACK = "your-stack"
HARNESS_TOOLS = ("shell", "file_operations")
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
# What several exercises tell the guest when the loop gives up.
STAFF = "Please ask a member of staff."


class BrokenKitchen(Kitchen):
    """Raises `error` at every order."""

    def __init__(self, error: Exception) -> None:
        super().__init__(menu=())
        self._error = error

    def run(self, name: str, arguments: Json) -> Json:
        raise self._error

    def place_order(self, dish: str, quantity: int, takeaway: bool = False) -> Json:
        raise self._error


def outcome(kitchen: Kitchen, name: str, arguments: Json) -> tuple[Json, str]:
    """The kitchen's result, or else its reason for refusing."""
    try:
        return kitchen.run(name, arguments), ""
    except KitchenError as error:
        return {}, str(error)


def quotes(text: str, reason: str) -> bool:
    """Whether `text` passes `reason` on: as it is, or escaped as inside a repr or JSON."""
    reason = reason.rstrip(".")
    return any(form in text for form in (reason, repr(reason)[1:-1], json.dumps(reason)[1:-1]))


def expect_returned(fits: object, request: str, returned: object) -> None:
    expect(fits, tr("{request} Your code returned {got}.", request=request, got=shown(returned)))


@contextmanager
def catching(errors: type[Exception] | tuple[type[Exception], ...], situation: str, question: str) -> Iterator[None]:
    """Turn an error that the situation explains into a verdict that asks about it."""
    try:
        yield
    except errors as error:
        raised = tr("Your code raised {error}.", error=shown(error))
        raise Wrong(f"{situation} {raised} {question}".strip()) from error


def buzzer(bench: Bench) -> str:
    """Last words that an answer cannot know beforehand."""
    return f"Your buzzer is number {bench.random.randint(10, 99)}."


def tool_spec(name: str, description: str, **types: str) -> Json:
    schema = {"type": "object", "properties": {key: {"type": t} for key, t in types.items()}, "required": list(types)}
    return {"toolSpec": {"name": name, "description": description, "inputSchema": {"json": schema}}}


def tool_config() -> Json:
    return {
        "tools": [
            tool_spec("get_menu", "List the dishes that a stall sells, with their prices.", stall="string"),
            tool_spec("calculate_price", "Work out the total price of a dish.", dish="string", quantity="integer"),
            tool_spec("place_order", "Order some bowls of one dish.", dish="string", quantity="integer"),
        ]
    }


def says(text: str, role: str = "user") -> Json:
    return {"role": role, "content": [{"text": text}]}


def sentence(*orders: Json) -> str:
    return "Order " + " and ".join(f"{order['quantity']} {order['dish']}" for order in orders) + "."


def request_for(text: str, **more: Any) -> Json:
    return {"modelId": catalog.model_id("converse"), "messages": [says(text)], "toolConfig": tool_config(), **more}


def converse(account: Account, messages: list[Json]) -> Json:
    """The model's next message."""
    return account.client().converse(**request_for("", messages=messages))["output"]["message"]


def tool_calls(account: Account) -> list[Json]:
    """The `toolUse` blocks of the script's next turn."""
    return blocks([converse(account, [says("Hello.")])], "toolUse")


def sent_to(account: Account, *, with_tools: bool = False) -> list[Json]:
    """The log of an account whose client the answer was given."""
    sent = account.requests()
    expect(sent, tr("No request reached the model. Do you call `converse` on the `client` that was passed in?"))
    if with_tools:
        expect(
            all("toolConfig" in e["request"] for e in sent),
            tr("One of your requests had no `toolConfig`, so the model saw no tool schemas."),
        )
    return sent


def blocks(messages: list[Json], kind: str) -> list[Any]:
    return [block[kind] for message in messages for block in message["content"] if kind in block]


def content_of(result: Json) -> Any:
    """What a toolResult carries. JSON counts the same whether it was sent as JSON or as text."""
    parts = [part["json"] if "json" in part else part.get("text", "") for part in result["content"]]
    if len(parts) != 1:
        return " ".join(map(str, parts))
    try:
        return json.loads(parts[0])
    except (TypeError, ValueError):
        return parts[0]


def last_history(sent: list[Json]) -> list[Json]:
    """From an account's log: the messages of the last well-formed request, and the reply to it if there was one."""
    calls = [entry for entry in sent if entry["operation"] in ("Converse", "ConverseStream") and entry["request"]]
    if not calls:
        return []
    reply = [calls[-1]["response"]["output"]["message"]] if "response" in calls[-1] else []
    return [*calls[-1]["request"].get("messages", ()), *reply]


def timeline_of(sent: list[Json], *, strands: bool = False, steps: int = 12) -> Timeline | None:
    """The learner's own run, as the model last saw it."""
    timeline = (from_strands if strands else from_converse)(last_history(sent))
    return replace(timeline, steps=timeline.steps[:steps]) if timeline.steps else None


NEVER_STOPS = tr("Your code kept calling the model. What should end the loop?")
# Words of Bedrock's own refusals, and the question that leads to its cause. The first that matches is used.
CAUSES = {
    "exceeds the number of toolUse": tr(
        "A tool result answers a tool call that is not in the message before it. "
        "Is the model's own message in the history?"
    ),
    "but found": tr("A tool result's id matches no tool call. Where does its `toolUseId` come from?"),
    "Expected toolResult": tr(
        "A tool call has no result in the very next message. "
        "How many messages did your results travel in, and is there a result for every call?"
    ),
    "toolConfig field must be defined": tr("Does every request include the `toolConfig`?"),
    "must start with a user message": tr("Is the guest's order still at the start of the history?"),
    "cannot contain tool results": tr("Which role does a message of tool results have?"),
    "Provide a json object": tr("What type must the value under `json` have?"),
    "duplicate Ids": tr("Does any tool call get more than one result?"),
    "cannot be empty": tr("An error result needs words. Does every exception have a text? Try `str(TimeoutError())`."),
    "toolSpec.name": tr("Which characters, and how many, may a tool's name have?"),
}


def ran_out(account: Account) -> bool:
    """Whether the check's own script or budget refused a call. Bedrock itself would have gone on."""
    return any(entry.get("course_limit") for entry in account.requests())


@contextmanager
def explaining_refusals(account: Account, *, strands: bool = False) -> Iterator[None]:
    """Turn a refusal by boto3 or by Bedrock into a verdict that quotes it and points at its cause."""
    try:
        yield
    except Exception as raised:
        # Strands wraps what its model raises.
        error = raised.__cause__ if isinstance(raised.__cause__, ClientError) else raised
        if isinstance(error, ParamValidationError):
            reason = " ".join(str(error).splitlines()[1:3])[:400]
            raise Wrong(tr("boto3 would not send your request. {reason}", reason=reason)) from error
        if not isinstance(error, ClientError):
            raise
        said = error.response["Error"]["Message"]
        cause = next((question for words, question in CAUSES.items() if words in said), "")
        refusal = tr("Bedrock refused the request: “{said}”", said=said)
        message = NEVER_STOPS if ran_out(account) else f"{refusal} {cause}"
        # A malformed request leaves no history, and an earlier request's would mislead.
        sent = account.requests()
        has_history = any(entry["request"] for entry in sent[-1:])
        raise Wrong(message.strip(), timeline_of(sent, strands=strands) if has_history else None) from None


def agent_for(account: Account, tools: list[Any], **options: Any) -> Any:
    from strands import Agent

    return Agent(model=account.strands_model(), tools=tools, callback_handler=None, **options)


def play(bench: Bench, tools: Any, words: str, *calls: Json, **options: Any) -> tuple[list[Json], Timeline]:
    """The results that a Strands agent's model receives when it makes these tool calls at once."""
    account = bench.account(turn(*calls), turn("Noted."))
    agent = agent_for(account, list(tools))
    with explaining_refusals(account, strands=True):
        agent(words, **options)
    return blocks(agent.messages, "toolResult"), from_strands(agent)


def expect_reply(returned: Any, reply: str) -> None:
    expect(
        isinstance(returned, str) and returned.strip() == reply,
        tr("The model answered “{reply}”. Return that as a string, not {got}.", reply=reply, got=shown(returned)),
    )


def expect_tool(made: Any, name: str) -> Any:
    expect_returned(callable(made) or hasattr(made, "tool_spec"), tr("Return the tool itself."), made)
    expect(
        hasattr(made, "tool_spec"), tr("You returned a plain function, which has no tool schema. What makes it a tool?")
    )
    expect(
        made.tool_name == name,
        tr("The model will call `{name}`, but your tool is named `{got}`.", name=name, got=made.tool_name),
    )
    return made


def parameters_of(tool: Any) -> Json:
    return tool.tool_spec["inputSchema"]["json"].get("properties", {})


def lambda_event(group: str, function: str, arguments: Json) -> Json:
    event: Json = {"messageVersion": "1.0", "actionGroup": group, "function": function}
    parameters = [
        {"name": name, "type": TYPES[type(value)], "value": str(value).lower() if type(value) is bool else str(value)}
        for name, value in arguments.items()
    ]
    return {**event, "parameters": parameters} if parameters else event


def changed_template(returned: Any, original: Json) -> Json:
    """The template that an answer returned, with the outputs that the check needs."""
    expect_returned(isinstance(returned, dict) and "Resources" in returned, tr("Return the whole template."), returned)
    return {**returned, "Outputs": original["Outputs"]}


def deployed(account: Account, template: Json) -> dict[str, str]:
    """The stack's outputs. CloudFormation is the first judge of a template. The stack goes with the account."""
    try:
        return deploy(account, STACK, template)
    except (ClientError, StackFailed) as error:
        raise Wrong(tr("CloudFormation refused it. {error}", error=error)) from None


def ask_agent(account: Account, agent_id: str, words: str, alias_id: str = "TSTALIASID") -> Any:
    """The stream of one order to a Bedrock agent, in a new session."""
    return account.client("bedrock-agent-runtime").invoke_agent(
        agentId=agent_id, agentAliasId=alias_id, sessionId=str(uuid.uuid4()), inputText=words, enableTrace=True
    )["completion"]
