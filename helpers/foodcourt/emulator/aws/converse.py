"""Converse and ConverseStream: checks a request, asks the model, and holds its turn to what the request demands."""

import json
from dataclasses import replace

from foodcourt.emulator.aws import Invalid, NotEmulated
from foodcourt.emulator.aws.converse_reply import Reply
from foodcourt.emulator.aws.converse_request import (
    attachments,
    block_kinds,
    blocks,
    is_text,
    thinking,
    to_prompt,
    turn_in_progress,
)
from foodcourt.emulator.aws.converse_rules import check_request
from foodcourt.emulator.aws.foundation_models import resolve_model
from foodcourt.emulator.aws.honoured import refuse_unlisted
from foodcourt.emulator.aws.operations import AwsCall, EventStream, Handler
from foodcourt.emulator.aws.prompt_cache import check_model_caches, use_cache
from foodcourt.emulator.model.conversation import Prompt, Tool, Turn, input_tokens, tokens
from foodcourt.emulator.model.standin import stand_in
from foodcourt.emulator.tenants import Tenant
from foodcourt.json_values import Json, as_text

# AWS too does nothing with promptVariables unless the model is a managed prompt, nor with requestMetadata unless
# invocation logging is on. Neither of those can be set up here.
HONOURED = """
    modelId messages system inferenceConfig promptVariables requestMetadata outputConfig.textFormat
    toolConfig.toolChoice toolConfig.tools.toolSpec toolConfig.tools.cachePoint
    performanceConfig.latency=standard serviceTier.type=default
    additionalModelRequestFields.top_k additionalModelRequestFields.inferenceConfig.topK
"""
HONOURED_ON_CLAUDE = """
    additionalModelRequestFields.thinking.type=enabled|adaptive|disabled
    additionalModelRequestFields.thinking.budget_tokens
"""
READABLE = {"text", "json", "toolSpec", "toolUse", "toolResult", "cachePoint", "reasoningContent", "document"}
MEDIA = {"image", "video", "audio"}
DOCUMENT = "name format context source.bytes source.text source.content citations.enabled=false"
NO_THOUGHT = "A model would reason here. Food Court shows only the reasoning that a script gives it."


def converse(call: AwsCall) -> Json:
    return _reply(call).whole()


def converse_stream(call: AwsCall) -> EventStream:
    reply = _reply(call)
    call.entry["response"] = reply.body
    return EventStream(reply.events(), live=False)


def _reply(call: AwsCall) -> Reply:
    request = call.parameters
    quirks = resolve_model(request["modelId"], call.region)
    check_request(request, quirks)
    check_model_caches(request, quirks)
    refuse_unlisted("Converse", request, HONOURED + HONOURED_ON_CLAUDE if "claude" in quirks else HONOURED)
    _check_blocks_are_emulated(request, scripted=call.tenant.script is not None)
    prompt, reply_format = to_prompt(request), _reply_format(request)
    turn = call.tenant.ask(prompt)
    call.entry["meaning"] = turn.meaning()
    # A script's turns are played as they were written, so that a test can show code the worst.
    if turn.sentences or call.tenant.script is None:
        _check_strict_calls(request, turn)
        if reply_format and not turn.calls:
            turn = _in_format(call.tenant, prompt, reply_format)
    read = input_tokens(prompt)
    if in_progress := turn_in_progress(request):
        # The reasoning of turns that have ended is not read again.
        content = [block for position in in_progress for block in request["messages"][position]["content"]]
        read += tokens(*blocks(blocks(blocks(content, "reasoningContent"), "reasoningText"), "text"))
    elif thinking(request).get("type") == "enabled":
        turn = replace(turn, reasoning=turn.reasoning or NO_THOUGHT)
    return Reply(request, quirks, turn, read, use_cache(call.place, request, quirks))


def _check_blocks_are_emulated(request: Json, scripted: bool) -> None:
    """Only a script can answer what no model here can read, since it plays its turns whatever it is asked."""
    kinds = block_kinds(request)
    if refused := kinds - READABLE - MEDIA if scripted else kinds - READABLE:
        raise NotEmulated(f"a Converse block of the kind {min(refused)}")
    for document in attachments(request, "document") if "document" in kinds else ():
        refuse_unlisted("a document", document, DOCUMENT)
        if not (scripted or is_text(document)):
            raise NotEmulated(f"reading a {document.get('format', 'binary')} document")


def _reply_format(request: Json) -> Tool | None:
    """The schema of `outputConfig`, as a tool whose arguments are the reply."""
    if not (text_format := request.get("outputConfig", {}).get("textFormat")):
        return None
    given = text_format["structure"]["jsonSchema"]
    try:
        schema = json.loads(given["schema"])
    except (ValueError, RecursionError):
        raise Invalid("The schema at outputConfig.textFormat.structure.jsonSchema is not valid JSON.") from None
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise NotEmulated("an outputConfig whose schema is not of the type object")
    return Tool(given.get("name", "reply"), given.get("description", ""), schema)


def _in_format(tenant: Tenant, prompt: Prompt, reply_format: Tool) -> Turn:
    model = tenant.local_model if tenant.local_model and not tenant.script else stand_in
    arguments = model(replace(prompt, tools=[reply_format], must_call=True)).calls[0].arguments
    _check_fit(arguments, reply_format.schema, "outputConfig")
    return Turn(as_text(arguments))


def _check_strict_calls(request: Json, turn: Turn) -> None:
    for spec in blocks(request.get("toolConfig", {}).get("tools", ()), "toolSpec") if turn.calls else ():
        for each in turn.calls:
            if spec.get("strict") and each.name == spec["name"]:
                _check_fit(each.arguments, spec["inputSchema"]["json"], f"the strict tool {each.name}")


def _check_fit(value: Json, schema: Json, owner: str) -> None:
    """AWS steers the model so that it cannot leave the schema. Here a miss can only be caught afterwards."""
    # Imported late, because few requests need it.
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        Draft202012Validator.check_schema(schema)
        # An empty registry, so that a $ref to an address is never fetched.
        miss = next(Draft202012Validator(schema, registry=Registry()).iter_errors(value), None)
    except (SchemaError, Unresolvable, RecursionError):
        raise Invalid(f"The schema of {owner} is not a valid JSON Schema with local references only.") from None
    if miss:
        raise NotEmulated(f"constrained decoding, and the model missed the schema of {owner}: {miss.message[:200]}")


OPERATIONS: dict[str, Handler] = {"Converse": converse, "ConverseStream": converse_stream}
