"""Runs one check, and turns however it ends into a verdict."""

import contextlib
import gc
import itertools
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from foodcourt.grading import typos
from foodcourt.grading.deadline import Ending, is_learners, run_within
from foodcourt.grading.exercise import Bench, Exercise, Wrong
from foodcourt.i18n import tr
from foodcourt.offline.process import EmulatorError
from foodcourt.timeline import Timeline
from foodcourt.views.notice import Notice, Tone
from foodcourt.views.view import WithoutFrames, clip, notebook_shell, status

Status = Literal["not started", "wrong", "crashed", "timed out", "passed"]

HEADLINES: dict[Status, tuple[Tone, str]] = {
    "not started": ("plain", tr("Not started.")),
    "wrong": ("bad", tr("Not yet.")),
    "crashed": ("bad", tr("Crashed.")),
    "timed out": ("bad", tr("Timed out.")),
    "passed": ("good", tr("Passed.")),
}


@dataclass(frozen=True, repr=False)
class Verdict:
    status: Status
    message: str
    traceback: str = ""
    timeline: Timeline | None = None

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def notice(self) -> Notice:
        return Notice(*HEADLINES[self.status], self.message, self.traceback, self.timeline)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.notice().text()

    def _ipython_display_(self) -> None:
        """`court.check` has shown it already; as a cell's last value it must not appear twice."""


MAX_PRINTED = 2000
MAX_DISPLAYED = 20
MAX_FRAMES = 6
GC_THRESHOLD = 20_000


class Interrupted(WithoutFrames, KeyboardInterrupt):
    """The learner stopped a check."""


@contextlib.contextmanager
def _only_the_first_output() -> Iterator[None]:
    """An endless loop that prints, logs or displays would freeze the browser.

    It changes the streams themselves, because a logging handler holds on to the stream that it was made with.
    """
    characters, displays = 0, itertools.count()

    def write(original: Callable[[str], int], text: str) -> int:
        nonlocal characters
        room, characters = MAX_PRINTED - characters, characters + len(text)
        if room > 0:
            original(text if len(text) < room else f"{text[:room]}…\n")
        return len(text)

    def display(original: Callable[..., None], *args: Any, **options: Any) -> None:
        if next(displays) < MAX_DISPLAYED:
            original(*args, **options)

    limited: list[tuple[Any, str, Callable[..., Any]]] = [(each, "write", write) for each in {sys.stdout, sys.stderr}]
    if shell := notebook_shell():
        limited += [(shell.display_pub, name, display) for name in ("publish", "clear_output")]
    with contextlib.ExitStack() as undo:
        for owner, name, limit in limited:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, partial(limit, getattr(owner, name)))
        yield


@contextlib.contextmanager
def _collecting_seldom() -> Iterator[None]:
    """At Python's usual pace, looking for garbage is a sixth of a first check's imports, and stalls later checks."""
    usual = gc.get_threshold()
    gc.set_threshold(GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def grade(exercise: Exercise, answer: Any, solution: str = "") -> Verdict:
    """`solution` is the source of a right answer. It only serves to spell keys."""
    if _has_gap(answer):
        return _not_started(exercise, tr("Fill in each `...`, and run the cell again."))
    raised: list[BaseException] = []
    advice: list[str | None] = []

    def work() -> None:
        try:
            advice.append(exercise.check(answer, bench))
        except BaseException as error:
            raised.append(error)

    try:
        with _collecting_seldom(), status(tr("Still checking…")), Bench(exercise.id) as bench, _only_the_first_output():
            ending = run_within(exercise.seconds, work)
        if ending != "finished":
            return Verdict("timed out", _why_stopped(ending), _where(*raised))
        if not raised:
            return Verdict("passed", " ".join(filter(None, [exercise.praise, *advice])))
        return _naming_typo(_judge(exercise, raised[0]), raised[0], answer, solution)
    except KeyboardInterrupt:
        raise Interrupted(f"{tr('You stopped the check.')}\n{_where(*raised)}") from None
    finally:
        # The error's frames hold all that the answer made.
        raised.clear()


def _why_stopped(ending: Ending) -> str:
    if ending == "too big":
        return tr("Your code kept taking more memory. Does a loop add to the very list that it goes through?")
    question = tr("Your code did not finish. What has to happen for its loop to end?")
    if ending == "still running":
        return f"{question} {tr('It may still be running: if the notebook stays slow, restart the kernel.')}"
    return question


def _where(error: BaseException | None = None) -> str:
    return _listing(_own_frames(error)[-MAX_FRAMES:] if error else [])


def _listing(frames: list[traceback.FrameSummary]) -> str:
    return "\n".join(f"line {frame.lineno}, in {frame.name}\n    {frame.line}" for frame in frames)


def _judge(exercise: Exercise, error: BaseException) -> Verdict:
    # Libraries wrap what a learner's callback raises.
    for cause in _causes(error):
        if isinstance(cause, EmulatorError):
            raise cause
        if isinstance(cause, Wrong):
            return Verdict("wrong", str(cause), _where(cause.__cause__), cause.timeline)
        if isinstance(cause, NotImplementedError):
            step = tr("Take out `raise NotImplementedError`, write your answer, and run the cell again.")
            return _not_started(exercise, step)
    error = next((cause for cause in _causes(error) if _own_frames(cause)), error)
    said = clip(f"{type(error).__name__}: {error}", 1000)
    if where := _where(error):
        return Verdict("crashed", tr("Your code raised an error."), f"{where}\n{said}")
    message = tr("The check could not use your answer. Does it take and return what the task says?")
    return Verdict("crashed", message, said)


def _naming_typo(verdict: Verdict, error: BaseException, answer: Any, solution: str) -> Verdict:
    if verdict.status == "not started":
        return verdict
    certain = next(filter(None, (typos.in_key_error(cause, solution) for cause in _causes(error))), None)
    typo = certain or typos.in_answer(answer, solution)
    if not typo:
        return verdict
    question = tr("Your answer has the key `{key}`. Did you mean `{meant}`?", key=typo.key, meant=typo.meant)
    line = _listing([typo.line]) if typo.line else ""
    # A key that raised is the whole story. Any other may be meant, so what the check saw is told too.
    if certain:
        return replace(verdict, message=question, traceback=f"{line}\nKeyError: {typo.key!r}")
    listing = verdict.traceback if line in verdict.traceback else f"{line}\n{verdict.traceback}".strip()
    return replace(verdict, message=f"{question} {verdict.message}", traceback=listing)


def _not_started(exercise: Exercise, step: str) -> Verdict:
    help_at_hand = tr('Stuck? Run `court.hint("{id}")`.', id=exercise.id)
    return Verdict("not started", f"{step} {help_at_hand}")


def _has_gap(answer: Any, depth: int = 0) -> bool:
    parts = answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list | tuple | set) else ()
    return answer is ... or (depth < 12 and any(_has_gap(part, depth + 1) for part in parts))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [frame for frame in traceback.extract_tb(error.__traceback__) if is_learners(frame.filename)]
