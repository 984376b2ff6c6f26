"""Checks for one stall on each of the four levels."""

import re
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.exercises.lesson_52.judging import (
    judge_by_results,
    results_in,
    serve_one,
)
from foodcourt.exercises.lesson_52.sign import Guest, opened
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import HARNESS_TOOLS, ask_agent, deployed, expect_returned
from foodcourt.grading.google_fixtures import SCRIPT_SECONDS, expect_loaded, try_skills, upload
from foodcourt.i18n import tr
from foodcourt.kitchen import Kitchen
from foodcourt.ready_made import ask_harness
from foodcourt.timeline import Timeline, from_agent, from_harness, from_interaction


def check_converse_stall(answer: Any, bench: Bench) -> None:
    stall, serve = opened(answer, "serve", bench)
    account = bench.account()
    client, model_id = account.client(), catalog.model_id("converse")
    for guest in stall.guests():
        serve_one(account, stall, guest, lambda kitchen, words: serve(client, model_id, kitchen, words))


def check_strands_stall(answer: Any, bench: Bench) -> None:
    # Late, so that the checks of the other levels do not wait for it.
    from strands import Agent

    stall, hire = opened(answer, "agent", bench)
    account = bench.account()
    model = account.strands_model()

    def serve(kitchen: Kitchen, words: str) -> str:
        agent = hire(model, kitchen)
        expect_returned(isinstance(agent, Agent), tr("Return the `Agent` itself."), agent)
        # Before it is called: an agent with a model of its own would go to the learner's account.
        expect(agent.model is model, tr("Your agent has a model of its own. Give it the one that is passed in."))
        return str(agent(words))

    for guest in stall.guests():
        serve_one(account, stall, guest, serve, strands=True)


def check_deployed_stall(answer: Any, bench: Bench) -> None:
    stall, describe = opened(answer, "template", bench)
    template = describe("my-stall", dict(stall.menu))
    expect_returned(isinstance(template, dict), tr("Return the template as a dict."), template)
    account = bench.account()
    outputs = deployed(account, template)
    _expect_index_handlers(template)
    expect(
        outputs.keys() & {"HarnessArn", "AgentId"}, tr("The stack has neither a `HarnessArn` nor an `AgentId` output.")
    )
    try:
        if "HarnessArn" in outputs:
            judge_by_results(stall, _harness(account, outputs["HarnessArn"]))
        else:
            judge_by_results(
                stall, lambda guest: from_agent(guest.words, ask_agent(account, outputs["AgentId"], guest.words))
            )
    except ClientError as error:
        raise Wrong(
            tr("The stall was deployed, but an order failed: “{error}”", error=error.response["Error"]["Message"])
        ) from None


def _expect_index_handlers(template: dict[str, Any]) -> None:
    """The order would fail too, but with an error that hides this cause."""
    for name, resource in template["Resources"].items():
        properties = resource.get("Properties", {})
        if "ZipFile" in properties.get("Code", {}):
            handler = properties.get("Handler")
            expect(
                str(handler).startswith("index."),
                tr(
                    "The `Handler` of `{name}` is {got}, which AWS would not find. Under what name does "
                    "CloudFormation save a `ZipFile`?",
                    name=name,
                    got=shown(handler),
                ),
            )


def _harness(account: Account, arn: str) -> Callable[[Guest], Timeline]:
    client = account.client("bedrock-agentcore")

    def ask(guest: Guest) -> Timeline:
        timeline = from_harness(guest.words, ask_harness(client, arn, guest.words))
        offered = set(account.requests("InvokeHarness")[-1]["offered"])
        expect(
            offered.isdisjoint(HARNESS_TOOLS), tr("The model is offered the harness's own tools. See `AllowedTools`.")
        )
        expect(offered, tr("The harness has no tools to offer. Does the gateway have a target?"))
        expect(
            "An internal error occurred" not in results_in(timeline),
            tr(
                "{said} Your Lambda raised an error, which the gateway hid. Call the handler yourself with the "
                "tool call below. Does it return its refusals?",
                said=guest.said,
            ),
            timeline,
        )
        return timeline

    return ask


def check_managed_stall(answer: Any, bench: Bench) -> None:
    stall, write = opened(answer, "files", bench)
    files = write(dict(stall.menu))
    expect_returned(
        isinstance(files, dict) and files and all(isinstance(text, str) for pair in files.items() for text in pair),
        tr("Return a dict from each file's path to its text."),
        files,
    )
    account = bench.account(budget=60, command_seconds=SCRIPT_SECONDS)
    # The lesson itself needs no Google. The emulator loads its side while this process imports the storage SDK.
    account.configure(expect=["google"])
    environment = upload(account, "my-stall", files)

    def ask(guest: Guest) -> Timeline:
        interaction = try_skills(account, guest.words, environment, tools=[{"type": "code_execution"}])
        timeline = from_interaction(interaction, order=guest.words)
        expect_loaded(account, tr("Compare its path and its first lines with those of `take-order`."))
        tools = {step.tool for step in timeline.steps}
        expect(
            "view_file" in tools,
            tr(
                "{said} The model opened no skill. Does a description share a key word with that sentence? If "
                "the sentence has none, change the sign. The stand-in reads only English and Korean.",
                said=guest.said,
            ),
            timeline,
        )
        expect(
            "run_command" in tools,
            tr("{said} No command ran. See the model's answer for why.", said=guest.said),
            timeline,
        )
        cause = " ".join(re.findall(r"^\w+(?:Error|Exception)\b.*", timeline.steps[-1].text, re.MULTILINE))
        expect(
            "Traceback" not in results_in(timeline),
            tr(
                "{said} Your script crashed. The whole traceback is in the last step below. {cause}",
                said=guest.said,
                cause=cause[:300],
            ),
            timeline,
        )
        return timeline

    judge_by_results(stall, ask)
