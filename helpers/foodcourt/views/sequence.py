"""A timeline as a sequence: who takes part and where they run, and what passes between them at each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto

from foodcourt.i18n import tr, trn
from foodcourt.timeline.steps import MODEL, TOOL_CALL, TOOL_RESULTS, USER, USER_MESSAGE, Loop, Party, Step, Timeline
from foodcourt.views.view import clip

MAX_NAME = 80


class Region(IntEnum):
    """From left to right."""

    MACHINE = auto()
    OTHER_PROCESS = auto()
    AWS = auto()
    GOOGLE = auto()
    PROVIDER = auto()

    @property
    def label(self) -> str:
        return {
            Region.MACHINE: tr("Your machine"),
            Region.OTHER_PROCESS: tr("Another process"),
            Region.AWS: "AWS",
            Region.GOOGLE: "Google",
            Region.PROVIDER: tr("Model provider"),
        }[self]


class Role(Enum):
    """From left to right, within a region."""

    USER = 1
    LOOP = 2
    TOOLS = 3
    MODEL = 4


@dataclass(frozen=True)
class Lane:
    role: Role
    region: Region
    name: str
    # Its name in the food court, and what it is on this stack.
    alias: str
    detail: str


@dataclass(frozen=True)
class Message:
    """One message of the history."""

    author: Role
    summary: str


@dataclass(frozen=True)
class Arrow:
    """One step of the picture. From the loop to itself, it is a note."""

    source: Lane
    target: Lane
    label: str
    carries: Sequence[Step] = ()
    # What the step opens to, when that is more than it carries.
    refers_to: Sequence[Step] = ()
    parallel: bool = False
    # How many of the run's messages the history holds after this step.
    history: int = 0


def loop_lane(loop: Loop) -> Lane:
    region, detail = {
        Loop.YOURS: (Region.MACHINE, tr("your own code")),
        Loop.STRANDS: (Region.MACHINE, "Strands"),
        Loop.LAMBDA: (Region.AWS, tr("yours, in Lambda")),
        Loop.RUNTIME: (Region.AWS, tr("yours, in AgentCore Runtime")),
        Loop.AGENTS: (Region.AWS, "Bedrock Agents"),
        Loop.HARNESS: (Region.AWS, tr("a harness")),
        Loop.GOOGLE: (Region.GOOGLE, tr("a managed agent")),
    }[loop]
    return Lane(Role.LOOP, region, tr("Agent loop"), tr("runner"), detail)


def tool_lanes(loop: Lane) -> dict[Party, Lane]:
    """Every other party acts within the loop."""

    def kitchens(region: Region, name: str, detail: str) -> Lane:
        return Lane(Role.TOOLS, region, name, tr("kitchens"), detail)

    return {
        Party.CODE: kitchens(Region.MACHINE, tr("Tools"), tr("your functions")),
        Party.FUNCTION: kitchens(loop.region, tr("Tools"), tr("your functions")),
        Party.OTHER_AGENT: kitchens(loop.region, tr("Sub-agent"), tr("a second loop")),
        Party.MCP_SERVER: kitchens(Region.OTHER_PROCESS, tr("MCP server"), tr("its own tools")),
        Party.LAMBDA: kitchens(Region.AWS, tr("Tools"), tr("your Lambdas")),
        Party.GATEWAY_LAMBDA: kitchens(Region.AWS, tr("Tools"), tr("your Lambdas, behind a Gateway")),
        Party.KNOWLEDGE_BASE: kitchens(Region.AWS, tr("Search"), "Knowledge Base"),
        Party.SANDBOX: kitchens(Region.GOOGLE, tr("Tools"), tr("the sandbox")),
    }


# Drawn even when no tool ran, since an idle kitchen is worth seeing.
USUAL_TOOLS = {
    Loop.YOURS: Party.CODE,
    Loop.AGENTS: Party.LAMBDA,
    Loop.HARNESS: Party.GATEWAY_LAMBDA,
    Loop.GOOGLE: Party.SANDBOX,
}


@dataclass
class Round:
    """What the user or the model said, and what came of it."""

    said: list[Step] = field(default_factory=list)
    outcomes: list[Step] = field(default_factory=list)


def rounds(steps: Sequence[Step]) -> list[Round]:
    found = [Round()]
    for step in steps:
        last = found[-1]
        if step.kind in (*TOOL_RESULTS, "pause", "failure"):
            last.outcomes.append(step)
        elif step.same_reply or (not last.outcomes and (not last.said or last.said[0].ran_by == step.ran_by)):
            last.said.append(step)
        else:
            found.append(Round([step]))
    return found


class Diagram:
    """The lanes, the arrows and the history of one timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self.user = Lane(Role.USER, Region.MACHINE, tr("User"), tr("guest"), tr("asks"))
        self.loop = loop_lane(timeline.loop_runs_in)
        cloud = Region.GOOGLE if timeline.loop_runs_in is Loop.GOOGLE else Region.AWS
        provider = Region.PROVIDER if timeline.foreign_model else cloud
        self.model = Lane(Role.MODEL, provider, tr("Model"), tr("counter"), tr("only writes text"))
        self._tools = tool_lanes(self.loop)
        self._calls = {id(result): call for call, result in timeline.exchanges() if call and result}
        self._model_calls = 0
        self.messages: list[Message] = []
        self.arrows = [arrow for each in rounds(timeline.steps) for arrow in self._round(each)]

        used = [self._tools[step.ran_by] for step in timeline.steps if step.ran_by in self._tools]
        usual = self._tools[USUAL_TOOLS.get(timeline.loop_runs_in, Party.FUNCTION)]
        lanes = dict.fromkeys([self.user, self.loop, *(used or [usual]), self.model])
        self.lanes = sorted(lanes, key=lambda lane: (lane.region, lane.role.value))

    def _round(self, each: Round) -> Iterator[Arrow]:
        if each.said and each.said[0].kind == USER_MESSAGE:
            self.messages.append(Message(Role.USER, tr("user message")))
            yield self._arrow(self.user, self.loop, tr("user message"), each.said)
        elif each.said and each.said[0].ran_by == MODEL:
            yield from self._reply(each.said)
        elif each.said:
            yield self._arrow(self.loop, self.loop, tr("The service searches without asking the model."), each.said)
        results: list[Step] = []
        for step in each.outcomes:
            if step.kind in TOOL_RESULTS:
                results.append(step)
                continue
            yield from self._results(results)
            results = []
            if step.kind == "pause":
                yield self._arrow(self.loop, self.loop, _pause(step), refers_to=[step])
            else:
                yield self._arrow(self.loop, self.loop, tr("The run fails."), [step])
        if results:
            *first, last = self._results(results)
            # All the results of one reply go into one message, once the last has come.
            count = sum(step.kind in TOOL_RESULTS for step in each.outcomes)
            self.messages.append(Message(Role.TOOLS, trn("{count} tool result", "{count} tool results", count)))
            yield from (*first, replace(last, history=len(self.messages)))

    def _reply(self, said: list[Step]) -> Iterator[Arrow]:
        self._model_calls += 1
        yield self._arrow(
            self.loop, self.model, tr("model call {number}, with the whole history", number=self._model_calls)
        )
        count = sum(step.kind == TOOL_CALL for step in said)
        if count:
            self.messages.append(Message(Role.MODEL, trn("{count} tool call", "{count} tool calls", count)))
            label = trn("tool call (ticket)", "{count} tool calls in parallel (tickets)", count)
            yield self._arrow(self.model, self.loop, label, said, parallel=count > 1)
            return
        self.messages.append(Message(Role.MODEL, tr("text")))
        yield self._arrow(self.model, self.loop, tr("text, and no tool call"), said)
        if said[-1].kind == "answer":
            yield self._arrow(self.loop, self.user, tr("answer"), refers_to=said)

    def _results(self, results: list[Step]) -> Iterator[Arrow]:
        for party in dict.fromkeys(step.ran_by for step in results):
            own = [step for step in results if step.ran_by == party]
            lane, count = self._tools.get(party), len(own)
            if lane is None:
                yield self._arrow(self.loop, self.loop, _answered_in_loop(party), own)
                continue
            calls = [self._calls[id(step)] for step in own if id(step) in self._calls]
            if count == len(calls) == 1:
                label = tr("runs {tool}", tool=clip(calls[0].tool, MAX_NAME))
            else:
                label = trn("runs the tool call", "runs {count} tool calls", count)
            yield self._arrow(self.loop, lane, label, refers_to=calls, parallel=count > 1)
            label = trn("tool result (tray)", "{count} tool results (trays)", count)
            yield self._arrow(lane, self.loop, label, own, parallel=count > 1)

    def _arrow(
        self,
        source: Lane,
        target: Lane,
        label: str,
        carries: Sequence[Step] = (),
        *,
        refers_to: Sequence[Step] = (),
        parallel: bool = False,
    ) -> Arrow:
        return Arrow(source, target, label, carries, refers_to or carries, parallel, len(self.messages))


def _pause(step: Step) -> str:
    if step.ran_by == Party.STRANDS:
        return tr("Pause: an interrupt stops the loop until your code sends a response.")
    return tr(
        "Pause: {service} stops the loop until your code replies ({signal}).", service=step.ran_by, signal=step.text
    )


def _answered_in_loop(party: Party) -> str:
    if party == Party.HOOK:
        return tr("Your hook refuses the call. The tool does not run.")
    if party == Party.HOOK_OR_TOOL:
        return tr("A hook refuses the call, or the tool fails. The saved messages do not say which.")
    if party == USER:
        return tr("Your code answers the call itself, with a result or a refusal.")
    if party == Party.HARNESS:
        return tr("The harness answers the call itself.")
    return tr("{service} refuses the call. No tool runs.", service=party)
