"""Sends an AWS request to our handler of its operation, or to ministack, or refuses it by name."""

import asyncio
import importlib
import re
import uuid
from functools import cache, partial

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from foodcourt.emulator.aws import AwsError, Invalid, NotEmulated, as_aws_error
from foodcourt.emulator.aws.authorization import authorize
from foodcourt.emulator.aws.operations import AwsCall, EventStream, Handler, Place
from foodcourt.emulator.aws.service_models import Operation, find_operation
from foodcourt.emulator.incoming import Incoming, Refusal, json_response
from foodcourt.emulator.model.conversation import ModelFailure

SCOPE = re.compile(r"Credential=\d{12}/\d{8}/(?P<region>[\w-]+)/(?P<signing_name>[\w-]+)/")
# Of any access key: the server refuses those that are not its own.
SIGNING_NAME = re.compile(r"/([\w-]+)/aws4_request")

# By signing name, which several services share: each service, and the modules with its OPERATIONS.
OURS: dict[str, dict[str, str]] = {
    "bedrock": {
        "bedrock-runtime": "converse",
        "bedrock-agent-runtime": "agents.runtime",
        "bedrock-agent": "agents.control",
        "bedrock": "foundation_models",
    },
    "bedrock-agentcore": {
        "bedrock-agentcore": "agentcore.harness agentcore.runtime",
        "bedrock-agentcore-control": "agentcore.control agentcore.runtime",
    },
}


@cache
def _handlers(modules: str) -> dict[str, Handler]:
    tables = (importlib.import_module(f"{__package__}.{module}").OPERATIONS for module in modules.split())
    return {name: handler for table in tables for name, handler in table.items()}


async def _pass_through(service: str, place: Place, incoming: Incoming) -> Response:
    # On a thread, so that Converse goes on answering while ministack loads.
    passthrough = await asyncio.to_thread(importlib.import_module, f"{__package__}.passthrough")
    return await passthrough.answer(service, place, incoming)


def refuse(refusal: Refusal) -> ASGIApp:
    code = "UnrecognizedClientException" if refusal.status == 403 else "ValidationException"

    async def in_the_callers_protocol(scope: Scope, receive: Receive, send: Send) -> None:
        signed = SIGNING_NAME.search(Headers(scope=scope).get("authorization", ""))
        await AwsError(code, refusal.status, str(refusal)).response(signed[1] if signed else "")(scope, receive, send)

    return in_the_callers_protocol


async def handle(incoming: Incoming) -> ASGIApp:
    scope = SCOPE.search(incoming.request.headers.get("authorization", ""))
    if scope is None:
        return Invalid("The request is not signed with AWS Signature Version 4.").response()
    if scope["signing_name"] not in OURS:
        try:
            return await _pass_through(scope["signing_name"], Place(incoming.tenant, scope["region"]), incoming)
        except AwsError as error:
            return error.response(scope["signing_name"])
    for service, modules in OURS[scope["signing_name"]].items():
        if operation := find_operation(service, incoming):
            handlers = _handlers(modules)
            if operation.name not in handlers:
                return NotEmulated(f"{service} {operation.name}").response()
            answer = partial(_answer, handlers[operation.name], operation, incoming, scope)
            # Converse waits for nothing but a local model, and the hop to a thread is a fifth of its time.
            waits = modules != "converse" or incoming.tenant.local_model is not None
            response = await asyncio.to_thread(answer) if waits else answer()
            response.headers["x-amzn-RequestId"] = str(uuid.uuid4())
            return response
    return NotEmulated(f"{incoming.request.method} {incoming.request.url.path}").response()


def _answer(handler: Handler, operation: Operation, incoming: Incoming, scope: re.Match[str]) -> Response:
    region = scope["region"]
    entry = incoming.tenant.record(operation.name, None)
    try:
        entry["request"] = operation.parameters(incoming)
        authorize(scope["signing_name"], operation.name, entry["request"], region, incoming)
        if incoming.tenant.throttles(operation.name):
            raise ModelFailure("throttled", "Too many requests, please wait before trying again.")
        answer = handler(AwsCall(incoming.tenant, region, entry["request"], entry))
    except (AwsError, ModelFailure) as failure:
        error = as_aws_error(failure)
        entry.update(error.logged())
        return error.response()
    if isinstance(answer, EventStream):
        return answer.response()
    if isinstance(answer, Response):
        return answer
    entry["response"] = answer
    # A body after a 204 would break the connection for the next call.
    return Response(status_code=204) if operation.status == 204 else json_response(answer, operation.status)
