"""An account in the emulator, and SDK clients that reach it whatever the environment holds."""

import copy
import itertools
import os
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, Self

from foodcourt import catalog
from foodcourt.json_values import Json
from foodcourt.offline.process import LEARNER, PROJECT, REGION, emulator

__all__ = ["LEARNER", "PROJECT", "REGION", "Account"]

_private_ids = itertools.count(100_000_000_001)


class Account:
    """State that no other account sees. It is on the emulator even when a cloud is real, and costs nothing."""

    def __init__(self, account_id: str) -> None:
        self.id = account_id
        self.emulator = emulator()
        self.token = self.emulator.token(account_id)
        self.storage_url = self.emulator.storage_url(account_id)

    @classmethod
    def private(cls, script: Sequence[Json] = (), *, budget: int | None = None, switches: Json | None = None) -> Self:
        """A fresh account that records its requests. With no script, the default model answers."""
        account = cls(str(next(_private_ids)))
        account.configure(script=list(script), budget=budget, record=True, switches=switches or {})
        return account

    def configure(self, **settings: Any) -> None:
        """Change any of `script`, `budget` (model calls from now on), `record` and `switches`.

        `expect` lists what the emulator should load ahead of its first use: any of "converse", "stacks" and "google".
        """
        self.emulator.control(self.id, "POST", settings)

    def requests(self, *operations: str) -> list[Json]:
        """What was sent, in order: each entry's "operation", its "request", and its "response" or "error"."""
        log = self.emulator.control(self.id, "GET")["log"] or []
        return [entry for entry in log if not operations or entry["operation"] in operations]

    def close(self) -> None:
        """Free all that it holds, and refuse further model calls: a loop that outlives its check must not go on."""
        self.emulator.control(self.id, "DELETE")

    @cached_property
    def session(self) -> Any:
        """A boto3 session. Its clients do not retry, so that a scripted fault is seen."""
        import boto3
        import botocore.session
        from botocore.config import Config

        no_files = dict.fromkeys(("config_file", "credentials_file"), (None, None, os.devnull, None))
        hooks = copy.copy(_builtin_hooks())
        settings = {**no_files, "profile": (None, None, None, None)}
        core = botocore.session.Session(settings, event_hooks=hooks, include_builtin_handlers=False)
        # Without botocore's wrapper, which looks for a service's former name in every event of a new client.
        core.register_component("event_emitter", hooks)
        share_service_models(core)
        pinned = Config(
            signature_version="v4",
            use_fips_endpoint=False,
            use_dualstack_endpoint=False,
            # "auto" would ask the metadata service where it is running.
            defaults_mode="legacy",
            proxies={},
            retries={"total_max_attempts": 1},
        )
        create_client, url = core.create_client, self.emulator.url

        def create_pinned_client(*args: Any, config: Any = None, **options: Any) -> Any:
            options.update(endpoint_url=url, config=config.merge(pinned) if config else pinned)
            return create_client(*args, **options)

        core.create_client = create_pinned_client
        return boto3.Session(self.id, "mock", self.emulator.secret, REGION, core)

    def client(self, service: str = "bedrock-runtime") -> Any:
        return self.session.client(service)

    def strands_model(self, **config: Any) -> Any:
        from strands.models import BedrockModel

        return BedrockModel(boto_session=self.session, **{"model_id": catalog.model_id("converse"), **config})

    def google_credentials(self) -> Any:
        from google.oauth2.credentials import Credentials

        return Credentials(token=self.token)


def share_service_models(core_session: Any) -> None:
    """They are slow to read, so the botocore sessions that reach the emulator share one loader's cache."""
    loader = shared_loader()
    # Each boto3 session appends its own folder to the loader's search path.
    loader.search_paths[:] = dict.fromkeys(loader.search_paths)
    core_session.register_component("data_loader", loader)


@cache
def _builtin_hooks() -> Any:
    """botocore's own event handlers. To copy them takes a fraction of the time that a session takes to add them."""
    import botocore.hooks
    import botocore.session

    botocore.session.Session(event_hooks=(hooks := botocore.hooks.HierarchicalEmitter()))
    return hooks


@cache
def shared_loader() -> Any:
    import botocore.loaders

    return botocore.loaders.create_loader()
