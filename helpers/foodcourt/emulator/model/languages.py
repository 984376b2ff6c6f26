"""Tells which language a message is in, and gives the stand-in its words in a form that it reads."""

import re
from collections.abc import Sequence
from functools import lru_cache

from foodcourt.emulator.model import english, korean, korean_words
from foodcourt.emulator.model.english import content_stems, stem
from foodcourt.emulator.model.spelling import respelled
from foodcourt.emulator.model.tokens import LONGEST_TEXT, Token, Tokens, ends_of, tokenize
from foodcourt.emulator.model.tools import Profile, sorts_in

KOREAN_REPLIES = english.REPLIES | korean_words.REPLIES
# The commonest words of a request in other languages that use the Latin alphabet, and in no English one.
FOREIGN = english.words(
    """por favor quiero quisiera gracias hola dos tres cuánto dame bitte ich möchte hätte danke zwei drei einmal kostet
    je voudrais veux s'il plaît merci bonjour deux trois combien vorrei favore grazie quero obrigado dois graag
    alstublieft tolong saya tôi lütfen proszę kudasai onegaishimasu juseyo"""
)
# With more enum values than this, a Korean word is not tried as a loanword for them.
MOST_LOANWORDS = 200


@lru_cache(maxsize=256)
def _grammar(text: str) -> tuple[str, set[str]]:
    """The text without its quotations, and its words."""
    text = korean.QUOTED.sub(" ", text)
    return text, set(re.findall(r"[^\W\d]+(?:'\w+)?", text.lower()))


def _has_english(words: set[str]) -> bool:
    return any((word in english.STOP and len(word) > 1) or stem(word) in english.VERBS for word in words)


def is_korean(text: str) -> bool:
    """ "Order two 녹차" is English, and "green tea 두 잔 주세요" is Korean."""
    text, words = _grammar(ends_of(text))
    return bool(korean.HANGUL.search(text)) and (not _has_english(words) or bool(re.search(r"[요다줘까]\W*$", text)))


def is_foreign(text: str) -> bool:
    words = _grammar(ends_of(text))[1]
    other_script = any(re.search("[^\x00-\u024f\u1e00-\u1eff\u3131-\u318e가-힣]", word) for word in words)
    return bool(other_script or words & FOREIGN) and not (is_korean(text) or _has_english(words - FOREIGN))


def read(text: str, profiles: Sequence[Profile] = ()) -> Tokens:
    """A Korean word that sounds like an enum's value or a tool's prefix counts as that, and keeps its own spelling."""
    if not is_korean(text):
        return respelled(tokenize(text), tuple(profiles))
    known = sorted({word for p in profiles for word in p.prefix | p.options | sorts_in(p)})[:MOST_LOANWORDS]
    tokens: list[Token] = []
    for token in tokenize(korean.to_english(ends_of(text))):
        at, word = korean.loanword(token.text, known) if token.kind == "word" else (0, "")
        tokens += [token._replace(text=token.text[:at], word=token.text[:at], stem=token.text[:at])] if at else []
        ending = token._replace(text=token.text[at:], word=word, stem=word, gap="" if at else token.gap, familiar=True)
        tokens.append(ending if word else token)
    return tuple(tokens)


# Korean, Japanese and Chinese join words to their endings, so two characters, or four hiragana, stand for a word.
UNSPACED = re.compile(r"(?=([\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7a3]{2}|[\u3040-\u309f]{4}))")
POLITE_ENDINGS = re.compile("[하주]?세요|[합습]?니다|해주|[어해나]요|사용|ください|について|[でま]す")


def pairs(text: str) -> set[str]:
    return set(UNSPACED.findall(POLITE_ENDINGS.sub(" ", text[:LONGEST_TEXT])))


def shared_words(request: str, text: str) -> int:
    return len(content_stems(request[:LONGEST_TEXT]) & content_stems(text)) + len(pairs(request) & pairs(text))
