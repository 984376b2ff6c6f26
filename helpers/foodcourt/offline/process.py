"""The emulator as a child process: one per Python process, started again if it has died."""

import atexit
import contextlib
import http.client
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from foodcourt import wasm_python
from foodcourt.i18n import tr
from foodcourt.json_values import Json

LEARNER = "123456789012"
REGION = "us-east-1"
PROJECT = "food-court-mock"
# The emulator runs uploaded code, so it gets nothing else of the learner's.
INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPYCACHEPREFIX")
# Or glibc would keep 5 MB that reading large files has freed. asyncio's 256 kB for each read stays below both sizes.
MALLOC = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "400000", "MALLOC_TRIM_THRESHOLD_": "1000000"}
# A connection for control requests is used again within this time, long before the emulator would close it.
IDLE_SECONDS = 60


class EmulatorError(RuntimeError):
    pass


class Emulator:
    def __init__(self, previous: "Emulator | None" = None) -> None:
        """Taking over a dead emulator's port and secret keeps the clients made for it working."""
        self.secret: str = previous.secret if previous else secrets.token_hex(24)
        self._idle: list[tuple[http.client.HTTPConnection, float]] = []
        # Readable by this user alone. The emulator removes it as it ends.
        self.scratch = Path(tempfile.mkdtemp(prefix="foodcourt-"))
        self._owner = self.scratch.stat().st_uid
        log = self.scratch / "emulator.log"
        with log.open("wb") as errors:
            self.process = subprocess.Popen(
                # -P: a learner's own json.py in the current folder must not shadow anything.
                [sys.executable, "-P", "-m", "foodcourt.emulator", str(previous.port if previous else 0)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self._environment(),
                # Interrupting a cell signals the kernel's whole group; the emulator must not be in it.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert self.process.stdout is not None
        port = self.process.stdout.readline().strip()
        self._lasting: Json = {}
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        if not port.isdigit():
            reason = log.read_text(encoding="utf-8", errors="replace")
            self.stop()
            advice = tr("The emulator did not start. Run `python start.py` to mend the install.")
            raise EmulatorError(f"{advice}\n{reason}")
        self.port: int = int(port)
        self.url = f"http://127.0.0.1:{self.port}"
        if previous:
            self.keep_for_learner(previous._lasting)

    def _listen(self) -> None:
        """For what the emulator itself wants kept, such as its count of paid calls."""
        assert self.process.stdout is not None
        with self.process.stdout as lines:
            for line in lines:
                self._lasting.update(json.loads(line))

    def private_folder(self) -> Path:
        """`scratch`. If the system has cleaned it away, a request has the emulator make it again, or is refused."""
        if not self.scratch.is_dir() or self.scratch.lstat().st_uid != self._owner:
            self.control(LEARNER, "GET")
        return self.scratch

    def token(self, account_id: str) -> str:
        return f"{account_id}.{self.secret}"

    def storage_url(self, account_id: str) -> str:
        return f"{self.url}/gcs/{self.token(account_id)}"

    def control(self, account_id: str, method: str, body: Json | None = None) -> Json:
        """A request to the emulator's own API."""
        headers = {"Authorization": f"Bearer {self.token(account_id)}"}
        try:
            with self._connection() as connection:
                connection.request(method, "/_foodcourt", json.dumps(body).encode() if body else None, headers)
                response = connection.getresponse()
                reply = json.load(response)
        except OSError as error:
            raise EmulatorError(tr("The emulator has stopped. Run the lesson's first cell again.")) from error
        if response.status != 200:
            raise ValueError(reply["message"])
        return reply

    @contextlib.contextmanager
    def _connection(self) -> Iterator[http.client.HTTPConnection]:
        """For the caller alone. It is kept for the next, because to connect takes as long as a request."""
        try:
            connection, used_at = self._idle.pop()
        except IndexError:
            # http.client, because it knows nothing of proxies.
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        else:
            # The other end may have gone. A closed connection connects again, also to an emulator that took over.
            if not self.alive or time.monotonic() - used_at > IDLE_SECONDS:
                connection.close()
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        self._idle.append((connection, time.monotonic()))

    def keep_for_learner(self, settings: Json) -> None:
        """Settings of the learner's account that an emulator which takes over from this one gets too."""
        if changed := {name: value for name, value in settings.items() if self._lasting.get(name) != value}:
            self.control(LEARNER, "POST", changed)
            self._lasting |= changed

    def _environment(self) -> dict[str, str]:
        scratch = str(self.scratch)
        return {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            **dict.fromkeys(("FOODCOURT_SCRATCH", "HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), scratch),
            **MALLOC,
            "PYTHONUTF8": "1",
            "FOODCOURT_CACHE": str(wasm_python.cache_folder()),
            # The secret, which every request must bring.
            "AWS_SESSION_TOKEN": self.secret,
            "AWS_EC2_METADATA_DISABLED": "true",
            # ministack removes containers if it can reach Docker.
            "DOCKER_HOST": f"unix://{scratch}/no-docker",
        }

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        assert self.process.stdin is not None
        self.process.stdin.close()
        for connection, _ in self._idle:
            connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=2)
            self._listener.join(timeout=2)
        shutil.rmtree(self.scratch, ignore_errors=True)


_current: Emulator | None = None
_starting = threading.RLock()


def running_emulator() -> Emulator | None:
    return _current if _current is not None and _current.alive else None


def is_own_emulator(url: str) -> bool:
    """Any other address counts as a real cloud."""
    return _current is not None and f"{url}/".startswith(f"{_current.url}/")


def emulator() -> Emulator:
    global _current
    with _starting:
        if _current is None or not _current.alive:
            if _current is not None:
                _current.stop()
            _current = Emulator(_current)
            atexit.register(_current.stop)
        return _current
