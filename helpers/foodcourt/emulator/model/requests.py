"""Turns the clauses of a message into jobs: a tool each, with the arguments that the words give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from foodcourt.emulator.model import weights
from foodcourt.emulator.model.choosing import tools_for
from foodcourt.emulator.model.clauses import Clause, clauses_in, is_counted, pieces_of
from foodcourt.emulator.model.conversation import ToolCall
from foodcourt.emulator.model.english import ONCE_MORE, VERBS
from foodcourt.emulator.model.filling import fill, holds_records
from foodcourt.emulator.model.schema import Field, fits
from foodcourt.emulator.model.tokens import Tokens, shape_of, text_of, tokenize, words_of
from foodcourt.emulator.model.tools import WISH, Profile, Profiles, rank, topic

ASKING = ("command", "wish", "question")


@dataclass(frozen=True)
class Job:
    profile: Profile
    tokens: Tokens
    arguments: dict[str, Any]
    clause: Clause
    # Tools that differ only by prefix, among which the words do not decide.
    twins: Sequence[Profile] = ()
    # Another tool that acts fits the words as well.
    rivalled: bool = False

    @property
    def missing(self) -> list[Field]:
        return [field for field in self.profile.fields if field.required and field.name not in self.arguments]

    @property
    def call(self) -> ToolCall:
        names = [field.name for field in self.profile.fields if field.name in self.arguments]
        return ToolCall(self.profile.name, {name: self.arguments[name] for name in names})

    def given(self, values: dict[str, Any]) -> "Job":
        fitting = {f.name: v for f in self.profile.fields if (v := values.get(f.name)) is not None and fits(f, v)}
        return replace(self, arguments=self.arguments | fitting) if fitting else self

    def without(self, *fields: Field) -> "Job":
        kept = {name: value for name, value in self.arguments.items() if all(f.name != name for f in fields)}
        return replace(self, arguments=kept) if fields else self


# Each turn replays the earlier ones.
@lru_cache(maxsize=256)
def jobs_in(tokens: Tokens, profiles: Profiles, last_tool: str = "") -> tuple[list[Job], list[Clause]]:
    """The jobs, and the clauses that are part of none. A remark is background, if something else asks for anything."""
    clauses = clauses_in(tokens, profiles)
    jobs, spare = _jobs(clauses, ASKING, profiles, last_tool)
    jobs, spare = (jobs, spare) if jobs else _jobs(clauses, ("fragment", "remark"), profiles, last_tool)
    if len(jobs) == 1 and (only := jobs[0]).profile.query_field and not (only.profile.acts or clauses[-1].stage):
        jobs = [only.given(_keywords(only.profile, only.tokens) or arguments_for(only.profile, tokens))]
    return [_with_shared_values(job, jobs) for job in jobs], spare


def _jobs(clauses: list[Clause], moods: Sequence[str], profiles: Profiles, tool: str) -> tuple[list[Job], list[Clause]]:
    jobs: list[Job] = []
    spare: list[Clause] = []
    for clause in clauses:
        last = jobs[-1] if jobs and jobs[-1].clause.stage == clause.stage else None
        tool = jobs[-1].profile.name if jobs else tool
        job = _job_for(clause, clauses, profiles, tool) if clause.mood in moods else None
        if last and clause.mood == "correction":
            jobs[-1] = last.given(arguments_for(last.profile, clause.tokens))
            spare.append(clause)
        elif last and not (job and _stands_alone(job, last)) and (joined := _joined(last, clause, job)):
            jobs[-1] = joined
        elif job and not (last and _is_afterthought(job, clauses)):
            jobs.append(job)
        else:
            spare.append(clause)
    return jobs, spare


def _with_shared_values(job: Job, jobs: list[Job]) -> Job:
    """ "To Oslo and to Rome on Friday": clauses that share a verb share what only one of them says."""
    for other in (other for other in jobs if other is not job and other.clause.root is job.clause.root):
        unset = job.missing if job.profile.acts else [f for f in job.profile.fields if f.name not in job.arguments]
        job = job.given({field.name: other.arguments.get(field.name) for field in unset if field.kind != "count"})
    return job


def _job_for(clause: Clause, clauses: list[Clause], profiles: Profiles, last_tool: str) -> Job | None:
    if not (tools := tools_for(clause, clauses, profiles, last_tool)):
        return None
    profile, twins = tools[0], [tool for tool in tools if tool.labels == tools[0].labels]
    arguments = arguments_for(profile, clause.tokens)
    # In "into Dutch and Danish" the lone word is one more of what stood last.
    head = clause.head.tokens if clause.head and len(clause.tokens) == 1 else ()
    if head and (last := fill(profile, head).used.get(len(head) - 1)):
        arguments = fill(profile, clause.tokens, (last,)).arguments or arguments
    job = Job(profile, clause.tokens, arguments, clause, twins if twins[1:] else (), len(tools) > len(twins))
    return None if _is_faint(job) else job


def _is_faint(job: Job) -> bool:
    """ "Cheap!" is too little to ask what should be priced."""
    asks = job.profile.acts or job.clause.mood == "question" or job.clause.verb in VERBS
    says = job.arguments or any(token.stem in job.profile.labels for token in job.tokens)
    return not (asks or says) and any(field.kind != "id" for field in job.missing)


def _stands_alone(job: Job, last: Job) -> bool:
    """A clause is a request of its own if it opens one, or names its tool in words that the last job does not know."""
    opens = not job.clause.head and job.clause.mood in ASKING and not words_of(job.tokens) & {"it", "that", "them"}
    # "Add Ana, email ana@example.com" names a parameter, and no verb.
    if any(job.tokens[0].stem in f.name_stems and f.kind == job.tokens[-1].kind for f in last.profile.fields):
        return False
    # "A tea, and place the order" asks once. For a tool that gives no thing, such words may be "Stop now".
    restates = job.profile is last.profile and WISH in job.profile.weights
    if restates and job.profile.acts and not (job.arguments or words_of(job.tokens) & ONCE_MORE):
        return False
    own = {word: weight for word, weight in topic(job.tokens).items() if word not in last.profile.weights}
    return opens or rank([job.profile], own)[job.profile] >= weights.ENOUGH


def _joined(last: Job, clause: Clause, job: Job | None) -> Job | None:
    """The last job with a clause added, unless the two compete for the same parameters, or the clause adds nothing."""
    joint = tokenize(f" {min(clause.lead & {'and', 'or', 'but'}, default=',')}")
    profile, both = last.profile, (*last.tokens, *joint, *clause.tokens)
    before, alone, together = (fill(profile, tokens) for tokens in (last.tokens, clause.tokens, both))
    if clause.mood in ("remark", "question", "hedge") and not clause.head:
        adds = together.points - before.points >= weights.SURE and together.unused <= before.unused
        joins = adds and not (clause.mood == "question" and profile.acts)
    else:
        whole = all(field.name in alone.arguments for field in profile.fields if field.required)
        completes = not whole and any(field.name in together.arguments for field in last.missing)
        repeats = job is not None and job.profile is profile and not (job.arguments or clause.head)
        joins = completes or repeats or len(together.used) - len(before.used) >= max(len(alone.used), 1)
        # "One, and a tea too" is two things.
        joins = joins and not ("and" in clause.lead and is_counted(clause.tokens[:1]) and is_counted(last.tokens[:1]))
    joins = joins or any(map(holds_records, profile.fields))
    return replace(last, tokens=both, arguments=arguments_for(profile, both)) if joins else None


def _is_afterthought(job: Job, clauses: list[Clause]) -> bool:
    """In "two teas, iced" the last word is not one more thing to order, and nor is "3 nights" another booking."""
    lacks = any(field.kind != "count" for field in job.missing)
    is_plain = not (is_counted(job.tokens) or any(t.kind != "word" or t.proper or t.familiar for t in job.tokens))
    rest = (other for other in clauses if other.head is job.clause.head and other.position >= job.clause.position)
    trails = job.profile.acts and all("and" not in other.lead for other in rest) and (lacks or is_plain)
    return bool(job.clause.head) and (trails or (lacks and not job.arguments))


def _keywords(profile: Profile, tokens: Tokens) -> dict[str, Any]:
    """The query is "red shoes" in "Search for red shoes", and for a tool that searches in "Do you sell red shoes?"."""
    filled = fill(profile, tokens)
    is_all = filled.used and (not filled.unused or filled.points >= weights.CERTAIN)
    is_told = shape_of(tokens).startswith(("search for ", "look for "))
    return filled.arguments if is_told or (is_all and profile.own & {"search", "find"}) else {}


def arguments_for(profile: Profile, tokens: Tokens) -> dict[str, Any]:
    if profile.query_field and not _keywords(profile, tokens):
        field = next(field for field in profile.fields if field.required)
        others = tuple(other for other in profile.fields if other.type != "string" or other.options)
        found = fill(profile, tokens, others).arguments if others else {}
        return {field.name: text_of(tokens)} | found if fits(field, text_of(tokens)) else found
    found = fill(profile, tokens).arguments
    for field in filter(holds_records, profile.fields):
        item = field.parts[0]
        items = [fill(profile, piece, item.parts).arguments for piece in pieces_of(tokens) if item.parts]
        items = [record for record in items if record and fits(item, record)]
        found = found | {field.name: items} if items and fits(field, items) else found
    return found
