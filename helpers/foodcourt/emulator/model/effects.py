"""Tells a tool that acts from one that only reads, by the verbs of its name and description."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from foodcourt.emulator.model import english
from foodcourt.emulator.model.english import ACTING, READING, STOP, is_mostly_a_verb, stem
from foodcourt.emulator.model.schema import Field

# An unclear tool is treated as one that acts, but a question may be for it, and is then read back.
Effect = Literal["reads", "acts", "unclear"]
CHECKING = {("check", "in"), ("check", "out")}
WARNING = re.compile(r"(?:cannot|can't) be|no undo|irreversib|permanent|for good|^danger|^warning", re.I)
ARITHMETIC = re.compile(r"\b(?:(?:two|a|the) number\b(?! of)|numbers\b|integers|the sum|exponent)", re.I)
# The first word of a description and the one that follows, past an adverb and a second verb: "Warms or cools the car".
OPENING = re.compile(r"\W*(?:\w+(?:ent|al|ful)ly )?(?:(?:re|de|pre)-)?(\w+)(?:,? (?:or|and) \w+)?(?: (\w+))?")
LATER_VERB = re.compile(r"(?: and| then| or| by| after|[:,]|^[^.]*\.) (\w+) (?:an?|the|it|them|each|off|one)\b")
# "Gives the total" answers, and "Gives the guest a voucher" does not.
TO_SOMEONE = re.compile(
    r"gives? (?:the|an?) (?:\w+'s )?\w+ (?:an?|up) |(?:give|return)s? an? (?:\w+ ){1,2}to (?:an\w*|a|the|its) "
    r"|(?:tell|ask)s? (?:the|an?) (?!user)(?:\w+ ){1,2}(?:to|that|this|about|by) "
)
# A description with no verb that it knows may still tell of something that goes somewhere.
MOVEMENT = re.compile(
    r"(?:an?|your) \w+ (?!of )|(?!the )[^.]*? to an? "
    r"|[^.]*?\b(?:into|onto|goes|comes|becomes|replaces|to (?:the|its|their|your)) "
)
# These open a description that reads, unless the tool's name says otherwise.
ANSWERING = english.stems("return report give provide answer say ask what when where which who how")
# Nobody hands these to a look-up.
HANDED_IN = english.words("message comment note reason details recipient")
# These are verbs even at the end of a name. The next are mostly nouns there, and the last may be nouns at its start.
ALWAYS_VERBS = english.words("submit create delete cancel remove send set add")
OFTEN_NOUNS = english.stems("report schedule rate record log message call charge")
ALSO_NOUNS = OFTEN_NOUNS | english.stems("order book refund transfer return exchange share store run")


def effect_of(title: Sequence[str], verb_at: int, description: str, fields: Sequence[Field]) -> Effect:
    """`title` has the words of the tool's name, with its verb, if any, at `verb_at`."""
    text, verb = description.lower(), stem(title[verb_at])
    first, warns = _opening_verb(text), WARNING.search(text)
    takes_numbers = all(field.numeric or field.options for field in fields)
    sums = takes_numbers and ARITHMETIC.search(f"{' '.join(title)} {text}") and verb not in ACTING - {"add"}
    if (sums and not warns) or "read-only" in text or first == "whether":
        return "reads"
    if title[-1] in ALWAYS_VERBS or TO_SOMEONE.match(text) or not CHECKING.isdisjoint(pairwise(title)):
        return "acts"
    # As in `get_or_create` and "Finds a slot and books it".
    later = [*LATER_VERB.findall(text), *(word for joint, word in pairwise(title) if joint in ("or", "and"))]
    if any(stem(word) in ACTING - ANSWERING - READING for word in later):
        return "acts"
    if verb in READING or title[0] in english.ASKING or first in READING - english.HALF_READING:
        return "acts" if first in ACTING - ANSWERING - READING else "reads"
    # `order_status` informs, and `set_status` does not.
    informs = stem(title[-1]) in english.INFORMATION | english.ATTRIBUTES and verb not in ACTING - ALSO_NOUNS
    if informs and first in ("take", "make"):
        return "reads"
    if warns or first in ACTING - ANSWERING:
        return "acts"
    if first and first not in ANSWERING | READING:
        return "acts" if verb in ACTING else "unclear"
    if informs:
        return "reads"
    if verb in ACTING and not (text and _names_a_thing(title, verb_at, text)):
        return "acts"
    is_given = any(field.name in HANDED_IN for field in fields)
    is_bare = not text and (title[1:] or is_mostly_a_verb(title[0]))
    return "unclear" if is_bare or (not first and (is_given or MOVEMENT.match(text))) else "reads"


def _names_a_thing(title: Sequence[str], verb_at: int, text: str) -> bool:
    """`snow_report`, `now_playing` and `exchange_rate`, "The rate between two currencies", hold no verb."""
    ends_in_a_noun = 0 < verb_at == len(title) - 1 and stem(title[-1]) in OFTEN_NOUNS
    return title[verb_at].endswith(("ing", "ion", "s")) or ends_in_a_noun or text.startswith("the ")


def _opening_verb(text: str) -> str:
    """The stem of the verb that opens a description, which shows by its object. "Fees for a ticket" has none."""
    word, following = found.groups("") if (found := OPENING.match(text)) else ("", "")
    root = english.PHRASAL.get((stem(word), following), stem(word))
    if root in READING | ANSWERING | {"whether"} or root != stem(word) or following in english.AFTER_A_VERB:
        return root
    is_noun = re.search("[^e]ed$|ing$", word) or following == "of" or (root in OFTEN_NOUNS and following in STOP)
    if re.search("[^su]s$", word):
        # "Mutes alerts" is a sentence, and "Alerts matching a name" is none.
        has_object = following and following not in STOP and not re.search("..(?:ed|ing)$", following)
        is_known = root in english.LIGHT or (root in ACTING - ALSO_NOUNS and following != "for")
        return root if has_object or is_known else ""
    return (
        root
        if (root in ACTING or (following and following not in STOP and is_mostly_a_verb(word))) and not is_noun
        else ""
    )
