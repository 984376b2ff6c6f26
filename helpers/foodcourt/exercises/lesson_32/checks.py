"""Checks for permissions and audit."""

import json
import time
from copy import deepcopy
from typing import Any

from botocore.exceptions import ClientError, EventStreamError, ParamValidationError

from foodcourt.cloud.account import REGION, Account
from foodcourt.cloud.scripts import call, outage, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import NEVER_STOPS, ask_agent, changed_template, deployed, outcome, ran_out, sentence
from foodcourt.grading.restart import restarted
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import Kitchen, KitchenError
from foodcourt.ready_made import agent_template

BEDROCK = "bedrock.amazonaws.com"
MENU = {"Name": "get_menu", "Description": "List the dishes."}


def _is_served(account: Account, stall: str, function: str, agent_id: str, alias_id: str = "TSTALIASID") -> bool:
    """Does a tool call from this agent reach the Lambda?"""
    account.configure(script=[turn(call(f"{stall}__{function}")), turn("There you are.")])
    before = len(account.requests("Invoke"))
    try:
        list(ask_agent(account, agent_id, "The usual, please.", alias_id))
    except EventStreamError:
        return False
    return len(account.requests("Invoke")) > before


def _statements(lambdas: Any, function_name: str) -> list[Json]:
    try:
        return json.loads(lambdas.get_policy(FunctionName=function_name)["Policy"])["Statement"]
    except lambdas.exceptions.ResourceNotFoundException:
        return []


def check_lock_kitchen(answer: Any, bench: Bench) -> None:
    template = agent_template({"udon": [MENU], "ramen": [MENU]})
    resources = template["Resources"]
    del resources["udonPermit"], resources["ramenPermit"]
    resources["Rival"] = deepcopy(resources["Agent"])
    resources["Rival"]["Properties"]["AgentName"] = "rival"
    template["Outputs"]["RivalId"] = {"Value": {"Ref": "Rival"}}
    account = bench.account()
    outputs, lambdas = deployed(account, template), account.client("lambda")
    first, second = outputs["AgentId"], outputs["RivalId"]
    prefix = f"arn:aws:bedrock:{REGION}:{account.id}:agent/"
    scenarios: list[tuple[str, str, str, list[Json]]] = [
        ("udon", first, second, [{"SourceAccount": account.id}]),
        ("ramen", second, first, [{"SourceArn": prefix + first}, {"SourceArn": prefix + "*"}, {}]),
    ]
    for stall, ours, other, conditions in scenarios:
        storage = {"Principal": "s3.amazonaws.com", "SourceAccount": account.id}
        for permit in [storage, *({"Principal": BEDROCK, **each} for each in conditions)]:
            name = f"permit-{bench.random.randrange(10**6)}"
            lambdas.add_permission(FunctionName=stall, StatementId=name, Action="lambda:InvokeFunction", **permit)
        for_storage, *old = _statements(lambdas, stall)
        try:
            answer(lambdas, stall, prefix + ours)
        except ClientError as error:
            refused = tr("Lambda refused your call. {error}", error=error)
            if isinstance(error, lambdas.exceptions.ResourceNotFoundException):
                refused += " " + tr("Do the policy and the name come from your arguments?")
            raise Wrong(refused) from None
        now = _statements(lambdas, stall)
        left = [each["Sid"] for each in old if each in now]
        if left:
            question = tr(
                "The older Bedrock permissions {names} remain. Does a new one cancel them?", names=shown(left)
            )
        else:
            question = tr("Which condition narrows your permission to one agent?")
        expect(
            not _is_served(account, stall, "get_menu", other),
            tr("Another agent ordered, and was served. {question}", question=question),
        )
        expect(
            _is_served(account, stall, "get_menu", ours),
            tr(
                "The other agent is kept out, but so is ours. Is there a permission left whose `SourceArn` is "
                "`agent_arn`?"
            ),
        )
        expect(
            for_storage in now,
            tr("S3 had a permission on this Lambda too, and it is gone. Whose permissions should go?"),
        )


def check_publish_menu(answer: Any, bench: Bench) -> None:
    account = bench.account()
    control = account.client("bedrock-agent")
    template = agent_template({"udon": [dict(MENU)]})
    agent = template["Resources"]["Agent"]["Properties"]
    alias = {"AgentId": {"Ref": "Agent"}, "AgentAliasName": "live", "Description": "Opening day"}
    template["Resources"]["Live"] = {"Type": "AWS::Bedrock::AgentAlias", "Properties": alias}
    template["Outputs"]["LiveId"] = {"Value": {"Fn::GetAtt": ["Live", "AgentAliasId"]}}

    def publish(function: Any = answer) -> dict[str, str]:
        return deployed(account, changed_template(function(deepcopy(template)), template))

    after_restart = restarted(answer)

    outputs = publish()
    agent_id, alias_id = outputs["AgentId"], outputs["LiveId"]

    def live_version() -> str:
        live = control.get_agent_alias(agentId=agent_id, agentAliasId=alias_id)["agentAlias"]
        return live["routingConfiguration"][0]["agentVersion"]

    agent["ActionGroups"][0]["FunctionSchema"]["Functions"].append({"Name": "refill_tea", "Description": "More tea."})
    expect(publish() == outputs, tr("The alias has a new id, so guests who hold the old one are lost. Keep the alias."))
    expect(
        _is_served(account, "udon", "refill_tea", agent_id, alias_id),
        tr(
            "A second deploy added `refill_tea`, but `Live` still serves version {now}, without it. Did the "
            "alias's properties differ between the two deploys?",
            now=live_version(),
        ),
    )
    agent["Instruction"] += " Always mention allergens."
    publish()
    version = live_version()
    served = control.get_agent_version(agentId=agent_id, agentVersion=version)["agentVersion"]
    expect(
        served["instruction"] == agent["Instruction"],
        tr("A third deploy changed only the instruction, and `Live` kept the old one. Do you look at the whole agent?"),
    )
    template["Resources"]["KitchenLog"]["Properties"]["RetentionInDays"] = 7
    publish()
    expect(
        live_version() == version,
        tr(
            "A fourth deploy changed only a log, yet `Live` went from version {version} to {now}. Does the "
            "same agent always give the same description?",
            version=version,
            now=live_version(),
        ),
    )
    publish(after_restart)
    expect(
        live_version() == version,
        tr(
            "After Python restarted, the same agent got a new version. A restart empties your variables, and "
            "changes what `hash()` gives. What stays the same?"
        ),
    )


BOWLS = {"dish": {"Type": "string", "Required": True}, "quantity": {"Type": "integer", "Required": True}}
BOARD = [MENU, {"Name": "place_order", "Description": "Order some bowls.", "Parameters": BOWLS}]
LOG_GROUP = "audit"
HOUR_IN_MILLISECONDS = 3_600_000
# The stall, the function and its arguments.
ToolCall = tuple[str, str, Json]


def _open(bench: Bench, account: Account, *, returns_control: bool) -> Json:
    template = agent_template({"udon": BOARD, "ramen": BOARD})
    if returns_control:
        for group in template["Resources"]["Agent"]["Properties"]["ActionGroups"]:
            group["ActionGroupExecutor"] = {"CustomControl": "RETURN_CONTROL"}
    return {"agentId": deployed(account, template)["AgentId"], "agentAliasId": "TSTALIASID"}


def _bowls(bench: Bench, stall: str) -> ToolCall:
    return stall, "place_order", bench.order(stall)


def _calling(tool_calls: list[ToolCall]) -> Json:
    return turn("One moment.", *(call(f"{stall}__{function}", **values) for stall, function, values in tool_calls))


def _calls_since(account: Account, count: int) -> list[Json]:
    calls = account.requests("InvokeAgent")[count:]
    expect(calls, tr("The agent never got the order. Call `invoke_agent` through the argument that you are given."))
    return calls


def _refusal(account: Account, error: Exception, otherwise: str = "") -> Wrong:
    # By the words of AWS's and boto3's own refusals.
    causes = {
        "Unexpected actionGroup": tr("Does each result repeat its own tool call's group and function?"),
        "already exists": tr("A session may order twice. Can a log stream be created twice?"),
        "stream does not exist": tr("What must be created before anything is put in it?"),
        "Failed to retrieve": tr("Did the call go through the argument that you are given?"),
        "group does not exist": tr("Is your client made from the `aws` that you are given?"),
        "length for parameter logEvents": tr("What do you send when an order has no tool calls?"),
    }
    if ran_out(account):
        return Wrong(NEVER_STOPS)
    question = next((question for words, question in causes.items() if words in str(error)), otherwise)
    said = " ".join(str(error).split())[:400]
    return Wrong(tr("Your call was refused: “{error}” {question}", error=said, question=question).strip())


def _resume_question(calls: list[Json], pauses: list[list[ToolCall]]) -> str:
    """What to ask if the last of this order's calls is a resume that was refused."""
    resumes = [each for each in calls if "returnControlInvocationResults" in each["request"].get("sessionState", {})]
    if not resumes or "error" not in resumes[-1]:
        return ""
    results, answered = resumes[-1]["request"]["sessionState"]["returnControlInvocationResults"], len(resumes) - 1
    if any(len(results) < len(tool_calls) for tool_calls in pauses[answered : answered + 1]):
        return tr("Does every tool call of a pause get its result in the same call?")
    return tr("Is it the same `sessionId`, and the `invocationId` of the latest pause?")


def _expect_results(results: list[Json], tool_calls: list[ToolCall], twin: Kitchen) -> None:
    for stall, function, values in tool_calls:
        result = next(each for each in results if (each["actionGroup"], each["function"]) == (stall, function))
        results.remove(result)
        body, state = result["responseBody"].get("TEXT", {}).get("body", ""), result.get("responseState")
        made, reason = outcome(twin, function, values)
        if reason:
            words, wanted_state = [reason], "REPROMPT"
            situation = tr(
                "For `{function}` with {values}, the kitchen says {outcome}.",
                function=function,
                values=shown(values),
                outcome=shown(reason),
            )
        else:
            words = [str(made["total_yen"])] if values else [str(each["price_yen"]) for each in made["dishes"]]
            wanted_state = None
            situation = tr(
                "For `{function}` with {values}, the kitchen returns {outcome}.",
                function=function,
                values=shown(values),
                outcome=shown(made),
            )
        expect(
            all(word in body for word in words),
            tr("{situation} Your body was {body}.", situation=situation, body=shown(body)),
        )
        expect(
            state == wanted_state,
            tr("{situation} Your `responseState` was {state}.", situation=situation, state=shown(state)),
        )


def check_serve_returned(answer: Any, bench: Bench) -> None:
    account = bench.account()
    agent, runtime = _open(bench, account, returns_control=True), account.client("bedrock-agent-runtime")
    scenarios: list[list[list[ToolCall]]] = [
        [[_bowls(bench, "ramen")]],
        [[_bowls(bench, "udon"), _bowls(bench, "ramen")]],
        [[("udon", "get_menu", {})], [_bowls(bench, "udon")]],
        [[("udon", "place_order", {"dish": "niku udon", "quantity": 60})]],
        [],
    ]
    for number, pauses in enumerate(scenarios):
        kitchen, closing = bench.kitchen(), f"Arigatō! Your number is {bench.random.randint(100, 999)}."
        account.configure(script=[*map(_calling, pauses), turn(closing)])
        order = sentence(*(values for _, _, values in pauses[-1])) if pauses else "Good evening."
        before = len(account.requests("InvokeAgent"))
        try:
            said = answer(runtime, {**agent, "sessionId": f"table-{number}"}, kitchen, order)
        except (ClientError, ParamValidationError) as error:
            raise _refusal(account, error, _resume_question(account.requests("InvokeAgent")[before:], pauses)) from None
        except KitchenError as error:
            raise Wrong(
                tr(
                    "The kitchen said {reason}, and the error escaped. Did it get the right types? If so, how can the "
                    "model get the reason?",
                    reason=shown(str(error)),
                )
            ) from None
        states = [
            each["request"].get("sessionState", {}) for each in _calls_since(account, before) if "error" not in each
        ]
        resumed = [each["returnControlInvocationResults"] for each in states if "invocationId" in each]
        expect(
            len(resumed) == len(pauses),
            tr(
                "Pauses in this order: {wanted}. Pauses that your code resumed: {got}. The agent is still "
                "waiting. What can follow a resume?",
                wanted=len(pauses),
                got=len(resumed),
            ),
        )
        twin = Kitchen(menu=kitchen.dishes)
        for results, tool_calls in zip(resumed, pauses, strict=True):
            _expect_results([each["functionResult"] for each in results], tool_calls, twin)
        expect(
            sorted(kitchen.orders, key=str) == sorted(twin.orders, key=str),
            tr(
                "The kitchen should have cooked {wanted}, and cooked {got}.",
                wanted=shown(twin.orders),
                got=shown(kitchen.orders),
            ),
        )
        expect(
            said == closing,
            tr(
                "The agent's answer was {wanted}, and your code returned {got}.", wanted=shown(closing), got=shown(said)
            ),
        )


def _expect_times_of_now(account: Account) -> None:
    """In what was sent, because CloudWatch Logs drops an event from long ago without an error."""
    for entry in (entry for put in account.requests("PutLogEvents") for entry in put["request"]["logEvents"]):
        expect(
            abs(entry["timestamp"] - time.time() * 1000) < HOUR_IN_MILLISECONDS,
            tr(
                "A message has the timestamp {timestamp}, which is not now. What unit does CloudWatch Logs count in?",
                timestamp=entry["timestamp"],
            ),
        )


def _record(entry: Json) -> Json:
    """A log entry as it is compared: a quantity may be text or a number, and other keys may come along."""
    try:
        record = json.loads(entry["message"])
        values = {name: str(value) for name, value in record["arguments"].items()}
        return {"guest": record["guest"], "function": record["function"], "arguments": values}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Wrong(
            tr(
                "The log holds {message}. Each message should be JSON with `guest`, `function` and a dict of "
                "`arguments`.",
                message=shown(entry["message"]),
            )
        ) from None


def check_audit_order(answer: Any, bench: Bench) -> None:
    account = bench.account()
    agent, logs = _open(bench, account, returns_control=False), account.client("logs")
    logs.create_log_group(logGroupName=LOG_GROUP)
    regular, other = bench.random.sample(["Daiki", "Emi", "Farah", "Goro", "Hana"], 2)
    scenarios: list[tuple[str, list[ToolCall], bool]] = [
        (regular, [_bowls(bench, "udon")], False),
        (regular, [("udon", "get_menu", {}), _bowls(bench, "udon")], False),
        (other, [], False),
        (other, [_bowls(bench, "udon")], True),
    ]
    seen: list[Json] = []
    for guest, tool_calls, breaks in scenarios:
        ending = outage() if breaks else turn("There you are.")
        account.configure(script=[_calling(tool_calls), ending] if tool_calls else [ending])
        before, raised = len(account.requests("InvokeAgent")), False
        order = sentence(tool_calls[-1][2]) if tool_calls else "Good evening."
        try:
            answer(account.session, {**agent, "sessionId": f"table-{guest}"}, LOG_GROUP, guest, order)
        except (ClientError, ParamValidationError) as error:
            if not (breaks and isinstance(error, EventStreamError)):
                raise _refusal(account, error) from None
            raised = True
        request = _calls_since(account, before)[0]["request"]
        expect(request.get("enableTrace"), tr("The stream held no tool calls to log. What asks AWS for the trace?"))
        attributes = request.get("sessionState", {}).get("sessionAttributes", {})
        expect(
            attributes.get("guest") == guest,
            tr(
                "{guest} ordered, but the session attributes were {attributes}.",
                guest=guest,
                attributes=shown(attributes),
            ),
        )
        _expect_times_of_now(account)
        new = logs.filter_log_events(logGroupName=LOG_GROUP)["events"]
        for entry in seen:
            if entry in new:
                new.remove(entry)
        seen += new
        logged = [_record(entry) for entry in new]
        wanted = [
            {"guest": guest, "function": function, "arguments": {name: str(value) for name, value in values.items()}}
            for _, function, values in tool_calls
        ]
        expect(
            logged or not breaks,
            tr("The kitchen cooked, then the stream broke, and the log has nothing of it. When do you write?"),
        )
        expect(
            logged == wanted,
            tr("The log should have gained {wanted}, and gained {got}.", wanted=shown(wanted), got=shown(logged)),
        )
        expect(
            raised == breaks, tr("The stream broke, and your code hid it. The caller must learn that the order failed.")
        )
