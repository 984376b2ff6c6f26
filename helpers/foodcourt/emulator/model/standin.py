"""The default model: deterministic, and no LLM. docs/learners/stand-in.md describes what it can follow.

Nothing is kept between turns: the plan is replayed against the rounds so far.
"""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from foodcourt.emulator.model import english, grammar, korean, languages, results, weights
from foodcourt.emulator.model.choosing import choices
from foodcourt.emulator.model.clauses import MOST_PIECES, Clause, after, clauses_in, is_small_talk, with_plain_courtesy
from foodcourt.emulator.model.completing import ONE, Request, completed, lookup
from foodcourt.emulator.model.consent import doubts, was_just_done
from foodcourt.emulator.model.conversation import Message, ModelFailure, Prompt, Sentence, ToolCall, ToolResult, Turn
from foodcourt.emulator.model.english import content_stems, name_words
from foodcourt.emulator.model.filling import fill
from foodcourt.emulator.model.requests import Job, arguments_for, jobs_in
from foodcourt.emulator.model.results import Exchange, flat, say, superlative
from foodcourt.emulator.model.schema import Field, blank, fits
from foodcourt.emulator.model.summary import summary_of
from foodcourt.emulator.model.tokens import LONGEST_TEXT, Tokens, text_of, words_of
from foodcourt.emulator.model.tools import WISH, Profile, Profiles, profile_of, rank, synonyms, topic

# How many earlier requests are remembered.
MEMORY = 8
MOST_EXAMPLES = 3
# A request to put what is already known into another shape holds no values of its own.
RESTATE = re.compile(r"\b(?:previous|last|above|your) (?:response|answer|reply)\b", re.I)
SAMPLE = re.compile(rf"(?:{english.FOR_EXAMPLE}|like),? ['\"]?([\w@-]+(?:[ .](?!or )[\w@-]+)*)")


def stand_in(prompt: Prompt) -> Turn:
    if summary := summary_of(prompt):
        return summary
    profiles = tuple(map(profile_of, prompt.tools))
    requests = _requests(prompt.messages, profiles)
    forced = prompt.must_call and profiles
    if forced and RESTATE.search(requests[-1].text[:LONGEST_TEXT]) and any(old.text for old in requests[:-1]):
        return Turn(calls=(_forced_call(requests[:-1], profiles),))
    turn = _next_turn(requests, profiles)
    if turn.calls or forced:
        return Turn(calls=turn.calls or (_forced_call(requests, profiles),))
    return results.spoken(turn.sentences or _without_tools(requests, profiles), replies_for(requests[-1].text))


def replies_for(text: str) -> dict[str, str]:
    return languages.KOREAN_REPLIES if languages.is_korean(text) else english.REPLIES


def _requests(messages: Sequence[Message], profiles: Profiles) -> list[Request]:
    spoken = [at for at, message in enumerate(messages) if message.role == "user" and not message.results]
    requests = [Request("", ())]
    said = Message("assistant")
    for message in messages[spoken[-MEMORY:][0] if spoken else 0 :]:
        if message.results:
            requests[-1].rounds.append(_paired(said.calls, message.results))
        elif message.role == "assistant":
            said = message
        else:
            tokens = languages.read(message.text, profiles)
            if not (requests[1:] and _take_answer(requests, tokens, profiles)):
                requests.append(_second_try(requests[-1], tokens, profiles) or Request(message.text, tokens))
    return requests


def _paired(calls: Sequence[ToolCall], returned: Sequence[ToolResult]) -> list[Exchange]:
    """By id, or by position where ids do not tell the calls apart."""
    by_id = {call.id: call for call in calls}
    known = by_id if len(by_id) == len(calls) else {}
    return [
        Exchange(known.get(result.call_id) or (calls[at] if at < len(calls) else ToolCall("", {})), result)
        for at, result in enumerate(returned)
    ]


def _take_answer(requests: list[Request], tokens: Tokens, profiles: Profiles) -> bool:
    """If the words answer what was just asked, add them to the request."""
    said = {token.word for token in tokens if token.kind != "mark"} - {"please", "thanks", "thank", "you", "it", "that"}
    moods, jobs = {clause.mood for clause in clauses_in(tokens, profiles)}, jobs_in(tokens, profiles)[0]
    agrees = said & english.YES and said <= english.YES | {"is", "sounds", "good", "i'll", "take"}
    # After "Which dish?", "Order two teas" is a new request, and "Two teas, please" is the answer.
    if any(job.clause.verb or job.clause.mood == "question" for job in jobs) and len(said) > 1 and not agrees:
        return False
    request, asked = requests[-1], _next_turn(requests, profiles)
    confirms, answers_no = asked.says("confirms"), asked.says("yes_or_no") and len(said) == 1
    has_number = "hedge" in moods and any(token.kind == "number" for token in tokens)
    corrects = "correction" in moods or (confirms and (has_number or _lone_value(request, tokens, profiles)))
    if not asked.says("asks") or (confirms and jobs and not (agrees or corrects)):
        return False
    if confirms and agrees:
        request.agreed.append(asked.sentences[-1])
    elif corrects or answers_no:
        request.answers.append(tokens if answers_no else clauses_in(tokens, profiles)[-1].tokens)
    elif "hedge" in moods or (said & {"no", "nothing", "none", "cancel", "stop", "don't"} and len(said) < 4):
        request.declined = True
    elif confirms or "question" in moods or (is_small_talk(tokens) and all(t.kind != "date" for t in tokens)):
        return False
    else:
        request.answers.append(after(grammar.LEAD_IN, with_plain_courtesy(tokens)) or tokens)
    return True


def _second_try(last: Request, tokens: Tokens, profiles: Profiles) -> Request | None:
    """After "Sold out", a lone value asks for the same again, with that changed."""
    made = flat(last.rounds)
    if len(made) == 1 and made[0].failed and (value := _lone_value(last, tokens, profiles)):
        return Request(last.text, last.tokens, answers=[*last.answers, value], retries=True)
    return None


def _lone_value(request: Request, tokens: Tokens, profiles: Profiles) -> Tokens:
    """The words, if they give one value for the request's one job, and name no other tool."""
    jobs, clauses = jobs_in(request.tokens, profiles)[0], clauses_in(tokens, profiles)
    clauses = [clause for clause in clauses if clause.mood != "remark"]
    if len(jobs) != 1 or len(clauses) != 1 or clauses[0].mood not in ("fragment", "wish", "correction"):
        return ()
    words, others = clauses[0].tokens, [profile for profile in profiles if profile is not jobs[0].profile]
    filled = fill(jobs[0].profile, words)
    is_named = any(score >= weights.IN_DESCRIPTION for score in rank(others, topic(words)).values())
    is_new = is_named or words_of(words) & english.YES or (words_of(words) & ONE and clauses[0].mood != "correction")
    return words if len(filled.arguments) == 1 and not (filled.unused or is_new) else ()


def _next_turn(requests: list[Request], profiles: Profiles) -> Turn:
    """Calls, or sentences, or neither if the request is for no tool."""
    request, waiting = requests[-1], deque(requests[-1].rounds)
    if request.declined:
        return Turn(sentences=(say("declined"),))
    if not (request.tokens or request.rounds):
        return Turn()
    before = [exchange for old in requests[:-1] for exchange in flat(old.rounds)]
    jobs, spare = jobs_in(request.tokens, profiles, before[-1].call.name if before else "")
    if (foreign := languages.is_foreign(request.text)) or languages.is_korean(request.text):
        # A tool that takes any request gets it as it was said, and not as the front end put it.
        jobs = [job for job in jobs if job.profile.query_field or not foreign]
        jobs = [job.given({job.profile.query_field: request.text}) for job in jobs]
    made: list[list[Exchange]] = []
    shown: list[Exchange] = []
    question: list[Sentence] = []
    for stage in [list(group) for _, group in groupby(jobs, lambda job: job.clause.stage)]:
        while stage and not question and not any(exchange.failed for exchange in flat(made)):
            ready = [full for job in stage for full in completed(job, requests, made, profiles)]
            lookups = [call for job in ready if job.missing and (call := lookup(job, profiles))]
            lookups = _new([call for at, call in enumerate(lookups) if call not in lookups[:at]], made)
            due = [job for job in ready if _new([job.call], made) or not job.profile.acts]
            hold = [] if lookups else _question(due, spare, requests)
            clear = [job for job in ready if not (hold and (job.profile.acts or job.missing or job.twins))]
            calls = lookups or _new([job.call for job in clear], made)
            # A script may have made the very call that would be asked about.
            if not (calls or (hold and waiting)):
                question = hold
                break
            if not waiting:
                return Turn(calls=tuple(calls))
            made.append(round_ := waiting.popleft())
            shown += [exchange for exchange in round_ if exchange.failed or not lookups]
            on_course = lookups or _on_course(round_, calls or [job.call for job in ready], profiles)
            if len(flat(made)) >= MOST_PIECES or not on_course:
                break
    return Turn(sentences=(*results.report(shown + flat(waiting), profiles, superlative(request.tokens)), *question))


def _question(jobs: list[Job], spare: list[Clause], requests: list[Request]) -> list[Sentence]:
    """What must be asked before the jobs are done: a missing value, or whether an act is really meant."""
    if unclear := [job for job in jobs if job.missing] or [job for job in jobs if job.twins]:
        return results.ask(unclear[0].missing, unclear[0].twins)
    acts = [job for job in jobs if job.profile.acts]
    # In "Two teas, how much is that?" the question may be the point.
    asides = (job for job in jobs if job.clause.mood == "question" and not job.clause.follows)
    spare = spare + [job.clause for job in asides if not fill(job.profile, job.tokens).used]
    spare += [job.clause for job in jobs if _may_ask_for_more(job) or job.clause.lead >= {"but", "first"}]
    # "Save it, and tag it red" gives the act one more value.
    unset = {word for job in acts for f in job.profile.fields if f.name not in job.arguments for word in f.name_stems}
    spare += [job.clause for job in jobs if not job.profile.acts and job.clause.verb in unset - english.READING]
    found = [odd for job in acts if (odd := doubts(job, acts, spare, requests)) is not None]
    if not found or (confirm := results.read_back([job.call for job in acts])) in requests[-1].agreed:
        return []
    words = " ".join([*dict.fromkeys(token.text for odd in found for token in odd)][:MOST_PIECES])
    adds = [say("adds")] if any(was_just_done(job, requests) for job in acts) else []
    return [say("asks"), *([say("unsure_of", words=words)] if words else []), *adds, confirm]


def _may_ask_for_more(job: Job) -> bool:
    """A command that got only a look, though its verb is unknown or its words hardly name the tool."""
    if job.profile.acts or not job.clause.verb or job.clause.verb in synonyms("get"):
        return False
    is_known = job.clause.verb in english.VERBS or job.clause.verb in job.profile.weights
    return not is_known or rank([job.profile], topic(job.tokens))[job.profile] < weights.ENOUGH


def _on_course(round_: list[Exchange], planned: Sequence[ToolCall], profiles: Profiles) -> bool:
    """A script may have taken the turn. The plan goes on if it made planned calls, or only looked around."""
    reading = {profile.name for profile in profiles if not profile.acts} - {call.name for call in planned}
    return all(made.call.name in reading or replace(made.call, id="") in planned for made in round_)


def _new(calls: Sequence[ToolCall], made: list[list[Exchange]]) -> list[ToolCall]:
    seen = [replace(exchange.call, id="") for exchange in flat(made)]
    return [call for call in calls if call not in seen]


def _without_tools(requests: list[Request], profiles: Profiles) -> list[Sentence]:
    tokens, said = requests[-1].tokens, words_of(requests[-1].tokens)
    if languages.is_foreign(requests[-1].text):
        return [say("other_language")]
    if "no" in said and is_small_talk(tuple(token for token in tokens if token.word != "no")):
        return [say("declined")]
    if is_small_talk(tokens):
        thanks, parts = said & {"thanks", "thank", "cheers"}, said & {"bye", "goodbye"}
        return [say("welcomes" if thanks else "parts" if parts else "greets")]
    moods = {clause.mood for clause in clauses_in(tokens)}
    if "question" in moods and said & {"i", "my"}:
        # What users ask about themselves, only the conversation can answer.
        subject = content_stems(text_of(tokens)) - english.SPEAKING
        told = [old.text for old in requests[1:-1] if not subject or subject & content_stems(text_of(old.tokens))]
        if told or not subject:
            return [say("recalls", words=told[-1][:LONGEST_TEXT]) if told else say("recalls_nothing")]
    scores = rank(profiles, topic(tokens))
    ranked = list(scores)[:MOST_EXAMPLES]
    named = ranked and ranked[0].acts and scores[ranked[0]] >= weights.ENOUGH and not moods & {"command", "wish"}
    in_korean = languages.is_korean(requests[-1].text)
    examples = ", ".join(example for profile in ranked if (example := _example(profile, profiles, in_korean)))
    apology = say("no_request" if named else "cannot_follow" if profiles else "no_tools")
    return [apology, *([say("suggests", examples=examples)] if examples else [])]


def _example(profile: Profile, profiles: Profiles, in_korean: bool) -> str | None:
    """A sentence that calls the tool. Each wording is tried out before it is offered."""
    needed = sorted((field for field in profile.fields if field.required), key=lambda field: field.kind != "count")
    values = " ".join(map(_sample, needed))
    labelled = ", ".join(f"{' '.join(name_words(field.name))} {_sample(field)}" for field in needed)
    names = (" ".join(name_words(profile.name)), re.split(r"[.,;\n]", profile.description[:100])[0])
    # `udon__get_menu` makes a poor sentence.
    names = names[::-1] if profile.prefix else names
    texts = [f"I'd like {values}", *(f"{name} for {values}" for name in names)] if len(needed) in (1, 2) else []
    texts = texts[WISH not in profile.weights :] if len(needed) == 1 or (texts and needed[0].kind == "count") else []
    if in_korean and len(needed) < 3:
        things = " ".join(_sample(field) for field in needed if field.kind != "count")
        counts = any(field.kind == "count" for field in needed)
        texts = korean.wordings(name_words(profile.name), things, counts=counts) + texts
    for text in (*texts, *(f"{name} with {labelled}" if needed else name for name in names)):
        calls = _next_turn([Request(text, languages.read(text, profiles))], profiles).calls
        if [call.name for call in calls] == [profile.name]:
            return f"`{text}`" if languages.is_korean(text) else f"`{text[0].upper()}{text[1:]}`"
    return None


def _sample(field: Field) -> str:
    given = SAMPLE.search(field.description)
    if field.options or given:
        return given[1] if given and not field.options else str(field.options[0])
    forms = {"date": "2030-01-31", "time": "10:30", "email": "ana@example.com", "id": "12"}
    return "2" if field.numeric else "yes" if field.type == "boolean" else forms.get(field.kind, '"..."')


def _forced_call(requests: list[Request], profiles: Profiles) -> ToolCall:
    """Fill what the conversation gives, and leave blanks for the rest."""
    tokens, called = requests[-1].tokens, {exchange.call.name for exchange in flat(requests[-1].rounds)}
    if called:
        profiles = tuple(p for p in profiles if p.name not in called and not p.acts) or profiles
    profile = next(iter(choices(profiles, topic(tokens), tokens, least=0)), profiles[0])
    found: dict[str, Any] = {}
    for request in requests:
        # Results outrank the words that led to them, but a later request outranks both where it is clear.
        sure = fill(profile, request.tokens, (), weights.ANY if profile.acts else weights.SURE).arguments
        found = (arguments_for(profile, request.tokens) if request.tokens else {}) | found | sure
        found |= results.fill_from_results(profile.fields, flat(request.rounds))
    one = {f.name: 1 for f in profile.fields if found and f.required and f.name_stems & english.QUANTITY and fits(f, 1)}
    arguments = {field.name: blank(field) for field in profile.fields if field.required} | one | found
    if misfit := next((f for f in profile.fields if f.name in arguments and not fits(f, arguments[f.name])), None):
        raise ModelFailure(
            "refused",
            f"Food Court: I am a stand-in, not an LLM. I must call {profile.name}, but have no value that fits the "
            f"schema of {misfit.name}. Give one in the request, or add a default or examples to the schema.",
        )
    return ToolCall(profile.name, arguments)
