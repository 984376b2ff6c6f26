"""Cuts a message into clauses, and tells the requests from the questions and remarks by their grammar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from foodcourt.emulator.model import english, grammar
from foodcourt.emulator.model.english import ARTICLES, STOP, VERBS, is_mostly_a_verb
from foodcourt.emulator.model.tokens import Tokens, shape_of, text_of, tokenize, word_at, words_of
from foodcourt.emulator.model.tools import Profiles

# command: "Book it", "Could you book it?"   wish: "I'd like tea", "Tea, please"   fragment: "Volume down"
# hedge: "Don't book it", "if it rains"   correction: "no, three"
Mood = Literal["command", "wish", "fragment", "question", "remark", "hedge", "correction"]
MOST_PIECES = 30
# These open words that set the scene: "In a hurry", "At nine".
SCENE = ("in", "at", "on")


@dataclass(eq=False)
class Clause:
    mood: Mood
    # Without the frame: "Could you book it" is the command "book it".
    tokens: Tokens
    # The joints and small words that it began with, and the "to" of "I want to".
    lead: set[str]
    # In "X, then Y" there are two stages: Y waits for the result of X.
    stage: int
    position: int
    # The clause whose verb it shares, as "and in Rome" does that of "the weather in Oslo".
    head: "Clause | None" = None
    # Nothing but a count makes it a wish: "Two teas", and not "Tea x2" or "A tea and a bun".
    bare: bool = False

    @property
    def root(self) -> "Clause":
        return self.head or self

    @property
    def verb(self) -> str:
        return next((token.stem for token in self.root.tokens if token.verb), "")

    @property
    def follows(self) -> bool:
        """It may go on from the last request."""
        return "and" in self.lead or ("now" in self.lead and not self.verb) or word_at(self.tokens, 1) == "about"


def after(pattern: re.Pattern[str], tokens: Tokens) -> Tokens:
    """The tokens that follow the pattern, or all of them if it does not open them."""
    found = pattern.match(shape_of(tokens))
    return tokens[found[0].count(" ") :] if found else tokens


def is_small_talk(tokens: Tokens) -> bool:
    said = {token.word for token in tokens if token.kind != "mark"}
    asks = (said & {"time", "got", "have", "any"} and said & english.ASKING) or said & {"again", "i'll", "i'd", "no"}
    return said <= STOP | english.SMALL_TALK and bool(said & english.SMALL_TALK) and not asks


def is_counted(tokens: Tokens) -> bool:
    return any(token.kind == "number" or token.word in ("a", "an", "another", "again", "instead") for token in tokens)


def pieces_of(tokens: Tokens) -> Iterator[Tokens]:
    """Cut before each "and", comma and full stop, but not inside arithmetic or a text that is being dictated."""
    shape, start, dictated = shape_of(tokens), 0, False
    unjoined = {shape.count(" ", 0, found.end()) for found in grammar.NEXT_ITEM.finditer(shape)}
    kept = {shape.count(" ", 0, found.end()) for found in grammar.NO_JOINT.finditer(shape)}
    for at, token in enumerate(tokens):
        dictated = token.word in ("saying", "because") or (dictated and token.word not in grammar.ENDS | {"but"})
        is_item = at in unjoined and tokens[at - 1].word not in STOP | english.TELLING | english.OPERATORS.keys()
        cuts = is_item or (token.word in grammar.JOINTS and at not in kept)
        if cuts and not dictated and words_of(tokens[start:at]) - grammar.JOINTS:
            yield tokens[start:at]
            start = at
    yield tokens[start:]


def with_plain_courtesy(tokens: Tokens) -> Tokens:
    """Each polite phrase becomes the one word "thanks"."""
    shape, plain = re.sub(" (?:saying|:) .*", " ", shape_of(tokens), flags=re.S), list(tokens)
    for found in reversed(list(grammar.COURTESY.finditer(shape))):
        start, end = shape.count(" ", 0, found.start()), shape.count(" ", 0, found.end())
        plain[start:end] = [tokenize("thanks")[0]._replace(text=text_of(tokens[start:end]), gap=tokens[start].gap)]
    return tuple(plain)


# Each turn reads the earlier messages again. No caller changes a clause.
@lru_cache(maxsize=256)
def clauses_in(tokens: Tokens, profiles: Profiles = ()) -> list[Clause]:
    acting = {verb for p in profiles if p.acts for verb in p.verbs - (p.options - p.own)}
    verbs, looking = VERBS | acting, english.READING - (acting - english.LIGHT)
    pieces = list(pieces_of(with_plain_courtesy(tokens)))
    pieces[MOST_PIECES:] = [sum(pieces[MOST_PIECES:], ())] if pieces[MOST_PIECES:] else []
    clauses: list[Clause] = []
    stage, retracted, lead = 0, False, set[str]()
    for at, piece in enumerate(pieces):
        words, later = after(grammar.LEAD_IN, piece), shape_of(sum(pieces[at + 1 :], ()))
        lead |= words_of(piece[: len(piece) - len(words)])
        polite = bool(words_of(piece) & {"please"} or re.match(r", please (?:\W|$)", later))
        thanks = "thanks" in words_of(piece) or later.startswith(", thanks ")
        while word_at(words, len(words) - 1) in ("please", "thanks"):
            words = words[:-1]
        asked = any(clause.mood in ("command", "wish", "fragment") for clause in clauses)
        retracted |= asked and bool(lead & english.RETRACTING or grammar.RETRACTS.match(shape_of(words)))
        if not words or is_small_talk(words):
            continue
        last = clauses[-1] if clauses else None
        stage += bool(last and lead & {"then", "afterwards"})
        # "Lovely, thanks" asks for nothing.
        polite |= thanks and _names_things(words)
        commands_more = last and last.mood == "command" and "and" in lead
        doubts = not (polite or commands_more) and bool(re.match(r"[^.!\n]*\?", later))
        # The second "order" of "Cancel order 5 and order 6" is no more a verb than the first.
        nouns = {token.stem for token in last.tokens if not token.verb} if last and "and" in lead else set()
        mood, kept = _mood(words, verbs - nouns, doubts=doubts)
        # The "my" of "Show the price and my points" opens no sentence.
        if commands_more and mood == "remark" and words[0].word in ARTICLES and not _tells(words[1:], commands=False):
            mood = "fragment"
        # After a look-up, "cancel that" is about what was found.
        if last and last.verb not in looking and asked and grammar.TAKES_BACK.match(shape_of(words)):
            mood, kept = "hedge", words
        clause = Clause(mood, kept, lead | (words_of(words) - words_of(kept)) & {"to"}, stage, at)
        if retracted and (clause.mood == "fragment" or clause.verb in ("make", "chang")):
            clause.mood = "correction"
        elif clause.mood == "fragment" and lead >= {"thanks", ","} and last and words[0].proper and not words[2:]:
            clause.mood = "remark"  # A signature.
        elif last and last.stage == stage and _goes_on(clause, last, polite=polite):
            clause.mood, clause.head = last.mood, last.root
        elif clause.mood == "fragment" and (polite or doubts):
            clause.mood = "wish" if polite else "question"
        clauses.append(clause)
        lead = set()
    # "Two teas" is an order, unless a later remark or question is about it.
    remarks = (c for c in clauses if c.mood in ("remark", "question") and not grammar.FEELING.match(shape_of(c.tokens)))
    told = max((clause.position for clause in remarks), default=-1)
    worded = (clause for clause in clauses if re.search(r"[^\W\d]", shape_of(clause.tokens)) and clause.position > told)
    counted = {clause.root for clause in worded if is_counted(clause.tokens) and clause.tokens[0].word not in SCENE}
    is_bare = not words_of(tokens) & {"please", "x", "and", "plus", "+"}
    for clause in clauses:
        if clause.mood == "fragment" and clause.root in counted:
            clause.mood, clause.bare = "wish", is_bare
    return clauses


def _names_things(tokens: Tokens) -> bool:
    return (is_counted(tokens) or any(token.familiar for token in tokens)) and tokens[0].word not in SCENE


def _goes_on(clause: Clause, last: Clause, *, polite: bool) -> bool:
    """ "I had a tea, a cake" goes on, and "It is cold, a tea" starts afresh. "Don't call and cancel" forbids both."""
    if clause.mood != "fragment":
        is_unreal = last.mood == "hedge" or (
            last.mood != "command" and words_of(last.tokens) & {"i'll", "we'll", "will"}
        )
        return clause.mood == "command" and bool(is_unreal) and clause.lead == {"and"}
    if last.mood in ("command", "wish") or "and" in clause.lead:
        return True
    if last.mood == "fragment":
        return _names_things(last.tokens) or not (polite or is_counted(clause.tokens))
    return not (polite or clause.lead & (grammar.ENDS | {"so"})) and (
        last.mood != "remark" or _names_things(last.tokens)
    )


def _mood(words: Tokens, verbs: frozenset[str], *, doubts: bool) -> tuple[Mood, Tokens]:
    """The mood, and the words without their frame. `doubts` is for a sentence that ends in a question mark."""
    shape = shape_of(words)
    if grammar.CORRECTION.match(shape):
        return "correction", after(grammar.CORRECTION, words)
    frame, rest = grammar.FRAME.match(shape), after(grammar.FRAME, words)
    asks_when = shape.startswith("when ") and (doubts or words[0].text.endswith("s"))
    supposes = not doubts and grammar.SUPPOSING.match(shape)
    if not rest or supposes or (grammar.HEDGE.match(shape_of(rest)) and not asks_when):
        return "hedge", words
    if (not frame and grammar.QUESTION.match(shape)) or grammar.WONDERING.match(shape):
        return "question", after(grammar.WONDERING, words)
    if frame and grammar.RELAYED.match(shape):
        rest = (*rest, *tokenize(" for"), *words[:2])
    if frame and frame["thing"]:
        return "wish", rest
    if grammar.MANNER.match(shape_of(rest)) and rest[1].stem in verbs:
        rest = (*rest[1:], rest[0]._replace(gap=" "))
    first, main = rest[0], rest[: grammar.SUBORDINATE.sub(" ", shape_of(rest)).count(" ")]
    phrasal = (at for at in range(1, len(rest)) if (first.stem, rest[at].word) in english.PHRASAL)
    particle = next((at for at in phrasal if rest[at - 1].stem not in english.PERIODS), 0)
    has_value = rest[1:] and (rest[1].proper or rest[1].kind != "word" or rest[1].word in ("off", "up"))
    takes_object = word_at(rest, 1) in ARTICLES | {"me", "us", "it"} or (has_value and is_mostly_a_verb(first.word))
    takes_object = takes_object and first.word not in STOP | english.ADVERBS
    is_verb = first.kind == "word" and (first.stem in verbs or takes_object or particle in (1, 2))
    is_verb = is_verb and not (re.search("[aeiouy].*ing$|[^s]s$", first.word) or english.PAST.search(first.word))
    if not frame and (_tells(main, commands=is_verb) or (doubts and is_verb)):
        return "remark", words
    if grammar.TAKES.match(shape_of(rest)) and not particle and (frame or word_at(rest, 1) in ("me", "us", "over")):
        return "wish", after(grammar.TAKES, rest) or rest
    if not (frame or is_verb):
        return "fragment", words
    meaning = english.PHRASAL[first.stem, rest[particle].word] if particle else first.stem
    verb = first._replace(verb=True, word=meaning if particle else first.word, stem=meaning)
    return "command", (verb, *(token for at, token in enumerate(rest) if at not in (0, particle)))


def _tells(words: Tokens, *, commands: bool) -> bool:
    """Whether the words hold a subject or a finite verb. "Iced" and "Ana's" are neither if a noun follows."""
    for at, token in enumerate(words):
        following = word_at(words, at + 1)
        has_subject = at and words[at - 1].kind != "number" and words[at - 1].word not in STOP
        no_noun = (
            token.word == "name"
            or following in STOP | english.ADVERBS | english.SMALL_TALK
            or re.search("^$|(?:ly|ing)$", following)
            or (has_subject and (words[at + 1].kind != "word" or words[at + 1].proper))
        )
        is_past = english.PAST.search(token.word) and not token.proper and (at == 1 or not commands)
        has_is = re.fullmatch(f"{re.escape(token.word)}['’]?s", token.text.lower()) and not (commands or token.familiar)
        is_finite = token.word in english.TELLING or (token.word.endswith("'ll") and following == "be")
        if (is_finite and not token.proper) or ((is_past or has_is) and no_noun and words[1:]):
            return True
    return word_at(words, 0) in ("it", "there", "you", "your", "my", "our", "thanks", "thank", "someone", "nobody")
