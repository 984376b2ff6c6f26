"""A model behind an OpenAI-compatible chat server: Ollama or llama.cpp on this machine, or a paid service."""

import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from foodcourt.emulator import parent
from foodcourt.emulator.model.conversation import Message, ModelFailure, Prompt, ToolCall, Turn
from foodcourt.json_values import as_text

# boto3 gives up after 60 s and asks again, which would only queue more work and hide the cause.
TIMEOUT_SECONDS = 55
MAX_TOKENS = 2048
# For the first try at a forced call, so that a model which rambles leaves time for the second.
FORCED_TOKENS = 256
MAX_REPLY_BYTES = 4_000_000
THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class PaidUse:
    """Calls and tokens by model. Neither choosing a model again nor starting another emulator renews the limit."""

    def __init__(self) -> None:
        self._by_model: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._lock = threading.Lock()

    def restore(self, totals: dict[str, dict[str, int]]) -> None:
        with self._lock:
            self._by_model = defaultdict(Counter, {model: Counter(use) for model, use in totals.items()})

    def admit(self, model: str, limit: int) -> None:
        """Before the request is sent, so that a crash in the middle of it does not lose the count."""
        with self._lock:
            if sum(use["calls"] for use in self._by_model.values()) >= limit:
                message = (
                    f"Food Court: stopped after {limit} calls in all to a model that may cost money. "
                    f"If you need more, add max_total_calls={limit * 2} to foodcourt.start(...) and run it again."
                )
                raise ModelFailure("refused", message, "budget")
            self._count(model, calls=1, input_tokens=0, output_tokens=0)

    def add(self, model: str, usage: dict[str, Any]) -> None:
        read, written = (int(usage.get(f"{side}_tokens") or 0) for side in ("prompt", "completion"))
        with self._lock:
            self._count(model, input_tokens=read, output_tokens=written)

    def _count(self, model: str, **amounts: int) -> None:
        self._by_model[model].update(amounts)
        parent.keep_for_successor(paid_use=self._by_model)

    def totals(self) -> dict[str, dict[str, int]]:
        with self._lock:
            return {model: dict(use) for model, use in self._by_model.items()}


@dataclass(frozen=True)
class LocalModel:
    url: str
    name: str
    key: str = field(repr=False)
    # Options for `requests`. A proxy's address may hold a password.
    route: dict[str, Any] = field(repr=False)
    # Calls in all. None for a model that costs nothing.
    limit: int | None
    paid_use: PaidUse

    def __call__(self, prompt: Prompt) -> Turn:
        request = {"model": self.name, "max_tokens": MAX_TOKENS, "stream": False, **_request(prompt)}
        turn = self._forced_call(request, prompt) if prompt.must_call else self._ask(request, _turn)
        if not turn.text and not turn.calls:
            raise self._failure("gave an empty answer.")
        return turn

    def _forced_call(self, request: dict[str, Any], prompt: Prompt) -> Turn:
        """Bedrock guarantees the call. Ollama ignores `tool_choice`, and llama.cpp lets a model ramble before it."""
        brief = {"tool_choice": "required", "max_tokens": min(request["max_tokens"], FORCED_TOKENS)}
        turn = self._ask(request | brief, _whole_turn)
        if not turn.calls:
            turn = self._ask(_as_json_request(request, prompt), _call_in_text)
        if not turn.calls:
            raise self._failure("had to call a tool, and did not. Is it a model that can use tools?")
        return turn

    def _ask(self, request: dict[str, Any], read: Callable[[Any], Turn]) -> Turn:
        reply = self._complete(request)
        try:
            completion = json.loads(reply)
            if self.limit is not None:
                self.paid_use.add(self.name, completion.get("usage") or {})
            return read(completion)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise self._failure(f"gave an answer that cannot be read: {self._excerpt(reply)}") from None

    def _complete(self, body: dict[str, Any]) -> bytes:
        if self.limit is not None:
            self.paid_use.admit(self.name, self.limit)
        status, reply = self._post(body)
        # OpenAI's reasoning models refuse the old name and ask for this one, which other servers may ignore.
        if status == 400 and b"max_completion_tokens" in reply:
            body["max_completion_tokens"] = body.pop("max_tokens")
            status, reply = self._post(body)
        if status in (401, 403):
            # Not quoted: services repeat a part of the key that they refuse.
            raise self._failure(f"refused the request with HTTP {status}. Check FOODCOURT_LOCAL_MODEL_KEY.")
        if status != 200:
            raise self._failure(f"answered with HTTP {status}: {self._excerpt(reply)}")
        return reply

    def _post(self, body: dict[str, Any]) -> tuple[int, bytes]:
        # Late, because most emulators never have such a model.
        import requests
        import urllib3

        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        # A redirect would take the words, and perhaps the key, somewhere that the learner did not choose.
        options = {"timeout": TIMEOUT_SECONDS, "allow_redirects": False, "stream": True, **self.route}
        try:
            with requests.Session() as session:
                session.trust_env = False
                with session.post(f"{self.url}/chat/completions", json=body, headers=headers, **options) as response:
                    return response.status_code, response.raw.read(MAX_REPLY_BYTES, decode_content=True)
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            advice = "Let it finish loading, or use a smaller one."
            raise self._failure(f"took over {TIMEOUT_SECONDS} s. {advice}") from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise self._failure(f"cannot be reached ({type(error).__name__}). Is its server running?") from None

    def _excerpt(self, reply: bytes) -> str:
        text = reply.decode(errors="replace")
        return repr((text.replace(self.key, "<key>") if self.key else text)[:300])

    def _failure(self, what: str) -> ModelFailure:
        # "refused", so that the learner hears at once, and not after the SDK's retries.
        return ModelFailure("refused", f"Food Court: the model {self.name} at {self.url} {what}")


def _request(prompt: Prompt) -> dict[str, Any]:
    messages = [{"role": "system", "content": prompt.system}] if prompt.system else []
    request: dict[str, Any] = {"messages": messages + [each for message in prompt.messages for each in _chat(message)]}
    if prompt.tools:
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in prompt.tools]
        request["tools"] = [{"type": "function", "function": function} for function in functions]
    return {**request, **prompt.sampling}


def _as_json_request(request: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
    """The call as a reply that must fit a schema, which servers do enforce."""
    calls = [
        {
            "type": "object",
            "description": tool.description,
            "properties": {"name": {"const": tool.name}, "arguments": tool.schema},
            "required": ["name", "arguments"],
        }
        for tool in prompt.tools
    ]
    schema: dict[str, Any] = {"type": "object", "properties": {"call": {"anyOf": calls}}, "required": ["call"]}
    # A tool's references begin at the top of its schema, which is now the top of this one.
    schema["$defs"] = {name: each for tool in prompt.tools for name, each in tool.schema.get("$defs", {}).items()}
    asking = {"role": "user", "content": f"Reply with one tool call, as JSON that fits this schema: {as_text(schema)}"}
    return {name: value for name, value in request.items() if name != "tools"} | {
        "messages": [*request["messages"], asking],
        "response_format": {"type": "json_schema", "json_schema": {"name": "tool_call", "schema": schema}},
    }


def _chat(message: Message) -> Iterator[dict[str, Any]]:
    for result in message.results:
        # This format has no flag for a failed call.
        content = f"Error: {as_text(result.content)}" if result.failed else as_text(result.content)
        yield {"role": "tool", "tool_call_id": result.call_id, "content": content}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_text(call.arguments)}}
        for call in message.calls
    ]
    if message.text or calls:
        yield {"role": message.role, "content": message.text, **({"tool_calls": calls} if calls else {})}


def _turn(reply: Any) -> Turn:
    choice = reply["choices"][0]
    text = THINKING.sub("", choice["message"].get("content") or "").strip()
    calls = tuple(_call(each["function"]) for each in choice["message"].get("tool_calls") or ())
    # Raises on NaN and on half a surrogate pair, which no service could send on.
    json.dumps([text, [(call.name, call.arguments) for call in calls]], allow_nan=False, ensure_ascii=False).encode()
    return Turn(text, calls, "max_tokens" if choice.get("finish_reason") == "length" else None)


def _whole_turn(reply: Any) -> Turn:
    """An empty turn for one that was cut short, whose arguments may end half-way."""
    return Turn("") if reply["choices"][0].get("finish_reason") == "length" else _turn(reply)


def _call_in_text(reply: Any) -> Turn:
    text = _whole_turn(reply).text
    if not text.startswith("{"):
        return Turn(text)
    return _turn({"choices": [{"message": {"tool_calls": [{"function": json.loads(text)["call"]}]}}]})


def _call(function: Any) -> ToolCall:
    arguments = function.get("arguments") or {}
    arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    if not isinstance(arguments, dict) or not isinstance(function["name"], str) or not function["name"]:
        raise ValueError("A call needs a name and an object.")
    return ToolCall(function["name"], arguments)
