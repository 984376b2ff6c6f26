"""What a learner waits for in a lesson, beside an earlier commit, and the memory that a lesson takes."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import nbformat
import psutil

from benchmarks import probe
from benchmarks.earlier import Earlier
from benchmarks.measure import Row, medians
from foodcourt import catalog
from foodcourt.commands.build import execute
from foodcourt.commands.teaching import solved
from foodcourt.exercises import lesson_of
from foodcourt.paths import NOTEBOOKS
from foodcourt.workbook import exercise_of

# The dearest of each kind: of those that deploy, that run a script in the sandbox, and that use Google's SDK.
HEAVY_CHECKS = ("lock_kitchen", "sync_handbook", "handbook_tool", "managed_stall", "create_and_wait", "bowl_skill")
HEAVY_LESSONS = ("51", "63")


@contextlib.contextmanager
def kernel(python: Path, lesson: str) -> Iterator[Callable[[str], float]]:
    """Gives a function from a line for `probe.py` to its seconds."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        command, pipe = [str(python), "-P", probe.__file__, lesson], subprocess.PIPE
        environment = os.environ | {"FOODCOURT_HOME": home}
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True, env=environment) as process:

            def timed(line: str) -> float:
                assert process.stdin and process.stdout
                print(line, file=process.stdin, flush=True)
                if not (reply := process.stdout.readline()):
                    log.seek(0)
                    raise RuntimeError(log.read())
                return float(reply)

            yield timed


def from_new_process(python: Path, lesson: str, line: str) -> float:
    started = time.perf_counter()
    with kernel(python, lesson) as timed:
        timed(line)
        return time.perf_counter() - started


def second_checks(pythons: list[Path], exercise_ids: list[str]) -> list[float]:
    """The median for each Python. An exercise's first check also pays for imports."""
    with contextlib.ExitStack() as stack:
        kernels = [stack.enter_context(kernel(python, "00")) for python in pythons]
        times = [[[timed(each), timed(each)][1] for timed in kernels] for each in exercise_ids]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def exercises_in(checkout: Path) -> set[str | None]:
    return {exercise_of(cell) for file in checkout.glob("notebooks/*.ipynb") for cell in nbformat.read(file, 4).cells}


def rows(earlier: Earlier) -> Iterator[Row]:
    pythons, theirs = [Path(sys.executable), earlier.venv.program("python")], exercises_in(earlier.venv.checkout)
    shared = [each for lesson in catalog.lessons() for each in lesson.exercises if each in theirs]
    # First, so that both have cached their bytecode before any new process is timed.
    ours, old = second_checks(pythons, shared)
    yield Row(f"The median of {len(shared)} checks", ours, old, earlier.name, "≤ 0.33")

    def compared(lesson: str, line: str, runs: int) -> list[float]:
        return medians(*(partial(from_new_process, python, lesson, line) for python in pythons), runs=runs)

    ours, old = compared("00", "ask", runs=5)
    yield Row("A new process to lesson 00's first answer", ours, old, earlier.name, "≤ 0.45")
    ours, old = map(max, zip(*(compared(lesson_of(each).number, each, runs=3) for each in HEAVY_CHECKS), strict=True))
    yield Row("A new process to the slowest first verdict", ours, old, earlier.name, "≤ 0.5")


def peak_megabytes(notebook: Path) -> float:
    """The kernel and all that it starts, with the exercises solved. A shared page is counted once."""
    peak = 0
    with subprocess.Popen([sys.executable, "-m", __name__, notebook], stderr=subprocess.DEVNULL) as runner:
        while runner.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes = [each.memory_full_info() for each in psutil.Process(runner.pid).children(recursive=True)]
                peak = max(peak, sum(getattr(size, "pss", size.uss) for size in sizes))
            # A sandbox script, which is lesson 51's peak, runs for 25 ms.
            time.sleep(0.01)
    if runner.returncode:
        raise RuntimeError(f"{notebook.name} failed.")
    return peak / 1e6


def memory_rows() -> Iterator[Row]:
    for number in HEAVY_LESSONS:
        peak = peak_megabytes(NOTEBOOKS / f"{catalog.lesson(number).name}.ipynb")
        yield Row(f"Peak memory of lesson {number}", peak, target="≤ 400 MB", unit="MB")


if __name__ == "__main__":
    execute(solved(nbformat.read(sys.argv[1], as_version=4)))
