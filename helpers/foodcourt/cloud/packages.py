"""The zip of an agent with its dependencies, for Lambda or AgentCore Runtime on Linux Arm."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from foodcourt.cloud.bundle import zipped
from foodcourt.distributions import BORROWED, RequirementError, installed_for

# The same as the templates' runtimes. Both run on Amazon Linux 2023, whose glibc is 2.34.
PYTHON = "3.13"
PLATFORM = "aarch64-manylinux_2_34"


def agent_zip(session: Any, files: Mapping[str, str | bytes], requirements: Iterable[str] | str) -> bytes:
    """`files` by their paths in the zip, and the packages that `requirements` names: a list, or a file's text.

    For AWS it downloads Linux Arm wheels, of the versions that are installed here. For an emulator, which is known by
    its address, it needs no network: the zip lists the requirements, and the emulator lends it those and no others.
    """
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    for name, content in contents.items():
        if name.endswith(".py"):
            # Otherwise the fault would show only in a log, after a deploy.
            compile(content, name, "exec")
    lines = requirements.removeprefix("\ufeff").splitlines() if isinstance(requirements, str) else requirements
    wanted = [requirement for line in lines if (requirement := re.sub(r"(^|\s)#.*", "", line).strip())]
    pins = [f"{name}=={distribution.version}" for name, distribution in installed_for(wanted).items()]
    if not wanted:
        return zipped(contents)
    if urlsplit(session.client("sts").meta.endpoint_url).hostname == "127.0.0.1":
        return zipped({**contents, BORROWED: "\n".join(wanted).encode()})
    return zipped({**arm_packages(wanted, pins), **contents})


def arm_packages(requirements: list[str], pins: list[str]) -> dict[str, bytes]:
    """By uv, because pip would choose dependencies for this machine's system even when told another platform."""
    with tempfile.TemporaryDirectory(prefix="foodcourt-") as scratch:
        target, constraints = Path(scratch, "packages"), Path(scratch, "constraints.txt")
        constraints.write_text("\n".join(pins), encoding="utf-8")
        options = {
            "--python": sys.executable,
            "--python-platform": PLATFORM,
            "--python-version": PYTHON,
            "--only-binary": ":all:",
            "--constraint": constraints,
            "--target": target,
        }
        command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", *(f"{k}={v}" for k, v in options.items())]
        # AWS refuses bytecode of another Python.
        variables = os.environ | {"UV_COMPILE_BYTECODE": "0"}
        done = subprocess.run([*command, *requirements], capture_output=True, env=variables, check=False)
        if done.returncode:
            raise RequirementError(
                "uv could not fetch the packages for Linux Arm. Behind a mirror, set UV_DEFAULT_INDEX to its address.\n"
                + done.stderr.decode(errors="replace")
            )
        names = (file.relative_to(target).as_posix() for file in target.rglob("*") if file.is_file())
        # The scripts name this machine's Python.
        return {name: (target / name).read_bytes() for name in names if not name.startswith(("bin/", "Scripts/", "."))}
