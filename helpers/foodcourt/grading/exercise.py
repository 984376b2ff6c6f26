"""What an exercise is, what its check works with, and how the check says “not yet”."""

import reprlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from random import Random
from typing import Any

from foodcourt.cloud.account import Account
from foodcourt.grading.clients import CheckAccount, Connections
from foodcourt.json_values import Json
from foodcourt.kitchen import Dish, Kitchen
from foodcourt.timeline import Timeline

# Not menu.toml: checks must hold for any class's menu, and an answer must not get by on remembered prices.
DISHES = {
    "udon": ("kake udon", "kitsune udon", "tempura udon", "niku udon"),
    "ramen": ("shoyu ramen", "shio ramen", "miso ramen", "tantan ramen"),
}


class Bench(ExitStack):
    """Fixtures for one run of one check. `bench.callback(...)` and `bench.enter_context(...)` arrange clean-up."""

    def __init__(self, seed: str) -> None:
        super().__init__()
        # Seeded, so that the same answer always gets the same verdict.
        self.random = Random(seed)
        self._connections = Connections()

    def account(self, *script: Json, budget: int = 25, **switches: Any) -> Account:
        """A fresh emulator account. With no script, the stand-in answers."""
        account = CheckAccount.private(script, budget=budget, switches=switches)
        account.connections = self._connections
        self.callback(account.close)
        return account

    def kitchen(self, stall: str | None = None, *, sold_out: tuple[str, ...] = ()) -> Kitchen:
        """A kitchen in which every dish has a new price of its own."""
        prices = iter(self.random.sample(range(410, 1300, 10), 8))
        menu = [
            Dish(each, name, next(prices), 0 if name in sold_out else 50)
            for each, names in DISHES.items()
            for name in names
        ]
        return Kitchen(stall, menu=menu)

    def order(self, stall: str | None = None) -> Json:
        """Arguments for `place_order` or `calculate_price`."""
        dishes = DISHES[stall or self.random.choice(list(DISHES))]
        return {"dish": self.random.choice(dishes), "quantity": self.random.randint(2, 9)}


class Wrong(BaseException):
    """Says what happened and where to look, and leaves the fix to the learner.

    Not an Exception, so that a learner's `except Exception` around a check's fixture cannot swallow it.
    """

    def __init__(self, message: str, timeline: Timeline | None = None) -> None:
        super().__init__(message)
        self.timeline = timeline


def expect(condition: object, message: str, timeline: Timeline | None = None) -> None:
    if not condition:
        raise Wrong(message, timeline)


_short = reprlib.Repr()
_short.maxstring = _short.maxother = 80
_short.maxlevel = 4


def shown(value: object) -> str:
    """A learner's value, cut short and in backticks, for a verdict."""
    return f"`{_short.repr(value)}`"


@dataclass(frozen=True)
class Exercise:
    # Also the name of the answer in the notebook and in the solutions. Saved progress depends on it.
    id: str
    # Takes the answer, and raises Wrong or returns. It may return advice for an answer that passes.
    check: Callable[[Any, Bench], str | None]
    # The idea, the place, nearly the code.
    hints: tuple[str, str, str]
    # What to take away, shown on a pass.
    praise: str
    # The deadline. A third of it, spent computing, also ends the check: that is a spin, not a slow machine.
    seconds: float = 15
