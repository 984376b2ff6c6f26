"""The cap, the estimate, free checks and the closed service."""

import asyncio
import contextlib
import json
import os

import boto3
import nbformat
import pytest
from botocore.exceptions import ClientError
from google import genai
from google.cloud import storage
from google.oauth2.credentials import Credentials
from strands import Agent, tool

import foodcourt
from foodcourt import catalog
from foodcourt.cloud.google_errors import BadRequestError, NotFoundError
from foodcourt.cloud.scripts import call, forever, turn
from foodcourt.cloud.stacks import StackFailed, deploy, remove
from foodcourt.commands.build import execute
from foodcourt.court import STATE
from foodcourt.exercises.lesson_11.solutions import serve
from foodcourt.genai_internals import errors
from foodcourt.live.meter import CALLS_PER_PROCESS, Stopped
from tests.emulator.aws.agents import TICKET, template_with

HELLO = {"modelId": catalog.model_id("converse"), "messages": [{"role": "user", "content": [{"text": "Hello."}]}]}
TASK = {"agent": catalog.base_agent("gemini"), "input": "Hello.", "environment": "remote"}


def gemini():
    return genai.Client(enterprise=False, http_options={"api_version": "v1beta"})


def test_the_cap_is_shared_by_every_client_and_catching_it_spends_nothing(far):
    early = boto3.Session().client("bedrock-runtime")
    foodcourt.start(real="aws", lesson="11", max_calls=3)
    early.converse(**HELLO)
    list(boto3.client("bedrock-runtime").converse_stream(**HELLO)["stream"])
    Agent(callback_handler=None)("Hello.")
    for _ in range(3):
        with pytest.raises(Stopped, match=r"after 3 model calls on real AWS.*max_calls=6"):
            early.converse(**HELLO)
    assert len(far.requests("Converse", "ConverseStream")) == 3
    assert boto3.client("sts").get_caller_identity()["Account"] == far.id


def test_strands_cannot_turn_the_cap_into_a_tool_error_and_go_on(far):
    @tool
    def consult() -> str:
        """Ask another agent."""
        return str(Agent(tools=[consult], callback_handler=None)("Again."))

    far.configure(script=[forever(turn(call("consult")))])
    foodcourt.start(real="aws", lesson="21", max_calls=3)
    with pytest.raises(Exception, match="stopped after 3 model calls"):
        Agent(tools=[consult], callback_handler=None)("Go.")
    assert len(far.requests("ConverseStream")) == 3


def test_google_is_capped_and_counted_however_it_is_called(far):
    court, client = foodcourt.start(real="google", lesson="42", max_calls=4), gemini()

    async def asynchronously():
        whole = await client.aio.interactions.create(**TASK)
        return whole, [event async for event in await client.aio.interactions.create(**TASK, stream=True)]

    with pytest.raises(BadRequestError):
        client.interactions.create(**{**TASK, "input": ""})
    far.configure(record=True)
    first = client.interactions.create(**TASK)
    client.interactions.get(first.id)
    events = list(client.interactions.create(**TASK, stream=True))
    whole, more_events = asyncio.run(asynchronously())
    with pytest.raises(Stopped, match="on real Google"):
        client.interactions.create(**TASK)
    assert len(far.requests("interactions.create")) == 4
    read = sum(
        each.usage.total_input_tokens for each in (first, events[-1].interaction, whole, more_events[-1].interaction)
    )
    assert f"4 calls, {read:,} tokens in" in repr(court.spending())
    assert repr(court.spending()).startswith("The cost so far is unknown.")


@pytest.mark.parametrize("enterprise", [False, True])
def test_googles_plain_model_calls_are_capped_and_counted(far, stub, enterprise):
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 1}
    reply = {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hi."}]}}], "usageMetadata": usage}
    stub.reply = lambda path: (200, f"data: {json.dumps(reply)}\n\n".encode() * 2 if "alt=sse" in path else reply)
    court = foodcourt.start(real="google", lesson="42", max_calls=5)
    client = genai.Client(enterprise=enterprise, api_key="key", http_options={"base_url": stub.url})
    hello = {"model": "gemini-flash-latest", "contents": "Hello."}

    async def asynchronously():
        whole = await client.aio.models.generate_content(**hello)
        return [whole, *[chunk async for chunk in await client.aio.models.generate_content_stream(**hello)]]

    client.models.count_tokens(**hello)
    replies = [
        client.models.generate_content(**hello),
        *client.models.generate_content_stream(**hello),
        client.chats.create(model=hello["model"]).send_message("Hello."),
        *asyncio.run(asynchronously()),
    ]
    assert [each.text for each in replies] == ["Hi."] * 7
    for send in (lambda: client.models.generate_content(**hello), lambda: asyncio.run(asynchronously())):
        with pytest.raises(Stopped, match="after 5 model calls on real Google"):
            send()
    assert "gemini-flash-latest: 5 calls, 50 tokens in, 15 out, price unknown" in repr(court.spending())
    foodcourt.start(real="")
    with pytest.raises(Stopped, match="which you have not chosen"):
        client.models.generate_content(**hello)
    assert len(stub.received) == 6


def test_each_cell_and_each_click_has_its_own_cap_by_default(far):
    start = f"""
import boto3, foodcourt, ipywidgets
court = foodcourt.start(real="aws", lesson="11")
client = boto3.client("bedrock-runtime")
def run_away():
    while True:
        client.converse(**{HELLO})
"""
    caught = "try:\n    run_away()\nexcept Exception as error:\n    print(error)"
    clicked = f"""{caught}
button = ipywidgets.Button()
button.on_click(lambda _: run_away())
click = dict(method="custom", content=dict(event="click"))
button.comm.handle_msg(dict(content=dict(data=click), buffers=[]))
"""
    cells = [nbformat.v4.new_code_cell(source) for source in (start, caught, clicked)]
    opened, stopped, _ = execute(nbformat.v4.new_notebook(cells=cells)).cells
    assert "A cell is stopped after 50 model calls on AWS" in opened.outputs[0].data["text/plain"]
    assert "stopped after 50 model calls" in stopped.outputs[0].text
    assert len(far.requests("Converse")) == 150


def test_nothing_renews_the_limit_of_the_process_and_one_argument_raises_it(far, monkeypatch):
    monkeypatch.setitem(CALLS_PER_PROCESS, "aws", 3)
    client = boto3.client("bedrock-runtime")
    for _ in range(3):
        foodcourt.start(real="aws", lesson="11")
        client.converse(**HELLO)
    foodcourt.start(real="aws", lesson="11")
    with pytest.raises(Stopped, match="max_total_calls=6"):
        client.converse(**HELLO)
    foodcourt.start(real="aws", lesson="11", max_total_calls=6)
    client.converse(**HELLO)
    assert len(far.requests("Converse")) == 4


def test_a_gemini_interaction_has_a_token_limit_unless_it_names_its_own(far):
    foodcourt.start(real="google", lesson="42")
    client = gemini()
    client.interactions.create(**TASK)
    client.interactions.create(**TASK, agent_config={"type": "antigravity", "max_total_tokens": 900_000})
    client.agents.create(id="greeter", base_agent=TASK["agent"])
    sent = far.requests("interactions.create", "agents.create")
    assert [int(each["request"]["agent_config"]["max_total_tokens"]) for each in sent] == [200_000, 900_000, 200_000]


def vertex_at(stub):
    options = {"base_url": stub.url, "retry_options": {"attempts": 1}}
    return genai.Client(
        enterprise=True, project="mine", location="global", credentials=Credentials("token"), http_options=options
    )


def interaction(status, tokens):
    return 200, {"id": "run", "status": status, "usage": {"total_input_tokens": tokens - 1, "total_output_tokens": 1}}


def test_googles_tokens_are_limited_too_and_the_same_argument_raises_that(far, stub):
    foodcourt.start(real="google", lesson="41")
    client, stub.reply = vertex_at(stub), interaction("completed", 1_000_000)
    for _ in range(2):
        client.interactions.create(**TASK)
    with pytest.raises(Stopped, match=r"limit of 2,000,000 tokens.*max_total_calls=80"):
        client.interactions.create(**TASK)
    assert len(stub.received) == 2
    foodcourt.start(real="google", lesson="41", max_total_calls=80)
    client.interactions.create(**TASK)


def test_a_run_counts_as_a_large_one_until_it_is_known_to_be_over(far, stub):
    foodcourt.start(real="google", lesson="41")
    client, stub.reply = vertex_at(stub), interaction("in_progress", 10)

    async def many_at_once():
        runs = (client.aio.interactions.create(**TASK, background=True) for _ in range(6))
        return await asyncio.gather(*runs, return_exceptions=True)

    assert sum(isinstance(each, Stopped) for each in asyncio.run(many_at_once())) == 2
    client.interactions.get("run")
    with pytest.raises(Stopped, match="not reported its end counts as 500,000"):
        client.interactions.create(**TASK, background=True)
    stub.reply = interaction("completed", 20_000)
    client.interactions.get("run")
    client.interactions.create(**TASK, background=True)


def test_a_run_that_never_began_uses_no_tokens(far):
    court = foodcourt.start(real="google", lesson="41")
    client = genai.Client(enterprise=True, project=court.google_project, location="global")
    mount = {"type": "gcs", "source": "gs://missing", "target": "skills"}
    environment = {"type": "remote", "sources": [mount], "network": {"allowlist": [{"domain": "*"}]}}
    task = {"agent": catalog.base_agent("vertex"), "input": "Hello.", "background": True, "stream": True}
    for _ in range(5):
        with pytest.raises(NotFoundError):
            client.interactions.create(**{**task, "agent": "nobody"})
        assert "error" in [each.event_type for each in client.interactions.create(**task, environment=environment)]


def test_requests_that_found_no_connection_use_no_tokens(far, stub):
    foodcourt.start(real="google", lesson="41")
    client = vertex_at(stub)
    stub.shutdown()
    stub.server_close()
    for _ in range(5):
        with pytest.raises(errors.APIConnectionError):
            client.interactions.create(**TASK)


async def enter(session):
    async with session:
        pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "send",
    [
        lambda client: client.batches.create(model="gemini", src=[{"contents": "Hello."}]),
        lambda client: asyncio.run(client.aio.batches.create(model="gemini", src="files/requests")),
        lambda client: client.caches.create(model="gemini", config={"contents": "Hello."}),
        lambda client: client.triggers.create(schedule="* * * * *", time_zone="UTC", interaction=TASK),
        lambda client: asyncio.run(enter(client.aio.live.connect(model="gemini"))),
        lambda client: asyncio.run(enter(client.aio.interactions.connect("run"))),
    ],
)
def test_what_cannot_be_counted_is_not_sent(far, stub, send):
    foodcourt.start(real="google", lesson="42")
    client, stub.reply = genai.Client(enterprise=False, api_key="key", http_options={"base_url": stub.url}), (200, {})
    with pytest.raises(Stopped, match="cannot count"):
        send(client)
    assert stub.received == []


@pytest.mark.filterwarnings("ignore")
def test_a_job_cannot_be_started_but_can_be_found_and_cancelled(far, stub):
    foodcourt.start(real="google", lesson="41")
    client, stub.reply = vertex_at(stub), (200, {})
    with pytest.raises(Stopped, match="cannot count"):
        client.tunings.tune(base_model="gemini", training_dataset={"gcs_uri": "gs://mine/examples"})
    with pytest.raises(Stopped, match="cannot count"):
        client.models.generate_videos(model="veo", source={"prompt": "Udon."})
    client.tunings.list()
    client.batches.cancel(name="123")
    assert len(stub.received) == 2


def test_a_real_client_from_before_the_first_cell_sends_nothing(far):
    aws, google, files = boto3.client("bedrock-runtime"), gemini(), storage.Client()
    foodcourt.start(real="")
    for send in (
        lambda: aws.converse(**HELLO),
        lambda: google.interactions.create(**TASK),
        lambda: files.create_bucket("b"),
    ):
        with pytest.raises(Stopped, match="which you have not chosen"):
            send()
    assert far.requests() == []


@pytest.mark.parametrize("cap", [0, -1, "5", 2.5, True])
def test_a_cap_that_is_no_count_is_refused(cap):
    with pytest.raises(ValueError, match="max_calls"):
        foodcourt.start(max_calls=cap)


def test_the_estimate_follows_reported_usage(far):
    court, client = foodcourt.start(real="aws", lesson="11"), boto3.client("bedrock-runtime")
    assert repr(court.spending()).startswith("Nothing spent.")
    usages = [
        client.converse(**HELLO)["usage"],
        list(client.converse_stream(**HELLO)["stream"])[-1]["metadata"]["usage"],
    ]
    client.converse(**{**HELLO, "modelId": "qwen.unpriced"})
    with pytest.raises(ClientError):
        client.converse(**{**HELLO, "messages": []})
    total, (priced, unpriced) = STATE.meter.estimate()
    assert total == pytest.approx(
        sum(catalog.cost(HELLO["modelId"], u["inputTokens"], u["outputTokens"]) for u in usages)
    )
    assert "2 calls" in priced and unpriced.endswith("price unknown")
    assert "so far, plus calls whose cost is unknown." in repr(court.spending())


@pytest.mark.parametrize(
    ("use", "lifetime", "write_rate", "read_rate"),
    [("converse", {}, 1, 0.25), ("claude", {}, 1.25, 0.1), ("claude", {"ttl": "1h"}, 2, 0.1)],
)
def test_cached_tokens_have_their_own_prices(far, use, lifetime, write_rate, read_rate):
    foodcourt.start(real="aws", lesson="62")
    client, model = boto3.client("bedrock-runtime"), catalog.model_id(use)
    system = [{"text": "Be brief. " * 2000}, {"cachePoint": {"type": "default", **lifetime}}]
    request = {**HELLO, "modelId": model, "system": system}
    first = client.converse(**request)["usage"]
    second = list(client.converse_stream(**request)["stream"])[-1]["metadata"]["usage"]
    assert (prefix := first["cacheWriteInputTokens"]) == second["cacheReadInputTokens"] > 4000
    read, written = (first[key] + second[key] for key in ("inputTokens", "outputTokens"))
    total, (line,) = STATE.meter.estimate()
    assert total == pytest.approx(catalog.cost(model, read + prefix * (write_rate + read_rate), written))
    assert f"{read + 2 * prefix:,} tokens in" in line


def test_an_agents_usage_comes_from_its_trace(far):
    court, aws = foodcourt.start(real="aws", lesson="31"), boto3.Session()
    far.configure(script=[turn(TICKET), forever(turn("Enjoy."))])
    agent = {"agentId": deploy(aws, "stalls", template_with())["AgentId"], "agentAliasId": "TSTALIASID"}
    for traced in (True, False):
        response = aws.client("bedrock-agent-runtime").invoke_agent(
            **agent, sessionId="table", inputText="Udon.", enableTrace=traced
        )
        list(response["completion"])
    remove(aws, "stalls")
    assert STATE.meter.estimate()[0] > 0
    assert repr(court.spending()).endswith(
        "InvokeAgent: 1 call, 0 tokens in, 0 out, price unknown (1 reported no usage)"
    )


def test_checks_are_neither_capped_nor_counted(far):
    court = foodcourt.start(real="aws", lesson="11", max_calls=1)
    assert court.check("serve", serve)
    assert STATE.meter.calls == [] == far.requests("Converse")


@pytest.mark.parametrize(
    ("reach", "cloud"),
    [
        (lambda: boto3.client("bedrock-runtime").converse(**HELLO), "AWS"),
        (lambda: Agent(callback_handler=None)("Hello."), "AWS"),
        (lambda: boto3.client("s3").create_bucket(Bucket="from-a-check"), "AWS"),
        (lambda: (client := gemini()).interactions.create(**TASK) and client, "Google"),
        (lambda: storage.Client().create_bucket("from-a-check"), "Google"),
    ],
)
def test_an_answer_that_reaches_for_a_real_client_is_stopped(far, capsys, reach, cloud):
    def answer(*arguments):
        with contextlib.suppress(Exception):
            reach()
        return serve(*arguments)

    court = foodcourt.start(real="aws,google", lesson="11")
    assert not court.check("serve", answer)
    assert f"reached for your real {cloud} account" in capsys.readouterr().out
    assert far.requests("Converse", "ConverseStream", "interactions.create") == []
    assert boto3.client("s3").list_buckets()["Buckets"] == [] == list(storage.Client().list_buckets())


def test_the_closed_service_is_explained_from_a_call_and_from_a_stack(far, account):
    court = foodcourt.start(real="aws", lesson="31")
    for each in (far, account):
        each.configure(switches={"maintenance_mode": True})
    client = boto3.client("bedrock-agent")
    with pytest.raises(client.exceptions.AccessDeniedException) as direct:
        client.create_agent(agentName=court.name("counter"))
    with pytest.raises(StackFailed) as stacked:
        deploy(boto3.Session(), court.name("stalls"), template_with())
    for error in (direct.value, stacked.value):
        for words in ("12 months", "IAM permissions will not help", 'real=""', "lesson 34", "start.py cleanup"):
            assert words in str(error)
    with pytest.raises(ClientError) as rehearsed:
        account.client("bedrock-agent").create_agent(agentName="counter")
    assert "cleanup" not in str(rehearsed.value)
    os.environ["FOODCOURT_REAL"] = "aws"
    assert "AWS: emulator" in repr(foodcourt.start(lesson="31", real=""))


def test_a_runtime_and_a_lambda_count_towards_the_cap(far):
    foodcourt.start(real="aws", lesson="11", max_calls=2)
    runtime = {"agentRuntimeArn": "desk", "accountId": far.id, "payload": "{}"}
    calls = [
        lambda: boto3.client("bedrock-agentcore").invoke_agent_runtime(**runtime),
        lambda: boto3.client("lambda").invoke(FunctionName="desk"),
    ]
    for outcome in ("ResourceNotFoundException", "stopped after 2 model calls"):
        for send in calls:
            with pytest.raises(Exception, match=outcome):
                send()
