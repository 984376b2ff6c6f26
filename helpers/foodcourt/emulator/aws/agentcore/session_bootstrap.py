"""A Runtime session's process: runs the entry point as a script. Run as a script, with only the standard library.

On AWS each session has a machine, and port 8080, to itself. Here that port becomes a free one on loopback.
"""

import contextlib
import os
import runpy
import socket
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

CONTRACT_PORT = 8080
LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
KEY_VARIABLE = "FOODCOURT_SESSION_KEY"


def move_port(announce: int, key: bytes) -> None:
    """Writes the new address to `announce`. Other users can reach loopback, so a request there must hold `key`."""
    bind, accept = socket.socket.bind, socket.socket.accept
    # By host. A server may try its port out before it binds it for good, so it always gets the same one.
    ports: dict[str, int] = {}

    def bind_to_loopback(listener: socket.socket, address: Any) -> None:
        host = LOOPBACK.get(listener.family)
        if host is None or listener.type != socket.SOCK_STREAM:
            return bind(listener, address)
        if address[1] != CONTRACT_PORT:
            return bind(listener, (host, address[1]))
        bind(listener, (host, ports.get(host, 0)))
        ports[host] = listener.getsockname()[1]
        os.write(announce, f"{host} {ports[host]}\n".encode())

    def accept_the_emulator(listener: socket.socket) -> tuple[socket.socket, Any]:
        while listener.getsockname()[:2] in ports.items():
            connection, peer = accept(listener)
            connection.settimeout(1)
            with contextlib.suppress(OSError):
                if key in connection.recv(1024, socket.MSG_PEEK):
                    connection.settimeout(socket.getdefaulttimeout())
                    return connection, peer
            connection.close()
        return accept(listener)

    for name, method in {"bind": bind_to_loopback, "accept": accept_the_emulator}.items():
        setattr(socket.socket, name, method)


def keep_uvicorn_on_sockets() -> None:
    """By default it takes uvloop if that is installed, and IOCP on Windows. Neither calls `socket.accept`."""

    def auto_loop_factory(use_subprocess: bool = False) -> Any:
        import asyncio

        return asyncio.SelectorEventLoop

    choice = sys.modules["uvicorn.loops.auto"] = ModuleType("uvicorn.loops.auto")
    vars(choice).update(auto_loop_factory=auto_loop_factory)


def end_with_emulator(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


def main(entry_point: str) -> None:
    # The pipes move aside, so that nothing the agent prints or reads can disturb them.
    lifeline, announce = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=end_with_emulator, args=(lifeline,), daemon=True).start()
    move_port(announce, os.environ.pop(KEY_VARIABLE).encode())
    keep_uvicorn_on_sockets()
    script = Path(entry_point).resolve()
    sys.path[:0] = [str(script.parent), str(Path.cwd())]
    sys.argv = [entry_point]
    runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1])
