"""Tells a tool that acts from one that only reads, by the verbs of its name and description."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from foodcourt.emulator.model import english
from foodcourt.emulator.model.english import ACTING, READING, STOP, stem

# An unclear tool is treated as one that acts, but a question may be for it, and is then read back.
Effect = Literal["reads", "acts", "unclear"]
CHECKING = (("check", "in"), ("check", "out"))
WARNING = re.compile(r"(?:cannot|can't) be|no undo|irreversib|permanent|for good|^danger|^warning", re.I)
ARITHMETIC = re.compile(r"\b(?:(?:two|a|the) number\b(?! of)|numbers\b|integers|the sum|exponent)", re.I)
# The first word of a description and the one that follows, past an adverb and a second verb: "Warms or cools the car".
OPENING = re.compile(r"\W*(?:\w+ently )?(\w+)(?:,? (?:or|and) \w+)?(?: (\w+))?")
LATER_VERB = re.compile(r"^[^.]*?(?: and| then|:) (\w+) (?:an?|the|it|them|each|off)\b")
# "Gives the total" answers, and "Gives the guest a voucher" does not.
TO_SOMEONE = re.compile(r"(?:gives? (?:the|an?) (?:\w+'s )?\w+ (?:an?|up)|tells? the (?!user)\w+ (?:to|that|this)) ")
# A description with no verb that it knows may still tell of something that goes somewhere.
MOVEMENT = re.compile(r"[^.]*?\b(?:into|onto|goes|comes|becomes|replaces|to (?:the|its|their|your)) ")
# These open a description that reads, unless the tool's name says otherwise.
ANSWERING = english.stems("return report give provide answer say ask what when where which who how")
# These are verbs even at the end of a name. The next are mostly nouns there, and the last may be nouns at its start.
ALWAYS_VERBS = english.words("submit create delete cancel remove send set add")
OFTEN_NOUNS = english.stems("report schedule rate record log message call charge")
ALSO_NOUNS = OFTEN_NOUNS | english.stems("order book refund transfer return exchange share store run")


def effect_of(name: Sequence[str], title: Sequence[str], description: str, *, takes_numbers: bool) -> Effect:
    """`title` has the words of the tool's name, and `name` their stems from the verb on."""
    text = description.lower()
    first, warns = _opening_verb(text, name[0]), WARNING.search(text)
    sums = takes_numbers and ARITHMETIC.search(f"{' '.join(title)} {text}") and name[0] not in ACTING - {"add"}
    if (sums and not warns) or "read-only" in text or first == "whether":
        return "reads"
    if _has_a_late_verb(title, text) or TO_SOMEONE.match(text) or tuple(title[-2:]) in CHECKING:
        return "acts"
    if name[0] in READING or title[0] in english.ASKING or first in READING - english.HALF_READING:
        return "acts" if first in ACTING - ANSWERING - READING else "reads"
    # `order_status` informs, and `set_status` does not.
    informs = name[-1] in english.INFORMATION and name[0] not in ACTING - ALSO_NOUNS
    if informs and first in ("take", "make"):
        return "reads"
    if warns or first in ACTING - ANSWERING:
        return "acts"
    if first and first not in ANSWERING | READING:
        return "acts" if name[0] in ACTING else "unclear"
    if informs or (text and _names_a_thing(name, title, text)):
        return "reads"
    if name[0] in ACTING:
        return "acts"
    return "unclear" if (MOVEMENT.match(text) if text else len(name) > 1) else "reads"


def _has_a_late_verb(title: Sequence[str], text: str) -> bool:
    """As in `get_or_create`, `reading_submit` and "Finds a slot and books it"."""
    verbs = [*LATER_VERB.findall(text), *(word for joint, word in pairwise(title) if joint in ("or", "and"))]
    return title[-1] in ALWAYS_VERBS or any(stem(verb) in ACTING - ANSWERING for verb in verbs)


def _names_a_thing(name: Sequence[str], title: Sequence[str], text: str) -> bool:
    """`snow_report`, `now_playing` and `exchange_rate`, "The rate between two currencies", hold no verb."""
    is_derived = any(stem(word) == name[0] and word.endswith(("ing", "ion", "s")) for word in title)
    ends_in_a_noun = len(title) > len(name) == 1 and name[0] in OFTEN_NOUNS
    return name[0] in ACTING and (is_derived or ends_in_a_noun or text.startswith("the "))


def _opening_verb(text: str, named: str) -> str:
    """The stem of the verb that opens a description, which shows by its object. "Fees for a ticket" has none."""
    word, following = found.groups("") if (found := OPENING.match(text)) else ("", "")
    root = english.PHRASAL.get((stem(word), following), stem(word))
    if root in READING | ANSWERING | {"whether"} or root != stem(word) or following in english.AFTER_A_VERB:
        return root
    if re.search("[^su]s$", word):
        # "Mutes alerts" is a sentence, and "Alerts matching a name" is none.
        has_object = following and following not in STOP and not re.search("..(?:ed|ing)$", following)
        is_known = root in english.LIGHT | ({named} & ACTING) or (root in ACTING - ALSO_NOUNS and following != "for")
        return root if has_object or is_known else ""
    is_noun = re.search("[^e]ed$|ing$", word) or following == "of" or (root in OFTEN_NOUNS and following in STOP)
    is_verb = root in ACTING or (root == named and re.search("^un|ate$|ize$|ify$", word))
    return root if is_verb and not is_noun else ""
