"""Helpers for the Food Court notebooks. A lesson begins with `court = foodcourt.start()`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foodcourt.court import Court


def start(
    real: str | Iterable[str] | None = None,
    *,
    lesson: str | int | None = None,
    max_calls: int | None = None,
    max_total_calls: int | None = None,
) -> Court:
    """Point the cloud SDKs at the local emulator, except for the clouds named in `real`.

    `real` is "aws", "google" or both. Left out, it is read from FOODCOURT_REAL.
    `lesson`, such as "31", says which services of a real cloud to check, and what they will cost.
    `max_calls` changes how many model calls one notebook cell may make.
    `max_total_calls` changes how many the whole kernel or program may make on each real cloud, and with that
    how many tokens it may use on Google.
    """
    # Late, because the emulator and the Lambda zip import this package and have no use for the rest.
    from foodcourt.court import Court

    return Court(real, lesson, max_calls, max_total_calls)
