import contextlib
import os
from unittest.mock import patch

import foodcourt
from foodcourt.cloud.account import Account
from foodcourt.court import STATE
from foodcourt.offline import environment
from foodcourt.offline.environment import CLOUDS


@contextlib.contextmanager
def far_account(far_emulator, folder):
    """The "real" account, which records its requests. The environment leads to it and nowhere else."""
    with patch("foodcourt.cloud.account.emulator", lambda: far_emulator):
        account = Account.private()
    for cloud in CLOUDS:
        STATE.redirection.restore(cloud)
    prefixes = (*environment.PREFIXES["aws"], *environment.PREFIXES["google"])
    variables = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    for cloud in CLOUDS:
        variables |= environment.variables(cloud, far_emulator, account.id)
    # Google's library reads these as it is imported, so tests with no Google credentials use a new process.
    variables |= {"NO_GCE_CHECK": "true", "CLOUDSDK_CONFIG": str(folder / "no-gcloud")}
    STATE.meter.calls.clear()
    STATE.meter.admitted.clear()
    # Commands such as doctor run in this process too, where an earlier start() may have chosen no cloud.
    STATE.meter.chosen = frozenset(CLOUDS)
    with patch.dict(os.environ, variables, clear=True):
        yield account
        for cloud in CLOUDS:
            STATE.redirection.restore(cloud)
    foodcourt.start(real="")
