"""Every private name of google-genai that the course uses. The library is pinned, and a contract test holds these."""

from typing import Any

import pydantic
from google.genai import _interactions as errors
from google.genai._api_client import BaseApiClient
from google.genai._base_url import set_default_base_urls
from google.genai._gaos.basesdk import AsyncBaseSDK, BaseSDK
from google.genai._gaos.google_genai import AsyncGeminiNextGenInteractions as AsyncInteractions
from google.genai._gaos.utils import serializers
from google.genai._gaos.utils.eventstreaming import AsyncStream, Stream

__all__ = [
    "AsyncBaseSDK",
    "AsyncInteractions",
    "AsyncStream",
    "BaseApiClient",
    "BaseSDK",
    "Stream",
    "errors",
    "set_default_base_urls",
]

# By the identity of the type, which need not be hashable. Each entry holds its type, so no other gets that identity.
_wrappers: dict[tuple[str, int], tuple[Any, Any]] = {}


def reuse_wrapper_models() -> None:
    """The SDK builds a pydantic class around each body or event that it writes or reads, which is most of a call."""

    def create_model(name: str, *, body: tuple[Any, Any], **options: Any) -> Any:
        if (key := (name, id(body[0]))) not in _wrappers:
            _wrappers[key] = body, pydantic.create_model(name, body=body, **options)
        return _wrappers[key][1]

    serializers.create_model = create_model  # type: ignore[assignment, attr-defined]
