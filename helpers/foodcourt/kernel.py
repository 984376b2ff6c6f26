"""Running a notebook."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

from foodcourt.offline.environment import OPT_INS

# Looking for garbage among the SDKs' modules, as they load and as the kernel ends, is a quarter of a short lesson.
LESS_COLLECTING = "import atexit, gc; gc.set_threshold(50_000); atexit.register(gc.freeze); del atexit, gc"


def run_cells(notebook: Any, home: Path, *, cell_seconds: int, opt_ins: Mapping[str, str]) -> Any:
    """Run every cell in a new kernel of this Python, with no opt-ins but these. Outputs go into `notebook`."""
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport_encryption="auto")
    client = NotebookClient(
        notebook,
        km=manager,
        timeout=cell_seconds,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=[f"--IPKernelApp.code_to_run={LESS_COLLECTING}"],
    )
    environment = {**os.environ, **dict.fromkeys(OPT_INS, ""), **opt_ins, "FOODCOURT_HOME": str(home)}
    try:
        # On Ctrl-C nbclient stops the kernel, and its own clean-up would then fail to stop it again.
        return client.execute(env=environment, cwd=str(home), cleanup_kc=False)
    finally:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                # What is left of a status line.
                cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
        if manager.has_kernel:
            run_sync(manager.shutdown_kernel)()
        if client.kc is not None:
            client.kc.stop_channels()
