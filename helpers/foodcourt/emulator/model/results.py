"""Finds values in earlier calls and their results, and makes sentences of them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from foodcourt.emulator.model import english, weights
from foodcourt.emulator.model.conversation import Sentence, ToolCall, ToolResult, Turn
from foodcourt.emulator.model.english import SUPERLATIVES, content_stems, name_words
from foodcourt.emulator.model.schema import DEEPEST, Field, fits
from foodcourt.emulator.model.tokens import LONGEST_TEXT, Tokens
from foodcourt.emulator.model.tools import Profile

Record = dict[str, Any]


@dataclass(frozen=True)
class Exchange:
    call: ToolCall
    result: ToolResult

    @cached_property
    def value(self) -> Any:
        return _parsed(self.result.content)

    @property
    def failed(self) -> bool:
        said = self.value if isinstance(self.value, dict) else {}
        return bool(
            self.result.failed
            or said.get("error")
            or said.get("status") in ("error", "failed")
            or said.get("success") is False
            or (isinstance(self.value, str) and self.value[:5].lower() == "error")
        )

    @cached_property
    def records(self) -> list[Record]:
        return [] if self.failed else list(_records(self.value, 0))

    @property
    def arguments(self) -> Record:
        return self.call.arguments if isinstance(self.call.arguments, dict) else {}


def flat(rounds: Sequence[Sequence[Exchange]]) -> list[Exchange]:
    return [exchange for round_ in rounds for exchange in round_]


def _parsed(content: Any) -> Any:
    if not isinstance(content, str) or content.lstrip()[:1] not in ("{", "[", '"'):
        return content
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        pass
    # A tool that returns str(a_dict) sends Python's notation.
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(content) if len(content) < 25 * LONGEST_TEXT else content
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return content


def _records(value: Any, depth: int) -> Iterator[Record]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list) and depth < DEEPEST:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _records(inner, depth + 1)


def value_in(record: Record, field: Field) -> Any:
    """The record's value for a field: `total` finds `total_usd`, and `user_id` finds `id`."""
    keys = [field.name] if field.name in record else []
    for key in [] if keys else record:
        own = content_stems(str(key)[:100])
        if own and (own >= field.name_stems or (own < field.name_stems and own <= {"id", "name", "total"})):
            keys.append(key)
    for key in keys:
        value = record[key]
        for form in (value, str(value) if type(value) is int else value):
            if fits(field, form):
                return form
    return None


def superlative(tokens: Tokens) -> str | None:
    # "First" and "last" pick a record only after "the".
    pairs = zip(["", *(token.word for token in tokens)], tokens, strict=False)
    words = (t.word for a, t in pairs if t.word in SUPERLATIVES and (a in ("the", "my") or SUPERLATIVES[t.word][0]))
    return next(words, None)


def pick(records: Sequence[Record], word: str) -> Record | None:
    """The cheapest record, the fastest..."""
    measures, end = SUPERLATIVES[word]
    if not measures:
        return records[end] if len(records) > max(end, 0) else None
    measured = []
    for record in records:
        values = [value for key, value in record.items() if content_stems(str(key)[:100]) & measures]
        if values and type(values[0]) in (int, float, str):
            measured.append(((isinstance(values[0], str), values[0]), record))
    return (max if end else min)(measured, key=lambda pair: pair[0])[1] if measured else None


def recall(field: Field, earlier: Sequence[Exchange]) -> Any:
    """The latest value under the field's name. A list of several leaves the choice to the user."""
    for exchange in reversed(earlier):
        for records in (exchange.records, [exchange.arguments]):
            values = [value for record in records if (value := value_in(record, field)) is not None]
            if values:
                is_one = len(values) == 1 or (records[0] is exchange.value and value_in(records[0], field) is not None)
                return values[0] if is_one else None
    return None


def recall_best(field: Field, earlier: Sequence[Exchange], word: str, sort: frozenset[str]) -> Any:
    """The field's value in, say, the cheapest record of the latest list of that sort of thing."""
    lists = [exchange for exchange in earlier if len(exchange.records) > 1 or isinstance(exchange.value, list)]
    for exchange in reversed(lists):
        asked = content_stems(" ".join([exchange.call.name, *_texts(exchange.arguments)]))
        fitting = [r for r in exchange.records if sort <= asked | content_stems(" ".join(_texts(r)))]
        if best := pick([r for r in fitting if value_in(r, field) is not None], word):
            return value_in(best, field)
    return None


def recall_described(field: Field, earlier: Sequence[Exchange], word: str | None, about: frozenset[str]) -> Any:
    """The id of "the first one", or of the only result that holds the words of "the green tea"."""
    records = {repr(value): r for e in earlier for r in e.records if (value := value_in(r, field)) is not None}
    fitting = [record for record in records.values() if about <= content_stems(" ".join(_texts(record)))]
    record = pick(fitting, word) if word else fitting[0] if len(fitting) == 1 else None
    return value_in(record, field) if record else None


def as_listed(field: Field, value: Any, earlier: Sequence[Exchange]) -> str | None:
    """A name as the results spell it, if it is part of only one, or a slip for it: "the green one" is "green tea"."""
    said = content_stems(value) if isinstance(value, str) and value.islower() and not field.kind else frozenset()
    names = {name for e in earlier if said for r in e.records[1:] if isinstance(name := r.get(field.name), str)}
    found = [name for name in names if said <= content_stems(name[:100]) and fits(field, name)]
    found = found or get_close_matches(value, names, cutoff=weights.MISSPELT) if names else found
    return found[0] if len(found) == 1 else None


def _texts(record: Record) -> list[str]:
    return [value[:100] for value in record.values() if isinstance(value, str)]


def fill_from_results(fields: Sequence[Field], earlier: Sequence[Exchange]) -> Record:
    """Sum up several results in one record, as structured output asks."""
    found: Record = {}
    good = [exchange for exchange in earlier if not exchange.failed]
    good = [exchange for exchange in good if exchange.call.name == good[-1].call.name] or good
    for field in fields:
        value: Any = recall(field, [exchange for exchange in earlier if not exchange.failed])
        each = [v for exchange in good if (v := recall(field, [exchange])) is not None]
        if field.numeric and "total" in field.name_stems and each:
            value = sum(each)
        if value is not None and fits(field, value):
            found[field.name] = value
    return found


MOST_ITEMS, LONGEST_QUOTE = 20, 4000


def say(kind: str, **fields: str) -> Sentence:
    return Sentence(kind, fields)


def spoken(sentences: Sequence[Sentence], replies: dict[str, str] = english.REPLIES) -> Turn:
    texts = (replies[sentence.kind].format(**sentence.fields) for sentence in sentences)
    ended = (f"{text}." if text[-1:].isascii() and text.rstrip('"')[-1:] not in ".!?" else text for text in texts)
    return Turn(" ".join(ended), sentences=tuple(sentences))


def listed(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def ask(missing: Sequence[Field], twins: Sequence[Profile]) -> list[Sentence]:
    questions = [] if missing else [say("which_tool", tools=listed([twin.name for twin in twins[:MOST_ITEMS]], "or"))]
    for field in missing:
        options = listed([_phrase(option, 1) for option in field.options[:MOST_ITEMS]], "or")
        measures = field.numeric and not field.kind and (field.name.endswith("s") or field.name in english.UNITS)
        kind = "how_many" if field.kind == "count" else "how_many_of" if measures else "which_value"
        kind = "which_option" if options else kind
        kind = "yes_or_no" if field.type == "boolean" else kind
        questions.append(say(kind, name=" ".join(name_words(field.name)) or "value", options=options))
    return [say("asks"), *questions]


def read_back(calls: Sequence[ToolCall]) -> Sentence:
    filled = (", ".join(f"{key} {_phrase(value, 1)}" for key, value in call.arguments.items()) for call in calls)
    return say("confirms", calls="; ".join(f"{call.name} ({each})" for call, each in zip(calls, filled, strict=True)))


def report(exchanges: Sequence[Exchange], profiles: Sequence[Profile], best: str | None = None) -> list[Sentence]:
    acting = {profile.name for profile in profiles if profile.acts}
    sentences: list[Sentence] = []
    for exchange in exchanges:
        said = _outcome(exchange, exchange.call.name in acting, None if best in ("first", "last") else best)
        if sentences and sentences[-1].kind == said.kind and said.kind in ("did", "shows"):
            said = say(said.kind, facts=f"{sentences.pop().fields['facts'].removesuffix('.')}; {said.fields['facts']}")
        sentences.append(said)
    return sentences


def _outcome(exchange: Exchange, acts: bool, best: str | None) -> Sentence:
    value = exchange.value
    if exchange.failed:
        said = value if isinstance(value, dict) else {}
        reason = said.get("message") or said.get("error") or value
        return say("failed", facts=_phrase(reason, 1) if reason else "the tool gave no reason")
    if best and exchange.records[1:] and (record := pick(exchange.records, best)):
        return say("picked", superlative=best.replace("priciest", "most expensive"), facts=_phrase(record, 1))
    if isinstance(value, str) and value.strip():
        return say("quotes" if re.search(r" |[.!]$|^Done$", value.strip()) else "result", facts=_phrase(value, 0))
    if isinstance(value, dict) and value:
        lists = len(exchange.records) > 1 and len(value) == 1
        return say("did" if acts else "found" if lists else "shows", facts=_phrase(value, 0))
    if value in (None, "", [], {}):
        return say("done" if acts else "empty")
    return say("found" if isinstance(value, list) else "result", facts=_phrase(value, 1))


def _phrase(value: Any, depth: int) -> str:
    if isinstance(value, dict | list) and depth > DEEPEST:
        return "..."
    if isinstance(value, dict) and value:
        return _record(value, depth)
    if isinstance(value, list) and value:
        more = [f"{len(value) - MOST_ITEMS} more"] if len(value) > MOST_ITEMS else []
        return listed([_phrase(item, depth + 1) for item in value[:MOST_ITEMS]] + more)
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "none" if value in (None, [], {}) else str(value).strip()
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."


def _record(record: Record, depth: int) -> str:
    """Lead with what the record is about, as in "2 green tea (total 6 USD)"."""
    facts = dict(list(record.items())[: 2 * MOST_ITEMS])
    if len(facts) == 1 and isinstance(only := next(iter(facts.values())), list | dict) and only:
        return _phrase(only, depth + 1)
    count = next((key for key in facts if key in ("quantity", "qty") and type(facts[key]) is int), None)
    names = [key for key, value in facts.items() if isinstance(value, str) and _names_a_thing(str(key))]
    subject = []
    if names and len(facts) > 1 and (depth or count):
        subject = [_phrase(facts.pop(key), depth + 1) for key in (count, names[0]) if key is not None]
    rest = ", ".join(_fact(str(key), value, depth) for key, value in facts.items())
    if len(record) > 2 * MOST_ITEMS:
        rest += ", and more"
    if subject:
        return " ".join(subject) + (f" ({rest})" if rest else "")
    return f"({rest})" if depth > 1 and len(facts) > 1 else rest


def _names_a_thing(key: str) -> bool:
    return not content_stems(key[:100]) & english.stems("id status date time currency unit type")


def _fact(key: str, value: Any, depth: int) -> str:
    label, text = list(name_words(key[:100])) or [key], _phrase(value, depth + 1)
    if len(label) > 1 and label[-1] in english.UNITS and type(value) in (int, float):
        unit = label.pop()
        text += f" {unit.upper() if unit in english.CURRENCIES or len(unit) == 1 else unit}"
        if label == ["price"] and depth:
            return text
    if isinstance(value, bool):
        return " ".join(label if value else ["not", *label])
    return f"{' '.join(label)} {text}"
