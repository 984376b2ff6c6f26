"""Finds each stretch of a request that could be a parameter's value, and scores it for what it is."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from foodcourt.emulator.model import english, weights
from foodcourt.emulator.model.english import ALIASES, ROLES, STOP, content_stems, name_words, stem
from foodcourt.emulator.model.forms import as_expression, as_form
from foodcourt.emulator.model.names import Names, is_measure
from foodcourt.emulator.model.schema import Field
from foodcourt.emulator.model.tokens import LONGEST_TEXT, MONTH, Token, Tokens, shape_of, text_of, word_at, words_of
from foodcourt.emulator.model.tools import WISH, Profile, sorts_in

OPENS_TEXT = english.words(": saying says that about to called named titled because for mention mentions mentioning")
FORMAL = ("date", "time", "email", "url", "phone")
BEFORE_A_THING = ("0 ", "a ", "an ", "in the ", "is the ", "does the ")
LONGEST_OPTION = 6


class Span(NamedTuple):
    start: int
    end: int
    value: Any
    score: float


def spans(field: Field, tokens: Tokens, names: Names, profile: Profile) -> Iterator[Span]:
    if field.options:
        yield from _options(field, tokens)
    elif field.type == "boolean":
        yield from _switches(field, tokens)
    elif field.numeric:
        yield from _numbers(field, tokens, names, profile)
    elif field.kind == "expression":
        yield from [Span(*found, weights.CERTAIN)] if (found := as_expression(tokens)) else ()
    elif field.type == "string":
        yield from _literals(field, tokens, profile)
        sorts = sorts_in(profile) & field.description_stems
        yield from (Span(at, at + 1, t.word, weights.BY_FORM) for at, t in enumerate(tokens) if t.stem in sorts)
        yield from _names(field, tokens, names, profile) if field.kind not in FORMAL else ()
        yield from _texts(field, tokens, names, profile) if field.kind in ("text", "query") else ()


def _numbers(field: Field, tokens: Tokens, names: Names, profile: Profile) -> Iterator[Span]:
    for at, token in enumerate(tokens):
        before, after = word_at(tokens, at - 1), stem(word_at(tokens, at + 1))
        if token.kind == "number" and not _means_something_else(field, tokens, at, profile):
            of_a_thing = after in (*profile.labels, *profile.options, "of") or any(0 < n - at < 4 for n, _ in names)
            # In "Subtract 3 from 10" the 10 is the first operand.
            leads = before == "from" and bool(words_of(tokens[:at]) & {"subtract", "away"})
            of_a_thing |= any(other.kind in ("id", "quote") for other in tokens[at + 1 : at + 2])
            is_placed = leads or (of_a_thing and field.kind == "count")
            yield Span(at, at + 1, token.value, weights.PLAIN + weights.BY_PLACE * is_placed)
        elif token.word in ("a", "an") and field.name.endswith(("s", "kg")) and after in field.units:
            yield Span(at, at + 1, 1, weights.UNLIKELY)
        elif field.kind != "count" and (found := re.fullmatch(r"#(\d{1,30})|(\d{1,9})(?:st|nd|rd|th)", token.word)):
            yield Span(at, at + 1, int(found[1] or found[2]), weights.LIKELY if field.kind else weights.PLAIN)


def _means_something_else(field: Field, tokens: Tokens, at: int, profile: Profile) -> bool:
    before, after = word_at(tokens, at - 1), stem(word_at(tokens, at + 1))
    # The 3 of "3 months" is no id and no number of nights, and the 100 of "under 100" is no quantity.
    unit = {after, before if before in "$€£¥" else ""} & english.MEASURES - profile.options
    if unit - field.units - field.description_stems and (field.kind or field.units & english.MEASURES):
        return True
    if field.kind == "count":
        return before in ("at", "by", "in", "under", "over", "table") and not (at > 1 and tokens[at - 2].verb)
    # "2 tasks" and "hold one" count things, and are no id, size or sum of money.
    if field.kind == "id" and word_at(tokens, at + 1).endswith("s") and after in profile.own - english.VERBS:
        return True
    is_pointed_at = unit or after in field.units or before in field.name_stems | {"to"}
    return tokens[at].word == "one" and not (field.name.endswith("s") or is_pointed_at)


def _options(field: Field, tokens: Tokens) -> Iterator[Span]:
    said = [tuple(map(stem, name_words(t.word if t.kind == "word" else str(t.value)))) or (t.stem,) for t in tokens]
    for at, token in enumerate(tokens):
        ends = range(at + 1, min(at + LONGEST_OPTION, len(tokens)) + 1)
        for end in ends if word_at(tokens, at - 1) not in english.NEGATING else ():
            if found := field.option_names.get(sum(said[at:end], ())):
                # "On" and "merge" are often just words, and 3 just a number.
                is_a_word = token.kind == "number" or token.verb or (end - at == 1 and token.text in STOP)
                score = weights.BY_FORM if found[1] and not is_a_word else weights.PLAUSIBLE
                # Of two mentions, the one with a capital may be part of a name.
                score -= weights.TIE_BREAK * token.proper
                yield Span(at, end, found[0], score + weights.TIE_BREAK * (end - at))


def _switches(field: Field, tokens: Tokens) -> Iterator[Span]:
    own = field.units - english.stems("include use enable allow is with as needs") or field.name_stems
    joined, end = "".join(name_words(field.name)), 0
    for at, token in enumerate(tokens):
        bare = token.word.removeprefix("non-")
        pair = bare + word_at(tokens, at + 1) in (joined, *own) or {stem(bare), stem(word_at(tokens, at + 1))} <= own
        if token.word in ("on", "off", "enable", "disable") and field.name_stems & english.ON_OR_OFF:
            # The "on" of "off on the porch" is no switch.
            yield Span(
                at, at + 1, token.word in ("on", "enable"), weights.LIKELY if token.word == "on" else weights.BY_FORM
            )
        elif (pair or bare == joined or stem(bare) in own) and at >= end and not is_measure(tokens, at):
            start, end = at, min(at + 1 + pair, len(tokens))
            while word_at(tokens, start - 1) in english.HARMLESS | {"include", "need"} and at - start < 2:
                start -= 1
            before, after = word_at(tokens, start - 1) in english.NEGATING, word_at(tokens, end) in ("off", "false")
            is_on = not (before or after or bare != token.word)
            yield Span(start - 1 if before else at, end + after, is_on, weights.CERTAIN)
        elif any(token.stem in english.OPPOSITES.get(word, ()) for word in name_words(field.name)):
            yield Span(at, at + 1, False, weights.BY_FORM)
        elif token.word in ("yes", "no", "true", "false") and field.required:
            yield Span(at, at + 1, token.word in ("yes", "true"), weights.PLAIN)


def _literals(field: Field, tokens: Tokens, profile: Profile) -> Iterator[Span]:
    """Values that are known by their form."""
    for at, token in enumerate(tokens):
        if token.kind not in ("word", "mark"):
            if (score := _literal_score(field, tokens, at, profile)) is not None:
                yield Span(at, at + 1, as_form(field, token, tokens), score)
        elif "month" in field.name_stems and re.fullmatch(MONTH, token.word) and token.text != "may":
            yield Span(at, at + 1, token.text.removesuffix("'s"), weights.BY_FORM)
        elif "currenc" in field.name_stems or "currenc" in field.description_stems:
            codes = (code for code in english.CURRENCIES if token.stem in ALIASES.get(code, ()) or token.word == code)
            yield from (Span(at, at + 1, code.upper(), weights.LIKELY) for code in codes)


def _literal_score(field: Field, tokens: Tokens, at: int, profile: Profile) -> float | None:
    token, free = tokens[at], field.kind in ("text", "query")
    patterns = {word for word in field.description_stems if word.endswith("#")}
    patterns = patterns or (_patterns_for(field, profile) if field.kind == "id" else set())
    if token.kind == "id" and patterns and field.kind not in FORMAL:
        # An id that is unlike the example may still do, unless it is like another tool's.
        is_other = token.familiar or token.stem == "#"
        return weights.CERTAIN if token.stem in patterns else weights.POSSIBLE if is_other else weights.SURE
    if token.kind == field.kind:
        return weights.BY_FORM
    if token.kind in ("date", "time", "ordinal"):
        return {"time": weights.PLAIN, "": weights.UNLIKELY}.get(field.kind)
    if token.kind == "number":
        is_bare = token.text[0].isdigit() and stem(word_at(tokens, at + 1)) not in english.MEASURES
        if not is_bare or field.kind not in ("id", "time", "phone", ""):
            return None
        is_likely = field.kind or not any(other.numeric or other.kind for other in profile.fields)
        score = weights.PLAIN - weights.TIE_BREAK if is_likely else weights.UNLIKELY
        return weights.UNLIKELY if patterns else weights.SURE if "digit" in field.description_stems else score
    if field.kind in FORMAL:
        return None
    if token.kind == "quote":
        # In `Add "milk" to Shopping` the one quotation is the text, and the title is the name.
        has_a_name = any(other.proper or other.word == "it" for other in tokens if other.kind == "word")
        yields = "title" in field.name and has_a_name and sum(other.kind == "quote" for other in tokens) == 1
        return weights.CERTAIN - weights.TIE_BREAK * yields if free else weights.LIKELY
    return weights.POSSIBLE if free else weights.SURE


# It is asked for each value of each request.
@lru_cache(maxsize=2048)
def _patterns_for(field: Field, profile: Profile) -> set[str]:
    """The ids in a tool's description. In "a student (like D12) and a slot (like S-3)" each follows what it is for."""
    others = frozenset().union(*(other.name_stems for other in profile.fields if other.kind == "id")) - field.name_stems
    found, is_its_own = set[str](), True
    for word in profile.description[:LONGEST_TEXT].split():
        if named := content_stems(word) & (others | field.name_stems) - {"id"}:
            is_its_own = not named & others
        found |= english.id_patterns(word) if is_its_own else set()
    return found


def _names(field: Field, tokens: Tokens, names: Names, profile: Profile) -> Iterator[Span]:
    for start, end in names:
        if proper := [at for at in range(start, end) if tokens[at].proper]:
            start = next(
                at
                for at in range(start, end)
                if at in proper or (tokens[at].text[0].isupper() and not english.PAST.search(tokens[at].word))
            )
            end = proper[-1] + 1 if field.kind in ("place", "person", "id") else end
        # The flavour of "a plain waffle" is "plain", to a tool that speaks of waffles.
        while end - start > 1 and _is_its_sort(tokens[end - 1], field, profile):
            end -= 1
        before = shape_of(tokens[max(start - 2, 0) : start])
        # A number is part of "9C", and of "Terminal 2".
        start -= before.endswith("0 ") and (not tokens[start].gap or field.kind == "address")
        is_spare = field.kind == "place" or not any(other.numeric or other.kind == "id" for other in profile.fields)
        end += bool(is_spare and proper and re.match(r"0 (?:\W|to |in |$)", shape_of(tokens[end : end + 2])))
        text = text_of(tokens[start:end])
        if any(token.kind == "word" and token.word not in STOP for token in tokens[end : end + 1]):
            text = re.sub("['’]s$", "", text)
        score = weights.OPENED if proper or any(token.familiar for token in tokens[start:end]) else weights.PLAIN
        score -= 2 * weights.TIE_BREAK * (score == weights.PLAIN and all(t.topical for t in tokens[start:end]))
        is_for_someone = before in ("for my ", "for our ", "for the ") and score == weights.PLAIN and not field.kind
        if field.kind == "person":
            # Whoever writes one name with a capital writes a person's so.
            score += weights.POSSIBLE if proper else weights.UNLIKELY * any(token.proper for token in tokens)
        elif not field.kind:
            score += weights.BY_PLACE * (before.endswith(BEFORE_A_THING) - is_for_someone)
        # "A refund" is no thing to order.
        is_an_act = end - start == 1 and tokens[start].stem in english.ACTING - english.LIGHT and not proper
        is_no_thing = (is_for_someone or is_an_act) and WISH in profile.weights and not field.kind
        if (field.kind != "id" or text.isupper() or "_" in text) and not is_no_thing:
            yield Span(start, end, text, score)
            # In "gold foil" the second word may be another parameter's.
            if end - start > 1 and tokens[end - 1].stem in profile.options:
                yield Span(start, end - 1, text_of(tokens[start : end - 1]), score - weights.TIE_BREAK)
        # A make and its model, as in "Sony FX3", unless the tool has another use for the second.
        for code in tokens[end : end + 1] if proper and not field.kind else ():
            is_taken = any(other.kind == "id" or (other.numeric and "#" in code.word) for other in profile.fields)
            if code.kind == "id" and not (code.familiar or is_taken):
                score = max(score, weights.SURE) + weights.TIE_BREAK
                yield Span(start, end + 1, text_of(tokens[start : end + 1]), score)


def _is_its_sort(token: Token, field: Field, profile: Profile) -> bool:
    if token.proper or field.name_stems & english.THINGS or token.stem in field.name_stems:
        return False
    if field.name_stems & english.PLACES:
        return token.topical and token.stem not in english.PLACES
    return token.topical or token.stem in profile.prose | profile.own


def _texts(field: Field, tokens: Tokens, names: Names, profile: Profile) -> Iterator[Span]:
    """Free text runs from a word such as "saying" to the end, or to the next value of another sort."""
    starts = {start: weights.PLAUSIBLE for start, _ in names[:1]}
    for at, token in enumerate(tokens[:-1]):
        if token.word in OPENS_TEXT or token.stem in field.name_stems:
            skipped = ("a", "an") if field.kind == "query" else ("in", "on") if token.word == "to" else ()
            start = at + 1 + (tokens[at + 1].word in skipped and at + 2 < len(tokens))
            is_sure = token.word in (":", "saying", "says", "because") or token.stem == "mention"
            starts[start] = weights.BY_FORM if is_sure else weights.OPENED
    # "To my list" and "in the calendar" only name the tool.
    new = (at for at, t in enumerate(tokens) if t.word != "list" and content_stems(t.word) - profile.weights.keys())
    last_new = max(new, default=0)
    stop = next((at for at in range(last_new + 1, len(tokens) - 1) if tokens[at].word in ("on", *ROLES)), len(tokens))
    for start, score in sorted(item for item in starts.items() if item[0] < stop or item[1] == weights.BY_FORM)[:8]:
        ends = [at for at in range(start + 1, stop) if tokens[at].word in ROLES or tokens[at].kind != "word"]
        for rank, end in enumerate([len(tokens) if score == weights.BY_FORM else stop, *reversed(ends[:6])]):
            while end > start + 1 and tokens[end - 1].word in ("on", "please", "thanks", "and", ",", "$", *ROLES):
                end -= 1
            # "Chemistry exam" is no subject to a tool that looks up exams, and nor is "exam".
            is_sure = score == weights.BY_FORM
            end -= end > start + 1 and tokens[end - 1].stem in profile.own and not (profile.acts or is_sure)
            if is_sure or any(token.stem not in profile.labels for token in tokens[start:end]):
                yield Span(start, end, text_of(tokens[start:end]), score - weights.TIE_BREAK * rank)
