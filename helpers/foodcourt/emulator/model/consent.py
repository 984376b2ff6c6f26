"""The rule for a tool that acts: it was asked for, and every word and number of the request is accounted for."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile

from foodcourt.emulator.model import english, grammar
from foodcourt.emulator.model.clauses import Clause, after, is_counted, is_small_talk
from foodcourt.emulator.model.completing import Request
from foodcourt.emulator.model.english import ACTING, ALIASES, ROLES, content_stems, name_words, stem
from foodcourt.emulator.model.filling import fill
from foodcourt.emulator.model.names import is_measure
from foodcourt.emulator.model.requests import Job
from foodcourt.emulator.model.results import flat
from foodcourt.emulator.model.schema import Field
from foodcourt.emulator.model.tokens import LONGEST_TEXT, Token, Tokens, shape_of, text_of, word_at, words_of
from foodcourt.emulator.model.tools import WISH, Profile, topic

# A longer run of words in lower case may well hold something besides the name.
LONGEST_NAME = 2
# Stands among the known words once a list has made "the green one" into "green tea".
LISTED = "<listed>"
LINKS = english.STOP | {"&"}
POINTERS = english.words("it that this them those these")
OWNING = english.words("my our his her its their")
FOR_SOMEONE = re.compile(r"for (?:the|my|our) (?:\S+ ){0,3}$")


def doubts(job: Job, acts: list[Job], spare: list[Clause], requests: list[Request]) -> list[Token] | None:
    """None if the act may go ahead. Otherwise it must be read back, and these are the words that were not followed."""
    request, own = requests[-1], fill(job.profile, job.tokens).arguments
    known = content_stems(str([job.arguments, *(exchange.arguments for exchange in flat(request.rounds))]))
    known |= set() if own.items() <= job.arguments.items() else {LISTED}
    answers = [after(grammar.NAMING, answer) for answer in request.answers]
    odd = [token for tokens in (job.tokens, *answers) for token in _unaccounted(job.profile, tokens, known)]
    corrected = request.retries or any(clause.mood == "correction" for clause in spare)
    loose = (clause for clause in spare if not (corrected and grammar.RETRACTS.match(shape_of(clause.tokens))))
    odd += [token for clause in loose if _matters(clause, job, known) for token in clause.tokens]
    borrowed = [f for f in job.profile.fields if f.name in job.arguments.keys() - own.keys() and not request.answers]
    objections = (
        corrected or job.rivalled or len(request.text) > LONGEST_TEXT,
        _is_indirect(job) or (job.clause.bare and not _names_a_known_thing(job, requests)),
        _leaves_the_act_unsaid(job),
        _may_undo_or_repeat(job, acts, borrowed, requests) or _may_point_elsewhere(job, spare, requests),
        _is_guessed(job, acts, borrowed, requests) or _may_share_a_value(job, acts),
    )
    return odd if odd or any(objections) else None


def _leaves_the_act_unsaid(job: Job) -> bool:
    """ "Get invoice 12" says which thing, and not that it is to be paid. A new thing or setting would say more."""
    tokens, profile, verb = (*job.clause.root.tokens, *job.tokens), job.profile, job.clause.verb
    is_for_me = verb in english.LIGHT and word_at(tokens, 1) in ("me", "us")
    fetches = (verb in english.READING or is_for_me) and verb not in profile.own
    said = {token.stem for token in tokens if not (token.verb and fetches)} | topic(job.tokens).keys() - {verb}
    if said & profile.deeds or (WISH in profile.weights and profile.own & english.PROVIDING):
        return False
    values = [field for field in profile.fields if field.name in job.arguments]
    numbers = (field.numeric and ("set" in profile.deeds or not field.may_be_an_id) for field in values)
    sets = values[1:] or any(numbers) or any(f.options or f.type == "boolean" or f.kind == "time" for f in values)
    places = verb in english.PLACING and profile.deeds & english.PLACING
    is_new = words_of(tokens) & {"a", "an", "new", "another", "same"} or job.clause.follows
    return not (is_new or places or (sets and (values[1:] or not fetches)))


def _names_a_known_thing(job: Job, requests: list[Request]) -> bool:
    """ "Two teas" and "five stars" have one grammar. Only the tools or their results can tell that tea is sold."""
    used, said = fill(job.profile, job.tokens).used, (*job.clause.root.tokens, *job.tokens)
    if all(field.numeric for field in used.values()) or any(field.options for field in used.values()):
        return True
    results = (str(e.value)[:LONGEST_TEXT] for request in requests for e in flat(request.rounds) if not e.failed)
    known = job.profile.labels | content_stems(" ".join(results))
    # A Korean counter, such as "bowls", leaves no doubt either.
    is_marked = any(token.familiar or token.proper or token.kind == "id" or not token.text.isascii() for token in said)
    return is_marked or any(token.kind == "word" and token.stem in known for token in said)


def _may_share_a_value(job: Job, acts: list[Job]) -> bool:
    """In "Mute Ana and Bo for an hour" the hour may be for both."""
    rest = (other for other in acts[acts.index(job) + 1 :] if other.clause.head is job.clause.root)
    return any(other.arguments.keys() > job.arguments.keys() and not is_counted(other.tokens[:1]) for other in rest)


def _is_guessed(job: Job, acts: list[Job], borrowed: list[Field], requests: list[Request]) -> bool:
    """Whether the words leave open that the borrowed values are meant, or how many of a thing."""
    said, own = words_of(job.tokens), fill(job.profile, job.tokens).arguments
    pronouns = english.REFERRING if acts[1:] or was_just_done(job, requests) else english.REFERRING - english.ONCE_MORE
    points_back = own or said & (pronouns | {"one"}) or job.clause.verb in job.profile.verbs
    # "Send Ana and Bo $20" may be $20 each, and "two ham and cheese rolls" is hardly a ham and a cheese roll.
    is_portion = job.clause.head and "of" in words_of(job.clause.head.tokens)
    shares = acts[1:] and any("amount" in field.name or (field.numeric and is_portion) for field in borrowed)
    counts = any(field.kind == "count" for field in job.profile.fields) and is_counted(job.clause.root.tokens)
    uncounted = job.clause.head and counts and not (is_counted(job.tokens) or said & english.ARTICLES)
    # "Add Ana, Acme" may give her firm, and not a second name.
    lacks_text = any(_is_text(f) and not (f.options or f.name in job.arguments) for f in job.profile.fields)
    in_a_list = any("and" in other.clause.lead for other in acts) or WISH in job.profile.weights
    describes = job.clause.head and lacks_text and not in_a_list
    # "Book her for Tom" leaves out who she is.
    describes = describes or (
        lacks_text and not borrowed and (word_at(job.tokens, 1) in ("him", "her") or "there" in said)
    )
    # An earlier result's text is hardly the one to write now.
    texts = (job.arguments[f.name] for f in borrowed if f.kind == "text" and not (f.options or "title" in f.name))
    is_old = any(all(str(text) not in request.text for request in requests) for text in texts)
    # "A different room" is anything but the one that was spoken of.
    is_other = any(
        token.word in ("different", "other", "another") and following.stem in f.name_stems
        for f in borrowed
        if f.kind == "id"
        for token, following in pairwise(job.tokens)
    )
    return bool((borrowed and not points_back) or is_other or shares or uncounted or describes or is_old)


def _may_point_elsewhere(job: Job, spare: list[Clause], requests: list[Request]) -> bool:
    """Whether a name comes from an older call, though words that led to no call may have brought up another."""
    request = requests[-1]
    since = [old.tokens for old in takewhile(lambda old: not old.rounds, reversed(requests[:-1]))]
    said = content_stems(" ".join(map(text_of, (*since, request.tokens, *request.answers))))
    names = (str(job.arguments.get(f.name, "")) for f in job.profile.fields if f.required and f.kind != "count")
    earlier = [str(exchange.arguments) for old in requests[:-1] for exchange in flat(old.rounds)]
    is_older = any(not content_stems(name) <= said and any(name in each for each in earlier) for name in names)
    # "Last time we had four iced teas. Two of those."
    since += [c.tokens for c in spare if c.position < job.clause.position and _counts_a_thing(c.tokens)]
    # "Can I order?" "Three."
    is_unsaid = request.answers and was_just_done(job, requests) and not words_of(request.tokens) & english.ONCE_MORE
    return is_older and not request.rounds and bool(is_unsaid or not all(map(_only_reacts, since)))


def _counts_a_thing(tokens: Tokens) -> bool:
    """As "4 iced teas" does, and neither "4 is too many" nor "2000 yen"."""
    return any(
        count.kind == "number" and all(t.kind == "word" and t.word not in english.FILLER | english.STOP for t in name)
        for count, *name in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )


def _only_reacts(tokens: Tokens) -> bool:
    """ "Thanks" and "not bad" bring up nothing new, and "Miso ramen?" does."""
    said = [token for token in tokens if token.kind != "mark"]
    names = "?" in words_of(tokens) or any(token.kind != "word" or token.familiar or token.proper for token in said)
    return is_small_talk(tokens) or not (names or said[LONGEST_NAME:])


def was_just_done(job: Job, requests: list[Request]) -> bool:
    """Whether the last request that led to a call made this act, whatever has been said since."""
    before = next((flat(old.rounds) for old in reversed(requests[:-1]) if old.rounds), [])
    return any(exchange.call.name == job.profile.name and not exchange.failed for exchange in before)


def _may_undo_or_repeat(job: Job, acts: list[Job], borrowed: list[Field], requests: list[Request]) -> bool:
    """After an act, "tea instead" asks to undo it, and "I'll take it" may only be about it."""
    said, again = words_of(requests[-1].tokens), was_just_done(job, requests)
    again |= any(other.profile is job.profile and other.clause.position < job.clause.root.position for other in acts)
    # So may "Stop!", straight after the request.
    stops = len(job.tokens) == 1 and job.tokens[0].verb and job.profile is not acts[0].profile
    undoes = stops or said & {"instead", "actually", "rather"} or job.clause.lead & (english.RETRACTING | {"or"})
    repeats = any(f.kind != "count" for f in borrowed) and not (said & english.ONCE_MORE or job.clause.follows)
    is_twice = borrowed and "same" not in said and any(other is not job and other.call == job.call for other in acts)
    return bool((undoes and (again or acts[1:])) or (repeats and again) or is_twice)


def _is_indirect(job: Job) -> bool:
    """A remark, or a bare mention such as "the refund of A1", may mean a request, but does not make one."""
    tokens, profile = job.tokens, job.profile
    nouns = (at for at, token in enumerate(tokens) if token.stem in profile.verbs & ACTING and not token.verb)
    bare = job.clause.mood == "fragment" or word_at(tokens, 0) == "the"
    mentions = bare and any(word_at(tokens, at + 1) not in english.ARTICLES for at in nouns)
    # Any words at all would do for a free text, so it must be set apart, or the tool must be named.
    free = any(f.kind == "text" and f.required for f in fill(profile, tokens).used.values())
    apart = any(token.kind == "quote" or token.word in ("saying", "about", ":") for token in tokens)
    named = any(t.stem in (profile.own if t.verb else profile.weights) for t in (*job.clause.root.tokens, *tokens))
    # "Put it live" says too little to be a new title.
    is_light = job.clause.verb in english.LIGHT - profile.own and not profile.verbs & english.PROVIDING - {"set", "put"}
    is_weak = is_light and not any(token.stem in profile.verbs - english.LIGHT for token in tokens)
    is_asked = apart or (named and not is_weak and (job.clause.verb or "new" in words_of(tokens)))
    only_asks = job.clause.mood == "question" or job.clause.verb in english.READING - profile.verbs - english.LIGHT
    # "Teach me to book" and "prepare to book" are about the act.
    deed = next((at for at, token in enumerate(tokens[:4]) if token.stem in profile.deeds), 0)
    only_asks |= deed > 1 and tokens[0].verb and tokens[deed - 1].word == "to"
    return job.clause.mood == "remark" or only_asks or mentions or (free and not is_asked)


def _matters(clause: Clause, job: Job, known: frozenset[str]) -> bool:
    """Whether a clause that led to no call may bear on an act. A remark or a question is mostly background."""
    # "A tea and those" asks for two things.
    if clause.head and "and" in clause.lead and words_of(clause.tokens) <= POINTERS:
        return True
    later, said = clause.position > job.clause.position, words_of(clause.tokens) | clause.lead
    rest = [t for t in clause.tokens if t.kind != "mark" and t.word not in english.FILLER - {"same", "more"}]
    taken = [t for t in rest if frozenset() < content_stems(str(t.value)) <= known | job.profile.labels]
    rest = [token for token in rest if token not in taken or (later and token.kind == "number")]
    unset = [field for field in job.profile.fields if field.name not in job.arguments]
    settings = frozenset().union(*(f.units if f.type == "boolean" else content_stems(str(f.options)) for f in unset))
    if clause.mood == "correction" or not (rest or _sets_terms(clause)):
        return False
    wavers = _sets_terms(clause) or (later and clause.lead & english.RETRACTING)
    # "Four of us are coming" may be the count that was left out.
    counts = any(token.kind == "number" for token in rest) and any(
        field.type == "integer" and field.kind != "id" for field in unset
    )
    counts |= bool(later and said & {"many", "some"} and WISH in job.profile.weights and not is_counted(job.tokens))
    # A remark that gave the amount may give the shop too.
    has_a_name = any(token.proper or (token.text.istitle() and token.word not in english.STOP) for token in rest)
    names_more = unset and has_a_name and any(token.kind in ("number", "id") for token in taken)
    if wavers or counts or names_more or any(token.stem in settings for token in rest):
        return True
    # How to reach the user changes no order.
    harmless = ("word", "phone", "email") if WISH in job.profile.weights else ("word",)
    has_values = any(token.kind not in harmless or token.familiar for token in rest)
    if clause.mood in ("remark", "question"):
        adds = has_values or (clause.follows and is_counted(clause.tokens))
        return later and bool(adds or said & english.SECOND_THOUGHTS)
    if clause.mood != "fragment" and not clause.head:
        comes_first = clause.stage < job.clause.stage or clause is job.clause.head
        return later or comes_first or clause.mood == "wish" or clause.verb in ACTING
    # A few plain words say how a thing is wanted, as in "a tea, iced", or why it is not: "cancel it, wrong size".
    goes_on = WISH in job.profile.weights or clause.follows
    modifies = goes_on or said & (english.ADVERBS | english.SECOND_THOUGHTS | {"that"})
    names = any(token.proper or token.stem in english.PERIODS for token in rest)
    return bool(has_values or said & english.NEGATING - {"off"} or (later and (modifies or names)))


def _sets_terms(clause: Clause) -> bool:
    """Whether it forbids, supposes or puts off whatever is asked beside it."""
    shape, said = shape_of(clause.tokens), words_of(clause.tokens) | clause.lead
    is_phrase = grammar.PUTS_OFF.match(shape) or (clause.mood != "remark" and grammar.SETS_TERMS.match(shape))
    return bool(clause.mood == "hedge" or said & english.WAVERING or is_phrase)


# Each turn weighs the same words again.
@lru_cache(maxsize=256)
def _unaccounted(profile: Profile, tokens: Tokens, known: frozenset[str]) -> list[Token]:
    """The words that are neither a sound value, nor the tool's own, nor filler. A reason at the end is let be."""
    _, used, weak, *_ = fill(profile, tokens)
    known = known.union(*(field.name_stems for field in profile.fields))
    known |= profile.labels | profile.prose | profile.prefix | profile.verbs - profile.options
    reason = next((at for at, token in enumerate(tokens) if token.word == "because"), None)
    return [
        token
        for at, token in enumerate(tokens[:reason])
        if at in weak
        or not (_is_sound(profile, tokens, at, used) if at in used else _is_idle(profile, tokens, at, used, known))
    ]


def _is_sound(profile: Profile, tokens: Tokens, at: int, used: dict[int, Field]) -> bool:
    """Whether a token that gave a value has the right shape for it."""
    token, field, before = tokens[at], used[at], word_at(tokens, at - 1)
    if field.numeric:
        return _is_evident(profile, tokens, at, used)
    # Nothing says which part of "web:v2" is which.
    is_a_part = before == ":" and at - 2 in used and not token.gap
    # One of the tool's choices is nobody's name, and "issue 77" is no label.
    is_a_choice = field.kind == "person" and token.stem in profile.options
    is_numbered = token.kind == "number" and stem(before) in profile.prose - field.name_stems - profile.own
    if is_a_part or is_a_choice or (is_numbered and not field.kind):
        return False
    if token.kind != "word" or token.proper or field.options or field.type == "boolean":
        return True
    if field.kind in ("text", "query"):
        # "That" and "my wife's name" point at a text, and are not it.
        describes = token.word in english.REFERRING or (before in OWNING and token.text.endswith(("'s", "’s")))
        describes |= before == "that" and tokens[at - 2].verb and token.stem in profile.prose
        points = token.word == "one" or (used.get(at - 1) is not field and describes)
        return not points and token.word not in ("if", "unless", "but", "only")
    run = [each for each in used if used[each] is field and tokens[each].word not in LINKS]
    return at not in run or _is_a_name(profile, tokens, at, field, len(run))


def _is_a_name(profile: Profile, tokens: Tokens, at: int, field: Field, length: int) -> bool:
    """Whether a plain word is part of a short noun phrase that names one thing."""
    token, before, is_any = tokens[at], word_at(tokens, at - 1), not (field.kind or tokens[at].familiar)
    if words_of(tokens[max(at - length, 0) : at]) & {"called", "named", "titled"}:
        return True
    objections = (
        length > LONGEST_NAME and field.type != "array",
        # "A moment", "my office", "my daughter"
        token.stem in english.VAGUE or before == "them",
        before in OWNING and (field.kind or before == "its" or token.stem in english.KIN),
        # "A drink" and "reserve a table" order nothing.
        length == 1 and token.stem in english.SORTS and WISH in profile.weights and not field.kind,
        is_any and tokens[0].verb and tokens[0].stem in english.BOOKING - profile.verbs,
        # "Two lemonades" are no flavour of popcorn.
        is_any and field.type == "string" and field.name_stems & english.QUALITIES and re.search("[^su]s$", token.word),
        # In "Create a record for Ana" nothing says that "record" is her firm.
        before in ("a", "an") and not (field.required or token.familiar),
        # Neither "a brake check" nor one of the tools' choices is a person.
        field.kind == "person" and "name" not in field.name_stems and (before in ("a", "an") or token.familiar),
        # With no verb to say so, the word after an id is no person.
        field.kind == "person" and at and tokens[at - 1].kind == "id" and not tokens[0].verb,
    )
    return not any(objections)


def _is_evident(profile: Profile, tokens: Tokens, at: int, used: dict[int, Field]) -> bool:
    """Whether a number is one of what its parameter takes."""
    field, before, after = used[at], word_at(tokens, at - 1), word_at(tokens, at + 1)
    # "Table 14" is no order for fourteen tables.
    is_a_label = at == 1 and _is_text(used.get(0)) and not (used[0].kind or tokens[0].familiar)
    # "2 bikes" and "table 2" are no number of days or people.
    nouns = (profile.own | profile.prose | profile.options) - english.VERBS - field.description_stems - field.units
    is_noun = bool(after) and tokens[at + 1].kind == "word"
    of_another = stem(before) in nouns or (is_noun and (stem(after) in nouns or _is_text(used.get(at + 1))))
    following = {token.stem for token in takewhile(lambda token: token.word not in english.STOP, tokens[at + 1 :])}
    lacks_unit = field.units & (ALIASES["people"] | english.PERIODS) and not (field.kind or field.units & following)
    # "2 courts" is not court 2, "a pair of" is no size, and "in 2 days" is later.
    counts = (after == "of" and word_at(tokens, at + 2) != "us") or tokens[at].word.startswith("a ")
    is_an_amount = counts and not (tokens[at].text[0].isdigit() or field.kind or field.name.endswith("s"))
    puts_off = before == "in" and field.name in ("days", "weeks", "months")
    return not (is_a_label or (of_another and lacks_unit) or after == f"{field.name}s" or is_an_amount or puts_off)


def _is_text(field: Field | None) -> bool:
    return field is not None and field.type == "string"


def _is_idle(profile: Profile, tokens: Tokens, at: int, used: dict[int, Field], known: frozenset[str]) -> bool:
    """Whether a token that gave no value leaves the request as it is."""
    token, before = tokens[at], shape_of(tokens[max(at - 5, 0) : at])
    if token.word in ("one", "ones"):
        counts = token.kind == "number" and any(field.kind == "count" for field in profile.fields)
        counts = counts or word_at(tokens, at + 1) == "of"
        is_of_a_sort = at - 1 in used and (used[at - 1].options or used[at - 1].name_stems & english.QUALITIES)
        return bool(is_of_a_sort or LISTED in known) if at - 1 in used else not counts
    if used and token.word in POINTERS and _is_one_of_several(tokens, at):
        return False
    if token.kind == "number":
        return str(token.value) in known and any(field.parts for field in profile.fields)
    if token.kind == "mark":
        # "The sign says: ..." quotes someone.
        if token.word == ":" and word_at(tokens, at - 1) in english.WAVERING:
            return False
        return token.word in known or token.word not in "%/$€£¥"
    if any(token.stem in english.OPPOSITES.get(own, ()) for own in name_words(profile.name)):
        return token.stem in profile.labels
    if token.word in english.DIRECTIONS:
        return _suits_its_value(profile, tokens, at, used)
    # To raise is not to set, and a total is nothing to add.
    sets = "set" in profile.verbs or profile.verbs.isdisjoint(english.ADDING | english.PROVIDING)
    if sets and (token.stem in english.ADDING - profile.own or token.word == "more"):
        return bool(re.search("to (?:[$€£¥] )?0", shape_of(tokens)))
    if token.word == "total" and profile.own & english.ADDING:
        return False
    # "Meeting" may well be part of "House meeting".
    follows_text = at - 1 in used and used[at - 1].kind == "text"
    if follows_text and token.kind == "word" and token.word not in english.STOP | english.FILLER:
        return token.stem in profile.labels
    if grammar.PUTS_OFF.match(shape_of(tokens[max(at - 2, 0) : at + 1])):
        return False
    # "My order" is one that exists already.
    if before.endswith("my ") and token.stem in profile.verbs & ACTING and WISH in profile.weights:
        return False
    # The sort of thing that the tools deal in goes without saying: "a tofu bao", "put $5 on the meter".
    ends_a_name = at - 1 in used and used[at - 1].name_stems & english.QUALITIES
    is_its_sort = ends_a_name or re.search("(?:on|in|at|to|for|from) (?:the|my|our) $", before)
    if token.topical and is_its_sort and token.stem not in english.VERBS | english.VAGUE | english.PERIODS:
        return True
    # Any plain words may say whom a thing is for, and one may say what an id like the example stands for.
    is_plain = token.kind in ("word", "ordinal") and token.word not in english.STOP and token.stem not in english.VAGUE
    is_plain = is_plain and not (token.familiar or token.proper or token.verb or token.stem in english.PERIODS)
    labels_an_id = at + 1 in used and tokens[at + 1].kind == "id" and tokens[at + 1].stem in profile.weights
    is_object = at and (tokens[at - 1].verb or tokens[at - 1].word in english.ARTICLES)
    if is_plain and ((labels_an_id and is_object and token.stem not in english.VERBS) or FOR_SOMEONE.search(before)):
        return token.word not in english.ADVERBS
    if is_measure(tokens, at) and token.stem in english.BULK:
        return any(token.stem in field.units for field in profile.fields if field.numeric)
    if is_measure(tokens, at) and (at - 1 not in used or used[at - 1].kind == "count"):
        return token.stem in known or token.word not in english.UNITS
    filler = token.word in english.FILLER or (token.verb and token.stem in english.GENERIC)
    return filler or token.stem in known or ("-" in token.word and frozenset() < content_stems(token.word) <= known)


def _is_one_of_several(tokens: Tokens, at: int) -> bool:
    """As "those" is in "those and a tea" and in "a tea and those"."""
    comes_first = word_at(tokens, at + 1) == "and" and is_counted(tokens[at + 2 : at + 3])
    return comes_first or (word_at(tokens, at - 1) == "and" and word_at(tokens, at + 1) in ("", ",", "and"))


def _suits_its_value(profile: Profile, tokens: Tokens, at: int, used: dict[int, Field]) -> bool:
    """ "From Oslo" is no destination, "by 2" is no number to set, "to 5" none to add, and "about 20" is no amount."""
    word, before = tokens[at].word, word_at(tokens, at - 1)
    field = next((used[later] for later in range(at + 1, min(at + 4, len(tokens))) if later in used), None)
    names, own = field.name_stems if field else frozenset(), name_words(f"{profile.name} {profile.description}")
    measures = field and field.numeric and field.kind != "id" and stem(word_at(tokens, at + 1)) not in names
    if (ROLES.get(word, frozenset()) | {word}) & names or before in ("day", "days", "money"):
        return True
    if word in ("to", "by") and measures:
        shifts = "set" in profile.verbs or (before in ("up", "down") and before not in own)
        adds = profile.own & english.ADDING or (word == "by" and not shifts)
        return (word == "by") == bool(adds) and not (before == "up" and "amount" in names and word == "to")
    if word == "from" and field:
        is_a_source = WISH in profile.weights and tokens[at + 1].proper and not ROLES["to"] & names
        stays = profile.verbs.isdisjoint(english.PROVIDING | english.MOVING) and not ROLES["to"] & names
        return word in own or field.kind == "date" or is_a_source or bool(profile.own & english.TAKING) or stays
    if word in ("up", "down") and any(token.verb for token in tokens):
        return not (at + 1 in used and measures and "set" in profile.verbs)
    return word in own or (word in ("to", "by", "from", "over", "under", "about") and not measures)
