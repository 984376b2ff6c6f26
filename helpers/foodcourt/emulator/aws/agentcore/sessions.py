"""A Runtime's sessions. Each has a process and a folder of its own, where AWS gives it a microVM."""

import contextlib
import http.client
import io
import ipaddress
import secrets
import shutil
import subprocess
import tempfile
import threading
import time
import uuid
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from foodcourt.emulator.aws import AwsError, NotEmulated, iam, isolated_python, ministack_bridge
from foodcourt.emulator.aws.agentcore import PRINCIPAL, RunFailed, session_bootstrap
from foodcourt.emulator.aws.operations import Place
from foodcourt.json_values import Json

# Each may hold 100 MB. AWS allows thousands.
MAX_SESSIONS = 8
MAX_LOG_BYTES_PER_CALL = 256 * 1024
START_SECONDS = 30
LOOK_SECONDS = 0.1
# AWS's limit for a call that does not stream.
CALL_SECONDS = 15 * 60
# The SDK hides headers with this prefix from the agent.
KEY_HEADER = "X-Amzn-Foodcourt-Key"
UNGUARDED = (
    "a Runtime server in another process, in native code such as uvloop, or on Windows' default asyncio loop, because "
    "others could reach it (uvicorn.run with no loop= or workers= works here)"
)
SEE_LOGS = "Please check your CloudWatch logs for more information."


@dataclass(frozen=True)
class Version:
    """What a new session starts from."""

    # As GetAgentRuntime returns them.
    settings: Json
    code: bytes


def failed_with(status: int) -> AwsError:
    return RunFailed(f"Received error ({status}) from runtime. {SEE_LOGS}")


def _has_unmoved_port(pid: int) -> bool:
    """Whether the process, or one that it started, listens on the contract's own port or beyond loopback."""
    try:
        family = [process := psutil.Process(pid), *process.children(recursive=True)]
        sockets = [each for member in family for each in member.net_connections("tcp")]
    except psutil.Error:  # One has just ended.
        return False
    return any(
        each.laddr.port == session_bootstrap.CONTRACT_PORT or not ipaddress.ip_address(each.laddr.ip).is_loopback
        for each in sockets
        if each.status == psutil.CONN_LISTEN
    )


class Session:
    """It keeps the version that it started with. It is no sandbox: it can do whatever the learner can."""

    def __init__(self, place: Place, version: Version) -> None:
        self._place, self._settings = place, version.settings
        if not iam.role_trusts(place, self._settings["roleArn"], PRINCIPAL, self._settings["agentRuntimeArn"]):
            raise RunFailed(f"The execution role no longer trusts {PRINCIPAL}.")
        self._key, self._host, self._port = secrets.token_hex(16), "", 0
        self._starting, self._unguarded = threading.Lock(), False
        self._log_room = MAX_LOG_BYTES_PER_CALL
        self.started = self.last_used = time.monotonic()
        self.calls = 0
        self._folder = Path(tempfile.mkdtemp(prefix="runtime-"))
        try:
            self._process = self._spawn(version.code)
        except (AwsError, OSError, zipfile.BadZipFile):
            shutil.rmtree(self._folder, ignore_errors=True)
            raise
        self._logger = threading.Thread(target=self._write_log, args=(self._process.stderr,), daemon=True)
        self._logger.start()

    def _spawn(self, archive: bytes) -> "subprocess.Popen[bytes]":
        code, scratch = self._folder / "code", self._folder / "tmp"
        zipfile.ZipFile(io.BytesIO(archive)).extractall(code)
        scratch.mkdir()
        (entry_point,) = self._settings["agentRuntimeArtifact"]["codeConfiguration"]["entryPoint"]
        return subprocess.Popen(
            isolated_python.command(code, Path(session_bootstrap.__file__), entry_point),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=code,
            env={
                **iam.role_variables(self._place, self._settings["roleArn"], "BedrockAgentCore"),
                **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(scratch)),
                **self._settings.get("environmentVariables", {}),
                session_bootstrap.KEY_VARIABLE: self._key,
            },
        )

    def _write_log(self, pipe: io.BufferedReader) -> None:
        place, role = self._place, self._settings["roleArn"]
        group = f"/aws/bedrock-agentcore/runtimes/{self._settings['agentRuntimeId']}-DEFAULT"
        stream = f"{time.strftime('%Y/%m/%d', time.gmtime())}/[runtime-logs]{uuid.uuid4()}"
        may_log = iam.role_may_log(place, role, group)
        if may_log:
            ministack_bridge.open_log_stream(place, group, stream)
        with pipe:
            while line := pipe.readline(MAX_LOG_BYTES_PER_CALL):
                if may_log and self._log_room > 0:
                    self._log_room -= len(line)
                    ministack_bridge.write_log(place, group, stream, line.decode(errors="replace").rstrip("\r\n"))

    @property
    def ends_at(self) -> float:
        limits = self._settings["lifecycleConfiguration"]
        idle_since = time.monotonic() if self.calls else self.last_used
        return min(self.started + limits["maxLifetime"], idle_since + limits["idleRuntimeSessionTimeout"])

    @property
    def alive(self) -> bool:
        return self._process.poll() is None and time.monotonic() < self.ends_at

    def invoke(self, payload: bytes, headers: dict[str, str]) -> http.client.HTTPResponse:
        with self._starting:
            if not self._port:
                self._wait_until_healthy()
        self._log_room = MAX_LOG_BYTES_PER_CALL
        try:
            return self._send("POST", "/invocations", payload, headers, CALL_SECONDS)
        except (OSError, http.client.HTTPException):
            raise failed_with(502) from None

    def _wait_until_healthy(self) -> None:
        """AWS gives these words for a crash too, though only once the time is up.

        https://github.com/aws/bedrock-agentcore-sdk-python/issues/519
        """
        over = threading.Event()
        threading.Thread(target=self._watch_start, args=(over,), daemon=True).start()
        try:
            healthy = self._comes_up()
        except (OSError, ValueError, http.client.HTTPException):
            healthy = False
        finally:
            over.set()
        if healthy:
            return
        self.stop()
        if self._unguarded:
            raise NotEmulated(UNGUARDED)
        raise RunFailed(
            f"Runtime initialization time exceeded. Please make sure that initialization completes in {START_SECONDS}s."
        )

    def _watch_start(self, over: threading.Event) -> None:
        """Ends a start that takes too long, or whose server the bootstrap did not see and so did not move."""
        deadline = time.monotonic() + START_SECONDS
        while not over.wait(LOOK_SECONDS):
            if _has_unmoved_port(self._process.pid):
                self._unguarded = True
            if self._unguarded or time.monotonic() > deadline:
                return isolated_python.kill(self._process)

    def _comes_up(self) -> bool:
        assert self._process.stdout
        self._host, port = self._process.stdout.readline().decode().split()
        self._port = int(port)
        if self._answers_strangers():
            self._unguarded = True
            return False
        with self._send("GET", "/ping", None, {}, START_SECONDS) as ping:
            return ping.status == 200

    def _answers_strangers(self) -> bool:
        """Once it listens, whether it answers a request that has no key."""
        while self._process.poll() is None:
            with contextlib.closing(http.client.HTTPConnection(self._host, self._port, START_SECONDS)) as stranger:
                try:
                    stranger.request("GET", "/ping")
                    stranger.getresponse()
                except ConnectionRefusedError:
                    time.sleep(0.01)
                except ConnectionError:
                    return False
                else:
                    return True
        raise ProcessLookupError

    def _send(
        self, method: str, path: str, body: bytes | None, headers: dict[str, str], seconds: float
    ) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(self._host, self._port, timeout=seconds)
        connection.request(method, path, body, {KEY_HEADER: self._key, "Connection": "close", **headers})
        return connection.getresponse()

    def stop(self) -> None:
        isolated_python.kill(self._process)
        self._logger.join(timeout=1)
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe
            pipe.close()
        shutil.rmtree(self._folder, ignore_errors=True)


class Sessions:
    """A region's running sessions, by runtime id and session id."""

    def __init__(self) -> None:
        self._running: dict[tuple[str, str], Session] = {}
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    @contextlib.contextmanager
    def using(self, place: Place, version: Version, session_id: str) -> Iterator[Session]:
        """The session of that id. If it has ended, a new one starts under the same id."""
        key = (version.settings["agentRuntimeId"], session_id)
        with self._lock:
            self._sweep()
            if key not in self._running:
                self._make_room()
                self._running[key] = Session(place, version)
            session = self._running[key]
            session.calls += 1
        try:
            yield session
        finally:
            with self._lock:
                session.calls -= 1
                session.last_used = time.monotonic()
                self._sweep()

    def _make_room(self) -> None:
        if len(self._running) >= MAX_SESSIONS:
            idle = [key for key, session in self._running.items() if not session.calls]
            if not idle:
                raise NotEmulated(f"more than {MAX_SESSIONS} busy Runtime sessions")
            self.stop(*min(idle, key=lambda key: self._running[key].last_used))

    def _sweep(self) -> None:
        """Stop the sessions that have ended, and come back when the next one will."""
        with self._lock:
            for key in [key for key, session in self._running.items() if not session.alive]:
                self.stop(*key)
            if self._timer:
                self._timer.cancel()
            if self._running:
                pause = min(session.ends_at for session in self._running.values()) - time.monotonic()
                self._timer = threading.Timer(pause, self._sweep)
                self._timer.daemon = True
                self._timer.start()

    def stop(self, runtime_id: str, session_id: str) -> bool:
        """False if it was not running."""
        with self._lock:
            if session := self._running.pop((runtime_id, session_id), None):
                session.stop()
            return session is not None

    def close(self, runtime_id: str | None = None) -> None:
        """Stop every session, or those of one runtime."""
        with self._lock:
            for key in [key for key in self._running if runtime_id in (None, key[0])]:
                self.stop(*key)
            self._sweep()
