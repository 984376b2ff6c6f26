"""Marks the words that the tools spell themselves, and mends a slip in one of those or in a tool's own word."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from foodcourt.emulator.model.english import ACTING, FOR_EXAMPLE, STOP, VERBS, name_words, stem, stems
from foodcourt.emulator.model.tokens import Token, Tokens
from foodcourt.emulator.model.tools import Profiles

EXAMPLES = re.compile(rf"(?:{FOR_EXAMPLE}|like )([^.;)]*)")
GRAMMAR = stems("much with what want could would like have people")
MOST_OPTIONS, SHORTEST_SLIP, LONG_WORD, FIRST_WORDS = 20, 4, 8, 80


@lru_cache(maxsize=256)
def respelled(tokens: Tokens, profiles: Profiles) -> Tokens:
    familiar, topical, slips = _vocabulary(profiles)

    def mended(token: Token) -> Token:
        meant = slips.get(token.stem) or slips.get(token.word) or slips.get(token.word.removesuffix("e"))
        root = meant if meant and not token.proper else token.stem
        if root != token.stem or token.text == f"{familiar.get(root)}s":
            token = token._replace(text=familiar.get(root, token.text), word=familiar.get(root, root), stem=root)
        if root in familiar:
            return token._replace(familiar=True)
        return token._replace(topical=True) if root in topical else token

    return tuple(mended(t) if t.kind in ("word", "id") and t.word not in STOP else t for t in tokens)


@lru_cache(maxsize=64)
def _vocabulary(profiles: Profiles) -> tuple[dict[str, str], set[str], dict[str, str]]:
    """The familiar words by stem (of enums, examples and twins' sides), the topical ones, and what each slip means."""
    fields, sharing = [field for p in profiles for field in p.fields], Counter(p.own for p in profiles)
    sides = [sorted(profile.prefix) for profile in profiles if sharing[profile.own] > 1]
    spelled = str([sides, [(field.options[:MOST_OPTIONS], EXAMPLES.findall(field.description)) for field in fields]])
    familiar = {stem(word): word for word in name_words(spelled) if word not in STOP}
    known = GRAMMAR.union(familiar, *(profile.labels | profile.verbs - profile.options for profile in profiles))
    slips = {slip: word for word in sorted(known) for slip in _slips(word, by_ear=word in familiar)}
    # A slip near the end of a long word changes its stem too.
    spelled = " ".join(f"{profile.name} {profile.description[:FIRST_WORDS]}" for profile in profiles)
    long = sorted({word for word in name_words(spelled) if len(word) >= LONG_WORD})
    slips |= {slip: stem(word) for word in long for slip in _slips(word, by_ear=True)}
    slips = {slip: word for slip, word in slips.items() if len(slip) >= SHORTEST_SLIP and not {slip} & known}
    real = VERBS.union(*(profile.options for profile in profiles))
    patterns = {word: word for profile in profiles for word in profile.weights if word.endswith("#")}
    topical = {word for profile in profiles for word in profile.spoken_of}
    return familiar | patterns, topical, {slip: slips[slip] for slip in slips.keys() - real}


def _slips(word: str, *, by_ear: bool) -> Iterator[str]:
    """Two letters change places, an inner one is left out, or any is doubled. A name's later vowels may be any."""
    for at in range(1, len(word) - 1):
        start, letter, following, end = word[:at], word[at], word[at + 1], word[at + 2 :]
        vowels = "aeiou" if by_ear and letter in "aeiou" and at > 2 else ""
        yield f"{start}{following}{letter}{end}"
        yield from (f"{start}{instead}{following}{end}" for instead in ("", letter * 2, *vowels))
    yield word + word[-1:]
    # To reorder is to order.
    yield from [f"re{word}"] if word in ACTING and stem(f"re{word}") not in VERBS else ()
