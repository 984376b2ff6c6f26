"""Writes dates, times and arithmetic in the form that a parameter asks for."""

import re
from datetime import date

from foodcourt.emulator.model.english import OPERATORS
from foodcourt.emulator.model.schema import Field
from foodcourt.emulator.model.tokens import SMALL, Token, Tokens

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def as_form(field: Field, token: Token, tokens: Tokens) -> str:
    if field.rules.get("format") == "date-time" and token.kind == "date" and "T" not in token.text:
        clock = next((_clock(other.word) for other in tokens if other.kind == "time"), "00:00")
        return f"{_iso_date(token)}T{clock}:00Z"
    if token.kind == "date":
        return _iso_date(token)
    if token.kind == "time" and re.search("HH|24", field.description, re.I):
        return _clock(token.word)
    if token.kind == "id" and re.search(r"\b(?:without|no)\b[^.]*#", field.description):
        return token.value.lstrip("#")
    return token.text if token.kind == "number" else token.value


def _iso_date(token: Token) -> str:
    """There is no clock here, so "tomorrow" and a date without a year stay as they were said."""
    month = next((number for number, name in enumerate(MONTHS, 1) if name in token.word), 0)
    try:
        day, year = map(int, re.findall(r"\d+", token.word))
        return date(year, month, day).isoformat()
    except ValueError:
        return token.value


def _clock(word: str) -> str:
    hours = {name: number for number, name in enumerate(SMALL.split("|"), 1)} | {"noon": 12}
    numbers = [*map(int, re.findall(r"\d+", word))] or [next((n for h, n in hours.items() if h in word), 0)]
    hour, minute = (*numbers, 0)[:2]
    if word.endswith(("am", "pm")):
        hour = hour % 12 + 12 * word.endswith("pm")
    return f"{hour:02}:{minute:02}"


def as_expression(tokens: Tokens) -> tuple[int, int, str] | None:
    """The arithmetic in a request, with where it starts and ends."""
    inside = [at for at, token in enumerate(tokens) if token.kind == "number" or token.word in ("(", ")")]
    if not inside:
        return next(((at, at + 1, t.value) for at, t in enumerate(tokens) if t.kind == "quote"), None)
    start, end = inside[0], inside[-1] + 1
    end += end < len(tokens) and tokens[end].word == "squared"
    text = ""
    for token in tokens[start:end]:
        if token.kind == "number" or token.word in OPERATORS:
            text += token.gap + (str(token.value) if token.kind == "number" else OPERATORS[token.word])
        elif token.word in ("%", "percent"):
            text += " / 100 *" if any(other.word == "of" for other in tokens[start:end]) else " %"
    return (start, end, text.strip()) if re.search(r"[\d)] ?[-+*/%]", text) else None
