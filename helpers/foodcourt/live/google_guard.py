"""The hooks through which every request to real Google passes: agents, interactions, models and Cloud Storage.

A request is sent only if it is counted, or is known to start no paid work.
"""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Iterator
from functools import wraps
from typing import Any, NoReturn
from urllib.parse import parse_qs, urlsplit

from google.auth.transport.requests import AuthorizedSession
from google.genai.live import AsyncLive

from foodcourt.genai_internals import (
    AsyncBaseSDK,
    AsyncInteractions,
    AsyncStream,
    BaseApiClient,
    BaseSDK,
    Stream,
    errors,
)
from foodcourt.json_values import Json
from foodcourt.live import resources
from foodcourt.live.meter import Meter, ModelCall, Stopped
from foodcourt.offline.process import is_own_emulator

# A response does not say which model served an agent.
MODEL = "Google interactions"
# A lesson's interaction takes about 15,000.
TOKENS_PER_INTERACTION = 200_000
# What a run counts as until its usage is known: the most input that Google quotes for three of its four kinds of task.
# https://ai.google.dev/gemini-api/docs/antigravity-agent
UNREPORTED_TOKENS = 500_000
# Such a request starts no run. By name, because the SDK may use httpx or its fork, httpx2.
NO_CONNECTION = ("ConnectError", "ConnectTimeout")
VERTEX_PROJECT = re.compile(r"/projects/([^/]+)/locations/")
# Such as /models/gemini-flash-latest:generateContent. Batches and videos are left out: one call can cost any amount.
MODEL_METHOD = re.compile(
    r"/(?:models|tunedModels|endpoints)/([^:]+):"
    r"(?:generateContent|streamGenerateContent|embedContent|batchEmbedContents|predict)$"
)
FREE_POST = re.compile(
    r"[/:](?:agents|templates|environments|credentials|webhooks|ping|rotateSigningSecret|files|register"
    r"|cancel|countTokens|computeTokens|fetchPredictOperation)$"
)


def install(meter: Meter) -> None:
    # Outside the SDK's retries, so that a refusal is not tried again.
    send, send_async = BaseSDK.do_request, AsyncBaseSDK.do_request_async
    read: Any = Stream.__next__
    read_async: Any = AsyncStream.__anext__
    send_to_storage: Any = AuthorizedSession.request

    @wraps(send)
    def guarded(sdk: Any, hook_ctx: Any, request: Any, *args: Any, **options: Any) -> Any:
        with _admitted(meter, request) as call:
            response = send(sdk, hook_ctx, _with_token_limit(request), *args, **options)
            _note_refusal(response, call)
        if _holds_interaction(response, call):
            response.read()
            _note_usage(meter, response, response.json())
        return response

    @wraps(send_async)
    async def guarded_async(sdk: Any, hook_ctx: Any, request: Any, *args: Any, **options: Any) -> Any:
        with _admitted(meter, request) as call:
            response = await send_async(sdk, hook_ctx, _with_token_limit(request), *args, **options)
            _note_refusal(response, call)
        if _holds_interaction(response, call):
            await response.aread()
            _note_usage(meter, response, response.json())
        return response

    def next_event(stream: Any) -> Any:
        return _noted(meter, stream.response, read(stream))

    async def next_event_async(stream: Any) -> Any:
        return _noted(meter, stream.response, await read_async(stream))

    @wraps(send_to_storage)
    def guarded_storage(session: Any, method: str, url: str, *args: Any, **options: Any) -> Any:
        if not is_own_emulator(url):
            meter.admit("google")
            address = urlsplit(url)
            if method == "POST" and address.path.endswith("/storage/v1/b"):
                for project in parse_qs(address.query).get("project", ()):
                    resources.record(resources.Place("storage", project))
        return send_to_storage(session, method, url, *args, **options)

    for owner, name, replacement in (
        (BaseSDK, "do_request", guarded),
        (AsyncBaseSDK, "do_request_async", guarded_async),
        (Stream, "__next__", next_event),
        (AsyncStream, "__anext__", next_event_async),
        (AuthorizedSession, "request", guarded_storage),
        # These open a WebSocket, which passes none of the other hooks. The emulator has none either.
        (AsyncLive, "connect", lambda *_, **__: _refuse("a live session")),
        (AsyncInteractions, "connect", lambda *_, **__: _refuse("a live session")),
    ):
        setattr(owner, name, replacement)
    _guard_models(meter)


def _guard_models(meter: Meter) -> None:
    """`client.models`, and the chats that are built on it, take another way through the SDK than interactions do."""
    send, send_async = BaseApiClient._request, BaseApiClient._async_request

    @wraps(send)
    def guarded(client: Any, http_request: Any, http_options: Any = None, stream: bool = False) -> Any:
        with _admitted_model(meter, http_request) as call:
            response = send(client, http_request, http_options, stream)
        return _watched(call, response, stream) if call else response

    @wraps(send_async)
    async def guarded_async(client: Any, http_request: Any, http_options: Any = None, stream: bool = False) -> Any:
        with _admitted_model(meter, http_request) as call:
            response = await send_async(client, http_request, http_options, stream)
        return _watched(call, response, stream) if call else response

    for name, replacement in (("_request", guarded), ("_async_request", guarded_async)):
        setattr(BaseApiClient, name, replacement)


def _admitted_model(meter: Meter, request: Any) -> contextlib.AbstractContextManager[ModelCall | None]:
    if is_own_emulator(request.url):
        return contextlib.nullcontext()
    meter.admit("google")
    path = urlsplit(request.url).path
    if model := MODEL_METHOD.search(path):
        return meter.model_call("google", model[1])
    _require_free(request.method, path)
    return contextlib.nullcontext()


def _require_free(method: str, path: str) -> None:
    if method.upper() == "POST" and not FREE_POST.search(path):
        _refuse(f"a request to {path}")


def _refuse(what: str) -> NoReturn:
    raise Stopped(
        f"Food Court cannot count what {what} would cost on Google, so nothing was sent. "
        "If you mean to pay for it, run it in a program or kernel that does not call foodcourt.start()."
    )


def _watched(call: ModelCall, response: Any, stream: bool) -> Any:
    """Notes a model's usage: a stream's as the caller reads it, where each chunk has the total so far."""

    def noted(chunk: Json) -> Json:
        if usage := chunk.get("usageMetadata"):
            read = usage.get("promptTokenCount", 0) + usage.get("toolUsePromptTokenCount", 0)
            call.tokens = (read, usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0))
        return chunk

    async def noted_async(chunks: AsyncIterator[Json]) -> AsyncIterator[Json]:
        async for chunk in chunks:
            yield noted(chunk)

    if stream:
        chunks, chunks_async = response.segments, response.async_segments
        response.segments = lambda: map(noted, chunks())
        response.async_segments = lambda: noted_async(chunks_async())
    else:
        noted(response.json or {})
    return response


def _admitted(meter: Meter, request: Any) -> contextlib.AbstractContextManager[ModelCall | None]:
    if is_own_emulator(str(request.url)):
        return contextlib.nullcontext()
    meter.admit("google")
    made = request.url.path.rpartition("/")[2] if request.method == "POST" else None
    if made == "agents":
        project = VERTEX_PROJECT.search(request.url.path)
        resources.record(resources.Place("vertex", project[1]) if project else resources.Place("gemini"))
    if made == "interactions":
        return _interaction(meter)
    _require_free(request.method, request.url.path)
    return contextlib.nullcontext()


@contextlib.contextmanager
def _interaction(meter: Meter) -> Iterator[ModelCall]:
    with meter.model_call("google", MODEL, UNREPORTED_TOKENS) as call:
        try:
            yield call
        except errors.APIConnectionError as error:
            if type(error.__cause__).__name__ in NO_CONNECTION:
                call.reserved = 0
            raise


def _with_token_limit(request: Any) -> Any:
    """One interaction is a whole agent run, so on the Gemini API it gets a limit unless it names its own.

    https://ai.google.dev/gemini-api/docs/antigravity-agent gives it for a run of the base agent. That a saved agent
    passes its own on to each run is assumed. Vertex's pages name no such limit.
    """
    field = {"interactions": "agent", "agents": "base_agent"}.get(request.url.path.rpartition("/")[2])
    is_real_gemini = not (is_own_emulator(str(request.url)) or VERTEX_PROJECT.search(request.url.path))
    if not (field and request.method == "POST" and is_real_gemini):
        return request
    body = json.loads(request.content)
    if not body.get(field, "").startswith("antigravity"):
        return request
    limit = {"type": "antigravity", "max_total_tokens": str(TOKENS_PER_INTERACTION)}
    body["agent_config"] = limit | (body.get("agent_config") or {})
    headers = [(name, value) for name, value in request.headers.multi_items() if name != "content-length"]
    return type(request)("POST", request.url, headers=headers, json=body, extensions=request.extensions)


def _note_refusal(response: Any, call: ModelCall | None) -> None:
    """Vertex answers 400 for minutes while it sets a project up, and waiting for that must not use up the limits."""
    if call and response.is_client_error:
        call.reserved, call.turned_away = 0, response.status_code == 400


def _holds_interaction(response: Any, call: ModelCall | None) -> bool:
    """Whether a real interaction is in the body as JSON. Also tags the response with its call, for a stream's sake."""
    if is_own_emulator(str(response.url)) or "/interactions" not in response.url.path:
        return False
    response.extensions["foodcourt"] = call
    is_json = response.headers.get("content-type", "").startswith("application/json")
    return is_json and response.is_success and response.request.method != "DELETE"


def _noted(meter: Meter, response: Any, event: Any) -> Any:
    if "foodcourt" not in response.extensions:
        return event
    call, kind = response.extensions["foodcourt"], getattr(event, "event_type", None)
    if interaction := getattr(event, "interaction", None):
        _note_usage(meter, response, interaction.model_dump(warnings=False))
    elif call and kind == "step.start":
        response.extensions["foodcourt_began"] = True
    elif call and kind == "error" and "foodcourt_began" not in response.extensions:
        # As after a mount that failed: no model ran, and no usage will come.
        call.reserved = 0
    return event


def _note_usage(meter: Meter, response: Any, interaction: Json) -> None:
    interaction_id = interaction.get("id") or ""
    if call := response.extensions["foodcourt"]:
        meter.by_id[interaction_id] = call
    if (call := meter.by_id.get(interaction_id)) and (usage := interaction.get("usage")):
        read, written, thought = (usage.get(f"total_{kind}_tokens") or 0 for kind in ("input", "output", "thought"))
        call.tokens = (read, written + thought)
        if interaction.get("status") not in ("queued", "in_progress"):
            call.reserved = 0
