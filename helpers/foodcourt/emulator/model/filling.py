"""Fills a tool's parameters from the words of one request, by pairing each with the value that suits it best."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from foodcourt.emulator.model import english, weights
from foodcourt.emulator.model.english import STOP, stem
from foodcourt.emulator.model.names import names_in
from foodcourt.emulator.model.schema import Field, fits
from foodcourt.emulator.model.tokens import Tokens, word_at, words_of
from foodcourt.emulator.model.tools import Profile
from foodcourt.emulator.model.values import Span, spans

BETWEEN = english.ARTICLES | english.words("is of as be : = number # $ € £ ¥")


class Filled(NamedTuple):
    arguments: dict[str, Any]
    # The position of each token that gave a value, and the field that took it.
    used: dict[int, Field]
    # The positions of values that were taken only for want of better.
    weak: set[int]
    # What the values scored together, and how many of the request's values found no parameter.
    points: float
    unused: float


# Each turn weighs the same words again. No caller changes what this gives.
@lru_cache(maxsize=1024)
def fill(profile: Profile, tokens: Tokens, fields: tuple[Field, ...] = (), least: float = weights.ANY) -> Filled:
    leaves, names = list(_leaves(fields or profile.fields)), names_in(profile, tokens)
    offers = []
    for order, (field, needed) in enumerate(leaves):
        item = field.parts[0] if field.type == "array" and field.parts else field
        has_rivals = item.numeric and sum(other.numeric for other, _ in leaves) > 1
        for span in spans(item, tokens, names, profile):
            span = span._replace(score=span.score + _cue(field, tokens, span, profile))
            # An optional value needs a cue, unless it follows the verb, or stands out and the tool only reads.
            is_evident = not (profile.acts or has_rivals) and _is_marked(item, tokens, span, profile)
            is_free = needed or is_evident or item is not field or (item.numeric and tokens[span.start - 1].verb)
            is_left_out = word_at(tokens, span.start - 1) in ("except", "not", "without") and item.type != "boolean"
            if span.score >= max(least, 0 if is_free else weights.SURE) and fits(item, span.value) and not is_left_out:
                offers.append((-span.score - weights.REQUIRED * needed, order, span.start, span, field))
    taken: dict[Field, list[Span]] = {}
    used: dict[int, Field] = {}
    for *_, span, field in sorted(offers, key=lambda offer: offer[:3]):
        # A list goes on after a comma or "and".
        gap = tokens[taken[field][-1].end : span.start] if field in taken and field.type == "array" else ()
        is_due = field not in taken or (gap and words_of(gap) <= english.ARTICLES | {",", "and"})
        if is_due and used.keys().isdisjoint(range(span.start, span.end)):
            taken.setdefault(field, []).append(span)
            used |= dict.fromkeys(range(span.start, span.end), field)
    # Half of a name counts twice, and a single plain word half, as it may be no value at all.
    given = {at: 2 if used.keys() & range(at, end) else 1 if end - at > 1 else 0.5 for at, end in names}
    given |= {at: 1 for at, token in enumerate(tokens) if token.kind not in ("word", "mark")}
    firsts, least_sure = [each[0] for each in taken.values()], weights.PLAIN - weights.TIE_BREAK
    return Filled(
        _assemble(fields or profile.fields, taken),
        used,
        weak=_interchangeable(profile, tokens, taken) | {s.start for s in firsts if s.score < least_sure},
        points=sum(min(span.score, weights.CERTAIN) for span in firsts),
        unused=sum(weight for at, weight in given.items() if at not in used),
    )


def _is_marked(field: Field, tokens: Tokens, span: Span, profile: Profile) -> bool:
    """Whether it stands out as a value, by its spelling or by the word on either side."""
    first, following = tokens[span.start], stem(word_at(tokens, span.end))
    is_introduced = word_at(tokens, span.start - 1) == "with" or following in profile.own | field.name_stems
    is_introduced |= following in profile.options
    return field.numeric or first.proper or "-" in first.word or is_introduced


def _interchangeable(profile: Profile, tokens: Tokens, taken: dict[Field, list[Span]]) -> set[int]:
    """Where two names start, if nothing says which is which: "Make ana a maintainer of web"."""
    names = {f: each[0] for f, each in taken.items() if f.type == "string" and not (f.kind or f.options)}
    plain = {f: s for f, s in names.items() if tokens[s.start].kind in ("word", "id", "quote")}
    unsure = {f: s for f, s in plain.items() if s.score < weights.BY_FORM and not tokens[s.start].familiar}
    loose = {span.start for field, span in unsure.items() if _cue(field, tokens, span, profile) < weights.BY_ROLE}
    return loose if len(loose) > 1 else set()


def _leaves(fields: Sequence[Field], needed: bool = True) -> Iterator[tuple[Field, bool]]:
    for field in fields:
        if field.type == "object":
            yield from _leaves(field.parts, needed and field.required)
        elif not holds_records(field):
            yield field, needed and field.required


def holds_records(field: Field) -> bool:
    return field.type == "array" and any(part.type == "object" for part in field.parts)


def _assemble(fields: Sequence[Field], taken: dict[Field, list[Span]]) -> dict[str, Any]:
    found = {f: [span.value for span in taken[f]] if f.type == "array" else taken[f][0].value for f in taken}
    found |= {field: inner for field in fields if field.type == "object" and (inner := _assemble(field.parts, taken))}
    return {field.name: found[field] for field in fields if field in found and fits(field, found[field])}


def _cue(field: Field, tokens: Tokens, span: Span, profile: Profile) -> float:
    """How strongly the words around a value point at this field."""
    at = span.start - 1
    score = weights.BY_UNIT * (word_at(tokens, at) in field.units and tokens[at].kind == "mark")
    while at > 0 and tokens[at].word in BETWEEN and tokens[at].stem not in field.name_stems:
        at -= 1
    if at >= 0:
        before = tokens[at]
        # The "Tag" of "Tag web as v2" is no label for what follows, and the "Order" of "Order 12" is.
        is_named = before.stem in field.name_stems and (field.numeric or not before.verb)
        hints = english.ROLES.get(before.word, frozenset()) & field.name_stems
        score += weights.BY_NAME if is_named else weights.BY_ROLE * bool(hints)
        # "Restart web" names the service of `restart_service`.
        is_object = before.verb and field.name_stems & profile.own - {before.stem} and not profile.particle
        score += weights.BY_PLACE * bool(is_object)
    # "2 more nights", "2 economy seats", "50 log lines"
    passed = (profile.options | profile.own) - field.units | {"-", "more", "of", "extra"}
    after = next((token for token in tokens[span.end : span.end + 2] if token.stem not in passed), None)
    if not after or after.word in STOP - {"us"}:
        return score
    if field.numeric:
        return score + weights.BY_UNIT * (after.stem in field.units | field.description_stems & english.MEASURES)
    return score + weights.BY_ROLE * (after.stem in field.name_stems)
