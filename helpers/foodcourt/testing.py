"""The pytest plugin: fixtures for the emulator and for scripted models. docs/learners/testing.md is its manual.

pytest imports this module in every run on a machine that has foodcourt, so each fixture imports what it needs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from foodcourt.cloud.account import Account
    from foodcourt.json_values import Json

# Ends a loop that never would.
MODEL_CALLS_PER_TEST = 100
LOOPBACK = ("127.0.0.1", "::1", "localhost")
# The variables that `emulator` set or removed for a test.
REDIRECTED = pytest.StashKey[set[str]]()


class LeftTheEmulator(RuntimeError):
    """The request was not sent. It is no OSError, so that no SDK tries again."""


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(request: pytest.FixtureRequest) -> None:
    """After a test's last fixture, the variables that `emulator` changed are as they were before the first.

    A `monkeypatch` that was set up before `emulator` is undone after it, and brings the closed account's values back.
    """
    stash = request.node.stash
    if request.scope != "function" or REDIRECTED in stash:
        return
    stash[REDIRECTED], before = set(), dict(os.environ)

    def restore() -> None:
        for name in stash[REDIRECTED]:
            if name in before:
                os.environ[name] = before[name]
            else:
                os.environ.pop(name, None)
        del stash[REDIRECTED]

    request.node.addfinalizer(restore)


@pytest.fixture
def emulator(request: pytest.FixtureRequest) -> Iterator[Account]:
    """A fresh account in Food Court's emulator. During the test, boto3, Strands and google-genai reach only that."""
    from foodcourt.cloud.account import Account

    account, outside = Account.private(budget=MODEL_CALLS_PER_TEST), dict(os.environ)
    with ExitStack() as undo:
        undo.callback(account.close)
        undo.enter_context(_pointed_at(account))
        request.node.stash[REDIRECTED] = {name for name, _ in outside.items() ^ os.environ.items()}
        undo.enter_context(_without_backoff())
        refused = undo.enter_context(_sealed())
        yield account
    if refused:
        # An agent turns an error in a tool into a tool result, so the test itself may have passed.
        pytest.fail(refused[0], pytrace=False)


@pytest.fixture
def script(emulator: Account) -> Callable[..., Account]:
    """`script(turn(...), ...)` has every model behind `emulator` play those lines, and gives `emulator`."""
    from foodcourt.cloud.scripts import checked

    def play(*lines: Json) -> Account:
        emulator.configure(script=checked(lines))
        return emulator

    return play


@pytest.fixture
def scripted_model(emulator: Account) -> Iterator[Callable[..., Any]]:
    """`scripted_model(turn(...), ...)` gives a Strands model that plays those lines. Each has a script of its own."""
    from foodcourt.cloud.scripts import scripted

    with ExitStack() as undo:

        def make(*lines: Json) -> Any:
            account = scripted(*lines, budget=MODEL_CALLS_PER_TEST)
            undo.callback(account.close)
            return account.strands_model()

        yield make


@contextmanager
def _pointed_at(account: Account) -> Iterator[None]:
    from unittest.mock import patch

    import botocore

    from foodcourt.cloud.account import share_service_models
    from foodcourt.court import STATE
    from foodcourt.offline.environment import CLOUDS, OPT_INS, Redirection

    redirection = Redirection()
    with patch.dict(os.environ, dict.fromkeys(OPT_INS, "")), ExitStack() as undo:
        # Or a test that calls start() would leave this account behind as the learner's own settings.
        undo.enter_context(patch.object(STATE, "redirection", redirection))
        for cloud in CLOUDS:
            redirection.use_emulator(cloud, account.emulator, account.id)
            undo.callback(redirection.restore, cloud)
        # Or boto3 would sleep and try again, and the code under test would never see a scripted fault.
        os.environ["AWS_MAX_ATTEMPTS"] = "1"
        botocore.register_initializer(share_service_models)
        undo.callback(botocore.unregister_initializer, share_service_models)
        yield


@contextmanager
def _without_backoff() -> Iterator[None]:
    """Strands retries as often as it would, and at once."""
    from dataclasses import replace

    from strands.retry import ModelRetryStrategy, RetryDecision

    decide = ModelRetryStrategy.compute_retry_decision

    async def decide_at_once(strategy: ModelRetryStrategy, event: Any) -> RetryDecision:
        return replace(await decide(strategy, event), wait=0)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ModelRetryStrategy, "compute_retry_decision", decide_at_once)
        yield


@contextmanager
def _sealed() -> Iterator[list[str]]:
    """Stops what the environment cannot redirect, such as a client made at import. Gives the refusals."""
    import socket
    from urllib.parse import urlsplit
    from urllib.request import getproxies

    from botocore.httpsession import URLLib3Session

    from foodcourt.offline.process import is_own_emulator

    refused: list[str] = []
    connect, send = socket.socket.connect, URLLib3Session.send
    # A proxy on this machine leads off it.
    proxies = (urlsplit(url if "//" in url else f"//{url}") for use, url in getproxies().items() if use != "no")
    proxy_ports = {proxy.port for proxy in proxies if proxy.hostname in LOOPBACK}

    def refuse(place: object) -> None:
        refused.append(
            f"Food Court stopped a request to {place}: a test that uses the emulator stays on this machine. "
            "Was a client or a model made before the test began, as at the top of a module? Make it in a function."
        )
        raise LeftTheEmulator(refused[-1])

    def connect_nearby(sock: socket.socket, address: Any) -> None:
        if sock.family in (socket.AF_INET, socket.AF_INET6):
            host, port = address[:2]
            if host not in LOOPBACK or port in proxy_ports:
                sock.close()
                refuse(f"{host}:{port}")
        connect(sock, address)

    # Earlier than the socket: it knows the service's name, and holds for a connection that is already open.
    def send_to_emulator(session: Any, request: Any) -> Any:
        if not is_own_emulator(request.url):
            refuse(urlsplit(request.url).netloc)
        return send(session, request)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", connect_nearby)
        patch.setattr(URLLib3Session, "send", send_to_emulator)
        yield refused
