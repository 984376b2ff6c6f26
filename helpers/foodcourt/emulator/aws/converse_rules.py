"""What Bedrock refuses beyond its service model. docs/maintainers/emulator-converse.md gives the source of each rule.

Which rule wins when several fail is unknown; here it is the first in `RULES`, at its first place in the request.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from foodcourt.emulator.aws import Invalid
from foodcourt.emulator.aws.converse_request import (
    SIGNED_HERE,
    attachments,
    block_kinds,
    blocks,
    bytes_of,
    cache_points,
    extra_fields,
    sections,
    signature_of,
    thinking,
    turn_in_progress,
)
from foodcourt.json_values import Json

Faults = Iterator[str]

FROM_MODEL = "The model returned the following errors: "
NO_PREFILL = (
    f"{FROM_MODEL}This model does not support assistant message prefill. The conversation must end with a user message."
)
NO_USER_FIRST = (
    "A conversation must start with a user message. Try again with a conversation that starts with a user message."
)
DOCUMENT_NAME = re.compile(r"(?:[\w()\[\]-]|\s(?!\s))+", re.ASCII)
IMAGE_STARTS = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"(?s)RIFF....WEBP"}
MOST_CACHE_POINTS = 4
LEAST_THINKING_BUDGET = 1024
NOVA_1_OUTPUT_TOKENS = 10_000


def no_messages(request: Json) -> Faults:
    if not request.get("messages"):
        yield NO_USER_FIRST


def assistant_first(request: Json) -> Faults:
    if request["messages"][0]["role"] != "user":
        yield NO_USER_FIRST


def tool_config(request: Json) -> Faults:
    if "toolConfig" not in request:
        if any("toolUse" in b or "toolResult" in b for m in request["messages"] for b in m["content"]):
            yield "The toolConfig field must be defined when using toolUse and toolResult content blocks."
        return
    positions: dict[str, int] = {}
    for position, tool in enumerate(request["toolConfig"]["tools"]):
        if not (spec := tool.get("toolSpec")):
            continue
        if (first := positions.setdefault(spec["name"], position)) != position:
            yield f"The tool {spec['name']} is already defined at toolConfig.tools.{first}."
        schema, path = spec["inputSchema"]["json"], f"toolConfig.tools.{position}.toolSpec.inputSchema.json"
        if not isinstance(schema, dict):
            yield _not_an_object(path)
        elif schema.get("type") != "object":
            yield f"The value at {path}.type must be one of the following: object."
    if (forced := request["toolConfig"].get("toolChoice", {}).get("tool")) and forced["name"] not in positions:
        yield f"The tool {forced['name']} at toolConfig.toolChoice.tool is not defined in toolConfig.tools."


def forced_tool(request: Json) -> Faults:
    for kind in _forcing(request):
        field = f"toolConfig.toolChoice.{kind}"
        yield f"This model doesn't support the {field} field. Remove {field} and try again."


def history(request: Json) -> Faults:
    waiting: list[str] = []
    for position, message in enumerate(request["messages"]):
        content, path = message["content"], f"messages.{position}.content"
        if not content:
            yield (
                f"The content field in the Message object at messages.{position} is empty. "
                "Add a ContentBlock object to the content field and try again."
            )
        for index, block in enumerate(content):
            yield from _block(block, message["role"], f"{path}.{index}")
        if (results := _ids(content, "toolResult")) != waiting:
            yield from _results_match_calls(results, waiting, path)
        waiting = _ids(content, "toolUse")
        if repeated := _repeated(waiting):
            yield f"The toolUse blocks at {path} contain duplicate Ids: {repeated}"
    if waiting:
        yield from _results_match_calls([], waiting, f"messages.{len(request['messages'])}.content")


def documents(request: Json) -> Faults:
    names = [document["name"] for document in attachments(request, "document")]
    if not all(map(DOCUMENT_NAME.fullmatch, names)):
        yield (
            "The document file name can only contain alphanumeric characters, whitespace characters, hyphens, "
            "parentheses, and square brackets. The name can't contain more than one consecutive whitespace character."
        )
    if _repeated(names):
        yield "Messages can't contain duplicate document names. Rename the document and retry your request."
    if any(blocks(m["content"], "document") and not blocks(m["content"], "text") for m in request["messages"]):
        yield "A text block must be included when using documents. Add a text block and retry your request."


def images(request: Json) -> Faults:
    for image in attachments(request, "image"):
        if "bytes" in image["source"] and not re.match(IMAGE_STARTS[image["format"]], bytes_of(image)):
            yield f"The detected file MIME type does not match the expected type image/{image['format']}."


def cache_point_placement(request: Json) -> Faults:
    for _, content in sections(request):
        for before, block in pairwise([{}, *content]):
            if "cachePoint" in block and (not before or "cachePoint" in before):
                yield "There is nothing available to cache. Please remove the invalid cache point and try again."
            if "cachePoint" in block and "reasoningContent" in before:
                yield "Cache point cannot be inserted after reasoning block. Please remove the invalid cache point."
    points = cache_points(request)
    if len(points) > MOST_CACHE_POINTS:
        yield f"A maximum of {MOST_CACHE_POINTS} cache points may be provided. Found {len(points)}."
    if any(later.get("ttl") == "1h" and earlier.get("ttl") != "1h" for earlier, later in pairwise(points)):
        yield "A cache point with a ttl of 1h must not come after one with a ttl of 5m."


def cache_point_after_document(request: Json) -> Faults:
    for position, message in enumerate(request["messages"]):
        for index, (before, block) in enumerate(pairwise(message["content"]), start=1):
            if "cachePoint" in block and before.get("document", {}).get("format", "pdf") != "pdf":
                yield f"{FROM_MODEL}messages.{position}.content.{index}.type: Field required"


def cache_for_an_hour(request: Json) -> Faults:
    if any(point.get("ttl") == "1h" for point in cache_points(request)):
        yield "This model doesn't support a cache point with a ttl of 1h."


def extraneous_keys(request: Json) -> Faults:
    malformed = "Malformed input request: #{}: extraneous key [{}] is not permitted, please reformat your input."
    for position, tool in enumerate(request.get("toolConfig", {}).get("tools", ())):
        if "cachePoint" in tool:
            yield malformed.format(f"/toolConfig/tools/{position - 1}", "cachePoint")
    for key in ("top_k", "thinking"):
        if key in extra_fields(request):
            yield malformed.format("", key)


def over_10000_tokens(request: Json) -> Faults:
    if request.get("inferenceConfig", {}).get("maxTokens", 0) > NOVA_1_OUTPUT_TOKENS:
        yield f"The maximum tokens you requested exceeds the model limit of {NOVA_1_OUTPUT_TOKENS}."


def temperature(request: Json) -> Faults:
    if "temperature" in request.get("inferenceConfig", {}):
        yield f"{FROM_MODEL}`temperature` is deprecated for this model."


def temperature_with_top_p(request: Json) -> Faults:
    if {"temperature", "topP"} <= request.get("inferenceConfig", {}).keys():
        yield f"{FROM_MODEL}`temperature` and `top_p` cannot both be specified for this model. Please use only one."


def prefill(request: Json) -> Faults:
    if request["messages"][-1]["role"] == "assistant":
        yield NO_PREFILL


def whitespace(request: Json) -> Faults:
    if any(text.isspace() for message in request["messages"] for text in blocks(message["content"], "text")):
        yield f"{FROM_MODEL}messages: text content blocks must contain non-whitespace text"


def text_after_call(request: Json) -> Faults:
    for position, message in enumerate(request["messages"]):
        if "text" in message["content"][-1] and (ids := _ids(message["content"], "toolUse")):
            yield (
                f"{FROM_MODEL}messages.{position}: `tool_use` ids were found without `tool_result` blocks "
                f"immediately after: {', '.join(ids)}."
            )


def text_after_call_as_prefill(request: Json) -> Faults:
    return (NO_PREFILL for _ in text_after_call(request))


def thinking_settings(request: Json) -> Faults:
    settings, config = thinking(request), request.get("inferenceConfig", {})
    if not settings:
        return
    if "type" not in settings:
        yield f"{FROM_MODEL}thinking.type: Field required"
    if _forcing(request):
        yield f"{FROM_MODEL}Thinking may not be enabled when tool_choice forces tool use."
    if config.get("temperature", 1) != 1 or "top_k" in extra_fields(request):
        yield f"{FROM_MODEL}`temperature` may only be set to 1, and `top_k` not at all, when thinking is enabled."
    if settings.get("type") == "enabled":
        budget = settings.get("budget_tokens")
        if not isinstance(budget, int) or budget < LEAST_THINKING_BUDGET:
            yield f"{FROM_MODEL}thinking.budget_tokens should be greater than or equal to {LEAST_THINKING_BUDGET}"
        elif config.get("maxTokens", budget + 1) <= budget:
            yield f"{FROM_MODEL}`max_tokens` must be greater than `thinking.budget_tokens`."


def reasoning_blocks(request: Json) -> Faults:
    for position, message in enumerate(request["messages"]):
        for thought in blocks(blocks(message["content"], "reasoningContent"), "reasoningText"):
            if not (signature := thought.get("signature")):
                yield f"{FROM_MODEL}messages.{position}.content: thinking.signature: Field required"
            # A history that was saved from the real service holds signatures that cannot be checked here.
            elif signature.startswith(SIGNED_HERE) and signature != signature_of(thought["text"]):
                yield f"{FROM_MODEL}messages.{position}.content: Invalid `signature` in `thinking` block"
    if thinking(request).get("type") == "enabled":
        for position in turn_in_progress(request)[:1]:
            if "reasoningContent" not in (first := request["messages"][position]["content"][0]):
                yield (
                    f"{FROM_MODEL}messages.{position}.content.0.type: Expected `thinking` or `redacted_thinking`, but "
                    f"found `{'tool_use' if 'toolUse' in first else 'text'}`. When `thinking` is enabled, a final "
                    "`assistant` message must start with a thinking block."
                )


class Rule(NamedTuple):
    faults: Callable[[Json], Faults]
    # The models that it holds for, as a key of [quirks] in data/models.toml. None is every model.
    quirk: str | None = None
    # The kind of block that it is about. A request with none is spared a pass through its history.
    block: str | None = None


RULES = (
    Rule(no_messages),
    Rule(assistant_first, "needs_user_first"),
    Rule(tool_config),
    Rule(forced_tool, "refuses_forced_tool"),
    Rule(history),
    Rule(documents, block="document"),
    Rule(images, block="image"),
    Rule(cache_point_placement, block="cachePoint"),
    Rule(cache_for_an_hour, "caches_five_minutes_only", block="cachePoint"),
    Rule(over_10000_tokens, "writes_10000_tokens"),
    # The rest come from the model's provider, after Bedrock has let the request through.
    Rule(extraneous_keys, "nova"),
    Rule(cache_point_after_document, "claude", block="cachePoint"),
    Rule(temperature, "refuses_temperature"),
    Rule(temperature_with_top_p, "refuses_temperature_with_top_p"),
    Rule(prefill, "refuses_prefill"),
    Rule(whitespace, "refuses_whitespace"),
    Rule(text_after_call_as_prefill, "reads_text_after_call_as_prefill"),
    Rule(text_after_call, "refuses_text_after_call"),
    Rule(thinking_settings, "claude"),
    Rule(reasoning_blocks, "claude"),
)


def check_request(request: Json, quirks: frozenset[str]) -> None:
    kinds = block_kinds(request)
    for faults, quirk, block in RULES:
        if (quirk is None or quirk in quirks) and (block is None or block in kinds):
            for fault in faults(request):
                raise Invalid(fault)


def _block(block: Json, role: str, path: str) -> Faults:
    if block.get("text") == "":
        yield (
            f"The text field in the ContentBlock object at {path} is blank. Add text to the text field, and try again."
        )
    elif "reasoningContent" in block and role != "assistant":
        yield "User messages cannot contain reasoning content. Please remove the reasoning content and try again."
    elif ("image" in block or "document" in block) and role != "user":
        yield f"The image or document at {path} is not in a user message."
    elif use := block.get("toolUse"):
        if role != "assistant":
            yield "User messages cannot contain tool uses. Please remove the tool uses and try again."
        if not isinstance(use["input"], dict):
            yield _not_an_object(f"{path}.toolUse.input")
    elif result := block.get("toolResult"):
        if role != "user":
            yield "Assistant messages cannot contain tool results. Send them in a user message."
        if result.get("status") == "error" and all(part.get("text") == "" for part in result["content"]):
            yield f"The content field at {path}.toolResult cannot be empty when status value is error."
        for index, part in enumerate(result["content"]):
            if not isinstance(part.get("json", {}), dict):
                yield _not_an_object(f"{path}.toolResult.content.{index}.json")


def _results_match_calls(results: list[str], calls: list[str], path: str) -> Faults:
    """Bedrock wants all of a turn's results in the very next message."""
    if repeated := _repeated(results):
        yield f"The toolResult blocks at {path} contain duplicate Ids: {repeated}"
    if len(results) > len(calls):
        yield f"The number of toolResult blocks at {path} exceeds the number of toolUse blocks of previous turn."
    if missing := _without(calls, results):
        found = f", but found: {strangers}" if (strangers := _without(results, calls)) else ""
        yield f"Expected toolResult blocks at {path} for the following Ids: {missing}{found}"


def _forcing(request: Json) -> list[str]:
    return [kind for kind in request.get("toolConfig", {}).get("toolChoice", {}) if kind != "auto"]


def _not_an_object(path: str) -> str:
    return f"The format of the value at {path} is invalid. Provide a json object for the field and try again."


def _ids(content: list[Json], kind: str) -> list[str]:
    return [block[kind]["toolUseId"] for block in content if kind in block]


def _repeated(ids: list[str]) -> str:
    return ", ".join(each for each, count in Counter(ids).items() if count > 1) if len(ids) > 1 else ""


def _without(ids: list[str], others: Iterable[str]) -> str:
    known = set(others)
    return ", ".join(each for each in ids if each not in known)
