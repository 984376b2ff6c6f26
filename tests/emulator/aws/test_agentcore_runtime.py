"""AgentCore Runtime. The agent here is a plain HTTP server, which starts quickly; lesson 63 runs AWS's own SDK."""

import contextlib
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from boto3.dynamodb.conditions import Key
from botocore.exceptions import ClientError

from foodcourt.cloud.account import Account
from foodcourt.cloud.bundle import upload, zipped
from foodcourt.cloud.packages import agent_zip
from foodcourt.cloud.stacks import StackFailed, deploy, load_template, remove
from foodcourt.emulator.aws import iam
from foodcourt.emulator.aws.agentcore.runtime import LIFECYCLE
from foodcourt.emulator.aws.agentcore.sessions import MAX_SESSIONS, Sessions, Version

SERVER = """
import json, os, tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer

seen = []

class Agent(BaseHTTPRequestHandler):
    def reply(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.reply(200 if self.path == "/ping" else 404, b"{}")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if kind := self.headers["Accept"]:
            return self.reply(200, body, kind)
        try:
            self.reply(200, json.dumps(eval(body)).encode())
        except Exception as error:
            print("Failed:", repr(error))
            self.reply(500, b"{}")

server = HTTPServer(("0.0.0.0", 8080), Agent)
server.serve_forever()
"""
ONE, TWO = "1" * 33, "2" * 33
ARM, INTEL = (b"\x7fELF" + bytes(14) + machine for machine in (b"\xb7\x00", b"\x3e\x00"))


class Host:
    def __init__(self, account):
        self.account, self.client = account, account.client("bedrock-agentcore")
        account.client("s3").create_bucket(Bucket=account.id)
        names = {"RuntimeName": "desk", "CodeBucket": account.id, "ModelId": "none", "BaseModelId": "none"}
        self.template = load_template("own_agent", **names)

    def deploy(self, source=SERVER, requirements=(), *, code=None, configuration=(), **properties):
        session = self.account.session
        key = upload(session, self.account.id, code or agent_zip(session, {"main.py": source}, requirements))["S3Key"]
        where = {"S3": {"Bucket": self.account.id, "Prefix": key}}
        artifact = {"Code": where, "Runtime": "PYTHON_3_13", "EntryPoint": ["main.py"], **dict(configuration)}
        self.template["Resources"]["Runtime"] = {
            "Type": "AWS::BedrockAgentCore::Runtime",
            "Properties": {
                "AgentRuntimeName": "desk",
                "AgentRuntimeArtifact": {"CodeConfiguration": artifact},
                "RoleArn": {"Fn::GetAtt": ["AgentRole", "Arn"]},
                "EnvironmentVariables": {"TABLE": {"Ref": "Orders"}},
                **properties,
            },
        }
        self.template["Outputs"]["Arn"] = {"Value": {"Fn::GetAtt": ["Runtime", "AgentRuntimeArn"]}}
        self.arn = deploy(session, "desk", self.template)["Arn"]
        return self

    def invoke(self, payload, session=ONE, **more):
        request = {"agentRuntimeArn": self.arn, "runtimeSessionId": session, "payload": payload, **more}
        return self.client.invoke_agent_runtime(**request)

    def value(self, expression, session=ONE):
        return json.load(self.invoke(expression, session)["response"])

    def stop(self, session=ONE):
        self.client.stop_runtime_session(agentRuntimeArn=self.arn, runtimeSessionId=session)

    def logged(self, words):
        group = f"/aws/bedrock-agentcore/runtimes/{self.arn.rpartition('/')[2]}-DEFAULT"
        for _ in range(100):
            if words in str(self.account.client("logs").filter_log_events(logGroupName=group)["events"]):
                return True
            time.sleep(0.05)
        return False


@pytest.fixture
def host(account):
    return Host(account)


def test_a_session_keeps_its_memory_files_and_code_to_itself_until_it_stops(host):
    host.deploy()
    host.value("seen.append(1), [open(name, 'w').close() for name in ('a', tempfile.gettempdir() + '/b')]")
    state = "seen, os.path.exists('a'), os.listdir(tempfile.gettempdir()), os.environ.get('NEW')"
    host.deploy(EnvironmentVariables={"NEW": "yes"})
    assert host.value(state) == [[1], True, ["b"], None]
    assert host.value(state, TWO) == [[], False, [], "yes"]
    host.stop()
    with pytest.raises(host.client.exceptions.ResourceNotFoundException):
        host.stop()
    assert host.value(state) == [[], False, [], "yes"]

    control = host.account.client("bedrock-agentcore-control")
    (listed,) = control.list_agent_runtimes()["agentRuntimes"]
    assert control.get_agent_runtime(agentRuntimeId=listed["agentRuntimeId"])["agentRuntimeVersion"] == "2"
    pid = host.value("os.getpid()")
    remove(host.account.session, "desk")
    assert not psutil.pid_exists(pid)
    with pytest.raises(host.client.exceptions.ResourceNotFoundException):
        host.value("1")


def test_what_reaches_the_agent_and_what_comes_back(host):
    host.deploy()
    for kind, body in [("application/octet-stream", bytes(range(256))), ("text/event-stream", b"data: 1\n\n" * 9999)]:
        reply = host.invoke(body, accept=kind)
        assert (reply["contentType"], reply["runtimeSessionId"], reply["response"].read()) == (kind, ONE, body)
    assert host.value("self.headers['X-Amzn-Bedrock-AgentCore-Runtime-Session-Id']") == ONE
    by_id = {"agentRuntimeArn": host.arn.rpartition("/")[2], "accountId": host.account.id}
    assert host.invoke("1", **by_id)["response"].read() == b"1"
    with pytest.raises(ClientError, match=r"ResourceNotFoundException.*'prod'"):
        host.invoke("1", qualifier="prod")
    with pytest.raises(ClientError, match=r"NotEmulated.*runtimeUserId"):
        host.invoke("1", runtimeUserId="aiko")


# With no host, asyncio listens on every address of IPv4 and IPv6. The stub is what uvicorn would take for uvloop.
UVICORN = """
import os, sys, types, uvicorn

async def app(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": b"%d" % os.getpid()})

sys.modules["uvloop"] = types.ModuleType("uvloop")
uvicorn.run(app, host="", port=8080, lifespan="off")
"""


@pytest.mark.parametrize(("source", "requirements"), [(SERVER, []), (UVICORN, ["uvicorn"])], ids=["plain", "uvicorn"])
def test_only_the_emulator_can_reach_a_session(host, source, requirements):
    process = psutil.Process(host.deploy(source, requirements).value("os.getpid()"))
    addresses = [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert addresses
    for address in addresses:
        assert address.ip in ("127.0.0.1", "::1")
        with socket.create_connection(address) as stranger, contextlib.suppress(ConnectionResetError):
            stranger.sendall(b"POST /invocations HTTP/1.0\r\nContent-Length: 1\r\n\r\n1")
            assert stranger.recv(100) == b""
    assert host.value("os.getpid()") == process.pid


def test_a_second_port_stays_on_loopback(host):
    assert host.deploy().value("HTTPServer(('', 0), Agent).server_address")[0] == "127.0.0.1"


def test_a_server_that_gets_round_the_guard_is_stopped(host):
    """As uvloop does, it listens and accepts with no call to Python's socket class."""
    native = """
import _socket, socket
HTTPServer.server_activate = lambda self: _socket.socket.listen(self.socket)
HTTPServer.get_request = lambda self: (socket.socket(fileno=self.socket._accept()[0]), ("", 0))
server = """
    with pytest.raises(ClientError, match=r"NotEmulated.*uvloop"):
        host.deploy(SERVER.replace("\nserver = ", native)).value("1")


@pytest.mark.parametrize("where", ["exec(listen)", "subprocess.run([sys.executable, '-c', listen])"])
def test_a_port_that_was_not_moved_is_closed_without_waiting_for_the_time_limit(host, where):
    """It accepts nothing. As it would end long before the limit, only a look at its ports can give this error."""
    listen = "import _socket, time; port = _socket.socket(); port.bind(('', 0)); port.listen(); time.sleep(10)"
    with pytest.raises(ClientError, match=r"NotEmulated.*another process"):
        host.deploy(f"import subprocess, sys\nlisten = {listen!r}\n{where}").value("1")


def test_a_server_may_try_its_port_out_first(host):
    trial = "import socket\nwith socket.socket() as trial:\n    trial.bind(('', 8080))"
    assert host.deploy(trial + SERVER).value("1") == 1


def test_a_failure_is_explained_only_in_the_log(host):
    with pytest.raises(host.client.exceptions.RuntimeClientError, match=r"Received error \(500\) from runtime"):
        host.deploy().value("1 / 0")
    assert host.logged("ZeroDivisionError")
    with pytest.raises(host.client.exceptions.RuntimeClientError, match=r"\(502\)"):
        host.value("os._exit(1)")
    assert host.value("seen") == []


@pytest.mark.parametrize("module", ["yaml", "boto3", "foodcourt"])
def test_an_undeclared_dependency_deploys_and_then_does_not_start(host, module):
    host.deploy(f"import filelock, {module}\n{SERVER}", ["filelock"])
    with pytest.raises(host.client.exceptions.RuntimeClientError, match="initialization time exceeded"):
        host.value("1")
    assert host.logged(f"No module named '{module}'")


def test_its_calls_are_held_against_its_role(host):
    host.deploy(
        f"import boto3\ntable = boto3.resource('dynamodb').Table(__import__('os').getenv('TABLE'))\n{SERVER}", ["boto3"]
    )
    host.value("table.put_item(Item={'guest': 'aiko', 'order_number': 1})")
    with pytest.raises(host.client.exceptions.RuntimeClientError):
        host.value("table.delete_item(Key={'guest': 'aiko', 'order_number': 1})")
    assert host.logged("is not authorized to perform: dynamodb:DeleteItem")
    (table,) = host.account.session.resource("dynamodb").tables.all()
    assert table.scan()["Items"] == [{"guest": "aiko", "order_number": 1}]


def test_every_session_can_be_busy_at_once_and_then_the_one_idle_longest_makes_room(host, tmp_path):
    """Each call waits until all have begun, and holds one of the emulator's threads meanwhile."""
    meet = f"""
import os, time
def meet():
    open({str(tmp_path)!r} + f"/{{os.getpid()}}.here", "w").close()
    for _ in range(600):
        if sum(name.endswith(".here") for name in os.listdir({str(tmp_path)!r})) == {MAX_SESSIONS}:
            return os.getpid()
        time.sleep(0.05)
"""
    host.deploy(meet + SERVER)
    names = [f"{number:033}" for number in range(MAX_SESSIONS)]
    with ThreadPoolExecutor(MAX_SESSIONS) as pool:
        pids = list(pool.map(lambda name: host.value("meet()", name), names))
    assert all(pids)
    for name in [*names[1:], ONE]:
        host.value("1", name)
    assert [psutil.pid_exists(pid) for pid in pids] == [False] + [True] * (MAX_SESSIONS - 1)


@pytest.mark.parametrize("limit", ["idleRuntimeSessionTimeout", "maxLifetime"])
def test_a_session_ends_by_itself(monkeypatch, limit):
    """In this process, because a template may not ask for less than a minute."""
    role = {"role_trusts": True, "role_may_log": False, "role_variables": dict(os.environ)}
    for name, answer in role.items():
        monkeypatch.setattr(iam, name, lambda *_, answer=answer: answer)
    settings = {
        **dict.fromkeys(("roleArn", "agentRuntimeArn", "agentRuntimeId"), "desk"),
        "agentRuntimeArtifact": {"codeConfiguration": {"entryPoint": ["main.py"]}},
        "lifecycleConfiguration": dict(LIFECYCLE),
    }
    with contextlib.closing(Sessions()) as sessions:
        with sessions.using(None, Version(settings, zipped({"main.py": SERVER.encode()})), ONE) as session:
            process = psutil.Process(json.load(session.invoke(b"os.getpid()", {})))
            settings["lifecycleConfiguration"][limit] = 0.1
        process.wait(timeout=10)


def test_dynamodb_has_conditions_indexes_batches_and_transactions(account):
    def keys(name):
        return [{"AttributeName": name, "KeyType": "HASH"}]

    table = account.session.resource("dynamodb").create_table(
        TableName="orders",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=keys("id"),
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("id", "dish")],
        GlobalSecondaryIndexes=[
            {"IndexName": "dish", "KeySchema": keys("dish"), "Projection": {"ProjectionType": "ALL"}}
        ],
    )
    with table.batch_writer() as batch:
        batch.put_item({"id": "1", "dish": "우동"})
    new = {"TableName": "orders", "ConditionExpression": "attribute_not_exists(id)"}
    with pytest.raises(ClientError, match="TransactionCanceledException"):
        table.meta.client.transact_write_items(
            TransactItems=[{"Put": {**new, "Item": {"id": key, "dish": "우동"}}} for key in "21"]
        )
    assert table.query(IndexName="dish", KeyConditionExpression=Key("dish").eq("우동"))["Count"] == 1
    assert Account.private().client("dynamodb").list_tables()["TableNames"] == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"code": b"no zip"}, "not a valid zip"),
        ({"code": zipped({"app/main.py": b""})}, "entrypoint could not be found"),
        ({"code": zipped({"main.py": b"", "fast.so": INTEL})}, "incompatible with Linux ARM64"),
        ({"code": zipped({"main.py": b"", "fast.so": ARM})}, "does not emulate running Linux Arm binaries"),
        ({"configuration": {"Runtime": "NODE_22"}}, "does not emulate.*NODE_22"),
        ({"configuration": {"EntryPoint": ["opentelemetry-instrument", "main.py"]}}, "does not emulate.*opentelemetry"),
        ({"ProtocolConfiguration": "MCP"}, "does not emulate.*MCP"),
        ({"RequestHeaderConfiguration": {"RequestHeaderAllowlist": ["X-Guest"]}}, "does not emulate.*[Rr]equestHeader"),
        ({"RoleArn": "arn:aws:iam::123456789012:role/missing"}, "Role validation failed"),
    ],
)
def test_what_is_refused_at_the_deploy(host, change, reason):
    with pytest.raises((StackFailed, ClientError), match=reason):
        host.deploy(**change)
