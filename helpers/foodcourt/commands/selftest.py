"""`foodcourt test`: every check that a change to the course must pass."""

import importlib.util
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from foodcourt import wasm_python
from foodcourt.commands import CourseError
from foodcourt.commands.launch import kernel_environment
from foodcourt.offline.environment import OPT_INS

PYTEST = ("-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", "--no-loadscope-reorder")
# The arguments to Python for each step.
STEPS = {
    "lint": ("-m", "ruff", "check"),
    "format": ("-m", "ruff", "format", "--check"),
    "types": ("-m", "mypy"),
    "imports": ("-c", "from importlinter.cli import lint_imports_command; lint_imports_command()"),
    "tests": (*PYTEST, "tests"),
    "notebooks": (*PYTEST, "--nbval", "--nbval-current-env", "--nbval-cell-timeout", "60", "notebooks"),
}
TOOLS = ("ruff", "mypy", "importlinter", "pytest", "xdist", "nbval")


def run(checkout: Path, steps: Mapping[str, Sequence[str]] = STEPS) -> None:
    """Run all the steps, even after one fails, so that one run shows everything that is wrong."""
    if missing := [tool for tool in TOOLS if importlib.util.find_spec(tool) is None]:
        raise CourseError(f"Not installed: {', '.join(missing)}. `python start.py test` installs them.")
    # The tests wait for it, and the steps before them leave a core free.
    wasm_python.build_in_background()
    if failed := [name for name, arguments in steps.items() if not passes(name, arguments, checkout)]:
        raise CourseError(f"Failed: {', '.join(failed)}.")
    print("Every step passed.")


def passes(name: str, arguments: Sequence[str], checkout: Path) -> bool:
    print(f"\n== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="foodcourt-test-", ignore_cleanup_errors=True) as home:
        environment = kernel_environment(Path(home)) | dict.fromkeys(OPT_INS, "")
        return subprocess.call([sys.executable, *arguments], cwd=checkout, env=environment) == 0
