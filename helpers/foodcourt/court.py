"""`foodcourt.start()`: the state that it sets for the whole process, and the object that it returns."""

import contextlib
import importlib
import sys
import threading
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from foodcourt import catalog, exercises, wasm_python, workbook
from foodcourt.cloud.account import LEARNER, PROJECT, Account
from foodcourt.grading import progress
from foodcourt.grading.runner import Verdict, grade
from foodcourt.i18n import tr
from foodcourt.live import choice, resources
from foodcourt.live.meter import CALLS_PER_CELL, CALLS_PER_PROCESS, GOOGLE_TOKENS_PER_CALL, TITLES, Meter
from foodcourt.offline import own_model
from foodcourt.offline.environment import CLOUDS, Redirection
from foodcourt.offline.process import EmulatorError, emulator, running_emulator
from foodcourt.views.notice import Notice
from foodcourt.views.progress import LessonProgress, ProgressView, refresh_maps
from foodcourt.views.view import notebook_shell, status

EMULATED_CALLS_PER_CELL = 100
SDK_MODULES = {"aws": ("botocore.client",), "google": ("google.genai", "google.cloud.storage")}


class ProcessState:
    """Where the SDKs point, and what they may spend. Both belong to the process, so the last `start()` wins."""

    def __init__(self) -> None:
        self.redirection = Redirection()
        self.meter = Meter()
        self._max_calls: int | None = None
        self._emulated_cap = EMULATED_CALLS_PER_CELL
        # For good: a real client outlives a switch back to the emulator.
        self._guarded: set[str] = set()

    def point(
        self,
        real_clouds: frozenset[str],
        model: own_model.LocalModel | None,
        max_calls: int | None,
        max_total_calls: int | None,
    ) -> None:
        for cloud in CLOUDS:
            if cloud in real_clouds:
                self.redirection.restore(cloud)
            else:
                self.redirection.use_emulator(cloud, emulator(), LEARNER)
            # A client that was made before this call may lead to the real cloud, with the learner's credentials.
            may_be_reached = cloud in real_clouds or not sys.modules.keys().isdisjoint(SDK_MODULES[cloud])
            if may_be_reached and cloud not in self._guarded:
                # By name, because each guard imports its cloud's SDK, which is slow.
                importlib.import_module(f"foodcourt.live.{cloud}_guard").install(self.meter)
                self._guarded.add(cloud)
            self.meter.limits[cloud] = max_total_calls or max(CALLS_PER_PROCESS[cloud], max_calls or 0)
        self.meter.chosen, self._max_calls = real_clouds, max_calls
        # A model that may cost money has the limits of real AWS, whose calls are of the same size.
        own_model.use(model, self.meter.limits["aws"])
        self._emulated_cap = CALLS_PER_CELL["aws"] if model and model.may_cost else EMULATED_CALLS_PER_CELL
        if shell := notebook_shell():
            # It fires before each cell and each click on a widget. Registering twice changes nothing.
            shell.events.register("pre_execute", self.renew_allowance)
        self.renew_allowance()

    def renew_allowance(self) -> None:
        """Give the next cell its own allowance of model calls, so that a runaway loop ends in an error."""
        self.meter.renew(self.caps())
        if notebook_shell() and running_emulator():
            with contextlib.suppress(EmulatorError):
                Account(LEARNER).configure(budget=self._max_calls or self._emulated_cap)

    def caps(self) -> dict[str, int]:
        if self._max_calls:
            return dict.fromkeys(CLOUDS, self._max_calls)
        return CALLS_PER_CELL if notebook_shell() else {}


STATE = ProcessState()


class Court:
    def __init__(
        self,
        real: str | Iterable[str] | None,
        lesson: str | int | None,
        max_calls: int | None,
        max_total_calls: int | None,
    ) -> None:
        """A real cloud that is not ready raises, and stays real."""
        for name, count in {"max_calls": max_calls, "max_total_calls": max_total_calls}.items():
            if count is not None and (type(count) is not int or count < 1):
                raise ValueError(f"{name} must be a whole number, 1 or more, not {count!r}.")
        self._real, self._local_model = choice.real_clouds(real), own_model.chosen()
        self._hints_given: Counter[str] = Counter()
        needs = choice.Needs() if lesson is None else choice.needs_of(lesson)
        STATE.point(self._real, self._local_model, max_calls, max_total_calls)
        real_needs = needs.on(self._real)
        emulated_model = self._local_model if real_needs.uses != needs.uses else None
        if real_needs.uses or emulated_model:
            _look_first(real_needs, emulated_model, any_will_do=lesson is None)
        if lesson is not None:
            _get_ready(needs)

    @property
    def model_id(self) -> str:
        return catalog.model_id("converse")

    @cached_property
    def google_project(self) -> str:
        return choice.google_project() if "google" in self._real else PROJECT

    @property
    def google_credentials(self) -> Any:
        """None when Google is real, which tells its SDKs to find your ordinary credentials."""
        return None if "google" in self._real else Account(LEARNER).google_credentials()

    @property
    def gemini_key(self) -> str | None:
        """None when Google is real, which tells its SDK to use your own key."""
        return None if "google" in self._real else Account(LEARNER).token

    def name(self, label: str) -> str:
        """A resource name that is yours alone, and the same on every run."""
        return resources.resource_name(label)

    def check(self, exercise_id: str, answer: Any) -> Verdict:
        """Run your answer on the emulator, and show the verdict."""
        lesson, exercise = exercises.find(exercise_id)
        # First, in case the answer brings the kernel down. A folder that cannot be written is reported below.
        with contextlib.suppress(OSError):
            workbook.keep_attempt(notebook_shell(), lesson.name, exercise_id)
        if "gemini" in lesson.uses:
            _wait_for_sandbox_python()
        with STATE.meter.sealed() as tried:
            verdict = grade(exercise, answer, exercises.solution_source(exercise_id))
        if tried:
            message = tr(
                "Your code reached for your real {cloud} account, and was stopped before it sent anything. "
                "A check brings its own client or model: does your code use the one in its arguments?",
                cloud=tried[0],
            )
            verdict = Verdict("wrong", message)
        verdict.notice().display()
        if verdict.status != "not started":
            _remember(exercise_id, passed=verdict.passed)
            refresh_maps()
        return verdict

    def hint(self, exercise_id: str) -> None:
        """Show the next of three hints, under those that you have seen."""
        hints = exercises.find(exercise_id)[1].hints
        seen = max(self._hints_given[exercise_id], progress.load().get(exercise_id, progress.Record()).hints)
        self._hints_given[exercise_id] = furthest = min(seen + 1, len(hints))
        for number, hint in enumerate(hints[:furthest], 1):
            if number == len(hints):
                hint += " " + tr('Still stuck? Run `court.solution("{id}")`.', id=exercise_id)
            Notice("plain", tr("Hint {number} of {total}.", number=number, total=len(hints)), hint).display()
        _remember(exercise_id, hints=furthest)

    def solution(self, exercise_id: str) -> None:
        Notice("plain", tr("One solution."), listing=exercises.solution_source(exercise_id)).display()
        _remember(exercise_id, solution=True)

    def progress(self) -> ProgressView:
        return ProgressView(course_progress)

    def spending(self) -> Notice:
        """An estimate of what real models have cost since this kernel started."""
        total, lines = STATE.meter.estimate()
        own_lines = own_model.paid_use()
        lines += own_lines
        if not lines:
            return Notice("plain", tr("Nothing spent."), tr("This kernel has called no real model."))
        if not total:
            headline = tr("The cost so far is unknown.")
        elif STATE.meter.all_priced and not own_lines:
            headline = tr("About ${total:.4f} so far.", total=total)
        else:
            headline = tr("About ${total:.4f} so far, plus calls whose cost is unknown.", total=total)
        scope = tr("This counts only tokens. Your cloud's bill has the rest.")
        return Notice("plain", headline, scope, "\n".join(lines))

    def __repr__(self) -> str:
        places = {cloud: tr("REAL") if cloud in self._real else tr("emulator") for cloud in CLOUDS}
        sentences = [tr("Food Court is open. AWS: {aws}. Google: {google}.", **places)]
        if self._local_model:
            sentences.append(tr("The emulator's model: {name}.", name=self._local_model.name))
        return " ".join(sentences)


def _look_first(needs: choice.Needs, local_model: own_model.LocalModel | None, *, any_will_do: bool) -> None:
    from foodcourt.live import doctor

    report = doctor.examine(needs, local_model)
    if not report.ready(any_will_do=any_will_do and not local_model):
        way_out = ' Or add real="" to foodcourt.start(...), to use the emulator.' if needs.uses else ""
        raise doctor.NotReady(
            f"Food Court cannot open.\n{report}\nA variable that you set in a terminal reaches a notebook only "
            f"after you start JupyterLab again from there.{way_out}"
        )
    if local_model:
        _announce(local_model, "" if needs.uses else str(report))
    if not needs.uses:
        return
    used = {choice.SERVICES[service] for service in needs.uses}
    caps = _counts({cloud: cap for cloud, cap in STATE.caps().items() if cloud in used})
    limits = _counts({cloud: limit for cloud, limit in STATE.meter.limits.items() if cloud in used})
    tokens = STATE.meter.limits["google"] * GOOGLE_TOKENS_PER_CALL
    sentences = (
        needs.cost and f"Estimate for one run of this lesson: {needs.cost}.",
        caps and f"{'A cell' if notebook_shell() else 'This program'} is stopped after {caps}.",
        f"The limit for the whole {'kernel' if notebook_shell() else 'process'} is {limits}.",
        f"Google is also stopped after {tokens:,} tokens." if "google" in used else "",
        "`court.spending()` gives a running estimate, and `python start.py cleanup` removes what is left behind.",
    )
    headline = tr("This is a real cloud, and costs money.")
    Notice("plain", headline, " ".join(filter(None, sentences)), str(report)).display()


def _announce(model: own_model.LocalModel, report: str) -> None:
    sentences = [model.destination(), tr("Checks and scripts do not use it.")]
    if model.may_cost:
        limit = STATE.meter.limits["aws"]
        sentences.append(tr("It is stopped after {limit} calls in all. `court.spending()` counts them.", limit=limit))
    Notice("plain", tr("Your own model is answering."), " ".join(sentences), report).display()


def _get_ready(needs: choice.Needs) -> None:
    """Start on what the lesson's cells and checks will wait for."""
    wanted = {"converse": "aws" in needs.uses, "stacks": needs.deploys, "google": bool(needs.on(["google"]).uses)}
    if expected := [use for use, is_wanted in wanted.items() if is_wanted]:
        # On a thread, because a new emulator answers only once its own imports are done.
        threading.Thread(target=_expect, args=(Account(LEARNER), expected), daemon=True).start()
    if "gemini" in needs.uses:
        _wait_for_sandbox_python()
    elif "vertex" in needs.uses:
        wasm_python.build_in_background()


def _expect(account: Account, uses: list[str]) -> None:
    with contextlib.suppress(EmulatorError):
        account.configure(expect=uses)


def _wait_for_sandbox_python() -> None:
    """Here, where the wait can be shown, and no check's deadline counts it. A script says why a build failed."""
    waiting = tr("Building the sandbox's Python. It takes about half a minute, once on this computer.")
    with contextlib.suppress(OSError):
        if wasm_python.needs_building():
            with status(waiting):
                wasm_python.wait_for_build()


def _counts(calls: dict[str, int]) -> str:
    return " and ".join(f"{count} model calls on {TITLES[cloud]}" for cloud, count in calls.items())


def course_progress() -> list[LessonProgress]:
    passed = {exercise_id for exercise_id, record in progress.load().items() if record.passed}
    return [
        LessonProgress(lesson.name, lesson.title, {each: each in passed for each in lesson.exercises})
        for lesson in catalog.lessons()
    ]


def _remember(exercise_id: str, **event: Any) -> None:
    try:
        progress.save(exercises.lesson_of(exercise_id).name, exercise_id, **event)
    except OSError as error:
        advice = tr("{error}. FOODCOURT_HOME chooses the folder.", error=error)
        Notice("bad", tr("Progress not saved."), advice).display()
