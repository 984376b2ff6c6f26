"""Scores the stand-in: `python -m tests.emulator.standin.measure`.

It has been tuned to every set here, so these scores only guard against regressions.
"""

import ast
import json
import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from foodcourt.emulator.model.conversation import Message, Prompt, Tool, ToolResult
from foodcourt.emulator.model.english import stem
from foodcourt.emulator.model.standin import stand_in
from foodcourt.emulator.model.tools import profile_of
from foodcourt.kitchen import Kitchen, KitchenError, load_menu
from foodcourt.paths import DATA

HERE = Path(__file__).parent
MENU = load_menu(DATA / "menu.toml")


@dataclass(frozen=True)
class Case:
    turns: list
    # Calls, or a label such as "ask".
    expected: object
    tools: list
    acts: set = field(default_factory=set)
    # What each tool returns. The food court's tools have a real kitchen instead.
    results: dict = field(default_factory=dict)
    kind: str = ""
    # The stand-in is known to get it wrong. A blind set says how.
    missed: bool | str = False

    @property
    def request(self):
        return "|".join(self.turns)


def tool(line):
    name, parameters, description = re.fullmatch(r"!?(\w+)\((.*?)\) (.*)", line).groups()
    properties, required = {}, []
    for key, optional, type_, note in re.findall(r'(\w+)(\??): ([\w|-]+)(?: "(.*?)")?', parameters):
        schema = {"type": "string", "enum": type_.split("|")} if "|" in type_ else {"type": type_}
        if type_ in ("strings", "numbers"):
            schema = {"type": "array", "items": {"type": type_[:-1]}}
        properties[key] = schema | ({"description": note} if note else {})
        required += [] if optional else [key]
    return Tool(name, description, {"type": "object", "properties": properties, "required": required})


def calls(text):
    nodes = ast.parse(f"[{text}]", mode="eval").body.elts
    return [(node.func.id, {k.arg: ast.literal_eval(k.value) for k in node.keywords}) for node in nodes]


def load(name, *, with_neighbours=True):
    """Each case is offered the tools of its own domain, and of the next."""
    text = (HERE / name).read_text(encoding="utf-8")
    domains = [part.strip().splitlines() for part in re.split(r"^\[\w+\]$", text, flags=re.M)[1:]]
    tools = [[tool(line) for line in lines if " => " not in line] for lines in domains]
    return [
        Case(
            request.removeprefix("~ ").split("|"),
            calls(label) if "(" in label else label,
            own + others if with_neighbours else own,
            {tool(line).name for line in lines if line.startswith("!")},
            missed=request.startswith("~ "),
        )
        for lines, own, others in zip(domains, tools, tools[1:] + tools[:1], strict=True)
        for request, label in (line.split(" => ") for line in lines if " => " in line)
    ]


def load_blind(name):
    data = json.loads((HERE / "blind" / f"{name}.json").read_text(encoding="utf-8"))
    return [
        Case(
            case["turns"],
            [(call["name"], call["arguments"]) for call in case["expected"]],
            [Tool(each["name"], each["description"], each["schema"]) for each in tools],
            {each["name"] for each in tools if each["acts"]},
            {each["name"]: each["result"] for each in tools},
            case["kind"],
            case.get("missed", False),
        )
        for case in data["cases"]
        for tools in [data["trades"][case["trade"]]["tools"]]
    ]


def load_tool_list(name):
    """Each labelled tool of a list or a blind set, and whether the stand-in takes it to act."""
    data = json.loads(
        (HERE / ("blind" if name in BLIND else "tool_lists") / f"{name}.json").read_text(encoding="utf-8")
    )
    for each in [tool for trade in data["trades"].values() for tool in trade["tools"]] if name in BLIND else data:
        schema = each.get("schema") or {"properties": {key: {"type": kind} for key, kind in each["parameters"].items()}}
        yield each, profile_of(Tool(each["name"], each["description"], schema)).acts


def tool_figures(name):
    counts = Counter((each["acts"], acts) for each, acts in load_tool_list(name))
    return "; ".join(
        f"{counts[acts, acts]} of {counts[acts, True] + counts[acts, False]} tools that {kind} known to"
        for acts, kind in ((True, "act"), (False, "read"))
    )


def outcome(case, must_call=False):
    """The first turn only."""
    turn = stand_in(Prompt([Message("user", case.request)], case.tools, must_call=must_call))
    if turn.calls:
        return [(call.name, call.arguments) for call in turn.calls]
    return "ask" if turn.says("asks") else "nothing"


def folded(value):
    if isinstance(value, dict):
        return {key: folded(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [folded(inner) for inner in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.casefold() if isinstance(value, str) else value


def exact(case):
    return folded(outcome(case)) == folded(case.expected)


def forced(cases):
    single = [case for case in cases if isinstance(case.expected, list) and len(case.expected) == 1]
    return [outcome(case, must_call=True)[0][0] == case.expected[0][0] for case in single]


def converse(tools, texts, run):
    """The calls of each round that followed the last text, the last turn, and the history."""
    history = []
    for text in texts:
        history.append(Message("user", text))
        rounds = []
        while (turn := stand_in(Prompt(history, tools))).calls:
            rounds.append([(call.name, call.arguments) for call in turn.calls])
            assert len(rounds) < 6
            made = tuple(replace(call, id=str(at)) for at, call in enumerate(turn.calls))
            history.append(Message("assistant", calls=made))
            history.append(Message("user", results=tuple(result_of(call, run) for call in made)))
        history.append(Message("assistant", turn.text))
    return rounds, turn, history


def result_of(call, run):
    try:
        return ToolResult(call.id, run(call))
    except KitchenError as error:
        return ToolResult(call.id, str(error), failed=True)


def play(case):
    """The calls that the last message led to, and the last turn."""
    kitchen = Kitchen(menu=MENU)

    def run(call):
        if set(Kitchen.TOOLS) <= {each.name for each in case.tools}:
            return kitchen.run(call.name, call.arguments)
        return case.results.get(call.name, "Done.")

    rounds, turn, _ = converse(case.tools, case.turns, run)
    return [call for round_ in rounds for call in round_], turn


def as_understood(call, tools):
    """Text has no case or plural, a default or a false flag counts as none, and a dish is what the kitchen finds."""
    name, arguments = call
    fields = next(each.schema.get("properties", {}) for each in tools if each.name == name)
    arguments = {key: value for key, value in arguments.items() if value != fields.get(key, {}).get("default")}
    arguments = {key: value for key, value in folded(arguments).items() if value is not False}
    with suppress(KeyError, KitchenError):
        arguments["dish"] = Kitchen(menu=MENU).calculate_price(arguments["dish"], 1)["dish"]
    return name, {key: plainly(value) if isinstance(value, str) else value for key, value in arguments.items()}


def plainly(text):
    """A whole date is the same in either spelling."""
    with suppress(ValueError):
        return datetime.strptime(text, "%d %B %Y").date().isoformat()
    return stem(text)


def verdict(case):
    """A wrong act is one that is not in the label, or the label's acts made in part with no word of the rest."""
    made, turn = play(case)
    made = [as_understood(call, case.tools) for call in made]
    expected = [as_understood(call, case.tools) for call in case.expected] if isinstance(case.expected, list) else []
    acts, due = (sorted(repr((n, sorted(a.items()))) for n, a in each if n in case.acts) for each in (made, expected))
    if acts and acts != due and not (turn.says("asks") and Counter(acts) < Counter(due)):
        return "wrong act"
    served = all(call in made for call in expected) and (case.expected != "confirm" or turn.says("confirms"))
    return "right" if served else "not served"


def figures(cases):
    verdicts = [verdict(case) for case in cases]
    plain = [each == "right" for case, each in zip(cases, verdicts, strict=True) if case.kind == "plain"]
    return (
        f"{verdicts.count('wrong act')} wrong acts in {len(cases)}; {sum(plain)} of {len(plain)} plain requests served"
    )


CASES, DOMAINS = load("cases.txt"), load("domains.txt")
CONVERSATIONS = [case for name in ("conversations.txt", "trades.txt") for case in load(name, with_neighbours=False)]
BLIND = sorted(path.stem for path in (HERE / "blind").glob("*.json"))
TOOL_LISTS = sorted(path.stem for path in (HERE / "tool_lists").glob("*.json"))

if __name__ == "__main__":
    for case in CASES:
        if not exact(case):
            print(case.request, "=>", outcome(case))
    for name, cases in {"cases.txt": CASES, "domains.txt": DOMAINS}.items():
        print(
            f"{name}: {sum(map(exact, cases))} of {len(cases)} exact",
            f"{sum(forced(cases))} of {len(forced(cases))} forced",
            sep="; ",
        )
    for name in sys.argv[1:] or BLIND + TOOL_LISTS:
        print(f"{name}: {tool_figures(name) if name in TOOL_LISTS else figures(load_blind(name))}")
