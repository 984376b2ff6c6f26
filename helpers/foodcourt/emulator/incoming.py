"""A request that has been admitted, and the limits on what it may hold."""

import json
from dataclasses import dataclass
from typing import Any, NoReturn

from starlette.requests import Request
from starlette.responses import Response

from foodcourt.emulator.tenants import RoleSession, Tenant

MAX_BODY_BYTES = 32 * 2**20
MAX_JSON_DEPTH = 100
TOO_DEEP = f"The request body is nested more than {MAX_JSON_DEPTH} levels deep."


class Refusal(Exception):
    """A fault of any cloud's request. The cloud's router gives it that cloud's error shape."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Incoming:
    tenant: Tenant
    # Its body is already read.
    request: Request
    body: bytes
    # None for the learner, who may do anything.
    caller: RoleSession | None = None

    def json(self) -> dict[str, Any]:
        try:
            value = json.loads(self.body or b"{}", parse_constant=_not_json)
        except RecursionError:
            raise Refusal(400, TOO_DEEP) from None
        except ValueError as error:
            raise Refusal(400, f"The request body is not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise Refusal(400, "The request body must be a JSON object.")
        if self.body.count(b"{") + self.body.count(b"[") > MAX_JSON_DEPTH and _too_deep(value):
            raise Refusal(400, TOO_DEEP)
        return value


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def json_response(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # ASCII escapes, unlike starlette's JSONResponse, can carry a lone surrogate back to its sender.
    return Response(json.dumps(value), status, headers, media_type="application/json")


async def read_body(request: Request) -> bytes:
    body = bytearray()
    declared = int(request.headers.get("content-length", 0))
    if declared <= MAX_BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                break
        else:
            return bytes(body)
    raise Refusal(413, f"The request body is larger than {MAX_BODY_BYTES // 2**20} MB.")
