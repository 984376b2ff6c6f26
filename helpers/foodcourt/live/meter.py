"""Caps and counts this process's calls to real models. The guards bring every such call here before it is sent."""

import contextlib
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from foodcourt import catalog

# One Google interaction is a whole agent run, and can cost as much as thousands of Bedrock calls.
CALLS_PER_CELL = {"aws": 50, "google": 10}
# A run of any lesson takes under a third of this.
CALLS_PER_PROCESS = {"aws": 500, "google": 40}
# One Google interaction can take millions of tokens, so each call of that limit also allows this many.
GOOGLE_TOKENS_PER_CALL = 50_000
TITLES = {"aws": "AWS", "google": "Google"}


class Stopped(RuntimeError):
    """The request was not sent. No SDK retries this, and code that catches it only meets it again."""


@dataclass(eq=False)
class ModelCall:
    model: str
    # None until a response reports it.
    tokens: tuple[int, int] | None = None
    # The part of the input that used the prompt cache, as `catalog.cost` takes it.
    cached: Counter[str] = field(default_factory=Counter)
    # Turned away before any model ran, by a service that asks to be tried again.
    turned_away: bool = False
    # The least that it counts as, while it may be using tokens that it has not reported.
    reserved: int = 0

    def add(self, read: int, written: int) -> None:
        before = self.tokens or (0, 0)
        self.tokens = (before[0] + read, before[1] + written)


class Meter:
    def __init__(self) -> None:
        self.calls: list[ModelCall] = []
        # A background run reports its usage to a later request, and again to each one after it.
        self.by_id: dict[str, ModelCall] = {}
        self.chosen: frozenset[str] = frozenset()
        # Model calls by cloud for the whole process. Nothing renews these.
        self.limits = dict(CALLS_PER_PROCESS)
        self.admitted: defaultdict[str, list[ModelCall]] = defaultdict(list)
        self._caps: dict[str, int] = {}
        self._used: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._attempts: list[str] | None = None
        # An answer's loop can outlive its check.
        self._barred: weakref.WeakSet[threading.Thread] = weakref.WeakSet()

    def renew(self, caps: dict[str, int]) -> None:
        """A new allowance of model calls, by cloud. A cloud that is left out has only the process's limit."""
        with self._lock:
            self._caps, self._used = caps, Counter()

    @contextlib.contextmanager
    def sealed(self) -> Iterator[list[str]]:
        """Let no request reach a real cloud. Gives the list of clouds that were tried."""
        outer, self._attempts = self._attempts, []
        try:
            yield self._attempts
        finally:
            self._attempts = outer

    def admit(self, cloud: str) -> None:
        """Before any request to a real cloud."""
        thread = threading.current_thread()
        if (attempts := self._attempts) is not None:
            self._barred.add(thread)
            if TITLES[cloud] not in attempts:
                attempts.append(TITLES[cloud])
        if cloud not in self.chosen:
            raise Stopped(
                f"Food Court: this client was made for the real {TITLES[cloud]}, which you have not chosen, so nothing "
                "was sent. Run the cell that makes the client again, now that foodcourt.start() has run."
            )
        if thread in self._barred:
            raise Stopped(f"Food Court: a check may not use your real {TITLES[cloud]} account.")

    @contextlib.contextmanager
    def model_call(self, cloud: str, model: str, reserved: int = 0) -> Iterator[ModelCall]:
        """Around a request to a model. One that fails counts towards the cap, but not towards the estimate."""
        call = ModelCall(model, reserved=reserved)
        with self._lock:
            if len(self.admitted[cloud]) >= (limit := self.limits[cloud]):
                raise Stopped(
                    f"Food Court: stopped after {limit} model calls on real {TITLES[cloud]} since this kernel or "
                    "program began. `court.spending()` shows what they cost. If you need more, add "
                    f"max_total_calls={limit * 2} to foodcourt.start(...) and run it again."
                )
            if cloud == "google":
                _limit_tokens(self.admitted[cloud], limit)
            cap = self._caps.get(cloud)
            if cap is not None and self._used[cloud] >= cap:
                raise Stopped(
                    f"Food Court: stopped after {cap} model calls on real {TITLES[cloud]}. Is there a loop that never "
                    f"ends? If you need more, add max_calls={cap * 2} to foodcourt.start(...) and run it again."
                )
            self._used[cloud] += 1
            self.admitted[cloud].append(call)
        yield call
        with self._lock:
            if call.turned_away:
                self._used[cloud] -= 1
                self.admitted[cloud].remove(call)
            else:
                self.calls.append(call)

    @property
    def all_priced(self) -> bool:
        return all(call.tokens and catalog.cost(call.model, *call.tokens) is not None for call in list(self.calls))

    def estimate(self) -> tuple[float, list[str]]:
        """US dollars for the usage that has a price, and a line for each model."""
        by_model = defaultdict(list)
        cached: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for call in list(self.calls):
            by_model[call.model].append(call.tokens)
            cached[call.model] += call.cached
        total, lines = 0.0, []
        for model, usages in by_model.items():
            reported = [tokens for tokens in usages if tokens]
            read, written = (sum(tokens[side] for tokens in reported) for side in (0, 1))
            cost = catalog.cost(model, read, written, cached[model])
            total += cost or 0
            price = "price unknown" if cost is None else f"${cost:.4f}"
            calls = "1 call" if len(usages) == 1 else f"{len(usages)} calls"
            line = f"{model}: {calls}, {read:,} tokens in, {written:,} out, {price}"
            silent = len(usages) - len(reported)
            lines.append(f"{line} ({silent} reported no usage)" if silent else line)
        return total, lines


def _limit_tokens(calls: list[ModelCall], limit: int) -> None:
    used = sum(max(call.reserved, sum(call.tokens or ())) for call in calls)
    if used >= (allowed := limit * GOOGLE_TOKENS_PER_CALL):
        reserved = max(call.reserved for call in calls)
        unreported = f" An interaction that has not reported its end counts as {reserved:,}." if reserved else ""
        raise Stopped(
            f"Food Court: stopped at the limit of {allowed:,} tokens on real Google for this kernel or program."
            f"{unreported} `court.spending()` shows what was reported. If you need more, add "
            f"max_total_calls={2 * used // GOOGLE_TOKENS_PER_CALL} to foodcourt.start(...) and run it again."
        )
