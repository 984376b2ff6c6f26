"""A front end for Korean. It puts a message into English grammar, and leaves the things that it names in Korean.

"녹차 두 잔 주세요" becomes "I want 2 녹차". The end of a Korean clause says what kind of clause it is. A word that is
not in the tables stays as it is, and the stand-in treats it as it does any other unknown word.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from foodcourt.emulator.model import korean_words as ko
from foodcourt.emulator.model import weights

HANGUL = re.compile("[가-힣]")
QUOTED = re.compile(r'("[^"]*"|“[^”]*”|`[^`]*`)')
# A syllable that ends in ㅆ marks the past, but for 있 (there is) and 겠 (will).
PAST = "".join(letter for letter in map(chr, range(0xAC00 + 20, 0xD7A4, 28)) if letter not in "있겠")
FINAL = (
    r"[어아해세게께래나가까네예에데고구려워파줘돼여지든대걸서]요|[죠까네냐니줘]|니다|[싶있없프한좋겠맛]다"
    r"|[있없싶좋]어|[이거뭐마]야|[할을킬][게래]"
)
PREDICATE = rf"\S*(?:{FINAL}|[{PAST}]\S*|[는은픈한인]데|지만|니까|[파아어라해]서)"
CONDITION = r"\S*(?:[으하되이다려싸니시]면|거든|경우에?)"
WISH, COMMAND, PLAN = "I want {}", "could you {verb} {}", "I want to {verb} {}"
# How a thing is wanted, or with whom it will be eaten.
ASIDE = re.compile(r"(?<!\S)(?:\S\S+하게|다 해서|\S+랑 (?:같이 )?먹(?:게|을 거라|으려고))(?= )")
# The first pattern that ends a clause gives its English frame. `verb` is what is asked for, if not a thing.
ENDINGS = [
    (
        (
            rf"(?:\S*지 ?(?:마|말|않)\S*(?: {ko.PLEASE})?|말고|(?<!\S)(?:안|못) \S+(?: (?:돼요|됩니다"
            rf"|{ko.PLEASE}))?|필요 ?없\S*)"
        ),
        "don't {}",
    ),
    (
        (
            r"(?:(?<!\S)(?:하|시키|주문하|먹으)면 (?:총 |다 )?)?(?:얼마(?!나 [되돼걸])|몇 ?[엔원])\S*"
            rf"(?:(?: \S+는지)? ?(?:알려|말해|계산해|확인해|봐) ?{ko.PLEASE}"
            r"| (?:해요|하나요|나와요|나오나요|\S*궁금\S*))?"
        ),
        "how much is {}?",
    ),
    (rf"(?:(?<!\S)(?P<verb>\S+?) ?해|(?<!\S)(?P<plain>\S*[워려겨혀쳐춰꿔여]|보내|찾아|빼|불러)) ?{ko.PLEASE}", COMMAND),
    (rf"(?:(?<!\S)(?:{ko.GIVING}) ?)?{ko.PLEASE}|{ko.TAKE}", WISH),
    (r"(?P<plain>주문) ?하고 ?싶(?:어요?|습니다|은데요)", PLAN),
    (rf"(?<!\S)(?P<verb>\S\S+?) ?{ko.INTEND}(?!\?)|(?P<plain>주문) ?{ko.INTEND}", COMMAND),
    (rf"(?<!\S){ko.INTEND}(?!\?)", WISH),
    (
        r"(?:볼 ?수 ?있|볼[게래]|보고 ?싶|알고 ?싶|궁금|물어 ?[보볼])\S*"
        r"|(?:어떻게|얼마나) (?:되|돼)\S*|뭐(?:예요|에요|야|죠)",
        "what is {}?",
    ),
    (
        (
            r"(?:(?:뭐|무엇|어떤|무슨)\S* )?(?:(?:있|파|팔|되)(?:나요|어요|아요|습니까|니|어|아)(?= ?\?)|있나요"
            r"|파나요)|뭐\S* ?(?:있|팔)\S*"
        ),
        "do you have {}?",
    ),
    (r"(?<=[은는])요?(?= ?\?)", "what about {}?"),
    (rf"{CONDITION}(?= )|\S*면(?= [가-힣]+ )", "if {}"),
    (rf"(?P<plain>{PREDICATE}(?= ?\?)|\S*(?:나요|까요|가요|습니까))", "is {} {verb}?"),
    (rf"(?P<plain>{PREDICATE})", "it is {} {verb}"),
]
CLAUSE_ENDS = [(re.compile(rf"(?:{pattern})(?![^\s,.!?])"), frame) for pattern, frame in ENDINGS]

NUMERAL = rf"(?P<tens>{'|'.join(ko.TENS)})? ?(?P<ones>{'|'.join(ko.NUMERALS)})?"
AFTER_A_COUNT = (
    rf"(?P<each>씩)?(?:만|을|를|은|는|도|으?로|이|가|에|이?면(?=요| ?(?:총 |다 (?:해서 )?)?[얼몇]))?"
    rf"(?=$|[^가-힣]|{ko.JOINING}|이?요|주|줘|더|추가|부탁|포장|얼마)"
)
COUNT = re.compile(
    rf"(?:(?<![A-Za-z\d.-])(?P<digits>\d[\d,]*)|(?<![가-힣])(?P<chinese>[{ko.CHINESE_NUMERALS}])(?= ?인분)|{NUMERAL})"
    rf" ?(?P<unit>{'|'.join(sorted([*ko.COUNTERS.split('|'), *ko.UNITS], key=len, reverse=True))})?{AFTER_A_COUNT}"
)
# Phrases are written without their space, so that each is one word from then on.
PHRASES = re.compile("|".join(key.replace("_", " ?") for key in (*ko.OPENERS, *ko.WORDS) if "_" in key))
OPENERS, WORDS = ({key.replace("_", ""): value for key, value in each.items()} for each in (ko.OPENERS, ko.WORDS))
WORDS |= dict.fromkeys(ko.FILLERS.split(), "")
# Before the commonest words of an order, after Latin letters, and around the 안 (not) of 우동은안먹어요.
LEFT_OUT_SPACE = re.compile(
    r"(?<=[가-힣]{2})(?=메뉴|가격|포장|주문|취소|좀|집 )|(?<=[A-Za-z\d])(?=[가-힣])"
    r"|(?<=[은는])(?=안[시먹할해주])|(?<=[은는]안)(?=[시먹할해주])"
)
JOINED = re.compile(rf"(\S\S+?|\0|)({ko.JOINING}|그리고|,|\+|&)")
SUFFIX = re.compile(rf"(?:{ko.PARTICLES})?(?:이?요)?")
# Endings make a verb of a noun: 주문 is an order, and 주문합니다 orders.
AS_A_VERB = re.compile(
    r"(?:(?<=..)[하합해한할했되됩된]\S*|줍니다|준다|줘요|주기|습니다|옵니다|이?[에예]요|입니다|이야|이?[었였]\S*)$"
)
DISCLAIMER = re.compile(
    r"\S+ ?(?:하?지는? (?:않|말|못)|없이)\S*|\S+ \S+ (?:같은|등의?)(?= )|때(?:에|만)? (?:사용|쓰|씁|호출)\S*"
)


def to_english(text: str) -> str:
    quotes = QUOTED.findall(re.sub("[\0\1]", " ", text))
    text = re.sub(r"[~^]+|[ㄱ-ㅣ]+", " ", QUOTED.sub(" \0 ", re.sub("[\0\1]", " ", text)))
    text = PHRASES.sub(lambda phrase: f" {phrase[0].replace(' ', '')} ", COUNT.sub(_count, text))
    # A number with an ending that is no counter, as in 7살, counts nothing.
    text = re.sub(r"(?<![\w-])(\d+)[가-힣]+", r"#\1", text)
    text = ASIDE.sub(" ", LEFT_OUT_SPACE.sub(" ", text))
    english = " ".join(
        clause for sentence in re.findall(r"(?:\.(?=\w)|[^.!?\n])+\??", text) for clause in _clauses(sentence)
    )
    return re.sub("\0", lambda _: quotes.pop(0), english)


def _count(found: re.Match[str]) -> str:
    """Digits for "두 그릇". Without its counter, 네 is "yes" and 한 is no word."""
    tens, ones, unit = found["tens"], found["ones"], found["unit"]
    inside_a_word = HANGUL.match(found.string[found.start() - 1 : found.start()]) and not found[0].startswith(" ")
    if not (found["digits"] or found["chinese"]):
        needs_counter = ones in ("한", "두", "세", "네") or (inside_a_word and ones != "하나")
        if not (tens or ones) or (needs_counter and not unit) or (inside_a_word and (ones == "네" or unit in ko.UNITS)):
            return found[0]
    spelled = ko.CHINESE_NUMERALS.index(found["chinese"]) + 1 if found["chinese"] else 0
    number = found["digits"] or spelled or ko.TENS.get(tens, 0) + ko.NUMERALS.get(ones, 0)
    if unit in ko.UNITS:
        return f" #{number} " if ko.UNITS[unit] == "#" else f" {number}\1{ko.UNITS[unit]} "
    return f" {number} {found['each'] or ''} "


def _clauses(sentence: str) -> Iterator[str]:
    rest = " ".join(sentence.split())
    while rest := rest.lstrip(" ,"):
        first = re.split("[ ,?]", rest)[0]
        if first in OPENERS or WORDS.get(first) == "":
            yield OPENERS.get(first, "")
            rest = rest.removeprefix(first)
            continue
        # The clause ends at its first predicate. Of the patterns that hold that word, the first one decides.
        found = [(end, frame) for pattern, frame in CLAUSE_ENDS if (end := _first_end(pattern, rest))]
        soonest = min((end.end() for end, _ in found), default=0)
        end, frame = next(((end, frame) for end, frame in found if end.start() < soonest), (None, "{}"))
        if not end:
            polite = ", please" if rest.endswith("요") else ""
            yield from (
                [f"{_things(rest.rstrip('?'), wanted=True)}{polite}{'?' if rest.endswith('?') else '.'}"]
                if rest != "?"
                else ()
            )
            return
        yield _framed(frame, rest[: end.start()], end.groupdict().get("verb") or end.groupdict().get("plain") or "")
        rest = rest[end.end() :]


def _first_end(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """A word such as 안녕하세요 or 키츠네 only looks like a predicate. A thing's name goes on after it."""
    for end in pattern.finditer(text):
        is_name = end[0].endswith(("네", "니")) and text[end.end() :].strip(" ?")
        # After a thing, 잘 먹었습니다 is about that thing.
        opens = end[0] in OPENERS and not re.search(f"[{PAST}]", end[0])
        if not (is_name or opens or end[0] in WORDS):
            return end
    return None


def _framed(frame: str, words: str, verb: str) -> str:
    english = _word(verb, last=True)
    # 해 주세요 after a thing, or after "to take away", is a plain "please".
    gives = re.fullmatch(ko.GIVING, verb)
    if frame == COMMAND and (
        gives or english in ("", "more", "takeaway", "that") or verb.endswith("로") or verb.isdigit()
    ):
        frame, words = WISH, words if gives else f"{words} {verb}"
    things = _things(words, wanted=frame in (WISH, COMMAND, PLAN))
    if things in ("", "takeaway") and (frame == WISH or (frame, english) == (COMMAND, "order")):
        return f"I'll take that {things}."
    # Nothing in a clause that is no request may look like one, as "and order" would.
    things = things if frame in (WISH, COMMAND, PLAN) or frame.startswith("how") else re.sub(" and |,", " ", things)
    return frame.format(things or ("that" if frame.startswith("how") else ""), verb=english).rstrip() + (
        "" if frame.endswith("?") else "."
    )


def _things(words: str, *, wanted: bool) -> str:
    """Korean counts after the thing, and English before it."""
    items: list[tuple[str, list[str]]] = [("", [])]
    parts = re.findall(r"[^\s,]+(?:,\d\S*)*|,", words)
    extras = ["takeaway"] if "takeaway" in (WORDS.get(_bare(part)) for part in parts) else []
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        count, names = items[-1]
        joined = JOINED.fullmatch(part) if after and part not in WORDS else None
        joined = None if joined and after.isdigit() and joined[2] in ("과", "와") else joined
        word = joined[1] if joined else part
        # A thing that is asked for is no subject, so its last 이 is part of its name.
        last = (bool(joined) or not _is_name(after)) and not (wanted and word.endswith(("이", "가")))
        if word.isdigit():
            items[-1:] = [(count, names), (word, [])] if count else [(word, names)]
        elif word == "씩":
            items = [(number or count, each) for number, each in items]
        elif word in OPENERS:
            items += [("", [OPENERS[word].rstrip(",")]), ("", [])]
        elif wanted and _is_name(word) and _is_name(after) and not joined and word.endswith(ko.NOT_IN_A_NAME):
            extras.append(f"with {word}")
        elif (english := _word(word, last=last)) not in ("", "takeaway"):
            items += [("", [])] if count and names and _is_name(word) and before.isdigit() else []
            items[-1][1].append(english)
        items += [("", [])] if joined else []
    phrases = " and ".join(_phrase(count, names) for count, names in items if count or names)
    return " ".join([phrases.replace(" and no and ", ", no, "), *extras]).strip().replace("\1", " ")


def _phrase(count: str, names: list[str]) -> str:
    """Korean says "녹차 price", and English "price for 녹차"."""
    end = next((at for at in range(len(names), 0, -1) if names[at - 1] not in WORDS.values()), len(names))
    return " ".join([*names[end:], *(["for"] if names[end:] else []), count, *names[:end]]).strip()


def _bare(word: str) -> str:
    """A word of the tables without its particle, or else the word as it is."""
    return next(
        (word[:at] for at in range(len(word), 0, -1) if word[:at] in WORDS and SUFFIX.fullmatch(word[at:])), word
    )


def _is_name(word: str) -> bool:
    return word[:1].isalpha() and _bare(word) not in WORDS and word != "씩"


def _word(word: str, *, last: bool) -> str:
    """Only the last word of a name can carry a particle, and what looks like one may be part of a short name."""
    if (bare := _bare(word)) in WORDS or (bare := AS_A_VERB.sub("", word)) in WORDS:
        return WORDS[bare]
    if SUFFIX.fullmatch(word):
        return ""
    found = (
        re.fullmatch(rf"(\S\S+?)(?:(?:{ko.PARTICLES})요?|이?요)", word)
        if last or word.endswith(("은", "는", "을", "를"))
        else None
    )
    return found[1] if found else word


def described(text: str) -> str:
    """A Korean description, with English for the words that have it, and its verb first as in English."""
    if not HANGUL.search(text):
        return text
    text = PHRASES.sub(
        lambda phrase: phrase[0].replace(" ", ""), DISCLAIMER.sub("", unicodedata.normalize("NFC", text))
    )
    text = re.sub(r" (?=[줍준]니?다|합니다|옵니다)", "", text)
    ending = re.search(r"([가-힣]+)\s*(?:[.(\n]|$)", text)
    is_verb = ending and (AS_A_VERB.search(ending[1]) or ending[1] in WORDS)
    words = re.sub("[가-힣]+", lambda word: _word(AS_A_VERB.sub("", word[0]) or word[0], last=True), text)
    return f"{_word(AS_A_VERB.sub('', ending[1]), last=False)} the {words}" if ending and is_verb else words


def loanword(word: str, known: Iterable[str]) -> tuple[int, str]:
    """Where a Korean word begins to sound like a known one, and which: 카페라떼 ends in "latte"."""
    sounds = (
        [unicodedata.name(letter).split()[-1].lower() for letter in word] if re.fullmatch("[가-힣]{2,10}", word) else []
    )
    heard = {_as_heard(each): each for each in known} if sounds else {}
    for at in range(len(sounds) - 1):
        if close := get_close_matches(_as_heard("".join(sounds[at:])), heard, 1, weights.LOANWORD):
            return at, heard[close[0]]
    return 0, ""


def _as_heard(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word.replace("eu", "").translate(str.maketrans("lfvcbd", "rpbkpt")))


def wordings(name: Iterable[str], things: str, *, counts: bool) -> list[str]:
    """Ways to ask for a tool, from the words of its name."""
    korean = {english: word for word, english in reversed(WORDS.items())}
    what, words = f"{things} 2개" if counts else things, [korean[word] for word in name if word in korean] or [""]
    texts = [f"{what} 주세요"] if counts else []
    texts += [f"{what} {words[-1]} 알려 주세요", f"{what} {' '.join(words[1:])} {words[0]}해 주세요"]
    return [" ".join(text.split()) for text in texts]
