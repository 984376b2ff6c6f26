"""Finds what the words of a job left out: in answers, in the rest of the conversation, or with another tool."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from foodcourt.emulator.model import english, grammar, weights
from foodcourt.emulator.model.clauses import MOST_PIECES, after, clauses_in
from foodcourt.emulator.model.conversation import Sentence, ToolCall
from foodcourt.emulator.model.english import content_stems
from foodcourt.emulator.model.filling import fill
from foodcourt.emulator.model.names import names_in
from foodcourt.emulator.model.requests import Job, arguments_for
from foodcourt.emulator.model.results import (
    Exchange,
    as_listed,
    flat,
    recall,
    recall_best,
    recall_described,
    superlative,
)
from foodcourt.emulator.model.schema import Field, fits
from foodcourt.emulator.model.tokens import Token, Tokens, shape_of, text_of, word_at, words_of
from foodcourt.emulator.model.tools import Profile, Profiles, rank, topic
from foodcourt.emulator.model.values import FORMAL

# A tool that reads is called for each of so many choices, rather than asking which.
FEW = 3
ONE = english.words("a an another")


@dataclass
class Request:
    """One thing that the user asked for, and what has happened since."""

    text: str
    tokens: Tokens
    rounds: list[list[Exchange]] = field(default_factory=list)
    # The user's replies to the stand-in's questions, and each call that was read back and got a yes.
    answers: list[Tokens] = field(default_factory=list)
    agreed: list[Sentence] = field(default_factory=list)
    declined: bool = False
    # It is the last request again, which a tool refused, with one value changed.
    retries: bool = False


def completed(job: Job, requests: list[Request], made: list[list[Exchange]], profiles: Profiles) -> list[Job]:
    """`made` are the rounds of this request so far. "Them" may stand for several things, and so make several jobs."""
    rounds = [round_ for old in requests[:-1] for round_ in old.rounds] + made
    earlier, said, best = flat(rounds), words_of(job.tokens), superlative(job.tokens)
    if best and (picked := _picked_field(job, best, profiles)) and picked.kind != "id":
        kind = str(job.arguments.get(picked.name, "")).split()
        sort = content_stems(" ".join(token.word for token in job.tokens if token.text in kind))
        job = job.without(picked).given({picked.name: recall_best(picked, earlier, best, sort)})
        if picked in job.missing and not requests[-1].answers:
            return [job]
        job = replace(job, tokens=tuple(token for token in job.tokens if token.word != best))
    if earlier and job.missing:
        job = _with_described_id(job, earlier, best)
    named = any(f.required and f.name in job.arguments and f.kind != "count" for f in job.profile.fields)
    sorts = [] if best else [f for f in job.profile.fields if _is_only_a_sort(job, f, profiles)]
    job = job.without(*sorts)
    for answer in requests[-1].answers:
        job = job.given(_answered(job, answer))
    # What is done straight after a look-up is about what was looked up.
    looked = {exchange.call.name for old in requests[-2:-1] for exchange in flat(old.rounds[-1:])}
    refers = made or said & english.REFERRING or job.clause.follows or (job.arguments and not named)
    refers = refers or (job.profile.acts and any(p.name in looked and not p.acts for p in profiles))
    several = said & {"them", "those", "these", "both", "that"} and not named and rounds
    if rounds and rounds[-1][1:] and not named and said & {"it", "one"} and (several or not job.arguments):
        return [job]  # It does not say which of the last round's.
    # "We are six and will share four teas, order those": the numbers of the whole message may count the thing.
    context = job.tokens if named or said & {"it", "that"} else requests[-1].tokens
    done = []
    for view in [[*earlier, exchange] for exchange in rounds[-1][:MOST_PIECES]] if several else [earlier]:
        one = job
        for wanted in (wanted for wanted in job.missing if wanted not in sorts):
            if wanted.kind != "count" or "same" in said or not (named or said & ONE):
                recalls = refers or (wanted.kind == "id" and not lookup(job, profiles))
                one = one.given({wanted.name: _from_context(one, wanted, requests, view if recalls else [], profiles)})
            if wanted in one.missing and _means_one(one, wanted, context, requests[-1]):
                one = one.given({wanted.name: 1})
        # "I like jazz. What is on?" narrows a look-up.
        unset = [f for f in job.profile.fields if f.name not in one.arguments and (f.options or f.type == "boolean")]
        one = one.given({f.name: _said(one, f, requests[-1], profiles) for f in unset if not job.profile.acts})
        # "Order that" is all that was just priced.
        quoted = view[-1].arguments if view and job.profile.acts and not named and said & {"it", "that"} else {}
        one = one.given({f.name: quoted.get(f.name) for f in unset})
        if "same" in said and view and view[-1].call.name == job.profile.name:
            one = one.given(view[-1].arguments | one.arguments)
        one = one.given({f.name: as_listed(f, one.arguments.get(f.name), view) for f in job.profile.fields})
        twin = _twin_meant(one, requests[-1].answers, view)
        done += _every_choice(replace(one, profile=twin, twins=()) if twin else one)
    return done


def _with_described_id(job: Job, earlier: list[Exchange], best: str | None) -> Job:
    """ "The green tea" and "the first one" stand for an id that a result gave. Their words are then accounted for."""
    used = fill(job.profile, job.tokens).used
    names = (at for start, end in names_in(job.profile, job.tokens) for at in range(start, end) if at not in used)
    words = [job.tokens[at] for at in names]
    for wanted in (f for f in job.missing if f.kind == "id" and (words or best)):
        if (value := recall_described(wanted, earlier, best, frozenset(token.stem for token in words))) is not None:
            rest = tuple(token for token in job.tokens if token not in words and token.word != best)
            return replace(job, tokens=rest).given({wanted.name: value})
    return job


def _from_context(job: Job, wanted: Field, requests: list[Request], earlier: list[Exchange], profiles: Profiles) -> Any:
    """From the rest of the message, or else an earlier call, or else a message that led to none."""
    told = [old for old in reversed(requests[:-1]) if not (old.rounds or wanted.numeric)]
    found = [_said(job, wanted, requests[-1], profiles), recall(wanted, earlier)]
    # "Is Dune in?" "Hold it." The two tools may call it by different names.
    texts = [value for exchange in earlier[-1:] for value in exchange.arguments.values() if isinstance(value, str)]
    is_a_name = len(job.missing) == len(texts) == 1 and wanted.kind not in ("id", *FORMAL) and not texts[0].islower()
    found += texts if is_a_name and words_of(job.tokens) & {"it", "him", "her"} and fits(wanted, texts[0]) else []
    # "Which is the cheapest?" "I'll take two."
    if best := superlative(requests[-2].tokens if requests[1:] else ()):
        found.append(recall_best(wanted, earlier, best, frozenset()))
    return next((v for v in (*found, *(_said(job, wanted, old, profiles) for old in told)) if v is not None), None)


def _said(job: Job, wanted: Field, request: Request, profiles: Profiles) -> Any:
    """A value from another clause, as in "My name is Ana". Of two it takes neither."""
    clauses = [clause for clause in clauses_in(request.tokens, profiles) if clause is not job.clause]
    before = list(takewhile(lambda clause: clause is not job.clause, clauses_in(request.tokens, profiles)))
    # "He should not be an admin" gives no role.
    clauses = [c for c in clauses if not (wanted.options and re.search(r"\b(?:not?|never) |n't ", shape_of(c.tokens)))]
    # Plain words are too easily taken for a name, as in "I'm hungry", and so is a signature after the request.
    is_name = wanted.type == "string" and not wanted.options and (job.profile.acts or wanted.kind == "person")
    is_name = is_name and "name" not in words_of(request.tokens)
    sure = [str(t.value) for t in request.tokens if t.kind not in ("word", "mark")]
    for clause in clauses if wanted.kind == "person" else before:
        sure += [token.text for token in clause.tokens if token.familiar or token.proper or token.text[0].isupper()]
    rivals = [t for t in request.tokens if t.kind == wanted.kind and t.value not in job.arguments.values()]
    numbers = {fill(job.profile, clause.tokens).arguments.get(wanted.name) for clause in clauses if wanted.numeric}
    # "I lost card 5521, block it", "Ana is ill, take her off", "The meter was broken, so appeal"
    is_it = len(numbers - {None}) == 1 and (wanted.may_be_an_id or job.profile.verbs & english.NOTING)
    said = words_of(job.tokens)
    is_sole = wanted.options or (is_name and said & {"him", "her", "his"}) or (is_it and said & {"it", "that"})
    is_open = len(rivals) > 1 or (job.profile.acts and len(numbers - {None}) > 1)
    for least in () if is_open else (weights.SURE, weights.ANY if is_sole else weights.REFERRED):
        found = (fill(job.profile, clause.tokens, (), least).arguments.get(wanted.name) for clause in clauses)
        values = [value for value in found if value is not None and value not in job.arguments.values()]
        if values := [v for v in values if not is_name or v.endswith(tuple(sure))]:
            return values[0] if all(value == values[0] for value in values) else None
    return None


def _is_only_a_sort(job: Job, wanted: Field, profiles: Profiles) -> bool:
    """ "A tea" names no drink, if tea is a value of some other parameter, such as a category to list."""
    said = [(token.stem,) for token in job.tokens if token.familiar and token.text == job.arguments.get(wanted.name)]
    others = (f for p in profiles if not p.acts for f in p.fields if f.name != wanted.name)
    is_a_thing = said and job.profile.acts and not (wanted.kind or wanted.options)
    return bool(is_a_thing) and any(said[0] in other.option_names for other in others)


def _means_one(job: Job, count: Field, context: Tokens, request: Request) -> bool:
    """One is meant by "a coffee" and by "coffee, please", but not by "coffees" or "I want to order coffee"."""
    said, things = words_of(job.tokens), [value for value in job.arguments.values() if isinstance(value, str)]
    pair = sum(f.required for f in job.profile.fields) == 2 and not count.name_stems & {"amount", "peopl", "guest"}
    counts = count.kind == "count" and (count.name_stems & english.QUANTITY or pair)
    several = any(thing.endswith("s") for thing in things) or any(token.kind == "number" for token in context)
    vague = said & {"few", "lot", "lots", "some", "several", "many", "more"}
    is_definite = any(f"the {thing}" in text_of(job.tokens) for thing in things)
    is_open = "to" in job.clause.lead or "for the " in shape_of(job.tokens)
    is_single = things and not several and (is_definite or not is_open)
    if request.answers and not request.retries:
        return bool(counts and things and word_at(request.answers[-1], 0) in ONE and not vague)
    return bool(counts and not vague and (said & ONE or is_single))


def _every_choice(job: Job) -> list[Job]:
    if not job.profile.acts and not job.arguments:
        if len(job.missing) == 1 and 0 < len((only := job.missing[0]).options) <= FEW and not job.twins:
            return [job.given({only.name: option}) for option in only.options]
        if 0 < len(job.twins) <= FEW and not job.missing:
            return [replace(job, profile=twin, twins=()) for twin in job.twins]
    return [job]


def _twin_meant(job: Job, answers: list[Tokens], earlier: Sequence[Exchange]) -> Profile | None:
    """The twin that an answer names, or else the one whose side last spoke of the job's values."""
    values = [value.lower() for value in job.arguments.values() if isinstance(value, str)]
    clues = [{token.stem for token in answer} for answer in answers]
    for exchange in reversed(earlier if job.twins and values else ()):
        if all(value in str((exchange.arguments, exchange.value)).lower() for value in values):
            clues.append(set(content_stems(exchange.call.name)))
    return next((twin for clue in clues for twin in job.twins if twin.prefix <= clue), None)


def _answered(job: Job, answer: Tokens) -> dict[str, Any]:
    """An answer goes to the missing values first, and what is left of it may correct the others."""
    whole, text = arguments_for(job.profile, answer), text_of(after(grammar.NAMING, answer)).rstrip(".!")
    if not job.missing:
        return {} if job.twins else whole
    asked, first = fill(job.profile, answer, tuple(job.missing)), job.missing[0]
    plain = len(job.missing) == 1 and first.kind in ("text", "query") and all(t.kind != "quote" for t in answer)
    if text and (plain or not (asked.used or whole)) and first.kind not in FORMAL and fits(first, text):
        return {first.name: text}
    # A plain word in passing replaces nothing that was given.
    used, tells = fill(job.profile, answer).used, words_of(answer) & (english.TELLING | {"there"})
    firm = {field.name for at, field in used.items() if not tells or _is_firm(answer[at], field)}
    whole = {name: value for name, value in whole.items() if name in firm or name not in job.arguments}
    return whole if fill(job.profile, answer).points > asked.points else asked.arguments


def _is_firm(token: Token, field: Field) -> bool:
    return bool(token.kind != "word" or token.proper or token.familiar or field.options or field.type == "boolean")


def _picked_field(job: Job, word: str, profiles: Profiles) -> Field | None:
    """The parameter that "the cheapest one" stands for, if it is another tool that lists such things."""
    following = job.tokens[[token.word for token in job.tokens].index(word) + 1 :][:1]
    for wanted in job.profile.fields:
        value = job.arguments.get(wanted.name)
        vague = value is None or any(str(value).startswith(token.text) for token in following)
        if wanted.required and vague and _suppliers(job, wanted, profiles):
            return wanted
    return None


def _suppliers(job: Job, wanted: Field, profiles: Profiles) -> list[Profile]:
    words = wanted.name_stems - {"id", "name", "number", "code"} or wanted.name_stems
    is_listed = wanted.kind == "id" or not (wanted.numeric or wanted.kind in ("date", "time"))
    return [
        profile
        for profile in profiles
        if is_listed and not (profile.acts or profile is job.profile)
        if any(profile.weights.get(word, 0) >= weights.IN_DESCRIPTION for word in words)
        if not any(other.required and (other.kind == "count" or other.name == wanted.name) for other in profile.fields)
    ]


def lookup(job: Job, profiles: Profiles) -> ToolCall | None:
    """A call to another tool, whose result should hold a value that the job lacks."""
    for wanted in job.missing:
        for profile in list(rank(_suppliers(job, wanted, profiles), topic(job.tokens)))[:FEW]:
            spent = (job.profile.labels | job.profile.prose) - profile.labels
            tokens = tuple(token for token in job.tokens if token.stem not in spent)
            filled, best = fill(profile, tokens), superlative(tokens)
            supplier = Job(profile, tokens, filled.arguments, job.clause)
            # An act is never built on a search for plain words, such as "the one in front".
            is_named = all(tokens[at].proper or tokens[at].kind in ("quote", "email") for at in filled.used)
            if not supplier.missing and (best or (filled.used and (is_named or not job.profile.acts))):
                return supplier.call
    return None
