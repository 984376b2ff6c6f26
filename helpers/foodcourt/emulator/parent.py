"""The two pipes to the process that started the emulator. `foodcourt.offline.process` holds their other ends."""

import contextlib
import json
import os
import shutil
import sys
import threading
from typing import Any, TextIO

_pipe: TextIO


def connect(port: int) -> None:
    global _pipe
    # Aside, so that nothing which a library prints can get into it.
    _pipe = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    print(port, file=_pipe, flush=True)
    threading.Thread(target=_end_with_parent, args=(sys.stdin.fileno(),), daemon=True).start()


def keep_for_successor(**settings: Any) -> None:
    """Settings of the learner's account that the next emulator gets, however this one ends."""
    print(json.dumps(settings), file=_pipe, flush=True)


def _end_with_parent(lifeline: int) -> None:
    """The system closes the parent's end even after a kill."""
    while os.read(lifeline, 1):
        pass
    import psutil

    for worker in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            worker.kill()
    shutil.rmtree(os.environ["FOODCOURT_SCRATCH"], ignore_errors=True)
    os._exit(0)
