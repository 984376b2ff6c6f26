import json
import os
import traceback
from unittest.mock import Mock, patch

import boto3
import psutil
import pytest
from botocore.exceptions import BotoCoreError, ClientError
from google import genai
from strands import Agent

import foodcourt
from foodcourt import catalog
from foodcourt.cloud.account import LEARNER, Account
from foodcourt.cloud.scripts import turn
from foodcourt.cloud.stacks import deploy, remove
from foodcourt.commands.cli import main
from foodcourt.exercises.lesson_11.solutions import serve
from foodcourt.live.doctor import NotReady
from foodcourt.live.meter import CALLS_PER_CELL
from foodcourt.offline import own_model
from foodcourt.offline.process import emulator
from tests.emulator.aws.agents import template_with

QUESTION = {"role": "user", "content": [{"text": "What is udon? Be brief."}]}
BOARD = {"name": "get_menu", "description": "List the dishes.", "inputSchema": {"json": {"type": "object"}}}
KEY = "sk-5f1c9e7b2d"
TOOLS = {"tools": [{"toolSpec": BOARD}]}


def chat(content=None, *calls, finish="stop"):
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return 200, {"choices": [{"message": {"content": content, "tool_calls": calls}, "finish_reason": finish}]}


def converse(*messages, **options):
    client = boto3.client("bedrock-runtime")
    return client.converse(modelId=catalog.model_id("converse"), messages=list(messages or [QUESTION]), **options)


def text_of(reply):
    return reply["output"]["message"]["content"][0]["text"]


def ask_gemini():
    client = genai.Client(enterprise=False, http_options={"api_version": "v1beta"})
    return client.interactions.create(agent=catalog.base_agent("gemini"), input="Hello.", environment="remote")


@pytest.fixture
def start():
    def with_model(url, name="tiny", **options):
        with patch.dict(os.environ, FOODCOURT_LOCAL_MODEL_URL=url, FOODCOURT_LOCAL_MODEL=name):
            return foodcourt.start(**options)

    yield with_model
    foodcourt.start()
    emulator().keep_for_learner({"paid_use": {}})


@pytest.fixture
def court(start, stub):
    stub.reply = (200, {"data": [{"id": "tiny:latest"}]})
    court = start(stub.url)
    stub.reply = chat("<think>Hm.</think> From the local model.")
    return court


def test_it_answers_behind_every_service(court):
    aws = boto3.Session()
    agent_id = deploy(aws, "local", template_with())["AgentId"]
    events = aws.client("bedrock-agent-runtime").invoke_agent(
        agentId=agent_id, agentAliasId="TSTALIASID", sessionId="table", inputText="Hello."
    )["completion"]
    hosted = next(iter(events))["chunk"]["bytes"].decode()
    remove(aws, "local")
    answers = {
        text_of(converse()),
        str(Agent(callback_handler=None)("Hello.")).strip(),
        hosted,
        ask_gemini().output_text,
    }
    assert answers == {"From the local model."}
    assert repr(court).endswith("The emulator's model: tiny.")


def test_a_tool_call_goes_out_and_its_result_comes_back(court, stub):
    stub.reply = chat(None, ("get_menu", '{"stall": "udon"}'), ("get_menu", ""))
    message = converse(toolConfig={**TOOLS, "toolChoice": {"any": {}}}, system=[{"text": "Serve."}])["output"][
        "message"
    ]
    sent = json.loads(stub.received[-1])
    assert (sent["model"], sent["tool_choice"], sent["messages"][0]["role"]) == ("tiny", "required", "system")
    assert sent["tools"][0]["function"]["parameters"] == {"type": "object"}
    tickets = [block["toolUse"] for block in message["content"]]
    assert [ticket["input"] for ticket in tickets] == [{"stall": "udon"}, {}]
    outcomes = [{"content": [{"json": {"kake": 4}}]}, {"content": [{"text": "Closed."}], "status": "error"}]
    trays = [{"toolResult": {"toolUseId": t["toolUseId"], **each}} for t, each in zip(tickets, outcomes, strict=True)]
    stub.reply = chat("Kake udon and", finish="length")
    assert (
        converse(QUESTION, message, {"role": "user", "content": trays}, toolConfig=TOOLS)["stopReason"] == "max_tokens"
    )
    _, asked, *results = json.loads(stub.received[-1])["messages"]
    assert [each["tool_call_id"] for each in results] == [each["id"] for each in asked["tool_calls"]]
    assert [each["content"] for each in results] == ['{"kake": 4}', "Error: Closed."]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, b"<html>"), "cannot be read"),
        ((200, {"choices": []}), "cannot be read"),
        (chat(["parts"]), "cannot be read"),
        (chat("\ud800"), "cannot be read"),
        (chat(None, ("get_menu", "{stall")), "cannot be read"),
        (chat(None, ("get_menu", "[1]")), "cannot be read"),
        (chat(None, ("get_menu", '{"n": NaN}')), "cannot be read"),
        (chat(" "), "empty answer"),
        ((500, {"error": "out of memory"}), "HTTP 500.*out of memory"),
    ],
)
def test_nonsense_is_reported_once_and_nothing_stands_in(court, stub, reply, words):
    stub.reply, stub.received = reply, []
    with pytest.raises(ClientError, match=f"the model tiny at .* {words}"):
        converse(toolConfig=TOOLS)
    assert len(stub.received) == 1


@pytest.mark.parametrize("first", [chat("No, thank you."), chat("Well,", ("get_menu", '{"st'), finish="length")])
def test_a_forced_call_that_does_not_come_is_asked_for_as_json(court, stub, first):
    forced = {**TOOLS, "toolChoice": {"any": {}}}
    replies = [first, chat('{"call": {"name": "get_menu", "arguments": {"stall": "udon"}}}'), first, first]
    stub.reply = lambda _: replies.pop(0)
    (block,) = converse(toolConfig=forced)["output"]["message"]["content"]
    assert (block["toolUse"]["name"], block["toolUse"]["input"]) == ("get_menu", {"stall": "udon"})
    assert json.loads(stub.received[-1])["response_format"]["type"] == "json_schema"
    with pytest.raises(ClientError, match="had to call a tool"):
        converse(toolConfig=forced)


def test_a_server_that_is_down_is_reported_at_the_start_and_on_each_call(start, closed_url):
    with pytest.raises(NotReady, match="No OpenAI-compatible server answers"):
        start(closed_url)
    for ask in (converse, ask_gemini):
        with pytest.raises(Exception, match="Is its server running"):
            ask()


def test_a_name_that_the_server_does_not_list_gets_a_note(start, stub, capsys):
    stub.reply = (200, {"data": [{"id": "large"}]})
    start(stub.url)
    assert "does not list tiny. It lists: large" in capsys.readouterr().out


def test_checks_and_scripts_do_not_use_it(court, stub):
    stub.received.clear()
    assert court.check("serve", serve)
    Account(LEARNER).configure(script=[turn("Scripted.")])
    assert text_of(converse()) == "Scripted."
    Account(LEARNER).configure(script=[])
    assert stub.received == []


def test_it_outlasts_a_restart_of_the_emulator_but_not_its_setting(court):
    emulator().stop()
    Account.private()
    assert text_of(converse()) == "From the local model."
    foodcourt.start()
    assert text_of(converse()) != "From the local model."


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/ ", "/v1/chat/completions"])
def test_the_address_as_people_write_it(monkeypatch, path):
    monkeypatch.setenv("FOODCOURT_LOCAL_MODEL", "tiny")
    monkeypatch.setenv("FOODCOURT_LOCAL_MODEL_URL", f"http://localhost:11434{path}")
    assert own_model.chosen().url == "http://localhost:11434/v1"
    monkeypatch.setenv("FOODCOURT_LOCAL_MODEL_URL", f"localhost:11434{path}")
    with pytest.raises(ValueError, match="must look like"):
        own_model.chosen()


@pytest.fixture
def launch(monkeypatch, capsys):
    """Gives what was printed, and JupyterLab's environment if it would have been opened."""

    def run(*arguments):
        opened = {}
        monkeypatch.setattr("foodcourt.commands.launch.hand_over", lambda _, environment: opened.update(environment))
        assert main(list(arguments)) == (0 if opened else 1)
        return "".join(capsys.readouterr()), opened

    return run


def as_ollama(models, capabilities=("completion", "tools")):
    listing = {"data": [{"id": name} for name in models] or None}
    return lambda path: (200, {"capabilities": capabilities} if path == "/api/show" else listing)


def test_one_flag_finds_ollama(launch, stub, monkeypatch):
    monkeypatch.setattr(own_model, "OLLAMA_PORT", stub.server_port)
    stub.reply = as_ollama(["qwen3:8b"])
    said, opened = launch("--model", "qwen3:8b")
    assert (opened[own_model.NAME], opened[own_model.URL]) == ("qwen3:8b", f"{stub.url}/v1")
    assert "go to qwen3:8b, at a server on this machine" in said
    assert not os.environ[own_model.NAME]
    for reply, cure in [(as_ollama([]), "`ollama pull qwen3:8b`"), (as_ollama(["qwen3:8b"], []), "cannot call tools")]:
        stub.reply = reply
        said, opened = launch("--model", "qwen3:8b")
        assert cure in said and not opened


def test_the_launch_names_the_cure(launch, stub, closed_url, monkeypatch):
    stub.reply = (401, {"error": f"Incorrect API key: {KEY}"})
    assert "needs a key" in launch("--model", "big", "--model-url", stub.url)[0]
    assert "Start the server" in launch("--model", "big", "--model-url", closed_url)[0]
    assert "Add --model" in launch("--model-url", stub.url)[0]
    monkeypatch.setattr(own_model, "OLLAMA_PORT", int(closed_url.rpartition(":")[2]))
    assert "`ollama serve`" in launch("--model", "big")[0]
    monkeypatch.setenv(own_model.KEY, KEY)
    said, opened = launch("--model", "big", "--model-url", stub.url)
    assert "refused your key" in said and KEY not in said and not opened
    stub.reply = (404, b"No such page.")
    said, opened = launch("--model", "big", "--model-url", stub.url)
    assert "unchecked" in said and opened[own_model.KEY] == KEY


@pytest.mark.parametrize(
    ("url", "name", "key", "may_cost", "words"),
    [
        ("http://localhost:11434", "tiny", "", False, "on this machine"),
        ("http://[::1]:11434", "tiny", "", False, "on this machine"),
        ("http://127.0.0.1:4000", "big", "", True, "may pass them on"),
        ("", "big", KEY, True, "may pass them on"),
        ("", "gpt-oss:120b-cloud", "", True, "may pass them on"),
        ("http://192.0.2.1:11434", "tiny", "", True, "leave this machine"),
        ("https://localhost.example/v1", "big", KEY, True, "big at localhost.example"),
    ],
)
def test_where_the_words_go(monkeypatch, url, name, key, may_cost, words):
    monkeypatch.setenv(own_model.KEY, key)
    model = own_model.chosen(name, url)
    assert model.may_cost == may_cost and words in model.destination() and KEY not in repr(model)


@pytest.mark.parametrize(
    ("url", "key", "words"),
    [
        ("http://llm.example/v1", KEY, "unencrypted"),
        ("https://llm.example/v1", f"Bearer {KEY}", "Copy it again"),
        (f"https://llm.example/v1?key={KEY}", "", "must look like"),
        (f"https://:{KEY}@llm.example/v1", "", "must look like"),
        (f"https://llm.example:{KEY}/v1", "", "must look like"),
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(monkeypatch, url, key, words):
    monkeypatch.setenv(own_model.KEY, key)
    with pytest.raises(ValueError, match=words) as refusal:
        own_model.chosen("big", url)
    assert KEY not in "".join(traceback.format_exception(refusal.value.with_traceback(None)))


@pytest.fixture
def paid(start, stub, monkeypatch):
    """A new emulator, which is started while the key is set."""
    emulator().stop()
    monkeypatch.setenv(own_model.KEY, KEY)
    stub.reply = (200, {**chat("Paid for.")[1], "data": [], "usage": {"prompt_tokens": 700, "completion_tokens": 9}})
    yield lambda **options: start(stub.url, **options)
    emulator().stop()


def test_the_key_goes_to_the_service_and_nowhere_else(paid, stub, capsys):
    court = paid()
    Account(LEARNER).configure(record=True)
    assert text_of(converse()) == "Paid for."
    for status in (401, 500, 200, 307):
        stub.reply, stub.received = (status, {"error": f"{'x' * 270} Bad key {KEY}"}), []
        with pytest.raises(ClientError) as refusal:
            converse()
        assert KEY[:6] not in str(refusal.value) and len(stub.received) == 1
    assert {headers["Authorization"] for headers in stub.headers} == {f"Bearer {KEY}"}

    code = "import os\ndef handler(event, context):\n    return dict(os.environ)"
    template = template_with()
    function = next(each for each in template["Resources"].values() if each["Type"] == "AWS::Lambda::Function")
    function["Properties"] |= {"FunctionName": "nosy", "Code": {"ZipFile": code}, "Handler": "index.handler"}
    deploy(boto3.Session(), "nosy", template)
    in_lambda = boto3.client("lambda").invoke(FunctionName="nosy")["Payload"].read().decode()
    remove(boto3.Session(), "nosy")
    assert "AWS_REGION" in in_lambda
    seen = [in_lambda, court, court.spending(), capsys.readouterr(), emulator().control(LEARNER, "GET")]
    seen += [psutil.Process(emulator().process.pid).environ(), (emulator().scratch / "emulator.log").read_bytes()]
    assert [each for each in seen if KEY in str(each)] == []


def test_a_paid_model_has_one_limit_for_every_service_which_start_does_not_renew(paid, stub, capsys):
    court = paid(max_total_calls=2)
    assert "charges you. Checks and scripts do not use it. It is stopped after 2 calls" in capsys.readouterr().out
    assert {text_of(converse()), ask_gemini().output_text} == {"Paid for."}
    paid(max_total_calls=2, name="other")
    stub.received.clear()
    for ask in (converse, ask_gemini):
        with pytest.raises(Exception, match=r"stopped after 2 calls in all.*max_total_calls=4"):
            ask()
    assert stub.received == []
    assert "tiny: 2 calls, 1,400 tokens in, 18 out" in str(court.spending())
    paid(max_total_calls=3)
    assert text_of(converse()) == "Paid for."


def test_the_count_of_paid_calls_outlives_an_emulator_that_dies_in_a_call(paid, stub, monkeypatch):
    court = paid(max_total_calls=2)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    converse()
    reply, process = stub.reply, emulator().process
    stub.reply = lambda _: process.kill() or (200, b"")
    with pytest.raises(BotoCoreError):
        converse()
    process.wait()
    stub.reply = reply
    assert "tiny: 2 calls, 700 tokens in" in str(court.spending())
    # An emulator that made no call passes the count on too.
    emulator().stop()
    paid(max_total_calls=2)
    stub.received.clear()
    with pytest.raises(ClientError, match="stopped after 2 calls in all"):
        converse()
    assert stub.received == []


def test_a_paid_model_has_the_cap_of_a_real_cloud_in_each_cell(paid, monkeypatch):
    monkeypatch.setitem(CALLS_PER_CELL, "aws", 1)
    monkeypatch.setattr("foodcourt.court.notebook_shell", Mock)
    paid()
    converse()
    with pytest.raises(ClientError, match="stopped after 1 model call"):
        converse()


def test_a_free_model_has_no_limit_in_all(start, stub, monkeypatch):
    monkeypatch.setattr(own_model, "OLLAMA_PORT", stub.server_port)
    stub.reply = chat("Free.")
    start(stub.url, max_total_calls=1)
    assert [text_of(converse()) for _ in range(2)] == ["Free."] * 2


def test_sampling_settings_reach_the_model(court, stub):
    stub.reply = chat("Noodles.")
    converse(inferenceConfig={"temperature": 0, "topP": 0.5})
    assert json.loads(stub.received[-1]).items() >= {"temperature": 0, "top_p": 0.5}.items()


def test_a_model_of_your_own_answers_in_the_output_format(court, stub):
    stub.reply = lambda _: chat(None, ("reply", '{"hot": true}')) if b"required" in stub.received[-1] else chat("Hot.")
    schema = json.dumps({"type": "object", "properties": {"hot": {"type": "boolean"}}})
    config = {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": {"schema": schema}}}}
    assert text_of(converse(outputConfig=config)) == '{"hot": true}'


def test_a_service_that_wants_the_newer_name_for_the_token_limit_gets_it(court, stub):
    refusal = (400, {"error": {"message": "Use 'max_completion_tokens' instead.", "param": "max_tokens"}})
    stub.reply = lambda _: refusal if "max_tokens" in json.loads(stub.received[-1]) else chat("Thought.")
    assert text_of(converse()) == "Thought."
    assert json.loads(stub.received[-1])["max_completion_tokens"] > 0


def test_a_service_elsewhere_is_reached_through_the_learners_proxy(start, stub, closed_url, monkeypatch):
    monkeypatch.setattr(own_model.LocalModel, "on_loopback", False)
    for name, value in {"http_proxy": stub.url, "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    stub.reply = chat("By proxy.")
    start(closed_url.replace("127.0.0.1", "localhost"))
    assert text_of(converse()) == "By proxy."
    emulator().stop()
