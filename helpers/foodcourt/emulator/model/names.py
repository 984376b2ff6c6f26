"""Finds the names in a request: the runs of words that neither the grammar nor the tool explains."""

import re
from itertools import takewhile

from foodcourt.emulator.model import english
from foodcourt.emulator.model.english import STOP
from foodcourt.emulator.model.tokens import MONTH, Tokens, word_at
from foodcourt.emulator.model.tools import EXAMPLE, Profile, synonyms

NO_NAMES = STOP | english.ASIDES | english.ADVERBS | english.WAVERING | english.TELLING | english.SUPERLATIVES.keys()
NO_NAMES |= english.words("everything info someone somebody anyone nobody everyone everybody different bit")
NO_SUBJECTS = STOP | english.SMALL_TALK
# A name, in the letters of `_letter`: "Bank of Ghana", "Hotel Adler", "green tea", "salt & vinegar".
NAME = re.compile(r"(?:T?N(?:[o&]+(?=N)|T)?|(?:a(?=n(?!n)))?n(?:&(?=n)|t*))+")
# At the end of a name, these are said of the thing: "Is the soup safe for me?"
NO_NOUN = re.compile(
    "(?:..[^e]ed|(?:ful|al|ent|[ai]te|ive|ous|ct)ly|-free|^(?:safe|spicy|vegan|good|available|cut|done))$"
)
# Where each starts and ends.
Names = list[tuple[int, int]]


def names_in(profile: Profile, tokens: Tokens) -> Names:
    return [found.span() for found in NAME.finditer("".join(_letter(profile, tokens, at) for at in range(len(tokens))))]


def _letter(profile: Profile, tokens: Tokens, at: int) -> str:
    """N is a word with a capital, and n any other. The tool's words, T and t, only go on with a name.

    An aside, a, may begin a short one: "whole chicken". The links are o and &.
    """
    token, is_a_month = tokens[at], "month" in profile.labels and re.fullmatch(MONTH, tokens[at].word)
    if token.kind != "word" or token.verb or " " in token.word or is_a_month:
        return "&" if token.word == "&" else "-"
    # A sentence's first word has a capital anyway, so only what follows shows "Rings of Saturn" to be one name.
    heads_a_name = word_at(tokens, at + 1) == "of" and any(other.proper for other in tokens[at + 2 : at + 3])
    if token.proper or (heads_a_name and token.text.istitle() and token.stem not in profile.weights):
        return "T" if token.stem in profile.labels else "N"
    if token.word in NO_NAMES or token.stem in english.LIGHT or is_measure(tokens, at):
        is_counted = word_at(tokens, at - 1) in ("a", "an") or (at and tokens[at - 1].kind == "number")
        return "o" if token.word in ("of", "the") else "a" if token.word in english.ASIDES and is_counted else "-"
    if token.stem in profile.labels:
        # The name of a place includes its sort, as in "guest room", and so may that of a thing: "one snake plant".
        sorts = [field.name_stems for field in profile.fields if not EXAMPLE.search(field.description)]
        is_sort = "buy" in profile.verbs and ({token.stem} in sorts or profile.own.isdisjoint(english.VERBS))
        return "t" if is_sort or token.stem in english.PLACES else "-"
    if _is_no_noun(tokens, at):
        return "-"
    if token.stem in profile.options or (token.stem in profile.prose and not token.familiar):
        return "-" if token.stem in synonyms(*profile.own) else "t"
    return "n"


def _is_no_noun(tokens: Tokens, at: int) -> bool:
    """As the marked words are in "we *book*", "*run* me", "how *long*", "is Dune *playing*" and "is it *safe*"."""
    word, before, following = tokens[at].word, word_at(tokens, at - 1), word_at(tokens, at + 1)
    if tokens[at].stem in english.VERBS and (
        before in ("", "i", "we", "you", "don't", "not") or following in ("me", "us")
    ):
        return True
    has_subject = at and tokens[at - 1].kind != "number" and tokens[at - 1].text.istitle() and not tokens[at - 1].verb
    has_subject = has_subject and before not in NO_SUBJECTS
    is_last = following in STOP or following in ",."
    return bool(before == "how" or (has_subject and word.endswith(("ing", "ed"))) or (is_last and NO_NOUN.search(word)))


def is_measure(tokens: Tokens, at: int) -> bool:
    """As "big" and "cups" are in "two big cups of tea"."""
    at += sum(1 for _ in takewhile(lambda token: token.word in english.SIZES, tokens[at:-1][:2]))
    if not at or word_at(tokens, at + 1) != "of" or word_at(tokens, at + 2) in ("a", "an"):
        return False
    counted = tokens[at - 1].kind == "number" or tokens[at - 1].word in english.SIZES | {"a", "an", "another", "more"}
    return counted and tokens[at].stem not in english.VAGUE
