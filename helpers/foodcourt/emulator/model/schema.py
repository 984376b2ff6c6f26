"""Reads a JSON Schema, however malformed, into fields, and says which values fit them."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from foodcourt.emulator.model.english import ALIASES, KINDS, STOP, content_stems, id_patterns, name_words, stem
from foodcourt.emulator.model.tokens import LONGEST_TEXT

DEEPEST, MOST_FIELDS, LARGEST_BLANK = 8, 400, 100
TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
FORMS = {"date": r"^\d{4}-\d\d-\d\d$", "date-time": r"^\d{4}-\d\d-\d\dT", "email": "@"}
BLANK_FORMS = {"date": "1970-01-01", "date-time": "1970-01-01T00:00:00Z", "email": "unknown@example.com"}


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    type: str
    # What sort of value the name or the format asks for: a key of KINDS, or "".
    kind: str
    required: bool
    description: str
    name_stems: frozenset[str]
    description_stems: frozenset[str]
    options: tuple[Any, ...]
    # An object's properties, or an array's one item.
    parts: tuple["Field", ...]
    rules: dict[str, Any]

    @property
    def numeric(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def may_be_an_id(self) -> bool:
        """A `ticket` or a `room` may be a number that names one thing, and `days` may not."""
        return self.kind == "id" or (self.type == "integer" and not self.kind and not self.name.endswith("s"))

    @cached_property
    def units(self) -> frozenset[str]:
        """Its name, and other words for it: an `amount` is in dollars."""
        return self.name_stems.union(*(ALIASES.get(word, ()) for word in name_words(self.name)))

    @cached_property
    def allowed(self) -> frozenset[str]:
        return frozenset(map(repr, self.options))

    @cached_property
    def option_names(self) -> dict[tuple[str, ...], tuple[Any, bool]]:
        """The stems that stand for each option, and whether they are its whole name, or a word that only it has."""
        names = {tuple(map(stem, name_words(str(option)))): option for option in self.options}
        sharing = Counter(word for name in names for word in set(name) - STOP)
        parts = {(word,): (names[name], False) for name in names for word in name if sharing[word] == 1}
        aliases = {(word,): (option, True) for option in self.options for word in ALIASES.get(str(option).lower(), ())}
        return parts | aliases | {name: (option, True) for name, option in names.items()}

    def limit(self, keyword: str, otherwise: float) -> Any:
        value: Any = self.rules.get(keyword)
        return value if type(value) in (int, float) and abs(value) < 1e300 else otherwise


def read_schema(root: Any) -> Field:
    # A schema that refers to itself would unfold for ever.
    budget = iter([True] * MOST_FIELDS)

    def read(name: str, schema: Any, required: bool, depth: int) -> Field:
        rules = _resolve(schema, root)
        options = [rules["const"]] if "const" in rules else _typed(rules.get("enum"), list)
        type_ = _type_of(rules, options) if depth else "object"
        parts: list[Field] = []
        if depth < DEEPEST and next(budget, False):
            if type_ == "array":
                parts = [read(name, rules.get("items"), required, depth + 1)]
            elif type_ == "object":
                needed = [key for key in _typed(rules.get("required"), list) if isinstance(key, str)]
                properties = _typed(rules.get("properties"), dict)
                for key in dict.fromkeys([*properties, *needed]):
                    if key in needed or depth < DEEPEST // 2:
                        parts.append(read(str(key), properties.get(key), key in needed, depth + 1))
        description = _typed(rules.get("description"), str)[:LONGEST_TEXT]
        own, about = frozenset(map(stem, name_words(name))), content_stems(description) | id_patterns(description)
        kind = _kind_of(name, description, _typed(rules.get("format"), str), type_)
        return Field(name, type_, kind, required, description, own, about, tuple(options), tuple(parts), rules)

    return read("", root, True, 0)


def _typed(value: Any, expected: type) -> Any:
    return value if isinstance(value, expected) else expected()


def _resolve(schema: Any, root: Any) -> dict[str, Any]:
    """Follow a reference, and take the first branch of a union that is not null."""
    rules = dict(_typed(schema, dict))
    for _ in range(DEEPEST):
        if "$ref" in rules:
            target = root
            for key in _typed(rules.pop("$ref"), str).split("/")[1:]:
                target = _typed(target, dict).get(key)
        elif union := next((key for key in ("anyOf", "oneOf", "allOf") if key in rules), None):
            branches = [_typed(branch, dict) for branch in _typed(rules.pop(union), list)]
            target = next((branch for branch in branches if branch.get("type") != "null"), {"type": "null"})
        else:
            break
        rules = _typed(target, dict) | rules
    return rules


def _type_of(rules: dict[str, Any], options: list[Any]) -> str:
    given = _typed(rules.get("type"), list) or [rules.get("type")]
    given += [name for name, types in TYPES.items() if options and type(options[0]) in types and not given[0]]
    guess = "object" if "properties" in rules else "array" if "items" in rules else "string"
    return next((name for name in TYPES if name in given), guess)


def _kind_of(name: str, description: str, format_: str, type_: str) -> str:
    if type_ in ("integer", "number"):
        head = {stem(word) for word in name_words(name)[-1:]}
        counts = head & KINDS["count"] or description.lower().startswith("how many")
        if "id" in head or ("number" in head and len(name_words(name)) > 1):
            return "id"
        return "count" if counts and (type_ == "integer" or "quantiti" in head) else ""
    # The last word says what a thing is, unless it says little, as in `file_name`.
    heads = sorted(name_words(name), key=lambda word: word not in ("name", "number", "address"))[::-1]
    for word in (*name_words(format_), "".join(name_words(name)), *heads):
        if kind := next((kind for kind, known in KINDS.items() if stem(word) in known), None):
            if word == "name" and len(name_words(name)) > 1:
                return ""
            return "" if kind == "count" else kind
    about = {stem(word) for word in name_words(description)[:5]}
    found = "date" if "YYYY" in description else "time" if "HH" in description else ""
    return next((kind for kind in ("date", "email", "url", "place") if about & KINDS[kind]), found)


def fits(field: Field, value: Any) -> bool:
    if field.options:
        return repr(value) in field.allowed
    if type(value) not in TYPES[field.type]:
        return False
    if field.numeric:
        step = field.limit("multipleOf", 0)
        return (
            field.limit("minimum", -1e300) <= value <= field.limit("maximum", 1e300)
            and field.limit("exclusiveMinimum", -math.inf) < value < field.limit("exclusiveMaximum", math.inf)
            and not (step and value / step % 1)
        )
    if field.type == "string":
        sized = field.limit("minLength", 0) <= len(value) <= field.limit("maxLength", math.inf)
        form = FORMS.get(_typed(field.rules.get("format"), str), "")
        return sized and _matches(form, value) and _matches(_typed(field.rules.get("pattern"), str), value)
    if field.type == "array":
        return (
            field.limit("minItems", 0) <= len(value) <= field.limit("maxItems", math.inf)
            and all(field.parts and fits(field.parts[0], item) for item in value)
            and not (field.rules.get("uniqueItems") and len(set(map(repr, value))) < len(value))
        )
    if field.type == "object" and field.parts:
        return value.keys() <= {part.name for part in field.parts} and all(
            fits(part, value[part.name]) if part.name in value else not part.required for part in field.parts
        )
    # An object that was not unfolded is known to fit only if nothing is asked of it.
    asks = field.rules.get("properties") or field.rules.get("additionalProperties", True) is not True
    return not (field.type == "object" and value and asks)


def _matches(pattern: str, value: str) -> bool:
    # A repeated group can take exponential time, so it is tried on short values only.
    if pattern and len(value) > (20 if re.search(r"\)[*+{]", pattern) else 100):
        return False
    try:
        return bool(re.search(pattern, value))
    except (re.error, OverflowError, RecursionError):
        return True


def blank(field: Field, room: int = LARGEST_BLANK) -> Any:
    """A value that fits and claims nothing, for a call that must be made without the facts."""
    if field.type == "object" and not (field.name and field.options):
        return {part.name: blank(part, room) for part in field.parts if part.required}
    tries: list[Any] = [field.rules["default"]] if "default" in field.rules else []
    if field.type == "array":
        size = max(0, min(int(field.limit("minItems", 0)), room))
        tries.append([blank(part, room // size) for part in field.parts if size] * size)
        tries.append([option for part in field.parts for option in part.options[:size]])
    elif field.numeric:
        low = field.limit("minimum", field.limit("exclusiveMinimum", 0))
        high = field.limit("maximum", field.limit("exclusiveMaximum", low))
        step = field.limit("multipleOf", 1) or 1
        tries += [0, low, math.floor(low) + 1, (low // step + 1) * step, math.ceil(high) - 1, (low + high) / 2]
    else:
        size = min(int(field.limit("minLength", 0)), LONGEST_TEXT)
        form = BLANK_FORMS.get(str(field.rules.get("format")), "unknown")
        tries += [form, "?" * size, "0" * size, False, None, *_typed(field.rules.get("examples"), list)]
        tries += re.findall(r"[\w#-]+", field.description)
    tries += field.options
    return next((value for value in tries if fits(field, value)), tries[0])
