"""Waiting for Vertex, and Google clients that reach one emulator account whatever the environment holds."""

import ssl
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from foodcourt.cloud.account import PROJECT, Account
from foodcourt.i18n import tr
from foodcourt.views.view import status

# Google's own script gives a project's first agent 15 minutes.
PATIENCE_MINUTES = 20


def wait_for_agent(client: Any, agent_id: str) -> Any:
    """The agent, once Vertex has made it."""
    from foodcourt.cloud.google_errors import NotFoundError

    with status(tr("Waiting for the agent. A project's first one can take 15 minutes.")):
        for _ in _attempts(longest_pause=10):
            with suppress(NotFoundError):
                return client.agents.get(agent_id)
    raise TimeoutError(f"The agent {agent_id} was not there after {PATIENCE_MINUTES} minutes. Was it created?")


def after_setup(create: Callable[..., Any], /, **request: Any) -> Any:
    """`create(**request)`, again while Vertex sets the project up. That is a 400, which the SDK does not retry."""
    from foodcourt.cloud.google_errors import BadRequestError

    with status(tr("Waiting for Vertex. A project's first interaction can take some minutes to start.")):
        for _ in _attempts(longest_pause=60):
            try:
                return create(**request)
            except BadRequestError as error:
                if "Resource setup" not in str(error):
                    raise
    raise TimeoutError(f"Vertex was still setting the project up after {PATIENCE_MINUTES} minutes. Try again later.")


def _attempts(longest_pause: float) -> Iterator[None]:
    """Yields at once, and then after ever longer pauses, until they add up to the limit."""
    waited, pause = 0.0, 0.25
    yield
    while waited < PATIENCE_MINUTES * 60:
        time.sleep(pause)
        waited, pause = waited + pause, min(2 * pause, longest_pause)
        yield


def vertex_client(account: Account) -> Any:
    """A `genai.Client` for Vertex. It does not retry, so that a scripted fault is seen."""
    credentials = account.google_credentials()
    return _client(account, "v1beta1", enterprise=True, project=PROJECT, location="global", credentials=credentials)


def gemini_client(account: Account) -> Any:
    """The same, for the Gemini API."""
    return _client(account, "v1beta", enterprise=False, api_key=account.token)


def storage_client(account: Account) -> Any:
    import requests
    from google.auth.credentials import AnonymousCredentials
    from google.cloud import storage

    session = requests.Session()
    session.trust_env = False
    # The client reads this attribute of the authorised session that it would have made itself.
    session.is_mtls = False
    options = {"api_endpoint": account.storage_url}
    return storage.Client(PROJECT, AnonymousCredentials(), _http=session, client_options=options)


def _client(account: Account, version: str, **identity: Any) -> Any:
    from google import genai
    from google.genai.client import DebugConfig

    from foodcourt.genai_internals import reuse_wrapper_models

    reuse_wrapper_models()
    # The emulator speaks plain HTTP, and loading the certificates would take most of a check's time.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    options: Any = {
        "base_url": account.emulator.url,
        "api_version": version,
        "retry_options": {"attempts": 1},
        "client_args": {"trust_env": False, "verify": tls},
        "async_client_args": {"trust_env": False, "verify": tls, "ssl": tls},
    }
    client = genai.Client(**identity, http_options=options, debug_config=DebugConfig(client_mode=None))
    # The SDK warns once that these are experimental, which would land in the middle of a verdict.
    with warnings.catch_warnings(action="ignore"):
        _ = client.agents, client.environments
    return client
