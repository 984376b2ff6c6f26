"""The emulator beside moto's server, and beside a server that does nothing."""

import itertools
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config

from benchmarks import idle_server
from benchmarks.measure import Row, free_port, medians, run, seconds, serving
from foodcourt import catalog
from foodcourt.cloud.account import LEARNER
from foodcourt.commands.installer import Venv
from foodcourt.grading.fixtures import says, tool_spec
from foodcourt.offline.process import Emulator

TRUST = {"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}
FUNCTION = {
    "Runtime": "python3.13",
    "Handler": "index.handler",
    "Code": {"ZipFile": "def handler(event, context): return event"},
    "Role": {"Fn::GetAtt": ["Role", "Arn"]},
}
# Of types that moto has too.
RESOURCES = {
    "Role": {
        "Type": "AWS::IAM::Role",
        "Properties": {"AssumeRolePolicyDocument": {"Version": "2012-10-17", "Statement": [TRUST]}},
    },
    "Function": {"Type": "AWS::Lambda::Function", "Properties": FUNCTION},
}
TEMPLATE = json.dumps({"Resources": RESOURCES})
SIX_TOOLS = [
    each
    for stall in ("udon", "ramen")
    for each in (
        tool_spec(f"{stall}_get_menu", f"List the {stall} stall's dishes."),
        tool_spec(f"{stall}_calculate_price", f"Total price of {stall}.", dish="string", quantity="integer"),
        tool_spec(f"{stall}_place_order", f"Order bowls of {stall}.", dish="string", quantity="integer"),
    )
]

# A service, and what to do with its client.
Job = tuple[str, Callable[[Any], object]]


def order(client: Any, quantities: Iterator[object]) -> object:
    messages = [says(f"Order {next(quantities)} kitsune udon.")]
    return client.converse(modelId=catalog.model_id("converse"), messages=messages, toolConfig={"tools": SIX_TOOLS})


def deploy(client: Any) -> None:
    client.create_stack(StackName="first", TemplateBody=TEMPLATE, Capabilities=["CAPABILITY_IAM"])
    client.get_waiter("stack_create_complete").wait(StackName="first", WaiterConfig={"Delay": 0.01})


def client_at(port: int, service: str, secret: str = "none") -> Any:
    identity = {"aws_access_key_id": LEARNER, "aws_secret_access_key": "mock", "aws_session_token": secret}
    config = Config(region_name="us-east-1", proxies={}, defaults_mode="legacy")
    return boto3.client(service, endpoint_url=f"http://127.0.0.1:{port}", config=config, **identity)


def from_our_start(job: Job) -> float:
    started, emulator = time.perf_counter(), Emulator()
    try:
        job[1](client_at(emulator.port, job[0], emulator.secret))
        return time.perf_counter() - started
    finally:
        emulator.stop()


def from_motos_start(venv: Venv, job: Job) -> float:
    port, started = free_port(), time.perf_counter()
    with serving(venv.python("-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)), port):
        job[1](client_at(port, job[0]))
        return time.perf_counter() - started


def round_trips(idle: Any, quantities: Iterator[object]) -> list[float]:
    """In a new emulator, on a connection made before it serves: a learner's first one is, and it is kept open."""
    emulator = Emulator()
    try:
        clients = client_at(emulator.port, "bedrock-runtime", emulator.secret), idle
        return medians(*(partial(seconds, partial(order, client, quantities)) for client in clients), runs=200)
    finally:
        emulator.stop()
        # The idle server takes one connection at a time.
        idle.close()


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        moto, uv = Venv(Path(folder)), [sys.executable, "-m", "uv"]
        run([*uv, "venv", "--python", sys.executable, moto.folder])
        run([*uv, "pip", "install", "--python", moto.program("python"), "moto[server]"])
        # moto's first start compiles its bytecode, and the median leaves that one out.
        first: Job = ("cloudformation", deploy)
        stack, motos = medians(partial(from_our_start, first), partial(from_motos_start, moto, first), runs=5)
    yield Row("Start to first stack, lint included", stack, motos, "moto's server", "≤ 0.5")

    port = free_port()
    with serving([sys.executable, "-P", idle_server.__file__, str(port)], port):
        same, new = (
            sorted(
                (round_trips(client_at(port, "bedrock-runtime"), quantities) for _ in range(5)),
                key=lambda times: times[0] / times[1],
            )
            for quantities in (itertools.repeat("two"), itertools.count(2))
        )
    for what, (ours, idle), target in [
        ("A Converse round trip", same[2], "≤ 1.5"),
        ("The same in the worst of 5 processes", same[-1], "≤ 2"),
        ("A round trip with words that the stand-in has not seen", new[2], "≤ 2"),
    ]:
        yield Row(what, ours, idle, "an idle server", target)
