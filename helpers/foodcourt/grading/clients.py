"""The account of a check, whose boto3 clients are quick to make.

A check has several situations, each with a client of its own, so that nothing which an answer does to one reaches the
next. For each, boto3 would read settings, shapes and endpoint rules again, and open another connection. These are put
together from botocore's own parts, which it does not document: it is pinned, and a test compares them with boto3's.
"""

import copy
import socket
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.account import REGION, Account, shared_loader


class Connections:
    """Those of one check. An answer that is stopped may leave one half-way through a request."""

    @cached_property
    def pool(self) -> Any:
        from botocore.httpsession import URLLib3Session

        return URLLib3Session(socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)])


class CheckAccount(Account):
    """It also serves where a function, such as `deploy`, asks a session only for clients."""

    connections: Connections

    def client(self, service: str = "bedrock-runtime") -> Any:
        # S3 needs the endpoint rules, for the address of a bucket.
        return super().client(service) if service == "s3" else _maker(service).client(self)

    def strands_model(self, **config: Any) -> Any:
        from strands.models import BedrockModel

        # All that Strands asks of a session.
        session: Any = SimpleNamespace(region_name=REGION, client=lambda **_: self.client())
        return BedrockModel(boto_session=session, **{"model_id": catalog.model_id("converse"), **config})


class ClientMaker:
    """Holds what one service's clients share. Each has its own credentials, settings and event handlers."""

    def __init__(self, service: str) -> None:
        from botocore.args import ClientConfigString
        from botocore.client import ClientCreator
        from botocore.config import Config
        from botocore.errorfactory import ClientExceptionsFactory
        from botocore.model import ServiceModel

        self._model = ServiceModel(shared_loader().load_service_model(service, "service-2"), service)
        self._hooks = _hooks_for(self._model.service_id.hyphenize())
        self._class = ClientCreator(shared_loader(), None, None, self._hooks, None, None).create_client_class(service)
        self._exceptions = ClientExceptionsFactory()
        self._config = Config(
            region_name=REGION,
            # Marked as chosen in code, or a Bedrock API key in the environment would be sent in its place.
            signature_version=ClientConfigString("v4"),
            # botocore would build its own twice for each request.
            user_agent="foodcourt",
        )

    def client(self, account: CheckAccount) -> Any:
        """It has no handler for retries, and no rules for choosing an endpoint."""
        from botocore.credentials import Credentials
        from botocore.endpoint import Endpoint
        from botocore.parsers import create_parser
        from botocore.serialize import create_serializer
        from botocore.signers import RequestSigner

        model, hooks, pool = self._model, copy.copy(self._hooks), account.connections.pool
        credentials = Credentials(account.id, "mock", account.emulator.secret)
        return self._class(
            serializer=create_serializer(model.resolved_protocol),
            endpoint=Endpoint(account.emulator.url, model.endpoint_prefix, hooks, http_session=pool),
            response_parser=create_parser(model.resolved_protocol),
            event_emitter=hooks,
            request_signer=RequestSigner(model.service_id, REGION, model.signing_name, "v4", credentials, hooks),
            service_model=model,
            loader=shared_loader(),
            client_config=copy.copy(self._config),
            partition="aws",
            exceptions_factory=self._exceptions,
        )


_maker = cache(ClientMaker)


def _hooks_for(service_id: str) -> Any:
    """botocore's own event handlers, without those for other services. They are copied for each client."""
    from botocore.handlers import BUILTIN_HANDLERS, REGISTER_FIRST, REGISTER_LAST
    from botocore.hooks import HierarchicalEmitter

    hooks = HierarchicalEmitter()
    registers = {(): hooks.register, (REGISTER_FIRST,): hooks.register_first, (REGISTER_LAST,): hooks.register_last}
    for event, handler, *place in BUILTIN_HANDLERS:
        if event.split(".")[1:2] in ([], ["*"], [service_id]) and not event.startswith("docs."):
            registers[tuple(place)](event, handler)
    return hooks
