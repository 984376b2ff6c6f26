"""Every private name of google-genai that the course uses. The library is pinned, and a contract test holds these."""

from google.genai import _interactions as errors
from google.genai._api_client import BaseApiClient
from google.genai._base_url import set_default_base_urls
from google.genai._gaos.basesdk import AsyncBaseSDK, BaseSDK
from google.genai._gaos.google_genai import AsyncGeminiNextGenInteractions as AsyncInteractions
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
