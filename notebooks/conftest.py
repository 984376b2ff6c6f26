"""Under nbval a notebook runs as it was built: for a new learner, in its folder's language."""

import os
import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

from foodcourt import i18n

HOMES = tempfile.TemporaryDirectory(prefix="foodcourt-nbval-", ignore_cleanup_errors=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    """A kernel starts in the set-up of its first cell, and takes this process's variables."""
    # Lessons 31 and 34 show a traceback of the kitchen, whose line numbers move with any edit.
    getattr(item.parent, "sanitize_patterns", {})[r'(?<=\.py", line )\d+'] = "N"
    folder = item.path.parent.name
    language = folder if folder in i18n.languages() else i18n.ENGLISH
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(i18n.VARIABLE, language)
        # On a real cloud, `cleanup` needs the record that the learner's own folder keeps.
        if not os.environ.get("FOODCOURT_REAL"):
            patch.setenv("FOODCOURT_HOME", str(Path(HOMES.name, language, item.path.stem)))
        return (yield)
