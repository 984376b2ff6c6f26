"""A check's clients behave as ordinary ones do, and what an answer does to one reaches no other."""

import re

import psutil
import pytest
from botocore.exceptions import ClientError, ParamValidationError

from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import forever, throttle, turn
from foodcourt.grading import Bench
from foodcourt.grading.fixtures import ask_agent, deployed, request_for
from foodcourt.offline.process import emulator
from foodcourt.ready_made import agent_template

SESSION = "s" * 33
CALLS = [
    ("bedrock-runtime", "converse", request_for("Hello.")),
    ("bedrock-runtime", "converse_stream", request_for("Hello.")),
    ("bedrock-agent", "create_agent", {"agentName": "a", "clientToken": SESSION}),
    ("bedrock-agent-runtime", "invoke_agent", {"agentId": "A", "agentAliasId": "B", "sessionId": SESSION}),
    (
        "bedrock-agentcore",
        "invoke_agent_runtime",
        {"agentRuntimeArn": "a/b", "runtimeSessionId": SESSION, "payload": ""},
    ),
    ("bedrock-agentcore-control", "list_gateways", {}),
    ("cloudformation", "describe_stacks", {"StackName": "s"}),
    ("iam", "get_role", {"RoleName": "r"}),
    ("lambda", "invoke", {"FunctionName": "f"}),
    ("logs", "describe_log_groups", {}),
    ("sts", "get_caller_identity", {}),
]
# Those that differ between any two requests, or only describe the client.
VOLATILE = {"x-amz-date", "amz-sdk-invocation-id", "amz-sdk-request", "user-agent"}


class Sent(Exception):
    pass


@pytest.fixture
def bench():
    with Bench("seed") as bench:
        yield bench


def sent_by(client, operation, parameters):
    def stop(request, **_):
        raise Sent(request)

    client.meta.events.register("before-send", stop)
    with pytest.raises(Sent) as stopped:
        getattr(client, operation)(**parameters)
    (request,) = stopped.value.args
    headers = {name.lower(): value for name, value in request.headers.items() if name.lower() not in VOLATILE}
    headers["authorization"] = re.sub(rb"/\d{8}/|Signature=\w+", b"", headers["authorization"])
    return request.method, request.url, request.body, headers


@pytest.mark.parametrize(("service", "operation", "parameters"), CALLS)
def test_it_sends_what_an_ordinary_client_sends(bench, monkeypatch, service, operation, parameters):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "the-learners-own")
    account = bench.account()
    ordinary = Account(account.id).client(service)
    assert sent_by(account.client(service), operation, parameters) == sent_by(ordinary, operation, parameters)


def test_it_validates_raises_the_services_errors_and_does_not_retry(bench):
    account = bench.account(throttle(), turn("Hello."))
    client = account.client()
    with pytest.raises(ParamValidationError):
        client.converse(**request_for("Hello.", model="misspelt"))
    with pytest.raises(client.exceptions.ThrottlingException):
        client.converse(**request_for("Hello."))
    assert len(account.requests()) == 1


def test_what_is_done_to_a_client_stays_with_it(bench):
    first, second = (bench.account(forever(turn(words))) for words in ("First. " * 500, "Second."))
    spoilt, earlier = first.client(), second.client()
    unread = spoilt.converse_stream(**request_for("Hello."))["stream"]
    bench.callback(unread.close)
    spoilt.meta.events.register("before-parameter-build", lambda params, **_: params.update(messages=[]))
    spoilt.meta.config.user_agent_extra = "spoilt"
    with pytest.raises(ClientError):
        spoilt.converse(**request_for("Hello."))
    spoilt.converse = None
    spoilt.close()

    for client in (earlier, second.client(), second.strands_model().client):
        assert client.converse(**request_for("Hello."))["output"]["message"]["content"] == [{"text": "Second."}]
        assert client.meta.config.user_agent_extra is None
    assert (len(first.requests()), len(second.requests())) == (2, 3)


def test_no_connection_passes_from_one_check_to_the_next(bench):
    with Bench("another") as other:
        assert bench.account().connections.pool is bench.account().connections.pool
        assert bench.account().connections.pool is not other.account().connections.pool


def test_a_checks_lambdas_end_with_it():
    process = psutil.Process(emulator().process.pid)
    before = set(process.children())
    with Bench("seed") as bench:
        account = bench.account()
        agent_id = deployed(account, agent_template({"udon": [{"Name": "get_menu"}]}))["AgentId"]
        list(ask_agent(account, agent_id, "Get the menu."))
        assert set(process.children()) - before
    assert not set(process.children()) - before
