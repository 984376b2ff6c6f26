"""The stand-in as a managed agent: it chooses a skill and follows it, or else uses the caller's functions."""

import posixpath
import re
import shlex
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from foodcourt.emulator.model import english, weights
from foodcourt.emulator.model.choosing import about
from foodcourt.emulator.model.clauses import clauses_in
from foodcourt.emulator.model.conversation import Message, Prompt, Tool, ToolCall, ToolResult, Turn
from foodcourt.emulator.model.english import content_stems
from foodcourt.emulator.model.languages import is_foreign, pairs, read
from foodcourt.emulator.model.results import say, spoken
from foodcourt.emulator.model.shelf import BUILT_IN, Shelf, Skill, body_of
from foodcourt.emulator.model.skill_text import commands_in, fill_command, fill_reply, placeholders_in, reply_in
from foodcourt.emulator.model.standin import MEMORY, replies_for, stand_in
from foodcourt.emulator.model.tokens import LONGEST_TEXT
from foodcourt.emulator.model.tools import Profile, profile_of, rank, topic
from foodcourt.json_values import as_text

# The general stand-in takes greetings and thanks for small talk, but a skill may well be about them.
SMALL_TALK = [
    re.compile(pattern, re.I)
    for pattern in (
        r"\b(hello|hi|hey|greet\w*|good (morning|afternoon|evening)|hola|bonjour|hallo)\b"
        r"|안녕|인사|こんにちは|こんばんは|おはよう|挨拶|あいさつ|你好",
        r"\b(thank\w*|gratitude|merci|gracias|danke)\b|감사|고마|고맙|ありがとう|お礼|谢谢",
        r"\b((good-?)?bye|farewell|see you)\b",
    )
]
SHORTEST_ROOT = 5
NUMERIC = re.compile(r"(^|[_-])(quantity|qty|count|number|amount|n|portions|servings|many)$", re.I)
URL = re.compile(r"https?://[^\s<>\"'`]*[\w/]")
PATH = re.compile(
    r"\b(list|read|show|open|view|print)\b[^/\n]{0,40}?(?<![\w.])([\w.-]*/[\w./-]*\w|[\w-]+\.[a-z]+\b)", re.I
)
LONGEST_REQUEST = 8000
NO_LLM = "I am a stand-in, not an LLM"

# Yields a call, is sent its result, and ends with the last turn.
Plan = Generator[ToolCall, ToolResult, Turn]


@lru_cache(maxsize=8)
def _index(skills: tuple[Skill, ...]) -> dict[Profile, tuple[Skill, frozenset[str], set[str]]]:
    """Each skill's profile, stems and pairs. The caches of single words are too small for thousands of skills."""
    texts = {skill: f"{skill.name} {skill.description}" for skill in skills}
    return {profile_of(Tool(s.name, s.description, {})): (s, content_stems(t), pairs(t)) for s, t in texts.items()}


def best_skill(request: str, skills: tuple[Skill, ...], functions: Sequence[Tool]) -> Skill | None:
    """None if no skill fits, or if one of the caller's functions fits better."""
    index, rivals, tokens = _index(skills), [profile_of(tool) for tool in functions], read(request)
    wanted = {word: weight for clause in clauses_in(tokens) for word, weight in about(clause).items()} | topic(tokens)
    # Nearly every description says "shows", or "when a guest asks".
    wanted = {word: wanted[word] for word in wanted if word not in english.SPEAKING | {"show"}}
    ranks = rank([*index, *rivals], wanted)
    roots = {word[:SHORTEST_ROOT] for word in wanted if len(word) >= SHORTEST_ROOT}
    talks, unspaced, scores = [talk for talk in SMALL_TALK if talk.search(request)], pairs(request), {}
    for profile, (skill, stems, its_pairs) in index.items():
        # The stemmer keeps "deliver" and "delivery" apart.
        related = any(word[:SHORTEST_ROOT] in roots for word in stems - wanted.keys())
        scores[skill] = ranks[profile] + len(unspaced & its_pairs) or weights.ENOUGH_FOR_SKILL * related
        if talk := next((talk for talk in talks if talk.search(f"{skill.name} {skill.description}")), None):
            # "Hello, two teas please" is about tea.
            only_talk = len(content_stems(talk.sub("", request[:LONGEST_TEXT]))) < 2
            scores[skill] = weights.ENOUGH_FOR_SKILL + (scores[skill] if only_talk else 0)
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= max([weights.ENOUGH_FOR_SKILL, *map(ranks.__getitem__, rivals)]) else None


def values_for(commands: Sequence[str], skill: Skill, dialogue: Sequence[Message]) -> list[dict[str, Any]] | Turn:
    """A set of values for each time that the commands must run, or what to say instead. A skill acts as a tool does."""
    names = placeholders_in(commands)
    properties = {name: {"type": "integer" if NUMERIC.search(name) else "string"} for name in names}
    tool = Tool(skill.name, skill.description, {"type": "object", "properties": properties, "required": names})
    profile = profile_of(tool)
    if commands and {clause.mood for clause in clauses_in(read(dialogue[0].text))} == {"hedge"}:
        return spoken([say("no_request")], replies_for(dialogue[0].text))
    # With no values to take, it is held back only by words about its own act: "Has it been refunded?"
    own = profile.verbs & english.ACTING - english.LIGHT
    if not names and not (commands and profile.acts and own & {token.stem for token in read(dialogue[0].text)}):
        return [{}]
    turn = stand_in(Prompt(dialogue, [tool]))
    if not turn.calls and (profile.acts or turn.says("asks")):
        return turn
    calls = turn.calls or stand_in(Prompt(dialogue, [tool], must_call=True)).calls
    if missing := [name for name in names if not all(call.arguments.get(name) for call in calls)]:
        questions = [say("asks"), *(say("which_value", name=name) for name in missing)]
        return spoken(questions, replies_for(dialogue[0].text))
    return [call.arguments for call in calls]


def folder_for(commands: Sequence[str], skill: Skill) -> str:
    """The skill's own folder, unless a path spells out the way there: `skills/stock/count.py` starts above it."""
    folder = posixpath.dirname(skill.path)
    way = re.search(rf"(?<![\w./-])((?:[.\w-]+/)*skills/{re.escape(posixpath.basename(folder))})/", " ".join(commands))
    if not way:
        return folder
    tail = f"/{posixpath.normpath(way[1])}"
    return (folder.removesuffix(tail) or "/") if folder.endswith(tail) else "."


def follow_skills(prompt: Prompt) -> Turn:
    """Replays the last few requests in order, since only its own earlier turn can tell whether it asked something."""
    messages = prompt.messages
    starts = [at for at, message in enumerate(messages) if message.role == "user" and not message.results][-MEMORY:]
    turn, first = Turn(), starts[0]
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
        follower = SkillFollower(replace(prompt, messages=messages[:end]), start)
        # An answer to a question belongs to the request that raised it, unless it asks for a skill itself.
        asks = any(clause.verb or clause.mood == "question" for clause in clauses_in(read(messages[start].text)))
        if not turn.says("asks") or (asks and follower.skill_for(messages[start].text)):
            first = start
        turn = follower.next_turn(first)
    return turn


class SkillFollower:
    """One message of the user's, and what has been done about it."""

    def __init__(self, prompt: Prompt, start: int) -> None:
        self._prompt = prompt
        messages = prompt.messages
        self._shelf = Shelf.from_prompt(prompt.system)
        self._offered = {tool.name for tool in prompt.tools}
        self._functions = [tool for tool in prompt.tools if tool.name not in BUILT_IN]
        self._own_calls = {call.id for message in messages for call in message.calls if call.name in BUILT_IN}
        self._results = [r for m in messages[start:] for r in m.results if r.call_id in self._own_calls]
        self._has_function_results = len(self._results) < sum(len(message.results) for message in messages[start:])
        self._latest = messages[start].text[:LONGEST_REQUEST]

    def next_turn(self, first: int) -> Turn:
        self._dialogue = [m for m in self._prompt.messages[first:] if not (m.calls or m.results)]
        plan = self._plan()
        try:
            call = next(plan)
            for result in self._results:
                call = plan.send(result)
        except StopIteration as end:
            return end.value
        return Turn(calls=(call,))

    def skill_for(self, request: str) -> Skill | None:
        return best_skill(request, self._shelf.skills, self._functions)

    def _plan(self) -> Plan:
        request = self._latest
        if commands := commands_in(request):
            return Turn((yield from self._run(commands, "."))[0] or "The command ran, and printed nothing.")
        skill = self.skill_for(self._dialogue[0].text)
        general = Turn() if skill else self._general()
        answered = self._functions and not general.says("cannot_follow")
        if not skill and (
            answered or self._has_function_results or general.says("recalls") or general.says("recalls_nothing")
        ):
            return general
        if not skill and (urls := URL.findall(request)):
            if "url_context" not in self._offered:
                return Turn("I cannot read web pages: I was not given the url_context tool.")
            result = yield ToolCall("url_context", {"urls": urls})
            pages = result.content if isinstance(result.content, list) else [{"content": _text_of(result)}]
            return Turn("\n".join(page["content"].strip() for page in pages))
        if (path := PATH.search(request)) and (not skill or path[2].startswith("/")):
            lists = path[1].lower() == "list"
            call = ToolCall("list_dir", {"DirectoryPath": path[2]}) if lists else _view(path[2])
            return Turn(_text_of((yield call)))
        for folder in self._shelf.folders:
            yield ToolCall("list_dir", {"DirectoryPath": folder})
        return (yield from self._follow(skill)) if skill else self._nothing_fits()

    def _follow(self, skill: Skill) -> Plan:
        result = yield _view(skill.path)
        if result.failed:
            return Turn(_text_of(result))
        body = body_of(_text_of(result))
        commands = [command for command in commands_in(body) if command not in self._offered]
        reply = reply_in(body, self._dialogue[0].text)
        if not commands and any(tool.name in body for tool in self._functions):
            return self._general()
        if not commands and not reply:
            return Turn(f"{NO_LLM}. I read the skill {skill.name}, but it has no fenced command and no quoted reply.")
        fillings = values_for(commands, skill, self._dialogue)
        if isinstance(fillings, Turn):
            return fillings
        filled = [fill_command(command, values) for values in fillings for command in commands]
        output, worked = yield from self._run(filled, folder_for(commands, skill))
        said = [output, fill_reply(reply, fillings[0]) if worked else ""]
        return Turn("\n".join(filter(None, said)) or f"I followed the skill {skill.name}. It printed nothing.")

    def _run(self, commands: Sequence[str], folder: str) -> Generator[ToolCall, ToolResult, tuple[str, bool]]:
        """What the commands printed, and whether all of them worked."""
        printed = []
        for command in commands:
            if "run_command" in self._offered:
                result = yield ToolCall("run_command", {"CommandLine": command, "Cwd": folder})
            elif "code_execution" in self._offered:
                code = command if folder == "." else f"cd {shlex.quote(folder)}\n{command}"
                result = yield ToolCall("code_execution", {"language": "bash", "code": code})
            else:
                return "I cannot run commands: I was not given the code_execution tool.", False
            failed = result.failed or (isinstance(result.content, dict) and result.content.get("ExitCode"))
            printed.append(f"The command failed: {_text_of(result)}" if failed else _text_of(result))
            if failed:
                return "\n".join(printed).strip(), False
        return "\n".join(printed).strip(), True

    def _general(self) -> Turn:
        """The general stand-in, which sees only the caller's functions."""
        messages = []
        for message in self._prompt.messages:
            calls = tuple(call for call in message.calls if call.id not in self._own_calls)
            results = tuple(result for result in message.results if result.call_id not in self._own_calls)
            if calls or results or not (message.calls or message.results):
                messages.append(Message(message.role, message.text, calls, results))
        return stand_in(replace(self._prompt, messages=messages, tools=self._functions))

    def _nothing_fits(self) -> Turn:
        names = [skill.name if skill.description else f"{skill.name} (no description)" for skill in self._shelf.skills]
        sentences = [say("no_skill"), say("skills" if names else "no_skills", skills=", ".join(names))]
        if self._functions:
            sentences.append(say("functions", tools=", ".join(tool.name for tool in self._functions)))
        sentences += [say("other_language")] if is_foreign(self._latest) else []
        sentences += [say("skill_not_loaded", problem=problem) for problem in self._shelf.problems]
        return spoken(sentences, replies_for(self._latest))


def _view(path: str) -> ToolCall:
    return ToolCall("view_file", {"AbsolutePath": path})


def _text_of(result: ToolResult) -> str:
    match result.content:
        case {"Output": str(output)}:
            return "".join(output.removeprefix("[STDOUT]\n").rsplit("\n\n[STDERR]\n", 1)).strip()
        case {"content": str(content)}:
            return content.strip()
        case {"results": entries}:
            return ", ".join(entry["name"] for entry in entries or ()) or "The folder is empty."
        case {"error": error}:
            return f"That did not work: {error}"
    return as_text(result.content).strip()
