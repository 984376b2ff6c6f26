"""Timelines from a history of Converse messages, which is also what a Strands agent keeps."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from foodcourt.json_values import Json, as_text
from foodcourt.timeline.steps import (
    MODEL,
    TOOL_CALL,
    TOOL_RESULTS,
    USER,
    USER_MESSAGE,
    Loop,
    Party,
    Step,
    Timeline,
    tool_call,
)

HOSTS = (Loop.LAMBDA, Loop.RUNTIME)
# How the errors that Strands writes begin. A saved history has no other trace of who made one.
STRANDS_ERRORS = {"Error: ": Party.FUNCTION, "Tool cancelled by hook": Party.HOOK, "Unknown tool: ": Party.STRANDS}


def from_converse(messages: Iterable[Json], *, skip: int = 0) -> Timeline:
    """`skip` leaves out that many messages at the start of the history."""
    return Timeline("Converse", Loop.YOURS, tuple(message_steps(list(messages)[skip:], Party.CODE)), skip)


def from_strands(agent: Any, *, runs_on: str | None = None, skip: int = 0) -> Timeline:
    """`agent` is a Strands agent, or its messages. Only the agent can tell of hooks, pauses and MCP servers.

    `runs_on` is "Lambda" or "AgentCore Runtime", for a loop that ran there and not in this process.
    `skip` leaves out that many messages at the start of the history.
    """
    if runs_on is not None and runs_on not in HOSTS:
        raise ValueError(f"runs_on is {' or '.join(repr(host.value) for host in HOSTS)}, not {runs_on!r}.")
    steps = message_steps(list(getattr(agent, "messages", agent))[skip:], Party.FUNCTION)
    loop = Loop(runs_on or Loop.STRANDS)
    if not hasattr(agent, "event_loop_metrics"):
        return Timeline("Strands", loop, tuple(replace(step, ran_by=_saved_author(step)) for step in steps), skip)
    from strands.models import BedrockModel

    return Timeline("Strands", loop, tuple(_credited(steps, agent)), skip, not isinstance(agent.model, BedrockModel))


def message_steps(messages: Iterable[Json], tools_run_by: Party) -> Iterator[Step]:
    for message in messages:
        has_calls = any("toolUse" in block for block in message["content"])
        for block in message["content"]:
            if use := block.get("toolUse"):
                yield tool_call(use["name"], use["input"], block, use.get("toolUseId", ""))
            elif result := block.get("toolResult"):
                text = " ".join(as_text(part.get("json", part.get("text", part))) for part in result["content"])
                step = Step("result", tools_run_by, text, block, call_id=result.get("toolUseId", ""))
                yield replace(step, kind="refusal") if result.get("status") == "error" else step
            elif "text" in block and message["role"] == "user":
                yield Step(USER_MESSAGE, USER, block["text"], block)
            elif "text" in block:
                yield Step("remark" if has_calls else "answer", MODEL, block["text"], block)


def _credited(steps: Iterable[Step], agent: Any) -> Iterator[Step]:
    """The steps, with each result credited to whoever made it, and with the pauses that the messages do not show."""
    state = agent.take_snapshot(include=["interrupt_state"]).data["interrupt_state"]
    # In a pause, the results of the calls that did not have to wait are not yet in the history.
    finished = (state.get("pending_tool_execution") or {}).get("completed_tool_results", ())
    held = message_steps([{"role": "user", "content": [{"toolResult": each} for each in finished]}], Party.FUNCTION)
    steps = [*steps, *held]
    ran, paused = _call_records(_cycles_since(steps, agent))
    tools: dict[str, Any] = {}
    for are_results, group in groupby(steps, lambda step: step.kind in TOOL_RESULTS):
        if not are_results:
            said = list(group)
            tools |= {step.call_id: agent.tool_registry.registry.get(step.tool) for step in said}
            yield from said
            continue
        results = [
            replace(step, ran_by=_author(step, tools[step.call_id], ran=ran.get(step.call_id)))
            if step.call_id in tools
            else step
            for step in group
        ]
        yield from (step for step in results if step.call_id not in paused)
        if waited := [step for step in results if step.call_id in paused]:
            yield from (_pause(), *waited)
    if state["activated"]:
        yield _pause(
            interrupts=[{"name": each["name"], "reason": each["reason"]} for each in state["interrupts"].values()]
        )


def _pause(**known: object) -> Step:
    return Step("pause", Party.STRANDS, "interrupt", {"stop_reason": "interrupt", **known})


def _cycles_since(steps: list[Step], agent: Any) -> list[Any]:
    """Strands' own traces, from the cycle of the steps' first call. An agent keeps those of every conversation."""
    traces = agent.event_loop_metrics.traces
    start, unfound = len(traces), {step.call_id for step in steps if step.kind in (TOOL_CALL, *TOOL_RESULTS)}
    while unfound and start:
        start -= 1
        unfound -= _calls_asked_for(traces[start]) or set()
    return traces[start:]


def _calls_asked_for(cycle: Any) -> set[str] | None:
    """Their ids, or None if the cycle asked no model."""
    if not (replies := [trace.message for trace in cycle.children if trace.name == "stream_messages"]):
        return None
    return {step.call_id for step in message_steps(filter(None, replies), Party.FUNCTION) if step.kind == TOOL_CALL}


def _call_records(cycles: list[Any]) -> tuple[dict[str, bool], set[str]]:
    """By id, whether each call reached a tool, and those that waited in a pause. No session saves the cycles."""
    ran: dict[str, bool] = {}
    paused: set[str] = set()
    unfinished: set[str] = set()
    for cycle in cycles:
        if (calls := _calls_asked_for(cycle)) is not None:
            unfinished = calls
            ran |= dict.fromkeys(unfinished, False)
        else:
            # A cycle that asks no model has resumed the one before it.
            paused |= unfinished
        ran |= {trace.metadata["toolUseId"]: True for trace in cycle.children if "toolUseId" in trace.metadata}
        unfinished -= {trace.metadata.get("toolUseId") for trace in cycle.children if trace.message}
    return ran, paused


def _author(result: Step, tool: Any, *, ran: bool | None) -> Party:
    if ran is None:
        if (party := _saved_author(result)) is not Party.FUNCTION:
            return party
    elif result.kind == "refusal" and tool is None:
        return Party.STRANDS
    elif result.kind == "refusal" and not ran:
        return Party.HOOK
    if hasattr(tool, "mcp_tool"):
        return Party.MCP_SERVER
    return Party.OTHER_AGENT if tool and tool.tool_type == "agent" else Party.FUNCTION


def _saved_author(step: Step) -> Party:
    if step.kind != "refusal":
        return step.ran_by
    return next((party for start, party in STRANDS_ERRORS.items() if step.text.startswith(start)), Party.HOOK_OR_TOOL)
