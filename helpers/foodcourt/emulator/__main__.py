"""The emulator's process: `python -m foodcourt.emulator PORT`, started by `foodcourt.offline.process`."""

import gc
import os
import socket
import sys
from pathlib import Path

from foodcourt.emulator import parent


def listen(port: int) -> socket.socket:
    """On `port` if it is free, so that clients made before a restart keep working; else on any."""
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=512)
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    # asyncio sets TCP_NODELAY on a connection only if the listener names its protocol. Without it, each
    # reply's body would wait 40 ms behind its headers.
    return socket.socket(proto=socket.IPPROTO_TCP, fileno=listener.detach())


def main() -> None:
    listener = listen(int(sys.argv[1]))
    port = listener.getsockname()[1]
    # Before the slow imports: the parent carries on, and its first request waits in the backlog.
    parent.connect(port)
    os.environ["GATEWAY_PORT"] = str(port)  # ministack's name for the port that it is served on.
    # At Python's usual 700, looking for garbage among newly imported modules is a fifth of the time to a first stack.
    gc.set_threshold(50_000)

    from foodcourt.emulator.server import serve

    serve(listener, os.environ["AWS_SESSION_TOKEN"], Path(os.environ["FOODCOURT_SCRATCH"]))


if __name__ == "__main__":
    main()
