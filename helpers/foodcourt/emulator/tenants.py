"""One emulator holds many tenants: the learner's own, and a private one for each check or script."""

import difflib
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from foodcourt.emulator.model.awkward import awkwardly
from foodcourt.emulator.model.conversation import Model, ModelFailure, Prompt, Turn
from foodcourt.emulator.model.standin import stand_in

State = TypeVar("State")


@dataclass(frozen=True)
class Switches:
    """Named changes of behaviour that a lesson or a test asks for. docs/maintainers/emulator.md lists them."""

    awkward_model: bool = False
    maintenance_mode: bool = False
    throttled: list[str] = field(default_factory=list)
    denied: list[str] = field(default_factory=list)
    pages: dict[str, str] = field(default_factory=dict)
    stack_polls: int = 0
    stale_stack_reads: int = 0
    failed_deletes: list[str] = field(default_factory=list)
    agent_polls: int = 1
    interaction_polls: int = 0
    setup_polls: int = 0
    repeats_text: bool = False
    # A job runs for so many polls, or so long: code that does not wait finds nothing, as on AWS.
    ingestion_polls: int = 1
    ingestion_seconds: float = 2
    # The length of a minute for the prompt cache, whose entries last 5 or 60 of them.
    cache_minute_seconds: float = 60
    # AWS gives imports this long, apart from the function's own timeout.
    lambda_init_seconds: float = 10
    command_seconds: float = 5.0

    def changed(self, changes: dict[str, Any]) -> "Switches":
        """Raises ValueError for a switch that does not exist, or a value that does not fit."""
        for name, value in changes.items():
            # Imported late, because most tenants set no switch.
            from pydantic import TypeAdapter, ValidationError

            if name not in Switches.__annotations__:
                (nearest,) = difflib.get_close_matches(name, Switches.__annotations__, n=1, cutoff=0)
                raise ValueError(f"There is no switch {name!r}. The nearest is {nearest!r}.")
            try:
                TypeAdapter(Switches.__annotations__[name]).validate_python(value, strict=True)
            except ValidationError as error:
                raise ValueError(f"The switch {name!r} cannot be {value!r}. {error.errors()[0]['msg']}.") from None
            if isinstance(value, int | float) and value < 0:
                raise ValueError(f"The switch {name!r} cannot be negative.")
        return replace(self, **changes)


@dataclass(frozen=True)
class RoleSession:
    """Whom an AWS call is from, when hosted code makes it."""

    role_arn: str
    name: str

    @property
    def arn(self) -> str:
        account_id, role = self.role_arn.split(":")[4], self.role_arn.rpartition("/")[2]
        return f"arn:aws:sts::{account_id}:assumed-role/{role}/{self.name}"


def close_all(states: Iterable[object]) -> None:
    for state in list(states):
        if close := getattr(state, "close", None):
            close()


class Tenant:
    def __init__(self, account_id: str) -> None:
        # Twelve digits, so that it also serves as the AWS account that keeps ministack's state apart.
        self.id = account_id
        # Plays instead of the default model, in every service.
        self.script: Model | None = None
        # The learner's own model server. A script still wins over it.
        self.local_model: Model | None = None
        self.switches = Switches()
        # What was asked and answered, for checks. None in a tenant that does not record.
        self.log: list[dict[str, Any]] | None = None
        # By session token. Hosted code gets one of these, and never the emulator's secret.
        self.role_sessions: dict[str, RoleSession] = {}
        self._budget: int | None = None
        self._spent = 0
        self._states: dict[Callable[[], Any], Any] = {}
        self._lock = threading.Lock()

    def state(self, kind: Callable[[], State]) -> State:
        """This tenant's one instance of a service's state class."""
        with self._lock:
            if kind not in self._states:
                self._states[kind] = kind()
            return self._states[kind]

    def empty(self) -> list[object]:
        """Drop every state, and give those that have a `close()`. A loop that goes on gets no more model calls."""
        with self._lock:
            states, self._states = self._states, {}
            self.script, self.log, self._budget = None, None, 0
            self.role_sessions.clear()
        return [state for state in states.values() if hasattr(state, "close")]

    def set_budget(self, model_calls: int | None) -> None:
        self._budget, self._spent = model_calls, 0

    def ask(self, prompt: Prompt, default: Model = stand_in) -> Turn:
        """Every model call of every service passes here."""
        with self._lock:
            self._spent += 1
            if self._budget is not None and self._spent > self._budget:
                message = f"Food Court: stopped after {self._budget} model calls. Is there a loop that never ends?"
                raise ModelFailure("refused", message, "budget")
        model = self.script or self.local_model or default
        return awkwardly(model, prompt) if self.switches.awkward_model else model(prompt)

    def throttles(self, operation: str) -> bool:
        """True once for each time that the `throttled` switch lists the operation."""
        with self._lock:
            if listed := operation in self.switches.throttled:
                self.switches.throttled.remove(operation)
            return listed

    def record(self, operation: str, request: Any) -> dict[str, Any]:
        """Log a request. The service adds its "response" or its "error" to the entry."""
        entry = {"operation": operation, "request": request}
        if self.log is not None:
            self.log.append(entry)
        return entry
