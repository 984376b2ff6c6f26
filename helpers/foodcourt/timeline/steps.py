"""The one step type that every stack's response is turned into, and a run: its steps, with what it used."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Final, Literal

from foodcourt import catalog
from foodcourt.json_values import as_text

# Learners' answers to lesson 51 compare kinds with these strings, so two of them are the food court's words.
Kind = Literal["order", "remark", "ticket", "result", "refusal", "pause", "answer", "failure"]
USER_MESSAGE: Final = "order"
TOOL_CALL: Final = "ticket"
TOOL_RESULTS: Final = ("result", "refusal")


class Party(StrEnum):
    """Who did a step."""

    USER = "you"
    MODEL = "the model"
    CODE = "your code"
    FUNCTION = "your code, called by Strands"
    MCP_SERVER = "an MCP server"
    OTHER_AGENT = "another agent"
    LAMBDA = "your Lambda, called by AWS"
    GATEWAY_LAMBDA = "your Lambda, called by the Gateway"
    KNOWLEDGE_BASE = "the Knowledge Base, on AWS"
    SANDBOX = "Google's sandbox"
    HOOK = "your hook"
    # An error in a saved history, which does not record who made it.
    HOOK_OR_TOOL = "your hook or the tool"
    STRANDS = "Strands"
    AGENTS = "Bedrock Agents"
    HARNESS = "the harness"
    GOOGLE = "Google"


class Loop(StrEnum):
    """Where an agent loop runs."""

    YOURS = "your own while loop"
    STRANDS = "a library in your process"
    LAMBDA = "Lambda"
    RUNTIME = "AgentCore Runtime"
    AGENTS = "Bedrock Agents"
    HARNESS = "an AgentCore harness"
    GOOGLE = "Google"


USER, MODEL = Party.USER, Party.MODEL


@dataclass(frozen=True)
class Step:
    kind: Kind
    ran_by: Party
    text: str
    # The piece of the SDK's response that this step was read from.
    raw: Any = field(default=None, repr=False, compare=False)
    # Set on a tool call.
    tool: str = ""
    arguments: Any = None
    # Shared by a call and its result, on the stacks that label them.
    call_id: str = field(default="", repr=False, compare=False)
    # The model wrote this call in one reply with the call before it, though that call's result is reported first.
    same_reply: bool = field(default=False, repr=False, compare=False)


@dataclass(frozen=True)
class Timeline:
    stack: str
    loop_runs_in: Loop
    steps: tuple[Step, ...]
    # How many messages the history held before the first step.
    earlier: int = 0
    # A Strands agent may have a model of any provider.
    foreign_model: bool = False

    def exchanges(self) -> list[tuple[Step | None, Step | None]]:
        """Each tool call with its result: by id, or else in turn. Either may be missing."""
        pairs: list[tuple[Step | None, Step | None]] = []
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for step in self.steps:
            if step.kind == TOOL_CALL:
                waiting[step.call_id].append(len(pairs))
                pairs.append((step, None))
            elif step.kind in TOOL_RESULTS and waiting[step.call_id]:
                at = waiting[step.call_id].popleft()
                pairs[at] = pairs[at][0], step
            elif step.kind in TOOL_RESULTS:
                pairs.append((None, step))
        return pairs

    def ending(self) -> Step | None:
        """The answer, failure or pause that the run stopped at, if it came to one."""
        return self.steps[-1] if self.steps and self.steps[-1].kind in ("answer", "failure", "pause") else None


def tool_call(tool: str, arguments: Any, raw: Any, call_id: str = "") -> Step:
    if isinstance(arguments, dict):
        written = ", ".join(f"{key}={json.dumps(arguments[key], ensure_ascii=False, default=str)}" for key in arguments)
    else:
        written = as_text(arguments)
    return Step(TOOL_CALL, MODEL, f"{tool}({written})", raw, tool, arguments, call_id)


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int
    # None when the service reports only totals.
    model_calls: int | None = None

    @classmethod
    def of(cls, calls: Iterable[Mapping[str, int]]) -> "Usage":
        """From Bedrock's `usage` dicts, one for each model call."""
        calls = list(calls)
        read, written = (sum(call[side] for call in calls) for side in ("inputTokens", "outputTokens"))
        return cls(read, written, len(calls))


@dataclass(frozen=True)
class Run:
    timeline: Timeline
    # None when the service reported none, as after a failure.
    usage: Usage | None
    # None when the service chose the model.
    model_id: str | None = None

    @property
    def stack(self) -> str:
        return self.timeline.stack

    @property
    def cost(self) -> float | None:
        """US dollars for the tokens alone, or None if they or their price are unknown."""
        if self.usage is None or self.model_id is None:
            return None
        return catalog.cost(self.model_id, self.usage.input_tokens, self.usage.output_tokens)


@dataclass(frozen=True)
class Missing:
    """A stack that could not be run. It keeps its place in a comparison."""

    stack: str
    reason: str
