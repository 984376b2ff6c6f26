"""Chooses the tool that a clause asks for, by its mood, its words and how its values fit."""

from collections.abc import Sequence
from itertools import islice

from foodcourt.emulator.model import english, weights
from foodcourt.emulator.model.clauses import Clause, is_counted
from foodcourt.emulator.model.english import ACTING, GENERIC, LIGHT, VERBS, content_stems
from foodcourt.emulator.model.filling import fill
from foodcourt.emulator.model.tokens import Tokens, word_at, words_of
from foodcourt.emulator.model.tools import WISH, Profile, Profiles, rank, topic

# So many of the best tools by their words are tried for how the values fit.
SHORTLIST = 10
SURELY_ACTING = ACTING - LIGHT
# Such a verb asks only for a tool that has it, and one of the next only for a tool that sells.
SPECIFIC = VERBS - GENERIC - {"mark", "keep"}
BUYING = english.GETTING - english.BOOKING


def about(clause: Clause) -> dict[str, float]:
    wishes = clause.mood == "wish" or clause.verb in LIGHT or clause.verb in english.GETTING
    return topic(clause.tokens) | ({WISH: 1.0} if wishes else {})


def tools_for(clause: Clause, clauses: list[Clause], profiles: Profiles, last_tool: str) -> list[Profile]:
    """The best tool, if any, and then those that the words fit as well: its twins, and rivals that act."""
    if last := [profile for profile in profiles if profile.name == last_tool and _echoes(clause, profile)]:
        return last
    wanted, allowed, lenders = about(clause), _allowed(clause, profiles), _lenders(clause, clauses)
    lent = {word: weight for other in lenders for word, weight in topic(other.tokens).items()}
    if clause.head or _is_about_the_last(clause):
        lent |= dict.fromkeys(content_stems(last_tool), 1.0)
    if lent:
        # A clause that names a tool itself borrows little, and never a twin's side.
        sides = {token.stem for each in (clause, *lenders) for token in each.tokens if token.familiar}
        sides |= {word for profile in profiles for word in profile.prefix}
        own = rank(allowed, {word: wanted[word] for word in wanted.keys() - lent.keys() - sides - {WISH}})
        little = weights.AS_VAGUE * all(other.head is not clause for other in lenders)
        share = little if max(own.values(), default=0) >= weights.IN_DESCRIPTION else 1.0
        wanted = {word: lent[word] * (weights.AS_VAGUE if word in sides else share) for word in lent} | wanted
    merits = choices(allowed, wanted, clause.tokens)
    if not (best := next(iter(merits), None)):
        return []
    scores = rank([other for other in allowed if other.prefix and other.labels == best.labels], wanted)
    twins = [other for other in scores if scores[other] == scores.get(best) and other is not best]
    close = (other for other in merits if merits[best] - merits[other] < weights.CLOSE)
    return [best, *twins, *(other for other in close if other.acts and other.labels != best.labels)]


def _lenders(clause: Clause, clauses: list[Clause]) -> list[Clause]:
    """Clauses that share a verb lend each other words: "the red and the blue list". So does what "it" stands for."""
    if clause.head:
        return [clause.head]
    tail = [other for other in clauses if other.head is clause and clause.mood != "wish"]
    looks = clause.mood == "question" or clause.verb in english.READING
    points_back = words_of(clause.tokens) & {"it", "that"} and not looks
    told = [other for other in clauses[: clauses.index(clause)] if points_back and other.mood in ("remark", "fragment")]
    return (tail or told)[-1:]


def _echoes(clause: Clause, last: Profile) -> bool:
    """ "Same for Rome", "The red ones" and "And eggs" only give the last call new values."""
    if clause.verb or clause.head or clause.mood not in ("fragment", "wish"):
        return False
    filled, said = fill(last, clause.tokens), words_of(clause.tokens)
    if last.acts:
        adds = filled.used and clause.follows and not (last.prefix or WISH in last.weights)
        return not filled.unused and bool("same" in said or adds)
    chooses = said & {"one", "ones"} and any(field.options for field in filled.used.values())
    return not filled.unused and bool(chooses or ("same" in said and filled.used))


def _is_about_the_last(clause: Clause) -> bool:
    """ "And in Rome?" and "Show me the other one" go on from the last call, and "and what does it cost?" does not."""
    if clause.verb:
        return clause.verb in english.READING and clause.tokens[-1].word == "one"
    return clause.follows and not (word_at(clause.tokens, 0) == "what" and word_at(clause.tokens, 1) != "about")


def _allowed(clause: Clause, profiles: Profiles) -> list[Profile]:
    """The tools that a clause could be asking for at all."""
    tokens, verb = (*clause.root.tokens, *clause.tokens), clause.verb
    said, implied = {token.stem for token in tokens}, about(clause).keys()
    looked_up = frozenset().union(*(p.own for p in profiles if not p.acts)) - VERBS | english.INFORMATION

    def may_read(profile: Profile) -> bool:
        is_its_word = verb in profile.weights and (verb in profile.verbs or verb not in profile.own)
        return verb not in SURELY_ACTING or is_its_word or bool(said & profile.own - {verb})

    def may_act(profile: Profile) -> bool:
        if profile.effect == "unclear" and (clause.mood == "question" or verb in english.READING):
            return True
        if clause.mood in ("question", "remark"):
            notes = english.NOTING & profile.verbs and not words_of(tokens) & english.NEGATING
            return clause.mood == "remark" and bool(notes)
        is_its_own = verb not in LIGHT or verb in profile.own or profile.description.lower().startswith(verb)
        if verb in profile.verbs and is_its_own:
            return True
        # "Give me the price of one" wants what a tool that reads is about.
        reads = said & looked_up - profile.labels - profile.options - (profile.prose - english.INFORMATION)
        reads -= set() if "buy" in profile.verbs else {"list"}
        if reads or verb in SPECIFIC or (verb in BUYING and WISH not in profile.weights):
            return False
        named = (said | (implied & profile.own)) & profile.verbs - LIGHT
        akin = verb in profile.verbs or (verb in GENERIC and profile.verbs & english.PROVIDING)
        mentioned = any(profile.weights.get(word, 0) >= weights.IN_PARAMETER for word in said - GENERIC)
        # "Oven to 180" and "Table for 3" need no verb.
        terse = not verb and profile.verbs & {"set", "book"} and tokens[0].stem in profile.own | profile.prefix
        wishes = WISH in implied and WISH in profile.weights
        is_asked = wishes or named or (akin and mentioned) or (terse and is_counted(tokens))
        return bool(is_asked or (verb and _values_say_what(profile, clause.tokens)))

    return [profile for profile in profiles if (may_act if profile.acts else may_read)(profile)]


def _values_say_what(profile: Profile, tokens: Tokens) -> bool:
    """ "Put $5 on it" leaves it to the values to say what is done. An id alone says nothing."""
    filled = fill(profile, tokens)
    is_sure = filled.points >= weights.SURE * max(len(filled.arguments), 2) and not filled.unused
    return is_sure and any(field.kind != "id" for field in filled.used.values())


def _is_the_subject(profile: Profile, tokens: Tokens) -> bool:
    """ "How is Rex doing?" and "Any news of AB-12?" are for the tool that takes such a name, and nothing else."""
    if not any(first.word in english.ASKING | {"any"} or first.stem in english.READING for first in tokens[:1]):
        return False
    filled = fill(profile, tokens)
    values = {at for at, token in enumerate(tokens) if token.proper or token.kind not in ("word", "mark")}
    used = filled.used.items()
    kinds = ({field.kind, tokens[at].kind} & {"id", "person"} or field.name_stems & profile.own for at, field in used)
    is_all = set() < values <= filled.used.keys() and filled.unused <= 1
    return is_all and all(kinds) and word_at(tokens, min(values) - 1) != "of"


def choices(
    profiles: Sequence[Profile], wanted: dict[str, float], tokens: Tokens, least: float = weights.ENOUGH
) -> dict[Profile, float]:
    """The tools whose words and parameters suit, best first. "From Leeds to York" suits an origin and a destination."""
    said = " ".join("to" if token.word in ("in", "into", "many") else token.stem for token in tokens)
    asks, refers = WISH in wanted or any(token.verb for token in tokens), bool(words_of(tokens) & english.REFERRING)
    lists = word_at(tokens, 0) == "list" or bool(words_of(tokens) & {"all", "every", "everything"})
    verbs = {token.stem for token in tokens if token.verb} - GENERIC - english.READING
    merits: dict[Profile, float] = {}
    for profile, score in islice(rank(profiles, wanted).items(), SHORTLIST):
        if score + weights.MOST_BY_FIT < max(merits.values(), default=0):
            break
        filled = fill(profile, tokens)
        lacking = sum(field.required and field.name not in filled.arguments for field in profile.fields)
        # To look is harmless, so sure values are enough: "What is on for Monday?"
        is_sure = filled.used and filled.points >= weights.SURE * (len(filled.arguments) + 2 * filled.unused)
        suits = not profile.acts and ((is_sure and not asks) or _is_the_subject(profile, tokens))
        if score >= least or (not lacking and (suits or score + weights.PER_POINT * filled.points >= least)):
            merits[profile] = score + weights.PER_POINT * filled.points + weights.PER_UNUSED * min(filled.unused, 3)
            merits[profile] += weights.PER_MISSING * min(lacking, 2) / (1 + refers)
            # In "Add a line to it" the tool that lacks one value is the better fit.
            is_complete = lacking == ("to it" in said or "on it" in said) and not filled.weak
            is_asked = asks and profile.acts and (is_complete or not verbs.isdisjoint(profile.verbs))
            merits[profile] += weights.ASKED_TO_ACT * is_asked
            merits[profile] += weights.ASKED_TO_LIST * (lists and profile.description.startswith("List"))
            merits[profile] += weights.PARTICLE * bool(profile.particle and f" {profile.particle} " in f" {said} ")
    fallback = {p: 0.0 for p in profiles if p.query_field and not p.acts and len(wanted) > 1}
    return dict(sorted(merits.items(), key=lambda pair: -pair[1])) or fallback
