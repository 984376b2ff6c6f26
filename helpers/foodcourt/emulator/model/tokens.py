"""Cuts text into words, and values that are known by their form."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from text_to_num import alpha2digit, text2num

from foodcourt.emulator.model.english import id_patterns, stem

# Only the two ends of a longer text are read, which bounds every search below.
LONGEST_TEXT = 2000
MONTH = r"(?:jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|ust|tember|ober|ember)?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
SMALL = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
SPELLED = rf"""(?:{SMALL}|zero|(?:thir|four|fif|six|seven|eigh|nine)teen
    |(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million)\b"""
FORMS = {
    "quote": r""" "[^"]*" | “[^”]*” | `[^`]*` | (?<!\w)['‘].+?['’](?!\w) """,
    "url": r"(?:https?://|www\.)\S*[\w/]",
    "email": r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "date": rf"""(?:\d{{4}}-\d\d-\d\d(?:T[\d:]+Z?)? | \d\d?/\d\d?/\d{{4}} | today | tomorrow | tonight | yesterday
        | (?:{MONTH}\ {DAY} | {DAY}\ (?:of\ )?{MONTH})(?:,?\ \d{{4}})?
        | (?:next\ )?(?:mon|tues|wednes|thurs|fri|satur|sun)day)(?:['’]s)?\b""",
    "time": rf"(?:(?:\d\d?(?::\d\d)?|{SMALL})\ ?(?:[ap]m|o'clock) | \d\d?:\d\d | noon | midnight)\b",
    "phone": r"\+\d[\d -]{6,16}\d | 0\d{9,10}\b | \d{3}-(?:\d{3,4}-)?\d{4}\b(?!-)",
    "address": r"\d+(?-i:(?:\ [A-Z]\w+){1,3})\ (?:road|rd|street|st|lane|avenue|ave|drive|way|square|close|place)\b",
    "number": rf"""(?:(?<![\w)])[-−])?(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,30}})(?:\.\d+)?
          (?:(?=(?-i:k?[gm]|[cm]m|ml|[gG][bB]|lbs?|mins?|h|x|C|F)\b|-[a-z]{{3}})|(?!\w|\.\d|-\d+-\d|/\d*[a-z]+[.\d]))
        | (?:a\ (?=hundred|thousand|million))?{SPELLED}
          (?:(?:[\ -]|\ point\ |(?<=hundred)\ and\ |(?<=thousand)\ and\ ){SPELLED})*
        | (?:half\ a\ |a\ )?dozen\b | a\ (?:couple|pair)\b | half\ an?\b""",
    "ordinal": r"\d{1,9}(?:st|nd|rd|th)\b",
    "path": r"""(?:~|\.\.?)?/[a-z_.][\w./-]*\w | [\w/-]{1,80}\.(?:[a-z]|(?<=[a-z]\.)\d[a-z])(?:[\w./-]*\w)?\b
        | [a-z][\w-]{0,80}/[\w./-]*\w""",
    "id": r"""\#\w[\w-]* | (?-i:[A-Z]{2}\d\d\ [A-Z]{3} | [A-Z]{1,2}\d[A-Z\d]?\ \d[A-Z]{2})\b
        | (?!(?-i:x\d{1,3}|\d+s)\b)(?=[a-z_-]{0,20}\d)
          [a-z\d]+(?:[-_.][a-z\d]+|/\d*[a-z]\w*|:[a-z]\d+)*(?:['’]s)?(?!\w)""",
    "word": r"""(?:most|least)\ expensive | due\ to\b | (?:dr|mrs?|ms|prof|st)\.(?=\ ) | w/o?(?=\ ) | x(?=\d)
        | \w+(?:['’&-]\w+)*""",
    "mark": r"\*\*|\n|\S",
}
TOKEN = re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in FORMS.items()), re.I | re.X)
SAME_AS = {"most expensive": "priciest", "least expensive": "cheapest", "to-do": "todo", "e-mail": "email"}
SAME_AS |= {"u": "you", "r": "are", "im": "i'm", "ive": "i've", "qty": "quantity", "thx": "thanks", "gonna": "going"}
SAME_AS |= {"hav": "have", "hw": "how", "cn": "can", "wat": "what", "ur": "your", "toward": "towards"}
SAME_AS |= {"w/": "with", "w": "with", "n": "and", "w/o": "without", "due to": "because"}
SAME_AS |= {"thnks": "thanks", "thanx": "thanks", "ad": "add", "thru": "through", "rn": "now", "stil": "still"}
SAME_AS |= {"cna": "can", "yuo": "you", "thnaks": "thanks", "teh": "the", "adn": "and", "ty": "thanks"}
SAME_AS |= {f"{word}s": word for word in ("what", "how", "where", "who", "that", "there", "let")}
SAME_AS |= {f"{word}nt": f"{word}n't" for word in ("do", "does", "did", "is", "was", "ca", "wo", "has", "have")}
AMOUNTS = {"dozen": 12, "a dozen": 12, "half a dozen": 6, "a couple": 2, "a pair": 2, "half a": 0.5, "half an": 0.5}


class Token(NamedTuple):
    kind: str
    text: str
    # In lower case, and without "'s".
    word: str
    # An id's stem is its pattern: "ord#".
    stem: str
    value: Any
    # What stood between this token and the one before.
    gap: str
    proper: bool
    # It opens a command.
    verb: bool = False
    # The tools spell it themselves, in an enum or an example.
    familiar: bool = False
    # Some tool on offer speaks of it: it is the sort of thing that they deal in, and not the name of one.
    topical: bool = False


Tokens = tuple[Token, ...]


def ends_of(text: str) -> str:
    text = text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT // 2]}\n{text[-LONGEST_TEXT // 2 :]}"
    return unicodedata.normalize("NFC", text)


def tokenize(text: str) -> Tokens:
    return _tokenize(ends_of(text))


@lru_cache(maxsize=256)
def _tokenize(text: str) -> Tokens:
    tokens: list[Token] = []
    end = 0
    for match in TOKEN.finditer(text):
        kind, raw = str(match.lastgroup), match[0]
        word = raw.lower().replace("’", "'").removesuffix("'s")
        word = re.sub(r"([a-z])\1\1+$", r"\1", word) if kind == "word" and word[3:] else word
        word = "please" if re.fullmatch("pl[eas]{3,5}|pl[sz]", word) else SAME_AS.get(word, word)
        if word in ("id", "ill") and re.match(" (like|love|have?|take|get|go|grab) ", text[match.end() :]):
            word = f"i'{word[1:]}"
        before = tokens[-1].word if tokens else "."
        value: Any = raw[1:-1] if kind == "quote" else re.sub("['’]s$", "", raw) if kind in ("id", "date") else raw
        # "The green one" counts nothing.
        is_pronoun = word == "one" and re.search(
            r"\b(?:this|that|(?:the|this|that) \w+) $", text[max(0, end - 30) : match.start()], re.I
        )
        if kind == "number":
            kind, value = ("word", raw) if is_pronoun or (number := _number(word)) is None else (kind, number)
        proper = raw[0].isupper() and before not in ".!?\n" and word.split("'")[0] not in ("i", "not", "never", "don")
        # Only a name is written so.
        proper |= kind == "word" and "_" in raw
        root = min(id_patterns(word), default="#") if kind == "id" else stem(word)
        token = Token(kind, raw, word, root, value, text[end : match.start()], proper)
        if word == "dozen" and tokens and tokens[-1].kind == "number":
            token = token._replace(text=f"{tokens[-1].text} {raw}", value=12 * tokens.pop().value)
        subtracts = any(other.kind == "number" or other.word == ")" for other in tokens[-2:-1])
        if kind == "number" and before in ("minus", "negative") and not subtracts:
            token = token._replace(text=f"{tokens[-1].text} {raw}", value=-token.value, gap=tokens.pop().gap)
        tokens.append(token)
        end = match.end()
    return tuple(tokens)


def _number(word: str) -> float | None:
    if word in AMOUNTS:
        return AMOUNTS[word]
    digits = word.replace(",", "").replace("−", "-").removeprefix("a ")
    try:
        if digits[0].isalpha():
            digits = alpha2digit(digits, "en", 0) if "point" in digits else str(text2num(digits, "en"))
        return float(digits) if "." in digits else int(digits)
    except ValueError:
        return None


def text_of(tokens: Tokens) -> str:
    return "".join(token.gap + token.text for token in tokens).strip()


def words_of(tokens: Tokens) -> set[str]:
    return {token.word for token in tokens}


def word_at(tokens: Tokens, at: int) -> str:
    return tokens[at].word if 0 <= at < len(tokens) else ""


def shape_of(tokens: Tokens) -> str:
    """For patterns to read: each token and a space, with 0 for a number and _ for any other value."""
    plain = (t.word if t.kind in ("word", "mark") and " " not in t.word else "_" for t in tokens)
    return "".join("0 " if t.kind == "number" else f"{word} " for t, word in zip(tokens, plain, strict=True))
