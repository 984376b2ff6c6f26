"""Reads a Converse request: its parts, and the conversation that it holds."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from foodcourt.emulator.aws import Invalid
from foodcourt.emulator.model.conversation import Message, Prompt, Tool, ToolCall, ToolResult
from foodcourt.json_values import Json, as_text

SIGNED_HERE = "FoodCourt"
TEXT_FORMATS = ("txt", "md", "csv", "html")


def blocks(content: Iterable[Json], kind: str) -> list[Any]:
    """The values of the blocks of one kind."""
    return [block[kind] for block in content if kind in block]


def sections(request: Json) -> Iterator[tuple[str, list[Json]]]:
    """Each list of blocks, with "tools", "system" or its message's role, in the order that the model reads them."""
    yield "tools", request.get("toolConfig", {}).get("tools", [])
    yield "system", request.get("system", [])
    for message in request.get("messages", ()):
        yield message["role"], message["content"]


def block_kinds(request: Json) -> set[str]:
    """Of all the sections' blocks, and of those in tool results."""
    content = [block for _, section in sections(request) for block in section]
    content += [part for result in blocks(content, "toolResult") for part in result["content"]]
    return set().union(*content)


def cache_points(request: Json) -> list[Json]:
    return [block["cachePoint"] for _, content in sections(request) for block in content if "cachePoint" in block]


def attachments(request: Json, kind: str) -> list[Json]:
    """The images or the documents, those in tool results included."""
    content = [block for message in request["messages"] for block in message["content"]]
    return blocks([*content, *(part for result in blocks(content, "toolResult") for part in result["content"])], kind)


def bytes_of(attachment: Json) -> bytes:
    try:
        return base64.b64decode(attachment["source"]["bytes"], validate=True)
    except ValueError:
        raise Invalid("The bytes of an image or a document are not base64.") from None


def is_text(document: Json) -> bool:
    return "bytes" not in document["source"] or document.get("format") in TEXT_FORMATS


def extra_fields(request: Json) -> Json:
    fields = request.get("additionalModelRequestFields") or {}
    if not (
        isinstance(fields, dict)
        and isinstance(fields.get("thinking", {}), dict)
        and isinstance(fields.get("inferenceConfig", {}), dict)
    ):
        raise Invalid("The format of the value at additionalModelRequestFields is invalid. Provide a json object.")
    return fields


def thinking(request: Json) -> Json:
    """Claude's settings for reasoning. Empty when it is off."""
    settings = extra_fields(request).get("thinking", {})
    return {} if settings.get("type") == "disabled" else settings


def signature_of(reasoning: str) -> str:
    return SIGNED_HERE + base64.b64encode(hashlib.sha256(reasoning.encode(errors="replace")).digest()).decode()[:16]


def turn_in_progress(request: Json) -> list[int]:
    """The positions of the assistant's messages since the user last wrote anything but tool results."""
    positions: list[int] = []
    for position in reversed(range(len(request["messages"]))):
        message = request["messages"][position]
        if message["role"] == "assistant":
            positions.append(position)
        elif message["role"] == "user" and not blocks(message["content"], "toolResult"):
            break
    return positions[::-1]


def sampling(request: Json) -> dict[str, float]:
    config, extra = request.get("inferenceConfig", {}), extra_fields(request)
    top_k = extra.get("top_k", extra.get("inferenceConfig", {}).get("topK"))
    given = {"temperature": config.get("temperature"), "top_p": config.get("topP"), "top_k": top_k}
    return {name: value for name, value in given.items() if value is not None}


def to_prompt(request: Json) -> Prompt:
    config = request.get("toolConfig", {})
    choice = config.get("toolChoice", {})
    tools = [
        Tool(spec["name"], spec.get("description", ""), spec["inputSchema"]["json"])
        for spec in blocks(config.get("tools", ()), "toolSpec")
        if "tool" not in choice or spec["name"] == choice["tool"]["name"]
    ]
    system = blocks(request.get("system", ()), "text")
    messages = []
    for message in request["messages"]:
        if message["role"] == "system":
            system += blocks(message["content"], "text")
        else:
            messages.append(to_message(message))
            # Beside the instructions, so that a document's words are not taken for the user's request.
            system += map(_document_text, blocks(message["content"], "document"))
    must_call = bool(tools) and ("any" in choice or "tool" in choice)
    return Prompt(messages, tools, "\n".join(system), must_call, sampling=sampling(request))


def to_message(message: Json) -> Message:
    texts, calls, results = [], [], []
    for block in message["content"]:
        if "text" in block:
            texts.append(block["text"])
        elif use := block.get("toolUse"):
            calls.append(ToolCall(use["name"], use["input"], use["toolUseId"]))
        elif result := block.get("toolResult"):
            results.append(_to_result(result))
    return Message(message["role"], "\n".join(texts), tuple(calls), tuple(results))


def _to_result(result: Json) -> ToolResult:
    parts = [block[kind] for block in result["content"] for kind in ("text", "json") if kind in block]
    parts += map(_document_text, blocks(result["content"], "document"))
    content = parts[0] if len(parts) == 1 else "\n".join(map(as_text, parts))
    return ToolResult(result["toolUseId"], content, failed=result.get("status") == "error")


def _document_text(document: Json) -> str:
    source = document["source"]
    if "bytes" in source:
        text = bytes_of(document).decode("utf-8-sig", errors="replace") if is_text(document) else ""
    else:
        text = "\n".join(blocks([source, *source.get("content", ())], "text"))
    return "\n".join(filter(None, [f"Document {document['name']}:", document.get("context"), text]))
