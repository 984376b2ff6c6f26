"""The plugin as a project meets it: pytest, run in a folder of its own. "Elsewhere" is a server of this test's."""

import os
import socket
import subprocess
import sys
from xml.etree import ElementTree

import boto3
import pytest
from botocore.exceptions import ClientError
from strands import Agent
from strands.retry import ModelRetryStrategy
from strands.types.exceptions import ModelThrottledException

from foodcourt import catalog
from foodcourt.cloud.scripts import call, forever, throttle, turn
from foodcourt.offline.environment import PREFIXES

PROJECT_TESTS = """
import os, socket, urllib.request
import boto3, pytest
from google import genai
from strands import Agent
from foodcourt import catalog
from foodcourt.cloud.scripts import turn

ENVIRONMENT, CONNECT = dict(os.environ), socket.socket.connect
MADE_AT_IMPORT = boto3.client("s3")

@pytest.mark.parametrize("again", range(2))
def test_state_is_fresh(emulator, again):
    assert boto3.client("s3").list_buckets()["Buckets"] == []
    boto3.client("s3").create_bucket(Bucket="mine")
    assert len(emulator.client("s3").list_buckets()["Buckets"]) == 1

def test_default_clients_play_the_script(script):
    script(turn("One."), turn("Two."))
    assert str(Agent(callback_handler=None)("Hello.")).strip() == "One."
    client = genai.Client(enterprise=False, http_options={"api_version": "v1beta"})
    reply = client.interactions.create(agent=catalog.base_agent("gemini"), input="Hello.", environment="remote")
    assert reply.output_text == "Two."

def test_early_client(emulator):
    MADE_AT_IMPORT.list_buckets()

def test_swallowed(emulator):
    try:
        urllib.request.urlopen(ENVIRONMENT["ELSEWHERE"])
    except Exception:
        pass

def test_proxy(emulator):
    socket.create_connection(("127.0.0.1", int(ENVIRONMENT["HTTPS_PROXY"].rpartition(":")[2])))

def test_monkeypatch_is_undone_last(monkeypatch, emulator):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    monkeypatch.delenv("GEMINI_API_KEY")

def test_not_asking():
    assert {**os.environ, "PYTEST_CURRENT_TEST": ""} == {**ENVIRONMENT, "PYTEST_CURRENT_TEST": ""}
    assert socket.socket.connect is CONNECT
    assert boto3.client("s3").meta.endpoint_url == ENVIRONMENT["AWS_ENDPOINT_URL"]

@pytest.fixture(scope="module")
def database():
    os.environ["DATABASE"] = "ready"

@pytest.mark.parametrize("again", range(2))
def test_a_wider_fixture_that_is_set_up_late_keeps_its_variable(tmp_path, request, again):
    request.getfixturevalue("database")
    request.getfixturevalue("emulator")
    assert os.environ["DATABASE"] == "ready"
"""


def run_pytest(folder, tests, *options, **variables):
    """By test, what went wrong in it."""
    (folder / "test_project.py").write_text(tests, encoding="utf-8")
    ours = ("PYTEST_", *PREFIXES["aws"], *PREFIXES["google"])
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)} | variables
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "foodcourt.testing", *options]
    subprocess.run([*command, "--junitxml=out.xml"], cwd=folder, env=environment, timeout=300, check=False)
    faults = {}
    for case in ElementTree.parse(folder / "out.xml").iter("testcase"):
        faults[case.get("name")] = faults.get(case.get("name"), "") + "".join(each.get("message") for each in case)
    return faults


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_a_project_under_xdist(tmp_path):
    with socket.create_server(("127.0.0.2", 0)) as elsewhere, socket.create_server(("127.0.0.1", 0)) as proxy:
        places = [":".join(map(str, server.getsockname())) for server in (elsewhere, proxy)]
        faults = run_pytest(
            tmp_path,
            PROJECT_TESTS,
            *("-p", "xdist", "-n", "1"),
            **dict.fromkeys(("ELSEWHERE", "AWS_ENDPOINT_URL"), f"http://{places[0]}"),
            **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "real"),
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
            **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), f"http://{places[1]}"),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.2"),
            AWS_EC2_METADATA_DISABLED="true",
        )
        for server in (elsewhere, proxy):
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()
    for name, place in {"test_early_client": places[0], "test_swallowed": places[0], "test_proxy": places[1]}.items():
        assert f"stopped a request to {place}" in faults.pop(name)
    assert list(faults.values()) == [""] * 7


def test_a_run_that_does_not_use_it_imports_nothing_for_it(tmp_path):
    tests = """
import sys

def test_imports(request):
    assert request.config.pluginmanager.hasplugin("foodcourt.testing")
    ours = sorted(name for name in sys.modules if name.startswith(("foodcourt", "boto", "strands", "google.genai")))
    assert ours == ["foodcourt", "foodcourt.testing"]
"""
    assert run_pytest(tmp_path, tests) == {"test_imports": ""}


def test_strands_retries_as_often_as_ever_and_does_not_wait(script):
    account = script(throttle(), throttle(), turn("At last."), forever(throttle()))
    # A wait would outlast the test run.
    agent = Agent(retry_strategy=ModelRetryStrategy(max_attempts=3, initial_delay=3600, max_delay=3600))
    assert str(agent("Hello.")).strip() == "At last."
    with pytest.raises(ModelThrottledException):
        agent("Hello again.")
    assert len(account.requests()) == 6


def test_boto3_shows_a_scripted_fault(script):
    script(throttle(), turn("Too late."))
    hello = [{"role": "user", "content": [{"text": "Hello."}]}]
    with pytest.raises(ClientError, match="ThrottlingException"):
        boto3.client("bedrock-runtime").converse(modelId=catalog.model_id("converse"), messages=hello)


def test_each_scripted_model_has_its_own_lines(scripted_model):
    first, second = scripted_model(turn("First.")), scripted_model(turn("Second."))
    assert [str(Agent(model=model)("Hello.")).strip() for model in (second, first)] == ["Second.", "First."]


def test_a_call_outside_a_turn_is_refused(script):
    with pytest.raises(TypeError, match="Each line of a script"):
        script(call("get_menu"))
