"""What the checks of managed agents share: ways to ask one, and to read what it did."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.account import PROJECT, Account
from foodcourt.cloud.google import storage_client, vertex_client
from foodcourt.grading import Wrong
from foodcourt.i18n import tr
from foodcourt.json_values import Json

INTERACTIONS = f"/v1beta1/projects/{PROJECT}/locations/global/interactions"
# A learner's script that spins must be stopped well inside the check's own deadline.
SCRIPT_SECONDS = 2


def upload(account: Account, bucket_name: str, files: dict[str, str]) -> Json:
    """Gives a Vertex environment that has the whole bucket as its skills."""
    bucket = storage_client(account).create_bucket(bucket_name)
    for name, text in files.items():
        bucket.blob(name).upload_from_string(text)
    source = {"type": "gcs", "source": f"gs://{bucket_name}", "target": ".agent/skills"}
    return {"type": "remote", "sources": [source], "network": {"allowlist": [{"domain": "*"}]}}


def _request(words: str, environment: Any) -> Json:
    agent = catalog.base_agent("vertex")
    return {"agent": agent, "input": words, "environment": environment, "background": True, "stream": True}


def ask_vertex(account: Account, words: str, environment: Any) -> list[Any]:
    """The SDK's events of one interaction."""
    client = vertex_client(account)
    with quoting_refusals():
        return list(client.interactions.create(**_request(words, environment)))


def try_skills(account: Account, words: str, uploaded: Json, **options: Any) -> Json:
    """How an interaction ends in the environment that `upload` gave.

    No part of the answer is in this request, so it goes without Google's SDK, which takes most of a second to import.
    """
    import urllib3

    url, headers = account.emulator.url + INTERACTIONS, {"Authorization": f"Bearer {account.token}"}
    request = _request(words, uploaded) | options
    reply = urllib3.request("POST", url, json=request, headers=headers, retries=False, timeout=None)
    if reply.status != 200:
        raise _refused(reply.json())
    return last_interaction(account)


def _refused(body: Any, advice: str = "") -> Wrong:
    refusal = tr("Google refused the request: `{said}`", said=body["error"]["message"])
    return Wrong(f"{refusal} {advice}".strip())


@contextmanager
def quoting_refusals(advice: str = "") -> Iterator[None]:
    """Turn a refusal by the SDK or by Google into a verdict that quotes it."""
    from pydantic import ValidationError

    from foodcourt.cloud.google_errors import APIStatusError

    try:
        yield
    except APIStatusError as error:
        raise _refused(error.body, advice) from None
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()[-3:] if fault["loc"])
        message = tr("The SDK would not send that: `{faults}`. Compare its shape with the lesson's.", faults=faults)
        raise Wrong(message) from error


def last_interaction(account: Account) -> Json:
    """How the latest interaction ended, with all its steps."""
    return account.requests("interactions.create")[-1]["response"]


def reply_of(interaction: Json) -> str:
    outputs = [step for step in interaction["steps"] if step["type"] == "model_output"]
    return outputs[-1]["content"][0]["text"] if outputs else ""


def files_read(interaction: Json) -> list[str]:
    calls = [step for step in interaction["steps"] if step["type"] == "function_call"]
    return [call["arguments"]["AbsolutePath"] for call in calls if call["name"] == "view_file"]


def expect_loaded(account: Account, question: str) -> None:
    """In the latest interaction, the stand-in met no SKILL.md that could not be loaded."""
    for part in account.requests("interactions.create")[-1].get("meaning", ()):
        if part["kind"] == "skill_not_loaded":
            raise Wrong(
                tr("The skill was not loaded: `{problem}` {question}", problem=part["problem"], question=question)
            )
