"""What gets in, and what a bad request gets."""

import asyncio
import contextlib
import http.client
import json
import socket
import subprocess
import sys

import boto3
import pytest
from botocore.exceptions import ClientError
from hypothesis import given
from hypothesis import strategies as st

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import turn
from foodcourt.emulator.__main__ import listen

CONVERSE = f"/model/{catalog.model_id('converse')}/converse"


def send(account, body, path=CONVERSE, headers=None):
    signed = {
        "Authorization": f"AWS4-HMAC-SHA256 Credential={account.id}/20270102/us-east-1/bedrock/aws4_request",
        "X-Amz-Security-Token": account.emulator.secret,
    }
    connection = http.client.HTTPConnection("127.0.0.1", account.emulator.port, timeout=20)
    connection.request("POST", path, body, signed if headers is None else headers)
    with connection.getresponse() as response:
        answer = response.status, response.getheader("x-amzn-ErrorType"), response.read().decode()
    connection.close()
    return answer


@pytest.mark.parametrize(
    "path", [CONVERSE, "/", "/_foodcourt", "/_ministack/reset", "/v1beta/interactions", "/gcs/1.x/storage/v1/b"]
)
@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer 123456789012.guess"}, {"x-goog-api-key": "é"}])
def test_a_request_without_the_secret_is_refused(account, path, headers):
    status, _, body = send(account, b"{}", path, headers)
    assert status in (401, 403)
    assert "foodcourt.start()" in body


def test_other_credentials_are_refused(account):
    client = boto3.client("bedrock-runtime", aws_access_key_id=account.id, aws_secret_access_key="mock")
    with pytest.raises(ClientError, match="UnrecognizedClientException"):
        client.converse(modelId="x", messages=[])


def test_an_operation_that_is_not_emulated_is_refused_by_name(account):
    with pytest.raises(ClientError, match="does not emulate bedrock-runtime InvokeModel"):
        account.client().invoke_model(modelId="x", body=b"{}")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"{", "not valid JSON"),
        (b"\xff\xff\xff", "not valid JSON"),
        (b'{"inferenceConfig": {"temperature": NaN}}', "not valid JSON"),
        (b'{"messages": ' + b"9" * 5000 + b"}", "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"messages": "udon"}', "be of type list"),
        (b'{"messages": [null]}', "messages.1.member"),
        (b'{"messages": [{"role": "user"}]}', "not be null"),
        (b'{"messages": [{"role": "user", "content": [{"txet": "udon"}]}]}', "exactly one"),
        (b'{"messages": [{"role": "chef", "content": []}]}', "'chef' at 'messages.1.member.role'"),
        (b'{"inferenceConfig": {"maxTokens": 0}}', "value greater than or equal to 1"),
        (b'{"inferenceConfig": {"topP": 1.5}}', "value less than or equal to 1"),
        (b'{"toolConfig": {"tools": []}}', "length greater than or equal to 1"),
        (b'{"requestMetadata": {}}', "length greater than or equal to 1"),
        (b'{"requestMetadata": {"stall": 1}}', "at 'requestMetadata.stall.member'"),
        (b'{"requestMetadata": {"!": "udon"}}', "'!' at 'requestMetadata' failed"),
        pytest.param(b'{"a":' + b"[" * 100 + b"]" * 100 + b"}", "100 levels", id="deep"),
        pytest.param(b"[" * 200_000, "100 levels", id="very deep"),
    ],
)
def test_a_malformed_body_gets_a_400_that_names_the_cause(account, body, words):
    status, kind, answer = send(account, body)
    assert (status, kind) == (400, "ValidationException")
    assert words in json.loads(answer)["message"]


def test_an_oversized_body_is_refused(account):
    with pytest.raises(ClientError, match="larger than 32 MB"):
        account.client().converse(modelId="x", messages=[{"role": "user", "content": [{"text": "a" * 2**25}]}])


VALID = {
    "system": [{"text": "Be brief."}],
    "messages": [
        {"role": "user", "content": [{"text": "Add 1 and 2."}]},
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "a", "name": "add", "input": {"a": 1}}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": [{"json": {"sum": 3}}]}}]},
    ],
    "inferenceConfig": {"maxTokens": 50, "stopSequences": ["!"]},
    "toolConfig": {
        "toolChoice": {"any": {}},
        "tools": [
            {
                "toolSpec": {
                    "name": "add",
                    "inputSchema": {
                        "json": {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
                    },
                }
            }
        ],
    },
}
ODD_VALUES = [None, True, -1, 1.5, "", "\ud800", [], [[]], {}, {"text": 1}]


@given(st.data())
def test_any_one_value_swapped_for_an_odd_one_is_never_a_500(data):
    for odd in ODD_VALUES:
        node = request = json.loads(json.dumps(VALID))
        while True:
            key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
            if not node[key] or not isinstance(node[key], dict | list) or data.draw(st.integers(0, 4)) == 4:
                break
            node = node[key]
        node[key] = odd
        assert send(Account.private(), json.dumps(request))[0] in (200, 400), request


def control(account, settings):
    return send(account, json.dumps(settings), "/_foodcourt", {"Authorization": f"Bearer {account.token}"})


def test_a_switch_given_as_a_setting_is_refused(account):
    with pytest.raises(ValueError, match=r"no setting 'maintenance_mode'.*switches"):
        account.configure(maintenance_mode=True)


@pytest.mark.parametrize(
    ("switches", "words"),
    [
        ({"maintenence_mode": True}, "no switch 'maintenence_mode'. The nearest is 'maintenance_mode'"),
        ({"maintenance_mode": "no"}, "'maintenance_mode' cannot be 'no'"),
        ({"stack_polls": True}, "'stack_polls' cannot be True"),
        ({"stack_polls": -1}, "'stack_polls' cannot be negative"),
        ({"throttled": "Converse"}, "'throttled' cannot be 'Converse'"),
        ({"pages": {"a.example/": 1}}, "'pages' cannot be"),
    ],
)
def test_a_bad_switch_is_refused_by_name_and_changes_nothing(account, switches, words):
    status, _, answer = control(account, {"budget": 0, "switches": {"throttled": ["Converse"], **switches}})
    assert status == 400
    assert words in json.loads(answer)["message"]
    assert send(account, json.dumps(VALID))[0] == 200


def test_the_log_tells_the_courses_own_limits_from_a_services_refusals():
    spent, used_up = Account.private(budget=0), Account.private([turn("Hello.")])
    send(spent, json.dumps(VALID))
    for body in (VALID, VALID, {"messages": []}):
        send(used_up, json.dumps(body))
    log = spent.requests() + used_up.requests()
    assert [each.get("course_limit") for each in log] == [
        "budget",
        None,
        "script",
        None,
    ]


def test_even_a_connection_made_before_serving_begins_sends_without_delay():
    async def accept(listener):
        accepted = asyncio.Queue()
        async with await asyncio.start_server(lambda _, writer: accepted.put_nowait(writer), sock=listener):
            with contextlib.closing(await accepted.get()) as writer:
                return writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    with listen(0) as listener, socket.create_connection(listener.getsockname()):
        assert asyncio.run(accept(listener))


def test_converse_loads_none_of_the_large_libraries():
    code = "import sys, foodcourt.emulator.server, foodcourt.emulator.aws.router, foodcourt.emulator.aws.converse\n"
    loaded = subprocess.check_output([sys.executable, "-c", code + "print(*sys.modules)"], text=True).split()
    assert not {"ministack", "cfnlint", "botocore", "pydantic"} & set(loaded)
