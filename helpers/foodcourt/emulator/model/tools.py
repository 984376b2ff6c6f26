"""Reads what a tool says about itself: the verbs that ask for it, and the words to rank it by."""

import marshal
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from foodcourt.emulator.model import effects, english, grammar, korean, weights
from foodcourt.emulator.model.conversation import Tool
from foodcourt.emulator.model.english import ACTING, ALIASES, STOP, VERBS, content_stems, name_words, stem
from foodcourt.emulator.model.schema import Field, read_schema
from foodcourt.emulator.model.tokens import LONGEST_TEXT, Tokens, shape_of

DISCLAIMER = re.compile(r"\b(?:without|not|never|don't|doesn't|cannot)\b[^.;,]*", re.I)
EXAMPLE = re.compile(rf"(?:{english.FOR_EXAMPLE}|like |one of|[:(\"]|(?<!\w)')[^.;)]*|\b\w+ or \w+", re.I)
# Stands in a topic for wanting a thing, which is the business of a tool that orders or books.
WISH = "<wish>"


@dataclass(frozen=True, eq=False)
class Profile:
    """What the stand-in makes of one tool."""

    name: str
    description: str
    fields: tuple[Field, ...]
    weights: dict[str, float]
    # The words of its name, but for the prefix, which stands before the verb, as in `github__create_issue`.
    own: frozenset[str]
    prefix: frozenset[str]
    # Words that name the tool or a parameter, the words of its enums, and the rest of what it says but for examples.
    labels: frozenset[str]
    options: frozenset[str]
    prose: frozenset[str]
    # The words of its name and description, with no synonyms.
    spoken_of: frozenset[str]
    effect: effects.Effect
    # The verbs that name what it does, and those with the nouns that may ask for it too.
    deeds: frozenset[str]
    verbs: frozenset[str]
    # Only small words tell `turn_on` from `turn_off`, and `miles_to_km` from `km_to_miles`.
    particle: str
    # The name of its only required parameter, if that is a question or a query.
    query_field: str

    @property
    def acts(self) -> bool:
        """It may change something, so it needs a request."""
        return self.effect != "reads"


Profiles = tuple[Profile, ...]


def profile_of(tool: Tool) -> Profile:
    # Tools arrive anew with each request, and a dict cannot key a cache. Version 2 gives equal dicts equal bytes.
    return _profile(tool.name, str(tool.description), marshal.dumps(tool.schema, 2))


@lru_cache(maxsize=2048)
def _profile(title: str, text: str, schema: bytes) -> Profile:
    top, whole = read_schema(marshal.loads(schema)), korean.described(text[:LONGEST_TEXT])
    description = DISCLAIMER.sub("", whole)
    fields = [*top.parts, *(part for field in top.parts for part in field.parts)]
    notes = " . ".join(korean.described(field.description) for field in fields)
    opening = [word for word in name_words(description)[:4] if not word.endswith("ently")] + ["", ""]
    name, doing = [stem(word) for word in name_words(title) if word not in STOP], _underived(title)
    verb_at = next((at for at, word in enumerate(name) if word in doing & (VERBS | {stem(opening[0])})), 0)
    prefix = content_stems(title.rpartition("__")[0]) or frozenset(name[:verb_at])
    own, described = frozenset(name) - prefix, content_stems(description)
    options = content_stems(" ".join(o for field in fields for o in field.options if isinstance(o, str)))
    parameters = frozenset(word for field in fields for word in content_stems(field.name))
    # An amount is in any currency, unless the tool names one.
    units, money = frozenset().union(*(field.units for field in fields if field.numeric)), ALIASES["amount"]
    currencies = (ALIASES.get(code, frozenset()) | {code} for code in english.CURRENCIES)
    named = [names for names in currencies if units and names & (described | content_stems(notes))]
    labels = own | parameters | ((units - money).union(*named) if named else units)

    worth = dict.fromkeys(content_stems(notes), weights.IN_NOTE)
    worth |= dict.fromkeys(parameters | options | units - money, weights.IN_PARAMETER)
    worth |= dict.fromkeys(described | english.id_patterns(f"{description} {notes}"), weights.IN_DESCRIPTION)
    worth |= {word: weights.IN_BOTH if word in described else weights.IN_NAME for word in name}
    for word, weight in [(word, worth[word]) for word in (*name, *described, *options)]:
        worth |= {other: max(worth.get(other, 0), weight * weights.AS_SYNONYM) for other in synonyms(word)}

    name, words = [word for word in name if word in own] or [""], name_words(title) or ("",)
    effect = effects.effect_of(words, next((at for at, w in enumerate(words) if stem(w) == name[0]), 0), whole, fields)
    stated = _verbs(name, title, opening, description.partition(". ")[0])
    # `make_booking` books, and `extend_booking` does not.
    provides = name[0] in english.PROVIDING
    deeds = synonyms(name[0], *(stated - english.LIGHT), *(own & ACTING if provides else ())) - {""}
    things = options | (own if provides else own & doing) if stated & (english.PROVIDING | {"switch"}) else ()
    verbs = deeds | synonyms(*stated, *things)
    counts = any(field.name_stems & english.QUANTITY for field in fields)
    if effect != "reads" and (verbs & english.GETTING or (counts and verbs & english.PROVIDING)):
        worth[WISH] = weights.IN_BOTH if "buy" in verbs and counts else weights.IN_DESCRIPTION

    spoken_of = own | parameters | content_stems(EXAMPLE.sub(" ", description))
    prose = content_stems(EXAMPLE.sub(" ", f"{description} . {notes}"))
    prose |= synonyms(*own, *described, *parameters) - described
    prose |= english.stems("permanently forever") if effects.WARNING.search(whole) else frozenset()
    particle = "".join(re.findall(r"\b(?:on|off|up|down|out|to \w+)$", " ".join(map(stem, name_words(title)))))
    needed = [field for field in top.parts if field.required]
    query = needed[0].name if len(needed) == 1 and needed[0].kind == "query" and not needed[0].options else ""
    prose -= prefix | options
    return Profile(
        title,
        text,
        top.parts,
        worth,
        own,
        prefix,
        labels,
        options,
        prose,
        spoken_of,
        effect,
        deeds,
        verbs,
        particle,
        query,
    )


def _underived(title: str) -> set[str]:
    """The stems of a name that may be verbs. The stemmer makes one of "deployment" and of "booking" too."""
    return {stem(word) for word in name_words(title) if not re.search("...(?:ment|ing|ion)s?$", word)}


def _verbs(name: list[str], title: str, opening: list[str], sentence: str) -> set[str]:
    """`name` has the stems of the title from its verb on, and `opening` the first words of the description."""
    own, doing = frozenset(name), _underived(title).intersection(name)
    verbs = {name[0], stem(opening[0])} | (set() if name[0] in ACTING else doing & ACTING)
    # "Tick an item off", "Put one on hold" and "Start cleaning" name their act in two words.
    pairs = (*((opening[0], word) for word in name_words(sentence)[:5]), *pairwise(name_words(title)))
    verbs |= {english.PHRASAL.get((stem(verb), particle), "") for verb, particle in pairs}
    verbs |= {stem(opening[1])} if opening[1].endswith("ing") else set()
    verbs |= ACTING.intersection(map(stem, re.findall(r"\b(?:and|or) (\w+) (?:an?|the|\w+s)\b", sentence)))
    # "Takes an order" and "Lets a customer buy" name their act later.
    if (verbs | own).isdisjoint(ACTING - english.LIGHT - {"sell"}):
        verbs |= content_stems(sentence) & ACTING
    return verbs - {""}


@lru_cache(maxsize=2048)
def sorts_in(profile: Profile) -> frozenset[str]:
    """What a tool lists by, if it has no enum: "such as tea or coffee"."""
    given = re.findall(r"(\w+) or (\w+)", " ".join(field.description for field in profile.fields))
    return frozenset(stem(word.lower()) for pair in given for word in pair if profile.description.startswith("List"))


def synonyms(*words: str) -> frozenset[str]:
    """The words themselves, and others that mean the same."""
    return frozenset(words).union(*(english.SYNONYMS.get(word, ()) for word in words))


@lru_cache(maxsize=256)
def topic(tokens: Tokens) -> dict[str, float]:
    """The stems that a request is about, each with a weight."""
    plain = [token for token in tokens if token.kind == "word" and token.word not in STOP]
    found = {word: 1.0 for token in plain for word in content_stems(token.word) | {token.stem}}
    found |= {t.stem: weights.AS_VERB if t.verb else 1.0 for t in tokens if t.verb or t.kind == "id"}
    found |= {word: found[word] * weights.AS_VAGUE for word in found.keys() & synonyms("get")}
    found = {t.kind: weights.AS_IMPLIED for t in tokens if t.kind in ("url", "email", "id", "path")} | found
    shape = shape_of(tokens)
    for word in re.findall(r"(?<=[0)] )\S+(?= (?:by )?[0(])", shape):
        if operation := english.OPERATIONS.get(english.OPERATORS.get(word, "")):
            found.pop(stem(word), None)
            found |= dict.fromkeys(map(stem, (operation, "calculate")), 1.0)
    for pattern, meaning in grammar.IMPLIED.items():
        if pattern.search(shape):
            found = dict.fromkeys(meaning, weights.AS_IMPLIED) | found
    return found


def rank(profiles: Sequence[Profile], about: dict[str, float]) -> dict[Profile, float]:
    """Each tool's score, best first."""
    scores = {p: sum([about[word] * p.weights[word] for word in about if word in p.weights]) for p in profiles}
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))
