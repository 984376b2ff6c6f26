"""Checks a request's secret, finds its tenant, and passes it to its cloud's router or to the control API."""

import asyncio
import hmac
import importlib
import re
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Literal

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from foodcourt.emulator.incoming import Incoming, Refusal, json_response, read_body
from foodcourt.emulator.model.local import LocalModel, PaidUse
from foodcourt.emulator.model.script import Script
from foodcourt.emulator.model.standin import stand_in
from foodcourt.emulator.tenants import RoleSession, Tenant, close_all

Api = Literal["control", "aws", "google"]

MAX_THREADS = 64
SETTINGS = ("script", "budget", "record", "switches", "expect", "local_model", "paid_use")
AWS_ACCOUNT = re.compile(r"Credential=(\d{12})/")
# The storage client sends no credentials to an emulator, so its token is a part of its address.
STORAGE_TOKEN = re.compile(r"/gcs/([^/]*)")
GOOGLE_PATH = re.compile(r"/(gcs|upload|v1|v1beta1?|v1alpha)/")
NO_SECRET = (
    "The security token included in the request is invalid. This Food Court emulator answers only "
    "the process that started it: run foodcourt.start(), then make the client again."
)


async def control(incoming: Incoming) -> Response:
    """The emulator's own API, by which `foodcourt.cloud.account` sets up a tenant, reads its log and closes it."""
    tenant, settings = incoming.tenant, incoming.json()
    if incoming.request.method == "GET":
        return json_response({"log": tenant.log, "paid_use": tenant.state(PaidUse).totals()})
    if incoming.request.method == "DELETE" and (unclosed := tenant.empty()):
        await asyncio.to_thread(close_all, unclosed)
    if unknown := [name for name in settings if name not in SETTINGS]:
        raise Refusal(400, f"There is no setting {unknown[0]!r}. The settings are {', '.join(SETTINGS)}.")
    try:
        tenant.switches = tenant.switches.changed(settings.get("switches", {}))
    except ValueError as error:
        raise Refusal(400, str(error)) from None
    if "budget" in settings:
        tenant.set_budget(settings["budget"])
    if "script" in settings:
        tenant.script = Script(settings["script"], stand_in) if settings["script"] else None
    if "paid_use" in settings:
        tenant.state(PaidUse).restore(settings["paid_use"])
    if "local_model" in settings:
        chosen = settings["local_model"]
        tenant.local_model = LocalModel(**chosen, paid_use=tenant.state(PaidUse)) if chosen else None
    if "record" in settings:
        tenant.log = [] if settings["record"] else None
    if "expect" in settings:
        threading.Thread(target=_load_ahead, args=(settings["expect"],), daemon=True).start()
    return json_response({})


def _load_ahead(uses: list[Literal["converse", "stacks", "google"]]) -> None:
    """While the learner reads, or their kernel imports its SDK."""
    if "converse" in uses:
        router_for("aws")
        importlib.import_module("foodcourt.emulator.aws.converse")
        importlib.import_module("foodcourt.emulator.aws.service_models").operations_of("bedrock-runtime")
    if "stacks" in uses:
        importlib.import_module("foodcourt.emulator.aws.passthrough")
        importlib.import_module("foodcourt.emulator.aws.template_checks").warm_up()
    if "google" in uses:
        router_for("google")


def api_of(request: Request) -> Api:
    path = request.scope["path"]
    if path == "/_foodcourt":
        return "control"
    is_google = GOOGLE_PATH.match(path) and not request.headers.get("authorization", "").startswith("AWS4")
    return "google" if is_google else "aws"


@cache
def router_for(api: Api) -> tuple[Callable[[Incoming], Awaitable[ASGIApp]], Callable[[Refusal], ASGIApp]]:
    """What answers a request, and what words a refusal of it. A cloud's router is imported on first use."""
    if api == "control":
        return control, lambda refusal: json_response({"message": str(refusal)}, refusal.status)
    router = importlib.import_module(f"foodcourt.emulator.{api}.router")
    return router.handle, router.refuse


def token_of(request: Request) -> str:
    """`<account>.<secret>`, from wherever this request's SDK puts its credentials."""
    headers = request.headers
    authorization = headers.get("authorization", "")
    if account := AWS_ACCOUNT.search(authorization):
        return f"{account[1]}.{headers.get('x-amz-security-token', '')}"
    if in_path := STORAGE_TOKEN.match(request.scope["path"]):
        return in_path[1]
    return headers.get("x-goog-api-key") or authorization.removeprefix("Bearer ")


def _owner_of(scratch: Path) -> int:
    try:
        return scratch.lstat().st_uid
    except FileNotFoundError:
        # Systems clean their temp folder, and then the name is anyone's to take.
        scratch.mkdir(0o700, parents=True, exist_ok=True)
        return scratch.lstat().st_uid


class Server:
    def __init__(self, secret: str, scratch: Path) -> None:
        self._secret = secret.encode()
        self._scratch, self._owner = scratch, scratch.stat().st_uid
        self._tenants: dict[str, Tenant] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        api = api_of(request)
        handle, refuse = router_for(api)
        try:
            tenant, caller = self._admit(request, api)
            response: ASGIApp = await handle(Incoming(tenant, request, await read_body(request), caller))
        except Refusal as refusal:
            response = refuse(refusal)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    def _admit(self, request: Request, api: Api) -> tuple[Tenant, RoleSession | None]:
        account_id, _, secret = token_of(request).partition(".")
        known = self._tenants.get(account_id)
        caller = known.role_sessions.get(secret) if known and api == "aws" else None
        if caller is None and not hmac.compare_digest(secret.encode(), self._secret):
            raise Refusal(403, NO_SECRET)
        if _owner_of(self._scratch) != self._owner:
            raise Refusal(400, f"Another user now owns the emulator's folder, {self._scratch}. Restart the kernel.")
        if account_id not in self._tenants:
            self._tenants[account_id] = Tenant(account_id)
        return self._tenants[account_id], caller


def serve(listener: socket.socket, secret: str, scratch: Path) -> None:
    config = uvicorn.Config(
        Server(secret, scratch),
        interface="asgi3",
        # ministack's start-up would open more ports and look for Docker, so it never gets one.
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # A learner reads for minutes between cells, and not every SDK retries on a closed connection.
        timeout_keep_alive=24 * 3600,
    )

    async def run() -> None:
        # A call to hosted code holds a thread while that code calls back. asyncio's few threads would all be waiting.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_THREADS))
        await uvicorn.Server(config).serve([listener])

    asyncio.run(run())
